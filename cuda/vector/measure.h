/* The reductions of tallvec/measure.h, for one rank or for all. */
#ifndef CUDA_VECTOR_MEASURE_H
#define CUDA_VECTOR_MEASURE_H

#include "cuda/vector/ranks.h"

typedef enum tvi_measure_kind {
    TVI_SUM,
    TVI_MAX,
    TVI_MIN,
    TVI_WEIGHTED_NRM2,
    TVI_MIN_QUOTIENT,
    TVI_RECIPROCAL_TEST,
    TVI_CONSTRAINT_MASK
} tvi_measure_kind;

/* The operands have the roles that they have in the transform of a tvk_reduce_task. */
typedef struct tvi_measure {
    tvi_measure_kind kind;
    const tv_multivec *x, *y, *z;
} tvi_measure;

/* Checks the operands, and gives the task, not yet aimed. */
tv_status tvi_measure_task(const char *call, tvi_measure m, tvk_reduce_task *task);

/* The local `_into` form. */
tv_status tvi_measure_to_device(const char *call, tvi_measure m, tv_multivec *results);

/* The waiting form. */
tv_status tvi_measure_to_host(tvi_call call, tvi_measure measure, tv_type host_type, void *results);

#endif
