/* BiCGStab and GMRES, in the group `solvers`. */
#ifndef TOOLS_BENCH_GROUPS_METHODS_H
#define TOOLS_BENCH_GROUPS_METHODS_H

#include "tools/bench/groups/solvers.h"

enum { GMRES_RESTART = 30, BICGSTAB_GRAPH_ITERATIONS = 10, PEER_FORMS = 2 };

void bench_methods(const bench *b);

/* A system for the peers, which use Jacobi and start from x = 0. They take `iterations` as it is at
 * each solve: a multiple of the restart, or of the iterations in a graph. */
typedef struct peer_system {
    const bench *b;
    contender product;
    const tv_multivec *inverse_diagonal, *rhs;
    tv_multivec *x;
    int iterations;
} peer_system;

/* One of the PEER_FORMS ways to build the method from cuBLAS and cuSPARSE. On the GPU only. */
contender peer_method_create(const peer_system *system, tv_method method, int form);
void peer_method_free(const contender *c);

#endif
