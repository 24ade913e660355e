/* A route: a fixed pattern of messages between two column-major host arrays on each rank. Rows
 * starts[r] .. starts[r + 1] of the outgoing array go to rank r, and those of the incoming array
 * come from it. An array's last start is its leading dimension. */
#ifndef SOLVER_COMM_ROUTE_H
#define SOLVER_COMM_ROUTE_H

#include "solver/comm/transport.h"

typedef struct tvi_route {
    tv_comm *comm;
    size_t element_bytes;
    const int64_t *outgoing_starts, *incoming_starts;
    tvi_channels *channels; /* NULL for one rank alone */
} tvi_route;

/* Tells each rank r that this one wants wanted[r] rows of it, and fills in the starts of both
 * arrays, whose first is 0 already. Collective. */
tv_status tvi_route_match(tv_comm *comm, const int64_t *wanted, int64_t *outgoing_starts,
                          int64_t *incoming_starts);

/* Local, for the latest pattern that was matched; messages of different patterns never meet. The
 * starts and the communicator must outlive the route. Close it even if this fails. */
tv_status tvi_route_open(tvi_route *route, tv_comm *comm, size_t element_bytes,
                         const int64_t *outgoing_starts, const int64_t *incoming_starts);
void tvi_route_close(tvi_route *route);

/* Sends `columns` columns, and takes in as many as each neighbour sends, up to `capacity`. Both
 * arrays are in use until tvi_route_wait returns. */
tv_status tvi_route_start(const tvi_route *route, int columns, const void *outgoing, int capacity,
                          void *incoming);
tv_status tvi_route_wait(const tvi_route *route);

#endif
