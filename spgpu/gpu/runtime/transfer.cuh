/* What the files of the GPU's transfers share. Callers have entered the device. */
#ifndef SPGPU_GPU_RUNTIME_TRANSFER_CUH
#define SPGPU_GPU_RUNTIME_TRANSFER_CUH

#include <algorithm>

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/transfer.h"

/* 32 MiB of pinned memory and 32 MiB of device memory a context. */
enum { TVK_SLOTS = 4, TVK_SLOT_BYTES = 8 << 20, TVK_PANELS = 2, TVK_PANEL_BYTES = 16 << 20 };

enum { TVK_REACHED = 16 };

/* Each part is made when a transfer first needs it. All queues of a context share the buffers, so
 * each has an event that marks the end of its latest use. */
struct tvk_staging {
    const void *reached[TVK_REACHED]; /* device addresses that have been checked */
    unsigned next_reached;

    char *slots; /* pinned: pageable memory travels through them */
    cudaEvent_t slot_done[TVK_SLOTS];
    int next_slot;

    char *panels; /* on the device: a matrix passes through them to be transposed */
    cudaEvent_t panel_full[TVK_PANELS], panel_done[TVK_PANELS];
    cudaStream_t helper;
};

/* Each makes sure of device->staging, and the last two of one part of it. */
tv_status tvk_need_staging(tvk_device *device);
tv_status tvk_need_slots(tvk_device *device);
tv_status tvk_need_panels(tvk_device *device);

enum class tvk_memory { pageable, partly_pinned, pinned, this_gpu, other_gpu };

enum { TVK_NO_GPU = -1 };

/* One end of a transfer. */
struct tvk_end {
    tvk_memory memory;
    char *address; /* the one that the GPU uses, if it reaches this memory */
    int gpu;       /* the number of the GPU that holds it */
};

/* `count` runs, as in a transfer task. */
struct tvk_extent {
    const void *first;
    int64_t width, count, pitch;
};

/* Finds out where both ends lie, and refuses what the direction or a recording does not allow. */
tv_status tvk_locate_ends(tvk_queue *queue, tvk_direction direction, tvk_extent source_extent,
                          tvk_extent target_extent, tvk_end *source, tvk_end *target);

/* Queues a transfer whose ends have been located. The task has their `address`es. */
tv_status tvk_move(tvk_queue *queue, const tvk_transfer_task &task, tvk_memory source,
                   tvk_memory target);

/* Entries of the back end's tables, which enter the device themselves. */
tv_status tvk_gpu_transpose(tvk_queue *queue, const tvk_transpose_task *task);
tv_status tvk_gpu_check_reach(tvk_device *device, const char *name, const void *address);

#endif
