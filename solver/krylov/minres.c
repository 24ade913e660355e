/* MINRES (Paige and Saunders), for a Hermitian A of any signs and a definite M. The Lanczos process
 * makes a basis V that is orthonormal in M's inner product, and a tridiagonal T:
 *
 *     beta_1 v_1 = r
 *     repeat
 *         beta_k+1 v_k+1 = A M v_k - alpha_k v_k - beta_k v_k-1
 *         rotate T's new column to (epsilon, delta, gamma), and the right-hand side to phi
 *         w_k = (M v_k - delta w_k-1 - epsilon w_k-2) / gamma,   x = x + phi w_k
 *
 * That minimises (r, M r). The tolerance is for |r|, so r is updated too, by Choi's recurrence.
 * spgpu/formulas/krylov/minres.h has the arithmetic. */
#include <stdlib.h>

#include "solver/krylov/iteration.h"

/* The operands from TVK_MR_Q on. */
enum { VECTORS = TVK_MR_OLD_D - TVK_MR_Q + 1 };

typedef struct minres {
    tvi_iteration it;
    tv_multivec *vectors[VECTORS];
} minres;

static tv_multivec *vector(const minres *m, int operand)
{
    return m->vectors[operand - TVK_MR_Q];
}

/* Makes the next u from q, and z = M u. */
static void extend_basis(minres *m, const tv_multivec *q)
{
    tv_solver *solver = m->it.solver;
    tvk_pass_task task = tvi_next_pass(&m->it, TVK_MINRES_LANCZOS);
    task.operands[TVK_MR_Q] = tvi_columns(q);
    if (!m->it.folds_m) {
        tvi_queue_pass(&m->it, &task);
        tvi_apply(&solver->m, &solver->run, vector(m, TVK_MR_U), vector(m, TVK_MR_Z));
        task = tvi_next_pass(&m->it, TVK_MINRES_DOT);
        task.operands[TVK_MR_Q] = task.operands[TVK_MR_U];
        task.variant = TVK_MR_AFTER_M;
    }
    tvi_complete_pass(&m->it, task);
}

static void iterate(void *work)
{
    minres *m = work;
    tvi_multiply_running(&m->it, vector(m, TVK_MR_Z), vector(m, TVK_MR_Q));
    tvi_take_pass(&m->it, TVK_MINRES_DOT);
    extend_basis(m, vector(m, TVK_MR_Q));
    tvi_take_pass(&m->it, TVK_MINRES_UPDATE);
}

static void start_column(const tv_solver *solver, const tvi_progress *progress,
                         tvk_minres_column *c)
{
    const double rows = (double)tv_layout_global_rows(solver->a.row_layout);
    c->u_size = progress->active ? sqrt(rows) * (progress->r_norm / progress->unit) : 0;
    c->factors[TVK_MR_OF_Q] = 1;
    c->cosine = -1;
    c->gamma[0] = c->gamma[1] = 1;
    c->resolution = tvi_resolution(solver);
}

static tv_status run(tv_solver *solver, tv_multivec *x)
{
    minres *m = solver->work;
    tvi_residual_in_units(solver, tvi_balancing_shift(solver));
    TVI_TRY(tvi_begin_run(&m->it, x, TVK_STARTING));
    for (int64_t j = 0; j < x->columns; ++j)
        start_column(solver, &solver->progress[j], tvi_column_copy(&m->it, j));
    tvi_upload_columns(&m->it);
    extend_basis(m, solver->r);
    return tvi_finish_run(&m->it);
}

static tv_status prepare(tv_solver *solver)
{
    minres *m = solver->work = tvi_allocate(1, sizeof *m);
    if (!m)
        return TV_ERROR_MEMORY;
    const tvi_iteration_form form = {.column_bytes = sizeof(tvk_minres_column),
                                     .most_sums = tvk_pass_sums(TVK_MINRES_DOT, solver->a.type),
                                     .iterate = iterate};
    TVI_TRY(tvi_iteration_create(&m->it, solver, form));
    for (int k = 0; k < VECTORS; ++k) {
        TVI_TRY(tvi_work_vector(solver, &m->vectors[k]));
        m->it.operands[TVK_MR_Q + k] = m->vectors[k];
    }
    m->it.operands[TVK_MR_R] = solver->r;
    solver->spare = *vector(m, TVK_MR_Q);
    return TV_OK;
}

static void free_work(void *work)
{
    minres *m = work;
    tvi_iteration_free(&m->it);
    for (int k = 0; k < VECTORS; ++k)
        tv_multivec_free(m->vectors[k]);
    free(m);
}

static tv_status check(const char *call, const tv_solver *solver, int64_t columns)
{
    (void)columns;
    if (tvi_precond_traits(solver->precond) & TV_TRAIT_VARIABLE)
        return TVI_REFUSE("%s: MINRES needs a preconditioner that is one linear map; flexible "
                          "GMRES takes one that varies",
                          call);
    return TV_OK;
}

const tvi_method tvi_minres_method = {
    .name = "minres",
    .prepare = prepare,
    .free_work = free_work,
    .run = run,
    .check = check,
    .needs_hermitian = true,
    .on_breakdown = "the preconditioner is indefinite or singular, and MINRES needs a definite "
                    "one; use Jacobi, none, or GMRES",
    .on_stagnation = "its iterations gain nothing, so the matrix is singular or needs another "
                     "preconditioner"};
