/* A solve that says "converged" has the right answer, however unevenly its rows are scaled. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/cuda/sparse/matrix.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 10, ROWS = SIDE * SIDE };

/* Takes over m. */
static problem problem_with_solution(const fixture *f, csr m, int64_t columns, const value *x)
{
    value *b = product_of(&m, columns, x);
    const problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, columns, b);
    free(b);
    return p;
}

/* The second test allows 100 tolerances, and the grids' condition costs another factor. */
static void assert_finds(const problem *p, const value *solution)
{
    assert_ok(tv_solve(p->solver, p->b, p->x));
    for (int64_t j = 0; j < p->columns; ++j) {
        (void)iterations_to_converge(p, j);
        assert_near(largest_error(p, j, solution), 0,
                    2000 * default_tolerance(tv_matrix_type(p->a)));
    }
}

static void check_each_solver(const fixture *f, problem *p, const value *solution,
                              bool is_hermitian, int *combination)
{
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method)
        for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m) {
            if (needs_hermitian(method) && !is_hermitian)
                continue;
            if (!is_sampled(f, ++*combination))
                continue;
            problem_use(p, method, m);
            assert_finds(p, solution);
        }
}

static void penalty_grids_are_solved(const fixture *f)
{
    const long double penalties[] = {1e6L, 1e8L, 1e12L, 1e20L, 1e30L};
    value x[2 * ROWS];
    fill_smooth(f->type, SIDE, false, x);
    fill_smooth(f->type, SIDE, true, x + ROWS);
    const struct {
        int64_t first, count;
    } columns[] = {{0, 1}, {1, 1}, {0, 2}};
    int combination = 0;
    for (size_t k = 0; k < COUNT_OF(penalties); ++k)
        for (size_t c = 0; c < COUNT_OF(columns); ++c) {
            const value *solution = x + columns[c].first * ROWS;
            problem p = problem_with_solution(f, penalty_matrix(f->type, SIDE, penalties[k]),
                                              columns[c].count, solution);
            check_each_solver(f, &p, solution, true, &combination);
            problem_free(&p);
        }
}

/* The first guess has the boundary's values, so its residual passes the first test. */
static void a_first_guess_that_only_looks_right_is_improved(const fixture *f)
{
    value x[ROWS], bump[ROWS];
    fill_smooth(f->type, SIDE, false, x);
    fill_smooth(f->type, SIDE, true, bump);
    problem p = problem_with_solution(f, penalty_matrix(f->type, SIDE, 1e20L), 1, x);
    for (int i = 0; i < ROWS; ++i)
        bump[i] = rounded_to(f->type, x[i] - bump[i]);
    tv_multivec *guess = own_rows(f, p.a, 1, bump);
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method) {
        problem_use(&p, method, method % 2 ? TV_PRECONDITIONER_NONE : TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_copy(guess, p.x));
        assert_ok(tv_solver_set_max_iterations(p.solver, 2));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "a few heavy rows");
        assert_ok(tv_solver_set_max_iterations(p.solver, 1000));
        assert_finds(&p, x);
        assert_finds(&p, x);
        assert_int_equal(result_of(&p, 0).iterations, 0);
    }
    tv_multivec_free(guess);
    problem_free(&p);
}

static void two_heavy_rows_do_not_hide_the_third(const fixture *f)
{
    const value entries[] = {1e30L, -1, 0, -1, 2, -1, 0, -1, 1e30L}, ones[] = {1, 1, 1};
    csr m = dense_matrix(3, entries);
    for (int64_t k = 0; k < m.row_starts[3]; ++k)
        m.values[k] = rounded_to(f->type, m.values[k]);
    problem p = problem_with_solution(f, m, 1, ones);
    int combination = 0;
    check_each_solver(f, &p, ones, true, &combination);
    problem_free(&p);
}

/* Takes over m, and gives it with one more unknown, which is coupled to no other. */
static csr with_diagonal_row(csr m, value diagonal)
{
    csr larger = csr_create(m.rows + 1, m.rows + 1);
    for (int64_t i = 0; i < m.rows; ++i) {
        csr_add_row(&larger);
        for (int64_t k = m.row_starts[i]; k < m.row_starts[i + 1]; ++k)
            csr_add(&larger, m.indices[k], m.values[k]);
    }
    csr_add_row(&larger);
    csr_add(&larger, m.rows, diagonal);
    csr_free(&m);
    return larger;
}

/* A body with nothing fixed and a net load has no solution, whatever penalty rows lie beside it. */
static void a_heavy_row_does_not_hide_a_singular_part(const fixture *f)
{
    const long double loads[] = {1, 0.02L};
    int combination = 0;
    for (size_t k = 0; k < COUNT_OF(loads); ++k) {
        csr m = neumann_matrix(f->type, SIDE, false);
        value b[ROWS + 1];
        fill_with_mean(f->type, SIDE, false, loads[k], b);
        b[ROWS] = rounded_to(f->type, 1e30L);
        m = with_diagonal_row(m, b[ROWS]);
        problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, b);
        for (tv_method method = 0; method < DISTINCT_METHODS; ++method)
            for (tv_preconditioner kind = 0; kind <= TV_PRECONDITIONER_AMG; ++kind) {
                if (!is_sampled(f, ++combination))
                    continue;
                problem_use(&p, method, kind);
                assert_ok(tv_solver_set_max_iterations(p.solver, 400));
                assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the solve");
            }
        problem_free(&p);
    }
}

/* Half of the equations are in another unit, and so are their unknowns if the matrix is Hermitian.
 */
static void mixed_units_are_solved(const fixture *f)
{
    int combination = 0;
    for (int is_hermitian = 0; is_hermitian <= 1; ++is_hermitian) {
        const long double unit = is_hermitian ? 0x1p20L : 0x1p33L;
        value x[ROWS];
        fill_smooth(f->type, SIDE, false, x);
        csr m = penalty_matrix(f->type, SIDE, 1);
        for (int64_t i = 0; i < ROWS; ++i)
            for (int64_t k = m.row_starts[i]; k < m.row_starts[i + 1]; ++k) {
                const bool couples_halves = (i < ROWS / 2) != (m.indices[k] < ROWS / 2);
                if (i < ROWS / 2 && !(is_hermitian && couples_halves))
                    m.values[k] *= unit;
            }
        problem p = problem_with_solution(f, m, 1, x);
        check_each_solver(f, &p, x, is_hermitian, &combination);
        problem_free(&p);
    }
}

/* D A D x = D b, with a D that leaps from one unknown to the next. A solve may fail on it, but
 * Jacobi is blind to D, and must not. */
static void mixed_units_of_unknowns_give_no_false_success(const fixture *f)
{
    const int most = is_single(f->type) ? 12 : 26;
    long double units[ROWS];
    value x[ROWS];
    fill_smooth(f->type, SIDE, false, x);
    for (int i = 0; i < ROWS; ++i) {
        units[i] = ldexpl(1, (i * i * 7 + i * 31) % (2 * most + 1) - most);
        x[i] /= units[i];
    }
    csr m = penalty_matrix(f->type, SIDE, 1);
    for (int64_t i = 0; i < ROWS; ++i)
        for (int64_t k = m.row_starts[i]; k < m.row_starts[i + 1]; ++k)
            m.values[k] *= units[i] * units[m.indices[k]];
    problem p = problem_with_solution(f, m, 1, x);
    int combination = 0;
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method)
        for (tv_preconditioner kind = 0; kind <= TV_PRECONDITIONER_AMG; ++kind) {
            if (!is_sampled(f, ++combination))
                continue;
            problem_use(&p, method, kind);
            assert_ok(tv_solver_set_max_iterations(p.solver, 150));
            const tv_status status = tv_solve(p.solver, p.b, p.x);
            if (status == TV_ERROR_CONVERGENCE && kind != TV_PRECONDITIONER_JACOBI)
                continue;
            assert_ok(status);
            value *found = all_rows(p.a, p.x);
            for (int i = 0; i < ROWS; ++i)
                assert_near(found[i] * units[i], x[i] * units[i],
                            2000 * default_tolerance(f->type));
            free(found);
        }
    problem_free(&p);
}

/* The rows are measured again, and the work space follows. */
static void new_values_may_bring_and_take_heavy_rows(const fixture *f)
{
    const long double penalties[] = {1, 1e20L, 1e10L, 1};
    value x[ROWS];
    fill_smooth(f->type, SIDE, false, x);
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method) {
        problem p = problem_with_solution(f, penalty_matrix(f->type, SIDE, 1), 1, x);
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        for (size_t k = 0; k < COUNT_OF(penalties); ++k) {
            problem_set_values(&p, penalty_matrix(f->type, SIDE, penalties[k]));
            free(p.whole_b);
            p.whole_b = product_of(&p.m, 1, x);
            for (int i = 0; i < ROWS; ++i)
                p.whole_b[i] = rounded_to(f->type, p.whole_b[i]);
            tv_multivec_free(p.b);
            p.b = own_rows(f, p.a, 1, p.whole_b);
            assert_ok(tv_fill(tv_real(0), p.x));
            assert_finds(&p, x);
        }
        problem_free(&p);
    }
}

/* One row of this public matrix is 1e7 times heavier than most. */
static void watt_2_is_solved(const fixture *f)
{
    const char *folder = getenv("TALLVEC_TEST_MATRICES");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/hard/watt_2.mtx", folder ? folder : "");
    const bool is_slow = test_ranks() > (f->backend == TV_BACKEND_CUDA ? 1 : 2);
    if (access(path, R_OK) != 0 || small_sizes_only() || is_slow)
        skip();
    const csr m = matrix_from(path, f->type);
    value *ones = calloc(m.rows, sizeof *ones);
    for (int64_t i = 0; i < m.rows; ++i)
        ones[i] = 1;
    problem p = problem_with_solution(f, m, 1, ones);
    for (tv_method method = TV_METHOD_BICGSTAB; method <= TV_METHOD_GMRES; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_near(largest_error(&p, 0, ones), 0, 1e-3);
    }
    free(ones);
    problem_free(&p);
}

static double norm_of_b(const problem *p, int64_t column)
{
    long double square = 0;
    for (int64_t i = 0; i < p->m.rows; ++i)
        square += powl(cabsl(p->whole_b[i + column * p->m.rows]), 2);
    return (double)sqrtl(square);
}

/* The columns are ever smaller: the first is held to the relative tolerance, the second to the
 * absolute one, and the third meets that at once. */
static void the_absolute_tolerance_suffices(const fixture *f)
{
    const double absolute = default_tolerance(f->type);
    const long double sizes[] = {64, 32 * absolute, absolute / 64};
    value *b = random_values(f->type, 3L * ROWS);
    for (int k = 0; k < 3 * ROWS; ++k)
        b[k] *= sizes[k / ROWS];
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method) {
        problem p =
            problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 3, b);
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_solver_set_absolute_tolerance(p.solver, absolute));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        const tv_result second = checked_result(&p, 1, TV_OUTCOME_CONVERGED);
        assert_in_range(second.iterations, 1, iterations_to_converge(&p, 0) - 1);
        assert_true(second.residual * norm_of_b(&p, 1) <= absolute);
        assert_int_equal(checked_result(&p, 2, TV_OUTCOME_CONVERGED).iterations, 0);

        assert_ok(tv_solver_set_tolerance(p.solver, 0));
        assert_ok(tv_solver_set_absolute_tolerance(p.solver, 1));
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_true(checked_result(&p, 0, TV_OUTCOME_CONVERGED).residual * norm_of_b(&p, 0) <= 1);
        assert_refused(tv_solver_set_absolute_tolerance(p.solver, -1), "-1");
        if (test_ranks() > 1) {
            assert_ok(tv_solver_set_absolute_tolerance(p.solver, test_rank()));
            assert_refused(tv_solve(p.solver, p.b, p.x), "absolute tolerance");
        }
        problem_free(&p);
    }
    free(b);
}

/* Also where a tolerance would have ended the solve: long after convergence, or with no solution.
 */
static void no_tolerance_runs_the_steps_asked_for(const fixture *f)
{
    for (int is_singular = 0; is_singular <= 1; ++is_singular) {
        const csr m =
            is_singular ? neumann_matrix(f->type, SIDE, false) : grid_matrix(f->type, SIDE, 2, 1);
        problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, NULL);
        for (tv_method method = 0; method < DISTINCT_METHODS; ++method) {
            problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
            assert_ok(tv_solver_set_tolerance(p.solver, 0));
            assert_ok(tv_solver_set_max_iterations(p.solver, 45));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE,
                         "ran the 45 iterations asked for");
            assert_int_equal(checked_result(&p, 0, TV_OUTCOME_MAX_ITERATIONS).iterations, 45);
        }
        problem_free(&p);
    }
}

const test_case success_cases[] = {
    CASE(penalty_grids_are_solved, ON_BOTH, FLOATING_TYPES),
    CASE(a_first_guess_that_only_looks_right_is_improved, ON_BOTH, FLOATING_TYPES),
    CASE(two_heavy_rows_do_not_hide_the_third, ON_BOTH, FLOATING_TYPES),
    CASE(a_heavy_row_does_not_hide_a_singular_part, ON_BOTH, FLOATING_TYPES),
    CASE(mixed_units_are_solved, ON_BOTH, FLOATING_TYPES),
    CASE(mixed_units_of_unknowns_give_no_false_success, ON_BOTH, FLOATING_TYPES),
    CASE(new_values_may_bring_and_take_heavy_rows, ON_BOTH, FLOATING_TYPES),
    CASE(watt_2_is_solved, ON_BOTH, DOUBLE_ONLY),
    CASE(the_absolute_tolerance_suffices, ON_BOTH, FLOATING_TYPES),
    CASE(no_tolerance_runs_the_steps_asked_for, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
