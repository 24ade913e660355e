#include "cuda/vector/partials.h"

#include "spgpu/formulas/binned.h"

tvi_partials tvi_partials_for(tvk_reduction reduction, const tv_context *context, tv_type type,
                              int64_t count)
{
    const bool binned = context->reproducible && !tvk_is_extreme(reduction);
    return (tvi_partials){reduction, binned ? tvk_binned_parts(reduction, type) : 0, count, NULL};
}

tv_status tvi_scratch_partials(tvk_reduction reduction, const tv_multivec *x, int64_t count,
                               tvi_partials *partials)
{
    *partials = tvi_partials_for(reduction, x->context, x->type, count);
    partials->data = tvi_host_scratch(x->context, count, tvi_partial_bytes(*partials));
    return partials->data ? TV_OK : TV_ERROR_MEMORY;
}

void tvi_merge_partials(const void *more, tvi_partials totals)
{
    for (int64_t k = 0; k < totals.count * totals.binned; ++k)
        tvk_binned_merge((tvk_binned *)totals.data + k, ((const tvk_binned *)more)[k]);
    for (int64_t k = 0; k < totals.count && !totals.binned; ++k) {
        tvk_partial *total = (tvk_partial *)totals.data + k;
        *total = tvk_merge(totals.reduction, *total, ((const tvk_partial *)more)[k]);
    }
}

void tvi_finish_partials(tvi_partials partials, tv_type type, void *results)
{
    for (int64_t k = 0; k < partials.count; ++k) {
        const void *partial = tvi_partials_range(partials, k, 1).data;
        if (partials.binned)
            tvk_binned_finish(partials.reduction, partials.binned, partial, type, results, k);
        else
            tvk_finish(partials.reduction, *(const tvk_partial *)partial, type, results, k);
    }
}

tvk_cdouble tvi_partial_value(tvi_partials partials, int64_t index)
{
    tvk_cdouble value = {0, 0};
    tvi_finish_partials(tvi_partials_range(partials, index, 1), TV_CDOUBLE, &value);
    return value;
}
