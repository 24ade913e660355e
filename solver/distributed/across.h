/* The hooks that make an operation of cuda/vector/ranks.h run across ranks. */
#ifndef SOLVER_DISTRIBUTED_ACROSS_H
#define SOLVER_DISTRIBUTED_ACROSS_H

#include "solver/comm/control.h"

static inline tv_status tvi_agree_hook(void *comm, tv_status status, const char *call, int count,
                                       const tvi_named_value *values)
{
    return tvi_comm_check_all_same(comm, status, call, count, values);
}

static inline tv_status tvi_merge_hook(void *comm, tv_status status, const char *call,
                                       int64_t shape, tvi_partials partials)
{
    return tvi_comm_merge_checked(comm, status, call, shape, 1, &partials);
}

#define ACROSS(comm, name)                                                                         \
    ((tvi_call){name, &(tvi_ranks){comm, tvi_agree_hook, tvi_merge_hook, tvi_comm_defers(comm)}})

#endif
