/* BiCGStab (van der Vorst), preconditioned from the right: it solves B y = r for B = A M, and then
 * x gains M y.
 *
 *     p = shadow = r,  rho = (shadow, r)
 *     repeat
 *         v = B p,   alpha = rho / (shadow, v),   s = r - alpha v
 *         t = B s,   omega = (t, s) / (t, t),     r = s - omega t,   y = y + alpha p + omega s
 *         beta = (shadow, r) / rho * alpha / omega,   rho = (shadow, r)
 *         p = r + beta (p - omega v)
 *
 * The new rho is taken as (shadow, s) - omega (shadow, t), so that r, y and p are updated in one
 * pass. spgpu/formulas/krylov/bicgstab.h has the arithmetic.
 *
 * If M varies, y takes in M p and M s as they were, and is the correction itself. */
#include <stdlib.h>

#include "solver/krylov/iteration.h"

/* But for rounding, the method would end within one iteration for each row. */
enum { MOST_WAIT_PER_ROW = 10 };

enum { SHADOW, P, V, T, Y, VECTORS };

typedef struct bicgstab {
    tvi_iteration it;
    tv_multivec *vectors[VECTORS];
    tv_multivec *second_z; /* for M s, if M varies */
} bicgstab;

static void iterate(void *work)
{
    bicgstab *b = work;
    tvi_iteration *it = &b->it;
    tv_multivec *z = it->solver->z;
    (void)tvi_multiply_right(it, b->vectors[P], z, b->vectors[V]);
    tvi_take_pass(it, TVK_BICGSTAB_ALPHA);
    tvi_take_pass(it, TVK_BICGSTAB_HALF_STEP);
    (void)tvi_multiply_right(it, it->solver->r, b->second_z ? b->second_z : z, b->vectors[T]);
    tvi_take_pass(it, TVK_BICGSTAB_OMEGA);
    tvi_take_pass(it, TVK_BICGSTAB_UPDATE);
}

static bool iterate_at_once(void *work, int count)
{
    bicgstab *b = work;
    const tv_solver *solver = b->it.solver;
    const bool is_scaled = b->it.operands[TVK_SCALING] != NULL;
    const tvi_pair products[] = {{is_scaled ? solver->z : b->vectors[P], b->vectors[V]},
                                 {is_scaled ? solver->z : solver->r, b->vectors[T]}};
    return tvi_queue_at_once(&b->it, TVK_BICGSTAB_UPDATE, 2, products, count);
}

static void start_column(const tv_solver *solver, const tvi_progress *progress,
                         tvk_bicgstab_column *c)
{
    const double norm = progress->active ? progress->r_norm / progress->unit : 0;
    const int64_t rows = tv_layout_global_rows(solver->a.row_layout);
    c->first_iteration = c->gain_iteration = c->head.iterations;
    c->rho.re = norm * norm;
    c->t_scale = 1;
    c->lowest = c->r_at_gain = norm;
    if (tvi_may_give_up(solver) && !solver->shape.flexible)
        c->most_wait = TVK_BI_PATIENCE + MOST_WAIT_PER_ROW * rows;
}

static void correct(void *work, tv_multivec *x)
{
    bicgstab *b = work;
    tvi_correct_solution(b->it.solver, b->vectors[Y], x);
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    bicgstab *b = solver->work;
    tv_multivec *r = solver->r, *shadow = b->vectors[SHADOW], *p = b->vectors[P];
    const tv_coef one = tv_real(1), zero = tv_real(0);
    tvi_residual_in_units(solver, 0);
    TVI_TRY(tvi_begin_run(&b->it, x, TVK_RUNNING));
    for (int64_t j = 0; j < x->columns; ++j)
        start_column(solver, &solver->progress[j], tvi_column_copy(&b->it, j));
    tvi_upload_columns(&b->it);
    TVI_THEN(solver->run.status, tv_axpby2(one, r, zero, shadow, one, zero, p));
    TVI_THEN(solver->run.status, tv_fill(zero, b->vectors[Y]));
    if (b->it.operands[TVK_SCALING])
        tvi_apply(&solver->m, &solver->run, p, solver->z);
    return tvi_finish_and_correct(&b->it, correct, x);
}

static void set_operands(bicgstab *b)
{
    const tv_solver *solver = b->it.solver;
    const tv_multivec **operands = b->it.operands;
    operands[TVK_BI_SHADOW] = b->vectors[SHADOW];
    operands[TVK_BI_R] = solver->r;
    operands[TVK_BI_P] = b->vectors[P];
    operands[TVK_BI_V] = b->vectors[V];
    operands[TVK_BI_T] = b->vectors[T];
    operands[TVK_BI_Y] = b->vectors[Y];
    operands[TVK_BI_Z] = solver->z;
    operands[TVK_BI_P_FOR_Y] = b->second_z ? solver->z : b->vectors[P];
    operands[TVK_BI_S_FOR_Y] = b->second_z ? b->second_z : solver->r;
}

static tv_status prepare(tv_solver *solver)
{
    bicgstab *b = solver->work = tvi_allocate(1, sizeof *b);
    if (!b)
        return TV_ERROR_MEMORY;
    const tvi_iteration_form form = {.column_bytes = sizeof(tvk_bicgstab_column),
                                     .most_sums = tvk_pass_sums(TVK_BICGSTAB_OMEGA, solver->a.type),
                                     .iterate = iterate,
                                     .iterate_at_once = iterate_at_once};
    TVI_TRY(tvi_iteration_create(&b->it, solver, form));
    for (int k = 0; k < VECTORS; ++k)
        TVI_TRY(tvi_work_vector(solver, &b->vectors[k]));
    if (solver->shape.preconditioned)
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    if (solver->shape.flexible)
        TVI_TRY(tvi_work_vector(solver, &b->second_z));
    solver->spare = *b->vectors[V];
    set_operands(b);
    return TV_OK;
}

static void free_work(void *work)
{
    bicgstab *b = work;
    tvi_iteration_free(&b->it);
    for (int k = 0; k < VECTORS; ++k)
        tv_multivec_free(b->vectors[k]);
    tv_multivec_free(b->second_z);
    free(b);
}

const tvi_method tvi_bicgstab_method = {
    .name = "bicgstab",
    .prepare = prepare,
    .free_work = free_work,
    .run = run,
    .on_breakdown =
        "the residual is orthogonal to its product with the matrix, which GMRES can get "
        "past unless the matrix is singular",
    .on_stagnation = "its iterations gain nothing, so the matrix is singular or needs GMRES"};
