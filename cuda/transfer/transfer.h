/* Transfers whose arguments have been checked. Shared with the sibling libraries. */
#ifndef CUDA_TRANSFER_TRANSFER_H
#define CUDA_TRANSFER_TRANSFER_H

#include "cuda/runtime/objects.h"

/* The task that moves `count` runs of `width` bytes, TVK_TO_DEVICE or TVK_TO_HOST. */
static inline tvk_transfer_task tvi_host_transfer(tvk_direction direction, int64_t width,
                                                  int64_t count, void *host, int64_t host_pitch,
                                                  void *device, int64_t device_pitch)
{
    if (direction == TVK_TO_DEVICE)
        return (tvk_transfer_task){direction, width, count, host, host_pitch, device, device_pitch};
    return (tvk_transfer_task){direction, width, count, device, device_pitch, host, host_pitch};
}

/* The same for contiguous bytes. */
static inline tvk_transfer_task tvi_bytes_transfer(tvk_direction direction, int64_t bytes,
                                                   void *host, void *device)
{
    return tvi_host_transfer(direction, bytes, 1, host, bytes, device, bytes);
}

/* Puts a transfer on the queue. Empty ones are fine. */
tv_status tvi_transfer_start(tv_queue *queue, const tvk_transfer_task *task);

/* The same, and waits for it. */
tv_status tvi_transfer(tv_queue *queue, const tvk_transfer_task *task);

#endif
