#include <stdlib.h>

#include "cuda/runtime/checks.h"

static tv_status make_queue(const char *call, tv_queue **queue, tv_context *context,
                            void *const *stream)
{
    TVI_TRY(tvi_check_pointer(call, "queue", queue));
    *queue = NULL;
    TVI_TRY(tvi_check_pointer(call, "context", context));
    TVI_TRY(tvi_check_not_recording(call, context));
    tv_queue *made = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    const tv_status status =
        context->backend->queue->create(&made->handle, context->device, stream);
    if (status != TV_OK) {
        free(made);
        return status;
    }
    made->context = tvi_context_hold(context);
    made->serial = ++context->queues_made;
    *queue = made;
    return TV_OK;
}

tv_status tv_queue_create(tv_queue **queue, tv_context *context)
{
    return make_queue(__func__, queue, context, NULL);
}

tv_status tv_queue_wrap(tv_queue **queue, tv_context *context, void *stream)
{
    return make_queue(__func__, queue, context, &stream);
}

void tv_queue_free(tv_queue *queue)
{
    if (!queue || queue == &queue->context->own_queue)
        return;
    tv_context *context = queue->context;
    if (context->queue == queue) {
        tvi_graph_abandon(context);
        context->queue = &context->own_queue;
    }
    context->backend->queue->free(queue->handle);
    free(queue);
    tv_context_free(context);
}

tv_status tv_queue_wait(tv_queue *queue)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(queue);
    TVI_TRY(tvi_check_not_recording(__func__, queue->context));
    return queue->context->backend->queue->wait(queue->handle);
}

tv_status tv_queue_wait_for(tv_queue *queue, tv_queue *other)
{
    TVI_REQUIRE(queue);
    TVI_REQUIRE(other);
    TVI_TRY(tvi_check_not_recording(__func__, queue->context));
    TVI_TRY(tvi_check_not_recording(__func__, other->context));
    /* The host cannot be told to hold its later work back, so there it is the caller who waits. */
    if (queue->context->backend != other->context->backend)
        return tv_queue_wait(other);
    return queue->context->backend->queue->wait_for(queue->handle, other->handle);
}

static void note_lent_stream(tv_context *context)
{
    if (context->recording)
        context->lent_stream = true;
}

void *tv_queue_stream(const tv_queue *queue)
{
    if (!queue)
        return NULL;
    note_lent_stream(queue->context);
    return queue->context->backend->queue->stream(queue->handle);
}

tv_status tv_queue_cublas(tv_queue *queue, void **handle)
{
    TVI_REQUIRE(queue);
    TVI_REQUIRE(handle);
    note_lent_stream(queue->context);
    return queue->context->backend->queue->cublas(queue->handle, handle);
}

tv_queue *tv_context_queue(const tv_context *context)
{
    return context ? context->queue : NULL;
}

tv_status tv_context_set_queue(tv_context *context, tv_queue *queue)
{
    TVI_REQUIRE(context);
    if (!queue)
        queue = &context->own_queue;
    TVI_TRY(tvi_choose_queue(__func__, context, &queue));
    context->queue = queue;
    return TV_OK;
}
