/* Every MPI call of the library. */
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/transport.h"

#if TV_HAVE_MPI

/* MPI promises tags up to 32767. */
enum { TAG_PLAIN, FIRST_CHANNEL_TAG, CHANNEL_TAGS = 32767 };

struct tvi_mpi {
    MPI_Comm ranks;
    MPI_Datatype slot;
    MPI_Op merge;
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
    struct tvi_mpi *mpi = comm->mpi;
    free_datatype(&mpi->slot);
    if (!mpi_is_running())
        return;
    if (mpi->merge != MPI_OP_NULL)
        (void)MPI_Op_free(&mpi->merge);
    (void)MPI_Comm_free(&mpi->ranks);
}

static tv_status combine(tv_comm *comm, tvi_combination how, int count, void *values)
{
    const struct tvi_mpi *mpi = comm->mpi;
    const MPI_Datatype datatypes[] = {MPI_UINT64_T, MPI_INT64_T, mpi->slot};
    const MPI_Op operations[] = {MPI_SUM, MPI_MAX, mpi->merge};
    return CALL(MPI_Allreduce, MPI_IN_PLACE, values, count, datatypes[how], operations[how],
                mpi->ranks);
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

typedef struct channel {
    int rank;
    int64_t offset_bytes;
    MPI_Datatype column; /* this rank's rows of one column; its extent is the whole column */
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

static tv_status describe_column(MPI_Datatype *column, int rows, int64_t pitch, int element_bytes)
{
    MPI_Datatype element = MPI_DATATYPE_NULL, run = MPI_DATATYPE_NULL;
    tv_status status = CALL(MPI_Type_contiguous, element_bytes, MPI_BYTE, &element);
    TVI_THEN(status, CALL(MPI_Type_contiguous, rows, element, &run));
    TVI_THEN(status, CALL(MPI_Type_create_resized, run, 0, pitch * element_bytes, column));
    TVI_THEN(status, CALL(MPI_Type_commit, column));
    free_datatype(&run);
    free_datatype(&element);
    return status;
}

static bool is_neighbour(const tv_comm *comm, const int64_t *starts, int rank)
{
    return rank != comm->rank && starts[rank + 1] > starts[rank];
}

static tv_status add_channels(tvi_channels *channels, const tv_comm *comm, int element_bytes,
                              const int64_t *starts)
{
    for (int rank = 0; rank < comm->size; ++rank) {
        if (!is_neighbour(comm, starts, rank))
            continue;
        channel *added = &channels->list[channels->count++];
        *added = (channel){rank, starts[rank] * element_bytes, MPI_DATATYPE_NULL};
        TVI_TRY(describe_column(&added->column, (int)(starts[rank + 1] - starts[rank]),
                                starts[comm->size], element_bytes));
    }
    return TV_OK;
}

/* After a failure, *channels may still need to be freed. */
static tv_status create_channels(tvi_channels **channels, tv_comm *comm, size_t element_bytes,
                                 const int64_t *outgoing_starts, const int64_t *incoming_starts)
{
    int count = 0;
    for (int rank = 0; rank < comm->size; ++rank)
        count +=
            is_neighbour(comm, outgoing_starts, rank) + is_neighbour(comm, incoming_starts, rank);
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

static tv_status start_channels(tvi_channels *channels, int columns, const void *outgoing,
                                int capacity, void *incoming)
{
    for (int k = 0; k < channels->count; ++k) {
        const channel *c = &channels->list[k];
        if (k < channels->incoming_count)
            TVI_TRY(CALL(MPI_Irecv, (char *)incoming + c->offset_bytes, capacity, c->column,
                         c->rank, channels->tag, channels->ranks, &channels->requests[k]));
        else
            TVI_TRY(CALL(MPI_Isend, (const char *)outgoing + c->offset_bytes, columns, c->column,
                         c->rank, channels->tag, channels->ranks, &channels->requests[k]));
    }
    return TV_OK;
}

static tv_status wait_for_channels(tvi_channels *channels)
{
    for (int k = 0; k < channels->count; ++k)
        TVI_TRY(CALL(MPI_Wait, &channels->requests[k], MPI_STATUS_IGNORE));
    return TV_OK;
}

static const tvi_transport mpi_transport = {
    .close = close_mpi,
    .combine = combine,
    .broadcast = broadcast,
    .transpose = transpose,
    .send = send_bytes,
    .receive = receive_bytes,
    .create_channels = create_channels,
    .free_channels = free_channels,
    .start_channels = start_channels,
    .wait_for_channels = wait_for_channels,
};

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void merge_for_mpi(void *more, void *totals, int *count, MPI_Datatype *datatype)
{
    (void)datatype;
    tvi_merge_slots(*count, more, totals);
}

static tv_status prepare(tv_comm *comm)
{
    struct tvi_mpi *mpi = comm->mpi;
    TVI_TRY(CALL(MPI_Comm_rank, mpi->ranks, &comm->rank));
    TVI_TRY(CALL(MPI_Comm_size, mpi->ranks, &comm->size));
    TVI_TRY(CALL(MPI_Type_contiguous, sizeof(tvi_slot), MPI_BYTE, &mpi->slot));
    TVI_TRY(CALL(MPI_Type_commit, &mpi->slot));
    /* Declared not to commute, so that MPI merges in rank order however the messages arrive. */
    TVI_TRY(CALL(MPI_Op_create, merge_for_mpi, 0, &mpi->merge));
    comm->capacity = TVI_FIXED_SLOTS;
    comm->slots = tvi_allocate(1 + comm->capacity, sizeof(tvi_slot));
    return comm->slots ? TV_OK : TV_ERROR_MEMORY;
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
    struct tvi_mpi mpi = {MPI_COMM_NULL, MPI_DATATYPE_NULL, MPI_OP_NULL};
    tv_comm draft = {.size = 1, .transport = &mpi_transport, .mpi = &mpi};
    TVI_TRY(duplicate(ranks, &mpi.ranks));

    struct {
        tv_comm comm;
        struct tvi_mpi mpi;
    } *made = tvi_allocate(1, sizeof *made);
    tv_status status = prepare(&draft);
    TVI_THEN(status, made ? tvi_check_pointer(call, "comm", comm) : TV_ERROR_MEMORY);
    status = tvi_agree(&draft, status);
    if (status != TV_OK) {
        close_mpi(&draft);
        free(draft.slots);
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
