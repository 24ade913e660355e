/* The reductions with which time integrators and nonlinear solvers measure and test a vector.
 *
 * Each takes one pass over memory, and has the two forms and the rules of reduction.h. Results have
 * x's real type, except those of tv_sum. The operands share one context, type and shape; but an
 * input other than x may be a single column, which then serves for every column of x. An output may
 * be one of the inputs. */
#ifndef TALLVEC_MEASURE_H
#define TALLVEC_MEASURE_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

/* The sum of x, in x's type. */
#define tv_sum(x, results) tv_sum_as(x, TV_TYPE_OF(results), results)
tv_status tv_sum_as(const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_sum_into(const tv_multivec *x, tv_multivec *results);

/* The largest element of a real x. No rows give -Inf, and a zero of either sign gives +0. */
#define tv_max(x, results) tv_max_as(x, TV_TYPE_OF(results), results)
tv_status tv_max_as(const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_max_into(const tv_multivec *x, tv_multivec *results);

/* The least element of a real x. No rows give +Inf, and a zero of either sign gives +0. */
#define tv_min(x, results) tv_min_as(x, TV_TYPE_OF(results), results)
tv_status tv_min_as(const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_min_into(const tv_multivec *x, tv_multivec *results);

/* tv_nrm2 of the products of x and `weights`, each rounded to x's type. Unless `mask` is NULL, only
 * the elements count at which its real part is positive, so NaN elsewhere does not spread. */
#define tv_weighted_nrm2(x, weights, mask, results)                                                \
    tv_weighted_nrm2_as(x, weights, mask, TV_TYPE_OF(results), results)
tv_status tv_weighted_nrm2_as(const tv_multivec *x, const tv_multivec *weights,
                              const tv_multivec *mask, tv_type host_type, void *results);
tv_status tv_weighted_nrm2_into(const tv_multivec *x, const tv_multivec *weights,
                                const tv_multivec *mask, tv_multivec *results);

/* tv_min of x / y, over the elements at which y is not zero. It is +Inf if there are none. */
#define tv_min_quotient(x, y, results) tv_min_quotient_as(x, y, TV_TYPE_OF(results), results)
tv_status tv_min_quotient_as(const tv_multivec *x, const tv_multivec *y, tv_type host_type,
                             void *results);
tv_status tv_min_quotient_into(const tv_multivec *x, const tv_multivec *y, tv_multivec *results);

/* y = 1 / x, but 0 where x is zero. A result is 1 if its column of x has a zero, and else 0. */
#define tv_reciprocal_test(x, y, results) tv_reciprocal_test_as(x, y, TV_TYPE_OF(results), results)
tv_status tv_reciprocal_test_as(const tv_multivec *x, tv_multivec *y, tv_type host_type,
                                void *results);
tv_status tv_reciprocal_test_into(const tv_multivec *x, tv_multivec *y, tv_multivec *results);

/* mask = 1 where a real x breaks its constraint, and 0 elsewhere. A result is 1 if its column of
 * the mask has a 1, and else 0. The constraints 2, 1, -1 and -2 ask for x > 0, x >= 0, x <= 0 and x
 * < 0, all of which NaN breaks, and 0 asks for nothing. Other values count as the nearest of these.
 */
#define tv_constraint_mask(x, constraints, mask, results)                                          \
    tv_constraint_mask_as(x, constraints, mask, TV_TYPE_OF(results), results)
tv_status tv_constraint_mask_as(const tv_multivec *x, const tv_multivec *constraints,
                                tv_multivec *mask, tv_type host_type, void *results);
tv_status tv_constraint_mask_into(const tv_multivec *x, const tv_multivec *constraints,
                                  tv_multivec *mask, tv_multivec *results);

TV_END_DECLARATIONS

#endif
