/* The sparse matrices of multigrid's set-up, across ranks. All calls are collective steps of a
 * builder, and give arrays that are its temporaries. Rows travel whole and sums are never split, so
 * no result depends on the ranks. */
#ifndef SOLVER_PRECONDITIONERS_AMG_MATRICES_H
#define SOLVER_PRECONDITIONERS_AMG_MATRICES_H

#include "solver/preconditioners/amg/builder.h"

/* This rank's rows. Their columns are positions in `columns` until tvi_amg_number_columns gives
 * them that space's numbers. */
typedef struct tvi_amg_matrix {
    tvk_rows rows;
    const tvi_amg_space *columns;
    /* Of this rank and of all. For a prolongator or its adjoint they are upper bounds. */
    int64_t own_entries, entries;
    int64_t longest; /* row of any rank, where that is known */
} tvi_amg_matrix;

/* Rows of one width, yet to be written. */
tvi_amg_matrix tvi_amg_rows_of_width(tvi_amg_builder *builder, const tvi_amg_space *rows, int width,
                                     const tvi_amg_space *columns);

void tvi_amg_release(tvi_amg_builder *builder, const tvi_amg_matrix *a);

/* Finds the ghosts among the columns, and numbers those in place. */
void tvi_amg_number_columns(tvi_amg_builder *builder, tvi_amg_matrix *a);

/* The adjoint of a matrix of one width, whose rows are those of `rows`; or, if `of_pattern`, that
 * of ones in the first place of each row. Its columns are numbered, and ascend. */
tvi_amg_matrix tvi_amg_adjoint(tvi_amg_builder *builder, const tvi_amg_matrix *p,
                               const tvi_amg_space *rows, bool of_pattern);

/* What a product is expected to be like, and what it may come to. */
typedef struct tvi_amg_forecast {
    double row_length;
    int64_t most_entries; /* over all ranks */
    bool sorted;
} tvi_amg_forecast;

/* *product = left right, where only left's columns are numbered. False, with no product, if it
 * would have more than the most entries, or a row more than TVK_MOST_PRODUCT_ENTRIES. */
bool tvi_amg_multiply(tvi_amg_builder *builder, const tvi_amg_matrix *left,
                      const tvi_amg_matrix *right, tvi_amg_forecast forecast,
                      tvi_amg_matrix *product);

/* The space whose ghosts are all the other ranks' rows, so that its arrays are whole vectors. */
const tvi_amg_space *tvi_amg_with_all_ghosts(tvi_amg_builder *builder, const tvi_amg_space *space);

/* The rows of b for the own rows and the ghosts of a space, in the order of their numbers. */
tvi_amg_matrix tvi_amg_with_ghost_rows(tvi_amg_builder *builder, const tvi_amg_space *space,
                                       const tvi_amg_matrix *b);

#endif
