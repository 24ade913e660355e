/* Dense BLAS on the four floating types. Every extent is positive, and each pitch covers the rows
 * that are stored. Operands need only the alignment of their real part. */
#ifndef SPGPU_OPS_DENSE_H
#define SPGPU_OPS_DENSE_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

/* What is done to a matrix before it is used. */
typedef enum tvk_op { TVK_OP_N, TVK_OP_T, TVK_OP_C } tvk_op;

/* C = alpha op(A) op(B) + beta C, where C is rows x columns and op(A) is rows x inner. A zero beta
 * does not read C; a zero alpha may read A and B. */
typedef struct tvk_gemm_task {
    tv_type type;
    tvk_op op_a, op_b;
    int64_t rows, columns, inner;
    tvk_scalar alpha, beta;
    tvk_columns a, b, c;
} tvk_gemm_task;

/* y = alpha op(A) x + beta y, where A is rows x columns. A vector is a row whose pitch is its BLAS
 * increment, which is not 0, and whose data is its lowest address. Zeros act as in gemm. */
typedef struct tvk_gemv_task {
    tv_type type;
    tvk_op op;
    int64_t rows, columns;
    tvk_scalar alpha, beta;
    tvk_columns a, x, y;
} tvk_gemv_task;

/* C = alpha op(A) + beta op(B), where C is rows x columns. An operand whose coefficient is zero has
 * NULL data. */
typedef struct tvk_geam_task {
    tv_type type;
    tvk_op op_a, op_b;
    int64_t rows, columns;
    tvk_scalar alpha, beta;
    tvk_columns a, b, c;
} tvk_geam_task;

/* How many elements past its lowest address a vector's first element lies. */
static inline int64_t tvk_vector_origin(int64_t count, int64_t increment)
{
    return increment < 0 ? (1 - count) * increment : 0;
}

typedef struct tvk_dense_ops {
    tv_status (*gemm)(tvk_queue *queue, const tvk_gemm_task *task);
    tv_status (*gemv)(tvk_queue *queue, const tvk_gemv_task *task);
    tv_status (*geam)(tvk_queue *queue, const tvk_geam_task *task);
    /* Refuses, by its name, a caller's pointer that the device's kernels cannot use. */
    tv_status (*check_reach)(tvk_device *device, const char *name, const void *address);
} tvk_dense_ops;

extern const tvk_dense_ops tvk_host_dense_ops, tvk_gpu_dense_ops;

TV_END_DECLARATIONS

#endif
