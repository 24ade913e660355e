#include "solver/krylov/steps.h"

#include "solver/krylov/floating.h"
#include "spgpu/ops/krylov.h"

/* A residual that stays this far above its least for long is not coming back. */
static const double FAR_ABOVE = 1e3;

/* Beyond this, CG owes nothing to luck either. */
static const double HOPELESS_ASYMMETRY = 1e-3;

enum { ASYMMETRIC_PATIENCE = 100 };

tv_status tvi_work_vector(const tv_solver *solver, tv_multivec **x)
{
    return tvi_vector_for(&solver->a, solver->shape.columns, x);
}

static tv_coef factors(tv_solver *solver)
{
    return TVI_COEF(&solver->run, solver->progress, factor);
}

void tvi_choose_units(tv_solver *solver, int shift)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->unit = column->active ? tvi_unit_near(solver->r->type, column->r_norm, shift) : 0;
    }
}

void tvi_residual_in_units(tv_solver *solver, int shift)
{
    tvi_choose_units(solver, shift);
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->factor = column->active ? 1 / column->unit : 0;
    }
    TVI_THEN(solver->run.status, tv_axpby(factors(solver), solver->r, tv_real(0), solver->r));
}

int tvi_balancing_shift(const tv_solver *solver)
{
    const int most = DBL_MAX_EXP / 4;
    return (int)tvk_max(tvk_min(tvi_run_precond(solver)->exponent / 2, most), -most);
}

/* M x, or in a weighted run M W^-1 x, by way of `scratch`. It is in z, unless it is x itself. */
static const tv_multivec *precondition(tv_solver *solver, const tv_multivec *x,
                                       tv_multivec *scratch, tv_multivec *z)
{
    if (tvi_is_identity(tvi_run_precond(solver)))
        return x;
    if (solver->run_kind == TVI_WEIGHTED_RUN) {
        TVI_THEN(solver->run.status,
                 tv_divide(tv_real(1), x, solver->rows.weights->scaling, scratch));
        x = scratch;
    }
    tvi_apply(&solver->m, &solver->run, x, z);
    return z;
}

const tv_multivec *tvi_multiply_preconditioned(tv_solver *solver, const tv_multivec *x,
                                               tv_multivec *z, tv_multivec *y)
{
    const tv_multivec *preconditioned = precondition(solver, x, y, z);
    tvi_apply(&solver->a, &solver->run, preconditioned, y);
    if (solver->run_kind == TVI_WEIGHTED_RUN)
        tvi_add_scaled(solver->rows.weights, &solver->run, 1, y, 0, y);
    return preconditioned;
}

void tvi_add_in_units(tv_solver *solver, const tv_multivec *y, tv_multivec *x)
{
    for (int64_t j = 0; j < x->columns; ++j)
        solver->progress[j].factor = solver->progress[j].unit;
    TVI_THEN(solver->run.status, tv_axpby(factors(solver), y, tv_real(1), x));
}

void tvi_correct_solution(tv_solver *solver, tv_multivec *y, tv_multivec *x)
{
    tvi_add_in_units(solver, solver->shape.flexible ? y : precondition(solver, y, y, solver->z), x);
}

void tvi_tell_monitor(const tv_solver *solver, int64_t column, double residual)
{
    const int64_t iteration = tvi_all_iterations(&solver->progress[column]);
    if (solver->monitor && !solver->is_silent)
        solver->monitor(solver->monitor_data, column, iteration, residual);
}

/* The test takes several passes, and its answer stays the same, so a column has it only once.
 * Where columns share their directions, ending one so early can make the others break down. */
static bool lacks_solution(tv_solver *solver, int64_t j)
{
    tvi_progress *column = &solver->progress[j];
    if (column->has_tested_mean || solver->method->couples_columns)
        return false;
    column->has_tested_mean = true;
    if (!tvi_mean_is_out_of_reach(solver, j))
        return false;
    column->singular = true;
    return true;
}

/* Residuals may rise for a long time and still converge: CG's by the root of the condition number,
 * and BiCGStab's by far more while a disturbance crosses the grid. So the rules are lenient. */
static bool has_diverged(tv_solver *solver, int64_t j)
{
    tvi_progress *column = &solver->progress[j];
    const double growth = column->estimate / column->lowest.residual;
    const int64_t waited = column->result.iterations - column->lowest.iteration;
    if (growth * tvk_epsilon(solver->a.type) > fmax(solver->rows.spread, 1))
        return true;
    if (solver->method->needs_hermitian) {
        if (growth > FAR_ABOVE && lacks_solution(solver, j))
            return true;
        if (growth <= FAR_ABOVE && waited < ASYMMETRIC_PATIENCE)
            return false;
        return tvi_is_asymmetric(solver, HOPELESS_ASYMMETRY);
    }
    const double rows = (double)tv_layout_global_rows(solver->a.row_layout);
    const double patience = fmin(100 + 10 * sqrt(rows), 2000);
    return (double)(column->result.iterations - column->last_near_lowest) > patience;
}

/* The device may be up to TVK_HISTORY iterations ahead, by a number that depends on the ranks.
 * So the reproducible mode ends a slow column that much later. */
static void check_pace(const tv_solver *solver, tvi_progress *column)
{
    const tvi_patience patience = solver->patience;
    if (patience.pace == 0 || solver->is_silent || column->is_slow)
        return;
    const tvi_mark start = column->trail.start;
    const int64_t iteration = column->result.iterations;
    const double halvings = logb(start.residual / tvi_trail_best(&column->trail).residual);
    const double allowed = (double)patience.grace + (double)patience.pace * halvings;
    const int64_t end = iteration + (solver->shape.reproducible ? TVK_HISTORY : 0);
    column->is_slow =
        end < column->last_iteration &&
        ((double)(iteration - start.iteration) > allowed || iteration >= patience.most);
    if (column->is_slow)
        column->last_iteration = end;
}

bool tvi_count_iteration(tv_solver *solver, int64_t column, double r_norm)
{
    tvi_progress *progress = &solver->progress[column];
    const int64_t iteration = ++progress->result.iterations;
    const double residual = r_norm == 0 ? 0 : r_norm / progress->reference;
    progress->estimate = r_norm;
    tvi_tell_monitor(solver, column, residual);
    if (r_norm <= FAR_ABOVE * progress->lowest.residual)
        progress->last_near_lowest = iteration;
    if (progress->leaves_marks)
        tvi_trail_note(&progress->trail, (tvi_mark){residual, iteration});
    check_pace(solver, progress);
    if (r_norm < progress->lowest.residual) {
        progress->lowest = (tvi_mark){r_norm, iteration};
    } else if (tvi_may_give_up(solver) && has_diverged(solver, column)) {
        progress->result.outcome = TV_OUTCOME_DIVERGED;
        return false;
    }
    return r_norm > progress->goal && iteration < progress->last_iteration && !solver->run.stopped;
}

bool tvi_is_asymmetric(tv_solver *solver, double threshold)
{
    if (solver->asymmetry < 0) {
        const tv_multivec *weights = solver->rows.weights ? solver->rows.weights->scaling : NULL;
        solver->run.status =
            tvi_measure_asymmetry(&solver->a, &solver->run, weights, &solver->asymmetry);
    }
    return solver->asymmetry > threshold;
}
