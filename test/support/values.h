/* Test data in long double complex, whatever the element type, and comparisons that NaN fails. */
#ifndef TEST_SUPPORT_VALUES_H
#define TEST_SUPPORT_VALUES_H

#include <complex.h>

#include "test/support/suite.h"

typedef long double complex value;

/* Element `index` of a host array of `type`. Storing drops what the type cannot hold. */
value load_value(tv_type type, const void *array, int64_t index);
void store_value(tv_type type, void *array, int64_t index, value v);
value rounded_to(tv_type type, value v);

bool is_complex(tv_type type);
bool is_single(tv_type type);
long double epsilon_of(tv_type type);

/* A stream that starts anew for each test. Values have parts in (-1, 1), or in (-100, 100) for
 * int32, and are exact in `type`. */
void seed_random(uint64_t seed);
int64_t random_below(int64_t bound);
value random_value(tv_type type);
value *random_values(tv_type type, int64_t count); /* for free() */

tv_coef coef_of(value v);

/* A multivector from, and to, values in column order. The caller frees either. */
tv_multivec *multivec_of(const fixture *f, int64_t rows, int64_t columns, const value *values);
value *values_of(const tv_multivec *x);

#define FREE_ALL(...) free_all((tv_multivec *[]){__VA_ARGS__}, COUNT_OF(((void *[]){__VA_ARGS__})))
void free_all(tv_multivec *const *multivecs, size_t count);

/* |got - expected| <= tolerance. An expected NaN or Inf must be matched by the same. */
#define assert_near(got, expected, tolerance)                                                      \
    check_near(got, expected, tolerance, __FILE__, __LINE__)
#define assert_exactly(got, expected) assert_near(got, expected, 0)

/* x holds exactly these values, in column order. */
#define assert_holds(x, ...)                                                                       \
    check_holds(x, (const value[]){__VA_ARGS__}, COUNT_OF(((const value[]){__VA_ARGS__})),         \
                __FILE__, __LINE__)

void check_near(value got, value expected, long double tolerance, const char *file, int line);
void check_holds(const tv_multivec *x, const value *expected, size_t count, const char *file,
                 int line);

#endif
