/* The tests of multigrid through its public calls. */
#ifndef TEST_SOLVER_AMG_TOPICS_H
#define TEST_SOLVER_AMG_TOPICS_H

#include "test/solver/amg/problem.h"

/* Each list ends with a case that has no name. */
extern const test_case kind_cases[], cycle_cases[], option_cases[], reuse_cases[],
    same_bits_cases[];

/* What a definite system may take without any tuning. */
enum { MOST_ITERATIONS = 30 };

/* Of the combinations that a case counts through, one rank takes all. Several ranks are slow and
 * take turns; on a GPU, or under its sanitizer, they take fewer still. */
bool is_sampled(const fixture *f, int combination);

#endif
