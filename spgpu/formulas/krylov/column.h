/* What the formulas of all methods are written with. Scalars are in double precision whatever the
 * element type. */
#ifndef SPGPU_FORMULAS_KRYLOV_COLUMN_H
#define SPGPU_FORMULAS_KRYLOV_COLUMN_H

#include "spgpu/formulas/binned.h"
#include "spgpu/formulas/small.h"
#include "spgpu/ops/krylov.h"

/* The whole GPU waits for a scalar step, so these two spare real numbers the slow formulas. */
TVK_FORMULA tvk_cdouble tvk_quotient(tvk_cdouble a, tvk_cdouble b)
{
    return a.im == 0 && b.im == 0 ? tvk_number(a.re / b.re, 0) : COMPLEX(tvk_div)(a, b);
}

TVK_FORMULA double tvk_magnitude(tvk_cdouble z)
{
    return z.im == 0 ? fabs(z.re) : COMPLEX(tvk_modulus)(z);
}

TVK_FORMULA double tvk_hypotenuse(double a, double b)
{
    return COMPLEX(tvk_modulus)(tvk_number(a, b));
}

TVK_FORMULA bool tvk_signs_differ(double a, double b)
{
    return (a < 0 && b > 0) || (a > 0 && b < 0);
}

TVK_FORMULA int tvk_exponent_of(double value)
{
    return ((int)(tvk_bits_of(value) >> TVK_FRACTION_BITS) & TVK_NOT_FINITE_EXPONENT) -
           TVK_EXPONENT_BIAS;
}

/* A power of two near |value|, which the element type can hold and invert. */
TVK_FORMULA double tvk_power_near(const tvk_column_head *c, double value)
{
    const int reach = tvk_exponent_of(c->largest) - 1;
    return tvk_power_of_two((int)tvk_max(tvk_min(tvk_exponent_of(value), reach), -reach));
}

TVK_FORMULA tvk_column_head *tvk_head_of(const tvk_pass_task *task, int64_t column)
{
    return (tvk_column_head *)((char *)task->scalars + column * task->column_bytes);
}

TVK_FORMULA void *tvk_stored_sums(const tvk_pass_task *task, int64_t column)
{
    return (char *)tvk_head_of(task, column) + task->sums_offset;
}

TVK_FORMULA double tvk_stored_sum(const tvk_pass_task *task, int64_t column, int64_t k)
{
    const void *sums = tvk_stored_sums(task, column);
    return task->binned ? tvk_binned_value(((const tvk_binned *)sums)[k], false)
                        : ((const double *)sums)[k];
}

TVK_CONSTEXPR bool tvk_has_two_parts(tv_type type)
{
    return type == TV_CFLOAT || type == TV_CDOUBLE;
}

TVK_FORMULA bool tvk_is_active(const tvk_column_head *c)
{
    return c->state == TVK_STARTING || c->state == TVK_RUNNING;
}

TVK_FORMULA uint32_t tvk_history_slot(int64_t iteration)
{
    return (uint32_t)iteration % TVK_HISTORY;
}

/* Counts an iteration that has left a residual of that norm, and stops a column that is done. */
TVK_FORMULA void tvk_end_iteration(tvk_column_head *c, double norm_in_units)
{
    const double residual = norm_in_units * c->unit;
    const int64_t iteration = c->iterations + 1;
    const bool is_done = residual <= c->goal || iteration >= c->last_iteration;
    c->iterations = iteration;
    c->history[tvk_history_slot(iteration)] = residual;
    if (is_done)
        c->state = TVK_STOPPED;
}

enum { TVK_MAX_FACTORS = 5, TVK_MAX_PASS_SUMS = 7 };

/* What the rows of a pass need of a column's scalars, read once. */
typedef struct tvk_factors {
    bool takes_part;
    tvk_cdouble of[TVK_MAX_FACTORS];
} tvk_factors;

/* What a pass over rows takes. The first four are sets of operands. */
typedef struct tvk_pass_form {
    unsigned reads, writes;
    unsigned writes_if_scaled;
    unsigned used_last; /* not needed again soon, so they should leave the cache first */
    int sums;
    int imaginary_sums; /* more that follow those, if the elements are complex */
} tvk_pass_form;

/* The set of those operands. */
#define TVK_SET(...) TVK_SET_OF(__VA_ARGS__, 31, 31, 31, 31, 31, 31, 31, 31)
#define TVK_SET_OF(a, b, c, d, e, f, g, h, ...)                                                    \
    ((1U << (a) | 1U << (b) | 1U << (c) | 1U << (d) | 1U << (e) | 1U << (f) | 1U << (g) |          \
      1U << (h)) &                                                                                 \
     ~(1U << 31))

TVK_CONSTEXPR bool tvk_is_in(unsigned set, int operand)
{
    return (set >> operand & 1) != 0;
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/column_template.h"
#include "spgpu/formulas/each_type.h"

#endif
