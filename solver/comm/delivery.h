/* A delivery: each rank has a list of items, and each item goes to a rank of its own choice. It
 * serves set-up, where who talks to whom is not known beforehand. Statuses are carried as in
 * collective.h, and all calls but the last are collective. */
#ifndef SOLVER_COMM_DELIVERY_H
#define SOLVER_COMM_DELIVERY_H

#include "solver/comm/route.h"

/* Items arrive in the order of their senders' ranks, and then of the senders' lists. */
typedef struct tvi_delivery {
    tv_comm *comm;
    int64_t sent, received;
    int64_t *sent_starts, *received_starts; /* by rank, as in a route */
    int64_t *places;                        /* of each item, once they are grouped by rank */
} tvi_delivery;

/* Item k goes to ranks[k]. A rank may send, and receive, up to 2^31 - 1 items. Free the delivery
 * even if this fails. */
tv_status tvi_delivery_plan(const char *call, tvi_delivery *delivery, tv_comm *comm,
                            tv_status status, int64_t count, const int *ranks);

/* Sends one number for each item. The caller frees *received, also on failure. */
tv_status tvi_deliver(const tvi_delivery *delivery, const int64_t *numbers, int64_t **received);

/* Sends one answer of so many bytes for each received item back, after local work that gave
 * `status`: answer k is then the one to item k. */
tv_status tvi_delivery_reply(const tvi_delivery *delivery, tv_status status, size_t bytes,
                             const void *replies, void *answers);

void tvi_delivery_free(tvi_delivery *delivery);

#endif
