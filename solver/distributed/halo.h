/* The inside of a halo: halo_plan.c builds it, and halo.c runs its exchanges. */
#ifndef SOLVER_DISTRIBUTED_HALO_H
#define SOLVER_DISTRIBUTED_HALO_H

#include "solver/comm/route.h"

/* Rows grouped by the rank that they go to or come from, without padding. On the host back end,
 * `pinned` is the multivector's own memory. */
typedef struct tvi_halo_buffer {
    tv_multivec *x;
    void *device, *pinned;
} tvi_halo_buffer;

struct tv_halo {
    tv_context *context;
    tv_layout *layout;
    tv_type type;
    int64_t capacity; /* in columns */
    int64_t *outgoing_starts, *incoming_starts;
    tvi_route route;
    tv_index_list *pack;   /* the local row of each outgoing one */
    tv_index_list *unpack; /* the incoming row of each ghost */
    tvi_halo_buffer outgoing, incoming;
    tv_queue *side_queue; /* carries the copies, beside the caller's work */

    /* The exchange under way. */
    enum { TVI_HALO_IDLE, TVI_HALO_PACKING, TVI_HALO_SENT } stage;
    int64_t columns;
    tv_status status;
    char message[TVI_MESSAGE_BYTES];
};

/* Sends and receives what the exchange under way still owes, and makes the halo idle. */
tv_status tvi_halo_finish_messages(tv_halo *halo);

#endif
