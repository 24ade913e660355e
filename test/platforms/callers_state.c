/* A program's own CUDA context, as OpenACC and OpenMP make one, and its settings of cuBLAS. */
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include "test/platforms/support.h"

static void *driver_function(const char *name)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    assert_non_null(function);
    return function;
}

#define DRIVER(function) ((__typeof__(function) *)driver_function(#function))

/* It becomes the thread's current one. CUDA 13's header no longer declares this form. */
static CUcontext create_cuda_context(void)
{
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_function("cuCtxCreate_v2");
    CUcontext context = NULL;
    assert_int_equal(create(&context, 0, 0), CUDA_SUCCESS);
    return context;
}

static void destroy_cuda_context(CUcontext context)
{
    assert_int_equal(DRIVER(cuCtxDestroy_v2)(context), CUDA_SUCCESS);
}

static CUcontext current_cuda_context(void)
{
    CUcontext context = NULL;
    assert_int_equal(DRIVER(cuCtxGetCurrent)(&context), CUDA_SUCCESS);
    return context;
}

static bool primary_context_exists(void)
{
    unsigned flags = 0;
    int active = 0;
    assert_int_equal(DRIVER(cuDevicePrimaryCtxGetState)(0, &flags, &active), CUDA_SUCCESS);
    return active;
}

/* The program's kernel writes its own array, the library doubles that, and the program reads it. */
static void check_shared_array(const fixture *f)
{
    double *array = NULL, got[2] = {0};
    tv_multivec *x = NULL;
    assert_cuda(cudaMalloc((void **)&array, sizeof got));
    assert_ok(tv_multivec_wrap(&x, f->context, TV_DOUBLE, 2, 1, array, 2));
    slow_fill(NULL, array, 2, 3);
    assert_ok(tv_scal(tv_real(2), x));
    assert_cuda(cudaMemcpy(got, array, sizeof got, cudaMemcpyDeviceToHost));
    assert_exactly(got[1], 6);
    tv_multivec_free(x);
    assert_cuda(cudaFree(array));
}

static void *scale_by_two(void *x)
{
    tv_status status = tv_scal(tv_real(2), x);
    if (status == TV_OK)
        status = tv_context_wait(tv_multivec_context(x));
    return status == TV_OK ? x : NULL;
}

static void check_on_a_new_thread(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){4});
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, scale_by_two, x), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, x);
    assert_holds(x, 8);
    tv_multivec_free(x);
}

static void the_program_s_context_is_used_if_it_came_first(const fixture *f)
{
    reset_device();
    CUcontext own = create_cuda_context();
    const fixture inside = with_new_context(f);
    assert_ptr_equal(current_cuda_context(), own);
    check_shared_array(&inside);
    check_solve(&inside, 1);
    check_solve(&inside, 8);
    check_on_a_new_thread(&inside);
    assert_false(primary_context_exists());
    check_block_products(&inside, 128);
    tv_context_free(inside.context);
    assert_ptr_equal(current_cuda_context(), own);
    destroy_cuda_context(own);
}

/* OpenACC takes over the context that it finds. Another program makes one of its own. */
static void the_program_s_context_stays_current_if_it_came_second(const fixture *f)
{
    assert_non_null(current_cuda_context());
    check_shared_array(f);

    CUcontext own = create_cuda_context();
    double *array = NULL;
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){0});
    assert_cuda(cudaMalloc((void **)&array, sizeof *array));
    slow_fill(NULL, array, 1, 3);
    assert_cuda(cudaDeviceSynchronize());
    assert_ok(tv_copy_bytes(f->context, NULL, TV_WAIT, sizeof *array, array, tv_multivec_data(x)));
    assert_holds(x, 3);
    check_solve(f, 8);
    check_block_products(f, 128);
    tv_multivec_free(x);
    assert_ptr_equal(current_cuda_context(), own);
    destroy_cuda_context(own);
}

static void *make_and_destroy_a_stream(void *unused)
{
    (void)unused;
    cudaStream_t stream = NULL;
    spgpuStreamCreate(psb_cudaGetHandle(), &stream);
    spgpuStreamDestroy(stream);
    return stream;
}

static void psblas_uses_the_program_s_context(const fixture *f)
{
    (void)f;
    reset_device();
    CUcontext own = create_cuda_context();
    void *x = start_psblas(), *stream = NULL;
    psb_cudaCreateHandle();
    assert_non_null(make_and_destroy_a_stream(NULL));
    assert_ptr_equal(current_cuda_context(), own);

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, make_and_destroy_a_stream, NULL), 0);
    assert_int_equal(pthread_join(thread, &stream), 0);
    assert_non_null(stream);
    check_psblas_vector(x);
    assert_false(primary_context_exists());
    cudaReset();
    destroy_cuda_context(own);
}

static void settings_of_the_lent_cublas_handle_change_no_result(const fixture *f)
{
    tv_queue *queue = tv_context_queue(f->context);
    cublasHandle_t handle = NULL;
    cudaStream_t other = foreign_stream_create(1), stream = NULL;
    assert_ok(tv_queue_cublas(queue, (void **)&handle));
    assert_int_equal(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH), 0);
    assert_int_equal(cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_ALLOWED), 0);
    assert_int_equal(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), 0);
    assert_int_equal(cublasSetStream(handle, other), 0);
    slow_fill(other, NULL, 0, 0);
    check_block_products(f, 128);

    cublasMath_t mode = CUBLAS_DEFAULT_MATH;
    assert_ok(tv_queue_cublas(queue, (void **)&handle));
    assert_int_equal(cublasGetMathMode(handle, &mode), 0);
    assert_int_equal(mode, CUBLAS_TF32_TENSOR_OP_MATH);
    assert_int_equal(cublasGetStream(handle, &stream), 0);
    assert_ptr_equal(stream, tv_queue_stream(queue));
    foreign_stream_free(other);
}

int main(void)
{
    const test_case cases[] = {
        CASE(settings_of_the_lent_cublas_handle_change_no_result, ON_GPU, FLOATING_TYPES),
        CASE(the_program_s_context_stays_current_if_it_came_second, ON_GPU, DOUBLE_ONLY),
        CASE(the_program_s_context_is_used_if_it_came_first, ON_GPU, DOUBLE_ONLY),
        CASE(psblas_uses_the_program_s_context, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
