/* Tall and skinny products. Every extent is positive. */
#ifndef SPGPU_OPS_BLOCK_H
#define SPGPU_OPS_BLOCK_H

#include "spgpu/ops/reduce.h"

TV_BEGIN_DECLARATIONS

typedef enum tvk_gram { TVK_NO_GRAM, TVK_GRAM_XY, TVK_GRAM_YY } tvk_gram;

/* If `updates`, y = alpha x c + beta y, where alpha is not zero and y may be x or its first
 * columns. Then the Gram matrix x^H y or y^H y. A task that only takes y^H y has y for x too.
 *
 * An `ordered` task is an update alone, rounded as formulas/block.h says. */
typedef struct tvk_block_task {
    tv_type type;
    bool updates, ordered;
    tvk_gram gram;
    bool g_in_double; /* g has double precision, whatever the type has */
    int64_t rows, x_columns, y_columns;
    tvk_scalar alpha, beta;
    tvk_columns x, y, c, g;
} tvk_block_task;

static inline int64_t tvk_gram_rows(const tvk_block_task *task)
{
    return task->gram == TVK_GRAM_XY ? task->x_columns : task->y_columns;
}

typedef struct tvk_block_ops {
    /* The Gram matrix goes to task->g; or, after a wait, to `partials` of TVK_DOT in column order
     * if that is not NULL. */
    tv_status (*run)(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials);
} tvk_block_ops;

extern const tvk_block_ops tvk_host_block_ops, tvk_gpu_block_ops;

TV_END_DECLARATIONS

#endif
