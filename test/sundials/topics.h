/* The topics share one program, because starting ranks on a GPU takes longer than their tests. */
#ifndef TEST_SUNDIALS_TOPICS_H
#define TEST_SUNDIALS_TOPICS_H

#include <tallvec_sundials.h>

#include "test/support/ranks.h"
#include "test/support/values.h"

#ifdef SUNDIALS_SINGLE_PRECISION
enum { SUNDIALS_TYPE = 1 << TV_FLOAT };
#else
enum { SUNDIALS_TYPE = 1 << TV_DOUBLE };
#endif

/* Each ends with an empty case. */
extern const test_case conformance_cases[], vector_cases[], solver_cases[];

extern SUNContext test_suncontext;

/* A vector of zeros over all ranks, with `rows` on this one. */
N_Vector new_vector(const fixture *f, int64_t rows);

#endif
