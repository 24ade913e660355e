#include <stdlib.h>

#include "cuda/runtime/objects.h"

static tv_memory_kind kind_of(const tvi_storage *storage)
{
    return storage->pinned ? TV_MEMORY_PINNED : TV_MEMORY_DEVICE;
}

static tv_status fill_storage(tvi_storage *storage, int64_t bytes, const void *contents)
{
    const tv_context *context = storage->context;
    const tvk_memory_ops *memory = context->backend->memory;
    if (bytes > 0 && storage->pooled)
        TVI_TRY(memory->pool_allocate(&storage->data, context->queue->handle, (size_t)bytes));
    else if (bytes > 0)
        TVI_TRY(memory->allocate(&storage->data, context->device, kind_of(storage), (size_t)bytes));
    if (!contents)
        return TV_OK;
    if (bytes == 0)
        return context->backend->queue->wait(context->queue->handle);
    const tvk_transfer_task upload = {
        .direction = TVK_TO_DEVICE,
        .width = bytes,
        .count = 1,
        .source = contents,
        .source_pitch = bytes,
        .target = storage->data,
        .target_pitch = bytes,
        .wait = true,
    };
    return context->backend->transfer->start(context->queue->handle, &upload);
}

typedef enum source { POOL_IF_ANY, DEVICE, PINNED } source;

static tv_status create(tvi_storage **storage, tv_context *context, source from, int64_t bytes,
                        const void *contents)
{
    *storage = NULL;
    tvi_storage *made = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    made->context = tvi_context_hold(context);
    made->pinned = from == PINNED;
    made->pooled = context->pooled && from == POOL_IF_ANY;

    const tv_status status = fill_storage(made, bytes, contents);
    if (status == TV_OK)
        *storage = made;
    else
        tvi_storage_free(made);
    return status;
}

tv_status tvi_storage_create(tvi_storage **storage, tv_context *context, int64_t bytes,
                             const void *contents)
{
    return create(storage, context, POOL_IF_ANY, bytes, contents);
}

tv_status tvi_storage_create_pinned(tvi_storage **storage, tv_context *context, int64_t bytes)
{
    return create(storage, context, PINNED, bytes, NULL);
}

tv_status tvi_storage_create_unpooled(tvi_storage **storage, tv_context *context, int64_t bytes)
{
    return create(storage, context, DEVICE, bytes, NULL);
}

/* Unless the caller has asked for a pool, freeing waits for all queues, as it does for any storage.
 */
static void free_kept_temporary(const tvi_storage *storage)
{
    const tv_context *context = storage->context;
    if (!storage->pooled)
        (void)context->backend->device->wait(context->device);
    context->backend->setup->free(context->queue->handle, storage->data);
}

void tvi_storage_free(tvi_storage *storage)
{
    if (!storage)
        return;
    tv_context *context = storage->context;
    /* Freeing device memory may wait, which a recording cannot: the graph frees it instead. */
    if (context->recording)
        tvi_graph_keep(context->recording, storage);
    if (!tvi_release_last(&storage->holds))
        return;
    const tvk_memory_ops *memory = context->backend->memory;
    if (storage->from_setup)
        free_kept_temporary(storage);
    else if (storage->data && storage->pooled)
        memory->pool_free(context->queue->handle, storage->data);
    else if (storage->data)
        (void)memory->free(context->device, kind_of(storage), storage->data);
    free(storage);
    tv_context_free(context);
}
