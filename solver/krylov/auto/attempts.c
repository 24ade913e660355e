#include "solver/krylov/auto/attempts.h"

#include <stdio.h>
#include <string.h>

#include "solver/krylov/judge.h"
#include "solver/preconditioners/lu/lu.h"

/* A residual is mere rounding up to this many epsilons of the sum of its terms' moduli, unless x is
 * so large that this is more than that share of b. */
static const double ROUNDING_EPSILONS = 2, MOST_ROUNDING = 1e-2;

static tvi_attempt *add(tvi_attempts *attempts, tvi_rung rung, tv_status status, const char *ending)
{
    tvi_attempt *attempt = &attempts->list[attempts->count++];
    *attempt = (tvi_attempt){
        .rung = rung,
        .told = {.method = rung.method, .preconditioner = rung.preconditioner, .status = status}};
    (void)snprintf(attempt->told.reason, sizeof attempt->told.reason, "%s%s", rung.reason,
                   rung.uses_constants ? "; the constants are its null space" : "");
    (void)snprintf(attempt->told.ending, sizeof attempt->told.ending, "%s", ending);
    return attempt;
}

void tvi_note_refusal(tvi_attempts *attempts, tvi_rung rung, tv_status status)
{
    const char *message = tv_last_error(), *after_call = strstr(message, ": ");
    if (after_call && strncmp(message, "tv_", 3) == 0)
        message = after_call + 2;
    add(attempts, rung, status, message)->told.residual = NAN;
}

/* The first column that is unsolved, or -1. */
static int64_t first_unsolved(const tv_solver *solver)
{
    for (int64_t j = 0; j < solver->result_count; ++j)
        if (solver->results[j].outcome != TV_OUTCOME_CONVERGED)
            return j;
    return -1;
}

static bool is_at_rounding(const tv_solver *solver, const tvi_progress *column)
{
    const double share = ROUNDING_EPSILONS * tvk_epsilon(solver->a.type);
    const tvi_measures *measured = &column->measured;
    return measured->r <= share * measured->terms &&
           measured->weighted_r <= share * measured->weighted_terms &&
           column->result.residual <= MOST_ROUNDING;
}

static bool is_beyond_help(const tv_solver *solver, const tvi_progress *column)
{
    return solver->run.stopped || column->result.outcome == TV_OUTCOME_STOPPED ||
           !isfinite(column->first_residual) ||
           tvi_all_iterations(column) >= solver->max_iterations;
}

static void note_column(tvi_attempt *attempt, const tv_solver *solver, const tvi_progress *column)
{
    attempt->told.iterations = tvk_max(attempt->told.iterations,
                                       tvi_all_iterations(column) - column->inherited_iterations);
    attempt->told.residual = tvi_worse_residual(attempt->told.residual, column->result.residual);
    if (column->result.outcome == TV_OUTCOME_CONVERGED)
        return;
    attempt->is_final &= is_beyond_help(solver, column);
    attempt->is_at_rounding &= is_at_rounding(solver, column);
    attempt->was_slow |= column->is_slow;
    attempt->halvings =
        fmin(attempt->halvings, logb(column->trail.start.residual / tvi_trail_residual(column)));
}

tvi_attempt *tvi_note_attempt(tvi_attempts *attempts, tvi_rung rung, const tv_solver *solver)
{
    const int64_t unsolved = first_unsolved(solver);
    tvi_attempt *attempt = NULL;
    if (unsolved < 0)
        attempt = add(attempts, rung, TV_OK, "converged");
    else
        attempt = add(attempts, rung, TV_ERROR_CONVERGENCE,
                      solver->progress[unsolved].is_slow
                          ? "was too slow"
                          : tvi_what_happened(solver->results[unsolved].outcome));
    attempt->is_final = attempt->is_at_rounding = true;
    attempt->halvings = INFINITY;
    for (int64_t j = 0; j < solver->result_count; ++j)
        note_column(attempt, solver, &solver->progress[j]);
    if (solver->precond->ops == &tvi_lu_ops && solver->precond->matrix == solver->matrix) {
        const tvi_lu *lu = tvi_lu_of(solver->precond);
        attempt->had_complete_factors = lu->is_complete && !solver->method->needs_hermitian;
        attempt->found_singular = lu->is_singular;
    }
    if (unsolved < 0 && attempt->found_singular)
        (void)snprintf(attempt->told.ending, sizeof attempt->told.ending,
                       "converged to one of a singular matrix's many solutions");
    return attempt;
}

double tvi_missed_tolerance(const tv_solver *solver)
{
    return tvi_tolerance_of(solver, &solver->progress[first_unsolved(solver)]);
}

/* What the attempts show together, or NULL if the latest one's own explanation says more. */
static const char *common_cause(const tvi_attempts *attempts, const tvi_ladder *ladder,
                                const tv_solver *solver)
{
    tvi_attempt any = {0};
    for (const tvi_attempt *a = attempts->list; a < attempts->list + attempts->count; ++a) {
        any.found_singular |= a->found_singular;
        any.has_solved_complement |= a->has_solved_complement;
        any.had_complete_factors |= a->had_complete_factors;
        if (a->told.status == TV_ERROR_CONVERGENCE) {
            any.is_final = a->is_final;
            any.is_at_rounding = a->is_at_rounding;
        }
    }
    const tvi_terms terms = ladder->terms;
    if (any.has_solved_complement)
        return "the matrix is singular, since its rows sum to zero, and b has a part that no x can "
               "give; fix the value of one unknown, or remove that part, which is the mean of b, "
               "or give the constants as its null space";
    if (any.is_final)
        return NULL;
    if (any.is_at_rounding && !any.found_singular)
        return tvi_precision_cause(solver);
    if (ladder->survey.has_zero_row_sums && !terms.has_null_space && !any.had_complete_factors)
        return NULL;
    if (any.found_singular)
        return "the matrix is singular, since its LU factors have a zero pivot, and b has a part "
               "that no x can give; look for a missing boundary condition or a repeated equation";
    if (any.had_complete_factors && solver->results[first_unsolved(solver)].residual >= 1)
        return "even LU factors do not lower the residual, so x overflows or underflows its type, "
               "or the matrix is singular; scale b, or look for a missing boundary condition";
    if (any.had_complete_factors)
        return "the matrix is singular to this precision, since even its LU factors do not solve "
               "it; look for a missing boundary condition or a repeated equation";
    if (terms.method != TV_METHOD_AUTO || terms.preconditioner != TV_PRECONDITIONER_AUTO ||
        !ladder->survey.is_stored)
        return NULL;
    if (terms.is_reproducible)
        return "the matrix is singular, or needs a factorisation";
    if (!TV_HAVE_SUPERLU)
        return "the matrix is singular, or needs the preconditioner lu; build tallvec with SuperLU";
    return "the matrix is singular, or ill-conditioned and too large for complete LU factors; it "
           "needs a preconditioner that is made for its equations";
}

static bool is_first_of_its_pair(const tvi_attempts *attempts, int number)
{
    const tvi_rung rung = attempts->list[number].rung;
    for (const tvi_attempt *a = attempts->list; a < attempts->list + number; ++a)
        if (a->rung.method == rung.method && a->rung.preconditioner == rung.preconditioner)
            return false;
    return true;
}

static void name_pair(const char *before, tvi_rung rung, tvi_terms terms)
{
    tvi_set_error("%s%s %s", tv_last_error(), before, tv_method_name(rung.method));
    if (terms.preconditioner == TV_PRECONDITIONER_AUTO)
        tvi_set_error("%s with %s", tv_last_error(), tv_preconditioner_name(rung.preconditioner));
}

tv_status tvi_explain_attempts(const tvi_attempts *attempts, const tvi_ladder *ladder,
                               const tv_solver *solver, const char *explanation, double tolerance)
{
    const char *cause = common_cause(attempts, ladder, solver);
    if (cause)
        tvi_state_failure(solver, first_unsolved(solver), tolerance, "did not converge", cause);
    else
        tvi_set_error("%s", explanation);
    for (int k = 0; k < attempts->count && attempts->count > 1; ++k)
        if (is_first_of_its_pair(attempts, k))
            name_pair(k == 0 ? "; it tried" : ",", attempts->list[k].rung, ladder->terms);
    if (attempts->count > 1 && ladder->terms.is_reproducible && ladder->survey.is_stored &&
        ladder->terms.preconditioner == TV_PRECONDITIONER_AUTO)
        tvi_set_error("%s, but not ilu or lu, which the reproducible mode leaves out",
                      tv_last_error());
    return TV_ERROR_CONVERGENCE;
}
