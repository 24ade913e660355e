/* Global reductions: the local partials, their merge across ranks, and the local final step. */
#include <limits.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/control.h"

static const tvk_reduction kernel_of[] = {
    [TV_REDUCTION_DOT] = TVK_DOT,
    [TV_REDUCTION_NRM2] = TVK_NRM2,
    [TV_REDUCTION_AMAX] = TVK_AMAX,
    [TV_REDUCTION_ASUM] = TVK_ASUM,
};

static const tv_multivec *second_operand(const tv_reduction *reduction)
{
    return reduction->kind == TV_REDUCTION_DOT ? reduction->y : reduction->x;
}

static tv_status check(const char *call, const tv_reduction *reduction)
{
    if ((unsigned)reduction->kind > TV_REDUCTION_ASUM)
        return TVI_REFUSE("%s: %d is no kind of reduction", call, (int)reduction->kind);
    const tv_multivec *x = reduction->x;
    TVI_TRY(tvi_check_reduction(call, x, second_operand(reduction)));
    TVI_TRY(tvi_check_not_recording(call, x->context));
    TVI_TRY(tvi_check_host_type(call, "results", reduction->host_type,
                                tvi_reduction_type(kernel_of[reduction->kind], x->type)));
    return x->columns > 0 ? tvi_check_pointer(call, "results", reduction->results) : TV_OK;
}

static tvi_partials group_for(const tv_reduction *reduction)
{
    const tv_multivec *x = reduction->x;
    return tvi_partials_for(kernel_of[reduction->kind], x->context, x->type, x->columns);
}

/* The groups, and after them their partials, lie in the scratch memory of the first context. */
static tv_status reduce_locally(const char *call, int64_t count, const tv_reduction *reductions,
                                tvi_partials **groups)
{
    if (count < 0 || count > INT_MAX)
        return TVI_REFUSE("%s: count is %" PRId64 ", outside 0 to %d", call, count, INT_MAX);
    if (count == 0)
        return TV_OK;
    TVI_TRY(tvi_check_pointer(call, "reductions", reductions));
    int64_t values = 0;
    size_t bytes = count * sizeof(tvi_partials);
    for (int64_t k = 0; k < count; ++k) {
        TVI_TRY(check(call, &reductions[k]));
        if (reductions[k].x->columns >= INT_MAX - values)
            return TVI_REFUSE("%s: more than %d values in all", call, INT_MAX - 1);
        values += reductions[k].x->columns;
        bytes += tvi_partials_bytes(group_for(&reductions[k]));
    }

    *groups = tvi_host_scratch(reductions->x->context, 1, bytes);
    if (!*groups)
        return TV_ERROR_MEMORY;
    char *next = (char *)(*groups + count);
    for (int64_t k = 0; k < count; ++k) {
        tvi_partials *group = &(*groups)[k];
        *group = group_for(&reductions[k]);
        group->data = next;
        TVI_TRY(tvi_reduce_partials(reductions[k].x, second_operand(&reductions[k]), *group));
        next += tvi_partials_bytes(*group);
    }
    return TV_OK;
}

static tv_status reduce(const char *call, tv_comm *comm, int64_t count,
                        const tv_reduction *reductions)
{
    TVI_TRACE(call);
    tvi_partials *groups = NULL;
    const tv_status status = reduce_locally(call, count, reductions, &groups);
    TVI_TRY(tvi_comm_merge_checked(comm, status, call, 0, (int)count, groups));
    for (int64_t k = 0; groups && k < count; ++k)
        tvi_finish_partials(groups[k], reductions[k].host_type, reductions[k].results);
    return TV_OK;
}

tv_status tv_global_reduce(tv_comm *comm, int64_t count, const tv_reduction *reductions)
{
    return reduce(__func__, comm, count, reductions);
}

tv_status tv_global_dot_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                           tv_type host_type, void *results)
{
    const tv_reduction reduction = {TV_REDUCTION_DOT, x, y, host_type, results};
    return reduce("tv_global_dot", comm, 1, &reduction);
}

tv_status tv_global_nrm2_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    const tv_reduction reduction = {TV_REDUCTION_NRM2, x, NULL, host_type, results};
    return reduce("tv_global_nrm2", comm, 1, &reduction);
}

tv_status tv_global_amax_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    const tv_reduction reduction = {TV_REDUCTION_AMAX, x, NULL, host_type, results};
    return reduce("tv_global_amax", comm, 1, &reduction);
}

tv_status tv_global_asum_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    const tv_reduction reduction = {TV_REDUCTION_ASUM, x, NULL, host_type, results};
    return reduce("tv_global_asum", comm, 1, &reduction);
}
