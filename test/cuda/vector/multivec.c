/* Making, viewing, reading and writing multivectors, and what is refused on the way. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

static void new_ones_are_zero_and_padded(const fixture *f)
{
    tv_multivec *column = NULL, *block = NULL;
    assert_ok(tv_multivec_create(&column, f->context, f->type, 3, 1));
    assert_ok(tv_multivec_create(&block, f->context, f->type, 3, 2));
    assert_int_equal(tv_multivec_pitch(column), 3);
    assert_int_equal(tv_multivec_pitch(block) * tv_type_size(f->type), 256);
    assert_int_equal((uintptr_t)tv_multivec_data(block) % 256, 0);
    assert_int_equal(tv_multivec_type(block), f->type);
    assert_ptr_equal(tv_multivec_context(block), f->context);
    assert_holds(block, 0, 0, 0, 0, 0, 0);
    FREE_ALL(column, block);
}

static void leading_dimension_skips_host_rows(const fixture *f)
{
    double complex from[8], to[10];
    for (int k = 0; k < 10; ++k) {
        store_value(f->type, from, k % 8, k % 8);
        store_value(f->type, to, k, -1);
    }
    sample s = sample_create(f, 3, 2, MISALIGNED);
    assert_ok(tv_write_as(s.x, f->type, from, 5));
    assert_holds(s.x, 0, 1, 2, 5, 6, 7);
    assert_ok(tv_read_as(s.x, f->type, to, 5));
    for (int k = 0; k < 10; ++k)
        assert_exactly(load_value(f->type, to, k), k % 5 < 3 ? k : -1);
    sample_free(&s);
}

static void views_share_and_clones_do_not(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 3, 3, (value[]){1, 2, 3, 4, 5, 6, 7, 8, 9});
    tv_multivec *corner = NULL, *last = NULL, *clone = NULL;
    assert_ok(tv_multivec_view(&corner, x, 1, 2, 1, 2));
    assert_ok(tv_multivec_view_columns(&last, corner, 1, 1));
    assert_ok(tv_multivec_clone(&clone, corner));
    assert_ok(tv_fill(tv_real(0), last));
    assert_holds(x, 1, 2, 3, 4, 5, 6, 7, 0, 0);
    assert_holds(clone, 5, 6, 8, 9);
    tv_multivec_free(x);
    assert_holds(corner, 5, 6, 0, 0);
    FREE_ALL(corner, last, clone);
}

static void copy_between_different_pitches(const fixture *f)
{
    sample x = sample_create(f, 33, 2, ALIGNED);
    tv_multivec *top = NULL, *y = NULL;
    assert_ok(tv_multivec_view_rows(&top, x.x, 0, 3));
    assert_ok(tv_multivec_create(&y, f->context, f->type, 3, 2));
    assert_ok(tv_copy(top, y));
    assert_holds(y, x.twin[0], x.twin[1], x.twin[2], x.twin[33], x.twin[34], x.twin[35]);
    FREE_ALL(top, y);
    sample_free(&x);
}

/* Every pair of 2 x 2 blocks, with a few pitches, against a count of their shared elements. */
static void overlap_is_judged_exactly(const fixture *f)
{
    tv_multivec *arena = NULL;
    assert_ok(tv_multivec_create(&arena, f->context, TV_DOUBLE, 32, 1));
    double *data = tv_multivec_data(arena);
    for (int k = 0; k < 4 * 4 * 21; ++k) {
        const int x_pitch = 2 + k % 4, y_pitch = 2 + k / 4 % 4, x_start = 10, y_start = k / 16;
        bool shared = false;
        for (int a = 0; a < 4; ++a)
            for (int b = 0; b < 4; ++b)
                shared |= x_start + a % 2 + a / 2 * x_pitch == y_start + b % 2 + b / 2 * y_pitch;
        tv_multivec *x = NULL, *y = NULL;
        assert_ok(tv_multivec_wrap(&x, f->context, TV_DOUBLE, 2, 2, data + x_start, x_pitch));
        assert_ok(tv_multivec_wrap(&y, f->context, TV_DOUBLE, 2, 2, data + y_start, y_pitch));
        if (shared && (x_start != y_start || x_pitch != y_pitch))
            assert_refused(tv_copy(x, y), "overlaps");
        else
            assert_ok(tv_copy(x, y));
        FREE_ALL(x, y);
    }
    tv_multivec_free(arena);
}

static void a_multivector_keeps_its_context(const fixture *f)
{
    fixture own = *f;
    assert_ok(tv_context_create(&own.context, f->backend, 0));
    tv_multivec *x = multivec_of(&own, 1, 1, (value[]){2});
    tv_context_free(own.context);
    assert_ok(tv_scal(tv_real(3), x));
    assert_holds(x, 6);
    tv_multivec_free(x);
}

static void too_large_then_a_valid_call(const fixture *f)
{
    tv_multivec *x = (tv_multivec *)f;
    assert_fails(tv_multivec_create(&x, f->context, TV_DOUBLE, 1LL << 40, 2), TV_ERROR_MEMORY,
                 "1099511627776 x 2 double");
    assert_null(x);
    assert_refused(tv_multivec_create(&x, f->context, TV_DOUBLE, 1LL << 40, 1LL << 40), "2^63");
    assert_refused(tv_multivec_create(&x, f->context, TV_DOUBLE, INT64_MAX, 0), "2^63");
    x = multivec_of(f, 1, 1, (value[]){2});
    assert_holds(x, 2);
    tv_multivec_free(x);
}

static void bad_constructions_are_refused(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 3, 2, (value[]){1, 2, 3, 4, 5, 6}), *y = NULL;
    char *data = tv_multivec_data(x);
    assert_refused(tv_multivec_create(&y, NULL, TV_DOUBLE, 1, 1), "context is NULL");
    assert_refused(tv_multivec_create(&y, f->context, (tv_type)9, 1, 1), "9 is no element type");
    assert_refused(tv_multivec_create(&y, f->context, TV_DOUBLE, -4, 1), "rows is negative (-4)");
    assert_refused(tv_multivec_wrap(&y, f->context, TV_DOUBLE, 3, 2, data, 2), "pitch is 2");
    assert_refused(tv_multivec_wrap(&y, f->context, TV_DOUBLE, 1, 1, data + 4, 1), "not aligned");
    assert_refused(tv_multivec_wrap(&y, f->context, TV_DOUBLE, 1, 1, NULL, 1), "data is NULL");
    assert_refused(tv_multivec_view_rows(&y, x, -1, 2), "from offset -1");
    assert_refused(tv_multivec_view_columns(&y, x, 1, INT64_MAX), "within 2 columns");
    double host = 0;
    if (f->backend == TV_BACKEND_CUDA)
        assert_refused(tv_multivec_wrap(&y, f->context, TV_DOUBLE, 1, 1, &host, 1), "can reach");
    assert_null(y);
    tv_multivec_free(x);
    tv_multivec_free(NULL);
}

static void bad_operands_are_refused_and_change_nothing(const fixture *f)
{
    fixture other = *f, integers = {f->context, f->backend, TV_INT32};
    assert_ok(tv_context_create(&other.context, f->backend, 0));
    const value six[] = {1, 2, 3, 4, 5, 6};
    tv_multivec *x = multivec_of(f, 3, 2, six), *wide = multivec_of(f, 2, 3, six), *row = NULL;
    tv_multivec *foreign = multivec_of(&other, 3, 2, six), *n = multivec_of(&integers, 3, 2, six);
    assert_ok(tv_multivec_view_rows(&row, x, 0, 1));
    const tv_coef one = tv_real(1);
    float floats[6] = {0};
    double doubles[6] = {0};

    assert_refused(tv_write(x, floats, 3), "host is an array of float, but must be of double");
    assert_refused(tv_read(x, doubles, 2), "ld is 2, less than the 3 rows");
    assert_refused(tv_nrm2(x, floats), "results is an array of float");
    assert_refused(tv_dot(x, wide, doubles), "y is 2 x 3, but x is 3 x 2");
    assert_refused(tv_dot_into(x, x, wide), "results is 2 x 3, but must be 1 x 2");
    assert_refused(tv_nrm2_into(x, row), "overlaps");
    assert_refused(tv_asum_as(n, TV_INT32, doubles), "x is int32");
    assert_refused(tv_axpby(one, wide, one, x), "tv_axpby: x is 2 x 3, but y is 3 x 2");
    assert_refused(tv_axpby(one, NULL, one, x), "x is NULL");
    assert_refused(tv_axpby(one, x, one, NULL), "y is NULL");
    assert_refused(tv_axpby2(one, x, one, x, one, one, wide), "z is 2 x 3");
    assert_refused(tv_copy(foreign, x), "different contexts");
    assert_refused(tv_copy(n, x), "x is int32, but y is double");
    assert_refused(tv_scal(one, n), "needs a floating type");
    assert_refused(tv_scal(tv_complex(1, 2), x), "alpha is complex (1+2i), but x is double");
    assert_refused(tv_scal(tv_per_column(NULL), x), "alpha is NULL");
    assert_refused(tv_scal(tv_per_column(wide), x), "1 x 2");
    assert_refused(tv_scal(tv_per_column(row), x), "alpha (1 x 2) overlaps x (3 x 2)");
    assert_refused(tv_fill(tv_real(0.5), n), "0.5, which is no int32");
    assert_refused(tv_fill(tv_real(3e9), n), "no int32");
    assert_holds(x, 1, 2, 3, 4, 5, 6);
    assert_holds(n, 1, 2, 3, 4, 5, 6);
    assert_true(doubles[0] == 0 && floats[0] == 0);
    FREE_ALL(x, wide, row, foreign, n);
    tv_context_free(other.context);
}

static void check_last_element(const fixture *f, int64_t rows, int64_t columns)
{
    tv_multivec *x = NULL, *last = NULL, *copied = multivec_of(f, 1, 1, (value[]){0}),
                *norms = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, columns));
    assert_ok(tv_multivec_create(&norms, f->context, f->type, 1, columns));
    assert_ok(tv_multivec_view(&last, x, rows - 1, 1, columns - 1, 1));
    assert_ok(tv_fill(tv_real(0.5), x));
    assert_ok(tv_scal(tv_real(2), x));
    assert_holds(last, 1);
    assert_ok(tv_nrm2_into(x, norms));
    value *v = values_of(norms);
    assert_near(v[columns - 1], sqrtl(rows), sqrtl(rows) * epsilon_of(f->type));
    free(v);

    assert_ok(tv_fill(tv_real(7), last));
    assert_ok(tv_amax_into(x, norms));
    v = values_of(norms);
    assert_exactly(v[columns - 1], 7);
    free(v);
    if (columns == 1) {
        tv_index_list *list = NULL;
        assert_ok(tv_index_list_create(&list, f->context, rows, 1, &rows, 1));
        assert_ok(tv_gather(list, x, copied));
        assert_holds(copied, 7);
        tv_index_list_free(list);
    }
    FREE_ALL(x, last, copied, norms);
}

static void sizes_past_32_bits(const fixture *f)
{
    need_memory(f, 17LL << 30);
    if (f->type == TV_DOUBLE) {
        check_last_element(f, (1LL << 29) + 1, 1);
        check_last_element(f, 1 << 20, 2049);
    } else {
        check_last_element(f, (1LL << 31) + 1, 1);
        check_last_element(f, (1LL << 32) + 1, 1);
    }
}

static void columns_past_the_pitch_limit_of_a_2d_copy(const fixture *f)
{
    need_memory(f, 4LL << 30);
    tv_multivec *x = NULL, *top = NULL;
    assert_ok(tv_multivec_create(&x, f->context, TV_DOUBLE, 1 << 28, 2));
    assert_ok(tv_multivec_view_rows(&top, x, 0, 2));
    assert_ok(tv_write(top, ((double[]){1, 2, 3, 4}), 2));
    assert_holds(top, 1, 2, 3, 4);
    double sums[2];
    assert_ok(tv_asum(x, sums));
    assert_true(sums[0] == 3 && sums[1] == 7);
    FREE_ALL(x, top);
}

int main(void)
{
    const test_case cases[] = {
        CASE(new_ones_are_zero_and_padded, ON_BOTH, ALL_TYPES),
        CASE(leading_dimension_skips_host_rows, ON_BOTH, ALL_TYPES),
        CASE(views_share_and_clones_do_not, ON_BOTH, ALL_TYPES),
        CASE(copy_between_different_pitches, ON_BOTH, ALL_TYPES),
        CASE(overlap_is_judged_exactly, ON_BOTH, DOUBLE_ONLY),
        CASE(a_multivector_keeps_its_context, ON_BOTH, DOUBLE_ONLY),
        CASE(too_large_then_a_valid_call, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_constructions_are_refused, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_operands_are_refused_and_change_nothing, ON_BOTH, DOUBLE_ONLY),
        CASE(sizes_past_32_bits, ON_GPU, REAL_TYPES),
        CASE(columns_past_the_pitch_limit_of_a_2d_copy, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
