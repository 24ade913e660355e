/* Block CG (O'Leary) in Dubrulle's form, which cannot break down on dependent columns: it works on
 * an orthonormal basis W of the residuals, R = W sigma, whose dependent columns are zero.
 *
 *     W sigma = R,   P = 0
 *     repeat
 *         Z = M W,   beta = rho^-1 zeta^H (W^H Z),   rho = W^H Z,   P = Z + P beta
 *         Q = A P,   alpha = (P^H Q)^-1 rho,   X = X + P alpha sigma
 *         W zeta = W - Q alpha,   sigma = zeta sigma
 *
 * Each line of the loop takes one Gram matrix. Two would do if M were applied before W is made
 * orthonormal, but the rounding in rho then costs some percent more iterations.
 * spgpu/formulas/krylov/block_cg.h has the arithmetic of the small matrices. */
#include "spgpu/formulas/krylov/block_cg.h"

#include <stdlib.h>

#include "cuda/dense/block.h"
#include "solver/krylov/iteration.h"

/* W lies in solver->r, and Z in Q's place. X gains Y at the end of a run, so that one graph serves
 * every X. */
typedef struct block_cg {
    tvi_iteration it;
    tv_multivec *p, *q, *y;
    tv_multivec *small, *factor, *x_factor, *z_share;
} block_cg;

/* y = alpha x c + beta y */
static void update(block_cg *b, double alpha, const tv_multivec *x, const tv_multivec *c,
                   double beta, tv_multivec *y)
{
    TVI_THEN(b->it.solver->run.status, tv_update_from(tv_real(alpha), x, c, tv_real(beta), y));
}

static int64_t gram_entry_bytes(const tv_solver *solver)
{
    return tvk_parts_of(solver->a.type) * tvi_sum_bytes(solver);
}

/* A step from the Gram matrix x^H y, after the update of y by b->factor unless that is NULL. */
static void take_step(block_cg *b, int step, const tvi_update *first, const tv_multivec *x,
                      const tv_multivec *y)
{
    tv_solver *solver = b->it.solver;
    tvk_pass_task task = tvi_next_pass(&b->it, TVK_BLOCK_CG_STEP);
    task.variant = step;
    task.sum_count = b->it.form.most_sums;
    const tvk_columns sums = {tvk_stored_sums(&task, 0),
                              task.column_bytes / gram_entry_bytes(solver)};
    TVI_THEN(solver->run.status, tvi_block_step_into(first, b->factor, x, y, sums));
    tvi_merge_and_step(&b->it, &task);
}

static void iterate(void *work)
{
    block_cg *b = work;
    tv_solver *solver = b->it.solver;
    tv_multivec *w = solver->r, *z = b->q;
    update(b, 1, w, b->factor, 0, w);
    tvi_apply(&solver->m, &solver->run, w, z);
    take_step(b, TVK_BCG_DIRECTION, NULL, w, z);
    update(b, 1, b->p, b->factor, 0, b->p);
    TVI_THEN(solver->run.status, tv_axpby(tv_per_column(b->z_share), z, tv_real(1), b->p));

    tvi_apply(&solver->a, &solver->run, b->p, b->q);
    take_step(b, TVK_BCG_LENGTH, NULL, b->p, b->q);
    update(b, 1, b->p, b->x_factor, 1, b->y);

    const tvi_update residuals = {tv_real(-1), b->q, tv_real(1), w};
    take_step(b, TVK_BCG_BASIS, &residuals, w, w);
}

static void correct(void *work, tv_multivec *x)
{
    block_cg *b = work;
    tvi_add_in_units(b->it.solver, b->y, x);
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    block_cg *b = solver->work;
    tvi_residual_in_units(solver, 0);
    TVI_TRY(tvi_begin_run(&b->it, x, TVK_RUNNING));
    tvk_bcg_column *first = tvi_column_copy(&b->it, 0);
    first->common.resolution = tvi_resolution(solver);
    tvi_upload_columns(&b->it);
    TVI_THEN(solver->run.status, tv_fill(tv_real(0), b->p));
    TVI_THEN(solver->run.status, tv_fill(tv_real(0), b->y));
    take_step(b, TVK_BCG_START, NULL, solver->r, solver->r);
    return tvi_finish_and_correct(&b->it, correct, x);
}

static tv_status create_operand(block_cg *b, int operand, tv_multivec **x, tv_type type,
                                int64_t rows, int64_t columns)
{
    TVI_TRY(tv_multivec_create(x, b->it.solver->run.context, type, rows, columns));
    b->it.operands[operand] = *x;
    return TV_OK;
}

static tv_status prepare(tv_solver *solver)
{
    block_cg *b = solver->work = tvi_allocate(1, sizeof *b);
    if (!b)
        return TV_ERROR_MEMORY;
    const tv_type type = solver->a.type;
    const int64_t k = solver->shape.columns, entry = gram_entry_bytes(solver);

    /* The columns of a Gram matrix must lie a whole number of entries apart. */
    const tvi_iteration_form form = {
        .column_bytes = (size_t)(tvk_divide_up(sizeof(tvk_bcg_column), entry) * entry),
        .most_sums = k * tvk_parts_of(type),
        .iterate = iterate};
    TVI_TRY(tvi_iteration_create(&b->it, solver, form));
    TVI_TRY(tvi_work_vector(solver, &b->p));
    TVI_TRY(tvi_work_vector(solver, &b->q));
    TVI_TRY(tvi_work_vector(solver, &b->y));
    solver->spare = *b->q;
    const int64_t entries = tvk_bcg_kept_entries(k) + tvk_bcg_scratch_entries(k);
    TVI_TRY(create_operand(b, TVK_BCG_SMALL, &b->small, TV_CDOUBLE, entries, 1));
    TVI_TRY(create_operand(b, TVK_BCG_FACTOR, &b->factor, type, k, k));
    TVI_TRY(create_operand(b, TVK_BCG_X_FACTOR, &b->x_factor, type, k, k));
    return create_operand(b, TVK_BCG_Z_SHARE, &b->z_share, type, 1, k);
}

static void free_work(void *work)
{
    block_cg *b = work;
    tvi_iteration_free(&b->it);
    tv_multivec_free(b->p);
    tv_multivec_free(b->q);
    tv_multivec_free(b->y);
    tv_multivec_free(b->small);
    tv_multivec_free(b->factor);
    tv_multivec_free(b->x_factor);
    tv_multivec_free(b->z_share);
    free(b);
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
                                        .check = check,
                                        .needs_hermitian = true,
                                        .couples_columns = true,
                                        .on_breakdown = TVI_CG_FAILURE,
                                        .on_stagnation = TVI_CG_FAILURE};
