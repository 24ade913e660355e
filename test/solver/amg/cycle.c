/* The cycle as a linear map, alone and under each method. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/amg/topics.h"

static void each_method_solves_several_columns(const fixture *f)
{
    const int64_t widths[] = {1, 3, 6};
    csr m = grid_matrix(f->type, (grid){2, 26, .flux = 0.005});
    int combination = 0;
    for (tv_method method = 0; method <= TV_METHOD_BLOCK_CG; ++method)
        for (size_t k = 0; k < COUNT_OF(widths); ++k) {
            if (!is_sampled(f, combination++ + (int)method))
                continue;
            problem p = problem_create(f, &m, (recipe){method, widths[k]});
            assert_in_range(iterations_from_zero(&p), 1, MOST_ITERATIONS);
            problem_free(&p);
        }
    csr_free(&m);
}

/* The columns lie further apart in size than single precision reaches, and one is zero. */
static void a_column_does_not_depend_on_the_others(const fixture *f)
{
    enum { COLUMNS = 9 };
    csr m = grid_matrix(f->type, (grid){2, 23});
    problem p = problem_create(f, &m, (recipe){0});
    value *r = random_values(f->type, m.rows * COLUMNS);
    long double scales[COLUMNS] = {0};
    for (int j = 1; j < COLUMNS; ++j)
        scales[j] = ldexpl(1, (j - 4) * (is_single(f->type) ? 20 : 220));
    value *plain = calloc(COLUMNS, m.rows * sizeof *plain);
    for (int64_t j = 0; j < COLUMNS; ++j) {
        value *alone = apply_to(&p, 1, r + j * m.rows);
        for (int64_t i = 0; i < m.rows; ++i) {
            plain[i + j * m.rows] = scales[j] * alone[i];
            r[i + j * m.rows] *= scales[j];
        }
        free(alone);
    }
    value *together = apply_to(&p, COLUMNS, r);
    for (int64_t k = 0; k < m.rows * COLUMNS; ++k)
        assert_exactly(together[k], plain[k]);
    free(together);
    free(plain);
    free(r);
    problem_free(&p);
    csr_free(&m);
}

static long double cycle_epsilon(const problem *p)
{
    assert_ok(tv_precond_update(p->amg, 1));
    return fmaxl(epsilon_of(p->f.type), epsilon_of(info_of(p).cycle_type));
}

static void the_cycle_is_hermitian_and_definite(const fixture *f)
{
    for (int degree = 1; degree <= TV_AMG_MAX_DEGREE; ++degree) {
        if (!is_sampled(f, degree - 1))
            continue;
        const int sign = degree % 2 ? 1 : -1;
        csr m = grid_matrix(f->type, (grid){2, 11, .factor = sign, .jump = 100, .flux = 0.05});
        problem p = problem_create(f, &m, (recipe){0});
        assert_ok(tv_amg_set_degree(p.amg, degree));
        assert_ok(tv_amg_set_precision(p.amg, degree > 2 ? TV_AMG_DOUBLE : TV_AMG_SINGLE));
        check_hermitian_and_definite(&p, sign, cycle_epsilon(&p));
        problem_free(&p);
        csr_free(&m);
    }
}

static void a_deep_cycle_with_modes_is_hermitian_and_definite(const fixture *f)
{
    enum { SIDE = 100, MODES = 3 };
    csr m = grid_matrix(f->type, (grid){1, SIDE, .shift = 0.01});
    value *modes = random_values(f->type, (int64_t)SIDE * MODES);
    for (int64_t i = 0; i < SIDE; ++i)
        modes[i] = 1;
    problem p = problem_create(f, &m, (recipe){0});
    give_vectors(&p, MODES, modes);
    assert_ok(tv_amg_set_precision(p.amg, TV_AMG_DOUBLE));
    check_hermitian_and_definite(&p, 1, cycle_epsilon(&p));
    assert_true(info_of(&p).levels >= 3);
    problem_free(&p);
    free(modes);
    csr_free(&m);
}

static void the_cycle_converges_by_itself(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30});
    problem p = problem_create(f, &m, (recipe){.from_solution = true});
    assert_ok(tv_fill(tv_real(0), p.x));
    assert_ok(tv_precond_smooth(p.amg, p.b, p.x, 1, 25));
    assert_ok(tv_solver_set_tolerance(p.solver, 1e-5));
    assert_ok(tv_solver_set_max_iterations(p.solver, 0));
    assert_ok(tv_solve(p.solver, p.b, p.x));
    problem_free(&p);
    csr_free(&m);
}

/* The graph reads r afresh, and outlives the preconditioner. */
static void the_cycle_can_be_recorded(const fixture *f)
{
    csr m = grid_matrix(f->type, (grid){2, 30});
    problem p = problem_create(f, &m, (recipe){.columns = 2, .is_alone = true});
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_fails(tv_precond_apply(p.amg, p.b, p.x), TV_ERROR_RECORDING, "");
    assert_ok(tv_graph_end(&graph, f->context));
    tv_graph_free(graph);

    value *expected = apply_to(&p, 2, p.whole_b);
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_precond_apply(p.amg, p.b, p.x));
    assert_ok(tv_graph_end(&graph, f->context));
    tv_solver_free(p.solver);
    p.solver = NULL;
    for (int replay = 0; replay < 2; ++replay) {
        const long double scale = ldexpl(1, -40 * replay);
        assert_ok(tv_axpby(tv_real(0), p.x, tv_real((double)scale), p.b));
        assert_ok(tv_graph_replay(graph));
        value *z = values_of(p.x);
        for (int64_t k = 0; k < 2 * m.rows; ++k)
            assert_exactly(z[k], scale * expected[k]);
        free(z);
    }
    tv_graph_free(graph);
    free(expected);
    problem_free(&p);
    csr_free(&m);
}

const test_case cycle_cases[] = {
    CASE(each_method_solves_several_columns, ON_BOTH, FLOATING_TYPES),
    CASE(a_column_does_not_depend_on_the_others, ON_BOTH, FLOATING_TYPES),
    CASE(the_cycle_is_hermitian_and_definite, ON_BOTH, FLOATING_TYPES),
    CASE(a_deep_cycle_with_modes_is_hermitian_and_definite, ON_BOTH, FLOATING_TYPES),
    CASE(the_cycle_converges_by_itself, ON_BOTH, FLOATING_TYPES),
    CASE(the_cycle_can_be_recorded, ON_BOTH, FLOATING_TYPES),
    {NULL},
};
