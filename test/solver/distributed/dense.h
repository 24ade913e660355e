/* Small dense twins of distributed matrices. Every rank has the whole twin. */
#ifndef TEST_SOLVER_DISTRIBUTED_DENSE_H
#define TEST_SOLVER_DISTRIBUTED_DENSE_H

#include "test/solver/distributed/topics.h"

enum { DENSE_SIZE = 45 };

/* By global row and column. */
typedef struct dense {
    value at[DENSE_SIZE][DENSE_SIZE];
    bool stored[DENSE_SIZE][DENSE_SIZE];
} dense;

/* The matrix has exactly these entries, by its export and by its product. */
void assert_matrix(const fixture *f, tv_matrix *a, const dense *expected, long double tolerance);

/* A copy of a host array in device memory, at tv_multivec_data. */
tv_multivec *device_copy(const fixture *f, const void *host, int64_t bytes);

#endif
