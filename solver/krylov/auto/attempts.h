/* What one solve has tried, how each attempt has ended, and the message if all have failed. */
#ifndef SOLVER_KRYLOV_AUTO_ATTEMPTS_H
#define SOLVER_KRYLOV_AUTO_ATTEMPTS_H

#include "solver/krylov/auto/ladder.h"

typedef struct tvi_attempt {
    tvi_rung rung;
    tv_attempt told;

    /* These hold for all columns that it has left unsolved. */
    bool is_final;       /* nothing else could be tried: the solve is stopped, or b is not finite */
    bool is_at_rounding; /* the residual is down to the rounding of A x */
    double halvings;     /* of the residual */

    bool was_slow, found_singular;
    bool had_complete_factors;  /* and a method that takes any matrix */
    bool has_solved_complement; /* see constants.h */
} tvi_attempt;

typedef struct tvi_attempts {
    tvi_attempt list[TV_MAX_ATTEMPTS];
    int count;
} tvi_attempts;

/* The larger, or NaN. */
static inline double tvi_worse_residual(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

/* Adds one whose set-up has just failed with that status. */
void tvi_note_refusal(tvi_attempts *attempts, tvi_rung rung, tv_status status);

/* Adds one that has just left the solver its results. */
tvi_attempt *tvi_note_attempt(tvi_attempts *attempts, tvi_rung rung, const tv_solver *solver);

/* The tolerance of the first column that the latest attempt has left unsolved. Ask before the next
 * set-up, which may free the work space even if it fails. */
double tvi_missed_tolerance(const tv_solver *solver);

/* TV_ERROR_CONVERGENCE, with the message of a solve in which at least one attempt has run.
 * `explanation` and `tolerance` are those of the latest that has. */
tv_status tvi_explain_attempts(const tvi_attempts *attempts, const tvi_ladder *ladder,
                               const tv_solver *solver, const char *explanation, double tolerance);

#endif
