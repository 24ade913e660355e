/* From one level of multigrid to the next, by smoothed aggregation. All calls are collective steps
 * of a builder. */
#ifndef SOLVER_PRECONDITIONERS_AMG_COARSEN_H
#define SOLVER_PRECONDITIONERS_AMG_COARSEN_H

#include "solver/preconditioners/amg/hierarchy.h"

/* A square matrix with numbered columns, and what is known of its rows. */
typedef struct tvi_amg_system {
    tvi_amg_matrix a;
    double *sizes;                  /* of the terms of each coarse row; NULL on the finest level */
    tvi_amg_array norms, peaks;     /* see tvk_measure_rows_args; only the peaks have ghosts */
    int64_t most[TVK_ROW_MEASURES]; /* over all ranks */
    int64_t not_finite, zero_diagonal; /* this rank's first such row, or -1 */
} tvi_amg_system;

/* Fills in all but `a` and `sizes`. Of a row that is longer than `longest_read`, it takes only the
 * length. */
void tvi_amg_measure(tvi_amg_builder *builder, tvi_amg_system *system, int64_t longest_read);
void tvi_amg_release_system(tvi_amg_builder *builder, const tvi_amg_system *system);

/* Forms the aggregates of a level's rows. */
void tvi_amg_aggregate(tvi_amg_builder *builder, const tvi_amg_system *system, double threshold,
                       tvi_amg_aggregates *aggregates);

/* How a level's aggregates are smoothed into its prolongator: see tvk_interpolate_row_args. With
 * width 1 they stay as they are. */
typedef struct tvi_amg_smoothing {
    int width;
    double filter, damping;
} tvi_amg_smoothing;

/* Its columns are positions in `coarse`. */
tvi_amg_matrix tvi_amg_interpolate(tvi_amg_builder *builder, const tvi_amg_system *system,
                                   const tvi_amg_aggregates *aggregates,
                                   const tvi_amg_space *coarse, tvi_amg_smoothing smoothing);

/* *coarse = r a p, with positions for columns. False, with no such matrix, if it would fill in. */
bool tvi_amg_galerkin(tvi_amg_builder *builder, const tvi_amg_matrix *r, const tvi_amg_matrix *a,
                      const tvi_amg_matrix *p, tvi_amg_matrix *coarse);

/* The modes of the finest level, as its options give them, and the matrix of its nodes, with
 * positions for columns. See spgpu/formulas/multigrid/modes.h. */
tvk_modes tvi_amg_first_modes(tvi_amg_builder *builder, const tvi_amg_options *options,
                              const tvi_amg_system *system);
tvi_amg_matrix tvi_amg_node_matrix(tvi_amg_builder *builder, const tvi_amg_system *system,
                                   tvk_modes modes);

/* The prolongator that a partition of unity over the nodes and its adjoint make of the modes, and
 * the coarse level's modes. It numbers the columns of `weights`. */
tvi_amg_matrix tvi_amg_weigh_modes(tvi_amg_builder *builder, const tvi_amg_space *rows,
                                   tvk_modes modes, tvi_amg_matrix *weights,
                                   const tvi_amg_matrix *members, tvk_modes *coarse_modes);

#endif
