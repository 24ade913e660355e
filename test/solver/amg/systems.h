/* The matrices of multigrid's tests. Their values are exact in `type`. */
#ifndef TEST_SOLVER_AMG_SYSTEMS_H
#define TEST_SOLVER_AMG_SYSTEMS_H

#include "test/cuda/sparse/csr.h"

typedef enum boundary {
    ELIMINATED,    /* the fixed unknowns lie outside the grid */
    FREE,          /* nothing is fixed, so the matrix is singular */
    PENALTY,       /* the outer rows have 1e20 more on their diagonal */
    IDENTITY,      /* the outer rows and columns are those of the identity */
    IDENTITY_ROWS, /* only the rows are, so the matrix is not symmetric */
} boundary;

/* Diffusion on a grid, by differences. Fields that are 0 make no difference. */
typedef struct grid {
    int dimensions;
    int64_t side;
    boundary boundary;
    value factor;           /* of the whole matrix */
    value shift;            /* of the diagonal */
    long double along[3];   /* the coefficient along each axis */
    long double jump;       /* the coefficient goes up to this, and is constant on blocks */
    long double wind;       /* the cell Peclet number of a flow that turns, by upwind differences */
    long double flux;       /* of a magnetic field through each cell, for a complex type */
    int64_t hubs, isolated; /* more rows, which are coupled to all of the grid, and to nothing */
} grid;

csr grid_matrix(tv_type type, grid g);

/* Diffusion by linear triangles of uneven shape, with the nodes in no order. */
csr mesh_matrix(tv_type type, int64_t side);

/* The Laplacian of a random graph, with a little more on its diagonal. */
csr graph_matrix(tv_type type, int64_t rows, int mean_degree);

/* Linear elasticity on squares or cubes, with identity rows for one clamped face. */
csr elasticity_matrix(tv_type type, int dimensions, int64_t side);

/* The coordinate that belongs to each of its rows, and its rigid motions. The caller frees them. */
double *elasticity_coordinates(int dimensions, int64_t side);
value *rigid_motions(int dimensions, int64_t side);

/* Replaces m by D^H m D. */
void scale_both_sides(tv_type type, csr *m, const value *d);

#endif
