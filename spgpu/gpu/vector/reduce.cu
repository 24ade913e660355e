/* dot, nrm2, amax and asum. */
#include "spgpu/gpu/vector/reduce.cuh"

namespace
{

template <tvk_reduction REDUCTION>
tv_status reduce(tvk_queue *queue, const tvk_reduce_task &task, void *partials)
{
    return tvk_for_sums(task.type, task.binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        using Pass = tvk_column_pass<binned.value && REDUCTION != TVK_AMAX, REDUCTION, T>;
        const bool wide =
            tvk_allows_wide<T>(task.x, task.columns) && tvk_allows_wide<T>(task.y, task.columns);
        return tvk_reduce<Pass>(queue, task, tvk_nothing(), wide, 1, partials, 1);
    });
}

tv_status run(tvk_queue *queue, const tvk_reduce_task *task, void *partials)
{
    TVK_ENTER(queue->device);
    if (task->transform != TVK_TRANSFORM_NONE)
        return tvk_gpu_reduce_transformed(queue, *task, partials);
    switch (task->reduction) {
    case TVK_DOT:
        return reduce<TVK_DOT>(queue, *task, partials);
    case TVK_NRM2:
        return reduce<TVK_NRM2>(queue, *task, partials);
    case TVK_AMAX:
        return reduce<TVK_AMAX>(queue, *task, partials);
    case TVK_ASUM:
        return reduce<TVK_ASUM>(queue, *task, partials);
    default:
        return tvk_gpu_reduce_transformed(queue, *task, partials);
    }
}

} // namespace

const tvk_reduce_ops tvk_gpu_reduce_ops = {run, tvk_gpu_reduce_fused, tvk_gpu_reduce_strided};
