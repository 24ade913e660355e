/* An iteration of conjugate gradients as three passes over memory: the sparse product, and the two
 * here. The scalars stay on the device, and a column that has stopped is left alone, so the host
 * may queue iterations without knowing how many are needed. The arithmetic is in formulas/cg.h. */
#ifndef SPGPU_OPS_CG_H
#define SPGPU_OPS_CG_H

#include "spgpu/ops/reduce.h"
#include "spgpu/ops/sparse.h"

TV_BEGIN_DECLARATIONS

/* How many iterations may run before the host must collect their residuals. */
enum { TVK_CG_HISTORY = 40 };

typedef enum tvk_cg_state {
    TVK_CG_RUNNING,  /* is 0, so that the state tells the product whether a column is idle */
    TVK_CG_STARTING, /* r is set; the passes here, without the product, make p from it */
    TVK_CG_STOPPED,  /* at its goal or its last iteration, or never started */
    TVK_CG_BROKEN_DOWN,
    TVK_CG_SINGULAR, /* A p is lost in rounding */
    TVK_CG_NOT_FINITE
} tvk_cg_state;

/* What a dot of two vectors is for: it is kept as the column's `dot`, or it is the new rho. */
typedef enum tvk_cg_dot { TVK_CG_KEPT, TVK_CG_RHO } tvk_cg_dot;

/* r, p and q are kept in multiples of `unit`, a power of two that holds their sums in range however
 * the system is scaled. A start is given the plain residual, and divides it. */
typedef struct tvk_cg_column {
    int32_t state; /* a tvk_cg_state */
    bool indefinite;
    bool flexible; /* M varies, so (M r, q) comes in `dot` before each new rho */
    double unit, rho, alpha, beta;
    void *x;    /* here and not in the task, so that one graph serves every solve */
    double dot; /* (p, q), until the residual's pass takes it as the curvature */
    double curvature;

    /* The curvature over p_square, which is (p, M^-1 p), is a Rayleigh quotient of M A. One that is
     * under `resolution` times the largest so far shows that A is singular in this precision. */
    double p_square, largest_quotient, resolution;

    double goal;
    int64_t iterations, max_iterations;
    /* The new rho, then |r|^2, in one kind or the other. They merge as a complex dot's parts. */
    tvk_partial sums;
    tvk_binned binned[2];
    double history[TVK_CG_HISTORY]; /* |r| after iteration i, at i modulo the length */
} tvk_cg_column;

typedef struct tvk_cg_pass {
    tvk_cg_column *columns;
    bool complete;  /* false if the sums lack other ranks' rows, so that the host takes the steps */
    bool lacks_rho; /* M is a pass of its own, and so the residual's pass cannot take (r, M r) */
    bool backward;  /* a hint: the last rows are the likeliest to be in the cache */
    bool binned;
} tvk_cg_pass;

/* M is the diagonal matrix `scaling`, one column for all; or the identity, if that is NULL. */
typedef struct tvk_cg_task {
    tv_type type;
    int64_t rows, columns;
    const void *scaling;
    tvk_columns r, p, q;
    tvk_cg_pass pass;
} tvk_cg_task;

typedef struct tvk_cg_ops {
    /* alpha = rho / (p, q); r -= alpha q; and from (r, M r) and (r, r), beta and whether to stop */
    tv_status (*update_residual)(tvk_queue *queue, const tvk_cg_task *task);
    /* x += alpha p; p = M r + beta p */
    tv_status (*update_direction)(tvk_queue *queue, const tvk_cg_task *task);
    /* For an A or an M that is a pass of its own: the real part of the dot of the task's p and q.
     */
    tv_status (*dot)(tvk_queue *queue, const tvk_cg_task *task, tvk_cg_dot purpose);
    /* Up to `count` whole iterations of one column, over the rows of one rank, in one launch. NULL
     * in a back end that would gain nothing by it. It cannot be recorded. *queued is false, and
     * nothing is done, if this device cannot run such a launch. */
    tv_status (*iterate)(tvk_queue *queue, const tvk_sparse_task *product, const tvk_cg_task *task,
                         int count, bool *queued);
} tvk_cg_ops;

extern const tvk_cg_ops tvk_host_cg_ops, tvk_gpu_cg_ops;

TV_END_DECLARATIONS

#endif
