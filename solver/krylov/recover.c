/* Going back to the best x of a solve that has failed.
 *
 * To keep that x as the solve goes would cost every iteration of every solve. But a solve is
 * deterministic, so one that has failed is repeated from the first guess, as far as a mark of its
 * trail. A mark is an estimate, and may be false, so several may have to be tried. */
#include <stdlib.h>

#include "solver/krylov/judge.h"

/* A residual up to NEAR times the best is good enough. Where it may rise as the error falls, or the
 * caller wants just so many steps, the last x is kept unless it has clearly blown up. */
static const double NEAR = 2, BLOWN_UP = 1e4;

/* A mark is true if the recomputed residual is at most this many times its estimate. */
static const double TRUE_MARK = 1.25;

/* An x that is NULL_GROWTH times larger than another, for a residual that is less than SMALL_GAIN
 * times smaller, has grown along a null vector. */
static const double NULL_GROWTH = 100, SMALL_GAIN = 3;

enum { NO_TARGET = -1 };

/* What a column tries, in this order. */
typedef enum stage { MARKS, BEST_RECOMPUTED, EARLIEST_AS_GOOD, FIRST_GUESS, DONE } stage;

typedef struct search {
    tvi_progress best; /* of the column's x in recovery.best_x */
    int64_t best_iteration;
    stage stage;
    int64_t target;                   /* the iteration that is being tried */
    int first, true_end, false_start; /* marks from `first` to `true_end` are true */
    int mark;                         /* the one that is being tried, in the stage of marks */
} search;

typedef struct recovery {
    tv_solver *solver;
    const tv_multivec *b;
    tv_multivec *x, *best_x;
    search *searches;
} recovery;

/* Whether the recomputed residual says nothing of x. */
static bool is_worthless(const tv_solver *solver, const tvi_progress *column)
{
    return !isfinite(column->result.residual) || tvi_is_lost_in_rounding(solver, column);
}

/* Whether the last x may stay although its residual is above `least`, which is in the same norm. */
static bool may_have_risen(tv_solver *solver, const tvi_progress *column, double residual,
                           double least)
{
    const tv_outcome outcome = column->result.outcome;
    if (!(residual <= BLOWN_UP * least))
        return false;
    if (tvi_has_no_tolerance(solver))
        return true;
    if (outcome != TV_OUTCOME_MAX_ITERATIONS && outcome != TV_OUTCOME_STOPPED)
        return false;
    if (!solver->method->needs_hermitian || column->indefinite || is_worthless(solver, column))
        return false;
    return !tvi_is_asymmetric(solver, sqrt(tvk_epsilon(solver->a.type)));
}

static bool is_large(const tvi_progress *column)
{
    return column->measured.terms > NULL_GROWTH * column->b_norm;
}

/* A gain in the weighted residual may cost the plain one no more than is allowed or is rounding. */
static bool plain_residual_may_stay(const tv_solver *solver, const tvi_progress *column)
{
    const double harmless =
        fmax(tvi_tolerance_of(solver, column), sqrt(tvk_epsilon(solver->a.type)));
    return column->result.residual <= fmax(column->first_residual, harmless);
}

static bool keeps_last_x(tv_solver *solver, const tvi_progress *column, bool may_iterate)
{
    const tv_result result = column->result;
    const bool is_as_it_began =
        !isfinite(column->first_residual) || result.residual == column->first_residual;
    if (result.outcome == TV_OUTCOME_CONVERGED || (result.iterations == 0 && is_as_it_began))
        return true;
    if (result.outcome == TV_OUTCOME_DIVERGED && !tvi_has_no_tolerance(solver))
        return false;
    if (!may_iterate) {
        if (result.residual <= column->first_residual && !is_worthless(solver, column))
            return true;
        return may_have_risen(solver, column, result.residual, column->first_residual);
    }
    const tvi_trail *trail = &column->trail;
    const double residual = tvi_trail_residual(column);
    if (trail->weighted && !plain_residual_may_stay(solver, column))
        return may_have_risen(solver, column, result.residual, column->first_residual);
    const double least = fmin(tvi_trail_best(trail).residual, trail->proven.residual);
    const bool is_near = residual <= fmin(NEAR * least, trail->start.residual);
    if (!is_near || tvi_has_no_tolerance(solver))
        return may_have_risen(solver, column, residual, least);
    if (result.outcome == TV_OUTCOME_MAX_ITERATIONS)
        return !tvi_is_suspiciously_large(solver, column);
    return !is_large(column);
}

static search begin_search(tv_solver *solver, const tvi_progress *column, bool may_iterate)
{
    const tvi_trail *trail = &column->trail;
    search s = {.best = *column,
                .best_iteration = column->result.iterations,
                .stage = may_iterate ? MARKS : FIRST_GUESS,
                .false_start = trail->count};
    if (keeps_last_x(solver, column, may_iterate))
        s.stage = DONE;
    else if (column->result.outcome == TV_OUTCOME_DIVERGED)
        s.best.result.residual = s.best.measured.weighted_r = NAN; /* see tvi_judge_columns */
    while (s.first < trail->count &&
           NEAR * trail->marks[s.first].residual >= trail->proven.residual)
        ++s.first;
    s.true_end = s.first;
    return s;
}

/* The true marks come before the false ones, and mostly all or none are true. */
static int64_t next_mark(search *s)
{
    const tvi_trail *trail = &s->best.trail;
    if (s->true_end == s->false_start)
        return NO_TARGET;
    if (s->true_end == s->first)
        s->mark = s->first;
    else if (s->false_start == trail->count)
        s->mark = trail->count - 1;
    else
        s->mark = (s->true_end + s->false_start) / 2;
    return trail->marks[s->mark].iteration;
}

static int64_t target_in_stage(const tv_solver *solver, search *s)
{
    const tvi_progress *best = &s->best;
    const tvi_trail *trail = &best->trail;
    const bool is_sound = !is_worthless(solver, best);
    const double residual = is_sound ? tvi_trail_residual(best) : INFINITY;
    if (s->stage == MARKS)
        return next_mark(s);
    if (s->stage == BEST_RECOMPUTED) {
        const bool is_near = residual <= fmin(NEAR * trail->proven.residual, trail->start.residual);
        return is_near ? NO_TARGET : trail->proven.iteration;
    }
    if (s->stage == EARLIEST_AS_GOOD) {
        const double level = is_sound ? residual : trail->proven.residual;
        const int64_t earliest = tvi_trail_first_below(trail, SMALL_GAIN * level / TRUE_MARK);
        if (!is_sound)
            return earliest == INT64_MAX ? NO_TARGET : earliest;
        return is_large(best) && earliest < s->best_iteration ? earliest : NO_TARGET;
    }
    const bool has_gained = best->result.residual <= best->first_residual ||
                            (trail->weighted && residual <= trail->start.residual &&
                             plain_residual_may_stay(solver, best));
    return is_sound && has_gained ? NO_TARGET : 0;
}

static void choose_target(const tv_solver *solver, search *s)
{
    s->target = NO_TARGET;
    for (; s->stage != DONE; ++s->stage) {
        s->target = target_in_stage(solver, s);
        if (s->target != NO_TARGET)
            return;
    }
}

/* Takes x to the targets, and measures it. The other columns take part too, since in block CG all
 * depend on each other. */
static tv_status go_to_targets(const recovery *r, int64_t furthest)
{
    tv_solver *solver = r->solver;
    for (int64_t j = 0; j < r->x->columns; ++j) {
        const int64_t target = r->searches[j].target;
        solver->progress[j].last_iteration = target == NO_TARGET ? furthest : target;
    }
    solver->is_silent = true;
    TVI_THEN(solver->run.status, tv_copy(solver->first_guess, r->x));
    if (furthest > 0)
        TVI_TRY(tvi_iterate_columns(solver, r->b, r->x));
    for (int64_t j = 0; j < r->x->columns; ++j)
        solver->progress[j] = r->searches[j].best;
    return tvi_measure(solver, r->b, r->x, true);
}

static bool grew_in_vain(const tvi_progress *large, const tvi_progress *small)
{
    const double residual = tvi_trail_residual(small);
    if (residual > fmin(SMALL_GAIN * tvi_trail_residual(large), small->trail.start.residual))
        return false;
    return large->measured.terms > NULL_GROWTH * fmax(small->measured.terms, small->b_norm);
}

static bool is_better(const tv_solver *solver, const tvi_progress *tried, const tvi_progress *best)
{
    if (is_worthless(solver, tried) || is_worthless(solver, best))
        return !is_worthless(solver, tried);
    if (grew_in_vain(best, tried))
        return true;
    return tvi_trail_residual(tried) < tvi_trail_residual(best) && !grew_in_vain(tried, best);
}

/* Whether x is far larger than the residuals can account for, as only a null vector allows. */
static bool shows_singularity(const tv_solver *solver, const tvi_progress *last,
                              const tvi_progress *tried)
{
    if (!isfinite(last->result.residual) || !tvi_is_suspiciously_large(solver, last))
        return false;
    const double rise = fmax(last->measured.r / tried->measured.r, 1);
    const double growth = last->measured.terms / tried->measured.terms;
    return isfinite(growth) && growth > NULL_GROWTH * rise;
}

static void judge_target(const recovery *r, int64_t j)
{
    tv_solver *solver = r->solver;
    search *s = &r->searches[j];
    const tvi_progress *tried = &solver->progress[j];
    const bool singular = s->best.singular || shows_singularity(solver, &s->best, tried);
    if (s->stage == FIRST_GUESS || is_better(solver, tried, &s->best)) {
        const tv_multivec from = tvi_column_range(r->x, j, 1);
        tv_multivec to = tvi_column_range(r->best_x, j, 1);
        TVI_THEN(solver->run.status, tv_copy(&from, &to));
        s->best = *tried;
        s->best_iteration = s->target;
    }
    s->best.singular = singular;
    if (s->stage != MARKS) {
        ++s->stage;
        return;
    }
    const double claimed = tried->trail.marks[s->mark].residual;
    if (!is_worthless(solver, tried) && tvi_trail_residual(tried) <= TRUE_MARK * claimed)
        s->true_end = s->mark + 1;
    else
        s->false_start = s->mark;
}

static tv_status search_all(const recovery *r)
{
    for (;;) {
        int64_t furthest = NO_TARGET;
        for (int64_t j = 0; j < r->x->columns; ++j) {
            choose_target(r->solver, &r->searches[j]);
            furthest = tvk_max(furthest, r->searches[j].target);
        }
        if (furthest == NO_TARGET)
            return tvi_agree(r->solver->run.comm, r->solver->run.status);
        TVI_TRY(go_to_targets(r, furthest));
        for (int64_t j = 0; j < r->x->columns; ++j)
            if (r->searches[j].target != NO_TARGET)
                judge_target(r, j);
    }
}

/* Leaves the best x that it has found, also if a repetition fails. */
static tv_status go_back_to_best(const recovery *r, bool may_iterate)
{
    tv_solver *solver = r->solver;
    for (int64_t j = 0; j < r->x->columns; ++j)
        r->searches[j] = begin_search(solver, &solver->progress[j], may_iterate);
    const tv_status searched = search_all(r);
    for (int64_t j = 0; j < r->x->columns; ++j)
        solver->progress[j] = r->searches[j].best;
    const tv_status copied = tv_copy(r->best_x, r->x);
    TVI_TRY(searched);
    return tvi_agree(solver->run.comm, copied);
}

static tv_status allocate(recovery *r)
{
    r->searches = tvi_allocate(r->x->columns, sizeof *r->searches);
    if (!r->searches)
        return TV_ERROR_MEMORY;
    TVI_TRY(tvi_work_vector(r->solver, &r->best_x));
    return tv_copy(r->x, r->best_x);
}

tv_status tvi_recover(tv_solver *solver, const tv_multivec *b, tv_multivec *x, bool may_iterate)
{
    bool any_failed = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->active = column->result.outcome != TV_OUTCOME_CONVERGED;
        any_failed |= column->active;
    }
    if (!any_failed)
        return TV_OK;
    if (!tvi_has_no_tolerance(solver) || !may_iterate)
        TVI_TRY(tvi_measure(solver, b, x, true));
    bool any_goes_back = false;
    for (int64_t j = 0; j < x->columns; ++j)
        any_goes_back |= !keeps_last_x(solver, &solver->progress[j], may_iterate);
    if (!any_goes_back)
        return solver->run.status;

    recovery r = {.solver = solver, .b = b, .x = x};
    tv_status status = solver->run.status;
    TVI_THEN(status, allocate(&r));
    status = tvi_agree(solver->run.comm, status);
    TVI_THEN(status, go_back_to_best(&r, may_iterate));
    tv_multivec_free(r.best_x);
    free(r.searches);
    return status;
}
