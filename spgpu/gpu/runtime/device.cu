/* Finding, opening and entering GPUs. */
#include "spgpu/ops/device.h"

#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

#include "spgpu/gpu/runtime/gpu.cuh"

/* `what` is the text of a call, of which only the name is worth showing. */
static int name_length(const char *what)
{
    return (int)strcspn(what, "(");
}

tv_status tvk_cuda_failure(cudaError_t error, const char *what)
{
    return TVI_FAIL(error == cudaErrorMemoryAllocation ? TV_ERROR_MEMORY : TV_ERROR_DEVICE,
                    "%.*s failed: %s", name_length(what), what, cudaGetErrorString(error));
}

tv_status tvk_cublas_failure(int status, const char *what)
{
    return TVI_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? TV_ERROR_MEMORY : TV_ERROR_DEVICE,
                    "%.*s failed: %s", name_length(what), what,
                    cublasGetStatusString((cublasStatus_t)status));
}

/* One more than the id of the thread's CUDA context; 0 if it has none. */
static unsigned long long current_context(const tvk_device *device)
{
    unsigned long long id = 0;
    return device->current_cuda_context(nullptr, &id) == 0 ? id + 1 : 0;
}

tvk_device_scope::tvk_device_scope(const tvk_device *device)
    : had_error(cudaPeekAtLastError() != cudaSuccess)
{
    const unsigned long long on_entry = current_context(device);
    if (on_entry != 0 && on_entry == device->cuda_context)
        return;
    int current = 0;
    error = cudaGetDevice(&current);
    if (error == cudaSuccess)
        error = cudaSetDevice(device->number);
    if (error != cudaSuccess)
        return;
    /* Going back to a device that the thread never used would make a context there. */
    if (on_entry != 0 && current != device->number)
        previous = current;
    /* After a fatal error this is what fails, so every entry reports it. The driver numbers its
     * errors as the runtime does. */
    unsigned long long id = 0;
    error = (cudaError_t)device->current_cuda_context(nullptr, &id);
    was_reset = error == cudaSuccess && device->cuda_context != 0 && id + 1 != device->cuda_context;
}

tvk_device_scope::~tvk_device_scope()
{
    if (previous >= 0)
        (void)cudaSetDevice(previous); /* it was current a moment ago, and nobody can be told */
    if (!had_error)
        (void)cudaGetLastError();
}

tv_status tvk_device_scope::status() const
{
    if (was_reset)
        return TVI_FAIL(TV_ERROR_DEVICE, "the GPU has been reset since this context was made");
    return tvk_cuda_failure(error, "using the GPU");
}

static int count(const char **why_none)
{
    int devices = 0;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    *why_none = error == cudaErrorInsufficientDriver ? "the NVIDIA driver is missing or too old"
                                                     : cudaGetErrorString(error);
    return error == cudaSuccess ? devices : 0;
}

static tv_status describe(int number, tv_device_info *info)
{
    cudaDeviceProp properties;
    TVK_CUDA(cudaGetDeviceProperties(&properties, number));
    int memory_clock_khz = 0;
    TVK_CUDA(cudaDeviceGetAttribute(&memory_clock_khz, cudaDevAttrMemoryClockRate, number));

    *info = {};
    static_assert(sizeof info->name == sizeof properties.name);
    memcpy(info->name, properties.name, sizeof info->name);
    info->memory_bytes = (int64_t)properties.totalGlobalMem;
    info->backend = TV_BACKEND_CUDA;
    info->capability_major = properties.major;
    info->capability_minor = properties.minor;
    info->multiprocessors = properties.multiProcessorCount;
    info->warp_size = properties.warpSize;
    info->max_threads_per_block = properties.maxThreadsPerBlock;
    info->max_threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor;
    info->max_registers_per_block = properties.regsPerBlock;
    memcpy(info->max_grid, properties.maxGridSize, sizeof info->max_grid);
    info->memory_bus_bits = properties.memoryBusWidth;
    info->memory_clock_khz = memory_clock_khz;
    info->unified_addressing = properties.unifiedAddressing && properties.canMapHostMemory;
    return TV_OK;
}

tv_status tvk_driver_function(const char *name, void **function)
{
#if CUDART_VERSION >= 12050
    TVK_CUDA(cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableDefault));
#else
    TVK_CUDA(cudaGetDriverEntryPoint(name, function, cudaEnableDefault));
#endif
    return *function ? TV_OK : TVI_FAIL(TV_ERROR_DEVICE, "the NVIDIA driver has no %s", name);
}

/* Its attributes tell which of the compiled architectures this GPU runs. */
static __global__ void probe_kernel() {}

static tv_status kernel_failure(cudaError_t error, int number)
{
    if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction &&
        error != cudaErrorUnsupportedPtxVersion)
        return tvk_cuda_failure(error, "loading a kernel");
    return TVI_FAIL(TV_ERROR_DEVICE,
                    "GPU %d cannot run this build; see configure's --with-cuda-arch: %s", number,
                    cudaGetErrorString(error));
}

static tv_status learn_abilities(tvk_device *device)
{
    TVI_TRY(tvk_driver_function("cuLaunchKernelEx", &device->launch_kernel));
    const int number = device->number;
    int single_per_double = 0;
    cudaFuncAttributes compiled;
    TVK_CUDA(
        cudaDeviceGetAttribute(&device->multiprocessors, cudaDevAttrMultiProcessorCount, number));
    if (const cudaError_t error = cudaFuncGetAttributes(&compiled, probe_kernel))
        return kernel_failure(error, number);
    TVK_CUDA(cudaDeviceGetAttribute(&single_per_double, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                    number));
    device->has_fast_double_mma = compiled.ptxVersion >= 80 && single_per_double <= 4;
    return TV_OK;
}

static tv_status open_device(tvk_device **device, int number)
{
    tvk_device opened = {};
    opened.number = number;
    TVI_TRY(tvk_driver_function("cuCtxGetId", (void **)&opened.current_cuda_context));
    TVK_ENTER(&opened);
    opened.cuda_context = current_context(&opened);
    TVI_TRY(learn_abilities(&opened));
    *device = (tvk_device *)tvi_allocate(1, sizeof opened);
    if (!*device)
        return TV_ERROR_MEMORY;
    **device = opened;
    return TV_OK;
}

static void close_device(tvk_device *device)
{
    tvk_gpu_staging_free(device);
    const tvk_device_scope scope(device);
    if (device->pool)
        (void)cudaMemPoolDestroy(device->pool);
    free(device);
}

static tv_status wait_for_device(tvk_device *device)
{
    TVK_ENTER(device);
    TVK_CUDA(cudaDeviceSynchronize());
    return TV_OK;
}

const tvk_device_ops tvk_gpu_device_ops = {count, describe, open_device, close_device,
                                           wait_for_device};
