#include "cuda/psblas/state.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/psblas/overrides.h"
#include "cuda/psblas/runtime.h"

/* The pool keeps at most an eighth of the device's memory, and at most this. */
#define POOL_BYTES (INT64_C(2) << 30)

tvp_state tvp_process;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void tvp_lock(void)
{
    (void)pthread_mutex_lock(&lock);
}

void tvp_unlock(void)
{
    (void)pthread_mutex_unlock(&lock);
}

void tvp_print(const char *format, ...)
{
    char line[2 * TVI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "tallvec: %s\n", line);
}

void tvp_begin(const char *call)
{
    tvi_trace_begin(call);
    tvp_lock();
}

int tvp_finish(const char *call, tv_status status)
{
    tvp_unlock();
    tvi_trace_end();
    if (status == TV_OK)
        return SPGPU_SUCCESS;
    tvp_print("%s: %s", call, tv_last_error());
    if (status == TV_ERROR_ARGUMENT)
        return SPGPU_UNSUPPORTED;
    return status == TV_ERROR_MEMORY ? SPGPU_OUTOFMEMORY : SPGPU_UNSPECIFIED;
}

tv_status tvp_waited(tv_status status)
{
    volatile int32_t *overrun = tvp_process.overrun;
    if (status == TV_OK && overrun && *overrun) {
        *overrun = 0;
        tvp_print("an earlier gather, scatter or insertion skipped an index past the end of its "
                  "vector");
    }
    return status;
}

/* This cannot wait for gpuInit, which may itself be overridden. */
__attribute__((constructor)) static void check_linking_on_load(void)
{
    tvp_report_overrides();
}

static void announce(const tv_device_info *info, int device)
{
    const char *verbose = getenv("TALLVEC_VERBOSE");
    if (verbose && *verbose && strcmp(verbose, "0") != 0)
        tvp_print("version %s, %s back end, device %d (%s), %s", tv_version(),
                  tv_backend_name(info->backend), device, info->name,
                  tvp_process.generation.description);
}

static tv_status equip_context(tv_context *context)
{
    const int device = tv_context_device(context);
    tv_device_info info;
    TVI_TRY(tv_device_describe(tv_context_backend(context), device, &info));
    const int64_t share = info.memory_bytes / 8;
    TVI_TRY(tv_context_set_pool(context, share < POOL_BYTES ? share : POOL_BYTES));

    void *flag = NULL;
    TVI_TRY(tv_memory_allocate(&flag, context, TV_MEMORY_PINNED, sizeof *tvp_process.overrun));
    tvp_process.overrun = flag;
    *tvp_process.overrun = 0;
    announce(&info, device);
    return TV_OK;
}

static tv_status open_context(void)
{
    TVI_TRY(tvp_find_generation(&tvp_process.generation));
    if (tvp_process.properties.backend == TV_BACKEND_AUTO)
        TVI_TRY(tvp_current_device(&tvp_process.selected_device));
    TVI_TRY(tvp_handle_open(&tvp_process.handle, tvp_process.selected_device));
    const tv_status status = equip_context(tvp_process.handle.context);
    if (status != TV_OK)
        tvp_handle_close(&tvp_process.handle);
    return status;
}

void tvp_close_context(void)
{
    tv_context *context = tvp_process.handle.context;
    if (!context)
        return;
    /* A device that has failed or been reset can only be let go of. */
    (void)tvp_waited(tv_device_wait(context));
    tvp_destroy_cublas();
    (void)tv_memory_free(context, TV_MEMORY_PINNED, tvp_process.overrun);
    tvp_process.overrun = NULL;
    tvp_process.handle_created = false;
    tvp_handle_close(&tvp_process.handle);
}

tv_status tvp_context(tv_context **context)
{
    if (!tvp_process.handle.context)
        TVI_TRY(open_context());
    *context = tvp_process.handle.context;
    return tvp_follow_stream(&tvp_process.handle);
}

tv_status tvp_move_to_selected_device(void)
{
    tv_context *context = tvp_process.handle.context;
    const tv_backend backend = tvp_process.properties.backend;
    if (context && !tvp_process.handle_created && backend != TV_BACKEND_AUTO &&
        (tv_context_backend(context) != backend ||
         tv_context_device(context) != tvp_process.selected_device))
        tvp_close_context();
    return tvp_context(&context);
}

tv_status tv_psblas_context(tv_context **context)
{
    TVI_REQUIRE(context);
    tv_context *shared = NULL;
    tvp_lock();
    const tv_status status = tvp_context(&shared);
    *context = status == TV_OK ? tvi_context_hold(shared) : NULL;
    tvp_unlock();
    return status;
}
