/* Matrices in the sliced form of spgpu/ops/multigrid.h. The passes of multigrid's cycle and the
 * sweeps of ILU multiply by them. */
#ifndef SOLVER_PRECONDITIONERS_LEVEL_MATRIX_H
#define SOLVER_PRECONDITIONERS_LEVEL_MATRIX_H

#include "cuda/sparse/setup.h"

typedef struct tvi_level_matrix {
    tvk_level_matrix matrix;
    tvi_storage *starts, *slots;
    int64_t bytes;
} tvi_level_matrix;

/* The lane_bits for a pass over so many rows and entries. They fix the order of its sums. */
int tvi_choose_lane_bits(int64_t rows, int64_t entries);

/* Stores a(i, j) column_norms(j) / row_norms(i) in `type`. The source and the norms are in double
 * or double complex, and either array of norms may be NULL, for ones. */
tvi_level_matrix tvi_store_level_matrix(tvi_setup *setup, tv_type type, tvk_level_source source,
                                        const void *row_norms, const void *column_norms);

void tvi_level_matrix_free(const tvi_level_matrix *stored);

/* The matrix as a task's operand. A graph that is being recorded holds its storage. */
static inline tvk_level_matrix tvi_level_operand(const tvi_level_matrix *stored)
{
    (void)tvi_storage_data(stored->starts);
    (void)tvi_storage_data(stored->slots);
    return stored->matrix;
}

#endif
