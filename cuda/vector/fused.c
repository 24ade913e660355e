/* axpby with a reduction of its result, and several dots at once. */
#include "cuda/runtime/checks.h"
#include "cuda/vector/ranks.h"
#include "cuda/vector/reduction.h"

tv_status tvi_axpby_reduce_task(const char *call, tvk_reduction reduction, tvi_update u,
                                const tv_multivec *z, tvk_fused_task *task)
{
    TVI_TRY(tvi_check_pointer(call, "y", u.y));
    TVI_TRY(tvi_check_floating(call, "y", u.y->type));
    TVI_TRY(tvi_check_alike(call, "x", u.x, "y", u.y));
    TVI_TRY(tvi_check_alike(call, "z", z, "y", u.y));
    TVI_TRY(tvi_check_same_or_apart(call, "x", u.x, "y", u.y));
    TVI_TRY(tvi_check_same_or_apart(call, "z", z, "y", u.y));
    *task = (tvk_fused_task){
        .reduce = tvi_reduce_task(reduction, z, u.y),
        .updates = true,
        .source = tvi_columns(u.x),
        .pairs = 1,
        .x = {tvi_columns(z)},
        .y = {tvi_columns(u.y)},
    };
    TVI_TRY(tvi_convert_coef(call, "alpha", u.alpha, "y", u.y, &task->alpha));
    return tvi_convert_coef(call, "beta", u.beta, "y", u.y, &task->beta);
}

static tv_status submit(const tv_context *context, const tvk_fused_task *task, void *partials,
                        int64_t pitch)
{
    if (task->reduce.columns == 0)
        return partials ? context->backend->queue->wait(context->queue->handle) : TV_OK;
    return context->backend->reduce->fused(context->queue->handle, task, partials, pitch);
}

tv_status tvi_axpby_reduce(tvi_call call, tvk_reduction reduction, tvi_update update,
                           const tv_multivec *z, tv_type host_type, void *results)
{
    TVI_TRACE(call.name);
    tvk_fused_task task;
    tvi_partials partials = {0};
    const int64_t count = tv_multivec_columns(update.y);
    tv_status status = tvi_axpby_reduce_task(call.name, reduction, update, z, &task);
    TVI_THEN(status, tvi_expect_partials(call.name, reduction, update.y, count, host_type, results,
                                         &partials));
    TVI_TRY(tvi_call_agree_to_write(call, status, update.y, 1));
    TVI_THEN(status, submit(update.y->context, &task, partials.data, 1));
    TVI_TRY(tvi_call_merge_checked(call, status, update.y, partials));
    tvi_finish_partials(partials, host_type, results);
    return TV_OK;
}

static tv_status axpby_reduce_into(const char *call, tvk_reduction reduction, tvi_update update,
                                   const tv_multivec *z, tv_multivec *results)
{
    TVI_TRACE(call);
    tvk_fused_task task;
    TVI_TRY(tvi_axpby_reduce_task(call, reduction, update, z, &task));
    TVI_TRY(tvi_aim_at_results(call, "y", update.y, 1, results, &task.reduce));
    TVI_TRY(tvi_check_same_or_apart(call, "x", update.x, "results", results));
    TVI_TRY(tvi_check_same_or_apart(call, "z", z, "results", results));
    TVI_TRY(tvi_check_apart(call, "y", update.y, "results", results));
    if (update.alpha.per_column)
        TVI_TRY(
            tvi_check_same_or_apart(call, "alpha", update.alpha.per_column, "results", results));
    if (update.beta.per_column)
        TVI_TRY(tvi_check_same_or_apart(call, "beta", update.beta.per_column, "results", results));
    return submit(results->context, &task, NULL, 0);
}

tv_status tv_axpby_dot_as(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y,
                          const tv_multivec *z, tv_type host_type, void *results)
{
    return tvi_axpby_reduce((tvi_call){"tv_axpby_dot"}, TVK_DOT, (tvi_update){alpha, x, beta, y}, z,
                            host_type, results);
}

tv_status tv_axpby_dot_into(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y,
                            const tv_multivec *z, tv_multivec *results)
{
    return axpby_reduce_into(__func__, TVK_DOT, (tvi_update){alpha, x, beta, y}, z, results);
}

tv_status tv_axpby_nrm2_as(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y,
                           tv_type host_type, void *results)
{
    return tvi_axpby_reduce((tvi_call){"tv_axpby_nrm2"}, TVK_NRM2, (tvi_update){alpha, x, beta, y},
                            y, host_type, results);
}

tv_status tv_axpby_nrm2_into(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y,
                             tv_multivec *results)
{
    return axpby_reduce_into(__func__, TVK_NRM2, (tvi_update){alpha, x, beta, y}, y, results);
}

tv_status tvi_check_pairs(const char *call, int64_t count, tv_multivec *const *x,
                          tv_multivec *const *y)
{
    if (count < 1)
        return TVI_REFUSE("%s: count is %" PRId64 ", but must be at least 1", call, count);
    TVI_TRY(tvi_check_pointer(call, "x", x));
    TVI_TRY(tvi_check_pointer(call, "y", y));
    TVI_TRY(tvi_check_reduction(call, x[0], x[0]));
    for (int64_t k = 0; k < count; ++k)
        if (tvi_check_alike("", "x", x[k], "the first x", x[0]) != TV_OK ||
            tvi_check_alike("", "y", y[k], "the first x", x[0]) != TV_OK)
            return TVI_REFUSE("%s: at offset %" PRId64 "%s", call, k, tv_last_error());
    return TV_OK;
}

tv_status tvi_submit_pairs(tvk_reduce_task first, int64_t count, tv_multivec *const *x,
                           tv_multivec *const *y, tvi_partials partials)
{
    const size_t result_bytes =
        first.keeps_partials
            ? tvi_partial_bytes(tvi_partials_for(TVK_DOT, x[0]->context, first.type, 1))
            : tv_type_size(first.type);
    for (int64_t done = 0; done < count; done += TVK_MAX_PAIRS) {
        tvk_fused_task task = {first, .pairs = tvk_min(count - done, TVK_MAX_PAIRS)};
        for (int p = 0; p < task.pairs; ++p) {
            task.x[p] = tvi_columns(x[done + p]);
            task.y[p] = tvi_columns(y[done + p]);
        }
        if (first.results.data)
            task.reduce.results.data = (char *)first.results.data + done * (int64_t)result_bytes;
        TVI_TRY(submit(x[0]->context, &task,
                       partials.data ? tvi_partials_range(partials, done, 0).data : NULL, count));
    }
    return TV_OK;
}

tv_status tvi_dots(tvi_call call, int64_t count, tv_multivec *const *x, tv_multivec *const *y,
                   tv_type host_type, void *results)
{
    TVI_TRACE(call.name);
    tvi_partials partials = {0};
    tv_status status = tvi_check_pairs(call.name, count, x, y);
    const int64_t sums = status == TV_OK ? count * x[0]->columns : 0;
    TVI_THEN(status,
             tvi_expect_partials(call.name, TVK_DOT, x[0], sums, host_type, results, &partials));
    TVI_THEN(status, tvi_submit_pairs(tvi_reduce_task(TVK_DOT, x[0], y[0]), count, x, y, partials));
    TVI_TRY(tvi_call_merge_checked(call, status, status == TV_OK ? x[0] : NULL, partials));
    tvi_finish_partials(partials, host_type, results);
    return TV_OK;
}

tv_status tv_dots_as(int64_t count, tv_multivec *const *x, tv_multivec *const *y, tv_type host_type,
                     void *results)
{
    return tvi_dots((tvi_call){"tv_dots"}, count, x, y, host_type, results);
}

tv_status tv_dots_into(int64_t count, tv_multivec *const *x, tv_multivec *const *y,
                       tv_multivec *results)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_pairs(__func__, count, x, y));
    tvk_reduce_task first = tvi_reduce_task(TVK_DOT, x[0], y[0]);
    TVI_TRY(tvi_aim_at_results(__func__, "x", x[0], count, results, &first));
    for (int64_t k = 0; k < count; ++k) {
        TVI_TRY(tvi_check_apart(__func__, "x", x[k], "results", results));
        TVI_TRY(tvi_check_apart(__func__, "y", y[k], "results", results));
    }
    return tvi_submit_pairs(first, count, x, y, (tvi_partials){0});
}
