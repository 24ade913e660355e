/* Linear combinations of separate multivectors. */
#include "cuda/runtime/checks.h"

_Static_assert((int)TV_COMBINED_PER_PASS == (int)TVK_MAX_COMBINED, "a pass is one task");

static tv_status begin_task(const char *call, const tv_multivec *z, tvk_combination_task *task)
{
    TVI_TRY(tvi_check_pointer(call, "z", z));
    TVI_TRY(tvi_check_floating(call, "z", z->type));
    *task = (tvk_combination_task){
        .type = z->type, .rows = z->rows, .columns = z->columns, .z = tvi_columns(z)};
    return TV_OK;
}

static tv_status add_term(const char *call, const char *coef_name, tv_coef coef, const char *name,
                          const tv_multivec *x, const tv_multivec *z, tvk_combination_task *task)
{
    TVI_TRY(tvi_check_alike(call, name, x, "z", z));
    TVI_TRY(tvi_check_same_or_apart(call, name, x, "z", z));
    TVI_TRY(tvi_convert_coef(call, coef_name, coef, "z", z, &task->coefs[task->count]));
    task->x[task->count++] = tvi_columns(x);
    return TV_OK;
}

static tv_status submit(const tv_context *context, const tvk_combination_task *task)
{
    if (task->rows == 0 || task->columns == 0)
        return TV_OK;
    return context->backend->map->combine(context->queue->handle, task);
}

/* tv_axpby rounds beta y first. */
tv_status tv_waxpby(tv_coef alpha, const tv_multivec *x, tv_coef beta, const tv_multivec *y,
                    tv_multivec *z)
{
    TVI_TRACE(__func__);
    tvk_combination_task task;
    TVI_TRY(begin_task(__func__, z, &task));
    TVI_TRY(add_term(__func__, "beta", beta, "y", y, z, &task));
    TVI_TRY(add_term(__func__, "alpha", alpha, "x", x, z, &task));
    return submit(z->context, &task);
}

/* A term of a later pass is read after the first pass has changed z. */
static tv_status check_later_term(tv_coef coef, const tv_multivec *x, const tv_multivec *z)
{
    tvk_coef converted;
    TVI_TRY(tvi_check_alike("", "x", x, "z", z));
    TVI_TRY(tvi_convert_coef("", "the coefficient", coef, "z", z, &converted));
    if (tvi_check_apart("", "x", x, "z", z) != TV_OK ||
        (coef.per_column &&
         tvi_check_apart("", "the coefficient", coef.per_column, "z", z) != TV_OK))
        return TVI_REFUSE("%s, which only the first %d terms may be", tv_last_error(),
                          TV_COMBINED_PER_PASS);
    return TV_OK;
}

tv_status tv_linear_combination(int64_t count, const tv_coef *coefs, tv_multivec *const *x,
                                tv_multivec *z)
{
    TVI_TRACE(__func__);
    if (count < 1)
        return TVI_REFUSE("%s: count is %" PRId64 ", but must be at least 1", __func__, count);
    TVI_REQUIRE(coefs);
    TVI_REQUIRE(x);
    tvk_combination_task task;
    TVI_TRY(begin_task(__func__, z, &task));
    for (int64_t k = 0; k < count; ++k) {
        const tv_status status =
            k < TVK_MAX_COMBINED ? add_term("", "the coefficient", coefs[k], "x", x[k], z, &task)
                                 : check_later_term(coefs[k], x[k], z);
        if (status != TV_OK)
            return TVI_REFUSE("%s: at offset %" PRId64 "%s", __func__, k, tv_last_error());
    }

    for (int64_t k = TVK_MAX_COMBINED; k < count; ++k) {
        if (task.count == TVK_MAX_COMBINED) {
            TVI_TRY(submit(z->context, &task));
            task.count = 0;
            TVI_TRY(add_term(__func__, "1", tv_real(1), "z", z, z, &task));
        }
        TVI_TRY(add_term(__func__, "the coefficient", coefs[k], "x", x[k], z, &task));
    }
    return submit(z->context, &task);
}
