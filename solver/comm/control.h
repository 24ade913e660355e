/* The inside of a communicator, and the messages that the host sends for it: statuses, set-up, and
 * sums that the host waits for. They go through a table that only control_mpi.c fills in, so the
 * other files are the same with and without MPI. One rank alone never calls the table. */
#ifndef SOLVER_COMM_CONTROL_H
#define SOLVER_COMM_CONTROL_H

#include "base/holds.h"
#include "solver/comm/collective.h"
#include "spgpu/formulas/exchange.h"

typedef enum tvi_combination { TVI_SUM_INT64, TVI_MAX_INT64 } tvi_combination;

/* The messages of a route (route.h) to and from other ranks. */
typedef struct tvi_channels tvi_channels;

/* What a rank sends to another, and room for what that one sends back, which may be shorter. Where
 * the data is NULL, nothing goes in that direction. */
typedef struct tvi_swap {
    int rank;
    const void *outgoing;
    int outgoing_bytes;
    void *incoming;
    int incoming_bytes;
} tvi_swap;

typedef struct tvi_control {
    void (*close)(tv_comm *comm);
    tv_status (*combine)(tv_comm *comm, tvi_combination how, int count, int64_t *values);
    tv_status (*broadcast)(tv_comm *comm, int root, int bytes, void *data);
    /* `all` has so many bytes for each rank, and this rank's are in place. */
    tv_status (*gather)(tv_comm *comm, int bytes, void *all);
    /* Rank s gets outgoing[s] of rank r as its incoming[r]. */
    tv_status (*transpose)(tv_comm *comm, const int64_t *outgoing, int64_t *incoming);
    tv_status (*send)(tv_comm *comm, int rank, int bytes, const void *data);
    tv_status (*receive)(tv_comm *comm, int rank, int bytes, void *data);
    tv_status (*swap)(tv_comm *comm, tvi_swap swap);

    /* Neither waits. The first goes to all other ranks. The second takes in one alarm, if any has
     * come, and then sets *rank to its sender. */
    tv_status (*send_alarm)(tv_comm *comm);
    tv_status (*hear_alarm)(tv_comm *comm, int *rank);

    tv_status (*create_channels)(tvi_channels **channels, tv_comm *comm, size_t element_bytes,
                                 const int64_t *outgoing_starts, const int64_t *incoming_starts);
    void (*free_channels)(tvi_channels *channels);
    tv_status (*start_channels)(tvi_channels *channels, int columns, int width,
                                const void *outgoing, void *incoming);
    tv_status (*wait_for_channels)(tvi_channels *channels);
} tvi_control;

/* A failure, kept from the calls that would overwrite its message. */
typedef struct tvi_failure {
    tv_status status;
    char message[TVI_MESSAGE_BYTES];
} tvi_failure;

/* Keeps `status` with the present message, unless there is a failure already. */
void tvi_failure_note(tvi_failure *failure, tv_status status);

/* Gives the status, with its message set again, and forgets the failure. */
tv_status tvi_failure_take(tvi_failure *failure);

/* The state of alarm.h. */
typedef struct tvi_alarm {
    const struct tvi_transport *transport; /* NULL, on all ranks, until one in queue order starts */
    struct tvi_watched *watched;
    tvi_failure failure; /* what has broken the communicator */
    bool has_raised;
    int heard; /* from so many ranks */
} tvi_alarm;

enum { TVI_FIRST_MERGE_BYTES = 8192 };

/* The fields other than the rank's numbers, `fortran_handle`, `deferred` and `alarm` are alike on
 * all ranks. */
struct tv_comm {
    tvi_holds holds;
    int rank, size, rank_on_node;
    int fortran_handle;
    const tvi_control *control;
    struct tvi_mpi *mpi;
    uint64_t patterns; /* how many tvi_route_match has found */

    char *merge_room; /* for two messages of a merge, of up to `merge_bytes` each */
    int64_t merge_bytes;

    bool defers;
    tvi_failure deferred;      /* the first since the ranks last agreed */
    uint32_t deferred_columns; /* a hash of the column counts of the calls since then */

    tv_transport wanted;
    bool wanted_by_environment;
    const struct tvi_transport *transports[2]; /* for the host and for a GPU, once checked */
    struct tvi_nccl *nccl;
    tvi_alarm alarm;
    struct tv_partials *partials; /* of the calls in global.h that deliver to the device */
    void (*free_partials)(struct tv_partials *partials);
};

static inline bool tvi_is_single_rank(const tv_comm *comm)
{
    return !comm || comm->size == 1;
}

/* Begins any message that carries a status. *status becomes a deferred failure, or that which
 * has broken the communicator, if there is one. The result is this rank's word in a maximum that
 * finds the lowest rank that failed. */
int64_t tvi_failure_word(tv_comm *comm, tv_status *status);

/* Given that maximum, hands that rank's status and message to all. */
tv_status tvi_share_failure(tv_comm *comm, tv_status status, int64_t failure_word);

/* Gives comm->deferred_columns, for the ranks to compare, and starts it anew. */
uint32_t tvi_take_deferred_columns(tv_comm *comm);
tv_status tvi_refuse_deferred_columns(void);

/* The number of values in a merge and a hash of their kinds, for the ranks to compare. Start from
 * zero, and take in each group. */
int64_t tvi_signature_with(int64_t signature, tvk_summands group);

/* tvi_comm_merge for a public call, which the refusal of different reductions names. `shape` is any
 * further number that must be the same on all ranks. */
tv_status tvi_comm_merge_checked(tv_comm *comm, tv_status status, const char *call, int64_t shape,
                                 int group_count, const tvi_partials *groups);

/* tvi_comm_merge for groups that lie packed in host memory, one after the other. */
tv_status tvi_comm_merge_packed(tv_comm *comm, tv_status status, int group_count,
                                const tvk_summands *groups, void *packed);

/* Compares the signatures of several ranks as a merge does, and merges nothing. Unless `flag` is
 * NULL, it becomes true if it was so on any rank. */
tv_status tvi_comm_check_signature(tv_comm *comm, tv_status status, const char *call,
                                   int64_t signature, bool *flag);

#endif
