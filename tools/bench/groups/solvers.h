/* What the files of the group `solvers` share. Everything is in double. */
#ifndef TOOLS_BENCH_GROUPS_SOLVERS_H
#define TOOLS_BENCH_GROUPS_SOLVERS_H

#include <math.h>
#include <tallvec_solver.h>

#include "tools/bench/bench.h"

enum { CG_ITERATIONS = 100, SMALL_SIDE = 32 };

/* A square matrix on the host: sorted CSR that counts from 0. */
typedef struct host_matrix {
    const char *name;
    int64_t rows;
    int64_t *row_starts, *indices;
    double *values;
} host_matrix;

/* Output number `index`, from 0, of SplitMix64 with that seed. */
static inline uint64_t splitmix(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* Writes a row's entries in order, up to MOST_ROW_ENTRIES, and counts them. Threads call it. */
enum { MOST_ROW_ENTRIES = 81 };
typedef int row_function(const void *data, int64_t row, int64_t *indices, double *values);

host_matrix matrix_by_rows(const char *name, int64_t rows, row_function *fill, const void *data);

/* The 7-point Laplacian on a cube. */
host_matrix poisson_matrix(int64_t side);

/* 27 points with random coefficients. */
host_matrix box_matrix(int64_t side);

/* Row lengths min(5000, ceil(3 / u^0.7)) for uniform u, in uniform columns, then symmetrised. */
host_matrix irregular_matrix(int64_t rows);

/* The diagonal, and a full first row and column. */
host_matrix arrow_matrix(int64_t rows);

void host_matrix_free(host_matrix *m);

/* Each rank takes its rows of the layout from its own copy of the whole matrix. */
tv_matrix *distributed_matrix(const bench *b, const host_matrix *m, tv_layout *layout);

/* |y - A x| / |y| for one column, by a plain loop. */
double relative_residual(const host_matrix *m, const double *x, const double *y);

/* For the peers' Jacobi: the inverses of the diagonal, or their roots. For free(). */
double *inverse_diagonal(const host_matrix *m, bool roots);

/* The values, times the scales of their rows and columns. `row_scales` may be NULL. For free(). */
double *scaled_values(const host_matrix *m, const double *row_scales, const double *column_scales);

/* Whether two relative residuals agree to that tolerance, or are both down to rounding. */
static inline bool residuals_agree(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * b + 1e-11;
}

/* Not to converge is no failure here: a solver without a tolerance takes all its iterations. */
static inline void solve_from_zero(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    BENCH_TV(tv_fill(tv_real(0), x));
    const tv_status status = tv_solve(solver, b, x);
    BENCH_TV(status == TV_ERROR_CONVERGENCE ? TV_OK : status);
}

/* CG on poisson_matrix(side) in the default mode, and then in the reproducible one. */
void race_cg_modes(const bench *b, int64_t side);

#endif
