/* A test matrix over the ranks. Inline, since not every user of csr.h links the solvers. */
#ifndef TEST_CUDA_SPARSE_MATRIX_H
#define TEST_CUDA_SPARSE_MATRIX_H

#include <tallvec_solver.h>

#include "test/cuda/sparse/csr.h"

/* Each rank hands the library its own rows of m. */
static inline tv_matrix *matrix_on(const fixture *f, tv_layout *layout, const csr *m, int base)
{
    csr_arrays arrays =
        csr_export(m, f->type, tv_layout_first_row(layout), tv_layout_local_rows(layout), base);
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_as(&a, f->context, layout, arrays.row_starts, arrays.indices,
                                  f->type, arrays.values, base));
    csr_arrays_free(&arrays);
    return a;
}

/* The whole of a Matrix Market file. */
static inline csr matrix_from(const char *path, tv_type type)
{
    tv_market *file = NULL;
    tv_market_header header;
    tv_layout *layout = NULL;
    tv_csr read;
    assert_ok(tv_market_open(&file, NULL, path, TV_MARKET_FINITE));
    assert_ok(tv_market_describe(file, &header));
    assert_ok(tv_layout_create(&layout, NULL, header.rows));
    assert_ok(tv_market_read_csr(&read, file, layout, type));
    csr m = csr_create(header.rows, header.columns);
    for (int64_t i = 0; i < read.rows; ++i) {
        csr_add_row(&m);
        for (int64_t k = read.row_starts[i]; k < read.row_starts[i + 1]; ++k)
            csr_add(&m, read.indices[k], load_value(type, read.values, k));
    }
    tv_csr_free(&read);
    tv_layout_free(layout);
    tv_market_close(file);
    return m;
}

#endif
