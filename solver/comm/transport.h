/* The inside of a communicator. Its messages go through a table that only transport_mpi.c fills in,
 * so the other files are the same with and without MPI. One rank alone never calls the table. */
#ifndef SOLVER_COMM_TRANSPORT_H
#define SOLVER_COMM_TRANSPORT_H

#include "base/holds.h"
#include "solver/comm/collective.h"

/* One item of a merge. It says how it is merged, because MPI may cut a message anywhere. */
enum { TVI_HEADER_WORDS = 3, TVI_SLOT_PARTIALS = sizeof(tvk_binned) / sizeof(tvk_partial) };
typedef enum tvi_slot_kind { TVI_PLAIN_SLOT, TVI_BINNED_SLOT, TVI_HEADER_SLOT } tvi_slot_kind;
typedef struct tvi_slot {
    tvi_slot_kind kind;
    tvk_reduction reduction;
    union {
        tvk_partial plain[TVI_SLOT_PARTIALS];
        tvk_binned binned;
        int64_t header[TVI_HEADER_WORDS]; /* the largest of each word wins */
    } content;
} tvi_slot;

void tvi_merge_slots(int count, const tvi_slot *more, tvi_slot *totals);

typedef enum tvi_combination { TVI_SUM_INT64, TVI_MAX_INT64, TVI_MERGE_SLOTS } tvi_combination;

/* The messages of a route (route.h) to and from other ranks. */
typedef struct tvi_channels tvi_channels;

typedef struct tvi_transport {
    void (*close)(tv_comm *comm);
    tv_status (*combine)(tv_comm *comm, tvi_combination how, int count, void *values);
    tv_status (*broadcast)(tv_comm *comm, int root, int bytes, void *data);
    /* Rank s gets outgoing[s] of rank r as its incoming[r]. */
    tv_status (*transpose)(tv_comm *comm, const int64_t *outgoing, int64_t *incoming);
    tv_status (*send)(tv_comm *comm, int rank, int bytes, const void *data);
    tv_status (*receive)(tv_comm *comm, int rank, int bytes, void *data);

    tv_status (*create_channels)(tvi_channels **channels, tv_comm *comm, size_t element_bytes,
                                 const int64_t *outgoing_starts, const int64_t *incoming_starts);
    void (*free_channels)(tvi_channels *channels);
    tv_status (*start_channels)(tvi_channels *channels, int columns, const void *outgoing,
                                int capacity, void *incoming);
    tv_status (*wait_for_channels)(tvi_channels *channels);
} tvi_transport;

/* The slots that fit a merge's first message, whose length all ranks know. */
enum { TVI_FIXED_SLOTS = 32 };

struct tv_comm {
    tvi_holds holds;
    int rank, size;
    const tvi_transport *transport;
    struct tvi_mpi *mpi;
    tvi_slot *slots; /* a header, then `capacity` >= TVI_FIXED_SLOTS more; the same on all ranks */
    int64_t capacity;
    uint64_t patterns; /* how many tvi_route_match has found; the same on all ranks */
};

static inline bool tvi_is_single_rank(const tv_comm *comm)
{
    return !comm || comm->size == 1;
}

/* A rank's word in a maximum that finds the lowest rank that failed. */
static inline int64_t tvi_failure_word(const tv_comm *comm, tv_status status)
{
    return status == TV_OK ? 0 : comm->size - comm->rank;
}

/* Given that maximum, hands that rank's status and message to all. */
tv_status tvi_share_failure(tv_comm *comm, tv_status status, int64_t failure_word);

/* tvi_comm_merge for counts that come from a user: they may differ between ranks, which is refused,
 * and a rank that has failed need not know its own. */
tv_status tvi_comm_merge_checked(tv_comm *comm, tv_status status, const char *call, int group_count,
                                 const tvi_partials *groups);

#endif
