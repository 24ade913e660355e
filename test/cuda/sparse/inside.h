/* For the tests that look inside a local sparse matrix. */
#ifndef TEST_CUDA_SPARSE_INSIDE_H
#define TEST_CUDA_SPARSE_INSIDE_H

#include "cuda/sparse/format.h"
#include "test/cuda/sparse/csr.h"

/* As on a rank that owns `owned` of the columns, from `first` on. */
static inline tv_sparse *sparse_with_ghosts(const fixture *f, const csr *m, int64_t first,
                                            int64_t owned)
{
    csr_arrays arrays = csr_export(m, f->type, 0, m->rows, 0);
    const tvi_csr_input input = {.rows = m->rows,
                                 .columns = m->columns,
                                 .first_column = first,
                                 .owned_columns = owned,
                                 .row_starts = tvi_int64s(arrays.row_starts),
                                 .indices = tvi_int64s(arrays.indices),
                                 .type = f->type,
                                 .values = arrays.values};
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_imported imported = tvi_csr_import(&setup, &input);
    tv_sparse *a = tvi_sparse_from_import(&setup, &imported);
    assert_ok(tvi_setup_end(&setup));
    csr_arrays_free(&arrays);
    return a;
}

#endif
