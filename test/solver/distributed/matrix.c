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

const test_case matrix_cases[] = {CASE(rectangles, ON_BOTH, FLOATING_TYPES), {0}};
