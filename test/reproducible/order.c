/* The same bits for any order of the rows, split over the ranks, threads, alignment and back end.
 */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "test/reproducible/topics.h"

enum { MOST_COLUMNS = 11, PAIRS = 5 };

typedef enum operation {
    DOT,
    NRM2,
    ASUM,
    DOTS,
    GRAM,
    AXPBY_DOT,
    AXPBY_NRM2,
    UPDATE_GRAM,
    IN_PLACE,
    OPERATIONS
} operation;

/* The bytes of what each operation gave. */
typedef struct outcome {
    double of[OPERATIONS][2 * MOST_COLUMNS * MOST_COLUMNS];
} outcome;

typedef struct trial {
    int64_t rows, columns;
    terms data[MOST_COLUMNS];
    double c[2 * MOST_COLUMNS * MOST_COLUMNS];
    int64_t *order;
} trial;

static trial trial_create(tv_type type, shape size)
{
    trial t = {size.rows, size.columns, .order = calloc(size.rows + 1, sizeof *t.order)};
    for (int64_t j = 0; j < t.columns; ++j)
        t.data[j] =
            j % 2 ? cancelling_terms(type, t.rows, 60, -30, -30) : random_terms(type, t.rows);
    for (int64_t k = 0; k < t.columns * t.columns; ++k)
        store_value(type, t.c, k, random_value(type) / 16);
    for (int64_t i = 0; i < t.rows; ++i)
        t.order[i] = i;
    return t;
}

static void shuffle(const trial *t)
{
    for (int64_t i = t->rows - 1; i > 0; --i) {
        const int64_t other = random_below(i + 1), kept = t->order[i];
        t->order[i] = t->order[other];
        t->order[other] = kept;
    }
}

/* The payload and sign of a NaN are not promised. */
static bool same_values(tv_type type, const double *a, const double *b)
{
    const tv_type real = tv_type_real(type);
    for (int64_t k = 0; k < 2 * MOST_COLUMNS * MOST_COLUMNS; ++k) {
        const long double left = creall(load_value(real, a, k)),
                          right = creall(load_value(real, b, k));
        if (!(left == right && !signbit(left) == !signbit(right)) && !(isnan(left) && isnan(right)))
            return false;
    }
    return true;
}

static sample own_sample(const fixture *f, const trial *t, const tv_layout *layout, bool of_y)
{
    const placement where = (placement)random_below(PLACEMENTS);
    const int64_t seed = random_below(INT32_MAX); /* ranks draw unequally much for their samples */
    const int64_t rows = tv_layout_local_rows(layout), first = tv_layout_first_row(layout);
    sample s = sample_create(f, rows, t->columns, where);
    seed_random(seed);
    for (int64_t j = 0; j < t->columns; ++j)
        for (int64_t i = 0; i < rows; ++i)
            s.twin[i + j * rows] = (of_y ? t->data[j].y : t->data[j].x)[t->order[first + i]];
    sample_upload(&s);
    return s;
}

/* The later operations see the y that the earlier ones leave, and so test their rounding too. */
static outcome run_all(const fixture *f, tv_comm *comm, const trial *t)
{
    tv_layout *layout = random_layout(comm, t->rows);
    sample xs = own_sample(f, t, layout, false), ys = own_sample(f, t, layout, true);
    tv_multivec *x = xs.x, *y = ys.x;
    const tv_type type = f->type, real = tv_type_real(type);
    const tv_coef alpha = tv_real(0.3), beta = tv_real(-0.7);
    const int64_t k = t->columns;
    outcome o;
    memset(&o, 0, sizeof o);
    assert_ok(tv_global_dot_as(comm, x, y, type, o.of[DOT]));
    assert_ok(tv_global_nrm2_as(comm, x, real, o.of[NRM2]));
    assert_ok(tv_global_asum_as(comm, x, real, o.of[ASUM]));
    assert_ok(tv_global_dots_as(comm, PAIRS, (tv_multivec *[]){x, y, y, x, y},
                                (tv_multivec *[]){y, x, y, x, x}, type, o.of[DOTS]));
    assert_ok(tv_global_gram_as(comm, x, y, type, o.of[GRAM], k));
    assert_ok(tv_global_axpby_dot_as(comm, alpha, y, beta, y, x, type, o.of[AXPBY_DOT]));
    assert_ok(tv_global_axpby_nrm2_as(comm, alpha, x, beta, y, real, o.of[AXPBY_NRM2]));
    assert_ok(tv_global_update_gram_as(comm, alpha, x, type, t->c, k, beta, y, x, type,
                                       o.of[UPDATE_GRAM], k));
    assert_ok(tv_update_as(alpha, y, type, t->c, k, beta, y));
    assert_ok(tv_global_asum_as(comm, y, real, o.of[IN_PLACE]));
    sample_free(&xs);
    sample_free(&ys);
    tv_layout_free(layout);
    return o;
}

/* Counts, for each operation, the rearrangements that changed its bits. */
static void count_changes(const fixture *f, int rounds, int changes[OPERATIONS])
{
    const shape shapes[] = {{1, 1}, {7, 2}, {130, MOST_COLUMNS}, {2051, 3}, {4099, 9}, {70001, 2}};
    const fixture host = host_twin(f);
    const int threads = omp_get_max_threads();
    for (size_t s = 0; s < COUNT_OF(shapes) - small_sizes_only(); ++s) {
        trial t = trial_create(f->type, shapes[s]);
        omp_set_num_threads(1);
        const outcome reference = run_all(&host, NULL, &t);
        for (int round = 0; round < rounds; ++round) {
            shuffle(&t);
            omp_set_num_threads(2 + round % 2);
            const outcome got = run_all(f, test_comm(), &t);
            for (operation op = DOT; op < OPERATIONS; ++op)
                changes[op] += !same_values(f->type, got.of[op], reference.of[op]);
        }
        for (int64_t j = 0; j < t.columns; ++j)
            terms_free(&t.data[j]);
        free(t.order);
    }
    omp_set_num_threads(threads);
    tv_context_free(host.context);
}

static void no_rearrangement_changes_a_bit(const fixture *f)
{
    int changes[OPERATIONS] = {0};
    assert_ok(tv_context_set_reproducible(f->context, true));
    count_changes(f, small_sizes_only() ? 1 : 2, changes);
    assert_memory_equal(changes, (int[OPERATIONS]){0}, sizeof changes);
}

/* In single precision, rounding the sum hides the change of all but the cancelling ones. */
static void in_the_default_mode_they_do(const fixture *f)
{
    int changes[OPERATIONS] = {0};
    assert_ok(tv_context_set_reproducible(f->context, false));
    count_changes(f, 1, changes);
    for (operation op = DOT; op < OPERATIONS; ++op)
        if (!is_single(f->type) || op == DOT || op == DOTS || op == GRAM)
            assert_int_not_equal(changes[op], 0);
}

static void every_form_of_a_dot_agrees(const fixture *f)
{
    enum { ROWS = 3001 };
    assert_ok(tv_context_set_reproducible(f->context, true));
    terms t = cancelling_terms(f->type, ROWS, 100, 0, 0);
    tv_multivec *x = multivec_of(f, ROWS, 1, t.x), *y = multivec_of(f, ROWS, 1, t.y);
    tv_multivec *result = multivec_of(f, 1, 1, t.x);
    double host[2];
    assert_ok(tv_dot_as(x, y, f->type, host));
    const value dot = load_value(f->type, host, 0);

    assert_ok(tv_dot_into(x, y, result));
    assert_holds(result, dot);
    assert_ok(tv_fill(tv_real(0), result));
    assert_ok(tv_gram_into(x, y, result));
    assert_holds(result, dot);
    for (int64_t step = -1; step <= 1; step += 2) {
        assert_ok(tv_blas_dot_as(f->context, f->type, ROWS, tv_multivec_data(x), step,
                                 tv_multivec_data(y), step, host));
        assert_exactly(load_value(f->type, host, 0), dot);
    }

    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_dots_into(1, &y, &x, result));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_context_set_reproducible(f->context, false));
    assert_ok(tv_graph_replay(graph));
    assert_holds(result, conjl(dot));
    tv_graph_free(graph);
    FREE_ALL(x, y, result);
    terms_free(&t);
}

static void ranks_in_different_modes_are_refused(const fixture *f)
{
    if (test_ranks() == 1)
        skip();
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){1});
    double result = 0;
    assert_ok(tv_context_set_reproducible(f->context, is_last_rank()));
    assert_refused(tv_global_dot(test_comm(), x, x, &result), "reproducible mode must be the same");
    assert_refused(tv_global_gram(test_comm(), x, x, &result, 1),
                   "reproducible mode must be the same");
    tv_multivec_free(x);
}

static void the_environment_sets_the_default(const fixture *f)
{
    const char *const settings[] = {"1", "0", ""};
    tv_context *context = NULL;
    for (size_t k = 0; k < COUNT_OF(settings); ++k) {
        setenv("TALLVEC_REPRODUCIBLE", settings[k], 1);
        assert_ok(tv_context_create(&context, f->backend, 0));
        assert_int_equal(tv_context_is_reproducible(context), k == 0);
        tv_context_free(context);
    }
    setenv("TALLVEC_REPRODUCIBLE", "yes", 1);
    assert_refused(tv_context_create(&context, f->backend, 0), "is 'yes': use 1 or 0");
    unsetenv("TALLVEC_REPRODUCIBLE");
    assert_null(context);
    assert_false(tv_context_is_reproducible(NULL));
    assert_refused(tv_context_set_reproducible(NULL, true), "context is NULL");
}

const test_case order_cases[] = {
    CASE(no_rearrangement_changes_a_bit, ON_BOTH, FLOATING_TYPES),
    CASE(in_the_default_mode_they_do, ON_BOTH, 1 << TV_DOUBLE | 1 << TV_CFLOAT),
    CASE(every_form_of_a_dot_agrees, ON_BOTH, FLOATING_TYPES),
    CASE(ranks_in_different_modes_are_refused, ON_BOTH, DOUBLE_ONLY),
    CASE(the_environment_sets_the_default, ON_HOST, DOUBLE_ONLY),
    {0},
};
