/* What the host's passes and sweeps share. */
#ifndef SPGPU_HOST_KRYLOV_OPS_H
#define SPGPU_HOST_KRYLOV_OPS_H

#include "spgpu/formulas/krylov/passes.h"
#include "spgpu/host/binned.h"
#include "spgpu/host/host.h"
#include "spgpu/ops/scalar.h"

enum { MIN_PIECE_ROWS = 4096, MAX_PIECES = 256, PIECE_ALIGNMENT = 32 };

/* Rows are cut into pieces by their number alone, so the sums do not depend on the threads. */
static inline int64_t piece_count(const tvk_pass_task *task)
{
    return tvk_min(tvk_divide_up(task->rows, MIN_PIECE_ROWS), MAX_PIECES);
}

static inline int64_t piece_start(const tvk_pass_task *task, int64_t piece)
{
    const int64_t groups = tvk_divide_up(task->rows, PIECE_ALIGNMENT);
    return tvk_min(groups * piece / piece_count(task) * PIECE_ALIGNMENT, task->rows);
}

/* A sum of either kind. */
typedef union any_sum {
    tvk_binned binned;
    double plain;
} any_sum;

/* Makes the stored sums of a column zero. */
static inline void clear_sums(const tvk_pass_task *task, int64_t column)
{
    const size_t bytes = task->binned ? sizeof(tvk_binned) : sizeof(double);
    memset(tvk_stored_sums(task, column), 0, (size_t)task->sum_count * bytes);
}

/* Adds to the stored sum k of a column. */
static inline void add_to_sum(const tvk_pass_task *task, int64_t column, int64_t k,
                              const any_sum *more)
{
    void *sums = tvk_stored_sums(task, column);
    if (task->binned)
        tvk_binned_merge((tvk_binned *)sums + k, more->binned);
    else
        ((double *)sums)[k] += more->plain;
}

/* The total of a power of two of plain sums, which it overwrites. */
TVK_FORMULA double fold(int count, double *sums)
{
    for (int half = count / 2; half > 0; half /= 2) {
        TVK_INDEPENDENT
        for (int i = 0; i < half; ++i)
            sums[i] += sums[half + i];
    }
    return sums[0];
}

/* Adds the real part of (x, y) to a binned sum. That is the dot of all the parts. */
static inline void bin_real_dot(tv_type type, int64_t rows, const void *x, const void *y,
                                any_sum *sum)
{
    tvk_host_bin_rows(TVK_DOT, tvk_is_single(type) ? TV_FLOAT : TV_DOUBLE,
                      rows * tvk_parts_of(type), x, y, &sum->binned);
}

tv_status tvk_host_block_step(tvk_queue *queue, const tvk_pass_task *task);
void tvk_host_sweep(const tvk_pass_task *task, int64_t column);

#endif
