/* New values: the aggregates are kept until the iterations grow. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "test/solver/amg/topics.h"

enum { SIDE = 40, COLUMNS = 3, MOST_HISTORY = 200 };

/* Aggregates along one axis are of no use once the strong couplings run along the other. */
static csr layered(tv_type type, int strong_axis, long double weak)
{
    grid g = {2, SIDE};
    g.along[1 - strong_axis] = weak;
    return grid_matrix(type, g);
}

typedef struct history {
    int64_t counts[COLUMNS];
    double residuals[COLUMNS][MOST_HISTORY];
    tv_solver *stops; /* at its third iteration */
} history;

static void note_residual(void *data, int64_t column, int64_t iteration, double residual)
{
    history *h = data;
    assert_int_equal(iteration, h->counts[column]);
    assert_in_range(iteration, 0, MOST_HISTORY - 1);
    h->residuals[column][h->counts[column]++] = residual;
    if (h->stops && iteration == 3 && is_last_rank())
        assert_ok(tv_solver_stop(h->stops));
}

static tv_result result_of(const problem *p, int64_t column)
{
    tv_result result;
    assert_ok(tv_solver_result(p->solver, column, &result));
    return result;
}

static void assert_set_ups(const problem *p, int64_t builds, int64_t updates)
{
    assert_int_equal(info_of(p).builds, builds);
    assert_int_equal(info_of(p).updates, updates);
}

/* Solves with the first matrix, and then gives the problem the values of the second. */
static problem turned_problem(const fixture *f, const csr m[2], recipe r)
{
    problem p = problem_create(f, &m[0], r);
    assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
    problem_set_values(&p, &m[1]);
    assert_ok(tv_fill(tv_real(0), p.x));
    return p;
}

static void similar_values_keep_the_aggregates(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, SIDE});
    problem p = problem_create(f, &m, (recipe){0});
    const int64_t first = iterations_from_zero(&p);
    for (int step = 1; step <= 3; ++step) {
        const grid g = {2, SIDE, .factor = ldexpl(step % 2 ? -1 : 1, 9 * step),
                        .jump = 1 + 0.2L * step};
        csr next = grid_matrix(f->type, g);
        problem_set_values(&p, &next);
        assert_in_range(iterations_from_zero(&p), first - 2, first + 2);
        assert_set_ups(&p, 1, step);
        csr_free(&next);
    }
    problem_free(&p);
    csr_free(&m);
}

static void the_same_values_give_the_same_cycle(const fixture *f)
{
    csr m = elasticity_matrix(f->type, 2, 20);
    double *coordinates = elasticity_coordinates(2, 20);
    problem p = problem_create(f, &m, (recipe){.node_rows = 2});
    give_coordinates(&p, 2, coordinates);
    value *built = apply_to(&p, 1, p.whole_b);
    problem_set_values(&p, &m);
    value *updated = apply_to(&p, 1, p.whole_b);
    assert_set_ups(&p, 1, 1);
    for (int64_t i = 0; i < m.rows; ++i)
        assert_exactly(updated[i], built[i]);
    free(built);
    free(updated);
    free(coordinates);
    problem_free(&p);
    csr_free(&m);
}

/* The second column is zero, and so is done before the rebuild. */
static void a_slow_solve_rebuilds_and_counts_on(const fixture *f)
{
    csr m[] = {layered(f->type, 0, 1e-3), layered(f->type, 1, 1e-3)};
    for (tv_method method = 0; method <= TV_METHOD_BLOCK_CG; ++method) {
        if (!is_sampled(f, (int)method))
            continue;
        problem p = turned_problem(f, m, (recipe){method, COLUMNS});
        for (int64_t i = 0; i < m[0].rows; ++i)
            p.whole_b[i + m[0].rows] = 0;
        tv_multivec_free(p.b);
        p.b = own_rows(&p, COLUMNS, p.whole_b);
        history h = {0};
        assert_ok(tv_solver_set_monitor(p.solver, note_residual, &h));
        const int64_t with_rebuild = iterations_from_zero(&p);
        assert_set_ups(&p, 2, 1);
        for (int64_t j = 0; j < COLUMNS; ++j)
            assert_int_equal(h.counts[j], result_of(&p, j).iterations + 1);
        assert_int_equal(h.counts[1], 1);

        h = (history){0};
        const int64_t afterwards = iterations_from_zero(&p);
        assert_in_range(afterwards, 1, MOST_ITERATIONS);
        assert_in_range(with_rebuild, afterwards + 1, 3 * afterwards + 3);
        problem_set_values(&p, &m[1]);
        h = (history){0};
        assert_int_equal(iterations_from_zero(&p), afterwards);
        assert_set_ups(&p, 2, 2);
        problem_free(&p);
    }
    csr_free(&m[0]);
    csr_free(&m[1]);
}

/* A short time step leaves nothing to coarsen. No solve has told the pace. */
static void one_level_grows_into_a_hierarchy(const fixture *f)
{
    csr dominant = grid_matrix(f->type, (grid){2, SIDE, .shift = 1000});
    csr m = grid_matrix(f->type, (grid){2, SIDE});
    problem p = problem_create(f, &dominant, (recipe){0});
    assert_ok(tv_solver_prepare(p.solver, 1));
    assert_int_equal(info_of(&p).levels, 1);
    problem_set_values(&p, &m);
    assert_in_range(iterations_from_zero(&p), 1, 2 * MOST_ITERATIONS);
    assert_true(info_of(&p).levels > 2);
    problem_free(&p);
    csr_free(&dominant);
    csr_free(&m);
}

/* With too few iterations for the trial, the next solve gets the new hierarchy. */
static void the_maximum_holds_for_the_whole_solve(const fixture *f)
{
    csr m[] = {layered(f->type, 0, 1e-3), layered(f->type, 1, 1e-3)};
    problem p = turned_problem(f, m, (recipe){0});
    const int64_t limits[] = {iterations_from_zero(&p) - 1, 4};
    problem_free(&p);
    for (size_t k = 0; k < COUNT_OF(limits); ++k) {
        p = turned_problem(f, m, (recipe){0});
        assert_ok(tv_solver_set_max_iterations(p.solver, limits[k]));
        char words[40];
        (void)snprintf(words, sizeof words, "at iteration %d with", (int)limits[k]);
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, words);
        assert_int_equal(result_of(&p, 0).iterations, limits[k]);
        assert_set_ups(&p, k == 0 ? 2 : 1, 1);
        assert_ok(tv_solver_set_max_iterations(p.solver, MOST_ITERATIONS));
        assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
        assert_set_ups(&p, 2, 1);
        problem_free(&p);
    }
    csr_free(&m[0]);
    csr_free(&m[1]);
}

static void fixed_steps_and_stopped_solves_do_not_rebuild(const fixture *f)
{
    csr m[] = {layered(f->type, 0, 1e-3), layered(f->type, 1, 1e-3)};
    problem p = turned_problem(f, m, (recipe){0});
    history h = {.stops = p.solver};
    assert_ok(tv_solver_set_monitor(p.solver, note_residual, &h));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "was stopped");
    assert_ok(tv_solver_set_monitor(p.solver, NULL, NULL));
    assert_ok(tv_solver_set_tolerance(p.solver, 0));
    assert_ok(tv_solver_set_max_iterations(p.solver, 50));
    assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "ran the 50 iterations");
    assert_ok(tv_precond_update(p.amg, 1));
    assert_set_ups(&p, 1, 1);
    problem_free(&p);
    csr_free(&m[0]);
    csr_free(&m[1]);
}

/* The new matrix is singular, and b is not in its range. */
static void a_solve_that_fails_anyway_recovers(const fixture *f)
{
    csr m[] = {grid_matrix(f->type, (grid){2, SIDE}), grid_matrix(f->type, (grid){2, SIDE, FREE})};
    for (tv_method method = 0; method <= TV_METHOD_GMRES; ++method) {
        problem p = turned_problem(f, m, (recipe){method});
        assert_ok(tv_solver_set_max_iterations(p.solver, MOST_HISTORY - 1));
        history h = {0};
        assert_ok(tv_solver_set_monitor(p.solver, note_residual, &h));
        assert_fails(tv_solve(p.solver, p.b, p.x), TV_ERROR_CONVERGENCE, "singular");
        assert_int_equal(h.counts[0], result_of(&p, 0).iterations + 1);
        assert_true(result_of(&p, 0).residual <= 1);
        assert_set_ups(&p, 2, 1);
        problem_free(&p);
    }
    csr_free(&m[0]);
    csr_free(&m[1]);
}

static value *solve_with_rebuild(const fixture *f, const csr m[2], bool is_alone, history *h)
{
    assert_ok(tv_context_set_reproducible(f->context, true));
    problem p = turned_problem(f, m, (recipe){.columns = 2, .is_alone = is_alone});
    assert_ok(tv_solver_set_monitor(p.solver, note_residual, h));
    (void)iterations_from_zero(&p);
    assert_set_ups(&p, 2, 1);
    value *x = all_rows(&p, p.x);
    problem_free(&p);
    return x;
}

static void a_rebuild_has_the_same_bits(const fixture *f)
{
    csr m[] = {layered(f->type, 0, 1e-3), layered(f->type, 1, 1e-3)};
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    history got = {0}, expected = {0};
    value *x = solve_with_rebuild(f, m, false, &got);
    value *expected_x = solve_with_rebuild(&host, m, true, &expected);
    assert_memory_equal(&got, &expected, sizeof got);
    for (int64_t k = 0; k < 2 * m[0].rows; ++k)
        assert_exactly(x[k], expected_x[k]);
    free(x);
    free(expected_x);
    tv_context_free(host.context);
    csr_free(&m[0]);
    csr_free(&m[1]);
}

const test_case reuse_cases[] = {
    CASE(similar_values_keep_the_aggregates, ON_BOTH, FLOATING_TYPES),
    CASE(the_same_values_give_the_same_cycle, ON_BOTH, FLOATING_TYPES),
    CASE(a_slow_solve_rebuilds_and_counts_on, ON_BOTH, FLOATING_TYPES),
    CASE(one_level_grows_into_a_hierarchy, ON_BOTH, DOUBLE_ONLY),
    CASE(the_maximum_holds_for_the_whole_solve, ON_BOTH, DOUBLE_ONLY),
    CASE(fixed_steps_and_stopped_solves_do_not_rebuild, ON_BOTH, DOUBLE_ONLY),
    CASE(a_solve_that_fails_anyway_recovers, ON_BOTH, DOUBLE_ONLY),
    CASE(a_rebuild_has_the_same_bits, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
