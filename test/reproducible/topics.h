/* The tests of the reproducible mode. Every rank makes all the data from the same seed. Its
 * reference is what it gets for them alone, on the host, with one thread. */
#ifndef TEST_REPRODUCIBLE_TOPICS_H
#define TEST_REPRODUCIBLE_TOPICS_H

#include "test/support/ranks.h"
#include "test/support/sample.h"

/* Each list ends with a case that has no name. */
extern const test_case order_cases[], accuracy_cases[], solve_cases[];

/* The two operands of a dot. */
typedef struct terms {
    int64_t rows;
    value *x, *y;
} terms;

/* Products of up to 2^spread that cancel exactly, among a few near 1 that do not; then x is scaled
 * by 2^x_shift and y by 2^y_shift. The condition is about 2^spread. */
terms cancelling_terms(tv_type type, int64_t rows, int spread, int x_shift, int y_shift);

/* Magnitudes from the smallest subnormal number to near the largest number, with finite products.
 */
terms scattered_terms(tv_type type, int64_t rows);

/* One or the other, of a condition up to 1e30 and anywhere in the range. */
terms random_terms(tv_type type, int64_t rows);
void terms_free(terms *t);

/* A fixture like f on the host, in the same mode. The caller frees its context. */
fixture host_twin(const fixture *f);

/* Random shares of `rows`, some of which may be empty. The caller frees it. */
tv_layout *random_layout(tv_comm *comm, int64_t rows);

/* Whether any rank says so. */
bool on_any_rank(const fixture *f, bool claim);

#endif
