/* The reductions of measure.h against a serial reference, in both modes, and at their edges. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

/* Those from MAX on take real types only. */
typedef enum measure { SUM, WEIGHTED, MASKED, RECIPROCAL, MAX, MIN, QUOTIENT, CONSTRAINT } measure;

static measure last_for(tv_type type)
{
    return is_complex(type) ? RECIPROCAL : CONSTRAINT;
}

/* Through both forms, which must agree to the bit. The caller frees the values. */
static value *take(measure m, const tv_multivec *x, const tv_multivec *y, tv_multivec *z)
{
    const int64_t columns = tv_multivec_columns(x);
    const tv_type own = tv_multivec_type(x), type = m == SUM ? own : tv_type_real(own);
    const fixture f = {tv_multivec_context(x), TV_BACKEND_AUTO, random_below(2) ? type : own};
    sample results = sample_create(&f, 1, columns, (placement)random_below(PLACEMENTS));
    void *host = calloc(columns + 1, tv_type_size(type));
#define BOTH_FORMS(name, ...)                                                                      \
    assert_ok(name##_as(__VA_ARGS__, type, host));                                                 \
    assert_ok(name##_into(__VA_ARGS__, results.x))
    // clang-format off
    switch (m) {
    case SUM: BOTH_FORMS(tv_sum, x); break;
    case WEIGHTED: BOTH_FORMS(tv_weighted_nrm2, x, y, NULL); break;
    case MASKED: BOTH_FORMS(tv_weighted_nrm2, x, y, z); break;
    case RECIPROCAL: BOTH_FORMS(tv_reciprocal_test, x, z); break;
    case MAX: BOTH_FORMS(tv_max, x); break;
    case MIN: BOTH_FORMS(tv_min, x); break;
    case QUOTIENT: BOTH_FORMS(tv_min_quotient, x, y); break;
    case CONSTRAINT: BOTH_FORMS(tv_constraint_mask, x, y, z); break;
    }
    // clang-format on
    for (int64_t j = 0; j < columns; ++j)
        results.twin[j] = load_value(type, host, j);
    assert_sample(&results, 0);
    value *values = values_of(results.x);
    sample_free(&results);
    free(host);
    return values;
}

static value take_one(measure m, const tv_multivec *x, const tv_multivec *y, tv_multivec *z)
{
    value *values = take(m, x, y, z);
    const value first = values[0];
    free(values);
    return first;
}

static bool breaks(long double x, long double constraint)
{
    return constraint == 2    ? !(x > 0)
           : constraint == 1  ? !(x >= 0)
           : constraint == -1 ? !(x <= 0)
                              : constraint == -2 && !(x < 0);
}

/* For one column. It also replaces z where the measure does. */
static value reference(measure m, int64_t rows, const value *x, const value *y, value *z)
{
    value total = m == MAX ? -INFINITY : m == MIN || m == QUOTIENT ? INFINITY : 0;
    for (int64_t i = 0; i < rows; ++i) {
        const long double real = creall(x[i]), so_far = creall(total);
        if (m == SUM)
            total += x[i];
        if (m == WEIGHTED || (m == MASKED && creall(z[i]) > 0))
            total += creall(conjl(x[i] * y[i]) * (x[i] * y[i]));
        if (m == MAX || m == MIN)
            total = m == MAX ? fmaxl(so_far, real) : fminl(so_far, real);
        if (m == QUOTIENT && y[i] != 0)
            total = fminl(so_far, real / creall(y[i]));
        if (m == RECIPROCAL)
            z[i] = x[i] == 0 ? 0 : 1 / x[i];
        if (m == CONSTRAINT)
            z[i] = breaks(real, creall(y[i]));
        if ((m == RECIPROCAL && x[i] == 0) || (m == CONSTRAINT && z[i] != 0))
            total = 1;
    }
    return m == WEIGHTED || m == MASKED ? sqrtl(creall(total)) : total;
}

/* x's first column is negative and its second positive, so that padding with zeros would show. Its
 * others have zeros. y holds constraints. */
static void check_shape(const fixture *f, shape size, placement where, measure m)
{
    sample x = sample_create(f, size.rows, size.columns, m % 2 ? where : ALIGNED);
    sample y = sample_create(f, size.rows, size.columns, ALIGNED);
    sample z = sample_create(f, size.rows, size.columns, where);
    for (int64_t k = 0; k < size.rows * size.columns; ++k) {
        const int64_t column = k / size.rows;
        const value moved = x.twin[k] + (column == 0 || (column > 1 && k % 2) ? -2 : 2);
        x.twin[k] = column > 1 && random_below(4) == 0 ? 0 : rounded_to(f->type, moved);
        y.twin[k] = column == 1 ? random_below(3) : random_below(5) - 2;
    }
    sample_upload(&x);
    sample_upload(&y);

    value *got = take(m, x.x, y.x, z.x);
    const long double error = m == MAX || m == MIN ? 0 : epsilon_of(f->type) + 64 * DBL_EPSILON;
    for (int64_t j = 0; j < size.columns; ++j) {
        const int64_t first = j * size.rows;
        const value right = reference(m, size.rows, x.twin + first, y.twin + first, z.twin + first);
        assert_near(got[j], right, error * (cabsl(right) + sqrtl(size.rows)));
    }
    assert_sample(&z, m == RECIPROCAL ? 4 * epsilon_of(f->type) : 0);
    free(got);
    sample_free(&x);
    sample_free(&y);
    sample_free(&z);
}

/* All measures share their loops, so after the first shapes they take turns. */
static void every_shape_placement_and_mode(const fixture *f)
{
    const size_t measures = last_for(f->type) + 1;
    for (size_t k = 0; k < test_shape_count(); ++k) {
        for (size_t m = 0; m < measures; ++m) {
            assert_ok(tv_context_set_reproducible(f->context, random_below(2)));
            if (k < 3 || m == (k + 4 * (size_t)f->type) % measures)
                check_shape(f, test_shapes[k], (placement)random_below(PLACEMENTS), (measure)m);
        }
    }
}

static value of_three(const fixture *f, measure m, const value *x, const value *y, const value *z)
{
    tv_multivec *operands[] = {multivec_of(f, 3, 1, x), multivec_of(f, 3, 1, y ? y : x),
                               multivec_of(f, 3, 1, z ? z : x)};
    const value result = take_one(m, operands[0], operands[1], operands[2]);
    FREE_ALL(operands[0], operands[1], operands[2]);
    return result;
}

#define THREE(a, b, c) ((const value[]){a, b, c})

static void extremes_are_exact_over_the_whole_range(const fixture *f)
{
    const value least = is_single(f->type) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const value most = is_single(f->type) ? FLT_MAX : DBL_MAX;
    const value rising[] = {-INFINITY, -most, -1, -least, 0, least, 1, most, INFINITY};
    for (size_t k = 0; k + 1 < COUNT_OF(rising); ++k) {
        const value low = rising[k], high = rising[k + 1];
        assert_exactly(of_three(f, MAX, THREE(low, high, low), NULL, NULL), high);
        assert_exactly(of_three(f, MIN, THREE(high, low, high), NULL, NULL), low);
        assert_exactly(of_three(f, MAX, THREE(low, low, low), NULL, NULL), low);
        assert_exactly(of_three(f, MIN, THREE(high, high, high), NULL, NULL), high);
    }
    for (measure m = MAX; m <= MIN; ++m)
        assert_false(signbit(creall(of_three(f, m, THREE(-0.0, -0.0, -0.0), NULL, NULL))));
    assert_exactly(of_three(f, QUOTIENT, THREE(NAN, -1, 0), THREE(0, 0, 0), NULL), INFINITY);
}

static void nan_counts_unless_it_is_left_out(const fixture *f)
{
    const int64_t rows = small_sizes_only() ? 1031 : 20011, places[] = {0, rows / 2, rows - 1};
    tv_multivec *x = NULL, *ones = NULL, *z = NULL;
    assert_ok(tv_multivec_create(&ones, f->context, f->type, rows, 1));
    assert_ok(tv_fill(tv_real(1), ones));
    assert_ok(tv_multivec_clone(&x, ones));
    assert_ok(tv_multivec_clone(&z, ones));
    for (size_t k = 0; k < COUNT_OF(places); ++k) {
        assert_ok(tv_context_set_reproducible(f->context, k % 2));
        assert_ok(tv_copy(ones, x));
        assert_ok(tv_copy(ones, z));
        assert_ok(tv_fill_rows(tv_real(NAN), places[k], 1, x));
        assert_ok(tv_fill_rows(tv_real(0), places[k], 1, z));
        assert_near(take_one(MASKED, x, ones, z), sqrtl(rows - 1), rows * epsilon_of(f->type));
        assert_exactly(take_one(RECIPROCAL, z, NULL, z), 1);
        for (measure m = SUM; m <= last_for(f->type); ++m) {
            assert_ok(tv_copy(ones, z));
            assert_exactly(take_one(m, x, ones, z), m == RECIPROCAL   ? 0
                                                    : m == CONSTRAINT ? 1
                                                                      : NAN);
        }
    }
    FREE_ALL(x, ones, z);
}

static void sums_and_norms_keep_their_range(const fixture *f)
{
    const long double large = is_single(f->type) ? 0x1p60L : 0x1p500L;
    for (int reproducible = 0; reproducible < 2; ++reproducible) {
        assert_ok(tv_context_set_reproducible(f->context, reproducible));
        const value *x = THREE(3 * large, -4 * large, 0);
        assert_exactly(of_three(f, WEIGHTED, x, THREE(large, large, 1), NULL), 5 * large * large);
        x = THREE(3 / large, -4 / large, 0);
        assert_exactly(of_three(f, WEIGHTED, x, THREE(1 / large, 1 / large, 1), NULL),
                       5 / large / large);
        assert_exactly(of_three(f, SUM, THREE(0x1p30, 1, -0x1p30), NULL, NULL), 1);
        assert_true(cimagl(of_three(f, SUM, THREE(INFINITY, 1, 1), NULL, NULL)) == 0);
    }
    assert_exactly(of_three(f, SUM, THREE(0x1p100, 1, -0x1p100), NULL, NULL), 1);
}

/* The other side is the host, with the rows in reverse. */
static void the_reproducible_mode_has_the_same_bits_everywhere(const fixture *f)
{
    enum { ROWS = 5003, OPERANDS = 3 };
    fixture host = {NULL, TV_BACKEND_HOST, f->type};
    assert_ok(tv_context_create(&host.context, TV_BACKEND_HOST, 0));
    assert_ok(tv_context_set_reproducible(host.context, true));
    assert_ok(tv_context_set_reproducible(f->context, true));
    sample own[OPERANDS], other[OPERANDS];
    for (int k = 0; k < OPERANDS; ++k) {
        own[k] = sample_create(f, ROWS, 1, ALIGNED);
        other[k] = sample_create(&host, ROWS, 1, MISALIGNED);
        for (int64_t i = 0; i < ROWS; ++i)
            other[k].twin[ROWS - 1 - i] = own[k].twin[i] *= ldexpl(1, (int)random_below(8));
        sample_upload(&own[k]);
        sample_upload(&other[k]);
    }
    for (measure m = SUM; m <= last_for(f->type); ++m) {
        assert_exactly(take_one(m, own[0].x, own[1].x, own[2].x),
                       take_one(m, other[0].x, other[1].x, other[2].x));
        value *written = values_of(other[2].x);
        for (int64_t i = 0; i < ROWS; ++i)
            own[2].twin[i] = written[ROWS - 1 - i];
        assert_sample(&own[2], 0);
        free(written);
    }
    for (int k = 0; k < OPERANDS; ++k) {
        sample_free(&own[k]);
        sample_free(&other[k]);
    }
    tv_context_free(host.context);
}

static void one_column_serves_for_all_in_a_graph(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 3, 2, (value[]){3, 2, 9, 5, 6, 9});
    tv_multivec *weights = multivec_of(f, 3, 1, (value[]){1, 2, 1});
    tv_multivec *mask = multivec_of(f, 3, 1, (value[]){1, 0.5, -1});
    tv_multivec *norms = multivec_of(f, 1, 2, (value[]){0, 0});
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_weighted_nrm2_into(x, weights, mask, norms));
    assert_ok(tv_waxpby(tv_real(1), norms, tv_real(1), norms, norms));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_holds(norms, 0, 0);
    assert_ok(tv_graph_replay(graph));
    assert_holds(norms, 10, 26);
    tv_graph_free(graph);
    FREE_ALL(x, weights, mask, norms);
}

static void a_refusal_changes_nothing(const fixture *f)
{
    const fixture complex_side = {f->context, f->backend, TV_CDOUBLE};
    tv_multivec *c = multivec_of(&complex_side, 1, 1, (value[]){I});
    tv_multivec *x = multivec_of(f, 3, 1, THREE(1, 2, 4)), *head = NULL, *tail = NULL;
    assert_ok(tv_multivec_view_rows(&head, x, 0, 2));
    assert_ok(tv_multivec_view_rows(&tail, x, 1, 2));
    double result = 7;
    float single = 0;
    assert_refused(tv_max(c, &result), "tv_max: x is cdouble, but complex numbers have no order");
    assert_refused(tv_min_quotient(c, c, &result), "no order");
    assert_refused(tv_constraint_mask(c, c, c, &result), "no order");
    assert_refused(tv_sum(c, &result), "must be of cdouble");
    assert_refused(tv_weighted_nrm2(x, NULL, NULL, &result), "weights is NULL");
    assert_refused(tv_weighted_nrm2(x, x, head, &result), "mask is 2 x 1, but x is 3 x 1");
    assert_refused(tv_reciprocal_test(x, NULL, &result), "y is NULL");
    assert_refused(tv_reciprocal_test(head, tail, &result), "overlaps y");
    assert_refused(tv_reciprocal_test(x, x, &single), "must be of double");
    assert_refused(tv_constraint_mask(tail, head, tail, &result), "constraints (2 x 1) overlaps");
    assert_refused(tv_min_into(x, head), "results is 2 x 1");
    assert_holds(x, 1, 2, 4);
    assert_exactly(result, 7);
    FREE_ALL(c, x, head, tail);
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_placement_and_mode, ON_BOTH, FLOATING_TYPES),
        CASE(extremes_are_exact_over_the_whole_range, ON_BOTH, REAL_TYPES),
        CASE(nan_counts_unless_it_is_left_out, ON_BOTH, FLOATING_TYPES),
        CASE(sums_and_norms_keep_their_range, ON_BOTH, FLOATING_TYPES),
        CASE(the_reproducible_mode_has_the_same_bits_everywhere, ON_BOTH, FLOATING_TYPES),
        CASE(one_column_serves_for_all_in_a_graph, ON_BOTH, FLOATING_TYPES),
        CASE(a_refusal_changes_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
