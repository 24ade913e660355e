/* Preconditioned conjugate gradients (Hestenes and Stiefel), for all columns at once:
 *
 *     p = M r,  rho = (r, M r)
 *     repeat
 *         q = A p,           alpha = rho / (p, q)
 *         r = r - alpha q,   beta = (r, M r) / rho,  rho = (r, M r)
 *         x = x + alpha p,   p = M r + beta p
 *
 * Each line of the loop is one pass over memory, if A is sparse and M diagonal. Otherwise their
 * products, and the dots that follow, are steps of their own. cg_scalars.h looks after the scalars.
 */
#include <stdlib.h>

#include "solver/krylov/cg_scalars.h"

/* In a graph whose iterations cost nothing once their columns have stopped. Even, so that the
 * direction of the passes comes round. */
enum { GRAPH_ITERATIONS = 10 };
_Static_assert(TVK_CG_HISTORY % GRAPH_ITERATIONS == 0, "whole replays fill the history");

typedef struct cg {
    tv_solver *solver;
    tv_multivec *p, *q;
    tvi_cg_scalars scalars;
    bool backward;

    tv_graph *graph; /* NULL if the iterations cannot be recorded */
    bool has_tried_to_record;
    uint64_t graph_queue; /* the serial of the queue that recorded it */
    int64_t graph_epoch;
} cg;

/* Each pass starts at the end where the last one stopped, whose rows are still in the cache. */
static bool next_direction(cg *c)
{
    c->backward = !c->backward;
    return c->backward;
}

static const tvk_cg_ops *ops_of(const cg *c)
{
    return c->solver->run.context->backend->cg;
}

static tvk_queue *queue_of(const cg *c)
{
    return c->solver->run.context->queue->handle;
}

static tvk_cg_task next_pass(cg *c, const tv_multivec *r)
{
    const tv_solver *solver = c->solver;
    const tv_multivec *scaling = solver->z ? NULL : tvi_run_precond(solver)->scaling;
    return (tvk_cg_task){.type = r->type,
                         .rows = r->rows,
                         .columns = r->columns,
                         .scaling = scaling ? tvi_columns(scaling).data : NULL,
                         .r = tvi_columns(r),
                         .p = tvi_columns(c->p),
                         .q = tvi_columns(c->q),
                         .pass = {.columns = tvi_storage_data(c->scalars.device),
                                  .complete = solver->shape.queues_ahead,
                                  .lacks_rho = solver->z != NULL,
                                  .backward = next_direction(c),
                                  .binned = solver->shape.reproducible}};
}

/* (x, y), where the pass before could not take it. */
static void take_dot(cg *c, tvk_cg_dot purpose, const tv_multivec *x, const tv_multivec *y)
{
    tvk_cg_task task = next_pass(c, x);
    task.p = tvi_columns(x);
    task.q = tvi_columns(y);
    if (task.rows > 0)
        TVI_THEN(c->solver->run.status, ops_of(c)->dot(queue_of(c), &task, purpose));
}

/* The first line of the loop. The product's own dot is not a reproducible one. */
static tv_status multiply(cg *c)
{
    const tvi_linop *a = &c->solver->a;
    if (a->ops->multiply && !c->solver->shape.reproducible) {
        tvk_cg_column *columns = tvi_storage_data(c->scalars.device);
        const tvk_sparse_task task = {.kind = TVK_PRODUCT_WITH_DOT,
                                      .dot = {&columns->dot, &columns->state, sizeof *columns},
                                      .backward = next_direction(c)};
        a->ops->multiply(a, &c->solver->run, task, c->p, c->q);
    } else {
        tvi_apply(a, &c->solver->run, c->p, c->q);
        take_dot(c, TVK_CG_KEPT, c->p, c->q);
    }
    return tvi_cg_merge_dot(&c->scalars);
}

static void update(cg *c, tv_status (*pass)(tvk_queue *, const tvk_cg_task *), const tv_multivec *r)
{
    const tvk_cg_task task = next_pass(c, r);
    if (task.rows > 0 && task.columns > 0)
        TVI_THEN(c->solver->run.status, pass(queue_of(c), &task));
}

/* The second line of the loop. With alpha zero it only puts r in its unit. */
static void update_residual(cg *c)
{
    update(c, ops_of(c)->update_residual, c->solver->r);
    if (c->solver->r->rows == 0)
        tvi_cg_step_without_rows(&c->scalars);
}

/* The last line. With alpha and beta zero it is the line before the loop, too. */
static tv_status update_direction(cg *c)
{
    tv_solver *solver = c->solver;
    tv_multivec *r = solver->r, *z = solver->z;
    if (z)
        tvi_apply(&solver->m, &solver->run, r, z);
    if (z && solver->shape.flexible) {
        take_dot(c, TVK_CG_KEPT, z, c->q);
        TVI_TRY(tvi_cg_merge_dot(&c->scalars));
    }
    if (z)
        take_dot(c, TVK_CG_RHO, r, z);
    TVI_TRY(tvi_cg_merge_direction(&c->scalars));
    update(c, ops_of(c)->update_direction, z ? z : r);
    return TV_OK;
}

/* Where the device decides when to stop, an iteration ends with that, so that the last does not
 * apply M in vain. x is then owed its last step. */
static bool ends_with_residual(const cg *c)
{
    return c->solver->z && c->solver->shape.queues_ahead;
}

static tv_status iterate(cg *c)
{
    if (ends_with_residual(c))
        TVI_TRY(update_direction(c));
    TVI_TRY(multiply(c));
    update_residual(c);
    return ends_with_residual(c) ? c->solver->run.status : update_direction(c);
}

/* CG's own passes, and a sparse product, leave alone the columns that have stopped. Another
 * operator goes on working for them. */
static bool idles_for_free(const cg *c)
{
    return !c->solver->z && c->solver->a.ops->multiply;
}

static int batch_length(const cg *c)
{
    return idles_for_free(c) ? GRAPH_ITERATIONS : 1;
}

static tv_status iterate_batch(void *work)
{
    cg *c = work;
    for (int k = 0; k < batch_length(c); ++k)
        TVI_TRY(iterate(c));
    return c->solver->run.status;
}

static tv_status record_graph(cg *c)
{
    tv_solver *solver = c->solver;
    tv_context *context = solver->run.context;
    if (c->has_tried_to_record && c->graph_queue == context->queue->serial &&
        c->graph_epoch == solver->epoch)
        return TV_OK;
    tv_graph_free(c->graph);
    c->graph_queue = context->queue->serial;
    c->graph_epoch = solver->epoch;
    c->backward = false;
    const tv_status status = tvi_graph_record(&c->graph, context, iterate_batch, c);
    c->has_tried_to_record = status == TV_OK || status == TV_ERROR_RECORDING;
    solver->run.status = c->has_tried_to_record ? TV_OK : status;
    return solver->run.status;
}

/* Queues up to TVK_CG_HISTORY iterations: the `left` that may be needed if the back end runs them
 * as one kernel, which ends when the column does, else about as many as `wanted`. */
static tv_status queue_iterations(cg *c, int64_t left, int64_t wanted)
{
    const tvi_linop *a = &c->solver->a;
    tvk_sparse_task product = {
        .columns = c->p->columns, .x = tvi_columns(c->p), .y = tvi_columns(c->q)};
    const bool may_fuse = ops_of(c)->iterate && idles_for_free(c) && product.columns == 1;
    if (may_fuse && a->ops->as_one_launch(a, &product)) {
        const tvk_cg_task task = next_pass(c, c->solver->r);
        bool is_queued = false;
        TVI_TRY(ops_of(c)->iterate(queue_of(c), &product, &task, (int)tvk_min(left, TVK_CG_HISTORY),
                                   &is_queued));
        if (is_queued)
            return TV_OK;
    }
    TVI_TRY(record_graph(c));
    for (int64_t queued = 0; queued < tvk_min(left, wanted); queued += batch_length(c))
        TVI_TRY(c->graph ? tv_graph_replay(c->graph) : iterate_batch(c));
    return TV_OK;
}

/* Even iterations that do nothing cost their launches, so the first looks at the columns come
 * sooner. */
static tv_status iterate_ahead(cg *c)
{
    int64_t done = 0, left = tvi_cg_iterations_left(&c->scalars);
    while (left > 0) {
        const int64_t wanted = idles_for_free(c) ? tvk_min(done + GRAPH_ITERATIONS, TVK_CG_HISTORY)
                                                 : tvi_cg_iterations_to_risk(&c->scalars, done);
        TVI_TRY(c->solver->run.status);
        TVI_TRY(queue_iterations(c, left, wanted));
        TVI_TRY(tvi_cg_download(&c->scalars));
        tvi_cg_report(&c->scalars);
        done += wanted;
        left = tvi_cg_iterations_left(&c->scalars);
    }
    return TV_OK;
}

static tv_status iterate_with_host(cg *c)
{
    do {
        TVI_TRY(iterate(c));
        tvi_cg_report(&c->scalars);
    } while (tvi_cg_iterations_left(&c->scalars) > 0);
    return c->solver->run.status;
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    cg *c = solver->work;
    c->backward = false;
    TVI_THEN(solver->run.status, tvi_cg_start(&c->scalars, x));
    update_residual(c);
    if (!ends_with_residual(c))
        TVI_TRY(update_direction(c));
    TVI_TRY(solver->shape.queues_ahead ? iterate_ahead(c) : iterate_with_host(c));
    if (ends_with_residual(c))
        update(c, ops_of(c)->update_direction, solver->z);
    return TV_OK;
}

static tv_status prepare(tv_solver *solver)
{
    const tv_multivec *r = solver->r;
    cg *c = solver->work = tvi_allocate(1, sizeof *c);
    if (!c)
        return TV_ERROR_MEMORY;
    c->solver = solver;
    TVI_TRY(tvi_work_vector(solver, &c->p));
    TVI_TRY(tvi_work_vector(solver, &c->q));
    solver->spare = *c->q;
    if (!solver->shape.by_scaling)
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    TVI_TRY(tvi_cg_scalars_create(&c->scalars, solver));

    /* No column runs yet, so these only load the kernels. */
    update(c, ops_of(c)->update_residual, r);
    update(c, ops_of(c)->update_direction, r);
    TVI_TRY(solver->run.status);
    if (solver->shape.queues_ahead && idles_for_free(c) && r->rows > 0 && r->columns > 0)
        TVI_TRY(queue_iterations(c, 1, 1));
    return tv_context_wait(r->context);
}

static void free_work(void *work)
{
    cg *c = work;
    tv_graph_free(c->graph);
    tvi_cg_scalars_free(&c->scalars);
    tv_multivec_free(c->p);
    tv_multivec_free(c->q);
    free(c);
}

const tvi_method tvi_cg_method = {.name = "cg",
                                  .prepare = prepare,
                                  .free_work = free_work,
                                  .run = run,
                                  .needs_hermitian = true,
                                  .on_breakdown = TVI_CG_FAILURE,
                                  .on_stagnation = TVI_CG_FAILURE};
