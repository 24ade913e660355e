/* The elementwise operations: each names its arguments, and one routine checks and dispatches. */
#include "cuda/vector/arithmetic.h"

#include "cuda/runtime/checks.h"
#include "spgpu/formulas/map.h"

/* Coefficients and operands are in the order of the map's formula. */
typedef struct map_call {
    const char *name;
    tvk_map map;
    bool spreads_columns; /* a one-column input serves for all columns */
    struct {
        const char *name;
        tv_coef value;
    } coefs[TVK_MAX_COEFS];
    struct {
        const char *name;
        const tv_multivec *value;
    } operands[TVK_MAX_OPERANDS];
} map_call;

// clang-format off
#define NAMED(argument) {#argument, argument}
// clang-format on

static tv_status add_operands(const map_call *call, tvk_map_form form, tvk_map_task *task)
{
    const char *model_name = call->operands[form.operands - 1].name;
    const tv_multivec *model = call->operands[form.operands - 1].value;
    for (int k = 0; k < form.operands; ++k) {
        const char *name = call->operands[k].name;
        const tv_multivec *x = call->operands[k].value;
        TVI_TRY(tvi_check_pointer(call->name, name, x));
        const bool spread = call->spreads_columns && x->columns == 1 && x->rows == model->rows;
        if (spread)
            TVI_TRY(tvi_check_compatible(call->name, name, x, model_name, model));
        else
            TVI_TRY(tvi_check_alike(call->name, name, x, model_name, model));
        if (k >= form.inputs)
            for (int before = 0; before < k; ++before)
                TVI_TRY(tvi_check_same_or_apart(call->name, call->operands[before].name,
                                                call->operands[before].value, name, x));
        task->operands[k] = tvi_columns(x);
        if (spread)
            task->operands[k].pitch = 0;
    }
    return TV_OK;
}

static tv_status make_task(const map_call *call, tvk_map_task *task)
{
    const tvk_map_form form = tvk_form_of(call->map);
    const char *model_name = call->operands[form.operands - 1].name;
    const tv_multivec *model = call->operands[form.operands - 1].value;
    TVI_TRY(tvi_check_pointer(call->name, model_name, model));
    if (!tvk_map_takes_int32(call->map))
        TVI_TRY(tvi_check_floating(call->name, model_name, model->type));

    *task = (tvk_map_task){
        .map = call->map, .type = model->type, .rows = model->rows, .columns = model->columns};
    TVI_TRY(add_operands(call, form, task));
    for (int k = 0; k < form.coefs; ++k)
        for (int output = form.inputs; output < form.operands; ++output)
            TVI_TRY(tvi_convert_coef(call->name, call->coefs[k].name, call->coefs[k].value,
                                     call->operands[output].name, call->operands[output].value,
                                     &task->coefs[k]));
    return TV_OK;
}

static tv_status submit(const tv_context *context, const tvk_map_task *task)
{
    if (task->rows == 0 || task->columns == 0)
        return TV_OK;
    return context->backend->map->run(context->queue->handle, task);
}

static tv_status run(const map_call *call)
{
    TVI_TRACE(call->name);
    tvk_map_task task;
    TVI_TRY(make_task(call, &task));
    return submit(call->operands[0].value->context, &task);
}

/* Whether a step of a chain reads an earlier step's output as its own or as a coefficient. */
static bool rereads_an_output(const tvk_map_task *task, int operands)
{
    for (int k = 2; k < operands; ++k) {
        for (int before = 1; before < k; ++before) {
            const void *stored = task->operands[before].data;
            if (task->operands[k].data == stored ||
                task->coefs[2 * k - 2].per_column.data == stored ||
                task->coefs[2 * k - 1].per_column.data == stored)
                return true;
        }
    }
    return false;
}

/* A fused chain loads everything before it stores anything. So where one step must see what another
 * stored, the steps run one by one. */
static tv_status run_chain(const map_call *call)
{
    TVI_TRACE(call->name);
    tvk_map_task task;
    TVI_TRY(make_task(call, &task));
    const tv_context *context = call->operands[0].value->context;
    const int operands = tvk_form_of(call->map).operands;
    if (!rereads_an_output(&task, operands))
        return submit(context, &task);

    tvk_map_task step = task;
    step.map = TVK_MAP_AXPBY;
    for (size_t k = 0; k + 1 < (size_t)operands; ++k) {
        for (size_t side = 0; side < 2; ++side) {
            step.coefs[side] = task.coefs[2 * k + side];
            step.operands[side] = task.operands[k + side];
        }
        TVI_TRY(submit(context, &step));
    }
    return TV_OK;
}

tv_status tv_copy(const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_COPY, .operands = {NAMED(x), NAMED(y)}});
}

tv_status tv_convert(const tv_multivec *x, tv_multivec *y)
{
    TVI_REQUIRE(x);
    TVI_REQUIRE(y);
    if (x->type == y->type)
        return run(&(map_call){__func__, TVK_MAP_COPY, .operands = {NAMED(x), NAMED(y)}});
    TVI_TRACE(__func__);
    const int64_t parts = tvk_parts_of(x->type);
    if (x->type == TV_INT32 || y->type == TV_INT32 || tvk_parts_of(y->type) != parts)
        return TVI_REFUSE("%s: x is %s and y is %s, which differ in more than precision", __func__,
                          tv_type_name(x->type), tv_type_name(y->type));
    tv_multivec retyped = *x;
    retyped.type = y->type;
    TVI_TRY(tvi_check_alike(__func__, "x", &retyped, "y", y));
    TVI_TRY(tvi_check_apart(__func__, "x", x, "y", y));
    if (x->rows == 0 || x->columns == 0)
        return TV_OK;
    const tvk_convert_task task = {!tvk_is_single(y->type),
                                   parts * x->rows,
                                   x->columns,
                                   {tvi_columns(x).data, parts * x->pitch},
                                   {tvi_columns(y).data, parts * y->pitch}};
    return x->context->backend->convert->run(x->context->queue->handle, &task);
}

tv_status tv_fill(tv_coef value, tv_multivec *x)
{
    return run(&(map_call){__func__, TVK_MAP_FILL, false, {NAMED(value)}, {NAMED(x)}});
}

tv_status tv_fill_rows(tv_coef value, int64_t first, int64_t count, tv_multivec *x)
{
    TVI_REQUIRE(x);
    TVI_TRY(tvi_check_range(__func__, "rows", first, count, x->rows));
    const tv_multivec rows = tvi_window(x, first, count, 0, x->columns);
    return run(&(map_call){__func__, TVK_MAP_FILL, false, {NAMED(value)}, {{"x", &rows}}});
}

tv_status tv_fill_random(uint64_t seed, int64_t first_row, tv_multivec *x)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE_COUNT(first_row);
    tvk_map_task task;
    TVI_TRY(make_task(&(map_call){__func__, TVK_MAP_RANDOM, .operands = {NAMED(x)}}, &task));
    task.seed = seed;
    task.first_row = first_row;
    return submit(x->context, &task);
}

tv_status tv_scal(tv_coef alpha, tv_multivec *x)
{
    return run(&(map_call){__func__, TVK_MAP_SCAL, false, {NAMED(alpha)}, {NAMED(x)}});
}

tv_status tv_axpby(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_AXPBY, .coefs = {NAMED(alpha), NAMED(beta)},
                           .operands = {NAMED(x), NAMED(y)}});
}

tv_status tv_axpby2(tv_coef a, const tv_multivec *x, tv_coef b, tv_multivec *y, tv_coef c,
                    tv_coef d, tv_multivec *z)
{
    return run_chain(&(map_call){__func__, TVK_MAP_AXPBY2,
                                 .coefs = {NAMED(a), NAMED(b), NAMED(c), NAMED(d)},
                                 .operands = {NAMED(x), NAMED(y), NAMED(z)}});
}

tv_status tv_axpby3(tv_coef a, const tv_multivec *x, tv_coef b, tv_multivec *y, tv_coef c,
                    tv_coef d, tv_multivec *z, tv_coef e, tv_coef f, tv_multivec *w)
{
    return run_chain(
        &(map_call){__func__, TVK_MAP_AXPBY3,
                    .coefs = {NAMED(a), NAMED(b), NAMED(c), NAMED(d), NAMED(e), NAMED(f)},
                    .operands = {NAMED(x), NAMED(y), NAMED(z), NAMED(w)}});
}

tv_status tv_multiply(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_multivec *z)
{
    const tv_coef beta = tv_real(0);
    return run(&(map_call){__func__, TVK_MAP_MULTIPLY_ADD, .spreads_columns = true,
                           .coefs = {NAMED(alpha), NAMED(beta)},
                           .operands = {NAMED(x), NAMED(y), NAMED(z)}});
}

tv_status tv_multiply_add(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_coef beta,
                          tv_multivec *z)
{
    return run(&(map_call){__func__, TVK_MAP_MULTIPLY_ADD, .spreads_columns = true,
                           .coefs = {NAMED(alpha), NAMED(beta)},
                           .operands = {NAMED(x), NAMED(y), NAMED(z)}});
}

tv_status tv_divide(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_multivec *z)
{
    return run(&(map_call){__func__, TVK_MAP_DIVIDE, .spreads_columns = true,
                           .coefs = {NAMED(alpha)}, .operands = {NAMED(x), NAMED(y), NAMED(z)}});
}

tv_status tv_abs(tv_coef alpha, const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_ABS, false, {NAMED(alpha)}, {NAMED(x), NAMED(y)}});
}

tv_status tv_add_constant(tv_coef value, const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_ADD_CONSTANT, .coefs = {NAMED(value)},
                           .operands = {NAMED(x), NAMED(y)}});
}

tv_status tv_reciprocal(const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_RECIPROCAL, .operands = {NAMED(x), NAMED(y)}});
}

tv_status tv_compare(tv_coef threshold, const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_COMPARE, .coefs = {NAMED(threshold)},
                           .operands = {NAMED(x), NAMED(y)}});
}

tv_status tv_conjugate(const tv_multivec *x, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_CONJUGATE, .operands = {NAMED(x), NAMED(y)}});
}

tv_status tvi_root_of_abs(tv_multivec *x)
{
    return run(&(map_call){__func__, TVK_MAP_ROOT_OF_ABS, .operands = {NAMED(x)}});
}

tv_status tvi_replace_small(tv_coef share, const tv_multivec *sizes, tv_coef value, tv_multivec *y)
{
    return run(&(map_call){__func__, TVK_MAP_REPLACE_SMALL, .coefs = {NAMED(share), NAMED(value)},
                           .operands = {NAMED(sizes), NAMED(y)}});
}
