#include "solver/krylov/auto/survey.h"

#include "cuda/vector/arithmetic.h"

/* A diagonal is strong if no row's 1-norm is more times its entry. Diffusion has 2. */
static const double STRONG_DIAGONAL = 5;

/* A row sums to almost nothing if its 1-norm is this many times its sum. Where all rows are at that
 * limit, CG with Jacobi takes about 130 iterations, and as long as multigrid with its set-up. */
static const double SMALL_SUM = 200;
static const double ELLIPTIC_SHARE = 0.25; /* of the rows */

enum { ZERO_SUM_EPSILONS = 8 };
enum { OPERATOR_ROW_LENGTH = 10 };

/* A run, and three vectors. */
typedef struct surveyor {
    const tvi_linop *a;
    tvi_run run;
    tv_multivec ones, norms, scratch;
} surveyor;

/* Heavy rows may hide the others' asymmetry, and with the weights light rows may. */
static tv_status look_at_symmetry(tv_solver *solver, surveyor *s, tvi_survey *survey)
{
    const double rounding = tvk_is_single(solver->a.type) ? 2e-5 : 1e-11;
    double plain = 0, weighted = 0;
    TVI_TRY(tvi_measure_asymmetry(s->a, &s->run, NULL, &plain));
    if (solver->rows.weights)
        TVI_TRY(tvi_measure_asymmetry(s->a, &s->run, solver->rows.weights->scaling, &weighted));
    solver->asymmetry = solver->rows.weights ? weighted : plain;
    survey->is_hermitian = plain <= rounding && weighted <= rounding;
    return TV_OK;
}

/* The norms are 1 where a row is empty. */
static void take_row_norms(surveyor *s)
{
    TVI_THEN(s->run.status, tv_fill(tv_real(1), &s->ones));
    tvi_multiply_moduli(s->a, &s->run, &s->ones, &s->norms);
    TVI_THEN(s->run.status, tvi_replace_small(tv_real(0), &s->ones, tv_real(1), &s->norms));
}

/* Overwrites the ones, which stay only in the rows that have small sums. */
static tv_status look_at_row_sums(surveyor *s, tvi_survey *survey)
{
    tvi_run *run = &s->run;
    tv_multivec *shares = &s->scratch;
    tvi_apply(s->a, run, &s->ones, shares);
    TVI_THEN(run->status, tv_abs(tv_real(1), shares, shares));
    TVI_THEN(run->status, tv_divide(tv_real(1), shares, &s->norms, shares));
    double largest = 0;
    TVI_TRY(tvi_global_amax(run, shares, &largest));
    survey->has_zero_row_sums = largest <= ZERO_SUM_EPSILONS * tvk_epsilon(s->a->type);

    TVI_THEN(run->status, tvi_replace_small(tv_real(SMALL_SUM), shares, tv_real(0), &s->ones));
    TVI_TRY(tvi_global_norms(run, 0, &s->ones));
    const double count = tvi_norm_at(run, 0) * tvi_norm_at(run, 0);
    survey->is_elliptic = count >= ELLIPTIC_SHARE * (double)tv_layout_global_rows(s->a->row_layout);
    return TV_OK;
}

/* Overwrites all three vectors. The signs d / |d| are one if they lie within 1 of 1, or of -1. */
static tv_status look_at_diagonal(surveyor *s, tvi_survey *survey)
{
    tvi_run *run = &s->run;
    tv_multivec *signs = &s->scratch, *moduli = &s->ones;
    TVI_THEN(run->status, s->a->ops->diagonal(s->a, signs));
    TVI_THEN(run->status, tv_abs(tv_real(1), signs, moduli));
    TVI_THEN(run->status, tv_divide(tv_real(1), &s->norms, moduli, &s->norms));
    double weakness = 0;
    TVI_TRY(tvi_global_amax(run, &s->norms, &weakness));
    survey->has_full_diagonal = isfinite(weakness);
    survey->has_strong_diagonal = weakness <= STRONG_DIAGONAL;
    if (!survey->has_full_diagonal)
        return TV_OK;

    TVI_THEN(run->status, tv_divide(tv_real(1), signs, moduli, signs));
    for (int sign = 1; sign >= -1 && !survey->has_one_sign; sign -= 2) {
        double distance = 0;
        TVI_THEN(run->status, tv_fill(tv_real(sign), &s->ones));
        TVI_THEN(run->status, tv_axpby(tv_real(1), signs, tv_real(-1), &s->ones));
        TVI_TRY(tvi_global_amax(run, &s->ones, &distance));
        survey->has_one_sign = distance < 1;
    }
    return TV_OK;
}

static tv_status look_at_entries(const char *call, tv_solver *solver, surveyor *s,
                                 const tv_multivec *vectors, tvi_survey *survey)
{
    s->ones = tvi_column_range(vectors, 0, 1);
    s->norms = tvi_column_range(vectors, 1, 1);
    s->scratch = tvi_column_range(vectors, 2, 1);
    TVI_TRY(tvi_measure_rows(call, &solver->rows, solver->matrix, &s->run, &s->ones, &s->norms));
    survey->has_mixed_units = solver->rows.inverse_norms != NULL;
    take_row_norms(s);
    TVI_TRY(look_at_row_sums(s, survey));
    return look_at_diagonal(s, survey);
}

tv_status tvi_survey_matrix(const char *call, tv_solver *solver, tvi_survey *survey)
{
    TVI_TRACE("survey");
    const tvi_linop a = tvi_matrix_operator(solver->matrix);
    *survey = (tvi_survey){.is_stored = a.ops->diagonal != NULL,
                           .entries = tv_matrix_nonzeros(solver->matrix)};
    surveyor s = {.a = &a, .run = tvi_run_for(&a)};
    tv_multivec *vectors = NULL;
    if (survey->is_stored)
        s.run.status = tvi_vector_for(&a, 3, &vectors);
    else
        survey->entries = OPERATOR_ROW_LENGTH * tv_layout_global_rows(a.row_layout);
    tv_status status = tvi_run_reserve(&s.run, a.type, 1, 2);
    TVI_THEN(status, a.ops->reserve(call, &a, TV_OK, 1));
    if (vectors)
        TVI_THEN(status, look_at_entries(call, solver, &s, vectors, survey));
    tv_multivec_free(vectors);
    TVI_THEN(status, look_at_symmetry(solver, &s, survey));
    tvi_run_free(&s.run);
    return status;
}
