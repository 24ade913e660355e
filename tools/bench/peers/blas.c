#include "config.h"

#include "tools/bench/peers/blas.h"

#include <cblas.h>

/* A real coefficient is the first half of a complex one. */
static const void *coefficient(tv_type type, bool is_one)
{
    static _Alignas(16) const float singles[2][4] = {{0}, {1}};
    static _Alignas(16) const double doubles[2][2] = {{0}, {1}};
    return tv_type_real(type) == TV_FLOAT ? (const void *)singles[is_one] : doubles[is_one];
}

panel panel_of(const tv_multivec *x)
{
    return (panel){tv_multivec_data(x), (int)tv_multivec_rows(x), (int)tv_multivec_columns(x),
                   (int)tv_multivec_pitch(x)};
}

void *panel_element(tv_type type, panel a, int64_t row, int64_t column)
{
    return (char *)a.data + (row + column * a.pitch) * (int64_t)tv_type_size(type);
}

#ifdef HAVE_CUDA
#include "tools/bench/peers/gpu.h"

/* Calls the routine for p's type. */
#define TYPED(routine, ...)                                                                        \
    (p->type == TV_FLOAT    ? PEER_CALL(cublasS##routine(__VA_ARGS__))                             \
     : p->type == TV_DOUBLE ? PEER_CALL(cublasD##routine(__VA_ARGS__))                             \
     : p->type == TV_CFLOAT ? PEER_CALL(cublasC##routine(__VA_ARGS__))                             \
                            : PEER_CALL(cublasZ##routine(__VA_ARGS__)))

#define GEMM_OF(p)                                                                                 \
    cublas_with_host_scalars((p)->b->gpu), operation_of(p), CUBLAS_OP_N, (p)->result.rows,         \
        (p)->result.columns, (p)->right.rows, coefficient((p)->type, true), (p)->left.data,        \
        (p)->left.pitch, (p)->right.data, (p)->right.pitch, coefficient((p)->type, (p)->adds),     \
        (p)->result.data, (p)->result.pitch

static cublasOperation_t operation_of(const blas_product *p)
{
    if (!p->adjoint)
        return CUBLAS_OP_N;
    return p->type == tv_type_real(p->type) ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static void gpu_gemv(const blas_product *p, const void *x, void *y)
{
    TYPED(gemv, cublas_with_host_scalars(p->b->gpu), operation_of(p), p->left.rows, p->left.columns,
          coefficient(p->type, true), p->left.data, p->left.pitch, x, 1,
          coefficient(p->type, p->adds), y, 1);
}

static void gpu_level_1(const blas_product *p, const void *x, const void *right, void *result)
{
    cublasHandle_t cublas = cublas_with_device_scalars(p->b->gpu);
    const int n = p->left.rows;
    if (!p->adjoint)
        TYPED(axpy, cublas, n, right, x, 1, result, 1);
    else if (p->type == TV_FLOAT)
        PEER_CALL(cublasSdot(cublas, n, x, 1, right, 1, result));
    else if (p->type == TV_DOUBLE)
        PEER_CALL(cublasDdot(cublas, n, x, 1, right, 1, result));
    else if (p->type == TV_CFLOAT)
        PEER_CALL(cublasCdotc(cublas, n, x, 1, right, 1, result));
    else
        PEER_CALL(cublasZdotc(cublas, n, x, 1, right, 1, result));
}

void blas_by_batched_gemv(const blas_product *p)
{
    TYPED(gemvStridedBatched, cublas_with_host_scalars(p->b->gpu), operation_of(p), p->left.rows,
          p->left.columns, coefficient(p->type, true), p->left.data, p->left.pitch, 0,
          p->right.data, 1, p->right.pitch, coefficient(p->type, p->adds), p->result.data, 1,
          p->result.pitch, p->result.columns);
}

void blas_by_gemm3m(const blas_product *p)
{
    if (p->type == TV_CFLOAT)
        PEER_CALL(cublasCgemm3m(GEMM_OF(p)));
    else
        PEER_CALL(cublasZgemm3m(GEMM_OF(p)));
}

void blas_by_syrk(const blas_product *p)
{
    PEER_CALL(cublasDsyrk(cublas_with_host_scalars(p->b->gpu), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T,
                          p->left.columns, p->left.rows, coefficient(p->type, true), p->left.data,
                          p->left.pitch, coefficient(p->type, p->adds), p->result.data,
                          p->result.pitch));
}

static long long elements_between(tv_type type, panel first, panel second)
{
    return ((char *)second.data - (char *)first.data) / (long long)tv_type_size(type);
}

void blas_by_batched_gemm(const blas_product *p, const blas_product *next, int count)
{
    const long long left_step = elements_between(p->type, p->left, next->left);
    const long long right_step = elements_between(p->type, p->right, next->right);
    const long long result_step = elements_between(p->type, p->result, next->result);
    TYPED(gemmStridedBatched, cublas_with_host_scalars(p->b->gpu), operation_of(p), CUBLAS_OP_N,
          p->result.rows, p->result.columns, p->right.rows, coefficient(p->type, true),
          p->left.data, p->left.pitch, left_step, p->right.data, p->right.pitch, right_step,
          coefficient(p->type, p->adds), p->result.data, p->result.pitch, result_step, count);
}
#endif

static enum CBLAS_TRANSPOSE transpose_of(const blas_product *p)
{
    return p->adjoint ? CblasConjTrans : CblasNoTrans;
}

void blas_by_gemm(const blas_product *p)
{
#ifdef HAVE_CUDA
    if (p->b->on_gpu) {
        TYPED(gemm, GEMM_OF(p));
        return;
    }
#endif
    const panel a = p->left, b = p->right, c = p->result;
    if (p->type == TV_FLOAT)
        cblas_sgemm(CblasColMajor, transpose_of(p), CblasNoTrans, c.rows, c.columns, b.rows, 1,
                    a.data, a.pitch, b.data, b.pitch, p->adds, c.data, c.pitch);
    else if (p->type == TV_DOUBLE)
        cblas_dgemm(CblasColMajor, transpose_of(p), CblasNoTrans, c.rows, c.columns, b.rows, 1,
                    a.data, a.pitch, b.data, b.pitch, p->adds, c.data, c.pitch);
    else
        (p->type == TV_CFLOAT ? cblas_cgemm : cblas_zgemm)(
            CblasColMajor, transpose_of(p), CblasNoTrans, c.rows, c.columns, b.rows,
            coefficient(p->type, true), a.data, a.pitch, b.data, b.pitch,
            coefficient(p->type, p->adds), c.data, c.pitch);
}

static void gemv(const blas_product *p, const void *x, void *y)
{
#ifdef HAVE_CUDA
    if (p->b->on_gpu) {
        gpu_gemv(p, x, y);
        return;
    }
#endif
    const panel a = p->left;
    if (p->type == TV_FLOAT)
        cblas_sgemv(CblasColMajor, transpose_of(p), a.rows, a.columns, 1, a.data, a.pitch, x, 1,
                    p->adds, y, 1);
    else if (p->type == TV_DOUBLE)
        cblas_dgemv(CblasColMajor, transpose_of(p), a.rows, a.columns, 1, a.data, a.pitch, x, 1,
                    p->adds, y, 1);
    else
        (p->type == TV_CFLOAT ? cblas_cgemv : cblas_zgemv)(
            CblasColMajor, transpose_of(p), a.rows, a.columns, coefficient(p->type, true), a.data,
            a.pitch, x, 1, coefficient(p->type, p->adds), y, 1);
}

void blas_by_gemv(const blas_product *p)
{
    for (int j = 0; j < p->result.columns; ++j)
        gemv(p, panel_element(p->type, p->right, 0, j), panel_element(p->type, p->result, 0, j));
}

static void host_dot(tv_type type, int n, const void *x, const void *y, void *result)
{
    if (type == TV_FLOAT)
        *(float *)result = cblas_sdot(n, x, 1, y, 1);
    else if (type == TV_DOUBLE)
        *(double *)result = cblas_ddot(n, x, 1, y, 1);
    else
        (type == TV_CFLOAT ? cblas_cdotc_sub : cblas_zdotc_sub)(n, x, 1, y, 1, result);
}

static void host_axpy(tv_type type, int n, const void *x, const void *alpha, void *y)
{
    if (type == TV_FLOAT)
        cblas_saxpy(n, *(const float *)alpha, x, 1, y, 1);
    else if (type == TV_DOUBLE)
        cblas_daxpy(n, *(const double *)alpha, x, 1, y, 1);
    else
        (type == TV_CFLOAT ? cblas_caxpy : cblas_zaxpy)(n, alpha, x, 1, y, 1);
}

/* Takes column i of the left with column j of the right. */
static void level_1(const blas_product *p, int i, int j)
{
    const void *x = panel_element(p->type, p->left, 0, i);
    const void *right = panel_element(p->type, p->right, p->adjoint ? 0 : i, j);
    void *result = panel_element(p->type, p->result, p->adjoint ? i : 0, j);
#ifdef HAVE_CUDA
    if (p->b->on_gpu) {
        gpu_level_1(p, x, right, result);
        return;
    }
#endif
    (p->adjoint ? host_dot : host_axpy)(p->type, p->left.rows, x, right, result);
}

void blas_by_level_1(const blas_product *p)
{
    for (int j = 0; j < p->result.columns; ++j)
        for (int i = 0; i < p->left.columns; ++i)
            level_1(p, i, j);
}
