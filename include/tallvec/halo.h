/* Halos: copies of rows that other ranks own ("ghosts"), for all five types.
 *
 * Rows are packed on the device and travel by the communicator's transport. One message per
 * neighbour carries all columns, and an exchange allocates nothing. With a transport in queue order
 * nothing here waits for the device, an exchange may be recorded, its messages are always as wide
 * as the halo was made, and all ranks must begin their exchanges in the same order. */
#ifndef TALLVEC_HALO_H
#define TALLVEC_HALO_H

#include <tallvec/layout.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_halo tv_halo;

/* A plan for multivectors of `type` with up to `columns` columns; both are the same on all ranks.
 * This rank wants the `count` global rows in the host array `indices`, in any order; repeats and
 * its own rows are fine. `base` is the number of the first row, 0 or 1. A rank may receive, and
 * send, up to 2^31 - 1 rows. Collective; waits. */
tv_status tv_halo_create(tv_halo **halo, tv_context *context, tv_layout *layout, tv_type type,
                         int64_t columns, int64_t count, const int64_t *indices, int base);

/* If an exchange has begun, this waits for its messages, which needs the neighbours too. */
void tv_halo_free(tv_halo *halo);

/* The number of ghost rows; 0 for NULL. */
int64_t tv_halo_count(const tv_halo *halo);

/* Starts an exchange of x, which has the layout's local rows, as it is at this point of the queue.
 * Does not wait: work queued before tv_halo_end overlaps with the messages, and may change x.
 * Collective. What goes wrong here is reported by tv_halo_end, where all ranks learn of it; this
 * call fails only if the halo is NULL or its last exchange has not ended. */
tv_status tv_halo_begin(tv_halo *halo, const tv_multivec *x);

/* ghosts(k, :) = global row indices[k] of x. `ghosts` has one row per index and x's columns; it may
 * be a view of the rows below x in one multivector. Unless the transport works in queue order, it
 * waits for the messages, but not for the work queued since tv_halo_begin. Collective;
 * tv_comm_defer_failures saves its global reduction. */
tv_status tv_halo_end(tv_halo *halo, tv_multivec *ghosts);

/* tv_halo_begin, then tv_halo_end. */
tv_status tv_halo_exchange(tv_halo *halo, const tv_multivec *x, tv_multivec *ghosts);

/* The exchange in reverse: global row indices[k] of x += ghosts(k, :), for the lists of all ranks.
 * A row gets its terms in the order of the ranks, and then of their lists, so the bits repeat.
 * Otherwise these three are like the three above. */
tv_status tv_halo_add_begin(tv_halo *halo, const tv_multivec *ghosts);
tv_status tv_halo_add_end(tv_halo *halo, tv_multivec *x);
tv_status tv_halo_add(tv_halo *halo, const tv_multivec *ghosts, tv_multivec *x);

TV_END_DECLARATIONS

#endif
