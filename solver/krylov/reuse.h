/* A preconditioner that has kept choices made for older values is on trial. It gets a little more
 * than the iterations that a new one has needed; if those do not suffice, it is built anew, and the
 * solve resumes. All of it rests on counts and residuals, which the ranks share. */
#ifndef SOLVER_KRYLOV_REUSE_H
#define SOLVER_KRYLOV_REUSE_H

#include "solver/krylov/solver.h"

/* Lowers each column's last_iteration to what the trial allows, once its first guess is judged. */
void tvi_limit_trial(tv_solver *solver);

/* Whether a trial that has run has left a column unsolved. If so, the preconditioner's next update
 * builds it anew. */
bool tvi_end_trial(tv_solver *solver);

/* Whether a column that is unsolved has iterations left. */
bool tvi_may_resume(const tv_solver *solver);

/* Updates the preconditioner, and makes the solve ready to begin again from x, with its counts
 * running on. Collective. */
tv_status tvi_resume(const char *call, tv_solver *solver, const tv_multivec *b, tv_multivec *x);

/* Remembers how fast the solve has been, if it has converged with a new preconditioner. */
void tvi_note_pace(tv_solver *solver);

#endif
