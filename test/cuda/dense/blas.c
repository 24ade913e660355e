/* gemv, gemm, geam and the strided dot, against sums in long double. */
#include <math.h>
#include <stdlib.h>

#include "test/support/sample.h"

static const char flags[] = "NTCntc";

static bool transposes(char op)
{
    return op != 'N' && op != 'n';
}

/* A sample of which op() is rows x columns. */
static sample operand(const fixture *f, char op, int64_t rows, int64_t columns)
{
    const placement where = (placement)random_below(PLACEMENTS);
    return sample_create(f, transposes(op) ? columns : rows, transposes(op) ? rows : columns,
                         where);
}

static value element(const sample *s, char op, int64_t i, int64_t j)
{
    const value v = transposes(op) ? s->twin[j + i * s->rows] : s->twin[i + j * s->rows];
    return op == 'C' || op == 'c' ? conjl(v) : v;
}

/* Element i of a row that is taken as a BLAS vector; `sense` is the sign of its increment. */
static value *entry(const sample *s, int sense, int64_t i)
{
    return &s->twin[sense > 0 ? i : sense < 0 ? s->columns - 1 - i : 0];
}

#define RAW(s) tv_multivec_data((s).x), tv_multivec_pitch((s).x)
#define RAW_VECTOR(s, sense) tv_multivec_data((s).x), (sense)*tv_multivec_pitch((s).x)

static long double tolerance(const fixture *f, int64_t terms)
{
    return 16 * (long double)(terms + 2) * epsilon_of(f->type);
}

static void try_gemm(const fixture *f, char op_a, char op_b, const int64_t extents[3], bool raw)
{
    const int64_t rows = extents[0], columns = extents[1], inner = extents[2];
    const value alpha = random_value(f->type), beta = random_value(f->type);
    sample a = operand(f, op_a, rows, inner), b = operand(f, op_b, inner, columns);
    sample c = operand(f, 'N', rows, columns);
    assert_ok(raw ? tv_blas_gemm_as(f->context, f->type, op_a, op_b, rows, columns, inner,
                                    coef_of(alpha), RAW(a), RAW(b), coef_of(beta), RAW(c))
                  : tv_gemm(op_a, op_b, coef_of(alpha), a.x, b.x, coef_of(beta), c.x));
    for (int64_t k = 0; k < rows * columns; ++k) {
        value sum = 0;
        for (int64_t l = 0; l < inner; ++l)
            sum += element(&a, op_a, k % rows, l) * element(&b, op_b, l, k / rows);
        c.twin[k] = alpha * sum + beta * c.twin[k];
    }
    assert_sample(&c, tolerance(f, inner));
    sample_free(&a);
    sample_free(&b);
    sample_free(&c);
}

static void gemm_with_every_flag(const fixture *f)
{
    const int64_t extents[][3] = {{1, 1, 1}, {33, 17, 40}, {3, 2, 700}, {5, 4, 0}, {0, 3, 2}};
    for (int k = 0; k < 9; ++k)
        for (size_t i = 0; i < COUNT_OF(extents); ++i)
            try_gemm(f, flags[k % 3 + 3 * random_below(2)], flags[k / 3 + 3 * random_below(2)],
                     extents[i], (k + i) % 2);
}

/* A sense of 0 asks for the form on multivectors, with x a column and y a row. */
static void try_gemv(const fixture *f, char op, int64_t outputs, int64_t inputs, int x_sense,
                     int y_sense)
{
    const value alpha = random_value(f->type), beta = random_value(f->type);
    sample a = operand(f, op, outputs, inputs), y = operand(f, 'N', 1, outputs);
    sample x = operand(f, x_sense ? 'N' : 'T', 1, inputs);
    assert_ok(x_sense ? tv_blas_gemv_as(f->context, f->type, op, a.rows, a.columns, coef_of(alpha),
                                        RAW(a), RAW_VECTOR(x, x_sense), coef_of(beta),
                                        RAW_VECTOR(y, y_sense))
                      : tv_gemv(op, coef_of(alpha), a.x, x.x, coef_of(beta), y.x));
    for (int64_t i = 0; i < outputs; ++i) {
        value sum = 0, *result = entry(&y, y_sense, i);
        for (int64_t j = 0; j < inputs; ++j)
            sum += element(&a, op, i, j) * *entry(&x, x_sense ? x_sense : 1, j);
        *result = alpha * sum + beta * *result;
    }
    assert_sample(&y, tolerance(f, inputs));
    sample_free(&a);
    sample_free(&x);
    sample_free(&y);
}

static void gemv_with_every_flag_and_increment(const fixture *f)
{
    const shape shapes[] = {{1, 1}, {37, 70}, {300, 3}, {5, 0}, {0, 5}};
    const int senses[][2] = {{0, 1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    for (size_t i = 0; i < COUNT_OF(shapes); ++i)
        for (int op = 0; op < 3; ++op)
            for (size_t s = 0; s < COUNT_OF(senses); ++s)
                try_gemv(f, flags[op + 3 * random_below(2)], shapes[i].rows, shapes[i].columns,
                         senses[s][0], senses[s][1]);
}

/* With `in_place`, an operand whose flag allows it is C itself. */
static void try_geam(const fixture *f, char op_a, char op_b, shape size, bool raw, bool in_place)
{
    const value alpha = random_value(f->type), beta = random_value(f->type);
    sample own_a = operand(f, op_a, size.rows, size.columns),
           own_b = operand(f, op_b, size.rows, size.columns);
    sample c = operand(f, 'N', size.rows, size.columns);
    const sample a = in_place && !transposes(op_a) ? c : own_a,
                 b = in_place && !transposes(op_b) ? c : own_b;
    assert_ok(raw ? tv_blas_geam_as(f->context, f->type, op_a, op_b, c.rows, c.columns,
                                    coef_of(alpha), RAW(a), coef_of(beta), RAW(b), RAW(c))
                  : tv_geam(op_a, op_b, coef_of(alpha), a.x, coef_of(beta), b.x, c.x));
    for (int64_t j = 0; j < c.columns; ++j)
        for (int64_t i = 0; i < c.rows; ++i)
            c.twin[i + j * c.rows] =
                alpha * element(&a, op_a, i, j) + beta * element(&b, op_b, i, j);
    assert_sample(&c, tolerance(f, 0));
    sample_free(&own_a);
    sample_free(&own_b);
    sample_free(&c);
}

static void geam_with_every_flag(const fixture *f)
{
    const shape shapes[] = {{1, 1}, {70, 37}, {1100, 2}, {0, 3}};
    for (int k = 0; k < 18; ++k)
        for (size_t i = 0; i < COUNT_OF(shapes); ++i)
            try_geam(f, flags[k % 3 + 3 * random_below(2)], flags[k / 3], shapes[i],
                     random_below(2), k >= 9);
}

static void dot_with_every_increment(const fixture *f)
{
    const int64_t counts[] = {0, 1, 77, 40001};
    for (size_t n = 0; n < COUNT_OF(counts) * PLACEMENTS; ++n) {
        const int64_t count = counts[n / PLACEMENTS];
        sample x = sample_create(f, 1, count, (placement)(n % PLACEMENTS)),
               y = sample_create(f, 1, count, PACKED);
        for (int k = 0; k < 18; ++k) {
            const int x_sense = k % 3 - 1, y_sense = k / 3 % 3 - 1;
            double result[2] = {NAN, NAN};
            value sum = 0;
            assert_ok((k < 9 ? tv_blas_dot_as : tv_blas_dotu_as)(f->context, f->type, count,
                                                                 RAW_VECTOR(x, x_sense),
                                                                 RAW_VECTOR(y, y_sense), result));
            for (int64_t i = 0; i < count; ++i) {
                const value left = *entry(&x, x_sense, i);
                sum += (k < 9 ? conjl(left) : left) * *entry(&y, y_sense, i);
            }
            const long double scale = cabsl(sum) + sqrtl((long double)count);
            assert_near(load_value(f->type, result, 0), sum,
                        tolerance(f, is_single(f->type) ? 0 : count / 16) * scale);
        }
        sample_free(&x);
        sample_free(&y);
    }
}

static void float_dot_counts_past_2_to_the_24(const fixture *f)
{
    need_memory(f, 0);
    tv_multivec *one = multivec_of(f, 1, 1, (const value[]){1});
    const float *x = tv_multivec_data(one);
    float sum = 0;
    assert_ok(tv_blas_dot(f->context, 1 << 25, x, 0, x, 0, &sum));
    assert_exactly(sum, 1 << 25);
    tv_multivec_free(one);
}

static void zero_coefficients_do_not_read(const fixture *f)
{
    const tv_coef zero = tv_real(0), two = tv_real(2);
    tv_multivec *nans = multivec_of(f, 2, 2, (const value[]){NAN, NAN, NAN, NAN});
    tv_multivec *a = multivec_of(f, 2, 2, (const value[]){1, 2, 3, 4});
    tv_multivec *c = NULL, *x = NULL, *y = NULL;
    assert_ok(tv_multivec_clone(&c, nans));
    assert_ok(tv_multivec_view_columns(&x, a, 0, 1));
    assert_ok(tv_multivec_view_columns(&y, c, 0, 1));

    assert_ok(tv_gemm('N', 'N', two, a, a, zero, c));
    assert_holds(c, 14, 20, 30, 44);
    assert_ok(tv_gemm('N', 'N', zero, nans, nans, two, c));
    assert_holds(c, 28, 40, 60, 88);
    assert_ok(tv_gemv('N', zero, nans, x, two, y));
    assert_holds(y, 56, 80);
    assert_ok(tv_copy(nans, c));
    assert_ok(tv_gemv('C', two, a, x, zero, y));
    assert_holds(y, 10, 22);
    assert_ok(tv_geam('T', 'N', two, a, zero, nans, c));
    assert_holds(c, 2, 6, 4, 8);
    assert_ok(tv_blas_geam_as(f->context, f->type, 'T', 'N', 2, 2, zero, NULL, 2, two,
                              tv_multivec_data(a), tv_multivec_pitch(a), tv_multivec_data(c),
                              tv_multivec_pitch(c)));
    assert_holds(c, 2, 4, 6, 8);
    assert_ok(tv_copy(nans, c));
    assert_ok(tv_blas_gemv_as(f->context, f->type, 'N', 2, 0, two, NULL, 2, NULL, 1, zero,
                              tv_multivec_data(y), 1));
    assert_holds(y, 0, 0);
    assert_ok(tv_geam('N', 'N', zero, nans, zero, nans, c));
    assert_holds(c, 0, 0, 0, 0);
    tv_multivec_free(nans);
    tv_multivec_free(a);
    tv_multivec_free(c);
    tv_multivec_free(x);
    tv_multivec_free(y);
}

/* Leading dimensions and increments that the int of CBLAS cannot hold. Few pages are touched. */
static void strides_past_2_to_the_31(const fixture *f)
{
    const int64_t ld = ((int64_t)1 << 31) + 1, bytes = (ld + 8) * 4;
    const tv_coef zero = tv_real(0), one = tv_real(1);
    const float values[] = {1, 2, 3, 4};
    void *memory = NULL;
    need_memory(f, f->backend == TV_BACKEND_HOST ? 0 : bytes);
    if (tv_memory_allocate(&memory, f->context, TV_MEMORY_DEVICE, bytes) != TV_OK)
        skip();
    float *a = memory, *c = a + 2, *y = a + 4, got[4];
    assert_ok(tv_set_matrix(f->context, NULL, TV_WAIT, 2, 2, values, 2, a, ld));
    assert_ok(tv_blas_gemm(f->context, 'T', 'N', 2, 2, 2, one, a, ld, a, ld, zero, c, ld));
    assert_ok(tv_blas_gemm(f->context, 'N', 'T', 2, 2, 2, one, a, ld, a, ld, one, c, ld));
    assert_ok(tv_blas_geam(f->context, 'T', 'N', 2, 2, one, a, ld, one, c, ld, c, ld));
    assert_ok(tv_get_matrix(f->context, NULL, TV_WAIT, 2, 2, c, ld, got, 2));
    assert_memory_equal(got, ((const float[]){16, 28, 27, 49}), sizeof got);
    assert_ok(tv_blas_gemv(f->context, 'N', 2, 2, one, a, ld, a, -ld, zero, y, ld));
    assert_ok(tv_get_vector(f->context, NULL, TV_WAIT, 2, y, ld, got, 1));
    assert_memory_equal(got, ((const float[]){6, 10}), sizeof got / 2);
    assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, memory));
}

/* Each increment fits an int, but the distance between a vector's ends does not: in the complex
 * types, once it is counted in real numbers. */
static void spans_past_2_to_the_31(const fixture *f)
{
    const int64_t size = (int64_t)tv_type_size(f->type);
    const int64_t inc = is_complex(f->type) ? 400000000 : 800000000, bytes = (3 * inc + 2) * size;
    char *x = NULL;
    need_memory(f, f->backend == TV_BACKEND_HOST ? 0 : bytes);
    if (tv_memory_allocate((void **)&x, f->context, TV_MEMORY_DEVICE, bytes) != TV_OK)
        skip();
    tv_multivec *a = multivec_of(f, 4, 4, (value[16]){[0] = 1, [5] = 2, [10] = 3, [15] = 4});
    tv_multivec *v = multivec_of(f, 4, 1, (value[]){1, 10, 100, 1000});
    void *packed = tv_multivec_data(v), *y = x + size;
    assert_ok(tv_copy_vector_sized(f->context, NULL, TV_WAIT, size, 4, packed, 1, x, inc));
    assert_ok(tv_blas_gemv_as(f->context, f->type, 'N', 4, 4, tv_real(1), tv_multivec_data(a),
                              tv_multivec_pitch(a), x, -inc, tv_real(0), y, -inc));
    assert_ok(tv_copy_vector_sized(f->context, NULL, TV_WAIT, size, 4, y, inc, packed, 1));
    assert_holds(v, 4, 30, 200, 1000);
    FREE_ALL(a, v);
    assert_ok(tv_memory_free(f->context, TV_MEMORY_DEVICE, x));
}

static void products_replay_from_a_graph(const fixture *f)
{
    const tv_coef one = tv_real(1);
    sample a = sample_create(f, 1, 1, MISALIGNED), c = sample_create(f, 1, 1, MISALIGNED);
    tv_graph *graph = NULL;
    double result[2];
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_gemm('N', 'N', one, a.x, a.x, one, c.x));
    assert_ok(tv_gemv('N', one, a.x, a.x, one, c.x));
    assert_ok(tv_geam('T', 'N', one, a.x, one, c.x, c.x));
    assert_fails(tv_blas_dot_as(f->context, f->type, 1, RAW(a), RAW(a), result), TV_ERROR_RECORDING,
                 "graph");
    assert_ok(tv_graph_end(&graph, f->context));
    assert_sample(&c, 0);
    for (int replay = 0; replay < 2; ++replay) {
        assert_ok(tv_graph_replay(graph));
        c.twin[0] += 2 * a.twin[0] * a.twin[0] + a.twin[0];
    }
    assert_sample(&c, tolerance(f, 6));
    tv_graph_free(graph);
    sample_free(&a);
    sample_free(&c);
}

static void bad_arguments_change_nothing(const fixture *f)
{
    tv_context *context = f->context;
    const tv_coef one = tv_real(1);
    sample square = sample_create(f, 3, 3, PACKED), out = sample_create(f, 3, 3, PACKED),
           row = sample_create(f, 1, 3, PACKED);
    double *a = tv_multivec_data(square.x), *c = tv_multivec_data(out.x), host[9] = {0};

    assert_refused(tv_gemm('X', 'N', one, square.x, square.x, one, out.x), "op_a is 'X'");
    assert_refused(tv_geam('N', '?', one, square.x, one, square.x, out.x), "op_b is '?'");
    assert_refused(tv_gemm('N', 'T', one, square.x, row.x, one, out.x), "op(b) is 3 x 1");
    assert_refused(tv_geam('N', 'N', one, row.x, one, square.x, out.x), "op(a) is 1 x 3");
    assert_refused(tv_gemv('N', one, square.x, row.x, one, out.x), "y (3 x 3)");
    assert_refused(tv_gemm('N', 'N', one, NULL, square.x, one, out.x), "a is NULL");
    assert_refused(tv_gemm('N', 'N', tv_per_column(row.x), square.x, square.x, one, out.x),
                   "alpha is per-column");
    assert_refused(tv_gemm('N', 'N', one, square.x, square.x, tv_complex(0, 1), out.x), "beta");
    assert_refused(tv_gemm('N', 'N', one, square.x, out.x, one, out.x), "overlaps c");
    assert_refused(tv_geam('T', 'N', one, out.x, one, square.x, out.x), "overlaps c");

    assert_refused(tv_blas_gemm(NULL, 'N', 'N', 3, 3, 3, one, a, 3, a, 3, one, c, 3),
                   "context is NULL");
    assert_refused(
        tv_blas_gemm_as(context, TV_INT32, 'N', 'N', 3, 3, 3, one, a, 3, a, 3, one, c, 3), "int32");
    assert_refused(tv_blas_gemm(context, 'N', 'N', 3, 3, -1, one, a, 3, a, 3, one, c, 3),
                   "inner is negative");
    assert_refused(tv_blas_gemm(context, 'T', 'N', 2, 2, 3, one, a, 2, a, 3, one, c, 3), "a_ld");
    assert_refused(tv_blas_gemm(context, 'N', 'N', 3, 3, 3, one, a, 3, a, 3, one, c, 2), "c_ld");
    assert_refused(tv_blas_geam(context, 'N', 'N', 2, 2, one, a, 3, one, c, 2, c, 3), "overlaps c");
    assert_refused(tv_blas_geam(context, 'N', 'N', 2, -2, one, a, 3, one, a, 3, c, 3),
                   "columns is negative");
    assert_refused(tv_blas_gemv(context, 'N', 3, 3, one, a, 3, a, 0, one, c, 1), "x_inc is 0");
    assert_refused(tv_blas_gemv(context, 'N', 3, 3, one, a, 3, a, 1, one, c, 0), "y_inc is 0");
    assert_refused(tv_blas_gemv(context, 'N', 3, 3, one, a, 3, c + 2, 1, one, c, 1), "overlaps y");
    assert_refused(tv_blas_dot(context, -1, a, 1, a, 1, host), "count is negative");
    assert_refused(tv_blas_dotu(context, 3, a, 1, a, 1, (double *)NULL), "result is NULL");
    assert_refused(tv_blas_dot_as(context, TV_DOUBLE, 3, (char *)a + 4, 1, a, 1, host),
                   "not aligned");
    if (f->backend == TV_BACKEND_CUDA)
        assert_refused(tv_blas_gemv(context, 'N', 3, 3, one, host, 3, a, 1, one, c, 1), "GPU");
    assert_sample(&out, 0);
    sample_free(&square);
    sample_free(&out);
    sample_free(&row);
}

int main(void)
{
    const test_case cases[] = {
        CASE(gemm_with_every_flag, ON_BOTH, FLOATING_TYPES),
        CASE(gemv_with_every_flag_and_increment, ON_BOTH, FLOATING_TYPES),
        CASE(geam_with_every_flag, ON_BOTH, FLOATING_TYPES),
        CASE(dot_with_every_increment, ON_BOTH, FLOATING_TYPES),
        CASE(float_dot_counts_past_2_to_the_24, ON_BOTH, 1 << TV_FLOAT),
        CASE(zero_coefficients_do_not_read, ON_BOTH, FLOATING_TYPES),
        CASE(products_replay_from_a_graph, ON_BOTH, FLOATING_TYPES),
        CASE(bad_arguments_change_nothing, ON_BOTH, DOUBLE_ONLY),
        CASE(strides_past_2_to_the_31, ON_BOTH, 1 << TV_FLOAT),
        CASE(spans_past_2_to_the_31, ON_BOTH, 1 << TV_FLOAT | 1 << TV_CFLOAT),
    };
    return RUN_SUITE(cases);
}
