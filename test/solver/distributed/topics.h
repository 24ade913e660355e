/* The topics share one program, because starting ranks on a GPU takes longer than their tests. */
#ifndef TEST_SOLVER_DISTRIBUTED_TOPICS_H
#define TEST_SOLVER_DISTRIBUTED_TOPICS_H

#include "test/support/ranks.h"
#include "test/support/sample.h"

/* Each ends with an empty case. */
extern const test_case layout_cases[], list_cases[], global_cases[], halo_cases[], matrix_cases[],
    value_cases[], assembly_cases[], file_cases[], measure_cases[];

/* Element (row, column) of an endless multivector that every rank can compute. Its parts are
 * small whole numbers, so sums of them are exact in every type. */
value global_element(tv_type type, int64_t row, int64_t column);

/* a + b, rounded once, as the type's own arithmetic does it. */
value rounded_sum(tv_type type, value a, value b);

/* This rank's rows of that multivector, from `first_column` on. */
sample global_sample(const fixture *f, const tv_layout *layout, int64_t first_column,
                     int64_t columns, placement where);

#endif
