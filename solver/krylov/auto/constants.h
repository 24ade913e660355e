/* A Hermitian matrix whose rows sum to zero has the constants as a null space, and a rung may work
 * in their complement. But the caller has not asked for any part of b to be left out, so what such
 * an attempt finds is judged again by the caller's own system. */
#ifndef SOLVER_KRYLOV_AUTO_CONSTANTS_H
#define SOLVER_KRYLOV_AUTO_CONSTANTS_H

#include "solver/krylov/auto/attempts.h"

/* Gives the solver the constants if the rung wants them, and else takes them back. Collective. */
tv_status tvi_lend_constants(tv_solver *solver, tvi_rung rung);

/* Corrects the solver's results, and the attempt that has just left them. Collective. */
tv_status tvi_judge_without_constants(tv_solver *solver, const tv_multivec *b, tv_multivec *x,
                                      tvi_attempt *attempt);

#endif
