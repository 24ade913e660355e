/* Assembly from triplets. All ranks draw one list, and each takes a part of it. The sums round, so
 * comparing their bits with those of a serial loop shows their order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/solver/distributed/dense.h"

enum { ROWS = DENSE_SIZE, TRIPLETS = 3000, BASE = 1 };

typedef struct triplets {
    int64_t first, count; /* this rank's part */
    int64_t rows[TRIPLETS];
    int32_t columns[TRIPLETS];
    value values[TRIPLETS];
    double complex own_values[TRIPLETS]; /* that part, in the test's type */
} triplets;

static void draw_values(const fixture *f, triplets *t)
{
    for (int k = 0; k < TRIPLETS; ++k)
        t->values[k] = random_value(f->type);
    for (int64_t k = 0; k < t->count; ++k)
        store_value(f->type, t->own_values, k, t->values[t->first + k]);
}

/* Some indices lie below the base, and the last row gets nothing. */
static triplets *draw_triplets(const fixture *f, int64_t columns)
{
    triplets *t = calloc(1, sizeof *t);
    seed_random(columns); /* samples have drawn unequally many on the ranks */
    tv_layout *parts = uneven_layout(TRIPLETS);
    t->first = tv_layout_first_row(parts);
    t->count = tv_layout_local_rows(parts);
    tv_layout_free(parts);
    for (int k = 0; k < TRIPLETS; ++k) {
        t->rows[k] = k == 7 ? INT64_MIN : BASE - 2 + random_below(ROWS + 1);
        t->columns[k] = (int32_t)(BASE - 1 + random_below(columns + 1));
        if (k % 13 == 0 || k % 29 == 0) { /* two positions get long sums */
            t->rows[k] = BASE + (k % 13 == 0 ? ROWS - 2 : 0);
            t->columns[k] = (int32_t)(BASE + (k % 13 == 0 ? columns - 1 : 0));
        }
    }
    draw_values(f, t);
    return t;
}

static dense *serial_sums(const fixture *f, const triplets *t)
{
    static dense sums;
    memset(&sums, 0, sizeof sums);
    for (int k = 0; k < TRIPLETS; ++k) {
        if (t->rows[k] < BASE || t->columns[k] < BASE)
            continue;
        value *sum = &sums.at[t->rows[k] - BASE][t->columns[k] - BASE];
        *sum = rounded_sum(f->type, *sum, t->values[k]);
        sums.stored[t->rows[k] - BASE][t->columns[k] - BASE] = true;
    }
    return &sums;
}

static tv_status create(const fixture *f, tv_assembly **assembly, tv_layout *layout,
                        tv_layout *column_layout, const triplets *t, tv_location where)
{
    const int64_t *rows = t->rows + t->first;
    const int32_t *columns = t->columns + t->first;
    tv_multivec *device_rows = device_copy(f, rows, t->count * 8);
    tv_multivec *device_columns = device_copy(f, columns, t->count * 4);
    if (where == TV_ON_DEVICE) {
        rows = tv_multivec_data(device_rows);
        columns = tv_multivec_data(device_columns);
    }
    const tv_status status = column_layout
                                 ? tv_assembly_create(assembly, f->context, layout, column_layout,
                                                      f->type, where, t->count, rows, columns, BASE)
                                 : tv_assembly_create_vector(assembly, f->context, layout, f->type,
                                                             where, t->count, rows, BASE);
    FREE_ALL(device_rows, device_columns);
    return status;
}

static void check_matrices(const fixture *f, tv_layout *layout, tv_layout *column_layout,
                           tv_location where)
{
    triplets *t = draw_triplets(f, tv_layout_global_rows(column_layout));
    tv_assembly *assembly = NULL;
    tv_matrix *a = NULL, *twin = NULL;
    assert_ok(create(f, &assembly, layout, column_layout, t, where));
    assert_int_equal(tv_assembly_count(assembly), t->count);
    assert_ok(tv_matrix_create_assembled(&a, assembly));
    assert_ok(tv_matrix_create_assembled(&twin, assembly));
    tv_assembly_free(assembly);

    dense *expected = serial_sums(f, t);
    assert_ok(tv_matrix_update_as(a, TV_ON_HOST, t->count, f->type, t->own_values));
    assert_matrix(f, a, expected, 0);
    memset(expected->at, 0, sizeof expected->at);
    assert_matrix(f, twin, expected, 0);

    seed_random(2);
    draw_values(f, t);
    tv_multivec *values = multivec_of(f, t->count, 1, t->values + t->first);
    assert_ok(tv_matrix_update_from(twin, values));
    assert_matrix(f, twin, serial_sums(f, t), 0);
    assert_ok(tv_matrix_combine(tv_real(0), a, tv_real(1), twin, a));
    assert_matrix(f, a, serial_sums(f, t), 0);

    tv_multivec_free(values);
    tv_matrix_free(a);
    tv_matrix_free(twin);
    tv_layout_free(layout);
    tv_layout_free(column_layout);
    free(t);
}

static void matrices_have_the_bits_of_a_serial_loop(const fixture *f)
{
    check_matrices(f, uneven_layout(ROWS), uneven_layout(ROWS), TV_ON_HOST);
    check_matrices(f, shuffled_layout(ROWS), shuffled_layout(ROWS), TV_ON_DEVICE);
    check_matrices(f, uneven_layout(ROWS), shuffled_layout(7), TV_ON_HOST);
}

static void expect_sums(const fixture *f, const triplets *t, const tv_layout *layout, value *sums)
{
    memset(sums, 0, tv_layout_local_rows(layout) * sizeof *sums);
    for (int k = 0; k < TRIPLETS; ++k) {
        const int64_t own = t->rows[k] < BASE ? -1 : tv_layout_local_row(layout, t->rows[k] - BASE);
        if (own >= 0)
            sums[own] = rounded_sum(f->type, sums[own], t->values[k]);
    }
}

static void check_vectors(const fixture *f, tv_layout *layout, tv_location where)
{
    enum { COLUMNS = 3 };
    triplets *t = draw_triplets(f, 1);
    tv_assembly *assembly = NULL;
    assert_ok(create(f, &assembly, layout, NULL, t, where));
    sample b = global_sample(f, layout, 0, 1, MISALIGNED);
    assert_ok(tv_assemble_as(assembly, TV_ON_HOST, t->count, f->type, t->own_values, b.x));
    expect_sums(f, t, layout, b.twin);
    assert_sample(&b, 0);

    sample wide = global_sample(f, layout, 0, COLUMNS, MISALIGNED);
    sample values = sample_create(f, t->count, COLUMNS, MISALIGNED);
    seed_random(9);
    for (int64_t j = 0; j < COLUMNS; ++j) {
        draw_values(f, t);
        memcpy(values.twin + j * t->count, t->values + t->first, t->count * sizeof(value));
        expect_sums(f, t, layout, wide.twin + j * wide.rows);
    }
    sample_upload(&values);
    assert_ok(tv_assemble_from(assembly, values.x, wide.x));
    assert_sample(&wide, 0);

    tv_matrix *a = NULL;
    assert_refused(tv_matrix_create_assembled(&a, assembly), "the assembly is for vectors");
    assert_refused(tv_assemble_from(assembly, values.x, is_last_rank() ? b.x : wide.x), "b is");
    assert_refused(tv_assemble_as(assembly, TV_ON_HOST, t->count - is_last_rank(), f->type,
                                  t->own_values, b.x),
                   "values on rank");
    assert_sample(&b, 0);
    assert_sample(&wide, 0);
    sample_free(&values);
    sample_free(&wide);
    sample_free(&b);
    tv_assembly_free(assembly);
    tv_layout_free(layout);
    free(t);
}

static void vectors_have_the_bits_of_a_serial_loop(const fixture *f)
{
    check_vectors(f, uneven_layout(ROWS), TV_ON_DEVICE);
    check_vectors(f, shuffled_layout(ROWS), TV_ON_HOST);
}

static void bad_triplets_are_named_everywhere(const fixture *f)
{
    triplets *t = draw_triplets(f, ROWS);
    tv_layout *layout = shuffled_layout(ROWS);
    tv_assembly *assembly = NULL;
    char words[100];
    if (is_last_rank()) {
        t->columns[t->first + 20] = ROWS + BASE;
        t->rows[t->first + 30] = INT64_MAX;
    }
    snprintf(words, sizeof words, "triplet 21 of rank %d names column 46, but there are 45",
             test_ranks() - 1);
    assert_refused(create(f, &assembly, layout, layout, t, TV_ON_DEVICE), words);
    snprintf(words, sizeof words, "triplet 31 of rank %d names row 9223372036854775807",
             test_ranks() - 1);
    assert_refused(create(f, &assembly, layout, NULL, t, TV_ON_HOST), words);
    assert_refused(tv_assembly_create(&assembly, f->context, layout, layout, f->type, TV_ON_HOST,
                                      is_last_rank(), t->rows, (int32_t *)NULL, BASE),
                   "columns is NULL");
    assert_refused(tv_assembly_create_vector(&assembly, f->context, layout, TV_INT32, TV_ON_HOST, 0,
                                             t->rows, BASE),
                   "int32");
    assert_refused(tv_assembly_create_vector(&assembly, f->context, layout, f->type, TV_ON_HOST,
                                             is_last_rank() ? INT64_C(1) << 31 : 0, t->rows, BASE),
                   "2^31 - 1");
    assert_null(assembly);
    tv_layout_free(layout);
    free(t);
}

static void refused_values_leave_the_matrix_whole(const fixture *f)
{
    triplets *t = draw_triplets(f, ROWS);
    tv_layout *layout = uneven_layout(ROWS);
    tv_assembly *assembly = NULL;
    tv_matrix *a = NULL;
    assert_ok(create(f, &assembly, layout, layout, t, TV_ON_HOST));
    assert_ok(tv_matrix_create_assembled(&a, assembly));
    assert_ok(tv_matrix_update_as(a, TV_ON_HOST, t->count, f->type, t->own_values));
    const dense *old = serial_sums(f, t);

    draw_values(f, t);
    const bool last = is_last_rank();
    tv_multivec *device = multivec_of(f, t->count, 1, t->values + t->first);
    const void *host = t->own_values, *on_device = tv_multivec_data(device);
    assert_refused(tv_matrix_update_as(a, TV_ON_HOST, t->count - last, f->type, host), "triplets");
    assert_refused(tv_matrix_update_as(a, TV_ON_HOST, t->count, last ? TV_FLOAT : f->type, host),
                   "float");
    assert_refused(tv_matrix_update_as(a, TV_ON_HOST, t->count, f->type, last ? NULL : host),
                   "values is NULL");
    assert_refused(tv_matrix_update_from(a, last ? NULL : device), "values is NULL");
    assert_refused(tv_assemble_from(assembly, device, device), "the assembly is for matrices");
    if (f->backend != TV_BACKEND_HOST) {
        assert_refused(
            tv_matrix_update_as(a, TV_ON_HOST, t->count, f->type, last ? on_device : host),
            "must be host memory");
        assert_refused(
            tv_matrix_update_as(a, TV_ON_DEVICE, t->count, f->type, last ? host : on_device),
            "is host memory");
    }
    if (test_ranks() > 1) {
        tv_graph *graph = NULL;
        assert_ok(tv_graph_begin(f->context));
        assert_fails(tv_matrix_update_from(a, device), TV_ERROR_RECORDING, "tv_matrix_update_from");
        assert_ok(tv_graph_end(&graph, f->context));
        tv_graph_free(graph);
    }
    assert_matrix(f, a, old, 0);
    tv_multivec_free(device);
    tv_matrix_free(a);
    tv_assembly_free(assembly);
    tv_layout_free(layout);
    free(t);
}

/* The matrix is diagonal, so Jacobi solves in one iteration only if it has the latest values. */
static void replays_reach_the_preconditioner(const fixture *f)
{
    tv_layout *layout = shuffled_layout(ROWS);
    const int64_t own = tv_layout_local_rows(layout);
    int64_t rows[ROWS];
    for (int64_t i = 0; i < own; ++i)
        rows[i] = tv_layout_global_row(layout, i);
    tv_assembly *assembly = NULL;
    tv_matrix *a = NULL;
    tv_solver *solver = NULL;
    tv_graph *graph = NULL;
    sample values = global_sample(f, layout, 0, 1, ALIGNED),
           b = global_sample(f, layout, 1, 1, ALIGNED);
    sample x = global_sample(f, layout, 2, 1, ALIGNED);
    assert_ok(tv_assembly_create(&assembly, f->context, layout, layout, f->type, TV_ON_HOST, own,
                                 rows, rows, 0));
    assert_ok(tv_matrix_create_assembled(&a, assembly));
    assert_ok(tv_matrix_add_to_diagonal(a, tv_real(1), NULL));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_tolerance(solver, 1e-5));
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_matrix_update_from(a, values.x));
    assert_ok(tv_matrix_add_to_diagonal(a, tv_real(1), NULL));
    assert_ok(tv_graph_end(&graph, f->context));

    for (int step = 0; step < 3; ++step) {
        for (int64_t i = 0; i < own; ++i) {
            values.twin[i] = (rows[i] * (step + 1)) % 13;
            x.twin[i] = b.twin[i] / (values.twin[i] + 1);
        }
        sample_upload(&values);
        assert_ok(tv_graph_replay(graph));
        assert_ok(tv_fill(tv_real(0), x.x));
        assert_ok(tv_solve(solver, b.x, x.x));
        tv_result result;
        assert_ok(tv_solver_result(solver, 0, &result));
        assert_int_equal(result.iterations, 1);
        assert_sample(&x, 2e3 * epsilon_of(f->type));
    }
    if (test_ranks() > 1) {
        assert_ok(is_last_rank() ? tv_graph_replay(graph) : TV_OK);
        assert_refused(tv_solve(solver, b.x, x.x), "changes to the matrix must be the same");
    }
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_assembly_free(assembly);
    assert_ok(tv_graph_replay(graph));
    assert_ok(tv_context_wait(f->context));
    tv_graph_free(graph);
    sample_free(&values);
    sample_free(&b);
    sample_free(&x);
    tv_layout_free(layout);
}

const test_case assembly_cases[] = {
    CASE(matrices_have_the_bits_of_a_serial_loop, ON_BOTH, FLOATING_TYPES),
    CASE(vectors_have_the_bits_of_a_serial_loop, ON_BOTH, FLOATING_TYPES),
    CASE(bad_triplets_are_named_everywhere, ON_BOTH, DOUBLE_ONLY),
    CASE(refused_values_leave_the_matrix_whole, ON_BOTH, DOUBLE_ONLY),
    CASE(replays_reach_the_preconditioner, ON_BOTH, FLOATING_TYPES),
    {0},
};
