/* Layouts from lists of global rows. halo.c and files.c have their halos and files. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_psblas.h>

#include "test/cuda/sparse/csr.h"
#include "test/solver/distributed/topics.h"

static void rows_keep_their_numbers(const fixture *f)
{
    enum { ROWS = 101 };
    (void)f;
    tv_layout *layout = shuffled_layout(ROWS), *ranges = uneven_layout(ROWS);
    const int64_t first = tv_layout_first_row(layout), own = tv_layout_local_rows(layout);
    assert_int_equal(tv_layout_global_rows(layout), ROWS);
    assert_int_equal(first, tv_layout_first_row(ranges));
    int64_t rows[ROWS];
    int owners[ROWS];
    for (int64_t place = 0; place < ROWS; ++place)
        rows[place] = shuffled_row(ROWS, place);
    assert_ok(tv_layout_find_owners(layout, ROWS, rows, 0, owners));
    for (int64_t place = 0; place < ROWS; ++place) {
        const bool is_own = place >= first && place < first + own;
        assert_int_equal(owners[place], tv_layout_owner(ranges, place));
        assert_int_equal(tv_layout_local_row(layout, rows[place]), is_own ? place - first : -1);
        assert_int_equal(tv_layout_global_row(layout, place - first), is_own ? rows[place] : -1);
        assert_int_equal(tv_layout_owner(layout, rows[place]),
                         is_own ? test_rank() : TV_ANOTHER_RANK);
    }
    rows[3] = is_last_rank() ? ROWS : 0;
    assert_refused(tv_layout_find_owners(layout, ROWS, rows, 0, owners), "wants row 101");
    tv_layout_free(layout);
    tv_layout_free(ranges);
}

/* The last rank lists these four rows, and the others none. */
static void check_bad_list(const int64_t *rows, const char *format)
{
    char words[200];
    snprintf(words, sizeof words, format, test_ranks() - 1, test_ranks() - 1);
    tv_layout *layout = NULL;
    assert_refused(tv_layout_create_listed(&layout, test_comm(), is_last_rank() ? 4 : 0, rows, 1),
                   words);
    assert_null(layout);
}

static void bad_lists_are_refused_everywhere(const fixture *f)
{
    (void)f;
    check_bad_list(
        (int64_t[]){4, 2, 4, 2},
        "row 2 is owned twice: it is entry 2 of rank %d's list, and entry 4 of rank %d's");
    check_bad_list((int64_t[]){1, 5, 4, 2},
                   "row 3 is owned by no rank, and entry 2 of rank %d's list is row 5");
    check_bad_list((int64_t[]){1, 2, 3, INT64_MAX},
                   "row 4 is owned by no rank, and entry 4 of rank %d's");
    check_bad_list((int64_t[]){1, 2, 0, 3},
                   "entry 3 of rank %d's list is row 0, but rows count from 1");
    check_bad_list(NULL, "rows is NULL");

    tv_layout *layout = NULL;
    const int64_t shared_first[] = {0, test_rank() + 1};
    if (test_ranks() > 1)
        assert_refused(
            tv_layout_create_listed(&layout, test_comm(), 2, shared_first, 0),
            "row 0 is owned twice: it is entry 0 of rank 0's list, and entry 0 of rank 1's");
}

/* Rows of a symmetric matrix whose graph has no locality. The row at `zero_place` has no diagonal.
 */
static tv_matrix *ring_matrix(const fixture *f, tv_layout *layout, bool renamed, int64_t zero_place)
{
    const int64_t all = tv_layout_global_rows(layout), steps[] = {0, 17, 1, all - 1, all - 17};
    csr m = csr_create(tv_layout_local_rows(layout), all);
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i) {
        const int64_t place = tv_layout_first_row(layout) + i;
        csr_add_row(&m);
        for (size_t k = place == zero_place; k < COUNT_OF(steps); ++k) {
            const int64_t other = (place + steps[k]) % all;
            csr_add(
                &m, renamed ? shuffled_row(all, other) : other,
                rounded_to(f->type, k == 0 ? 4.1L + place % 3 : -1.0L / (1 + (place + other) % 7)));
        }
    }
    csr_arrays arrays = csr_export(&m, f->type, 0, m.rows, 1);
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_as(&a, f->context, layout, arrays.row_starts, arrays.indices,
                                  f->type, arrays.values, 1));
    assert_ok(
        tv_matrix_set_values_as(a, arrays.row_starts, arrays.indices, f->type, arrays.values, 1));
    csr_arrays_free(&arrays);
    csr_free(&m);
    return a;
}

static value *solution_on(const fixture *f, tv_layout *layout, bool renamed)
{
    tv_matrix *a = ring_matrix(f, layout, renamed, -1);
    tv_solver *solver = NULL;
    tv_multivec *b = NULL, *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, tv_layout_local_rows(layout), 1));
    assert_ok(tv_multivec_clone(&b, x));
    assert_ok(tv_fill_random(3, tv_layout_first_row(layout), b));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_CHEBYSHEV));
    assert_ok(tv_solver_set_tolerance(solver, 1e-4));
    assert_ok(tv_solve(solver, b, x));
    value *solution = values_of(x);
    FREE_ALL(b, x);
    tv_solver_free(solver);
    tv_matrix_free(a);
    return solution;
}

/* The promise of docs/numerics.md: the bits are those of one process that has the rows in the order
 * of the joined lists. */
static void solves_repeat_for_the_same_joined_lists(const fixture *f)
{
    enum { ROWS = 300 };
    tv_layout *listed = shuffled_layout(ROWS), *alone = NULL;
    assert_ok(tv_layout_create(&alone, NULL, ROWS));
    assert_ok(tv_context_set_reproducible(f->context, true));
    value *expected = solution_on(f, alone, false), *got = solution_on(f, listed, true);
    for (int64_t i = 0; i < tv_layout_local_rows(listed); ++i)
        assert_exactly(got[i], expected[tv_layout_first_row(listed) + i]);
    free(expected);
    free(got);
    tv_layout_free(listed);
    tv_layout_free(alone);
}

static void messages_name_the_callers_row(const fixture *f)
{
    enum { ROWS = 50, PLACE = 40 };
    tv_layout *layout = shuffled_layout(ROWS);
    tv_matrix *a = ring_matrix(f, layout, true, PLACE);
    char words[64];
    snprintf(words, sizeof words, "zero in row %d ", (int)shuffled_row(ROWS, PLACE) + 1);
    tv_solver *solver = NULL;
    tv_status status = tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI);
    if (status == TV_OK)
        status = tv_solver_prepare(solver, 1);
    assert_fails(status, TV_ERROR_MATRIX, words);
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_layout_free(layout);
}

/* As PSBLAS keeps them: the halo rows follow the rank's own, in one allocation. Views of the two
 * parts are all that a solve and an exchange need. */
static void psblas_vectors_solve_in_place(const fixture *f)
{
    enum { ROWS = 200, HALO = 3, COLUMNS = 2 };
    fixture shared = *f;
    assert_int_equal(setenv("TALLVEC_BACKEND", tv_backend_name(f->backend), 1), 0);
    assert_ok(tv_psblas_context(&shared.context));
    tv_layout *layout = shuffled_layout(ROWS);
    const int64_t own = tv_layout_local_rows(layout), wanted[HALO] = {199, 0, 77};
    void *whole_b = NULL, *whole_x = NULL;
    assert_int_equal(FallocMultiVecDevice(&whole_b, COLUMNS, own + HALO, f->type), 0);
    assert_int_equal(FallocMultiVecDevice(&whole_x, COLUMNS, own + HALO, f->type), 0);
    tv_multivec *b = NULL, *x = NULL, *ghosts = NULL;
    assert_ok(tv_multivec_view_rows(&b, whole_b, 0, own));
    assert_ok(tv_multivec_view_rows(&x, whole_x, 0, own));
    assert_ok(tv_multivec_view_rows(&ghosts, whole_x, own, HALO));
    assert_ptr_equal(own > 0 ? tv_multivec_data(x) : NULL,
                     own > 0 ? tv_multivec_data(whole_x) : NULL);

    tv_matrix *a = ring_matrix(&shared, layout, true, -1);
    sample solution = global_sample(&shared, layout, 0, COLUMNS, ALIGNED);
    assert_ok(tv_fill(tv_real(NAN), whole_b));
    assert_ok(tv_fill(tv_real(NAN), whole_x));
    assert_ok(tv_fill(tv_real(0), x));
    assert_ok(tv_matrix_apply(tv_real(1), a, solution.x, tv_real(0), b));
    tv_solver *solver = NULL;
    tv_halo *halo = NULL;
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_tolerance(solver, 1e-5));
    assert_ok(tv_solve(solver, b, x));
    assert_ok(tv_halo_create(&halo, shared.context, layout, f->type, COLUMNS, HALO, wanted, 0));
    assert_ok(tv_halo_exchange(halo, x, ghosts));

    value *got = values_of(whole_x);
    for (int64_t j = 0; j < COLUMNS; ++j)
        for (int64_t i = 0; i < own + HALO; ++i) {
            const int64_t row = i < own ? tv_layout_global_row(layout, i) : wanted[i - own];
            assert_near(got[i + j * (own + HALO)], global_element(f->type, row, j), 0.05);
        }
    free(got);
    tv_halo_free(halo);
    tv_solver_free(solver);
    tv_matrix_free(a);
    sample_free(&solution);
    FREE_ALL(b, x, ghosts);
    freeMultiVecDevice(whole_b);
    freeMultiVecDevice(whole_x);
    tv_layout_free(layout);
    tv_context_free(shared.context);
    gpuClose();
}

const test_case list_cases[] = {
    CASE(psblas_vectors_solve_in_place, ON_BOTH, FLOATING_TYPES),
    CASE(rows_keep_their_numbers, ON_HOST, DOUBLE_ONLY),
    CASE(bad_lists_are_refused_everywhere, ON_HOST, DOUBLE_ONLY),
    CASE(solves_repeat_for_the_same_joined_lists, ON_BOTH, FLOATING_TYPES),
    CASE(messages_name_the_callers_row, ON_BOTH, DOUBLE_ONLY),
    {0},
};
