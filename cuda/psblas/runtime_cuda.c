#include "cuda/psblas/runtime.h"

#include <cuda_runtime_api.h>

static tv_status check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return TV_OK;
    (void)cudaGetLastError(); /* ours, and reported here */
    return TVI_FAIL(TV_ERROR_DEVICE, "%s: %s", call, cudaGetErrorString(error));
}

#define TRY_CUDA(function, ...) TVI_TRY(check(function(__VA_ARGS__), #function))

static tv_status uses_gpu(bool *gpu)
{
    tv_device_info info;
    TVI_TRY(tv_device_describe(TV_BACKEND_AUTO, 0, &info));
    *gpu = info.backend == TV_BACKEND_CUDA;
    return TV_OK;
}

tv_status tvp_current_device(int *device)
{
    bool gpu = false;
    *device = 0;
    TVI_TRY(uses_gpu(&gpu));
    if (gpu)
        TRY_CUDA(cudaGetDevice, device);
    return TV_OK;
}

/* Selecting the device that is current already would replace a CUDA context of the program's own.
 */
tv_status tvp_set_current_device(tv_backend backend, int device)
{
    int current = 0;
    if (backend == TV_BACKEND_CUDA && (cudaGetDevice(&current) != cudaSuccess || current != device))
        TRY_CUDA(cudaSetDevice, device);
    return TV_OK;
}

tv_status tvp_reset_device(bool *was_gpu)
{
    TVI_TRY(uses_gpu(was_gpu));
    return *was_gpu ? check(cudaDeviceReset(), "cudaDeviceReset") : TV_OK;
}

/* On a thread without a CUDA context, a bare call of the runtime would make one on device 0. */
static tv_status call_within(const tv_context *context, tv_status (*work)(void *), void *argument)
{
    return context->backend->device->call_within(context->device, work, argument);
}

static tv_status create_stream(void *stream)
{
    TRY_CUDA(cudaStreamCreate, stream);
    return TV_OK;
}

tv_status tvp_create_stream(cudaStream_t *stream, const tv_context *context)
{
    *stream = NULL;
    if (tv_context_backend(context) != TV_BACKEND_CUDA)
        return TV_OK;
    return call_within(context, create_stream, stream);
}

static tv_status destroy_stream(void *stream)
{
    TRY_CUDA(cudaStreamDestroy, stream);
    return TV_OK;
}

tv_status tvp_destroy_stream(cudaStream_t stream)
{
    const tv_context *context = tvp_process.handle.context;
    return context ? call_within(context, destroy_stream, stream) : destroy_stream(stream);
}

static tv_status replace_by_alias(void *argument)
{
    void **address = argument;
    TRY_CUDA(cudaHostGetDevicePointer, address, *address, 0);
    return TV_OK;
}

tv_status tvp_device_alias(void **alias, const tv_context *context, void *host)
{
    void *address = host;
    if (tv_context_backend(context) == TV_BACKEND_CUDA)
        TVI_TRY(call_within(context, replace_by_alias, (void *)&address));
    *alias = address;
    return TV_OK;
}
