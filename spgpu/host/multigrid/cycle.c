/* The passes of multigrid's cycle. A slice's lanes are the lanes of the vector units. */
#include "spgpu/formulas/multigrid/cycle.h"

#include "spgpu/host/multigrid/ops.h"

enum { LANES = TVK_LEVEL_LANES, SHARE_SLICES = 64, SHARE_ROWS = 4096 };

#define TVK_TEMPLATE "spgpu/host/multigrid/cycle_template.h"
#include "spgpu/formulas/each_type.h"

static void find_all_exponents(const void *untyped)
{
    static uint32_t (*const exponent_of_rows[])(const tvk_cycle_entry_task *, int64_t, int64_t,
                                                int64_t) = {
        TVK_FLOATING_INSTANCES(exponent_of_rows)};
    const tvk_cycle_entry_task *task = untyped;
    for (int64_t j = 0; j < task->columns; ++j) {
        int64_t highest = task->exponents[j];
#pragma omp parallel for reduction(max : highest) if (task->rows >= TVK_PARALLEL_ELEMENTS)
        for (int64_t first = 0; first < task->rows; first += SHARE_ROWS)
            highest =
                tvk_max(highest, exponent_of_rows[task->type](
                                     task, j, first, tvk_min(first + SHARE_ROWS, task->rows)));
        task->exponents[j] = (int32_t)highest;
    }
}

static void enter_all(const void *untyped)
{
    static void (*const enter_rows[])(const tvk_cycle_entry_task *, int64_t, int64_t,
                                      int64_t) = {TVK_FLOATING_INSTANCES(enter_rows)};
    const tvk_cycle_entry_task *task = untyped;
#pragma omp parallel for if (task->rows >= TVK_PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < task->rows; first += SHARE_ROWS)
        for (int64_t j = 0; j < task->columns; ++j)
            enter_rows[task->type](task, j, first, tvk_min(first + SHARE_ROWS, task->rows));
}

static void pass_all(const void *untyped)
{
    static void (*const pass_slices[])(const tvk_level_task *, int64_t, int64_t,
                                       int64_t) = {TVK_FLOATING_INSTANCES(pass_slices)};
    const tvk_level_task *task = untyped;
    const int64_t slices = tvk_level_slices(task->m.rows, task->m.lane_bits);
#pragma omp parallel for if (slices > (int64_t)4 * SHARE_SLICES)
    for (int64_t first = 0; first < slices; first += SHARE_SLICES)
        for (int64_t j = 0; j < task->columns; ++j)
            pass_slices[task->type](task, j, first, tvk_min(first + SHARE_SLICES, slices));
}

static tv_status find_exponents(tvk_queue *queue, const tvk_cycle_entry_task *task)
{
    return tvk_host_submit(queue, find_all_exponents, task, sizeof *task);
}

static tv_status enter_cycle(tvk_queue *queue, const tvk_cycle_entry_task *task)
{
    return tvk_host_submit(queue, enter_all, task, sizeof *task);
}

static tv_status level_pass(tvk_queue *queue, const tvk_level_task *task)
{
    return tvk_host_submit(queue, pass_all, task, sizeof *task);
}

const tvk_multigrid_ops tvk_host_multigrid_ops = {.multiply_matrices = tvk_host_multiply_matrices,
                                                  .find_exponents = find_exponents,
                                                  .enter_cycle = enter_cycle,
                                                  .level_pass = level_pass};
