#include "cuda/vector/reduction.h"

#include "cuda/runtime/checks.h"
#include "spgpu/formulas/reduce.h"

tv_status tvi_check_reduction(const char *call, const tv_multivec *x, const tv_multivec *y)
{
    TVI_TRY(tvi_check_pointer(call, "x", x));
    TVI_TRY(tvi_check_floating(call, "x", x->type));
    return tvi_check_alike(call, "y", y, "x", x);
}

tv_type tvi_reduction_type(tvk_reduction reduction, tv_type type)
{
    return tvk_keeps_type(reduction) ? type : tv_type_real(type);
}

tvk_reduce_task tvi_reduce_task(tvk_reduction reduction, const tv_multivec *x, const tv_multivec *y)
{
    return (tvk_reduce_task){
        .reduction = reduction,
        .type = x->type,
        .rows = x->rows,
        .columns = x->columns,
        .x = tvi_columns(x),
        .y = tvi_columns(y),
        .binned = tvi_partials_for(reduction, x->context, x->type, 0).binned > 0,
    };
}

tv_status tvi_reduce_partials(const tv_multivec *x, const tv_multivec *y, tvi_partials partials)
{
    const tv_context *context = x->context;
    if (x->columns == 0)
        return context->backend->queue->wait(context->queue->handle);
    const tvk_reduce_task task = tvi_reduce_task(partials.reduction, x, y);
    return context->backend->reduce->run(context->queue->handle, &task, partials.data);
}

tv_status tvi_expect_partials(const char *call, tvk_reduction reduction, const tv_multivec *x,
                              int64_t count, tv_type host_type, const void *results,
                              tvi_partials *partials)
{
    TVI_TRY(
        tvi_check_host_type(call, "results", host_type, tvi_reduction_type(reduction, x->type)));
    if (count > 0)
        TVI_TRY(tvi_check_pointer(call, "results", results));
    TVI_TRY(tvi_check_not_recording(call, x->context));
    return tvi_scratch_partials(reduction, x, count, partials);
}

tv_status tvi_aim_at_results(const char *call, const char *x_name, const tv_multivec *x,
                             int64_t rows, const tv_multivec *results, tvk_reduce_task *task)
{
    TVI_TRY(tvi_check_pointer(call, "results", results));
    tv_multivec model = *x;
    if (results->type == tvi_reduction_type(task->reduction, x->type))
        model.type = results->type;
    TVI_TRY(tvi_check_compatible(call, "results", results, x_name, &model));
    if (results->rows != rows || results->columns != x->columns)
        return TVI_REFUSE("%s: results is " TVI_SHAPE ", but must be " TVI_SHAPE, call,
                          TVI_SHAPE_OF(results), rows, x->columns);
    task->result_type = results->type;
    task->results = tvi_columns(results);
    return TV_OK;
}

static tv_status reduce_to_host(const char *call, tvk_reduction reduction, const tv_multivec *x,
                                const tv_multivec *y, tv_type host_type, void *results)
{
    TVI_TRACE(call);
    tvi_partials partials = {0};
    TVI_TRY(tvi_check_reduction(call, x, y));
    TVI_TRY(tvi_expect_partials(call, reduction, x, x->columns, host_type, results, &partials));
    TVI_TRY(tvi_reduce_partials(x, y, partials));
    tvi_finish_partials(partials, host_type, results);
    return TV_OK;
}

tv_status tvi_reduce_into(const char *call, tvk_reduction reduction, const tv_multivec *x,
                          const tv_multivec *y, tv_multivec *results)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_reduction(call, x, y));
    tvk_reduce_task task = tvi_reduce_task(reduction, x, y);
    TVI_TRY(tvi_aim_at_results(call, "x", x, 1, results, &task));
    TVI_TRY(tvi_check_same_or_apart(call, "x", x, "results", results));
    TVI_TRY(tvi_check_same_or_apart(call, "y", y, "results", results));
    if (x->columns == 0)
        return TV_OK;
    return x->context->backend->reduce->run(x->context->queue->handle, &task, NULL);
}

tv_status tv_dot_as(const tv_multivec *x, const tv_multivec *y, tv_type host_type, void *results)
{
    return reduce_to_host("tv_dot", TVK_DOT, x, y, host_type, results);
}

tv_status tv_dot_into(const tv_multivec *x, const tv_multivec *y, tv_multivec *results)
{
    return tvi_reduce_into(__func__, TVK_DOT, x, y, results);
}

tv_status tv_nrm2_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return reduce_to_host("tv_nrm2", TVK_NRM2, x, x, host_type, results);
}

tv_status tv_nrm2_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_reduce_into(__func__, TVK_NRM2, x, x, results);
}

tv_status tv_amax_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return reduce_to_host("tv_amax", TVK_AMAX, x, x, host_type, results);
}

tv_status tv_amax_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_reduce_into(__func__, TVK_AMAX, x, x, results);
}

tv_status tv_asum_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return reduce_to_host("tv_asum", TVK_ASUM, x, x, host_type, results);
}

tv_status tv_asum_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_reduce_into(__func__, TVK_ASUM, x, x, results);
}
