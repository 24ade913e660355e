/* The reductions of measure.h, over the rows of all ranks, and otherwise as those of global.h. */
#ifndef TALLVEC_GLOBAL_MEASURE_H
#define TALLVEC_GLOBAL_MEASURE_H

#include <tallvec/comm.h>

TV_BEGIN_DECLARATIONS

#define tv_global_sum(comm, x, results) tv_global_sum_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_sum_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_sum_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

#define tv_global_max(comm, x, results) tv_global_max_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_max_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_max_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

#define tv_global_min(comm, x, results) tv_global_min_as(comm, x, TV_TYPE_OF(results), results)
tv_status tv_global_min_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results);
tv_status tv_global_min_into(tv_comm *comm, const tv_multivec *x, tv_multivec *results);

#define tv_global_weighted_nrm2(comm, x, weights, mask, results)                                   \
    tv_global_weighted_nrm2_as(comm, x, weights, mask, TV_TYPE_OF(results), results)
tv_status tv_global_weighted_nrm2_as(tv_comm *comm, const tv_multivec *x,
                                     const tv_multivec *weights, const tv_multivec *mask,
                                     tv_type host_type, void *results);
tv_status tv_global_weighted_nrm2_into(tv_comm *comm, const tv_multivec *x,
                                       const tv_multivec *weights, const tv_multivec *mask,
                                       tv_multivec *results);

#define tv_global_min_quotient(comm, x, y, results)                                                \
    tv_global_min_quotient_as(comm, x, y, TV_TYPE_OF(results), results)
tv_status tv_global_min_quotient_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                                    tv_type host_type, void *results);
tv_status tv_global_min_quotient_into(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                                      tv_multivec *results);

#define tv_global_reciprocal_test(comm, x, y, results)                                             \
    tv_global_reciprocal_test_as(comm, x, y, TV_TYPE_OF(results), results)
tv_status tv_global_reciprocal_test_as(tv_comm *comm, const tv_multivec *x, tv_multivec *y,
                                       tv_type host_type, void *results);

#define tv_global_constraint_mask(comm, x, constraints, mask, results)                             \
    tv_global_constraint_mask_as(comm, x, constraints, mask, TV_TYPE_OF(results), results)
tv_status tv_global_constraint_mask_as(tv_comm *comm, const tv_multivec *x,
                                       const tv_multivec *constraints, tv_multivec *mask,
                                       tv_type host_type, void *results);

TV_END_DECLARATIONS

#endif
