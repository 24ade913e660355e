/* Comparing the entries that a matrix stores with those of a reference. */
#ifndef TEST_CUDA_SPARSE_STORED_H
#define TEST_CUDA_SPARSE_STORED_H

#include "test/cuda/sparse/inside.h"

static inline int64_t entries_of(const csr *m)
{
    return m->row_starts[m->rows];
}

#define EACH_ENTRY(m, row, k)                                                                      \
    for (int64_t row = 0; row < (m)->rows; ++row)                                                  \
        for (int64_t k = (m)->row_starts[row]; k < (m)->row_starts[row + 1]; ++k)

/* Sorted, with repeats summed in the order given. */
csr tidy(tv_type type, const csr *m);

/* The matrix has the pattern of a tidy m, and its values within `roundings`. */
void assert_entries(const fixture *f, const tv_sparse *a, const csr *m, int roundings);

#endif
