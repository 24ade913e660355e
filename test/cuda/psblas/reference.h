/* What the arithmetic should give, worked out on the twins. */
#ifndef TEST_CUDA_PSBLAS_REFERENCE_H
#define TEST_CUDA_PSBLAS_REFERENCE_H

#include "test/cuda/psblas/support.h"

enum { COLUMNS = 2 };

/* Vectors of more than n rows, each with another pitch. x has a column to spare. */
typedef struct operands {
    vector x, y, z, w;
    value coefs[6];
} operands;

operands operands_create(tv_type type, int n);
void operands_check_and_free(operands *o);
#define assert_operands(o)                                                                         \
    (assert_vector(&(o)->x), assert_vector(&(o)->y), assert_vector(&(o)->z), assert_vector(&(o)->w))

void randomise(const vector *v);

/* NaN in the first n rows. */
void poison(const vector *v, int n);

/* These set the first n rows of the last vector's twin. */
void expect_axpby(int n, value alpha, const vector *x, value beta, const vector *y,
                  const vector *out);
void expect_product(int n, value alpha, const vector *x, const vector *y, value beta,
                    const vector *z, const vector *out);
void expect_abs(int n, value alpha, const vector *x, const vector *out);

/* v[k + 1] = c[2 k] v[k] + c[2 k + 1] v[k + 1], for each step k in turn. */
void expect_steps(int n, const value *c, int steps, vector *const *v);

/* `got` is the dot of x and y, and the nrm2, amax and asum of x, in one column. */
void assert_reductions(const vector *x, const vector *y, int n, int column, const value got[4]);

#endif
