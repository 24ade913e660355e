#include <math.h>

#include "cuda/runtime/checks.h"

/* Stands for a NULL given to tv_per_column, which would otherwise pass for the constant 1. */
static const tv_multivec missing;

tv_coef tv_per_column(const tv_multivec *values)
{
    return (tv_coef){1.0, 0.0, values ? values : &missing};
}

static tv_status check_per_column(const char *call, const char *name, tv_coef coef,
                                  const char *output_name, const tv_multivec *output)
{
    const tv_multivec *values = coef.per_column == &missing ? NULL : coef.per_column;
    TVI_TRY(tvi_check_pointer(call, name, values));
    TVI_TRY(tvi_check_compatible(call, name, values, output_name, output));
    if (values->rows != 1 || values->columns != output->columns)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but needs one value for each of %s's %" PRId64
                          " columns: 1 x %" PRId64,
                          call, name, TVI_SHAPE_OF(values), output_name, output->columns,
                          output->columns);
    if (coef.im != 0)
        return TVI_REFUSE("%s: %s is per column, so its factor must be real, not %g%+gi", call,
                          name, coef.re, coef.im);
    return tvi_check_same_or_apart(call, name, values, output_name, output);
}

tv_status tvi_convert_coef(const char *call, const char *name, tv_coef coef,
                           const char *output_name, const tv_multivec *output, tvk_coef *converted)
{
    const tv_type type = output->type;
    if (coef.im != 0 && !tvk_is_complex(type))
        return TVI_REFUSE("%s: %s is complex (%g%+gi), but %s is %s", call, name, coef.re, coef.im,
                          output_name, tv_type_name(type));
    if (type == TV_INT32 &&
        !(coef.re >= INT32_MIN && coef.re <= INT32_MAX && coef.re == trunc(coef.re)))
        return TVI_REFUSE("%s: %s is %.17g, which is no int32", call, name, coef.re);

    *converted = (tvk_coef){0};
    if (coef.per_column) {
        TVI_TRY(check_per_column(call, name, coef, output_name, output));
        converted->per_column = tvi_columns(coef.per_column);
    }
    /* A real type's value lies where the real part of its complex type does. */
    if (type == TV_INT32)
        converted->constant.as_int32 = (int32_t)coef.re;
    else if (tvk_is_single(type))
        converted->constant.as_cfloat = (tvk_cfloat){(float)coef.re, (float)coef.im};
    else
        converted->constant.as_cdouble = (tvk_cdouble){coef.re, coef.im};
    return TV_OK;
}
