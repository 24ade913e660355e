/* What PSBLAS's matrix formats do behind our back: launch on currentStream and on the legacy
 * stream, write v_, and call CUDA and cuBLAS with what we gave them. */
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "test/cuda/psblas/support.h"
#include "test/support/gpu.h"

enum { N = 1000 };

static struct MultiVectDevice *zeros(void)
{
    void *x = NULL;
    assert_done(FallocMultiVecDevice(&x, 1, N, SPGPU_TYPE_DOUBLE));
    assert_done(setscalMultiVecDeviceDouble(0, 1, N, 1, x));
    return x;
}

static void assert_all(void *x, double expected)
{
    double sum = 0;
    assert_done(asumMultiVecDeviceDouble(&sum, N, x));
    assert_exactly(sum, N * expected);
}

static void check_results_are_fresh(cudaStream_t foreign)
{
    struct MultiVectDevice *x = zeros(), *y = zeros();
    static double host[N];
    void *alias = NULL;
    vector idx = vector_of_indices(1, (const int[]){N});
    assert_done(registerMappedDouble(host, &alias, N, 0));

    slow_fill(foreign, x->v_, N, 1);
    assert_all(x, 1);

    slow_fill(foreign, x->v_, N, 2);
    assert_done(readMultiVecDeviceDouble(x, host));
    assert_exactly(host[N - 1], 2);

    slow_fill(foreign, x->v_, N, 3);
    assert_done(writeMultiVecDeviceDouble(x, host));
    host[N - 1] = -7;
    assert_all(x, 2);

    slow_fill(foreign, x->v_, N, 4);
    assert_done(axpbyMultiVecDeviceDouble(N, 2, x, 0, y));
    assert_int_equal(cudaMemsetAsync(x->v_, 0, sizeof host, foreign), cudaSuccess);
    assert_all(y, 8);
    assert_all(x, 0);

    slow_fill(foreign, x->v_, N, 5);
    assert_done(igathMultiVecDeviceDoubleVecIdx(x, 0, 1, 1, idx.x, 1, alias, 1));
    assert_silent(cudaSync());
    assert_exactly(host[0], 5);

    /* The pool hands x's memory out again while the kernel has yet to write it. */
    slow_fill(foreign, x->v_, N, 6);
    assert_silent(freeMultiVecDevice(x));
    x = zeros();
    assert_silent(cudaSync());
    assert_all(x, 0);

    assert_done(unregisterMapped(host));
    freeMultiVecDevice(x), freeMultiVecDevice(y), vector_free(&idx);
}

static void results_are_fresh_behind_foreign_kernels(const fixture *f)
{
    spgpuHandle_t h = start(f);
    unsigned flags = cudaStreamNonBlocking;
    assert_int_equal(cudaStreamGetFlags(h->currentStream, &flags), cudaSuccess);
    assert_int_equal(flags, cudaStreamDefault);
    check_results_are_fresh(h->currentStream);
    check_results_are_fresh(NULL);
}

static void work_follows_a_change_of_stream(const fixture *f)
{
    spgpuHandle_t h = start(f);
    struct MultiVectDevice *x = zeros();
    cudaStream_t stream = NULL;
    assert_silent(spgpuStreamCreate(h, &stream));
    slow_fill(h->currentStream, x->v_, N, 1);
    assert_silent(spgpuSetStream(h, stream));
    assert_ptr_equal(h->currentStream, stream);
    assert_ptr_equal(spgpuGetStream(h), stream);
    assert_all(x, 1);
    check_results_are_fresh(stream);
    check_results_are_fresh(NULL);
    assert_silent(psb_gpuSetStream(NULL));
    assert_ptr_equal(psb_gpuGetStream(), h->defaultStream);

    void (*volatile as_fortran_calls_it)(spgpuHandle_t, cudaStream_t) =
        (void (*)(spgpuHandle_t, cudaStream_t))(void (*)(void))psb_cudaSetStream;
    assert_silent(as_fortran_calls_it(h, stream));
    assert_ptr_equal(psb_cudaGetStream(), stream);
    assert_silent(spgpuStreamDestroy(stream));
    assert_ptr_equal(h->currentStream, h->defaultStream);
    assert_all(x, 1);
    freeMultiVecDevice(x);
}

static void a_caller_may_destroy_its_stream_before_closing(const fixture *f)
{
    start(f);
    cudaStream_t stream = foreign_stream_create(1);
    assert_silent(psb_cudaSetStream(stream));
    check_results_are_fresh(stream);
    foreign_stream_free(stream);
    assert_silent(gpuClose());
    check_results_are_fresh(psb_cudaGetStream());
}

static void cuda_sync_waits_for_every_stream(const fixture *f)
{
    start(f);
    struct MultiVectDevice *x = zeros();
    assert_all(x, 0);
    cudaStream_t stream = foreign_stream_create(1);
    slow_fill(stream, x->v_, N, 1);
    assert_silent(cudaSync());
    assert_all(x, 1);
    foreign_stream_free(stream);
    freeMultiVecDevice(x);
}

static void cublas_runs_on_the_legacy_stream(const fixture *f)
{
    spgpuHandle_t h = start(f);
    struct MultiVectDevice *x = zeros();
    cublasHandle_t cublas = psb_cudaGetCublasHandle();
    cudaStream_t stream = h->currentStream;
    double sum = 0;
    assert_int_equal(cublasGetStream(cublas, &stream), CUBLAS_STATUS_SUCCESS);
    assert_null(stream);
    slow_fill(h->currentStream, x->v_, N, 1);
    assert_int_equal(cublasDasum(cublas, N, x->v_, 1, &sum), CUBLAS_STATUS_SUCCESS);
    assert_exactly(sum, N);
    freeMultiVecDevice(x);
}

static void remote_buffers_may_go_to_cuda_free(const fixture *f)
{
    start(f);
    for (int round = 0; round < 3; ++round) {
        void *buffer = NULL;
        assert_done(allocRemoteBuffer(&buffer, 100));
        assert_int_equal(cudaFree(buffer), cudaSuccess);
    }
}

/* Asking the pool itself leaves out what other processes take from the device meanwhile. */
static cudaMemPool_t pool_of(const struct MultiVectDevice *x)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    assert_non_null(driver);
    __typeof__(cuPointerGetAttribute) *get = dlsym(driver, "cuPointerGetAttribute");
    cudaMemPool_t pool = NULL;
    assert_int_equal(get(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, (CUdeviceptr)x->v_), 0);
    assert_int_equal(dlclose(driver), 0);
    return pool;
}

static uint64_t pool_mebibytes(cudaMemPool_t pool, enum cudaMemPoolAttr which)
{
    uint64_t bytes = 0;
    assert_silent(cudaSync());
    assert_int_equal(cudaMemPoolGetAttribute(pool, which, &bytes), cudaSuccess);
    return bytes >> 20;
}

static void the_pool_keeps_memory_up_to_its_bound(const fixture *f)
{
    enum { VECTORS = 24, VECTOR_MEBIBYTES = 128 };
    need_memory(f, (int64_t)VECTORS * VECTOR_MEBIBYTES << 20);
    start(f);
    void *vectors[VECTORS];
    for (int k = 0; k < VECTORS; ++k)
        assert_done(FallocMultiVecDevice(&vectors[k], VECTOR_MEBIBYTES, 1 << 17, TV_DOUBLE));
    cudaMemPool_t pool = pool_of(vectors[0]);
    assert_true(pool_mebibytes(pool, cudaMemPoolAttrUsedMemCurrent) >= VECTORS * VECTOR_MEBIBYTES);
    for (int k = 0; k < VECTORS; ++k)
        freeMultiVecDevice(vectors[k]);
    assert_in_range(pool_mebibytes(pool, cudaMemPoolAttrReservedMemCurrent), VECTOR_MEBIBYTES,
                    2048);
}

static void a_vector_freed_after_a_reset_gives_its_memory_back(const fixture *f)
{
    start(f);
    void *large = NULL;
    struct MultiVectDevice *keeps_the_pool = zeros();
    assert_done(FallocMultiVecDevice(&large, 64, 1 << 17, SPGPU_TYPE_DOUBLE));
    cudaMemPool_t pool = pool_of(large);
    assert_silent(cudaReset());
    assert_silent(freeMultiVecDevice(large));
    assert_int_equal(pool_mebibytes(pool, cudaMemPoolAttrUsedMemCurrent), 0);
    assert_silent(freeMultiVecDevice(keeps_the_pool));
    assert_int_equal(take_cuda_error(), 0);
}

int main(void)
{
    static const test_case cases[] = {
        CASE(results_are_fresh_behind_foreign_kernels, ON_GPU, DOUBLE_ONLY),
        CASE(work_follows_a_change_of_stream, ON_GPU, DOUBLE_ONLY),
        CASE(cuda_sync_waits_for_every_stream, ON_GPU, DOUBLE_ONLY),
        CASE(cublas_runs_on_the_legacy_stream, ON_GPU, DOUBLE_ONLY),
        CASE(remote_buffers_may_go_to_cuda_free, ON_GPU, DOUBLE_ONLY),
        CASE(the_pool_keeps_memory_up_to_its_bound, ON_GPU, DOUBLE_ONLY),
        CASE(a_vector_freed_after_a_reset_gives_its_memory_back, ON_GPU, DOUBLE_ONLY),
        CASE(a_caller_may_destroy_its_stream_before_closing, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
