/* Arrays of any width and place, new values, and the calls that modify a matrix. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "test/cuda/sparse/inside.h"
#include "test/support/gpu.h"

static int64_t entries_of(const csr *m)
{
    return m->row_starts[m->rows];
}

/* A copy of a host array, on the host or the device. */
static void *placed(const fixture *f, tv_location where, const void *host, int64_t bytes)
{
    void *copy = NULL;
    if (where == TV_ON_HOST)
        return memcpy(malloc(bytes + 1), host, bytes);
    assert_ok(tv_memory_allocate(&copy, f->context, TV_MEMORY_DEVICE, bytes));
    assert_ok(tv_set_vector_sized(f->context, NULL, TV_WAIT, 4, bytes / 4, host, 1, copy, 1));
    return copy;
}

static void free_placed(const fixture *f, tv_location where, void *array)
{
    if (where == TV_ON_HOST)
        free(array);
    else
        assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, array));
}

static void *placed_integers(const fixture *f, tv_location where, int bytes, const int64_t *numbers,
                             int64_t count)
{
    int32_t *narrow = calloc(count + 1, sizeof *narrow);
    for (int64_t k = 0; k < count; ++k)
        narrow[k] = (int32_t)numbers[k];
    void *copy = placed(f, where, bytes == 4 ? (const void *)narrow : numbers, count * bytes);
    free(narrow);
    return copy;
}

static int by_column(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return a[0] != b[0] ? (a[0] > b[0]) - (a[0] < b[0]) : (a[1] > b[1]) - (a[1] < b[1]);
}

/* One addition, rounded as the type rounds it. */
static value sum_in(tv_type type, value a, value b)
{
    if (is_single(type))
        return (float complex)a + (float complex)b;
    return (double complex)a + (double complex)b;
}

/* Sorted, with repeats summed in the order given. */
static csr tidy(tv_type type, const csr *m)
{
    csr t = csr_create(m->rows, m->columns);
    int64_t(*pairs)[2] = calloc(entries_of(m) + 1, sizeof *pairs);
    for (int64_t row = 0; row < m->rows; ++row) {
        const int64_t start = m->row_starts[row], end = m->row_starts[row + 1];
        for (int64_t k = start; k < end; ++k) {
            pairs[k][0] = m->indices[k];
            pairs[k][1] = k;
        }
        qsort(pairs + start, end - start, sizeof *pairs, by_column);
        csr_add_row(&t);
        for (int64_t k = start; k < end; ++k) {
            const int64_t last = entries_of(&t) - 1;
            if (k > start && pairs[k][0] == pairs[k - 1][0])
                t.values[last] = sum_in(type, t.values[last], m->values[pairs[k][1]]);
            else
                csr_add(&t, pairs[k][0], m->values[pairs[k][1]]);
        }
    }
    free(pairs);
    return t;
}

/* The matrix has the pattern of a tidy m, and its values within `roundings`. */
static void assert_entries(const fixture *f, const tv_sparse *a, const csr *m, int roundings)
{
    assert_int_equal(tv_sparse_nonzeros(a), entries_of(m));
    int64_t *starts = calloc(m->rows + 1, sizeof *starts);
    int32_t *indices = calloc(entries_of(m) + 1, sizeof *indices);
    void *values = calloc(entries_of(m) + 1, tv_type_size(f->type));
    const tvi_csr_output out = {.columns = m->columns,
                                .row_starts = tvi_int64s(starts),
                                .indices = tvi_int32s(indices),
                                .type = f->type,
                                .values = values};
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_sparse_export(&setup, a, &out);
    assert_ok(tvi_setup_end(&setup));
    assert_memory_equal(starts, m->row_starts, (m->rows + 1) * sizeof *starts);
    for (int64_t k = 0; k < entries_of(m); ++k) {
        assert_int_equal(indices[k], m->indices[k]);
        assert_near(load_value(f->type, values, k), m->values[k], roundings * epsilon_of(f->type));
    }
    free(starts);
    free(indices);
    free(values);
}

static void assert_made_from(const fixture *f, const tv_sparse *a, const csr *m)
{
    csr expected = tidy(f->type, m);
    assert_entries(f, a, &expected, 0);
    csr_free(&expected);
}

static void draw_values(const fixture *f, csr *m)
{
    for (int64_t k = 0; k < entries_of(m); ++k)
        m->values[k] = random_value(f->type);
}

/* Makes a matrix from arrays of these widths, and reads it back into the same arrays. */
static void round_trip(const fixture *f, const csr *m, tv_location where, const int bytes[2],
                       int base)
{
    const int64_t count = entries_of(m), value_bytes = count * (int64_t)tv_type_size(f->type);
    csr_arrays arrays = csr_export(m, f->type, 0, m->rows, base);
    void *starts = placed_integers(f, where, bytes[0], arrays.row_starts, m->rows + 1);
    void *indices = placed_integers(f, where, bytes[1], arrays.indices, count);
    void *values = placed(f, where, arrays.values, value_bytes);
    tv_sparse *a = NULL, *again = NULL;
    assert_ok(tv_sparse_import_as(&a, f->context, m->rows, m->columns, where, bytes[0], starts,
                                  bytes[1], indices, f->type, values, base));
    assert_int_equal(tv_sparse_given_entries(a), count);
    assert_ok(tv_sparse_export_as(a, where, bytes[0], starts, bytes[1], indices, f->type, values,
                                  1 - base));
    assert_ok(tv_sparse_import_as(&again, f->context, m->rows, m->columns, where, bytes[0], starts,
                                  bytes[1], indices, f->type, values, 1 - base));
    assert_int_equal(tv_sparse_given_entries(again), tv_sparse_nonzeros(a));
    assert_made_from(f, again, m);
    tv_sparse_free(a);
    tv_sparse_free(again);
    free_placed(f, where, starts);
    free_placed(f, where, indices);
    free_placed(f, where, values);
    csr_arrays_free(&arrays);
}

static void arrays_of_any_width_and_place_come_back(const fixture *f)
{
    const int widths[][2] = {{4, 4}, {8, 4}, {4, 8}, {8, 8}};
    for (pattern kind = 0; kind < PATTERNS; ++kind) {
        csr m = csr_random(f->type, kind, 333, 4500);
        for (int k = 0; k < 4; ++k)
            round_trip(f, &m, (k + kind) % 2 ? TV_ON_DEVICE : TV_ON_HOST, widths[k], k / 2);
        csr_free(&m);
    }
}

static tv_status set_values(const fixture *f, tv_sparse *a, const csr *m, int base)
{
    csr_arrays arrays = csr_export(m, f->type, 0, m->rows, base);
    const tv_status status =
        tv_sparse_set_values_as(a, arrays.row_starts, arrays.indices, f->type, arrays.values, base);
    csr_arrays_free(&arrays);
    return status;
}

static void update(const fixture *f, tv_sparse *a, const csr *m, tv_location where)
{
    csr_arrays arrays = csr_export(m, f->type, 0, m->rows, 0);
    void *values = placed(f, where, arrays.values, entries_of(m) * (int64_t)tv_type_size(f->type));
    assert_ok(tv_sparse_update_as(a, where, entries_of(m), f->type, values));
    assert_ok(tv_context_wait(f->context));
    free_placed(f, where, values);
    csr_arrays_free(&arrays);
}

/* Arrays in another order do not change the order that updates follow. */
static void check_updates(const fixture *f, csr *m)
{
    tv_sparse *a = sparse_of(f->context, f->type, m, 0);
    draw_values(f, m);
    csr sorted = tidy(f->type, m);
    assert_ok(set_values(f, a, &sorted, 1));
    assert_entries(f, a, &sorted, 0);
    for (tv_location where = TV_ON_HOST; where <= TV_ON_DEVICE; ++where) {
        draw_values(f, m);
        update(f, a, m, where);
        assert_made_from(f, a, m);
    }
    assert_ok(set_values(f, a, m, 1));
    assert_made_from(f, a, m);
    tv_sparse_free(a);
    csr_free(&sorted);
}

static void updates_follow_the_arrays_that_made_the_matrix(const fixture *f)
{
    for (pattern kind = 0; kind < PATTERNS; ++kind) {
        csr m = csr_random(f->type, kind, kind == SCATTERED ? 11000 : 333, 4500);
        check_updates(f, &m);
        csr_free(&m);
    }
}

/* The sums of a row's pieces must still be joined with ones. */
static void an_update_is_recorded_once_the_map_exists(const fixture *f)
{
    enum { LENGTH = 5000 };
    csr m = csr_create(1, LENGTH);
    csr_add_row(&m);
    for (int64_t k = 0; k < LENGTH; ++k)
        csr_add(&m, k, 0);
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    const int64_t bytes = tv_sparse_bytes(a);
    sample x = sample_create(f, LENGTH, 1, ALIGNED), y = sample_create(f, 1, 1, ALIGNED);
    sample values = sample_create(f, LENGTH, 1, MISALIGNED);
    assert_ok(tv_fill(tv_real(1), x.x));

    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_fails(tv_sparse_update_from(a, values.x), TV_ERROR_RECORDING, "first update");
    assert_ok(tv_graph_end(&graph, f->context));
    tv_graph_free(graph);
    assert_int_equal(tv_sparse_bytes(a), bytes);
    assert_ok(tv_sparse_update_from(a, values.x));
    assert_in_range(tv_sparse_bytes(a) - bytes, 4 * LENGTH, 5 * LENGTH);

    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_sparse_update_from(a, values.x));
    assert_ok(tv_sparse_scale(a, NULL, values.x));
    assert_ok(tv_sparse_combine(tv_real(1), a, tv_real(1), a, a));
    assert_ok(tv_sparse_apply(tv_real(1), a, x.x, tv_real(0), y.x));
    assert_fails(tv_sparse_update_as(a, TV_ON_HOST, LENGTH, f->type, m.values), TV_ERROR_RECORDING,
                 "graph");
    assert_ok(tv_graph_end(&graph, f->context));
    tv_sparse_free(a);
    assert_ok(tv_fill(tv_real(3), values.x));
    assert_ok(tv_graph_replay(graph));
    assert_holds(y.x, 18 * LENGTH);

    tv_graph_free(graph);
    sample_free(&x);
    sample_free(&y);
    sample_free(&values);
    csr_free(&m);
}

static void another_pattern_is_refused_by_its_first_row(const fixture *f)
{
    const int64_t starts[] = {1, 3, 4, 6}, indices[] = {1, 2, 2, 1, 3};
    const int64_t moved[] = {1, 2, 3, 1, 2}, shifted[] = {1, 3, 5, 6}, fewer[] = {1, 3, 4, 5};
    const int64_t outside[] = {1, 2, 2, 1, 4};
    const double values[] = {1, 2, 3, 4, 5}, zeros[5] = {0};
    const float singles[5] = {0};
    tv_sparse *a = NULL;
    assert_ok(tv_sparse_create(&a, f->context, 3, 3, starts, indices, values, 1));
    assert_refused(tv_sparse_set_values(a, starts, moved, zeros, 1), "row that differs is 2");
    assert_refused(tv_sparse_set_values(a, shifted, indices, zeros, 1), "row that differs is 2");
    assert_refused(tv_sparse_set_values(a, fewer, indices, zeros, 1),
                   "4 nonzeros, but the matrix 5; the first row that differs is 3");
    assert_refused(tv_sparse_set_values(a, starts, outside, zeros, 1),
                   "row 3 has an entry in column 4");
    assert_refused(tv_sparse_update(a, TV_ON_HOST, 4, zeros), "4 values, but the arrays that made");
    assert_refused(tv_sparse_update(a, TV_ON_HOST, 5, singles), "float");
    assert_refused(tv_sparse_update(a, (tv_location)2, 5, zeros), "2 is neither");
    assert_refused(tv_sparse_update(a, TV_ON_DEVICE, 5, (double *)NULL), "values is NULL");
    assert_refused(tv_sparse_update_as(a, TV_ON_HOST, 5, TV_DOUBLE, (const char *)zeros + 1),
                   "aligned");

    int32_t got_starts[4], got_indices[5];
    double got[5];
    assert_refused(
        tv_sparse_export_as(a, TV_ON_HOST, 2, got_starts, 4, got_indices, TV_DOUBLE, got, 0),
        "row_starts has integers of 2 bytes");
    assert_ok(tv_sparse_export(a, TV_ON_HOST, got_starts, got_indices, got, 1));
    assert_memory_equal(got, values, sizeof got);
    tv_sparse_free(a);
}

static void memory_of_the_wrong_kind_is_refused(const fixture *f)
{
    const int64_t starts[] = {0, 1}, indices[] = {0};
    double values[] = {2};
    int64_t *device_starts = placed(f, TV_ON_DEVICE, starts, sizeof starts);
    double *device_values = placed(f, TV_ON_DEVICE, values, sizeof values);
    tv_sparse *a = NULL;
    assert_refused(tv_sparse_create(&a, f->context, 1, 1, device_starts, indices, values, 0),
                   "is device memory");
    assert_refused(tv_sparse_import(&a, f->context, 1, 1, TV_ON_DEVICE, device_starts, indices,
                                    device_values, 0),
                   "is host memory");
    assert_ok(tv_sparse_create(&a, f->context, 1, 1, starts, indices, values, 0));
    assert_refused(tv_sparse_set_values(a, starts, indices, device_values, 0), "is device memory");
    assert_refused(tv_sparse_update(a, TV_ON_DEVICE, 1, values), "is host memory");
    assert_refused(tv_sparse_export(a, TV_ON_DEVICE, device_starts, device_starts, values, 0),
                   "is host memory");
    tv_sparse_free(a);
    free_placed(f, TV_ON_DEVICE, device_starts);
    free_placed(f, TV_ON_DEVICE, device_values);
}

static void a_pending_cuda_error_stays_the_callers(const fixture *f)
{
    csr m = csr_random(f->type, SCATTERED, 3000, 3000);
    provoke_cuda_error();
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    assert_int_not_equal(take_cuda_error(), 0);
    assert_made_from(f, a, &m);
    tv_sparse_free(a);
    csr_free(&m);
}

/* Tidy and square, with an entry on the whole diagonal. */
static csr with_diagonal(const fixture *f, csr m)
{
    csr full = csr_create(m.rows, m.rows);
    for (int64_t row = 0; row < m.rows; ++row) {
        csr_add_row(&full);
        csr_add(&full, row, random_value(f->type));
        for (int64_t k = m.row_starts[row]; k < m.row_starts[row + 1]; ++k)
            csr_add(&full, m.indices[k] % m.rows, m.values[k]);
    }
    const csr sorted = tidy(f->type, &full);
    csr_free(&full);
    csr_free(&m);
    return sorted;
}

#define EACH_ENTRY(m, row, k)                                                                      \
    for (int64_t row = 0; row < (m)->rows; ++row)                                                  \
        for (int64_t k = (m)->row_starts[row]; k < (m)->row_starts[row + 1]; ++k)

static void check_elimination(const fixture *f, tv_sparse *a, csr *m, int roundings)
{
    enum { WIDTH = 2 };
    const int64_t n = m->rows, listed[] = {n - 1, 0, 7, n / 3, 7}, count = COUNT_OF(listed);
    sample values = sample_create(f, count, WIDTH, PACKED), b = sample_create(f, n, WIDTH, ALIGNED);
    tv_index_list *rows = NULL;
    assert_ok(tv_index_list_create(&rows, f->context, n, count, listed, 0));
    assert_ok(tv_sparse_eliminate(a, rows, tv_real(2), values.x, b.x));

    value *x = calloc(n, sizeof *x);
    for (int64_t j = 0; j < WIDTH; ++j) {
        for (int64_t k = 0; k < count; ++k)
            x[listed[k]] = values.twin[k + j * count];
        for (int64_t i = 0; i < n; ++i)
            b.twin[i + j * n] =
                x[i] != 0 ? 2 * x[i] : b.twin[i + j * n] - csr_row_times(m, i, x, NULL);
    }
    assert_sample(&b, 8 * roundings * epsilon_of(f->type));
    EACH_ENTRY(m, row, k)
    if (x[row] != 0 || x[m->indices[k]] != 0)
        m->values[k] = row == m->indices[k] ? 2 : 0;
    assert_entries(f, a, m, roundings);
    free(x);
    tv_index_list_free(rows);
    sample_free(&values);
    sample_free(&b);
}

/* Takes a matrix through every modification, and its twin on the host alongside. */
static void check_modifications(const fixture *f, csr *m)
{
    enum { ROUNDINGS = 32 };
    const value alpha = random_value(f->type), beta = random_value(f->type);
    tv_sparse *a = sparse_of(f->context, f->type, m, 0),
              *old = sparse_of(f->context, f->type, m, 0);
    sample d = sample_create(f, m->rows, 1, MISALIGNED);
    sample left = sample_create(f, m->rows, 1, ALIGNED),
           right = sample_create(f, m->rows, 1, PACKED);
    assert_ok(tv_sparse_get_diagonal(a, d.x));
    assert_ok(tv_sparse_scale(a, left.x, right.x));
    assert_ok(tv_sparse_scale(a, right.x, NULL));
    assert_ok(tv_sparse_add_to_diagonal(a, coef_of(alpha), left.x));
    assert_ok(tv_sparse_add_to_diagonal(a, coef_of(beta), NULL));
    assert_ok(tv_sparse_combine(coef_of(alpha), old, coef_of(beta), a, a));
    EACH_ENTRY(m, row, k)
    {
        value changed = right.twin[row] * left.twin[row] * m->values[k] * right.twin[m->indices[k]];
        if (m->indices[k] == row) {
            d.twin[row] = m->values[k];
            changed += alpha * left.twin[row] + beta;
        }
        m->values[k] = alpha * m->values[k] + beta * changed;
    }
    assert_sample(&d, 0);
    assert_entries(f, a, m, ROUNDINGS);
    check_elimination(f, a, m, ROUNDINGS);
    sample_free(&d);
    sample_free(&left);
    sample_free(&right);
    tv_sparse_free(old);
    tv_sparse_free(a);
}

static void modifications_match_the_reference(const fixture *f)
{
    for (pattern kind = 0; kind < PATTERNS; ++kind) {
        csr m = with_diagonal(f, csr_random(f->type, kind, 2900, 2900));
        check_modifications(f, &m);
        csr_free(&m);
    }
}

static void panels_are_updated_and_scaled(const fixture *f)
{
    need_memory(f, 1 << 30);
    csr m = csr_for_panels(f, 1 << 20);
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    assert_true(a->bytes[PANELS] > 0);
    draw_values(f, &m);
    assert_ok(set_values(f, a, &m, 0));
    csr expected = tidy(f->type, &m);
    assert_entries(f, a, &expected, 0);

    sample left = sample_create(f, m.rows, 1, ALIGNED),
           right = sample_create(f, m.columns, 1, ALIGNED);
    assert_ok(tv_sparse_scale(a, left.x, right.x));
    EACH_ENTRY(&expected, row, k)
    expected.values[k] *= left.twin[row] * right.twin[expected.indices[k]];
    assert_entries(f, a, &expected, 8);
    sample_free(&left);
    sample_free(&right);
    tv_sparse_free(a);
    csr_free(&expected);
    csr_free(&m);
}

/* The widest matrix leaves one bit of a sort key to the panels, which are then sorted in pairs.
 * With its entries all over it, the slots of panels would be mostly padding. */
static void the_widest_matrices_come_back(const fixture *f)
{
    need_memory(f, 1 << 30);
    for (int all_over = 0; all_over <= 1; ++all_over) {
        csr m = csr_for_panels(f, all_over ? INT32_MAX : 1 << 20);
        m.columns = INT32_MAX;
        tv_sparse *a = sparse_of(f->context, f->type, &m, 1);
        assert_true(a->scattered && (a->bytes[PANELS] == 0) == all_over);
        assert_made_from(f, a, &m);
        tv_sparse_free(a);
        csr_free(&m);
    }
}

static void ghost_columns_are_scaled_and_come_back(const fixture *f)
{
    enum { ROWS = 40, COLUMNS = 3000, FIRST = 1000, OWNED = 500 };
    csr m = csr_random(f->type, ARROW, ROWS, COLUMNS); /* its first row names every column */
    tv_sparse *a = sparse_with_ghosts(f, &m, FIRST, OWNED);
    sample owned = sample_create(f, OWNED, 1, ALIGNED);
    sample ghosts = sample_create(f, COLUMNS - OWNED, 1, ALIGNED);
    tvi_setup setup = tvi_setup_begin(__func__, f->context);
    tvi_sparse_scale(&setup, a, NULL, (tvi_column_values){owned.x->v_, ghosts.x->v_});
    assert_ok(tvi_setup_end(&setup));
    EACH_ENTRY(&m, row, k)
    {
        const int64_t j = m.indices[k];
        m.values[k] *= j < FIRST           ? ghosts.twin[j]
                       : j < FIRST + OWNED ? owned.twin[j - FIRST]
                                           : ghosts.twin[j - OWNED];
    }
    assert_entries(f, a, &m, 4);
    sample_free(&owned);
    sample_free(&ghosts);
    tv_sparse_free(a);
    csr_free(&m);
}

static void a_symmetric_scaling_keeps_symmetry(const fixture *f)
{
    enum { N = 24 };
    csr m = csr_create(N, N);
    for (int64_t row = 0; row < N; ++row) {
        csr_add_row(&m);
        for (int64_t column = 0; column < N; ++column)
            csr_add(&m, column, column < row ? m.values[column * N + row] : random_value(f->type));
    }
    tv_sparse *a = sparse_of(f->context, f->type, &m, 0);
    sample d = sample_create(f, N, 1, ALIGNED);
    assert_ok(tv_sparse_scale(a, d.x, d.x));
    double values[N][N];
    assert_ok(tv_sparse_export(a, TV_ON_HOST, m.row_starts, m.indices, values[0], 0));
    EACH_ENTRY(&m, row, k)
    assert_exactly(values[row][k % N], values[k % N][row]);
    sample_free(&d);
    tv_sparse_free(a);
    csr_free(&m);
}

static void bad_modifications_change_nothing(const fixture *f)
{
    const int32_t starts[] = {0, 2, 3, 4}, indices[] = {0, 1, 0, 2}, other[] = {0, 1, 0, 1};
    const double values[] = {1, 2, 3, 4};
    const tv_coef one = tv_real(1);
    tv_sparse *a = NULL, *unlike = NULL, *wide = NULL;
    assert_ok(tv_sparse_import(&a, f->context, 3, 3, TV_ON_HOST, starts, indices, values, 0));
    assert_ok(tv_sparse_import(&unlike, f->context, 3, 3, TV_ON_HOST, starts, other, values, 0));
    assert_ok(tv_sparse_import(&wide, f->context, 3, 4, TV_ON_HOST, starts, indices, values, 0));
    tv_index_list *first = NULL, *second = NULL, *far = NULL;
    assert_ok(tv_index_list_create(&first, f->context, 3, 1, (const int64_t[]){0}, 0));
    assert_ok(tv_index_list_create(&second, f->context, 3, 1, (const int64_t[]){1}, 0));
    assert_ok(tv_index_list_create(&far, f->context, 9, 1, (const int64_t[]){8}, 0));
    tv_multivec *b = multivec_of(f, 3, 1, (const value[]){1, 1, 1});
    tv_multivec *five = multivec_of(f, 1, 1, (const value[]){5});
    tv_multivec *block = multivec_of(f, 3, 2, (const value[6]){0});

    assert_refused(tv_sparse_add_to_diagonal(a, one, NULL), "row 2 (counting from 1) has no entry");
    assert_refused(tv_sparse_eliminate(a, second, one, five, b), "row 2 (counting from 1)");
    assert_refused(tv_sparse_eliminate(a, far, one, five, b), "tv_sparse_eliminate");
    assert_refused(tv_sparse_eliminate(a, first, one, b, b), "values is 3 x 1");
    assert_refused(tv_sparse_eliminate(a, first, one, NULL, b), "values is NULL");
    assert_refused(tv_sparse_eliminate(wide, first, one, five, b), "square");
    assert_refused(tv_sparse_combine(one, unlike, one, a, a), "row that differs is 3");
    assert_refused(tv_sparse_combine(one, a, one, wide, a), "k is 3 x 4");
    assert_refused(tv_sparse_combine(tv_per_column(five), a, one, a, a), "must be a constant");
    assert_refused(tv_sparse_combine(one, a, tv_complex(0, 1), a, a), "beta is complex");
    assert_refused(tv_sparse_scale(a, b, five), "right is 1 x 1");
    assert_refused(tv_sparse_scale(a, block, NULL), "one column");
    assert_refused(tv_sparse_get_diagonal(a, NULL), "diagonal is NULL");
    assert_holds(b, 1, 1, 1);

    assert_ok(tv_sparse_eliminate(a, first, tv_real(7), five, b));
    assert_holds(b, 35, -14, 1);
    assert_ok(tv_sparse_get_diagonal(a, b));
    assert_holds(b, 7, 0, 4);
    FREE_ALL(b, five, block);
    tv_index_list_free(first);
    tv_index_list_free(second);
    tv_index_list_free(far);
    tv_sparse_free(a);
    tv_sparse_free(unlike);
    tv_sparse_free(wide);
}

int main(void)
{
    const test_case cases[] = {
        CASE(arrays_of_any_width_and_place_come_back, ON_BOTH, FLOATING_TYPES),
        CASE(updates_follow_the_arrays_that_made_the_matrix, ON_BOTH, FLOATING_TYPES),
        CASE(an_update_is_recorded_once_the_map_exists, ON_BOTH, FLOATING_TYPES),
        CASE(another_pattern_is_refused_by_its_first_row, ON_BOTH, DOUBLE_ONLY),
        CASE(memory_of_the_wrong_kind_is_refused, ON_GPU, DOUBLE_ONLY),
        CASE(a_pending_cuda_error_stays_the_callers, ON_GPU, DOUBLE_ONLY),
        CASE(modifications_match_the_reference, ON_BOTH, FLOATING_TYPES),
        CASE(panels_are_updated_and_scaled, ON_BOTH, DOUBLE_ONLY),
        CASE(the_widest_matrices_come_back, ON_BOTH, DOUBLE_ONLY),
        CASE(ghost_columns_are_scaled_and_come_back, ON_BOTH, FLOATING_TYPES),
        CASE(a_symmetric_scaling_keeps_symmetry, ON_BOTH, DOUBLE_ONLY),
        CASE(bad_modifications_change_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
