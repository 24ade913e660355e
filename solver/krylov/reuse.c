#include "solver/krylov/reuse.h"

#include "solver/krylov/judge.h"

/* A trial allows this many times the iterations of a new preconditioner, and a few more. */
static const double ALLOWED_GROWTH = 1.5;
enum { SPARE_ITERATIONS = 3 };

/* Until a pace has been measured: 20 iterations for eight digits. */
static const double USUAL_PACE = 0.75;

/* How often the first residual must be halved. A few count as at least this many, since the first
 * iterations say little of the pace. The exponent is exact, as a logarithm would not be. */
static int halvings_needed(const tv_solver *solver, const tvi_progress *column)
{
    enum { FEWEST = 3, MOST = 200 };
    const double ratio = column->first_residual / tvi_tolerance_of(solver, column);
    return ilogb(fmin(fmax(ratio, ldexp(1, FEWEST)), ldexp(1, MOST)));
}

void tvi_limit_trial(tv_solver *solver)
{
    const double pace = solver->pace > 0 ? solver->pace : USUAL_PACE;
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        const double allowed = ALLOWED_GROWTH * pace * halvings_needed(solver, column);
        column->last_iteration =
            tvk_min(column->last_iteration, (int64_t)allowed + SPARE_ITERATIONS);
    }
}

static bool is_unsolved(const tvi_progress *column)
{
    return column->result.outcome != TV_OUTCOME_CONVERGED;
}

bool tvi_end_trial(tv_solver *solver)
{
    bool has_failed = false;
    for (int64_t j = 0; j < solver->r->columns; ++j)
        has_failed |= is_unsolved(&solver->progress[j]);
    solver->is_trial = false;
    if (!has_failed || solver->run.stopped)
        return false;
    tvi_precond_start_anew(solver->precond);
    return true;
}

bool tvi_may_resume(const tv_solver *solver)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        const tvi_progress *column = &solver->progress[j];
        if (is_unsolved(column) && tvi_all_iterations(column) < solver->max_iterations)
            return true;
    }
    return false;
}

/* Recovery repeats a solve from its first guess, which it cannot do with a preconditioner that is
 * gone. So the better of x and the first guess becomes the first guess of a new solve. */
tv_status tvi_resume(const char *call, tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    TVI_TRY(tvi_recover(solver, b, x, false));
    TVI_TRY(tvi_refresh_operators(call, solver, x->columns));
    TVI_THEN(solver->run.status, tv_copy(x, solver->first_guess));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->earlier_iterations += column->result.iterations;
        column->result.iterations = 0;
        column->last_iteration = solver->max_iterations - column->earlier_iterations;
    }
    solver->is_silent = false;
    solver->has_resumed = true;
    return TV_OK;
}

void tvi_note_pace(tv_solver *solver)
{
    double slowest = 0;
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        const tvi_progress *column = &solver->progress[j];
        if (!is_unsolved(column))
            slowest =
                fmax(slowest, (double)column->result.iterations / halvings_needed(solver, column));
    }
    if (slowest > 0 && !solver->precond->has_reused)
        solver->pace = slowest;
}
