/* Runs a method whose scalars stay on the device, as spgpu/ops/krylov.h describes.
 *
 * The method says how one iteration is queued, in passes and products. This file queues them in
 * bursts, as replays of a graph where it can. After each burst the host looks at the columns, to
 * count their iterations and to stop those that the solver gives up. Across ranks, a pass's sums
 * are merged before its step. */
#ifndef SOLVER_KRYLOV_ITERATION_H
#define SOLVER_KRYLOV_ITERATION_H

#include "solver/comm/merger.h"
#include "solver/krylov/steps.h"
#include "spgpu/formulas/krylov/passes.h"

/* What a method says of itself. The functions get solver->work. */
typedef struct tvi_iteration_form {
    size_t column_bytes; /* of its scalars, which begin with a tvk_column_head */
    int64_t most_sums;
    /* Queues one iteration, as steps of run.h. */
    void (*iterate)(void *work);
    /* Queues up to `count` in one launch, or gives false. May be NULL. */
    bool (*iterate_at_once)(void *work, int count);
} tvi_iteration_form;

/* What a graph was recorded for. */
typedef struct tvi_graph_key {
    uint64_t queue_serial;
    int64_t epoch;
    int64_t weights_version; /* that of the matrix in a weighted run, and else -1 */
} tvi_graph_key;

typedef struct tvi_iteration {
    tv_solver *solver;
    tvi_iteration_form form;
    int64_t column_bytes; /* with the sums */
    tvi_storage *scalars, *host_copy;
    tvi_merger merger;
    bool has_merger;

    /* The operands of the passes, which the method sets; NULL for those that it does not use. */
    const tv_multivec *operands[TVK_PASS_OPERANDS];
    bool folds_m; /* the passes of this run apply M, as their scaling */
    bool backward;

    tv_graph *graph; /* NULL if the iterations cannot be recorded */
    bool has_tried_to_record;
    tvi_graph_key key;
} tvi_iteration;

/* The size of one real sum. */
int64_t tvi_sum_bytes(const tv_solver *solver);

/* The caller frees it, also on failure. Not collective. */
tv_status tvi_iteration_create(tvi_iteration *it, tv_solver *solver, tvi_iteration_form form);
void tvi_iteration_free(tvi_iteration *it);

/* A run begins with these three. The first fills in the heads of the host's copy, with the units of
 * solver->progress and with `state` for the active columns, and makes all else zero; it is
 * collective. The method then adds its own scalars, and the last sends them to the device. */
tv_status tvi_begin_run(tvi_iteration *it, const tv_multivec *x, tvk_column_state state);
void *tvi_column_copy(const tvi_iteration *it, int64_t column);
void tvi_upload_columns(tvi_iteration *it);

/* Iterates until all columns have stopped. Collective. */
tv_status tvi_finish_run(tvi_iteration *it);

/* The same for a method that keeps its correction apart, and adds it to x with the steps of
 * `correct`. Those are taken even if a function of the caller's has stopped the solve. */
tv_status tvi_finish_and_correct(tvi_iteration *it, void (*correct)(void *work, tv_multivec *x),
                                 tv_multivec *x);

/* The rest are steps as in run.h, but none of them tells the ranks of a failure. */

/* The task of the next pass, which stores its sums if it has any. */
tvk_pass_task tvi_next_pass(tvi_iteration *it, tvk_pass pass);

/* Queues a task as it is, and the step of one. */
void tvi_queue_pass(tvi_iteration *it, const tvk_pass_task *task);
void tvi_queue_step(tvi_iteration *it, const tvk_pass_task *task);

/* Queues the merge of a task's stored sums over the ranks, and its step. */
void tvi_merge_and_step(tvi_iteration *it, const tvk_pass_task *task);

/* Queues a task, the merge of its sums over the ranks, and its step. */
void tvi_complete_pass(tvi_iteration *it, tvk_pass_task task);

static inline void tvi_take_pass(tvi_iteration *it, tvk_pass pass)
{
    tvi_complete_pass(it, tvi_next_pass(it, pass));
}

/* The back end's `iterate`, for one or two products y = A x. Whether it has queued anything. */
bool tvi_queue_at_once(tvi_iteration *it, tvk_pass pass, int product_count,
                       const tvi_pair *products, int iterations);

/* y = A x, in the columns that are running or in all. */
void tvi_multiply_running(tvi_iteration *it, const tv_multivec *x, tv_multivec *y);

/* The same for an A with `multiply`, on a rank with rows. The real part of each (x, y), over all
 * ranks, goes to the double at that offset in its column's scalars. */
void tvi_multiply_with_dot(tvi_iteration *it, const tv_multivec *x, tv_multivec *y, size_t offset);

/* tvi_multiply_preconditioned, where a pass has left M x in z already if it folds a scaling in. */
const tv_multivec *tvi_multiply_right(tvi_iteration *it, const tv_multivec *x, tv_multivec *z,
                                      tv_multivec *y);

#endif
