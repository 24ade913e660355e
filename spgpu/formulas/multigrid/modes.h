/* The bodies for a system whose nodes have several unknowns, or whose smooth errors are not
 * constants.
 *
 * Such a level has near-null vectors, its modes. Its nodes are aggregated by a scalar matrix of
 * their own, whose prolongator is a partition of unity. Column c of an aggregate in the real
 * prolongator is that weight times mode c, with the modes made orthonormal on the aggregate. So it
 * reproduces the modes exactly, however its rows have been cut. An array of modes has a row's
 * values together. */
#ifndef SPGPU_FORMULAS_MULTIGRID_MODES_H
#define SPGPU_FORMULAS_MULTIGRID_MODES_H

#include "spgpu/formulas/multigrid/rows.h"
#include "spgpu/formulas/setup/team.h"

enum { TVK_MOST_MODES = 8 };

/* A mode of which less than this share of the square is left on an aggregate depends on the others.
 */
#define TVK_DEPENDENT_SHARE 0x1p-40

typedef struct tvk_modes {
    int32_t block, count; /* the unknowns of a node, and the modes */
    void *values;
} tvk_modes;

/* The modes of the finest level: the caller's vectors; else the rigid motions of its coordinates, a
 * point for each node; else a constant for each unknown of a node. */
typedef struct tvk_write_modes_args {
    tvk_modes modes;
    tvk_columns vectors;
    bool single_vectors;
    const double *coordinates;
    double origin[3];
    const double *peaks; /* a dominant row takes no correction */
} tvk_write_modes_args;

/* Row r of mode c at a point: the translations, and then the rotations in each plane. */
TVK_FORMULA double tvk_rigid_motion(const tvk_write_modes_args *args, int64_t node, int r, int c)
{
    const int dimensions = args->modes.block;
    if (c < dimensions)
        return r == c;
    const int axis = c - dimensions, next = (axis + 1) % dimensions;
    const double *point = args->coordinates + node * dimensions;
    return r == axis   ? args->origin[next] - point[next]
           : r == next ? point[axis] - args->origin[axis]
                       : 0;
}

/* The nodes' matrix sums the trace of each block, which for elasticity is a Laplacian. With one
 * unknown to a node it is the matrix as the first mode sees it. This writes each row's share, with
 * the nodes' positions as columns; `sums` then adds the rows of each node. */
typedef struct tvk_trace_row_args {
    tvk_rows a;
    tvk_numbering numbering;
    tvk_modes modes;
    const double *peaks;
    tvk_rows shares; /* with the places of a */
    tvk_rows sums;
} tvk_trace_row_args;

/* An item is an element of an aggregate's Gram matrix of the modes, or 0 below its diagonal. */
typedef struct tvk_sum_gram_args {
    tvk_rows members; /* the adjoint of the partition of unity */
    tvk_modes modes;
    void *grams;
} tvk_sum_gram_args;

/* Turns each Gram matrix into its Cholesky factor U. The rows of U are the modes of the coarse
 * level, and its inverse makes the fine ones orthonormal. */
typedef struct tvk_factor_modes_args {
    int32_t count; /* of the modes */
    void *factors, *inverses;
} tvk_factor_modes_args;

typedef struct tvk_weigh_modes_args {
    tvk_rows weights; /* with the columns of `numbering` */
    tvk_numbering numbering;
    tvk_modes modes;
    const void *inverses;
    tvk_rows prolongator;
} tvk_weigh_modes_args;

#define TVK_TEMPLATE "spgpu/formulas/multigrid/modes_template.h"
#include "spgpu/formulas/each_type.h"

#endif
