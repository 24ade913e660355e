/* Choosing a transport, and checking it before its first use. */
#include "solver/comm/transport.h"

#include <stdlib.h>

#include "base/names.h"
#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"
#include "solver/comm/alarm.h"

static const struct {
    const char *name;
    const tvi_transport *transport;
} choices[] = {
    [TV_TRANSPORT_AUTO] = {"auto", NULL},
    [TV_TRANSPORT_STAGED] = {"staged", &tvi_staged_transport},
    [TV_TRANSPORT_DIRECT] = {"direct", &tvi_direct_transport},
    [TV_TRANSPORT_NCCL] = {"nccl", &tvi_nccl_transport},
    [TV_TRANSPORT_QUEUED] = {"queued", &tvi_queued_transport},
};

static bool is_choice(int number)
{
    return number >= 0 && number < TVI_COUNT_OF(choices);
}

static const char *choice_name(int number)
{
    return is_choice(number) ? choices[number].name : "unknown";
}

const char *tv_transport_name(tv_transport transport)
{
    return transport == TV_TRANSPORT_NONE ? "none" : choice_name((int)transport);
}

tv_status tvi_transport_from_environment(const char *call, tv_comm *comm, tv_status status)
{
    const char *name = getenv("TALLVEC_TRANSPORT");
    int wanted = TV_TRANSPORT_AUTO;
    comm->wanted_by_environment = name && *name;
    if (comm->wanted_by_environment)
        TVI_THEN(status, tvi_find_name("TALLVEC_TRANSPORT", name, choice_name, &wanted));
    comm->wanted = (tv_transport)wanted;
    const tvi_named_value wishes[] = {
        {"whether TALLVEC_TRANSPORT is set", comm->wanted_by_environment},
        {"the choice of TALLVEC_TRANSPORT", wanted}};
    return tvi_comm_check_all_same(comm, status, call, TVI_COUNT_OF(wishes), wishes);
}

tv_status tv_comm_set_transport(tv_comm *comm, tv_transport transport)
{
    tv_status status = TV_OK;
    if (!is_choice((int)transport))
        status = TVI_REFUSE("%s: %d is no transport to ask for", __func__, (int)transport);
    else if (comm && (comm->transports[0] || comm->transports[1]))
        status = TVI_REFUSE("%s: the communicator's transport has started already", __func__);
    TVI_TRY(tvi_comm_check_same(comm, status, __func__, "transport", transport));
    if (comm && !comm->wanted_by_environment)
        comm->wanted = transport;
    return TV_OK;
}

bool tvi_wants_queue_order(const tv_comm *comm)
{
    const tvi_transport *wanted = choices[comm->wanted].transport;
    return wanted && wanted->is_queued;
}

/* Nobody waits for the messages of a recording that fails. */
tv_status tvi_post(tv_comm *comm, const tv_context *context, const tv_queue *side_queue,
                   const tvk_message_task *task)
{
    TVI_TRY(tvi_alarm_status(comm));
    const tv_status status = context->backend->exchange->post(
        context->queue->handle, side_queue ? side_queue->handle : NULL, task);
    if (status == TV_OK || context->recording)
        return status;
    tvi_alarm_raise(comm, status);
    return tvi_alarm_status(comm);
}

tv_status tvi_post_exchange(const tvi_exchange *exchange,
                            tv_status (*post)(const tvk_message_task *task, void *stream))
{
    const tvk_message_task task = {.post = post,
                                   .plan = (void *)exchange->route,
                                   .outgoing = exchange->outgoing.device,
                                   .incoming = exchange->incoming.device,
                                   .count = exchange->width};
    return tvi_post(exchange->route->comm, exchange->context, exchange->side_queue, &task);
}

tv_status tvi_join_exchange(const tvi_exchange *exchange)
{
    const tv_context *context = exchange->context;
    return context->backend->exchange->join(context->queue->handle, exchange->side_queue->handle);
}

/* The self-check. Each rank sends its token to the next in a ring, and a transport in queue order
 * also gathers all tokens. The words are: the one that comes, then one for each rank. */
typedef struct self_check {
    tv_comm *comm;
    tv_context *context;
    const tvi_transport *transport;
    int64_t *wanted, *outgoing_starts, *incoming_starts, *words;
    tvi_storage *device, *pinned;
    tv_queue *side_queue;
    tvi_route route;
} self_check;

static int64_t token_of(int rank)
{
    return INT64_C(0x7a11) << 32 | rank;
}

static int64_t word_bytes(const self_check *check)
{
    return (1 + check->comm->size) * (int64_t)sizeof(int64_t);
}

static int previous_rank(const tv_comm *comm)
{
    return (comm->rank > 0 ? comm->rank : comm->size) - 1;
}

static tv_status copy_words(const self_check *check, tvk_direction direction)
{
    const tvk_transfer_task task =
        tvi_bytes_transfer(direction, word_bytes(check), check->words, check->device->data);
    return tvi_transfer(check->context->queue, &task);
}

static tv_status equip(self_check *check)
{
    const int64_t length = check->comm->size + 1;
    check->wanted = tvi_allocate(4 * length, sizeof(int64_t));
    if (!check->wanted)
        return TV_ERROR_MEMORY;
    check->outgoing_starts = check->wanted + length;
    check->incoming_starts = check->wanted + 2 * length;
    check->words = check->wanted + 3 * length;
    check->wanted[previous_rank(check->comm)] = 1;
    check->words[1 + check->comm->rank] = token_of(check->comm->rank);
    TVI_TRY(tvi_storage_create_unpooled(&check->device, check->context, word_bytes(check)));
    TVI_TRY(tvi_storage_create_pinned(&check->pinned, check->context, 2 * sizeof(int64_t)));
    TVI_TRY(tv_queue_create(&check->side_queue, check->context));
    return copy_words(check, TVK_TO_DEVICE);
}

static tv_status pass_tokens(const self_check *check)
{
    const tvi_transport *transport = check->transport;
    int64_t *device = check->device->data, *pinned = check->pinned->data;
    const tvi_exchange exchange = {.route = &check->route,
                                   .context = check->context,
                                   .side_queue = check->side_queue,
                                   .outgoing = {device + 1 + check->comm->rank, pinned + 1},
                                   .incoming = {device, pinned},
                                   .columns = 1,
                                   .width = 1};
    tvi_failure failure = {TV_OK};
    tvi_failure_note(&failure, transport->start(&exchange));
    tvi_failure_note(&failure, transport->finish(&exchange));
    if (transport->gather)
        tvi_failure_note(
            &failure, transport->gather(check->comm, check->context, sizeof *device, device + 1));
    return tvi_failure_take(&failure);
}

static tv_status read_tokens(const self_check *check)
{
    TVI_TRY(copy_words(check, TVK_TO_HOST));
    bool is_right = check->words[0] == token_of(previous_rank(check->comm));
    for (int rank = 0; check->transport->gather && rank < check->comm->size; ++rank)
        is_right &= check->words[1 + rank] == token_of(rank);
    if (is_right)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MPI, "the transport \"%s\" has delivered wrong data to rank %d",
                    tv_transport_name(check->transport->id), check->comm->rank);
}

static tv_status run_self_check(self_check *check)
{
    tv_comm *comm = check->comm;
    TVI_TRY(tvi_agree(comm, equip(check)));
    TVI_TRY(tvi_route_match(comm, check->wanted, check->outgoing_starts, check->incoming_starts));
    TVI_TRY(tvi_agree(comm, tvi_route_open(&check->route, comm, sizeof(int64_t),
                                           check->outgoing_starts, check->incoming_starts)));
    TVI_TRY(tvi_agree(comm, pass_tokens(check)));
    return tvi_agree(comm, read_tokens(check));
}

static tv_status open_and_check(tv_comm *comm, tv_context *context, const tvi_transport *transport)
{
    if (transport->open)
        TVI_TRY(transport->open(comm, context));
    self_check check = {comm, context, transport};
    const tv_status status = run_self_check(&check);
    tvi_route_close(&check.route);
    tv_queue_free(check.side_queue);
    tvi_storage_free(check.pinned);
    tvi_storage_free(check.device);
    free(check.wanted);
    return status;
}

static const tvi_transport **started_for(tv_comm *comm, const tv_context *context)
{
    return &comm->transports[tv_context_backend(context) != TV_BACKEND_HOST];
}

/* The two that are chosen unasked send the same messages, so ranks may differ in them. */
static tv_status choose(tv_comm *comm, const tv_context *context, const tvi_transport **chosen)
{
    *chosen = *started_for(comm, context);
    if (!*chosen)
        *chosen = choices[comm->wanted].transport;
    if (*chosen)
        return (*chosen)->probe(comm, context);
    const bool may_be_direct = tvi_direct_transport.probe(comm, context) == TV_OK;
    *chosen = may_be_direct ? &tvi_direct_transport : &tvi_staged_transport;
    return TV_OK;
}

tv_status tvi_transport_start(const char *call, tv_comm *comm, tv_context *context,
                              tv_status status, const tvi_transport **transport)
{
    *transport = NULL;
    if (tvi_is_single_rank(comm))
        return status;
    const tvi_transport *chosen = NULL;
    TVI_THEN(status, tvi_check_not_recording(call, context));
    TVI_THEN(status, choose(comm, context, &chosen));
    if (tvi_wants_queue_order(comm))
        TVI_THEN(status, tvi_alarm_watch(comm, context));
    int64_t is_new = status == TV_OK && !*started_for(comm, context);
    TVI_TRY(tvi_comm_max(comm, status, 1, &is_new));
    TVI_TRY(status);
    if (chosen->is_queued)
        comm->alarm.transport = chosen;
    if (is_new)
        status = open_and_check(comm, context, chosen);
    if (status == TV_ERROR_MPI && comm->wanted == TV_TRANSPORT_AUTO) {
        chosen = &tvi_staged_transport;
        status = open_and_check(comm, context, chosen);
    }
    if (status == TV_OK)
        *transport = *started_for(comm, context) = chosen;
    return status;
}

tv_status tv_comm_transport(tv_comm *comm, tv_context *context, tv_transport *transport)
{
    const tvi_transport *started = NULL;
    tv_status status = tvi_check_pointer(__func__, "context", context);
    TVI_THEN(status, tvi_check_pointer(__func__, "transport", transport));
    TVI_TRY(tvi_transport_start(__func__, comm, context, status, &started));
    TVI_TRY(status);
    *transport = started ? started->id : TV_TRANSPORT_NONE;
    return TV_OK;
}
