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
#include "solver/preconditioners/preconditioner.h"

/* Even, so that the direction of the passes comes round. */
enum { GRAPH_ITERATIONS = 10 };
_Static_assert(TVK_CG_HISTORY % GRAPH_ITERATIONS == 0, "whole replays fill the history");

typedef struct cg {
    tv_solver *solver;
    tv_multivec *p, *q;
    tvi_cg_scalars scalars;
    tv_graph *graph;
    uint64_t graph_queue; /* the serial of the queue that recorded it */
    bool backward;
} cg;

/* Each pass starts at the end where the last one stopped, whose rows are still in the cache. */
static tvk_cg_pass next_pass(cg *c)
{
    c->backward = !c->backward;
    return (tvk_cg_pass){tvi_storage_data(c->scalars.device), c->scalars.alone, c->backward,
                         c->solver->context->reproducible};
}

static const tvk_cg_ops *ops_of(const cg *c)
{
    return c->solver->context->backend->cg;
}

static tvk_sparse_task product_task(const cg *c)
{
    return (tvk_sparse_task){
        .columns = c->p->columns, .x = tvi_columns(c->p), .y = tvi_columns(c->q)};
}

static tvk_cg_task update_task(cg *c, const tv_multivec *r)
{
    const tv_multivec *scaling = c->solver->z ? NULL : c->solver->scaling.diagonal;
    return (tvk_cg_task){.type = c->p->type,
                         .rows = c->p->rows,
                         .columns = c->p->columns,
                         .scaling = scaling ? tvi_columns(scaling).data : NULL,
                         .r = tvi_columns(r),
                         .p = tvi_columns(c->p),
                         .q = tvi_columns(c->q),
                         .pass = next_pass(c)};
}

/* (x, y) for a step, where the pass before could not take it. */
static void take_dot(cg *c, tvk_cg_step step, const tv_multivec *x, const tv_multivec *y)
{
    const tvk_cg_task task = {x->type,
                              x->rows,
                              x->columns,
                              .p = tvi_columns(x),
                              .q = tvi_columns(y),
                              .pass = next_pass(c)};
    if (task.rows > 0 && task.columns > 0)
        TVI_STEP(c->solver, ops_of(c)->dot(c->solver->context->queue->handle, &task, step));
}

/* The first line of the loop. The product's own dot is a plain one. */
static tv_status multiply(cg *c)
{
    tv_solver *solver = c->solver;
    if (solver->a->callback.apply || solver->context->reproducible) {
        tvi_multiply(solver, c->p, c->q);
        take_dot(c, TVK_CG_STEP_LENGTH, c->p, c->q);
    } else {
        tvk_sparse_task task = product_task(c);
        task.cg = next_pass(c);
        solver->status = tvi_matrix_multiply(solver->a, solver->status, c->p, task);
    }
    return tvi_cg_complete_step(&c->scalars, TVK_CG_STEP_LENGTH);
}

static void update(cg *c, tv_status (*pass)(tvk_queue *, const tvk_cg_task *), const tv_multivec *r)
{
    tvk_cg_task task = update_task(c, r);
    task.pass.takes_step &= !c->solver->z; /* (r, M r) is still to come */
    if (task.rows > 0 && task.columns > 0)
        TVI_STEP(c->solver, pass(c->solver->context->queue->handle, &task));
}

/* The last two lines of the loop. With alpha and beta zero they are the line before it, too. */
static tv_status update_vectors(cg *c)
{
    tv_multivec *r = c->solver->r, *z = c->solver->z;
    update(c, ops_of(c)->update_residual, r);
    if (z) {
        tvi_precondition(c->solver, r, z);
        take_dot(c, TVK_CG_STEP_DIRECTION, r, z);
    }
    TVI_TRY(tvi_cg_complete_step(&c->scalars, TVK_CG_STEP_DIRECTION));
    update(c, ops_of(c)->update_direction, z ? z : r);
    return TV_OK;
}

static tv_status iterate(cg *c)
{
    TVI_TRY(multiply(c));
    return update_vectors(c);
}

static tv_status iterate_for_graph(void *work)
{
    cg *c = work;
    for (int k = 0; k < GRAPH_ITERATIONS; ++k)
        TVI_TRY(iterate(c));
    return c->solver->status;
}

static tv_status record_graph(cg *c)
{
    tv_context *context = c->solver->context;
    if (c->graph && c->graph_queue == context->queue->serial)
        return TV_OK;
    tv_graph_free(c->graph);
    c->graph = NULL;
    c->graph_queue = context->queue->serial;
    c->backward = false;
    return tvi_graph_record(&c->graph, context, iterate_for_graph, c);
}

/* Queues up to TVK_CG_HISTORY iterations on one rank: the `left` that may be needed if the back end
 * runs them as one kernel, which ends when the column does, else about as many as `wanted`. */
static tv_status queue_iterations(cg *c, int64_t left, int64_t wanted)
{
    tvk_sparse_task product = product_task(c);
    if (ops_of(c)->iterate && product.columns == 1 &&
        tvi_sparse_in_one_launch(c->solver->a->local, &product)) {
        const tvk_cg_task task = update_task(c, c->solver->r);
        bool is_queued = false;
        TVI_TRY(ops_of(c)->iterate(c->solver->context->queue->handle, &product, &task,
                                   (int)tvk_min(left, TVK_CG_HISTORY), &is_queued));
        if (is_queued)
            return TV_OK;
    }
    TVI_TRY(record_graph(c));
    for (int64_t queued = 0; queued < tvk_min(left, wanted); queued += GRAPH_ITERATIONS)
        TVI_TRY(tv_graph_replay(c->graph));
    return TV_OK;
}

/* Iterations beyond a column's last do nothing, but their launches cost; so the first looks at the
 * columns come sooner. */
static tv_status iterate_alone(cg *c)
{
    TVI_TRY(c->solver->status);
    int64_t wanted = GRAPH_ITERATIONS;
    for (int64_t left; (left = tvi_cg_iterations_left(&c->scalars)) > 0;) {
        TVI_TRY(queue_iterations(c, left, wanted));
        TVI_TRY(tvi_cg_download(&c->scalars));
        tvi_cg_report(&c->scalars);
        wanted = tvk_min(2 * wanted, TVK_CG_HISTORY);
    }
    return TV_OK;
}

/* Unlike CG's own passes, the preconditioner goes on working for columns that have stopped. */
static tv_status iterate_in_batches(cg *c)
{
    for (int64_t done = 0, left; (left = tvi_cg_iterations_left(&c->scalars)) > 0;) {
        const int64_t end = done + tvk_min(left, tvi_cg_iterations_to_risk(&c->scalars, done));
        for (; done < end; ++done)
            TVI_TRY(iterate(c));
        TVI_TRY(tvi_cg_download(&c->scalars));
        tvi_cg_report(&c->scalars);
    }
    return TV_OK;
}

static tv_status iterate_with_host(cg *c)
{
    do {
        TVI_TRY(iterate(c));
        tvi_cg_report(&c->scalars);
    } while (tvi_cg_iterations_left(&c->scalars) > 0);
    return c->solver->status;
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    cg *c = solver->work;
    c->backward = false;
    TVI_STEP(solver, tvi_cg_start(&c->scalars, x));
    TVI_TRY(update_vectors(c));
    if (!c->scalars.alone)
        return iterate_with_host(c);
    return solver->z ? iterate_in_batches(c) : iterate_alone(c);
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
    if (!tvi_is_preconditioned_by_scaling(solver))
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    TVI_TRY(tvi_cg_scalars_create(&c->scalars, solver));

    /* No column runs yet, so these only load the kernels. */
    update(c, ops_of(c)->update_residual, r);
    update(c, ops_of(c)->update_direction, r);
    TVI_TRY(c->solver->status);
    if (c->scalars.alone && !solver->z && r->rows > 0 && r->columns > 0)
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

static int64_t dots_per_column(const tv_solver *solver)
{
    (void)solver;
    return 2;
}

const tvi_method tvi_cg_method = {
    prepare, free_work, run, dots_per_column, .needs_hermitian = true, .moves_x = true};
