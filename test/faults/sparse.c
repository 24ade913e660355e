/* A fault at each point of making and changing a local sparse matrix, and its peak of memory. */
#include <stdlib.h>

#include "test/cuda/sparse/csr.h"
#include "test/faults/fault.h"

/* What is made before the fault is armed. */
typedef struct work {
    const fixture *f;
    csr m;
    csr_arrays arrays, reversed; /* the same matrix, with each row's entries in the other order */
    csr_arrays out;
    tv_sparse *a, *twin;
    tv_index_list *rows;
    tv_multivec *fixed, *b;
} work;

typedef tv_status step(work *w);

static tv_status create_in(work *w, tv_sparse **a)
{
    return tv_sparse_create_as(a, w->f->context, w->m.rows, w->m.columns, w->arrays.row_starts,
                               w->arrays.indices, w->f->type, w->arrays.values, 0);
}

static tv_status create(work *w)
{
    tv_sparse *a = NULL;
    const tv_status status = create_in(w, &a);
    assert_true(status == TV_OK || !a);
    tv_sparse_free(a);
    return status;
}

static tv_status update(work *w)
{
    return tv_sparse_update_as(w->a, TV_ON_HOST, w->m.row_starts[w->m.rows], w->f->type,
                               w->reversed.values);
}

static tv_status set_values(work *w)
{
    return tv_sparse_set_values_as(w->a, w->reversed.row_starts, w->reversed.indices, w->f->type,
                                   w->arrays.values, 0);
}

static tv_status export(work *w)
{
    return tv_sparse_export_as(w->a, TV_ON_HOST, 8, w->out.row_starts, 8, w->out.indices,
                               w->f->type, w->out.values, 0);
}

static tv_status add_to_diagonal(work *w)
{
    return tv_sparse_add_to_diagonal(w->a, tv_real(1), NULL);
}

static tv_status combine(work *w)
{
    return tv_sparse_combine(tv_real(1), w->twin, tv_real(1), w->a, w->a);
}

static tv_status eliminate(work *w)
{
    return tv_sparse_eliminate(w->a, w->rows, tv_real(1), w->fixed, w->b);
}

static work work_create(const fixture *f, csr m)
{
    work w = {.f = f, .m = m};
    w.arrays = csr_export(&m, f->type, 0, m.rows, 0);
    w.reversed = csr_export(&m, f->type, 0, m.rows, 0);
    w.out = csr_export(&m, f->type, 0, m.rows, 0);
    for (int64_t row = 0; row < m.rows; ++row) {
        for (int64_t k = m.row_starts[row]; k < m.row_starts[row + 1]; ++k) {
            const int64_t mirror = m.row_starts[row] + m.row_starts[row + 1] - 1 - k;
            w.reversed.indices[k] = m.indices[mirror];
            store_value(f->type, w.reversed.values, k, m.values[mirror]);
        }
    }
    assert_ok(tv_index_list_create(&w.rows, f->context, m.rows, 1, (const int64_t[]){0}, 0));
    w.fixed = multivec_of(f, 1, 1, (const value[]){2});
    assert_ok(tv_multivec_create(&w.b, f->context, f->type, m.rows, 1));
    return w;
}

static void work_free(work *w)
{
    csr_arrays_free(&w->arrays);
    csr_arrays_free(&w->reversed);
    csr_arrays_free(&w->out);
    tv_index_list_free(w->rows);
    FREE_ALL(w->fixed, w->b);
    csr_free(&w->m);
}

static void assert_unchanged(work *w)
{
    assert_ok(tv_sparse_combine(tv_real(1), w->a, tv_real(-1), w->twin, w->twin));
    assert_ok(tv_sparse_export_as(w->twin, TV_ON_HOST, 8, w->out.row_starts, 8, w->out.indices,
                                  w->f->type, w->out.values, 0));
    for (int64_t k = 0; k < tv_sparse_nonzeros(w->a); ++k)
        assert_exactly(load_value(w->f->type, w->out.values, k), 0);
}

/* A step that fails for memory leaves the matrix as it was, and works the next time. */
static bool strikes(work *w, step *take, fault kind, int64_t successes)
{
    w->a = w->twin = NULL;
    if (take != create) {
        assert_ok(create_in(w, &w->a));
        assert_ok(create_in(w, &w->twin));
    }
    arm_fault(kind, successes);
    const tv_status status = take(w);
    const bool struck = fault_has_struck();
    arm_fault(NO_FAULT, 0);
    if (!struck)
        assert_ok(status);
    else if (kind == DEAD_DEVICE)
        assert_fails(status, TV_ERROR_DEVICE, "has died");
    else
        assert_fails(status, TV_ERROR_MEMORY, "memory");
    if (struck && kind != DEAD_DEVICE && w->a) {
        assert_unchanged(w);
        assert_ok(take(w));
    }
    tv_sparse_free(w->a);
    tv_sparse_free(w->twin);
    return struck;
}

static void sweep(work *w, step *take, fault kind)
{
    (void)strikes(w, take, kind, INT64_MAX); /* the context gets its pool and its staging */
    const int64_t resources = resources_held();
    int64_t points = 0;
    while (strikes(w, take, kind, points))
        ++points;
    assert_true(points >= 2);
    assert_int_equal(resources_held(), resources);
}

/* Unsorted, with repeats, a whole diagonal, uneven rows, and one in pieces. */
static csr with_all_features(tv_type type)
{
    enum { ROWS = 2100 };
    csr m = csr_create(ROWS, ROWS);
    for (int64_t row = 0; row < ROWS; ++row) {
        csr_add_row(&m);
        csr_add(&m, row, random_value(type));
        for (int64_t column = 0; column < (row == 1 ? ROWS : row % 3); ++column)
            csr_add(&m, column, random_value(type));
    }
    return m;
}

static void each_call_survives_a_fault(const fixture *f)
{
    step *const steps[] = {create, update, set_values, export, add_to_diagonal, combine, eliminate};
    make_mortal(f->context);
    work w = work_create(f, with_all_features(f->type));
    for (size_t k = 0; k < COUNT_OF(steps); ++k) {
        sweep(&w, steps[k], ONE_ALLOCATION);
        sweep(&w, steps[k], DEAD_DEVICE);
    }
    sweep(&w, create, ALL_ALLOCATIONS);
    work_free(&w);
}

static void sort_arrays(work *w)
{
    assert_ok(create_in(w, &w->a));
    assert_ok(export(w));
    tv_sparse_free(w->a);
    const csr_arrays unsorted = w->arrays;
    w->arrays = w->out;
    w->out = unsorted;
}

static void making_panels_survives_a_fault(const fixture *f)
{
    need_memory(f, 1 << 28);
    work w = work_create(f, csr_for_panels(f, 1 << 20));
    sort_arrays(&w); /* which leaves just the panels to be swept */
    sweep(&w, create, ONE_ALLOCATION);
    work_free(&w);
}

/* A CSR matrix takes 4 bytes and a value for an entry, and 8 bytes for a row. */
static void building_peaks_below_three_times_the_csr(const fixture *f)
{
    need_memory(f, 1 << 28);
    for (pattern kind = STENCIL; kind <= PATTERNS; ++kind) {
        work w = work_create(f, kind == PATTERNS ? csr_for_panels(f, 1 << 20)
                                                 : csr_random(f->type, kind, 40000, 40000));
        if (kind == PATTERNS && is_single(f->type))
            sort_arrays(&w); /* with the order of unsorted ones in host memory too, it is 3.3 */
        const int64_t entry_bytes = 4 + (int64_t)tv_type_size(f->type);
        const int64_t csr_bytes = w.m.row_starts[w.m.rows] * entry_bytes + 8 * w.m.rows;
        const int64_t before = restart_peak();
        assert_ok(create(&w));
        assert_in_range(peak_bytes() - before, 0, 3 * csr_bytes);
        work_free(&w);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(each_call_survives_a_fault, ON_BOTH, DOUBLE_ONLY),
        CASE(making_panels_survives_a_fault, ON_HOST, DOUBLE_ONLY),
        CASE(building_peaks_below_three_times_the_csr, ON_HOST, REAL_TYPES),
    };
    return RUN_SUITE(cases);
}
