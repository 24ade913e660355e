#include <string.h>

#include "test/solver/amg/topics.h"

bool is_sampled(const fixture *f, int combination)
{
    const bool is_slowest = sanitizes_gpu() || (f->backend == TV_BACKEND_CUDA && test_ranks() > 1);
    const int one_in = is_slowest ? 6 : test_ranks() > 1 ? 3 : 1;
    return combination % one_in == test_ranks() % one_in;
}

/* compute-sanitizer is slow for each launch, so it gets the cases that between them reach each of
 * multigrid's kernels, and on several ranks those that move ghosts. */
static bool is_worth_sanitizing(const char *name)
{
    const char *const names[] = {"elasticity_has_the_same_bits", "long_rows_have_the_same_bits",
                                 "a_column_does_not_depend_on_the_others",
                                 "tiny_matrices_are_solved", "large_levels_have_the_same_bits"};
    for (size_t k = 0; k < (test_ranks() > 1 ? 2 : COUNT_OF(names)); ++k)
        if (strcmp(name, names[k]) == 0)
            return true;
    return false;
}

int main(void)
{
    const test_case *topics[] = {kind_cases,  cycle_cases,     option_cases,
                                 reuse_cases, same_bits_cases, NULL};
    if (sanitizes_gpu())
        choose_cases(is_worth_sanitizing);
    return run_topics(topics);
}
