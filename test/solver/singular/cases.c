/* Solves of singular systems whose null space is given. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/amg/problem.h"

static void use_preconditioner(const problem *p, tv_preconditioner kind)
{
    tv_precond *m = NULL;
    assert_ok(tv_precond_create(&m, p->a, kind));
    assert_ok(tv_solver_use_precond(p->solver, m));
    tv_precond_free(m);
}

static void give_null_space(const problem *p, int64_t count, const value *vectors)
{
    tv_multivec *own = own_rows(p, count, vectors);
    assert_ok(tv_solver_set_null_space(p->solver, own));
    tv_multivec_free(own);
}

/* Adds a constant to each element of b. */
static void shift_b(problem *p, value shift)
{
    for (int64_t k = 0; k < p->m->rows * p->columns; ++k)
        p->whole_b[k] = rounded_to(p->f.type, p->whole_b[k] + shift);
    tv_multivec_free(p->b);
    p->b = own_rows(p, p->columns, p->whole_b);
}

static value dot(int64_t n, const value *x, const value *y)
{
    value sum = 0;
    for (int64_t i = 0; i < n; ++i)
        sum += conjl(x[i]) * y[i];
    return sum;
}

static long double norm(int64_t n, const value *x)
{
    return sqrtl(creall(dot(n, x, x)));
}

/* An orthonormal basis, in long double. */
typedef struct basis {
    int64_t rows, count;
    value *vectors;
} basis;

/* Takes from x its part in the basis, and gives that part's norm. */
static long double take_part(basis n, value *x)
{
    long double square = 0;
    for (int64_t k = 0; k < n.count; ++k) {
        const value *vector = n.vectors + k * n.rows, part = dot(n.rows, vector, x);
        for (int64_t i = 0; i < n.rows; ++i)
            x[i] -= part * vector[i];
        square += creall(part * conjl(part));
    }
    return sqrtl(square);
}

/* Of independent vectors; or, for NULL, of the constants. The caller frees its vectors. */
static basis basis_of(int64_t rows, int64_t count, const value *vectors)
{
    basis n = {rows, 0, calloc(rows * count, sizeof(value))};
    for (; n.count < count; ++n.count) {
        value *next = n.vectors + n.count * rows;
        for (int64_t i = 0; i < rows; ++i)
            next[i] = vectors ? vectors[n.count * rows + i] : 1;
        (void)take_part(n, next);
        const long double length = norm(rows, next);
        for (int64_t i = 0; i < rows; ++i)
            next[i] /= length;
    }
    return n;
}

static double inconsistency_of(const problem *p, int64_t column)
{
    double share = NAN;
    assert_ok(tv_solver_inconsistency(p->solver, column, &share));
    return share;
}

static void check_column(const problem *p, basis n, int64_t column, value *x)
{
    const long double epsilon = epsilon_of(p->f.type),
                      tolerance = is_single(p->f.type) ? 1e-5 : 1e-8;
    const value *b = p->whole_b + column * n.rows;
    value *r = calloc(2 * n.rows, sizeof *r), *consistent = r + n.rows;
    long double terms_square = 0;
    for (int64_t i = 0; i < n.rows; ++i) {
        long double terms = 0;
        consistent[i] = b[i];
        r[i] = b[i] - csr_row_times(p->m, i, x, &terms);
        terms_square += terms * terms;
    }
    const long double rounding = 4 * epsilon * (sqrtl(terms_square) + norm(n.rows, b));
    (void)take_part(n, consistent);
    assert_near(inconsistency_of(p, column) * norm(n.rows, b), take_part(n, r), rounding);
    assert_near(norm(n.rows, r), 0, tolerance * norm(n.rows, consistent) + rounding);
    const long double x_norm = norm(n.rows, x);
    assert_near(take_part(n, x), 0, 100 * epsilon * x_norm);
    free(r);
}

/* Solves from x, checks all that is promised of the result, and gives the most iterations. */
static int64_t solve_from_x_and_check(const problem *p, int64_t count, const value *vectors)
{
    const basis n = basis_of(p->m->rows, count, vectors);
    assert_ok(tv_solve(p->solver, p->b, p->x));
    value *x = all_rows(p, p->x);
    int64_t most = 0;
    for (int64_t j = 0; j < p->columns; ++j) {
        tv_result result;
        assert_ok(tv_solver_result(p->solver, j, &result));
        check_column(p, n, j, x + j * n.rows);
        most = result.iterations > most ? result.iterations : most;
    }
    free(x);
    free(n.vectors);
    return most;
}

/* The first guess has a part in the null space. */
static int64_t solve_and_check(const problem *p, int64_t count, const value *vectors)
{
    assert_ok(tv_fill(tv_real(0.25), p->x));
    return solve_from_x_and_check(p, count, vectors);
}

/* A GPU, and several ranks, take one preconditioner for each method. */
static void each_method_solves_an_inconsistent_neumann_problem(const fixture *f)
{
    const int kinds = TV_PRECONDITIONER_ILU + 1;
    const bool takes_all = f->backend == TV_BACKEND_HOST && test_ranks() == 1;
    csr m = grid_matrix(f->type, (grid){2, 9, FREE});
    for (int method = 0; method <= TV_METHOD_FGMRES; ++method)
        for (int kind = 0; kind < kinds; ++kind) {
            if (!takes_all && kind != (method + (int)f->type) % kinds)
                continue;
            const int64_t columns = method == TV_METHOD_BLOCK_CG ? 5 : 1 + kind % 2;
            problem p = problem_create(f, &m, (recipe){(tv_method)method, columns});
            use_preconditioner(&p, (tv_preconditioner)kind);
            shift_b(&p, 0.5);
            assert_ok(tv_solver_set_constant_null_space(p.solver));
            assert_in_range(solve_and_check(&p, 1, NULL), 1, 100);
            assert_true(inconsistency_of(&p, 0) > 0.1);
            problem_free(&p);
        }
    csr_free(&m);
}

static void multigrid_solves_a_neumann_problem_with_jumps(const fixture *f)
{
    const bool is_small = small_sizes_only() || test_ranks() > 1;
    for (int dimensions = 2; dimensions <= 3; ++dimensions) {
        const int64_t side = dimensions == 2 ? (is_small ? 30 : 100) : (is_small ? 10 : 24);
        for (int from_solution = 0; from_solution <= 1; ++from_solution) {
            csr m = grid_matrix(f->type, (grid){dimensions, side, FREE, .jump = 1e6});
            problem p = problem_create(f, &m, (recipe){.from_solution = from_solution});
            assert_ok(tv_solver_set_constant_null_space(p.solver));
            assert_in_range(solve_and_check(&p, 1, NULL), 1, 40);
            problem_free(&p);
            csr_free(&m);
        }
    }
}

/* The second guess is good enough but for its level, and so takes no iteration. */
static void the_level_of_the_first_guess_leaves_no_trace(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 11, FREE});
    problem p = problem_create(f, &m, (recipe){.columns = 2});
    assert_ok(tv_solver_set_constant_null_space(p.solver));
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-12));
    assert_ok(tv_fill(tv_real(1e12 / 7), p.x));
    (void)solve_from_x_and_check(&p, 1, NULL);

    assert_ok(tv_solver_set_tolerance(p.solver, 1e-8));
    assert_ok(tv_add_constant(tv_real(1e6 / 7), p.x, p.x));
    assert_int_equal(solve_from_x_and_check(&p, 1, NULL), 0);
    problem_free(&p);
    csr_free(&m);
}

/* Its range is not orthogonal to the constants, so a consistent b has a mean. */
static void a_matrix_that_is_not_symmetric_needs_no_left_vectors(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){3, 5, FREE, .wind = 4});
    for (int method = TV_METHOD_BICGSTAB; method <= TV_METHOD_GMRES; ++method) {
        problem p = problem_create(f, &m, (recipe){(tv_method)method, .from_solution = true});
        use_preconditioner(&p, TV_PRECONDITIONER_ILU);
        assert_ok(tv_solver_set_constant_null_space(p.solver));
        (void)solve_and_check(&p, 1, NULL);
        assert_near(inconsistency_of(&p, 0), 0, is_single(f->type) ? 1e-4 : 1e-7);
        shift_b(&p, 1);
        (void)solve_and_check(&p, 1, NULL);
        assert_true(inconsistency_of(&p, 0) > 0.01);
        problem_free(&p);
    }
    csr_free(&m);
}

/* Separate chains, whose unknowns have units and, if complex, phases. Each has a null vector. */
enum { CHAINS = 5, LINKS = 8, CHAIN_ROWS = CHAINS * LINKS };

static csr chains(tv_type type, value vectors[CHAINS][CHAIN_ROWS])
{
    csr m = csr_create(CHAIN_ROWS, CHAIN_ROWS);
    value units[CHAIN_ROWS];
    for (int64_t i = 0; i < CHAIN_ROWS; ++i) {
        const bool has_previous = i >= CHAINS, has_next = i + CHAINS < CHAIN_ROWS;
        csr_add_row(&m);
        csr_add(&m, i, has_previous + has_next);
        if (has_previous)
            csr_add(&m, i - CHAINS, -1);
        if (has_next)
            csr_add(&m, i + CHAINS, -1);
        units[i] = (1 + random_below(2)) * (is_complex(type) && i % 3 ? I : 1);
        for (int64_t k = 0; k < CHAINS; ++k)
            vectors[k][i] = k == i % CHAINS ? 1 / units[i] : 0;
    }
    scale_both_sides(type, &m, units);
    return m;
}

static void any_vectors_that_span_it_will_do(const fixture *f)
{
    value vectors[CHAINS][CHAIN_ROWS], mixed[CHAINS + 2][CHAIN_ROWS] = {{0}};
    csr m = chains(f->type, vectors);
    for (int64_t k = 0; k <= CHAINS; ++k)
        for (int64_t i = 0; i < CHAIN_ROWS; ++i)
            mixed[k + 1][i] = 1024 * (vectors[k % CHAINS][i] + 2 * vectors[(k + 1) % CHAINS][i]);
    problem p = problem_create(f, &m, (recipe){.columns = 2, .is_listed = true});
    use_preconditioner(&p, TV_PRECONDITIONER_JACOBI);
    shift_b(&p, 0.5);
    give_null_space(&p, CHAINS + 2, (const value *)mixed);
    (void)solve_and_check(&p, CHAINS, (const value *)vectors);
    problem_free(&p);
    csr_free(&m);
}

static void a_b_in_the_null_space_gives_zero(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 7, FREE});
    problem p = problem_create(f, &m, (recipe){0});
    assert_ok(tv_solver_set_constant_null_space(p.solver));
    for (int is_zero = 0; is_zero <= 1; ++is_zero) {
        assert_ok(tv_fill(tv_real(is_zero ? 0 : 0.1), p.b));
        assert_ok(tv_fill_random(1, 0, p.x));
        assert_ok(tv_solve(p.solver, p.b, p.x));
        value *x = all_rows(&p, p.x);
        assert_exactly(norm(m.rows, x), 0);
        assert_near(inconsistency_of(&p, 0), !is_zero, 10 * epsilon_of(f->type));
        free(x);
    }
    problem_free(&p);
    csr_free(&m);
}

static tv_status multiply(void *a, const tv_multivec *x, tv_multivec *y)
{
    return tv_matrix_apply(tv_real(1), a, x, tv_real(0), y);
}

static void operators_and_inner_solvers_take_one(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 8, FREE});
    problem p = problem_create(f, &m, (recipe){0});
    tv_solver *inner = p.solver;
    tv_matrix *op = NULL;
    tv_precond *two_steps = NULL;
    assert_ok(tv_solver_set_constant_null_space(inner));
    assert_ok(tv_solver_set_tolerance(inner, 0));
    assert_ok(tv_solver_set_max_iterations(inner, 2));
    assert_ok(tv_precond_create_solver(&two_steps, inner));
    assert_ok(
        tv_matrix_create_operator(&op, f->context, tv_matrix_layout(p.a), f->type, multiply, p.a));
    assert_ok(tv_solver_create(&p.solver, op, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE));
    assert_ok(tv_solver_use_precond(p.solver, two_steps));
    assert_ok(tv_solver_set_constant_null_space(p.solver));
    assert_in_range(solve_and_check(&p, 1, NULL), 1, 10);

    assert_ok(tv_solver_set_null_space(p.solver, p.b));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "null vector 1");
    tv_precond_free(two_steps);
    tv_solver_free(inner);
    tv_matrix_free(op);
    problem_free(&p);
    csr_free(&m);
}

static void the_reproducible_mode_has_the_bits_of_one_host_rank(const fixture *f)
{
    fixture host = {.backend = TV_BACKEND_HOST, .type = f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    csr m = grid_matrix(f->type, (grid){2, 12, FREE, .jump = 10});
    value *x[2];
    double shares[2];
    for (int is_alone = 0; is_alone <= 1; ++is_alone) {
        const fixture *where = is_alone ? &host : f;
        assert_ok(tv_context_set_reproducible(where->context, true));
        problem p = problem_create(where, &m, (recipe){.columns = 2, .is_alone = is_alone});
        assert_ok(tv_solver_set_constant_null_space(p.solver));
        (void)solve_and_check(&p, 1, NULL);
        x[is_alone] = all_rows(&p, p.x);
        shares[is_alone] = inconsistency_of(&p, 1);
        problem_free(&p);
    }
    for (int64_t k = 0; k < 2 * m.rows; ++k)
        assert_exactly(x[0][k], x[1][k]);
    assert_exactly(shares[0], shares[1]);
    free(x[0]);
    free(x[1]);
    csr_free(&m);
    tv_context_free(host.context);
}

static void wrong_vectors_are_refused(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 8, FREE}), fixed = grid_matrix(f->type, (grid){2, 8});
    problem p = problem_create(f, &m, (recipe){0});
    double share = 0;
    assert_ok(tv_solver_set_constant_null_space(p.solver));
    assert_refused(tv_solver_inconsistency(p.solver, 0, &share), "no finished solve");

    tv_multivec *too_long = NULL;
    assert_ok(tv_multivec_create(&too_long, f->context, f->type, m.rows + 1, 1));
    assert_refused(tv_solver_set_null_space(p.solver, is_last_rank() ? too_long : p.b), "vectors");
    assert_ok(tv_fill(tv_real(is_last_rank() ? NAN : 1), p.x));
    assert_refused(tv_solver_set_null_space(p.solver, p.x), "not finite");
    if (test_ranks() > 1)
        assert_refused(tv_solver_set_null_space(p.solver, is_last_rank() ? NULL : p.b), "number");
    (void)solve_and_check(&p, 1, NULL);
    assert_refused(tv_solver_inconsistency(p.solver, 1, &share), "columns");

    problem_set_values(&p, &fixed);
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "does not take null vector 1");
    assert_ok(tv_solver_set_null_space(p.solver, NULL));
    assert_in_range(iterations_from_zero(&p), 1, 30);
    tv_multivec_free(too_long);
    problem_free(&p);
    csr_free(&m);
    csr_free(&fixed);
}

int main(void)
{
    const test_case cases[] = {
        CASE(each_method_solves_an_inconsistent_neumann_problem, ON_BOTH, FLOATING_TYPES),
        CASE(multigrid_solves_a_neumann_problem_with_jumps, ON_BOTH, DOUBLE_ONLY),
        CASE(the_level_of_the_first_guess_leaves_no_trace, ON_BOTH, DOUBLE_ONLY),
        CASE(a_matrix_that_is_not_symmetric_needs_no_left_vectors, ON_HOST, FLOATING_TYPES),
        CASE(any_vectors_that_span_it_will_do, ON_BOTH, FLOATING_TYPES),
        CASE(a_b_in_the_null_space_gives_zero, ON_HOST, FLOATING_TYPES),
        CASE(operators_and_inner_solvers_take_one, ON_HOST, DOUBLE_ONLY),
        CASE(the_reproducible_mode_has_the_bits_of_one_host_rank, ON_BOTH, DOUBLE_ONLY),
        CASE(wrong_vectors_are_refused, ON_HOST, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
