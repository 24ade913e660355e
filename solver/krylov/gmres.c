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
 * left it, and a triangular R holds the e's, so that Q = V R^-1: see gmres_small.h. An iteration
 * thus reads the basis twice and takes two global reductions.
 *
 * If M varies, each M v is kept as it was, and x gains their combination (Saad's flexible GMRES).
 *
 * Each column has a basis of its own. They share the products and the messages. */
#include <stdlib.h>
#include <string.h>

#include "cuda/dense/block.h"
#include "solver/krylov/gmres_small.h"
#include "solver/krylov/steps.h"

/* R holds the lengths of V's vectors too, so a new one is scaled only if it is further from 1. */
static const double MOST_DRIFT = 256;

typedef struct column {
    bool running;
    double complex scale;
    tvi_gmres_small small;
} column;

typedef struct gmres {
    tv_solver *solver;
    int64_t restart, column_count;
    tv_multivec *bases;          /* the first vector of every column, then the second, and so on */
    tv_multivec *preconditioned; /* M times those, if M varies */
    column *columns;
    double complex *numbers; /* for one column at a time */
    tvi_storage *pinned;     /* the same in the element type */
} gmres;

/* The first `count` vectors of a column's basis. Only our own kernels see this view, whose pitch is
 * not that of an ordinary multivector. */
static tv_multivec basis(const gmres *g, const tv_multivec *bases, int64_t j, int64_t count)
{
    tv_multivec vectors = tvi_column_range(bases, j, count);
    vectors.pitch *= g->column_count;
    return vectors;
}

/* Vector `index` of every column's basis. */
static tv_multivec across(const gmres *g, const tv_multivec *bases, int64_t index)
{
    return tvi_column_range(bases, index * g->column_count, g->column_count);
}

static void load_dots(const gmres *g, int64_t j, int64_t count)
{
    for (int64_t i = 0; i < count; ++i)
        g->numbers[i] = tvi_dot_at(&g->solver->run, j * count + i);
}

static tvi_host_matrix numbers_as_matrix(const gmres *g, int64_t count)
{
    for (int64_t i = 0; i < count; ++i)
        tvi_store_scalar(g->bases->type, g->pinned->data, i, g->numbers[i]);
    return (tvi_host_matrix){g->bases->type, g->pinned->data, count};
}

/* For each running column: if `subtracts`, w = w - V c, from the dots so far; and V^H w. */
static void sweep(const gmres *g, int64_t count, const tv_multivec *w, bool subtracts)
{
    tv_solver *solver = g->solver;
    for (int64_t j = 0; j < g->column_count; ++j) {
        if (!g->columns[j].running)
            continue;
        const tv_multivec v = basis(g, g->bases, j, count);
        tv_multivec own_w = tvi_column_range(w, j, 1);
        const tvi_update subtraction = {tv_real(-1), &v, tv_real(1), &own_w};
        tvi_host_matrix c = {0};
        if (subtracts) {
            load_dots(g, j, count);
            tvi_gmres_project(&g->columns[j].small, g->numbers);
            c = numbers_as_matrix(g, count);
        }
        TVI_THEN(solver->run.status,
                 tvi_block_step(subtracts ? &subtraction : NULL, c, &v, &own_w,
                                tvi_partials_range(solver->run.dots, j * count, count)));
    }
}

/* Ends an iteration of a column. Whether it takes another. */
static bool extend(const gmres *g, int64_t j, int64_t count)
{
    tv_solver *solver = g->solver;
    column *c = &g->columns[j];
    const double norm = tvi_norm_at(&solver->run, j);
    const double unit =
        norm > 1 / MOST_DRIFT && norm < MOST_DRIFT ? 1 : tvi_unit_near(g->bases->type, norm, 0);
    load_dots(g, j, count);
    const tvi_gmres_step step =
        tvi_gmres_extend(&c->small, g->numbers, norm, unit, tvk_epsilon(g->bases->type));
    c->scale = 1 / unit;
    if (step == TVI_GMRES_EXTENDED || step == TVI_GMRES_EXHAUSTED) {
        const double residual = tvi_gmres_residual(&c->small) * solver->progress[j].unit;
        const bool wanted = tvi_count_iteration(solver, j, residual);
        return wanted && step == TVI_GMRES_EXTENDED && count < g->restart;
    }
    if (step == TVI_GMRES_NOT_FINITE)
        solver->progress[j].result.outcome = TV_OUTCOME_NOT_FINITE;
    else if (count == 1)
        solver->progress[j].result.outcome = TV_OUTCOME_BREAKDOWN;
    return false;
}

/* Adds a vector to bases of `count`. *any is whether a column goes on. */
static tv_status iterate(const gmres *g, int64_t count, bool *any)
{
    tv_solver *solver = g->solver;
    const tv_multivec v = across(g, g->bases, count - 1);
    tv_multivec w = across(g, g->bases, count);
    tv_multivec kept = across(g, g->preconditioned ? g->preconditioned : g->bases, count - 1);
    (void)tvi_multiply_preconditioned(solver, &v, g->preconditioned ? &kept : solver->z, &w);
    /* A stopped column takes no dots, and its old ones would grow with every merge. */
    const tvi_partials dots = tvi_partials_range(solver->run.dots, 0, g->column_count * count);
    memset(dots.data, 0, tvi_partials_bytes(dots));
    sweep(g, count, &w, false);
    TVI_TRY(tvi_merge(&solver->run, dots));
    sweep(g, count, &w, true);
    TVI_TRY(tvi_global_norms(&solver->run, g->column_count * count, &w));

    bool scales = false;
    *any = false;
    for (int64_t j = 0; j < g->column_count; ++j) {
        column *c = &g->columns[j];
        if (c->running)
            c->running = extend(g, j, count);
        c->scale = c->running ? c->scale : 0;
        scales = scales || c->scale != 1;
        *any = *any || c->running;
    }
    if (*any && scales)
        TVI_THEN(solver->run.status,
                 tv_axpby(TVI_COEF(&solver->run, g->columns, scale), &w, tv_real(0), &w));
    return TV_OK;
}

/* Column j of solver->r = V y */
static tv_status combine_basis(const gmres *g, int64_t j)
{
    const tvi_gmres_small *small = &g->columns[j].small;
    const tv_multivec v =
        basis(g, g->preconditioned ? g->preconditioned : g->bases, j, small->steps);
    tv_multivec sum = tvi_column_range(g->solver->r, j, 1);
    tvi_gmres_minimise(small, g->numbers);
    const tvi_update update = {tv_real(1), &v, tv_real(0), &sum};
    return tvi_block_step(&update, numbers_as_matrix(g, small->steps), NULL, &sum,
                          (tvi_partials){0});
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    const gmres *g = solver->work;
    tv_multivec first = across(g, g->bases, 0);
    tvi_residual_in_units(solver, &first);
    for (int64_t j = 0; j < g->column_count; ++j) {
        const tvi_progress *progress = &solver->progress[j];
        g->columns[j].running = progress->active;
        tvi_gmres_begin(&g->columns[j].small,
                        progress->active ? progress->r_norm / progress->unit : 0);
    }
    bool any = true;
    for (int64_t count = 1; any; ++count)
        TVI_TRY(iterate(g, count, &any));
    for (int64_t j = 0; j < g->column_count; ++j)
        TVI_THEN(solver->run.status, combine_basis(g, j));
    tvi_correct_solution(solver, solver->r, x);
    return TV_OK;
}

/* Each width of the basis may have kernels of its own. Loads them, on a basis of zeros. */
static tv_status load_kernels(const gmres *g)
{
    tv_multivec w = tvi_column_range(g->solver->r, 0, 1);
    for (int64_t width = 2; width < 2 * g->restart + 1; width *= 2) {
        const tv_multivec v = basis(g, g->bases, 0, tvk_min(width, g->restart));
        const tvi_update update = {tv_real(1), &v, tv_real(0), &w};
        const tvi_host_matrix zeros = numbers_as_matrix(g, v.columns);
        TVI_TRY(tvi_block_step(NULL, zeros, &v, &w, g->solver->run.dots));
        TVI_TRY(tvi_block_step(&update, zeros, &v, &w, g->solver->run.dots));
        TVI_TRY(tvi_block_step(&update, zeros, NULL, &w, (tvi_partials){0}));
    }
    return TV_OK;
}

/* A basis cannot have more vectors than rows. */
static int64_t cycle_length(const tv_solver *solver)
{
    const int64_t rows = tv_layout_global_rows(solver->a.row_layout);
    return tvk_min(solver->restart, tvk_max(rows, 1));
}

static tv_status prepare(tv_solver *solver)
{
    const tv_multivec *r = solver->r;
    gmres *g = solver->work = tvi_allocate(1, sizeof *g);
    if (!g)
        return TV_ERROR_MEMORY;
    *g = (gmres){solver, cycle_length(solver), r->columns};
    g->columns = tvi_allocate(r->columns, sizeof *g->columns);
    g->numbers = tvi_allocate(g->restart, sizeof *g->numbers);
    if (!g->columns || !g->numbers)
        return TV_ERROR_MEMORY;
    TVI_TRY(tvi_vector_for(&solver->a, r->columns * (g->restart + 1), &g->bases));
    solver->spare = across(g, g->bases, 1);
    if (solver->shape.flexible)
        TVI_TRY(tvi_vector_for(&solver->a, r->columns * g->restart, &g->preconditioned));
    else if (solver->shape.preconditioned)
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    for (int64_t j = 0; j < r->columns; ++j)
        TVI_TRY(tvi_gmres_small_create(&g->columns[j].small, g->restart));
    TVI_TRY(tvi_storage_create_pinned(&g->pinned, r->context,
                                      g->restart * (int64_t)tv_type_size(r->type)));
    return r->columns > 0 ? load_kernels(g) : TV_OK;
}

static void free_work(void *work)
{
    gmres *g = work;
    for (int64_t j = 0; g->columns && j < g->column_count; ++j)
        tvi_gmres_small_free(&g->columns[j].small);
    tvi_storage_free(g->pinned);
    tv_multivec_free(g->preconditioned);
    tv_multivec_free(g->bases);
    free(g->columns);
    free(g->numbers);
    free(g);
}

const tvi_method tvi_gmres_method = {
    .name = "gmres",
    .prepare = prepare,
    .free_work = free_work,
    .run = run,
    .dots_per_column = cycle_length,
    .minimises_residual = true,
    .on_breakdown = "the matrix or the preconditioner is singular; look for a missing boundary "
                    "condition or a repeated equation, or try another preconditioner",
    .on_stagnation = "its cycles gain nothing, so the matrix is singular or needs a longer restart "
                     "or another preconditioner"};
