/* cuBLAS and OpenBLAS in each form that might be their fastest. Their iamax, which gives an index,
 * stands for amax, and their axpy, which does less arithmetic, for axpby. */
#include "config.h"

#include <cblas.h>

#include "tools/bench/groups/columns.h"

static const double alpha = AXPBY_ALPHA, beta = AXPBY_BETA;

typedef struct operands {
    int rows, columns, pitch;
    double *x, *y;
} operands;

static operands operands_of(const column_job *job)
{
    return (operands){(int)tv_multivec_rows(job->x), (int)tv_multivec_columns(job->x),
                      (int)tv_multivec_pitch(job->x), tv_multivec_data(job->x),
                      tv_multivec_data(job->y)};
}

static void openblas_loop(void *state)
{
    column_job *job = state;
    operands o = operands_of(job);
    for (int j = 0; j < o.columns; ++j, o.x += o.pitch, o.y += o.pitch) {
        if (job->operation == DOT)
            job->results[j] = cblas_ddot(o.rows, o.x, 1, o.y, 1);
        else if (job->operation == NRM2)
            job->results[j] = cblas_dnrm2(o.rows, o.x, 1);
        else if (job->operation == ASUM)
            job->results[j] = cblas_dasum(o.rows, o.x, 1);
        else if (job->operation == AMAX)
            job->results[j] = o.x[cblas_idamax(o.rows, o.x, 1)];
        else
            cblas_daxpby(o.rows, alpha, o.x, 1, beta, o.y, 1);
    }
}

static void openblas_axpy(void *state)
{
    const operands o = operands_of(state);
    cblas_daxpy(o.pitch * o.columns, alpha, o.x, 1, o.y, 1);
}

#ifdef HAVE_CUDA
#include <cublas_v2.h>

static void reduce_each_column(const column_job *job, double *results)
{
    operands o = operands_of(job);
    for (int j = 0; j < o.columns; ++j, o.x += o.pitch, o.y += o.pitch) {
        if (job->operation == DOT)
            BENCH_CALL(cublasDdot(job->cublas, o.rows, o.x, 1, o.y, 1, &results[j]));
        else if (job->operation == NRM2)
            BENCH_CALL(cublasDnrm2(job->cublas, o.rows, o.x, 1, &results[j]));
        else if (job->operation == ASUM)
            BENCH_CALL(cublasDasum(job->cublas, o.rows, o.x, 1, &results[j]));
        else
            BENCH_CALL(cublasIdamax(job->cublas, o.rows, o.x, 1, (int *)&results[j]));
    }
}

static void fetch_results(const column_job *job)
{
    const size_t bytes = (size_t)tv_multivec_columns(job->x) * sizeof(double);
    BENCH_CALL(cudaMemcpyAsync(job->pinned_results, job->device_results, bytes,
                               cudaMemcpyDeviceToHost, job->stream));
    BENCH_CALL(cudaStreamSynchronize(job->stream));
}

static void cublas_host_results(void *state)
{
    column_job *job = state;
    reduce_each_column(job, job->results);
}

static void cublas_device_results(void *state)
{
    const column_job *job = state;
    BENCH_CALL(cublasSetPointerMode(job->cublas, CUBLAS_POINTER_MODE_DEVICE));
    reduce_each_column(job, job->device_results);
    BENCH_CALL(cublasSetPointerMode(job->cublas, CUBLAS_POINTER_MODE_HOST));
    fetch_results(job);
}

static void cublas_batched_gemv(void *state)
{
    const column_job *job = state;
    const operands o = operands_of(job);
    const double one = 1, zero = 0;
    BENCH_CALL(cublasDgemvStridedBatched(job->cublas, CUBLAS_OP_T, o.rows, 1, &one, o.x, o.pitch,
                                         o.pitch, o.y, 1, o.pitch, &zero, job->device_results, 1, 1,
                                         o.columns));
    fetch_results(job);
}

static void cublas_geam(void *state)
{
    const column_job *job = state;
    const operands o = operands_of(job);
    BENCH_CALL(cublasDgeam(job->cublas, CUBLAS_OP_N, CUBLAS_OP_N, o.rows, o.columns, &alpha, o.x,
                           o.pitch, &beta, o.y, o.pitch, o.y, o.pitch));
}

static void cublas_axpy(void *state)
{
    const column_job *job = state;
    const operands o = operands_of(job);
    BENCH_CALL(cublasDaxpy(job->cublas, o.pitch * o.columns, &alpha, o.x, 1, o.y, 1));
}

static int cublas_peers(column_job *job, contender peers[MAX_PEERS])
{
    if (job->operation == AXPBY) {
        peers[0] = (contender){"cuBLAS geam", cublas_geam, job};
        peers[1] = (contender){"cuBLAS axpy", cublas_axpy, job};
        return 2;
    }
    peers[0] = (contender){"cuBLAS with host results", cublas_host_results, job};
    peers[1] = (contender){"cuBLAS with device results", cublas_device_results, job};
    peers[2] = (contender){"cuBLAS batched gemv", cublas_batched_gemv, job};
    return job->operation == DOT ? 3 : 2;
}
#endif

int column_peers(const bench *b, column_job *job, contender peers[MAX_PEERS])
{
#ifdef HAVE_CUDA
    if (b->on_gpu)
        return cublas_peers(job, peers);
#endif
    (void)b;
    peers[0] = (contender){"OpenBLAS", openblas_loop, job};
    peers[1] = (contender){"OpenBLAS axpy", openblas_axpy, job};
    return job->operation == AXPBY ? 2 : 1;
}
