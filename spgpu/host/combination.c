/* Linear combinations. The sums of a piece stay in the cache while its terms are added. */
#include "spgpu/host/host.h"

enum { PIECE_ROWS = 1024 };

/* These stand for an operand that must not be read. */
static const tvk_cdouble zeros[PIECE_ROWS];

#define TVK_TEMPLATE "spgpu/host/combination_template.h"
#include "spgpu/formulas/each_type.h"

static void take_piece(const void *untyped, int64_t k)
{
    static void (*const combine_piece[])(const tvk_combination_task *, int64_t, int64_t,
                                         int64_t) = {TVK_FLOATING_INSTANCES(combine_piece)};
    const tvk_combination_task *task = untyped;
    const int64_t pieces = tvk_divide_up(task->rows, PIECE_ROWS), first = k % pieces * PIECE_ROWS;
    combine_piece[task->type](task, k / pieces, first, tvk_min(PIECE_ROWS, task->rows - first));
}

static void combine_pieces(const void *untyped)
{
    const tvk_combination_task *task = untyped;
    tvk_host_for_pieces(task->columns * tvk_divide_up(task->rows, PIECE_ROWS),
                        task->rows * task->columns, take_piece, task);
}

tv_status tvk_host_combine(tvk_queue *queue, const tvk_combination_task *task)
{
    return tvk_host_submit(queue, combine_pieces, task, sizeof *task);
}
