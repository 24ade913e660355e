/* A column is cut into pieces by its length alone and their partials are merged in order, so the
 * result does not depend on the number of threads or on the instruction set. */
#include "spgpu/host/binned.h"
#include "spgpu/host/host.h"

/* Independent sums within a piece: enough to fill the vector units and hide their latency. */
enum { LANES = 32 };

enum { GATHERED_ROWS = 512 };

enum { MIN_PIECE_ROWS = 8192, MAX_PIECES = 256, BATCH_PARTIALS = MAX_PIECES * TVK_MAX_PAIRS };

#define TVK_TEMPLATE "spgpu/host/reduce_template.h"
#include "spgpu/formulas/each_type.h"

void tvk_host_update_rows(const tvk_fused_task *task, int64_t column, int64_t first, int64_t rows)
{
    if (!task->updates)
        return;
    const tvk_map_task axpby = {TVK_MAP_AXPBY, task->reduce.type,
                                .coefs = {task->alpha, task->beta},
                                .operands = {task->source, task->reduce.y}};
    tvk_host_map_rows(&axpby, column, first, rows);
}

static int64_t piece_count(int64_t rows)
{
    return tvk_min(rows / MIN_PIECE_ROWS + 1, MAX_PIECES);
}

/* All that a task does to one piece, while the piece is in the cache. */
static void take_piece(const tvk_fused_task *task, int64_t column, int64_t first, int64_t rows,
                       tvk_partial *partials)
{
    static tvk_partial (*const reduce_piece[])(const tvk_reduce_task *, int64_t, int64_t,
                                               int64_t) = {TVK_FLOATING_INSTANCES(reduce_piece)};
    tvk_reduce_task pair = task->reduce;
    tvk_host_update_rows(task, column, first, rows);
    for (int p = 0; p < task->pairs; ++p) {
        pair.x = task->x[p];
        pair.y = task->y[p];
        partials[p] = reduce_piece[pair.type](&pair, column, first, rows);
    }
}

/* Gives the partials to `totals` or, if that is NULL, their values to the task's results. */
static void reduce_plain(const tvk_fused_task *fused, tvk_partial *totals, int64_t pitch)
{
    const tvk_reduce_task *task = &fused->reduce;
    const int64_t pairs = fused->pairs;
    const int64_t pieces = piece_count(task->rows);
    const int64_t piece_rows = tvk_divide_up(task->rows, pieces * LANES) * LANES;
    const int64_t batch_columns = BATCH_PARTIALS / (pieces * pairs);

    for (int64_t batch = 0; batch < task->columns; batch += batch_columns) {
        const int64_t columns = tvk_min(batch_columns, task->columns - batch);
        tvk_partial partials[BATCH_PARTIALS];
#pragma omp parallel for if (task->rows * columns >= TVK_PARALLEL_ELEMENTS)
        for (int64_t k = 0; k < columns * pieces; ++k) {
            const int64_t first = tvk_min(k % pieces * piece_rows, task->rows);
            take_piece(fused, batch + k / pieces, first, tvk_min(piece_rows, task->rows - first),
                       &partials[k * pairs]);
        }
        for (int64_t k = 0; k < columns * pairs; ++k) {
            const int64_t j = k / pairs, p = k % pairs;
            tvk_partial total = {{0}};
            for (int64_t piece = j * pieces; piece < (j + 1) * pieces; ++piece)
                total = tvk_merge(task->reduction, total, partials[piece * pairs + p]);
            if (totals)
                totals[p + (batch + j) * pitch] = total;
            else
                tvk_finish(task->reduction, total, task->result_type, task->results.data,
                           p + (batch + j) * task->results.pitch);
        }
    }
}

static void reduce_columns(const tvk_fused_task *task, void *totals, int64_t pitch)
{
    if (task->reduce.binned)
        tvk_host_reduce_binned(task, totals, pitch);
    else
        reduce_plain(task, totals, pitch);
}

static void reduce_to_results(const void *task)
{
    reduce_columns(task, NULL, 0);
}

static tv_status fused(tvk_queue *queue, const tvk_fused_task *task, void *partials, int64_t pitch)
{
    if (!partials)
        return tvk_host_submit(queue, reduce_to_results, task, sizeof *task);
    reduce_columns(task, partials, pitch);
    return TV_OK;
}

static tv_status run(tvk_queue *queue, const tvk_reduce_task *task, void *partials)
{
    const tvk_fused_task one_pair = {*task, .pairs = 1, .x = {task->x}, .y = {task->y}};
    return fused(queue, &one_pair, partials, 1);
}

static tv_status strided(tvk_queue *queue, const tvk_strided_task *task, void *partial)
{
    static void (*const strided_piece[])(const tvk_strided_task *, int64_t, int64_t, tvk_partial *,
                                         tvk_binned *) = {TVK_FLOATING_INSTANCES(strided_piece)};
    (void)queue;
    const tvk_reduce_task *dot = &task->dot;
    const int64_t pieces = piece_count(dot->rows);
    const int64_t length = tvk_divide_up(dot->rows, pieces);
    const int parts = tvk_binned_parts(TVK_DOT, dot->type);
    memset(partial, 0, dot->binned ? (size_t)parts * sizeof(tvk_binned) : sizeof(tvk_partial));
#pragma omp parallel for ordered schedule(static, 1) if (dot->rows >= TVK_PARALLEL_ELEMENTS)
    for (int64_t k = 0; k < pieces; ++k) {
        tvk_partial plain = {{0}};
        tvk_binned binned[TVK_MAX_BINNED_PARTS] = {{0}};
        strided_piece[dot->type](task, k * length, tvk_min((k + 1) * length, dot->rows), &plain,
                                 binned);
#pragma omp ordered
        if (dot->binned)
            for (int part = 0; part < parts; ++part)
                tvk_binned_merge((tvk_binned *)partial + part, binned[part]);
        else
            *(tvk_partial *)partial = tvk_merge(TVK_DOT, *(tvk_partial *)partial, plain);
    }
    return TV_OK;
}

const tvk_reduce_ops tvk_host_reduce_ops = {.run = run, .fused = fused, .strided = strided};
