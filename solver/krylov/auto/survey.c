#include "solver/krylov/auto/survey.h"

#include "cuda/vector/arithmetic.h"

/* A diagonal is strong if no row's 1-norm is more times its entry. Diffusion has 2. */
static const double STRONG_DIAGONAL = 5;

/* A row sums to almost nothing if its 1-norm is this many times its sum. Where all rows are at that
 * limit, CG with Jacobi takes about 130 iterations, and as long as multigrid with its set-up. */
static const double SMALL_SUM = 200;
static const double ELLIPTIC_SHARE = 0.25; /* of the rows */

/* Elasticity has at least so many entries in a mean row, and a block size must hold for this share
 * of the rows that have small sums. */
enum { SYSTEM_ROW_LENGTH = 10 };
static const double BLOCK_SHARE = 0.9;

enum { ZERO_SUM_EPSILONS = 8 };
enum { OPERATOR_ROW_LENGTH = 10 };

/* A run, and three vectors. */
typedef struct surveyor {
    const tvi_linop *a;
    tvi_run run;
    tv_multivec ones, norms, scratch;
    bool wants_block_size;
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

/* Counts the rows whose product with s->ones, which it overwrites, is almost nothing. It leaves
 * each product's share of its row's norm in s->scratch. */
static tv_status count_small_sums(surveyor *s, double *count)
{
    tvi_run *run = &s->run;
    tv_multivec *shares = &s->scratch;
    tvi_apply(s->a, run, &s->ones, shares);
    TVI_THEN(run->status, tv_abs(tv_real(1), shares, shares));
    TVI_THEN(run->status, tv_divide(tv_real(1), shares, &s->norms, shares));
    TVI_THEN(run->status, tv_fill(tv_real(1), &s->ones));
    TVI_THEN(run->status, tvi_replace_small(tv_real(SMALL_SUM), shares, tv_real(0), &s->ones));
    TVI_TRY(tvi_global_norms(run, 0, &s->ones));
    *count = tvi_norm_at(run, 0) * tvi_norm_at(run, 0);
    return TV_OK;
}

/* Sets x to 1 in the first row of each node and 0 elsewhere, by copies that double the pattern. */
static tv_status mark_first_unknowns(int size, tv_multivec *x)
{
    tv_multivec first = tvi_window(x, 0, tvk_min(x->rows, 1), 0, 1);
    TVI_TRY(tv_fill(tv_real(0), x));
    TVI_TRY(tv_fill(tv_real(1), &first));
    for (int64_t done = size; done < x->rows; done *= 2) {
        const int64_t count = tvk_min(done, x->rows - done);
        const tv_multivec from = tvi_window(x, 0, count, 0, 1);
        tv_multivec to = tvi_window(x, done, count, 0, 1);
        TVI_TRY(tv_copy(&from, &to));
    }
    return TV_OK;
}

static tv_status find_block_size(surveyor *s, double small_sums, int *block_size)
{
    for (int size = 3; size > 1 && *block_size == 1; --size) {
        int64_t remainder = s->ones.rows % size;
        TVI_TRY(tvi_comm_max(s->run.comm, s->run.status, 1, &remainder));
        if (remainder > 0)
            continue;
        double count = 0;
        s->run.status = mark_first_unknowns(size, &s->ones);
        TVI_TRY(count_small_sums(s, &count));
        if (count >= BLOCK_SHARE * small_sums)
            *block_size = size;
    }
    return TV_OK;
}

/* Overwrites the ones. */
static tv_status look_at_row_sums(surveyor *s, tvi_survey *survey)
{
    const int64_t rows = tv_layout_global_rows(s->a->row_layout);
    double count = 0, largest = 0;
    TVI_TRY(count_small_sums(s, &count));
    TVI_TRY(tvi_global_amax(&s->run, &s->scratch, &largest));
    survey->has_zero_row_sums = largest <= ZERO_SUM_EPSILONS * tvk_epsilon(s->a->type);
    survey->is_elliptic = count >= ELLIPTIC_SHARE * (double)rows;
    const bool may_be_system = survey->is_elliptic && survey->entries >= SYSTEM_ROW_LENGTH * rows;
    return s->wants_block_size && may_be_system ? find_block_size(s, count, &survey->block_size)
                                                : TV_OK;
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
    tvi_take_row_norms(s->a, &s->run, &s->ones, &s->norms);
    if (tvi_needs_row_weights(&solver->rows, solver->matrix))
        TVI_TRY(
            tvi_weigh_rows(call, &solver->rows, solver->matrix, &s->run, &s->norms, &s->scratch));
    survey->has_mixed_units = solver->rows.inverse_norms != NULL;
    TVI_TRY(look_at_row_sums(s, survey));
    return look_at_diagonal(s, survey);
}

tv_status tvi_survey_matrix(const char *call, tv_solver *solver, bool wants_block_size,
                            tvi_survey *survey)
{
    TVI_TRACE("survey");
    const tvi_linop a = tvi_matrix_operator(solver->matrix);
    *survey = (tvi_survey){.is_stored = a.ops->diagonal != NULL,
                           .entries = tv_matrix_nonzeros(solver->matrix),
                           .block_size = 1};
    surveyor s = {.a = &a, .run = tvi_run_for(&a), .wants_block_size = wants_block_size};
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
