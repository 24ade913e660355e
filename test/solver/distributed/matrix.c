/* Matrices across ranks, in the ways that need no solver. */
#include "test/cuda/sparse/matrix.h"

#include <stdlib.h>

#include "test/solver/distributed/topics.h"

/* The product has the bits of the whole matrix's on one device. */
static void check_rectangle(const fixture *f, int64_t rows, int64_t columns)
{
    csr m = csr_random(f->type, SCATTERED, rows, columns);
    tv_layout *layout = uneven_layout(rows), *column_layout = NULL;
    assert_ok(tv_layout_create_even(&column_layout, test_comm(), columns));
    const int64_t first = tv_layout_first_row(layout), own = tv_layout_local_rows(layout);
    csr_arrays arrays = csr_export(&m, f->type, first, own, 1);
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_import_as(&a, f->context, layout, column_layout, TV_ON_HOST, 8,
                                  arrays.row_starts, 8, arrays.indices, f->type, arrays.values, 1));
    assert_ok(
        tv_matrix_set_values_as(a, arrays.row_starts, arrays.indices, f->type, arrays.values, 1));
    assert_int_equal(tv_layout_global_rows(tv_matrix_column_layout(a)), columns);

    sample whole_x = sample_create(f, columns, 1, ALIGNED),
           whole_y = sample_create(f, rows, 1, ALIGNED);
    tv_sparse *whole = sparse_of(f->context, f->type, &m, 0);
    assert_ok(tv_sparse_apply(tv_real(1), whole, whole_x.x, tv_real(0), whole_y.x));
    value *expected = values_of(whole_y.x);
    tv_multivec *x = multivec_of(f, tv_layout_local_rows(column_layout), 1,
                                 whole_x.twin + tv_layout_first_row(column_layout));
    tv_multivec *y = multivec_of(f, own, 1, whole_y.twin + first);
    assert_ok(tv_matrix_apply(tv_real(1), a, x, tv_real(0), y));
    check_holds(y, expected + first, own, __FILE__, __LINE__);
    if (rows != columns)
        assert_refused(tv_matrix_apply(tv_real(1), a, y, tv_real(0), x), "to fit the matrix");

    free(expected);
    FREE_ALL(x, y);
    sample_free(&whole_x);
    sample_free(&whole_y);
    tv_sparse_free(whole);
    tv_matrix_free(a);
    csr_arrays_free(&arrays);
    csr_free(&m);
    tv_layout_free(layout);
    tv_layout_free(column_layout);
}

static void rectangles(const fixture *f)
{
    check_rectangle(f, 70, 300);
    check_rectangle(f, 300, 3);
    check_rectangle(f, 90, 90);
}

enum { RING = 23 };

/* Each row of a ring has its two neighbours, the next one in two halves, and a zero that has no
 * mirror image. The last row's link to the first is multiplied by `flaw`. */
static bool ring_is_hermitian(const fixture *f, tv_layout *layout, value next, value previous,
                              value flaw)
{
    int64_t starts[RING + 1] = {0}, columns[4 * RING];
    double complex values[4 * RING]; /* room for any type */
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i) {
        const int64_t row = tv_layout_global_row(layout, i), steps[] = {1, RING - 1, 5, 1};
        const value half = next / 2 * (row == RING - 1 ? flaw : 1);
        const value entries[] = {half, previous, 0, half};
        for (int k = 0; k < 4; ++k) {
            columns[4 * i + k] = (row + steps[k]) % RING;
            store_value(f->type, values, 4 * i + k, entries[k]);
        }
        starts[i + 1] = 4 * (i + 1);
    }
    tv_matrix *a = NULL;
    bool answer = false;
    assert_ok(tv_matrix_create_as(&a, f->context, layout, starts, columns, f->type, values, 0));
    assert_ok(tv_matrix_is_hermitian(a, &answer));
    assert_refused(tv_matrix_is_hermitian(a, is_last_rank() ? NULL : &answer), "answer is NULL");
    tv_matrix_free(a);
    return answer;
}

static void symmetry(const fixture *f)
{
    tv_layout *layouts[] = {uneven_layout(RING), shuffled_layout(RING)};
    const value last_place = is_single(f->type) ? 0x1p-23 : 0x1p-52;
    for (int k = 0; k < 2; ++k) {
        assert_true(ring_is_hermitian(f, layouts[k], 1, 1, 1));
        assert_false(ring_is_hermitian(f, layouts[k], 1, 1, 1 + last_place));
        assert_false(ring_is_hermitian(f, layouts[k], 1, -1, 1));
        if (tv_type_real(f->type) != f->type) {
            assert_true(ring_is_hermitian(f, layouts[k], 2 + I, 2 - I, 1));
            assert_false(ring_is_hermitian(f, layouts[k], 2 + I, 2 + I, 1));
        }
        tv_layout_free(layouts[k]);
    }
}

const test_case matrix_cases[] = {
    CASE(rectangles, ON_BOTH, FLOATING_TYPES), CASE(symmetry, ON_BOTH, FLOATING_TYPES), {0}};
