/* Queues on CUDA streams, and graphs captured from them. */
#include <cublas_v2.h>
#include <stdlib.h>

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/device.h"

/* What fails here fails for a reason that an earlier or a later call reports. */
static void free_queue(tvk_queue *queue)
{
    const tvk_device_scope scope(queue->device);
    if (scope.entered()) {
        /* This waits for the device. An adopted stream may be gone already, so it is not asked. */
        (void)cudaFree(queue->counters);
        if (queue->cublas)
            (void)cublasDestroy(queue->cublas);
        (void)cudaFreeHost(queue->mailbox);
        if (queue->marker)
            (void)cudaEventDestroy(queue->marker);
        if (queue->recorder)
            (void)cudaStreamDestroy(queue->recorder);
        if (queue->owns_home)
            (void)cudaStreamDestroy(queue->home);
    }
    free(queue);
}

static tv_status equip(tvk_queue *queue, void *const *stream)
{
    TVK_ENTER(queue->device);
    if (stream)
        queue->home = (cudaStream_t)*stream;
    else
        TVK_CUDA(cudaStreamCreate(&queue->home));
    queue->owns_home = !stream;
    queue->stream = queue->home;
    TVK_CUDA(cudaEventCreateWithFlags(&queue->marker, cudaEventDisableTiming));

    const size_t counter_bytes = TVK_COUNTERS * sizeof *queue->counters;
    TVK_CUDA(cudaMalloc(&queue->counters, counter_bytes + TVK_SCRATCH_BYTES));
    TVK_CUDA(cudaMemsetAsync(queue->counters, 0, counter_bytes, queue->stream));
    queue->scratch = queue->counters + TVK_COUNTERS;
    return TV_OK;
}

static tv_status create(tvk_queue **queue, tvk_device *device, void *const *stream)
{
    tvk_queue *made = (tvk_queue *)tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    made->device = device;
    const tv_status status = equip(made, stream);
    if (status == TV_OK)
        *queue = made;
    else
        free_queue(made);
    return status;
}

static tv_status wait_for_queue(tvk_queue *queue)
{
    TVK_ENTER(queue->device);
    TVK_CUDA(cudaStreamSynchronize(queue->stream));
    return TV_OK;
}

static tv_status mark(tvk_queue *queue)
{
    TVK_ENTER(queue->device);
    TVK_CUDA(cudaEventRecord(queue->marker, queue->stream));
    return TV_OK;
}

static tv_status wait_for_other(tvk_queue *queue, tvk_queue *other)
{
    TVI_TRY(mark(other));
    TVK_ENTER(queue->device);
    TVK_CUDA(cudaStreamWaitEvent(queue->stream, other->marker));
    return TV_OK;
}

static void *stream_of(const tvk_queue *queue)
{
    return queue->stream;
}

tv_status tvk_gpu_cublas(tvk_queue *queue, cublasHandle_t *handle)
{
    if (!queue->cublas)
        TVK_CUBLAS(cublasCreate(&queue->cublas));
    if (queue->cublas_stream != queue->stream) {
        TVK_CUBLAS(cublasSetStream(queue->cublas, queue->stream));
        queue->cublas_stream = queue->stream;
    }
    *handle = queue->cublas;
    return TV_OK;
}

static tv_status cublas_of(tvk_queue *queue, void **handle)
{
    TVK_ENTER(queue->device);
    cublasHandle_t cublas = nullptr;
    TVI_TRY(tvk_gpu_cublas(queue, &cublas));
    *handle = cublas;
    return TV_OK;
}

/* A caller may hold the cuBLAS handle, so it must follow at once. */
static tv_status redirect(tvk_queue *queue, cudaStream_t stream)
{
    queue->stream = stream;
    cublasHandle_t handle = nullptr;
    return queue->cublas ? tvk_gpu_cublas(queue, &handle) : TV_OK;
}

/* Capture runs on a non-blocking stream of its own, in relaxed mode: the legacy stream cannot be
 * captured, and other threads' work must neither fail nor break the capture. */
static tv_status begin_graph(tvk_queue *queue)
{
    TVK_ENTER(queue->device);
    if (!queue->recorder)
        TVK_CUDA(cudaStreamCreateWithFlags(&queue->recorder, cudaStreamNonBlocking));
    TVI_TRY(redirect(queue, queue->recorder));
    const cudaError_t error = cudaStreamBeginCapture(queue->recorder, cudaStreamCaptureModeRelaxed);
    if (error == cudaSuccess)
        return TV_OK;
    TVI_TRY(redirect(queue, queue->home));
    return tvk_cuda_failure(error, "cudaStreamBeginCapture");
}

static tv_status end_graph(tvk_graph **graph, tvk_queue *queue)
{
    TVK_ENTER(queue->device);
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaError_t error = cudaStreamEndCapture(queue->recorder, &captured);
    if (error == cudaSuccess) {
        error = cudaGraphInstantiate(&executable, captured, 0);
        (void)cudaGraphDestroy(captured);
    }
    *graph = error == cudaSuccess ? (tvk_graph *)executable : nullptr;
    TVI_TRY(redirect(queue, queue->home));
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, "recording the graph");
}

static tv_status replay_graph(tvk_queue *queue, tvk_graph *graph)
{
    TVK_ENTER(queue->device);
    TVK_CUDA(cudaGraphLaunch((cudaGraphExec_t)graph, queue->stream));
    return TV_OK;
}

static void free_graph(tvk_device *device, tvk_graph *graph)
{
    const tvk_device_scope scope(device);
    if (scope.entered())
        (void)cudaGraphExecDestroy((cudaGraphExec_t)graph);
}

const tvk_queue_ops tvk_gpu_queue_ops = {create,       free_queue, wait_for_queue, wait_for_other,
                                         stream_of,    cublas_of,  begin_graph,    end_graph,
                                         replay_graph, free_graph};
