/* Preconditioners: approximate inverses M of a square matrix A. A solver makes its own, so these
 * calls are for applying one alone, as an eigensolver or a smoother does, and for sharing one. */
#ifndef TALLVEC_PRECOND_H
#define TALLVEC_PRECOND_H

#include <tallvec/matrix.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_precond tv_precond;

typedef enum tv_preconditioner {
    TV_PRECONDITIONER_NONE,
    TV_PRECONDITIONER_JACOBI, /* the inverse of the diagonal */
    /* A polynomial of degree 4 in the matrix, which it scales as Jacobi does unless that is an
     * operator. For eigenvalues that are nearly real and of one sign. */
    TV_PRECONDITIONER_CHEBYSHEV,
    /* One cycle of algebraic multigrid by smoothed aggregation, for matrices like those of
     * diffusion, elasticity and upwind convection. tallvec/amg.h has its options. */
    TV_PRECONDITIONER_AMG,
    /* Incomplete LU without fill, of each rank's own rows and columns in a multicolour order. It
     * takes zeros on the diagonal, and is Hermitian and definite if the matrix is. Its bits depend
     * on the ranks, so the reproducible mode refuses it. */
    TV_PRECONDITIONER_ILU,
    /* A sparse factorisation with pivoting, by SuperLU on the host, for any stored matrix. It is
     * complete if that fits in time and memory, and otherwise a threshold ILU. Complete factors
     * refuse a singular matrix with TV_ERROR_MATRIX, unless their solver has a null space. It needs
     * TV_HAVE_SUPERLU, and has no traits. */
    TV_PRECONDITIONER_LU,
    TV_PRECONDITIONER_AUTO /* only for tv_solver_create, which describes it */
} tv_preconditioner;

/* "none", "jacobi", "chebyshev", "amg", "ilu", "lu", "auto". Other values give "unknown". */
const char *tv_preconditioner_name(tv_preconditioner preconditioner);

/* The inverse of that, in any letter case. A refusal lists the names that exist. */
tv_status tv_preconditioner_from_name(const char *name, tv_preconditioner *preconditioner);

/* Makes a built-in preconditioner, which keeps the matrix alive and follows its new values. Jacobi
 * and Chebyshev fail with TV_ERROR_MATRIX, naming the first such row, if a diagonal entry is zero
 * or has no finite inverse. Only none and Chebyshev take an operator. Collective; waits. */
tv_status tv_precond_create(tv_precond **m, tv_matrix *a, tv_preconditioner preconditioner);

/* Makes the caller's function a preconditioner for `a`. `traits` are those of tv_trait, or 0, and
 * `data` must outlive the preconditioner and its solvers. Collective. */
tv_status tv_precond_create_function(tv_precond **m, tv_matrix *a, tv_operator *apply, void *data,
                                     int traits);

/* Solvers keep their preconditioner alive, so the order of frees does not matter. */
void tv_precond_free(tv_precond *m);

/* Does the set-up for the matrix's present values now, and makes room for that many columns. That
 * is optional, since each use does what is missing; but tv_precond_apply and tv_precond_smooth
 * cannot see that an operator has become another map. Collective; waits. */
tv_status tv_precond_update(tv_precond *m, int64_t columns);

/* z = M r, where r and z hold this rank's rows and do not overlap. Collective. On one rank, a
 * built-in preconditioner other than LU that needs no update does not wait, and can be recorded. */
tv_status tv_precond_apply(tv_precond *m, const tv_multivec *r, tv_multivec *z);

/* x = x + weight M (b - A x), `sweeps` times. Otherwise as tv_precond_apply, but the first call for
 * so many columns allocates two vectors for each. */
tv_status tv_precond_smooth(tv_precond *m, const tv_multivec *b, tv_multivec *x, double weight,
                            int64_t sweeps);

TV_END_DECLARATIONS

#endif
