/* What all methods share: recompute the residual, judge each column by it, and run the method on
 * those that remain. */
#include <math.h>

#include "solver/krylov/steps.h"

/* A column has stagnated after this many runs in a row that each left more than that share of its
 * best residual. A run that was cut short need gain far less: GMRES may converge that slowly. */
enum { MAX_VAIN_RUNS = 3 };
static const double VAIN_SHARE = 0.9, VAIN_SHARE_IF_CUT_SHORT = 0.9999;

enum { REHEARSED_ITERATIONS = 2 };

/* r = b - A x, and its norms. */
static tv_status recompute_residual(tv_solver *solver, const tv_multivec *b, const tv_multivec *x)
{
    TVI_TRACE("residual");
    tvi_multiply(solver, x, solver->r);
    TVI_STEP(solver, tv_axpby(tv_real(1), b, tv_real(-1), solver->r));
    return tvi_global_norms(solver, 0, solver->r);
}

/* Takes the norms of b from the latest reduction. */
static void begin_columns(tv_solver *solver, tv_multivec *x)
{
    for (int64_t j = 0; j < x->columns; ++j) {
        solver->progress[j] = (tvi_progress){.result.outcome = TV_OUTCOME_MAX_ITERATIONS,
                                             .active = true,
                                             .b_norm = tvi_norm_at(solver, j),
                                             .best_r_norm = INFINITY};
        tv_multivec column = tvi_column_range(x, j, 1);
        if (solver->progress[j].b_norm == 0)
            TVI_STEP(solver, tv_fill(tv_real(0), &column));
    }
}

bool tvi_has_drifted(const tvi_progress *column)
{
    return column->estimate <= column->goal || column->estimate < VAIN_SHARE * column->r_norm;
}

/* Whether the column goes on from this residual. If not, its outcome is final. */
static bool goes_on(const tv_solver *solver, tvi_progress *column, double r_norm)
{
    tv_result *result = &column->result;
    column->r_norm = r_norm;
    result->residual = r_norm == 0 ? 0 : r_norm / column->b_norm;
    column->flattered |= result->iterations > 0 && column->estimate <= column->goal;
    const double share = tvi_has_drifted(column) ? VAIN_SHARE : VAIN_SHARE_IF_CUT_SHORT;
    column->vain_runs = r_norm > share * column->best_r_norm ? column->vain_runs + 1 : 0;
    column->best_r_norm = fmin(column->best_r_norm, r_norm);

    if (!isfinite(r_norm) || !isfinite(column->b_norm))
        result->outcome = TV_OUTCOME_NOT_FINITE;
    else if (result->residual <= solver->tolerance)
        result->outcome = TV_OUTCOME_CONVERGED;
    else if (result->outcome != TV_OUTCOME_MAX_ITERATIONS ||
             result->iterations >= solver->max_iterations)
        return false;
    else if (column->vain_runs >= MAX_VAIN_RUNS && solver->tolerance > 0)
        result->outcome = TV_OUTCOME_STAGNATED;
    return result->outcome == TV_OUTCOME_MAX_ITERATIONS;
}

/* A run that follows a miss aims lower, since the estimate is known to flatter. And none goes on
 * until the estimate underflows, as it would with no tolerance. */
static double next_goal(const tv_solver *solver, const tvi_progress *column)
{
    const double epsilon = tvk_epsilon(solver->r->type);
    const double share = column->flattered ? 0.5 : 1;
    return fmax(share * solver->tolerance * column->b_norm, epsilon * epsilon * column->r_norm);
}

/* Takes the norms of r from the latest reduction. Whether any column goes on. */
static bool judge_columns(tv_solver *solver, bool first)
{
    bool any = false;
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        if (!column->active)
            continue;
        column->active = goes_on(solver, column, tvi_norm_at(solver, j));
        if (column->active)
            column->goal = next_goal(solver, column);
        any = any || column->active;
        if (first)
            tvi_solver_report(solver, j, 0, column->r_norm);
    }
    return any;
}

/* An x that has outgrown its type shows in its residual. It goes back to where the run began. */
static tv_status take_back_overflows(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    bool any = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        if (!solver->progress[j].active || isfinite(tvi_norm_at(solver, j)))
            continue;
        const tv_multivec old = tvi_column_range(solver->old_x, j, 1);
        tv_multivec column = tvi_column_range(x, j, 1);
        TVI_STEP(solver, tv_copy(&old, &column));
        solver->progress[j].result.outcome = TV_OUTCOME_NOT_FINITE;
        any = true;
    }
    return any ? recompute_residual(solver, b, x) : TV_OK;
}

static tv_status check_system(const char *call, const tv_solver *solver, const tv_multivec *b,
                              const tv_multivec *x)
{
    TVI_TRY(tvi_matrix_check_operand(call, solver->a, "b", b));
    TVI_TRY(tvi_check_alike(call, "x", x, "b", b));
    return tvi_check_apart(call, "b", b, "x", x);
}

/* A run's failure may be this rank's alone or known to all, so all go on to the residual, whose
 * reduction tells them. */
static void run_method(tv_solver *solver, tv_multivec *x)
{
    TVI_TRACE("iterations");
    if (solver->old_x)
        TVI_STEP(solver, tv_copy(x, solver->old_x));
    const tv_status status = solver->method->run(solver, x);
    if (status != TV_OK)
        solver->status = status;
}

static tv_status solve(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    solver->has_results = false;
    TVI_TRY(tvi_global_norms(solver, 0, b));
    begin_columns(solver, x);
    TVI_TRY(recompute_residual(solver, b, x));
    for (bool first = true; judge_columns(solver, first); first = false) {
        run_method(solver, x);
        TVI_TRY(recompute_residual(solver, b, x));
        if (solver->old_x)
            TVI_TRY(take_back_overflows(solver, b, x));
    }
    return TV_OK;
}

tv_status tv_solve(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    TVI_TRY(tvi_solver_prepare(__func__, solver, check_system(__func__, solver, b, x),
                               tv_multivec_columns(b)));
    TVI_TRY(solve(solver, b, x));
    solver->has_results = true;
    for (int64_t j = 0; j < x->columns; ++j)
        if (solver->progress[j].result.outcome != TV_OUTCOME_CONVERGED)
            return tvi_solver_explain(solver, b, x, j);
    return TV_OK;
}

static tv_status make_random_system(const tv_solver *solver, tv_multivec **b, tv_multivec **x)
{
    TVI_TRY(tvi_work_vector(solver, b));
    TVI_TRY(tvi_work_vector(solver, x));
    return tv_fill_random(0, tv_layout_first_row(solver->a->layout), *b);
}

/* A short solve loads the kernels, sizes the scratch memory and opens the halo's connections. */
static tv_status rehearse(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    const int64_t max_iterations = solver->max_iterations;
    tv_monitor *monitor = solver->monitor;
    solver->max_iterations = REHEARSED_ITERATIONS;
    solver->monitor = NULL;
    const tv_status status = solve(solver, b, x);
    solver->max_iterations = max_iterations;
    solver->monitor = monitor;
    return status;
}

tv_status tv_solver_prepare(tv_solver *solver, int64_t columns)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(solver);
    TVI_TRY(tvi_solver_prepare(__func__, solver, tvi_check_count(__func__, "columns", columns),
                               columns));
    tv_multivec *b = NULL, *x = NULL;
    tv_status status = tvi_agree(solver->comm, make_random_system(solver, &b, &x));
    if (status == TV_OK)
        status = rehearse(solver, b, x);
    tv_multivec_free(b);
    tv_multivec_free(x);
    return status;
}
