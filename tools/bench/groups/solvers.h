/* What the files of the group `solvers` share. Everything is in double. */
#ifndef TOOLS_BENCH_GROUPS_SOLVERS_H
#define TOOLS_BENCH_GROUPS_SOLVERS_H

#include <math.h>
#include <tallvec_solver.h>

#include "tools/bench/bench.h"

enum { CG_ITERATIONS = 100, SMALL_SIDE = 32 };

/* A symmetric positive definite matrix on the host: sorted CSR that counts from 0. */
typedef struct host_matrix {
    const char *name;
    int64_t rows;
    int64_t *row_starts, *indices;
    double *values;
} host_matrix;

/* The 7-point Laplacian on a cube. */
host_matrix poisson_matrix(int64_t side);

/* 27 points with random coefficients. */
host_matrix box_matrix(int64_t side);

/* Row lengths min(5000, ceil(3 / u^0.7)) for uniform u, in uniform columns, then symmetrised. */
host_matrix irregular_matrix(int64_t rows);

/* The diagonal, and a full first row and column. */
host_matrix arrow_matrix(int64_t rows);

void host_matrix_free(host_matrix *m);

/* For the peers' Jacobi: the inverses of the diagonal, or their roots. For free(). */
double *inverse_diagonal(const host_matrix *m, bool roots);

/* The values, times the scales of their rows and columns. `row_scales` may be NULL. For free(). */
double *scaled_values(const host_matrix *m, const double *row_scales, const double *column_scales);

/* Whether two relative residuals agree to that tolerance, or are both down to rounding. */
static inline bool residuals_agree(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * b + 1e-11;
}

/* For a solver without a tolerance, which takes all its iterations. */
static inline void solve_from_zero(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    BENCH_TV(tv_fill(tv_real(0), x));
    const tv_status status = tv_solve(solver, b, x);
    BENCH_TV(status == TV_ERROR_CONVERGENCE ? TV_OK : status);
}

/* CG on poisson_matrix(side) in the default mode, and then in the reproducible one. */
void race_cg_modes(const bench *b, int64_t side);

#endif
