/* The kinds of matrix that multigrid must solve without tuning, and those that it cannot help. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/amg/topics.h"

/* Jacobi takes well over a hundred iterations on such a square. */
enum { SIDE = 50, CUBE_SIDE = 14 };

/* Takes over m. */
static void check_kind(const fixture *f, const char *name, csr m, recipe r)
{
    problem p = problem_create(f, &m, r);
    const int64_t iterations = iterations_from_zero(&p);
    const tv_amg_info info = info_of(&p);
    print_message("# %s: %d iterations, %d levels, complexity %.2f\n", name, (int)iterations,
                  info.levels, info.operator_complexity);
    assert_in_range(iterations, 1, MOST_ITERATIONS);
    assert_true(info.levels >= 3 && info.operator_complexity < 2.1);
    problem_free(&p);
    csr_free(&m);
}

static void each_kind_takes_few_iterations(const fixture *f)
{
    const bool single = is_single(f->type);
    const long double huge = single ? 1e30L : 1e290L;
    const recipe asymmetric = {.method = TV_METHOD_BICGSTAB}, solvable = {.from_solution = true};
    const struct {
        const char *name;
        grid g;
        recipe r;
    } kinds[] = {
        {"line", {1, 2000}},
        {"square", {2, SIDE}},
        {"cube", {3, CUBE_SIDE}},
        {"rows from lists", {2, SIDE}, {.is_listed = true}},
        {"negative", {2, SIDE, .factor = -1}},
        {"huge", {2, SIDE, .factor = huge}},
        {"tiny", {2, SIDE, .factor = -1 / huge}},
        {"jumps in a square", {2, SIDE, .jump = single ? 1e3 : 1e6}},
        {"jumps in a cube", {3, CUBE_SIDE, .jump = single ? 1e3 : 1e6}},
        {"anisotropic square", {2, SIDE, .along = {1e-4}}},
        {"anisotropic cube", {3, CUBE_SIDE, .along = {1, 1, 1e-3}}},
        {"penalty", {2, SIDE, PENALTY}},
        {"penalty with values", {2, SIDE, PENALTY}, solvable},
        {"identity", {2, SIDE, IDENTITY, .along = {1e4, 1e4}}},
        {"identity rows", {2, SIDE, IDENTITY_ROWS}, asymmetric},
        {"isolated rows", {2, SIDE, .isolated = 500}},
        {"long rows", {2, SIDE, .hubs = 3}},
        {"Neumann square", {2, SIDE, FREE}, solvable},
        {"Neumann cube", {3, CUBE_SIDE, FREE, .factor = -1}, solvable},
        {"slow flow", {2, SIDE, .wind = 0.1}, asymmetric},
        {"fast flow", {3, CUBE_SIDE, .wind = 20}, asymmetric},
        {"magnetic field", {2, SIDE, .flux = 0.002}},
        {"complex factor", {2, SIDE, .factor = -0.6 + 0.8 * I}, asymmetric},
        {"complex shift", {2, SIDE, .shift = 0.05 * I}, {TV_METHOD_GMRES}},
    };
    for (int k = 0; k < (int)COUNT_OF(kinds); ++k)
        if (is_sampled(f, k))
            check_kind(f, kinds[k].name, grid_matrix(f->type, kinds[k].g), kinds[k].r);
    check_kind(f, "mesh", mesh_matrix(f->type, SIDE), (recipe){0});
}

/* Its rows do not quite sum to zero, so it has a tiny eigenvalue of either sign. */
static void a_rounded_neumann_matrix_counts_as_singular(const fixture *f)
{
    const grid g = {2, 140, FREE, .factor = 0.1L / 3, .along = {0.7}};
    check_kind(f, "rounded", grid_matrix(f->type, g), (recipe){.from_solution = true});
}

/* Single precision cannot hold the inverse of such a matrix's last level. */
static void a_nearly_singular_matrix_takes_few_iterations(const fixture *f)
{
    for (int digits = 10; digits <= 12; ++digits) {
        const grid g = {2, SIDE, FREE, .shift = powl(10, -digits)};
        check_kind(f, "nearly singular", grid_matrix(f->type, g), (recipe){.from_solution = true});
    }
}

/* With the shift the residual rises just as far, but there is a solution. */
static void cg_soon_gives_up_on_the_mean_of_b(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30, FREE, .jump = 1e4, .factor = 0.1L});
    problem p = problem_create(f, &m, (recipe){0});
    assert_ok(tv_add_constant(tv_real(0.1), p.b, p.b));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "zero within six digits");
    tv_result result;
    assert_ok(tv_solver_result(p.solver, 0, &result));
    assert_int_equal(result.outcome, TV_OUTCOME_DIVERGED);
    assert_in_range(result.iterations, 1, MOST_ITERATIONS);

    assert_ok(tv_matrix_add_to_diagonal(p.a, tv_real(1e-9), NULL));
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-3));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    problem_free(&p);
    csr_free(&m);
}

/* Without its rotations, elasticity takes more. */
static void check_elasticity(const fixture *f, int dimensions, int64_t side)
{
    csr m = elasticity_matrix(f->type, dimensions, side);
    double *coordinates = elasticity_coordinates(dimensions, side);
    value *motions = rigid_motions(dimensions, side);
    const int motion_count = dimensions * (dimensions + 1) / 2;
    problem p =
        problem_create(f, &m, (recipe){.node_rows = dimensions, .is_listed = dimensions == 2});

    assert_ok(tv_amg_set_block_size(p.amg, dimensions));
    const int64_t by_block_size = iterations_from_zero(&p);
    const int64_t aggregates = level_of(&p, 1).rows / dimensions;
    give_vectors(&p, motion_count, motions);
    const int64_t by_vectors = iterations_from_zero(&p);
    assert_int_equal(level_of(&p, 1).rows, aggregates * motion_count);
    for (int64_t i = 0; i < m.rows; ++i)
        coordinates[i] = 1e7 + coordinates[i] / 128; /* neither the origin nor the unit matters */
    give_coordinates(&p, dimensions, coordinates);
    const int64_t by_coordinates = iterations_from_zero(&p);
    assert_int_equal(level_of(&p, 1).rows, aggregates * motion_count);

    print_message("# %d iterations by block size, %d by vectors, %d by coordinates\n",
                  (int)by_block_size, (int)by_vectors, (int)by_coordinates);
    assert_in_range(by_vectors, 1, MOST_ITERATIONS);
    assert_in_range(by_coordinates, by_vectors - 1, by_vectors + 1);
    assert_in_range(by_block_size, by_vectors, 2 * MOST_ITERATIONS);
    problem_free(&p);
    free(coordinates);
    free(motions);
    csr_free(&m);
}

static void plane_elasticity_takes_few_iterations(const fixture *f)
{
    check_elasticity(f, 2, 32);
}

static void solid_elasticity_takes_few_iterations(const fixture *f)
{
    check_elasticity(f, 3, 9);
}

static void one_vector_undoes_a_diagonal_scaling(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, SIDE});
    value *d = calloc(m.rows, sizeof *d), *near_null = calloc(m.rows, sizeof *d);
    const value turns[] = {1, -1, is_complex(f->type) ? I : 1};
    for (int64_t i = 0; i < m.rows; ++i) {
        d[i] = turns[random_below(3)] * (4 + random_below(5)) / 4;
        near_null[i] = 1 / d[i];
    }
    scale_both_sides(f->type, &m, d);
    problem p = problem_create(f, &m, (recipe){0});
    give_vectors(&p, 1, near_null);
    const int64_t with_vector = iterations_from_zero(&p);
    assert_in_range(with_vector, 1, MOST_ITERATIONS);
    if (test_ranks() == 1) {
        assert_ok(tv_amg_set_near_null_vectors(p.amg, NULL));
        assert_true(iterations_from_zero(&p) > 2 * with_vector);
    }
    problem_free(&p);
    free(d);
    free(near_null);
    csr_free(&m);
}

static void vectors_may_depend_on_each_other(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30});
    value *vectors = calloc(m.rows * TV_AMG_MAX_VECTORS, sizeof *vectors);
    for (int64_t j = 0; j + 1 < TV_AMG_MAX_VECTORS; ++j)
        for (int64_t i = 0; i < m.rows; ++i)
            vectors[i + j * m.rows] = 1 + j * (i % 30);
    problem p = problem_create(f, &m, (recipe){0});
    give_vectors(&p, TV_AMG_MAX_VECTORS, vectors);
    assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
    problem_free(&p);
    free(vectors);
    csr_free(&m);
}

static void tiny_matrices_are_solved(const fixture *f)
{
    const int64_t sizes[] = {0, 1, 2, 3, 5, 33, 64, 65, 230};
    for (int k = 0; k < (int)COUNT_OF(sizes); ++k) {
        if (k > 1 && !is_sampled(f, k))
            continue;
        const grid line = {1, sizes[k]}, points = {1, 0, .isolated = sizes[k]};
        csr m = grid_matrix(f->type, sizes[k] > 1 ? line : points);
        problem p = problem_create(f, &m, (recipe){.columns = 2});
        assert_in_range(iterations_from_zero(&p), sizes[k] > 0, MOST_ITERATIONS);
        assert_int_equal(level_of(&p, 0).rows, sizes[k]);
        give_vectors(&p, 2, p.whole_b);
        assert_in_range(iterations_from_zero(&p), sizes[k] > 0, 2 * sizes[k]);
        problem_free(&p);
        csr_free(&m);
    }
}

/* Takes over m. */
static void check_one_level(const fixture *f, csr m, int64_t most_iterations)
{
    problem p = problem_create(f, &m, (recipe){0});
    assert_in_range(iterations_from_zero(&p), 1, most_iterations);
    assert_int_equal(info_of(&p).levels, 1);
    problem_free(&p);
    csr_free(&m);
}

static void the_smoother_serves_where_nothing_coarsens(const fixture *f)
{
    check_one_level(f, grid_matrix(f->type, (grid){1, 0, .isolated = 3000}), 2);
    check_one_level(f, grid_matrix(f->type, (grid){2, SIDE, .shift = 100}), 8);
    /* The couplings have the diagonal's sign, as in a mass matrix. */
    check_one_level(f, grid_matrix(f->type, (grid){2, SIDE, .factor = -1, .shift = -10}),
                    MOST_ITERATIONS);
}

/* Smoothed aggregates of a random graph would give a nearly dense coarse matrix. Plain ones give at
 * most an entry for each of the fine matrix. */
static void aggregates_stay_plain_where_they_would_fill_in(const fixture *f)
{
    csr m = graph_matrix(f->type, 24000, 6);
    problem p = problem_create(f, &m, (recipe){0});
    assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
    assert_true(level_of(&p, 1).rows > 500);
    assert_true(level_of(&p, 1).nonzeros < level_of(&p, 0).nonzeros);
    problem_free(&p);
    csr_free(&m);
}

static void a_dense_matrix_is_solved(const fixture *f)
{
    csr m = graph_matrix(f->type, 150, 600);
    problem p = problem_create(f, &m, (recipe){0});
    assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
    problem_free(&p);
    csr_free(&m);
}

const test_case kind_cases[] = {
    CASE(each_kind_takes_few_iterations, ON_BOTH, FLOATING_TYPES),
    CASE(a_rounded_neumann_matrix_counts_as_singular, ON_BOTH, REAL_TYPES),
    CASE(a_nearly_singular_matrix_takes_few_iterations, ON_BOTH, DOUBLE_ONLY),
    CASE(cg_soon_gives_up_on_the_mean_of_b, ON_BOTH, DOUBLE_ONLY),
    CASE(plane_elasticity_takes_few_iterations, ON_BOTH, FLOATING_TYPES),
    CASE(solid_elasticity_takes_few_iterations, ON_BOTH, FLOATING_TYPES),
    CASE(one_vector_undoes_a_diagonal_scaling, ON_BOTH, FLOATING_TYPES),
    CASE(vectors_may_depend_on_each_other, ON_BOTH, FLOATING_TYPES),
    CASE(tiny_matrices_are_solved, ON_BOTH, FLOATING_TYPES),
    CASE(the_smoother_serves_where_nothing_coarsens, ON_BOTH, FLOATING_TYPES),
    CASE(aggregates_stay_plain_where_they_would_fill_in, ON_BOTH, DOUBLE_ONLY),
    CASE(a_dense_matrix_is_solved, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
