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
#include "solver/krylov/steps.h"
#include "solver/preconditioners/preconditioner.h"

/* A small matrix in column order, with room for as many rows and columns as there are of X. */
typedef struct small {
    int64_t rows, columns;
    double complex *values;
} small;

#define AT(m, i, j) (m)->values[(i) + (j) * (m)->rows]

enum { SIGMA, ZETA, RHO, FACTORS, STEP, SPARE, SMALL_MATRICES };

typedef struct block_cg {
    tv_solver *solver;
    int64_t columns, rank; /* of X, and of W */
    tv_multivec *p, *q;
    bool *running;
    small m[SMALL_MATRICES];
    double curvature; /* the first pivot of P^H Q in this run, or 0 */
    void *typed;      /* one small matrix in the element type */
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

static void exchange(small *a, small *b)
{
    const small kept = *a;
    *a = *b;
    *b = kept;
}

/* product = a b, or a^H b */
static void multiply(const small *a, bool adjoint, const small *b, small *product)
{
    product->rows = adjoint ? a->columns : a->rows;
    product->columns = b->columns;
    for (int64_t j = 0; j < product->columns; ++j)
        for (int64_t i = 0; i < product->rows; ++i) {
            AT(product, i, j) = 0;
            for (int64_t k = 0; k < b->rows; ++k)
                AT(product, i, j) += (adjoint ? conj(AT(a, k, i)) : AT(a, i, k)) * AT(b, k, j);
        }
}

/* x = g^-1 x for a Hermitian g, which is overwritten; or the columns fail. Elimination needs no
 * pivoting if g is definite. As in CG, a pivot without the sign of `model` is only noted. */
static void divide(const block_cg *b, small *g, double model, small *x)
{
    for (int64_t k = 0; k < g->rows; ++k) {
        const double pivot = creal(AT(g, k, k));
        if (pivot == 0 || !isfinite(pivot)) {
            fail_all(b, pivot == 0 ? TV_OUTCOME_BREAKDOWN : TV_OUTCOME_NOT_FINITE);
            return;
        }
        for (int64_t j = 0; j < b->columns; ++j)
            b->solver->progress[j].indefinite |= (pivot < 0) != (model < 0);
        for (int64_t i = k + 1; i < g->rows; ++i) {
            const double complex factor = AT(g, i, k) / pivot;
            for (int64_t j = k + 1; j < g->columns; ++j)
                AT(g, i, j) -= factor * AT(g, k, j);
            for (int64_t j = 0; j < x->columns; ++j)
                AT(x, i, j) -= factor * AT(x, k, j);
        }
    }
    for (int64_t j = 0; j < x->columns; ++j)
        for (int64_t i = x->rows - 1; i >= 0; --i) {
            for (int64_t k = i + 1; k < x->rows; ++k)
                AT(x, i, j) -= AT(g, i, k) * AT(x, k, j);
            AT(x, i, j) /= creal(AT(g, i, i));
            if (!tvi_is_in_range(b->p->type, AT(x, i, j)))
                fail_all(b, TV_OUTCOME_NOT_FINITE);
        }
}

static tv_multivec leading(const block_cg *b, const tv_multivec *x)
{
    return tvi_column_range(x, 0, b->rank);
}

/* g = x^H y, for the leading columns. */
static tv_status gram(const block_cg *b, const tv_multivec *x, const tv_multivec *y, small *g)
{
    tv_solver *solver = b->solver;
    const tv_multivec left = leading(b, x), right = leading(b, y);
    TVI_STEP(solver, tvi_block_step(NULL, (tvi_host_matrix){0}, &left, &right, solver->dots));
    TVI_TRY(tvi_merge_dots(solver, b->rank * b->rank));
    g->rows = g->columns = b->rank;
    for (int64_t k = 0; k < b->rank * b->rank; ++k)
        g->values[k] = tvi_dot_at(solver, k);
    return TV_OK;
}

/* y = y + sign x c, for as many of their columns as fit c. */
static void add_product(const block_cg *b, double sign, const tv_multivec *x, const small *c,
                        tv_multivec *y)
{
    for (int64_t k = 0; k < c->rows * c->columns; ++k)
        tvi_store_scalar(x->type, b->typed, k, c->values[k]);
    const tv_multivec source = tvi_column_range(x, 0, c->rows);
    tv_multivec target = tvi_column_range(y, 0, c->columns);
    const tvi_update update = {tv_real(sign), &source, tv_real(1), &target};
    const tvi_host_matrix typed = {x->type, b->typed, c->rows};
    TVI_STEP(b->solver, tvi_block_step(&update, typed, NULL, &target, (tvi_partials){0}));
}

/* W zeta = W, which may lower the rank. W lies in solver->r. */
static tv_status orthonormalize(block_cg *b, small *zeta)
{
    tv_solver *solver = b->solver;
    tv_multivec w = leading(b, solver->r);
    TVI_TRY(tvi_agree(solver->comm, solver->status));
    const tv_status status =
        tv_global_orthonormalize_as(solver->comm, &w, w.type, b->typed, w.columns, &b->rank);
    if (status == TV_ERROR_ARGUMENT) /* it refuses nothing else of such an operand */
        fail_all(b, TV_OUTCOME_NOT_FINITE);
    else
        TVI_TRY(status);
    zeta->rows = b->rank;
    zeta->columns = w.columns;
    for (int64_t j = 0; j < zeta->columns; ++j)
        for (int64_t i = 0; i < zeta->rows; ++i)
            AT(zeta, i, j) = tvi_load_scalar(w.type, b->typed, i + j * w.columns);
    return TV_OK;
}

/* Z = M W and rho = W^H Z. Z lies in Q's place, and then changes places with P. */
static tv_status precondition(block_cg *b, small *rho)
{
    const tv_multivec w = leading(b, b->solver->r);
    tv_multivec z = leading(b, b->q), *old_p = b->p;
    tvi_precondition(b->solver, &w, &z);
    b->p = b->q;
    b->q = old_p;
    return gram(b, &w, &z, rho);
}

/* X = X + P alpha sigma, where sigma is in each column's unit. */
static void update_solutions(block_cg *b, const small *alpha, tv_multivec *x)
{
    small *c = &b->m[SPARE];
    multiply(alpha, false, &b->m[SIGMA], c);
    for (int64_t j = 0; j < b->columns; ++j) {
        tvi_progress *progress = &b->solver->progress[j];
        for (int64_t i = 0; i < c->rows && b->running[j]; ++i)
            if (!(b->running[j] = tvi_is_in_range(x->type, AT(c, i, j) * progress->unit)))
                progress->result.outcome = TV_OUTCOME_NOT_FINITE;
        for (int64_t i = 0; i < c->rows; ++i)
            AT(c, i, j) = b->running[j] ? AT(c, i, j) * progress->unit : 0;
    }
    add_product(b, 1, b->p, c, x);
}

/* sigma = zeta sigma, whose columns are as long as the residuals. */
static void update_residuals(block_cg *b)
{
    small *sigma = &b->m[SIGMA];
    multiply(&b->m[ZETA], false, sigma, &b->m[SPARE]);
    exchange(sigma, &b->m[SPARE]);
    for (int64_t j = 0; j < b->columns; ++j)
        b->running[j] =
            b->running[j] &&
            tvi_count_iteration(b->solver, j, tvi_length(sigma->rows, &AT(sigma, 0, j)));
}

static tv_status iterate(block_cg *b, tv_multivec *x)
{
    small *rho = &b->m[RHO], *factors = &b->m[FACTORS], *step = &b->m[STEP];
    const tv_multivec p = leading(b, b->p);
    tv_multivec q = leading(b, b->q);
    tvi_multiply(b->solver, &p, &q);
    TVI_TRY(gram(b, &p, &q, factors));
    step->rows = step->columns = b->rank;
    for (int64_t k = 0; k < b->rank * b->rank; ++k)
        step->values[k] = rho->values[k];
    if (b->curvature == 0)
        b->curvature = creal(AT(factors, 0, 0));
    divide(b, factors, b->curvature, step);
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
    multiply(&b->m[ZETA], true, rho, step);
    divide(b, factors, creal(AT(rho, 0, 0)), step);
    add_product(b, 1, &p, step, b->p);
    return TV_OK;
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    block_cg *b = solver->work;
    b->rank = b->columns;
    b->curvature = 0;
    for (int64_t j = 0; j < b->columns; ++j)
        b->running[j] = solver->progress[j].active;
    tvi_residual_in_units(solver, solver->r);
    TVI_TRY(orthonormalize(b, &b->m[SIGMA]));
    TVI_TRY(precondition(b, &b->m[RHO]));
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
    return tvi_coefs_create(solver);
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
    return solver->r->columns;
}

const tvi_method tvi_block_cg_method = {
    prepare, free_work, run, dots_per_column, .needs_hermitian = true, .moves_x = true};
