/* The message of a solve that has failed: what happened, the likely cause, and a remedy. */
#include <stdio.h>
#include <string.h>

#include "solver/krylov/judge.h"

/* Files often have six digits, so a row sum this small a share of its row counts as zero. */
static const double ZERO_SUM = 1e-6;

/* After so many iterations, a residual that no longer falls is not just slow to start. */
enum { LONG_SOLVE = 1000 };

/* Whether A takes a constant vector to nothing, as that of a pure Neumann problem does. */
static tv_status find_zero_row_sums(tv_solver *solver, bool *found)
{
    tvi_run *run = &solver->run;
    tv_multivec v = tvi_column_range(solver->first_guess, 0, 1),
                product = tvi_column_range(solver->r, 0, 1);
    TVI_THEN(run->status, tv_fill(tv_real(1), &v));
    tvi_apply(&solver->a, run, &v, &product);
    TVI_TRY(tvi_global_norms(run, 0, &product));
    const double of_ones = tvi_norm_at(run, 0);
    TVI_THEN(run->status, tv_fill_random(0, tv_layout_first_row(solver->a.row_layout), &v));
    tvi_apply(&solver->a, run, &v, &product);
    TVI_TRY(tvi_global_norms(run, 0, &product));
    *found = of_ones < ZERO_SUM * tvi_norm_at(run, 0) && isfinite(tvi_norm_at(run, 0));
    return TV_OK;
}

const char *tvi_what_happened(tv_outcome outcome)
{
    switch (outcome) {
    case TV_OUTCOME_STAGNATED:
        return "stagnated";
    case TV_OUTCOME_BREAKDOWN:
        return "broke down";
    case TV_OUTCOME_NOT_FINITE:
        return "met NaN or Inf";
    case TV_OUTCOME_DIVERGED:
        return "diverged";
    case TV_OUTCOME_STOPPED:
        return "was stopped";
    default:
        return "reached the maximum of iterations";
    }
}

/* What needs no look at the matrix, or NULL. */
static const char *plain_cause(const tvi_progress *column)
{
    if (!isfinite(column->b_norm))
        return "the right-hand side is not finite; check how it is computed";
    if (!isfinite(column->first_residual))
        return "the matrix or the first guess is not finite, or their product overflows; check "
               "both, or start from zero";
    if (column->result.outcome == TV_OUTCOME_STOPPED)
        return "the caller asked for that; solve again from this x to go on";
    return NULL;
}

const char *tvi_precision_cause(const tv_solver *solver)
{
    return tvk_is_single(solver->a.type)
               ? "the tolerance is beyond what this precision can reach for this matrix, which may "
                 "be singular; raise the tolerance, or use double precision"
               : "the tolerance is beyond what this precision can reach for this matrix, which may "
                 "be singular; raise the tolerance to the residual that was reached";
}

/* Whether the residual has halved in the second half of a solve that was cut short. */
static bool was_converging(const tvi_progress *column)
{
    const int64_t latest_gain = tvi_trail_best(&column->trail).iteration;
    return column->result.outcome == TV_OUTCOME_MAX_ITERATIONS &&
           2 * latest_gain >= column->result.iterations;
}

static const char *cause_of_running_out(const tv_solver *solver, const tvi_progress *column)
{
    if (column->result.iterations >= LONG_SOLVE && !was_converging(column))
        return solver->method->minimises_residual
                   ? "the residual has all but ceased to fall, so the matrix is singular or "
                     "ill-conditioned; try another preconditioner, or a longer restart"
                   : "the residual has all but ceased to fall, so the matrix is singular or "
                     "ill-conditioned; try another preconditioner, or another method";
    return solver->method->minimises_residual
               ? "more iterations, a longer restart or another preconditioner may help"
               : "more iterations or another preconditioner may help";
}

static const char *cause_by_outcome(const tv_solver *solver, const tvi_progress *column)
{
    switch (column->result.outcome) {
    case TV_OUTCOME_STAGNATED:
        if (column->estimate_was_low && column->result.residual >= 1)
            return "no x has lowered the residual, so the matrix is singular, or x underflows; "
                   "check the matrix, or scale b up";
        return column->estimate_was_low ? tvi_precision_cause(solver)
                                        : solver->method->on_stagnation;
    case TV_OUTCOME_BREAKDOWN:
        return solver->method->on_breakdown;
    case TV_OUTCOME_NOT_FINITE:
        return tvi_has_unversioned_operator(solver)
                   ? "the caller's function gives them, or the iterates overflow; check that "
                     "function, or scale b down"
                   : "the iterates overflow, so the matrix is singular, or x is too large "
                     "for its type; check the matrix, or scale b down";
    case TV_OUTCOME_DIVERGED:
        return "the residual grows, so the matrix is singular, or the method or its preconditioner "
               "does not suit it; try GMRES, whose residual cannot grow, or another preconditioner";
    default:
        return cause_of_running_out(solver, column);
    }
}

static bool suffers_from_units(const tv_precond *m)
{
    return tvi_is_identity(m) || tvi_precond_number(m) == TV_PRECONDITIONER_AMG;
}

/* It looks at the matrix, and so is collective as a step. */
static const char *likely_cause(tv_solver *solver, const tvi_progress *column, bool has_zero_sums)
{
    const double epsilon = tvk_epsilon(solver->a.type);
    const bool is_at_rounding = column->result.residual < 100 * epsilon;
    if (solver->method->needs_hermitian && tvi_is_asymmetric(solver, sqrt(epsilon)))
        return tvk_is_complex(solver->a.type)
                   ? "the matrix is not Hermitian, as this method needs; use BiCGStab or GMRES"
                   : "the matrix is not symmetric, as this method needs; use BiCGStab or GMRES";
    const bool is_stuck = column->singular || (!was_converging(column) && !is_at_rounding);
    if (has_zero_sums && !solver->null_space && is_stuck)
        return "the matrix is singular or nearly so, since its rows sum to zero within six digits, "
               "and b has a part that is out of reach; fix the value of one unknown, or remove "
               "that part, which for a symmetric matrix is the mean of b, or give the constants "
               "as its null space";
    if (solver->rows.inverse_norms && suffers_from_units(solver->precond))
        return "the unknowns have very different units; use the preconditioner jacobi, or divide "
               "the rows and columns by the roots of the diagonal";
    if (column->singular)
        return "the matrix is singular to this precision, and b has a part that no x can give; "
               "look for a missing boundary condition or a repeated equation";
    if (!column->indefinite)
        return cause_by_outcome(solver, column);
    if (solver->precond->ops->is_scaling)
        return "the matrix is indefinite or singular, and this method needs a definite one; use "
               "MINRES or GMRES";
    return "the matrix or the preconditioner is indefinite or singular, and this method needs "
           "definite ones; use GMRES";
}

/* Where a simple preconditioner is merely too weak, multigrid is the one to try. */
static const char *multigrid_advice(const tv_solver *solver, tv_outcome outcome, const char *cause)
{
    const int kind = tvi_precond_number(solver->precond);
    const bool is_simple = kind >= 0 && kind != TV_PRECONDITIONER_AMG;
    const bool is_slow = outcome == TV_OUTCOME_MAX_ITERATIONS || outcome == TV_OUTCOME_STAGNATED;
    if (!is_simple || !is_slow || !solver->a.ops->multiply_moduli ||
        !strstr(cause, "another preconditioner"))
        return "";
    return "; multigrid (\"amg\") suits diffusion, elasticity and the like";
}

static const char *why_not_enough(const tv_solver *solver, const tvi_progress *column)
{
    return tvi_is_small(solver, column) && solver->rows.weights
               ? "a few heavy rows make that residual small, but the others are not solved; "
               : "";
}

typedef struct subject {
    char text[80];
} subject;

static subject subject_for(const tv_solver *solver, int64_t column)
{
    subject which = {"the solve"};
    if (solver->result_count > 1)
        (void)snprintf(which.text, sizeof which.text, "right-hand side %" PRId64 " of %" PRId64,
                       column + 1, solver->result_count);
    return which;
}

void tvi_state_failure(const tv_solver *solver, int64_t column, double tolerance, const char *verb,
                       const char *cause)
{
    const tv_result result = solver->results[column];
    const subject which = subject_for(solver, column);
    tvi_set_error("tv_solve: %s %s, at iteration %" PRId64 " with a relative residual of %.3g "
                  "(tolerance %.3g): %s",
                  which.text, verb, result.iterations, result.residual, tolerance, cause);
}

tv_status tvi_solver_explain(tv_solver *solver, int64_t column)
{
    const tvi_progress *failed = &solver->progress[column];
    const tv_result result = solver->results[column];
    const subject which = subject_for(solver, column);
    if (tvi_has_no_tolerance(solver) && result.outcome == TV_OUTCOME_MAX_ITERATIONS)
        return TVI_FAIL(
            TV_ERROR_CONVERGENCE,
            "tv_solve: %s ran the %" PRId64 " iteration%s asked for, since the tolerance "
            "is 0, and left a relative residual of %.3g",
            which.text, result.iterations, result.iterations == 1 ? "" : "s", result.residual);

    const char *cause = plain_cause(failed);
    if (!cause) {
        bool has_zero_sums = false;
        TVI_TRY(find_zero_row_sums(solver, &has_zero_sums));
        cause = likely_cause(solver, failed, has_zero_sums);
        TVI_TRY(solver->run.status);
    }
    tvi_state_failure(solver, column, tvi_tolerance_of(solver, failed),
                      tvi_what_happened(result.outcome), why_not_enough(solver, failed));
    return TVI_FAIL(TV_ERROR_CONVERGENCE, "%s%s%s", tv_last_error(), cause,
                    multigrid_advice(solver, result.outcome, cause));
}
