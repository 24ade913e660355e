/* A matrix that is a function of the caller's. */
#include <stdio.h>
#include <string.h>

#include "solver/distributed/matrix.h"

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

/* If the function passes on the failure of one of our calls, that call's message is new. */
tv_status tvi_call_back(const char *role, tvi_callback callback, tv_status status,
                        const tv_multivec *x, tv_multivec *y)
{
    char before[TVI_MESSAGE_BYTES];
    (void)snprintf(before, sizeof before, "%s", tv_last_error());
    const tv_status called = callback.apply(callback.data, x, y);
    if (status != TV_OK)
        return TVI_FAIL(status, "%s", before);
    if (called == TV_OK)
        return TV_OK;
    return TVI_FAIL(called, "the caller's %s failed: %s", role,
                    strcmp(before, tv_last_error()) ? tv_last_error() : tv_status_text(called));
}

static tv_status check_apply(const char *call, tv_coef alpha, const tv_matrix *a,
                             const tv_multivec *x, tv_coef beta, const tv_multivec *y)
{
    tvk_coef unused;
    TVI_TRY(tvi_matrix_check_operand(call, a, "x", x));
    TVI_TRY(tvi_check_alike(call, "y", y, "x", x));
    TVI_TRY(tvi_check_apart(call, "x", x, "y", y));
    TVI_TRY(tvi_convert_coef(call, "alpha", alpha, "y", y, &unused));
    return tvi_convert_coef(call, "beta", beta, "y", y, &unused);
}

static bool is_constant(tv_coef coef, double value)
{
    return !coef.per_column && coef.re == value && coef.im == 0;
}

tv_status tvi_operator_apply(const char *call, tv_coef alpha, tv_matrix *a, const tv_multivec *x,
                             tv_coef beta, tv_multivec *y)
{
    tv_multivec *product = NULL;
    tv_status status = check_apply(call, alpha, a, x, beta, y);
    if (status == TV_OK && !(is_constant(alpha, 1) && is_constant(beta, 0)))
        status = tv_multivec_create(&product, a->context, a->type, y->rows, y->columns);
    status = tvi_matrix_reserve(call, a, status, tv_multivec_columns(x));
    if (status == TV_OK) {
        status = tvi_matrix_apply(a, status, x, product ? product : y);
        if (status == TV_OK && product)
            status = tv_axpby(alpha, product, beta, y);
        status = tvi_agree(tv_layout_comm(a->layout), status);
    }
    tv_multivec_free(product);
    return status;
}
