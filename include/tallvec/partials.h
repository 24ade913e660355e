/* Local partials that are merged later: any number of reductions, taken at different points of an
 * iteration, then cross the ranks in one message and stay on the device.
 *
 *     tv_partials_axpby_nrm2(partials, minus_alpha, q, one, r, norms);
 *     ... z = M r ...
 *     tv_partials_dot(partials, r, z, rho);
 *     tv_partials_merge(partials);
 *
 * The results have the bits of the waiting calls in global.h, on every transport. */
#ifndef TALLVEC_PARTIALS_H
#define TALLVEC_PARTIALS_H

#include <tallvec/comm.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_partials tv_partials;

/* An empty list, for multivectors of `context`. Collective; waits. */
tv_status tv_partials_create(tv_partials **partials, tv_context *context, tv_comm *comm);
void tv_partials_free(tv_partials *partials);

/* Each queues the pass of the `_into` call of reduction.h over this rank's rows, and adds its
 * partials to the list. The 1 x k multivector `results` is written by the next merge, and not
 * before. These calls are local and do not wait. A failure is returned, and fails that merge too.
 *
 * The list has room for 50 results, one for each element of a `results`, and grows if need be, but
 * not while a graph is being recorded.
 */
tv_status tv_partials_dot(tv_partials *partials, const tv_multivec *x, const tv_multivec *y,
                          tv_multivec *results);
tv_status tv_partials_nrm2(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_amax(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_asum(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_axpby_dot(tv_partials *partials, tv_coef alpha, const tv_multivec *x,
                                tv_coef beta, tv_multivec *y, const tv_multivec *z,
                                tv_multivec *results);
tv_status tv_partials_axpby_nrm2(tv_partials *partials, tv_coef alpha, const tv_multivec *x,
                                 tv_coef beta, tv_multivec *y, tv_multivec *results);
/* Here `results` is count x k. */
tv_status tv_partials_dots(tv_partials *partials, int64_t count, tv_multivec *const *x,
                           tv_multivec *const *y, tv_multivec *results);

/* The same for the calls of measure.h. */
tv_status tv_partials_sum(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_max(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_min(tv_partials *partials, const tv_multivec *x, tv_multivec *results);
tv_status tv_partials_weighted_nrm2(tv_partials *partials, const tv_multivec *x,
                                    const tv_multivec *weights, const tv_multivec *mask,
                                    tv_multivec *results);
tv_status tv_partials_min_quotient(tv_partials *partials, const tv_multivec *x,
                                   const tv_multivec *y, tv_multivec *results);

/* Merges the list over the ranks, writes the results in its order, and empties it, also on failure.
 * All ranks must have added the same kinds and numbers of columns. Collective.
 *
 * On one rank, and with a transport in queue order, this does not wait for the device, and may be
 * recorded; the hosts still agree on their statuses, in a short message that a replay does without.
 * With the other transports it waits. */
tv_status tv_partials_merge(tv_partials *partials);

TV_END_DECLARATIONS

#endif
