/* The inside of a halo: halo_plan.c builds it, and halo.c runs its exchanges. Statuses are carried
 * as in collective.h. */
#ifndef SOLVER_DISTRIBUTED_HALO_H
#define SOLVER_DISTRIBUTED_HALO_H

#include "cuda/runtime/objects.h"
#include "solver/comm/transport.h"
#include "solver/distributed/layout.h"

/* Rows grouped by the rank that they go to or come from, without padding. One column is its own
 * messages; several are regrouped, so that each rank's lie together. */
typedef struct tvi_halo_buffer {
    tvi_storage *rows;
    tv_multivec *x;                 /* on `rows` */
    tvi_storage *messages, *starts; /* NULL for one column, or without neighbours */
    tvi_storage *pinned;            /* NULL unless the transport is staged */
} tvi_halo_buffer;

/* Forwards, owners send their rows to the ghosts. In reverse, the ghosts are added to the rows. */
typedef enum tvi_halo_direction { TVI_HALO_FORWARD, TVI_HALO_REVERSE } tvi_halo_direction;

struct tv_halo {
    tvi_holds holds; /* a graph that has recorded its messages has one */
    tv_context *context;
    tv_layout *layout;
    tv_type type;
    int64_t capacity;           /* in columns */
    tvi_delivery requests;      /* each ghost went to its owner */
    tvi_route routes[2];        /* by direction */
    tv_index_list *shared_rows; /* the local row of each one in `shared` */
    tv_index_list *ghost_rows;  /* each ghost's row in `ghosts` */
    tvi_halo_buffer shared, ghosts;
    const tvi_transport *transport; /* NULL on one rank */
    tv_queue *side_queue;           /* carries the messages, beside the caller's work */

    /* The exchange under way. */
    bool has_begun;
    tvi_halo_direction direction;
    int64_t columns;
    tvi_exchange exchange;
    tvi_failure failure;
};

static inline bool tvi_halo_has_neighbours(const tv_halo *halo)
{
    return halo->routes[TVI_HALO_FORWARD].channels != NULL;
}

/* tv_halo_create for one column, from the ghosts' positions, which are not checked. Collective. */
tv_status tvi_halo_create(const char *call, tv_halo **halo, tv_context *context, tv_layout *layout,
                          tv_status status, tv_type type, int64_t count, const int64_t *positions);

/* Sends and receives what the exchange under way still owes, and makes the halo idle. */
tv_status tvi_halo_finish_messages(tv_halo *halo);

/* Gives up a hold on a halo other than the one that tv_halo_free ends. */
void tvi_halo_release(void *untyped);

/* This rank's rows of x as if the layout were not from lists: a new multivector with the global
 * rows from tv_layout_first_row on. Collective. */
tv_status tvi_in_global_order(const char *call, tv_multivec **ordered, tv_layout *layout,
                              const tv_multivec *x);

#endif
