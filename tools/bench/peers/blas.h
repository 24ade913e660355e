/* Matrix products by the peer's BLAS, in any floating type: cuBLAS on the GPU, or else OpenBLAS. */
#ifndef TOOLS_BENCH_PEERS_BLAS_H
#define TOOLS_BENCH_PEERS_BLAS_H

#include "tools/bench/bench.h"

/* A matrix in the device's memory, by columns. */
typedef struct panel {
    void *data;
    int rows, columns, pitch;
} panel;

/* result = left right, with left conjugated and transposed if `adjoint`. With `adds`, the product
 * is added to the result. */
typedef struct blas_product {
    const bench *b;
    tv_type type;
    bool adjoint, adds;
    panel left, right, result;
} blas_product;

panel panel_of(const tv_multivec *x);
void *panel_element(tv_type type, panel a, int64_t row, int64_t column);

void blas_by_gemm(const blas_product *p);

/* Makes one call for each column of the result. */
void blas_by_gemv(const blas_product *p);

/* Makes one call for each pair of columns: a dot if `adjoint`, or else an axpy, which must add. */
void blas_by_level_1(const blas_product *p);

/* The rest are for the GPU only. */
void blas_by_batched_gemv(const blas_product *p);

/* For complex types. It takes three real multiplications in place of four. */
void blas_by_gemm3m(const blas_product *p);

/* For the upper triangle of left^T left, in double. */
void blas_by_syrk(const blas_product *p);

/* Does `count` products in one call. `next` is the second, and the others follow at like steps. */
void blas_by_batched_gemm(const blas_product *p, const blas_product *next, int count);

#endif
