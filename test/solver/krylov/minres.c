/* What is particular to MINRES. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 8, ROWS = SIDE * SIDE, STEPS = 12 };

/* Every third row of a definite matrix gets the negative of its diagonal entry, which is its last.
 */
static csr mixed_signs(tv_type type)
{
    const csr m = grid_matrix(type, SIDE, 1, 1);
    for (int64_t i = 0; i < ROWS; i += 3)
        m.values[m.row_starts[i + 1] - 1] *= -1;
    return m;
}

static void history_of(problem *p, tv_method method, history *h)
{
    problem_use(p, method, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_monitor(p->solver, record_history, h));
    assert_ok(tv_solver_set_tolerance(p->solver, 0));
    assert_ok(tv_solver_set_max_iterations(p->solver, STEPS));
    assert_fails(tv_solve(p->solver, p->b, p->x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
}

/* Without a preconditioner both minimise the same norm. */
static void its_history_is_that_of_gmres(const fixture *f)
{
    problem p = problem_create(f, mixed_signs(f->type), TV_PRECONDITIONER_NONE, 1, NULL);
    history gmres = {0}, minres = {0};
    history_of(&p, TV_METHOD_GMRES, &gmres);
    history_of(&p, TV_METHOD_MINRES, &minres);
    const long double margin = sqrtl(epsilon_of(f->type));
    assert_int_equal(minres.count, STEPS + 1);
    for (int k = 0; k <= STEPS; ++k)
        assert_near(minres.residuals[k] / gmres.residuals[k], 1, margin);
    assert_near(checked_result(&p, 0, TV_OUTCOME_MAX_ITERATIONS).residual / gmres.residuals[STEPS],
                1, margin);
    problem_free(&p);
}

/* The estimate is that of |r| although M's norm is minimised, so no restart is needed. */
static void jacobi_serves_whatever_its_signs(const fixture *f)
{
    problem p = problem_create(f, mixed_signs(f->type), TV_PRECONDITIONER_NONE, 2, NULL);
    problem_use(&p, TV_METHOD_MINRES, TV_PRECONDITIONER_JACOBI);
    history h = {.column = 1};
    assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-3));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    const tv_result result = checked_result(&p, 1, TV_OUTCOME_CONVERGED);
    assert_in_range(result.iterations, 5, 40);
    assert_near(h.residuals[result.iterations] / result.residual, 1, 1e-2);
    problem_free(&p);
}

/* CG breaks down at once on each. The first step of MINRES gains nothing. */
static void a_saddle_point_takes_two_iterations(const fixture *f)
{
    const value matrices[][4] = {{0, 1, 1, 0}, {1, 0, 0, -1}}, b[][2] = {{1, 0}, {1, 1}};
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p =
            problem_create(f, dense_matrix(2, matrices[k]), TV_PRECONDITIONER_NONE, 1, b[k]);
        problem_use(&p, TV_METHOD_MINRES, TV_PRECONDITIONER_NONE);
        assert_int_equal(iterations_from_zero(&p), 2);
        problem_free(&p);
    }
}

static void unsuitable_preconditioners_are_named(const fixture *f)
{
    problem p = problem_create(f, mixed_signs(f->type), TV_PRECONDITIONER_NONE, 1, NULL);
    counted indefinite = {p.a};
    problem_use(&p, TV_METHOD_MINRES, TV_PRECONDITIONER_NONE);
    assert_ok(tv_solver_set_preconditioner(p.solver, apply_counted, &indefinite));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE,
                 "the preconditioner is indefinite");
    assert_no_worse(f, checked_result(&p, 0, TV_OUTCOME_BREAKDOWN).residual, 1);

    tv_precond *varying = NULL;
    assert_ok(
        tv_precond_create_function(&varying, p.a, apply_counted, &indefinite, TV_TRAIT_VARIABLE));
    assert_ok(tv_solver_use_precond(p.solver, varying));
    assert_refused(tv_solve(p.solver, p.b, p.x), "flexible GMRES");
    tv_precond_free(varying);
    problem_free(&p);
}

const test_case minres_cases[] = {
    CASE(its_history_is_that_of_gmres, ON_BOTH, FLOATING_TYPES),
    CASE(jacobi_serves_whatever_its_signs, ON_BOTH, FLOATING_TYPES),
    CASE(a_saddle_point_takes_two_iterations, ON_BOTH, REAL_TYPES),
    CASE(unsuitable_preconditioners_are_named, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
