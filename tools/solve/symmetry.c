/* Many symmetric matrices are saved as "general", so the entries decide. Their mirror images lie on
 * other ranks; instead of moving them, this compares the sum of a hash of all entries with the same
 * sum over the conjugate transpose. Different matrices agree by a chance of about 2^-64. */
#include "cuda/dense/scalars.h"
#include "spgpu/formulas/binned.h"
#include "spgpu/formulas/map.h"
#include "tools/solve/solve.h"

/* Adding zero gives both zeros the same bits. */
static uint64_t hash_of(int64_t row, int64_t column, double complex value)
{
    uint64_t hash = tvk_scramble(tvk_scramble((uint64_t)row) + (uint64_t)column);
    hash = tvk_scramble(hash + tvk_bits_of(creal(value) + 0.0));
    return tvk_scramble(hash + tvk_bits_of(cimag(value) + 0.0));
}

tv_status test_hermitian(const tv_layout *layout, const tv_csr *csr, bool *hermitian)
{
    const int64_t first = tv_layout_first_row(layout);
    uint64_t difference = 0;
    for (int64_t i = 0; i < csr->rows; ++i)
        for (int64_t k = csr->row_starts[i]; k < csr->row_starts[i + 1]; ++k) {
            const double complex value = tvi_load_scalar(csr->type, csr->values, k);
            if (value != 0)
                difference += hash_of(first + i, csr->indices[k], value) -
                              hash_of(csr->indices[k], first + i, conj(value));
        }
    int64_t total = (int64_t)difference;
    TVI_TRY(tvi_comm_sum(tv_layout_comm(layout), TV_OK, 1, &total));
    *hermitian = total == 0;
    return TV_OK;
}
