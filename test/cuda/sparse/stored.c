#include "test/cuda/sparse/stored.h"

#include <stdlib.h>

static int by_column(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return a[0] != b[0] ? (a[0] > b[0]) - (a[0] < b[0]) : (a[1] > b[1]) - (a[1] < b[1]);
}

/* One addition, rounded as the type rounds it. */
static value sum_in(tv_type type, value a, value b)
{
    if (is_single(type))
        return (float complex)a + (float complex)b;
    return (double complex)a + (double complex)b;
}

csr tidy(tv_type type, const csr *m)
{
    csr t = csr_create(m->rows, m->columns);
    int64_t(*pairs)[2] = calloc(entries_of(m) + 1, sizeof *pairs);
    for (int64_t row = 0; row < m->rows; ++row) {
        const int64_t start = m->row_starts[row], end = m->row_starts[row + 1];
        for (int64_t k = start; k < end; ++k) {
            pairs[k][0] = m->indices[k];
            pairs[k][1] = k;
        }
        qsort(pairs + start, end - start, sizeof *pairs, by_column);
        csr_add_row(&t);
        for (int64_t k = start; k < end; ++k) {
            const int64_t last = entries_of(&t) - 1;
            if (k > start && pairs[k][0] == pairs[k - 1][0])
                t.values[last] = sum_in(type, t.values[last], m->values[pairs[k][1]]);
            else
                csr_add(&t, pairs[k][0], m->values[pairs[k][1]]);
        }
    }
    free(pairs);
    return t;
}

void assert_entries(const fixture *f, const tv_sparse *a, const csr *m, int roundings)
{
    assert_int_equal(tv_sparse_nonzeros(a), entries_of(m));
    int64_t *starts = calloc(m->rows + 1, sizeof *starts);
    int32_t *indices = calloc(entries_of(m) + 1, sizeof *indices);
    void *values = calloc(entries_of(m) + 1, tv_type_size(f->type));
    const tvi_csr_output out = {.columns = m->columns,
                                .row_starts = tvi_int64s(starts),
                                .indices = tvi_int32s(indices),
                                .type = f->type,
                                .values = values};
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_sparse_export(&setup, a, &out);
    assert_ok(tvi_setup_end(&setup));
    assert_memory_equal(starts, m->row_starts, (m->rows + 1) * sizeof *starts);
    for (int64_t k = 0; k < entries_of(m); ++k) {
        assert_int_equal(indices[k], m->indices[k]);
        assert_near(load_value(f->type, values, k), m->values[k], roundings * epsilon_of(f->type));
    }
    free(starts);
    free(indices);
    free(values);
}
