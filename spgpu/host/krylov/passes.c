/* The passes over rows, and the scalar steps. */
#include "spgpu/host/krylov/ops.h"

/* Rows are taken this many at a time. Each has a plain sum of its own, which fills the vector
 * units; or it leaves its terms to be binned. */
enum { CHUNK_ROWS = 128 };

/* Before a loop over operands or sums, which must be gone before the loop over rows is vectorised.
 */
#define UNROLL_ALL _Pragma("GCC unroll 16")

#define TVK_TEMPLATE "spgpu/host/krylov/passes_template.h"
#include "spgpu/formulas/each_type.h"

static void pass_over_rows(const tvk_pass_task *task, int64_t column)
{
    static void (*const take_piece[])(const tvk_pass_task *, const tvk_factors *, int64_t, int64_t,
                                      any_sum *) = {TVK_FLOATING_INSTANCES(take_piece)};
    const tvk_factors factors = tvk_pass_factors(task->pass, tvk_head_of(task, column));
    const int64_t pieces = factors.takes_part ? piece_count(task) : 0;
    any_sum sums[MAX_PIECES][TVK_MAX_PASS_SUMS];
#pragma omp parallel for if (task->rows >= TVK_PARALLEL_ELEMENTS)
    for (int64_t piece = 0; piece < pieces; ++piece)
        take_piece[task->type](task, &factors, column, piece, sums[piece]);
    clear_sums(task, column);
    for (int64_t piece = 0; piece < pieces; ++piece)
        for (int k = 0; k < task->sum_count; ++k)
            add_to_sum(task, column, k, &sums[piece][k]);
}

static void take_steps(const void *untyped)
{
    const tvk_pass_task *task = untyped;
    for (int64_t column = 0; column < task->columns; ++column)
        tvk_step_from_stored_sums(task, column);
}

static void take_pass(const void *untyped)
{
    const tvk_pass_task *task = untyped;
    for (int64_t column = 0; column < task->columns; ++column)
        (tvk_is_sweep(task->pass) ? tvk_host_sweep : pass_over_rows)(task, column);
    if (task->delivery == TVK_TAKE_STEP)
        take_steps(task);
}

static tv_status pass(tvk_queue *queue, const tvk_pass_task *task)
{
    return tvk_host_submit(queue, take_pass, task, sizeof *task);
}

static tv_status step(tvk_queue *queue, const tvk_pass_task *task)
{
    if (task->pass == TVK_BLOCK_CG_STEP)
        return tvk_host_block_step(queue, task);
    return tvk_host_submit(queue, take_steps, task, sizeof *task);
}

const tvk_krylov_ops tvk_host_krylov_ops = {.pass = pass, .step = step};
