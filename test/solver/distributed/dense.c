#include "test/solver/distributed/dense.h"

#include <stdlib.h>

static void assert_entries(const fixture *f, const tv_matrix *a, const dense *expected,
                           long double tolerance)
{
    const tv_layout *layout = tv_matrix_layout(a);
    int32_t starts[DENSE_SIZE + 1], indices[DENSE_SIZE * DENSE_SIZE];
    static double complex values[DENSE_SIZE * DENSE_SIZE];
    assert_ok(tv_matrix_export_as(a, TV_ON_HOST, 4, starts, 4, indices, f->type, values, 1));
    assert_int_equal(starts[tv_layout_local_rows(layout)] - 1, tv_matrix_local_nonzeros(a));
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i) {
        const int64_t row = tv_layout_global_row(layout, i);
        bool seen[DENSE_SIZE] = {false};
        for (int k = starts[i] - 1; k < starts[i + 1] - 1; ++k) {
            const int column = indices[k] - 1;
            assert_false(seen[column]);
            seen[column] = true;
            assert_near(load_value(f->type, values, k), expected->at[row][column], tolerance);
        }
        assert_memory_equal(seen, expected->stored[row], sizeof seen);
    }
}

void assert_matrix(const fixture *f, tv_matrix *a, const dense *expected, long double tolerance)
{
    assert_entries(f, a, expected, tolerance);
    const tv_layout *layout = tv_matrix_layout(a), *column_layout = tv_matrix_column_layout(a);
    sample x = global_sample(f, column_layout, 0, 1, ALIGNED),
           y = global_sample(f, layout, 1, 1, ALIGNED);
    assert_ok(tv_matrix_apply(tv_real(1), a, x.x, tv_real(0), y.x));
    for (int64_t i = 0; i < y.rows; ++i) {
        y.twin[i] = 0;
        for (int64_t column = 0; column < tv_layout_global_rows(column_layout); ++column)
            y.twin[i] += expected->at[tv_layout_global_row(layout, i)][column] *
                         global_element(f->type, column, 0);
    }
    assert_sample(&y, 1e4 * tolerance + 1e5 * epsilon_of(f->type));
    sample_free(&x);
    sample_free(&y);
}

tv_multivec *device_copy(const fixture *f, const void *host, int64_t bytes)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, TV_INT32, bytes / 4, 1));
    assert_ok(tv_write_as(x, TV_INT32, host, bytes / 4));
    return x;
}
