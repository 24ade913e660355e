#include "spgpu/formulas/map.h"

#include "spgpu/host/host.h"

/* Rows per unit of work. An operand that must not be read is replaced by this many zeros, which
 * keeps branches out of the loop. Never written; not const, so that it takes no room on disk. */
enum { PIECE_ROWS = 8192 };
static tvk_cdouble zeros[PIECE_ROWS];

#define TVK_TEMPLATE "spgpu/host/map_template.h"
#define TVK_WITH_INT32
#include "spgpu/formulas/each_type.h"

void tvk_host_map_rows(const tvk_map_task *task, int64_t column, int64_t first, int64_t rows)
{
    static void (*const map_piece[])(const tvk_map_task *, int64_t, int64_t,
                                     int64_t) = {TVK_ALL_INSTANCES(map_piece)};
    for (int64_t done = 0; done < rows; done += PIECE_ROWS)
        map_piece[task->type](task, column, first + done, tvk_min(PIECE_ROWS, rows - done));
}

static void take_piece(const void *untyped, int64_t k)
{
    const tvk_map_task *task = untyped;
    const int64_t pieces = tvk_divide_up(task->rows, PIECE_ROWS), first = k % pieces * PIECE_ROWS;
    tvk_host_map_rows(task, k / pieces, first, tvk_min(PIECE_ROWS, task->rows - first));
}

static void map_pieces(const void *untyped)
{
    const tvk_map_task *task = untyped;
    tvk_host_for_pieces(task->columns * tvk_divide_up(task->rows, PIECE_ROWS),
                        task->rows * task->columns, take_piece, task);
}

static tv_status run(tvk_queue *queue, const tvk_map_task *task)
{
    return tvk_host_submit(queue, map_pieces, task, sizeof *task);
}

const tvk_map_ops tvk_host_map_ops = {.run = run, .combine = tvk_host_combine};
