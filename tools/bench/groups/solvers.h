/* What the files of the group `solvers` share. Everything is in double. */
#ifndef TOOLS_BENCH_GROUPS_SOLVERS_H
#define TOOLS_BENCH_GROUPS_SOLVERS_H

#include <tallvec_solver.h>

#include "tools/bench/bench.h"

enum { CG_ITERATIONS = 100 };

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

/* For the peers' Jacobi. */
tv_multivec *inverse_diagonal_of(const bench *b, const host_matrix *m);

/* For a solver without a tolerance, which takes all its iterations. */
static inline void solve_from_zero(tv_solver *solver, const tv_multivec *b, tv_multivec *x)
{
    BENCH_TV(tv_fill(tv_real(0), x));
    const tv_status status = tv_solve(solver, b, x);
    BENCH_TV(status == TV_ERROR_CONVERGENCE ? TV_OK : status);
}

/* CG on poisson_matrix(side) in the default mode, and then in the reproducible one. */
void race_cg_modes(const bench *b, int64_t side);

/* The peers, on the GPU only. */
typedef struct peer_matrix peer_matrix;
typedef struct peer_cg peer_cg;

enum { MAX_PRODUCT_PEERS = 3 };

peer_matrix *peer_matrix_create(const bench *b, const host_matrix *m);
void peer_matrix_free(peer_matrix *a);

/* y = A x by each of cuSPARSE's forms; gives their number. They serve until the next call. */
int peer_products(peer_matrix *a, const tv_multivec *x, tv_multivec *y, contender *peers);

/* Points one of those at another x, or y, of one column. */
void peer_product_set_input(const contender *peer, double *x);
void peer_product_set_output(const contender *peer, double *y);

/* CG_ITERATIONS of Jacobi CG from x = 0, with the product of that number. */
peer_cg *peer_cg_create(const bench *b, const host_matrix *m, peer_matrix *a, int product_number,
                        const tv_multivec *rhs, tv_multivec *x);
void peer_cg_solve(void *state);
void peer_cg_free(peer_cg *cg);

#endif
