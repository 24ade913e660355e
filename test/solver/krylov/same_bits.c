/* The reproducible mode on the rarer paths: weighted runs, failures, and inner solvers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/cuda/sparse/matrix.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 8, ROWS = SIDE * SIDE, COLUMNS = 3 };

typedef enum helper { BUILT_IN, INNER_SOLVER, FUNCTION, HELPERS } helper;

typedef struct recipe {
    const csr *m;
    const value *b;
    int64_t columns;
    tv_method method;
    tv_preconditioner preconditioner;
    helper helper;
} recipe;

typedef struct record {
    tv_result results[COLUMNS];
    value *x;
    char message[1024];
} record;

static tv_status apply_precond(void *m, const tv_multivec *r, tv_multivec *z)
{
    return tv_precond_apply(m, r, z);
}

/* With a helper, `inner` or its preconditioner serves the solver. */
static void give_helper(tv_solver *solver, tv_solver *inner, tv_matrix *a, helper kind)
{
    tv_precond *m = NULL;
    assert_ok(tv_solver_set_tolerance(inner, 0.3));
    assert_ok(tv_solver_set_max_iterations(inner, 3));
    if (kind == INNER_SOLVER)
        assert_ok(tv_precond_create_solver(&m, inner));
    else if (kind == FUNCTION)
        assert_ok(tv_precond_create_function(&m, a, apply_precond, tv_solver_precond(inner),
                                             TV_TRAIT_REPRODUCIBLE | TV_TRAIT_RECORDABLE));
    assert_ok(tv_solver_use_precond(solver, m));
    tv_precond_free(m);
}

/* Takes over the layout. */
static record solve(const fixture *f, tv_layout *layout, recipe r)
{
    tv_matrix *a = matrix_on(f, layout, r.m, 0);
    tv_multivec *b = own_rows(f, a, r.columns, r.b), *x = NULL;
    tv_solver *solver = NULL, *inner = NULL;
    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_ok(tv_multivec_create(&x, f->context, f->type, tv_multivec_rows(b), r.columns));
    assert_ok(tv_solver_create(&solver, a, r.method, r.preconditioner));
    assert_ok(tv_solver_create(&inner, a, r.method, r.preconditioner));
    assert_ok(tv_solver_set_max_iterations(solver, 150));
    assert_ok(tv_solver_set_restart(solver, 20));
    give_helper(solver, inner, a, r.helper);

    record made = {0};
    const tv_status status = tv_solve(solver, b, x);
    if (status != TV_OK) {
        assert_fails(status, TV_ERROR_CONVERGENCE, "");
        (void)snprintf(made.message, sizeof made.message, "%s", tv_last_error());
    }
    for (int64_t j = 0; j < r.columns; ++j)
        assert_ok(tv_solver_result(solver, j, &made.results[j]));
    made.x = all_rows(a, x);
    tv_solver_free(solver);
    tv_solver_free(inner);
    tv_matrix_free(a);
    tv_layout_free(layout);
    FREE_ALL(b, x);
    return made;
}

static record solve_on_one_host(const fixture *f, recipe r)
{
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    tv_layout *layout = NULL;
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    assert_ok(tv_layout_create(&layout, NULL, ROWS));
    const record made = solve(&host, layout, r);
    tv_context_free(host.context);
    return made;
}

static void assert_same_column(const record *got, int64_t j, const record *expected, int64_t k)
{
    assert_int_equal(got->results[j].outcome, expected->results[k].outcome);
    assert_int_equal(got->results[j].iterations, expected->results[k].iterations);
    assert_exactly(got->results[j].residual, expected->results[k].residual);
    for (int i = 0; i < ROWS; ++i)
        assert_exactly(got->x[i + j * ROWS], expected->x[i + k * ROWS]);
}

/* Block CG's columns share their directions, so only the others are compared with solves alone. */
static void check_recipe(const fixture *f, recipe r)
{
    const record together = solve(f, uneven_layout(ROWS), r);
    const record reference = solve_on_one_host(f, r);
    assert_string_equal(together.message, reference.message);
    for (int64_t j = 0; j < r.columns; ++j) {
        assert_same_column(&together, j, &reference, j);
        if (r.method == TV_METHOD_BLOCK_CG || r.columns == 1)
            continue;
        recipe one = r;
        one.b += j * ROWS;
        one.columns = 1;
        const record alone = solve_on_one_host(f, one);
        assert_same_column(&together, j, &alone, 0);
        free(alone.x);
    }
    free(together.x);
    free(reference.x);
}

/* Takes over m. */
static void check_system(const fixture *f, csr m, value *b)
{
    for (int k = 0; k < COLUMNS * ROWS; ++k)
        b[k] = rounded_to(f->type, b[k]);
    int combination = 0;
    for (tv_method method = 0; method < DISTINCT_METHODS; ++method)
        for (tv_preconditioner kind = 0; kind < PRECONDITIONERS; ++kind)
            for (helper h = 0; h < HELPERS; ++h) {
                const bool is_refused = !takes_variable_preconditioner(method) && h == INNER_SOLVER;
                if (is_refused || (h != BUILT_IN && kind != TV_PRECONDITIONER_JACOBI))
                    continue;
                if (!is_sampled(f, ++combination))
                    continue;
                const int64_t columns = (combination + f->type) % 4 == 0 ? 1 : COLUMNS;
                check_recipe(f, (recipe){&m, b, columns, method, kind, h});
            }
    csr_free(&m);
}

/* Only the first column needs the weights. */
static void weighted_runs_have_the_same_bits(const fixture *f)
{
    value x[COLUMNS * ROWS] = {0};
    fill_smooth(f->type, SIDE, false, x);
    fill_smooth(f->type, SIDE, true, x + ROWS);
    const csr m = penalty_matrix(f->type, SIDE, 1e12L);
    value *b = product_of(&m, COLUMNS, x);
    b[2 * ROWS + ROWS / 2 + 3] = 1;
    check_system(f, m, b);
    free(b);
}

/* Only the last column has a solution. */
static void singular_systems_have_the_same_bits(const fixture *f)
{
    const long double means[COLUMNS] = {30 * default_tolerance(f->type), 0.5L, 0};
    value b[COLUMNS * ROWS];
    for (int64_t j = 0; j < COLUMNS; ++j)
        fill_with_mean(f->type, SIDE, true, means[j], b + j * ROWS);
    check_system(f, neumann_matrix(f->type, SIDE, true), b);
}

static void diverging_solves_have_the_same_bits(const fixture *f)
{
    value *b = random_values(f->type, (int64_t)COLUMNS * ROWS);
    check_system(f, convection_matrix(f->type, SIDE, -1, 1), b);
    free(b);
}

const test_case same_bits_cases[] = {
    CASE(weighted_runs_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(singular_systems_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(diverging_solves_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
