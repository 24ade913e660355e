/* Reductions that deliver to the device, and graphs of them. */
#include <stdlib.h>

#include "test/solver/comm/topics.h"

enum { ROWS = 50, KINDS = 4, MOST_COLUMNS = 400 };

/* The results of the waiting calls, as rows of x's type. */
static void reduce_on_host(const fixture *f, const tv_multivec *x, const tv_multivec *y,
                           tv_multivec *rows[KINDS])
{
    const int64_t columns = tv_multivec_columns(x);
    for (int kind = 0; kind < KINDS; ++kind) {
        double complex results[MOST_COLUMNS];
        value values[MOST_COLUMNS];
        const tv_type type = kind == TV_REDUCTION_DOT ? f->type : tv_type_real(f->type);
        assert_ok(tv_global_reduce(test_comm(), 1, &(tv_reduction){kind, x, y, type, results}));
        for (int64_t j = 0; j < columns; ++j)
            values[j] = load_value(type, results, j);
        rows[kind] = multivec_of(f, 1, columns, values);
    }
}

static void expect_and_clear(tv_multivec *const *got, tv_multivec *const *expected)
{
    for (int kind = 0; kind < KINDS; ++kind) {
        assert_same_bits(got[kind], expected[kind]);
        assert_ok(tv_fill(tv_real(0), got[kind]));
    }
}

/* With three ranks or more, rank 1 has no rows. */
static void check_columns(const fixture *f, int64_t columns)
{
    const int64_t rows = test_rank() == 1 && test_ranks() > 2 ? 0 : ROWS;
    tv_multivec *x = random_rows(f, rows, columns, 1), *y = random_rows(f, rows, columns, 2);
    tv_multivec *expected[KINDS], *got[KINDS];
    reduce_on_host(f, x, y, expected);
    for (int kind = 0; kind < KINDS; ++kind)
        assert_ok(tv_multivec_create(&got[kind], f->context, f->type, 1, columns));
    for (const channel *c = channels_for(f); c->transport; ++c) {
        assert_ok(tv_global_dot_into(c->comm, x, y, got[TV_REDUCTION_DOT]));
        assert_ok(tv_global_nrm2_into(c->comm, x, got[TV_REDUCTION_NRM2]));
        assert_ok(tv_global_amax_into(c->comm, x, got[TV_REDUCTION_AMAX]));
        assert_ok(tv_global_asum_into(c->comm, x, got[TV_REDUCTION_ASUM]));
        expect_and_clear(got, expected);

        tv_partials *list = NULL;
        assert_ok(tv_partials_create(&list, f->context, c->comm));
        for (int again = 0; again < 3; ++again) {
            assert_ok(tv_partials_asum(list, x, got[TV_REDUCTION_ASUM]));
            assert_ok(tv_partials_dot(list, x, y, got[TV_REDUCTION_DOT]));
            assert_ok(tv_partials_amax(list, x, got[TV_REDUCTION_AMAX]));
        }
        assert_ok(tv_partials_nrm2(list, x, got[TV_REDUCTION_NRM2]));
        assert_ok(tv_partials_merge(list));
        expect_and_clear(got, expected);
        assert_ok(tv_partials_merge(list));
        tv_partials_free(list);
    }
    free_all(expected, KINDS);
    free_all(got, KINDS);
    FREE_ALL(x, y);
}

static void have_the_bits_of_the_waiting_calls(const fixture *f)
{
    check_columns(f, 3);
    assert_ok(tv_context_set_reproducible(f->context, true));
    check_columns(f, 2);
}

static void no_columns_and_more_than_the_first_room(const fixture *f)
{
    check_columns(f, 0);
    check_columns(f, MOST_COLUMNS);
}

static void assert_has_results(tv_multivec *got, const double complex *expected, int64_t count)
{
    value values[32];
    for (int64_t k = 0; k < count; ++k)
        values[k] = load_value(tv_multivec_type(got), expected, k);
    check_holds(got, values, count, __FILE__, __LINE__);
    assert_ok(tv_fill(tv_real(0), got));
}

/* Both forms that deliver to the device, against the one that waits. */
#define assert_same_forms(name, got, ...)                                                          \
    do {                                                                                           \
        double complex expected[32];                                                               \
        const int64_t count = tv_multivec_rows(got) * tv_multivec_columns(got);                    \
        assert_ok(tv_global_##name##_as(c->comm, __VA_ARGS__, tv_multivec_type(got), expected));   \
        assert_ok(tv_global_##name##_into(c->comm, __VA_ARGS__, got));                             \
        assert_has_results(got, expected, count);                                                  \
        assert_ok(tv_partials_##name(list, __VA_ARGS__, got));                                     \
        assert_ok(tv_partials_merge(list));                                                        \
        assert_has_results(got, expected, count);                                                  \
    } while (0)

/* The pairs are more than one pass takes. With three ranks or more, rank 1 has no rows. */
static void measures_and_dots_have_those_bits_too(const fixture *f)
{
    enum { PAIRS = 6, COLUMNS = 2 };
    const int64_t rows = test_rank() == 1 && test_ranks() > 2 ? 0 : ROWS;
    tv_multivec *x[PAIRS + 1], *dots = NULL, *sums = NULL, *reals = NULL;
    for (int k = 0; k <= PAIRS; ++k)
        x[k] = random_rows(f, rows, COLUMNS, k);
    assert_ok(tv_multivec_create(&dots, f->context, f->type, PAIRS, COLUMNS));
    assert_ok(tv_multivec_create(&sums, f->context, f->type, 1, COLUMNS));
    assert_ok(tv_multivec_create(&reals, f->context, tv_type_real(f->type), 1, COLUMNS));
    for (const channel *c = channels_for(f); c->transport; ++c) {
        tv_partials *list = NULL;
        assert_ok(tv_partials_create(&list, f->context, c->comm));
        for (int reproducible = 0; reproducible < 2; ++reproducible) {
            assert_ok(tv_context_set_reproducible(f->context, reproducible));
            assert_same_forms(dots, dots, PAIRS, x, x + 1);
            assert_same_forms(sum, sums, x[0]);
            assert_same_forms(weighted_nrm2, reals, x[0], x[1], x[2]);
        }
        if (!is_complex(f->type)) {
            assert_same_forms(max, reals, x[0]);
            assert_same_forms(min, reals, x[0]);
            assert_same_forms(min_quotient, reals, x[0], x[1]);
        }
        assert_refused(tv_global_dots_into(c->comm, PAIRS - is_last_rank(), x, x, dots),
                       "must be 5 x 2");
        assert_refused(
            tv_global_weighted_nrm2_into(c->comm, x[0], is_last_rank() ? NULL : x[1], NULL, reals),
            "weights is NULL");
        tv_partials_free(list);
    }
    free_all(x, PAIRS + 1);
    FREE_ALL(dots, sums, reals);
}

/* The power method, with a product, two fused passes and one merge in each step. */
typedef struct power {
    tv_matrix *a;
    tv_partials *list;
    tv_multivec *x, *y, *norms, *dots;
} power;

static void step(const power *p)
{
    const tv_coef one = tv_real(1), half = tv_real(0.5);
    assert_ok(tv_matrix_apply(tv_real(0.25), p->a, p->x, tv_real(0), p->y));
    assert_ok(tv_partials_axpby_dot(p->list, half, p->x, one, p->y, p->x, p->dots));
    assert_ok(tv_partials_axpby_nrm2(p->list, half, p->y, tv_real(0), p->x, p->norms));
    assert_ok(tv_partials_merge(p->list));
}

/* The graph outlives the matrix and the list. */
static power run_power_method(const fixture *f, const channel *c)
{
    enum { COLUMNS = 2, STEPS = 4 };
    power p = {.a = ring_matrix(f, c->comm, ROWS),
               .x = random_rows(f, ROWS, COLUMNS, 1),
               .y = random_rows(f, ROWS, COLUMNS, 2),
               .norms = random_rows(f, 1, COLUMNS, 3),
               .dots = random_rows(f, 1, COLUMNS, 4)};
    assert_ok(tv_partials_create(&p.list, f->context, c->comm));
    tv_graph *graph = NULL;
    for (int k = 0; k < (c->is_queued ? 1 : STEPS); ++k)
        step(&p);
    assert_ok(tv_graph_begin(f->context));
    if (c->is_queued) {
        step(&p);
    } else {
        assert_fails(tv_matrix_apply(tv_real(1), p.a, p.x, tv_real(0), p.y), TV_ERROR_RECORDING,
                     "tv_matrix_apply");
        assert_fails(tv_partials_merge(p.list), TV_ERROR_RECORDING, "tv_partials_merge");
    }
    assert_ok(tv_graph_end(&graph, f->context));
    tv_partials_free(p.list);
    tv_matrix_free(p.a);
    for (int k = 1; c->is_queued && k < STEPS; ++k)
        assert_ok(tv_graph_replay(graph));
    assert_ok(tv_context_wait(f->context));
    tv_graph_free(graph);
    return p;
}

static void an_iteration_is_one_graph(const fixture *f)
{
    const channel *staged = channels_for(f);
    const power expected = run_power_method(f, staged);
    double norms[2];
    assert_ok(tv_global_nrm2(test_comm(), expected.x, norms));
    value *fused = values_of(expected.norms);
    assert_near(fused[1], norms[1], 1e-14 * norms[1]);
    free(fused);
    for (const channel *c = staged + 1; c->transport; ++c) {
        const power got = run_power_method(f, c);
        assert_same_bits(got.x, expected.x);
        assert_same_bits(got.norms, expected.norms);
        assert_same_bits(got.dots, expected.dots);
        FREE_ALL(got.x, got.y, got.norms, got.dots);
    }
    FREE_ALL(expected.x, expected.y, expected.norms, expected.dots);
}

const test_case partials_cases[] = {
    CASE(have_the_bits_of_the_waiting_calls, ON_BOTH, FLOATING_TYPES),
    CASE(no_columns_and_more_than_the_first_room, ON_BOTH, DOUBLE_ONLY),
    CASE(measures_and_dots_have_those_bits_too, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CDOUBLE),
    CASE(an_iteration_is_one_graph, ON_BOTH, DOUBLE_ONLY),
    {0},
};
