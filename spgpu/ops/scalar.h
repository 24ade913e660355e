/* Numbers of a floating type that is known only at run time. */
#ifndef SPGPU_OPS_SCALAR_H
#define SPGPU_OPS_SCALAR_H

#include <float.h>

#include "spgpu/ops/operand.h"

static inline bool tvk_is_single(tv_type type)
{
    return type == TV_FLOAT || type == TV_CFLOAT;
}

static inline bool tvk_is_complex(tv_type type)
{
    return type == TV_CFLOAT || type == TV_CDOUBLE;
}

/* How many real numbers make an element. */
static inline int tvk_parts_of(tv_type type)
{
    return tvk_is_complex(type) ? 2 : 1;
}

static inline tvk_scalar tvk_scalar_one(tv_type type)
{
    if (tvk_is_single(type))
        return (tvk_scalar){.as_cfloat = {1, 0}};
    return (tvk_scalar){.as_cdouble = {1, 0}};
}

static inline bool tvk_scalar_equals(tv_type type, tvk_scalar scalar, double real)
{
    switch (type) {
    case TV_FLOAT:
        return scalar.as_float == real;
    case TV_DOUBLE:
        return scalar.as_double == real;
    case TV_CFLOAT:
        return scalar.as_cfloat.re == real && scalar.as_cfloat.im == 0;
    default:
        return scalar.as_cdouble.re == real && scalar.as_cdouble.im == 0;
    }
}

/* The spacing of a type's numbers at 1. */
static inline double tvk_epsilon(tv_type type)
{
    return tvk_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

static inline double tvk_largest(tv_type type)
{
    return tvk_is_single(type) ? FLT_MAX : DBL_MAX;
}

#endif
