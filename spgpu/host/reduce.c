/* A column is cut into pieces by its length alone and their partials are merged in order, so the
 * result does not depend on the number of threads or on the instruction set. */
#include "spgpu/host/binned.h"
#include "spgpu/host/host.h"

/* Independent sums within a piece: enough to fill the vector units and hide their latency. */
enum { LANES = 32 };

enum { GATHERED_ROWS = 512 };

enum { MIN_PIECE_ROWS = 8192, MAX_PIECES = 256, BATCH_PARTIALS = MAX_PIECES * TVK_MAX_PAIRS };

/* By halves, since a chain of LANES additions would take as long as some hundred rows do. */
TVK_FORMULA double merge_lanes(tvk_reduction reduction, double lanes[LANES])
{
    TVK_UNROLL
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; ++lane)
            lanes[lane] = tvk_merge_word(reduction, lanes[lane], lanes[lane + half]);
    return lanes[0];
}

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
    return tvk_min(tvk_max(rows / MIN_PIECE_ROWS, 1), MAX_PIECES);
}

static tvk_partial reduce_rows(const tvk_reduce_task *task, int64_t column, int64_t first,
                               int64_t rows)
{
    static tvk_partial (*const reduce_piece[])(const tvk_reduce_task *, int64_t, int64_t,
                                               int64_t) = {TVK_FLOATING_INSTANCES(reduce_piece)};
    return reduce_piece[task->type](task, column, first, rows);
}

static tvk_partial reduce_terms(const tvk_reduce_task *task, int64_t column, int64_t first,
                                int64_t rows)
{
    tvk_cdouble terms[TVK_TRANSFORMED_ROWS];
    const tvk_reduce_task of_terms = {task->reduction, task->type, .x = {terms}, .y = {terms}};
    tvk_partial total = {{0}};
    for (int64_t done = 0; done < rows; done += TVK_TRANSFORMED_ROWS) {
        const int64_t count = tvk_min(TVK_TRANSFORMED_ROWS, rows - done);
        tvk_host_transform(task, column, first + done, count, terms);
        total = tvk_merge(task->reduction, total, reduce_rows(&of_terms, 0, 0, count));
    }
    return total;
}

/* Some columns of a task, whose partials are kept until they are merged. */
typedef struct column_batch {
    const tvk_fused_task *task;
    int64_t first_column, pieces, piece_rows;
    tvk_partial *partials;
} column_batch;

/* All that a task does to one piece, while the piece is in the cache. */
static void take_piece(const void *untyped, int64_t k)
{
    const column_batch *batch = untyped;
    const tvk_fused_task *task = batch->task;
    tvk_reduce_task pair = task->reduce;
    const int64_t column = batch->first_column + k / batch->pieces;
    const int64_t first = tvk_min(k % batch->pieces * batch->piece_rows, pair.rows);
    const int64_t rows = tvk_min(batch->piece_rows, pair.rows - first);
    tvk_host_update_rows(task, column, first, rows);
    for (int p = 0; p < task->pairs; ++p) {
        pair.x = task->x[p];
        pair.y = task->y[p];
        batch->partials[k * task->pairs + p] = pair.transform == TVK_TRANSFORM_NONE
                                                   ? reduce_rows(&pair, column, first, rows)
                                                   : reduce_terms(&pair, column, first, rows);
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
        const column_batch work = {fused, batch, pieces, piece_rows, partials};
        tvk_host_for_pieces(columns * pieces, columns * task->rows, take_piece, &work);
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

static void reduce_to_results(const void *untyped)
{
    const tvk_fused_task *task = untyped;
    const tvk_columns results = task->reduce.results;
    reduce_columns(task, task->reduce.keeps_partials ? results.data : NULL, results.pitch);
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
