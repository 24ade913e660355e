/* A kernel of your own between tallvec's operations: the fixed point of x = (x + cos x) / 2.
 *
 *   nvcc 17_own_kernel.cu $(pkg-config --cflags --libs tallvec) && ./a.out */
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

constexpr int ROWS = 10001, COLUMNS = 3, THREADS = 256, ITERATIONS = 40;
constexpr int EXIT_SKIPPED = 77;

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(status == TV_ERROR_NO_DEVICE ? EXIT_SKIPPED : EXIT_FAILURE);
    }
}

__global__ void take_cosines(double *x, int64_t rows, int64_t pitch)
{
    const int64_t row = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    if (row < rows)
        x[row + blockIdx.y * pitch] = cos(x[row + blockIdx.y * pitch]);
}

static tv_status queue_cosines(tv_multivec *x)
{
    const tv_context *context = tv_multivec_context(x);
    const int64_t rows = tv_multivec_rows(x);
    const cudaStream_t stream = (cudaStream_t)tv_queue_stream(tv_context_queue(context));
    const dim3 grid((rows + THREADS - 1) / THREADS, tv_multivec_columns(x));
    take_cosines<<<grid, THREADS, 0, stream>>>((double *)tv_multivec_data(x), rows,
                                               tv_multivec_pitch(x));
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? TV_OK : tv_fail(TV_ERROR_DEVICE, "%s", cudaGetErrorString(error));
}

/* Nothing here waits. */
static void iterate(tv_multivec *x, tv_multivec *cosines)
{
    check(tv_copy(x, cosines));
    check(queue_cosines(cosines));
    check(tv_axpby(tv_real(0.5), cosines, tv_real(0.5), x));
}

int main()
{
    tv_context *context;
    tv_multivec *x, *cosines;
    check(tv_context_create(&context, TV_BACKEND_CUDA, 0));
    check(tv_multivec_create(&x, context, TV_DOUBLE, ROWS, COLUMNS));
    check(tv_multivec_clone(&cosines, x));
    check(tv_fill_random(1, 0, x));
    iterate(x, cosines);

    tv_graph *iteration;
    check(tv_graph_begin(context));
    iterate(x, cosines);
    check(tv_graph_end(&iteration, context));
    for (int k = 0; k < ITERATIONS; ++k)
        check(tv_graph_replay(iteration));

    double least[COLUMNS], most[COLUMNS];
    check(tv_min(x, least));
    check(tv_max(x, most));
    bool right = true;
    for (int j = 0; j < COLUMNS; ++j)
        right &= fabs(cos(least[j]) - least[j]) < 1e-14 && most[j] - least[j] < 1e-14;
    printf("cos x = x at %.15f\n", least[0]);

    tv_graph_free(iteration);
    tv_multivec_free(x);
    tv_multivec_free(cosines);
    tv_context_free(context);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
