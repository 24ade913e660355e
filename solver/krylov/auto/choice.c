#include "solver/krylov/auto/choice.h"

#include <stdio.h>
#include <stdlib.h>

#include "solver/krylov/auto/constants.h"
#include "solver/preconditioners/amg/hierarchy.h"
#include "solver/preconditioners/lu/lu.h"

struct tvi_choice {
    tv_method method; /* these two are as the caller gave them */
    tv_preconditioner preconditioner;
    /* If the preconditioner is chosen: multigrid, which holds the caller's options; or none, for an
     * operator. The solver has it until it needs another. */
    tv_precond *standby;

    tvi_ladder ladder; /* it has no rungs until the first survey */
    int64_t surveyed_version;
    tvi_rung rung;
    bool has_rung;

    tvi_attempts attempts; /* of the solve in progress, or of the set-up for the next */
    tvi_attempts finished; /* of the latest solve that has results */
};

const tvi_method tvi_auto_method = {.name = "auto"};

tv_status tvi_choice_create(const char *call, tv_solver *solver, tv_method method,
                            tv_preconditioner preconditioner)
{
    const bool chooses_precond = preconditioner == TV_PRECONDITIONER_AUTO;
    tv_preconditioner first = preconditioner;
    if (chooses_precond)
        first = solver->a.ops->diagonal ? TV_PRECONDITIONER_AMG : TV_PRECONDITIONER_NONE;
    tv_status status = TV_OK;
    if (chooses_precond || method == TV_METHOD_AUTO) {
        solver->choice = tvi_allocate(1, sizeof *solver->choice);
        status = solver->choice ? TV_OK : TV_ERROR_MEMORY;
    }
    TVI_TRY(tvi_precond_create(call, &solver->own_precond, solver->matrix, status, first));
    if (!solver->choice)
        return TV_OK;
    solver->choice->method = method;
    solver->choice->preconditioner = preconditioner;
    solver->choice->standby = chooses_precond ? tvi_precond_hold(solver->own_precond) : NULL;
    return TV_OK;
}

void tvi_choice_free(tvi_choice *choice)
{
    if (choice)
        tv_precond_free(choice->standby);
    free(choice);
}

bool tvi_chooses_precond(const tv_solver *solver)
{
    return solver->choice && solver->choice->standby && solver->precond == solver->own_precond;
}

static tvi_terms terms_of(const tv_solver *solver)
{
    return (tvi_terms){.method = solver->choice->method,
                       .preconditioner = tvi_chooses_precond(solver)
                                             ? TV_PRECONDITIONER_AUTO
                                             : tvi_precond_number(solver->precond),
                       .is_reproducible = solver->a.context->reproducible,
                       .has_fixed_steps = tvi_has_no_tolerance(solver),
                       .has_null_space = solver->null_space && !solver->null_space_is_lent};
}

static bool are_same_terms(tvi_terms a, tvi_terms b)
{
    return a.preconditioner == b.preconditioner && a.is_reproducible == b.is_reproducible &&
           a.has_fixed_steps == b.has_fixed_steps && a.has_null_space == b.has_null_space;
}

/* Makes the ladder anew, unless it is for these values and terms. */
static tv_status renew_ladder(const char *call, tv_solver *solver)
{
    tvi_choice *choice = solver->choice;
    const tvi_terms terms = terms_of(solver);
    if (choice->ladder.count > 0 && choice->surveyed_version == solver->a.version &&
        are_same_terms(choice->ladder.terms, terms))
        return TV_OK;
    tvi_survey survey;
    /* Whether the ranks have whole nodes must not bear on a reproducible solve. */
    const bool sets_block_size =
        tvi_chooses_precond(solver) && tvi_amg_knows_no_nodes(choice->standby);
    TVI_TRY(tvi_survey_matrix(call, solver, sets_block_size && !terms.is_reproducible, &survey));
    if (sets_block_size)
        tvi_amg_guess_block_size(choice->standby, survey.block_size);
    choice->ladder = tvi_ladder_for(terms, survey);
    choice->surveyed_version = solver->a.version;
    return TV_OK;
}

/* Takes over the hold on m. */
static void replace_precond(tv_solver *solver, tv_precond *m)
{
    tv_precond *old = solver->own_precond;
    solver->own_precond = m;
    (void)tv_solver_use_precond(solver, NULL);
    tv_precond_free(old);
}

/* The old one gives up its memory before the new one asks for any. */
static tv_status take_precond(const char *call, tv_solver *solver, tvi_rung rung)
{
    const tvi_choice *choice = solver->choice;
    const int wanted = (int)rung.preconditioner;
    if (tvi_precond_number(solver->precond) != wanted) {
        replace_precond(solver, tvi_precond_hold(choice->standby));
        if (choice->standby->ops == &tvi_amg_ops)
            tvi_amg_discard(choice->standby);
    }
    if (tvi_precond_number(solver->precond) != wanted) {
        tv_precond *m = NULL;
        TVI_TRY(tvi_precond_create(call, &m, solver->matrix, TV_OK, rung.preconditioner));
        replace_precond(solver, m);
    }
    if (rung.preconditioner == TV_PRECONDITIONER_LU) {
        tvi_lu *lu = tvi_lu_of(solver->precond);
        const double quick_flops = tvi_quick_flops(&choice->ladder, rung);
        if (quick_flops != lu->options.quick_flops)
            tvi_precond_start_anew(solver->precond);
        lu->options = (tvi_lu_options){.quick_flops = quick_flops, .allows_singular = true};
    }
    return TV_OK;
}

static tv_status take_rung(const char *call, tv_solver *solver, tvi_rung rung, int64_t columns)
{
    solver->choice->rung = rung;
    solver->choice->has_rung = false;
    const tvi_method *method = tvi_method_of(rung.method);
    if (method != solver->method) {
        tvi_solver_free_work_space(solver);
        solver->method = method;
        solver->pace = 0;
    }
    TVI_TRY(tvi_lend_constants(solver, rung));
    if (tvi_chooses_precond(solver))
        TVI_TRY(take_precond(call, solver, rung));
    TVI_TRY(tvi_set_up(call, solver, columns));
    solver->choice->has_rung = true;
    return TV_OK;
}

/* Whether another rung may do without what this one's set-up has lacked. */
static bool may_pass_over(const tv_solver *solver, tv_status status)
{
    const tv_preconditioner kind = solver->choice->rung.preconditioner;
    if (!tvi_chooses_precond(solver) || kind == TV_PRECONDITIONER_NONE)
        return false;
    return status == TV_ERROR_MATRIX ||
           (status == TV_ERROR_MEMORY && kind != TV_PRECONDITIONER_JACOBI);
}

static const tvi_attempt *latest_run(const tvi_attempts *attempts)
{
    for (int k = attempts->count - 1; k >= 0; --k)
        if (attempts->list[k].told.status == TV_ERROR_CONVERGENCE)
            return &attempts->list[k];
    return NULL;
}

/* No other pair gets below the rounding of A x, though lu may come closer to it. */
static bool is_worth_trying(const tvi_choice *choice, tvi_rung rung)
{
    const tvi_attempts *attempts = &choice->attempts;
    for (const tvi_attempt *a = attempts->list; a < attempts->list + attempts->count; ++a) {
        const bool has_same_factors = a->had_complete_factors &&
                                      rung.preconditioner == TV_PRECONDITIONER_LU &&
                                      a->rung.uses_constants == rung.uses_constants;
        const bool has_nothing_to_add = a->has_solved_complement && rung.uses_constants;
        if (tvi_are_same_rung(a->rung, rung) || has_same_factors || has_nothing_to_add)
            return false;
    }
    const tvi_attempt *latest = latest_run(attempts);
    return !latest || !latest->is_at_rounding || tvi_is_cheap_lu(&choice->ladder, rung);
}

/* Of the pairs that were left for being slow, the one that gained most for its iterations. If none
 * could even be set up, there is still no preconditioner at all. */
static bool find_last_resort(const tvi_choice *choice, tvi_rung *rung)
{
    const tvi_attempts *attempts = &choice->attempts;
    if (!latest_run(attempts)) {
        *rung = (tvi_rung){attempts->list[0].rung.method, TV_PRECONDITIONER_NONE, TVI_UNLIMITED,
                           "no preconditioner could be set up"};
        return true;
    }
    double best_rate = -INFINITY;
    for (const tvi_attempt *a = attempts->list; a < attempts->list + attempts->count; ++a) {
        if (a->had_complete_factors)
            return false;
        tvi_rung again = a->rung;
        again.effort = TVI_UNLIMITED;
        again.reason = "it gained most, and nothing else is left";
        const double rate = a->halvings / (double)a->told.iterations;
        if (a->was_slow && rate > best_rate && is_worth_trying(choice, again)) {
            best_rate = rate;
            *rung = again;
        }
    }
    return best_rate > -INFINITY;
}

static bool find_next_rung(const tvi_choice *choice, tvi_rung *rung)
{
    if (choice->attempts.count == TV_MAX_ATTEMPTS)
        return false;
    for (int k = 0; k < choice->ladder.count; ++k) {
        *rung = choice->ladder.rungs[k];
        if (is_worth_trying(choice, *rung))
            return true;
    }
    return find_last_resort(choice, rung);
}

/* Sets up the next rung that can be. If there is none, the solver is left without. */
static tv_status move_on(const char *call, tv_solver *solver, int64_t columns)
{
    tvi_choice *choice = solver->choice;
    choice->has_rung = false;
    TVI_TRY(renew_ladder(call, solver));
    tvi_rung rung = {0};
    while (find_next_rung(choice, &rung)) {
        const tv_status status = take_rung(call, solver, rung, columns);
        if (status == TV_OK || !may_pass_over(solver, status))
            return status;
        tvi_note_refusal(&choice->attempts, rung, status);
    }
    return TV_OK;
}

/* Whether the rows still sum to zero is known only for the values that were surveyed. */
static bool may_keep_rung(const tv_solver *solver)
{
    const tvi_choice *choice = solver->choice;
    if (!choice->has_rung || !are_same_terms(choice->ladder.terms, terms_of(solver)))
        return false;
    return !choice->rung.uses_constants ||
           (solver->null_space_is_lent && choice->surveyed_version == solver->a.version);
}

tv_status tvi_set_up_by_choice(const char *call, tv_solver *solver, int64_t columns)
{
    tvi_choice *choice = solver->choice;
    if (may_keep_rung(solver)) {
        const tv_status status = tvi_set_up(call, solver, columns);
        if (!may_pass_over(solver, status))
            return status;
        choice->attempts.count = 0;
        tvi_note_refusal(&choice->attempts, choice->rung, status);
    } else {
        choice->attempts.count = 0;
    }
    return move_on(call, solver, columns);
}

static int64_t iterations_left(const tv_solver *solver, bool resumes)
{
    int64_t most_used = 0;
    for (int64_t j = 0; resumes && j < solver->result_count; ++j)
        most_used = tvk_max(most_used, solver->results[j].iterations);
    return solver->max_iterations - most_used;
}

static tv_status climb(const char *call, tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    tvi_choice *choice = solver->choice;
    char explanation[TVI_MESSAGE_BYTES] = "";
    double tolerance = solver->tolerance;
    for (bool resumes = false; choice->has_rung; resumes = true) {
        solver->patience =
            tvi_patience_for(&choice->ladder, choice->rung, iterations_left(solver, resumes));
        const tv_status status = tvi_attempt_solve(call, solver, b, x, resumes);
        solver->patience = (tvi_patience){0};
        if (status != TV_OK && status != TV_ERROR_CONVERGENCE)
            return status;
        (void)snprintf(explanation, sizeof explanation, "%s", tv_last_error());
        tvi_attempt *attempt = tvi_note_attempt(&choice->attempts, choice->rung, solver);
        if (choice->rung.uses_constants)
            TVI_TRY(tvi_judge_without_constants(solver, b, x, attempt));
        if (attempt->told.status == TV_OK) {
            choice->rung.reason = "it solved the system before";
            return TV_OK;
        }
        tolerance = tvi_missed_tolerance(solver);
        if (attempt->is_final)
            break;
        TVI_TRY(move_on(call, solver, x->columns));
    }
    return tvi_explain_attempts(&choice->attempts, &choice->ladder, solver, explanation, tolerance);
}

tv_status tvi_solve_by_choice(const char *call, tv_solver *solver, const tv_multivec *b,
                              tv_multivec *x)
{
    tvi_choice *choice = solver->choice;
    const tv_status status = climb(call, solver, b, x);
    choice->finished = choice->attempts;
    choice->attempts.count = 0;
    return status;
}

int tv_solver_attempts(const tv_solver *solver)
{
    return solver && solver->choice ? solver->choice->finished.count : 0;
}

tv_status tv_solver_attempt(const tv_solver *solver, int number, tv_attempt *attempt)
{
    TVI_REQUIRE(solver);
    TVI_REQUIRE(attempt);
    TVI_TRY(tvi_check_range(__func__, "attempts", number, 1, tv_solver_attempts(solver)));
    *attempt = solver->choice->finished.list[number].told;
    return TV_OK;
}
