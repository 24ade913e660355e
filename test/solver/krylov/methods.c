/* What every method must do with every preconditioner, and what is particular to each. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 8, ROWS = SIDE * SIDE, STEPS = 6 };

/* The columns: zero, with NaN for a guess; solved by its guess; and two ordinary ones, of which the
 * first starts near its solution. */
static void check_columns(const fixture *f, tv_method method, tv_preconditioner preconditioner)
{
    const csr m = matrix_for(method, f->type, SIDE, 1);
    value *b = random_values(f->type, 4L * ROWS), *guess = random_values(f->type, 4L * ROWS);
    for (int i = 0; i < ROWS; ++i) {
        b[i] = 0;
        guess[i] = NAN;
        b[ROWS + i] = csr_row_times(&m, i, guess + ROWS, NULL);
        b[2 * ROWS + i] = b[2 * ROWS + i] / 2000 + csr_row_times(&m, i, guess + 2L * ROWS, NULL);
    }
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 4, b);
    problem_use(&p, method, preconditioner);
    tv_multivec_free(p.x);
    p.x = own_rows(f, p.a, 4, guess);
    history h = {.column = 2};
    assert_ok(tv_solver_set_restart(p.solver, 7));
    assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_int_equal(iterations_to_converge(&p, 0), 0);
    assert_int_equal(iterations_to_converge(&p, 1), 0);
    assert_int_equal(iterations_to_converge(&p, 2), h.count - 1);
    assert_in_range(iterations_to_converge(&p, 3), h.count - 1,
                    preconditioner == TV_PRECONDITIONER_CHEBYSHEV ? 15 : 35);

    value *x = all_rows(p.a, p.x);
    for (int i = 0; i < ROWS; ++i)
        assert_exactly(x[ROWS + i], guess[ROWS + i]);
    free(x);
    free(b);
    free(guess);
    problem_free(&p);
}

static void each_method_solves_each_column(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method)
        for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m)
            if ((test_ranks() == 1 && !sanitizes_gpu()) ||
                m == (method + test_ranks()) % PRECONDITIONERS)
                check_columns(f, method, m);
}

static value dot(const value *x, const value *y)
{
    value sum = 0;
    for (int i = 0; i < ROWS; ++i)
        sum += conjl(x[i]) * y[i];
    return sum;
}

static long double norm(const value *x)
{
    return sqrtl(creall(dot(x, x)));
}

/* y = y + alpha x */
static void add(value alpha, const value *x, value *y)
{
    for (int i = 0; i < ROWS; ++i)
        y[i] += alpha * x[i];
}

/* y = A M x with Jacobi. Each row's diagonal is its last entry. */
static void multiply(const csr *m, const value *x, value *y)
{
    value z[ROWS];
    for (int i = 0; i < ROWS; ++i)
        z[i] = x[i] / m->values[m->row_starts[i + 1] - 1];
    for (int i = 0; i < ROWS; ++i)
        y[i] = csr_row_times(m, i, z, NULL);
}

static void reference_bicgstab(const csr *m, const value *b, long double *residuals)
{
    value r[ROWS] = {0}, p[ROWS] = {0}, v[ROWS], t[ROWS];
    add(1, b, r);
    add(1, b, p);
    for (int k = 0; k < STEPS; ++k) {
        multiply(m, p, v);
        const value rho = dot(b, r), alpha = rho / dot(b, v);
        add(-alpha, v, r);
        multiply(m, r, t);
        const value omega = dot(t, r) / dot(t, t);
        add(-omega, t, r);
        const value beta = dot(b, r) / rho * alpha / omega;
        for (int i = 0; i < ROWS; ++i)
            p[i] = r[i] + beta * (p[i] - omega * v[i]);
        residuals[k] = norm(r) / norm(b);
    }
}

/* The least residuals, by another road: conjugate residuals, with all products kept orthogonal. */
static void reference_gmres(const csr *m, const value *b, long double *residuals)
{
    value r[ROWS] = {0}, products[STEPS][ROWS];
    add(1, b, r);
    for (int k = 0; k < STEPS; ++k) {
        value *w = products[k];
        multiply(m, r, w);
        for (int j = 0; j < k; ++j)
            add(-dot(products[j], w) / dot(products[j], products[j]), products[j], w);
        add(-dot(w, r) / dot(w, w), w, r);
        residuals[k] = norm(r) / norm(b);
    }
}

static void the_histories_are_those_of_the_textbook(const fixture *f)
{
    for (tv_method method = TV_METHOD_BICGSTAB; method <= TV_METHOD_GMRES; ++method) {
        problem p = problem_create(f, convection_matrix(f->type, SIDE, 0, 1),
                                   TV_PRECONDITIONER_NONE, 1, NULL);
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        long double expected[STEPS];
        (method == TV_METHOD_GMRES ? reference_gmres : reference_bicgstab)(&p.m, p.whole_b,
                                                                           expected);
        history h = {0};
        assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
        assert_ok(tv_solver_set_tolerance(p.solver, 0));
        assert_ok(tv_solver_set_max_iterations(p.solver, STEPS));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
        const tv_result result = checked_result(&p, 0, TV_OUTCOME_MAX_ITERATIONS);
        assert_int_equal(result.iterations, STEPS);
        const long double margin = sqrtl(epsilon_of(f->type));
        for (int k = 0; k < STEPS; ++k)
            assert_near(h.residuals[k + 1] / expected[k], 1, margin);
        assert_near(result.residual / expected[STEPS - 1], 1, margin);
        problem_free(&p);
    }
}

/* With eigenvalues this far apart, Gram-Schmidt done once loses the basis, and GMRES then needs
 * more steps than the matrix has rows. */
static void gmres_keeps_its_basis_orthogonal(const fixture *f)
{
    const int64_t rows = 40;
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        csr_add(&m, i, rounded_to(f->type, powl(is_single(f->type) ? 1.2L : 1.6L, i)));
    }
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, NULL);
    problem_use(&p, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_restart(p.solver, TV_MAX_RESTART));
    assert_ok(tv_solver_set_tolerance(p.solver, is_single(f->type) ? 1e-3 : 1e-6));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_in_range(checked_result(&p, 0, TV_OUTCOME_CONVERGED).iterations, rows - 10, rows);
    problem_free(&p);
}

/* These rows take many blocks of a GPU, and the basis of GMRES several panels. One column takes
 * another path there than two. A wrong sum would part the estimate from the residual. */
static void estimates_hold_on_a_larger_system(const fixture *f)
{
    enum { LONG_BASIS = 70, FEW = 8 };
    const int64_t side = f->backend == TV_BACKEND_CUDA && !small_sizes_only() ? 271 : 24;
    if (test_ranks() > 1)
        skip();
    for (int64_t columns = 1; columns <= 2; ++columns) {
        problem p = problem_create(f, penalty_matrix(f->type, side, 1), TV_PRECONDITIONER_NONE,
                                   columns, NULL);
        for (tv_method method = 0; method < METHODS; ++method) {
            const int64_t steps = method == TV_METHOD_GMRES ? LONG_BASIS : FEW;
            history h = {.column = columns - 1};
            problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
            assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
            assert_ok(tv_solver_set_tolerance(p.solver, 0));
            assert_ok(tv_solver_set_restart(p.solver, steps));
            assert_ok(tv_solver_set_max_iterations(p.solver, steps));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
            const tv_result result = result_of(&p, columns - 1);
            assert_true(result.residual < 0.7);
            assert_near(h.residuals[steps], result.residual, 1000 * epsilon_of(f->type));
        }
        problem_free(&p);
    }
}

/* BiCGStab gets there in half a step, and the basis of GMRES ends with its first vector. */
static void twice_the_identity_takes_one_iteration(const fixture *f)
{
    const value entries[] = {2, 0, 0, 0, 2, 0, 0, 0, 2}, b[] = {2, 0, 0, 2, 4, 6};
    for (tv_method method = 0; method < METHODS; ++method) {
        problem p = problem_create(f, dense_matrix(3, entries), TV_PRECONDITIONER_NONE, 2, b);
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_int_equal(iterations_to_converge(&p, 0), 1);
        assert_int_equal(iterations_to_converge(&p, 1), 1);
        problem_free(&p);
    }
}

static void more_columns_than_rows_and_none(const fixture *f)
{
    const value entries[] = {4, 1, 0, 1, 3, 1, 0, 1, 2};
    for (tv_method method = 0; method < METHODS; ++method)
        for (int k = 0; k < 3; ++k) {
            const int64_t rows = k == 0 ? 0 : 3, columns = k == 1 ? 0 : 5;
            problem p = problem_create(f, dense_matrix(rows, entries), TV_PRECONDITIONER_NONE,
                                       columns, NULL);
            problem_use(&p, method, TV_PRECONDITIONER_CHEBYSHEV);
            assert_ok(tv_solver_prepare(p.solver, columns));
            assert_ok(tv_solve(p.solver, p.b, p.x));
            if (columns > 0)
                assert_in_range(iterations_to_converge(&p, columns - 1), 0, rows);
            problem_free(&p);
        }
}

static int64_t iterations_when_scaled(const fixture *f, tv_method method, tv_preconditioner m,
                                      const long double scales[2])
{
    seed_random(5);
    value *b = random_values(f->type, ROWS);
    for (int i = 0; i < ROWS; ++i)
        b[i] *= scales[1];
    problem p = problem_create(f, matrix_for(method, f->type, SIDE, scales[0]),
                               TV_PRECONDITIONER_NONE, 1, b);
    problem_use(&p, method, m);
    assert_ok(tv_solve(p.solver, p.b, p.x));
    const int64_t iterations = iterations_to_converge(&p, 0);
    free(b);
    problem_free(&p);
    return iterations;
}

/* The scalars are the same on several ranks, so there one method stands for all. */
static void no_method_minds_the_scale(const fixture *f)
{
    const long double huge = is_single(f->type) ? 1e30L : 1e290L, tiny = 1 / huge;
    const long double scales[][2] = {{1, 1},    {huge, huge}, {tiny, tiny}, {1, huge},
                                     {1, tiny}, {huge, 1},    {-tiny, 1}};
    for (tv_method method = 0; method < (test_ranks() == 1 ? METHODS : TV_METHOD_CG + 1); ++method)
        for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m) {
            const int64_t plain = iterations_when_scaled(f, method, m, scales[0]);
            for (size_t k = 1; k < COUNT_OF(scales); ++k)
                assert_near(iterations_when_scaled(f, method, m, scales[k]), plain, 1);
        }
    assert_true(iterations_when_scaled(f, TV_METHOD_BICGSTAB, 0, scales[1]) > 0);
}

/* Without a tolerance they run far past convergence, where the recurrences are all rounding. */
static void no_method_believes_its_recurrence(const fixture *f)
{
    for (tv_method method = TV_METHOD_BICGSTAB; method < METHODS; ++method) {
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   2, NULL);
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_fill(tv_real(is_single(f->type) ? 1e5 : 1e12), p.x));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_true(iterations_to_converge(&p, 1) > 0);
        if (test_ranks() == 1) {
            assert_ok(tv_solver_set_tolerance(p.solver, 0));
            assert_ok(tv_solver_set_max_iterations(p.solver, 200));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
            const tv_result result = checked_result(&p, 1, TV_OUTCOME_MAX_ITERATIONS);
            assert_int_equal(result.iterations, 200);
            assert_true(result.residual <= 10 * epsilon_of(f->type));
            assert_ok(tv_solver_set_tolerance(p.solver, (double)epsilon_of(f->type) / 1000));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "this precision");
            checked_result(&p, 0, TV_OUTCOME_STAGNATED);
        }
        problem_free(&p);
    }
}

const test_case method_cases[] = {
    CASE(each_method_solves_each_column, ON_BOTH, FLOATING_TYPES),
    CASE(the_histories_are_those_of_the_textbook, ON_BOTH, FLOATING_TYPES),
    CASE(gmres_keeps_its_basis_orthogonal, ON_BOTH, FLOATING_TYPES),
    CASE(estimates_hold_on_a_larger_system, ON_BOTH, FLOATING_TYPES),
    CASE(twice_the_identity_takes_one_iteration, ON_BOTH, FLOATING_TYPES),
    CASE(more_columns_than_rows_and_none, ON_BOTH, DOUBLE_ONLY),
    CASE(no_method_minds_the_scale, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    CASE(no_method_believes_its_recurrence, ON_BOTH, REAL_TYPES),
    {NULL},
};
