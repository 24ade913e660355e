#include "spgpu/formulas/index.h"

#include "spgpu/host/host.h"

enum { PIECE_ENTRIES = 2048 };

typedef void move_piece(const tvk_index_task *task, int64_t column, int64_t first, int64_t end);

#define TVK_TEMPLATE "spgpu/host/index_template.h"
#define TVK_WITH_INT32
#include "spgpu/formulas/each_type.h"

static void move_pieces(const tvk_index_task *task, move_piece *move, int64_t entries)
{
    const int64_t pieces = tvk_divide_up(task->count, entries);
#pragma omp parallel for collapse(2) if (task->count * task->columns >= TVK_PARALLEL_ELEMENTS)
    for (int64_t column = 0; column < task->columns; ++column)
        for (int64_t piece = 0; piece < pieces; ++piece)
            move(task, column, piece * entries, tvk_min((piece + 1) * entries, task->count));
}

static void gather_pieces(const void *untyped)
{
    static move_piece *const gather_piece[] = {TVK_ALL_INSTANCES(gather_piece)};
    const tvk_index_task *task = untyped;
    move_pieces(task, gather_piece[task->type], PIECE_ENTRIES);
}

static void scatter_pieces(const void *untyped)
{
    static move_piece *const scatter_piece[] = {TVK_ALL_INSTANCES(scatter_piece)};
    const tvk_index_task *task = untyped;
    /* Raw indices may repeat, so one thread takes a whole column of them. */
    move_pieces(task, scatter_piece[task->type], task->rows ? PIECE_ENTRIES : task->count);
}

static tv_status gather(tvk_queue *queue, const tvk_index_task *task)
{
    return tvk_host_submit(queue, gather_pieces, task, sizeof *task);
}

static tv_status scatter(tvk_queue *queue, const tvk_index_task *task)
{
    return tvk_host_submit(queue, scatter_pieces, task, sizeof *task);
}

const tvk_index_ops tvk_host_index_ops = {.gather = gather, .scatter = scatter};
