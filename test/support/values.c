#include "test/support/values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static uint64_t random_state;

bool is_complex(tv_type type)
{
    return tv_type_real(type) != type;
}

bool is_single(tv_type type)
{
    return tv_type_real(type) == TV_FLOAT;
}

long double epsilon_of(tv_type type)
{
    return type == TV_INT32 ? 0 : is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

value load_value(tv_type type, const void *array, int64_t index)
{
    switch (type) {
    case TV_INT32:
        return ((const int32_t *)array)[index];
    case TV_FLOAT:
        return ((const float *)array)[index];
    case TV_DOUBLE:
        return ((const double *)array)[index];
    case TV_CFLOAT:
        return ((const float complex *)array)[index];
    default:
        return ((const double complex *)array)[index];
    }
}

void store_value(tv_type type, void *array, int64_t index, value v)
{
    switch (type) {
    case TV_INT32:
        ((int32_t *)array)[index] = (int32_t)creall(v);
        break;
    case TV_FLOAT:
        ((float *)array)[index] = (float)creall(v);
        break;
    case TV_DOUBLE:
        ((double *)array)[index] = (double)creall(v);
        break;
    case TV_CFLOAT:
        ((float complex *)array)[index] = (float complex)v;
        break;
    default:
        ((double complex *)array)[index] = (double complex)v;
    }
}

value rounded_to(tv_type type, value v)
{
    union {
        int32_t i;
        float s;
        double d;
        float complex c;
        double complex z;
    } element;
    store_value(type, &element, 0, v);
    return load_value(type, &element, 0);
}

void seed_random(uint64_t seed)
{
    random_state = seed;
}

/* The upper 53 bits of a linear congruential sequence. */
static int64_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random_state >> 11);
}

int64_t random_below(int64_t bound)
{
    return (random_bits() >> 10) % bound;
}

value random_value(tv_type type)
{
    const double scale = type == TV_INT32 ? 100 : 1;
    const double re = (double)random_bits() * 0x1p-52 - 1;
    const double im = (double)random_bits() * 0x1p-52 - 1;
    return rounded_to(type, scale * re + im * I);
}

value *random_values(tv_type type, int64_t count)
{
    value *values = calloc(count + 1, sizeof *values);
    for (int64_t k = 0; k < count; ++k)
        values[k] = random_value(type);
    return values;
}

tv_coef coef_of(value v)
{
    return tv_complex((double)creall(v), (double)cimagl(v));
}

tv_multivec *multivec_of(const fixture *f, int64_t rows, int64_t columns, const value *values)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, rows, columns));
    void *host = calloc(rows * columns + 1, tv_type_size(f->type));
    for (int64_t k = 0; k < rows * columns; ++k)
        store_value(f->type, host, k, values[k]);
    assert_ok(tv_write_as(x, f->type, host, rows));
    free(host);
    return x;
}

value *values_of(const tv_multivec *x)
{
    const tv_type type = tv_multivec_type(x);
    const int64_t count = tv_multivec_rows(x) * tv_multivec_columns(x);
    void *host = calloc(count + 1, tv_type_size(type));
    value *values = calloc(count + 1, sizeof *values);
    assert_ok(tv_read_as(x, type, host, tv_multivec_rows(x)));
    for (int64_t k = 0; k < count; ++k)
        values[k] = load_value(type, host, k);
    free(host);
    return values;
}

void free_all(tv_multivec *const *multivecs, size_t count)
{
    for (size_t k = 0; k < count; ++k)
        tv_multivec_free(multivecs[k]);
}

static bool has_nan(value v)
{
    return isnan(creall(v)) || isnan(cimagl(v));
}

void check_near(value got, value expected, long double tolerance, const char *file, int line)
{
    const long double re = creall(got) - creall(expected), im = cimagl(got) - cimagl(expected);
    if (got == expected || fabsl(re) + fabsl(im) <= tolerance || hypotl(re, im) <= tolerance ||
        (has_nan(expected) && has_nan(got)))
        return;
    print_error("# got %.20Lg%+.20Lgi, expected %.20Lg%+.20Lgi within %Lg\n", creall(got),
                cimagl(got), creall(expected), cimagl(expected), tolerance);
    _fail(file, line);
}

void check_holds(const tv_multivec *x, const value *expected, size_t count, const char *file,
                 int line)
{
    _assert_int_equal(tv_multivec_rows(x) * tv_multivec_columns(x), count, file, line);
    value *got = values_of(x);
    for (size_t k = 0; k < count; ++k)
        check_near(got[k], expected[k], 0, file, line);
    free(got);
}
