/* The reductions of tallvec/measure.h across ranks. */
#include <tallvec/global_measure.h>

#include "cuda/vector/measure.h"
#include "solver/distributed/across.h"

static tv_status across(tv_comm *comm, const char *name, tvi_measure measure, tv_type host_type,
                        void *results)
{
    return tvi_measure_to_host(ACROSS(comm, name), measure, host_type, results);
}

tv_status tv_global_sum_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    return across(comm, "tv_global_sum", (tvi_measure){TVI_SUM, x}, host_type, results);
}

tv_status tv_global_max_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    return across(comm, "tv_global_max", (tvi_measure){TVI_MAX, x}, host_type, results);
}

tv_status tv_global_min_as(tv_comm *comm, const tv_multivec *x, tv_type host_type, void *results)
{
    return across(comm, "tv_global_min", (tvi_measure){TVI_MIN, x}, host_type, results);
}

tv_status tv_global_weighted_nrm2_as(tv_comm *comm, const tv_multivec *x,
                                     const tv_multivec *weights, const tv_multivec *mask,
                                     tv_type host_type, void *results)
{
    return across(comm, "tv_global_weighted_nrm2",
                  (tvi_measure){TVI_WEIGHTED_NRM2, x, weights, mask}, host_type, results);
}

tv_status tv_global_min_quotient_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                                    tv_type host_type, void *results)
{
    return across(comm, "tv_global_min_quotient", (tvi_measure){TVI_MIN_QUOTIENT, x, y}, host_type,
                  results);
}

tv_status tv_global_reciprocal_test_as(tv_comm *comm, const tv_multivec *x, tv_multivec *y,
                                       tv_type host_type, void *results)
{
    return across(comm, "tv_global_reciprocal_test", (tvi_measure){TVI_RECIPROCAL_TEST, x, .z = y},
                  host_type, results);
}

tv_status tv_global_constraint_mask_as(tv_comm *comm, const tv_multivec *x,
                                       const tv_multivec *constraints, tv_multivec *mask,
                                       tv_type host_type, void *results)
{
    return across(comm, "tv_global_constraint_mask",
                  (tvi_measure){TVI_CONSTRAINT_MASK, x, constraints, mask}, host_type, results);
}
