/* The memory of set-up code, and its way back to the host. */
#include "spgpu/gpu/setup/setup.cuh"

#include "spgpu/gpu/runtime/mailbox.cuh"

namespace
{

/* Up to this part of the GPU's memory stays in the pool, so that the next set-up finds it there.
 * The driver takes it back if another allocation of the process needs it. */
constexpr int KEPT_FRACTION = 8;

/* Leaves the pool NULL on a GPU that has no pools. */
tv_status need_pool(tvk_device *device)
{
    if (device->setup_pool || !device->has_pools)
        return TV_OK;
    size_t free_bytes = 0, total_bytes = 0;
    TVK_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device->number;
    cudaMemPool_t pool = nullptr;
    TVK_CUDA(cudaMemPoolCreate(&pool, &properties));
    device->setup_pool = pool;
    uint64_t kept = total_bytes / KEPT_FRACTION;
    TVK_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    return TV_OK;
}

struct fetched_places {
    const int64_t *place[TVK_MOST_FETCHED];
};

__global__ void post_kernel(const __grid_constant__ fetched_places places, double *mailbox)
{
    tvk_mailbox_post(&mailbox[threadIdx.x], __longlong_as_double(*places.place[threadIdx.x]));
}

tv_status fetch(tvk_queue *queue, int count, const int64_t *const *places, int64_t *numbers)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "a wait for numbers"));
    fetched_places listed = {};
    memcpy(listed.place, places, count * sizeof *places);
    TVI_TRY(tvk_mailbox_open(queue, count));
    TVI_TRY(tvk_launch(queue, post_kernel, 1, count, listed, queue->mailbox));
    TVI_TRY(tvk_mailbox_wait(queue, count, nullptr));
    tvk_mailbox_take(queue, 0, count, numbers, count * sizeof *numbers);
    return TV_OK;
}

tv_status locate(tvk_device *device, const void *address, bool *on_host, bool *on_device)
{
    TVK_ENTER(device);
    cudaPointerAttributes found;
    TVK_CUDA(cudaPointerGetAttributes(&found, address));
    *on_host = found.type != cudaMemoryTypeDevice;
    if (found.type == cudaMemoryTypeDevice)
        *on_device = found.device == device->number;
    else
        *on_device = found.type != cudaMemoryTypeUnregistered && found.devicePointer == address;
    return TV_OK;
}

} // namespace

tv_status tvk_gpu_setup_allocate(void **memory, tvk_queue *queue, size_t bytes)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "temporary memory"));
    TVI_TRY(tvk_await_messages(queue->device));
    TVI_TRY(need_pool(queue->device));
    const cudaMemPool_t pool = queue->device->setup_pool;
    const cudaError_t error = pool ? cudaMallocFromPoolAsync(memory, bytes, pool, queue->home)
                                   : cudaMalloc(memory, bytes);
    if (error == cudaErrorMemoryAllocation)
        return TVI_FAIL(TV_ERROR_MEMORY, "no device memory for %zu bytes", bytes);
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, "allocation");
}

/* A reset takes the stream and plain allocations, but leaves pools and their memory. */
void tvk_gpu_setup_free(tvk_queue *queue, void *memory)
{
    const tvk_device_scope scope(queue->device);
    if (queue->device->setup_pool)
        (void)cudaFreeAsync(memory, scope.entered() ? queue->home : cudaStreamLegacy);
    else if (scope.entered())
        (void)cudaFree(memory);
}

const tvk_setup_ops tvk_gpu_setup_ops = {
    tvk_gpu_for_each,       tvk_gpu_scan,       tvk_gpu_sort, fetch,
    tvk_gpu_setup_allocate, tvk_gpu_setup_free, locate};
