/* A solver's null space. The solve is of P A x = P b, in the terms of operator/complement.h.
 * Without a null space, each function here does nothing, or gives back what it was given. */
#ifndef SOLVER_KRYLOV_NULL_SPACE_H
#define SOLVER_KRYLOV_NULL_SPACE_H

#include "solver/krylov/solver.h"

/* A, and a preconditioner, as the methods are to see them. */
tvi_linop tvi_solver_a(const tv_solver *solver);
tvi_linop tvi_solver_m(const tv_solver *solver, tv_precond *m);

/* Makes room, and refuses vectors that A's present values do not take to zero. The solver's own
 * work space must be ready. Collective. */
tv_status tvi_prepare_null_space(const char *call, tv_solver *solver);

/* A step that gives P b, which lasts until the next such step. */
const tv_multivec *tvi_consistent_part(tv_solver *solver, const tv_multivec *b);

/* The step that begins a solve of the caller's: x = P x. */
void tvi_begin_in_complement(tv_solver *solver, tv_multivec *x);

/* The step that follows a run: x = P x in its columns. M may give a large part in the null space,
 * and the rounding of that part's removal gathers in x. */
void tvi_return_to_complement(tv_solver *solver, tv_multivec *x);

/* Ends the solve, with the caller's own b, for tv_solver_inconsistency. Collective. */
tv_status tvi_measure_inconsistency(tv_solver *solver, const tv_multivec *b, const tv_multivec *x);

void tvi_null_space_free(tvi_null_space *null_space);

#endif
