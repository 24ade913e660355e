#include <stdlib.h>

#include "cuda/runtime/checks.h"

typedef struct kept_object {
    struct kept_object *next;
    void *object;
    void (*release)(void *object);
    bool is_changed; /* it is a storage that each replay changes */
} kept_object;

struct tv_graph {
    tv_context *context;
    uint64_t queue_serial;
    tvk_graph *handle;
    kept_object *kept;
    bool lost_object; /* there was no memory to note one */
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

bool tvi_graph_adopt(tv_graph *graph, void *object, void (*release)(void *))
{
    for (const kept_object *kept = graph->kept; kept; kept = kept->next)
        if (kept->object == object)
            return false;
    kept_object *kept = tvi_allocate(1, sizeof *kept);
    if (!kept) {
        graph->lost_object = true;
        return false;
    }
    *kept = (kept_object){.next = graph->kept, .object = object, .release = release};
    graph->kept = kept;
    return true;
}

static void release_storage(void *storage)
{
    tvi_storage_free(storage);
}

void tvi_graph_keep(tv_graph *graph, tvi_storage *storage)
{
    if (tvi_graph_adopt(graph, storage, release_storage))
        tvi_hold(&storage->holds);
}

void tvi_storage_note_change(tvi_storage *storage)
{
    tv_graph *graph = storage->context->recording;
    if (!graph) {
        ++storage->changes;
        return;
    }
    tvi_graph_keep(graph, storage);
    for (kept_object *kept = graph->kept; kept; kept = kept->next)
        kept->is_changed |= kept->object == storage;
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
    if (recorded->lost_object)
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

static tv_status record(tvk_recording recording, tv_graph **graph, tv_context *context,
                        tv_status (*work)(void *), void *argument)
{
    *graph = NULL;
    TVI_TRY(begin("tvi_graph_record", context, recording));
    tv_status status = work(argument);
    if (context->lent_stream)
        TVI_THEN(status,
                 TVI_FAIL(TV_ERROR_RECORDING, "a caller's own kernels cannot be recorded here"));
    if (status == TV_OK)
        return tv_graph_end(graph, context);
    tvi_graph_abandon(context);
    return status;
}

tv_status tvi_graph_record(tv_graph **graph, tv_context *context, tv_status (*work)(void *),
                           void *argument)
{
    return record(TVK_RECORD_OWN_WORK, graph, context, work, argument);
}

tv_status tvi_graph_capture(tv_graph **graph, tv_context *context, tv_status (*work)(void *),
                            void *argument)
{
    return record(TVK_RECORD_ANY_WORK, graph, context, work, argument);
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
    for (const kept_object *kept = graph->kept; kept; kept = kept->next)
        if (kept->is_changed)
            ++((tvi_storage *)kept->object)->changes;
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
        kept_object *next = graph->kept->next;
        graph->kept->release(graph->kept->object);
        free(graph->kept);
        graph->kept = next;
    }
    free(graph);
    tv_context_free(context);
}
