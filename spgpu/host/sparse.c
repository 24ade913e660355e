/* Slices are dealt into shares by their number alone, so a dot does not depend on the threads. */
#include "spgpu/formulas/sparse.h"

#include "spgpu/formulas/reduce.h"
#include "spgpu/host/host.h"

enum { LANES = TVK_SLICE_LANES };

/* Each slice serves this many columns while it is in the cache. */
enum { BLOCK_COLUMNS = 8 };

enum { MIN_SHARE_SLICES = 32, MAX_SHARES = 256 };

/* A panel's sums lie on the stack, and stay in a core's own cache. The number of workers is fixed
 * for the same reason as the shares. */
enum { PANEL_SUM_BYTES = 64 << 10, PANEL_WORKERS = 16 };

TVK_FORMULA uint32_t offset_at(const void *offsets, int bytes, int64_t slot, int lane)
{
    if (bytes == 0)
        return (uint32_t)lane;
    return bytes == 2 ? ((const uint16_t *)offsets)[slot * LANES + lane]
                      : ((const uint32_t *)offsets)[slot * LANES + lane];
}

#define TVK_TEMPLATE "spgpu/host/sparse_template.h"
#include "spgpu/formulas/each_type.h"

static void multiply_block(const tvk_sparse_task *task, int64_t first_column, int columns)
{
    static void (*const multiply_share[])(const tvk_sparse_task *, int64_t, int64_t, int64_t, int,
                                          double *) = {TVK_FLOATING_INSTANCES(multiply_share)};
    const int64_t items = task->panels ? task->panels : task->slices;
    const int64_t shares =
        tvk_min(task->panels ? items : tvk_divide_up(items, MIN_SHARE_SLICES), MAX_SHARES);
    double dots[MAX_SHARES][BLOCK_COLUMNS];
#pragma omp parallel for schedule(dynamic) if (shares * columns >= 4)
    for (int64_t share = 0; share < shares; ++share)
        multiply_share[task->type](task, items * share / shares, items * (share + 1) / shares,
                                   first_column, columns, dots[share]);

    for (int j = 0; task->kind == TVK_PRODUCT_WITH_DOT && j < columns; ++j) {
        double dot = 0;
        for (int64_t share = 0; share < shares; ++share)
            dot += dots[share][j];
        tvk_deliver_dot(&task->dot, first_column + j, dot);
    }
}

static void multiply_blocks(const void *untyped)
{
    const tvk_sparse_task *task = untyped;
    const int width = task->a.scattered ? 1 : BLOCK_COLUMNS;
    for (int64_t first = 0; first < task->columns; first += width)
        multiply_block(task, first, (int)tvk_min(width, task->columns - first));
}

static tv_status multiply(tvk_queue *queue, const tvk_sparse_task *task)
{
    return tvk_host_submit(queue, multiply_blocks, task, sizeof *task);
}

static tv_status panel_limits(const tvk_device *device, tvk_panel_limits *limits)
{
    (void)device;
    *limits = (tvk_panel_limits){PANEL_WORKERS, PANEL_SUM_BYTES};
    return TV_OK;
}

const tvk_sparse_ops tvk_host_sparse_ops = {.multiply = multiply, .panel_limits = panel_limits};
