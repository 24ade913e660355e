/* Merging sums that lie on the device, so that an iteration can keep its scalars there. Statuses
 * are carried as in collective.h.
 *
 * With a transport in queue order, all ranks' sums are gathered and a kernel merges them. The host
 * does not wait, and so learns of another rank's failure only in tvi_merger_wait. Until then, all
 * ranks must go on making the same calls, whatever these return. */
#ifndef SOLVER_COMM_MERGER_H
#define SOLVER_COMM_MERGER_H

#include "solver/comm/collective.h"
#include "spgpu/formulas/exchange.h"

/* All zeros is one without room. It holds neither the communicator nor the context. */
typedef struct tvi_merger {
    tv_comm *comm;
    tv_context *context;
    const struct tvi_transport *transport; /* NULL on one rank */
    tvi_storage *room;
    int64_t bytes;
} tvi_merger;

/* Starts the transport, and makes room for merges of up to so many bytes, which tvk_summands_bytes
 * counts and which are the same on all ranks. Collective. */
tv_status tvi_merger_reserve(tvi_merger *merger, tv_comm *comm, tv_context *context,
                             tv_status status, int64_t bytes);
void tvi_merger_free(tvi_merger *merger);

/* Whether merges and halos go without a wait of the host's, and can be recorded. So they do on one
 * rank. */
bool tvi_merger_is_queued(const tvi_merger *merger);

/* Replaces the summands by their merge over the ranks, in one message and with the bits that
 * tvi_comm_merge would give. If a rank has failed, they become NaN on all. Collective, but the
 * result may be this rank's alone. */
tv_status tvi_merge_on_device(const tvi_merger *merger, tv_status status, int group_count,
                              const tvk_summands *groups);

/* The final step of partials on the device, one for each element of `results`. Local. */
tv_status tvi_finish_on_device(tvi_partials partials, const tv_multivec *results);

/* tvi_graph_record for work with merges and halos in it. Collective: all ranks get a graph, or all
 * get the same failure. */
tv_status tvi_merger_record(tvi_merger *merger, tv_status status, tv_graph **graph,
                            tv_status (*work)(void *), void *argument);

/* Waits for the queue, and gives all ranks the first failure. On one rank it does nothing. */
tv_status tvi_merger_wait(tvi_merger *merger, tv_status status);

#endif
