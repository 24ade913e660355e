/* The steps that the Krylov methods are written in, beside those of run.h. */
#ifndef SOLVER_KRYLOV_STEPS_H
#define SOLVER_KRYLOV_STEPS_H

#include "solver/krylov/solver.h"

/* A multivector of the shape of solver->r. */
tv_status tvi_work_vector(const tv_solver *solver, tv_multivec **x);

/* The preconditioner of the run in progress, whose operator is solver->m. */
static inline const tv_precond *tvi_run_precond(const tv_solver *solver)
{
    return solver->m.self;
}

/* Gives each active column a unit near the norm of its residual times 2^shift, in which no sum of
 * squares leaves the range; and the others 0. */
void tvi_choose_units(tv_solver *solver, int shift);

/* The same, and r = r / unit, which is zero in the columns that are not active. */
void tvi_residual_in_units(tv_solver *solver, int shift);

/* x += unit y in the active columns. */
void tvi_add_in_units(tv_solver *solver, const tv_multivec *y, tv_multivec *x);

/* The shift that puts r as far above 1 as M r is below it, so that their product is near 1; but not
 * so far that the square of r leaves the range. */
int tvi_balancing_shift(const tv_solver *solver);

/* An eigenvalue of M A under this share of the largest shows that A is singular. A fixed number of
 * steps is taken whatever the matrix. */
static inline double tvi_resolution(const tv_solver *solver)
{
    return tvi_has_no_tolerance(solver) ? 0 : 4 * tvk_epsilon(solver->a.type);
}

#define TVI_CG_FAILURE                                                                             \
    "the matrix is probably singular or indefinite; if it is not singular, use MINRES or GMRES"

/* A method that is preconditioned from the right solves B y = r for B = A M, and x gains M y. In a
 * weighted run, B is W A M W^-1.
 *
 * This is the step y = B x. It gives what A was applied to: z, which has been overwritten, or x. */
const tv_multivec *tvi_multiply_preconditioned(tv_solver *solver, const tv_multivec *x,
                                               tv_multivec *z, tv_multivec *y);

/* x += unit M y in the active columns, for such a method; or, if it is flexible and so has applied
 * M already, x += unit y. Overwrites y. */
void tvi_correct_solution(tv_solver *solver, tv_multivec *y, tv_multivec *x);

/* Whether a column that diverges is ended early. */
static inline bool tvi_may_give_up(const tv_solver *solver)
{
    return !tvi_has_no_tolerance(solver) && !solver->is_inner;
}

/* Counts an iteration of a column that has left a residual of that norm, and tells the monitor.
 * Whether it should take another; if it has diverged, it gets that outcome. */
bool tvi_count_iteration(tv_solver *solver, int64_t column, double r_norm);

/* Tells the monitor of a relative residual. */
void tvi_tell_monitor(const tv_solver *solver, int64_t column, double residual);

#endif
