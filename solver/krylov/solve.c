/* A solve: run the method on the columns that need it, and judge them, until none does. */
#include <stdio.h>

#include "solver/krylov/auto/choice.h"
#include "solver/krylov/judge.h"
#include "solver/krylov/null_space.h"
#include "solver/krylov/reuse.h"

enum { WARM_UP_ITERATIONS = 2 };

/* That of a column whose solve is stopped before it has begun. */
static const tv_result NO_RESULT = {.residual = NAN, .outcome = TV_OUTCOME_STOPPED};

/* Columns wait for their kind of run, so that none takes another course for having company. */
static tvi_run_kind next_run(const tv_solver *solver)
{
    tvi_run_kind kind = TVI_NO_RUN;
    for (int64_t j = 0; j < solver->r->columns; ++j)
        if (solver->progress[j].next_run < kind)
            kind = solver->progress[j].next_run;
    return kind;
}

static bool all_are_at_last_iteration(const tv_solver *solver)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        const tvi_progress *column = &solver->progress[j];
        if (column->active && column->result.iterations < column->last_iteration)
            return false;
    }
    return true;
}

/* A run's failure may be this rank's alone or known to all, so all go on to the residual, whose
 * reduction tells them. */
static void run_method(tv_solver *solver, tv_multivec *x)
{
    TVI_TRACE("iterations");
    const tv_status status = solver->method->run(solver, x);
    if (status != TV_OK)
        solver->run.status = status;
}

tv_status tvi_iterate_columns(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    solver->b = b;
    TVI_TRY(tvi_begin_columns(solver, b, x));
    if (solver->is_inner)
        tvi_measure_zero(solver, b);
    else
        TVI_TRY(tvi_measure(solver, b, x, false));
    tvi_judge_columns(solver, true);
    if (solver->is_trial)
        tvi_limit_trial(solver);
    for (tvi_run_kind kind = next_run(solver); kind != TVI_NO_RUN; kind = next_run(solver)) {
        TVI_TRY(tvi_aim_run(solver, kind, x));
        run_method(solver, x);
        if (solver->is_inner && all_are_at_last_iteration(solver))
            return solver->run.status; /* No one asks for the residual. */
        tvi_return_to_complement(solver, x);
        TVI_TRY(tvi_measure(solver, b, x, false));
        tvi_judge_columns(solver, false);
    }
    return solver->is_inner ? solver->run.status : TV_OK;
}

static void begin_solve(tv_solver *solver, int64_t iterations, bool is_inner, bool is_silent)
{
    solver->is_inner = is_inner;
    solver->is_silent = is_silent;
    solver->is_trial = solver->has_resumed = false;
    for (int64_t j = 0; j < solver->r->columns; ++j)
        solver->progress[j] = (tvi_progress){
            .result = NO_RESULT, .first_residual = NAN, .last_iteration = iterations};
}

tv_status tvi_solve_inner(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    solver->run.asks_to_stop = false;
    begin_solve(solver, solver->max_iterations, true, false);
    TVI_THEN(solver->run.status, tv_fill(tv_real(0), x));
    return tvi_iterate_columns(solver, tvi_consistent_part(solver, b), x);
}

static void keep_results(tv_solver *solver)
{
    solver->has_results = true;
    solver->result_count = solver->r->columns;
    for (int64_t j = 0; j < solver->result_count; ++j) {
        solver->results[j] = solver->progress[j].result;
        solver->results[j].iterations = tvi_all_iterations(&solver->progress[j]);
    }
}

/* A function of the caller's has ended the solve with TV_ERROR_CONVERGENCE, which promises results.
 * If that is the operator, and it fails again, the residuals stay NaN. */
static tv_status end_stopped_solve(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    char message[TVI_MESSAGE_BYTES];
    (void)snprintf(message, sizeof message, "%s", tv_last_error());
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        if (column->next_run != TVI_NO_RUN) {
            column->result.outcome = TV_OUTCOME_STOPPED;
            column->result.residual = NAN;
        }
    }
    solver->run.status = TV_OK;
    const tv_status status = tvi_recover(solver, b, x, false);
    if (status != TV_OK && status != TV_ERROR_CONVERGENCE)
        return status;
    keep_results(solver);
    return TVI_FAIL(TV_ERROR_CONVERGENCE, "%s", message);
}

/* The same in the set-up, where a preconditioner may call the operator. x is as it was. */
static tv_status end_stopped_set_up(tv_solver *solver, int64_t columns)
{
    TVI_TRY(tvi_agree(solver->run.comm, tvi_solver_reserve_results(solver, columns)));
    solver->has_results = true;
    solver->result_count = columns;
    for (int64_t j = 0; j < columns; ++j)
        solver->results[j] = NO_RESULT;
    return TV_ERROR_CONVERGENCE;
}

/* A fixed number of steps tells nothing of the preconditioner, so that is no trial. */
static tv_status iterate_and_rebuild(const char *call, tv_solver *solver, const tv_multivec *b,
                                     tv_multivec *x)
{
    solver->is_trial = solver->precond->has_reused && !tvi_has_no_tolerance(solver);
    TVI_TRY(tvi_iterate_columns(solver, b, x));
    const bool has_failed_trial = solver->is_trial && tvi_end_trial(solver);
    if (has_failed_trial && tvi_may_resume(solver)) {
        TVI_TRY(tvi_resume(call, solver, b, x));
        TVI_TRY(tvi_iterate_columns(solver, b, x));
    }
    tvi_note_pace(solver);
    return TV_OK;
}

static void inherit_counts(tv_solver *solver)
{
    solver->has_resumed = true;
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->inherited_iterations = column->earlier_iterations = solver->results[j].iterations;
        column->last_iteration -= column->inherited_iterations;
    }
}

/* A column that was too slow has not merely been cut short, and so goes back to its best x. */
static void give_up_slow_columns(tv_solver *solver)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->is_slow &= column->result.outcome == TV_OUTCOME_MAX_ITERATIONS;
        if (column->is_slow)
            column->result.outcome = TV_OUTCOME_STAGNATED;
    }
}

tv_status tvi_attempt_solve(const char *call, tv_solver *solver, const tv_multivec *b,
                            tv_multivec *x, bool resumes)
{
    begin_solve(solver, solver->max_iterations, false, false);
    if (resumes)
        inherit_counts(solver);
    const tv_multivec *consistent_b = tvi_consistent_part(solver, b);
    tvi_begin_in_complement(solver, x);
    TVI_THEN(solver->run.status, tv_copy(x, solver->first_guess));
    tv_status status = iterate_and_rebuild(call, solver, consistent_b, x);
    give_up_slow_columns(solver);
    TVI_THEN(status, tvi_recover(solver, consistent_b, x, !solver->run.stopped));
    TVI_THEN(status, tvi_measure_inconsistency(solver, b, x));
    if (status == TV_ERROR_CONVERGENCE)
        return end_stopped_solve(solver, consistent_b, x);
    TVI_TRY(status);
    keep_results(solver);
    for (int64_t j = 0; j < x->columns; ++j)
        if (solver->results[j].outcome != TV_OUTCOME_CONVERGED)
            return tvi_solver_explain(solver, j);
    return TV_OK;
}

tv_status tv_solve(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    tv_status status = tvi_check_operands(__func__, &solver->a, "b", b, "x", x);
    solver->run.asks_to_stop = false;
    status = tvi_solver_prepare(__func__, solver, status, tv_multivec_columns(b));
    if (status == TV_ERROR_CONVERGENCE)
        return end_stopped_set_up(solver, b->columns);
    TVI_TRY(status);
    if (solver->choice)
        return tvi_solve_by_choice(__func__, solver, b, x);
    return tvi_attempt_solve(__func__, solver, b, x, false);
}

static tv_status make_random_system(const tv_solver *solver, tv_multivec **b, tv_multivec **x)
{
    TVI_TRY(tvi_work_vector(solver, b));
    TVI_TRY(tvi_work_vector(solver, x));
    return tv_fill_random(0, tv_layout_first_row(solver->a.row_layout), *b);
}

/* A short solve loads the kernels, sizes the scratch memory and opens the halo's connections. */
tv_status tv_solver_prepare(tv_solver *solver, int64_t columns)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    solver->run.asks_to_stop = false;
    TVI_TRY(tvi_solver_prepare(__func__, solver, tvi_check_count(__func__, "columns", columns),
                               columns));
    tv_multivec *b = NULL, *x = NULL;
    begin_solve(solver, WARM_UP_ITERATIONS, false, true);
    tv_status status = tvi_agree(solver->run.comm, make_random_system(solver, &b, &x));
    TVI_THEN(status, tvi_iterate_columns(solver, b, x));
    tv_multivec_free(b);
    tv_multivec_free(x);
    TVI_TRY(status);

    /* This takes vectors of its own, so a long solve should find it known. */
    if (columns > 0 && solver->method->needs_hermitian && solver->a.version != TVI_UNVERSIONED)
        (void)tvi_is_asymmetric(solver, 0);
    return solver->run.status;
}
