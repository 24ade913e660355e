/* Test matrices in compressed sparse row form, and their product in long double. */
#ifndef TEST_CUDA_SPARSE_CSR_H
#define TEST_CUDA_SPARSE_CSR_H

#include "test/support/sample.h"

/* Counts from 0. */
typedef struct csr {
    int64_t rows, columns, capacity;
    int64_t *row_starts, *indices;
    value *values;
} csr;

/* No rows yet. csr_add_row starts the next, and csr_add appends to it. */
csr csr_create(int64_t most_rows, int64_t columns);
void csr_add_row(csr *m);
void csr_add(csr *m, int64_t column, value v);
void csr_free(csr *m);

/* Each takes another course through the sliced format. */
typedef enum pattern {
    NO_ENTRIES,
    STENCIL,   /* diagonals with gaps */
    BANDED,    /* rows of one length, in random columns nearby */
    SCATTERED, /* rows of any length up to 200, unsorted and with repeats */
    ARROW,     /* the diagonal, and a few rows that are full or nearly so */
    PATTERNS
} pattern;

/* The values are random and exact in `type`. */
csr csr_random(tv_type type, pattern kind, int64_t rows, int64_t columns);

/* One with enough entries, in random columns, for the fixture's device to store it in panels.
 * It has short, long and empty rows, and some in pieces. */
csr csr_for_panels(const fixture *f, int64_t columns);

/* Some rows, as the library takes them. */
typedef struct csr_arrays {
    int64_t *row_starts, *indices;
    void *values;
} csr_arrays;

csr_arrays csr_export(const csr *m, tv_type type, int64_t first_row, int64_t rows, int base);
void csr_arrays_free(csr_arrays *arrays);

tv_sparse *sparse_of(tv_context *context, tv_type type, const csr *m, int base);

/* Row `row` of A times x. Unless NULL, *magnitude gets the sum of the terms' sizes. */
value csr_row_times(const csr *m, int64_t row, const value *x, long double *magnitude);

#endif
