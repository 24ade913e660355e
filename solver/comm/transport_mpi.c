/* The transports that send with MPI. On a GPU, two of them send when the exchange finishes, by
 * which time the caller has queued the work that is to run meanwhile:
 *
 *   current queue   pack | the caller's work ...................... | unpack
 *   staged               | copy down |    MPI     | copy up |
 *   direct               |    MPI     |
 */
#include "config.h"

#include <dlfcn.h>

#include "cuda/transfer/transfer.h"
#include "solver/comm/transport.h"

static bool is_on_host(const tv_context *context)
{
    return tv_context_backend(context) == TV_BACKEND_HOST;
}

/* After this, the side queue is also behind the unpacking of the last exchange. */
static tv_status follow_current_queue(const tvi_exchange *exchange)
{
    return tv_queue_wait_for(exchange->side_queue, exchange->context->queue);
}

static tv_status copy_aside(const tvi_exchange *exchange, tvk_direction direction)
{
    const tvi_route *route = exchange->route;
    const bool is_outgoing = direction == TVK_TO_HOST;
    const tvi_messages messages = is_outgoing ? exchange->outgoing : exchange->incoming;
    const int64_t *starts = is_outgoing ? route->outgoing_starts : route->incoming_starts;
    const int64_t bytes =
        starts[route->comm->size] * exchange->width * (int64_t)route->element_bytes;
    const tvk_transfer_task task =
        tvi_bytes_transfer(direction, bytes, messages.pinned, messages.device);
    return exchange->columns > 0 ? tvi_transfer_start(exchange->side_queue, &task) : TV_OK;
}

/* A rank whose wait fails sends empty messages. */
static tv_status send_when_ready(const tvi_exchange *exchange, const void *outgoing, void *incoming)
{
    tvi_failure failure = {TV_OK};
    tvi_failure_note(&failure, tv_queue_wait(exchange->side_queue));
    const int columns = failure.status == TV_OK ? exchange->columns : 0;
    tvi_failure_note(
        &failure, tvi_route_start(exchange->route, columns, exchange->width, outgoing, incoming));
    return tvi_failure_take(&failure);
}

static tv_status send_and_receive(const tvi_exchange *exchange, const void *outgoing,
                                  void *incoming)
{
    tvi_failure failure = {TV_OK};
    tvi_failure_note(&failure, send_when_ready(exchange, outgoing, incoming));
    tvi_failure_note(&failure, tvi_route_wait(exchange->route));
    return tvi_failure_take(&failure);
}

static tv_status probe_staged(tv_comm *comm, const tv_context *context)
{
    (void)comm, (void)context;
    return TV_OK;
}

static tv_status start_staged(const tvi_exchange *exchange)
{
    TVI_TRY(follow_current_queue(exchange));
    return copy_aside(exchange, TVK_TO_HOST);
}

static tv_status finish_staged(const tvi_exchange *exchange)
{
    TVI_TRY(send_and_receive(exchange, exchange->outgoing.pinned, exchange->incoming.pinned));
    TVI_TRY(copy_aside(exchange, TVK_TO_DEVICE));
    return tv_queue_wait_for(exchange->context->queue, exchange->side_queue);
}

const tvi_transport tvi_staged_transport = {.id = TV_TRANSPORT_STAGED,
                                            .is_staged = true,
                                            .probe = probe_staged,
                                            .start = start_staged,
                                            .finish = finish_staged};

/* Open MPI and MPICH have this function if they know of CUDA at all. The library that is loaded is
 * asked, since it may be another build than the one that tallvec was compiled with. */
static tv_status probe_direct(tv_comm *comm, const tv_context *context)
{
    if (is_on_host(context))
        return TV_OK;
    int (*is_cuda_aware)(void) = NULL;
    *(void **)&is_cuda_aware = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    if (is_cuda_aware && is_cuda_aware())
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MPI,
                    "the transport \"direct\" needs a CUDA-aware MPI, and that of rank %d does not "
                    "say that it is one",
                    comm->rank);
}

/* The host has packed by now, and will be busy with the caller's work. */
static tv_status start_direct(const tvi_exchange *exchange)
{
    if (is_on_host(exchange->context))
        return send_when_ready(exchange, exchange->outgoing.device, exchange->incoming.device);
    return follow_current_queue(exchange);
}

static tv_status send_from_device(void *argument)
{
    const tvi_exchange *exchange = argument;
    return send_and_receive(exchange, exchange->outgoing.device, exchange->incoming.device);
}

/* MPI expects the memory's CUDA context to be current. */
static tv_status finish_direct(const tvi_exchange *exchange)
{
    const tv_context *context = exchange->context;
    if (is_on_host(context))
        return tvi_route_wait(exchange->route);
    return context->backend->device->call_within(context->device, send_from_device,
                                                 (void *)exchange);
}

const tvi_transport tvi_direct_transport = {.id = TV_TRANSPORT_DIRECT,
                                            .probe = probe_direct,
                                            .start = start_direct,
                                            .finish = finish_direct};

/* The host's counterpart of NCCL: MPI calls as tasks of the queue, which a graph can replay. Their
 * failures wait in the communicator for the next agreement. */
static tv_status probe_queued(tv_comm *comm, const tv_context *context)
{
    if (is_on_host(context))
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MPI,
                    "the transport \"queued\" is for the host back end, but rank %d uses a GPU",
                    comm->rank);
}

static tv_status post_route(const tvk_message_task *task, void *stream)
{
    (void)stream;
    const tvi_route *route = task->plan;
    const int width = (int)task->count;
    tv_status status = tvi_route_start(route, width, width, task->outgoing, task->incoming);
    TVI_THEN(status, tvi_route_wait(route));
    tvi_failure_note(&route->comm->deferred, status);
    return status;
}

static tv_status start_queued(const tvi_exchange *exchange)
{
    return tvi_post_exchange(exchange, post_route);
}

static tv_status post_gather(const tvk_message_task *task, void *stream)
{
    (void)stream;
    tv_comm *comm = task->plan;
    const tv_status status = comm->control->gather(comm, (int)task->count, task->incoming);
    tvi_failure_note(&comm->deferred, status);
    return status;
}

static tv_status gather_queued(tv_comm *comm, tv_context *context, int64_t bytes, void *all)
{
    const tvk_message_task task = {post_gather, comm, .incoming = all, .count = bytes};
    return tvi_post(comm, context, NULL, &task);
}

const tvi_transport tvi_queued_transport = {.id = TV_TRANSPORT_QUEUED,
                                            .is_queued = true,
                                            .probe = probe_queued,
                                            .start = start_queued,
                                            .finish = tvi_join_exchange,
                                            .gather = gather_queued};
