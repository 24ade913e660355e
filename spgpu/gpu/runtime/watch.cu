/* Waiting for messages between ranks that are kernels. Such a kernel never ends if another rank
 * fails to send, and nor would any wait of CUDA's. So the latest messages are marked with events,
 * which are polled before such a wait, and the watches look for failures meanwhile. */
#include <sched.h>

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/exchange.h"

/* Some hundreds of microseconds. */
constexpr int QUERIES_PER_LOOK = 256;

static void tell_watches(const tvk_device *device, tv_status status)
{
    for (const tvk_watch *watch = device->watches; watch; watch = watch->next)
        watch->look(watch->owner, status);
}

static tv_status status_of_watches(const tvk_device *device)
{
    for (const tvk_watch *watch = device->watches; watch; watch = watch->next)
        TVI_TRY(watch->status(watch->owner));
    return TV_OK;
}

static tv_status status_of_query(cudaError_t state)
{
    const bool is_sound = state == cudaSuccess || state == cudaErrorNotReady;
    return is_sound ? TV_OK : tvk_cuda_failure(state, "waiting for the GPU");
}

static tv_status await_mark(const tvk_device *device, cudaEvent_t mark)
{
    for (int64_t queries = 1;; ++queries) {
        const cudaError_t state = cudaEventQuery(mark);
        if (state != cudaErrorNotReady)
            return status_of_query(state);
        if (queries % QUERIES_PER_LOOK == 0) {
            tell_watches(device, TV_OK);
            sched_yield();
        }
    }
}

tv_status tvk_await_messages(tvk_device *device)
{
    if (device->pending_marks == 0)
        return TV_OK;
    for (int k = 0; k < tvk_min(device->pending_marks, TVK_MESSAGE_MARKS); ++k)
        TVI_TRY(await_mark(device, device->message_marks[k]));
    device->pending_marks = 0;
    return status_of_watches(device);
}

/* A launch blocks too, once CUDA's queue of them is full. The few marks keep it from filling. */
tv_status tvk_admit_messages(tvk_device *device)
{
    if (device->pending_marks >= TVK_MESSAGE_MARKS)
        TVI_TRY(
            await_mark(device, device->message_marks[device->pending_marks % TVK_MESSAGE_MARKS]));
    return status_of_watches(device);
}

tv_status tvk_mark_messages(tvk_device *device, cudaStream_t stream)
{
    if (!device->watches)
        return TV_OK;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    TVK_CUDA(cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone)
        return TV_OK;
    cudaEvent_t *mark = &device->message_marks[device->pending_marks % TVK_MESSAGE_MARKS];
    if (!*mark)
        TVK_CUDA(cudaEventCreateWithFlags(mark, cudaEventDisableTiming));
    TVK_CUDA(cudaEventRecord(*mark, stream));
    ++device->pending_marks;
    return TV_OK;
}

tv_status tvk_gpu_watch(tvk_device *device, tvk_watch *watch)
{
    TVI_TRY(status_of_watches(device));
    watch->next = device->watches;
    device->watches = watch;
    return TV_OK;
}

void tvk_gpu_unwatch(tvk_device *device, tvk_watch *watch)
{
    const tvk_device_scope scope(device);
    if (scope.entered())
        (void)tvk_await_messages(device);
    tvk_gpu_look(device);
    tvk_watch **link = &device->watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    device->pending_marks = 0;
    for (cudaEvent_t &mark : device->message_marks) {
        if (mark && scope.entered())
            (void)cudaEventDestroy(mark);
        mark = nullptr;
    }
}

static tv_status status_of_device(const tvk_device *device)
{
    TVK_ENTER(device);
    if (device->pending_marks == 0)
        return TV_OK;
    const int64_t latest = (device->pending_marks - 1) % TVK_MESSAGE_MARKS;
    return status_of_query(cudaEventQuery(device->message_marks[latest]));
}

void tvk_gpu_look(tvk_device *device)
{
    tell_watches(device, status_of_device(device));
}
