/* On the host every direction is a plain copy, and a transpose needs no panels. */
#include "spgpu/ops/transfer.h"

#include "spgpu/formulas/element.h"
#include "spgpu/host/host.h"

/* A tile of the source and one of the target fit the first-level cache together. */
enum { TILE = 32 };

static void copy_runs(const void *task)
{
    tvk_copy_runs(task);
}

static tv_status start(tvk_queue *queue, const tvk_transfer_task *task)
{
    return tvk_host_submit(queue, copy_runs, task, sizeof *task);
}

#define TVK_TEMPLATE "spgpu/host/transfer_template.h"
#define TVK_WITH_INT32
#include "spgpu/formulas/each_type.h"

static void transpose_tiles(const void *untyped)
{
    static void (*const transpose_tile[])(const tvk_transpose_task *, int64_t,
                                          int64_t) = {TVK_ALL_INSTANCES(transpose_tile)};
    const tvk_transpose_task *task = untyped;
#pragma omp parallel for collapse(2) if (task->rows * task->columns >= TVK_PARALLEL_ELEMENTS)
    for (int64_t row = 0; row < task->rows; row += TILE)
        for (int64_t column = 0; column < task->columns; column += TILE)
            transpose_tile[task->type](task, row, column);
}

static tv_status transpose(tvk_queue *queue, const tvk_transpose_task *task)
{
    return tvk_host_submit(queue, transpose_tiles, task, sizeof *task);
}

const tvk_transfer_ops tvk_host_transfer_ops = {.start = start, .transpose = transpose};
