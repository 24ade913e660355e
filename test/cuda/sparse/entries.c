/* A matrix's entries: arrays of any width and place, and new values. */
#include <stdlib.h>
#include <string.h>

#include "test/cuda/sparse/stored.h"
#include "test/support/gpu.h"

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

int main(void)
{
    const test_case cases[] = {
        CASE(arrays_of_any_width_and_place_come_back, ON_BOTH, FLOATING_TYPES),
        CASE(updates_follow_the_arrays_that_made_the_matrix, ON_BOTH, FLOATING_TYPES),
        CASE(an_update_is_recorded_once_the_map_exists, ON_BOTH, FLOATING_TYPES),
        CASE(another_pattern_is_refused_by_its_first_row, ON_BOTH, DOUBLE_ONLY),
        CASE(memory_of_the_wrong_kind_is_refused, ON_GPU, DOUBLE_ONLY),
        CASE(a_pending_cuda_error_stays_the_callers, ON_GPU, DOUBLE_ONLY),
        CASE(panels_are_updated_and_scaled, ON_BOTH, DOUBLE_ONLY),
        CASE(the_widest_matrices_come_back, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
