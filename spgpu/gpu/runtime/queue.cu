/* Queues on CUDA streams, and their cuBLAS handles. */
#include <cublas_v2.h>
#include <stdlib.h>

#include "spgpu/gpu/runtime/queue.cuh"

/* What fails here fails for a reason that an earlier or a later call reports. */
static void free_queue(tvk_queue *queue)
{
    const tvk_device_scope scope(queue->device);
    if (scope.entered()) {
        (void)tvk_await_messages(queue->device);
        /* An adopted stream may be gone already, so it is not asked. */
        if (queue->owns_home)
            (void)cudaStreamSynchronize(queue->home);
        else if (queue->counters)
            (void)tvk_wait_for_device(queue->device);
        (void)cudaFree(queue->counters);
        tvk_destroy_cublas(queue->device, queue->own_cublas);
        tvk_destroy_cublas(queue->device, queue->lent_cublas);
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
    const tv_status messages = tvk_await_messages(queue->device);
    TVK_CUDA(cudaStreamSynchronize(queue->stream));
    return messages;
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

/* Makes the handle if need be. Setting its stream resets its workspace, so that is done only if the
 * stream differs. */
static tv_status prepare_cublas(cublasHandle_t *handle, cudaStream_t stream)
{
    if (!*handle)
        TVK_CUBLAS(cublasCreate(handle));
    cudaStream_t current = nullptr;
    TVK_CUBLAS(cublasGetStream(*handle, &current));
    if (current != stream)
        TVK_CUBLAS(cublasSetStream(*handle, stream));
    return TV_OK;
}

tv_status tvk_gpu_cublas(tvk_queue *queue, cublasHandle_t *handle)
{
    TVI_TRY(tvk_need_stream(queue, "cuBLAS"));
    TVI_TRY(prepare_cublas(&queue->own_cublas, queue->stream));
    *handle = queue->own_cublas;
    return TV_OK;
}

static tv_status lend_cublas(tvk_queue *queue, void **handle)
{
    TVK_ENTER(queue->device);
    TVI_TRY(prepare_cublas(&queue->lent_cublas, queue->stream));
    *handle = queue->lent_cublas;
    return TV_OK;
}

tv_status tvk_redirect_queue(tvk_queue *queue, cudaStream_t stream)
{
    queue->stream = stream;
    return queue->lent_cublas ? prepare_cublas(&queue->lent_cublas, stream) : TV_OK;
}

const tvk_queue_ops tvk_gpu_queue_ops = {
    create,      free_queue,          wait_for_queue,    wait_for_other,       stream_of,
    lend_cublas, tvk_gpu_begin_graph, tvk_gpu_end_graph, tvk_gpu_replay_graph, tvk_gpu_free_graph};
