/* Solves by CG that succeed, or stop as they were told to. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 12, ROWS = SIDE * SIDE };

static problem grid_problem(const fixture *f, tv_preconditioner preconditioner, int64_t columns,
                            const value *b)
{
    return problem_create(f, grid_matrix(f->type, SIDE, 0.02L, 1), preconditioner, columns, b);
}

static long double real_dot(const value *x, const value *y)
{
    long double sum = 0;
    for (int i = 0; i < ROWS; ++i)
        sum += creall(conjl(x[i]) * y[i]);
    return sum;
}

/* The textbook's method in long double. grid_matrix puts each row's diagonal last. */
static history reference_history(const csr *m, bool jacobi, const value *b, double tolerance)
{
    value r[ROWS], z[ROWS], p[ROWS] = {0}, q[ROWS];
    for (int i = 0; i < ROWS; ++i)
        r[i] = b[i];
    history h = {.count = 1, .residuals = {1}};
    for (long double old_rho = 1; h.residuals[h.count - 1] > tolerance && h.count < MAX_HISTORY;) {
        for (int i = 0; i < ROWS; ++i)
            z[i] = jacobi ? r[i] / m->values[m->row_starts[i + 1] - 1] : r[i];
        const long double rho = real_dot(r, z);
        for (int i = 0; i < ROWS; ++i)
            p[i] = z[i] + rho / old_rho * p[i];
        for (int i = 0; i < ROWS; ++i)
            q[i] = csr_row_times(m, i, p, NULL);
        const long double alpha = rho / real_dot(p, q);
        for (int i = 0; i < ROWS; ++i)
            r[i] -= alpha * q[i];
        h.residuals[h.count++] = (double)sqrtl(real_dot(r, r) / real_dot(b, b));
        old_rho = rho;
    }
    return h;
}

static void the_history_is_that_of_the_textbook(const fixture *f)
{
    for (int jacobi = 0; jacobi <= 1; ++jacobi) {
        const int64_t columns = jacobi ? 5 : 1;
        problem p = grid_problem(f, jacobi ? TV_PRECONDITIONER_JACOBI : TV_PRECONDITIONER_NONE,
                                 columns, NULL);
        history got = {.column = columns - 1};
        assert_ok(tv_solver_set_monitor(p.solver, record_history, &got));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        history expected = {0};
        for (int64_t j = 0; j < columns; ++j) {
            expected =
                reference_history(&p.m, jacobi, p.whole_b + j * ROWS, default_tolerance(f->type));
            assert_near(iterations_to_converge(&p, j), expected.count - 1, 2);
        }
        assert_int_equal(got.count - 1, iterations_to_converge(&p, got.column));
        assert_true(got.residuals[got.count - 2] > default_tolerance(f->type));
        for (int i = 0; i <= 10; ++i)
            assert_near(got.residuals[i] / expected.residuals[i], 1, 200 * epsilon_of(f->type));
        problem_free(&p);
    }
}

/* Enough rows for several blocks and threads, and one row that is cut into pieces. */
static void a_larger_system_with_a_full_row(const fixture *f)
{
    const int64_t rows = small_sizes_only() ? 2500 : 40000;
    value *couplings = random_values(f->type, rows);
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        for (int64_t j = 1; i == 0 && j < rows; ++j)
            csr_add(&m, j, couplings[j] / 256);
        if (i > 0)
            csr_add(&m, 0, conjl(couplings[i]) / 256);
        csr_add(&m, i, 1 + (i + 2) % 3);
    }
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, is_single(f->type) ? 2 : 1, NULL);
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_in_range(iterations_to_converge(&p, p.columns - 1), 4, 8);
    free(couplings);
    problem_free(&p);
}

/* On one GPU a single column runs whole iterations in one kernel, and two run pass by pass. Rows
 * are coupled in far pairs, so the product's reads of x are scattered. */
static void one_column_agrees_with_two(const fixture *f)
{
    const int64_t rows = small_sizes_only() || is_complex(f->type) ? 1 << 13 : 1 << 19;
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        csr_add(&m, i, 2 + i % 5);
        csr_add(&m, i ^ (i % 32 * 40503 * 32 % rows), -1);
    }
    problem p = problem_create(f, m, TV_PRECONDITIONER_JACOBI, 2, NULL);
    history histories[2] = {{0}, {0}};
    tv_multivec *b = NULL, *x = NULL;
    assert_ok(tv_multivec_view_columns(&b, p.b, 0, 1));
    assert_ok(tv_multivec_view_columns(&x, p.x, 0, 1));
    for (int one = 0; one <= 1; ++one) {
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_ok(tv_solver_set_monitor(p.solver, record_history, &histories[one]));
        assert_ok(tv_solve(p.solver, one ? b : p.b, one ? x : p.x));
        assert_in_range(iterations_to_converge(&p, 0), 4, 30);
    }
    for (int i = 0; i <= 4; ++i)
        assert_near(histories[1].residuals[i] / histories[0].residuals[i], 1,
                    1000 * epsilon_of(f->type));
    FREE_ALL(b, x);
    problem_free(&p);
}

/* Three rows, so that some of four ranks have none. Column j has j + 1 of the eigenvalues. */
static void a_column_that_is_done_stays_put(const fixture *f)
{
    const value entries[] = {2, 0, 0, 0, 4, 0, 0, 0, -8}, b[] = {2, 0, 0, 2, 4, 0, 2, 4, -8};
    const value solution[] = {1, 0, 0, 1, 1, 0, 1, 1, 1};
    for (int jacobi = 0; jacobi <= 1; ++jacobi) {
        problem p =
            problem_create(f, dense_matrix(3, entries),
                           jacobi ? TV_PRECONDITIONER_JACOBI : TV_PRECONDITIONER_NONE, 3, b);
        assert_ok(tv_solve(p.solver, p.b, p.x));
        value *x = all_rows(p.a, p.x);
        for (int k = 0; k < 9; ++k)
            assert_near(x[k], solution[k], 50 * epsilon_of(f->type));
        for (int j = 0; j < 3; ++j)
            assert_int_equal(iterations_to_converge(&p, j), jacobi ? 1 : j + 1);
        free(x);
        problem_free(&p);
    }
}

static void empty_systems_are_solved(const fixture *f)
{
    problem no_rows = problem_create(f, csr_create(0, 0), TV_PRECONDITIONER_JACOBI, 2, NULL);
    problem no_columns = grid_problem(f, TV_PRECONDITIONER_JACOBI, 0, NULL);
    assert_ok(tv_solve(no_rows.solver, no_rows.b, no_rows.x));
    assert_int_equal(iterations_to_converge(&no_rows, 1), 0);
    assert_ok(tv_solve(no_columns.solver, no_columns.b, no_columns.x));
    problem_free(&no_rows);
    problem_free(&no_columns);
}

/* From a guess this far off, the recurrence reaches the tolerance long before x does. */
static void a_drifted_recurrence_is_not_believed(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_JACOBI, 1, NULL);
    history h = {0};
    assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
    assert_ok(tv_fill(tv_real(is_single(f->type) ? 1e5 : 1e12), p.x));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    const int64_t iterations = iterations_to_converge(&p, 0);
    int64_t first_claim = 0;
    while (first_claim < h.count && h.residuals[first_claim] > default_tolerance(f->type))
        ++first_claim;
    assert_in_range(first_claim, 1, iterations - 1);
    problem_free(&p);
}

/* The longest of these runs far past the point where the recurrence would underflow. */
static void no_tolerance_takes_exactly_the_maximum(const fixture *f)
{
    const int64_t counts[] = {0, 1, 13, 333};
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 50, 1), TV_PRECONDITIONER_JACOBI, 1, NULL);
    assert_ok(tv_solver_set_tolerance(p.solver, 0));
    for (size_t k = 0; k < COUNT_OF(counts); ++k) {
        history h = {0};
        assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
        assert_ok(tv_solver_set_max_iterations(p.solver, counts[k]));
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
        const tv_result result = checked_result(&p, 0, TV_OUTCOME_MAX_ITERATIONS);
        assert_int_equal(result.iterations, counts[k]);
        assert_int_equal(h.count, counts[k] + 1);
        assert_true(result.residual <= (counts[k] > 1 ? 10 * epsilon_of(f->type) : 1));
    }
    problem_free(&p);
}

static void a_solver_serves_again_with_the_same_bits(const fixture *f)
{
    problem p = grid_problem(f, TV_PRECONDITIONER_JACOBI, 2, NULL);
    assert_ok(tv_solver_prepare(p.solver, 7));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    value *first = all_rows(p.a, p.x);

    tv_queue *queue = NULL;
    assert_ok(tv_queue_create(&queue, f->context));
    assert_ok(tv_context_set_queue(f->context, queue));
    sample other = sample_create(f, tv_multivec_rows(p.x), 2, MISALIGNED);
    assert_ok(tv_fill(tv_real(0), other.x));
    assert_ok(tv_solve(p.solver, p.b, other.x));
    for (int64_t j = 0; j < 2; ++j)
        for (int64_t i = 0; i < other.rows; ++i)
            other.twin[i + j * other.rows] =
                first[tv_layout_first_row(tv_matrix_layout(p.a)) + i + j * ROWS];
    assert_sample(&other, 0);

    tv_queue_free(queue);
    sample_free(&other);
    free(first);
    problem_free(&p);
}

const test_case cg_cases[] = {
    CASE(the_history_is_that_of_the_textbook, ON_BOTH, FLOATING_TYPES),
    CASE(a_larger_system_with_a_full_row, ON_BOTH, 1 << TV_DOUBLE | 1 << TV_CFLOAT),
    CASE(one_column_agrees_with_two, ON_GPU, 1 << TV_DOUBLE | COMPLEX_TYPES),
    CASE(a_column_that_is_done_stays_put, ON_BOTH, FLOATING_TYPES),
    CASE(empty_systems_are_solved, ON_BOTH, DOUBLE_ONLY),
    CASE(a_drifted_recurrence_is_not_believed, ON_BOTH, REAL_TYPES),
    CASE(no_tolerance_takes_exactly_the_maximum, ON_BOTH, REAL_TYPES),
    CASE(a_solver_serves_again_with_the_same_bits, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    {NULL},
};
