#include "cuda/runtime/checks.h"

static tv_status check_kind(const char *call, tv_memory_kind kind)
{
    if (kind != TV_MEMORY_DEVICE && kind != TV_MEMORY_PINNED && kind != TV_MEMORY_MANAGED)
        return TVI_REFUSE("%s: %d is no kind of memory", call, (int)kind);
    return TV_OK;
}

tv_status tv_memory_allocate(void **memory, tv_context *context, tv_memory_kind kind, int64_t bytes)
{
    TVI_REQUIRE(memory);
    *memory = NULL;
    TVI_REQUIRE(context);
    TVI_REQUIRE_COUNT(bytes);
    TVI_TRY(check_kind(__func__, kind));
    TVI_TRY(tvi_check_not_recording(__func__, context));
    if (bytes == 0)
        return TV_OK;
    return context->backend->memory->allocate(memory, context->device, kind, (size_t)bytes);
}

tv_status tv_memory_free(tv_context *context, tv_memory_kind kind, void *memory)
{
    if (!memory)
        return TV_OK;
    TVI_REQUIRE(context);
    TVI_TRY(check_kind(__func__, kind));
    TVI_TRY(tvi_check_not_recording(__func__, context));
    /* Memory can still be freed on a device that has failed or been reset. */
    (void)context->backend->device->wait(context->device);
    return context->backend->memory->free(context->device, kind, memory);
}

tv_status tv_memory_available(tv_context *context, int64_t *bytes)
{
    TVI_REQUIRE(context);
    TVI_REQUIRE(bytes);
    return context->backend->memory->available(context->device, bytes);
}

tv_status tv_memory_register(tv_context *context, void *host, int64_t bytes, void **device_alias)
{
    TVI_REQUIRE(context);
    TVI_REQUIRE_COUNT(bytes);
    TVI_TRY(tvi_check_not_recording(__func__, context));
    void *alias = NULL;
    if (bytes > 0) {
        TVI_REQUIRE(host);
        TVI_TRY(context->backend->memory->pin(context->device, host, (size_t)bytes, &alias));
    }
    if (device_alias)
        *device_alias = alias;
    return TV_OK;
}

tv_status tv_memory_unregister(tv_context *context, void *host)
{
    if (!host)
        return TV_OK;
    TVI_REQUIRE(context);
    TVI_TRY(tvi_check_not_recording(__func__, context));
    return context->backend->memory->unpin(context->device, host);
}

tv_status tv_context_set_pool(tv_context *context, int64_t bytes)
{
    TVI_REQUIRE(context);
    TVI_REQUIRE_COUNT(bytes);
    TVI_TRY(tvi_check_not_recording(__func__, context));
    TVI_TRY(context->backend->memory->set_pool(context->device, bytes));
    context->pooled = bytes > 0;
    return TV_OK;
}
