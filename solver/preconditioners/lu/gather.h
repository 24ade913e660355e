/* Moves the rows of host arrays from all ranks to rank 0, in the order of the ranks, and back.
 * Statuses are carried as in collective.h. */
#ifndef SOLVER_PRECONDITIONERS_LU_GATHER_H
#define SOLVER_PRECONDITIONERS_LU_GATHER_H

#include "solver/comm/route.h"

typedef struct tvi_gather {
    int64_t all_rows; /* 0 except on rank 0 */
    int64_t *own_starts, *all_starts;
    tvi_route there, back;
} tvi_gather;

/* Collective, on several ranks. Free it even if this fails. */
tv_status tvi_gather_create(tvi_gather **gather, tv_comm *comm, tv_status status, int64_t own_rows,
                            size_t element_bytes);
void tvi_gather_free(tvi_gather *gather);

/* All ranks call these, on packed columns. The result is this rank's alone. */
tv_status tvi_gather_rows(const tvi_gather *gather, int columns, const void *own, void *all);
tv_status tvi_scatter_rows(const tvi_gather *gather, int columns, const void *all, void *own);

#endif
