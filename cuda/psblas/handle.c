/* spgpu handles, their streams, and the cuBLAS handle. */
#include <assert.h>
#include <stdlib.h>

#include "cuda/psblas/ledger.h"
#include "cuda/psblas/runtime.h"

#define FIELD_AT(field, offset)                                                                    \
    static_assert(offsetof(tvp_handle, visible.field) == (offset), "PSBLAS reads it there")
FIELD_AT(currentStream, 0);
FIELD_AT(defaultStream, 8);
FIELD_AT(device, 16);
FIELD_AT(warpSize, 20);
FIELD_AT(maxThreadsPerBlock, 24);
FIELD_AT(maxGridSizeX, 28);
FIELD_AT(maxGridSizeY, 32);
FIELD_AT(maxGridSizeZ, 36);
FIELD_AT(multiProcessorCount, 40);
FIELD_AT(capabilityMajor, 44);
FIELD_AT(capabilityMinor, 48);
static_assert(sizeof(SpgpuHandleStruct) == 56, "as in PSBLAS");

static tv_status fill_handle(tvp_handle *handle, int device)
{
    TVI_TRY(tv_context_create(&handle->context, TV_BACKEND_AUTO, device));
    TVI_TRY(tvi_storage_create(&handle->no_storage, handle->context, 0, NULL));
    tv_device_info info;
    TVI_TRY(tv_device_describe(tv_context_backend(handle->context), device, &info));
    handle->queue = handle->own_queue = tv_context_queue(handle->context);
    handle->stream = tv_queue_stream(handle->queue);
    handle->visible = (SpgpuHandleStruct){
        .currentStream = handle->stream,
        .defaultStream = handle->stream,
        .device = device,
        .warpSize = info.warp_size,
        .maxThreadsPerBlock = info.max_threads_per_block,
        .maxGridSizeX = info.max_grid[0],
        .maxGridSizeY = info.max_grid[1],
        .maxGridSizeZ = info.max_grid[2],
        .multiProcessorCount = info.multiprocessors,
        .capabilityMajor = info.capability_major,
        .capabilityMinor = info.capability_minor,
    };
    return TV_OK;
}

tv_status tvp_handle_open(tvp_handle *handle, int device)
{
    const tv_status status = fill_handle(handle, device);
    if (status != TV_OK)
        tvp_handle_close(handle);
    return status;
}

static void leave_wrapped_stream(tvp_handle *handle)
{
    if (handle->queue != handle->own_queue)
        tv_queue_free(handle->queue);
    handle->queue = handle->own_queue;
    handle->stream = handle->visible.defaultStream;
}

void tvp_handle_close(tvp_handle *handle)
{
    leave_wrapped_stream(handle);
    tvi_storage_free(handle->no_storage);
    tv_context_free(handle->context);
    *handle = (tvp_handle){.context = NULL};
}

static tv_status change_stream(tvp_handle *handle, cudaStream_t stream)
{
    /* The pool orders a vector's life on one stream, so the old one must be done with them all. */
    TVI_TRY(tvp_waited(tv_device_wait(handle->context)));
    tv_queue *queue = handle->own_queue;
    if (stream != handle->visible.defaultStream)
        TVI_TRY(tv_queue_wrap(&queue, handle->context, stream));
    leave_wrapped_stream(handle);
    handle->queue = queue;
    handle->visible.currentStream = handle->stream = stream;
    return tv_context_set_queue(handle->context, queue);
}

tv_status tvp_follow_stream(tvp_handle *handle)
{
    if (handle->visible.currentStream != handle->stream)
        return change_stream(handle, handle->visible.currentStream);
    if (handle->context->queue != handle->queue)
        return tv_context_set_queue(handle->context, handle->queue);
    return TV_OK;
}

tv_status tvp_use_handle(spgpuHandle_t h, tvp_handle **handle)
{
    TVI_TRY(tvp_require("the handle", h));
    *handle = (tvp_handle *)h;
    if (!(*handle)->context)
        return TVI_REFUSE("the handle has been destroyed");
    return tvp_follow_stream(*handle);
}

static tv_status create_own_handle(spgpuHandle_t *h, int device)
{
    TVI_TRY(tvp_require("h", h));
    *h = NULL;
    tvp_handle *handle = tvi_allocate(1, sizeof *handle);
    if (!handle)
        return TV_ERROR_MEMORY;
    const tv_status status = tvp_handle_open(handle, device);
    if (status == TV_OK)
        *h = (spgpuHandle_t)handle;
    else
        free(handle);
    return status;
}

int spgpuCreate(spgpuHandle_t *h, int device)
{
    return TVP_CALL(create_own_handle(h, device));
}

void spgpuDestroy(spgpuHandle_t h)
{
    tvp_handle *handle = (tvp_handle *)h;
    tvp_lock();
    if (handle == &tvp_process.handle) {
        tvp_destroy_handle();
    } else if (handle) {
        tvp_handle_close(handle);
        free(handle);
    }
    tvp_unlock();
}

static tv_status create_stream(spgpuHandle_t h, cudaStream_t *stream)
{
    TVI_TRY(tvp_require("s", stream));
    *stream = NULL;
    tvp_handle *handle = NULL;
    TVI_TRY(tvp_use_handle(h, &handle));
    TVI_TRY(tvp_create_stream(stream, handle->context));
    return *stream ? tvp_ledger_enter(TVP_STREAM, *stream) : TV_OK;
}

void spgpuStreamCreate(spgpuHandle_t h, cudaStream_t *s)
{
    (void)TVP_CALL(create_stream(h, s));
}

static tv_status set_stream(spgpuHandle_t h, cudaStream_t stream)
{
    tvp_handle *handle = NULL;
    TVI_TRY(tvp_use_handle(h, &handle));
    if (!stream)
        stream = h->defaultStream;
    return stream == h->currentStream ? TV_OK : change_stream(handle, stream);
}

void spgpuSetStream(spgpuHandle_t h, cudaStream_t s)
{
    (void)TVP_CALL(set_stream(h, s));
}

static tv_status destroy_stream(cudaStream_t stream)
{
    if (!stream || tvp_ledger_remove(TVP_STREAM, stream) == TVP_DESTROYED)
        return TV_OK;
    if (stream == tvp_process.handle.visible.currentStream)
        TVI_TRY(set_stream(&tvp_process.handle.visible, NULL));
    return tvp_destroy_stream(stream);
}

void spgpuStreamDestroy(cudaStream_t s)
{
    (void)TVP_CALL(destroy_stream(s));
}

static tv_status get_stream(spgpuHandle_t h, cudaStream_t *stream)
{
    TVI_TRY(tvp_require("the handle", h));
    *stream = h->currentStream;
    return TV_OK;
}

cudaStream_t spgpuGetStream(spgpuHandle_t h)
{
    cudaStream_t stream = NULL;
    (void)TVP_CALL(get_stream(h, &stream));
    return stream;
}

/* The process's handle lives as long as its context; PSBLAS only decides when it shows. */
static tv_status create_handle(void)
{
    TVI_TRY(tvp_move_to_selected_device());
    tvp_process.handle_created = true;
    return TV_OK;
}

void tvp_destroy_handle(void)
{
    leave_wrapped_stream(&tvp_process.handle);
    tvp_process.handle.visible.currentStream = tvp_process.handle.stream;
    tvp_process.handle_created = false;
}

void psb_cudaCreateHandle(void)
{
    (void)TVP_CALL(create_handle());
}

void psb_cudaDestroyHandle(void)
{
    tvp_lock();
    tvp_destroy_handle();
    tvp_unlock();
}

spgpuHandle_t psb_cudaGetHandle(void)
{
    tvp_lock();
    spgpuHandle_t h = tvp_process.handle_created ? &tvp_process.handle.visible : NULL;
    tvp_unlock();
    return h;
}

static tv_status get_process_stream(cudaStream_t *stream)
{
    TVI_TRY(create_handle());
    return get_stream(&tvp_process.handle.visible, stream);
}

cudaStream_t psb_cudaGetStream(void)
{
    cudaStream_t stream = NULL;
    (void)TVP_CALL(get_process_stream(&stream));
    return stream;
}

static tv_status set_process_stream(cudaStream_t stream)
{
    TVI_TRY(create_handle());
    return set_stream(&tvp_process.handle.visible, stream);
}

/* C callers pass (stream), and PSBLAS's Fortran passes (handle, stream), so the definition needs
 * another prototype than the header's. The second argument is read only if it was passed. */
#define DEFINED_AS(name) __asm__(#name)
void set_stream_of_either_caller(void *first, cudaStream_t second) DEFINED_AS(psb_cudaSetStream);
void set_stream_by_old_name(void *first, cudaStream_t second) DEFINED_AS(psb_gpuSetStream);

void set_stream_of_either_caller(void *first, cudaStream_t second)
{
    tvp_begin("psb_cudaSetStream");
    (void)tvp_finish("psb_cudaSetStream",
                     set_process_stream(first == &tvp_process.handle ? second : first));
}

void set_stream_by_old_name(void *first, cudaStream_t second) TVP_ALIAS_OF(psb_cudaSetStream);

static tv_status get_cublas(void **cublas)
{
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    if (!tvp_process.legacy_queue)
        TVI_TRY(tv_queue_wrap(&tvp_process.legacy_queue, context, NULL));
    return tv_queue_cublas(tvp_process.legacy_queue, cublas);
}

void tvp_destroy_cublas(void)
{
    tv_queue_free(tvp_process.legacy_queue);
    tvp_process.legacy_queue = NULL;
}

cublasHandle_t psb_cudaGetCublasHandle(void)
{
    void *cublas = NULL;
    (void)TVP_CALL(get_cublas(&cublas));
    return cublas;
}

void psb_cudaCreateCublasHandle(void)
{
    void *cublas = NULL;
    (void)TVP_CALL(get_cublas(&cublas));
}

void psb_cudaDestroyCublasHandle(void)
{
    tvp_lock();
    tvp_destroy_cublas();
    tvp_unlock();
}

void psb_gpuCreateHandle(void) TVP_ALIAS_OF(psb_cudaCreateHandle);
void psb_gpuDestroyHandle(void) TVP_ALIAS_OF(psb_cudaDestroyHandle);
spgpuHandle_t psb_gpuGetHandle(void) TVP_ALIAS_OF(psb_cudaGetHandle);
cudaStream_t psb_gpuGetStream(void) TVP_ALIAS_OF(psb_cudaGetStream);
cublasHandle_t psb_gpuGetCublasHandle(void) TVP_ALIAS_OF(psb_cudaGetCublasHandle);
void psb_gpuCreateCublasHandle(void) TVP_ALIAS_OF(psb_cudaCreateCublasHandle);
void psb_gpuDestroyCublasHandle(void) TVP_ALIAS_OF(psb_cudaDestroyCublasHandle);
