/* A route: a fixed pattern of messages between two arrays on each rank. Rows starts[r] ..
 * starts[r + 1] of the outgoing array go to rank r, and those of the incoming array come from it.
 * Each rank's rows are a column-major block of their own, with room for `width` columns, so that a
 * message has no gaps. What a rank has for itself is no message, and is left to the caller. */
#ifndef SOLVER_COMM_ROUTE_H
#define SOLVER_COMM_ROUTE_H

#include "solver/comm/control.h"

typedef struct tvi_route {
    tv_comm *comm;
    size_t element_bytes;
    const int64_t *outgoing_starts, *incoming_starts;
    tvi_channels *channels; /* NULL if this rank has no neighbours */
} tvi_route;

static inline bool tvi_is_neighbour(const tv_comm *comm, const int64_t *starts, int rank)
{
    return rank != comm->rank && starts[rank + 1] > starts[rank];
}

/* Tells each rank r that this one wants wanted[r] rows of it, and fills in the starts of both
 * arrays, whose first is 0 already. Collective. */
tv_status tvi_route_match(tv_comm *comm, const int64_t *wanted, int64_t *outgoing_starts,
                          int64_t *incoming_starts);

/* Local, for the latest pattern that was matched; messages of different patterns never meet. The
 * starts and the communicator must outlive the route. Close it even if this fails. */
tv_status tvi_route_open(tvi_route *route, tv_comm *comm, size_t element_bytes,
                         const int64_t *outgoing_starts, const int64_t *incoming_starts);
void tvi_route_close(tvi_route *route);

/* Sends `columns` columns by MPI, and takes in as many as each neighbour sends, up to `width`. Both
 * arrays are in use until tvi_route_wait returns. */
tv_status tvi_route_start(const tvi_route *route, int columns, int width, const void *outgoing,
                          void *incoming);
tv_status tvi_route_wait(const tvi_route *route);

/* A whole passage, a column at a time, between plain column-major host arrays whose leading
 * dimensions are their last starts. It also copies the rank's own rows. */
tv_status tvi_route_move(const tvi_route *route, int columns, const void *outgoing, void *incoming);

#endif
