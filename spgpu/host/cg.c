/* Rows are cut into pieces by their number alone, so the sums do not depend on the threads. */
#include "spgpu/formulas/cg.h"

#include "spgpu/host/binned.h"
#include "spgpu/host/host.h"

/* Independent sums within a piece: enough to fill the vector units and hide their latency. */
enum { LANES = 32 };

enum { MIN_PIECE_ROWS = 4096, MAX_PIECES = 256, BINNED_ROWS = 512 };

#define TVK_TEMPLATE "spgpu/host/cg_template.h"
#include "spgpu/formulas/each_type.h"

static int64_t piece_count(const tvk_cg_task *task)
{
    return tvk_min(tvk_divide_up(task->rows, MIN_PIECE_ROWS), MAX_PIECES);
}

static int64_t piece_start(const tvk_cg_task *task, int64_t piece)
{
    const int64_t groups = tvk_divide_up(task->rows, LANES);
    return tvk_min(groups * piece / piece_count(task) * LANES, task->rows);
}

static void update_plain_residual(const tvk_cg_task *task, int64_t j)
{
    static tvk_partial (*const residual_piece[])(const tvk_cg_task *, int64_t, int64_t, int64_t) = {
        TVK_FLOATING_INSTANCES(residual_piece)};
    const int64_t pieces = piece_count(task);
    tvk_partial sums[MAX_PIECES], total = {{0}};
#pragma omp parallel for if (task->rows >= TVK_PARALLEL_ELEMENTS)
    for (int64_t k = 0; k < pieces; ++k)
        sums[k] =
            residual_piece[task->type](task, j, piece_start(task, k), piece_start(task, k + 1));
    for (int64_t k = 0; k < pieces; ++k)
        total = tvk_merge(TVK_DOT, total, sums[k]);
    tvk_cg_step_length(&task->pass.columns[j]);
    tvk_cg_deliver_residual(&task->pass.columns[j], &task->pass, total.word[0], total.word[1]);
}

static void update_binned_residual(const tvk_cg_task *task, int64_t j)
{
    static void (*const binned_piece[])(const tvk_cg_task *, int64_t, int64_t, int64_t,
                                        tvk_binned *) = {TVK_FLOATING_INSTANCES(binned_piece)};
    const int64_t pieces = piece_count(task);
    tvk_binned sums[MAX_PIECES][2], totals[2] = {{0}};
#pragma omp parallel for if (task->rows >= TVK_PARALLEL_ELEMENTS)
    for (int64_t k = 0; k < pieces; ++k)
        binned_piece[task->type](task, j, piece_start(task, k), piece_start(task, k + 1), sums[k]);
    for (int64_t k = 0; k < 2 * pieces; ++k)
        tvk_binned_merge(&totals[k % 2], sums[k / 2][k % 2]);
    tvk_cg_step_length(&task->pass.columns[j]);
    tvk_cg_deliver_binned_residual(&task->pass.columns[j], &task->pass, totals);
}

static void update_residuals(const void *untyped)
{
    const tvk_cg_task *task = untyped;
    for (int64_t j = 0; j < task->columns; ++j)
        if (tvk_cg_is_active(&task->pass.columns[j]))
            (task->pass.binned ? update_binned_residual : update_plain_residual)(task, j);
        else
            tvk_cg_step_length(&task->pass.columns[j]);
}

static void update_directions(const void *untyped)
{
    static void (*const direction_piece[])(const tvk_cg_task *, int64_t, int64_t,
                                           int64_t) = {TVK_FLOATING_INSTANCES(direction_piece)};
    const tvk_cg_task *task = untyped;
    const int64_t pieces = piece_count(task);
    for (int64_t j = 0; j < task->columns; ++j) {
        if (!tvk_cg_moves(&task->pass.columns[j]))
            continue;
#pragma omp parallel for if (task->rows >= TVK_PARALLEL_ELEMENTS)
        for (int64_t k = 0; k < pieces; ++k)
            direction_piece[task->type](task, j, piece_start(task, k), piece_start(task, k + 1));
    }
}

typedef struct dot_task {
    tvk_cg_task vectors;
    tvk_cg_dot purpose;
} dot_task;

static void take_dots(const void *untyped)
{
    const tvk_cg_task *task = &((const dot_task *)untyped)->vectors;
    const tvk_cg_dot purpose = ((const dot_task *)untyped)->purpose;
    for (int64_t j = 0; j < task->columns; ++j) {
        tvk_cg_column *c = &task->pass.columns[j];
        const tvk_reduce_task dot = {TVK_DOT,
                                     task->type,
                                     tvk_cg_is_active(c) ? task->rows : 0,
                                     1,
                                     tvk_host_from(task->type, task->p, 0, j),
                                     tvk_host_from(task->type, task->q, 0, j),
                                     task->pass.binned};
        tvk_partial plain = {{0}};
        tvk_binned binned[TVK_MAX_BINNED_PARTS];
        (void)tvk_host_reduce_ops.run(&tvk_host_direct_queue, &dot,
                                      dot.binned ? (void *)binned : &plain); /* cannot fail there */
        if (dot.binned)
            tvk_cg_deliver_binned_dot(c, purpose, task->pass.complete, binned);
        else
            tvk_cg_deliver_dot(c, purpose, task->pass.complete, plain.word[0]);
    }
}

static tv_status update_residual(tvk_queue *queue, const tvk_cg_task *task)
{
    return tvk_host_submit(queue, update_residuals, task, sizeof *task);
}

static tv_status update_direction(tvk_queue *queue, const tvk_cg_task *task)
{
    return tvk_host_submit(queue, update_directions, task, sizeof *task);
}

static tv_status dot(tvk_queue *queue, const tvk_cg_task *task, tvk_cg_dot purpose)
{
    const dot_task whole = {*task, purpose};
    return tvk_host_submit(queue, take_dots, &whole, sizeof whole);
}

const tvk_cg_ops tvk_host_cg_ops = {
    .update_residual = update_residual, .update_direction = update_direction, .dot = dot};
