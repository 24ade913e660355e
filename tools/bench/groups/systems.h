/* The seven systems on which multigrid is timed, and an easy one. docs/performance.md defines them.
 */
#ifndef TOOLS_BENCH_GROUPS_SYSTEMS_H
#define TOOLS_BENCH_GROUPS_SYSTEMS_H

#include "tools/bench/groups/solvers.h"

typedef enum system_family { POISSON, JUMP, ANISO, MESH, ELAST, CONVDIFF, STEP } system_family;

typedef struct system_shape {
    system_family family;
    int64_t side;
} system_shape;

enum { SYSTEMS = 7, ELASTIC_DIMENSIONS = 3 };
extern const system_shape system_shapes[SYSTEMS];

/* The shape with about 1 / divisor of the rows. */
system_shape divided_shape(system_shape shape, int divisor);

const char *family_name(system_family family);

typedef struct linear_system {
    char name[32]; /* the family and the side, as in "jump-120" */
    system_family family;
    host_matrix m;
    double *rhs;
    double *coordinates; /* one for each row; NULL except for elasticity */
    tv_method method;
} linear_system;

linear_system linear_system_create(system_shape shape);
void linear_system_free(linear_system *system);

/* Linear triangles for the Laplacian, on the Delaunay mesh of a square grid whose side^2 inner
 * points have been moved at random. The rows are in Morton order. */
host_matrix mesh_matrix(int64_t side);

/* Linear elasticity on unit cubes with side^3 free nodes, next to a clamped face. */
host_matrix elasticity_matrix(int64_t side);

/* Their coordinates, for free(). */
double *elasticity_coordinates(int64_t side);

/* Number `index` of that seed's sequence, in [0, 1). */
static inline double drawn(uint64_t seed, int64_t index)
{
    return (double)(splitmix(seed, (uint64_t)index) >> 11) * 0x1p-53;
}

#endif
