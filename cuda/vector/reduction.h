/* The steps of a reduction, apart, so that libtallvec_solver can merge partials across ranks. */
#ifndef CUDA_VECTOR_REDUCTION_H
#define CUDA_VECTOR_REDUCTION_H

#include "cuda/vector/partials.h"

/* Checks the operands; y is x unless the reduction is TVK_DOT. */
tv_status tvi_check_reduction(const char *call, const tv_multivec *x, const tv_multivec *y);

/* The type of the values that a reduction of such elements gives. */
tv_type tvi_reduction_type(tvk_reduction reduction, tv_type type);

tvk_reduce_task tvi_reduce_task(tvk_reduction reduction, const tv_multivec *x,
                                const tv_multivec *y);

/* Checks a host array for `count` results of a reduction of x, and finds room for their partials.
 */
tv_status tvi_expect_partials(const char *call, tvk_reduction reduction, const tv_multivec *x,
                              int64_t count, tv_type host_type, const void *results,
                              tvi_partials *partials);

/* Checks a multivector for `rows` results per column of x, and makes it the task's target. */
tv_status tvi_aim_at_results(const char *call, const char *x_name, const tv_multivec *x,
                             int64_t rows, const tv_multivec *results, tvk_reduce_task *task);

/* tv_dot_into and its like. */
tv_status tvi_reduce_into(const char *call, tvk_reduction reduction, const tv_multivec *x,
                          const tv_multivec *y, tv_multivec *results);

/* One partial per column of checked operands. Waits. */
tv_status tvi_reduce_partials(const tv_multivec *x, const tv_multivec *y, tvi_partials partials);

#endif
