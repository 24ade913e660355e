/* NCCL, whose messages are kernels on a stream. It is loaded when it is asked for, so neither the
 * build nor a program that does not ask needs it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "solver/comm/transport.h"

/* The part of NCCL's binary interface that is used, which has not changed since version 2.7. */
typedef struct nccl_id {
    char bytes[128];
} nccl_id;

enum { NCCL_SUCCESS = 0, NCCL_IN_PROGRESS = 7, NCCL_BYTE = 0 };

typedef struct nccl_functions {
    const char *(*GetErrorString)(int result);
    int (*GetUniqueId)(nccl_id *id);
    int (*CommInitRank)(void **comm, int ranks, nccl_id id, int rank);
    int (*CommDestroy)(void *comm);
    int (*CommAbort)(void *comm);
    int (*CommGetAsyncError)(void *comm, int *result);
    int (*GroupStart)(void);
    int (*GroupEnd)(void);
    int (*Send)(const void *data, size_t count, int type, int rank, void *comm, void *stream);
    int (*Recv)(void *data, size_t count, int type, int rank, void *comm, void *stream);
    int (*AllGather)(const void *own, void *all, size_t count, int type, void *comm, void *stream);
} nccl_functions;

typedef struct tvi_nccl {
    nccl_functions call;
    void *comm; /* NULL until it is opened */
    int gpu;
    bool is_aborted, has_aborter;
    pthread_t aborter;
} tvi_nccl;

static tv_status checked(const tvi_nccl *nccl, int result, const char *function)
{
    if (result == NCCL_SUCCESS)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MPI, "nccl%s failed: %s; NCCL_DEBUG=WARN makes NCCL say more",
                    function, nccl->call.GetErrorString(result));
}

#define CALL(nccl, function, ...) checked(nccl, (nccl)->call.function(__VA_ARGS__), #function)

/* The library stays loaded, since its threads may outlive a communicator. */
static bool load(nccl_functions *call)
{
    void *library = dlopen("libnccl.so.2", RTLD_NOW);
#define FIND(function) (*(void **)&call->function = dlsym(library, "nccl" #function))
    return library && FIND(GetErrorString) && FIND(GetUniqueId) && FIND(CommInitRank) &&
           FIND(CommDestroy) && FIND(CommAbort) && FIND(CommGetAsyncError) && FIND(GroupStart) &&
           FIND(GroupEnd) && FIND(Send) && FIND(Recv) && FIND(AllGather);
}

static tv_status probe(tv_comm *comm, const tv_context *context)
{
    if (tv_context_backend(context) != TV_BACKEND_CUDA)
        return TVI_FAIL(TV_ERROR_MPI,
                        "the transport \"nccl\" needs a GPU, but rank %d uses the host back end",
                        comm->rank);
    if (comm->nccl && comm->nccl->comm && comm->nccl->gpu != context->device_number)
        return TVI_REFUSE("the transport \"nccl\" of rank %d serves GPU %d, so GPU %d needs a "
                          "communicator of its own",
                          comm->rank, comm->nccl->gpu, context->device_number);
    if (comm->nccl)
        return TV_OK;
    nccl_functions call = {0};
    if (!load(&call))
        return TVI_FAIL(TV_ERROR_MPI, "the transport \"nccl\" cannot load NCCL on rank %d: %s",
                        comm->rank, dlerror());
    comm->nccl = tvi_allocate(1, sizeof *comm->nccl);
    if (!comm->nccl)
        return TV_ERROR_MEMORY;
    comm->nccl->call = call;
    return TV_OK;
}

typedef struct invitation {
    tv_comm *comm;
    nccl_id id;
} invitation;

static tv_status join_ranks(void *argument)
{
    const invitation *to = argument;
    tvi_nccl *nccl = to->comm->nccl;
    return CALL(nccl, CommInitRank, &nccl->comm, to->comm->size, to->id, to->comm->rank);
}

static void close_nccl(tvi_nccl *nccl)
{
    if (!nccl->comm || nccl->is_aborted)
        return;
    (void)nccl->call.CommDestroy(nccl->comm);
    nccl->comm = NULL;
}

/* It is open on all ranks or on none. */
static tv_status open_nccl(tv_comm *comm, tv_context *context)
{
    tvi_nccl *nccl = comm->nccl;
    if (nccl->comm)
        return TV_OK;
    invitation to = {comm};
    TVI_TRY(tvi_agree(comm, comm->rank == 0 ? CALL(nccl, GetUniqueId, &to.id) : TV_OK));
    TVI_TRY(comm->control->broadcast(comm, 0, sizeof to.id, &to.id));
    nccl->gpu = context->device_number;
    const tv_status status =
        tvi_agree(comm, context->backend->device->call_within(context->device, join_ranks, &to));
    if (status != TV_OK)
        close_nccl(nccl);
    return status;
}

static tv_status check_messages(const tv_comm *comm)
{
    const tvi_nccl *nccl = comm->nccl;
    int result = NCCL_SUCCESS;
    if (nccl->comm)
        TVI_TRY(CALL(nccl, CommGetAsyncError, nccl->comm, &result));
    return result == NCCL_IN_PROGRESS ? TV_OK : checked(nccl, result, "CommGetAsyncError");
}

static void *run_abort(void *argument)
{
    const tvi_nccl *nccl = argument;
    (void)nccl->call.CommAbort(nccl->comm);
    return NULL;
}

/* ncclCommAbort ends the kernels at once. But it returns only when all graphs with messages in them
 * have been freed, so it gets a thread of its own. */
static void abort_messages(tv_comm *comm)
{
    tvi_nccl *nccl = comm->nccl;
    nccl->is_aborted = true;
    nccl->has_aborter = nccl->comm && pthread_create(&nccl->aborter, NULL, run_abort, nccl) == 0;
}

/* The graphs of a dead GPU are never freed, so there the abort may never return. */
static bool has_joined_aborter(const tvi_nccl *nccl)
{
    enum { PATIENCE_SECONDS = 3 };
    const struct timespec limit = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    return pthread_timedjoin_np(nccl->aborter, NULL, &limit) == 0;
}

void tvi_nccl_free(tvi_nccl *nccl)
{
    if (!nccl)
        return;
    if (nccl->has_aborter && !has_joined_aborter(nccl)) {
        (void)pthread_detach(nccl->aborter); /* and `nccl` stays, for it */
        return;
    }
    close_nccl(nccl);
    free(nccl);
}

static tv_status post_to_neighbours(const tvk_message_task *task, void *stream)
{
    const tvi_route *route = task->plan;
    const tvi_nccl *nccl = route->comm->nccl;
    const int64_t *from = route->outgoing_starts, *to = route->incoming_starts;
    const size_t row_bytes = (size_t)task->count * route->element_bytes;
    for (int rank = 0; rank < route->comm->size; ++rank) {
        if (tvi_is_neighbour(route->comm, from, rank))
            TVI_TRY(CALL(nccl, Send, (char *)task->outgoing + from[rank] * row_bytes,
                         (from[rank + 1] - from[rank]) * row_bytes, NCCL_BYTE, rank, nccl->comm,
                         stream));
        if (tvi_is_neighbour(route->comm, to, rank))
            TVI_TRY(CALL(nccl, Recv, (char *)task->incoming + to[rank] * row_bytes,
                         (to[rank + 1] - to[rank]) * row_bytes, NCCL_BYTE, rank, nccl->comm,
                         stream));
    }
    return TV_OK;
}

static tv_status post_route(const tvk_message_task *task, void *stream)
{
    const tvi_route *route = task->plan;
    const tvi_nccl *nccl = route->comm->nccl;
    TVI_TRY(checked(nccl, nccl->call.GroupStart(), "GroupStart"));
    const tv_status status = post_to_neighbours(task, stream);
    const int ended = nccl->call.GroupEnd();
    return status == TV_OK ? checked(nccl, ended, "GroupEnd") : status;
}

static tv_status start(const tvi_exchange *exchange)
{
    return tvi_post_exchange(exchange, post_route);
}

static tv_status post_gather(const tvk_message_task *task, void *stream)
{
    const tv_comm *comm = task->plan;
    const char *own = (char *)task->incoming + comm->rank * task->count;
    return CALL(comm->nccl, AllGather, own, task->incoming, (size_t)task->count, NCCL_BYTE,
                comm->nccl->comm, stream);
}

static tv_status gather(tv_comm *comm, tv_context *context, int64_t bytes, void *all)
{
    const tvk_message_task task = {post_gather, comm, .incoming = all, .count = bytes};
    return tvi_post(comm, context, NULL, &task);
}

const tvi_transport tvi_nccl_transport = {.id = TV_TRANSPORT_NCCL,
                                          .is_queued = true,
                                          .probe = probe,
                                          .open = open_nccl,
                                          .start = start,
                                          .finish = tvi_join_exchange,
                                          .gather = gather,
                                          .check = check_messages,
                                          .abort = abort_messages};
