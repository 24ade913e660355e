/* Every MPI call of the library. */
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/alarm.h"
#include "solver/comm/transport.h"

#if TV_HAVE_MPI

/* MPI promises tags up to 32767. */
enum {
    TAG_PLAIN,
    TAG_SWAP,
    TAG_ALARM,
    FIRST_CHANNEL_TAG,
    CHANNEL_TAGS = 32768 - FIRST_CHANNEL_TAG
};

struct tvi_mpi {
    MPI_Comm ranks;
};

static tv_status checked(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return TV_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    (void)MPI_Error_string(code, text, &length);
    return TVI_FAIL(TV_ERROR_MPI, "%s failed: %s", call, text);
}

#define CALL(function, ...) checked(function(__VA_ARGS__), #function)

static bool mpi_is_running(void)
{
    int started = 0, ended = 0;
    return MPI_Initialized(&started) == MPI_SUCCESS && started &&
           MPI_Finalized(&ended) == MPI_SUCCESS && !ended;
}

static void free_datatype(MPI_Datatype *datatype)
{
    if (*datatype != MPI_DATATYPE_NULL && mpi_is_running())
        (void)MPI_Type_free(datatype);
}

static void close_mpi(tv_comm *comm)
{
    if (mpi_is_running())
        (void)MPI_Comm_free(&comm->mpi->ranks);
}

/* The analyser knows no end of a request but MPI_Wait.
 * NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
enum { TESTS_PER_LOOK = 256 };

/* A rank's GPU may die while its host waits here for others, which wait for that GPU. */
static tv_status wait_watchfully(tv_comm *comm, MPI_Request *request)
{
    for (int64_t tests = 1;; ++tests) {
        int is_done = 0;
        TVI_TRY(CALL(MPI_Test, request, &is_done, MPI_STATUS_IGNORE));
        if (is_done)
            return TV_OK;
        if (tests % TESTS_PER_LOOK == 0)
            tvi_alarm_look(comm);
    }
}

static tv_status combine(tv_comm *comm, tvi_combination how, int count, int64_t *values)
{
    const bool is_sum = how == TVI_SUM_INT64;
    MPI_Datatype type = is_sum ? MPI_UINT64_T : MPI_INT64_T;
    MPI_Op op = is_sum ? MPI_SUM : MPI_MAX;
    if (!comm->alarm.transport)
        return CALL(MPI_Allreduce, MPI_IN_PLACE, values, count, type, op, comm->mpi->ranks);
    MPI_Request request = MPI_REQUEST_NULL;
    TVI_TRY(
        CALL(MPI_Iallreduce, MPI_IN_PLACE, values, count, type, op, comm->mpi->ranks, &request));
    return wait_watchfully(comm, &request);
}

static tv_status gather(tv_comm *comm, int bytes, void *all)
{
    return CALL(MPI_Allgather, MPI_IN_PLACE, bytes, MPI_BYTE, all, bytes, MPI_BYTE,
                comm->mpi->ranks);
}

static tv_status broadcast(tv_comm *comm, int root, int bytes, void *data)
{
    return CALL(MPI_Bcast, data, bytes, MPI_BYTE, root, comm->mpi->ranks);
}

static tv_status transpose(tv_comm *comm, const int64_t *outgoing, int64_t *incoming)
{
    return CALL(MPI_Alltoall, outgoing, 1, MPI_INT64_T, incoming, 1, MPI_INT64_T, comm->mpi->ranks);
}

/* Synchronous, so that many senders cannot pile their data up at one receiver. */
static tv_status send_bytes(tv_comm *comm, int rank, int bytes, const void *data)
{
    return CALL(MPI_Ssend, data, bytes, MPI_BYTE, rank, TAG_PLAIN, comm->mpi->ranks);
}

static tv_status receive_bytes(tv_comm *comm, int rank, int bytes, void *data)
{
    return CALL(MPI_Recv, data, bytes, MPI_BYTE, rank, TAG_PLAIN, comm->mpi->ranks,
                MPI_STATUS_IGNORE);
}

static tv_status swap_bytes(tv_comm *comm, tvi_swap swap)
{
    MPI_Request receiving = MPI_REQUEST_NULL, sending = MPI_REQUEST_NULL;
    if (swap.incoming)
        TVI_TRY(CALL(MPI_Irecv, swap.incoming, swap.incoming_bytes, MPI_BYTE, swap.rank, TAG_SWAP,
                     comm->mpi->ranks, &receiving));
    if (swap.outgoing)
        TVI_TRY(CALL(MPI_Isend, swap.outgoing, swap.outgoing_bytes, MPI_BYTE, swap.rank, TAG_SWAP,
                     comm->mpi->ranks, &sending));
    TVI_TRY(wait_watchfully(comm, &receiving));
    return wait_watchfully(comm, &sending);
}

/* The messages are empty, so no buffer has to outlast them. */
static tv_status send_alarm(tv_comm *comm)
{
    for (int rank = 0; rank < comm->size && mpi_is_running(); ++rank) {
        if (rank == comm->rank)
            continue;
        MPI_Request request = MPI_REQUEST_NULL;
        TVI_TRY(CALL(MPI_Isend, NULL, 0, MPI_BYTE, rank, TAG_ALARM, comm->mpi->ranks, &request));
        TVI_TRY(CALL(MPI_Request_free, &request));
    }
    return TV_OK;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static tv_status hear_alarm(tv_comm *comm, int *rank)
{
    int has_come = 0;
    MPI_Status alarm;
    if (mpi_is_running())
        TVI_TRY(CALL(MPI_Iprobe, MPI_ANY_SOURCE, TAG_ALARM, comm->mpi->ranks, &has_come, &alarm));
    if (!has_come)
        return TV_OK;
    *rank = alarm.MPI_SOURCE;
    return CALL(MPI_Recv, NULL, 0, MPI_BYTE, *rank, TAG_ALARM, comm->mpi->ranks, MPI_STATUS_IGNORE);
}

typedef struct channel {
    int rank;
    int64_t offset_bytes; /* in an array that is one column wide */
    MPI_Datatype column;  /* that rank's rows of one column */
} channel;

struct tvi_channels {
    MPI_Comm ranks;
    int tag, count, incoming_count;
    MPI_Request *requests;
    channel list[]; /* the incoming ones first */
};

static void free_channels(tvi_channels *channels)
{
    for (int k = 0; k < channels->count; ++k)
        free_datatype(&channels->list[k].column);
    free(channels->requests);
    free(channels);
}

static tv_status describe_column(MPI_Datatype *column, int rows, int element_bytes)
{
    MPI_Datatype element = MPI_DATATYPE_NULL;
    tv_status status = CALL(MPI_Type_contiguous, element_bytes, MPI_BYTE, &element);
    TVI_THEN(status, CALL(MPI_Type_contiguous, rows, element, column));
    TVI_THEN(status, CALL(MPI_Type_commit, column));
    free_datatype(&element);
    return status;
}

static tv_status add_channels(tvi_channels *channels, const tv_comm *comm, int element_bytes,
                              const int64_t *starts)
{
    for (int rank = 0; rank < comm->size; ++rank) {
        if (!tvi_is_neighbour(comm, starts, rank))
            continue;
        channel *added = &channels->list[channels->count++];
        *added = (channel){rank, starts[rank] * element_bytes, MPI_DATATYPE_NULL};
        TVI_TRY(
            describe_column(&added->column, (int)(starts[rank + 1] - starts[rank]), element_bytes));
    }
    return TV_OK;
}

/* Without neighbours, *channels stays NULL. After a failure, it may still need to be freed. */
static tv_status create_channels(tvi_channels **channels, tv_comm *comm, size_t element_bytes,
                                 const int64_t *outgoing_starts, const int64_t *incoming_starts)
{
    int count = 0;
    for (int rank = 0; rank < comm->size; ++rank)
        count += tvi_is_neighbour(comm, outgoing_starts, rank) +
                 tvi_is_neighbour(comm, incoming_starts, rank);
    if (count == 0)
        return TV_OK;
    tvi_channels *made = *channels = tvi_allocate(1, sizeof *made + count * sizeof(channel));
    if (!made)
        return TV_ERROR_MEMORY;
    made->ranks = comm->mpi->ranks;
    made->tag = FIRST_CHANNEL_TAG + (int)(comm->patterns % CHANNEL_TAGS);
    made->requests = tvi_allocate(count, sizeof(MPI_Request));
    if (!made->requests)
        return TV_ERROR_MEMORY;
    TVI_TRY(add_channels(made, comm, (int)element_bytes, incoming_starts));
    made->incoming_count = made->count;
    return add_channels(made, comm, (int)element_bytes, outgoing_starts);
}

static tv_status start_channels(tvi_channels *channels, int columns, int width,
                                const void *outgoing, void *incoming)
{
    for (int k = 0; k < channels->count; ++k) {
        const channel *c = &channels->list[k];
        if (k < channels->incoming_count)
            TVI_TRY(CALL(MPI_Irecv, (char *)incoming + c->offset_bytes * width, width, c->column,
                         c->rank, channels->tag, channels->ranks, &channels->requests[k]));
        else
            TVI_TRY(CALL(MPI_Isend, (const char *)outgoing + c->offset_bytes * width, columns,
                         c->column, c->rank, channels->tag, channels->ranks,
                         &channels->requests[k]));
    }
    return TV_OK;
}

static tv_status wait_for_channels(tvi_channels *channels)
{
    for (int k = 0; k < channels->count; ++k)
        TVI_TRY(CALL(MPI_Wait, &channels->requests[k], MPI_STATUS_IGNORE));
    return TV_OK;
}

static const tvi_control mpi_control = {
    .close = close_mpi,
    .combine = combine,
    .broadcast = broadcast,
    .gather = gather,
    .transpose = transpose,
    .send = send_bytes,
    .receive = receive_bytes,
    .swap = swap_bytes,
    .send_alarm = send_alarm,
    .hear_alarm = hear_alarm,
    .create_channels = create_channels,
    .free_channels = free_channels,
    .start_channels = start_channels,
    .wait_for_channels = wait_for_channels,
};

static tv_status find_rank_on_node(tv_comm *comm)
{
    MPI_Comm node = MPI_COMM_NULL;
    TVI_TRY(
        CALL(MPI_Comm_split_type, comm->mpi->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    const tv_status status = CALL(MPI_Comm_rank, node, &comm->rank_on_node);
    (void)MPI_Comm_free(&node);
    return status;
}

static tv_status prepare(tv_comm *comm)
{
    struct tvi_mpi *mpi = comm->mpi;
    TVI_TRY(CALL(MPI_Comm_rank, mpi->ranks, &comm->rank));
    TVI_TRY(CALL(MPI_Comm_size, mpi->ranks, &comm->size));
    TVI_TRY(find_rank_on_node(comm));
    comm->merge_bytes = TVI_FIRST_MERGE_BYTES;
    comm->merge_room = tvi_allocate(2, TVI_FIRST_MERGE_BYTES);
    return comm->merge_room ? TV_OK : TV_ERROR_MEMORY;
}

static tv_status check_running(const char *call)
{
    if (mpi_is_running())
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MPI, "%s: called before MPI_Init or after MPI_Finalize", call);
}

static tv_status check_ranks(const char *call, MPI_Comm ranks)
{
    if (ranks == MPI_COMM_NULL || !ranks)
        return TVI_REFUSE("%s: the communicator is MPI_COMM_NULL or invalid", call);
    int is_inter = 0;
    TVI_TRY(CALL(MPI_Comm_test_inter, ranks, &is_inter));
    return is_inter ? TVI_REFUSE("%s: this is an intercommunicator; merge it first", call) : TV_OK;
}

/* MPI raises a failure on the caller's communicator, whose handler ends the program by default.
 * The copy inherits the handler that returns. */
static tv_status duplicate(MPI_Comm ranks, MPI_Comm *copy)
{
    MPI_Errhandler callers = MPI_ERRHANDLER_NULL;
    TVI_TRY(CALL(MPI_Comm_get_errhandler, ranks, &callers));
    tv_status status = CALL(MPI_Comm_set_errhandler, ranks, MPI_ERRORS_RETURN);
    TVI_THEN(status, CALL(MPI_Comm_dup, ranks, copy));
    (void)MPI_Comm_set_errhandler(ranks, callers);
    (void)MPI_Errhandler_free(&callers);
    return status;
}

/* The communicator is put together on the stack, so that a rank without memory can still tell the
 * others. */
static tv_status create(const char *call, tv_comm **comm, MPI_Comm ranks)
{
    TVI_TRY(check_ranks(call, ranks));
    struct tvi_mpi mpi = {MPI_COMM_NULL};
    tv_comm draft = {.size = 1, .control = &mpi_control, .mpi = &mpi};
    TVI_TRY(duplicate(ranks, &mpi.ranks));
    draft.fortran_handle = MPI_Comm_c2f(mpi.ranks);

    struct {
        tv_comm comm;
        struct tvi_mpi mpi;
    } *made = tvi_allocate(1, sizeof *made);
    tv_status status = prepare(&draft);
    TVI_THEN(status, made ? tvi_check_pointer(call, "comm", comm) : TV_ERROR_MEMORY);
    const tv_status agreed = tvi_transport_from_environment(call, &draft, status);
    status = agreed != TV_OK ? agreed : status;
    if (status != TV_OK) {
        close_mpi(&draft);
        free(draft.merge_room);
        free(made);
        return status;
    }
    made->mpi = mpi;
    made->comm = draft;
    made->comm.mpi = &made->mpi;
    *comm = &made->comm;
    return TV_OK;
}

tv_status tv_comm_create(tv_comm **comm, MPI_Comm ranks)
{
    if (comm)
        *comm = NULL;
    TVI_TRY(check_running(__func__));
    return create(__func__, comm, ranks);
}

#endif

tv_status tv_comm_create_fortran(tv_comm **comm, int handle)
{
    if (comm)
        *comm = NULL;
#if TV_HAVE_MPI
    TVI_TRY(check_running(__func__));
    return create(__func__, comm, MPI_Comm_f2c(handle));
#else
    return TVI_FAIL(TV_ERROR_MPI, "%s: got communicator %d, but tallvec was built without MPI",
                    __func__, handle);
#endif
}
