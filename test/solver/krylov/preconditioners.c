/* Preconditioners as objects: applied alone, recorded, shared, and as smoothers. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

enum { SIDE = 7, ROWS = SIDE * SIDE };

static problem easy_problem(const fixture *f, int64_t columns)
{
    return problem_create(f, grid_matrix(f->type, SIDE, 2, 1), TV_PRECONDITIONER_NONE, columns,
                          NULL);
}

static tv_precond *precond_of(const problem *p, tv_preconditioner kind)
{
    tv_precond *m = NULL;
    assert_ok(tv_precond_create(&m, p->a, kind));
    return m;
}

static value diagonal_of(const csr *m, int64_t row)
{
    return m->values[m->row_starts[row + 1] - 1];
}

static void assert_x_is_jacobi_of_b(const problem *p)
{
    value expected[2 * ROWS];
    for (int k = 0; k < 2 * ROWS; ++k)
        expected[k] = p->whole_b[k] / diagonal_of(&p->m, k % ROWS);
    for (int64_t j = 0; j < 2; ++j)
        assert_near(largest_error(p, j, expected), 0, 4 * epsilon_of(tv_matrix_type(p->a)));
}

/* |b - A x| / |b| in the last column. */
static long double residual_of(const problem *p)
{
    value *x = all_rows(p->a, p->x), *product = product_of(&p->m, p->columns, x);
    long double r_square = 0, b_square = 0;
    for (int64_t k = (p->columns - 1) * ROWS; k < p->columns * ROWS; ++k) {
        r_square += powl(cabsl(p->whole_b[k] - product[k]), 2);
        b_square += powl(cabsl(p->whole_b[k]), 2);
    }
    free(x);
    free(product);
    return sqrtl(r_square / b_square);
}

static void each_kind_applies_alone_and_follows_new_values(const fixture *f)
{
    problem p = easy_problem(f, 2);
    tv_precond *none = precond_of(&p, TV_PRECONDITIONER_NONE);
    tv_precond *jacobi = precond_of(&p, TV_PRECONDITIONER_JACOBI);
    tv_precond *chebyshev = precond_of(&p, TV_PRECONDITIONER_CHEBYSHEV);
    for (int round = 0; round < 2; ++round) {
        assert_ok(tv_precond_apply(none, p.b, p.x));
        assert_exactly(largest_error(&p, 1, p.whole_b), 0);
        assert_ok(tv_precond_apply(jacobi, p.b, p.x));
        assert_x_is_jacobi_of_b(&p);
        assert_ok(tv_precond_apply(chebyshev, p.b, p.x));
        assert_near(residual_of(&p), 0, 0.35);
        problem_set_values(&p, grid_matrix(f->type, SIDE, 1, -5));
    }
    problem_free(&p);
    tv_precond_free(none);
    tv_precond_free(jacobi);
    tv_precond_free(chebyshev);
}

/* The graph outlives the room that it was recorded with, and the preconditioner too. */
static void an_application_can_be_recorded(const fixture *f)
{
    if (test_ranks() > 1)
        skip();
    for (tv_preconditioner kind = 0; kind < PRECONDITIONERS; ++kind) {
        problem p = easy_problem(f, 2);
        tv_precond *m = precond_of(&p, kind);
        tv_graph *graph = NULL;
        assert_ok(tv_precond_apply(m, p.b, p.x));
        assert_ok(tv_precond_smooth(m, p.b, p.x, 0.125, 2));
        value *direct = all_rows(p.a, p.x);
        assert_ok(tv_fill(tv_real(0), p.x));

        assert_ok(tv_graph_begin(f->context));
        assert_ok(tv_precond_apply(m, p.b, p.x));
        assert_ok(tv_precond_smooth(m, p.b, p.x, 0.125, 2));
        assert_ok(tv_graph_end(&graph, f->context));
        assert_exactly(largest_error(&p, 1, NULL), 0);
        assert_ok(tv_precond_update(m, 5));
        tv_precond_free(m);
        assert_ok(tv_graph_replay(graph));
        assert_exactly(largest_error(&p, 1, direct), 0);
        tv_graph_free(graph);
        free(direct);
        problem_free(&p);
    }
}

static void an_update_cannot_be_recorded(const fixture *f)
{
    problem p = easy_problem(f, 2);
    tv_precond *m = precond_of(&p, TV_PRECONDITIONER_JACOBI);
    tv_graph *graph = NULL;
    problem_set_values(&p, grid_matrix(f->type, SIDE, 1, 3));
    assert_ok(tv_graph_begin(f->context));
    assert_fails(tv_precond_apply(m, p.b, p.x), TV_ERROR_RECORDING, "tv_precond_apply");
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_precond_apply(m, p.b, p.x));
    assert_x_is_jacobi_of_b(&p);
    tv_graph_free(graph);
    tv_precond_free(m);
    problem_free(&p);
}

static void smoothing_is_the_textbook_iteration(const fixture *f)
{
    enum { SWEEPS = 3 };
    problem p = easy_problem(f, 2);
    tv_precond *m = precond_of(&p, TV_PRECONDITIONER_JACOBI);
    value x[2 * ROWS] = {0};
    for (int sweep = 0; sweep < SWEEPS; ++sweep) {
        value *product = product_of(&p.m, 2, x);
        for (int k = 0; k < 2 * ROWS; ++k)
            x[k] += 0.75L * (p.whole_b[k] - product[k]) / diagonal_of(&p.m, k % ROWS);
        free(product);
    }
    assert_ok(tv_precond_smooth(m, p.b, p.x, 0.75, SWEEPS));
    assert_ok(tv_precond_smooth(m, p.b, p.x, 0.75, 0));
    for (int64_t j = 0; j < 2; ++j)
        assert_near(largest_error(&p, j, x), 0, 10 * epsilon_of(f->type));
    tv_precond_free(m);

    m = precond_of(&p, TV_PRECONDITIONER_CHEBYSHEV);
    assert_ok(tv_precond_smooth(m, p.b, p.x, 1, 8));
    assert_near(residual_of(&p), 0, 1e-4);
    tv_precond_free(m);
    problem_free(&p);
}

/* Each solver must give the bits that it gives with a preconditioner of its own, although another
 * has brought the shared one up to date, and has widened it. */
static void solvers_share_a_preconditioner(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        const tv_preconditioner kind =
            method == TV_METHOD_GMRES ? TV_PRECONDITIONER_JACOBI : TV_PRECONDITIONER_CHEBYSHEV;
        problem p = easy_problem(f, 1);
        tv_solver *other = NULL;
        assert_ok(tv_solver_create(&other, p.a, TV_METHOD_CG, kind));
        problem_use(&p, method, TV_PRECONDITIONER_NONE);
        tv_precond *own = tv_solver_precond(p.solver);
        assert_ok(tv_solver_use_precond(p.solver, tv_solver_precond(other)));
        assert_ptr_equal(tv_solver_precond(p.solver), tv_solver_precond(other));
        (void)iterations_from_zero(&p);

        problem_set_values(&p, grid_matrix(f->type, SIDE, 0.5L, 3));
        assert_ok(tv_solver_prepare(other, 3));
        tv_solver_free(other);
        const int64_t iterations = iterations_from_zero(&p);
        value *shared = all_rows(p.a, p.x);
        assert_ok(tv_solver_use_precond(p.solver, NULL));
        assert_ptr_equal(tv_solver_precond(p.solver), own);
        assert_true(iterations_from_zero(&p) > iterations);
        problem_use(&p, method, kind);
        assert_int_equal(iterations_from_zero(&p), iterations);
        assert_exactly(largest_error(&p, 0, shared), 0);
        free(shared);
        problem_free(&p);
    }
}

/* The operator has no diagonal, but a stored matrix near it has. */
static void a_preconditioner_may_come_from_another_matrix(const fixture *f)
{
    problem p =
        problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 2, NULL);
    csr near = penalty_matrix(f->type, SIDE, 1.25L);
    counted product = {p.a};
    tv_matrix *a = NULL, *stored = matrix_of(f, &near, 0);
    tv_precond *m = NULL;
    assert_ok(tv_matrix_create_operator(&a, f->context, tv_matrix_layout(p.a), f->type,
                                        apply_counted, &product));
    assert_ok(tv_precond_create(&m, stored, TV_PRECONDITIONER_CHEBYSHEV));
    tv_matrix_free(stored);
    for (tv_method method = 0; method < METHODS; ++method) {
        tv_solver_free(p.solver);
        assert_ok(tv_solver_create(&p.solver, a, method, TV_PRECONDITIONER_NONE));
        const int64_t without = iterations_from_zero(&p);
        assert_ok(tv_solver_use_precond(p.solver, m));
        assert_in_range(iterations_from_zero(&p), 1, 2 * without / 3);
    }
    tv_precond_free(m);
    tv_matrix_free(a);
    csr_free(&near);
    problem_free(&p);
}

static void assert_does_not_fit(const problem *p, const fixture *f, int64_t side, const char *words)
{
    problem other =
        problem_create(f, grid_matrix(f->type, side, 2, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    const tv_status status = tv_solver_use_precond(p->solver, tv_solver_precond(other.solver));
    assert_refused(tv_comm_agree(test_comm(), status), words);
    assert_ok(tv_solver_use_precond(p->solver, NULL));
    problem_free(&other);
}

static void what_does_not_fit_is_refused(const fixture *f)
{
    problem p = easy_problem(f, 2);
    fixture other = *f;
    assert_does_not_fit(&p, &other, SIDE + 3, "rows on this rank");
    other.type = TV_FLOAT;
    assert_does_not_fit(&p, &other, SIDE, "is for float");
    assert_ok(tv_context_create(&other.context, TV_BACKEND_HOST, 0));
    assert_does_not_fit(&p, &other, SIDE, "another context");
    tv_context_free(other.context);

    tv_precond *m = precond_of(&p, TV_PRECONDITIONER_JACOBI), *none = NULL;
    assert_refused(tv_precond_apply(m, p.b, is_last_rank() ? p.b : p.x), "overlap");
    assert_refused(tv_precond_smooth(m, is_last_rank() ? NULL : p.b, p.x, 1, 1), "b is NULL");
    assert_refused(tv_precond_smooth(m, p.b, p.x, 1, -1), "-1");
    assert_refused(tv_precond_update(m, is_last_rank() ? -3 : 1), "-3");
    assert_refused(tv_precond_create(is_last_rank() ? NULL : &none, p.a, 0), "m is NULL");
    assert_refused(tv_precond_create_function(&none, p.a, apply_counted, NULL, 64), "64");
    assert_refused(
        tv_precond_create_function(&none, p.a, is_last_rank() ? NULL : apply_counted, NULL, 0),
        "apply is NULL");
    assert_null(none);
    assert_exactly(largest_error(&p, 0, NULL), 0);
    if (test_ranks() > 1) {
        tv_precond *chebyshev = precond_of(&p, TV_PRECONDITIONER_CHEBYSHEV);
        assert_ok(tv_solver_use_precond(p.solver, is_last_rank() ? m : chebyshev));
        assert_refused(tv_solve(p.solver, p.b, p.x), "the kind of preconditioner");
        assert_refused(tv_precond_smooth(m, p.b, p.x, 1, test_rank()), "number of sweeps");
        tv_precond_free(chebyshev);
    }
    tv_precond_free(m);
    problem_free(&p);
}

static void a_rectangular_matrix_is_refused(const fixture *f)
{
    tv_layout *rows = uneven_layout(6), *columns = uneven_layout(9);
    const int64_t starts[7] = {0};
    tv_matrix *a = NULL;
    tv_solver *solver = NULL;
    tv_precond *m = NULL;
    assert_ok(tv_matrix_import_as(&a, f->context, rows, columns, TV_ON_HOST, sizeof *starts, starts,
                                  sizeof *starts, NULL, f->type, NULL, 0));
    assert_fails(tv_solver_create(&solver, a, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE),
                 TV_ERROR_MATRIX, "6 x 9, but must be square");
    assert_fails(tv_precond_create(&m, a, TV_PRECONDITIONER_JACOBI), TV_ERROR_MATRIX, "square");
    assert_fails(tv_precond_create_function(&m, a, apply_counted, NULL, 0), TV_ERROR_MATRIX,
                 "square");
    assert_true(!solver && !m);
    tv_matrix_free(a);
    tv_layout_free(rows);
    tv_layout_free(columns);
}

const test_case precond_cases[] = {
    CASE(each_kind_applies_alone_and_follows_new_values, ON_BOTH, FLOATING_TYPES),
    CASE(an_application_can_be_recorded, ON_BOTH, FLOATING_TYPES),
    CASE(an_update_cannot_be_recorded, ON_BOTH, DOUBLE_ONLY),
    CASE(smoothing_is_the_textbook_iteration, ON_BOTH, FLOATING_TYPES),
    CASE(solvers_share_a_preconditioner, ON_BOTH, FLOATING_TYPES),
    CASE(a_preconditioner_may_come_from_another_matrix, ON_BOTH, FLOATING_TYPES),
    CASE(what_does_not_fit_is_refused, ON_BOTH, DOUBLE_ONLY),
    CASE(a_rectangular_matrix_is_refused, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
