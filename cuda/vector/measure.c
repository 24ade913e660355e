#include "cuda/vector/measure.h"

#include "cuda/runtime/checks.h"
#include "cuda/vector/reduction.h"
#include "spgpu/formulas/transform.h"

/* A measure has the operands y and z only if it names them. */
typedef struct measure_form {
    tvk_reduction reduction;
    tvk_transform transform;
    const char *y_name, *z_name;
} measure_form;

static const measure_form forms[] = {
    [TVI_SUM] = {TVK_SUM, TVK_TRANSFORM_NONE},
    [TVI_MAX] = {TVK_MAX, TVK_TRANSFORM_NONE},
    [TVI_MIN] = {TVK_MIN, TVK_TRANSFORM_NONE},
    [TVI_WEIGHTED_NRM2] = {TVK_NRM2, TVK_TRANSFORM_WEIGHTED, .y_name = "weights", .z_name = "mask"},
    [TVI_MIN_QUOTIENT] = {TVK_MIN, TVK_TRANSFORM_QUOTIENT, .y_name = "y"},
    [TVI_RECIPROCAL_TEST] = {TVK_AMAX, TVK_TRANSFORM_ZERO, .z_name = "y"},
    [TVI_CONSTRAINT_MASK] = {TVK_AMAX, TVK_TRANSFORM_VIOLATION, .y_name = "constraints",
                             .z_name = "mask"},
};

/* An input of one column serves for all columns of x. */
static tv_status take_input(const char *call, const char *name, const tv_multivec *input,
                            const tv_multivec *x, tvk_columns *columns)
{
    TVI_TRY(tvi_check_pointer(call, name, input));
    TVI_TRY(tvi_check_compatible(call, name, input, "x", x));
    *columns = tvi_columns(input);
    if (input->columns != 1 || input->rows != x->rows)
        return tvi_check_alike(call, name, input, "x", x);
    columns->pitch = 0;
    return TV_OK;
}

static tv_status take_output(const char *call, tvi_measure m, tvk_columns *columns)
{
    const measure_form *form = &forms[m.kind];
    TVI_TRY(tvi_check_pointer(call, form->z_name, m.z));
    TVI_TRY(tvi_check_alike(call, form->z_name, m.z, "x", m.x));
    TVI_TRY(tvi_check_same_or_apart(call, "x", m.x, form->z_name, m.z));
    if (m.y)
        TVI_TRY(tvi_check_same_or_apart(call, form->y_name, m.y, form->z_name, m.z));
    *columns = tvi_columns(m.z);
    return TV_OK;
}

tv_status tvi_measure_task(const char *call, tvi_measure m, tvk_reduce_task *task)
{
    const measure_form *form = &forms[m.kind];
    TVI_TRY(tvi_check_reduction(call, m.x, m.x));
    if (tvk_needs_order(form->reduction, form->transform) && tvk_is_complex(m.x->type))
        return TVI_REFUSE("%s: x is %s, but complex numbers have no order", call,
                          tv_type_name(m.x->type));
    *task = tvi_reduce_task(form->reduction, m.x, m.x);
    task->transform = form->transform;
    if (form->y_name)
        TVI_TRY(take_input(call, form->y_name, m.y, m.x, &task->y));
    if (tvk_transform_writes_z(form->transform))
        return take_output(call, m, &task->z);
    return m.z ? take_input(call, form->z_name, m.z, m.x, &task->z) : TV_OK;
}

static tv_status submit(const tv_context *context, const tvk_reduce_task *task, void *partials)
{
    if (task->columns == 0)
        return partials ? context->backend->queue->wait(context->queue->handle) : TV_OK;
    return context->backend->reduce->run(context->queue->handle, task, partials);
}

tv_status tvi_measure_to_host(tvi_call call, tvi_measure measure, tv_type host_type, void *results)
{
    TVI_TRACE(call.name);
    const tv_multivec *x = measure.x;
    tvk_reduce_task task;
    tvi_partials partials = {0};
    tv_status status = tvi_measure_task(call.name, measure, &task);
    TVI_THEN(status, tvi_expect_partials(call.name, task.reduction, x, x->columns, host_type,
                                         results, &partials));
    if (tvk_transform_writes_z(forms[measure.kind].transform))
        TVI_TRY(tvi_call_agree_to_write(call, status, x, 1));
    TVI_THEN(status, submit(x->context, &task, partials.data));
    TVI_TRY(tvi_call_merge_checked(call, status, x, partials));
    tvi_finish_partials(partials, host_type, results);
    return TV_OK;
}

static tv_status to_host(const char *call, tvi_measure measure, tv_type host_type, void *results)
{
    return tvi_measure_to_host((tvi_call){call}, measure, host_type, results);
}

tv_status tvi_measure_to_device(const char *call, tvi_measure m, tv_multivec *results)
{
    TVI_TRACE(call);
    const measure_form *form = &forms[m.kind];
    tvk_reduce_task task;
    TVI_TRY(tvi_measure_task(call, m, &task));
    TVI_TRY(tvi_aim_at_results(call, "x", m.x, 1, results, &task));
    TVI_TRY(tvi_check_same_or_apart(call, "x", m.x, "results", results));
    if (m.y)
        TVI_TRY(tvi_check_same_or_apart(call, form->y_name, m.y, "results", results));
    if (m.z)
        TVI_TRY(tvi_check_apart(call, form->z_name, m.z, "results", results));
    return submit(results->context, &task, NULL);
}

tv_status tv_sum_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return to_host("tv_sum", (tvi_measure){TVI_SUM, x}, host_type, results);
}

tv_status tv_sum_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_SUM, x}, results);
}

tv_status tv_max_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return to_host("tv_max", (tvi_measure){TVI_MAX, x}, host_type, results);
}

tv_status tv_max_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_MAX, x}, results);
}

tv_status tv_min_as(const tv_multivec *x, tv_type host_type, void *results)
{
    return to_host("tv_min", (tvi_measure){TVI_MIN, x}, host_type, results);
}

tv_status tv_min_into(const tv_multivec *x, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_MIN, x}, results);
}

tv_status tv_weighted_nrm2_as(const tv_multivec *x, const tv_multivec *weights,
                              const tv_multivec *mask, tv_type host_type, void *results)
{
    return to_host("tv_weighted_nrm2", (tvi_measure){TVI_WEIGHTED_NRM2, x, weights, mask},
                   host_type, results);
}

tv_status tv_weighted_nrm2_into(const tv_multivec *x, const tv_multivec *weights,
                                const tv_multivec *mask, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_WEIGHTED_NRM2, x, weights, mask},
                                 results);
}

tv_status tv_min_quotient_as(const tv_multivec *x, const tv_multivec *y, tv_type host_type,
                             void *results)
{
    return to_host("tv_min_quotient", (tvi_measure){TVI_MIN_QUOTIENT, x, y}, host_type, results);
}

tv_status tv_min_quotient_into(const tv_multivec *x, const tv_multivec *y, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_MIN_QUOTIENT, x, y}, results);
}

tv_status tv_reciprocal_test_as(const tv_multivec *x, tv_multivec *y, tv_type host_type,
                                void *results)
{
    return to_host("tv_reciprocal_test", (tvi_measure){TVI_RECIPROCAL_TEST, x, .z = y}, host_type,
                   results);
}

tv_status tv_reciprocal_test_into(const tv_multivec *x, tv_multivec *y, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_RECIPROCAL_TEST, x, .z = y}, results);
}

tv_status tv_constraint_mask_as(const tv_multivec *x, const tv_multivec *constraints,
                                tv_multivec *mask, tv_type host_type, void *results)
{
    return to_host("tv_constraint_mask", (tvi_measure){TVI_CONSTRAINT_MASK, x, constraints, mask},
                   host_type, results);
}

tv_status tv_constraint_mask_into(const tv_multivec *x, const tv_multivec *constraints,
                                  tv_multivec *mask, tv_multivec *results)
{
    return tvi_measure_to_device(__func__, (tvi_measure){TVI_CONSTRAINT_MASK, x, constraints, mask},
                                 results);
}
