/* Linear combinations: a thread keeps its sums in registers, and takes the terms two at a time. */
#include "spgpu/gpu/vector/any_alignment.cuh"
#include "spgpu/gpu/vector/map.cuh"

namespace
{

constexpr int DEPTH = 2, TERMS_AT_ONCE = 2;

template <class T, class Pack, int COUNT>
__device__ void combine_packs(const tvk_combination_task &task, int64_t column, int64_t first,
                              int64_t end, bool wide)
{
    Pack sums[COUNT] = {};
#pragma unroll 1
    for (int k = 0; k < task.count; k += TERMS_AT_ONCE) {
        T coefs[TERMS_AT_ONCE] = {};
        Pack x[TERMS_AT_ONCE][COUNT];
#pragma unroll
        for (int t = 0; t < TERMS_AT_ONCE; ++t)
            if (k + t < task.count)
                coefs[t] = tvk_coef_at(&task.coefs[k + t], column, coefs);
        tvk_with_alignment(wide, [&](auto is_wide) {
#pragma unroll
            for (int t = 0; t < TERMS_AT_ONCE; ++t)
                tvk_load_any(x[t], tvk_column<T>(task.x[k + t], column), first,
                             tvk_equals(coefs[t], 0) ? 0 : end, is_wide);
        });
#pragma unroll
        for (int t = 0; t < TERMS_AT_ONCE; ++t)
#pragma unroll
            for (int d = 0; d < COUNT; ++d)
#pragma unroll
                for (int e = 0; e < Pack::size; ++e) {
                    T &sum = sums[d].element[e];
                    if (k + t == 0)
                        sum = tvk_mul(coefs[t], x[t][d].element[e]);
                    else if (k + t < task.count)
                        sum = tvk_mul_add(coefs[t], x[t][d].element[e], sum);
                }
    }
    tvk_store_any(sums, tvk_column<T>(task.z, column), first, end, wide);
}

template <class T>
__global__ void __launch_bounds__(TVK_MAP_THREADS)
    combination_kernel(const __grid_constant__ tvk_combination_task task, bool wide)
{
    static_assert(TVK_MAX_COMBINED % TERMS_AT_ONCE == 0, "the last turn stays within the task");
    using Pack = tvk_pack<T, true>;
    tvk_await_previous();
    const int64_t column = tvk_grid_row() * blockDim.y + threadIdx.y;
    if (column >= task.columns)
        return;
    const int64_t packs = (uint64_t)task.rows / Pack::size;
    const int64_t first = (int64_t)blockIdx.x * blockDim.x * DEPTH + threadIdx.x;
    combine_packs<T, Pack, DEPTH>(task, column, first, packs, wide);
    if (Pack::size > 1 && packs * Pack::size + first < task.rows)
        combine_packs<T, tvk_pack<T, false>, 1>(task, column, packs * Pack::size + first, task.rows,
                                                false);
}

} // namespace

tv_status tvk_gpu_combine(tvk_queue *queue, const tvk_combination_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        using T = decltype(zero);
        bool wide = tvk_allows_wide<T>(task->z, task->columns);
        for (int k = 0; k < task->count; ++k)
            wide &= tvk_allows_wide<T>(task->x[k], task->columns);
        const tvk_tiles tiles =
            tvk_tiles_for(task->rows, task->columns, tvk_pack<T, true>::size, DEPTH);
        return tvk_launch_early(queue, combination_kernel<T>, tiles.grid, tiles.block, *task, wide);
    });
}
