/* Copies within host memory: the host's transfers, and the GPU's packing of pageable arrays. */
#include "spgpu/ops/transfer.h"

#include <omp.h>
#include <string.h>

enum { PARALLEL_BYTES = 256 << 10, CACHE_LINE = 64 };

/* Inlined, so that a constant width becomes one load and one store. */
static inline __attribute__((always_inline)) void copy_each(tvk_transfer_task task, int64_t width)
{
    for (int64_t run = 0; run < task.count; ++run)
        memcpy((char *)task.target + run * task.target_pitch,
               (const char *)task.source + run * task.source_pitch, (size_t)width);
}

static void copy_serially(tvk_transfer_task task)
{
    if (task.width == 4)
        copy_each(task, 4);
    else if (task.width == 8)
        copy_each(task, 8);
    else if (task.width == 16)
        copy_each(task, 16);
    else
        copy_each(task, task.width);
}

/* Threads divide the runs among them or, if those are few and long, each run. */
static void copy_share(tvk_transfer_task task, int64_t thread, int64_t threads)
{
    const bool by_runs = task.count >= 8 * threads;
    int64_t *extent = by_runs ? &task.count : &task.width;
    const int64_t unit = by_runs ? 1 : CACHE_LINE;
    const int64_t share = ((*extent - 1) / (threads * unit) + 1) * unit;
    const int64_t first = thread * share, left = *extent - first;
    if (left <= 0)
        return;
    *extent = share < left ? share : left;
    task.source = (const char *)task.source + first * (by_runs ? task.source_pitch : 1);
    task.target = (char *)task.target + first * (by_runs ? task.target_pitch : 1);
    copy_serially(task);
}

void tvk_copy_runs(const tvk_transfer_task *task)
{
    const tvk_transfer_task joined = tvk_joined_runs(*task);
    if (joined.width * joined.count < PARALLEL_BYTES) {
        copy_serially(joined);
        return;
    }
#pragma omp parallel
    copy_share(joined, omp_get_thread_num(), omp_get_num_threads());
}

int tvk_copy_threads(void)
{
    return omp_get_active_level() < omp_get_max_active_levels() ? omp_get_max_threads() : 1;
}
