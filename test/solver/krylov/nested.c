/* A solver as another's preconditioner, and the flexible forms of the methods. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 10, ROWS = SIDE * SIDE };

/* Gives `outer` an inner solver for `a`, which lives as long as it does. */
static tv_solver *nest(tv_solver *outer, tv_matrix *a, tv_method method, double tolerance,
                       int64_t iterations)
{
    tv_solver *inner = NULL;
    tv_precond *m = NULL;
    assert_ok(tv_solver_create(&inner, a, method, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_tolerance(inner, tolerance));
    assert_ok(tv_solver_set_max_iterations(inner, iterations));
    assert_ok(tv_precond_create_solver(&m, inner));
    assert_ok(tv_solver_use_precond(outer, m));
    tv_precond_free(m);
    tv_solver_free(inner);
    return inner;
}

/* With three columns, the first is zero. */
static void an_inner_solver_serves_each_method(const fixture *f)
{
    value *b = random_values(f->type, 3L * ROWS);
    for (int i = 0; i < ROWS; ++i)
        b[i] = 0;
    int combination = 0;
    for (tv_method outer = TV_METHOD_CG; outer <= TV_METHOD_GMRES; ++outer)
        for (tv_method inner = 0; inner < METHODS; ++inner)
            for (int has_tolerance = 0; has_tolerance <= 1; ++has_tolerance) {
                if (!is_sampled(f, ++combination))
                    continue;
                const bool hermitian = needs_hermitian(outer) || needs_hermitian(inner);
                const csr m = hermitian ? penalty_matrix(f->type, SIDE, 1)
                                        : convection_matrix(f->type, SIDE, 0, 1);
                const int64_t columns = (outer + inner + has_tolerance) % 2 ? 3 : 1;
                problem p =
                    problem_create(f, m, TV_PRECONDITIONER_NONE, columns, columns == 1 ? NULL : b);
                problem_use(&p, outer, TV_PRECONDITIONER_JACOBI);
                const int64_t alone = iterations_from_zero(&p);
                (void)nest(p.solver, p.a, inner, has_tolerance ? 0.05 : 0, has_tolerance ? 100 : 5);
                assert_in_range(iterations_from_zero(&p), 1, has_tolerance ? 8 : 2 * alone / 3);
                problem_free(&p);
            }
    free(b);
}

static void inner_solvers_nest_and_see_past_heavy_rows(const fixture *f)
{
    value x[ROWS];
    fill_smooth(f->type, SIDE, false, x);
    const csr m = penalty_matrix(f->type, SIDE, 1e20L);
    value *b = product_of(&m, 1, x);
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, 1, b);
    for (tv_method outer = TV_METHOD_CG; outer <= TV_METHOD_GMRES; ++outer) {
        problem_use(&p, outer, TV_PRECONDITIONER_NONE);
        (void)nest(nest(p.solver, p.a, TV_METHOD_CG, 0, 2), p.a, TV_METHOD_CG, 0, 3);
        (void)iterations_from_zero(&p);
        assert_near(largest_error(&p, 0, x), 0, 2000 * default_tolerance(f->type));
    }
    free(b);
    problem_free(&p);
}

static void alone_it_is_a_solve_from_zero(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 1, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    for (tv_method method = 0; method < METHODS; ++method) {
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_solver_set_tolerance(p.solver, 0));
        assert_ok(tv_solver_set_max_iterations(p.solver, 3));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "asked for");
        value *solved = all_rows(p.a, p.x);
        tv_precond *m = NULL;
        assert_ok(tv_precond_create_solver(&m, p.solver));
        assert_ok(tv_fill(tv_real(NAN), p.x));
        assert_ok(tv_precond_apply(m, p.b, p.x));
        assert_exactly(largest_error(&p, 1, solved), 0);

        assert_ok(tv_solver_set_max_iterations(p.solver, 4));
        assert_ok(tv_precond_apply(m, p.b, p.x));
        assert_true(largest_error(&p, 1, solved) > 0);
        assert_int_equal(result_of(&p, 1).iterations, 3);
        tv_precond_free(m);
        free(solved);
    }
    problem_free(&p);
}

typedef struct meddler {
    counted product;
    tv_solver *inner;
} meddler;

static tv_status apply_and_meddle(void *data, const tv_multivec *x, tv_multivec *y)
{
    meddler *m = data;
    assert_ok(tv_solver_prepare(m->inner, 1));
    return apply_counted(&m->product, x, y);
}

static void the_operator_may_use_the_inner_solver_too(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    meddler m = {{p.a}};
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_operator(&a, f->context, tv_matrix_layout(p.a), f->type,
                                        apply_and_meddle, &m));
    tv_solver_free(p.solver);
    assert_ok(tv_solver_create(&p.solver, a, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE));
    m.inner = nest(p.solver, p.a, TV_METHOD_CG, 1e-3, 100);
    assert_in_range(iterations_from_zero(&p), 1, 3);
    tv_matrix_free(a);
    problem_free(&p);
}

static tv_status fail_on_last_rank(void *data, const tv_multivec *x, tv_multivec *y)
{
    counted *c = data;
    assert_ok(tv_copy(x, y));
    return ++c->calls >= 4 && is_last_rank() ? TV_ERROR_FILE : TV_OK;
}

static void an_inner_fault_reaches_all_ranks(const fixture *f)
{
    problem p =
        problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    for (tv_method outer = TV_METHOD_CG; outer <= TV_METHOD_GMRES; ++outer)
        for (tv_method method = 0; method < METHODS; ++method) {
            counted c = {0};
            problem_use(&p, outer, TV_PRECONDITIONER_NONE);
            tv_solver *inner = nest(p.solver, p.a, method, 0, 3);
            assert_ok(tv_solver_set_preconditioner(inner, fail_on_last_rank, &c));
            assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_FILE, "preconditioner failed");
        }
    problem_free(&p);
}

static void circles_and_block_cg_are_refused(const fixture *f)
{
    problem p =
        problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    problem_use(&p, TV_METHOD_BLOCK_CG, TV_PRECONDITIONER_NONE);
    tv_solver *inner = nest(p.solver, p.a, TV_METHOD_CG, 0, 2);
    assert_refused(tv_solve(p.solver, p.b, p.x), "CG takes one that varies");
    tv_precond *m = NULL;
    assert_ok(tv_precond_create_solver(&m, p.solver));
    assert_refused(tv_solver_use_precond(p.solver, m), "its own preconditioner");
    assert_refused(tv_solver_use_precond(inner, m), "its own preconditioner");
    tv_precond_free(m);
    problem_free(&p);
}

const test_case nested_cases[] = {
    CASE(an_inner_solver_serves_each_method, ON_BOTH, FLOATING_TYPES),
    CASE(inner_solvers_nest_and_see_past_heavy_rows, ON_BOTH, FLOATING_TYPES),
    CASE(alone_it_is_a_solve_from_zero, ON_BOTH, FLOATING_TYPES),
    CASE(the_operator_may_use_the_inner_solver_too, ON_BOTH, DOUBLE_ONLY),
    CASE(an_inner_fault_reaches_all_ranks, ON_BOTH, DOUBLE_ONLY),
    CASE(circles_and_block_cg_are_refused, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
