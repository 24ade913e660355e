/* Elementwise operations. None waits.
 *
 * The operands of a call share one context, element type and shape; each has its own pitch. The
 * same multivector may be given for several operands, but an output that partly overlaps another
 * operand or a coefficient is refused. What a zero coefficient multiplies is not read, so NaN there
 * does not spread; tv_scal is the exception. Only copies, tv_fill and tv_fill_rows take TV_INT32.
 */
#ifndef TALLVEC_ARITHMETIC_H
#define TALLVEC_ARITHMETIC_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

/* y = x */
tv_status tv_copy(const tv_multivec *x, tv_multivec *y);

/* y = x, rounded to y's precision: between float and double, or between cfloat and cdouble. With
 * equal types it is tv_copy. */
tv_status tv_convert(const tv_multivec *x, tv_multivec *y);

/* x = value */
tv_status tv_fill(tv_coef value, tv_multivec *x);

/* x = value, in `count` rows from `first` on */
tv_status tv_fill_rows(tv_coef value, int64_t first, int64_t count, tv_multivec *x);

/* Pseudo-random values, with real and imaginary parts uniform in (-1, 1). An element depends only
 * on the seed, its column and its global row, which is `first_row` plus its own: not on the back
 * end, nor on how the rows are split over ranks. */
tv_status tv_fill_random(uint64_t seed, int64_t first_row, tv_multivec *x);

/* x = alpha x. A zero alpha multiplies, so NaN stays. */
tv_status tv_scal(tv_coef alpha, tv_multivec *x);

/* y = alpha x + beta y */
tv_status tv_axpby(tv_coef alpha, const tv_multivec *x, tv_coef beta, tv_multivec *y);

/* y = a x + b y, then z = c y + d z: the bits of two tv_axpby, in one pass */
tv_status tv_axpby2(tv_coef a, const tv_multivec *x, tv_coef b, tv_multivec *y, tv_coef c,
                    tv_coef d, tv_multivec *z);

/* y = a x + b y, then z = c y + d z, then w = e z + f w: the bits of three tv_axpby, in one pass */
tv_status tv_axpby3(tv_coef a, const tv_multivec *x, tv_coef b, tv_multivec *y, tv_coef c,
                    tv_coef d, tv_multivec *z, tv_coef e, tv_coef f, tv_multivec *w);

/* z = alpha x + beta y, with the bits of tv_axpby */
tv_status tv_waxpby(tv_coef alpha, const tv_multivec *x, tv_coef beta, const tv_multivec *y,
                    tv_multivec *z);

enum { TV_COMBINED_PER_PASS = 16 };

/* z = coefs[0] x[0] + coefs[1] x[1] + ..., of count >= 1 separate multivectors, added in that
 * order. The first TV_COMBINED_PER_PASS terms take one pass over memory, and only they may name z.
 * Each further pass adds one fewer. */
tv_status tv_linear_combination(int64_t count, const tv_coef *coefs, tv_multivec *const *x,
                                tv_multivec *z);

/* y = x + value */
tv_status tv_add_constant(tv_coef value, const tv_multivec *x, tv_multivec *y);

/* z = alpha x y, element by element. In this call and the next two, x or y may be a single column,
 * which then serves for every column of z, as the diagonal of a scaling does. */
tv_status tv_multiply(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_multivec *z);

/* z = alpha x y + beta z, element by element */
tv_status tv_multiply_add(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_coef beta,
                          tv_multivec *z);

/* z = alpha x / y, element by element. Division by zero gives Inf or NaN, not an error. */
tv_status tv_divide(tv_coef alpha, const tv_multivec *x, const tv_multivec *y, tv_multivec *z);

/* y = 1 / x, with the bits of tv_divide's quotient. See also tv_reciprocal_test. */
tv_status tv_reciprocal(const tv_multivec *x, tv_multivec *y);

/* y = 1 where |x| is at least the real part of `threshold`, and 0 elsewhere, also for NaN */
tv_status tv_compare(tv_coef threshold, const tv_multivec *x, tv_multivec *y);

/* y = alpha |x|, with the true complex modulus */
tv_status tv_abs(tv_coef alpha, const tv_multivec *x, tv_multivec *y);

/* y = the complex conjugate of x; a copy for the real types */
tv_status tv_conjugate(const tv_multivec *x, tv_multivec *y);

TV_END_DECLARATIONS

#endif
