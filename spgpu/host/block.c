/* Tall and skinny products from CBLAS's gemm, on chunks of rows that stay in the cache. The threads
 * share out the rows, which a BLAS does not do for a Gram matrix. */
#include "spgpu/ops/block.h"

#include <omp.h>
#include <string.h>

#include "spgpu/formulas/block.h"
#include "spgpu/formulas/reduce.h"
#include "spgpu/host/host.h"
#include "spgpu/ops/dense.h"
#include "spgpu/ops/scalar.h"

/* A Gram matrix is made in square panels, so that the sums fit on the threads' stacks. */
enum { PANEL = 64, CHUNK_BYTES = 1 << 17, WIDEST_CHUNKED_UPDATE = 8 };

/* A Gram matrix alone reads its rows once, so its chunks need not fit the cache. */
enum { GRAM_CHUNK_ROWS = 1 << 14 };

enum { ORDERED_ROWS = 256 };

#define TVK_TEMPLATE "spgpu/host/block_ordered_template.h"
#include "spgpu/formulas/each_type.h"

typedef union chunk_buffer {
    float as_float[CHUNK_BYTES / sizeof(float)];
    double as_double[CHUNK_BYTES / sizeof(double)];
} chunk_buffer;

typedef struct panel {
    int64_t i, j, rows, columns;
} panel;

static int64_t chunk_rows(const tvk_block_task *task)
{
    const int64_t widest = tvk_max(task->x_columns, task->y_columns);
    const int64_t rows = CHUNK_BYTES / (widest * (int64_t)tv_type_size(task->type));
    return tvk_max(rows, task->updates ? 1 : GRAM_CHUNK_ROWS);
}

typedef void multiplier(const tvk_gemm_task *task);

static void update_chunk(const tvk_block_task *task, multiplier *multiply, int64_t first,
                         int64_t rows, chunk_buffer *buffer)
{
    static void (*const update_in_order[])(const tvk_block_task *, int64_t, tvk_columns,
                                           tvk_columns) = {TVK_FLOATING_INSTANCES(update_in_order)};
    const tvk_columns y = tvk_host_from(task->type, task->y, first, 0);
    tvk_columns x = tvk_host_from(task->type, task->x, first, 0);
    if (task->x.data == task->y.data) {
        const size_t bytes = (size_t)rows * tv_type_size(task->type);
        for (int64_t j = 0; j < task->x_columns; ++j)
            memcpy((char *)buffer + (size_t)j * bytes, tvk_host_from(task->type, x, 0, j).data,
                   bytes);
        x = (tvk_columns){buffer, rows};
    }
    if (task->ordered)
        update_in_order[task->type](task, rows, x, y);
    else
        multiply(&(tvk_gemm_task){task->type, TVK_OP_N, TVK_OP_N, rows, task->y_columns,
                                  task->x_columns, task->alpha, task->beta, x, task->c, y});
}

static void sum_chunk(const tvk_block_task *task, multiplier *multiply, panel p, int64_t first,
                      int64_t rows, chunk_buffer *buffer, double *sums)
{
    const tv_type type = task->type;
    const tvk_columns left = task->gram == TVK_GRAM_XY ? task->x : task->y;
    multiply(&(tvk_gemm_task){type,
                              TVK_OP_C,
                              TVK_OP_N,
                              p.rows,
                              p.columns,
                              rows,
                              tvk_scalar_one(type),
                              {{0}},
                              tvk_host_from(type, left, first, p.i),
                              tvk_host_from(type, task->y, first, p.j),
                              {buffer, p.rows}});
    const bool single = tvk_is_single(type);
    for (int64_t w = 0, words = p.rows * p.columns * tvk_parts_of(type); w < words; ++w)
        sums[w] += single ? buffer->as_float[w] : buffer->as_double[w];
}

/* One pass: the update if asked, and one panel's sums, which an empty panel has none of. Each
 * thread takes one piece, and the pieces are added in order. */
static void pass(const tvk_block_task *task, multiplier *multiply, bool updates, panel p,
                 double *totals)
{
    const int64_t chunk = chunk_rows(task), words = p.rows * p.columns * tvk_parts_of(task->type);
    const int64_t piece = tvk_divide_up(task->rows, omp_get_max_threads() * chunk) * chunk;
#pragma omp parallel for ordered schedule(static, 1) if (task->rows > chunk)
    for (int64_t start = 0; start < task->rows; start += piece) {
        chunk_buffer buffer;
        double sums[2 * PANEL * PANEL];
        memset(sums, 0, (size_t)words * sizeof *sums);
        for (int64_t first = start; first < tvk_min(start + piece, task->rows); first += chunk) {
            const int64_t rows = tvk_min(chunk, task->rows - first);
            if (updates)
                update_chunk(task, multiply, first, rows, &buffer);
            if (words > 0)
                sum_chunk(task, multiply, p, first, rows, &buffer, sums);
        }
#pragma omp ordered
        for (int64_t w = 0; w < words; ++w)
            totals[w] += sums[w];
    }
}

static void deliver(const tvk_block_task *task, panel p, const double *totals,
                    tvk_partial *partials)
{
    const int64_t parts = tvk_parts_of(task->type);
    const tv_type in_double = parts == 2 ? TV_CDOUBLE : TV_DOUBLE;
    const tv_type g_type = task->g_in_double ? in_double : task->type;
    for (int64_t k = 0; k < p.rows * p.columns; ++k) {
        const int64_t i = p.i + k % p.rows, j = p.j + k / p.rows;
        const tvk_partial sum = {{totals[k * parts], parts == 2 ? totals[2 * k + 1] : 0}};
        if (partials)
            partials[i + j * tvk_gram_rows(task)] = sum;
        else
            tvk_finish(TVK_DOT, sum, g_type, task->g.data, i + j * task->g.pitch);
    }
}

static void run_now(const tvk_block_task *task, tvk_partial *partials)
{
    multiplier *multiply = tvk_host_blas_fits() ? tvk_host_gemm_by_blas : tvk_host_gemm_by_loops;
    if (task->gram == TVK_NO_GRAM) {
        /* A wide product is bound by arithmetic, and the BLAS's own blocking is the better. */
        if (!task->ordered && task->x_columns > WIDEST_CHUNKED_UPDATE &&
            task->x.data != task->y.data)
            update_chunk(task, multiply, 0, task->rows, NULL);
        else
            pass(task, multiply, true, (panel){0}, NULL);
        return;
    }
    const int64_t rows = tvk_gram_rows(task);
    for (int64_t j = 0; j < task->y_columns; j += PANEL) {
        for (int64_t i = 0; i < rows; i += PANEL) {
            const panel p = {i, j, tvk_min(PANEL, rows - i), tvk_min(PANEL, task->y_columns - j)};
            double totals[2 * PANEL * PANEL];
            memset(totals, 0, (size_t)(2 * p.rows * p.columns) * sizeof *totals);
            pass(task, multiply, task->updates && i == 0 && j == 0, p, totals);
            deliver(task, p, totals, partials);
        }
    }
}

static void run_to_device(const void *task)
{
    run_now(task, NULL);
}

static tv_status run(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials)
{
    if (!partials)
        return tvk_host_submit(queue, run_to_device, task, sizeof *task);
    run_now(task, partials);
    return TV_OK;
}

const tvk_block_ops tvk_host_block_ops = {.run = run};
