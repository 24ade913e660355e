/* The product |A| |x|, by which solves are judged, in each part of the format. */
#include <math.h>
#include <stdlib.h>

#include "test/cuda/sparse/inside.h"

static long double moduli_in_row(const csr *m, int64_t row, const value *x)
{
    long double sum = 0;
    for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
        sum += cabsl(m->values[k]) * cabsl(x[m->indices[k]]);
    return sum;
}

/* Repeats add before their modulus is taken, so they must not cancel. */
static void drop_repeats(csr *m)
{
    for (int64_t row = 0; row < m->rows; ++row)
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            for (int64_t before = m->row_starts[row]; before < k; ++before)
                if (m->indices[before] == m->indices[k])
                    m->values[k] = 0;
}

/* As on a rank that owns `owned` of the columns, from `first` on. Only every `step`th row is
 * checked. Whether the matrix has panels. */
static bool check_moduli(const fixture *f, const csr *m, int64_t first, int64_t owned,
                         int64_t columns, int64_t step)
{
    tv_sparse *a = sparse_with_ghosts(f, m, first, owned);
    value *x = random_values(f->type, m->columns * columns);
    bool *is_named = calloc(m->columns, sizeof *is_named);
    for (int64_t k = 0; k < m->row_starts[m->rows]; ++k)
        is_named[m->indices[k]] = true;
    sample own = sample_create(f, owned, columns, MISALIGNED);
    sample ghosts = sample_create(f, a->ghost_count, columns, ALIGNED);
    int64_t own_count = 0, ghost_count = 0;
    for (int64_t k = 0; k < m->columns * columns; ++k) {
        const int64_t i = k % m->columns;
        if (i >= first && i < first + owned)
            own.twin[own_count++] = x[k];
        else if (is_named[i])
            ghosts.twin[ghost_count++] = x[k];
    }
    sample_upload(&own);
    sample_upload(&ghosts);

    tv_multivec *y = NULL;
    assert_ok(tv_multivec_create(&y, f->context, f->type, m->rows, columns));
    assert_ok(tv_fill(tv_real(NAN), y));
    tvk_sparse_task task = {.kind = TVK_PRODUCT_OF_MODULI, .ghosts = tvi_columns(ghosts.x)};
    assert_ok(tvi_sparse_check_apply(__func__, tv_real(1), a, own.x, tv_real(0), y, &task));
    assert_ok(tvi_sparse_reserve(__func__, a, columns));
    assert_ok(tvi_sparse_multiply(a, TVI_INTERIOR_ROWS, task));
    assert_ok(tvi_sparse_multiply(a, TVI_BOUNDARY_ROWS, task));
    value *got = values_of(y);
    for (int64_t k = 0; k < m->rows * columns; k += step) {
        const long double sum = moduli_in_row(m, k % m->rows, x + k / m->rows * m->columns);
        assert_near(got[k], sum, 8 * epsilon_of(f->type) * sum);
    }

    const bool has_panels = a->bytes[PANELS] > 0;
    free(got);
    free(x);
    free(is_named);
    sample_free(&own);
    sample_free(&ghosts);
    tv_multivec_free(y);
    tv_sparse_free(a);
    return has_panels;
}

/* The arrow's full rows are long ones at the first size, and are cut into pieces at the second. */
static void in_slices_long_rows_and_pieces(const fixture *f)
{
    const int64_t sizes[] = {300, 2500};
    for (size_t s = 0; s < COUNT_OF(sizes); ++s)
        for (pattern kind = 0; kind < PATTERNS; ++kind) {
            csr m = csr_random(f->type, kind, sizes[s], sizes[s]);
            if (kind == SCATTERED)
                drop_repeats(&m);
            (void)check_moduli(f, &m, 0, m.columns, 1 + 4 * (int64_t)s, 1);
            (void)check_moduli(f, &m, m.columns / 4, m.columns / 2, 2 - (int64_t)s, 1);
            csr_free(&m);
        }
}

static void in_panels(const fixture *f)
{
    need_memory(f, 1 << 30);
    csr m = csr_for_panels(f, 1 << 20);
    drop_repeats(&m);
    assert_true(check_moduli(f, &m, m.columns / 4, m.columns / 2, 1, 7));
    csr_free(&m);
}

int main(void)
{
    const test_case cases[] = {
        CASE(in_slices_long_rows_and_pieces, ON_BOTH, FLOATING_TYPES),
        CASE(in_panels, ON_HOST, DOUBLE_ONLY),
        CASE(in_panels, ON_GPU, FLOATING_TYPES),
    };
    return RUN_SUITE(cases);
}
