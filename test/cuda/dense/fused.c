/* The fused reductions. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

static value dot_of(const sample *x, const sample *y, int64_t column)
{
    value sum = 0;
    for (int64_t i = column * x->rows; i < (column + 1) * x->rows; ++i)
        sum += conjl(x->twin[i]) * y->twin[i];
    return sum;
}

/* The results replace the coefficient beta. Without z, they are norms. */
static void check_axpby(const fixture *f, sample *x, sample *y, sample *z, bool on_host)
{
    const value a = random_value(f->type);
    sample b = sample_create(f, 1, y->columns, MISALIGNED);
    const tv_coef alpha = coef_of(a), beta = tv_per_column(b.x);
    const tv_type type = z ? f->type : tv_type_real(f->type);
    void *host = calloc(y->columns + 1, tv_type_size(type));
    if (on_host)
        assert_ok(z ? tv_axpby_dot_as(alpha, x->x, beta, y->x, z->x, type, host)
                    : tv_axpby_nrm2_as(alpha, x->x, beta, y->x, type, host));
    else
        assert_ok(z ? tv_axpby_dot_into(alpha, x->x, beta, y->x, z->x, b.x)
                    : tv_axpby_nrm2_into(alpha, x->x, beta, y->x, b.x));

    for (int64_t k = 0; k < y->rows * y->columns; ++k)
        y->twin[k] = a * x->twin[k] + b.twin[k / y->rows] * y->twin[k];
    assert_sample(y, 32 * epsilon_of(f->type));
    value *on_device = values_of(b.x);
    for (int64_t j = 0; j < y->columns; ++j) {
        const value expected = z ? dot_of(z, y, j) : csqrtl(dot_of(y, y, j));
        assert_near(on_host ? load_value(type, host, j) : on_device[j], expected,
                    32 * epsilon_of(f->type) * (cabsl(expected) + sqrtl(y->rows)));
    }
    free(on_device);
    free(host);
    sample_free(&b);
}

static void check_dots(const fixture *f, sample *pool, int64_t count, bool on_host)
{
    tv_multivec *x[9], *y[9];
    sample results = sample_create(f, count, pool->columns, MISALIGNED);
    for (int64_t p = 0; p < count; ++p) {
        const sample *left = &pool[random_below(3)], *right = &pool[random_below(3)];
        x[p] = left->x;
        y[p] = right->x;
        for (int64_t j = 0; j < pool->columns; ++j)
            results.twin[p + j * count] = dot_of(left, right, j);
    }
    void *host = calloc(count * pool->columns + 1, tv_type_size(f->type));
    assert_ok(on_host ? tv_dots_as(count, x, y, f->type, host)
                      : tv_dots_into(count, x, y, results.x));
    if (on_host)
        assert_ok(tv_write_as(results.x, f->type, host, count));
    assert_sample(&results, 32 * epsilon_of(f->type) * pool->rows);
    free(host);
    sample_free(&results);
}

static void every_shape_and_placement(const fixture *f)
{
    for (size_t k = 0; k < test_shape_count(); ++k) {
        const shape size = test_shapes[k];
        const int rounds = size.rows * size.columns > 10000 || small_sizes_only() ? 1 : 8;
        for (int round = (int)(k + f->type); round < (int)(k + f->type) + rounds; ++round) {
            sample pool[3];
            for (int p = 0; p < 3; ++p)
                pool[p] = sample_create(f, size.rows, size.columns,
                                        random_below(4) ? ALIGNED : MISALIGNED);
            check_dots(f, pool, 1 + random_below(rounds == 1 ? 2 : 9), random_below(2));
            check_axpby(f, &pool[0], &pool[1], round % 4 < 3 ? &pool[round % 4] : NULL,
                        round / 4 % 2);
            for (int p = 0; p < 3; ++p)
                sample_free(&pool[p]);
        }
    }
}

static void fused_forms_keep_the_rules_in_a_graph(const fixture *f)
{
    const long double huge = is_single(f->type) ? 0x1p100L : 0x1p900L;
    tv_multivec *x = multivec_of(f, 2, 1, (value[]){3, 4}),
                *y = multivec_of(f, 2, 1, (value[]){NAN, NAN});
    tv_multivec *norm = multivec_of(f, 1, 1, (value[]){0}),
                *square = multivec_of(f, 1, 1, (value[]){0});
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_axpby_nrm2_into(coef_of(huge), x, tv_real(0), y, norm));
    assert_ok(tv_dots_into(1, &x, &x, square));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_graph_replay(graph));
    assert_holds(norm, 5 * huge);
    assert_holds(square, 25);
    tv_graph_free(graph);
    FREE_ALL(x, y, norm, square);
}

static void mismatches_are_refused(const fixture *f)
{
    const fixture complexes = {f->context, f->backend, TV_CFLOAT};
    tv_multivec *x = multivec_of(f, 1, 2, (value[]){1, 2}),
                *tall = multivec_of(f, 2, 1, (value[]){1, 2});
    tv_multivec *z = multivec_of(&complexes, 1, 2, (value[]){1, 2});
    tv_multivec *const both[] = {x, tall};
    const tv_coef one = tv_real(1);
    double results[4];
    assert_refused(tv_axpby_dot(one, x, one, x, tall, results), "z is 2 x 1, but y is 1 x 2");
    assert_refused(tv_axpby_nrm2(one, x, one, x, (float[2]){0}), "array of float");
    assert_refused(tv_axpby_nrm2_into(one, x, one, x, x), "y (1 x 2) overlaps results");
    assert_refused(tv_dots(2, both, both, results), "at offset 1: x is 2 x 1");
    assert_refused(tv_dots(0, both, both, results), "count is 0");
    assert_refused(tv_dots_into(1, both, both, tall), "results is 2 x 1, but must be 1 x 2");
    assert_refused(tv_convert(x, z), "x is double and y is cfloat");
    assert_holds(x, 1, 2);
    FREE_ALL(x, tall, z);
}

int main(void)
{
    const test_case cases[] = {
        CASE(every_shape_and_placement, ON_BOTH, FLOATING_TYPES),
        CASE(fused_forms_keep_the_rules_in_a_graph, ON_BOTH, FLOATING_TYPES),
        CASE(mismatches_are_refused, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
