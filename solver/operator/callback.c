/* A matrix that is a function of the caller's. */
#include <stdio.h>
#include <string.h>

#include "solver/operator/linop.h"

tv_status tv_matrix_create_operator(tv_matrix **a, tv_context *context, tv_layout *layout,
                                    tv_type type, tv_operator *apply, void *data)
{
    if (a)
        *a = NULL;
    const tv_status status =
        apply ? tvi_check_pointer(__func__, "a", a) : TVI_REFUSE("%s: apply is NULL", __func__);
    tv_matrix *made = NULL;
    TVI_TRY(tvi_matrix_begin(__func__, &made, status, context, layout, type));
    made->callback = (tvi_callback){apply, data};
    if (a)
        *a = made;
    return TV_OK;
}

tv_status tv_matrix_set_traits(tv_matrix *a, int traits)
{
    TVI_REQUIRE(a);
    if (a->local)
        return TVI_REFUSE("%s: the matrix is no operator, and has its traits already", __func__);
    if (traits & ~(TV_TRAIT_RECORDABLE | TV_TRAIT_REPRODUCIBLE))
        return TVI_REFUSE("%s: %d is not made of TV_TRAIT_RECORDABLE and TV_TRAIT_REPRODUCIBLE",
                          __func__, traits);
    a->callback.traits = traits;
    return TV_OK;
}

/* The function is called after a failure too, since it may communicate. If it passes on the failure
 * of one of our calls, that call's message is new. */
void tvi_call_back(const char *role, tvi_callback callback, tvi_run *run, const tv_multivec *x,
                   tv_multivec *y)
{
    char before[TVI_MESSAGE_BYTES];
    (void)snprintf(before, sizeof before, "%s", tv_last_error());
    const tv_status called = callback.apply(callback.data, x, y);
    if (run->status != TV_OK)
        tvi_set_error("%s", before);
    else if (called != TV_OK)
        run->status =
            TVI_FAIL(called, "the caller's %s failed: %s", role,
                     strcmp(before, tv_last_error()) ? tv_last_error() : tv_status_text(called));
}

static tv_status reserve(const char *call, const tvi_linop *op, tv_status status, int64_t columns)
{
    return tvi_comm_check_same(tv_layout_comm(op->row_layout), status, call,
                               "the number of columns", columns);
}

static void apply(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    const tvi_callback *callback = op->self;
    tvi_call_back("operator", *callback, run, x, y);
}

const tvi_linop_ops tvi_callback_ops = {.reserve = reserve, .apply = apply};
