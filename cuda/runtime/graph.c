#include <stdlib.h>

#include "cuda/runtime/checks.h"

typedef struct kept_storage {
    struct kept_storage *next;
    tvi_storage *storage;
    bool is_changed; /* by each replay */
} kept_storage;

struct tv_graph {
    tv_context *context;
    uint64_t queue_serial;
    tvk_graph *handle;
    kept_storage *kept;
    bool lost_storage; /* there was no memory to note one */
};

static tv_status begin(const char *call, tv_context *context, tvk_recording recording)
{
    if (context->recording)
        return TVI_FAIL(TV_ERROR_RECORDING, "%s: a graph is being recorded already", call);
    tv_graph *graph = tvi_allocate(1, sizeof *graph);
    if (!graph)
        return TV_ERROR_MEMORY;
    const tv_status status =
        context->backend->queue->begin_graph(context->queue->handle, recording);
    if (status != TV_OK) {
        free(graph);
        return status;
    }
    graph->context = tvi_context_hold(context);
    graph->queue_serial = context->queue->serial;
    context->recording = graph;
    context->lent_stream = false;
    return TV_OK;
}

tv_status tv_graph_begin(tv_context *context)
{
    TVI_REQUIRE(context);
    return begin(__func__, context, TVK_RECORD_ANY_WORK);
}

void tvi_graph_keep(tv_graph *graph, tvi_storage *storage)
{
    for (const kept_storage *kept = graph->kept; kept; kept = kept->next)
        if (kept->storage == storage)
            return;
    kept_storage *kept = tvi_allocate(1, sizeof *kept);
    if (!kept) {
        graph->lost_storage = true;
        return;
    }
    tvi_hold(&storage->holds);
    *kept = (kept_storage){.next = graph->kept, .storage = storage};
    graph->kept = kept;
}

void tvi_storage_note_change(tvi_storage *storage)
{
    tv_graph *graph = storage->context->recording;
    if (!graph) {
        ++storage->changes;
        return;
    }
    tvi_graph_keep(graph, storage);
    for (kept_storage *kept = graph->kept; kept; kept = kept->next)
        kept->is_changed |= kept->storage == storage;
}

tv_status tv_graph_end(tv_graph **graph, tv_context *context)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(graph);
    *graph = NULL;
    TVI_REQUIRE(context);
    tv_graph *recorded = context->recording;
    if (!recorded)
        return TVI_REFUSE("%s: no graph is being recorded", __func__);
    context->recording = NULL;

    tv_status status =
        context->backend->queue->end_graph(&recorded->handle, context->queue->handle);
    if (recorded->lost_storage)
        TVI_THEN(status,
                 TVI_FAIL(TV_ERROR_MEMORY, "%s: host memory ran out while recording", __func__));
    if (status == TV_OK)
        *graph = recorded;
    else
        tv_graph_free(recorded);
    return status;
}

void tvi_graph_abandon(tv_context *context)
{
    tv_graph *abandoned = NULL;
    if (context->recording && tv_graph_end(&abandoned, context) == TV_OK)
        tv_graph_free(abandoned);
}

tv_status tvi_graph_record(tv_graph **graph, tv_context *context, tv_status (*work)(void *),
                           void *argument)
{
    *graph = NULL;
    TVI_TRY(begin(__func__, context, TVK_RECORD_OWN_WORK));
    tv_status status = work(argument);
    if (context->lent_stream)
        TVI_THEN(status,
                 TVI_FAIL(TV_ERROR_RECORDING, "a caller's own kernels cannot be recorded here"));
    if (status == TV_OK)
        return tv_graph_end(graph, context);
    tvi_graph_abandon(context);
    return status;
}

tv_status tv_graph_replay(tv_graph *graph)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(graph);
    const tv_context *context = graph->context;
    if (context->recording)
        return TVI_FAIL(TV_ERROR_RECORDING, "%s: a replay cannot be part of another graph",
                        __func__);
    if (context->queue->serial != graph->queue_serial)
        return TVI_REFUSE("%s: the current queue is not the one that recorded the graph", __func__);
    for (const kept_storage *kept = graph->kept; kept; kept = kept->next)
        kept->storage->changes += kept->is_changed;
    return context->backend->queue->replay_graph(context->queue->handle, graph->handle);
}

void tv_graph_free(tv_graph *graph)
{
    if (!graph)
        return;
    tv_context *context = graph->context;
    if (graph->handle)
        context->backend->queue->free_graph(context->device, graph->handle);
    while (graph->kept) {
        kept_storage *next = graph->kept->next;
        tvi_storage_free(graph->kept->storage);
        free(graph->kept);
        graph->kept = next;
    }
    free(graph);
    tv_context_free(context);
}
