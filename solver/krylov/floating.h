/* A system is floating if its matrix is Hermitian and its rows sum to zero, as in a pure Neumann
 * problem. No A x then has a mean, so the mean of b stays in every residual.
 *
 * CG's own test of singularity often misses that. Rounding leaves such a matrix a tiny eigenvalue
 * in place of zero, and a good preconditioner magnifies it. The residual then rises and falls for
 * thousands of iterations, as it also does on systems that converge in the end. */
#ifndef SOLVER_KRYLOV_FLOATING_H
#define SOLVER_KRYLOV_FLOATING_H

#include "solver/krylov/solver.h"

/* Whether the system is floating, and the mean of that column of b is far above its tolerance. It
 * takes vectors of its own. Collective, as a step. */
bool tvi_mean_is_out_of_reach(tv_solver *solver, int64_t column);

#endif
