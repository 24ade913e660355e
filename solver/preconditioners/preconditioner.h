/* M, the preconditioner of a solver: a built-in one, or the caller's function. */
#ifndef SOLVER_PRECONDITIONERS_PRECONDITIONER_H
#define SOLVER_PRECONDITIONERS_PRECONDITIONER_H

#include "solver/krylov/solver.h"

bool tvi_is_preconditioned(const tv_solver *solver);

/* Whether M is solver->scaling, which a kernel can apply on its way. */
bool tvi_is_preconditioned_by_scaling(const tv_solver *solver);

/* z = M r, as a step of steps.h. */
void tvi_precondition(tv_solver *solver, const tv_multivec *r, tv_multivec *z);

/* Brings solver->scaling up to date with the matrix's values, in place. Collective. */
tv_status tvi_scaling_refresh(const char *call, tv_solver *solver);

/* The work vectors, for the columns of solver->r. Not collective. */
tv_status tvi_chebyshev_create(tv_solver *solver);
void tvi_chebyshev_free(tv_solver *solver);

/* Brings the estimate of the spectrum up to date, after the scaling. Collective. */
tv_status tvi_chebyshev_refresh(const char *call, tv_solver *solver);

void tvi_chebyshev_apply(tv_solver *solver, const tv_multivec *r, tv_multivec *z);

#endif
