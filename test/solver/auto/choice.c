/* The automatic choice of a method and a preconditioner. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/solver/auto/topics.h"

/* A grid of this side is just too large to count as tiny. */
enum { SIDE = 80 };

static problem automatic(const fixture *f, const csr *m, int64_t columns)
{
    return posed(f, m, (recipe){TV_METHOD_AUTO, columns}, TV_PRECONDITIONER_AUTO);
}

static tv_attempt attempt_of(const problem *p, int number)
{
    tv_attempt attempt;
    assert_ok(tv_solver_attempt(p->solver, number, &attempt));
    return attempt;
}

/* Such as "cg+jacobi gmres+lu". */
static void assert_tried(const problem *p, const char *expected)
{
    char tried[256] = "";
    for (int k = 0; k < tv_solver_attempts(p->solver); ++k) {
        const tv_attempt a = attempt_of(p, k);
        const size_t used = strlen(tried);
        (void)snprintf(tried + used, sizeof tried - used, "%s%s+%s", k > 0 ? " " : "",
                       tv_method_name(a.method), tv_preconditioner_name(a.preconditioner));
        assert_true(a.reason[0] != '\0' && a.ending[0] != '\0');
    }
    assert_string_equal(tried, expected);
}

static tv_status solve_from_zero(const problem *p)
{
    assert_ok(tv_fill(tv_real(0), p->x));
    return tv_solve(p->solver, p->b, p->x);
}

static tv_result result_of(const problem *p)
{
    tv_result result;
    assert_ok(tv_solver_result(p->solver, 0, &result));
    return result;
}

/* Frees m. */
static void check_choice(const fixture *f, csr m, const char *expected)
{
    problem p = automatic(f, &m, 1);
    assert_in_range(iterations_from_zero(&p), 1, 60);
    assert_tried(&p, expected);
    assert_int_equal(attempt_of(&p, 0).status, TV_OK);
    problem_free(&p);
    csr_free(&m);
}

static void it_starts_with_what_suits_the_matrix(const fixture *f)
{
    const long double flux = is_complex(f->type) ? 1e-4L : 0;
    check_choice(f, grid_matrix(f->type, (grid){2, SIDE, .flux = flux}), "cg+amg");
    check_choice(f, grid_matrix(f->type, (grid){2, SIDE, .shift = 1, .factor = -1}), "cg+jacobi");
    if (TV_HAVE_SUPERLU)
        check_choice(f, shuffled_matrix(f->type, 10), "gmres+lu");
}

static void convection_gets_bicgstab(const fixture *f)
{
    check_choice(f, grid_matrix(f->type, (grid){2, SIDE, .wind = 1}), "bicgstab+amg");
    check_choice(f, grid_matrix(f->type, (grid){2, SIDE, .wind = 1, .shift = 2}),
                 "bicgstab+jacobi");
}

static void a_diagonal_of_both_signs_gets_minres(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, SIDE, .shift = 4});
    for (int64_t i = 0; i < m.rows; i += 3)
        for (int64_t k = m.row_starts[i]; k < m.row_starts[i + 1]; ++k)
            if (m.indices[k] == i)
                m.values[k] = -m.values[k];
    check_choice(f, m, "minres+jacobi");
}

static void symmetry_is_judged_up_to_rounding(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 8});
    m.values[1] *= 1 + epsilon_of(f->type);
    check_choice(f, m, "cg+jacobi");

    /* Penalties must not hide the wind. */
    m = grid_matrix(f->type, (grid){2, 8, PENALTY, .wind = 1});
    problem p = automatic(f, &m, 1);
    assert_ok(solve_from_zero(&p));
    assert_int_not_equal(attempt_of(&p, 0).method, TV_METHOD_CG);
    problem_free(&p);
    csr_free(&m);
}

static void count_in_turn(void *data, int64_t column, int64_t iteration, double residual)
{
    int64_t *counts = data;
    assert_int_equal(iteration, counts[column]++);
    assert_true(residual >= 0);
}

/* Its diagonal is positive, but it is far from definite. */
static csr wave_matrix(tv_type type)
{
    return grid_matrix(type, (grid){2, 40, .shift = -1.7L});
}

static void it_moves_on_and_remembers(const fixture *f)
{
    need_superlu();
    csr m = wave_matrix(f->type);
    problem p = automatic(f, &m, 2);
    int64_t counts[2] = {0};
    assert_ok(tv_solver_set_monitor(p.solver, count_in_turn, counts));
    assert_ok(tv_solver_prepare(p.solver, 2));
    assert_in_range(iterations_from_zero(&p), 30, 250);
    assert_tried(&p, "cg+jacobi gmres+lu");
    assert_int_equal(counts[0], result_of(&p).iterations + 1);
    assert_int_equal(attempt_of(&p, 0).status, TV_ERROR_CONVERGENCE);
    assert_string_equal(attempt_of(&p, 0).ending, "was too slow");
    assert_true(attempt_of(&p, 0).residual <= 1);
    assert_in_range(attempt_of(&p, 1).iterations, 1, 3);

    assert_ok(tv_solver_set_monitor(p.solver, NULL, NULL));
    problem_set_values(&p, &m);
    assert_in_range(iterations_from_zero(&p), 1, 3);
    assert_tried(&p, "gmres+lu");
    problem_free(&p);
    csr_free(&m);
}

static void new_values_may_need_another_choice(const fixture *f)
{
    need_superlu();
    csr m[] = {grid_matrix(f->type, (grid){1, 20}), grid_matrix(f->type, (grid){1, 20})};
    for (int64_t k = 0; k < m[1].row_starts[20]; ++k)
        if (m[1].values[k] == 2)
            m[1].values[k] = 0;
    problem p = automatic(f, &m[0], 1);
    (void)iterations_from_zero(&p);
    problem_set_values(&p, &m[1]);
    (void)iterations_from_zero(&p);
    assert_tried(&p, "cg+jacobi gmres+lu");
    assert_int_equal(attempt_of(&p, 0).status, TV_ERROR_MATRIX);
    assert_non_null(strstr(attempt_of(&p, 0).ending, "diagonal"));
    problem_free(&p);
    csr_free(&m[0]);
    csr_free(&m[1]);
}

static void the_callers_choices_stand(const fixture *f)
{
    csr m = wave_matrix(f->type);
    problem p = posed(f, &m, (recipe){TV_METHOD_BICGSTAB}, TV_PRECONDITIONER_AUTO);
    if (TV_HAVE_SUPERLU) {
        (void)iterations_from_zero(&p);
        assert_tried(&p, "bicgstab+jacobi bicgstab+lu");
    }
    tv_precond *none = NULL;
    assert_ok(tv_precond_create(&none, p.a, TV_PRECONDITIONER_NONE));
    assert_ok(tv_solver_use_precond(p.solver, none));
    assert_ok(tv_solver_set_max_iterations(p.solver, 300));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "");
    assert_tried(&p, "bicgstab+none");
    assert_ptr_equal(tv_solver_precond(p.solver), none);
    tv_precond_free(none);
    problem_free(&p);

    p = posed(f, &m, (recipe){TV_METHOD_AUTO}, TV_PRECONDITIONER_JACOBI);
    assert_true(iterations_from_zero(&p) > 300);
    assert_tried(&p, "cg+jacobi");
    assert_refused(tv_precond_create(&none, p.a, TV_PRECONDITIONER_AUTO), "tv_solver_create");
    problem_free(&p);
    csr_free(&m);
}

static void stop_at_ten(void *solver, int64_t column, int64_t iteration, double residual)
{
    if (column == 0 && iteration == 10 && residual > 0)
        assert_ok(tv_solver_stop(solver));
}

static void limits_hold_for_the_whole_solve(const fixture *f)
{
    csr m = wave_matrix(f->type);
    problem p = automatic(f, &m, 1);
    assert_int_equal(tv_solver_attempts(p.solver), 0);
    assert_ok(tv_solver_set_max_iterations(p.solver, 20));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "maximum of iterations");
    assert_int_equal(result_of(&p).iterations, 20);
    assert_tried(&p, "cg+jacobi");

    assert_ok(tv_solver_set_max_iterations(p.solver, 400));
    assert_ok(tv_solver_set_monitor(p.solver, stop_at_ten, p.solver));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "stopped");
    assert_tried(&p, "cg+jacobi");

    assert_ok(tv_solver_set_monitor(p.solver, NULL, NULL));
    assert_ok(tv_solver_set_tolerance(p.solver, 0));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "ran the 400 iterations");
    assert_tried(&p, "cg+jacobi");
    assert_refused(tv_solver_attempt(p.solver, 1, &(tv_attempt){0}), "attempts");
    problem_free(&p);
    csr_free(&m);
}

static void a_singular_system_is_solved_or_called_so(const fixture *f)
{
    csr m = singular_matrix(f->type, 6);
    problem p = automatic(f, &m, 1);
    (void)iterations_from_zero(&p);
    p.whole_b[0] += 1;
    tv_multivec_free(p.b);
    p.b = own_rows(&p, 1, p.whole_b);
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "singular");
    assert_non_null(strstr(tv_last_error(), "; it tried "));
    assert_true(result_of(&p).residual > 1e-3 && result_of(&p).residual < 1);
    problem_free(&p);
    csr_free(&m);
}

/* The last shift is too small for the null space's own check to see. */
static void zero_row_sums_bring_a_null_space(const fixture *f)
{
    const grid g = {2, SIDE, FREE, .jump = is_single(f->type) ? 0 : 1e6L};
    csr m = grid_matrix(f->type, g);
    problem p = automatic(f, &m, 2);
    assert_in_range(iterations_from_zero(&p), 1, 30);
    assert_tried(&p, "cg+amg");
    assert_non_null(strstr(attempt_of(&p, 0).reason, "null space"));

    assert_ok(tv_fill(tv_real(0), p.x));
    tv_multivec *b = own_rows(&p, 2, p.whole_b);
    assert_ok(tv_fill(tv_real(is_single(f->type) ? 0.01 : 1), b));
    assert_ok(tv_axpby(tv_real(1), p.b, tv_real(1), b));
    assert_fails(tv_solve(p.solver, b, p.x), TV_ERROR_CONVERGENCE, "singular");
    assert_tried(&p, "cg+amg");
    assert_int_equal(result_of(&p).outcome, TV_OUTCOME_STAGNATED);
    assert_true(result_of(&p).residual > (is_single(f->type) ? 1e-5 : 1e-8));

    assert_ok(tv_solver_set_constant_null_space(p.solver));
    assert_ok(tv_solve(p.solver, b, p.x));
    assert_ok(tv_solver_set_null_space(p.solver, NULL));
    (void)iterations_from_zero(&p);
    assert_ok(tv_matrix_add_to_diagonal(p.a, tv_real(4e-5), NULL));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    assert_null(strstr(attempt_of(&p, 0).reason, "null space"));
    tv_multivec_free(b);
    problem_free(&p);
    csr_free(&m);
}

static void a_tolerance_below_rounding_ends_it(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 10});
    problem p = automatic(f, &m, 1);
    assert_ok(tv_solver_set_tolerance(p.solver, (double)epsilon_of(f->type) / 100));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "raise the tolerance");
    assert_in_range(tv_solver_attempts(p.solver), 1, 2);

    double b_norm = 0;
    float single_b_norm = 0;
    assert_ok(is_single(f->type) ? tv_global_nrm2(test_comm(), p.b, &single_b_norm)
                                 : tv_global_nrm2(test_comm(), p.b, &b_norm));
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-30));
    assert_ok(tv_solver_set_absolute_tolerance(p.solver, 2e-20 * (b_norm + single_b_norm)));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "did not converge");
    assert_non_null(strstr(tv_last_error(), "(tolerance 2e-20)"));
    problem_free(&p);
    csr_free(&m);
}

/* The factors of this grid would not be quick, so the last attempt leaves no work space. */
static void a_failure_is_explained_after_an_attempt_is_passed_over(const fixture *f)
{
    need_superlu();
    if (test_ranks() > 1)
        skip();
    csr m = grid_matrix(f->type, (grid){3, 32});
    problem p = automatic(f, &m, 1);
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-17));
    assert_fails(solve_from_zero(&p), TV_ERROR_CONVERGENCE, "(tolerance 1e-17)");
    assert_tried(&p, "cg+amg gmres+lu");
    assert_int_equal(attempt_of(&p, 1).status, TV_ERROR_MATRIX);
    problem_free(&p);
    csr_free(&m);
}

static void multigrid_keeps_its_options(const fixture *f)
{
    enum { NODES_ALONG = 32 };
    csr m = elasticity_matrix(f->type, 2, NODES_ALONG);
    double *coordinates = elasticity_coordinates(2, NODES_ALONG);
    problem p = posed(f, &m, (recipe){TV_METHOD_AUTO, .node_rows = 2}, TV_PRECONDITIONER_AUTO);
    p.amg = tv_solver_precond(p.solver);
    give_coordinates(&p, 2, coordinates);
    assert_in_range(iterations_from_zero(&p), 1, 25);
    assert_tried(&p, "cg+amg");
    assert_ptr_equal(tv_solver_precond(p.solver), p.amg);
    free(coordinates);
    problem_free(&p);
    csr_free(&m);
}

static void it_finds_the_nodes_of_elasticity(const fixture *f)
{
    for (int dimensions = 2; dimensions <= 3; ++dimensions) {
        csr m = elasticity_matrix(f->type, dimensions, dimensions == 2 ? 32 : 8);
        const recipe r = {TV_METHOD_AUTO, .node_rows = dimensions};
        problem p = posed(f, &m, r, TV_PRECONDITIONER_AUTO);
        problem told = posed(f, &m, r, TV_PRECONDITIONER_AMG);
        assert_ok(tv_amg_set_block_size(tv_solver_precond(told.solver), dimensions));
        assert_int_equal(iterations_from_zero(&p), iterations_from_zero(&told));
        assert_tried(&p, "cg+amg");
        problem_free(&p);
        problem_free(&told);
        csr_free(&m);
    }
}

static tv_status multiply(void *a, const tv_multivec *x, tv_multivec *y)
{
    return tv_matrix_apply(tv_real(1), a, x, tv_real(0), y);
}

static void an_operator_gets_a_method(const fixture *f)
{
    for (int wind = 0; wind <= 1; ++wind) {
        csr m = grid_matrix(f->type, (grid){2, 6, .wind = wind});
        problem p = automatic(f, &m, 1);
        tv_matrix *op = NULL;
        assert_ok(tv_matrix_create_operator(&op, f->context, tv_matrix_layout(p.a), f->type,
                                            multiply, p.a));
        tv_solver_free(p.solver);
        assert_ok(tv_solver_create(&p.solver, op, TV_METHOD_AUTO, TV_PRECONDITIONER_AUTO));
        tv_matrix_free(op);
        (void)iterations_from_zero(&p);
        assert_tried(&p, wind ? "gmres+none" : "cg+none");
        problem_free(&p);
        csr_free(&m);
    }
}

/* Jacobi is too slow for a long chain. The solver has chosen lu before the mode is turned on. */
static void the_reproducible_mode_keeps_its_promise(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){1, 2000});
    fixture host = *f;
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    problem p = automatic(f, &m, 1);
    problem alone =
        posed(&host, &m, (recipe){TV_METHOD_AUTO, .is_alone = true}, TV_PRECONDITIONER_AUTO);
    (void)iterations_from_zero(&p);
    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_ok(tv_context_set_reproducible(host.context, true));
    assert_int_equal(iterations_from_zero(&p), iterations_from_zero(&alone));
    assert_tried(&p, "cg+jacobi cg+amg");
    value *x = all_rows(&p, p.x), *expected = values_of(alone.x);
    for (int64_t i = 0; i < m.rows; ++i)
        assert_exactly(x[i], expected[i]);
    free(x);
    free(expected);
    problem_free(&p);
    problem_free(&alone);
    tv_context_free(host.context);
    csr_free(&m);
}

const test_case choice_cases[] = {
    CASE(it_starts_with_what_suits_the_matrix, ON_BOTH, FLOATING_TYPES),
    CASE(convection_gets_bicgstab, ON_HOST, DOUBLE_ONLY),
    CASE(a_diagonal_of_both_signs_gets_minres, ON_HOST, DOUBLE_ONLY),
    CASE(symmetry_is_judged_up_to_rounding, ON_HOST, FLOATING_TYPES),
    CASE(it_moves_on_and_remembers, ON_HOST, FLOATING_TYPES),
    CASE(it_moves_on_and_remembers, ON_GPU, DOUBLE_ONLY),
    CASE(new_values_may_need_another_choice, ON_HOST, DOUBLE_ONLY),
    CASE(the_callers_choices_stand, ON_HOST, DOUBLE_ONLY),
    CASE(limits_hold_for_the_whole_solve, ON_HOST, DOUBLE_ONLY),
    CASE(a_singular_system_is_solved_or_called_so, ON_HOST, FLOATING_TYPES),
    CASE(zero_row_sums_bring_a_null_space, ON_HOST, REAL_TYPES),
    CASE(a_tolerance_below_rounding_ends_it, ON_HOST, REAL_TYPES),
    CASE(a_failure_is_explained_after_an_attempt_is_passed_over, ON_HOST, DOUBLE_ONLY),
    CASE(multigrid_keeps_its_options, ON_HOST, DOUBLE_ONLY),
    CASE(it_finds_the_nodes_of_elasticity, ON_BOTH, DOUBLE_ONLY),
    CASE(an_operator_gets_a_method, ON_HOST, DOUBLE_ONLY),
    CASE(the_reproducible_mode_keeps_its_promise, ON_BOTH, DOUBLE_ONLY),
    {0}};
