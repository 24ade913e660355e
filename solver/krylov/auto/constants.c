#include "solver/krylov/auto/constants.h"

#include <stdio.h>

#include "solver/krylov/judge.h"
#include "solver/krylov/null_space.h"

tv_status tvi_lend_constants(tv_solver *solver, tvi_rung rung)
{
    if (rung.uses_constants == solver->null_space_is_lent)
        return TV_OK;
    TVI_TRY(rung.uses_constants ? tv_solver_set_constant_null_space(solver)
                                : tv_solver_set_null_space(solver, NULL));
    solver->null_space_is_lent = rung.uses_constants;
    solver->a = tvi_solver_a(solver);
    return TV_OK;
}

/* A solve of no iterations, which leaves the verdicts in solver->progress. */
static tv_status judge_by_own_system(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    tvi_null_space *constants = solver->null_space;
    solver->null_space = NULL;
    solver->a = tvi_solver_a(solver);
    solver->is_silent = true;
    for (int64_t j = 0; j < x->columns; ++j)
        solver->progress[j].last_iteration = 0;
    const tv_status status = tvi_iterate_columns(solver, b, x);
    solver->null_space = constants;
    solver->a = tvi_solver_a(solver);
    return status;
}

static bool is_inconsistent(const tv_solver *solver, int64_t column)
{
    double share = 0;
    return tv_solver_inconsistency(solver, column, &share) == TV_OK &&
           share > tvi_tolerance_of(solver, &solver->progress[column]);
}

tv_status tvi_judge_without_constants(tv_solver *solver, const tv_multivec *b, tv_multivec *x,
                                      tvi_attempt *attempt)
{
    TVI_TRY(judge_by_own_system(solver, b, x));
    tv_attempt *told = &attempt->told;
    attempt->has_solved_complement = told->status == TV_OK;
    told->residual = 0;
    for (int64_t j = 0; j < x->columns; ++j) {
        const tv_result verdict = solver->progress[j].result;
        tv_result *result = &solver->results[j];
        result->residual = verdict.residual;
        told->residual = tvi_worse_residual(told->residual, verdict.residual);
        if (result->outcome != TV_OUTCOME_CONVERGED || verdict.outcome == TV_OUTCOME_CONVERGED)
            continue;
        result->outcome = TV_OUTCOME_STAGNATED;
        attempt->is_final &=
            is_inconsistent(solver, j) || result->iterations >= solver->max_iterations;
        attempt->is_at_rounding = false;
        told->status = TV_ERROR_CONVERGENCE;
        (void)snprintf(told->ending, sizeof told->ending, "solved for all of b but its mean");
    }
    return TV_OK;
}
