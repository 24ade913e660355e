/* The distributed matrix. */
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

static void compare_with_one_device(const fixture *f, const csr *m, tv_matrix *a, tv_sparse *whole,
                                    int64_t columns)
{
    const tv_coef alpha = coef_of(random_value(f->type)), beta = coef_of(random_value(f->type));
    value *start = random_values(f->type, m->rows * columns);
    tv_multivec *x = own_rows(f, a, columns, start), *y = own_rows(f, a, columns, start);
    tv_multivec *whole_x = multivec_of(f, m->rows, columns, start);
    tv_multivec *whole_y = multivec_of(f, m->rows, columns, start);
    assert_ok(tv_matrix_apply(alpha, a, x, beta, y));
    assert_ok(tv_sparse_apply(alpha, whole, whole_x, beta, whole_y));

    value *got = all_rows(a, y), *expected = values_of(whole_y);
    for (int64_t k = 0; k < m->rows * columns; ++k)
        assert_exactly(got[k], expected[k]);
    free(got);
    free(expected);
    free(start);
    FREE_ALL(x, y, whole_x, whole_y);
}

static void any_split_gives_the_bits_of_one_device(const fixture *f)
{
    const int64_t sizes[] = {0, 3, 2100};
    for (size_t s = 0; s < COUNT_OF(sizes); ++s) {
        for (pattern kind = 0; kind < PATTERNS; ++kind) {
            csr m = csr_random(f->type, kind, sizes[s], sizes[s]);
            tv_matrix *a = matrix_of(f, &m, kind % 2);
            tv_sparse *whole = sparse_of(f->context, f->type, &m, 0);
            assert_int_equal(tv_matrix_nonzeros(a), tv_sparse_nonzeros(whole));
            compare_with_one_device(f, &m, a, whole, kind == ARROW && f->type == TV_FLOAT ? 9 : 2);
            compare_with_one_device(f, &m, a, whole, 1);
            tv_sparse_free(whole);
            tv_matrix_free(a);
            csr_free(&m);
        }
    }
}

static void one_ranks_bad_rows_are_refused_on_all(const fixture *f)
{
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, test_comm(), 1));
    const int64_t starts[] = {0, 1}, own[] = {test_rank()}, far[] = {INT64_C(1) << 40};
    const double values[] = {1};
    tv_matrix *a = NULL;
    assert_refused(
        tv_matrix_create(&a, f->context, layout, starts, is_last_rank() ? far : own, values, 0),
        "column 1099511627776");
    assert_refused(
        tv_matrix_create(is_last_rank() ? NULL : &a, f->context, layout, starts, own, values, 0),
        "a is NULL");
    if (test_ranks() > 1)
        assert_refused(tv_matrix_create_as(&a, f->context, layout, starts, own,
                                           is_last_rank() ? TV_FLOAT : TV_DOUBLE, values, 0),
                       "the type of the values");
    assert_null(a);
    tv_layout_free(layout);
}

static void one_ranks_bad_operand_changes_nothing_on_any(const fixture *f)
{
    csr m = csr_random(f->type, ARROW, 20, 20);
    tv_matrix *a = matrix_of(f, &m, 0);
    const int64_t rows = tv_layout_local_rows(tv_matrix_layout(a));
    sample x = sample_create(f, rows + is_last_rank(), 2, ALIGNED);
    sample y = sample_create(f, rows, 2, ALIGNED);
    assert_refused(tv_matrix_apply(tv_real(1), a, x.x, tv_real(0), y.x), "rows to fit the matrix");
    assert_sample(&y, 0);
    sample_free(&x);
    sample_free(&y);

    x = sample_create(f, rows, 1 + is_last_rank(), ALIGNED);
    y = sample_create(f, rows, 1 + is_last_rank(), ALIGNED);
    if (test_ranks() > 1)
        assert_refused(tv_matrix_apply(tv_real(1), a, x.x, tv_real(0), y.x), "number of columns");
    assert_sample(&y, 0);
    sample_free(&x);
    sample_free(&y);
    tv_matrix_free(a);
    csr_free(&m);
}

static double residual_from_zero(const problem *p)
{
    assert_ok(tv_fill(tv_real(0), p->x));
    assert_ok(tv_solve(p->solver, p->b, p->x));
    return checked_result(p, 1, TV_OUTCOME_CONVERGED).residual;
}

/* The solver that was there before must give the bits of a new one. */
static void preconditioners_follow_new_values(const fixture *f)
{
    for (tv_preconditioner m = TV_PRECONDITIONER_JACOBI; m < PRECONDITIONERS; ++m) {
        problem p = problem_create(f, grid_matrix(f->type, 5, 100, 1), m, 2, NULL);
        assert_ok(tv_solver_prepare(p.solver, 2));
        problem_set_values(&p, grid_matrix(f->type, 5, 1, 3));
        const double residual = residual_from_zero(&p);
        problem_use(&p, TV_METHOD_CG, m);
        assert_exactly(residual_from_zero(&p), residual);
        problem_free(&p);
    }
}

static void one_ranks_other_pattern_changes_nothing_on_any(const fixture *f)
{
    problem p = problem_create(f, grid_matrix(f->type, 5, 1, 1), TV_PRECONDITIONER_JACOBI, 2, NULL);
    const double residual = residual_from_zero(&p);
    csr other = grid_matrix(f->type, 5, 2, 1);
    const int64_t last_row = other.row_starts[other.rows - 1];
    other.indices[last_row] -= 1;
    assert_refused(set_values(p.a, &other), "pattern");
    assert_exactly(residual_from_zero(&p), residual);

    other.indices[last_row] += 1;
    other.values[other.row_starts[other.rows] - 1] = 0;
    assert_ok(set_values(p.a, &other));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "zero in row 25 ");
    assert_ok(set_values(p.a, &p.m));
    assert_exactly(residual_from_zero(&p), residual);
    csr_free(&other);
    problem_free(&p);
}

const test_case matrix_cases[] = {
    CASE(any_split_gives_the_bits_of_one_device, ON_BOTH, FLOATING_TYPES),
    CASE(one_ranks_bad_rows_are_refused_on_all, ON_BOTH, DOUBLE_ONLY),
    CASE(one_ranks_bad_operand_changes_nothing_on_any, ON_BOTH, DOUBLE_ONLY),
    CASE(preconditioners_follow_new_values, ON_BOTH, FLOATING_TYPES),
    CASE(one_ranks_other_pattern_changes_nothing_on_any, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
