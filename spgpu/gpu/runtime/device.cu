/* Finding, opening and entering GPUs. */
#include "spgpu/ops/device.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "spgpu/gpu/runtime/gpu.cuh"

/* `what` is the text of a call, of which only the name is worth showing. */
static int name_length(const char *what)
{
    return (int)strcspn(what, "(");
}

/* A call that clashes with somebody's stream capture leaves the device in good order. */
static tv_status status_of(cudaError_t error)
{
    if (error >= cudaErrorStreamCaptureUnsupported && error <= cudaErrorStreamCaptureWrongThread)
        return TV_ERROR_RECORDING;
    return error == cudaErrorMemoryAllocation ? TV_ERROR_MEMORY : TV_ERROR_DEVICE;
}

tv_status tvk_cuda_failure(cudaError_t error, const char *what)
{
    return TVI_FAIL(status_of(error), "%.*s failed: %s", name_length(what), what,
                    cudaGetErrorString(error));
}

/* The driver numbers its errors as the runtime does. */
tv_status tvk_driver_failure(CUresult error, const char *what)
{
    return tvk_cuda_failure((cudaError_t)error, what);
}

tv_status tvk_cublas_failure(int status, const char *what)
{
    return TVI_FAIL(status == CUBLAS_STATUS_ALLOC_FAILED ? TV_ERROR_MEMORY : TV_ERROR_DEVICE,
                    "%.*s failed: %s", name_length(what), what,
                    cublasGetStatusString((cublasStatus_t)status));
}

/* After a fatal error it is the question for the id that fails, so every entry reports that. */
static CUresult check_current_context(const tvk_device *device)
{
    unsigned long long id = 0;
    const CUresult error = device->driver.context_id(nullptr, &id);
    return error == CUDA_SUCCESS && id != device->context_id ? CUDA_ERROR_INVALID_CONTEXT : error;
}

tvk_device_scope::tvk_device_scope(const tvk_device *device)
    : set_context(device->driver.set_context)
{
    if (check_current_context(device) == CUDA_SUCCESS)
        return;
    error = device->driver.get_context(&previous);
    if (error == CUDA_SUCCESS)
        error = set_context(device->context);
    if (error != CUDA_SUCCESS)
        return;
    error = check_current_context(device);
    /* A thread that had no context keeps ours, lest its next CUDA call make one on device 0. */
    restores = previous != device->context && (previous || !entered());
}

tvk_device_scope::~tvk_device_scope()
{
    if (restores)
        (void)set_context(previous); /* it was current a moment ago, and nobody can be told */
}

tv_status tvk_device_scope::status() const
{
    if (error == CUDA_ERROR_INVALID_CONTEXT || error == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return TVI_FAIL(TV_ERROR_DEVICE, "the GPU has been reset, or its CUDA context destroyed, "
                                         "since this context was made");
    return tvk_driver_failure(error, "using the GPU");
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

template <class Function>
static tv_status find_function(Function **function, void *library, const char *name)
{
    *function = (Function *)dlsym(library, name);
    return *function ? TV_OK : TVI_FAIL(TV_ERROR_DEVICE, "the NVIDIA driver has no %s", name);
}

/* The runtime has loaded the driver, which is never unloaded. The runtime's own way to these
 * functions differs between toolkits, and may ask the driver for a newer version than it has. */
static tv_status find_driver(tvk_driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return TVI_FAIL(TV_ERROR_DEVICE, "%s", dlerror());
    TVI_TRY(find_function(&driver->get_context, library, "cuCtxGetCurrent"));
    TVI_TRY(find_function(&driver->set_context, library, "cuCtxSetCurrent"));
    TVI_TRY(find_function(&driver->context_id, library, "cuCtxGetId"));
    TVI_TRY(find_function(&driver->launch_kernel, library, "cuLaunchKernelEx"));
    return find_function(&driver->pointer_attributes, library, "cuPointerGetAttributes");
}

/* Takes the thread's CUDA context if that is on the device, since the caller's arrays and streams
 * belong to it; and otherwise the device's primary context. */
static tv_status choose_context(tvk_device *device)
{
    const tvk_error_scope scope;
    const tvk_driver &driver = device->driver;
    CUcontext callers = nullptr;
    int callers_device = -1;
    (void)driver.get_context(&callers); /* what fails here fails again below */
    if (callers && driver.context_id(callers, &device->context_id) == CUDA_SUCCESS)
        TVK_CUDA(cudaGetDevice(&callers_device));
    if (callers_device != device->number)
        TVK_CUDA(cudaSetDevice(device->number));

    CUresult error = driver.get_context(&device->context);
    if (error == CUDA_SUCCESS)
        error = driver.context_id(nullptr, &device->context_id);
    if (callers && callers != device->context)
        (void)driver.set_context(callers);
    return error == CUDA_SUCCESS ? TV_OK : tvk_driver_failure(error, "using the GPU");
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

static tv_status ask(bool *has, cudaDeviceAttr attribute, int number)
{
    int value = 0;
    TVK_CUDA(cudaDeviceGetAttribute(&value, attribute, number));
    *has = value != 0;
    return TV_OK;
}

static tv_status learn_abilities(tvk_device *device)
{
    TVK_ENTER(device);
    const int number = device->number;
    int single_per_double = 0, driver_version = 0;
    cudaFuncAttributes compiled;
    TVK_CUDA(
        cudaDeviceGetAttribute(&device->multiprocessors, cudaDevAttrMultiProcessorCount, number));
    TVK_CUDA(cudaDeviceGetAttribute(&device->cache_bytes, cudaDevAttrL2CacheSize, number));
    if (const cudaError_t error = cudaFuncGetAttributes(&compiled, probe_kernel))
        return kernel_failure(error, number);
    TVK_CUDA(cudaDeviceGetAttribute(&single_per_double, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                    number));
    device->has_fast_double_mma = compiled.ptxVersion >= 80 && single_per_double <= 4;

    /* Graphs can hold early launches from the driver of CUDA 12.3 on, whatever the toolkit. */
    TVK_CUDA(cudaDriverGetVersion(&driver_version));
    device->has_early_launch = driver_version >= 12030;

    TVI_TRY(ask(&device->has_pools, cudaDevAttrMemoryPoolsSupported, number));
    TVI_TRY(ask(&device->has_cooperative_launch, cudaDevAttrCooperativeLaunch, number));
    return ask(&device->has_concurrent_managed, cudaDevAttrConcurrentManagedAccess, number);
}

static tv_status open_device(tvk_device **device, int number)
{
    tvk_device opened = {};
    opened.number = number;
    TVI_TRY(find_driver(&opened.driver));
    TVI_TRY(choose_context(&opened));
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
    if (device->pool) {
        const tvk_device_scope scope(device);
        (void)cudaMemPoolDestroy(device->pool);
    }
    if (device->setup_pool)
        (void)cudaMemPoolDestroy(device->setup_pool);
    free(device);
}

static tv_status wait_for_device(tvk_device *device)
{
    TVK_ENTER(device);
    return tvk_wait_for_device(device);
}

static tv_status call_within(tvk_device *device, tv_status (*work)(void *), void *argument)
{
    TVK_ENTER(device);
    return work(argument);
}

const tvk_device_ops tvk_gpu_device_ops = {count,        describe,        open_device,
                                           close_device, wait_for_device, call_within};
