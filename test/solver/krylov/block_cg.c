/* What only block CG has: columns that share their directions, and may depend on each other. */
#include <stdlib.h>

#include "test/cuda/sparse/matrix.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 12, ROWS = SIDE * SIDE };

static problem block_problem(const fixture *f, tv_preconditioner m, int64_t columns, const value *b)
{
    problem p = problem_create(f, grid_matrix(f->type, SIDE, 0.1L, 1), m, columns, b);
    problem_use(&p, TV_METHOD_BLOCK_CG, m);
    return p;
}

/* Column 1 equals column 0, column 3 is a sum of others, and 4 nearly is. */
static value *dependent_columns(tv_type type, int64_t columns)
{
    value *b = random_values(type, columns * ROWS);
    for (int i = 0; i < ROWS; ++i) {
        b[ROWS + i] = b[i];
        b[3 * ROWS + i] = 1000 * (b[i] - 2 * b[2 * ROWS + i]);
        b[4 * ROWS + i] = b[i] + 100 * epsilon_of(type) * b[4 * ROWS + i];
    }
    return b;
}

static void assert_all_beat_cg(problem *p, tv_preconditioner m)
{
    problem_use(p, TV_METHOD_CG, m);
    const int64_t one_by_one = iterations_from_zero(p);
    problem_use(p, TV_METHOD_BLOCK_CG, m);
    assert_ok(tv_solve(p->solver, p->b, p->x));
    for (int64_t j = 0; j < p->columns; ++j)
        assert_in_range(iterations_to_converge(p, j), 1, one_by_one - 2);
}

static void block_cg_survives_dependent_columns(const fixture *f)
{
    enum { COLUMNS = 7 };
    value *b = dependent_columns(f->type, COLUMNS);
    problem p = block_problem(f, TV_PRECONDITIONER_JACOBI, COLUMNS, b);
    assert_all_beat_cg(&p, TV_PRECONDITIONER_JACOBI);
    free(b);
    problem_free(&p);
}

/* Column 1 is A times column 0, so the first iteration solves it, and leaves no residual. */
static void block_cg_survives_a_rank_that_falls(const fixture *f)
{
    enum { COLUMNS = 5 };
    csr m = grid_matrix(f->type, SIDE, 0.1L, 1);
    value *b = random_values(f->type, (int64_t)COLUMNS * ROWS), *product = product_of(&m, 1, b);
    for (int i = 0; i < ROWS; ++i)
        b[ROWS + i] = product[i];
    problem p = problem_create(f, m, TV_PRECONDITIONER_NONE, COLUMNS, b);
    assert_all_beat_cg(&p, TV_PRECONDITIONER_NONE);
    assert_int_equal(result_of(&p, 1).iterations, 1);
    free(product);
    free(b);
    problem_free(&p);
}

/* A GPU has other kernels for each of these widths. The wider ones soon span all the rows, and
 * their last iteration has fewer directions. */
static void block_cg_takes_any_width(const fixture *f)
{
    const int64_t widths[] = {3, 10, 19, 35};
    for (size_t k = 0; k < COUNT_OF(widths); ++k) {
        problem p = block_problem(f, TV_PRECONDITIONER_JACOBI, widths[k], NULL);
        assert_ok(tv_solve(p.solver, p.b, p.x));
        for (int64_t j = 0; j < widths[k]; ++j)
            assert_in_range(iterations_to_converge(&p, j), 1, ROWS / widths[k] + 3);
        problem_free(&p);
    }
}

static tv_status copy_for_a_while(void *calls_left, const tv_multivec *r, tv_multivec *z)
{
    return --*(int *)calls_left < 0 && test_rank() == 0 ? TV_ERROR_CONVERGENCE : tv_copy(r, z);
}

static void block_cg_keeps_its_x_when_a_function_stops_it(const fixture *f)
{
    enum { COLUMNS = 3, STEPS = 10 };
    problem p = block_problem(f, TV_PRECONDITIONER_NONE, COLUMNS, NULL);
    int calls_left = STEPS;
    assert_ok(tv_solver_set_preconditioner(p.solver, copy_for_a_while, &calls_left));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "");
    for (int64_t j = 0; j < COLUMNS; ++j) {
        const tv_result result = checked_result(&p, j, TV_OUTCOME_STOPPED);
        assert_int_equal(result.iterations, STEPS);
        assert_true(result.residual < 0.1);
    }
    problem_free(&p);
}

/* Takes over the layout, and gives all of x. */
static value *solve_reproducibly(const fixture *f, tv_layout *layout, const problem *p)
{
    tv_matrix *a = matrix_on(f, layout, &p->m, 0);
    tv_multivec *b = own_rows(f, a, p->columns, p->whole_b), *x = NULL;
    tv_solver *solver = NULL;
    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_ok(tv_multivec_create(&x, f->context, f->type, tv_multivec_rows(b), p->columns));
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_BLOCK_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solve(solver, b, x));
    value *values = all_rows(a, x);
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_layout_free(layout);
    FREE_ALL(b, x);
    return values;
}

/* The threads of a GPU share the small matrices, and must round them as one thread does. */
static void block_cg_gives_the_same_bits_at_any_width(const fixture *f)
{
    if (f->backend == TV_BACKEND_HOST && test_ranks() == 1)
        skip();
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    for (int64_t columns = 19; columns <= 35; columns += 16) {
        value *b = dependent_columns(f->type, columns);
        problem p = block_problem(f, TV_PRECONDITIONER_JACOBI, columns, b);
        tv_layout *whole = NULL;
        assert_ok(tv_layout_create(&whole, NULL, ROWS));
        value *expected = solve_reproducibly(&host, whole, &p);
        value *x = solve_reproducibly(f, uneven_layout(ROWS), &p);
        for (int64_t k = 0; k < columns * ROWS; ++k)
            assert_exactly(x[k], expected[k]);
        free(expected);
        free(x);
        free(b);
        problem_free(&p);
    }
    tv_context_free(host.context);
}

const test_case block_cg_cases[] = {
    CASE(block_cg_survives_dependent_columns, ON_BOTH, FLOATING_TYPES),
    CASE(block_cg_survives_a_rank_that_falls, ON_BOTH, FLOATING_TYPES),
    CASE(block_cg_takes_any_width, ON_BOTH, FLOATING_TYPES),
    CASE(block_cg_keeps_its_x_when_a_function_stops_it, ON_BOTH, DOUBLE_ONLY),
    CASE(block_cg_gives_the_same_bits_at_any_width, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
