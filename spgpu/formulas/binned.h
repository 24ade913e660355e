/* Sums that do not depend on the order of their terms, after Demmel and Nguyen's binned summation.
 *
 * The binary places are divided, once and for all, into bins of 40. A term is cut into slices along
 * them, and each bin adds its slices as integers, so exactly. A sum keeps the four bins from that
 * of its largest term down:
 *
 *     place           ... | 40 bits | 40 bits | 40 bits | 40 bits | 40 bits | ...
 *     largest term             xxxxx xxxxxxxxx xxxx
 *     another                                     xxxxx  xxxxxxxxx  xxxx
 *     kept                |  bin 0  |  bin 1  |  bin 2  |  bin 3  |
 *
 * A slice depends on its term and its bin alone, and no bin carries into another. So when a larger
 * term moves the four up, what falls out is just what would never have gone in, and any order of
 * adding and merging ends in the same integers. Each term loses at most 2^-119 of the largest.
 *
 * Terms are scaled so that bin 0 counts in ones, which makes overflow impossible. For a sum of
 * `squares` the values are scaled before they are squared, in steps of half a bin. */
#ifndef SPGPU_FORMULAS_BINNED_H
#define SPGPU_FORMULAS_BINNED_H

#include <string.h>

#include "spgpu/formulas/reduce.h"

/* Rows that a sum can take between two calls of tvk_binned_carry: each adds under 2^41 to a bin. */
enum { TVK_BINNED_ROWS = 1 << 21 };

#define TVK_BIN_MASK ((INT64_C(1) << TVK_BIN_BITS) - 1)

enum { TVK_PLUS_INFINITY = 1, TVK_MINUS_INFINITY = 2, TVK_NAN = 3 };

enum { TVK_FRACTION_BITS = 52, TVK_NOT_FINITE_EXPONENT = 2047 };

TVK_FORMULA uint64_t tvk_bits_of(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TVK_FORMULA double tvk_power_of_two(int exponent)
{
    const uint64_t bits = (uint64_t)(exponent + TVK_EXPONENT_BIAS) << TVK_FRACTION_BITS;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TVK_CONSTEXPR int tvk_bin_step(bool squares)
{
    return squares ? TVK_BIN_BITS / 2 : TVK_BIN_BITS;
}

/* Values are counted in two to this power. */
TVK_FORMULA int tvk_binned_exponent(const tvk_binned *sum, bool squares)
{
    return sum->top * tvk_bin_step(squares) + 1 - TVK_EXPONENT_BIAS;
}

/* Moves the bins up to `top`, unless they are there or above. */
TVK_FORMULA void tvk_binned_raise(tvk_binned *sum, int32_t top)
{
    if (top - sum->top >= TVK_BINS) {
        const tvk_binned emptied = {top, sum->not_finite, {0}, {0}};
        *sum = emptied;
    }
    TVK_NO_UNROLL
    for (; sum->top < top; ++sum->top) {
        TVK_UNROLL
        for (int k = TVK_BINS - 1; k > 0; --k) {
            sum->low[k] = sum->low[k - 1];
            sum->high[k] = sum->high[k - 1];
        }
        sum->low[0] = sum->high[0] = 0;
    }
}

/* For a value that does not fit. After Inf or NaN the bins no longer count. */
TVK_FORMULA void tvk_binned_make_room(tvk_binned *sum, bool squares, double value)
{
    const int exponent = (int)(tvk_bits_of(value) >> TVK_FRACTION_BITS) & TVK_NOT_FINITE_EXPONENT;
    if (exponent != TVK_NOT_FINITE_EXPONENT)
        tvk_binned_raise(sum, exponent / tvk_bin_step(squares));
    else if (value != value)
        sum->not_finite |= TVK_NAN;
    else
        sum->not_finite |= squares || value > 0 ? TVK_PLUS_INFINITY : TVK_MINUS_INFINITY;
}

/* Adding `shifter` rounds a scaled term to the bin's unit, and leaves that slice in the low bits.
 */
TVK_FORMULA void tvk_binned_deposit(tvk_binned *sum, int first_bin, double term)
{
    TVK_UNROLL
    for (int k = first_bin; k < TVK_BINS; ++k) {
        const double shifter = 1.5 * tvk_power_of_two(TVK_FRACTION_BITS - k * TVK_BIN_BITS);
        const double shifted = term + shifter;
        sum->low[k] += tvk_bits_of(shifted) - tvk_bits_of(shifter);
        term -= shifted - shifter;
    }
}

/* What is done with a term. A loop that only deposits has no branch, and can be vectorised; if one
 * of its terms did not fit, it must make room for them all and start again. */
typedef enum tvk_binning { TVK_MAKE_ROOM = 1, TVK_DEPOSIT = 2, TVK_ADD = 3 } tvk_binning;

/* Takes in `value`, or its square. Whether it did not fit. */
TVK_FORMULA bool tvk_binned_term(tvk_binning how, tvk_binned *sum, bool squares, double value)
{
    double scaled = value * tvk_power_of_two(-tvk_binned_exponent(sum, squares));
    const bool misfit = !(fabs(scaled) < tvk_power_of_two(tvk_bin_step(squares) - 1));
    if (how & TVK_MAKE_ROOM && __builtin_expect(misfit, false)) {
        tvk_binned_make_room(sum, squares, value);
        scaled = value * tvk_power_of_two(-tvk_binned_exponent(sum, squares));
    }
    if (how & TVK_DEPOSIT)
        tvk_binned_deposit(sum, 0, squares ? scaled * scaled : scaled);
    return misfit;
}

/* The same for a b, exactly: if it `rounds`, its error is a second term, too small for bin 0. */
TVK_FORMULA bool tvk_binned_product(tvk_binning how, tvk_binned *sum, bool rounds, double a,
                                    double b)
{
    const double product = a * b;
    const bool misfit = tvk_binned_term(how, sum, false, product);
    if (how & TVK_DEPOSIT && rounds)
        tvk_binned_deposit(
            sum, 1, fma(a, b, -product) * tvk_power_of_two(-tvk_binned_exponent(sum, false)));
    return misfit;
}

/* Leaves 40 bits in each low word. */
TVK_FORMULA void tvk_binned_carry(tvk_binned *sum)
{
    TVK_UNROLL
    for (int k = 0; k < TVK_BINS; ++k) {
        sum->high[k] += (int64_t)sum->low[k] >> TVK_BIN_BITS;
        sum->low[k] &= TVK_BIN_MASK;
    }
}

TVK_FORMULA void tvk_binned_merge(tvk_binned *sum, tvk_binned more)
{
    tvk_binned_raise(sum, more.top);
    tvk_binned_raise(&more, sum->top);
    sum->not_finite |= more.not_finite;
    TVK_UNROLL
    for (int k = 0; k < TVK_BINS; ++k) {
        sum->low[k] += more.low[k];
        sum->high[k] += more.high[k];
    }
    tvk_binned_carry(sum);
}

/* The sum, or for `squares` its root. The bins become digits that do not overlap; those are added
 * from the first on, and their rounding errors last, so that the sum is rounded but once. */
TVK_FORMULA double tvk_binned_value(tvk_binned sum, bool squares)
{
    if (sum.not_finite)
        return sum.not_finite == TVK_PLUS_INFINITY    ? INFINITY
               : sum.not_finite == TVK_MINUS_INFINITY ? -INFINITY
                                                      : NAN;
    int64_t digits[TVK_BINS], carried = 0;
    TVK_UNROLL
    for (int k = TVK_BINS - 1; k >= 0; --k) {
        const int64_t low = (int64_t)sum.low[k] + carried;
        digits[k] = low & TVK_BIN_MASK;
        carried = sum.high[k] + (low >> TVK_BIN_BITS);
    }
    double total = (double)carried * tvk_power_of_two(TVK_BIN_BITS), errors = 0;
    TVK_UNROLL
    for (int k = 0; k < TVK_BINS; ++k) {
        const double digit = (double)digits[k] * tvk_power_of_two(-k * TVK_BIN_BITS);
        const double next = total + digit;
        errors += digit - (next - total);
        total = next;
    }
    total += errors;
    return (squares ? sqrt(total) : total) * tvk_power_of_two(tvk_binned_exponent(&sum, squares));
}

/* As tvk_finish, for the `parts` sums of one result. */
TVK_FORMULA void tvk_binned_finish(tvk_reduction reduction, int parts, const tvk_binned *sums,
                                   tv_type type, void *results, int64_t index)
{
    tvk_store_result(tvk_binned_value(sums[0], reduction == TVK_NRM2),
                     parts == 2 ? tvk_binned_value(sums[1], false) : 0, type, results, index);
}

#define TVK_TEMPLATE "spgpu/formulas/binned_template.h"
#include "spgpu/formulas/each_type.h"

#endif
