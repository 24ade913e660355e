/* One cycle of GMRES (Saad and Schultz), preconditioned from the right, so B = A M. tv_solve
 * restarts it.
 *
 *     q_0 = r / |r|
 *     for j = 0, 1, ...
 *         w = B q_j
 *         h = Q^H w,   w = w - Q h          classical Gram-Schmidt,
 *         e = Q^H w,   w = w - Q e          and again
 *         H(:, j) = [h + e; |w|],   q_j+1 = w / |w|
 *     x = x + M Q y,  with the y that minimises | |r| e_0 - H y |
 *
 * The second subtraction is never made on the long vectors. The basis V holds each w as the first
 * left it, and a small triangular matrix makes Q of that: see spgpu/formulas/krylov/gmres.h. An
 * iteration thus reads the basis twice and takes two global reductions.
 *
 * In the flexible form (Saad), each M v is kept as it was, and x gains their combination.
 *
 * Each column has a basis of its own. They share the products and the messages. The product always
 * goes from `input` to solver->r, so that one graph serves every iteration of the cycle. */
#include <stdlib.h>

#include "solver/krylov/iteration.h"

typedef struct gmres {
    tvi_iteration it;
    int64_t restart;
    int64_t queued;     /* the iterations of this cycle, if they are launched plainly */
    tv_multivec *bases; /* the first vector of every column, then the second, and so on */
    tv_multivec *kept;  /* M times those, in the flexible form */
    tv_multivec input;  /* the last vectors of the bases, which no product needs */
    tv_multivec *small; /* the small matrices of each column */
} gmres;

/* The messages of a graph must have room for the widest basis. */
static tvk_pass_task next_sweep(gmres *g, tvk_pass pass)
{
    tvk_pass_task task = tvi_next_pass(&g->it, pass);
    const int64_t width = tvi_merger_is_queued(&g->it.merger) ? g->restart : g->queued;
    task.sum_count = tvk_sweep_sums(task.type, width);
    return task;
}

static void iterate(void *work)
{
    gmres *g = work;
    tv_solver *solver = g->it.solver;
    ++g->queued;
    g->it.operands[TVK_GM_Z] = tvi_multiply_right(&g->it, &g->input, solver->z, solver->r);
    tvi_complete_pass(&g->it, next_sweep(g, TVK_GMRES_PROJECT));
    tvi_complete_pass(&g->it, next_sweep(g, TVK_GMRES_EXTEND));
}

static void start_column(const gmres *g, int64_t j)
{
    const tv_solver *solver = g->it.solver;
    tvk_gmres_column *c = tvi_column_copy(&g->it, j);
    c->head.last_iteration = tvk_min(c->head.last_iteration, c->head.iterations + g->restart);
    c->ld = g->restart + 1;
    c->scale = tvk_is_active(&c->head) ? 1 / c->head.unit : 0;
    c->root_of_rows = sqrt((double)tv_layout_global_rows(solver->a.row_layout));
    c->small = tvi_column_range(g->small, j, 1).v_;
}

/* x = x + M V y, by way of solver->r. */
static void correct(void *work, tv_multivec *x)
{
    gmres *g = work;
    tvk_pass_task task = tvi_next_pass(&g->it, TVK_GMRES_COMBINE);
    if (g->kept)
        task.operands[TVK_GM_BASIS] = task.operands[TVK_GM_KEPT];
    tvi_queue_step(&g->it, &task);
    tvi_queue_pass(&g->it, &task);
    tvi_correct_solution(g->it.solver, g->it.solver->r, x);
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    gmres *g = solver->work;
    tvi_choose_units(solver, 0);
    TVI_TRY(tvi_begin_run(&g->it, x, TVK_STARTING));
    for (int64_t j = 0; j < x->columns; ++j)
        start_column(g, j);
    tvi_upload_columns(&g->it);
    g->it.operands[TVK_GM_INPUT] = g->it.operands[TVK_SCALING] ? solver->z : &g->input;
    g->queued = 0;
    tvi_complete_pass(&g->it, next_sweep(g, TVK_GMRES_EXTEND));
    return tvi_finish_and_correct(&g->it, correct, x);
}

static tv_status allocate_bases(gmres *g, tv_solver *solver)
{
    const int64_t columns = solver->shape.columns;
    TVI_TRY(tvi_vector_for(&solver->a, columns * (g->restart + 1), &g->bases));
    if (solver->shape.flexible)
        TVI_TRY(tvi_vector_for(&solver->a, columns * g->restart, &g->kept));
    if (solver->shape.preconditioned)
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    solver->spare = tvi_column_range(g->bases, 0, columns);
    g->input = tvi_column_range(g->bases, g->restart * columns, columns);
    g->it.operands[TVK_GM_BASIS] = g->bases;
    g->it.operands[TVK_GM_KEPT] = g->kept;
    g->it.operands[TVK_GM_W] = solver->r;
    const int64_t ld = g->restart + 1;
    return tv_multivec_create(&g->small, solver->run.context, TV_CDOUBLE,
                              ld * (2 * ld + TVK_GM_VECTORS), columns);
}

static tv_status prepare(tv_solver *solver)
{
    gmres *g = solver->work = tvi_allocate(1, sizeof *g);
    if (!g)
        return TV_ERROR_MEMORY;
    /* A basis cannot have more vectors than rows. */
    g->restart = tvk_min(solver->restart, tvk_max(tv_layout_global_rows(solver->a.row_layout), 1));
    const tvi_iteration_form form = {.column_bytes = sizeof(tvk_gmres_column) +
                                                     (size_t)(g->restart + 1) * sizeof(tvk_cdouble),
                                     .most_sums = tvk_sweep_sums(solver->a.type, g->restart),
                                     .iterate = iterate};
    TVI_TRY(tvi_iteration_create(&g->it, solver, form));
    return allocate_bases(g, solver);
}

static void free_work(void *work)
{
    gmres *g = work;
    tvi_iteration_free(&g->it);
    tv_multivec_free(g->small);
    tv_multivec_free(g->kept);
    tv_multivec_free(g->bases);
    free(g);
}

static const char on_breakdown[] =
    "the matrix or the preconditioner is singular; look for a missing boundary condition or a "
    "repeated equation, or try another preconditioner";
static const char on_stagnation[] = "its cycles gain nothing, so the matrix is singular or needs a "
                                    "longer restart or another preconditioner";

const tvi_method tvi_gmres_method = {.name = "gmres",
                                     .prepare = prepare,
                                     .free_work = free_work,
                                     .run = run,
                                     .minimises_residual = true,
                                     .on_breakdown = on_breakdown,
                                     .on_stagnation = on_stagnation};

const tvi_method tvi_fgmres_method = {.name = "fgmres",
                                      .prepare = prepare,
                                      .free_work = free_work,
                                      .run = run,
                                      .minimises_residual = true,
                                      .is_flexible = true,
                                      .on_breakdown = on_breakdown,
                                      .on_stagnation = on_stagnation};
