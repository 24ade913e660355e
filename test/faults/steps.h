/* A job of several collective steps, with a fault at one point of it on the last rank. */
#ifndef TEST_FAULTS_STEPS_H
#define TEST_FAULTS_STEPS_H

#include "solver/comm/collective.h"
#include "test/faults/fault.h"
#include "test/support/ranks.h"

typedef struct steps {
    int count;
    tv_status (*take)(void *job, int step);
    void (*check_result)(void *job);
    void *job;
} steps;

/* All ranks must fail in the same step. */
static inline tv_status take_steps(steps s, int *next)
{
    tv_status status = TV_OK;
    while (*next < s.count && (status = s.take(s.job, *next)) == TV_OK)
        ++*next;
    assert_ok(tvi_comm_check_same(test_comm(), TV_OK, __func__, "the step", *next));
    return status;
}

/* After a fault that passes, the job goes on with the step that failed. One that lasts stays armed.
 * False if there were fewer points than `successes`. */
static inline bool steps_meet_fault(steps s, fault kind, int64_t successes)
{
    int next = 0;
    arm_fault(is_last_rank() ? kind : NO_FAULT, successes);
    const tv_status status = take_steps(s, &next);
    int64_t struck = fault_has_struck();
    assert_ok(tvi_comm_max(test_comm(), TV_OK, 1, &struck));
    if (!struck)
        assert_ok(status);
    else if (kind == DEAD_DEVICE)
        assert_fails(status, TV_ERROR_DEVICE, "has died");
    else
        assert_fails(status, TV_ERROR_MEMORY, "memory");
    if (!struck || kind == ONE_ALLOCATION) {
        arm_fault(NO_FAULT, 0);
        assert_ok(take_steps(s, &next));
        s.check_result(s.job);
    }
    return struck;
}

#endif
