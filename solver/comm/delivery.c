#include "solver/comm/delivery.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/runtime/checks.h"

static tv_status check_size(const char *call, const tv_comm *comm, int64_t count)
{
    if (count <= INT_MAX)
        return TV_OK;
    return TVI_REFUSE("%s: rank %d would exchange %" PRId64 " entries, past the limit of %d", call,
                      tv_comm_rank(comm), count, INT_MAX);
}

static tv_status allocate(tvi_delivery *delivery, int64_t **per_rank)
{
    const int size = tv_comm_size(delivery->comm);
    delivery->sent_starts = tvi_allocate(size + 1, sizeof(int64_t));
    delivery->received_starts = tvi_allocate(size + 1, sizeof(int64_t));
    delivery->places = tvi_allocate(delivery->sent, sizeof(int64_t));
    *per_rank = tvi_allocate(size, sizeof(int64_t));
    const bool complete =
        delivery->sent_starts && delivery->received_starts && delivery->places && *per_rank;
    return complete ? TV_OK : TV_ERROR_MEMORY;
}

static tv_status group_by_rank(tvi_delivery *delivery, const int *ranks, int64_t *per_rank)
{
    for (int64_t k = 0; k < delivery->sent; ++k)
        delivery->places[k] = per_rank[ranks[k]]++;
    TVI_TRY(tvi_route_match(delivery->comm, per_rank, delivery->received_starts,
                            delivery->sent_starts));
    for (int64_t k = 0; k < delivery->sent; ++k)
        delivery->places[k] += delivery->sent_starts[ranks[k]];
    delivery->received = delivery->received_starts[tv_comm_size(delivery->comm)];
    return TV_OK;
}

tv_status tvi_delivery_plan(const char *call, tvi_delivery *delivery, tv_comm *comm,
                            tv_status status, int64_t count, const int *ranks)
{
    *delivery = (tvi_delivery){.comm = comm, .sent = count};
    int64_t *per_rank = NULL;
    TVI_THEN(status, check_size(call, comm, count));
    TVI_THEN(status, allocate(delivery, &per_rank));
    status = tvi_agree(comm, status);
    TVI_THEN(status, group_by_rank(delivery, ranks, per_rank));
    free(per_rank);
    TVI_TRY(status);
    return tvi_agree(comm, check_size(call, comm, delivery->received));
}

/* One side of an exchange: numbers that are grouped by rank. */
typedef struct side {
    const int64_t *starts;
    void *items;
} side;

static tv_status exchange(tv_comm *comm, tv_status status, size_t bytes, side from, side to)
{
    tvi_route route = {0};
    TVI_THEN(status, tvi_route_open(&route, comm, bytes, from.starts, to.starts));
    status = tvi_agree(comm, status);
    TVI_THEN(status, tvi_route_move(&route, 1, from.items, to.items));
    tvi_route_close(&route);
    return status;
}

tv_status tvi_deliver(const tvi_delivery *delivery, const int64_t *numbers, int64_t **received)
{
    int64_t *grouped = tvi_allocate(delivery->sent, sizeof *grouped);
    *received = tvi_allocate(delivery->received, sizeof **received);
    for (int64_t k = 0; grouped && k < delivery->sent; ++k)
        grouped[delivery->places[k]] = numbers[k];
    const tv_status status = exchange(
        delivery->comm, grouped && *received ? TV_OK : TV_ERROR_MEMORY, sizeof *numbers,
        (side){delivery->sent_starts, grouped}, (side){delivery->received_starts, *received});
    free(grouped);
    return status;
}

tv_status tvi_delivery_reply(const tvi_delivery *delivery, tv_status status, size_t bytes,
                             const void *replies, void *answers)
{
    char *grouped = tvi_allocate(delivery->sent, bytes);
    TVI_THEN(status, grouped ? TV_OK : TV_ERROR_MEMORY);
    status =
        exchange(delivery->comm, status, bytes, (side){delivery->received_starts, (void *)replies},
                 (side){delivery->sent_starts, grouped});
    for (int64_t k = 0; status == TV_OK && grouped && k < delivery->sent; ++k)
        memcpy((char *)answers + (size_t)k * bytes, grouped + (size_t)delivery->places[k] * bytes,
               bytes);
    free(grouped);
    return status;
}

void tvi_delivery_free(tvi_delivery *delivery)
{
    free(delivery->sent_starts);
    free(delivery->received_starts);
    free(delivery->places);
    *delivery = (tvi_delivery){0};
}
