/* Numbers on the host: double complex whatever the element type, with the same bits in
 * every build. */
#ifndef CUDA_DENSE_SCALARS_H
#define CUDA_DENSE_SCALARS_H

#include <complex.h>

#include "base/unfused.h"
#include "spgpu/formulas/reduce.h"
#include "spgpu/ops/scalar.h"

/* Element `index` of a host array of a floating type. */
static inline double complex tvi_load_scalar(tv_type type, const void *array, int64_t index)
{
    if (type == TV_FLOAT)
        return ((const float *)array)[index];
    if (type == TV_DOUBLE)
        return ((const double *)array)[index];
    if (type == TV_CFLOAT)
        return ((const float complex *)array)[index];
    return ((const double complex *)array)[index];
}

static inline void tvi_store_scalar(tv_type type, void *array, int64_t index, double complex value)
{
    tvk_store_result(creal(value), cimag(value), type, array, index);
}

/* Our own formula, since the C library's rounds differently from one version to the next. */
static inline double tvi_modulus(double complex z)
{
    return tvk_modulus_cdouble((tvk_cdouble){creal(z), cimag(z)});
}

/* A power of two near a positive norm times 2^shift, which `type` can hold and invert. */
static inline double tvi_unit_near(tv_type type, double norm, int shift)
{
    const double reach = (tvk_is_single(type) ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    return ldexp(1, (int)fmax(fmin(logb(norm) + shift, reach), -reach));
}

#endif
