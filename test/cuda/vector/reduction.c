/* dot, nrm2, amax and asum against a serial reference in long double, and at the edges of the
 * range. */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#include "test/support/sample.h"

typedef enum reduction { DOT, NRM2, AMAX, ASUM, REDUCTIONS } reduction;

/* Through both forms, which must agree to the bit. The caller frees the values. */
static value *reduce(reduction r, const tv_multivec *x, const tv_multivec *y)
{
    static tv_status (*const to_host[])(const tv_multivec *, tv_type,
                                        void *) = {NULL, tv_nrm2_as, tv_amax_as, tv_asum_as};
    static tv_status (*const to_device[])(const tv_multivec *, tv_multivec *) = {
        NULL, tv_nrm2_into, tv_amax_into, tv_asum_into};
    const int64_t columns = tv_multivec_columns(x);
    const tv_type own = tv_multivec_type(x), type = r == DOT ? own : tv_type_real(own);
    void *host = calloc(columns + 1, tv_type_size(type));
    assert_ok(r == DOT ? tv_dot_as(x, y, type, host) : to_host[r](x, type, host));

    const fixture f = {tv_multivec_context(x), TV_BACKEND_AUTO, random_below(2) ? type : own};
    sample results = sample_create(&f, 1, columns, (placement)random_below(PLACEMENTS));
    assert_ok(r == DOT ? tv_dot_into(x, y, results.x) : to_device[r](x, results.x));
    for (int64_t j = 0; j < columns; ++j)
        results.twin[j] = load_value(type, host, j);
    assert_sample(&results, 0);
    value *values = values_of(results.x);
    sample_free(&results);
    free(host);
    return values;
}

static value reduce_one(reduction r, const tv_multivec *x)
{
    value *values = reduce(r, x, x);
    const value first = values[0];
    free(values);
    return first;
}

static value reduce_these(const fixture *f, reduction r, int64_t rows, const value *values)
{
    tv_multivec *x = multivec_of(f, rows, 1, values);
    const value result = reduce_one(r, x);
    tv_multivec_free(x);
    return result;
}

#define REDUCE(f, r, ...)                                                                          \
    reduce_these(f, r, COUNT_OF(((value[]){__VA_ARGS__})), (value[]){__VA_ARGS__})

static void check_shape(const fixture *f, shape size, placement x_place, placement y_place)
{
    sample x = sample_create(f, size.rows, size.columns, x_place);
    sample y = sample_create(f, size.rows, size.columns, y_place);
    value *got[REDUCTIONS];
    for (reduction r = DOT; r < REDUCTIONS; ++r)
        got[r] = reduce(r, x.x, y.x);
    for (int64_t j = 0; j < size.columns; ++j) {
        value dot = 0;
        long double squares = 0, most = 0, sum = 0;
        for (int64_t i = j * size.rows; i < (j + 1) * size.rows; ++i) {
            const long double square = creall(conjl(x.twin[i]) * x.twin[i]);
            dot += conjl(x.twin[i]) * y.twin[i];
            squares += square;
            sum += sqrtl(square);
            most = fmaxl(most, sqrtl(square));
        }
        const long double error = epsilon_of(f->type) + 16 * DBL_EPSILON;
        assert_near(got[DOT][j], dot, error * (cabsl(dot) + sqrtl(size.rows)));
        assert_near(got[NRM2][j], sqrtl(squares), error * sqrtl(squares));
        assert_near(got[AMAX][j], most, error * most);
        assert_near(got[ASUM][j], sum, error * sum);
    }
    for (reduction r = DOT; r < REDUCTIONS; ++r)
        free(got[r]);
    sample_free(&x);
    sample_free(&y);
}

static void every_shape_and_placement(const fixture *f)
{
    for (size_t k = 0; k < test_shape_count(); ++k) {
        check_shape(f, test_shapes[k], ALIGNED, ALIGNED);
        check_shape(f, test_shapes[k], PACKED, MISALIGNED);
    }
}

static void small_known_answers(const fixture *f)
{
    value ones[64];
    for (int i = 0; i < 64; ++i)
        ones[i] = 1;
    assert_exactly(REDUCE(f, AMAX, 1, 2, 3), 3);
    assert_exactly(REDUCE(f, ASUM, 1, -2, 3), 6);
    assert_exactly(reduce_these(f, AMAX, 64, ones), 1);
    assert_exactly(reduce_these(f, ASUM, 64, ones), 64);
    assert_exactly(REDUCE(f, AMAX, 0, 0, 0), 0);
    assert_exactly(REDUCE(f, AMAX, 0.1), rounded_to(f->type, 0.1));
    if (!is_single(f->type)) {
        assert_exactly(REDUCE(f, AMAX, 1e300), 1e300);
        assert_exactly(REDUCE(f, AMAX, 1e-50), 1e-50);
    }
    if (is_complex(f->type)) {
        assert_exactly(REDUCE(f, DOT, I), 1);
        assert_exactly(REDUCE(f, ASUM, 3 + 4 * I), 5);
        assert_exactly(REDUCE(f, AMAX, 3 + 4 * I, 4.5), 5);
    }
}

static void one_element_counts_at_every_position(const fixture *f)
{
    const int64_t rows = 20011;
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, 1));
    const int64_t dense = small_sizes_only() ? 0 : 70, stride = small_sizes_only() ? rows : 997;
    for (int64_t i = 0; i < rows; ++i) {
        if (i >= dense && i < rows - 1 - dense / 16 && i % stride != 0)
            continue;
        assert_ok(tv_fill(tv_real(1), x));
        assert_ok(tv_fill_rows(tv_real(-3), i, 1, x));
        assert_exactly(reduce_one(AMAX, x), 3);
        assert_exactly(reduce_one(ASUM, x), rows + 2);
        assert_ok(tv_fill_rows(is_complex(f->type) ? tv_complex(1, NAN) : tv_real(NAN), i, 1, x));
        for (reduction r = DOT; r < REDUCTIONS; ++r)
            assert_exactly(reduce_one(r, x), NAN);
    }
    tv_multivec_free(x);
}

static void norm_over_the_whole_range(const fixture *f)
{
    const int lowest = is_single(f->type) ? -149 : -1074, highest = is_single(f->type) ? 125 : 1021;
    for (int exponent = lowest; exponent <= highest; exponent += small_sizes_only() ? 600 : 5) {
        const long double unit = ldexpl(1, exponent);
        assert_exactly(REDUCE(f, NRM2, 3 * unit, -4 * unit), 5 * unit);
    }
    /* Across the two points at which the scaling changes. */
    if (!is_single(f->type)) {
        assert_exactly(REDUCE(f, NRM2, 5 * 0x1p477, 12 * 0x1p477), 13 * 0x1p477);
        assert_exactly(REDUCE(f, NRM2, 5 * 0x1p-483, 12 * 0x1p-483), 13 * 0x1p-483);
        assert_near(REDUCE(f, NRM2, 3e200, 4e200, 1, 1e-200), 5e200, 1e185);
        assert_near(REDUCE(f, NRM2, 3e-200, 4e-200), 5e-200, 1e-215);
        assert_exactly(REDUCE(f, NRM2, 1e300, NAN), NAN);
    }
    assert_near(REDUCE(f, NRM2, 3e30, 4e30), 5e30, 1e24);

    value infinite[100] = {-INFINITY};
    for (reduction r = NRM2; r < REDUCTIONS; ++r) {
        assert_exactly(reduce_these(f, r, 100, infinite), INFINITY);
        assert_exactly(REDUCE(f, r, INFINITY, NAN), NAN);
    }
}

/* The GPU's mailbox marks an empty word with this NaN, which data must not be mistaken for. */
static void any_nan_payload_is_delivered(const fixture *f)
{
    const union {
        uint64_t bits;
        double number;
    } marker = {0x7ff87a110e000002};
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){0});
    assert_ok(tv_write(x, &marker.number, 1));
    for (reduction r = DOT; r < REDUCTIONS; ++r)
        assert_exactly(reduce_one(r, x), NAN);
    tv_multivec_free(x);
}

static void single_precision_sums_do_not_stall(const fixture *f)
{
    const int64_t rows = 1 << 25;
    need_memory(f, rows * 8);
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, 1));
    assert_ok(tv_fill(tv_real(1), x));
    assert_exactly(reduce_one(ASUM, x), rows);
    assert_exactly(reduce_one(DOT, x), rows);
    tv_multivec_free(x);
}

/* The GPU finds it by short cuts, of which the data's scale picks one. */
static void amax_has_the_host_s_bits(const fixture *f)
{
    enum { ROWS = 5003 };
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    const int singles[] = {-140, -126, 0, 60, 127}, doubles[] = {-1060, -479, 0, 481, 1023};
    for (size_t k = 0; k < COUNT_OF(singles); ++k) {
        value *values = random_values(f->type, ROWS);
        for (int64_t i = 0; i < ROWS; ++i)
            values[i] *= ldexpl(1, is_single(f->type) ? singles[k] : doubles[k]);
        assert_exactly(reduce_these(f, AMAX, ROWS, values),
                       reduce_these(&host, AMAX, ROWS, values));
        free(values);
    }
    tv_context_free(host.context);
}

static void the_same_bits_every_time(const fixture *f)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, small_sizes_only() ? 9001 : 700001, 1));
    assert_ok(tv_fill_random(1, 0, x));
    const int threads = omp_get_max_threads();
    for (reduction r = DOT; r < REDUCTIONS; ++r) {
        const value first = reduce_one(r, x);
        for (int again = 1; again <= (small_sizes_only() ? 1 : 4); ++again) {
            omp_set_num_threads(again);
            assert_exactly(reduce_one(r, x), first);
        }
    }
    omp_set_num_threads(threads);
    tv_multivec_free(x);
}

static void results_serve_as_coefficients(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 2, 2, (value[]){0, 4, 8, 0});
    tv_multivec *norms = multivec_of(f, 1, 2, (value[]){NAN, NAN});
    tv_multivec *scales = multivec_of(f, 1, 2, (value[]){1, 1});
    assert_ok(tv_nrm2_into(x, norms));
    assert_ok(tv_divide(tv_real(1), scales, norms, scales));
    assert_ok(tv_scal(tv_per_column(scales), x));
    assert_holds(x, 0, 1, 1, 0);
    FREE_ALL(x, norms, scales);
}

typedef struct norm_taker {
    tv_backend backend;
    double values[2], norm;
    int right;
} norm_taker;

enum { NORMS_PER_THREAD = 300 };

static void *take_norms(void *state)
{
    norm_taker *t = state;
    tv_context *context = NULL;
    tv_multivec *x = NULL;
    tv_context_create(&context, t->backend, 0);
    tv_multivec_create(&x, context, TV_DOUBLE, 2, 1);
    tv_write(x, t->values, 2);
    for (int k = 0; k < NORMS_PER_THREAD; ++k) {
        double norm = 0;
        t->right += tv_nrm2(x, &norm) == TV_OK && norm == t->norm;
    }
    tv_multivec_free(x);
    tv_context_free(context);
    return NULL;
}

static void threads_keep_their_own_results(const fixture *f)
{
    norm_taker takers[] = {{f->backend, {3, 4}, 5}, {f->backend, {5, 12}, 13}};
    pthread_t threads[2];
    for (int k = 0; k < 2; ++k)
        assert_int_equal(pthread_create(&threads[k], NULL, take_norms, &takers[k]), 0);
    for (int k = 0; k < 2; ++k) {
        pthread_join(threads[k], NULL);
        assert_int_equal(takers[k].right, NORMS_PER_THREAD);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_placement, ON_BOTH, FLOATING_TYPES),
        CASE(small_known_answers, ON_BOTH, FLOATING_TYPES),
        CASE(one_element_counts_at_every_position, ON_BOTH, FLOATING_TYPES),
        CASE(norm_over_the_whole_range, ON_BOTH, FLOATING_TYPES),
        CASE(any_nan_payload_is_delivered, ON_BOTH, DOUBLE_ONLY),
        CASE(single_precision_sums_do_not_stall, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CFLOAT),
        CASE(amax_has_the_host_s_bits, ON_GPU, FLOATING_TYPES),
        CASE(the_same_bits_every_time, ON_BOTH, FLOATING_TYPES),
        CASE(results_serve_as_coefficients, ON_BOTH, FLOATING_TYPES),
        CASE(threads_keep_their_own_results, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
