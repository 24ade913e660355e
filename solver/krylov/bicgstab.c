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
 * If M varies, y takes in M p and M s as they were, and is the correction itself.
 *
 * A column that would divide by zero ends its run, and so starts again with another shadow. Only if
 * that happens at once has it broken down. The coefficients of a column that has ended are zero. */
#include <stdlib.h>

#include "solver/krylov/steps.h"

typedef struct column {
    bool running;
    double complex rho, alpha, omega, beta, beta_omega;
    double complex t_dot_s;
    double t_square,
        operator_norm; /* the latter is the largest |t| / |s| so far, which estimates |B| */
    tvi_mark gain;     /* the latest check at which the lowest estimate had halved */
    double y_at_gain;  /* |y| at the latest such check at which its rounding was small */
    bool needs_norm;   /* of t, whose square is near an end of the range */
} column;

/* The size of y is checked at this interval, and may grow in vain for so many iterations. */
enum { FIRST_CHECK = 8, CHECK_INTERVAL = 32, PATIENCE = 4 * CHECK_INTERVAL };
/* But for rounding, the method would end within one iteration for each row. */
enum { MOST_WAIT_PER_ROW = 10 };
static const double NULL_GROWTH = 100, MOST_ROUNDING = 1e-2;

enum { SHADOW, P, V, T, Y, VECTORS };

typedef struct bicgstab {
    tv_multivec *vectors[VECTORS];
    column *columns;
} bicgstab;

static void fail(tv_solver *solver, column *columns, int64_t j, tv_outcome outcome)
{
    columns[j].running = false;
    solver->progress[j].result.outcome = outcome;
}

/* Whether a / b is a usable coefficient. If not, that is zero. */
static bool divide(const tv_solver *solver, double complex a, double complex b,
                   double complex *coefficient)
{
    const double complex quotient = tvi_quotient(a, b);
    const bool usable = tvi_is_in_range(solver->r->type, quotient);
    *coefficient = usable ? quotient : 0;
    return usable;
}

static void start(tv_solver *solver, column *columns)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        const tvi_progress *progress = &solver->progress[j];
        const double norm = progress->active ? progress->r_norm / progress->unit : 0;
        columns[j] =
            (column){.running = progress->active, .rho = norm * norm, .gain = progress->lowest};
    }
}

static tv_status find_alpha(tv_solver *solver, column *columns, bool first, tvi_pair shadow_and_v)
{
    TVI_TRY(tvi_global_dots(&solver->run, 1, &shadow_and_v));
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        column *c = &columns[j];
        const double complex sigma = tvi_dot_at(&solver->run, j);
        c->alpha = 0;
        if (!c->running)
            continue;
        if (!isfinite(tvi_modulus(sigma))) {
            fail(solver, columns, j, TV_OUTCOME_NOT_FINITE);
            continue;
        }
        c->running = divide(solver, c->rho, sigma, &c->alpha);
        if (first && !c->running)
            fail(solver, columns, j, TV_OUTCOME_BREAKDOWN);
    }
    return TV_OK;
}

/* If t is zero, so is omega, and the iteration is half a step. (t, t) has the square of B's scale;
 * where that nears the ends of the range, the norm of t is taken as well. */
static tv_status find_omega(tv_solver *solver, column *columns, const tv_multivec *t,
                            const tv_multivec *s)
{
    TVI_TRY(tvi_global_dots(&solver->run, 2, (tvi_pair[]){{t, s}, {t, t}}));
    bool any_needs_norm = false;
    for (int64_t j = 0; j < t->columns; ++j) {
        column *c = &columns[j];
        const double square = creal(tvi_dot_at(&solver->run, 2 * j + 1));
        const bool in_range = square > 0x1p-900 && square < 0x1p900;
        c->t_dot_s = c->running ? tvi_dot_at(&solver->run, 2 * j) : 0;
        (void)divide(solver, c->t_dot_s, square, &c->omega);
        c->t_square = square;
        c->needs_norm = c->running && !in_range;
        any_needs_norm |= c->needs_norm;
    }
    if (!any_needs_norm)
        return TV_OK;
    TVI_TRY(tvi_global_norms(&solver->run, 0, t));
    for (int64_t j = 0; j < t->columns; ++j) {
        const double norm = tvi_norm_at(&solver->run, j);
        if (columns[j].needs_norm)
            (void)divide(solver, columns[j].t_dot_s / norm, norm, &columns[j].omega);
    }
    return TV_OK;
}

/* Ends the iteration. */
static tv_status find_beta(tv_solver *solver, column *columns, const tv_multivec *shadow,
                           const tv_multivec *r)
{
    TVI_TRY(tvi_global_dots(&solver->run, 2, (tvi_pair[]){{shadow, r}, {r, r}}));
    const double epsilon = tvk_epsilon(r->type);
    for (int64_t j = 0; j < r->columns; ++j) {
        column *c = &columns[j];
        const double complex rho = tvi_dot_at(&solver->run, 2 * j);
        const double norm = sqrt(creal(tvi_dot_at(&solver->run, 2 * j + 1)));
        const double t_norm = sqrt(c->t_square);
        c->operator_norm =
            fmax(c->operator_norm, t_norm / hypot(norm, tvi_modulus(c->omega) * t_norm));
        c->beta = c->beta_omega = 0;
        if (c->running && !isfinite(norm))
            fail(solver, columns, j, TV_OUTCOME_NOT_FINITE);
        if (c->running)
            c->running = tvi_count_iteration(solver, j, norm * solver->progress[j].unit);
        if (tvi_modulus(rho) <= epsilon * epsilon * norm)
            c->running = false;
        if (c->running)
            c->running = divide(solver, rho, c->rho, &c->beta);
        if (c->running)
            c->running = divide(solver, c->beta * c->alpha, c->omega, &c->beta);
        c->beta_omega = c->beta * c->omega;
        c->rho = rho;
    }
    return TV_OK;
}

/* On a singular matrix the residual may wander for ever while y grows along a null vector. That is
 * given up once y's rounding nears the residual, with nothing gained for it. */
static tv_status watch_for_singularity(tv_solver *solver, column *columns, const tv_multivec *y)
{
    if (solver->shape.flexible || !tvi_may_give_up(solver))
        return TV_OK;
    const int64_t rows = tv_layout_global_rows(solver->a.row_layout);
    TVI_TRY(tvi_global_norms(&solver->run, 0, y));
    for (int64_t j = 0; j < y->columns; ++j) {
        column *c = &columns[j];
        tvi_progress *progress = &solver->progress[j];
        if (!c->running || !isfinite(c->operator_norm))
            continue;
        const double y_norm = tvi_norm_at(&solver->run, j);
        const double rounding = tvk_epsilon(y->type) * c->operator_norm * y_norm * progress->unit;
        const bool is_sound = rounding <= MOST_ROUNDING * progress->estimate;
        const bool has_grown = c->y_at_gain > 0 && y_norm > NULL_GROWTH * c->y_at_gain;
        const bool has_halved = progress->lowest.residual < c->gain.residual / 2;
        if (has_halved)
            c->gain = (tvi_mark){progress->lowest.residual, progress->result.iterations};
        if (c->y_at_gain == 0 || (has_halved && is_sound))
            c->y_at_gain = y_norm;
        const int64_t waited = progress->result.iterations - c->gain.iteration;
        const bool is_singular = !is_sound && has_grown && waited >= PATIENCE;
        if (is_singular || waited >= PATIENCE + MOST_WAIT_PER_ROW * rows) {
            fail(solver, columns, j, TV_OUTCOME_STAGNATED);
            c->beta = c->beta_omega = 0;
            progress->singular = is_singular;
        }
    }
    return TV_OK;
}

static bool any_running(const column *columns, int64_t count)
{
    for (int64_t j = 0; j < count; ++j)
        if (columns[j].running)
            return true;
    return false;
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    const bicgstab *work = solver->work;
    column *columns = work->columns;
    tv_multivec *shadow = work->vectors[SHADOW], *p = work->vectors[P], *v = work->vectors[V];
    tv_multivec *r = solver->r, *t = work->vectors[T], *y = work->vectors[Y];
    const tv_coef one = tv_real(1);

    tvi_residual_in_units(solver, r);
    TVI_THEN(solver->run.status, tv_axpby2(one, r, tv_real(0), shadow, one, tv_real(0), p));
    TVI_THEN(solver->run.status, tv_fill(tv_real(0), y));
    start(solver, columns);
    for (int64_t k = 1; any_running(columns, x->columns); ++k) {
        const tv_multivec *mp = tvi_multiply_preconditioned(solver, p, solver->z, v);
        TVI_TRY(find_alpha(solver, columns, k == 1, (tvi_pair){shadow, v}));
        const tv_coef alpha = TVI_COEF(&solver->run, columns, alpha);
        tv_multivec *s = r;
        TVI_THEN(solver->run.status, tv_axpby(tv_negated(alpha), v, one, s));
        if (solver->shape.flexible)
            TVI_THEN(solver->run.status, tv_axpby(alpha, mp, one, y));

        const tv_multivec *ms = tvi_multiply_preconditioned(solver, s, solver->z, t);
        TVI_TRY(find_omega(solver, columns, t, s));
        const tv_coef omega = TVI_COEF(&solver->run, columns, omega);
        r = t;
        TVI_THEN(solver->run.status, tv_axpby(one, s, tv_negated(omega), r));
        if (solver->shape.flexible)
            TVI_THEN(solver->run.status, tv_axpby(omega, ms, one, y));
        else
            TVI_THEN(solver->run.status, tv_axpby2(alpha, p, omega, s, one, one, y));
        t = s;

        TVI_TRY(find_beta(solver, columns, shadow, r));
        if (k % CHECK_INTERVAL == FIRST_CHECK)
            TVI_TRY(watch_for_singularity(solver, columns, y));
        const tv_coef beta = TVI_COEF(&solver->run, columns, beta);
        const tv_coef beta_omega = TVI_COEF(&solver->run, columns, beta_omega);
        TVI_THEN(solver->run.status, tv_axpby2(one, r, tv_negated(beta_omega), v, one, beta, p));
    }
    tvi_correct_solution(solver, y, x);
    return TV_OK;
}

static tv_status prepare(tv_solver *solver)
{
    bicgstab *work = solver->work = tvi_allocate(1, sizeof *work);
    if (!work)
        return TV_ERROR_MEMORY;
    work->columns = tvi_allocate(solver->r->columns, sizeof *work->columns);
    if (!work->columns)
        return TV_ERROR_MEMORY;
    for (int k = 0; k < VECTORS; ++k)
        TVI_TRY(tvi_work_vector(solver, &work->vectors[k]));
    solver->spare = *work->vectors[V];
    return solver->shape.preconditioned ? tvi_work_vector(solver, &solver->z) : TV_OK;
}

static void free_work(void *untyped)
{
    bicgstab *work = untyped;
    for (int k = 0; k < VECTORS; ++k)
        tv_multivec_free(work->vectors[k]);
    free(work->columns);
    free(work);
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
