/* Element matrices as triplets, for the group `assembly` and for PETSc. */
#ifndef TOOLS_BENCH_GROUPS_TRIPLETS_H
#define TOOLS_BENCH_GROUPS_TRIPLETS_H

#include "tools/bench/groups/solvers.h"

/* Element after element, on the host. The indices count from 0. */
typedef struct host_triplets {
    const char *name;
    int64_t size, count; /* the matrix's rows, and the triplets */
    int32_t *rows, *columns;
    double *values;
} host_triplets;

/* An 8 x 8 matrix for each cell of a cube with side^3 nodes, which gives the 27-point pattern. */
host_triplets hexahedron_triplets(int64_t side);

/* A 2 x 2 matrix for each edge of the graph of m, as a finite-volume code has one for each face. */
host_triplets edge_triplets(const host_matrix *m);

void host_triplets_free(host_triplets *t);

/* A x by a plain loop, for free(). */
double *triplets_times(const host_triplets *t, const double *x);

#endif
