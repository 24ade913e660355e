/* Gather, scatter, insert and chosen columns against serial loops. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

static void check_list(const fixture *f, shape size, int64_t count, placement where, int base)
{
    int64_t *indices = calloc(count + 1, sizeof *indices);
    const bool repeats = count != size.rows;
    for (int64_t k = 0; k < count; ++k)
        indices[k] = base + (repeats ? random_below(size.rows) : size.rows - 1 - k);
    tv_index_list *list = NULL;
    assert_ok(tv_index_list_create(&list, f->context, size.rows, count, indices, base));
    assert_int_equal(tv_index_list_count(list), count);
    sample x = sample_create(f, size.rows, size.columns, where);
    sample values = sample_create(f, count, size.columns, where);
    sample betas = sample_create(f, 1, size.columns, where);
    for (int64_t j = 0; j < size.columns; ++j)
        betas.twin[j] = j % 3 == 2 && f->type != TV_INT32 ? betas.twin[j] / 2 : 1 - j % 3;
    sample_upload(&betas);

    assert_ok(tv_scatter(list, values.x, tv_per_column(betas.x), x.x));
    for (int64_t j = 0; j < size.columns; ++j) {
        for (int64_t k = 0; k < count; ++k) {
            value *element = &x.twin[indices[k] - base + j * size.rows];
            *element = values.twin[k + j * count] + betas.twin[j] * *element;
        }
    }
    assert_sample(&x, 64 * epsilon_of(f->type));

    assert_ok(tv_gather(list, x.x, values.x));
    for (int64_t j = 0; j < size.columns; ++j)
        for (int64_t k = 0; k < count; ++k)
            values.twin[k + j * count] = x.twin[indices[k] - base + j * size.rows];
    assert_sample(&values, 0);

    sample_free(&x);
    sample_free(&values);
    sample_free(&betas);
    tv_index_list_free(list);
    free(indices);
}

static void every_shape_and_placement(const fixture *f)
{
    for (size_t k = 0; k < test_shape_count(); ++k) {
        check_list(f, test_shapes[k], test_shapes[k].rows, ALIGNED, 0);
        check_list(f, test_shapes[k], test_shapes[k].rows * 4 / 3, MISALIGNED, 1);
    }
}

static void repeats_act_in_order(const fixture *f)
{
    tv_index_list *list = NULL;
    assert_ok(tv_index_list_create(&list, f->context, 1, 2, (int64_t[]){1, 1}, 1));
    tv_multivec *values = multivec_of(f, 2, 2, (value[]){1, 2, 10, 20});
    tv_multivec *x = multivec_of(f, 1, 2, (value[]){0, 0});
    assert_ok(tv_insert(list, values, TV_INSERT_ADD, x));
    assert_holds(x, 3, 30);
    if (f->type != TV_INT32)
        assert_ok(tv_fill(tv_real(NAN), x));
    assert_ok(tv_insert(list, values, TV_INSERT_OVERWRITE, x));
    assert_holds(x, 2, 20);
    assert_ok(tv_scatter(list, values, tv_real(2), x));
    assert_holds(x, 12, 120);
    tv_index_list_free(list);
    FREE_ALL(values, x);
}

static void chosen_columns_are_copied(const fixture *f)
{
    sample x = sample_create(f, 37, 4, PACKED), y = sample_create(f, 37, 3, ALIGNED);
    tv_index_list *from = NULL, *to = NULL;
    assert_ok(tv_index_list_create(&from, f->context, 4, 3, (int64_t[]){4, 1, 4}, 1));
    assert_ok(tv_index_list_create(&to, f->context, 3, 3, (int64_t[]){2, 0, 1}, 0));
    assert_ok(tv_copy_columns(from, x.x, to, y.x));
    for (int i = 0; i < 3 * 37; ++i)
        y.twin[i] = x.twin[i % 37 + (i < 37 ? 0 : 3 * 37)];
    assert_sample(&y, 0);
    assert_ok(tv_copy_columns(NULL, y.x, to, x.x));
    for (int i = 0; i < 3 * 37; ++i)
        x.twin[i] = y.twin[(i + 37) % (3 * 37)];
    assert_sample(&x, 0);

    assert_refused(tv_copy_columns(NULL, x.x, NULL, y.x), "x is 37 x 4, but that of y is 37 x 3");
    assert_refused(tv_copy_columns(NULL, y.x, from, x.x), "more than once");
    assert_refused(tv_copy_columns(from, y.x, to, x.x), "built for 4 columns");
    assert_refused(tv_copy_columns(from, x.x, to, x.x), "overlaps");
    tv_index_list_free(from);
    tv_index_list_free(to);
    sample_free(&x);
    sample_free(&y);
}

static void bad_lists_and_operands_are_refused(const fixture *f)
{
    tv_index_list *list = NULL;
    const int64_t indices[] = {0, 3};
    assert_refused(tv_index_list_create(&list, f->context, 3, 2, indices, 0),
                   "entry 1 is 3, outside the rows 0 to 2");
    assert_refused(tv_index_list_create(&list, f->context, 3, 2, indices, 1),
                   "entry 1 is 0, outside the rows 1 to 3");
    assert_refused(tv_index_list_create(&list, f->context, 4, 2, indices, 2), "base is 2");
    assert_refused(tv_index_list_create(&list, f->context, 4, -2, indices, 0), "count is negative");
    assert_refused(tv_index_list_create(&list, f->context, 4, 2, NULL, 0), "indices is NULL");
    assert_null(list);

    assert_ok(tv_index_list_create(&list, f->context, 4, 2, indices, 0));
    tv_multivec *x = multivec_of(f, 4, 1, (value[]){1, 2, 3, 4}), *two = NULL, *three = NULL;
    assert_ok(tv_multivec_view_rows(&two, x, 1, 2));
    assert_ok(tv_multivec_view_rows(&three, x, 0, 3));
    assert_refused(tv_gather(list, three, two), "x has 3 rows, but the list was built for 4");
    assert_refused(tv_gather(list, x, three), "values is 3 x 1, but must be 2 x 1");
    assert_refused(tv_scatter(list, two, tv_real(0), x), "overlaps");
    assert_refused(tv_insert(list, two, (tv_insert_mode)2, x), "2 is no insertion mode");
    assert_holds(x, 1, 2, 3, 4);
    tv_index_list_free(list);
    FREE_ALL(x, two, three);
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_placement, ON_BOTH, ALL_TYPES),
        CASE(repeats_act_in_order, ON_BOTH, ALL_TYPES),
        CASE(chosen_columns_are_copied, ON_BOTH, ALL_TYPES),
        CASE(bad_lists_and_operands_are_refused, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
