/* CBLAS takes its sizes as int, so a larger product is done in blocks that it can describe. It has
 * no geam, which is a loop of our own. */
#include "spgpu/ops/dense.h"

#include <cblas.h>
#include <limits.h>
#include <stdlib.h>

#include "spgpu/host/host.h"

enum { MAX_BLOCK = 1 << 30, TILE = 32 };

static const enum CBLAS_TRANSPOSE cblas_op[] = {
    [TVK_OP_N] = CblasNoTrans, [TVK_OP_T] = CblasTrans, [TVK_OP_C] = CblasConjTrans};

/* How far apart, in elements, the rows and the columns of op(matrix) are. */
typedef struct strides {
    int64_t row, column;
} strides;

static strides strides_of(tvk_columns matrix, tvk_op op)
{
    return op == TVK_OP_N ? (strides){1, matrix.pitch} : (strides){matrix.pitch, 1};
}

/* The extent of a block along an index that two operands share. A CBLAS may hold the distance
 * between a block's ends in an int, and count a complex element as two; so that stays under
 * MAX_BLOCK. A larger stride allows only blocks that never take it. */
static int64_t block_extent(int64_t stride, int64_t other_stride)
{
    const int64_t widest = tvk_max(llabs(stride), llabs(other_stride));
    return tvk_divide_up(MAX_BLOCK, tvk_max(widest, 1));
}

static int block_pitch(tvk_columns operand)
{
    return llabs(operand.pitch) > INT_MAX ? MAX_BLOCK : (int)operand.pitch;
}

static int block_length(int64_t first, int64_t extent, int64_t total)
{
    return (int)tvk_min(extent, total - first);
}

/* Where `count` elements from `first` on lie within a BLAS vector of `total`. */
static int64_t vector_offset(int64_t first, int64_t count, int64_t total, int64_t increment)
{
    return (increment < 0 ? first + count - total : first) * increment;
}

#define TVK_TEMPLATE "spgpu/host/dense_template.h"
#include "spgpu/formulas/each_type.h"

void tvk_host_gemm_by_blas(const tvk_gemm_task *task)
{
    static void (*const by_blas[])(const tvk_gemm_task *) = {TVK_FLOATING_INSTANCES(gemm)};
    by_blas[task->type](task);
}

static void gemm_now(const void *task)
{
    if (tvk_host_blas_fits())
        tvk_host_gemm_by_blas(task);
    else
        tvk_host_gemm_by_loops(task);
}

static tv_status gemm(tvk_queue *queue, const tvk_gemm_task *task)
{
    return tvk_host_submit(queue, gemm_now, task, sizeof *task);
}

static void gemv_now(const void *untyped)
{
    static void (*const by_blas[])(const tvk_gemv_task *) = {TVK_FLOATING_INSTANCES(gemv)};
    const tvk_gemv_task *task = untyped;
    if (tvk_host_blas_fits())
        by_blas[task->type](task);
    else
        tvk_host_gemv_by_loops(task);
}

static tv_status gemv(tvk_queue *queue, const tvk_gemv_task *task)
{
    return tvk_host_submit(queue, gemv_now, task, sizeof *task);
}

static void geam_tiles(const void *untyped)
{
    static void (*const geam_tile[])(const tvk_geam_task *, int64_t, int64_t, int64_t,
                                     int64_t) = {TVK_FLOATING_INSTANCES(geam_tile)};
    const tvk_geam_task *task = untyped;
    const bool transposes = task->op_a != TVK_OP_N || task->op_b != TVK_OP_N;
    const int64_t columns = transposes ? TILE : 1, rows = transposes ? TILE : TILE * TILE;
#pragma omp parallel for collapse(2) if (task->rows * task->columns >= TVK_PARALLEL_ELEMENTS)
    for (int64_t j = 0; j < task->columns; j += columns)
        for (int64_t i = 0; i < task->rows; i += rows)
            geam_tile[task->type](task, i, tvk_min(rows, task->rows - i), j,
                                  tvk_min(columns, task->columns - j));
}

static tv_status geam(tvk_queue *queue, const tvk_geam_task *task)
{
    return tvk_host_submit(queue, geam_tiles, task, sizeof *task);
}

static tv_status check_reach(tvk_device *device, const char *name, const void *address)
{
    (void)device, (void)name, (void)address;
    return TV_OK;
}

const tvk_dense_ops tvk_host_dense_ops = {
    .gemm = gemm,
    .gemv = gemv,
    .geam = geam,
    .check_reach = check_reach,
};
