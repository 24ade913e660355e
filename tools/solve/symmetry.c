/* Many symmetric matrices are saved as "general", so the entries decide. Their mirror images lie on
 * other ranks; instead of moving them, this compares the sum of a hash of all entries with the same
 * sum over the conjugate transpose. Different matrices agree by a chance of about 2^-64. */
#include <string.h>

#include "tools/solve/solve.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash += word;
    for (int round = 0; round < 3; ++round)
        hash = (hash ^ hash >> 31) * 0x9E3779B97F4A7C15U + 1;
    return hash ^ hash >> 31;
}

/* Both zeros give the same bits. */
static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t hash_of(int64_t row, int64_t column, double re, double im)
{
    return mix(mix(mix(mix(0, (uint64_t)row), (uint64_t)column), bits_of(re)), bits_of(im));
}

tv_status test_hermitian(const tv_layout *layout, const tv_csr *csr, bool *hermitian)
{
    const int parts = parts_of(csr->type);
    const int64_t first = tv_layout_first_row(layout);
    uint64_t difference = 0;
    for (int64_t i = 0; i < csr->rows; ++i)
        for (int64_t k = csr->row_starts[i]; k < csr->row_starts[i + 1]; ++k) {
            const double re = part_at(csr->type, csr->values, parts * k);
            const double im = parts == 1 ? 0 : part_at(csr->type, csr->values, 2 * k + 1);
            if (re != 0 || im != 0)
                difference += hash_of(first + i, csr->indices[k], re, im) -
                              hash_of(csr->indices[k], first + i, re, -im);
        }
    int64_t total = (int64_t)difference;
    TVI_TRY(tvi_comm_sum(tv_layout_comm(layout), TV_OK, 1, &total));
    *hermitian = total == 0;
    return TV_OK;
}
