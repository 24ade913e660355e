/* A solve that cannot succeed stops soon, keeps a good x, and names a remedy that helps. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 10, ROWS = SIDE * SIDE, SOON = 3000 };

/* The result of a column that has failed in any way, with the residual checked. */
static tv_result failed_result(const problem *p, int64_t column)
{
    const tv_outcome outcome = result_of(p, column).outcome;
    assert_int_not_equal(outcome, TV_OUTCOME_CONVERGED);
    return checked_result(p, column, outcome);
}

/* On a singular matrix the last bits decide the course of BiCGStab and GMRES, so these get the same
 * bits on every machine. */
static void pin_the_course(const fixture *f, tv_method method)
{
    assert_ok(tv_context_set_reproducible(f->context, !needs_hermitian(method)));
}

static void note_least(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)iteration;
    double *least = data;
    least[column] = fmin(least[column], residual);
}

/* No x has a residual below the share of b that is its mean. */
static void check_neumann(const fixture *f, problem *p, long double mean)
{
    double least[1] = {INFINITY};
    assert_ok(tv_solver_set_monitor(p->solver, note_least, least));
    assert_fails(tv_solve(p->solver, p->b, p->x), TV_ERROR_CONVERGENCE, "singular");
    const tv_result result = failed_result(p, 0);
    const double floor = (double)(mean / sqrtl(mean * mean + (is_complex(f->type) ? 2 : 1) / 3.0L));
    assert_in_range(result.iterations, 1, SOON);
    assert_no_worse(f, result.residual, 1);
    /* The marks halve the residual, and a smaller x is worth a factor of three. */
    assert_near(result.residual, 0, 6 * fmax(least[0], floor));
    assert_near(largest_error(p, 0, NULL), 0, 100);
}

/* The small mean is that of a b that was saved to a few digits. */
static void neumann_systems_end_near_their_best(const fixture *f)
{
    const long double means[] = {30 * default_tolerance(f->type), 0.05L, 1};
    int combination = 0;
    for (int turned = 0; turned <= 1; ++turned)
        for (size_t k = 0; k < COUNT_OF(means); ++k) {
            value b[ROWS];
            fill_with_mean(f->type, SIDE, turned, means[k], b);
            problem p = problem_create(f, neumann_matrix(f->type, SIDE, turned),
                                       TV_PRECONDITIONER_NONE, 1, b);
            for (tv_method method = 0; method < DISTINCT_METHODS; ++method)
                for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m) {
                    if (!is_sampled(f, ++combination))
                        continue;
                    pin_the_course(f, method);
                    problem_use(&p, method, m);
                    check_neumann(f, &p, means[k]);
                }
            problem_free(&p);
        }
}

/* In complex arithmetic the residual stands still here, and x grows only slowly. */
static void bicgstab_soon_gives_up_on_a_small_mean(const fixture *f)
{
    for (int seed = 1; seed <= 3; ++seed) {
        value b[ROWS];
        seed_random(seed);
        fill_with_mean(f->type, SIDE, true, 30 * default_tolerance(f->type), b);
        problem p =
            problem_create(f, neumann_matrix(f->type, SIDE, true), TV_PRECONDITIONER_NONE, 1, b);
        pin_the_course(f, TV_METHOD_BICGSTAB);
        problem_use(&p, TV_METHOD_BICGSTAB, TV_PRECONDITIONER_NONE);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "singular");
        assert_in_range(failed_result(&p, 0).iterations, 1, 5 * ROWS);
        problem_free(&p);
    }
}

/* The message advises to remove the mean, and the second column has none. The third is zero. */
static void a_column_without_a_solution_spares_the_others(const fixture *f)
{
    value b[3 * ROWS] = {0};
    fill_with_mean(f->type, SIDE, false, 0.05L, b);
    fill_with_mean(f->type, SIDE, false, 0, b + ROWS);
    problem p =
        problem_create(f, neumann_matrix(f->type, SIDE, false), TV_PRECONDITIONER_NONE, 3, b);
    for (tv_method method = 0; method < METHODS; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        pin_the_course(f, method);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "the mean of b");
        assert_true(failed_result(&p, 0).residual < 0.5);
        assert_true(iterations_to_converge(&p, 1) > 0);
        assert_int_equal(iterations_to_converge(&p, 2), 0);
        for (int64_t j = 0; j < 3; ++j)
            assert_near(largest_error(&p, j, NULL), 0, 100);
    }
    problem_free(&p);
}

/* Rounding makes an x near 1 / epsilon look like a solution, with a residual of 0. */
static void a_huge_x_is_no_solution(const fixture *f)
{
    const value entries[] = {1, 1, 1, 1}, b[] = {1, 2};
    problem p = problem_create(f, dense_matrix(2, entries), TV_PRECONDITIONER_NONE, 1, b);
    for (tv_method method = 0; method < METHODS; ++method)
        for (tv_preconditioner m = 0; m < PRECONDITIONERS; ++m) {
            problem_use(&p, method, m);
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "singular");
            assert_no_worse(f, failed_result(&p, 0).residual, 1);
            assert_near(largest_error(&p, 0, NULL), 0, 100);
        }
    problem_free(&p);
}

/* A second solve starts from the best of the first, and has nothing to gain. */
static void a_good_first_guess_is_not_lost(const fixture *f)
{
    value b[ROWS];
    fill_with_mean(f->type, SIDE, false, 0.01L, b);
    problem p =
        problem_create(f, neumann_matrix(f->type, SIDE, false), TV_PRECONDITIONER_NONE, 1, b);
    double residual = 1;
    for (int round = 0; round < 2 * (int)METHODS; ++round) {
        pin_the_course(f, round % METHODS);
        tv_solver_free(p.solver);
        assert_ok(tv_solver_create(&p.solver, p.a, round % METHODS, TV_PRECONDITIONER_JACOBI));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "singular");
        const tv_result result = failed_result(&p, 0);
        assert_no_worse(f, result.residual, residual);
        assert_near(largest_error(&p, 0, NULL), 0, 100);
        residual = result.residual;
    }
    problem_free(&p);
}

static void cg_gives_up_on_a_matrix_that_is_not_hermitian(const fixture *f)
{
    problem p =
        problem_create(f, convection_matrix(f->type, SIDE, 0, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    const tv_method methods[] = {TV_METHOD_CG, TV_METHOD_BLOCK_CG};
    for (size_t k = 0; k < COUNT_OF(methods); ++k) {
        problem_use(&p, methods[k], TV_PRECONDITIONER_JACOBI);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "use BiCGStab or GMRES");
        for (int64_t j = 0; j < 2; ++j) {
            const tv_result result = checked_result(&p, j, TV_OUTCOME_DIVERGED);
            assert_in_range(result.iterations, 1, 200);
            assert_no_worse(f, result.residual, 1);
        }
    }
    for (tv_method advised = TV_METHOD_BICGSTAB; advised <= TV_METHOD_GMRES; ++advised) {
        problem_use(&p, advised, TV_PRECONDITIONER_JACOBI);
        (void)iterations_from_zero(&p);
    }
    problem_free(&p);
}

static void check_remedy(const fixture *f, csr m, const value *b, tv_method method,
                         const char *words)
{
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, b);
    problem_use(&p, method, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_restart(p.solver, 2));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, words);
    problem_use(&p, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE);
    (void)iterations_from_zero(&p);
    problem_free(&p);
}

static void gmres_helps_where_it_is_advised(const fixture *f)
{
    const value cycle[] = {0, 0, 1, 1, 0, 0, 0, 1, 0}, first[] = {1, 0, 0};
    const value indefinite[] = {1, 0, 0, -1}, ones[] = {1, 1};
    check_remedy(f, dense_matrix(2, indefinite), ones, TV_METHOD_CG, "use MINRES or GMRES");
    check_remedy(f, dense_matrix(2, indefinite), ones, TV_METHOD_BLOCK_CG, "GMRES");
    check_remedy(f, dense_matrix(3, cycle), first, TV_METHOD_BICGSTAB, "GMRES can get past");
    check_remedy(f, dense_matrix(3, cycle), first, TV_METHOD_GMRES, "a longer restart");
}

static void a_higher_tolerance_helps_where_it_is_advised(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 1, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    for (tv_method method = 0; method < METHODS; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_solver_set_tolerance(p.solver, (double)epsilon_of(f->type) / 100));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "raise the tolerance");
        assert_ok(tv_solver_set_tolerance(p.solver, 2 * failed_result(&p, 0).residual));
        assert_ok(tv_fill(tv_real(0), p.x));
        assert_ok(tv_solve(p.solver, p.b, p.x));
    }
    problem_free(&p);
}

/* The solution is large from the start, which must not be taken for a drift along a null vector. */
static void more_iterations_help_where_they_are_advised(const fixture *f)
{
    const long double penalty = sqrtl(epsilon_of(f->type)) / 4;
    value x[ROWS], guess[ROWS];
    fill_smooth(f->type, SIDE, true, x);
    for (int i = 0; i < ROWS; ++i) {
        guess[i] = rounded_to(f->type, turn_of(f->type, i) / penalty);
        x[i] += guess[i];
    }
    const csr m = penalty_matrix(f->type, SIDE, penalty);
    value *b = product_of(&m, 1, x);
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, b);
    problem_use(&p, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE);
    tv_multivec_free(p.x);
    p.x = own_rows(f, p.a, 1, guess);
    assert_ok(tv_solver_set_max_iterations(p.solver, 1));
    double residual = 1;
    for (int round = 0; round < 4; ++round) {
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "more iterations");
        assert_true(result_of(&p, 0).residual < residual);
        residual = result_of(&p, 0).residual;
    }
    free(b);
    problem_free(&p);
}

const test_case recovery_cases[] = {
    CASE(neumann_systems_end_near_their_best, ON_BOTH, FLOATING_TYPES),
    CASE(bicgstab_soon_gives_up_on_a_small_mean, ON_HOST, 1 << TV_CDOUBLE),
    CASE(a_column_without_a_solution_spares_the_others, ON_BOTH, FLOATING_TYPES),
    CASE(a_huge_x_is_no_solution, ON_BOTH, FLOATING_TYPES),
    CASE(a_good_first_guess_is_not_lost, ON_BOTH, FLOATING_TYPES),
    CASE(cg_gives_up_on_a_matrix_that_is_not_hermitian, ON_BOTH, FLOATING_TYPES),
    CASE(gmres_helps_where_it_is_advised, ON_BOTH, FLOATING_TYPES),
    CASE(a_higher_tolerance_helps_where_it_is_advised, ON_BOTH, FLOATING_TYPES),
    CASE(more_iterations_help_where_they_are_advised, ON_BOTH, 1 << TV_DOUBLE | 1 << TV_CDOUBLE),
    {NULL},
};
