/* What the races of BiCGStab and GMRES share with those of CG. */
#ifndef TOOLS_BENCH_GROUPS_METHODS_H
#define TOOLS_BENCH_GROUPS_METHODS_H

#include "tools/bench/peers/cusparse.h"

enum { GMRES_RESTART = 30, BICGSTAB_GRAPH_ITERATIONS = 10 };

/* A system that is solved with Jacobi, from x = 0. */
typedef struct krylov_job {
    const bench *b;
    const host_matrix *m;
    tv_matrix *a;
    const tv_multivec *rhs;
    tv_multivec *x;
    int iterations;             /* a multiple of those in a peer's graph; read at each solve */
    double residual, tolerance; /* ours after those iterations, and how near a peer's must be */

    peer_matrix *peer;
    const product_kind *product;
    host_matrix scaled; /* This and the next belong to the forms. */
    peer_matrix *scaled_peer;
} krylov_job;

/* For peer_forms, with a krylov_job. */
bool solve_is_right(const contender *form, void *state);

/* y = A x */
typedef struct product_job {
    tv_matrix *a;
    const tv_multivec *x;
    tv_multivec *y;
} product_job;

/* For peer_forms, with a product_job. Our product is the reference. */
bool product_agrees(const contender *form, void *state);

/* The forms of a method from cuBLAS and cuSPARSE, on the GPU only. */
void add_krylov_forms(peer_forms *forms, krylov_job *job, tv_method which);
void clear_krylov_forms(peer_forms *forms, krylov_job *job);

#endif
