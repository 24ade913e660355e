#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/gpu.h"

#include <stdlib.h>

/* A workspace of our own keeps cuBLAS from adding allocations to a graph. */
static const size_t workspace_bytes = 32 << 20;

static void use_stream(const peer_gpu *gpu, cudaStream_t stream, int workspace)
{
    PEER_CALL(cublasSetStream(gpu->cublas, stream));
    PEER_CALL(cublasSetWorkspace(gpu->cublas, gpu->workspaces + workspace * workspace_bytes,
                                 workspace_bytes));
}

peer_gpu *peer_gpu_create(tv_context *context)
{
    peer_gpu *gpu = bench_allocate(1, sizeof *gpu);
    gpu->stream = tv_queue_stream(tv_context_queue(context));
    for (int k = 0; k < SIDE_STREAMS; ++k)
        BENCH_CALL(cudaStreamCreateWithFlags(&gpu->side_streams[k], cudaStreamNonBlocking));
    BENCH_CALL(cudaEventCreateWithFlags(&gpu->marker, cudaEventDisableTiming));
    void *workspaces = NULL;
    BENCH_CALL(cudaMalloc(&workspaces, (SIDE_STREAMS + 1) * workspace_bytes));
    gpu->workspaces = workspaces;
    BENCH_CALL(cublasCreate(&gpu->cublas));
    use_stream(gpu, gpu->stream, SIDE_STREAMS);
    return gpu;
}

void peer_gpu_free(peer_gpu *gpu)
{
    BENCH_CALL(cublasDestroy(gpu->cublas));
    BENCH_CALL(cudaFree(gpu->workspaces));
    BENCH_CALL(cudaEventDestroy(gpu->marker));
    for (int k = 0; k < SIDE_STREAMS; ++k)
        BENCH_CALL(cudaStreamDestroy(gpu->side_streams[k]));
    free(gpu);
}

cublasHandle_t cublas_with_host_scalars(const peer_gpu *gpu)
{
    BENCH_CALL(cublasSetPointerMode(gpu->cublas, CUBLAS_POINTER_MODE_HOST));
    return gpu->cublas;
}

cublasHandle_t cublas_with_device_scalars(const peer_gpu *gpu)
{
    BENCH_CALL(cublasSetPointerMode(gpu->cublas, CUBLAS_POINTER_MODE_DEVICE));
    return gpu->cublas;
}

static void wait_for(const peer_gpu *gpu, cudaStream_t waiting, cudaStream_t awaited)
{
    PEER_CALL(cudaEventRecord(gpu->marker, awaited));
    PEER_CALL(cudaStreamWaitEvent(waiting, gpu->marker, 0));
}

void peer_begin_branch(const peer_gpu *gpu, int side_stream)
{
    wait_for(gpu, gpu->side_streams[side_stream], gpu->stream);
    use_stream(gpu, gpu->side_streams[side_stream], side_stream);
}

void peer_end_branch(const peer_gpu *gpu)
{
    use_stream(gpu, gpu->stream, SIDE_STREAMS);
}

void peer_join_branch(const peer_gpu *gpu, int side_stream)
{
    wait_for(gpu, gpu->stream, gpu->side_streams[side_stream]);
}

cudaGraphExec_t peer_record(const peer_gpu *gpu, void (*queue)(void *state), void *state)
{
    if (forms_refused())
        return NULL;
    queue(state); /* On first use the libraries load and allocate, which a recording forbids. */
    BENCH_CALL(cudaStreamSynchronize(gpu->stream));
    BENCH_CALL(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    queue(state);
    cudaGraph_t recording = NULL;
    if (!PEER_CALL(cudaStreamEndCapture(gpu->stream, &recording)))
        return NULL;
    cudaGraphExec_t graph = NULL;
    const bool made = PEER_CALL(cudaGraphInstantiate(&graph, recording, 0));
    BENCH_CALL(cudaGraphDestroy(recording));
    return made ? graph : NULL;
}

void peer_graph_free(cudaGraphExec_t graph)
{
    if (graph)
        BENCH_CALL(cudaGraphExecDestroy(graph));
}
#endif
