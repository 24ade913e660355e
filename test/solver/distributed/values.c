/* Importing a distributed matrix, and changing its values, beside a dense twin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/solver/distributed/dense.h"

enum { ROWS = DENSE_SIZE, LENGTH = 5, ENTRIES = ROWS * LENGTH };

/* A rank's rows are out of order, and each has a repeat. */
typedef struct problem {
    tv_layout *layout;
    int64_t own, count;
    int64_t starts[ROWS + 1], indices[ENTRIES];
    double complex values[ENTRIES];
    dense twin;
    tv_matrix *a;
} problem;

/* The values are multiples of 1/64, so their sums are exact. They are other ones for each
 * `version`. */
static void list_rows(const fixture *f, problem *p, int version)
{
    static const int steps[LENGTH] = {11, 0, ROWS - 1, 11, 1};
    memset(&p->twin, 0, sizeof p->twin);
    for (int64_t row = 0; row < ROWS; ++row)
        for (int k = 0; k < LENGTH; ++k) {
            const int64_t column = (row + steps[k]) % ROWS,
                          own = tv_layout_local_row(p->layout, row);
            const value entry = global_element(f->type, row, version * LENGTH + k) / 64;
            p->twin.at[row][column] += entry;
            p->twin.stored[row][column] = true;
            if (own < 0)
                continue;
            p->starts[own + 1] = (own + 1) * LENGTH;
            p->indices[own * LENGTH + k] = column;
            store_value(f->type, p->values, own * LENGTH + k, entry);
        }
}

/* It comes from device arrays, with 32-bit columns. */
static problem *problem_create(const fixture *f, bool listed, int version)
{
    problem *p = calloc(1, sizeof *p);
    p->layout = listed ? shuffled_layout(ROWS) : uneven_layout(ROWS);
    p->own = tv_layout_local_rows(p->layout);
    p->count = p->own * LENGTH;
    list_rows(f, p, version);
    int32_t narrow[ENTRIES];
    for (int k = 0; k < ENTRIES; ++k)
        narrow[k] = (int32_t)p->indices[k];
    tv_multivec *starts = device_copy(f, p->starts, sizeof p->starts);
    tv_multivec *indices = device_copy(f, narrow, sizeof narrow);
    tv_multivec *values = device_copy(f, p->values, sizeof p->values);
    assert_ok(tv_matrix_import_as(&p->a, f->context, p->layout, p->layout, TV_ON_DEVICE, 8,
                                  tv_multivec_data(starts), 4, tv_multivec_data(indices), f->type,
                                  tv_multivec_data(values), 0));
    FREE_ALL(starts, indices, values);
    return p;
}

static void problem_free(problem *p)
{
    tv_matrix_free(p->a);
    tv_layout_free(p->layout);
    free(p);
}

static void new_values_come_in_the_order_given(const fixture *f)
{
    for (int listed = 0; listed < 2; ++listed) {
        problem *p = problem_create(f, listed, 0);
        assert_matrix(f, p->a, &p->twin, 0);
        list_rows(f, p, 1);
        assert_ok(tv_matrix_update_as(p->a, TV_ON_HOST, p->count, f->type, p->values));
        assert_matrix(f, p->a, &p->twin, 0);
        list_rows(f, p, 2);
        assert_ok(tv_matrix_set_values_as(p->a, p->starts, p->indices, f->type, p->values, 0));
        assert_matrix(f, p->a, &p->twin, 0);

        list_rows(f, p, 3);
        tv_multivec *device = device_copy(f, p->values, sizeof p->values);
        tv_graph *graph = NULL;
        assert_ok(tv_graph_begin(f->context));
        assert_ok(
            tv_matrix_update_as(p->a, TV_ON_DEVICE, p->count, f->type, tv_multivec_data(device)));
        assert_ok(tv_graph_end(&graph, f->context));
        assert_ok(tv_graph_replay(graph));
        assert_matrix(f, p->a, &p->twin, 0);
        tv_graph_free(graph);
        tv_multivec_free(device);
        problem_free(p);
    }
}

static void refusals_name_the_callers_row(const fixture *f)
{
    problem *p = problem_create(f, true, 0);
    const dense old = p->twin;
    const int64_t row = shuffled_row(ROWS, ROWS - 1);
    char words[100];
    tv_matrix *other = NULL;
    list_rows(f, p, 1);
    assert_refused(
        tv_matrix_update_as(p->a, TV_ON_HOST, p->count - is_last_rank(), f->type, p->values),
        "values, but");
    if (is_last_rank())
        p->indices[p->count - 1] = ROWS;
    snprintf(words, sizeof words, "row %d has an entry in column 45", (int)row);
    assert_refused(tv_matrix_set_values_as(p->a, p->starts, p->indices, f->type, p->values, 0),
                   words);
    assert_refused(tv_matrix_create_as(&other, f->context, p->layout, p->starts, p->indices,
                                       f->type, p->values, 0),
                   words);

    list_rows(f, p, 1);
    if (is_last_rank())
        p->indices[p->count - LENGTH + 1] = (row + 20) % ROWS; /* in place of the diagonal */
    snprintf(words, sizeof words, "the first row that differs is %d", (int)row);
    assert_refused(tv_matrix_set_values_as(p->a, p->starts, p->indices, f->type, p->values, 0),
                   words);
    assert_ok(tv_matrix_create_as(&other, f->context, p->layout, p->starts, p->indices, f->type,
                                  p->values, 0));
    snprintf(words, sizeof words, "differs is %d (counting from 1)", (int)row + 1);
    assert_refused(tv_matrix_combine(tv_real(1), p->a, tv_real(1), other, p->a), words);
    snprintf(words, sizeof words, "row %d (counting from 1) has no entry on the diagonal",
             (int)row + 1);
    assert_refused(tv_matrix_add_to_diagonal(other, tv_real(1), NULL), words);

    problem *ranges = problem_create(f, false, 0);
    assert_refused(tv_matrix_combine(tv_real(1), ranges->a, tv_real(1), p->a, p->a),
                   "different layouts");
    assert_refused(
        tv_matrix_combine(tv_real(1), is_last_rank() ? NULL : p->a, tv_real(1), p->a, p->a),
        "m is NULL");
    sample wide = global_sample(f, p->layout, 0, 1 + is_last_rank(), ALIGNED);
    assert_refused(tv_matrix_scale(p->a, NULL, wide.x), "one column");
    assert_refused(tv_matrix_eliminate(p->a, NULL, tv_real(1), NULL, NULL), "rows is NULL");
    assert_matrix(f, p->a, &old, 0);
    sample_free(&wide);
    tv_matrix_free(other);
    problem_free(ranges);
    problem_free(p);
}

static void check_modifications(const fixture *f, bool listed)
{
    problem *p = problem_create(f, listed, 0), *k = problem_create(f, listed, 1);
    sample left = global_sample(f, p->layout, 50, 1, ALIGNED),
           right = global_sample(f, p->layout, 51, 1, MISALIGNED);
    assert_ok(tv_matrix_scale(p->a, left.x, right.x));
    assert_ok(tv_matrix_combine(tv_real(1.0 / 16384), p->a, tv_real(-2), k->a, p->a));
    assert_ok(tv_matrix_add_to_diagonal(p->a, tv_real(0.125), right.x));
    for (int row = 0; row < ROWS; ++row) {
        for (int column = 0; column < ROWS; ++column) {
            value *entry = &p->twin.at[row][column];
            *entry *=
                global_element(f->type, row, 50) * global_element(f->type, column, 51) / 16384;
            *entry -= 2 * k->twin.at[row][column];
        }
        p->twin.at[row][row] += global_element(f->type, row, 51) / 8;
    }
    const long double tolerance = 100 * epsilon_of(f->type);
    assert_matrix(f, p->a, &p->twin, tolerance);

    assert_ok(tv_matrix_get_diagonal(p->a, left.x));
    for (int64_t i = 0; i < p->own; ++i)
        left.twin[i] =
            p->twin.at[tv_layout_global_row(p->layout, i)][tv_layout_global_row(p->layout, i)];
    assert_sample(&left, tolerance);
    sample_free(&left);
    sample_free(&right);
    problem_free(p);
    problem_free(k);
}

static void scaling_sums_and_the_diagonal(const fixture *f)
{
    check_modifications(f, false);
    check_modifications(f, true);
}

static bool is_fixed(int64_t row)
{
    return row % 4 == 1;
}

static void check_elimination(const fixture *f, bool listed)
{
    enum { COLUMNS = 2, GIVEN = 70, DIAGONAL = 3 };
    problem *p = problem_create(f, listed, 0);
    int64_t fixed[ROWS], count = 0;
    for (int64_t i = 0; i < p->own; ++i)
        if (is_fixed(tv_layout_global_row(p->layout, i)))
            fixed[count++] = i;
    tv_index_list *rows = NULL;
    assert_ok(tv_index_list_create(&rows, f->context, p->own, count, fixed, 0));
    sample b = global_sample(f, p->layout, 0, COLUMNS, MISALIGNED),
           all = global_sample(f, p->layout, GIVEN, COLUMNS, ALIGNED);
    sample values = sample_create(f, count, COLUMNS, ALIGNED);
    assert_ok(tv_gather(rows, all.x, values.x));
    assert_refused(
        tv_matrix_eliminate(p->a, rows, tv_real(1), values.x, is_last_rank() ? NULL : b.x),
        "b is NULL");
    assert_ok(tv_matrix_eliminate(p->a, rows, tv_real(DIAGONAL), values.x, b.x));

    for (int64_t j = 0; j < COLUMNS; ++j)
        for (int64_t i = 0; i < p->own; ++i) {
            const int64_t row = tv_layout_global_row(p->layout, i);
            value *side = &b.twin[i + j * p->own];
            for (int column = 0; column < ROWS; ++column)
                if (is_fixed(column))
                    *side -= p->twin.at[row][column] * global_element(f->type, column, GIVEN + j);
            if (is_fixed(row))
                *side = DIAGONAL * global_element(f->type, row, GIVEN + j);
        }
    assert_sample(&b, 0);
    for (int row = 0; row < ROWS; ++row)
        for (int column = 0; column < ROWS; ++column)
            if (is_fixed(row) || is_fixed(column))
                p->twin.at[row][column] = row == column ? DIAGONAL : 0;
    assert_matrix(f, p->a, &p->twin, 0);

    assert_ok(tv_matrix_update_as(p->a, TV_ON_HOST, p->count, f->type, p->values));
    assert_ok(tv_matrix_eliminate(p->a, rows, tv_real(DIAGONAL), NULL, NULL));
    assert_matrix(f, p->a, &p->twin, 0);
    tv_index_list_free(rows);
    sample_free(&b);
    sample_free(&all);
    sample_free(&values);
    problem_free(p);
}

static void elimination_reaches_the_columns_of_all_ranks(const fixture *f)
{
    check_elimination(f, false);
    check_elimination(f, true);
}

const test_case value_cases[] = {
    CASE(new_values_come_in_the_order_given, ON_BOTH, FLOATING_TYPES),
    CASE(refusals_name_the_callers_row, ON_BOTH, DOUBLE_ONLY),
    CASE(scaling_sums_and_the_diagonal, ON_BOTH, FLOATING_TYPES),
    CASE(elimination_reaches_the_columns_of_all_ranks, ON_BOTH, FLOATING_TYPES),
    {0},
};
