/* The steps that the Krylov methods are written in, each for all columns at once. Their scalars
 * have the same bits on all ranks.
 *
 * A step that is local records its failure in solver->status, and is skipped after one. The next
 * step that returns a status is a global reduction, which tells all ranks. */
#ifndef SOLVER_KRYLOV_STEPS_H
#define SOLVER_KRYLOV_STEPS_H

#include "solver/krylov/solver.h"
#include "solver/operator/scalars.h"

#define TVI_STEP(solver, call)                                                                     \
    ((void)((solver)->status = (solver)->status == TV_OK ? (call) : (solver)->status))

/* What tvi_coef needs for the columns of solver->r; and that with solver->z, if there is a
 * preconditioner. Not collective. */
tv_status tvi_coefs_create(tv_solver *solver);
tv_status tvi_steps_create(tv_solver *solver);
void tvi_steps_free(tv_solver *solver);

/* A multivector of the shape of solver->r. */
tv_status tvi_work_vector(const tv_solver *solver, tv_multivec **x);

/* The coefficient that is `field` of each column's element in `array`. It stays valid for
 * TVI_COEF_SLOTS - 1 more of them, and no more may be made between two reductions. */
#define TVI_COEF(solver, array, field) tvi_coef(solver, &(array)->field, sizeof *(array))
tv_coef tvi_coef(tv_solver *solver, const double complex *first, size_t stride_bytes);

/* y = A x */
void tvi_multiply(tv_solver *solver, const tv_multivec *x, tv_multivec *y);

/* y = A M x, through solver->z */
void tvi_multiply_preconditioned(tv_solver *solver, const tv_multivec *x, tv_multivec *y);

/* Gives each active column a unit near the norm of its residual, and sets y = r / unit; y is zero
 * in the others. In that unit no sum of squares leaves the range. y may be solver->r. */
void tvi_residual_in_units(tv_solver *solver, tv_multivec *y);

/* x += unit M y, except in columns where that is not finite: those keep x, and get that outcome.
 * Overwrites y. */
tv_status tvi_correct_solution(tv_solver *solver, tv_multivec *y, tv_multivec *x);

/* Replaces the first `count` of solver->dots by their sums over the ranks. */
tv_status tvi_merge_dots(tv_solver *solver, int64_t count);

/* Up to TVK_MAX_PAIRS dots in one pass. That of pair i in column j is dot i + count j. */
typedef struct tvi_pair {
    const tv_multivec *x, *y;
} tvi_pair;
tv_status tvi_global_dots(tv_solver *solver, int count, const tvi_pair *pairs);

/* Merges the first `dots` dots, and takes the norms of x's columns, in one message. */
tv_status tvi_global_norms(tv_solver *solver, int64_t dots, const tv_multivec *x);

/* The values of the latest reductions. */
double complex tvi_dot_at(const tv_solver *solver, int64_t index);
double tvi_norm_at(const tv_solver *solver, int64_t index);

/* Counts an iteration of a column that has left `residual` units. Whether it should take another.
 */
bool tvi_count_iteration(tv_solver *solver, int64_t column, double residual);

#endif
