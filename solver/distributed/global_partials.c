/* A list of local partials on the device, and its merge. */
#include "solver/distributed/global_partials.h"

#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"
#include "solver/comm/merger.h"
#include "solver/comm/transport.h"

/* Enough for 50 of the largest partials. */
enum { FIRST_BYTES = sizeof(tvk_binned) * TVK_MAX_BINNED_PARTS * 50, FIRST_ENTRIES = 8 };

/* One reduction of the list. */
typedef struct entry {
    tvi_partials partials; /* their data is set by the merge */
    tv_multivec results;   /* its storage is held */
} entry;

struct tv_partials {
    tv_comm *comm; /* held, unless this list is the communicator's own */
    tv_context *context;
    uint64_t queue_serial; /* of the queue that the communicator's own list serves */
    tvi_merger merger;     /* for a transport in queue order */
    tvi_failure failure;

    entry *entries;
    int count, most_entries;
    tvi_storage *room; /* the entries' partials, one after the other */
    int64_t used_bytes, room_bytes;
};

static void empty(tv_partials *list)
{
    for (int k = 0; k < list->count; ++k)
        tvi_storage_free(list->entries[k].results.storage);
    list->count = 0;
    list->used_bytes = 0;
}

static void free_list(tv_partials *list)
{
    if (!list)
        return;
    empty(list);
    free(list->entries);
    tvi_storage_free(list->room);
    tvi_merger_free(&list->merger);
    tv_context_free(list->context);
    free(list);
}

void tv_partials_free(tv_partials *partials)
{
    tv_comm *comm = partials ? partials->comm : NULL;
    free_list(partials);
    tv_comm_free(comm);
}

static tv_status grow_room(const char *call, tv_partials *list, int64_t bytes)
{
    tvi_storage *room = NULL;
    TVI_TRY(tvi_check_not_recording(call, list->context));
    TVI_TRY(tvi_storage_create_unpooled(&room, list->context, bytes));
    const tvk_transfer_task copy = {.direction = TVK_ON_DEVICE,
                                    .width = list->used_bytes,
                                    .count = 1,
                                    .source = list->room ? list->room->data : NULL,
                                    .source_pitch = list->used_bytes,
                                    .target = room->data,
                                    .target_pitch = list->used_bytes};
    const tv_status status = tvi_transfer(list->context->queue, &copy);
    tvi_storage_free(status == TV_OK ? list->room : room);
    if (status == TV_OK) {
        list->room = room;
        list->room_bytes = bytes;
    }
    return status;
}

static tv_status grow_entries(tv_partials *list)
{
    const int most = list->count > 0 ? 2 * list->count : FIRST_ENTRIES;
    entry *entries = tvi_allocate(most, sizeof *entries);
    if (!entries)
        return TV_ERROR_MEMORY;
    for (int k = 0; k < list->count; ++k)
        entries[k] = list->entries[k];
    free(list->entries);
    list->entries = entries;
    list->most_entries = most;
    return TV_OK;
}

/* Local. Free the list even if this fails. */
static tv_status create_list(const char *call, tv_partials **list, tv_context *context,
                             tv_comm *comm)
{
    *list = tvi_allocate(1, sizeof **list);
    if (!*list)
        return TV_ERROR_MEMORY;
    (*list)->comm = comm;
    (*list)->context = tvi_context_hold(context);
    (*list)->queue_serial = context->queue->serial;
    TVI_TRY(grow_entries(*list));
    return grow_room(call, *list, FIRST_BYTES);
}

/* The same on all ranks, and known before the transport has started. */
static bool merges_in_queue_order(const tv_comm *comm)
{
    return !tvi_is_single_rank(comm) && tvi_wants_queue_order(comm);
}

static tv_status reserve_merger(tv_partials *list, tv_status status)
{
    return tvi_merger_reserve(&list->merger, list->comm, list->context, status, list->room_bytes);
}

tv_status tv_partials_create(tv_partials **partials, tv_context *context, tv_comm *comm)
{
    TVI_TRACE(__func__);
    if (partials)
        *partials = NULL;
    tv_partials *list = NULL;
    tv_status status = tvi_check_pointer(__func__, "partials", partials);
    TVI_THEN(status, tvi_check_pointer(__func__, "context", context));
    TVI_THEN(status, create_list(__func__, &list, context, comm));
    status = tvi_agree(comm, status);
    if (merges_in_queue_order(comm))
        TVI_THEN(status, reserve_merger(list, TV_OK));
    if (status != TV_OK) {
        free_list(list);
        return status;
    }
    (void)tvi_comm_hold(comm);
    *partials = list;
    return TV_OK;
}

tv_status tvi_partials_add(const char *call, tv_partials *list, const tv_multivec *x, int64_t rows,
                           const tv_multivec *results, tvk_reduce_task *task)
{
    if (x->context != list->context)
        return TVI_REFUSE("%s: the operands and the partials belong to different contexts", call);
    TVI_TRY(tvi_aim_at_results(call, "x", x, rows, results, task));
    const tvi_partials partials =
        tvi_partials_for(task->reduction, x->context, x->type, rows * x->columns);
    const int64_t needed = list->used_bytes + (int64_t)tvi_partials_bytes(partials);
    if (needed > list->room_bytes)
        TVI_TRY(grow_room(call, list, 2 * needed));
    if (list->count == list->most_entries)
        TVI_TRY(grow_entries(list));
    task->keeps_partials = true;
    task->results = (tvk_columns){(char *)tvi_storage_data(list->room) + list->used_bytes, rows};
    tvi_hold(&results->storage->holds);
    list->entries[list->count++] = (entry){partials, *results};
    list->used_bytes = needed;
    return TV_OK;
}

tv_status tvi_partials_note(tv_partials *list, tv_status status)
{
    tvi_failure_note(&list->failure, status);
    return status;
}

/* Lets the entries' partials lie one after the other from `memory` on. */
static void place_entries(tv_partials *list, char *memory)
{
    for (int k = 0; k < list->count; ++k) {
        list->entries[k].partials.data = memory;
        memory += tvi_partials_bytes(list->entries[k].partials);
    }
}

static tv_status copy_room(const tv_partials *list, tvk_direction direction, void *host)
{
    const tvk_transfer_task task =
        tvi_bytes_transfer(direction, list->used_bytes, host, list->room->data);
    return tvi_transfer(list->context->queue, &task);
}

/* Gives the context's scratch memory: the groups, and after them their partials. */
static tv_status download(const char *call, tv_partials *list, tvi_partials **groups)
{
    TVI_TRY(tvi_check_not_recording(call, list->context));
    *groups =
        tvi_host_scratch(list->context, 1, (list->count + 1) * sizeof **groups + list->used_bytes);
    if (!*groups)
        return TV_ERROR_MEMORY;
    place_entries(list, (char *)(*groups + list->count));
    for (int k = 0; k < list->count; ++k)
        (*groups)[k] = list->entries[k].partials;
    return copy_room(list, TVK_TO_HOST, *groups + list->count);
}

/* In both kinds of merge, the ranks agree once. What fails after that is deferred. */
static tv_status merge_on_host(const char *call, tv_partials *list, tv_status status)
{
    tvi_partials *groups = NULL;
    TVI_THEN(status, download(call, list, &groups));
    TVI_TRY(tvi_comm_merge_checked(list->comm, status, call, 0, list->count, groups));
    TVI_TRY(status);
    tvi_failure_note(&list->comm->deferred, copy_room(list, TVK_TO_DEVICE, groups + list->count));
    return TV_OK;
}

static tv_status describe_summands(tv_partials *list, tvk_summands **groups, int64_t *signature)
{
    *groups = tvi_host_scratch(list->context, list->count + 1, sizeof **groups);
    if (!*groups)
        return TV_ERROR_MEMORY;
    place_entries(list, tvi_storage_data(list->room));
    for (int k = 0; k < list->count; ++k) {
        (*groups)[k] = tvi_summands_of(list->entries[k].partials);
        *signature = tvi_signature_with(*signature, (*groups)[k]);
    }
    return TV_OK;
}

static tv_status merge_in_queue_order(const char *call, tv_partials *list, tv_status status)
{
    tvk_summands *groups = NULL;
    int64_t signature = 0;
    TVI_THEN(status, describe_summands(list, &groups, &signature));
    bool lacks_room = list->merger.bytes < list->room_bytes;
    TVI_TRY(tvi_comm_check_signature(list->comm, status, call, signature, &lacks_room));
    TVI_TRY(status);
    if (lacks_room)
        TVI_TRY(reserve_merger(list, tvi_check_not_recording(call, list->context)));
    tvi_failure_note(&list->comm->deferred,
                     tvi_merge_on_device(&list->merger, TV_OK, list->count, groups));
    return TV_OK;
}

static tv_status finish_entries(tv_partials *list)
{
    place_entries(list, tvi_storage_data(list->room));
    for (int k = 0; k < list->count; ++k)
        TVI_TRY(tvi_finish_on_device(list->entries[k].partials, &list->entries[k].results));
    return TV_OK;
}

/* After a failure, the list needs to have only its communicator. */
static tv_status merge(const char *call, tv_partials *list, tv_status status)
{
    tv_comm *comm = list->comm;
    if (tvi_is_single_rank(comm)) {
        TVI_THEN(status, finish_entries(list));
    } else {
        status = merges_in_queue_order(comm) ? merge_in_queue_order(call, list, status)
                                             : merge_on_host(call, list, status);
        if (status == TV_OK)
            tvi_failure_note(&comm->deferred, finish_entries(list));
    }
    empty(list);
    return status;
}

tv_status tv_partials_merge(tv_partials *partials)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(partials);
    return merge(__func__, partials, tvi_failure_take(&partials->failure));
}

/* A list serves one queue of one context, since nothing orders the work of two. */
tv_status tvi_prepare_own_partials(const char *call, tv_comm *comm, const tv_multivec *x)
{
    TVI_TRY(tvi_check_pointer(call, "x", x));
    tv_context *context = x->context;
    const tv_partials *old = comm->partials;
    if (old && old->context == context && old->queue_serial == context->queue->serial)
        return TV_OK;
    tv_partials *list = NULL;
    const tv_status status = create_list(call, &list, context, comm);
    free_list(status == TV_OK ? comm->partials : list);
    if (status == TV_OK) {
        comm->partials = list;
        comm->free_partials = free_list;
    }
    return status;
}

tv_status tvi_merge_own_partials(const char *call, tv_comm *comm, tv_status status)
{
    if (status != TV_OK && !comm->partials)
        return merge(call, &(tv_partials){comm}, status);
    return merge(call, comm->partials, status);
}
