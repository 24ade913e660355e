/* The formulas of the cycle's passes in ops/multigrid.h. */
#ifndef SPGPU_FORMULAS_MULTIGRID_CYCLE_H
#define SPGPU_FORMULAS_MULTIGRID_CYCLE_H

#include <string.h>

#include "spgpu/formulas/element.h"
#include "spgpu/ops/multigrid.h"

enum { TVK_LEVEL_LANES = 32, TVK_EXPONENT_LIMIT = 2048 };

typedef struct tvk_level_slice {
    int64_t first_slot, offsets_at; /* the latter in bytes */
    int slots;
    bool is_wide;
} tvk_level_slice;

TVK_FORMULA tvk_level_slice tvk_level_slice_at(const int64_t *starts, int64_t slice)
{
    const int64_t start = starts[slice], size = starts[slice + 1] - start;
    const tvk_level_slice shape = {start & UINT32_MAX,
                                   (start >> 32) * TVK_LEVEL_LANES * (int64_t)sizeof(uint16_t),
                                   (int)(size & UINT32_MAX), size >> 32 > (size & UINT32_MAX)};
    return shape;
}

TVK_CONSTEXPR int64_t tvk_level_slices(int64_t rows, int lane_bits)
{
    return tvk_divide_up(rows << lane_bits, TVK_LEVEL_LANES);
}

TVK_FORMULA uint32_t tvk_biased_exponent(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (uint32_t)(bits >> 52) & (TVK_EXPONENT_LIMIT - 1);
}

/* A power of two as two factors, since it may be beyond the range of one. */
typedef struct tvk_power {
    double first, second;
} tvk_power;

TVK_FORMULA double tvk_two_to(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + TVK_EXPONENT_BIAS) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* What a column is multiplied by on its way into the cycle (sign 1), or out of it (sign -1). */
TVK_FORMULA tvk_power tvk_cycle_power(const int32_t *exponents, int64_t column, int sign)
{
    const int exponent =
        exponents ? sign * (TVK_CYCLE_EXPONENT + TVK_EXPONENT_BIAS - exponents[column]) : 0;
    const tvk_power power = {tvk_two_to(exponent / 2), tvk_two_to(exponent - exponent / 2)};
    return power;
}

/* An element of an array whose precision is known only at run time. */
TVK_FORMULA tvk_cdouble tvk_load_parts(bool single, int parts, const void *array, int64_t index)
{
    const float *narrow = (const float *)array + index * parts;
    const double *wide = (const double *)array + index * parts;
    const tvk_cdouble value = {single ? narrow[0] : wide[0], parts == 1 ? 0
                                                             : single   ? narrow[1]
                                                                        : wide[1]};
    return value;
}

TVK_FORMULA void tvk_store_parts(bool single, int parts, void *array, int64_t index, double re,
                                 double im)
{
    for (int part = 0; part < parts; ++part) {
        if (single)
            ((float *)array)[index * parts + part] = (float)(part ? im : re);
        else
            ((double *)array)[index * parts + part] = part ? im : re;
    }
}

TVK_FORMULA bool tvk_has_single_parts(tv_type type)
{
    return type == TV_FLOAT || type == TV_CFLOAT;
}

/* A row of weights r. */
TVK_FORMULA tvk_cdouble tvk_weighted_residual(int parts, const tvk_cycle_entry_task *task,
                                              int64_t row, int64_t column)
{
    const tvk_cdouble r = tvk_load_parts(tvk_has_single_parts(task->r_type), parts, task->r.data,
                                         column * task->r.pitch + row);
    const tvk_cdouble w = tvk_load_parts(false, parts, task->weights, row);
    const tvk_cdouble product = {parts == 1 ? w.re * r.re : fma(w.re, r.re, -(w.im * r.im)),
                                 parts == 1 ? 0 : fma(w.re, r.im, w.im * r.re)};
    return product;
}

TVK_FORMULA uint32_t tvk_exponent_of_parts(tvk_cdouble value)
{
    return (uint32_t)tvk_max(tvk_biased_exponent(value.re), tvk_biased_exponent(value.im));
}

#define TVK_TEMPLATE "spgpu/formulas/multigrid/cycle_template.h"
#include "spgpu/formulas/each_type.h"

#endif
