/* Cards and drivers that can do less than this one. The functions here take the place of CUDA's own
 * for the library: they deny an ability, and fail its use as such a card would. */
#include <cublas_v2.h>
#include <dlfcn.h>

#include "test/platforms/support.h"
#include "test/support/sample.h"

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

typedef struct limits {
    bool no_pools, no_cooperative_launch, few_multiprocessors, slow_double, old_driver;
} limits;

static limits faked;
static int cooperative_launches, cublas_handles;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDeviceGetAttribute(int *answer, enum cudaDeviceAttr attribute, int device)
{
    const cudaError_t error = REAL(cudaDeviceGetAttribute)(answer, attribute, device);
    if ((attribute == cudaDevAttrMemoryPoolsSupported && faked.no_pools) ||
        (attribute == cudaDevAttrCooperativeLaunch && faked.no_cooperative_launch))
        *answer = 0;
    if (attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio && faked.slow_double)
        *answer = 64;
    return error;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 12000;
    return faked.old_driver ? cudaSuccess : REAL(cudaDriverGetVersion)(version);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    return faked.no_pools ? cudaErrorNotSupported : REAL(cudaMemPoolCreate)(pool, properties);
}

cudaError_t cudaMallocAsync(void **memory, size_t bytes, cudaStream_t stream)
{
    return faked.no_pools ? cudaErrorNotSupported : REAL(cudaMallocAsync)(memory, bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    ++cooperative_launches;
    if (faked.no_cooperative_launch)
        return cudaErrorNotSupported;
    if (faked.few_multiprocessors)
        return cudaErrorCooperativeLaunchTooLarge;
    return REAL(cudaLaunchCooperativeKernel)(kernel, grid, block, arguments, shared_bytes, stream);
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    ++cublas_handles;
    return REAL(cublasCreate_v2)(handle);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* The limits hold until the next call. The caller frees the context. */
static fixture on_card_with(const fixture *f, limits lacks)
{
    faked = lacks;
    cooperative_launches = cublas_handles = 0;
    return with_new_context(f);
}

static void plain_memory_stands_in_for_pools(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.no_pools = true});
    assert_ok(tv_context_set_pool(card.context, 1 << 20));
    check_solve(&card, 2);
    tv_context_free(card.context);
    check_psblas_vector(start_psblas());
}

static void a_misaligned_operand_needs_no_pool(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.no_pools = true});
    sample a = sample_create(&card, 1, 1, MISALIGNED), c = sample_create(&card, 1, 1, MISALIGNED);
    assert_ok(tv_gemm('N', 'N', tv_real(1), a.x, a.x, tv_real(0), c.x));
    c.twin[0] = a.twin[0] * a.twin[0];
    assert_sample(&c, 8 * epsilon_of(f->type));

    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(card.context));
    assert_fails(tv_gemm('N', 'N', tv_real(1), a.x, a.x, tv_real(0), c.x), TV_ERROR_RECORDING,
                 "without memory pools");
    assert_ok(tv_graph_end(&graph, card.context));
    tv_graph_free(graph);
    sample_free(&a);
    sample_free(&c);
    tv_context_free(card.context);
}

static void cg_needs_no_cooperative_launch(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.no_cooperative_launch = true});
    check_solve(&card, 1);
    assert_int_equal(cooperative_launches, 0);
    tv_context_free(card.context);
}

static void cg_goes_on_if_its_one_kernel_does_not_fit(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.few_multiprocessors = true});
    check_solve(&card, 1);
    assert_true(cooperative_launches > 0);
    tv_context_free(card.context);
}

static void cublas_takes_the_blocks_where_double_is_slow(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.slow_double = true});
    check_block_products(&card, 8);
    assert_true(cublas_handles > 0);
    tv_context_free(card.context);
}

/* Reading a graph's edges without their data fails if one is that of an early launch. */
static cudaError_t read_one_plain_edge(cudaGraph_t graph)
{
    cudaGraphNode_t from = NULL, to = NULL;
    size_t count = 1;
#if CUDART_VERSION >= 13000
    return cudaGraphGetEdges(graph, &from, &to, NULL, &count);
#else
    return cudaGraphGetEdges(graph, &from, &to, &count);
#endif
}

static void an_old_driver_gets_no_early_launches(const fixture *f)
{
    const fixture card = on_card_with(f, (limits){.old_driver = true});
    check_solve(&card, 8);

    tv_multivec *x = multivec_of(&card, 1, 1, (value[]){1});
    cudaStream_t stream = tv_queue_stream(tv_context_queue(card.context));
    cudaGraph_t graph = NULL;
    assert_ok(tv_scal(tv_real(2), x)); /* loads the kernel */
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    assert_ok(tv_scal(tv_real(2), x));
    assert_ok(tv_scal(tv_real(2), x));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(read_one_plain_edge(graph));
    assert_cuda(cudaGraphDestroy(graph));
    tv_multivec_free(x);
    tv_context_free(card.context);
}

int main(void)
{
    const test_case cases[] = {
        CASE(plain_memory_stands_in_for_pools, ON_GPU, DOUBLE_ONLY),
        CASE(a_misaligned_operand_needs_no_pool, ON_GPU, COMPLEX_TYPES),
        CASE(cg_needs_no_cooperative_launch, ON_GPU, DOUBLE_ONLY),
        CASE(cg_goes_on_if_its_one_kernel_does_not_fit, ON_GPU, DOUBLE_ONLY),
        CASE(cublas_takes_the_blocks_where_double_is_slow, ON_GPU, FLOATING_TYPES),
        CASE(an_old_driver_gets_no_early_launches, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
