#include "config.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cuda/runtime/checks.h"

static const char *const backend_names[] = {
    [TV_BACKEND_AUTO] = "auto", [TV_BACKEND_CUDA] = "cuda", [TV_BACKEND_HOST] = "host"};
enum { BACKENDS = sizeof backend_names / sizeof *backend_names };

const char *tv_backend_name(tv_backend backend)
{
    return (unsigned)backend < BACKENDS ? backend_names[backend] : "unknown";
}

tv_status tv_backend_from_name(const char *name, tv_backend *backend)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(backend);
    for (int k = 0; k < BACKENDS; ++k) {
        if (strcasecmp(name, backend_names[k]) == 0) {
            *backend = (tv_backend)k;
            return TV_OK;
        }
    }
    return TVI_REFUSE("'%s' is no back end: use auto, cuda or host", name);
}

/* What a tv_backend comes to on this machine. */
typedef struct choice {
    const tvk_backend *backend; /* NULL for CUDA in a build without it */
    int devices;
    const char *why_none;
} choice;

static tv_status choose(const char *call, tv_backend wanted, choice *chosen)
{
    if ((unsigned)wanted >= BACKENDS)
        return TVI_REFUSE("%s: %d is no back end", call, (int)wanted);
    const char *setting = wanted == TV_BACKEND_AUTO ? getenv("TALLVEC_BACKEND") : NULL;
    if (setting && *setting && tv_backend_from_name(setting, &wanted) != TV_OK)
        return TVI_REFUSE("%s: TALLVEC_BACKEND: %s", call, tv_last_error());

    *chosen = (choice){NULL, 0, "this build of tallvec has no CUDA back end"};
#ifdef HAVE_CUDA
    if (wanted != TV_BACKEND_HOST) {
        chosen->backend = &tvk_gpu_backend;
        chosen->devices = tvk_gpu_backend.device->count(&chosen->why_none);
    }
#endif
    if (wanted != TV_BACKEND_CUDA && chosen->devices == 0) {
        chosen->backend = &tvk_host_backend;
        chosen->devices = tvk_host_backend.device->count(&chosen->why_none);
    }
    return TV_OK;
}

static tv_status find_device(const char *call, tv_backend wanted, int device,
                             const tvk_backend **backend)
{
    choice chosen;
    TVI_TRY(choose(call, wanted, &chosen));
    if (chosen.devices == 0)
        return TVI_FAIL(TV_ERROR_NO_DEVICE, "%s: there is no GPU: %s", call, chosen.why_none);
    if (device < 0 || device >= chosen.devices)
        return TVI_FAIL(TV_ERROR_NO_DEVICE, "%s: there is no device %d: the %s back end has %d",
                        call, device, tv_backend_name(chosen.backend->id), chosen.devices);
    *backend = chosen.backend;
    return TV_OK;
}

tv_status tv_device_count(tv_backend backend, int *count)
{
    TVI_REQUIRE(count);
    choice chosen;
    TVI_TRY(choose(__func__, backend, &chosen));
    *count = chosen.devices;
    return TV_OK;
}

tv_status tv_device_describe(tv_backend backend, int device, tv_device_info *info)
{
    TVI_REQUIRE(info);
    const tvk_backend *found = NULL;
    TVI_TRY(find_device(__func__, backend, device, &found));
    return found->device->describe(device, info);
}

static tv_status reproducible_by_default(const char *call, bool *reproducible)
{
    const char *setting = getenv("TALLVEC_REPRODUCIBLE");
    *reproducible = setting && strcmp(setting, "1") == 0;
    if (*reproducible || !setting || !*setting || strcmp(setting, "0") == 0)
        return TV_OK;
    return TVI_REFUSE("%s: TALLVEC_REPRODUCIBLE is '%s': use 1 or 0", call, setting);
}

static tv_status open_device_and_queue(tv_context *context)
{
    const tvk_backend *backend = context->backend;
    TVI_TRY(backend->device->open(&context->device, context->device_number));
    const tv_status status =
        backend->queue->create(&context->own_queue.handle, context->device, NULL);
    if (status != TV_OK)
        backend->device->close(context->device);
    return status;
}

tv_status tv_context_create(tv_context **context, tv_backend backend, int device)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(context);
    *context = NULL;
    const tvk_backend *found = NULL;
    TVI_TRY(find_device(__func__, backend, device, &found));
    bool reproducible = false;
    TVI_TRY(reproducible_by_default(__func__, &reproducible));
    tv_context *made = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    made->backend = found;
    made->device_number = device;
    made->reproducible = reproducible;
    made->own_queue.context = made;
    made->queue = &made->own_queue;

    const tv_status status = open_device_and_queue(made);
    if (status == TV_OK)
        *context = made;
    else
        free(made);
    return status;
}

tv_context *tvi_context_hold(tv_context *context)
{
    tvi_hold(&context->holds);
    return context;
}

void tv_context_free(tv_context *context)
{
    if (!context || !tvi_release_last(&context->holds))
        return;
    if (context->device_scratch)
        (void)context->backend->memory->free(context->device, TV_MEMORY_DEVICE,
                                             context->device_scratch);
    context->backend->queue->free(context->own_queue.handle);
    context->backend->device->close(context->device);
    free(context->host_scratch);
    free(context);
}

tv_backend tv_context_backend(const tv_context *context)
{
    return context ? context->backend->id : TV_BACKEND_AUTO;
}

int tv_context_device(const tv_context *context)
{
    return context ? context->device_number : -1;
}

tv_status tv_context_set_reproducible(tv_context *context, bool reproducible)
{
    TVI_REQUIRE(context);
    context->reproducible = reproducible;
    return TV_OK;
}

bool tv_context_is_reproducible(const tv_context *context)
{
    return context && context->reproducible;
}

tv_status tv_context_wait(tv_context *context)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(context);
    TVI_TRY(tvi_check_not_recording(__func__, context));
    return context->backend->queue->wait(context->queue->handle);
}

tv_status tv_device_wait(tv_context *context)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(context);
    TVI_TRY(tvi_check_not_recording(__func__, context));
    return context->backend->device->wait(context->device);
}

void *tvi_host_scratch(tv_context *context, int64_t count, size_t item_bytes)
{
    if (!context->host_scratch || (size_t)count > context->host_scratch_bytes / item_bytes) {
        void *larger = tvi_allocate(count, item_bytes);
        if (!larger)
            return NULL;
        free(context->host_scratch);
        context->host_scratch = larger;
        context->host_scratch_bytes = (size_t)count * item_bytes;
    }
    return context->host_scratch;
}

tv_status tvi_device_scratch(tv_context *context, int64_t bytes, void **memory)
{
    if (bytes > context->device_scratch_bytes) {
        void *smaller = context->device_scratch, *larger = NULL;
        TVI_TRY(tv_memory_allocate(&larger, context, TV_MEMORY_DEVICE, bytes));
        context->device_scratch = larger;
        context->device_scratch_bytes = bytes;
        if (smaller)
            TVI_TRY(context->backend->memory->free(context->device, TV_MEMORY_DEVICE, smaller));
    }
    *memory = context->device_scratch;
    return TV_OK;
}
