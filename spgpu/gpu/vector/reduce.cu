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
#define INSTANCE(reduction) reduce<reduction>,
    static constexpr tv_status (*instances[])(tvk_queue *, const tvk_reduce_task &,
                                              void *) = {TVK_REDUCTION_LIST(INSTANCE)};
    TVK_ENTER(queue->device);
    return instances[task->reduction](queue, *task, partials);
}

} // namespace

const tvk_reduce_ops tvk_gpu_reduce_ops = {run, tvk_gpu_reduce_fused, tvk_gpu_reduce_strided};
