#include "config.h"

#include <cblas.h>

#include "tools/bench/groups/blocks.h"

#ifdef HAVE_CUDA
#include <cublas_v2.h>
#include <cusolverDn.h>
#endif

/* c = a^H b if `across`, else c += a b. A complex number begins with a real one of its precision.
 */
static void gemm(const bench *b, bool across, tv_multivec *left, tv_multivec *right,
                 tv_multivec *result)
{
    const tv_type type = tv_multivec_type(left);
    const int m = (int)tv_multivec_rows(result), n = (int)tv_multivec_columns(result),
              k = (int)tv_multivec_rows(right);
    const int lda = (int)tv_multivec_pitch(left), ldb = (int)tv_multivec_pitch(right),
              ldc = (int)tv_multivec_pitch(result);
    const void *x = tv_multivec_data(left), *y = tv_multivec_data(right);
    void *z = tv_multivec_data(result);
    _Alignas(16) const float singles[2][4] = {{1}, {(float)!across}};
    _Alignas(16) const double doubles[2][2] = {{1}, {!across}};
    const bool single = tv_type_real(type) == TV_FLOAT;
    const void *alpha = single ? (const void *)singles[0] : doubles[0];
    const void *beta = single ? (const void *)singles[1] : doubles[1];
#ifdef HAVE_CUDA
    if (b->on_gpu) {
        void *handle = NULL;
        BENCH_TV(tv_queue_cublas(tv_context_queue(b->context), &handle));
        const cublasOperation_t op = across ? CUBLAS_OP_C : CUBLAS_OP_N, plain = CUBLAS_OP_N;
        if (type == TV_FLOAT)
            BENCH_CALL(
                cublasSgemm(handle, op, plain, m, n, k, alpha, x, lda, y, ldb, beta, z, ldc));
        else if (type == TV_DOUBLE)
            BENCH_CALL(
                cublasDgemm(handle, op, plain, m, n, k, alpha, x, lda, y, ldb, beta, z, ldc));
        else if (type == TV_CFLOAT)
            BENCH_CALL(
                cublasCgemm(handle, op, plain, m, n, k, alpha, x, lda, y, ldb, beta, z, ldc));
        else
            BENCH_CALL(
                cublasZgemm(handle, op, plain, m, n, k, alpha, x, lda, y, ldb, beta, z, ldc));
        return;
    }
#endif
    (void)b;
    const enum CBLAS_ORDER order = CblasColMajor;
    const enum CBLAS_TRANSPOSE op = across ? CblasConjTrans : CblasNoTrans, plain = CblasNoTrans;
    if (type == TV_FLOAT)
        cblas_sgemm(order, op, plain, m, n, k, 1, x, lda, y, ldb, singles[1][0], z, ldc);
    else if (type == TV_DOUBLE)
        cblas_dgemm(order, op, plain, m, n, k, 1, x, lda, y, ldb, doubles[1][0], z, ldc);
    else
        (single ? cblas_cgemm : cblas_zgemm)(order, op, plain, m, n, k, alpha, x, lda, y, ldb, beta,
                                             z, ldc);
}

static void gram_by_gemm(void *state)
{
    const block_job *job = state;
    gemm(job->b, true, job->x, job->y, job->g);
}

static void update_by_gemm(void *state)
{
    const block_job *job = state;
    gemm(job->b, false, job->x, job->c, job->y);
}

contender gram_peer(block_job *job)
{
    return (contender){job->b->on_gpu ? "cuBLAS gemm" : "OpenBLAS gemm", gram_by_gemm, job};
}

contender update_peer(block_job *job)
{
    return (contender){gram_peer(job).name, update_by_gemm, job};
}

#ifdef HAVE_CUDA
typedef struct householder {
    const block_job *job;
    cusolverDnHandle_t handle;
    int rows, columns, pitch, work_size;
    double *a, *tau, *work;
    int *info;
} householder;

static void factor_by_householder(void *state)
{
    const householder *h = state;
    BENCH_TV(tv_copy(h->job->x, h->job->y));
    BENCH_CALL(cusolverDnDgeqrf(h->handle, h->rows, h->columns, h->a, h->pitch, h->tau, h->work,
                                h->work_size, h->info));
    BENCH_CALL(cusolverDnDorgqr(h->handle, h->rows, h->columns, h->columns, h->a, h->pitch, h->tau,
                                h->work, h->work_size, h->info));
}
#endif

contender time_householder(const block_job *job)
{
    contender peer = {"cuSOLVER geqrf and orgqr"};
#ifdef HAVE_CUDA
    const bench *b = job->b;
    householder h = {job,
                     .rows = (int)tv_multivec_rows(job->y),
                     .columns = (int)tv_multivec_columns(job->y),
                     .pitch = (int)tv_multivec_pitch(job->y),
                     .a = tv_multivec_data(job->y),
                     .tau = tv_multivec_data(job->g),
                     .info = tv_multivec_data(job->dots)};
    int factor_size = 0, expand_size = 0;
    BENCH_CALL(cusolverDnCreate(&h.handle));
    BENCH_CALL(cusolverDnSetStream(h.handle, tv_queue_stream(tv_context_queue(b->context))));
    BENCH_CALL(
        cusolverDnDgeqrf_bufferSize(h.handle, h.rows, h.columns, h.a, h.pitch, &factor_size));
    BENCH_CALL(cusolverDnDorgqr_bufferSize(h.handle, h.rows, h.columns, h.columns, h.a, h.pitch,
                                           h.tau, &expand_size));
    h.work_size = factor_size > expand_size ? factor_size : expand_size;
    tv_multivec *work = bench_random(b, TV_DOUBLE, h.work_size, 1);
    h.work = tv_multivec_data(work);
    peer.microseconds = bench_time(b, factor_by_householder, &h);
    tv_multivec_free(work);
    BENCH_CALL(cusolverDnDestroy(h.handle));
#endif
    (void)job;
    return peer;
}
