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

#endif
