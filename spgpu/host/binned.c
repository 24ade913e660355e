/* Binned sums merge to the same bits in any order, so each thread keeps sums of its own. */
#include "spgpu/host/binned.h"

#include "spgpu/host/host.h"

/* A batch of results takes each piece of rows in turn, which the cache holds meanwhile. */
enum { CHUNK_ROWS = 512, PIECE_ROWS = 4096, BATCH_RESULTS = 256 };

#define TVK_TEMPLATE "spgpu/host/binned_template.h"
#include "spgpu/formulas/each_type.h"

void tvk_host_bin_rows(tvk_reduction reduction, tv_type type, int64_t rows, const void *x,
                       const void *y, tvk_binned *sums)
{
    static void (*const bin_rows[])(tvk_reduction, int64_t, const void *, const void *,
                                    tvk_binned *) = {TVK_FLOATING_INSTANCES(bin_rows)};
    bin_rows[type](reduction, rows, x, y, sums);
}

static void bin_terms(const tvk_reduce_task *task, int64_t column, int64_t first, int64_t rows,
                      tvk_binned *sums)
{
    tvk_cdouble terms[TVK_TRANSFORMED_ROWS];
    for (int64_t done = 0; done < rows; done += TVK_TRANSFORMED_ROWS) {
        const int64_t count = tvk_min(TVK_TRANSFORMED_ROWS, rows - done);
        tvk_host_transform(task, column, first + done, count, terms);
        tvk_host_bin_rows(task->reduction, task->type, count, terms, terms, sums);
    }
}

static void take_piece(const tvk_fused_task *fused, int64_t result, int64_t first, tvk_binned *sums)
{
    const tvk_reduce_task *task = &fused->reduce;
    const int64_t column = result / fused->pairs, pair = result % fused->pairs;
    const int64_t rows = tvk_min(PIECE_ROWS, task->rows - first);
    if (task->transform != TVK_TRANSFORM_NONE) {
        bin_terms(task, column, first, rows, sums);
        return;
    }
    const tvk_columns x = tvk_pair_x(fused, pair, (int64_t)tv_type_size(task->type));
    tvk_host_update_rows(fused, column, first, rows);
    tvk_host_bin_rows(task->reduction, task->type, rows,
                      tvk_host_from(task->type, x, first, column).data,
                      tvk_host_from(task->type, tvk_pair_y(fused, pair), first, column).data, sums);
}

/* Adds up `count` results from `first` on, with `parts` sums each. */
static void sum_batch(const tvk_fused_task *fused, int64_t first, int64_t count, int parts,
                      tvk_binned *totals)
{
    const int64_t rows = fused->reduce.rows, pieces = tvk_divide_up(rows, PIECE_ROWS);
    const size_t bytes = (size_t)(count * parts) * sizeof *totals;
    memset(totals, 0, bytes);
#pragma omp parallel if (rows * count >= TVK_PARALLEL_ELEMENTS / 2)
    {
        tvk_binned own[BATCH_RESULTS * TVK_MAX_BINNED_PARTS];
        memset(own, 0, bytes);
#pragma omp for nowait
        for (int64_t k = 0; k < pieces * count; ++k)
            take_piece(fused, first + k % count, k / count * PIECE_ROWS, &own[k % count * parts]);
#pragma omp critical
        for (int64_t k = 0; k < count * parts; ++k)
            tvk_binned_merge(&totals[k], own[k]);
    }
}

void tvk_host_reduce_binned(const tvk_fused_task *fused, tvk_binned *totals, int64_t pitch)
{
    const tvk_reduce_task *task = &fused->reduce;
    const int parts = tvk_binned_parts(task->reduction, task->type);
    const int64_t results = task->columns * fused->pairs;
    for (int64_t first = 0; first < results; first += BATCH_RESULTS) {
        const int64_t count = tvk_min(BATCH_RESULTS, results - first);
        tvk_binned batch[BATCH_RESULTS * TVK_MAX_BINNED_PARTS];
        sum_batch(fused, first, count, parts, batch);
        for (int64_t k = 0; k < count; ++k) {
            const int64_t column = (first + k) / fused->pairs, pair = (first + k) % fused->pairs;
            if (totals)
                memcpy(&totals[(pair + column * pitch) * parts], &batch[k * parts],
                       (size_t)parts * sizeof *totals);
            else
                tvk_binned_finish(task->reduction, parts, &batch[k * parts], task->result_type,
                                  task->results.data, pair + column * task->results.pitch);
        }
    }
}
