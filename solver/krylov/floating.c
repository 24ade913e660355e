#include "solver/krylov/floating.h"

#include "solver/krylov/judge.h"

/* A row's sum, as a share of its norm, and the asymmetry count as zero up to so many epsilons. */
enum { ZERO_SUM_EPSILONS = 4, SYMMETRY_EPSILONS = 100 };

/* Sums that small can still cancel a mean, with a huge x. But if the mean is this many times the
 * tolerance, the rounding of A x is then above the tolerance too. */
static const double FAR_ABOVE_TOLERANCE = 30;

/* The share of the column of b that is constant; or 0, unless the rows sum to zero. */
static tv_status measure_lost_share(tv_solver *solver, int64_t column, const tv_multivec *vectors,
                                    double *share)
{
    tvi_run *run = &solver->run;
    tv_multivec ones = tvi_column_range(vectors, 0, 1), norms = tvi_column_range(vectors, 1, 1);
    tv_multivec sums = tvi_column_range(vectors, 2, 1);
    tvi_take_row_norms(&solver->a, run, &ones, &norms);
    tvi_apply(&solver->a, run, &ones, &sums);
    TVI_THEN(run->status, tv_divide(tv_real(1), &sums, &norms, &sums));
    double largest = 0;
    TVI_TRY(tvi_global_amax(run, &sums, &largest));
    if (!(largest <= ZERO_SUM_EPSILONS * tvk_epsilon(solver->a.type)))
        return TV_OK;

    const tv_multivec b = tvi_column_range(solver->b, column, 1);
    const double rows = (double)tv_layout_global_rows(solver->a.row_layout);
    TVI_TRY(tvi_global_dots(run, 1, &(tvi_pair){&ones, &b}));
    const double constant_part = tvi_modulus(tvi_dot_at(run, 0)) / sqrt(rows);
    *share = isfinite(constant_part) ? constant_part / solver->progress[column].b_norm : 0;
    return TV_OK;
}

bool tvi_mean_is_out_of_reach(tv_solver *solver, int64_t column)
{
    if (!solver->a.ops->multiply_moduli || solver->null_space ||
        tvi_is_asymmetric(solver, SYMMETRY_EPSILONS * tvk_epsilon(solver->a.type)))
        return false;
    tvi_run *run = &solver->run;
    tv_multivec *vectors = NULL;
    double share = 0;
    TVI_THEN(run->status, tvi_vector_for(&solver->a, 3, &vectors));
    tv_status status = tvi_agree(run->comm, run->status);
    TVI_THEN(status, measure_lost_share(solver, column, vectors, &share));
    tv_multivec_free(vectors);
    run->status = status;
    return share > FAR_ABOVE_TOLERANCE * tvi_tolerance_of(solver, &solver->progress[column]);
}
