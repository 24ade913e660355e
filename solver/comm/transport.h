/* Transports: the ways in which data gets from one rank's device to another's. Each fills in a
 * tvi_transport, and has a line in transport.c, which chooses one and checks it. */
#ifndef SOLVER_COMM_TRANSPORT_H
#define SOLVER_COMM_TRANSPORT_H

#include "solver/comm/route.h"

/* One array of a route. Its memory is never from the pool, since two queues and MPI use it. */
typedef struct tvi_messages {
    void *device;
    void *pinned; /* as large, if the transport is staged */
} tvi_messages;

/* One passage of messages along a route. */
typedef struct tvi_exchange {
    const tvi_route *route;
    tv_context *context;
    tv_queue *side_queue; /* runs beside the context's current one */
    tvi_messages outgoing, incoming;
    int columns; /* of this rank's messages: 0 if it has failed */
    int width;   /* the same on all ranks, and no less than `columns` */
} tvi_exchange;

typedef struct tvi_transport {
    tv_transport id;
    bool is_staged; /* it needs pinned memory */
    bool is_queued; /* its messages go in queue order: the host never waits, and may record them */

    /* Fails, and says why, if the transport cannot serve this context on this rank. */
    tv_status (*probe)(tv_comm *comm, const tv_context *context);
    /* Collective, before the first exchange; may be NULL. */
    tv_status (*open)(tv_comm *comm, tv_context *context);

    /* The messages are those at this point of the current queue. Work that is queued after `finish`
     * sees what has come. A rank makes both calls whatever fails, so that no neighbour hangs. */
    tv_status (*start)(const tvi_exchange *exchange);
    tv_status (*finish)(const tvi_exchange *exchange);

    /* Only in queue order. `all` is device memory with so many bytes for each rank, and this rank's
     * are in place. */
    tv_status (*gather)(tv_comm *comm, tv_context *context, int64_t bytes, void *all);

    /* For alarm.h; both may be NULL. The first fails if messages under way have. The second makes
     * them end, and does not wait. */
    tv_status (*check)(const tv_comm *comm);
    void (*abort)(tv_comm *comm);
} tvi_transport;

extern const tvi_transport tvi_staged_transport, tvi_direct_transport, tvi_queued_transport,
    tvi_nccl_transport;

/* Takes the wish of TALLVEC_TRANSPORT, for a new communicator. Collective. */
tv_status tvi_transport_from_environment(const char *call, tv_comm *comm, tv_status status);

/* Whether the transport that was asked for is one in queue order; no other ever is. */
bool tvi_wants_queue_order(const tv_comm *comm);

/* Gives the transport for a context, and starts it if need be; NULL for one rank. Collective, after
 * local work that gave `status`. */
tv_status tvi_transport_start(const char *call, tv_comm *comm, tv_context *context,
                              tv_status status, const tvi_transport **transport);

/* For a transport in queue order: the back end's `post`, whose failure raises the alarm. */
tv_status tvi_post(tv_comm *comm, const tv_context *context, const tv_queue *side_queue,
                   const tvk_message_task *task);

/* The same for the messages of an exchange, with the route as the plan and the width as the count;
 * and the `finish` that goes with it. */
tv_status tvi_post_exchange(const tvi_exchange *exchange,
                            tv_status (*post)(const tvk_message_task *task, void *stream));
tv_status tvi_join_exchange(const tvi_exchange *exchange);

void tvi_nccl_free(struct tvi_nccl *nccl);

#endif
