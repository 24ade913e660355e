/* Whether a matrix equals its conjugate transpose. An entry's mirror image may lie on another rank.
 * Instead of moving it, this compares the sum of a hash of all entries with the same sum over the
 * conjugate transpose. */
#include <stdlib.h>

#include "cuda/dense/scalars.h"
#include "solver/distributed/matrix.h"
#include "spgpu/formulas/binned.h"
#include "spgpu/formulas/map.h"

typedef struct host_rows {
    int64_t *starts, *columns;
    void *values;
} host_rows;

/* Adding zero gives both zeros the same bits. */
static uint64_t hash_of(int64_t row, int64_t column, double complex value)
{
    uint64_t hash = tvk_scramble(tvk_scramble((uint64_t)row) + (uint64_t)column);
    hash = tvk_scramble(hash + tvk_bits_of(creal(value) + 0.0));
    return tvk_scramble(hash + tvk_bits_of(cimag(value) + 0.0));
}

/* This rank's part of the difference of the two sums, modulo 2^64. */
static int64_t difference_of_hashes(const tv_matrix *a, const host_rows *own)
{
    const int64_t rows = tv_layout_local_rows(a->layout);
    uint64_t difference = 0;
    for (int64_t i = 0; i < rows; ++i) {
        const int64_t row = tv_layout_global_row(a->layout, i);
        for (int64_t k = own->starts[i]; k < own->starts[i + 1]; ++k) {
            const double complex value = tvi_load_scalar(a->type, own->values, k);
            if (value != 0)
                difference += hash_of(row, own->columns[k], value) -
                              hash_of(own->columns[k], row, conj(value));
        }
    }
    return (int64_t)difference;
}

/* The caller frees the arrays whatever the outcome. Collective. */
static tv_status fetch_rows(const tv_matrix *a, host_rows *own)
{
    const int64_t entries = tv_matrix_local_nonzeros(a);
    own->starts = tvi_allocate(tv_layout_local_rows(a->layout) + 1, sizeof *own->starts);
    own->columns = tvi_allocate(entries, sizeof *own->columns);
    own->values = tvi_allocate(entries, tv_type_size(a->type));
    const bool allocated = own->starts && own->columns && own->values;
    TVI_TRY(tvi_agree(tv_layout_comm(a->layout), allocated ? TV_OK : TV_ERROR_MEMORY));
    return tv_matrix_export_as(a, TV_ON_HOST, sizeof *own->starts, own->starts,
                               sizeof *own->columns, own->columns, a->type, own->values, 0);
}

tv_status tv_matrix_is_hermitian(const tv_matrix *a, bool *answer)
{
    TVI_TRACE(__func__);
    TVI_TRY(tvi_check_stored(__func__, "a", a));
    tv_comm *comm = tv_layout_comm(a->layout);
    TVI_TRY(tvi_agree(comm, tvi_check_pointer(__func__, "answer", answer)));
    if (tv_layout_global_rows(a->layout) != tv_layout_global_rows(a->column_layout)) {
        *answer = false;
        return TV_OK;
    }

    host_rows own = {0};
    const tv_status status = fetch_rows(a, &own);
    int64_t difference = status == TV_OK ? difference_of_hashes(a, &own) : 0;
    free(own.starts);
    free(own.columns);
    free(own.values);
    TVI_TRY(tvi_comm_sum(comm, status, 1, &difference));
    *answer = difference == 0;
    return TV_OK;
}
