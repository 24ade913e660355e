/* The tests of the distributed matrix and the solvers. Every rank builds the whole system from the
 * same seed, and hands its own rows to the library. */
#ifndef TEST_SOLVER_KRYLOV_TOPICS_H
#define TEST_SOLVER_KRYLOV_TOPICS_H

#include "test/cuda/sparse/csr.h"
#include "test/support/ranks.h"

/* Each list ends with a case that has no name. */
extern const test_case matrix_cases[], cg_cases[], method_cases[], callback_cases[], cost_cases[],
    failure_cases[], unfused_cases[], success_cases[], recovery_cases[], stop_cases[],
    precond_cases[], nested_cases[], trait_cases[], same_bits_cases[], minres_cases[], wait_cases[],
    block_cg_cases[];

static const tv_method METHODS = TV_METHOD_FGMRES + 1;
/* The slowest cases leave out flexible GMRES, which takes the steps of GMRES. */
static const tv_method DISTINCT_METHODS = TV_METHOD_FGMRES;
static const tv_preconditioner PRECONDITIONERS = TV_PRECONDITIONER_CHEBYSHEV + 1;

/* On an uneven_layout. */
tv_matrix *matrix_of(const fixture *f, const csr *m, int base);
tv_status set_values(tv_matrix *a, const csr *m);

/* This rank's rows of whole columns, and the way back: all ranks get all rows. The caller frees. */
tv_multivec *own_rows(const fixture *f, const tv_matrix *a, int64_t columns, const value *whole);
value *all_rows(const tv_matrix *a, const tv_multivec *x);

/* A Hermitian matrix on a side x side grid with random couplings, times `scale`. It is positive
 * definite if `shift`, which is added to a diagonal that would just dominate, is positive. */
csr grid_matrix(tv_type type, int64_t side, long double shift, long double scale);

/* Convection and diffusion on such a grid, by upwind differences in a wind that varies, with
 * `shift` more on the diagonal. For a complex type that is not real. */
csr convection_matrix(tv_type type, int64_t side, long double shift, long double scale);

/* Whichever of the two suits the method, well conditioned. */
csr matrix_for(tv_method method, tv_type type, int64_t side, long double scale);

/* The nonzeros of a square array that is given row by row. */
csr dense_matrix(int64_t rows, const value *entries);

/* The Laplacian of a grid with nothing fixed, which is singular. If `turned`, unknown i is in
 * multiples of turn_of(i), so that the null vector is not constant and the entries may be complex.
 */
csr neumann_matrix(tv_type type, int64_t side, bool turned);
value turn_of(tv_type type, int64_t row);

/* The turned one with `penalty` more on the diagonal of the boundary's rows. */
csr penalty_matrix(tv_type type, int64_t side, long double penalty);

/* A smooth solution for it, from 1 to 3 in size, or from 0 on the boundary. */
void fill_smooth(tv_type type, int64_t side, bool zero_on_boundary, value *x);

/* A random right-hand side for neumann_matrix, whose mean is `mean`. */
void fill_with_mean(tv_type type, int64_t side, bool turned, long double mean, value *b);

/* A times each column of x. The caller frees it. */
value *product_of(const csr *m, int64_t columns, const value *x);

/* Of the combinations that a case counts through, one rank takes all. Several ranks, or a sanitizer
 * on the GPU, are slow and take a sample. */
bool is_sampled(const fixture *f, int combination);

bool needs_hermitian(tv_method method);
bool takes_variable_preconditioner(tv_method method);

/* A solver, and a system for it with x zero. */
typedef struct problem {
    csr m;
    int64_t columns;
    value *whole_b;
    tv_matrix *a;
    tv_solver *solver;
    tv_multivec *b, *x;
} problem;

/* Takes over m. The right-hand sides are random unless given. */
problem problem_create(const fixture *f, csr m, tv_preconditioner preconditioner, int64_t columns,
                       const value *b);
void problem_free(problem *p);

/* Replaces the solver, which is CG at first, and zeroes x. */
void problem_use(problem *p, tv_method method, tv_preconditioner preconditioner);

/* Gives p's matrix the values of m, which it takes over. */
void problem_set_values(problem *p, csr m);

/* The largest modulus in a column of x - expected, which may be NULL for zeros. */
long double largest_error(const problem *p, int64_t column, const value *expected);

tv_result result_of(const problem *p, int64_t column);

/* A column's result, which has that outcome, and whose residual is that of x in long double. */
tv_result checked_result(const problem *p, int64_t column, tv_outcome outcome);

/* The same for a column that has met the default tolerance. */
double default_tolerance(tv_type type);
int64_t iterations_to_converge(const problem *p, int64_t column);

/* A GPU sums a view that is not aligned in another order. So the norms of b and of the solver's
 * copy may differ in their last bits, and a zero x need not have a residual of exactly 1. */
void assert_no_worse(const fixture *f, double residual, double before);

/* Solves from zero, and gives those of the last column. All must converge. */
int64_t iterations_from_zero(const problem *p);

/* One column's residuals, and the monitor that keeps them. */
enum { MAX_HISTORY = 400 };
typedef struct history {
    int64_t column, count;
    double residuals[MAX_HISTORY];
} history;
tv_monitor record_history;

/* The caller's function that is the product with `a`, and counts its calls. */
typedef struct counted {
    tv_matrix *a;
    int calls;
} counted;
tv_operator apply_counted;

#endif
