/* On any ranks, threads and back end, multigrid gives what one thread of one host gives. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "test/solver/amg/topics.h"

/* Each rank has the whole of a coarse level with up to so many rows. */
enum { GATHERED_ROWS = 2048 };

enum { MOST_LEVELS = 12, MOST_HISTORY = 400 };

typedef struct trial {
    csr m;
    recipe r;
    const double *coordinates; /* for r.node_rows dimensions */
    tv_amg_precision precision;
    bool is_default_mode;
} trial;

typedef struct record {
    tv_amg_level levels[MOST_LEVELS];
    int64_t iterations, count;
    double history[MOST_HISTORY]; /* of the first column */
    value *action, *x;
} record;

static void note_residual(void *data, int64_t column, int64_t iteration, double residual)
{
    record *made = data;
    if (column == 0 && iteration < MOST_HISTORY)
        made->history[made->count++] = residual;
}

static record run_trial(const fixture *f, const trial *t, int threads)
{
    const int threads_before = omp_get_max_threads();
    omp_set_num_threads(threads);
    assert_ok(tv_context_set_reproducible(f->context, !t->is_default_mode));
    record made = {0};
    problem p = problem_create(f, &t->m, t->r);
    if (t->coordinates)
        give_coordinates(&p, t->r.node_rows, t->coordinates);
    assert_ok(tv_amg_set_precision(p.amg, t->precision));
    assert_ok(tv_solver_set_monitor(p.solver, note_residual, &made));
    made.iterations = iterations_from_zero(&p);
    made.x = all_rows(&p, p.x);
    made.action = apply_to(&p, p.columns, p.whole_b);
    assert_in_range(info_of(&p).levels, 2, MOST_LEVELS);
    for (int l = 0; l < info_of(&p).levels; ++l)
        made.levels[l] = level_of(&p, l);
    problem_free(&p);
    omp_set_num_threads(threads_before);
    return made;
}

static void assert_same_bits(const value *got, const value *expected, int64_t count)
{
    for (int64_t k = 0; k < count; ++k) {
        assert_exactly(got[k], expected[k]);
        assert_true(!signbit(creall(got[k])) == !signbit(creall(expected[k])));
        assert_true(!signbit(cimagl(got[k])) == !signbit(cimagl(expected[k])));
    }
}

/* Frees the matrix, and gives the rows of the first coarse level. */
static int64_t check_trial(const fixture *f, trial t)
{
    const record got = run_trial(f, &t, test_ranks() <= 2 ? 2 : 1);
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    t.r.is_alone = true;
    const record expected = run_trial(&host, &t, 1);
    tv_context_free(host.context);

    const int64_t count = t.m.rows * (t.r.columns > 0 ? t.r.columns : 1);
    for (int l = 0; l < MOST_LEVELS; ++l) {
        assert_int_equal(got.levels[l].rows, expected.levels[l].rows);
        assert_int_equal(got.levels[l].nonzeros, expected.levels[l].nonzeros);
    }
    assert_same_bits(got.action, expected.action, count);
    assert_in_range(got.iterations, 1, MOST_ITERATIONS);
    if (t.is_default_mode) {
        assert_in_range(got.iterations, expected.iterations - 1, expected.iterations + 1);
    } else {
        assert_int_equal(got.iterations, expected.iterations);
        assert_memory_equal(got.history, expected.history, sizeof got.history);
        assert_same_bits(got.x, expected.x, count);
    }
    free(got.action);
    free(got.x);
    free(expected.action);
    free(expected.x);
    csr_free(&t.m);
    return got.levels[1].rows;
}

/* With the rows in no order, most columns are ghosts, and too far apart for short offsets. */
static void large_levels_have_the_same_bits(const fixture *f)
{
    const bool is_widest = f->type == TV_DOUBLE && test_ranks() == 1;
    const grid g = {2, is_widest ? 260 : 130, .jump = 100, .flux = 0.0002};
    const trial t = {grid_matrix(f->type, g), {.is_listed = f->type == TV_DOUBLE}};
    assert_true(check_trial(f, t) > GATHERED_ROWS);
}

static void small_levels_have_the_same_bits(const fixture *f)
{
    const trial t = {
        mesh_matrix(f->type, 30), {.columns = 5, .is_listed = true}, .precision = TV_AMG_DOUBLE};
    assert_true(check_trial(f, t) < GATHERED_ROWS);
}

static void convection_has_the_same_bits(const fixture *f)
{
    const grid g = {3, 12, .wind = 5, .shift = 0.1 * I};
    check_trial(f, (trial){grid_matrix(f->type, g), {TV_METHOD_BICGSTAB, 2}});
}

static void long_rows_have_the_same_bits(const fixture *f)
{
    const grid g = {2, 24, PENALTY, .hubs = 2, .isolated = 9};
    check_trial(f, (trial){grid_matrix(f->type, g), {TV_METHOD_GMRES, .is_listed = true}});
}

static int64_t check_elasticity(const fixture *f, int dimensions, int64_t side)
{
    double *coordinates = elasticity_coordinates(dimensions, side);
    const int64_t coarse_rows = check_trial(f, (trial){elasticity_matrix(f->type, dimensions, side),
                                                       {.node_rows = dimensions},
                                                       coordinates});
    free(coordinates);
    return coarse_rows;
}

static void elasticity_has_the_same_bits(const fixture *f)
{
    assert_true(check_elasticity(f, 3, 8) < GATHERED_ROWS);
}

static void large_levels_with_modes_have_the_same_bits(const fixture *f)
{
    assert_true(check_elasticity(f, 2, 100) > GATHERED_ROWS);
}

/* Only the Krylov method's sums depend on the ranks then. */
static void the_default_mode_has_the_same_cycle(const fixture *f)
{
    check_trial(f, (trial){grid_matrix(f->type, (grid){3, 14}), .is_default_mode = true});
}

const test_case same_bits_cases[] = {
    CASE(large_levels_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(small_levels_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(convection_has_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(long_rows_have_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(elasticity_has_the_same_bits, ON_BOTH, FLOATING_TYPES),
    CASE(large_levels_with_modes_have_the_same_bits, ON_BOTH, DOUBLE_ONLY),
    CASE(the_default_mode_has_the_same_cycle, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
