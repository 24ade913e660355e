/* The best CG that cuSPARSE and cuBLAS offer: the scalars on the device, ten iterations to a CUDA
 * graph, and the residual read once a graph. */
#include "config.h"

#ifdef HAVE_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>

#include "tools/bench/groups/solvers.h"

enum { GRAPH_ITERATIONS = 10, CUBLAS_WORKSPACE_BYTES = 32 << 20 };

/* Successive iterations swap the two rhos, and z with p: so one axpy makes the next direction,
 * where geam, or scal and axpy, would take far longer. */
enum { RHO, OTHER_RHO, CURVATURE, BETA, SQUARE, SCALARS };
enum { R, Z, P, Q, INVERSE_DIAGONAL, VECTORS };

struct peer_cg {
    cudaStream_t stream;
    cublasHandle_t cublas;
    void *workspace;
    contender product;
    int rows;
    const double *b;
    double *x, *host_square;
    tv_multivec *vectors[VECTORS], *scalars[SCALARS];
    tv_multivec *signs, *alphas; /* 1, -1 and alpha, -alpha */
    cudaGraphExec_t graph;
};

static double *vector(const peer_cg *cg, int which)
{
    return tv_multivec_data(cg->vectors[which]);
}

static double *scalar(const peer_cg *cg, int which)
{
    return tv_multivec_data(cg->scalars[which]);
}

static void precondition(const peer_cg *cg, int z, int rho)
{
    const int n = cg->rows;
    BENCH_CALL(cublasDdgmm(cg->cublas, CUBLAS_SIDE_LEFT, n, 1, vector(cg, R), n,
                           vector(cg, INVERSE_DIAGONAL), 1, vector(cg, z), n));
    BENCH_CALL(cublasDdot(cg->cublas, n, vector(cg, R), 1, vector(cg, z), 1, scalar(cg, rho)));
}

/* cuBLAS cannot divide two scalars, so each quotient is one launch of ours. */
static void iterate(const peer_cg *cg, bool odd)
{
    const int rho = odd ? OTHER_RHO : RHO, next_rho = odd ? RHO : OTHER_RHO, z = odd ? P : Z;
    const int n = cg->rows;
    const double *alphas = tv_multivec_data(cg->alphas);
    double *p = vector(cg, odd ? Z : P), *q = vector(cg, Q);
    peer_product_set_input(&cg->product, p);
    cg->product.call(cg->product.state);
    BENCH_CALL(cublasDdot(cg->cublas, n, p, 1, q, 1, scalar(cg, CURVATURE)));
    BENCH_TV(
        tv_divide(tv_per_column(cg->signs), cg->scalars[rho], cg->scalars[CURVATURE], cg->alphas));
    BENCH_CALL(cublasDaxpy(cg->cublas, n, alphas, p, 1, cg->x, 1));
    BENCH_CALL(
        cublasDaxpy(cg->cublas, n, alphas + tv_multivec_pitch(cg->alphas), q, 1, vector(cg, R), 1));
    precondition(cg, z, next_rho);
    BENCH_TV(tv_divide(tv_real(1), cg->scalars[next_rho], cg->scalars[rho], cg->scalars[BETA]));
    BENCH_CALL(cublasDaxpy(cg->cublas, n, scalar(cg, BETA), p, 1, vector(cg, z), 1));
}

static void record_graph(peer_cg *cg)
{
    cudaGraph_t graph = NULL;
    BENCH_CALL(cudaStreamBeginCapture(cg->stream, cudaStreamCaptureModeThreadLocal));
    for (int k = 0; k < GRAPH_ITERATIONS; ++k)
        iterate(cg, k % 2 == 1);
    BENCH_CALL(
        cublasDdot(cg->cublas, cg->rows, vector(cg, R), 1, vector(cg, R), 1, scalar(cg, SQUARE)));
    BENCH_CALL(cudaMemcpyAsync(cg->host_square, scalar(cg, SQUARE), sizeof(double),
                               cudaMemcpyDeviceToHost, cg->stream));
    BENCH_CALL(cudaStreamEndCapture(cg->stream, &graph));
    BENCH_CALL(cudaGraphInstantiate(&cg->graph, graph, 0));
    BENCH_CALL(cudaGraphDestroy(graph));
}

peer_cg *peer_cg_create(const bench *b, const host_matrix *m, peer_matrix *a, int product_number,
                        const tv_multivec *rhs, tv_multivec *x)
{
    peer_cg *cg = bench_allocate(1, sizeof *cg);
    *cg = (peer_cg){.stream = tv_queue_stream(tv_context_queue(b->context)),
                    .rows = (int)m->rows,
                    .b = tv_multivec_data(rhs),
                    .x = tv_multivec_data(x)};
    for (int k = 0; k < INVERSE_DIAGONAL; ++k)
        cg->vectors[k] = bench_random(b, TV_DOUBLE, cg->rows, 1);
    cg->vectors[INVERSE_DIAGONAL] = inverse_diagonal_of(b, m);
    for (int k = 0; k < SCALARS; ++k)
        cg->scalars[k] = bench_random(b, TV_DOUBLE, 1, 1);
    cg->signs = bench_random(b, TV_DOUBLE, 1, 2);
    cg->alphas = bench_random(b, TV_DOUBLE, 1, 2);
    const double signs[] = {1, -1};
    BENCH_TV(tv_write(cg->signs, signs, 1));
    contender products[MAX_PRODUCT_PEERS];
    peer_products(a, cg->vectors[P], cg->vectors[Q], products);
    cg->product = products[product_number];

    void *pinned = NULL;
    BENCH_CALL(cudaMallocHost(&pinned, sizeof(double)));
    cg->host_square = pinned;
    BENCH_CALL(cudaMalloc(&cg->workspace, CUBLAS_WORKSPACE_BYTES));
    BENCH_CALL(cublasCreate(&cg->cublas));
    BENCH_CALL(cublasSetStream(cg->cublas, cg->stream));
    BENCH_CALL(cublasSetWorkspace(cg->cublas, cg->workspace, CUBLAS_WORKSPACE_BYTES));
    BENCH_CALL(cublasSetPointerMode(cg->cublas, CUBLAS_POINTER_MODE_DEVICE));
    iterate(cg, false); /* the libraries' first use is not for a recording */
    record_graph(cg);
    return cg;
}

void peer_cg_solve(void *state)
{
    const peer_cg *cg = state;
    const size_t bytes = (size_t)cg->rows * sizeof(double);
    BENCH_CALL(cudaMemsetAsync(cg->x, 0, bytes, cg->stream));
    BENCH_CALL(cudaMemcpyAsync(vector(cg, R), cg->b, bytes, cudaMemcpyDeviceToDevice, cg->stream));
    precondition(cg, P, RHO);
    for (int done = 0; done < CG_ITERATIONS; done += GRAPH_ITERATIONS) {
        BENCH_CALL(cudaGraphLaunch(cg->graph, cg->stream));
        BENCH_CALL(cudaStreamSynchronize(cg->stream));
        bench_require(*cg->host_square > 0, "the residual of the peer's CG");
    }
}

void peer_cg_free(peer_cg *cg)
{
    BENCH_CALL(cudaGraphExecDestroy(cg->graph));
    BENCH_CALL(cublasDestroy(cg->cublas));
    BENCH_CALL(cudaFree(cg->workspace));
    BENCH_CALL(cudaFreeHost(cg->host_square));
    for (int k = 0; k < VECTORS; ++k)
        tv_multivec_free(cg->vectors[k]);
    for (int k = 0; k < SCALARS; ++k)
        tv_multivec_free(cg->scalars[k]);
    tv_multivec_free(cg->signs);
    tv_multivec_free(cg->alphas);
    free(cg);
}
#endif
