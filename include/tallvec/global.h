/* The reductions of reduction.h, over the rows of all ranks and under the same numerical rules.
 *
 * Each rank passes its own rows, which may be none; types and column counts are the same on all.
 * All ranks get the same bits, and with one rank these are the local reduction's. Collective.
 *
 * The plain forms wait. Each `_into` form is a list of partials.h with one entry, and its merge: it
 * does not wait for the device if the transport is in queue order. The communicator keeps that
 * list, for one queue of one context. A call that must make it anew cannot be recorded. */
#ifndef TALLVEC_GLOBAL_H
#define TALLVEC_GLOBAL_H

#include <tallvec/comm.h>

TV_BEGIN_DECLARATIONS

#define tv_global_dot(comm, x, y, results)                                                         \
    tv_global_dot_as(comm, x, y, TV_TYPE_OF(results), results)
tv_status tv_global_dot_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                           tv_type host_type, void *results);
tv_status tv_global_dot_into(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                             tv_multivec *results);

#define tv_global_nrm2(comm, x, results) tv_global_nrm2_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_nrm2_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_nrm2_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

#define tv_global_amax(comm, x, results) tv_global_amax_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_amax_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_amax_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

#define tv_global_asum(comm, x, results) tv_global_asum_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_asum_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_asum_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

typedef enum tv_reduction_kind {
    TV_REDUCTION_DOT,
    TV_REDUCTION_NRM2,
    TV_REDUCTION_AMAX,
    TV_REDUCTION_ASUM
} tv_reduction_kind;

/* The arguments of one of the calls above. Only a dot reads y. */
typedef struct tv_reduction {
    tv_reduction_kind kind;
    const tv_multivec *x, *y;
    tv_type host_type;
    void *results;
} tv_reduction;

/* Initialisers: tv_reduction both[] = {TV_DOT_OF(r, z, rho), TV_NRM2_OF(r, norms)}; */
// clang-format off
#define TV_DOT_OF(x, y, results) {TV_REDUCTION_DOT, x, y, TV_TYPE_OF(results), results}
#define TV_NRM2_OF(x, results) {TV_REDUCTION_NRM2, x, NULL, TV_TYPE_OF(results), results}
#define TV_AMAX_OF(x, results) {TV_REDUCTION_AMAX, x, NULL, TV_TYPE_OF(results), results}
#define TV_ASUM_OF(x, results) {TV_REDUCTION_ASUM, x, NULL, TV_TYPE_OF(results), results}
// clang-format on

/* `count` reductions, of any mix of kinds, types and shapes, in one reduction over the ranks. */
tv_status tv_global_reduce(tv_comm *comm, int64_t count, const tv_reduction *reductions);

TV_END_DECLARATIONS

#endif
