/* ILU against a plain serial factorisation in the same order, and on matrices that are hard for it.
 */
#include <math.h>
#include <stdlib.h>

#include "solver/preconditioners/ilu/ilu.h"
#include "test/solver/amg/problem.h"

static problem with_ilu(const fixture *f, const csr *m, recipe r)
{
    problem p = problem_create(f, m, r);
    tv_precond *ilu = NULL;
    assert_ok(tv_precond_create(&ilu, p.a, TV_PRECONDITIONER_ILU));
    assert_ok(tv_solver_use_precond(p.solver, ilu));
    tv_precond_free(ilu);
    return p;
}

static const tvi_ilu *state_of(const problem *p)
{
    assert_ok(tv_precond_update(tv_solver_precond(p->solver), 1));
    return tv_solver_precond(p->solver)->state;
}

/* A matrix of the given rows, without its zeros. */
static csr small_matrix(tv_type type, int64_t n, const double *entries)
{
    csr m = csr_create(n, n);
    for (int64_t k = 0; k < n * n; ++k) {
        if (k % n == 0)
            csr_add_row(&m);
        if (entries[k] != 0)
            csr_add(&m, k % n, rounded_to(type, entries[k]));
    }
    return m;
}

/* A dominant diagonal, and `others` entries a row in distinct random columns. */
static csr one_sided_matrix(tv_type type, int64_t n, int64_t others)
{
    csr m = csr_create(n, n);
    const int64_t stride = (n - 1) / others;
    for (int64_t i = 0; i < n; ++i) {
        csr_add_row(&m);
        csr_add(&m, i, rounded_to(type, 2 * others + random_value(type)));
        for (int64_t k = 0; k < others; ++k)
            csr_add(&m, (i + 1 + k * stride + random_below(stride)) % n, random_value(type));
    }
    return m;
}

/* Diffusion with a constraint on each pair of unknowns. The constraints' rows come first. */
static csr saddle_matrix(tv_type type, int64_t side)
{
    csr a = grid_matrix(type, (grid){2, side});
    const int64_t pairs = a.rows / 2;
    csr m = csr_create(pairs + a.rows, pairs + a.rows);
    for (int64_t k = 0; k < pairs; ++k) {
        csr_add_row(&m);
        csr_add(&m, pairs + 2 * k, 1);
        csr_add(&m, pairs + 2 * k + 1, -1);
    }
    for (int64_t i = 0; i < a.rows; ++i) {
        csr_add_row(&m);
        csr_add(&m, i / 2, i % 2 ? -1 : 1);
        for (int64_t k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k)
            csr_add(&m, pairs + a.indices[k], a.values[k]);
    }
    csr_free(&a);
    return m;
}

/* Each of this rank's rows' place in ILU's order, without the gaps. For free(). */
static int64_t *places_of(const problem *p)
{
    const tvi_ilu_order *order = &state_of(p)->order;
    const int64_t n = tv_multivec_rows(p->b);
    int32_t *positions = calloc(n + 1, sizeof *positions);
    int64_t *places = calloc(n + 1, sizeof *places);
    if (n > 0)
        assert_ok(tv_get_bytes(p->f.context, NULL, TV_WAIT, n * (int64_t)sizeof *positions,
                               order->positions->data, positions));
    for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < n; ++j)
            places[i] += positions[j] < positions[i];
    free(positions);
    return places;
}

/* The textbook's ILU(0) of this rank's block, in a dense array by rows. For free(). */
static value *factor_plainly(const problem *p, const int64_t *places, long double shift)
{
    const int64_t n = tv_multivec_rows(p->b), first = tv_layout_first_row(tv_matrix_layout(p->a));
    value *lu = calloc(n * n + 1, sizeof *lu);
    bool *has = calloc(n * n + 1, sizeof *has);
    for (int64_t i = 0; i < n; ++i) {
        has[places[i] * (n + 1)] = true;
        for (int64_t k = p->m->row_starts[first + i]; k < p->m->row_starts[first + i + 1]; ++k) {
            const int64_t j = p->m->indices[k] - first;
            if (j < 0 || j >= n)
                continue;
            lu[places[i] * n + places[j]] = p->m->values[k] * (i == j ? 1 + shift : 1);
            has[places[i] * n + places[j]] = true;
        }
    }
    for (int64_t i = 0; i < n; ++i)
        for (int64_t k = 0; k < i; ++k) {
            if (!has[i * n + k])
                continue;
            lu[i * n + k] /= lu[k * n + k];
            for (int64_t j = k + 1; j < n; ++j)
                if (has[i * n + j])
                    lu[i * n + j] -= lu[i * n + k] * lu[k * n + j];
        }
    free(has);
    return lu;
}

static void solve_plainly(int64_t n, const value *lu, value *y)
{
    for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < i; ++j)
            y[i] -= lu[i * n + j] * y[j];
    for (int64_t i = n - 1; i >= 0; --i) {
        for (int64_t j = i + 1; j < n; ++j)
            y[i] -= lu[i * n + j] * y[j];
        y[i] /= lu[i * n + i];
    }
}

static void check_against_plain(const problem *p)
{
    const int64_t n = tv_multivec_rows(p->b);
    int64_t *places = places_of(p);
    value *lu = factor_plainly(p, places, state_of(p)->shift), *y = calloc(n + 1, sizeof *y);
    assert_ok(tv_fill(tv_real(NAN), p->x));
    assert_ok(tv_precond_apply(tv_solver_precond(p->solver), p->b, p->x));
    value *r = values_of(p->b), *z = values_of(p->x);
    for (int64_t j = 0; j < p->columns; ++j) {
        for (int64_t i = 0; i < n; ++i)
            y[places[i]] = r[i + j * n];
        solve_plainly(n, lu, y);
        long double largest = 0;
        for (int64_t i = 0; i < n; ++i)
            largest = fmaxl(largest, cabsl(y[i]));
        for (int64_t i = 0; i < n; ++i)
            assert_near(z[i + j * n], y[places[i]], 200 * epsilon_of(p->f.type) * largest);
    }
    free(r);
    free(z);
    free(y);
    free(lu);
    free(places);
}

static void it_is_the_plain_factorisation_in_its_order(const fixture *f)
{
    csr matrices[] = {grid_matrix(f->type, (grid){3, 6, .wind = 5, .flux = 0.05}),
                      mesh_matrix(f->type, 12),
                      elasticity_matrix(f->type, 3, 4),
                      one_sided_matrix(f->type, 150, 4),
                      one_sided_matrix(f->type, 100, 49),
                      grid_matrix(f->type, (grid){1, 1})};
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p = with_ilu(f, &matrices[k], (recipe){.columns = k % 2 ? 1 : 5});
        check_against_plain(&p);
        problem_free(&p);
        csr_free(&matrices[k]);
    }
}

static void new_values_keep_the_order(const fixture *f)
{
    csr before = grid_matrix(f->type, (grid){2, 10});
    csr after = grid_matrix(f->type, (grid){2, 10, .wind = 3, .jump = 10});
    problem p = with_ilu(f, &before, (recipe){0});
    const tvi_storage *positions = state_of(&p)->order.positions;
    problem_set_values(&p, &after);
    check_against_plain(&p);
    assert_ptr_equal(state_of(&p)->order.positions, positions);
    problem_free(&p);
    csr_free(&before);
    csr_free(&after);
}

/* Frees m. */
static int64_t count_colours(const fixture *f, csr m)
{
    problem p = with_ilu(f, &m, (recipe){.is_alone = true});
    const int64_t colours = state_of(&p)->order.colour_count;
    problem_free(&p);
    csr_free(&m);
    return colours;
}

/* Each node of a cube has 3 unknowns, so elasticity needs 24. */
static void there_are_few_colours(const fixture *f)
{
    assert_int_equal(count_colours(f, grid_matrix(f->type, (grid){3, 12})), 8);
    assert_int_equal(count_colours(f, grid_matrix(f->type, (grid){1, 3000, .hubs = 2})), 8);
    assert_int_equal(count_colours(f, elasticity_matrix(f->type, 3, 7)), 24);
    assert_in_range(count_colours(f, mesh_matrix(f->type, 40)), 3, 9);
    assert_in_range(count_colours(f, one_sided_matrix(f->type, 2000, 4)), 3, 10);
}

/* Kershaw's matrix is definite, but its last pivot is negative. */
static void it_is_hermitian_and_definite_if_the_matrix_is(const fixture *f)
{
    const double kershaw[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
    for (int sign = -1; sign <= 1; sign += 2) {
        csr matrices[] = {
            small_matrix(f->type, 4, kershaw),
            grid_matrix(f->type, (grid){2, 7, .jump = 100, .flux = 0.05, .boundary = PENALTY}),
            grid_matrix(f->type, (grid){1, 6, .boundary = FREE}), elasticity_matrix(f->type, 2, 5)};
        for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
            csr *m = &matrices[k];
            for (int64_t entry = 0; entry < m->row_starts[m->rows]; ++entry)
                m->values[entry] *= sign;
            problem p = with_ilu(f, m, (recipe){.is_alone = k == 0});
            check_hermitian_and_definite(&p, sign, epsilon_of(f->type));
            if (k == 0) {
                assert_true(state_of(&p)->shift > 0);
                check_against_plain(&p);
            }
            problem_free(&p);
            csr_free(m);
        }
    }
}

static void each_method_needs_far_fewer_iterations_than_with_jacobi(const fixture *f)
{
    const tv_method methods[] = {TV_METHOD_CG, TV_METHOD_BLOCK_CG, TV_METHOD_BICGSTAB,
                                 TV_METHOD_GMRES};
    for (size_t k = 0; k < COUNT_OF(methods); ++k) {
        csr m = grid_matrix(f->type, (grid){2, 24, .wind = k < 2 ? 0 : 2, .flux = 0.01});
        problem p = with_ilu(f, &m, (recipe){methods[k], .columns = 2});
        const int64_t iterations = iterations_from_zero(&p);
        tv_precond *jacobi = NULL;
        assert_ok(tv_precond_create(&jacobi, p.a, TV_PRECONDITIONER_JACOBI));
        assert_ok(tv_solver_use_precond(p.solver, jacobi));
        assert_in_range(iterations, 1, iterations_from_zero(&p) * (test_ranks() > 1 ? 7 : 5) / 10);
        tv_precond_free(jacobi);
        problem_free(&p);
        csr_free(&m);
    }
}

/* Frees m. */
static int64_t iterations_for(const fixture *f, csr m, recipe r)
{
    problem p = with_ilu(f, &m, r);
    const int64_t iterations = iterations_from_zero(&p);
    problem_free(&p);
    csr_free(&m);
    return iterations;
}

static void zero_and_tiny_pivots_are_survived(const fixture *f)
{
    const recipe gmres = {TV_METHOD_GMRES};
    const double hard[][9] = {{0, 1, 0, 0, 0, 1, 1, 0, 0},
                              {1e-30, 1, 0, 1, 1e-30, 0, 0, 0, 1},
                              {1, 1, 0, 1, 1, 1, 0, 1, 1},
                              {0, 0, 1e20, 0, 1e20, 0, -1e20, 0, 0}};
    for (size_t k = 0; k < COUNT_OF(hard); ++k) {
        /* A rank that has the first row of the second alone cannot tell that its pivot is tiny. */
        const int64_t most = k == 1 && test_ranks() > 1 ? 12 : 6;
        assert_in_range(iterations_for(f, small_matrix(f->type, 3, hard[k]), gmres), 1, most);
    }

    csr m = saddle_matrix(f->type, 8);
    problem p = with_ilu(f, &m, (recipe){TV_METHOD_GMRES, .is_alone = true});
    check_against_plain(&p);
    assert_in_range(iterations_from_zero(&p), 1, 30);
    problem_free(&p);
    csr_free(&m);
}

static void units_and_long_rows_cost_few_iterations(const fixture *f)
{
    const recipe cg = {.from_solution = true};
    const int64_t plain = iterations_for(f, grid_matrix(f->type, (grid){2, 20}), cg);
    for (int sign = -1; sign <= 1; sign += 2) {
        const value factor = ldexpl(1, sign * (is_single(f->type) ? 90 : 900));
        assert_in_range(
            iterations_for(f, grid_matrix(f->type, (grid){2, 20, .factor = factor}), cg), plain - 1,
            plain + 1);
    }
    assert_in_range(iterations_for(f, grid_matrix(f->type, (grid){2, 20, .hubs = 2}), cg), 1,
                    plain + 10);

    csr m = grid_matrix(f->type, (grid){2, 10});
    value units[100];
    for (int64_t i = 0; i < m.rows; ++i)
        units[i] = ldexpl(1, (int)random_below(60) - 30);
    scale_both_sides(f->type, &m, units);
    problem p = with_ilu(f, &m, cg);
    assert_exactly(state_of(&p)->shift, 0);
    check_against_plain(&p);
    problem_free(&p);
    csr_free(&m);
}

/* The graph reads r afresh, and outlives the preconditioner. */
static void it_can_be_recorded(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 12});
    problem p = with_ilu(f, &m, (recipe){.columns = 2, .is_alone = true});
    value *expected = apply_to(&p, 2, p.whole_b);
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_precond_apply(tv_solver_precond(p.solver), p.b, p.x));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_solver_use_precond(p.solver, NULL));
    assert_ok(tv_scal(tv_real(4), p.b));
    assert_ok(tv_graph_replay(graph));
    value *z = values_of(p.x);
    for (int64_t k = 0; k < 2 * m.rows; ++k)
        assert_exactly(z[k], 4 * expected[k]);
    free(z);
    free(expected);
    tv_graph_free(graph);
    problem_free(&p);
    csr_free(&m);
}

/* These have many thread blocks to a colour. */
static void the_gpu_has_the_bits_of_the_host(const fixture *f)
{
    fixture host = {.backend = TV_BACKEND_HOST, .type = f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    csr matrices[] = {grid_matrix(f->type, (grid){3, 20, .wind = 5, .flux = 0.05}),
                      one_sided_matrix(f->type, 3000, 20)};
    for (size_t k = 0; k < COUNT_OF(matrices); ++k) {
        problem p = with_ilu(f, &matrices[k], (recipe){0});
        problem on_host = with_ilu(&host, &matrices[k], (recipe){0});
        value *z = apply_to(&p, 1, p.whole_b), *expected = apply_to(&on_host, 1, p.whole_b);
        for (int64_t i = 0; i < matrices[k].rows; ++i)
            assert_exactly(z[i], expected[i]);
        free(z);
        free(expected);
        problem_free(&p);
        problem_free(&on_host);
        csr_free(&matrices[k]);
    }
    tv_context_free(host.context);
}

static tv_status copy(void *data, const tv_multivec *x, tv_multivec *y)
{
    (void)data;
    return tv_copy(x, y);
}

static void what_it_cannot_do_is_refused(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 6}), bad = grid_matrix(f->type, (grid){2, 6});
    problem p = with_ilu(f, &m, (recipe){0});
    tv_precond *ilu = tv_solver_precond(p.solver), *none = NULL;
    bad.values[bad.row_starts[30]] = NAN;
    problem_set_values(&p, &bad);
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_MATRIX, "row 31 (counting from 1)");
    problem_set_values(&p, &m);
    assert_in_range(iterations_from_zero(&p), 1, 20);

    assert_ok(tv_context_set_reproducible(f->context, true));
    assert_refused(tv_precond_apply(ilu, p.b, p.x), "reproducible mode");
    assert_refused(tv_solve(p.solver, p.b, p.x), "reproducible mode");
    assert_ok(tv_context_set_reproducible(f->context, false));
    assert_in_range(iterations_from_zero(&p), 1, 20);

    tv_matrix *op = NULL;
    assert_ok(
        tv_matrix_create_operator(&op, f->context, tv_matrix_layout(p.a), f->type, copy, NULL));
    assert_fails(tv_precond_create(&none, op, TV_PRECONDITIONER_ILU), TV_ERROR_MATRIX, "operator");
    tv_matrix_free(op);
    problem_free(&p);
    csr_free(&m);
    csr_free(&bad);
}

int main(void)
{
    const test_case cases[] = {
        CASE(it_is_the_plain_factorisation_in_its_order, ON_BOTH, FLOATING_TYPES),
        CASE(new_values_keep_the_order, ON_BOTH, DOUBLE_ONLY),
        CASE(there_are_few_colours, ON_BOTH, DOUBLE_ONLY),
        CASE(it_is_hermitian_and_definite_if_the_matrix_is, ON_HOST, FLOATING_TYPES),
        CASE(each_method_needs_far_fewer_iterations_than_with_jacobi, ON_HOST, FLOATING_TYPES),
        CASE(each_method_needs_far_fewer_iterations_than_with_jacobi, ON_GPU, DOUBLE_ONLY),
        CASE(zero_and_tiny_pivots_are_survived, ON_HOST, FLOATING_TYPES),
        CASE(units_and_long_rows_cost_few_iterations, ON_HOST, REAL_TYPES),
        CASE(it_can_be_recorded, ON_BOTH, DOUBLE_ONLY),
        CASE(the_gpu_has_the_bits_of_the_host, ON_GPU, FLOATING_TYPES),
        CASE(what_it_cannot_do_is_refused, ON_HOST, DOUBLE_ONLY),
    };
    return RUN_RANKS_SUITE(cases);
}
