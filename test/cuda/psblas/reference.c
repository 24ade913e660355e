#include "test/cuda/psblas/reference.h"

#include <math.h>

operands operands_create(tv_type type, int n)
{
    operands o = {.x = vector_create(type, n + 70, COLUMNS + 1)};
    o.y = vector_create(type, n + 1, COLUMNS);
    o.z = vector_create(type, n + 140, COLUMNS);
    o.w = vector_create(type, n + 210, COLUMNS);
    for (size_t k = 0; k < COUNT_OF(o.coefs); ++k)
        o.coefs[k] = random_value(type);
    return o;
}

void operands_check_and_free(operands *o)
{
    assert_operands(o);
    vector_free(&o->x), vector_free(&o->y), vector_free(&o->z), vector_free(&o->w);
}

void randomise(const vector *v)
{
    for (int k = 0; k < v->size * v->count; ++k)
        v->twin[k] = random_value(v->type);
    vector_upload(v);
}

void poison(const vector *v, int n)
{
    for (int j = 0; j < v->count; ++j)
        for (int i = 0; i < n; ++i)
            AT(*v, i, j) = NAN;
    vector_upload(v);
}

static value times(value coef, value operand)
{
    return coef == 0 ? 0 : coef * operand;
}

void expect_axpby(int n, value alpha, const vector *x, value beta, const vector *y,
                  const vector *out)
{
    for (int j = 0; j < out->count; ++j)
        for (int i = 0; i < n; ++i)
            AT(*out, i, j) = times(alpha, AT(*x, i, j)) + times(beta, AT(*y, i, j));
}

void expect_product(int n, value alpha, const vector *x, const vector *y, value beta,
                    const vector *z, const vector *out)
{
    for (int j = 0; j < out->count; ++j)
        for (int i = 0; i < n; ++i)
            AT(*out, i, j) = times(alpha, AT(*x, i, j) * AT(*y, i, j)) + times(beta, AT(*z, i, j));
}

void expect_abs(int n, value alpha, const vector *x, const vector *out)
{
    for (int j = 0; j < out->count; ++j)
        for (int i = 0; i < n; ++i)
            AT(*out, i, j) = alpha * cabsl(AT(*x, i, j));
}

void expect_steps(int n, const value *c, int steps, vector *const *v)
{
    for (int k = 0; k < steps; ++k, c += 2)
        expect_axpby(n, c[0], v[k], c[1], v[k + 1], v[k + 1]);
}

void assert_reductions(const vector *x, const vector *y, int n, int column, const value got[4])
{
    value dot = 0;
    long double squares = 0, largest = 0, sum = 0;
    for (int i = 0; i < n; ++i) {
        const long double modulus = cabsl(AT(*x, i, column));
        dot += conjl(AT(*x, i, column)) * AT(*y, i, column);
        squares += modulus * modulus;
        largest = fmaxl(largest, modulus);
        sum += modulus;
    }
    const long double tolerance = tolerance_of(x->type);
    assert_near(got[0], dot, tolerance * sum);
    assert_near(got[1], sqrtl(squares), tolerance * sqrtl(squares));
    assert_near(got[2], largest, tolerance * largest);
    assert_near(got[3], sum, tolerance * sum);
}
