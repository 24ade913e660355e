/* The kernels around messages between ranks, and the streams on which a transport posts them. */
#include "spgpu/formulas/exchange.h"

#include "spgpu/gpu/runtime/gpu.cuh"

namespace
{

constexpr int THREADS = 128;

__device__ int64_t item_of_thread()
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

__global__ void pack_kernel(const __grid_constant__ tvk_merge_task task)
{
    if (item_of_thread() < tvk_summand_count(task.summands))
        tvk_pack_summand(&task, item_of_thread());
}

/* A block takes one summand, and its threads share each level of the tree. */
__global__ void merge_kernel(const __grid_constant__ tvk_merge_task task)
{
    for (int distance = tvk_widest_distance(task.ranks); distance > 0; distance /= 2) {
        for (int rank = threadIdx.x; rank < distance; rank += blockDim.x)
            tvk_merge_summand(&task, blockIdx.x, rank, distance);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        tvk_unpack_summand(&task, blockIdx.x);
}

__global__ void finish_kernel(const __grid_constant__ tvk_finish_task task)
{
    if (item_of_thread() < task.rows * task.columns)
        tvk_finish_result(&task, item_of_thread());
}

__global__ void regroup_kernel(const __grid_constant__ tvk_regroup_task task)
{
    if (item_of_thread() < task.rows)
        tvk_regroup_row(&task, item_of_thread());
}

tv_status pack(tvk_queue *queue, const tvk_merge_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_divide_up(tvk_summand_count(task->summands), THREADS));
    return tvk_launch(queue, pack_kernel, grid, THREADS, *task);
}

tv_status merge(tvk_queue *queue, const tvk_merge_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_summand_count(task->summands));
    return tvk_launch(queue, merge_kernel, grid, TVK_WARP, *task);
}

tv_status finish(tvk_queue *queue, const tvk_finish_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_divide_up(task->rows * task->columns, THREADS));
    return tvk_launch(queue, finish_kernel, grid, THREADS, *task);
}

tv_status regroup(tvk_queue *queue, const tvk_regroup_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_divide_up(task->rows, THREADS));
    return tvk_launch(queue, regroup_kernel, grid, THREADS, *task);
}

/* A side queue lends its non-blocking stream. That may be drawn into the queue's capture, during
 * which a blocking one would make all work on the legacy stream fail. */
tv_status post(tvk_queue *queue, tvk_queue *side, const tvk_message_task *task)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "messages between ranks"));
    TVI_TRY(tvk_admit_messages(queue->device));
    if (!side) {
        TVI_TRY(task->post(task, queue->stream));
        return tvk_mark_messages(queue->device, queue->stream);
    }
    if (!side->recorder)
        TVK_CUDA(cudaStreamCreateWithFlags(&side->recorder, cudaStreamNonBlocking));
    TVK_CUDA(cudaEventRecord(side->marker, queue->stream));
    TVK_CUDA(cudaStreamWaitEvent(side->recorder, side->marker));
    const tv_status status = task->post(task, side->recorder);
    TVK_CUDA(cudaEventRecord(side->marker, side->recorder));
    TVI_TRY(status);
    return tvk_mark_messages(queue->device, side->recorder);
}

tv_status join(tvk_queue *queue, tvk_queue *side)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "messages between ranks"));
    TVK_CUDA(cudaStreamWaitEvent(queue->stream, side->marker));
    return TV_OK;
}

} // namespace

const tvk_exchange_ops tvk_gpu_exchange_ops = {
    pack, merge, finish, regroup, post, join, tvk_gpu_watch, tvk_gpu_unwatch, tvk_gpu_look};
