/* The iterations of Krylov methods, as passes over memory.
 *
 * Each column keeps its scalars on the device. A pass takes its factors from them, updates some
 * vectors, and ends in sums; a scalar step then makes the next factors from those. A column that
 * has stopped is left alone, so the host may queue iterations without knowing how many are needed.
 * The arithmetic of the passes and of their steps is in formulas/krylov/. */
#ifndef SPGPU_OPS_KRYLOV_H
#define SPGPU_OPS_KRYLOV_H

#include "spgpu/ops/reduce.h"
#include "spgpu/ops/sparse.h"

TV_BEGIN_DECLARATIONS

/* How many iterations may run before the host must collect their residuals. */
enum { TVK_HISTORY = 40 };

typedef enum tvk_column_state {
    TVK_RUNNING,  /* is 0, so that the state tells a sparse product whether the column is idle */
    TVK_STARTING, /* the residual is set, and the first direction is being made from it */
    TVK_STOPPED,  /* at its goal or its last iteration, in need of a restart, or never started */
    TVK_BROKEN_DOWN,
    TVK_STAGNATED,
    TVK_NOT_FINITE
} tvk_column_state;

/* What the scalars of every method's column begin with. The vectors are kept in multiples of
 * `unit`, a power of two that holds their sums in range however the system is scaled. */
typedef struct tvk_column_head {
    int32_t state; /* a tvk_column_state */
    bool indefinite, singular;
    void *x; /* here and not in the task, so that one graph serves every solve */
    double unit, goal;
    double epsilon, largest; /* of the element type */
    int64_t iterations, last_iteration;
    double history[TVK_HISTORY]; /* |r| after the latest iterations; see tvk_history_slot */
} tvk_column_head;

/* The passes that treat each row alone. formulas/krylov/passes.h has what each takes. */
#define TVK_ROW_PASS_LIST(X)                                                                       \
    X(TVK_CG_CURVATURE)                                                                            \
    X(TVK_CG_RESIDUAL)                                                                             \
    X(TVK_CG_RHO)                                                                                  \
    X(TVK_CG_DIRECTION)                                                                            \
    X(TVK_BICGSTAB_ALPHA)                                                                          \
    X(TVK_BICGSTAB_HALF_STEP)                                                                      \
    X(TVK_BICGSTAB_OMEGA)                                                                          \
    X(TVK_BICGSTAB_UPDATE)                                                                         \
    X(TVK_MINRES_DOT)                                                                              \
    X(TVK_MINRES_LANCZOS)                                                                          \
    X(TVK_MINRES_UPDATE)

/* Block CG takes its sums by block products, and so has only steps, which
 * formulas/krylov/block_cg.h describes. The last three are sweeps over a basis, which
 * formulas/krylov/gmres.h describes. */
#define TVK_PASS_ENUMERATOR(name) name,
typedef enum tvk_pass {
    TVK_ROW_PASS_LIST(TVK_PASS_ENUMERATOR) TVK_BLOCK_CG_STEP,
    TVK_GMRES_PROJECT,
    TVK_GMRES_EXTEND,
    TVK_GMRES_COMBINE
} tvk_pass;

/* What becomes of a pass's sums. */
typedef enum tvk_delivery {
    TVK_TAKE_STEP,  /* they are complete, and the pass ends with its scalar step */
    TVK_STORE_SUMS, /* the step comes later, after a merge over the ranks, or never */
} tvk_delivery;

/* Every method's operands begin with these two. The first is a diagonal M that the passes apply on
 * their way, or NULL; the second is not in the task, but is each column's `x`. */
enum { TVK_SCALING, TVK_SOLUTION, TVK_OWN_OPERANDS, TVK_PASS_OPERANDS = 11 };

/* Here rows may be 0. Each column has `column_bytes` of `scalars`: its method's structure, and from
 * `sums_offset` on, room for `sum_count` sums. Those are real, and are doubles or tvk_binned. */
typedef struct tvk_pass_task {
    tvk_pass pass;
    tv_type type;
    int64_t rows, columns;
    tvk_columns operands[TVK_PASS_OPERANDS];
    void *scalars;
    int64_t column_bytes, sums_offset, sum_count;
    tvk_delivery delivery;
    int variant; /* of the step, for a pass that has several */
    bool binned;
    bool backward; /* a hint: the last rows are the likeliest to be in the cache */
} tvk_pass_task;

typedef struct tvk_krylov_ops {
    tv_status (*pass)(tvk_queue *queue, const tvk_pass_task *task);
    /* The scalar step of a pass, from the sums that are stored. */
    tv_status (*step)(tvk_queue *queue, const tvk_pass_task *task);
    /* Up to `count` whole iterations of one column, over the rows of one rank, in one launch: of
     * CG, given its product and TVK_CG_RESIDUAL; or of BiCGStab, given its two and
     * TVK_BICGSTAB_UPDATE. NULL in a back end that would gain nothing by it. It cannot be recorded.
     * *queued is false, and nothing is done, if this device cannot run such a launch. */
    tv_status (*iterate)(tvk_queue *queue, const tvk_sparse_task *products,
                         const tvk_pass_task *task, int count, bool *queued);
} tvk_krylov_ops;

extern const tvk_krylov_ops tvk_host_krylov_ops, tvk_gpu_krylov_ops;

TV_END_DECLARATIONS

#endif
