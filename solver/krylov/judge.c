#include "solver/krylov/judge.h"

#include "cuda/vector/arithmetic.h"
#include "solver/krylov/null_space.h"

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

/* The share of the weighted b up to which a weighted residual may count as rounding. */
static double most_excused(const tv_solver *solver)
{
    return tvk_is_single(solver->a.type) ? 5e-3 : 1e-6;
}

static bool has_rows(const tv_solver *solver)
{
    return solver->a.ops->multiply_moduli && !solver->is_inner;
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

bool tvi_is_small(const tv_solver *solver, const tvi_progress *column)
{
    return column->result.residual <= tvi_tolerance_of(solver, column);
}

static bool is_small_in_each_row(const tv_solver *solver, const tvi_progress *column,
                                 double allowance)
{
    const tvi_measures *measured = &column->measured;
    const double allowed = allowance * tvi_tolerance_of(solver, column) * column->weighted_b_norm;
    /* The cap keeps an x that has grown along a null vector from excusing its own residual. */
    const double rounding = fmin(rounding_share(solver) * measured->weighted_terms,
                                 most_excused(solver) * column->weighted_b_norm);
    return measured->weighted_r <= fmax(allowed, rounding);
}

/* A heavy row can make b large enough to hide the loss in the others, so the weights count too. */
bool tvi_is_lost_in_rounding(const tv_solver *solver, const tvi_progress *column)
{
    const double roundoff = tvk_epsilon(solver->a.type) / 2;
    const double size = fmax(column->b_norm, solver->absolute_tolerance);
    const double weighted_size = column->weighted_b_norm * (size / column->b_norm);
    if (roundoff * column->measured.weighted_terms > MOST_ROUNDING * weighted_size)
        return true;
    return !(roundoff * column->measured.terms <= MOST_ROUNDING * size);
}

bool tvi_is_suspiciously_large(const tv_solver *solver, const tvi_progress *column)
{
    return column->measured.terms * sqrt(tvk_epsilon(solver->a.type)) > column->b_norm;
}

/* Takes the norms of a scaling times x by way of solver->spare, which x may be. */
static tv_status take_scaled_norms(tv_solver *solver, const tv_precond *scaling,
                                   const tv_multivec *x)
{
    tvi_add_scaled(scaling, &solver->run, 1, x, 0, &solver->spare);
    return tvi_global_norms(&solver->run, 0, &solver->spare);
}

tv_status tvi_begin_columns(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    TVI_TRY(tvi_global_norms(&solver->run, 0, b));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        *column = (tvi_progress){.result.outcome = TV_OUTCOME_MAX_ITERATIONS,
                                 .last_iteration = column->last_iteration,
                                 .earlier_iterations = column->earlier_iterations,
                                 .inherited_iterations = column->inherited_iterations,
                                 .active = true,
                                 .b_norm = tvi_norm_at(&solver->run, j),
                                 .first_residual = NAN,
                                 .plain_trend.least = INFINITY,
                                 .weighted_trend.least = INFINITY};
        tv_multivec x_column = tvi_column_range(x, j, 1);
        if (column->b_norm == 0)
            TVI_THEN(solver->run.status, tv_fill(tv_real(0), &x_column));
    }
    if (!weights_of(solver))
        return TV_OK;
    TVI_TRY(take_scaled_norms(solver, solver->rows.weights, b));
    for (int64_t j = 0; j < x->columns; ++j)
        solver->progress[j].weighted_b_norm = tvi_norm_at(&solver->run, j);
    if (!solver->rows.inverse_norms)
        return TV_OK;
    TVI_TRY(take_scaled_norms(solver, solver->rows.inverse_norms, b));
    for (int64_t j = 0; j < x->columns; ++j)
        solver->progress[j].b_over_norms = tvi_norm_at(&solver->run, j);
    return TV_OK;
}

/* Stores the latest norms, times `factor`, in a measure of the columns that need their terms. The
 * others go without, so that none takes another course for having company. */
static void keep_norms(tv_solver *solver, double factor, size_t field)
{
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        const double norm = tvi_norm_at(&solver->run, j);
        if (column->needs_terms)
            *(double *)((char *)&column->measured + field) = norm == 0 ? 0 : factor * norm;
    }
}

/* Between the cycles of an ordinary GMRES, the residual is all that matters. */
static bool needs_its_terms(const tv_solver *solver, const tvi_progress *column)
{
    if (tvi_is_small(solver, column) || column->uses_weights)
        return true;
    const bool has_failed = column->result.outcome != TV_OUTCOME_MAX_ITERATIONS;
    const bool may_stagnate = column->plain_trend.stalled_runs + 1 >= MAX_STALLED_RUNS;
    if (has_failed || may_stagnate)
        return true;
    if (column->result.iterations == 0)
        return false;
    return !solver->method->minimises_residual || tvi_has_drifted(column);
}

static bool may_be_too_large(const tv_solver *solver, const tvi_progress *column)
{
    if (tvi_is_lost_in_rounding(solver, column))
        return true;
    return !tvi_is_small(solver, column) && tvi_is_suspiciously_large(solver, column);
}

/* |S| |x| bounds the terms, and mostly suffices for the third test. */
static tv_status bound_terms(tv_solver *solver, const tv_multivec *x, bool *suffices)
{
    TVI_TRY(tvi_global_norms(&solver->run, 0, x));
    keep_norms(solver, solver->rows.norm, offsetof(tvi_measures, terms));
    *suffices = true;
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->needs_terms = column->needs_terms && may_be_too_large(solver, column);
        if (column->needs_terms)
            *suffices = false;
    }
    return TV_OK;
}

/* Where W is not 1 / S, the second test must hold for both. So the weighted residual becomes the
 * worse of the two, each as a share of its b. */
static tv_status add_residual_over_norms(tv_solver *solver)
{
    TVI_TRY(take_scaled_norms(solver, solver->rows.inverse_norms, solver->r));
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        const double share = tvi_norm_at(&solver->run, j) / column->b_over_norms;
        if (column->needs_terms)
            column->measured.weighted_r =
                fmax(column->measured.weighted_r, share * column->weighted_b_norm);
    }
    return TV_OK;
}

static tv_status measure_terms(tv_solver *solver, const tv_multivec *x, bool exactly)
{
    tvi_run *run = &solver->run;
    bool bound_suffices = false;
    if (!exactly && !weights_of(solver))
        TVI_TRY(bound_terms(solver, x, &bound_suffices));
    if (bound_suffices)
        return TV_OK;
    tvi_multiply_moduli(&solver->a, run, x, &solver->spare);
    TVI_TRY(tvi_global_norms(run, 0, &solver->spare));
    keep_norms(solver, 1, offsetof(tvi_measures, terms));
    if (!weights_of(solver))
        return TV_OK;
    TVI_TRY(take_scaled_norms(solver, solver->rows.weights, &solver->spare));
    keep_norms(solver, 1, offsetof(tvi_measures, weighted_terms));
    TVI_TRY(take_scaled_norms(solver, solver->rows.weights, solver->r));
    keep_norms(solver, 1, offsetof(tvi_measures, weighted_r));
    return solver->rows.inverse_norms ? add_residual_over_norms(solver) : TV_OK;
}

static void set_residual(tvi_progress *column, double norm)
{
    column->measured = (tvi_measures){.r = norm};
    column->result.residual = norm == 0 ? 0 : norm / column->b_norm;
}

tv_status tvi_measure(tv_solver *solver, const tv_multivec *b, const tv_multivec *x, bool in_full)
{
    TVI_TRACE("residual");
    tvi_residual(&solver->a, &solver->run, b, x, solver->r);
    TVI_TRY(tvi_global_norms(&solver->run, 0, solver->r));
    bool any_needs_terms = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->needs_terms = false;
        if (!column->active)
            continue;
        set_residual(column, tvi_norm_at(&solver->run, j));
        column->needs_terms = in_full || needs_its_terms(solver, column);
        any_needs_terms |= column->needs_terms;
    }
    return has_rows(solver) && any_needs_terms ? measure_terms(solver, x, in_full) : TV_OK;
}

void tvi_measure_zero(tv_solver *solver, const tv_multivec *b)
{
    TVI_THEN(solver->run.status, tv_copy(b, solver->r));
    for (int64_t j = 0; j < b->columns; ++j)
        set_residual(&solver->progress[j], solver->progress[j].b_norm);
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
    const bool ended_at_its_best = column->estimate <= 2 * column->lowest.residual;
    if (ended_at_its_best && tvi_has_drifted(column) && !tvi_is_suspiciously_large(solver, column))
        tvi_trail_raise(trail, trail->proven.residual);
    tvi_trail_note(trail, now);
}

/* Notes the end of a run. Whether too many have gained nothing. */
static bool note_trend(const tv_solver *solver, tvi_progress *column)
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
    if (!weights_of(solver) || tvi_has_no_tolerance(solver))
        return false;
    if (outcome != TV_OUTCOME_BREAKDOWN && outcome != TV_OUTCOME_STAGNATED)
        return false;
    return !solver->method->needs_hermitian || tvi_is_identity(solver->precond);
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

/* The rounding of the heaviest row, as a share of the lightest; 0 where nothing is done about it.
 */
static double rounding_across_rows(const tv_solver *solver)
{
    if (!weights_of(solver) || tvi_has_no_tolerance(solver))
        return 0;
    return solver->rows.spread * tvk_epsilon(solver->a.type);
}

static tvi_run_kind run_that_is_needed(const tv_solver *solver, const tvi_progress *column)
{
    if (column->uses_weights && !is_small_in_each_row(solver, column, column->allowance))
        return TVI_WEIGHTED_RUN;
    if (tvi_is_small(solver, column))
        return TVI_NO_RUN;
    if (!tvi_is_identity(solver->precond))
        return TVI_PLAIN_RUN;
    const bool needs_scaling = column->uses_weights || rounding_across_rows(solver) > MOST_ROUNDING;
    return needs_scaling ? TVI_ROW_PRECONDITIONED_RUN : TVI_PLAIN_RUN;
}

static tvi_run_kind judge(const tv_solver *solver, tvi_progress *column)
{
    tv_result *result = &column->result;
    if (!isfinite(column->measured.r) || !isfinite(column->b_norm)) {
        result->outcome = TV_OUTCOME_NOT_FINITE;
        return TVI_NO_RUN;
    }
    const bool small = tvi_is_small(solver, column);
    if (small && tvi_is_lost_in_rounding(solver, column)) {
        result->outcome = TV_OUTCOME_DIVERGED;
        column->singular = true;
        return TVI_NO_RUN;
    }
    const bool succeeded = small && is_small_in_each_row(solver, column, TVI_WEIGHTED_ALLOWANCE);
    const bool has_iterations = result->iterations < column->last_iteration;
    const bool has_stagnated = note_trend(solver, column);
    if (has_stagnated && has_iterations && result->outcome == TV_OUTCOME_MAX_ITERATIONS)
        result->outcome = TV_OUTCOME_STAGNATED;

    if (small && !succeeded && !column->trail.weighted) {
        const tvi_mark start = {column->measured.weighted_r / column->weighted_b_norm,
                                result->iterations};
        tvi_trail_start(&column->trail, true, start);
    }
    const bool needs_weights = !succeeded && (small || may_try_weights(solver, column));
    if (needs_weights && !column->uses_weights)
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
        /* A run may have gone past the iteration at which that was seen, by a number that depends
         * on the ranks; so such an x must decide nothing. */
        if (column->result.outcome == TV_OUTCOME_DIVERGED) {
            column->next_run = TVI_NO_RUN;
            continue;
        }
        if (first) {
            column->first_residual = column->result.residual;
            tvi_trail_start(&column->trail, false, (tvi_mark){column->result.residual, 0});
            if (!solver->has_resumed)
                tvi_tell_monitor(solver, j, column->result.residual);
        } else {
            correct_trail(solver, column);
            if (column->estimate <= column->goal && !tvi_is_small(solver, column))
                column->estimate_was_low = true;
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
    solver->m = tvi_solver_m(solver, m);
    ++solver->epoch;
}

tv_status tvi_aim_run(tv_solver *solver, tvi_run_kind kind, const tv_multivec *x)
{
    solver->run_kind = kind;
    choose_preconditioner(solver, kind);
    if (kind == TVI_WEIGHTED_RUN)
        TVI_TRY(weigh_residual(solver, x));
    /* One column's rounding in the heavy rows would swamp the others, so they take turns. */
    const bool takes_turns = solver->method->couples_columns && rounding_across_rows(solver) > 1;
    bool is_full = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->active = column->next_run == kind && !is_full;
        if (!column->active)
            continue;
        is_full = takes_turns;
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
