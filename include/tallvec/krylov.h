/* Krylov solvers for A X = B, with one or many right-hand sides.
 *
 * All ranks of the matrix give a solver the same settings, and get the same status and results. */
#ifndef TALLVEC_KRYLOV_H
#define TALLVEC_KRYLOV_H

#include <tallvec/precond.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_solver tv_solver;

/* The two forms of CG need a real symmetric or Hermitian matrix that is definite, and MINRES one
 * of any signs. The others take any matrix, and are preconditioned from the right. */
typedef enum tv_method {
    TV_METHOD_CG,
    TV_METHOD_BICGSTAB,
    TV_METHOD_GMRES,    /* restarted; an iteration is one product */
    TV_METHOD_BLOCK_CG, /* the columns share their directions, and may depend on each other */
    TV_METHOD_MINRES,   /* needs a definite preconditioner, and takes Jacobi without its signs */
    TV_METHOD_FGMRES,   /* flexible GMRES, whatever the traits of the preconditioner */
    TV_METHOD_AUTO      /* the solver chooses; see tv_solver_create */
} tv_method;

enum { TV_MAX_RESTART = 2000, TV_MAX_BLOCK_CG_COLUMNS = 256 };

/* Why the solve of a column ended. Only the first is a success. */
typedef enum tv_outcome {
    TV_OUTCOME_CONVERGED,
    TV_OUTCOME_MAX_ITERATIONS,
    TV_OUTCOME_STAGNATED,  /* rounding, or the restarts, keep the residual above the tolerance */
    TV_OUTCOME_BREAKDOWN,  /* the method would have to divide by zero, or by mere rounding */
    TV_OUTCOME_NOT_FINITE, /* NaN or Inf in the matrix, in b or in x, or an overflow */
    TV_OUTCOME_DIVERGED,   /* the residual, or x, has grown past hope */
    TV_OUTCOME_STOPPED /* by tv_solver_stop, or a TV_ERROR_CONVERGENCE from the caller's function */
} tv_outcome;

/* "cg", "bicgstab", "gmres", "block-cg", "minres", "fgmres", "auto"; "converged", "max-iterations",
 * "stagnated", "breakdown", "not-finite", "diverged", "stopped". Other values give "unknown". */
const char *tv_method_name(tv_method method);
const char *tv_outcome_name(tv_outcome outcome);

/* The inverse of tv_method_name, in any letter case. A refusal lists the names that exist. */
tv_status tv_method_from_name(const char *name, tv_method *method);

/* Makes a solver for a square matrix, with a preconditioner of its own as from tv_precond_create.
 *
 * With TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO or both, the solver chooses what is left to it. It
 * starts with what should be fastest for the matrix. If that fails or is too slow, the solve moves
 * on from its best x, as far as TV_PRECONDITIONER_LU, and the next solve starts with what worked.
 * The count of iterations, its maximum and the monitor span all attempts. Collective; waits. */
tv_status tv_solver_create(tv_solver **solver, tv_matrix *a, tv_method method,
                           tv_preconditioner preconditioner);

void tv_solver_free(tv_solver *solver);

/* A column has converged when r = b - A x, recomputed from x, passes three tests in the Euclidean
 * norm. S holds the 1-norms of A's rows, and u is the unit roundoff.
 *
 *   1. |r| <= tolerance |b|
 *   2. |r / S| <= 100 tolerance |b / S|, or r / S is down to the rounding of A x and under
 *      1e-6 |b / S| (0.005 in single precision)
 *   3. u | |A| |x| | <= 0.001 |b|, also with both vectors divided by S
 *
 * Where the unknowns have mixed units, the second must also hold for the roots of the diagonal.
 * An operator has no rows to measure, and takes the first alone. The default is 1e-8, or 1e-5 in
 * single precision. If both tolerances are 0, a solve takes exactly the maximum of iterations,
 * unless the residual is found to be exactly zero or the method cannot go on. */
tv_status tv_solver_set_tolerance(tv_solver *solver, double tolerance);

/* Lets |r| <= tolerance suffice: in those tests, a column's relative tolerance is at least this
 * over its |b|, and the third takes the larger of this and |b|. The default is 0. */
tv_status tv_solver_set_absolute_tolerance(tv_solver *solver, double tolerance);

/* The default is 10000. */
tv_status tv_solver_set_max_iterations(tv_solver *solver, int64_t iterations);

/* The iterations in a cycle of either GMRES, from 1 to TV_MAX_RESTART. The default is 30. The other
 * methods ignore it. */
tv_status tv_solver_set_restart(tv_solver *solver, int64_t iterations);

/* Makes m the preconditioner, and keeps it alive; NULL brings back the solver's own. It
 * may belong to another matrix with the same rows, type and context, and serve other solvers too.
 * For the forms of CG and MINRES it must be Hermitian and definite. With one that is
 * TV_TRAIT_VARIABLE, each method takes its flexible form, except block CG and MINRES, which refuse
 * it. */
tv_status tv_solver_use_precond(tv_solver *solver, tv_precond *m);

/* The same for a function of the caller's, without traits. It must not use this solver. */
tv_status tv_solver_set_preconditioner(tv_solver *solver, tv_operator *apply, void *data);

/* The preconditioner in use, which stays the solver's. NULL for NULL. TV_PRECONDITIONER_AUTO may
 * replace it in any solve or tv_solver_prepare. Before the first of those it is the multigrid that
 * may be chosen, so that its options can be set; or none, for an operator. */
tv_precond *tv_solver_precond(const tv_solver *solver);

/* Makes a solver the preconditioner of others, and keeps it alive: M r is its solve from zero, by
 * the settings that it then has, however that ends. With tolerance 0 that is a fixed number of
 * steps. Such solves use the first test alone, and leave no results. M is TV_TRAIT_VARIABLE.
 * Collective. */
tv_status tv_precond_create_solver(tv_precond **m, tv_solver *solver);

/* Tells the solver that A is singular, and that these vectors span its null space. They hold this
 * rank's rows, need not be orthogonal or independent, and are copied. NULL, the default, is none.
 *
 * With P the projection that removes those vectors, a solve is then of P A x = P b, and gives the x
 * with P x = x. Its tests and residuals are those of that system. So it succeeds also if a part of
 * b is outside A's range: see tv_solver_inconsistency. A need not be Hermitian. The solve fails
 * with TV_ERROR_MATRIX if A does not take the vectors to zero, up to 1e-5 of each row's 1-norm
 * times the vector's largest element (1e-4 in single precision). Collective; waits. */
tv_status tv_solver_set_null_space(tv_solver *solver, const tv_multivec *vectors);

/* The same for the constant vector, as in a pure Neumann problem. x then has the mean 0. */
tv_status tv_solver_set_constant_null_space(tv_solver *solver);

/* Called for each column with iteration 0, 1, ... in turn, up to a few dozen at a time.
 * `residual` is the method's own estimate of |b - A x| / |b|; or of |r / S| / |b / S|, once the
 * solve goes on for the second test. Of the solver's functions, it may call only tv_solver_stop. */
typedef void tv_monitor(void *data, int64_t column, int64_t iteration, double residual);

/* Ends the solve in progress, on all ranks, within a few dozen iterations. Columns that have not
 * converged by then get TV_OUTCOME_STOPPED. For a monitor, operator or preconditioner on any rank;
 * outside a solve it does nothing. */
tv_status tv_solver_stop(tv_solver *solver);

/* NULL, the default, is no monitor. Ranks may differ in this setting. */
tv_status tv_solver_set_monitor(tv_solver *solver, tv_monitor *monitor, void *data);

/* Allocates the work space for solves of that many columns, sets up the preconditioner, and pays
 * for first launches by a few iterations on vectors of its own. Optional: tv_solve does what is
 * needed whenever the columns, the settings or the matrix have changed. Collective; waits. */
tv_status tv_solver_prepare(tv_solver *solver, int64_t columns);

/* Solves A x = b for each column. b and x hold this rank's rows and do not overlap. x brings the
 * first guess, so zero it if you have none; where b is zero, x becomes zero.
 *
 * Each column stops on its own. Unless all converge, the call fails with TV_ERROR_CONVERGENCE: the
 * message then names the first column that did not, the likely cause and a remedy, and
 * tv_solver_result tells the rest. Such a column's x is near the best that the solve has passed,
 * and no worse than the first guess; but a solve that is stopped has only the last x and the first
 * to choose from. If CG is cut short on a definite matrix, "best" is by the error's energy, while
 * the residual may have risen. Collective; waits. */
tv_status tv_solve(tv_solver *solver, const tv_multivec *b, tv_multivec *x);

typedef struct tv_result {
    int64_t iterations;
    double residual; /* |b - A x| / |b|, recomputed from x; 0 where b is zero */
    tv_outcome outcome;
} tv_result;

/* The result for a column of the latest tv_solve that gave TV_OK or TV_ERROR_CONVERGENCE. */
tv_status tv_solver_result(const tv_solver *solver, int64_t column, tv_result *result);

/* How much of a column of b the latest solve with the present null space found outside A's range:
 * |r - P r| / |b|, for r = b - A x. That part lies along the null vectors, and no x can give it. */
tv_status tv_solver_inconsistency(const tv_solver *solver, int64_t column, double *share);

enum { TV_MAX_ATTEMPTS = 16 };

/* A method and a preconditioner that the automatic choice has tried. */
typedef struct tv_attempt {
    tv_method method;
    tv_preconditioner preconditioner; /* TV_PRECONDITIONER_NONE for one that is not built in */
    tv_status status;                 /* TV_OK, TV_ERROR_CONVERGENCE, or that of its set-up */
    int64_t iterations;               /* the most that it took for a column */
    double residual;                  /* the largest that it left; NaN if its set-up failed */
    char reason[256];                 /* why it was chosen */
    char ending[256];                 /* such as "converged", "was too slow", or a message */
} tv_attempt;

/* The attempts of the latest solve that has results, in their order, from 0. There are none for
 * NULL, or if the solver has nothing to choose. */
int tv_solver_attempts(const tv_solver *solver);
tv_status tv_solver_attempt(const tv_solver *solver, int number, tv_attempt *attempt);

TV_END_DECLARATIONS

#endif
