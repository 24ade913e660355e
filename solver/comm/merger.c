#include "solver/comm/merger.h"

#include <limits.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/transport.h"

static const char merge_call[] = "a global reduction";

/* In queue order the room is on the device, and holds all ranks' messages. Otherwise it is pinned:
 * the kernels write and read it in place, and the host merges it in between. */
static tv_status create_room(tvi_merger *merger, int64_t bytes)
{
    if (bytes > INT_MAX)
        return TVI_REFUSE("%" PRId64 " bytes are too many for one global reduction", bytes);
    if (merger->transport->is_queued)
        return tvi_storage_create_unpooled(&merger->room, merger->context,
                                           bytes * merger->comm->size);
    return tvi_storage_create_pinned(&merger->room, merger->context, bytes);
}

tv_status tvi_merger_reserve(tvi_merger *merger, tv_comm *comm, tv_context *context,
                             tv_status status, int64_t bytes)
{
    tvi_merger_free(merger);
    *merger = (tvi_merger){comm, context};
    TVI_TRY(tvi_transport_start(merge_call, comm, context, status, &merger->transport));
    if (!merger->transport)
        return TV_OK;
    status = tvi_agree(comm, create_room(merger, bytes));
    if (status == TV_OK)
        merger->bytes = bytes;
    return status;
}

void tvi_merger_free(tvi_merger *merger)
{
    tvi_storage_free(merger->room);
    *merger = (tvi_merger){0};
}

bool tvi_merger_is_queued(const tvi_merger *merger)
{
    return !merger->transport || merger->transport->is_queued;
}

/* The groups of one merge. */
typedef struct sums {
    int count;
    const tvk_summands *groups;
    int64_t bytes;
} sums;

typedef tv_status merge_step(tvk_queue *queue, const tvk_merge_task *task);

/* `task` has the start of the message. */
static tv_status for_each_group(const tvi_merger *merger, sums all, merge_step *step,
                                tvk_merge_task task)
{
    task.pitch_bytes = all.bytes;
    for (int g = 0; g < all.count; ++g) {
        task.summands = all.groups[g];
        if (tvk_summand_count(task.summands) > 0)
            TVI_TRY(step(merger->context->queue->handle, &task));
        task.message = (char *)task.message + tvk_summands_bytes(task.summands);
    }
    return TV_OK;
}

static tv_status pack(const tvi_merger *merger, sums all, void *message, bool failed)
{
    return for_each_group(merger, all, merger->context->backend->exchange->pack,
                          (tvk_merge_task){.message = message, .failed = failed});
}

static tv_status merge_messages(const tvi_merger *merger, sums all, int ranks)
{
    return for_each_group(merger, all, merger->context->backend->exchange->merge,
                          (tvk_merge_task){.message = merger->room->data, .ranks = ranks});
}

static void release_comm(void *comm)
{
    tv_comm_free(comm);
}

static tv_status merge_in_queue_order(const tvi_merger *merger, tv_status status, sums all)
{
    tv_comm *comm = merger->comm;
    tv_context *context = merger->context;
    char *room = tvi_storage_data(merger->room);
    if (context->recording && tvi_graph_adopt(context->recording, comm, release_comm))
        (void)tvi_comm_hold(comm);
    tvi_failure failure = {TV_OK};
    tvi_failure_note(&failure, status);
    tvi_failure_note(&failure, pack(merger, all, room + comm->rank * all.bytes, status != TV_OK));
    tvi_failure_note(&failure, merger->transport->gather(comm, context, all.bytes, room));
    tvi_failure_note(&failure, merge_messages(merger, all, comm->size));
    return tvi_failure_take(&failure);
}

static tv_status merge_on_host(const tvi_merger *merger, tv_status status, sums all)
{
    void *room = merger->room->data;
    TVI_THEN(status, tvi_check_not_recording(merge_call, merger->context));
    TVI_THEN(status, pack(merger, all, room, false));
    TVI_THEN(status, tv_queue_wait(merger->context->queue));
    tvi_failure failure = {TV_OK};
    tvi_failure_note(&failure,
                     tvi_comm_merge_packed(merger->comm, status, all.count, all.groups, room));
    if (failure.status != TV_OK)
        (void)pack(merger, all, tvi_storage_data(merger->room), true);
    tvi_failure_note(&failure, merge_messages(merger, all, 1));
    return tvi_failure_take(&failure);
}

tv_status tvi_merge_on_device(const tvi_merger *merger, tv_status status, int group_count,
                              const tvk_summands *groups)
{
    sums all = {group_count, groups};
    for (int g = 0; g < group_count; ++g)
        all.bytes += tvk_summands_bytes(groups[g]);
    if (!merger->transport || all.bytes == 0)
        return status;
    if (all.bytes > merger->bytes)
        return TVI_REFUSE("%s of %" PRId64 " bytes has room for %" PRId64, merge_call, all.bytes,
                          merger->bytes);
    return merger->transport->is_queued ? merge_in_queue_order(merger, status, all)
                                        : merge_on_host(merger, status, all);
}

tv_status tvi_finish_on_device(tvi_partials partials, const tv_multivec *results)
{
    const tv_context *context = results->context;
    const tvk_finish_task task = {.reduction = partials.reduction,
                                  .binned = partials.binned,
                                  .partials = partials.data,
                                  .rows = results->rows,
                                  .columns = results->columns,
                                  .result_type = results->type,
                                  .results = tvi_columns(results)};
    if (partials.count == 0)
        return TV_OK;
    return context->backend->exchange->finish(context->queue->handle, &task);
}

/* NCCL needs a stream capture, and either all ranks replay its messages or none. */
tv_status tvi_merger_record(tvi_merger *merger, tv_status status, tv_graph **graph,
                            tv_status (*work)(void *), void *argument)
{
    *graph = NULL;
    if (!merger->transport)
        return status == TV_OK ? tvi_graph_record(graph, merger->context, work, argument) : status;
    if (!merger->transport->is_queued)
        TVI_THEN(status, TVI_FAIL(TV_ERROR_RECORDING, "the transport \"%s\" cannot be recorded",
                                  tv_transport_name(merger->transport->id)));
    TVI_TRY(tvi_agree(merger->comm, status));
    status = tvi_agree(merger->comm, tvi_graph_capture(graph, merger->context, work, argument));
    if (status != TV_OK) {
        tv_graph_free(*graph);
        *graph = NULL;
    }
    return status;
}

tv_status tvi_merger_wait(tvi_merger *merger, tv_status status)
{
    if (!merger->transport)
        return status;
    TVI_THEN(status, tv_queue_wait(merger->context->queue));
    return tvi_agree(merger->comm, status);
}
