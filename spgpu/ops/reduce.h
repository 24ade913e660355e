/* Reductions of each column to one value: a partial per piece of the column, a merge of partials,
 * and a final step. The arithmetic is in formulas/reduce.h and formulas/binned.h. */
#ifndef SPGPU_OPS_REDUCE_H
#define SPGPU_OPS_REDUCE_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

/* TVK_MAX and TVK_MIN take real types only. */
#define TVK_REDUCTION_LIST(X)                                                                      \
    X(TVK_DOT) X(TVK_NRM2) X(TVK_AMAX) X(TVK_ASUM) X(TVK_SUM) X(TVK_MAX) X(TVK_MIN)

#define TVK_REDUCTION_ENUMERATOR(name) name,
typedef enum tvk_reduction { TVK_REDUCTION_LIST(TVK_REDUCTION_ENUMERATOR) } tvk_reduction;

/* All zeros is the partial of no rows. */
enum { TVK_PARTIAL_WORDS = 3 };
typedef struct tvk_partial {
    double word[TVK_PARTIAL_WORDS];
} tvk_partial;

/* The other kind of partial, whose merge is exactly associative; a complex dot has two of them. Bin
 * k holds the integer high[k] 2^40 + low[k], with the low word taken as signed. */
enum { TVK_BINS = 4, TVK_BIN_BITS = 40, TVK_MAX_BINNED_PARTS = 2 };
typedef struct tvk_binned {
    int32_t top;         /* how many bins lie below the one that is bin 0 */
    uint32_t not_finite; /* the infinities and NaN among the terms */
    uint64_t low[TVK_BINS];
    int64_t high[TVK_BINS];
} tvk_binned;

/* Makes the terms that are reduced in place of x's elements, in the same pass. The arithmetic is in
 * formulas/transform.h. */
typedef enum tvk_transform {
    TVK_TRANSFORM_NONE,
    TVK_TRANSFORM_WEIGHTED, /* for TVK_NRM2: x y, where z is positive or has no data */
    TVK_TRANSFORM_QUOTIENT, /* for TVK_MIN: x / y, where y is not zero */
    TVK_TRANSFORM_ZERO,     /* for TVK_AMAX: 1 where x is zero; z gets the others' reciprocals */
    TVK_TRANSFORM_VIOLATION /* for TVK_AMAX: 1 where x breaks the constraint in y; z gets that too
                             */
} tvk_transform;

/* Here rows may be 0. Only TVK_DOT and transforms read y. Extremes are exact, and never binned. */
typedef struct tvk_reduce_task {
    tvk_reduction reduction;
    tv_type type;
    int64_t rows, columns;
    tvk_columns x, y;
    bool binned;
    bool keeps_partials; /* `results` gets partials of that kind, and its pitch counts them */
    tv_type result_type;
    tvk_columns results;
    tvk_transform transform; /* other than TVK_TRANSFORM_NONE only for `run` */
    tvk_columns z;
} tvk_reduce_task;

enum { TVK_MAX_PAIRS = 4 };

/* More than a reduction in the same pass: either y = alpha source + beta y before it; or, with
 * `pairs` above 1, that many dots, whose results go to consecutive rows. x[0] and y[0] are those of
 * `reduce`. A binned task may be a `gram` matrix: its pairs are the columns of x[0], however many,
 * each with y[0]. */
typedef struct tvk_fused_task {
    tvk_reduce_task reduce;
    bool updates, gram;
    tvk_coef alpha, beta;
    tvk_columns source;
    int64_t pairs;
    tvk_columns x[TVK_MAX_PAIRS], y[TVK_MAX_PAIRS];
} tvk_fused_task;

/* One dot, of x or of its conjugate. The pitches of x and y are the steps from row to row. */
typedef struct tvk_strided_task {
    tvk_reduce_task dot;
    bool conjugate;
} tvk_strided_task;

/* With NULL for `partials`, the final values go to task->results, and the call does not wait. Else
 * it waits, and gives each result's partial, of the task's kind. */
typedef struct tvk_reduce_ops {
    tv_status (*run)(tvk_queue *queue, const tvk_reduce_task *task, void *partials);
    /* With `pitch` partials to a column. */
    tv_status (*fused)(tvk_queue *queue, const tvk_fused_task *task, void *partials, int64_t pitch);
    /* Always gives a partial. */
    tv_status (*strided)(tvk_queue *queue, const tvk_strided_task *task, void *partial);
} tvk_reduce_ops;

extern const tvk_reduce_ops tvk_host_reduce_ops, tvk_gpu_reduce_ops;

TV_END_DECLARATIONS

#endif
