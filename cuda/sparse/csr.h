/* A caller's rows in compressed sparse row form. Shared with the sibling libraries. */
#ifndef CUDA_SPARSE_CSR_H
#define CUDA_SPARSE_CSR_H

#include "base/sorted.h"
#include "cuda/runtime/checks.h"

/* With fewer entries than this, set-up takes no threads. */
enum { TVI_PARALLEL_ENTRIES = 1 << 17 };

/* The arguments of tv_sparse_create. These are rows `first_row` on, counting from 0, of a matrix
 * that may have more. */
typedef struct tvi_csr {
    int64_t first_row, rows, columns;
    const int64_t *row_starts, *indices;
    tv_type type;
    const void *values;
    int base;
    void *copy; /* what the arrays lie in, unless they are the caller's; for free() */
} tvi_csr;

/* Checks everything. Unless each row's columns ascend strictly already, it replaces the arrays by a
 * sorted copy with the repeated entries summed. */
tv_status tvi_csr_tidy(const char *call, tvi_csr *csr);

/* These count from 0, whatever the base. */
static inline int64_t tvi_csr_start(const tvi_csr *csr, int64_t row)
{
    return csr->row_starts[row] - csr->base;
}

static inline int64_t tvi_csr_length(const tvi_csr *csr, int64_t row)
{
    return csr->row_starts[row + 1] - csr->row_starts[row];
}

static inline int64_t tvi_csr_column(const tvi_csr *csr, int64_t entry)
{
    return csr->indices[entry] - csr->base;
}

#endif
