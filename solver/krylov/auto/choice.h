/* The automatic choice of a solver's method, its preconditioner, or both.
 *
 * A survey of the matrix gives a ladder of pairs, the likely fastest first. A solve makes an
 * attempt with each in turn, from the best x of the one before, until one converges. The solver
 * keeps that pair for its next solve. All of it rests on counts and residuals, which the ranks
 * share. */
#ifndef SOLVER_KRYLOV_AUTO_CHOICE_H
#define SOLVER_KRYLOV_AUTO_CHOICE_H

#include "solver/krylov/solver.h"

/* Gives a new solver its choice, if either argument is auto, and its own preconditioner.
 * Collective. */
tv_status tvi_choice_create(const char *call, tv_solver *solver, tv_method method,
                            tv_preconditioner preconditioner);
void tvi_choice_free(tvi_choice *choice);

/* Whether the preconditioner in use is the choice's to replace. */
bool tvi_chooses_precond(const tv_solver *solver);

/* tvi_set_up for the pair that the solver has, or else for the first whose set-up succeeds. */
tv_status tvi_set_up_by_choice(const char *call, tv_solver *solver, int64_t columns);

/* The rest of tv_solve, after that. */
tv_status tvi_solve_by_choice(const char *call, tv_solver *solver, const tv_multivec *b,
                              tv_multivec *x);

#endif
