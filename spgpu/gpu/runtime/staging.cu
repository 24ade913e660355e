/* A context's staging memory. */
#include <stdlib.h>

#include "spgpu/gpu/runtime/transfer.cuh"

tv_status tvk_need_staging(tvk_device *device)
{
    if (!device->staging)
        device->staging = (tvk_staging *)tvi_allocate(1, sizeof *device->staging);
    return device->staging ? TV_OK : TV_ERROR_MEMORY;
}

template <int COUNT> static tv_status need_events(cudaEvent_t (&events)[COUNT])
{
    for (cudaEvent_t &event : events)
        if (!event)
            TVK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return TV_OK;
}

template <int COUNT> static void free_events(cudaEvent_t (&events)[COUNT])
{
    for (cudaEvent_t event : events)
        if (event)
            (void)cudaEventDestroy(event);
}

tv_status tvk_need_slots(tvk_device *device)
{
    TVI_TRY(tvk_need_staging(device));
    tvk_staging *staging = device->staging;
    TVI_TRY(need_events(staging->slot_done));
    if (!staging->slots)
        TVK_CUDA(cudaHostAlloc(&staging->slots, TVK_SLOTS * TVK_SLOT_BYTES, cudaHostAllocMapped));
    return TV_OK;
}

tv_status tvk_need_panels(tvk_device *device)
{
    TVI_TRY(tvk_need_staging(device));
    tvk_staging *staging = device->staging;
    TVI_TRY(need_events(staging->panel_full));
    TVI_TRY(need_events(staging->panel_done));
    if (!staging->helper)
        TVK_CUDA(cudaStreamCreateWithFlags(&staging->helper, cudaStreamNonBlocking));
    if (!staging->panels)
        TVK_CUDA(cudaMalloc(&staging->panels, TVK_PANELS * TVK_PANEL_BYTES));
    return TV_OK;
}

/* The context's queues have been waited for, and nobody can be told of a failure. */
void tvk_gpu_staging_free(tvk_device *device)
{
    tvk_staging *staging = device->staging;
    if (!staging)
        return;
    const tvk_device_scope scope(device);
    if (scope.entered()) {
        (void)cudaFreeHost(staging->slots);
        (void)cudaFree(staging->panels);
        free_events(staging->slot_done);
        free_events(staging->panel_full);
        free_events(staging->panel_done);
        if (staging->helper)
            (void)cudaStreamDestroy(staging->helper);
    }
    free(staging);
    device->staging = nullptr;
}
