/* From a caller's compressed sparse rows to a tvk_csr. Shared with the sibling libraries. */
#ifndef CUDA_SPARSE_IMPORT_H
#define CUDA_SPARSE_IMPORT_H

#include "cuda/sparse/gather.h"

/* The global numbers of some rows, for messages: from `first` on, or those of a host list. Both
 * count from 0. */
typedef struct tvi_row_names {
    int64_t first;
    const int64_t *list;
} tvi_row_names;

static inline int64_t tvi_row_name(tvi_row_names names, int64_t row)
{
    return names.list ? names.list[row] : names.first + row;
}

/* The arrays of tv_sparse_import, with global column numbers. They hold some rows of a matrix that
 * may have more. The `owned_columns` from `first_column` on are the rows of x, and any others that
 * occur are ghosts. `first_column` counts from 0. */
typedef struct tvi_csr_input {
    int64_t rows;
    tvi_row_names row_names;
    int64_t columns, first_column, owned_columns;
    tv_location where;
    tvk_integers row_starts, indices;
    int base;
    tv_type type;
    const void *values;
    bool pattern_only; /* `values` is ignored, and the CSR's are NULL, which stands for zeros */
} tvi_csr_input;

/* Its arrays are temporaries of the set-up, except that the values may be the caller's own. */
typedef struct tvi_imported {
    tvk_csr csr;
    int64_t first_column;
    int64_t *ghosts;  /* the global column of each, ascending from 0; NULL if there is none */
    tvk_gather order; /* for each entry of the CSR, those of the caller's that sum to it */
} tvi_imported;

/* Checks everything, finds the ghosts, sorts each row, and sums repeats in the order given. A
 * refusal names the first offending entry. Waits twice for sorted rows with no ghosts. */
tvi_imported tvi_csr_import(tvi_setup *setup, const tvi_csr_input *input);

/* The first step of that: checks all but the indices and the values, and gives a CSR that has just
 * its sizes and its starts. */
tvk_csr tvi_import_row_starts(tvi_setup *setup, const tvi_csr_input *input);

/* Another step: of the entries whose column is TVK_SOME_GHOST, the distinct numbers in `given`,
 * ascending and counted from 0. It reads only the input's `columns` and `base`. */
int64_t *tvi_find_ghosts(tvi_setup *setup, const tvi_csr_input *input, const tvk_csr *csr,
                         tvk_integers given, int64_t *count);

/* Frees the arrays of a CSR that are temporaries. */
void tvi_release_csr(tvi_setup *setup, const tvk_csr *csr);

#endif
