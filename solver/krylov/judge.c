#include "solver/krylov/judge.h"

#include "cuda/vector/arithmetic.h"

/* A column has stagnated after this many runs in a row that each left more than that share of its
 * least residual. A run that was cut short need gain far less: GMRES may converge that slowly. */
enum { MAX_STALLED_RUNS = 3 };
static const double STALLED_SHARE = 0.9, STALLED_SHARE_IF_CUT_SHORT = 0.9999;

/* A row's residual is mere rounding up to this many epsilons of the sum of its terms' moduli. */
enum { ROUNDING_EPSILONS = 4 };

/* The most that rounding may be of b. */
static const double MOST_ROUNDING = 1e-3;

static double rounding_share(const tv_solver *solver)
{
    return ROUNDING_EPSILONS * tvk_epsilon(solver->a.type);
}

static bool has_rows(const tv_solver *solver)
{
    return solver->a.ops->multiply && !solver->is_inner;
}

static const tv_precond *weights_of(const tv_solver *solver)
{
    return has_rows(solver) ? solver->rows.weights : NULL;
}

double tvi_tolerance_of(const tv_solver *solver, const tvi_progress *column)
{
    return column->b_norm > 0 ? fmax(solver->tolerance, solver->absolute_tolerance / column->b_norm)
                              : solver->tolerance;
}

static bool is_small(const tv_solver *solver, const tvi_progress *column)
{
    return column->result.residual <= tvi_tolerance_of(solver, column);
}

static bool is_small_in_each_row(const tv_solver *solver, const tvi_progress *column,
                                 double allowance)
{
    const tvi_measures *measured = &column->measured;
    const double allowed = allowance * tvi_tolerance_of(solver, column) * column->weighted_b_norm;
    return measured->weighted_r <= fmax(allowed, rounding_share(solver) * measured->weighted_terms);
}

bool tvi_is_lost_in_rounding(const tv_solver *solver, const tvi_progress *column)
{
    const double roundoff = tvk_epsilon(solver->a.type) / 2;
    return !(roundoff * column->measured.terms <=
             MOST_ROUNDING * fmax(column->b_norm, solver->absolute_tolerance));
}

/* Takes the norms of W x by way of solver->spare, which x may be. */
static tv_status take_weighted_norms(tv_solver *solver, const tv_multivec *x)
{
    tvi_add_scaled(solver->rows.weights, &solver->run, 1, x, 0, &solver->spare);
    return tvi_global_norms(&solver->run, 0, &solver->spare);
}

tv_status tvi_begin_columns(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    TVI_TRY(tvi_global_norms(&solver->run, 0, b));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        *column = (tvi_progress){.result.outcome = TV_OUTCOME_MAX_ITERATIONS,
                                 .last_iteration = column->last_iteration,
                                 .active = true,
                                 .b_norm = tvi_norm_at(&solver->run, j),
                                 .plain_trend.least = INFINITY,
                                 .weighted_trend.least = INFINITY};
        tv_multivec x_column = tvi_column_range(x, j, 1);
        if (column->b_norm == 0)
            TVI_THEN(solver->run.status, tv_fill(tv_real(0), &x_column));
    }
    if (!weights_of(solver))
        return TV_OK;
    TVI_TRY(take_weighted_norms(solver, b));
    for (int64_t j = 0; j < x->columns; ++j)
        solver->progress[j].weighted_b_norm = tvi_norm_at(&solver->run, j);
    return TV_OK;
}

/* Stores the latest norms, times `factor`, in one of the active columns' measures. */
static void keep_norms(tv_solver *solver, double factor, size_t field)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        const double norm = tvi_norm_at(&solver->run, j);
        if (column->active)
            *(double *)((char *)&column->measured + field) = norm == 0 ? 0 : factor * norm;
    }
}

static bool any_active(const tv_solver *solver,
                       bool (*holds)(const tv_solver *, const tvi_progress *))
{
    for (int64_t j = 0; j < solver->r->columns; ++j)
        if (solver->progress[j].active && holds(solver, &solver->progress[j]))
            return true;
    return false;
}

/* Between the cycles of an ordinary GMRES, the residual is all that matters. */
static bool needs_its_terms(const tv_solver *solver, const tvi_progress *column)
{
    if (is_small(solver, column) || column->uses_weights)
        return true;
    const bool may_end = column->result.outcome != TV_OUTCOME_MAX_ITERATIONS ||
                         column->plain_trend.stalled_runs + 1 >= MAX_STALLED_RUNS;
    return may_end || (column->result.iterations > 0 &&
                       (!solver->method->minimises_residual || tvi_has_drifted(column)));
}

/* |S| |x| bounds the terms, and mostly suffices for the third test. */
static tv_status measure_terms(tv_solver *solver, const tv_multivec *x, bool exactly)
{
    tvi_run *run = &solver->run;
    if (!exactly && !weights_of(solver)) {
        TVI_TRY(tvi_global_norms(run, 0, x));
        keep_norms(solver, solver->rows.norm, offsetof(tvi_measures, terms));
        if (!any_active(solver, tvi_is_lost_in_rounding))
            return TV_OK;
    }
    tvi_multiply_moduli(&solver->a, run, x, &solver->spare);
    TVI_TRY(tvi_global_norms(run, 0, &solver->spare));
    keep_norms(solver, 1, offsetof(tvi_measures, terms));
    if (!weights_of(solver))
        return TV_OK;
    TVI_TRY(take_weighted_norms(solver, &solver->spare));
    keep_norms(solver, 1, offsetof(tvi_measures, weighted_terms));
    TVI_TRY(take_weighted_norms(solver, solver->r));
    keep_norms(solver, 1, offsetof(tvi_measures, weighted_r));
    return TV_OK;
}

tv_status tvi_measure(tv_solver *solver, const tv_multivec *b, const tv_multivec *x, bool in_full)
{
    TVI_TRACE("residual");
    tvi_residual(&solver->a, &solver->run, b, x, solver->r);
    TVI_TRY(tvi_global_norms(&solver->run, 0, solver->r));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        if (!column->active)
            continue;
        column->measured = (tvi_measures){.r = tvi_norm_at(&solver->run, j)};
        column->result.residual = column->measured.r == 0 ? 0 : column->measured.r / column->b_norm;
    }
    if (has_rows(solver) && (in_full || any_active(solver, needs_its_terms)))
        return measure_terms(solver, x, in_full);
    return TV_OK;
}

/* The recomputed residual shows which of the run's estimates were true, unless x has blown up. */
static void correct_trail(const tv_solver *solver, tvi_progress *column)
{
    tvi_trail *trail = &column->trail;
    const tvi_mark now = {tvi_trail_residual(column), column->result.iterations};
    if (!isfinite(now.residual) || tvi_is_lost_in_rounding(solver, column))
        return;
    if (now.residual < trail->proven.residual)
        trail->proven = now;
    if (column->estimate <= 2 * column->lowest.residual && tvi_has_drifted(column))
        tvi_trail_raise(trail, trail->proven.residual);
    tvi_trail_note(trail, now);
}

/* Notes the end of a run. Whether too many have gained nothing. */
static bool has_stagnated(const tv_solver *solver, tvi_progress *column)
{
    const bool weighted = column->next_run == TVI_WEIGHTED_RUN;
    tvi_trend *trend = weighted ? &column->weighted_trend : &column->plain_trend;
    const double norm = weighted ? column->measured.weighted_r : column->measured.r;
    const double share = tvi_has_drifted(column) ? STALLED_SHARE : STALLED_SHARE_IF_CUT_SHORT;
    trend->stalled_runs = norm > share * trend->least ? trend->stalled_runs + 1 : 0;
    trend->least = fmin(trend->least, norm);
    if (weighted) /* It may have raised the heavy rows' residual. */
        column->plain_trend = (tvi_trend){column->measured.r};
    return trend->stalled_runs >= MAX_STALLED_RUNS && !tvi_has_no_tolerance(solver);
}

/* Whether a column that plain runs cannot solve may do better with the weights. CG's iterates owe
 * nothing to the norm, so for it they can only take the place of no preconditioner. */
static bool may_try_weights(const tv_solver *solver, const tvi_progress *column)
{
    const tv_outcome outcome = column->result.outcome;
    return weights_of(solver) && !column->uses_weights && !tvi_has_no_tolerance(solver) &&
           (outcome == TV_OUTCOME_BREAKDOWN || outcome == TV_OUTCOME_STAGNATED) &&
           (!solver->method->needs_hermitian || tvi_is_identity(solver->precond));
}

/* The further the first test has misled, the less the allowance of the second is to be trusted.
 * After a miss by as much as the allowance, the light rows are held to the tolerance itself. */
static void begin_to_use_weights(const tv_solver *solver, tvi_progress *column)
{
    const double passing =
        TVI_WEIGHTED_ALLOWANCE * tvi_tolerance_of(solver, column) * column->weighted_b_norm;
    const double miss = fmax(column->measured.weighted_r / passing, 1);
    column->uses_weights = true;
    column->allowance = fmax(TVI_WEIGHTED_ALLOWANCE / miss, 1);
    column->indefinite = column->singular = column->estimate_was_low = false;
    column->plain_trend = (tvi_trend){column->measured.r};
    column->result.outcome = TV_OUTCOME_MAX_ITERATIONS;
}

static tvi_run_kind run_that_is_needed(const tv_solver *solver, const tvi_progress *column)
{
    if (column->uses_weights && !is_small_in_each_row(solver, column, column->allowance))
        return TVI_WEIGHTED_RUN;
    if (is_small(solver, column))
        return TVI_NO_RUN;
    return column->uses_weights && tvi_is_identity(solver->precond) ? TVI_ROW_PRECONDITIONED_RUN
                                                                    : TVI_PLAIN_RUN;
}

static tvi_run_kind judge(const tv_solver *solver, tvi_progress *column)
{
    tv_result *result = &column->result;
    if (!isfinite(column->measured.r) || !isfinite(column->b_norm)) {
        result->outcome = TV_OUTCOME_NOT_FINITE;
        return TVI_NO_RUN;
    }
    const bool small = is_small(solver, column);
    if (small && tvi_is_lost_in_rounding(solver, column)) {
        result->outcome = TV_OUTCOME_DIVERGED;
        column->singular = true;
        return TVI_NO_RUN;
    }
    const bool succeeded = small && is_small_in_each_row(solver, column, TVI_WEIGHTED_ALLOWANCE);
    const bool has_iterations = result->iterations < column->last_iteration;
    if (has_stagnated(solver, column) && has_iterations &&
        result->outcome == TV_OUTCOME_MAX_ITERATIONS)
        result->outcome = TV_OUTCOME_STAGNATED;

    if (small && !succeeded && !column->trail.weighted) {
        const tvi_mark start = {column->measured.weighted_r / column->weighted_b_norm,
                                result->iterations};
        tvi_trail_start(&column->trail, true, start);
    }
    if (!succeeded && !column->uses_weights && (small || may_try_weights(solver, column)))
        begin_to_use_weights(solver, column);
    if (solver->run.stopped && result->outcome == TV_OUTCOME_MAX_ITERATIONS)
        result->outcome = TV_OUTCOME_STOPPED;

    const bool may_go_on = has_iterations && result->outcome == TV_OUTCOME_MAX_ITERATIONS;
    const tvi_run_kind next = may_go_on ? run_that_is_needed(solver, column) : TVI_NO_RUN;
    if (succeeded && next == TVI_NO_RUN)
        result->outcome = TV_OUTCOME_CONVERGED;
    return next;
}

void tvi_judge_columns(tv_solver *solver, bool first)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        if (!column->active)
            continue;
        /* CG may have gone past the iteration at which that was seen, by a number that depends on
         * the ranks; so such an x must decide nothing. */
        if (column->result.outcome == TV_OUTCOME_DIVERGED) {
            column->next_run = TVI_NO_RUN;
            continue;
        }
        if (first) {
            tvi_trail_start(&column->trail, false, (tvi_mark){column->result.residual, 0});
            tvi_tell_monitor(solver, j, column->result.residual);
        } else {
            correct_trail(solver, column);
            column->estimate_was_low |=
                column->estimate <= column->goal && !is_small(solver, column);
        }
        column->next_run = judge(solver, column);
    }
}

/* The residual that a weighted run starts from. A method that is preconditioned from the right
 * takes W r. For CG that would not be Hermitian, but its iterates do not depend on the norm. It
 * needs only to be rid of the heavy rows' rounding, under which it could not see the others
 * converge. */
static tv_status weigh_residual(tv_solver *solver, const tv_multivec *x)
{
    tvi_run *run = &solver->run;
    if (solver->method->needs_hermitian) {
        tvi_multiply_moduli(&solver->a, run, x, &solver->spare);
        TVI_THEN(run->status, tvi_replace_small(tv_real(rounding_share(solver) / 2), &solver->spare,
                                                tv_real(0), solver->r));
    } else {
        tvi_add_scaled(solver->rows.weights, run, 1, solver->r, 0, solver->r);
    }
    return tvi_global_norms(run, 0, solver->r);
}

/* A run that follows a miss aims lower, since the estimate is known to be low. And none goes on
 * until the estimate underflows, as it would with no tolerance. */
static double goal_of(const tv_solver *solver, const tvi_progress *column)
{
    const double epsilon = tvk_epsilon(solver->a.type);
    const double allowance = column->next_run == TVI_WEIGHTED_RUN ? column->allowance : 1;
    const double share = allowance * (column->estimate_was_low || column->uses_weights ? 0.5 : 1);
    return fmax(share * tvi_tolerance_of(solver, column) * column->reference,
                epsilon * epsilon * column->r_norm);
}

static void choose_preconditioner(tv_solver *solver, tvi_run_kind kind)
{
    const bool by_weights = kind != TVI_PLAIN_RUN && tvi_is_identity(solver->precond);
    tv_precond *m = by_weights ? solver->rows.weights : solver->precond;
    if (m == solver->m.self)
        return;
    solver->m = tvi_precond_operator(m);
    ++solver->epoch;
}

tv_status tvi_aim_run(tv_solver *solver, tvi_run_kind kind, const tv_multivec *x)
{
    solver->run_kind = kind;
    choose_preconditioner(solver, kind);
    if (kind == TVI_WEIGHTED_RUN)
        TVI_TRY(weigh_residual(solver, x));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->active = column->next_run == kind;
        if (!column->active)
            continue;
        column->r_norm = column->measured.r;
        column->reference = column->b_norm;
        if (kind == TVI_WEIGHTED_RUN) {
            column->r_norm = tvi_norm_at(&solver->run, j);
            column->reference =
                column->r_norm / (column->measured.weighted_r / column->weighted_b_norm);
        }
        column->goal = goal_of(solver, column);
        column->estimate = column->r_norm;
        column->last_near_lowest = column->result.iterations;
        column->leaves_marks = column->trail.weighted == (kind == TVI_WEIGHTED_RUN) &&
                               !tvi_is_lost_in_rounding(solver, column);
        column->lowest = (tvi_mark){column->r_norm, column->result.iterations};
    }
    return TV_OK;
}
