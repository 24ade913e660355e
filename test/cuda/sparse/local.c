/* The sparse matrix on one device. */
#include <math.h>
#include <stdlib.h>

#include "test/cuda/sparse/csr.h"

/* Each row within the rounding that its own terms allow, and nothing written outside y. */
static void check_product(const fixture *f, const csr *m, tv_sparse *a, int64_t columns,
                          placement where)
{
    const value alpha = random_value(f->type), beta = random_value(f->type);
    sample x = sample_create(f, m->columns, columns, where);
    sample y = sample_create(f, m->rows, columns, where);
    assert_ok(tv_sparse_apply(coef_of(alpha), a, x.x, coef_of(beta), y.x));

    value *got = values_of(y.x);
    for (int64_t j = 0; j < columns; ++j) {
        for (int64_t i = 0; i < m->rows; ++i) {
            const int64_t k = i + j * m->rows;
            long double magnitude = 0;
            const value sum = csr_row_times(m, i, x.twin + j * m->columns, &magnitude);
            assert_near(got[k], alpha * sum + beta * y.twin[k],
                        8 * epsilon_of(f->type) * (magnitude + 1));
            y.twin[k] = got[k];
        }
    }
    assert_sample(&y, 0);
    free(got);
    sample_free(&x);
    sample_free(&y);
}

static void products_match_the_reference(const fixture *f)
{
    const struct {
        int64_t rows, columns, width;
    } sizes[] = {{0, 0, 2},    {0, 5, 1},     {5, 0, 2},      {7, 7, 0},    {1, 1, 1},
                 {31, 33, 3},  {64, 64, 4},   {33, 128, 1},   {40, 129, 9}, {700, 650, 5},
                 {3, 2048, 1}, {3, 2049, 11}, {4200, 4300, 1}};
    for (size_t s = 0; s < COUNT_OF(sizes); ++s) {
        for (pattern kind = 0; kind < PATTERNS; ++kind) {
            csr m = csr_random(f->type, kind, sizes[s].rows, sizes[s].columns);
            tv_sparse *a = sparse_of(f->context, f->type, &m, (int)(s + kind) % 2);
            check_product(f, &m, a, sizes[s].width, (s + kind) % PLACEMENTS);
            tv_sparse_free(a);
            csr_free(&m);
        }
    }
}

/* Offsets past 16 bits, and a row whose pieces fill several slots of the slice that joins them. */
static void wide_matrices(const fixture *f)
{
    for (pattern kind = SCATTERED; kind <= ARROW; ++kind) {
        csr m = csr_random(f->type, kind, kind == ARROW ? 2 : 300, 70001);
        tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
        check_product(f, &m, a, kind == ARROW ? 1 : 2, ALIGNED);
        tv_sparse_free(a);
        csr_free(&m);
    }
}

static void more_rows_and_columns_than_a_grid_has(const fixture *f)
{
    need_memory(f, 1 << 27);
    csr tall = csr_random(f->type, STENCIL, 150001, 150001),
        tiny = csr_random(f->type, ARROW, 2, 2);
    tv_sparse *a = sparse_of(f->context, f->type, &tall, 0);
    check_product(f, &tall, a, 1, ALIGNED);
    tv_sparse_free(a);
    a = sparse_of(f->context, f->type, &tiny, 0);
    check_product(f, &tiny, a, 4 * 65535 + 7, PACKED);
    tv_sparse_free(a);
    csr_free(&tall);
    csr_free(&tiny);
}

/* So far apart that the columns of x are taken one by one. */
static void entries_far_apart(const fixture *f)
{
    need_memory(f, 1 << 27);
    csr m = csr_random(f->type, SCATTERED, 3000, 500000);
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    check_product(f, &m, a, 2, MISALIGNED);
    tv_sparse_free(a);
    csr_free(&m);
}

static value *product_on(tv_context *context, tv_type type, const csr *m, int64_t columns,
                         const value *values)
{
    const fixture f = {context, tv_context_backend(context), type};
    tv_sparse *a = sparse_of(context, type, m, 0);
    tv_multivec *x = multivec_of(&f, m->columns, columns, values);
    tv_multivec *y = multivec_of(&f, m->rows, columns, values);
    assert_ok(tv_sparse_apply(tv_real(0.3), a, x, tv_real(-0.7), y));
    value *result = values_of(y);
    FREE_ALL(x, y);
    tv_sparse_free(a);
    return result;
}

static void the_gpu_gives_the_bits_of_the_host(const fixture *f)
{
    enum { ROWS = 5000, WIDTH = 3 };
    tv_context *host = NULL;
    assert_ok(tv_context_create(&host, TV_BACKEND_HOST, 0));
    sample x = sample_create(f, ROWS, WIDTH, PACKED);
    for (pattern kind = STENCIL; kind < PATTERNS; ++kind) {
        csr m = csr_random(f->type, kind, ROWS, ROWS);
        for (int64_t width = 1; width <= WIDTH; width += 2) {
            value *got = product_on(f->context, f->type, &m, width, x.twin);
            value *expected = product_on(host, f->type, &m, width, x.twin);
            for (int64_t k = 0; k < ROWS * width; ++k)
                assert_exactly(got[k], expected[k]);
            free(got);
            free(expected);
        }
        csr_free(&m);
    }
    sample_free(&x);
    tv_context_free(host);
}

/* Only in the order of the columns is 1 lost beside the large value, and then 2 kept. */
static void rows_are_summed_in_column_order(const fixture *f)
{
    const int64_t row_starts[] = {1, 6}, indices[] = {4, 3, 1, 2, 4};
    const double values[] = {0.5, -1e30, 1, 1e30, 1.5};
    tv_sparse *a = NULL;
    assert_ok(tv_sparse_create(&a, f->context, 1, 4, row_starts, indices, values, 1));
    assert_int_equal(tv_sparse_rows(a), 1);
    assert_int_equal(tv_sparse_columns(a), 4);
    assert_int_equal(tv_sparse_nonzeros(a), 4);
    assert_int_equal(tv_sparse_type(a), TV_DOUBLE);
    assert_ptr_equal(tv_sparse_context(a), f->context);

    tv_multivec *x = multivec_of(f, 4, 1, (const value[]){1, 1, 1, 1});
    tv_multivec *y = multivec_of(f, 1, 1, (const value[]){0});
    assert_ok(tv_sparse_apply(tv_real(1), a, x, tv_real(0), y));
    assert_holds(y, 2);
    FREE_ALL(x, y);
    tv_sparse_free(a);
}

static void nan_reaches_only_the_rows_that_name_it(const fixture *f)
{
    enum { ROWS = 600 };
    for (pattern kind = STENCIL; kind < PATTERNS; ++kind) {
        csr m = csr_random(f->type, kind, ROWS, ROWS);
        tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
        sample x = sample_create(f, ROWS, 1, ALIGNED), y = sample_create(f, ROWS, 1, ALIGNED);
        for (int64_t i = 0; i < ROWS; i += 37)
            x.twin[i] = NAN;
        sample_upload(&x);
        assert_ok(tv_fill(tv_real(NAN), y.x));
        assert_ok(tv_sparse_apply(tv_real(1), a, x.x, tv_real(0), y.x));
        value *got = values_of(y.x);
        for (int64_t i = 0; i < ROWS; ++i)
            assert_int_equal(!isnan(creall(got[i])),
                             !isnan(creall(csr_row_times(&m, i, x.twin, NULL))));

        sample_upload(&y);
        assert_ok(tv_sparse_apply(tv_real(0), a, x.x, tv_real(1), y.x));
        assert_sample(&y, 0);
        free(got);
        sample_free(&x);
        sample_free(&y);
        tv_sparse_free(a);
        csr_free(&m);
    }
}

/* Bytes per nonzero in double: CSR takes 12. */
static void the_format_is_compact(const fixture *f)
{
    const double limits[] = {[STENCIL] = 9, [BANDED] = 10.5, [SCATTERED] = 14};
    for (pattern kind = STENCIL; kind <= SCATTERED; ++kind) {
        csr m = csr_random(f->type, kind, 20000, 20000);
        tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
        assert_in_range(tv_sparse_bytes(a), 8 * tv_sparse_nonzeros(a),
                        limits[kind] * (double)tv_sparse_nonzeros(a));
        tv_sparse_free(a);
        csr_free(&m);
    }
}

static void a_graph_keeps_the_matrix_and_reads_coefficients_afresh(const fixture *f)
{
    enum { LENGTH = 3000 };
    csr m = csr_create(1, LENGTH);
    csr_add_row(&m);
    for (int64_t k = 0; k < LENGTH; ++k)
        csr_add(&m, k, 2);
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    sample x = sample_create(f, LENGTH, 2, ALIGNED), wide_x = sample_create(f, LENGTH, 9, ALIGNED);
    sample y = sample_create(f, 1, 2, ALIGNED), wide_y = sample_create(f, 1, 9, ALIGNED);
    tv_multivec *alphas = multivec_of(f, 1, 2, (const value[]){1, -3});
    assert_ok(tv_fill(tv_real(1), x.x));

    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_sparse_apply(tv_per_column(alphas), a, x.x, tv_real(0), y.x));
    assert_fails(tv_sparse_apply(tv_real(1), a, wide_x.x, tv_real(0), wide_y.x), TV_ERROR_RECORDING,
                 "tv_sparse_apply");
    assert_ok(tv_graph_end(&graph, f->context));
    tv_sparse_free(a);
    assert_ok(tv_scal(tv_real(2), alphas));
    assert_ok(tv_graph_replay(graph));
    assert_holds(y.x, 4 * LENGTH, -12 * LENGTH);

    tv_graph_free(graph);
    tv_multivec_free(alphas);
    sample *samples[] = {&x, &wide_x, &y, &wide_y, NULL};
    for (size_t k = 0; samples[k]; ++k)
        sample_free(samples[k]);
    csr_free(&m);
}

static tv_status set_values(tv_sparse *a, const csr *m, int base)
{
    csr_arrays arrays = csr_export(m, tv_sparse_type(a), 0, m->rows, base);
    const tv_status status = tv_sparse_set_values_as(a, arrays.row_starts, arrays.indices,
                                                     tv_sparse_type(a), arrays.values, base);
    csr_arrays_free(&arrays);
    return status;
}

static void values_are_replaced_but_not_the_pattern(const fixture *f)
{
    for (pattern kind = 0; kind < PATTERNS; ++kind) {
        csr m = csr_random(f->type, kind, 300, 2500);
        tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
        const int64_t entries = m.row_starts[m.rows];
        for (int64_t k = 0; k < entries; ++k)
            m.values[k] = random_value(f->type);
        assert_ok(set_values(a, &m, 1));
        if (entries > 0) {
            const int64_t column = m.indices[entries - 1];
            m.indices[entries - 1] = column - 1;
            m.values[0] += 1;
            assert_refused(set_values(a, &m, 0), "pattern");
            m.indices[entries - 1] = column;
            m.values[0] -= 1;
        }
        check_product(f, &m, a, 2, ALIGNED);
        tv_sparse_free(a);
        csr_free(&m);
    }
}

static void a_graph_sees_new_values(const fixture *f)
{
    const int64_t starts[] = {0, 2}, more[] = {0, 3}, indices[] = {0, 2, 1}, turned[] = {2, 0};
    const double values[] = {1, 2, 4};
    const float singles[] = {1, 2};
    tv_sparse *a = NULL;
    tv_graph *graph = NULL;
    assert_ok(tv_sparse_create(&a, f->context, 1, 3, starts, indices, values, 0));
    tv_multivec *x = multivec_of(f, 3, 1, (const value[]){1, 10, 100});
    tv_multivec *y = multivec_of(f, 1, 1, (const value[]){0});
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_sparse_apply(tv_real(1), a, x, tv_real(0), y));
    assert_fails(tv_sparse_set_values(a, starts, turned, values, 0), TV_ERROR_RECORDING, "graph");
    assert_ok(tv_graph_end(&graph, f->context));

    assert_ok(tv_sparse_set_values(a, starts, turned, values, 0));
    assert_refused(tv_sparse_set_values(a, more, indices, values, 0), "3 nonzeros");
    assert_refused(tv_sparse_set_values(a, starts, indices, singles, 0), "float");
    assert_ok(tv_graph_replay(graph));
    assert_holds(y, 102);
    tv_graph_free(graph);
    FREE_ALL(x, y);
    tv_sparse_free(a);
}

static void bad_arrays_are_refused(const fixture *f)
{
    const int64_t starts[] = {0, 1, 1, 3}, falling[] = {0, 2, 1, 3}, indices[] = {0, 1, 2};
    const int64_t from_one[] = {1, 2, 2, 4}, negative[] = {0, -1, 2}, past_limit = INT64_C(1) << 31;
    const double values[] = {1, 2, 3};
    const int32_t integers[] = {1, 2, 3};
    tv_context *c = f->context;
    tv_sparse *a = NULL;
    assert_refused(tv_sparse_create(&a, c, 3, 2, starts, indices, values, 0),
                   "row 2 has an entry in column 2, but the matrix has 2 columns");
    assert_refused(tv_sparse_create(&a, c, 3, 3, starts, negative, values, 0), "column -1");
    assert_refused(tv_sparse_create(&a, c, 3, 3, from_one, indices, values, 1),
                   "row 1 has an entry in column 0");
    assert_refused(tv_sparse_create(&a, c, 3, 3, starts, indices, values, 1), "row_starts[0] is 0");
    assert_refused(tv_sparse_create(&a, c, 3, 3, falling, indices, values, 0), "row 1 starts at 2");
    assert_refused(tv_sparse_create(&a, c, 3, 3, starts, indices, values, 2), "base is 2");
    assert_refused(tv_sparse_create(&a, c, -1, 3, starts, indices, values, 0), "-1");
    assert_refused(tv_sparse_create(&a, c, past_limit, 3, starts, indices, values, 0), "2^31 - 1");
    assert_refused(tv_sparse_create(&a, c, 3, past_limit, starts, indices, values, 0), "2^31 - 1");
    assert_refused(tv_sparse_create(&a, c, 3, 3, starts, indices, integers, 0), "int32");
    assert_refused(tv_sparse_create(&a, c, 3, 3, NULL, indices, values, 0), "row_starts is NULL");
    assert_refused(tv_sparse_create(&a, c, 3, 3, starts, NULL, values, 0), "indices is NULL");
    assert_refused(tv_sparse_create(&a, NULL, 3, 3, starts, indices, values, 0), "context is NULL");
    assert_null(a);
    tv_sparse_free(NULL);
}

static void bad_operands_are_refused(const fixture *f)
{
    const fixture single = {f->context, f->backend, TV_FLOAT};
    const tv_coef one = tv_real(1);
    csr m = csr_random(f->type, ARROW, 3, 3);
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    sample y = sample_create(f, 3, 2, ALIGNED), x = sample_create(f, 3, 2, ALIGNED);
    sample wrong[] = {sample_create(f, 4, 2, ALIGNED), sample_create(f, 3, 1, ALIGNED),
                      sample_create(&single, 3, 2, ALIGNED)};
    const char *const words[] = {"x is 4 x 2, but needs 3 rows", "x is 3 x 1", "x holds float"};
    for (size_t k = 0; k < COUNT_OF(wrong); ++k) {
        assert_refused(tv_sparse_apply(one, a, wrong[k].x, one, y.x), words[k]);
        sample_free(&wrong[k]);
    }
    assert_refused(tv_sparse_apply(one, a, y.x, one, y.x), "overlap");
    assert_refused(tv_sparse_apply(tv_complex(0, 1), a, x.x, one, y.x), "alpha");
    assert_refused(tv_sparse_apply(one, NULL, x.x, one, y.x), "a is NULL");
    assert_sample(&y, 0);
    sample_free(&x);
    sample_free(&y);
    tv_sparse_free(a);
    csr_free(&m);
}

int main(void)
{
    const test_case cases[] = {
        CASE(products_match_the_reference, ON_BOTH, FLOATING_TYPES),
        CASE(wide_matrices, ON_BOTH, FLOATING_TYPES),
        CASE(more_rows_and_columns_than_a_grid_has, ON_BOTH, DOUBLE_ONLY),
        CASE(entries_far_apart, ON_BOTH, DOUBLE_ONLY),
        CASE(the_gpu_gives_the_bits_of_the_host, ON_GPU, FLOATING_TYPES),
        CASE(rows_are_summed_in_column_order, ON_BOTH, DOUBLE_ONLY),
        CASE(nan_reaches_only_the_rows_that_name_it, ON_BOTH, FLOATING_TYPES),
        CASE(the_format_is_compact, ON_HOST, DOUBLE_ONLY),
        CASE(a_graph_keeps_the_matrix_and_reads_coefficients_afresh, ON_BOTH, FLOATING_TYPES),
        CASE(values_are_replaced_but_not_the_pattern, ON_BOTH, FLOATING_TYPES),
        CASE(a_graph_sees_new_values, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_arrays_are_refused, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_operands_are_refused, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
