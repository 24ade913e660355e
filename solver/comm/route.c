#include "solver/comm/route.h"

#include <string.h>

tv_status tvi_route_match(tv_comm *comm, const int64_t *wanted, int64_t *outgoing_starts,
                          int64_t *incoming_starts)
{
    if (tvi_is_single_rank(comm)) {
        outgoing_starts[1] = wanted[0];
    } else {
        ++comm->patterns;
        TVI_TRY(comm->control->transpose(comm, wanted, outgoing_starts + 1));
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
    return comm->control->create_channels(&route->channels, comm, element_bytes, outgoing_starts,
                                          incoming_starts);
}

void tvi_route_close(tvi_route *route)
{
    if (route->channels)
        route->comm->control->free_channels(route->channels);
    route->channels = NULL;
}

tv_status tvi_route_start(const tvi_route *route, int columns, int width, const void *outgoing,
                          void *incoming)
{
    if (!route->channels)
        return TV_OK;
    return route->comm->control->start_channels(route->channels, columns, width, outgoing,
                                                incoming);
}

tv_status tvi_route_wait(const tvi_route *route)
{
    return route->channels ? route->comm->control->wait_for_channels(route->channels) : TV_OK;
}

tv_status tvi_route_move(const tvi_route *route, int columns, const void *outgoing, void *incoming)
{
    const int rank = tv_comm_rank(route->comm), size = tv_comm_size(route->comm);
    const int64_t *from = route->outgoing_starts, *to = route->incoming_starts;
    const int64_t own_rows = from[rank + 1] - from[rank];
    const size_t bytes = route->element_bytes;
    for (int j = 0; j < columns; ++j) {
        const char *source = from[size] ? (const char *)outgoing + j * from[size] * bytes : NULL;
        char *target = to[size] ? (char *)incoming + j * to[size] * bytes : NULL;
        if (source && target && own_rows > 0)
            memcpy(target + to[rank] * bytes, source + from[rank] * bytes, own_rows * bytes);
        TVI_TRY(tvi_route_start(route, 1, 1, source, target));
        TVI_TRY(tvi_route_wait(route));
    }
    return TV_OK;
}
