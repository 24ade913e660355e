/* The formulas of the reductions in ops/reduce.h. The words of a partial are:
 *
 *   dot, sum     the real part, the imaginary part
 *   amax, asum   the value
 *   nrm2         the sums of the squares of ordinary, of huge and of tiny values, the last two
 *                scaled (Blue's method): one pass, and partials merge by plain addition
 *   max          the largest value that is not negative, and tvk_mirrored() of the least distance
 *                below zero. So zeros stand for no rows, and partials merge as those of amax do
 *   min          those of the max of -x */
#ifndef SPGPU_FORMULAS_REDUCE_H
#define SPGPU_FORMULAS_REDUCE_H

#include <string.h>

#include "spgpu/formulas/element.h"
#include "spgpu/ops/reduce.h"

/* Whether the result has the elements' type, and not their real type. */
TVK_CONSTEXPR bool tvk_keeps_type(tvk_reduction reduction)
{
    return reduction == TVK_DOT || reduction == TVK_SUM;
}

TVK_CONSTEXPR bool tvk_is_extreme(tvk_reduction reduction)
{
    return reduction == TVK_AMAX || reduction == TVK_MAX || reduction == TVK_MIN;
}

/* How many leading words can differ from zero. */
TVK_CONSTEXPR int tvk_partial_words(tvk_reduction reduction, tv_type type)
{
    if (tvk_keeps_type(reduction) && (type == TV_CFLOAT || type == TV_CDOUBLE))
        return 2;
    if (reduction == TVK_MAX || reduction == TVK_MIN)
        return 2;
    if (reduction == TVK_NRM2 && (type == TV_DOUBLE || type == TV_CDOUBLE))
        return 3;
    return 1;
}

/* How many tvk_binned make a partial of the other kind. */
TVK_CONSTEXPR int tvk_binned_parts(tvk_reduction reduction, tv_type type)
{
    return tvk_keeps_type(reduction) ? tvk_partial_words(reduction, type) : 1;
}

TVK_FORMULA tvk_columns tvk_pair_x(const tvk_fused_task *task, int64_t pair, int64_t element_bytes)
{
    const tvk_columns one_for_all = {
        (char *)task->x[0].data + (task->gram ? pair * task->x[0].pitch * element_bytes : 0), 0};
    return task->gram ? one_for_all : task->x[pair];
}

TVK_FORMULA tvk_columns tvk_pair_y(const tvk_fused_task *task, int64_t pair)
{
    return task->y[task->gram ? 0 : pair];
}

/* Unlike fmax, the maximum here keeps NaN. */
TVK_FORMULA double tvk_merge_word(tvk_reduction reduction, double a, double b)
{
    if (tvk_is_extreme(reduction))
        return b > a || b != b ? b : a;
    return a + b;
}

TVK_FORMULA tvk_partial tvk_merge(tvk_reduction reduction, tvk_partial a, tvk_partial b)
{
    for (int w = 0; w < TVK_PARTIAL_WORDS; ++w)
        a.word[w] = tvk_merge_word(reduction, a.word[w], b.word[w]);
    return a;
}

/* NaN fails both comparisons, and so lands among the ordinary values. */
TVK_FORMULA tvk_partial tvk_add_square(tvk_partial sums, double value)
{
    const double magnitude = fabs(value);
    const bool huge = magnitude > TVK_HUGE, tiny = magnitude < TVK_TINY;
    const double scaled = magnitude * tvk_safe_scale(magnitude);
    const double square = scaled * scaled;
    sums.word[0] += huge || tiny ? 0.0 : square;
    sums.word[1] += huge ? square : 0.0;
    sums.word[2] += tiny ? square : 0.0;
    return sums;
}

/* Beside a huge value the tiny ones are below rounding, so at most two sums matter. */
TVK_FORMULA double tvk_norm_from_squares(tvk_partial sums)
{
    const double ordinary = sums.word[0], huge = sums.word[1], tiny = sums.word[2];
    if (huge != 0)
        return sqrt(huge + ordinary * TVK_SCALE_DOWN * TVK_SCALE_DOWN) * TVK_SCALE_UP;
    if (ordinary != 0)
        return sqrt(ordinary + tiny * TVK_SCALE_DOWN * TVK_SCALE_DOWN);
    return sqrt(tiny) * TVK_SCALE_DOWN;
}

/* Reverses the order of the numbers from 0 to Inf, exactly. It is its own inverse. */
TVK_FORMULA double tvk_mirrored(double magnitude)
{
    const uint64_t infinity = UINT64_C(0x7ff0000000000000);
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits = infinity - bits;
    memcpy(&magnitude, &bits, sizeof bits);
    return magnitude;
}

TVK_FORMULA tvk_partial tvk_add_to_max(tvk_partial largest, double value)
{
    const double closeness = tvk_mirrored(value < 0 ? -value : 0.0);
    largest.word[0] = tvk_merge_word(TVK_MAX, largest.word[0], value);
    largest.word[1] = closeness > largest.word[1] ? closeness : largest.word[1];
    return largest;
}

/* The value of a partial, or its real part. A zero max or min is +0, whatever the rows' order. */
TVK_FORMULA double tvk_real_result(tvk_reduction reduction, tvk_partial partial)
{
    if (reduction == TVK_NRM2)
        return tvk_norm_from_squares(partial);
    if (reduction == TVK_MAX)
        return partial.word[0] - tvk_mirrored(partial.word[1]);
    if (reduction == TVK_MIN)
        return tvk_mirrored(partial.word[1]) - partial.word[0];
    return partial.word[0];
}

/* Rounds a value to `type` and stores it as results[index]. */
TVK_FORMULA void tvk_store_result(double re, double im, tv_type type, void *results, int64_t index)
{
    if (type == TV_FLOAT) {
        ((float *)results)[index] = (float)re;
    } else if (type == TV_DOUBLE) {
        ((double *)results)[index] = re;
    } else if (type == TV_CFLOAT) {
        const tvk_cfloat value = {(float)re, (float)im};
        ((tvk_cfloat *)results)[index] = value;
    } else {
        const tvk_cdouble value = {re, im};
        ((tvk_cdouble *)results)[index] = value;
    }
}

/* The final step. */
TVK_FORMULA void tvk_finish(tvk_reduction reduction, tvk_partial partial, tv_type type,
                            void *results, int64_t index)
{
    tvk_store_result(tvk_real_result(reduction, partial),
                     tvk_keeps_type(reduction) ? partial.word[1] : 0.0, type, results, index);
}

#define TVK_TEMPLATE "spgpu/formulas/reduce_template.h"
#include "spgpu/formulas/each_type.h"

#endif
