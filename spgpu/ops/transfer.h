/* Moving bytes to, from and within a device. Sources and targets do not overlap. Only a back end
 * can tell what kind of memory lies behind a pointer, so it refuses the kinds that it cannot use.
 */
#ifndef SPGPU_OPS_TRANSFER_H
#define SPGPU_OPS_TRANSFER_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

typedef enum tvk_direction { TVK_TO_DEVICE, TVK_TO_HOST, TVK_ON_DEVICE } tvk_direction;

/* `count` runs of `width` bytes. The pointers are those of the first run, and the pitches are in
 * bytes too. The source's pitch may be zero or negative. */
typedef struct tvk_transfer_task {
    tvk_direction direction;
    int64_t width, count;
    const void *source;
    int64_t source_pitch;
    void *target;
    int64_t target_pitch;
    bool wait; /* for the queue, afterwards; a call of its own would slow a small transfer */
} tvk_transfer_task;

/* The same transfer, as a single run if its runs adjoin on both sides. */
static inline tvk_transfer_task tvk_joined_runs(tvk_transfer_task task)
{
    if (task.count == 1 || (task.source_pitch == task.width && task.target_pitch == task.width)) {
        task.width *= task.count;
        task.count = 1;
        task.source_pitch = task.target_pitch = task.width;
    }
    return task;
}

/* The source is rows x columns. `panel_columns` counts columns of whichever is on the host. */
typedef struct tvk_transpose_task {
    tvk_direction direction;
    tv_type type;
    bool conjugate; /* only for complex types */
    int64_t rows, columns;
    tvk_columns source, target;
    int64_t panel_columns;
} tvk_transpose_task;

typedef struct tvk_transfer_ops {
    tv_status (*start)(tvk_queue *queue, const tvk_transfer_task *task);
    tv_status (*transpose)(tvk_queue *queue, const tvk_transpose_task *task);
} tvk_transfer_ops;

extern const tvk_transfer_ops tvk_host_transfer_ops, tvk_gpu_transfer_ops;

/* Does a transfer within host memory at once, on several threads if it is large. */
void tvk_copy_runs(const tvk_transfer_task *task);

/* How many threads that would have, called from here. */
int tvk_copy_threads(void);

TV_END_DECLARATIONS

#endif
