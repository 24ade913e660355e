/* The reductions that a list of partials takes, and the global ones that deliver to the device. */
#include <tallvec/global_block.h>
#include <tallvec/global_measure.h>

#include "cuda/runtime/checks.h"
#include "cuda/vector/measure.h"
#include "solver/distributed/global_partials.h"

static tv_status add_task(const char *call, tv_partials *list, const tv_multivec *x,
                          tvk_reduce_task task, tv_multivec *results)
{
    TVI_TRY(tvi_partials_add(call, list, x, 1, results, &task));
    if (x->columns == 0)
        return TV_OK;
    return x->context->backend->reduce->run(x->context->queue->handle, &task, NULL);
}

static tv_status add_plain(const char *call, tv_partials *list, tvk_reduction reduction,
                           const tv_multivec *x, const tv_multivec *y, tv_multivec *results)
{
    TVI_TRY(tvi_check_reduction(call, x, y));
    return add_task(call, list, x, tvi_reduce_task(reduction, x, y), results);
}

static tv_status add_fused(const char *call, tv_partials *list, tvk_reduction reduction,
                           tvi_update update, const tv_multivec *z, tv_multivec *results)
{
    tvk_fused_task task;
    TVI_TRY(tvi_axpby_reduce_task(call, reduction, update, z, &task));
    TVI_TRY(tvi_partials_add(call, list, z, 1, results, &task.reduce));
    if (z->columns == 0)
        return TV_OK;
    return z->context->backend->reduce->fused(z->context->queue->handle, &task, NULL, 0);
}

static tv_status add_dots(const char *call, tv_partials *list, int64_t count, tv_multivec *const *x,
                          tv_multivec *const *y, tv_multivec *results)
{
    TVI_TRY(tvi_check_pairs(call, count, x, y));
    tvk_reduce_task first = tvi_reduce_task(TVK_DOT, x[0], y[0]);
    TVI_TRY(tvi_partials_add(call, list, x[0], count, results, &first));
    return tvi_submit_pairs(first, count, x, y, (tvi_partials){0});
}

static tv_status add_measure(const char *call, tv_partials *list, tvi_measure m,
                             tv_multivec *results)
{
    tvk_reduce_task task;
    TVI_TRY(tvi_measure_task(call, m, &task));
    return add_task(call, list, m.x, task, results);
}

static tv_status plain(const char *call, tv_partials *list, tvk_reduction reduction,
                       const tv_multivec *x, const tv_multivec *y, tv_multivec *results)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "partials", list));
    return tvi_partials_note(list, add_plain(call, list, reduction, x, y, results));
}

static tv_status fused(const char *call, tv_partials *list, tvk_reduction reduction,
                       tvi_update update, const tv_multivec *z, tv_multivec *results)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "partials", list));
    return tvi_partials_note(list, add_fused(call, list, reduction, update, z, results));
}

static tv_status measure(const char *call, tv_partials *list, tvi_measure m, tv_multivec *results)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "partials", list));
    return tvi_partials_note(list, add_measure(call, list, m, results));
}

tv_status tv_partials_dot(tv_partials *partials, const tv_multivec *x, const tv_multivec *y,
                          tv_multivec *results)
{
    return plain(__func__, partials, TVK_DOT, x, y, results);
}

tv_status tv_partials_nrm2(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return plain(__func__, partials, TVK_NRM2, x, x, results);
}

tv_status tv_partials_amax(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return plain(__func__, partials, TVK_AMAX, x, x, results);
}

tv_status tv_partials_asum(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return plain(__func__, partials, TVK_ASUM, x, x, results);
}

tv_status tv_partials_axpby_dot(tv_partials *partials, tv_coef alpha, const tv_multivec *x,
                                tv_coef beta, tv_multivec *y, const tv_multivec *z,
                                tv_multivec *results)
{
    return fused(__func__, partials, TVK_DOT, (tvi_update){alpha, x, beta, y}, z, results);
}

tv_status tv_partials_axpby_nrm2(tv_partials *partials, tv_coef alpha, const tv_multivec *x,
                                 tv_coef beta, tv_multivec *y, tv_multivec *results)
{
    return fused(__func__, partials, TVK_NRM2, (tvi_update){alpha, x, beta, y}, y, results);
}

tv_status tv_partials_dots(tv_partials *partials, int64_t count, tv_multivec *const *x,
                           tv_multivec *const *y, tv_multivec *results)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(partials);
    return tvi_partials_note(partials, add_dots(__func__, partials, count, x, y, results));
}

tv_status tv_partials_sum(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return measure(__func__, partials, (tvi_measure){TVI_SUM, x}, results);
}

tv_status tv_partials_max(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return measure(__func__, partials, (tvi_measure){TVI_MAX, x}, results);
}

tv_status tv_partials_min(tv_partials *partials, const tv_multivec *x, tv_multivec *results)
{
    return measure(__func__, partials, (tvi_measure){TVI_MIN, x}, results);
}

tv_status tv_partials_weighted_nrm2(tv_partials *partials, const tv_multivec *x,
                                    const tv_multivec *weights, const tv_multivec *mask,
                                    tv_multivec *results)
{
    return measure(__func__, partials, (tvi_measure){TVI_WEIGHTED_NRM2, x, weights, mask}, results);
}

tv_status tv_partials_min_quotient(tv_partials *partials, const tv_multivec *x,
                                   const tv_multivec *y, tv_multivec *results)
{
    return measure(__func__, partials, (tvi_measure){TVI_MIN_QUOTIENT, x, y}, results);
}

static tv_status reduce_into(const char *call, tv_comm *comm, tvk_reduction reduction,
                             const tv_multivec *x, const tv_multivec *y, tv_multivec *results)
{
    if (tvi_is_single_rank(comm))
        return tvi_reduce_into(call, reduction, x, y, results);
    TVI_TRACE(call);
    tv_status status = tvi_prepare_own_partials(call, comm, x);
    TVI_THEN(status, add_plain(call, comm->partials, reduction, x, y, results));
    return tvi_merge_own_partials(call, comm, status);
}

static tv_status measure_into(const char *call, tv_comm *comm, tvi_measure m, tv_multivec *results)
{
    if (tvi_is_single_rank(comm))
        return tvi_measure_to_device(call, m, results);
    TVI_TRACE(call);
    tv_status status = tvi_prepare_own_partials(call, comm, m.x);
    TVI_THEN(status, add_measure(call, comm->partials, m, results));
    return tvi_merge_own_partials(call, comm, status);
}

tv_status tv_global_dot_into(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                             tv_multivec *results)
{
    return reduce_into(__func__, comm, TVK_DOT, x, y, results);
}

tv_status tv_global_nrm2_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return reduce_into(__func__, comm, TVK_NRM2, x, x, results);
}

tv_status tv_global_amax_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return reduce_into(__func__, comm, TVK_AMAX, x, x, results);
}

tv_status tv_global_asum_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return reduce_into(__func__, comm, TVK_ASUM, x, x, results);
}

tv_status tv_global_dots_into(tv_comm *comm, int64_t count, tv_multivec *const *x,
                              tv_multivec *const *y, tv_multivec *results)
{
    if (tvi_is_single_rank(comm))
        return tv_dots_into(count, x, y, results);
    TVI_TRACE(__func__);
    tv_status status = tvi_check_pairs(__func__, count, x, y);
    TVI_THEN(status, tvi_prepare_own_partials(__func__, comm, x[0]));
    TVI_THEN(status, add_dots(__func__, comm->partials, count, x, y, results));
    return tvi_merge_own_partials(__func__, comm, status);
}

tv_status tv_global_sum_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return measure_into(__func__, comm, (tvi_measure){TVI_SUM, x}, results);
}

tv_status tv_global_max_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return measure_into(__func__, comm, (tvi_measure){TVI_MAX, x}, results);
}

tv_status tv_global_min_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results)
{
    return measure_into(__func__, comm, (tvi_measure){TVI_MIN, x}, results);
}

tv_status tv_global_weighted_nrm2_into(tv_comm *comm, const tv_multivec *x,
                                       const tv_multivec *weights, const tv_multivec *mask,
                                       tv_multivec *results)
{
    return measure_into(__func__, comm, (tvi_measure){TVI_WEIGHTED_NRM2, x, weights, mask},
                        results);
}

tv_status tv_global_min_quotient_into(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                                      tv_multivec *results)
{
    return measure_into(__func__, comm, (tvi_measure){TVI_MIN_QUOTIENT, x, y}, results);
}
