/* The inside of a tv_partials, for the reductions of global_into.c. */
#ifndef SOLVER_DISTRIBUTED_GLOBAL_PARTIALS_H
#define SOLVER_DISTRIBUTED_GLOBAL_PARTIALS_H

#include <tallvec/partials.h>

#include "solver/comm/control.h"

/* Adds an entry for a checked task on x, which has `rows` results for each column, and aims the
 * task at the room for their partials. */
tv_status tvi_partials_add(const char *call, tv_partials *list, const tv_multivec *x, int64_t rows,
                           const tv_multivec *results, tvk_reduce_task *task);

/* Keeps a failure for the next merge, and gives it back. */
tv_status tvi_partials_note(tv_partials *list, tv_status status);

/* Makes comm->partials, the communicator's own list, ready for x. Local. */
tv_status tvi_prepare_own_partials(const char *call, tv_comm *comm, const tv_multivec *x);

/* Merges that list, after local work that gave `status`. Collective. */
tv_status tvi_merge_own_partials(const char *call, tv_comm *comm, tv_status status);

#endif
