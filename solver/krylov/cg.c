/* Preconditioned conjugate gradients (Hestenes and Stiefel), for all columns at once:
 *
 *     p = M r,  rho = (r, M r)
 *     repeat
 *         q = A p,           alpha = rho / (p, q)
 *         r = r - alpha q,   beta = (r, M r) / rho,  rho = (r, M r)
 *         x = x + alpha p,   p = M r + beta p
 *
 * Each line of the loop is one pass over memory, if A is sparse and M diagonal. Otherwise their
 * products, and the dots that follow, are steps of their own. spgpu/formulas/krylov/cg.h has the
 * arithmetic. */
#include <stdlib.h>

#include "solver/krylov/iteration.h"

typedef struct cg {
    tvi_iteration it;
    tv_multivec *p, *q;
} cg;

static void take_pass(cg *c, tvk_pass pass, int variant)
{
    tvk_pass_task task = tvi_next_pass(&c->it, pass);
    task.variant = variant;
    tvi_complete_pass(&c->it, task);
}

/* On one rank an iteration ends with its residual, so that the last does not apply M in vain; x is
 * then owed its last step. Across ranks, |r| travels with the next rho instead. */
static bool ends_with_residual(const cg *c)
{
    return !c->it.folds_m && tv_comm_size(c->it.solver->run.comm) == 1;
}

/* The first line of the loop. The product's own dot is not a reproducible one. */
static void multiply(cg *c)
{
    const tv_solver *solver = c->it.solver;
    if (solver->a.ops->multiply && !solver->shape.reproducible && c->p->rows > 0) {
        tvi_multiply_with_dot(&c->it, c->p, c->q, offsetof(tvk_cg_column, dot));
    } else {
        tvi_multiply_running(&c->it, c->p, c->q);
        tvi_take_pass(&c->it, TVK_CG_CURVATURE);
    }
}

/* The second. In a column that starts, it only puts r in its unit. */
static void update_residual(cg *c)
{
    if (c->it.folds_m) {
        take_pass(c, TVK_CG_RESIDUAL, TVK_CG_ENDS_ITERATION | TVK_CG_FINDS_BETA);
    } else if (ends_with_residual(c)) {
        take_pass(c, TVK_CG_RESIDUAL, TVK_CG_ENDS_ITERATION);
    } else {
        const tvk_pass_task task = tvi_next_pass(&c->it, TVK_CG_RESIDUAL);
        tvi_queue_pass(&c->it, &task);
    }
}

/* The last. With alpha and beta zero it is the line before the loop, too. */
static void update_direction(cg *c)
{
    tv_solver *solver = c->it.solver;
    if (!c->it.folds_m) {
        tvi_apply(&solver->m, &solver->run, solver->r, solver->z);
        tvk_pass_task task = tvi_next_pass(&c->it, TVK_CG_RHO);
        task.variant = TVK_CG_FINDS_BETA | (ends_with_residual(c) ? 0 : TVK_CG_ENDS_ITERATION);
        if (!solver->shape.flexible) /* (z, q) is not needed, and r is read anyway. */
            task.operands[TVK_CG_Q] = task.operands[TVK_CG_R];
        tvi_complete_pass(&c->it, task);
    }
    tvi_take_pass(&c->it, TVK_CG_DIRECTION);
}

static void iterate(void *work)
{
    cg *c = work;
    if (ends_with_residual(c))
        update_direction(c);
    multiply(c);
    update_residual(c);
    if (!ends_with_residual(c))
        update_direction(c);
}

static bool iterate_at_once(void *work, int count)
{
    cg *c = work;
    const tvi_pair product = {c->p, c->q};
    return tvi_queue_at_once(&c->it, TVK_CG_RESIDUAL, 1, &product, count);
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    cg *c = solver->work;
    tvi_choose_units(solver, tvi_balancing_shift(solver));
    TVI_TRY(tvi_begin_run(&c->it, x, TVK_STARTING));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvk_cg_column *column = tvi_column_copy(&c->it, j);
        column->flexible = solver->shape.flexible;
        column->resolution = tvi_resolution(solver);
    }
    tvi_upload_columns(&c->it);
    update_residual(c);
    if (!ends_with_residual(c))
        update_direction(c);
    TVI_TRY(tvi_finish_run(&c->it));
    if (ends_with_residual(c))
        tvi_take_pass(&c->it, TVK_CG_DIRECTION);
    return TV_OK;
}

static tv_status prepare(tv_solver *solver)
{
    cg *c = solver->work = tvi_allocate(1, sizeof *c);
    if (!c)
        return TV_ERROR_MEMORY;
    const tvi_iteration_form form = {.column_bytes = sizeof(tvk_cg_column),
                                     .most_sums = tvk_pass_sums(TVK_CG_RHO, solver->a.type),
                                     .iterate = iterate,
                                     .iterate_at_once = iterate_at_once};
    TVI_TRY(tvi_iteration_create(&c->it, solver, form));
    TVI_TRY(tvi_work_vector(solver, &c->p));
    TVI_TRY(tvi_work_vector(solver, &c->q));
    if (!solver->shape.by_scaling)
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    solver->spare = *c->q;
    c->it.operands[TVK_CG_R] = solver->r;
    c->it.operands[TVK_CG_Z] = solver->z ? solver->z : solver->r;
    c->it.operands[TVK_CG_P] = c->p;
    c->it.operands[TVK_CG_Q] = c->q;
    return TV_OK;
}

static void free_work(void *work)
{
    cg *c = work;
    tvi_iteration_free(&c->it);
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
