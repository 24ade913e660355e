#include "solver/comm/route.h"

#include <string.h>

tv_status tvi_route_match(tv_comm *comm, const int64_t *wanted, int64_t *outgoing_starts,
                          int64_t *incoming_starts)
{
    if (tvi_is_single_rank(comm)) {
        outgoing_starts[1] = wanted[0];
    } else {
        ++comm->patterns;
        TVI_TRY(comm->transport->transpose(comm, wanted, outgoing_starts + 1));
    }
    for (int rank = 0; rank < tv_comm_size(comm); ++rank) {
        outgoing_starts[rank + 1] += outgoing_starts[rank];
        incoming_starts[rank + 1] = incoming_starts[rank] + wanted[rank];
    }
    return TV_OK;
}

tv_status tvi_route_open(tvi_route *route, tv_comm *comm, size_t element_bytes,
                         const int64_t *outgoing_starts, const int64_t *incoming_starts)
{
    *route = (tvi_route){comm, element_bytes, outgoing_starts, incoming_starts, NULL};
    if (tvi_is_single_rank(comm))
        return TV_OK;
    return comm->transport->create_channels(&route->channels, comm, element_bytes, outgoing_starts,
                                            incoming_starts);
}

void tvi_route_close(tvi_route *route)
{
    if (route->channels)
        route->comm->transport->free_channels(route->channels);
    route->channels = NULL;
}

static void copy_own_rows(const tvi_route *route, int columns, const char *outgoing, char *incoming)
{
    const int rank = tv_comm_rank(route->comm), size = tv_comm_size(route->comm);
    const int64_t *from = route->outgoing_starts, *to = route->incoming_starts;
    const int64_t rows = from[rank + 1] - from[rank];
    const size_t bytes = route->element_bytes;
    for (int j = 0; j < columns && rows > 0; ++j)
        memcpy(incoming + (to[rank] + j * to[size]) * bytes,
               outgoing + (from[rank] + j * from[size]) * bytes, rows * bytes);
}

tv_status tvi_route_start(const tvi_route *route, int columns, const void *outgoing, int capacity,
                          void *incoming)
{
    copy_own_rows(route, columns, outgoing, incoming);
    if (!route->channels)
        return TV_OK;
    return route->comm->transport->start_channels(route->channels, columns, outgoing, capacity,
                                                  incoming);
}

tv_status tvi_route_wait(const tvi_route *route)
{
    return route->channels ? route->comm->transport->wait_for_channels(route->channels) : TV_OK;
}
