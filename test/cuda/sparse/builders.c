/* The builder on the device and the encoder on the host make the same matrices. */
#include <stdlib.h>
#include <string.h>

#include "test/cuda/sparse/inside.h"

static void *bytes_of(const fixture *f, const tv_sparse *a, sparse_array array)
{
    void *copy = calloc(a->bytes[array] + 1, 1);
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_download(&setup, a->arrays[array]->data, a->bytes[array], copy);
    assert_ok(tvi_setup_end(&setup));
    return copy;
}

static void assert_same_products(const fixture *f, tv_sparse *a, tv_sparse *b)
{
    sample x = sample_create(f, a->columns, 1, ALIGNED), y = sample_create(f, a->rows, 1, ALIGNED);
    assert_ok(tv_sparse_apply(tv_real(1), a, x.x, tv_real(0), y.x));
    free(y.twin);
    y.twin = values_of(y.x);
    assert_ok(tv_sparse_apply(tv_real(1), b, x.x, tv_real(0), y.x));
    assert_sample(&y, 0);
    sample_free(&x);
    sample_free(&y);
}

/* Tells whether they have panels. */
static bool compare_builders(const fixture *f, const csr *m, int64_t first, int64_t owned)
{
    setenv("TALLVEC_HOST_ENCODER", "1", 1);
    tv_sparse *encoded = sparse_with_ghosts(f, m, first, owned);
    setenv("TALLVEC_HOST_ENCODER", "0", 1);
    tv_sparse *built = sparse_with_ghosts(f, m, first, owned);

    assert_memory_equal(built->bytes, encoded->bytes, sizeof built->bytes);
    assert_memory_equal(built->stage_starts, encoded->stage_starts, sizeof built->stage_starts);
    assert_int_equal(built->places, encoded->places);
    assert_int_equal(built->pieces, encoded->pieces);
    assert_int_equal(built->scattered, encoded->scattered);
    assert_int_equal(built->most_panel_slices, encoded->most_panel_slices);
    for (sparse_array array = 0; array < SPARSE_ARRAYS; ++array) {
        void *got = bytes_of(f, built, array), *expected = bytes_of(f, encoded, array);
        if (memcmp(got, expected, built->bytes[array]) != 0)
            fail_msg("array %d of a " TVI_SHAPE " matrix differs", (int)array, TVI_SHAPE_OF(m));
        free(got);
        free(expected);
    }
    if (built->ghost_count == 0)
        assert_same_products(f, encoded, built);
    const bool has_panels = built->bytes[PANELS] > 0;
    tv_sparse_free(built);
    tv_sparse_free(encoded);
    return has_panels;
}

static void slices_are_the_same(const fixture *f)
{
    const int64_t sizes[][2] = {{0, 0},    {5, 0},     {1, 1},       {31, 33},     {40, 129},
                                {3, 2049}, {3, 70001}, {4096, 4096}, {9000, 8200}, {900, 600000}};
    for (size_t s = 0; s < COUNT_OF(sizes); ++s) {
        for (pattern kind = 0; kind < PATTERNS; ++kind) {
            if (kind == ARROW && sizes[s][1] > 100000)
                continue;
            csr m = csr_random(f->type, kind, sizes[s][0], sizes[s][1]);
            compare_builders(f, &m, 0, m.columns);
            compare_builders(f, &m, m.columns / 5, m.columns / 2);
            csr_free(&m);
        }
    }
}

static void panels_are_the_same(const fixture *f)
{
    need_memory(f, 1 << 30);
    csr m = csr_for_panels(f, 1 << 20);
    assert_true(compare_builders(f, &m, 0, m.columns));
    assert_true(compare_builders(f, &m, m.columns / 4, m.columns / 2));
    csr_free(&m);
}

int main(void)
{
    const test_case cases[] = {
        CASE(slices_are_the_same, ON_BOTH, FLOATING_TYPES),
        CASE(panels_are_the_same, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    };
    return RUN_SUITE(cases);
}
