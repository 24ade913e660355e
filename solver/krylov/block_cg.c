/* Block CG (O'Leary) in Dubrulle's form, which cannot break down on dependent columns: it works on
 * an orthonormal basis W of the residuals, R = W sigma, and keeps only its independent columns.
 *
 *     W sigma = R,   P = Z = M W,   rho = W^H Z
 *     repeat
 *         Q = A P,   alpha = (P^H Q)^-1 rho,   X = X + P alpha sigma
 *         W zeta = W - Q alpha,   sigma = zeta sigma
 *         Z = M W,   beta = rho^-1 zeta^H (W^H Z),   rho = W^H Z
 *         P = Z + P beta
 *
 * A column that has ended keeps its x, while its directions go on serving the others. */
#include <stdlib.h>
#include <tallvec/global_block.h>

#include "cuda/dense/block.h"
#include "cuda/dense/small.h"
#include "solver/krylov/steps.h"

/* Each small matrix has room for as many rows and columns as there are of X. */
enum { SIGMA, ZETA, RHO, FACTORS, STEP, P_SQUARE, SPARE, SMALL_MATRICES };

typedef struct block_cg {
    tv_solver *solver;
    int64_t columns, rank; /* of X, and of W */
    tv_multivec *p, *q;
    bool *running;
    tvi_small m[SMALL_MATRICES];
    double curvature; /* the first pivot of P^H Q in this run, or 0 */
    double largest_quotient;
    void *typed; /* one small matrix in the element type */
} block_cg;

static bool any_running(const block_cg *b)
{
    for (int64_t j = 0; j < b->columns; ++j)
        if (b->running[j])
            return true;
    return false;
}

static void fail_all(const block_cg *b, tv_outcome outcome)
{
    for (int64_t j = 0; j < b->columns; ++j) {
        if (b->running[j])
            b->solver->progress[j].result.outcome = outcome;
        b->running[j] = false;
    }
}

static bool has_risen(const tvi_progress *column)
{
    return column->estimate > 10 * column->lowest.residual;
}

static void copy(const tvi_small *from, tvi_small *to)
{
    to->rows = from->rows;
    to->columns = from->columns;
    for (int64_t k = 0; k < from->rows * from->columns; ++k)
        to->values[k] = from->values[k];
}

static void exchange(tvi_small *a, tvi_small *b)
{
    const tvi_small kept = *a;
    *a = *b;
    *b = kept;
}

/* x = g^-1 x for a Hermitian g, which is left with its pivots; or the columns fail. As in CG, a
 * pivot without the sign of `model` is only noted. */
static void divide(const block_cg *b, tvi_small *g, double model, tvi_small *x)
{
    tvi_small_solve_hermitian(g, x);
    for (int64_t k = 0; k < g->rows; ++k) {
        const double pivot = creal(TVI_AT(g, k, k));
        if (pivot == 0 || !isfinite(pivot)) {
            fail_all(b, pivot == 0 ? TV_OUTCOME_BREAKDOWN : TV_OUTCOME_NOT_FINITE);
            return;
        }
        for (int64_t j = 0; j < b->columns; ++j)
            b->solver->progress[j].indefinite |= (pivot < 0) != (model < 0);
    }
    for (int64_t k = 0; k < x->rows * x->columns; ++k)
        if (!tvi_is_in_range(b->p->type, x->values[k]))
            fail_all(b, TV_OUTCOME_NOT_FINITE);
}

/* As in CG, each pivot of P^H Q over that of P^H M^-1 P is a Rayleigh quotient of M A, and one that
 * is lost in rounding shows A to be singular. The columns to blame are those whose residuals have
 * risen; the others start again. */
static void watch_for_singularity(block_cg *b, const tvi_small *pivots)
{
    bool singular = false, any_has_risen = false;
    for (int64_t k = 0; k < b->rank; ++k) {
        const double quotient =
            fabs(creal(TVI_AT(pivots, k, k)) / creal(TVI_AT(&b->m[P_SQUARE], k, k)));
        singular = singular || quotient < tvi_resolution(b->solver) * b->largest_quotient;
        b->largest_quotient = fmax(b->largest_quotient, quotient);
    }
    for (int64_t j = 0; singular && j < b->columns; ++j)
        any_has_risen = any_has_risen || (b->running[j] && has_risen(&b->solver->progress[j]));
    for (int64_t j = 0; singular && j < b->columns; ++j) {
        tvi_progress *progress = &b->solver->progress[j];
        if (b->running[j] && (has_risen(progress) || !any_has_risen)) {
            progress->result.outcome = TV_OUTCOME_BREAKDOWN;
            progress->singular = true;
        }
        b->running[j] = false;
    }
}

/* P^H M^-1 P = rho + beta^H (that of the P before) beta */
static void update_p_square(block_cg *b, const tvi_small *rho, const tvi_small *beta)
{
    tvi_small *square = &b->m[P_SQUARE], *spare = &b->m[SPARE];
    tvi_small_multiply(square, false, beta, spare);
    tvi_small_multiply(beta, true, spare, square);
    for (int64_t k = 0; k < rho->rows * rho->columns; ++k)
        square->values[k] += rho->values[k];
}

static tv_multivec leading(const block_cg *b, const tv_multivec *x)
{
    return tvi_column_range(x, 0, b->rank);
}

/* g = x^H y, for the leading columns. */
static tv_status gram(const block_cg *b, const tv_multivec *x, const tv_multivec *y, tvi_small *g)
{
    tv_solver *solver = b->solver;
    const tv_multivec left = leading(b, x), right = leading(b, y);
    TVI_THEN(solver->run.status,
             tvi_block_step(NULL, (tvi_host_matrix){0}, &left, &right, solver->run.dots));
    TVI_TRY(tvi_merge(&solver->run, tvi_partials_range(solver->run.dots, 0, b->rank * b->rank)));
    g->rows = g->columns = b->rank;
    for (int64_t k = 0; k < b->rank * b->rank; ++k)
        g->values[k] = tvi_dot_at(&solver->run, k);
    return TV_OK;
}

/* y = y + sign x c, for as many of their columns as fit c. */
static void add_product(const block_cg *b, double sign, const tv_multivec *x, const tvi_small *c,
                        tv_multivec *y)
{
    for (int64_t k = 0; k < c->rows * c->columns; ++k)
        tvi_store_scalar(x->type, b->typed, k, c->values[k]);
    const tv_multivec source = tvi_column_range(x, 0, c->rows);
    tv_multivec target = tvi_column_range(y, 0, c->columns);
    const tvi_update update = {tv_real(sign), &source, tv_real(1), &target};
    const tvi_host_matrix typed = {x->type, b->typed, c->rows};
    TVI_THEN(b->solver->run.status,
             tvi_block_step(&update, typed, NULL, &target, (tvi_partials){0}));
}

/* W zeta = W, which may lower the rank. W lies in solver->r. */
static tv_status orthonormalize(block_cg *b, tvi_small *zeta)
{
    tv_solver *solver = b->solver;
    tv_multivec w = leading(b, solver->r);
    TVI_TRY(tvi_agree(solver->run.comm, solver->run.status));
    const tv_status status =
        tv_global_orthonormalize_as(solver->run.comm, &w, w.type, b->typed, w.columns, &b->rank);
    if (status == TV_ERROR_ARGUMENT) /* it refuses nothing else of such an operand */
        fail_all(b, TV_OUTCOME_NOT_FINITE);
    else
        TVI_TRY(status);
    zeta->rows = b->rank;
    zeta->columns = w.columns;
    for (int64_t j = 0; j < zeta->columns; ++j)
        for (int64_t i = 0; i < zeta->rows; ++i)
            TVI_AT(zeta, i, j) = tvi_load_scalar(w.type, b->typed, i + j * w.columns);
    return TV_OK;
}

/* Z = M W and rho = W^H Z. Z lies in Q's place, and then changes places with P. */
static tv_status precondition(block_cg *b, tvi_small *rho)
{
    const tv_multivec w = leading(b, b->solver->r);
    tv_multivec z = leading(b, b->q), *old_p = b->p;
    tvi_apply(&b->solver->m, &b->solver->run, &w, &z);
    b->p = b->q;
    b->q = old_p;
    return gram(b, &w, &z, rho);
}

/* X = X + P alpha sigma, where sigma is in each column's unit. */
static void update_solutions(block_cg *b, const tvi_small *alpha, tv_multivec *x)
{
    tvi_small *c = &b->m[SPARE];
    tvi_small_multiply(alpha, false, &b->m[SIGMA], c);
    for (int64_t j = 0; j < b->columns; ++j) {
        tvi_progress *progress = &b->solver->progress[j];
        for (int64_t i = 0; i < c->rows && b->running[j]; ++i) {
            b->running[j] = tvi_is_in_range(x->type, TVI_AT(c, i, j) * progress->unit);
            if (!b->running[j])
                progress->result.outcome = TV_OUTCOME_NOT_FINITE;
        }
        for (int64_t i = 0; i < c->rows; ++i)
            TVI_AT(c, i, j) = b->running[j] ? TVI_AT(c, i, j) * progress->unit : 0;
    }
    add_product(b, 1, b->p, c, x);
}

/* sigma = zeta sigma, whose columns are as long as the residuals. */
static void update_residuals(block_cg *b)
{
    tvi_small *sigma = &b->m[SIGMA];
    tvi_small_multiply(&b->m[ZETA], false, sigma, &b->m[SPARE]);
    exchange(sigma, &b->m[SPARE]);
    for (int64_t j = 0; j < b->columns; ++j) {
        const double length = tvi_length(sigma->rows, &TVI_AT(sigma, 0, j));
        if (b->running[j])
            b->running[j] = tvi_count_iteration(b->solver, j, length * b->solver->progress[j].unit);
    }
}

static tv_status iterate(block_cg *b, tv_multivec *x)
{
    tvi_small *rho = &b->m[RHO], *factors = &b->m[FACTORS], *step = &b->m[STEP];
    const tv_multivec p = leading(b, b->p);
    tv_multivec q = leading(b, b->q);
    tvi_apply(&b->solver->a, &b->solver->run, &p, &q);
    TVI_TRY(gram(b, &p, &q, factors));
    copy(rho, step);
    if (b->curvature == 0)
        b->curvature = creal(TVI_AT(factors, 0, 0));
    divide(b, factors, b->curvature, step);
    watch_for_singularity(b, factors);
    if (!any_running(b))
        return TV_OK;
    update_solutions(b, step, x);

    add_product(b, -1, &q, step, b->solver->r);
    TVI_TRY(orthonormalize(b, &b->m[ZETA]));
    update_residuals(b);
    if (!any_running(b))
        return TV_OK;

    exchange(rho, factors);
    TVI_TRY(precondition(b, rho));
    tvi_small_multiply(&b->m[ZETA], true, rho, step);
    divide(b, factors, creal(TVI_AT(rho, 0, 0)), step);
    add_product(b, 1, &p, step, b->p);
    update_p_square(b, rho, step);
    return TV_OK;
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    block_cg *b = solver->work;
    b->rank = b->columns;
    b->curvature = b->largest_quotient = 0;
    for (int64_t j = 0; j < b->columns; ++j)
        b->running[j] = solver->progress[j].active;
    tvi_residual_in_units(solver, 0);
    TVI_TRY(orthonormalize(b, &b->m[SIGMA]));
    TVI_TRY(precondition(b, &b->m[RHO]));
    copy(&b->m[RHO], &b->m[P_SQUARE]);
    while (any_running(b))
        TVI_TRY(iterate(b, x));
    return TV_OK;
}

static tv_status prepare(tv_solver *solver)
{
    const int64_t k = solver->r->columns;
    block_cg *b = solver->work = tvi_allocate(1, sizeof *b);
    if (!b)
        return TV_ERROR_MEMORY;
    *b = (block_cg){.solver = solver,
                    .columns = k,
                    .running = tvi_allocate(k, sizeof *b->running),
                    .typed = tvi_allocate(k * k, (1 + SMALL_MATRICES) * sizeof(double complex))};
    if (!b->running || !b->typed)
        return TV_ERROR_MEMORY;
    for (int i = 0; i < SMALL_MATRICES; ++i)
        b->m[i].values = (double complex *)b->typed + (1 + i) * k * k;
    TVI_TRY(tvi_work_vector(solver, &b->p));
    TVI_TRY(tvi_work_vector(solver, &b->q));
    solver->spare = *b->q;
    return TV_OK;
}

static void free_work(void *work)
{
    block_cg *b = work;
    tv_multivec_free(b->p);
    tv_multivec_free(b->q);
    free(b->running);
    free(b->typed);
    free(b);
}

static int64_t dots_per_column(const tv_solver *solver)
{
    return solver->shape.columns;
}

static tv_status check(const char *call, const tv_solver *solver, int64_t columns)
{
    if (columns > TV_MAX_BLOCK_CG_COLUMNS)
        return TVI_REFUSE("%s: block CG takes up to %d right-hand sides at once, not %" PRId64,
                          call, TV_MAX_BLOCK_CG_COLUMNS, columns);
    if (tvi_precond_traits(solver->precond) & TV_TRAIT_VARIABLE)
        return TVI_REFUSE(
            "%s: block CG needs a preconditioner that is one linear map; CG takes one "
            "that varies",
            call);
    return TV_OK;
}

const tvi_method tvi_block_cg_method = {.name = "block-cg",
                                        .prepare = prepare,
                                        .free_work = free_work,
                                        .run = run,
                                        .dots_per_column = dots_per_column,
                                        .check = check,
                                        .needs_hermitian = true,
                                        .couples_columns = true,
                                        .on_breakdown = TVI_CG_FAILURE,
                                        .on_stagnation = TVI_CG_FAILURE};
