/* The passes over rows as a kernel each, and the scalar steps that are launches of their own. */
#include "spgpu/gpu/krylov/passes.cuh"

namespace
{

using namespace tvk_krylov;

constexpr int THREADS = 512, STEP_THREADS = 128;

/* A binned sum takes 18 registers. */
template <tvk_pass PASS, bool BINNED, class T>
constexpr int resident_blocks = BINNED &&PASS != TVK_CG_RESIDUAL &&sum_count<PASS, T> > 1 ? 1 : 2;

/* The last block to finish has the sums, and takes the step. All others have read the column by
 * then. Where a column takes no part, its step cannot change that, so one thread takes it at once.
 */
template <tvk_pass PASS, bool BINNED, class T>
__global__ void __launch_bounds__(THREADS, (resident_blocks<PASS, BINNED, T>))
    summing_kernel(const __grid_constant__ tvk_pass_task task, double *scratch, unsigned *counters)
{
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    if (column >= task.columns)
        return;
    tvk_column_head *head = tvk_head_of(&task, column);
    const tvk_factors factors = tvk_pass_factors(PASS, head);
    pass_sums<PASS, BINNED, T> sums = {};
    bool has_total = blockIdx.x == 0 && threadIdx.x == 0;
    if (factors.takes_part) {
        sums = take_rows<PASS, BINNED, T>(task, column, factors, head->x,
                                          strided_tiles(task.rows, task.backward));
        has_total = tvk_merge_grid(sums, column, scratch, counters);
    }
    if (!has_total)
        return;
    if (!BINNED && task.delivery == TVK_TAKE_STEP)
        take_step<PASS, T>(task.variant, head, sums);
    else
        tvk_store_sums(static_cast<double *>(tvk_stored_sums(&task, column)), 1, 0, sums);
}

/* With no sums to merge, each block takes just one batch, and the columns take turns. Blocks start
 * in order as others end, which keeps the memory busier than one wave does. */
template <tvk_pass PASS, class T>
__global__ void __launch_bounds__(THREADS, 2)
    update_kernel(const __grid_constant__ tvk_pass_task task)
{
    tvk_await_previous();
    const uint32_t block = task.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const uint32_t column = block % (uint32_t)task.columns;
    tvk_strides tiles(depth<PASS, T>, 0, 1, false);
    tiles.item = block / (uint32_t)task.columns * depth<PASS, T>;
    const tvk_column_head *head = tvk_head_of(&task, column);
    const tvk_factors factors = tvk_pass_factors(PASS, head);
    void *x = head->x;
    if (factors.takes_part)
        take_rows<PASS, false, T>(task, column, factors, x, tiles);
}

/* A step of GMRES is a chain of short loops, and a sweep has pushed their data out of the caches.
 * So the block first reads it all at once, or as much as a cycle of 30 iterations has. Each thread
 * takes one sector of 32 bytes at a time. A prefetch would reach only the L2 cache. */
__device__ void warm_cache_for_gmres(const tvk_pass_task &task, int64_t column)
{
    const auto touch = [](const void *first, int64_t words, int round) {
        const int64_t word = 4 * (threadIdx.x + round * STEP_THREADS);
        return word < words ? static_cast<const double *>(first)[word] : 0;
    };
    const tvk_gmres_view m = tvk_gmres_view_of(tvk_gmres_column_of(&task, column));
    const tvk_cdouble *square = task.pass == TVK_GMRES_COMBINE ? m.h : m.s;
    double total = touch(tvk_stored_sums(&task, column), task.sum_count, 0) +
                   touch(m.vectors, 2 * TVK_GM_VECTORS * m.ld, 0) +
                   touch(m.h + tvk_max(m.count - 1, 0) * m.ld, 2 * m.count, 0);
#pragma unroll
    for (int round = 0; round < 4; ++round)
        total += touch(square, 2 * m.count * m.ld, round);
    __shared__ double totals[STEP_THREADS];
    volatile double *kept = &totals[threadIdx.x]; /* or the loads would be dropped */
    *kept = total;
}

/* A block for each column. */
__global__ void __launch_bounds__(STEP_THREADS)
    step_kernel(const __grid_constant__ tvk_pass_task task)
{
    tvk_await_previous();
    if (tvk_is_sweep(task.pass))
        warm_cache_for_gmres(task, blockIdx.x);
    tvk_step_from_stored_sums(&task, blockIdx.x);
}

tv_status step(tvk_queue *queue, const tvk_pass_task *task)
{
    TVK_ENTER(queue->device);
    if (task->pass == TVK_BLOCK_CG_STEP)
        return tvk_gpu_block_step(queue, task);
    return tvk_launch_early(queue, step_kernel, task->columns, STEP_THREADS, *task);
}

template <tvk_pass PASS> tv_status launch(tvk_queue *queue, const tvk_pass_task &task)
{
    return tvk_for_sums(task.type, task.binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        if constexpr (sum_count<PASS, T> == 0) {
            const int64_t blocks =
                tvk_divide_up(task.rows, THREADS * depth<PASS, T>) * task.columns;
            return tvk_launch_early(queue, update_kernel<PASS, T>, tvk_max(blocks, 1), THREADS,
                                    task);
        } else {
            constexpr bool BINNED = decltype(binned)::value;
            const int64_t blocks = tvk_max(tvk_divide_up(task.rows, THREADS), 1);
            const dim3 grid =
                tvk_pass_grid(queue, resident_blocks<PASS, BINNED, T>, blocks, task.columns);
            return tvk_launch_early(queue, summing_kernel<PASS, BINNED, T>, grid, THREADS, task,
                                    (double *)queue->scratch, queue->counters);
        }
    });
}

tv_status launch_any(tvk_queue *queue, const tvk_pass_task *task)
{
#define LAUNCH(name)                                                                               \
    case name:                                                                                     \
        return launch<name>(queue, *task);
    switch (task->pass) {
        TVK_ROW_PASS_LIST(LAUNCH)
    default:
        return tvk_gpu_sweep(queue, task);
    }
}

/* The kernels of sweeps and of binned sums are large enough without their steps. */
tv_status pass(tvk_queue *queue, const tvk_pass_task *task)
{
    TVK_ENTER(queue->device);
    TVI_TRY(launch_any(queue, task));
    const bool owes_step = task->binned || tvk_is_sweep(task->pass);
    return owes_step && task->delivery == TVK_TAKE_STEP ? step(queue, task) : TV_OK;
}

} // namespace

const tvk_krylov_ops tvk_gpu_krylov_ops = {pass, step, tvk_gpu_iterate};
