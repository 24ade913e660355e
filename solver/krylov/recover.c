/* Going back to the best x of a solve that has failed.
 *
 * To keep that x as the solve goes would cost every iteration of every solve. But a solve is
 * deterministic, so one that has failed is simply repeated from the first guess, as far as the
 * iteration that its trail names. */
#include <stdlib.h>

#include "solver/krylov/judge.h"

/* A last x this near the best is kept. Where the residual may rise as the error falls, or the
 * caller wants just so many steps, it is kept unless it has clearly blown up. */
static const double NEAR = 2, BLOWN_UP = 1e4;

/* An x that has grown so many times since its residual was as good has grown along a null vector.
 */
static const double NULL_GROWTH = 100;

enum { STAYS = -1 };

static bool may_rise(tv_solver *solver, const tvi_progress *column)
{
    const tv_outcome outcome = column->result.outcome;
    if (outcome != TV_OUTCOME_MAX_ITERATIONS && outcome != TV_OUTCOME_STOPPED)
        return false;
    return tvi_has_no_tolerance(solver) ||
           (solver->method->needs_hermitian && !column->indefinite &&
            !tvi_is_asymmetric(solver, sqrt(tvk_epsilon(solver->a.type))));
}

/* Half the digits of A x cancel. Either the matrix is ill-conditioned, or x has drifted. */
static bool is_suspiciously_large(const tv_solver *solver, const tvi_progress *column)
{
    return column->measured.terms * sqrt(tvk_epsilon(solver->a.type)) > column->b_norm;
}

static bool is_near(const tvi_progress *column, double best)
{
    return tvi_trail_residual(column) <= fmin(NEAR * best, column->trail.start.residual);
}

/* The iteration that a column that has failed goes back to. */
static int64_t choose_target(tv_solver *solver, const tvi_progress *column, bool may_iterate)
{
    const tvi_trail *trail = &column->trail;
    const tvi_mark best =
        may_iterate ? tvi_trail_best(trail) : (tvi_mark){trail->start.residual, 0};
    const tv_outcome outcome = column->result.outcome;
    const double residual = tvi_trail_residual(column);
    if (column->result.iterations == 0 &&
        (!isfinite(trail->start.residual) || residual == trail->start.residual))
        return STAYS;
    if (outcome == TV_OUTCOME_DIVERGED || !isfinite(residual) ||
        tvi_is_lost_in_rounding(solver, column))
        return tvi_has_no_tolerance(solver) && residual <= BLOWN_UP * best.residual
                   ? STAYS
                   : best.iteration;
    if (!is_near(column, best.residual))
        return residual <= BLOWN_UP * best.residual && may_rise(solver, column) ? STAYS
                                                                                : best.iteration;
    const bool may_have_drifted =
        may_iterate && !tvi_has_no_tolerance(solver) && is_suspiciously_large(solver, column);
    return may_have_drifted && best.iteration < column->result.iterations ? best.iteration : STAYS;
}

/* What a column's first course was, and where the next is to end. */
typedef struct course {
    tvi_progress first;
    int64_t target;
} course;

static void restore_first_guess(tv_solver *solver, int64_t column, tv_multivec *x)
{
    const tv_multivec guess = tvi_column_range(solver->first_guess, column, 1);
    tv_multivec x_column = tvi_column_range(x, column, 1);
    TVI_THEN(solver->run.status, tv_copy(&guess, &x_column));
}

/* Takes x to the targets, and measures it. Block CG's columns depend on each other, so all repeat
 * their course if any must. */
static tv_status go_back(tv_solver *solver, const tv_multivec *b, tv_multivec *x,
                         const course *courses)
{
    bool repeats = false;
    for (int64_t j = 0; j < x->columns; ++j)
        repeats = repeats || courses[j].target > 0;
    for (int64_t j = 0; j < x->columns; ++j) {
        const tv_result *first = &courses[j].first.result;
        if (repeats || courses[j].target == 0)
            restore_first_guess(solver, j, x);
        solver->progress[j].last_iteration = courses[j].target != STAYS ? courses[j].target
                                             : first->outcome == TV_OUTCOME_CONVERGED
                                                 ? solver->max_iterations
                                                 : first->iterations;
    }
    solver->is_silent = true;
    if (repeats)
        TVI_TRY(tvi_iterate_columns(solver, b, x));
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        const tv_result repeated = column->result;
        *column = courses[j].first;
        column->active = true;
        /* Only a caller's function that is not deterministic could change this. */
        if (repeated.outcome == TV_OUTCOME_CONVERGED ||
            column->result.outcome == TV_OUTCOME_CONVERGED)
            column->result = repeated;
    }
    return tvi_measure(solver, b, x, true);
}

/* A mark is an estimate, and may be false. Then the one before it is tried, and at last the best
 * recomputed residual. Whether any column must try again. */
static bool retarget(const tv_solver *solver, course *courses, bool last_try)
{
    bool any = false;
    for (int64_t j = 0; j < solver->r->columns; ++j) {
        const tvi_progress *column = &solver->progress[j];
        tvi_trail *trail = &courses[j].first.trail;
        const double claimed = fmin(tvi_trail_best(trail).residual, trail->proven.residual);
        if (courses[j].target <= 0 ||
            (is_near(column, claimed) && !tvi_is_lost_in_rounding(solver, column)))
            continue;
        tvi_trail_drop_last(trail);
        const tvi_mark before = tvi_trail_best(trail);
        const bool trusts = !last_try && before.residual < NEAR * trail->proven.residual;
        courses[j].target = trusts ? before.iteration : trail->proven.iteration;
        any = true;
    }
    return any;
}

/* Whether x grew along a null vector: by far, and to no effect on the residual. */
static bool grew_in_vain(const tv_solver *solver, const tvi_progress *last,
                         const tvi_progress *best)
{
    return last->result.outcome != TV_OUTCOME_DIVERGED && is_suspiciously_large(solver, last) &&
           last->measured.terms / best->measured.terms >
               NULL_GROWTH * fmax(last->measured.r / best->measured.r, 1) &&
           best->measured.terms > 0;
}

static tv_status go_back_to_best(tv_solver *solver, const tv_multivec *b, tv_multivec *x,
                                 course *courses)
{
    TVI_TRY(go_back(solver, b, x, courses));
    for (int tries = 0; tries < 2 && retarget(solver, courses, tries == 1); ++tries)
        TVI_TRY(go_back(solver, b, x, courses));
    for (int64_t j = 0; j < x->columns; ++j)
        if (grew_in_vain(solver, &courses[j].first, &solver->progress[j]))
            solver->progress[j].singular = true;
    return TV_OK;
}

tv_status tvi_recover(tv_solver *solver, const tv_multivec *b, tv_multivec *x, bool may_iterate)
{
    bool any_failed = false, any_goes_back = false;
    for (int64_t j = 0; j < x->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->active = column->result.outcome != TV_OUTCOME_CONVERGED;
        any_failed = any_failed || column->active;
    }
    if (!any_failed)
        return TV_OK;
    if (!tvi_has_no_tolerance(solver) || !may_iterate)
        TVI_TRY(tvi_measure(solver, b, x, true));
    for (int64_t j = 0; j < x->columns; ++j)
        any_goes_back =
            any_goes_back || (solver->progress[j].active &&
                              choose_target(solver, &solver->progress[j], may_iterate) != STAYS);
    if (!any_goes_back)
        return solver->run.status;

    course *courses = tvi_allocate(x->columns, sizeof *courses);
    TVI_THEN(solver->run.status, courses ? TV_OK : TV_ERROR_MEMORY);
    tv_status status = tvi_agree(solver->run.comm, solver->run.status);
    for (int64_t j = 0; status == TV_OK && courses && j < x->columns; ++j) {
        const tvi_progress *column = &solver->progress[j];
        courses[j] =
            (course){*column, column->active ? choose_target(solver, column, may_iterate) : STAYS};
    }
    if (courses)
        TVI_THEN(status, go_back_to_best(solver, b, x, courses));
    free(courses);
    return status;
}
