/* gemm and gemv without a BLAS, for a process whose memory is capped. OpenBLAS takes a large buffer
 * for each thread that calls it, and if it cannot have one, it tries again for ever. */
#include <omp.h>
#include <string.h>

#include "base/memory_cap.h"
#include "spgpu/formulas/block.h"
#include "spgpu/host/host.h"

enum { BLAS_BUFFER_BYTES = 128 << 20, MALLOC_ARENA_BYTES = 64 << 20 };
enum { PRODUCT_ROWS = 256 };

/* Which buffers the BLAS has already cannot be known, so this asks for all that it could take: one
 * for each thread, one more for the caller of its own threads, and each thread's first malloc. */
static bool buffers_fit(int threads)
{
    return tvi_memory_fits(BLAS_BUFFER_BYTES +
                           (size_t)threads * (BLAS_BUFFER_BYTES + MALLOC_ARENA_BYTES));
}

bool tvk_host_blas_fits(void)
{
    if (!tvb_memory_is_capped())
        return true;
    if (!buffers_fit(omp_get_max_threads()))
        return false;
    /* Threads that have yet to start would take their stacks from that space. */
    int started = 0;
#pragma omp parallel reduction(+ : started)
    started = 1;
    return buffers_fit(started);
}

typedef struct operand {
    void *data; /* the first element */
    int64_t row_stride, column_stride;
    bool conjugated;
} operand;

/* C = alpha A B + beta C, where C is rows x columns. */
typedef struct product {
    tv_type type;
    int64_t rows, columns, inner;
    tvk_scalar alpha, beta;
    operand a, b, c;
} product;

#define TVK_TEMPLATE "spgpu/host/product_template.h"
#include "spgpu/formulas/each_type.h"

static void multiply(const product *p)
{
    static void (*const multiply_piece[])(const product *, int64_t,
                                          int64_t) = {TVK_FLOATING_INSTANCES(multiply_piece)};
    const bool is_large =
        (double)(p->rows * p->columns) * (double)p->inner >= TVK_PARALLEL_ELEMENTS;
#pragma omp parallel for collapse(2) if (is_large && !omp_in_parallel())
    for (int64_t first = 0; first < p->rows; first += PRODUCT_ROWS)
        for (int64_t column = 0; column < p->columns; ++column)
            multiply_piece[p->type](p, first, column);
}

static operand matrix_operand(tvk_columns matrix, tvk_op op)
{
    if (op == TVK_OP_N)
        return (operand){.data = matrix.data, .row_stride = 1, .column_stride = matrix.pitch};
    return (operand){.data = matrix.data,
                     .row_stride = matrix.pitch,
                     .column_stride = 1,
                     .conjugated = op == TVK_OP_C};
}

static operand vector_operand(tv_type type, tvk_columns vector, int64_t count)
{
    const int64_t origin = tvk_vector_origin(count, vector.pitch);
    return (operand){.data = tvk_host_from(type, vector, origin, 0).data,
                     .row_stride = vector.pitch};
}

void tvk_host_gemm_by_loops(const tvk_gemm_task *task)
{
    multiply(&(product){.type = task->type,
                        .rows = task->rows,
                        .columns = task->columns,
                        .inner = task->inner,
                        .alpha = task->alpha,
                        .beta = task->beta,
                        .a = matrix_operand(task->a, task->op_a),
                        .b = matrix_operand(task->b, task->op_b),
                        .c = matrix_operand(task->c, TVK_OP_N)});
}

void tvk_host_gemv_by_loops(const tvk_gemv_task *task)
{
    const int64_t outputs = task->op == TVK_OP_N ? task->rows : task->columns;
    const int64_t inputs = task->op == TVK_OP_N ? task->columns : task->rows;
    multiply(&(product){.type = task->type,
                        .rows = outputs,
                        .columns = 1,
                        .inner = inputs,
                        .alpha = task->alpha,
                        .beta = task->beta,
                        .a = matrix_operand(task->a, task->op),
                        .b = vector_operand(task->type, task->x, inputs),
                        .c = vector_operand(task->type, task->y, outputs)});
}
