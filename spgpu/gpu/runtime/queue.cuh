/* What the files of the GPU's queues and graphs share. */
#ifndef SPGPU_GPU_RUNTIME_QUEUE_CUH
#define SPGPU_GPU_RUNTIME_QUEUE_CUH

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/device.h"

/* Sends the queue's later work to `stream`, and that of the cuBLAS handle which a caller holds. */
tv_status tvk_redirect_queue(tvk_queue *queue, cudaStream_t stream);

tv_status tvk_add_kernel_node(tvk_graph_builder *builder, const void *stub, tvk_launch_shape shape,
                              void **arguments);

/* Every capture lies between these two calls. The first lets waits for the device end. */
void tvk_announce_capture(const tvk_device *device);
void tvk_retract_capture(const tvk_device *device);

/* Destroys a handle, which may be NULL: at once, or when the captures on the device have ended. */
void tvk_destroy_cublas(const tvk_device *device, struct cublasContext *handle);

/* Entries of the back end's table, which enter the device themselves. */
tv_status tvk_gpu_begin_graph(tvk_queue *queue, tvk_recording recording);
tv_status tvk_gpu_end_graph(tvk_graph **graph, tvk_queue *queue);
tv_status tvk_gpu_replay_graph(tvk_queue *queue, tvk_graph *graph);
void tvk_gpu_free_graph(tvk_device *device, tvk_graph *graph);

#endif
