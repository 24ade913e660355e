/* axpby with a reduction of its result, and several dots at once. */
#include "spgpu/gpu/vector/reduce.cuh"

namespace
{

template <bool BINNED, tvk_reduction REDUCTION, class T> struct axpby_pass {
    static constexpr int RESULTS = 1, DEPTH = BINNED && sizeof(T) > 8 ? 1 : 2, WAVES = 2;
    using element = T;
    using Sums = tvk_sums<BINNED, REDUCTION, T>;
    const T *source, *x;
    T *y;
    T alpha, beta;

    __device__ axpby_pass(const tvk_reduce_task &task, const tvk_fused_task &fused,
                          tvk_result_place at)
        : source(tvk_column<T>(fused.source, at.column)), x(tvk_column<T>(task.x, at.column)),
          y(tvk_column<T>(task.y, at.column)), alpha(tvk_coef_at(&fused.alpha, at.column, y)),
          beta(tvk_coef_at(&fused.beta, at.column, y))
    {
    }

    template <class Pack, int COUNT>
    __device__ void take(Sums &sums, int64_t first, int64_t end) const
    {
        const bool x_is_y = REDUCTION != TVK_DOT || x == y;
        Pack source_packs[COUNT], x_packs[COUNT], y_packs[COUNT];
        tvk_load_packs(source_packs, source, first, tvk_equals(alpha, 0) ? 0 : end);
        tvk_load_packs(y_packs, y, first, tvk_equals(beta, 0) ? 0 : end);
        tvk_load_packs(x_packs, x, first, x_is_y ? 0 : end);
#pragma unroll
        for (int d = 0; d < COUNT; ++d) {
            const int64_t pack = first + d * (int)blockDim.x;
            if (pack >= end)
                break;
#pragma unroll
            for (int e = 0; e < Pack::size; ++e)
                y_packs[d].element[e] =
                    tvk_combine(alpha, source_packs[d].element[e], beta, y_packs[d].element[e]);
            reinterpret_cast<Pack *>(y)[pack] = y_packs[d];
            if (x_is_y)
                x_packs[d] = y_packs[d];
        }
        tvk_add_packs(sums, 0, x_packs, y_packs);
    }
};

/* An operand that several pairs share is loaded again by the same thread, and comes from the cache.
 */
template <class T> struct dots_pass {
    static constexpr int RESULTS = TVK_MAX_PAIRS, DEPTH = 1, WAVES = 1;
    using element = T;
    using Sums = tvk_plain_sums<TVK_DOT, T, RESULTS>;
    const tvk_fused_task &task;
    int64_t column;

    __device__ dots_pass(const tvk_reduce_task &, const tvk_fused_task &fused,
                         tvk_result_place place)
        : task(fused), column(place.column)
    {
    }

    template <class Pack, int COUNT>
    __device__ void take(Sums &sums, int64_t first, int64_t end) const
    {
        Pack x[RESULTS][COUNT], y[RESULTS][COUNT];
#pragma unroll
        for (int p = 0; p < RESULTS; ++p) {
            tvk_load_packs(x[p], tvk_column<T>(task.x[p], column), first, p < task.pairs ? end : 0);
            tvk_load_packs(y[p], tvk_column<T>(task.y[p], column), first, p < task.pairs ? end : 0);
        }
#pragma unroll
        for (int p = 0; p < RESULTS; ++p)
            tvk_add_packs(sums, p, x[p], y[p]);
    }
};

/* Several binned sums would not fit a thread's registers, so each pair has its own blocks. They go
 * down the rows side by side, and share their operands in the cache. */
template <bool BINNED, class T>
using pairs_pass = std::conditional_t<BINNED, tvk_column_pass<true, TVK_DOT, T>, dots_pass<T>>;

} // namespace

tv_status tvk_gpu_reduce_fused(tvk_queue *queue, const tvk_fused_task *task, void *partials,
                               int64_t pitch)
{
    TVK_ENTER(queue->device);
    const tvk_reduce_task &reduce = task->reduce;
    return tvk_for_sums(reduce.type, reduce.binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        bool wide = tvk_allows_wide<T>(task->source, reduce.columns);
        for (int64_t p = 0; p < task->pairs; ++p)
            wide &= tvk_allows_wide<T>(tvk_pair_x(task, p, sizeof(T)), reduce.columns) &&
                    tvk_allows_wide<T>(tvk_pair_y(task, p), reduce.columns);
        const auto run =
            !task->updates ? tvk_reduce<pairs_pass<binned.value, T>, tvk_fused_task, bool>
            : reduce.reduction == TVK_DOT
                ? tvk_reduce<axpby_pass<binned.value, TVK_DOT, T>, tvk_fused_task, bool>
                : tvk_reduce<axpby_pass<binned.value, TVK_NRM2, T>, tvk_fused_task, bool>;
        return run(queue, reduce, *task, wide, task->pairs, partials, pitch);
    });
}
