/* Solves that fail and calls that are refused, on every rank alike. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 8, ROWS = SIDE * SIDE };

static void assert_unsolved(const problem *p, const char *words)
{
    assert_fails(tv_solve(p->solver, p->b, p->x), TV_ERROR_CONVERGENCE, words);
}

static void jacobi_names_the_first_bad_row(const fixture *f)
{
    const value diagonals[] = {0, NAN, INFINITY, is_single(f->type) ? 1e-42L : 1e-320L};
    const char *const words[] = {"zero in row 3 ", "not finite in row 3 ", "not finite in row 3 ",
                                 "too small in row 3 "};
    for (size_t k = 0; k < COUNT_OF(diagonals); ++k) {
        const value entries[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, diagonals[k], 1, 0, 0, 1, 0};
        csr m = dense_matrix(4, entries);
        tv_matrix *a = matrix_of(f, &m, 0);
        tv_solver *solver = NULL;
        assert_fails(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI),
                     TV_ERROR_MATRIX, words[k]);
        assert_null(solver);
        tv_matrix_free(a);
        csr_free(&m);
    }
}

static void a_breakdown_keeps_the_last_iterate(const fixture *f)
{
    const value entries[] = {1, 0, 0, -1}, b[] = {1, 1};
    for (tv_preconditioner m = TV_PRECONDITIONER_NONE; m <= TV_PRECONDITIONER_JACOBI; ++m) {
        problem p = problem_create(f, dense_matrix(2, entries), m, 1, b);
        assert_unsolved(&p, "broke down, at iteration 0");
        assert_unsolved(&p, "indefinite");
        assert_exactly(checked_result(&p, 0, TV_OUTCOME_BREAKDOWN).residual, 1);
        problem_free(&p);
    }
}

static void check_failure(const fixture *f, tv_method method, const value *entries,
                          tv_outcome outcome, const char *words)
{
    problem p =
        problem_create(f, dense_matrix(3, entries), TV_PRECONDITIONER_NONE, 1, (value[]){1, 0, 0});
    problem_use(&p, method, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_restart(p.solver, 2));
    assert_unsolved(&p, words);
    assert_exactly(checked_result(&p, 0, outcome).residual, 1);
    problem_free(&p);
}

/* The first matrix passes each unit vector on to the next, and the second drops the first. */
static void each_method_has_its_dead_ends(const fixture *f)
{
    const value cycle[] = {0, 0, 1, 1, 0, 0, 0, 1, 0}, singular[] = {0, 0, 0, 0, 1, 0, 0, 0, 1};
    check_failure(f, TV_METHOD_BICGSTAB, cycle, TV_OUTCOME_BREAKDOWN, "GMRES can get past");
    check_failure(f, TV_METHOD_GMRES, cycle, TV_OUTCOME_STAGNATED, "a longer restart");
    for (tv_method method = 0; method < METHODS; ++method)
        check_failure(f, method, singular, TV_OUTCOME_BREAKDOWN, "singular");
}

static void the_likely_cause_is_named(const fixture *f)
{
    csr matrices[] = {grid_matrix(f->type, SIDE, 0.01L, 1), grid_matrix(f->type, SIDE, -2, 1),
                      grid_matrix(f->type, SIDE, 0.01L, 1)};
    const char *const words[] = {"more iterations", "indefinite",
                                 is_complex(f->type) ? "not Hermitian" : "not symmetric"};
    for (int i = 0; i < ROWS; ++i)
        matrices[2].values[matrices[2].row_starts[i]] *= -2;
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p = problem_create(f, matrices[k], TV_PRECONDITIONER_NONE, 1, NULL);
        for (int block = 0; block <= 1; ++block) {
            problem_use(&p, block ? TV_METHOD_BLOCK_CG : TV_METHOD_CG, TV_PRECONDITIONER_NONE);
            assert_ok(tv_solver_set_max_iterations(p.solver, 12));
            assert_unsolved(&p, words[k]);
            assert_int_equal(checked_result(&p, 0, TV_OUTCOME_MAX_ITERATIONS).iterations, 12);
        }
        problem_free(&p);
    }
}

static void a_tolerance_out_of_reach_is_stagnation(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 1, 1), TV_PRECONDITIONER_JACOBI, 1, NULL);
    assert_ok(tv_solver_set_tolerance(p.solver, (double)epsilon_of(f->type) / 1000));
    assert_unsolved(&p, "beyond what this precision can reach");
    const tv_result result = checked_result(&p, 0, TV_OUTCOME_STAGNATED);
    assert_true(result.residual <= 10 * epsilon_of(f->type));
    assert_in_range(result.iterations, 10, 300);
    problem_free(&p);
}

static void nan_stays_in_its_column(const fixture *f)
{
    value *b = random_values(f->type, 3L * ROWS);
    b[2 * ROWS - 1] = NAN;
    problem p = problem_create(f, grid_matrix(f->type, SIDE, 1, 1), TV_PRECONDITIONER_JACOBI, 3, b);
    for (tv_method method = 0; method < METHODS; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_unsolved(&p, "right-hand side 2 of 3 met NaN or Inf");
        checked_result(&p, 0, TV_OUTCOME_CONVERGED);
        checked_result(&p, 2, TV_OUTCOME_CONVERGED);
        assert_int_equal(checked_result(&p, 1, TV_OUTCOME_NOT_FINITE).iterations, 0);
    }
    free(b);
    problem_free(&p);
}

static void nan_and_overflow_leave_x_finite(const fixture *f)
{
    const long double most = is_single(f->type) ? 3e38L : 1.7e308L;
    const value matrices[][4] = {{1, NAN, NAN, 1}, {most, most, most, most}}, b[] = {1.25, 1.25};
    const char *const words[] = {"the matrix or the first guess is not finite", "overflow"};
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p = problem_create(f, dense_matrix(2, matrices[k]), TV_PRECONDITIONER_NONE, 1, b);
        assert_unsolved(&p, words[k]);
        tv_result result;
        assert_ok(tv_solver_result(p.solver, 0, &result));
        assert_int_equal(result.outcome, TV_OUTCOME_NOT_FINITE);
        value *x = all_rows(p.a, p.x);
        assert_exactly(x[0], 0);
        assert_exactly(x[1], 0);
        free(x);
        problem_free(&p);
    }
}

static void a_solution_past_the_range_is_not_stored(const fixture *f)
{
    const long double huge = is_single(f->type) ? 1e30L : 1e290L;
    const value entries[] = {1 / huge, 0, 0, 1 / huge}, b[] = {huge, huge};
    for (tv_method method = TV_METHOD_CG; method < METHODS; ++method) {
        problem p = problem_create(f, dense_matrix(2, entries), TV_PRECONDITIONER_NONE, 1, b);
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        assert_unsolved(&p, "overflow");
        assert_exactly(checked_result(&p, 0, TV_OUTCOME_NOT_FINITE).residual, 1);
        problem_free(&p);
    }
}

static void bad_arguments_are_refused(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 1, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    tv_solver *other = NULL;
    tv_result result;
    assert_refused(tv_solver_create(&other, p.a, (tv_method)9, TV_PRECONDITIONER_NONE), "9");
    assert_refused(tv_solver_create(&other, p.a, TV_METHOD_CG, (tv_preconditioner)9), "9");
    assert_refused(tv_solver_set_tolerance(p.solver, -1e-3), "-0.001");
    assert_refused(tv_solver_set_tolerance(p.solver, NAN), "nan");
    assert_refused(tv_solver_set_max_iterations(p.solver, -4), "-4");
    assert_refused(tv_solver_set_restart(p.solver, 0), "not 0");
    assert_refused(tv_solver_set_restart(p.solver, TV_MAX_RESTART + 1), "1 to 2000");
    assert_refused(tv_solver_prepare(p.solver, is_last_rank() ? -2 : 2), "-2");
    assert_refused(tv_solver_result(p.solver, 0, &result), "no finished solve");

    sample x = sample_create(f, tv_multivec_rows(p.b), is_last_rank() ? 3 : 2, ALIGNED);
    assert_refused(tv_solve(p.solver, p.b, x.x), " x 3");
    assert_sample(&x, 0);
    assert_refused(tv_solve(p.solver, p.b, p.b), "overlap");
    assert_refused(tv_solve(p.solver, is_last_rank() ? NULL : p.b, p.x), "b is NULL");
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_refused(tv_solver_result(p.solver, 2, &result), "2");
    if (test_ranks() > 1) {
        assert_ok(tv_solver_set_tolerance(p.solver, is_last_rank() ? 1e-3 : 1e-4));
        assert_refused(tv_solve(p.solver, p.b, p.x), "tolerance");
    }
    problem_use(&p, TV_METHOD_BLOCK_CG, TV_PRECONDITIONER_NONE);
    assert_refused(tv_solver_prepare(p.solver, TV_MAX_BLOCK_CG_COLUMNS + 1), "not 257");
    sample_free(&x);
    problem_free(&p);
}

static void names_read_back(const fixture *f)
{
    (void)f;
    tv_method method = (tv_method)9;
    tv_preconditioner preconditioner = TV_PRECONDITIONER_NONE;
    assert_ok(tv_method_from_name("CG", &method));
    assert_string_equal(tv_method_name(method), "cg");
    assert_ok(tv_preconditioner_from_name("Jacobi", &preconditioner));
    assert_string_equal(tv_preconditioner_name(preconditioner), "jacobi");
    assert_refused(tv_preconditioner_from_name("magic", &preconditioner), "\"magic\"");
    assert_refused(tv_preconditioner_from_name("", &preconditioner), "none, jacobi");
    assert_string_equal(tv_outcome_name((tv_outcome)-1), "unknown");
}

const test_case failure_cases[] = {
    CASE(jacobi_names_the_first_bad_row, ON_BOTH, FLOATING_TYPES),
    CASE(a_breakdown_keeps_the_last_iterate, ON_BOTH, REAL_TYPES),
    CASE(each_method_has_its_dead_ends, ON_BOTH, FLOATING_TYPES),
    CASE(the_likely_cause_is_named, ON_BOTH, FLOATING_TYPES),
    CASE(a_tolerance_out_of_reach_is_stagnation, ON_BOTH, REAL_TYPES),
    CASE(nan_stays_in_its_column, ON_BOTH, FLOATING_TYPES),
    CASE(nan_and_overflow_leave_x_finite, ON_BOTH, REAL_TYPES),
    CASE(a_solution_past_the_range_is_not_stored, ON_BOTH, REAL_TYPES),
    CASE(bad_arguments_are_refused, ON_BOTH, DOUBLE_ONLY),
    CASE(names_read_back, ON_HOST, DOUBLE_ONLY),
    {NULL},
};
