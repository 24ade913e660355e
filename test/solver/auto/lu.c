/* The preconditioner lu. */
#include <math.h>
#include <stdlib.h>

#include "solver/preconditioners/lu/lu.h"
#include "test/solver/auto/topics.h"

static problem with_lu(const fixture *f, const csr *m, recipe r)
{
    r.method = TV_METHOD_GMRES;
    return posed(f, m, r, TV_PRECONDITIONER_LU);
}

static tvi_lu *state_of(const problem *p)
{
    return tvi_lu_of(tv_solver_precond(p->solver));
}

/* Frees m. */
static void check_exact(const fixture *f, csr m, recipe r)
{
    problem p = with_lu(f, &m, r);
    assert_in_range(iterations_from_zero(&p), 1, 2);
    assert_true(state_of(&p)->is_complete);
    problem_free(&p);
    csr_free(&m);
}

/* Nine columns are more than one batch. */
static void complete_factors_solve_at_once(const fixture *f)
{
    need_superlu();
    check_exact(f, shuffled_matrix(f->type, 9), (recipe){.columns = 9, .is_listed = true});
    check_exact(f, grid_matrix(f->type, (grid){2, 12, .shift = -1.3L, .hubs = 2}), (recipe){0});
}

static void the_scale_does_not_matter(const fixture *f)
{
    need_superlu();
    const long double far = is_single(f->type) ? 1e30L : 1e290L;
    check_exact(f, grid_matrix(f->type, (grid){2, 5, .factor = far}), (recipe){0});
    check_exact(f, grid_matrix(f->type, (grid){2, 5, .factor = -1 / far}), (recipe){0});
    check_exact(f, grid_matrix(f->type, (grid){2, 5, PENALTY}), (recipe){0});
}

/* A chain with a weak diagonal, and a dense row and column that are not each other's mirror images.
 * Its factors are no larger than itself, but those of A^T A are full. */
static void a_dense_row_costs_little(const fixture *f)
{
    need_superlu();
    enum { ROWS = 8000 };
    csr m = csr_create(ROWS, ROWS);
    for (int64_t i = 0; i < ROWS; ++i) {
        csr_add_row(&m);
        csr_add(&m, (i + 1) % ROWS, 4);
        csr_add(&m, (i + 2) % ROWS, 1);
        csr_add(&m, ROWS / 2, random_value(f->type));
        for (int64_t j = 0; i == 0 && j < ROWS; ++j)
            csr_add(&m, j, random_value(f->type));
    }
    check_exact(f, m, (recipe){0});
}

static void it_applies_alone_and_follows_new_values(const fixture *f)
{
    need_superlu();
    csr m[] = {grid_matrix(f->type, (grid){2, 6, .wind = 1}),
               grid_matrix(f->type, (grid){2, 6, .wind = 1, .shift = -4.5L})};
    problem p = with_lu(f, &m[0], (recipe){.columns = 2});
    for (int k = 0; k < 2; ++k) {
        problem_set_values(&p, &m[k]);
        assert_ok(tv_precond_apply(tv_solver_precond(p.solver), p.b, p.x));
        value *x = all_rows(&p, p.x);
        for (int64_t i = 0; i < m[k].rows; ++i) {
            long double terms = 0;
            const value product = csr_row_times(&m[k], i, x + m[k].rows, &terms);
            assert_near(product, p.whole_b[m[k].rows + i], 1e4 * epsilon_of(f->type) * terms);
        }
        free(x);
    }
    problem_free(&p);
    csr_free(&m[0]);
    csr_free(&m[1]);
}

/* Frees m. */
static void check_blocks(const fixture *f, csr m, int64_t most_iterations)
{
    problem p = with_lu(f, &m, (recipe){0});
    struct tvi_gather *gather = state_of(&p)->gather;
    state_of(&p)->gather = NULL; /* as for a large matrix */
    assert_ok(tv_solver_set_restart(p.solver, most_iterations));
    assert_in_range(iterations_from_zero(&p), 3, most_iterations);
    assert_false(state_of(&p)->is_complete);
    state_of(&p)->gather = gather;
    problem_free(&p);
    csr_free(&m);
}

/* The blocks of the shuffled matrix are singular. */
static void each_rank_may_factor_its_block(const fixture *f)
{
    need_superlu();
    if (test_ranks() == 1)
        skip();
    check_blocks(f, grid_matrix(f->type, (grid){2, 20, .wind = 2}), 25);
    check_blocks(f, shuffled_matrix(f->type, 4), 40);
}

/* Complete factors would take a minute, and so would a threshold ILU of all of it. */
static void a_random_graph_is_cut_into_blocks(const fixture *f)
{
    need_superlu();
    if (small_sizes_only())
        skip();
    enum { ROWS = 40000 };
    csr m = csr_create(ROWS, ROWS);
    for (int64_t i = 0; i < ROWS; ++i) {
        csr_add_row(&m);
        csr_add(&m, i, 5);
        for (int k = 0; k < 4; ++k)
            csr_add(&m, random_below(ROWS), random_value(f->type));
    }
    problem p = with_lu(f, &m, (recipe){0});
    assert_in_range(iterations_from_zero(&p), 3, 20);
    assert_false(state_of(&p)->is_complete);
    problem_free(&p);
    csr_free(&m);
}

/* Frees m. */
static void check_refused(const fixture *f, csr m, const char *words)
{
    problem p = with_lu(f, &m, (recipe){0});
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, words);
    problem_free(&p);
    csr_free(&m);
}

static void a_singular_matrix_is_a_status(const fixture *f)
{
    need_superlu();
    check_refused(f, grid_matrix(f->type, (grid){1, 2, FREE}), "singular");
    check_refused(f, csr_random(f->type, NO_ENTRIES, 30, 30), "singular");
    csr m = grid_matrix(f->type, (grid){2, 6});
    for (int64_t k = 0; k < m.row_starts[m.rows]; ++k)
        if (m.indices[k] == 7)
            m.values[k] = 0;
    check_refused(f, m, "singular");
}

/* Small whole numbers cancel exactly, and many of the patterns are singular too. */
static csr ragged_matrix(int64_t rows)
{
    csr m = csr_create(rows, rows);
    const int64_t longest = 1 + random_below(6);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        for (int64_t k = random_below(longest + 1) + (longest > 3); k > 0; --k)
            csr_add(&m, random_below(rows), random_below(2) ? 1 : -1);
    }
    return m;
}

/* On several ranks, every other matrix is factored in blocks. */
static void no_pattern_ends_the_process(const fixture *f)
{
    need_superlu();
    for (int k = 0; k < (test_ranks() > 1 ? 20 : 200); ++k) {
        csr m = ragged_matrix(1 + random_below(60));
        problem p = with_lu(f, &m, (recipe){0});
        tvi_lu *lu = state_of(&p);
        struct tvi_gather *gather = lu->gather;
        lu->gather = k % 2 ? gather : NULL;
        lu->options.allows_singular = true;
        assert_ok(tv_precond_apply(tv_solver_precond(p.solver), p.b, p.x));
        if (lu->is_complete)
            (void)iterations_from_zero(&p);
        lu->gather = gather;
        problem_free(&p);
        csr_free(&m);
    }
}

static tv_status copy(void *data, const tv_multivec *x, tv_multivec *y)
{
    (void)data;
    return tv_copy(x, y);
}

static void what_it_cannot_do_is_refused(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 4});
    problem p = posed(f, &m, (recipe){0}, TV_PRECONDITIONER_NONE);
    tv_precond *lu = NULL;
    if (TV_HAVE_SUPERLU) {
        assert_ok(tv_precond_create(&lu, p.a, TV_PRECONDITIONER_LU));
        assert_ok(tv_solver_use_precond(p.solver, lu));
        tv_precond_free(lu);
        assert_ok(tv_context_set_reproducible(f->context, true));
        assert_refused(tv_solve(p.solver, p.b, p.x), "reproducible mode");
        assert_ok(tv_context_set_reproducible(f->context, false));
        m.values[m.row_starts[9]] = NAN;
        problem_set_values(&p, &m);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "not finite in row 10 ");

        tv_matrix *op = NULL;
        assert_ok(
            tv_matrix_create_operator(&op, f->context, tv_matrix_layout(p.a), f->type, copy, NULL));
        assert_fails(tv_precond_create(&lu, op, TV_PRECONDITIONER_LU), TV_ERROR_MATRIX, "operator");
        tv_matrix_free(op);
    } else {
        assert_refused(tv_precond_create(&lu, p.a, TV_PRECONDITIONER_LU), "needs SuperLU");
    }
    problem_free(&p);
    csr_free(&m);
}

const test_case lu_cases[] = {
    CASE(complete_factors_solve_at_once, ON_BOTH, FLOATING_TYPES),
    CASE(the_scale_does_not_matter, ON_HOST, FLOATING_TYPES),
    CASE(a_dense_row_costs_little, ON_HOST, DOUBLE_ONLY),
    CASE(it_applies_alone_and_follows_new_values, ON_HOST, FLOATING_TYPES),
    CASE(each_rank_may_factor_its_block, ON_HOST, FLOATING_TYPES),
    CASE(a_random_graph_is_cut_into_blocks, ON_HOST, DOUBLE_ONLY),
    CASE(a_singular_matrix_is_a_status, ON_HOST, FLOATING_TYPES),
    CASE(no_pattern_ends_the_process, ON_HOST, DOUBLE_ONLY | 1 << TV_CDOUBLE),
    CASE(what_it_cannot_do_is_refused, ON_HOST, DOUBLE_ONLY),
    {0}};
