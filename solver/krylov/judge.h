/* When a column has converged, by the three tests of tv_solver_set_tolerance; and if it has not,
 * whether and how it goes on. */
#ifndef SOLVER_KRYLOV_JUDGE_H
#define SOLVER_KRYLOV_JUDGE_H

#include "solver/krylov/steps.h"

/* Takes the norms of b, and makes every column active. Where b is zero, x becomes zero. */
tv_status tvi_begin_columns(tv_solver *solver, const tv_multivec *b, tv_multivec *x);

/* Sets solver->r = b - A x, and each active column's measures: all of them, and exactly, if
 * `in_full`. Overwrites solver->spare. */
tv_status tvi_measure(tv_solver *solver, const tv_multivec *b, const tv_multivec *x, bool in_full);

/* The same where x is zero, which takes no product. */
void tvi_measure_zero(tv_solver *solver, const tv_multivec *b);

/* By those measures, gives each active column its next run, or its final outcome. `first` is for
 * the first guess. */
void tvi_judge_columns(tv_solver *solver, bool first);

/* Makes active the columns whose next run is of that kind, and gives them their goals and the
 * residuals that the method is to see. */
tv_status tvi_aim_run(tv_solver *solver, tvi_run_kind kind, const tv_multivec *x);

/* The column's relative tolerance, with the absolute one taken in. */
double tvi_tolerance_of(const tv_solver *solver, const tvi_progress *column);

/* Whether the measures pass the first test. */
bool tvi_is_small(const tv_solver *solver, const tvi_progress *column);

/* Whether the measures fail the third test. */
bool tvi_is_lost_in_rounding(const tv_solver *solver, const tvi_progress *column);

/* Whether half the digits of A x cancel. Either the matrix is ill-conditioned, or x has drifted. */
bool tvi_is_suspiciously_large(const tv_solver *solver, const tvi_progress *column);

#endif
