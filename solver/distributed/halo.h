/* The inside of a halo: halo_plan.c builds it, and halo.c runs its exchanges. Statuses are carried
 * as in collective.h. */
#ifndef SOLVER_DISTRIBUTED_HALO_H
#define SOLVER_DISTRIBUTED_HALO_H

#include "cuda/runtime/objects.h"
#include "solver/distributed/layout.h"

/* Rows grouped by the rank that they go to or come from, without padding. On the host back end,
 * nothing is pinned, and `host` is the multivector's own memory. */
typedef struct tvi_halo_buffer {
    tv_multivec *x;
    tvi_storage *pinned;
    void *device; /* never from the pool, since two queues use it */
    void *host;   /* what messages are sent from and received into */
} tvi_halo_buffer;

/* Forwards, owners send their rows to the ghosts. In reverse, the ghosts are added to the rows. */
typedef enum tvi_halo_direction { TVI_HALO_FORWARD, TVI_HALO_REVERSE } tvi_halo_direction;

struct tv_halo {
    tv_context *context;
    tv_layout *layout;
    tv_type type;
    int64_t capacity;           /* in columns */
    tvi_delivery requests;      /* each ghost went to its owner */
    tvi_route routes[2];        /* by direction */
    tv_index_list *shared_rows; /* the local row of each one in `shared` */
    tv_index_list *ghost_rows;  /* each ghost's row in `ghosts` */
    tvi_halo_buffer shared, ghosts;
    tv_queue *side_queue; /* carries the copies, beside the caller's work */

    /* The exchange under way. */
    enum { TVI_HALO_IDLE, TVI_HALO_PACKING, TVI_HALO_SENT } stage;
    tvi_halo_direction direction;
    int64_t columns;
    tv_status status;
    char message[TVI_MESSAGE_BYTES];
};

/* tv_halo_create for one column, from the ghosts' positions, which are not checked. Collective. */
tv_status tvi_halo_create(const char *call, tv_halo **halo, tv_context *context, tv_layout *layout,
                          tv_status status, tv_type type, int64_t count, const int64_t *positions);

/* Sends and receives what the exchange under way still owes, and makes the halo idle. */
tv_status tvi_halo_finish_messages(tv_halo *halo);

/* This rank's rows of x as if the layout were not from lists: a new multivector with the global
 * rows from tv_layout_first_row on. Collective. */
tv_status tvi_in_global_order(const char *call, tv_multivec **ordered, tv_layout *layout,
                              const tv_multivec *x);

#endif
