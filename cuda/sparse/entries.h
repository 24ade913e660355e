/* Making a local sparse matrix on the device, and reading and changing its entries there, as the
 * distributed one and multigrid need it. Shared with the sibling libraries. These are steps of a
 * set-up (setup.h). They take operands that have been checked, unless they say otherwise. */
#ifndef CUDA_SPARSE_ENTRIES_H
#define CUDA_SPARSE_ENTRIES_H

#include "cuda/sparse/import.h"

/* Gives NULL if the set-up fails. Otherwise the CSR may be released at once, but the queue may
 * still be reading it. NULL values stand for zeros. Waits twice, and more for panels. */
tv_sparse *tvi_sparse_from_csr(tvi_setup *setup, const tvk_csr *csr);

/* The same, and the matrix remembers the global columns and the order of the caller's entries. It
 * takes over or releases the import's arrays, so download the ghosts first. Waits to the end. */
tv_sparse *tvi_sparse_from_import(tvi_setup *setup, tvi_imported *imported);

/* The matrix as a CSR of temporaries. */
tvk_csr tvi_sparse_to_csr(tvi_setup *setup, const tv_sparse *a);

/* The arrays of tv_sparse_export. They get global column numbers, which are below `columns`. */
typedef struct tvi_csr_output {
    int64_t columns;
    tv_location where;
    tvk_integers row_starts, indices;
    int base;
    tv_type type;
    void *values;
} tvi_csr_output;

/* Checks and fills them. Waits. */
void tvi_sparse_export(tvi_setup *setup, const tv_sparse *a, const tvi_csr_output *out);

/* New values that have been checked and are ready to be written, so that ranks can agree first. */
typedef struct tvi_new_values {
    tvk_gather map; /* for each place of the format, the terms that sum to its value */
    tvk_terms terms;
} tvi_new_values;

/* Such a map, of temporaries, from the terms that sum to each entry of the matrix's CSR. */
tvk_gather tvi_sparse_map_terms(tvi_setup *setup, const tv_sparse *a, const tvk_gather *by_entry);

/* The checks of tv_sparse_update. They change no value, but make the matrix's own map if it has
 * none yet. After that, with values on the device, they neither wait nor allocate. */
tvi_new_values tvi_sparse_stage_update(tvi_setup *setup, tv_sparse *a, tv_location where,
                                       int64_t count, tv_type type, const void *values);

/* The checks of tv_sparse_set_values. Another pattern is refused by its first row that differs. */
tvi_new_values tvi_sparse_stage_csr(tvi_setup *setup, tv_sparse *a, const tvi_csr_input *input);

/* One kernel, which can be recorded. */
void tvi_sparse_write(tvi_setup *setup, tv_sparse *a, const tvi_new_values *staged);

/* A number of the matrix's type for each column, on the device: the owned ones, and the ghosts. */
typedef struct tvi_column_values {
    const void *owned, *ghosts;
} tvi_column_values;

/* What follows can be recorded. The diagonal of row i is in owned column i, and the arrays have a
 * number of the matrix's type for each row. */

/* Zero where a row has no such entry. */
void tvi_sparse_get_diagonal(tvi_setup *setup, const tv_sparse *a, void *diagonal);

/* a(i, j) = left(i) a(i, j) right(j). NULL, for `left` or for both of `right`, stands for ones. */
void tvi_sparse_scale(tvi_setup *setup, tv_sparse *a, const void *left, tvi_column_values right);

/* a(i, i) += alpha d(i), where the entry exists. NULL stands for ones. */
void tvi_sparse_add_to_diagonal(tvi_setup *setup, tv_sparse *a, tvk_scalar alpha, const void *d);

/* Zeroes the rows and the columns whose mark is not zero, but puts `diagonal` on their diagonal. */
void tvi_sparse_eliminate(tvi_setup *setup, tv_sparse *a, tvi_column_values marks,
                          tvk_scalar diagonal);

/* a = alpha m + beta k, on patterns that have been compared. `a` may be m or k. */
void tvi_sparse_combine(tvi_setup *setup, tvk_scalar alpha, const tv_sparse *m, tvk_scalar beta,
                        const tv_sparse *k, tv_sparse *a);

/* The checks for those. They wait until they have passed for the whole matrix once.
 *
 * The first row, counting from 0, that has no entry on the diagonal, among those whose mark is not
 * zero or, with no marks, among all. -1 if there is none. */
int64_t tvi_sparse_row_without_diagonal(tvi_setup *setup, tv_sparse *a, const void *marks);

/* The first row in which the patterns of two matrices of one shape and type differ, or -1. */
int64_t tvi_sparse_row_that_differs(tvi_setup *setup, tv_sparse *a, tv_sparse *b);

/* The same two as refusals. The second checks the arguments of tv_sparse_combine too. */
void tvi_sparse_check_diagonal(tvi_setup *setup, tv_sparse *a, const void *marks,
                               tvi_row_names names);
void tvi_sparse_check_patterns(tvi_setup *setup, tv_sparse *m, tv_sparse *k, tv_sparse *a,
                               tvi_row_names names);

/* tv_sparse_eliminate in two steps. The first checks its arguments, and changes nothing. Then the
 * caller subtracts A times `lifted` from b, if there is one. The second does the rest, and must
 * follow even after a failure. The vectors wrap temporaries, which are much quicker to get. */
typedef struct tvi_elimination {
    const tv_index_list *rows;
    tvk_scalar diagonal;
    tv_multivec *b;
    tv_multivec *marks;  /* one in the listed rows, and zeros elsewhere */
    tv_multivec *lifted; /* the prescribed values in their rows, and zeros elsewhere */
    tv_multivec *scaled; /* the right-hand side in those rows */
} tvi_elimination;

tvi_elimination tvi_elimination_begin(tvi_setup *setup, tv_sparse *a, const tv_index_list *rows,
                                      tv_coef diagonal, const tv_multivec *values, tv_multivec *b,
                                      tvi_row_names names);
void tvi_elimination_end(tvi_setup *setup, tv_sparse *a, tvi_elimination *work,
                         const void *ghost_marks);

#endif
