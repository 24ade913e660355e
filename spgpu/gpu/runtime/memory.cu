/* Device, pinned, managed and pooled memory. */
#include <unistd.h>

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/device.h"

static tv_status check_allocation(cudaError_t error, void **memory, const char *kind, size_t bytes)
{
    if (error == cudaSuccess)
        return TV_OK;
    *memory = nullptr;
    if (error == cudaErrorMemoryAllocation)
        return TVI_FAIL(TV_ERROR_MEMORY, "no %s memory for %zu bytes", kind, bytes);
    return tvk_cuda_failure(error, "allocation");
}

static tv_status available(tvk_device *device, int64_t *bytes)
{
    TVK_ENTER(device);
    size_t free_bytes = 0, total_bytes = 0;
    TVK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    uint64_t kept = 0, used = 0; /* what set-ups have left in their pool is free for all */
    if (const cudaMemPool_t pool = device->setup_pool) {
        TVK_CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &kept));
        TVK_CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    }
    *bytes = (int64_t)(free_bytes + kept - used);
    return TV_OK;
}

static tv_status allocate(void **memory, tvk_device *device, tv_memory_kind kind, size_t bytes)
{
    TVK_ENTER(device);
    TVI_TRY(tvk_await_messages(device));
    if (kind == TV_MEMORY_DEVICE)
        return check_allocation(cudaMalloc(memory, bytes), memory, "device", bytes);
    if (kind == TV_MEMORY_PINNED) {
        /* The driver would pin page after page until the machine has none left. */
        const bool fits = bytes / sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES);
        const cudaError_t error =
            fits ? cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                 : cudaErrorMemoryAllocation;
        return check_allocation(error, memory, "pinned", bytes);
    }
    int64_t free_bytes = 0;
    TVI_TRY(available(device, &free_bytes));
    if (bytes > (size_t)free_bytes)
        return TVI_FAIL(TV_ERROR_MEMORY, "no managed memory for %zu bytes: the GPU has %zu free",
                        bytes, (size_t)free_bytes);
    return check_allocation(cudaMallocManaged(memory, bytes), memory, "managed", bytes);
}

/* CUDA keeps the memory until queued work has used it. A reset has freed it already, and its
 * address may be somebody else's by now. */
static tv_status free_memory(tvk_device *device, tv_memory_kind kind, void *memory)
{
    const tvk_device_scope scope(device);
    if (!scope.entered())
        return TV_OK;
    (void)tvk_await_messages(device);
    if (kind == TV_MEMORY_PINNED)
        TVK_CUDA(cudaFreeHost(memory));
    else
        TVK_CUDA(cudaFree(memory));
    return TV_OK;
}

static tv_status pin(tvk_device *device, void *host, size_t bytes, void **device_alias)
{
    TVK_ENTER(device);
    const cudaError_t error =
        cudaHostRegister(host, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
    if (error == cudaErrorHostMemoryAlreadyRegistered || error == cudaErrorInvalidValue)
        return TVI_REFUSE("the %zu bytes at %p cannot be registered: they are, in part, registered "
                          "already or no ordinary host memory",
                          bytes, host);
    if (error != cudaSuccess)
        return tvk_cuda_failure(error, "cudaHostRegister");
    const cudaError_t alias_error = cudaHostGetDevicePointer(device_alias, host, 0);
    if (alias_error == cudaSuccess)
        return TV_OK;
    (void)cudaHostUnregister(host);
    return tvk_cuda_failure(alias_error, "cudaHostGetDevicePointer");
}

static tv_status unpin(tvk_device *device, void *host)
{
    const tvk_device_scope scope(device);
    if (!scope.entered())
        return TV_OK;
    TVI_TRY(tvk_wait_for_device(device));
    const cudaError_t error = cudaHostUnregister(host);
    if (error == cudaErrorHostMemoryNotRegistered || error == cudaErrorInvalidValue)
        return TVI_REFUSE("no array is registered at %p", host);
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, "cudaHostUnregister");
}

static tv_status reaches(tvk_device *device, const void *address, bool *reached)
{
    TVK_ENTER(device);
    cudaPointerAttributes attributes;
    *reached = cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
               attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address;
    return TV_OK;
}

/* A pool of our own, because the limit of the device's default pool is its other users' too. On a
 * device without pools, such as a virtual GPU, plain memory takes its place. */
static tv_status set_pool(tvk_device *device, int64_t bytes)
{
    TVK_ENTER(device);
    if (!device->pool) {
        if (bytes == 0 || !device->has_pools)
            return TV_OK;
        cudaMemPoolProps properties = {};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location.type = cudaMemLocationTypeDevice;
        properties.location.id = device->number;
        TVK_CUDA(cudaMemPoolCreate(&device->pool, &properties));
    }
    uint64_t limit = bytes;
    TVK_CUDA(cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &limit));
    return TV_OK;
}

static tv_status pool_allocate(void **memory, tvk_queue *queue, size_t bytes)
{
    if (!queue->device->has_pools)
        return allocate(memory, queue->device, TV_MEMORY_DEVICE, bytes);
    TVK_ENTER(queue->device);
    const cudaError_t error =
        cudaMallocFromPoolAsync(memory, bytes, queue->device->pool, queue->home);
    return check_allocation(error, memory, "device", bytes);
}

static void pool_free(tvk_queue *queue, void *memory)
{
    if (!queue->device->has_pools) {
        (void)free_memory(queue->device, TV_MEMORY_DEVICE, memory);
        return;
    }
    const tvk_device_scope scope(queue->device);
    /* A reset takes the stream, but leaves pools and their memory. */
    (void)cudaFreeAsync(memory, scope.entered() ? queue->home : cudaStreamLegacy);
}

tv_status tvk_allocate_temporary(void **memory, tvk_queue *queue, size_t bytes)
{
    TVI_TRY(tvk_need_stream(queue, "temporary memory"));
    if (queue->device->has_pools)
        return check_allocation(cudaMallocAsync(memory, bytes, queue->stream), memory, "device",
                                bytes);
    if (tvk_is_recording(queue))
        return TVI_FAIL(
            TV_ERROR_RECORDING,
            "on a GPU without memory pools, temporary memory cannot be part of a graph");
    return allocate(memory, queue->device, TV_MEMORY_DEVICE, bytes);
}

/* This fails only with the stream, which tells. */
void tvk_free_temporary(tvk_queue *queue, void *memory)
{
    (void)(queue->device->has_pools ? cudaFreeAsync(memory, queue->stream) : cudaFree(memory));
}

const tvk_memory_ops tvk_gpu_memory_ops = {allocate, free_memory, available,     pin,      unpin,
                                           reaches,  set_pool,    pool_allocate, pool_free};
