/* The steps of block CG. One thread block takes a step, in shared memory if its matrices fit. */
#include "spgpu/formulas/krylov/block_cg.h"
#include "spgpu/gpu/krylov/passes.cuh"

namespace
{

constexpr int MOST_THREADS = 512;
constexpr int64_t MOST_SHARED_BYTES = 48 << 10;

__global__ void __launch_bounds__(MOST_THREADS)
    block_step_kernel(const __grid_constant__ tvk_pass_task task, bool has_shared)
{
    extern __shared__ tvk_cdouble scratch[];
    tvk_await_previous();
    tvk_bcg_step(&task, has_shared ? scratch : nullptr);
}

} // namespace

tv_status tvk_gpu_block_step(tvk_queue *queue, const tvk_pass_task *task)
{
    const int64_t bytes = tvk_bcg_scratch_entries(task->columns) * sizeof(tvk_cdouble);
    const bool has_shared = bytes <= MOST_SHARED_BYTES;
    const int64_t warps = tvk_divide_up(task->columns * TVK_COLUMN_THREADS, TVK_WARP);
    const tvk_launch_shape shape = {1, dim3(tvk_min(warps * TVK_WARP, MOST_THREADS)),
                                    has_shared ? (unsigned)bytes : 0, true};
    return tvk_launch_shaped(queue, block_step_kernel, shape, *task, has_shared);
}
