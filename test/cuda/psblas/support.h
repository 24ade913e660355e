/* For tests of libtallvec_psblas. */
#ifndef TEST_CUDA_PSBLAS_SUPPORT_H
#define TEST_CUDA_PSBLAS_SUPPORT_H

#include <tallvec_psblas.h>

#include "test/support/values.h"

/* Starts the library on the fixture's back end, as PSBLAS does, and gives its handle. */
spgpuHandle_t start(const fixture *f);

/* A random vector with a host twin. Its padding holds a mark, which is NaN if the type has one. */
typedef struct vector {
    struct MultiVectDevice *x;
    tv_type type;
    int size, count;
    value *twin; /* what x should hold: element (i, j) is twin[i + j * size] */
} vector;

#define AT(v, i, j) ((v).twin[(i) + (j) * (v).size])

vector vector_create(tv_type type, int size, int count);
vector vector_of_indices(int size, const int *indices);
void vector_free(vector *v);

/* Writes the twin to x. */
void vector_upload(const vector *v);

/* x is within a few roundings of the twin, which then takes x's values; the padding is whole. */
#define assert_vector(v) check_vector(v, __FILE__, __LINE__)
void check_vector(vector *v, const char *file, int line);

long double tolerance_of(tv_type type);

/* Scratch memory for a scalar argument or result of any type. */
#define SCALAR(v) (*(TV_T *)stored(TV_CODE, &(TV_T){0}, v))
void *stored(tv_type type, void *scalar, value v);

/* The call gives `status`, and writes one line with these words in it to standard error. For a
 * routine without a status, pass (call, 0). */
#define assert_prints(call, status, words)                                                         \
    (capture_errors(), check_printed(call, status, words, __FILE__, __LINE__))
#define assert_unsupported(call, words) assert_prints(call, SPGPU_UNSUPPORTED, words)
#define assert_complains(call, words) assert_prints((call, 0), 0, words)

/* It succeeds, and writes nothing. */
#define assert_done(call) assert_prints(call, SPGPU_SUCCESS, NULL)
#define assert_silent(call) assert_done((call, 0))

void capture_errors(void);
void check_printed(int got, int expected, const char *words, const char *file, int line);

/* The instances of a test in a template. */
// clang-format off
#define ONE_CASE(name, suffix, type) {#name, name##suffix, ON_BOTH, 1 << (type)}
// clang-format on
#define FLOATING_CASES(name)                                                                       \
    ONE_CASE(name, Float, TV_FLOAT), ONE_CASE(name, Double, TV_DOUBLE),                            \
        ONE_CASE(name, FloatComplex, TV_CFLOAT), ONE_CASE(name, DoubleComplex, TV_CDOUBLE)
#define ALL_CASES(name) ONE_CASE(name, Int, TV_INT32), FLOATING_CASES(name)

#endif
