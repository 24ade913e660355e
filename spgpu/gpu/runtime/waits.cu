/* While any stream of a device is being captured, a wait for that device fails and breaks the
 * capture, whichever thread asks; and destroying a cuBLAS handle is such a wait. So that contexts
 * stay independent, captures and waits announce themselves here. CUDA's rule spans the process,
 * and so must this state. */
#include <atomic>
#include <cublas_v2.h>
#include <sched.h>
#include <stdlib.h>

#include "spgpu/gpu/runtime/queue.cuh"

namespace
{

/* A cuBLAS handle that the end of a capture is to destroy. */
struct deferred_handle {
    deferred_handle *next;
    cublasHandle_t handle;
    unsigned long long context_id;
};

struct activity {
    std::atomic<int> captures, waits;
    std::atomic<deferred_handle *> deferred;
};

activity &activity_of(const tvk_device *device)
{
    constexpr int DEVICES = 64;
    static activity activities[DEVICES];
    return activities[device->number % DEVICES];
}

/* Calls wait(), and keeps captures from beginning meanwhile. False if one has begun already. */
template <class Wait> bool wait_unless_capturing(const tvk_device *device, Wait wait)
{
    activity &now = activity_of(device);
    ++now.waits;
    const bool may_wait = now.captures == 0;
    if (may_wait)
        wait();
    --now.waits;
    return may_wait;
}

/* These are the waits that a capture allows. The first covers all blocking streams. The second
 * covers the rest on every driver so far, though CUDA does not promise it. */
tv_status wait_beside_capture()
{
    TVK_CUDA(cudaStreamSynchronize(cudaStreamLegacy));
    void *memory = nullptr;
    TVK_CUDA(cudaMalloc(&memory, 1));
    TVK_CUDA(cudaFree(memory));
    return TV_OK;
}

} // namespace

tv_status tvk_wait_for_device(tvk_device *device)
{
    TVI_TRY(tvk_await_messages(device));
    cudaError_t error = cudaSuccess;
    if (!wait_unless_capturing(device, [&] { error = cudaDeviceSynchronize(); }))
        return wait_beside_capture();
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, "cudaDeviceSynchronize");
}

void tvk_destroy_cublas(const tvk_device *device, cublasHandle_t handle)
{
    if (!handle || wait_unless_capturing(device, [&] { (void)cublasDestroy(handle); }))
        return;
    deferred_handle *added = (deferred_handle *)tvi_allocate(1, sizeof *added);
    if (!added)
        return;
    std::atomic<deferred_handle *> &first = activity_of(device).deferred;
    *added = {first, handle, device->context_id};
    while (!first.compare_exchange_weak(added->next, added))
        continue;
}

void tvk_announce_capture(const tvk_device *device)
{
    activity &now = activity_of(device);
    ++now.captures;
    while (now.waits > 0)
        sched_yield();
}

/* A handle of another CUDA context is left to that context, which may be gone. */
void tvk_retract_capture(const tvk_device *device)
{
    activity &now = activity_of(device);
    --now.captures;
    const tvk_device_scope scope(device);
    for (deferred_handle *left = now.deferred.exchange(nullptr); left;) {
        deferred_handle *const next = left->next;
        if (scope.entered() && left->context_id == device->context_id)
            tvk_destroy_cublas(device, left->handle);
        free(left);
        left = next;
    }
}
