/* libtallvec_sundials: tallvec under the integrators and nonlinear solvers of SUNDIALS 6 or 7.
 *
 * The names follow SUNDIALS's conventions, and its own functions use and free the objects. A
 * constructor that fails gives NULL, and tv_last_error() then has the reason. */
#ifndef TALLVEC_SUNDIALS_H
#define TALLVEC_SUNDIALS_H

#include <sundials/sundials_linearsolver.h>
#include <sundials/sundials_matrix.h>
#include <sundials/sundials_nvector.h>
#include <tallvec_solver.h>

TV_BEGIN_DECLARATIONS

/* A vector that shares the elements of x, which is one column of sunrealtype with this rank's rows.
 * `comm` is NULL for one process. The vector keeps both alive. All of its operations run on x's
 * device, and those of its clones too. Collective. */
N_Vector N_VMake_Tallvec(tv_multivec *x, tv_comm *comm, SUNContext suncontext);

/* The elements of such a vector or of a clone, which stay the vector's. NULL for an empty clone and
 * for a vector of another kind. */
tv_multivec *N_VGetMultivec_Tallvec(N_Vector v);

/* Most of SUNDIALS's vector operations cannot report a failure. So the first one is kept, for v and
 * all vectors that come from the same N_VMake_Tallvec. From then on their global reductions give
 * NaN or false on all ranks, which makes the integrator fail. This gives that failure's status, and
 * sets tv_last_error() to its message. Collective. */
tv_status N_VGetStatus_Tallvec(N_Vector v);

/* A matrix that stands for `a`, which must outlive it. That is a stored square matrix of
 * sunrealtype, whose pattern includes the whole diagonal. SUNDIALS overwrites its values. */
SUNMatrix SUNMatrix_Tallvec(tv_matrix *a, SUNContext suncontext);

/* What such a matrix or a clone stands for, for a Jacobian function to fill in. NULL for a matrix
 * of another kind. */
tv_matrix *SUNMatGetMatrix_Tallvec(SUNMatrix a);

/* A linear solver for a SUNMatrix_Tallvec and vectors like y, as from tv_solver_create. Its type is
 * SUNLINEARSOLVER_MATRIX_ITERATIVE. It reports success only if tv_solve does, and the recomputed
 * residual also meets SUNDIALS's tolerance in SUNDIALS's weighted norm. After a failure,
 * tv_last_error() has the reason. Collective. */
SUNLinearSolver SUNLinSol_Tallvec(N_Vector y, SUNMatrix a, tv_method method,
                                  tv_preconditioner preconditioner, SUNContext suncontext);

/* The solver inside, which stays the linear solver's. Any setting may be changed, but each solve
 * sets the relative tolerance. NULL for a linear solver of another kind. */
tv_solver *SUNLinSolGetSolver_Tallvec(SUNLinearSolver linear_solver);

TV_END_DECLARATIONS

#endif
