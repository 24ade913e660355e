/* Graphs are made in two ways. Stream capture takes in anybody's work, but while it lasts CUDA lets
 * no thread wait for the device. So the library builds the graphs that it makes for itself node by
 * node, of kernels only. */
#include "spgpu/gpu/runtime/queue.cuh"

/* With `early`, the edge is the one that a capture makes of an early launch. A toolkit before 12.3
 * cannot describe that, and then the kernel starts when the one before it has ended. */
static cudaError_t add_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to,
                            [[maybe_unused]] bool early)
{
#if CUDART_VERSION >= 12030
    cudaGraphEdgeData overlap = {};
    overlap.type = cudaGraphDependencyTypeProgrammatic;
    overlap.from_port = cudaGraphKernelNodePortProgrammatic;
#endif
#if CUDART_VERSION >= 13000
    return cudaGraphAddDependencies(graph, &from, &to, early ? &overlap : nullptr, 1);
#else
#if CUDART_VERSION >= 12030
    if (early)
        return cudaGraphAddDependencies_v2(graph, &from, &to, &overlap, 1);
#endif
    return cudaGraphAddDependencies(graph, &from, &to, 1);
#endif
}

tv_status tvk_add_kernel_node(tvk_graph_builder *builder, const void *stub, tvk_launch_shape shape,
                              void **arguments)
{
    cudaKernelNodeParams kernel = {};
    kernel.func = const_cast<void *>(stub);
    kernel.gridDim = shape.grid;
    kernel.blockDim = shape.block;
    kernel.sharedMemBytes = shape.shared_bytes;
    kernel.kernelParams = arguments;
    cudaGraphNode_t node = nullptr;
    TVK_CUDA(cudaGraphAddKernelNode(&node, builder->graph, nullptr, 0, &kernel));
    if (builder->last)
        TVK_CUDA(add_edge(builder->graph, builder->last, node, shape.early));
    builder->last = node;
    return TV_OK;
}

/* Capture runs on a non-blocking stream of its own, in relaxed mode: the legacy stream cannot be
 * captured, and other threads' work must neither fail nor break the capture. */
static tv_status begin_capture(tvk_queue *queue)
{
    if (!queue->recorder)
        TVK_CUDA(cudaStreamCreateWithFlags(&queue->recorder, cudaStreamNonBlocking));
    TVI_TRY(tvk_redirect_queue(queue, queue->recorder));
    tvk_announce_capture(queue->device);
    const cudaError_t error = cudaStreamBeginCapture(queue->recorder, cudaStreamCaptureModeRelaxed);
    if (error == cudaSuccess)
        return TV_OK;
    tvk_retract_capture(queue->device);
    TVI_TRY(tvk_redirect_queue(queue, queue->home));
    return tvk_cuda_failure(error, "cudaStreamBeginCapture");
}

static tv_status end_capture(cudaGraph_t *graph, tvk_queue *queue)
{
    TVK_ENTER(queue->device);
    const cudaError_t error = cudaStreamEndCapture(queue->recorder, graph);
    TVI_TRY(tvk_redirect_queue(queue, queue->home));
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, "recording the graph");
}

tv_status tvk_gpu_begin_graph(tvk_queue *queue, tvk_recording recording)
{
    TVK_ENTER(queue->device);
    if (recording == TVK_RECORD_ANY_WORK)
        return begin_capture(queue);
    TVK_CUDA(cudaGraphCreate(&queue->builder.graph, 0));
    return TV_OK;
}

static tv_status instantiate(tvk_graph **graph, const tvk_device *device, cudaGraph_t recorded)
{
    TVK_ENTER(device);
    cudaGraphExec_t executable = nullptr;
    const cudaError_t error = cudaGraphInstantiate(&executable, recorded, 0);
    (void)cudaGraphDestroy(recorded);
    if (error != cudaSuccess)
        return tvk_cuda_failure(error, "recording the graph");
    *graph = (tvk_graph *)executable;
    return TV_OK;
}

tv_status tvk_gpu_end_graph(tvk_graph **graph, tvk_queue *queue)
{
    cudaGraph_t recorded = queue->builder.graph;
    queue->builder = {};
    if (!recorded) {
        const tv_status status = end_capture(&recorded, queue);
        tvk_retract_capture(queue->device);
        TVI_TRY(status);
    }
    return instantiate(graph, queue->device, recorded);
}

tv_status tvk_gpu_replay_graph(tvk_queue *queue, tvk_graph *graph)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_admit_messages(queue->device));
    TVK_CUDA(cudaGraphLaunch((cudaGraphExec_t)graph, queue->stream));
    return tvk_mark_messages(queue->device, queue->stream);
}

void tvk_gpu_free_graph(tvk_device *device, tvk_graph *graph)
{
    const tvk_device_scope scope(device);
    if (scope.entered())
        (void)cudaGraphExecDestroy((cudaGraphExec_t)graph);
}
