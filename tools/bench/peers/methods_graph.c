/* The best BiCGStab and GMRES that cuSPARSE and cuBLAS offer: the scalars on the device, and ten
 * iterations or a whole cycle to a CUDA graph. cuBLAS cannot divide two scalars, so each quotient
 * is one launch of ours.
 *
 * BiCGStab is built from level 1 calls, or with gemv wherever that saves a pass. GMRES makes both
 * subtractions of Gram-Schmidt, or leaves the second to a small matrix as tallvec does. */
#include "config.h"

#ifdef HAVE_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>

#include "tools/bench/groups/methods.h"

enum { CUBLAS_WORKSPACE_BYTES = 32 << 20, LD = GMRES_RESTART + 1 };

/* Neighbours here are operands of one gemv, or results of one division. */
enum { V, R, T, Z, OTHER_Z, P, SHADOW, BASIS };
enum {
    RHO,
    SIGMA,
    T_DOT_S,
    T_DOT_T,
    ALPHA,
    OMEGA,
    MINUS_ALPHA,
    MINUS_OMEGA,
    BETA,
    MINUS_BETA_OMEGA,
    ONE,
    MINUS_ONE,
    ZERO,
    INVERSE,
    /* Two LD x LD matrices: the first and the second coefficients of each vector of the basis. The
     * norms are the first's diagonal. */
    FIRST,
    SECOND = FIRST + LD * LD,
    SCALARS = SECOND + LD * LD
};

typedef struct peer {
    const peer_system *system;
    bool gmres, other_form;
    int n, pitch;
    cudaStream_t stream;
    cublasHandle_t cublas;
    void *workspace;
    tv_multivec *vectors, *scalars;
    tv_multivec *views[SCALARS], *signs, *alphas, *omegas;
    cudaGraphExec_t graph;
} peer;

static double *vector(const peer *p, int which)
{
    return (double *)tv_multivec_data(p->vectors) + (int64_t)which * p->pitch;
}

static double *scalar(const peer *p, int which)
{
    return (double *)tv_multivec_data(p->scalars) + which;
}

static void precondition(const peer *p, const double *x, double *z)
{
    BENCH_CALL(cublasDdgmm(p->cublas, CUBLAS_SIDE_LEFT, p->n, 1, x, p->n,
                           tv_multivec_data(p->system->inverse_diagonal), 1, z, p->n));
}

static void multiply(const peer *p, double *x, double *y)
{
    const contender *product = &p->system->product;
    peer_product_set_input(product, x);
    peer_product_set_output(product, y);
    product->call(product->state);
}

static void dot(const peer *p, int x, int y, int result)
{
    BENCH_CALL(cublasDdot(p->cublas, p->n, vector(p, x), 1, vector(p, y), 1, scalar(p, result)));
}

static void axpy(const peer *p, int alpha, const double *x, double *y)
{
    BENCH_CALL(cublasDaxpy(p->cublas, p->n, scalar(p, alpha), x, 1, y, 1));
}

/* The dots of y with `count` vectors from `first` on. */
static void dots(const peer *p, int first, int count, const double *y, int results)
{
    BENCH_CALL(cublasDgemv(p->cublas, CUBLAS_OP_T, p->n, count, scalar(p, ONE), vector(p, first),
                           p->pitch, y, 1, scalar(p, ZERO), scalar(p, results), 1));
}

/* y = alpha (those vectors) c + beta y */
static void combine(const peer *p, int alpha, int first, int count, int c, int beta, double *y)
{
    BENCH_CALL(cublasDgemv(p->cublas, CUBLAS_OP_N, p->n, count, scalar(p, alpha), vector(p, first),
                           p->pitch, scalar(p, c), 1, scalar(p, beta), y, 1));
}

static void bicgstab_iteration(const peer *p)
{
    tv_multivec *const *s = p->views;
    double *x = tv_multivec_data(p->system->x);
    precondition(p, vector(p, P), vector(p, Z));
    multiply(p, vector(p, Z), vector(p, V));
    dot(p, SHADOW, V, SIGMA);
    BENCH_TV(tv_divide(tv_per_column(p->signs), s[RHO], s[SIGMA], p->alphas));
    axpy(p, MINUS_ALPHA, vector(p, V), vector(p, R));
    precondition(p, vector(p, R), vector(p, OTHER_Z));
    multiply(p, vector(p, OTHER_Z), vector(p, T));
    dots(p, R, 2, vector(p, T), T_DOT_S);
    BENCH_TV(tv_divide(tv_per_column(p->signs), s[T_DOT_S], s[T_DOT_T], p->omegas));
    axpy(p, MINUS_OMEGA, vector(p, T), vector(p, R));
    dot(p, SHADOW, R, RHO);
    BENCH_TV(tv_divide(tv_real(-1), s[RHO], s[SIGMA], s[MINUS_BETA_OMEGA]));
    BENCH_TV(tv_divide(tv_real(1), s[MINUS_BETA_OMEGA], s[MINUS_OMEGA], s[BETA]));
    if (p->other_form) {
        combine(p, ONE, V, 2, MINUS_BETA_OMEGA, BETA, vector(p, P));
        combine(p, ONE, Z, 2, ALPHA, ONE, x);
        return;
    }
    BENCH_CALL(cublasDscal(p->cublas, p->n, scalar(p, BETA), vector(p, P), 1));
    axpy(p, ONE, vector(p, R), vector(p, P));
    axpy(p, MINUS_BETA_OMEGA, vector(p, V), vector(p, P));
    axpy(p, ALPHA, vector(p, Z), x);
    axpy(p, OMEGA, vector(p, OTHER_Z), x);
}

static void normalise(const peer *p, int j)
{
    const int norm = FIRST + j * LD + j;
    BENCH_CALL(cublasDnrm2(p->cublas, p->n, vector(p, BASIS + j), 1, scalar(p, norm)));
    BENCH_TV(tv_divide(tv_real(1), p->views[ONE], p->views[norm], p->views[INVERSE]));
    BENCH_CALL(cublasDscal(p->cublas, p->n, scalar(p, INVERSE), vector(p, BASIS + j), 1));
}

/* Makes vector j of the basis. */
static void gmres_iteration(const peer *p, int j)
{
    const int first = FIRST + j * LD, second = SECOND + j * LD;
    double *w = vector(p, BASIS + j);
    precondition(p, vector(p, BASIS + j - 1), vector(p, Z));
    multiply(p, vector(p, Z), w);
    dots(p, BASIS, j, w, first);
    for (int k = 0; p->other_form && k < 2; ++k)
        BENCH_CALL(cublasDtrsv(p->cublas, CUBLAS_FILL_MODE_UPPER, k ? CUBLAS_OP_N : CUBLAS_OP_T,
                               CUBLAS_DIAG_UNIT, j, scalar(p, SECOND), LD, scalar(p, first), 1));
    combine(p, MINUS_ONE, BASIS, j, first, ONE, w);
    if (p->other_form)
        normalise(p, j);
    dots(p, BASIS, j, w, second);
    if (p->other_form)
        return;
    combine(p, MINUS_ONE, BASIS, j, second, ONE, w);
    normalise(p, j);
}

static void queue_iterations(const peer *p)
{
    for (int k = 0; !p->gmres && k < BICGSTAB_GRAPH_ITERATIONS; ++k)
        bicgstab_iteration(p);
    if (p->gmres)
        normalise(p, 0);
    else
        dot(p, R, R, T_DOT_T);
    for (int j = 1; p->gmres && j <= GMRES_RESTART; ++j)
        gmres_iteration(p, j);
}

static void copy(const peer *p, const void *from, void *to, int count)
{
    BENCH_CALL(cudaMemcpyAsync(to, from, count * sizeof(double), cudaMemcpyDefault, p->stream));
}

static void run_graph(const peer *p, int results, int count, double *host)
{
    BENCH_CALL(cudaGraphLaunch(p->graph, p->stream));
    copy(p, scalar(p, results), host, count);
    BENCH_CALL(cudaStreamSynchronize(p->stream));
}

static void solve_by_bicgstab(void *state)
{
    const peer *p = state;
    const int copies[] = {R, P, SHADOW};
    BENCH_TV(tv_fill(tv_real(0), p->system->x));
    for (int k = 0; k < 3; ++k)
        copy(p, tv_multivec_data(p->system->rhs), vector(p, copies[k]), p->n);
    dot(p, R, R, RHO);
    for (int done = 0; done < p->system->iterations; done += BICGSTAB_GRAPH_ITERATIONS) {
        double square = 0;
        run_graph(p, T_DOT_T, 1, &square);
        bench_require(square > 0, "the residual of the peer's BiCGStab");
    }
}

/* Column 0 of `h` is the first residual in the basis, and the others are the Hessenberg matrix. The
 * first becomes the y of least residual. */
static void minimise(double h[LD][LD])
{
    for (int j = 1; j < LD; ++j) {
        const double length = hypot(h[j][j - 1], h[j][j]);
        const double cosine = h[j][j - 1] / length, sine = h[j][j] / length;
        for (int k = 0; k < LD; ++k) {
            const double upper = cosine * h[k][j - 1] + sine * h[k][j];
            h[k][j] = cosine * h[k][j] - sine * h[k][j - 1];
            h[k][j - 1] = upper;
        }
    }
    for (int j = LD - 1; j > 0; --j) {
        h[0][j - 1] /= h[j][j - 1];
        for (int i = 0; i < j - 1; ++i)
            h[0][i] -= h[j][i] * h[0][j - 1];
    }
}

static void solve_by_gmres(void *state)
{
    const peer *p = state;
    double *x = tv_multivec_data(p->system->x), coefs[2][LD][LD];
    BENCH_TV(tv_fill(tv_real(0), p->system->x));
    for (int done = 0; done < p->system->iterations; done += GMRES_RESTART) {
        copy(p, tv_multivec_data(p->system->rhs), vector(p, BASIS), p->n);
        if (done > 0) {
            multiply(p, x, vector(p, T));
            axpy(p, MINUS_ONE, vector(p, T), vector(p, BASIS));
        }
        run_graph(p, FIRST, 2 * LD * LD, (double *)coefs);
        for (int j = 1; j < LD; ++j)
            for (int i = 0; i < j; ++i)
                for (int k = p->other_form ? i + 1 : j; k <= j; ++k)
                    coefs[0][j][i] += coefs[1][k][i] * (p->other_form ? coefs[0][j][k] : 1);
        minimise(coefs[0]);
        copy(p, coefs[0][0], scalar(p, SECOND), GMRES_RESTART);
        combine(p, ONE, BASIS, GMRES_RESTART, SECOND, ZERO, vector(p, T));
        precondition(p, vector(p, T), vector(p, Z));
        axpy(p, ONE, vector(p, Z), x);
    }
}

static tv_multivec *view_of(const peer *p, int first, int count, int distance)
{
    tv_multivec *view = NULL;
    BENCH_TV(tv_multivec_wrap(&view, p->system->b->context, TV_DOUBLE, 1, count, scalar(p, first),
                              distance));
    return view;
}

static void create_scalars(peer *p)
{
    BENCH_TV(tv_multivec_create(&p->scalars, p->system->b->context, TV_DOUBLE, SCALARS, 1));
    for (int k = 0; k < SECOND; ++k)
        p->views[k] = view_of(p, k, 1, 1);
    p->signs = view_of(p, ONE, 2, 1);
    p->alphas = view_of(p, ALPHA, 2, MINUS_ALPHA - ALPHA);
    p->omegas = view_of(p, OMEGA, 2, MINUS_OMEGA - OMEGA);
    const double signs[] = {1, -1};
    BENCH_TV(tv_write(p->signs, signs, 1));
}

contender peer_method_create(const peer_system *system, tv_method method, int form)
{
    static const char *const names[2][PEER_FORMS] = {
        {"cuSPARSE and cuBLAS graph (axpy)", "cuSPARSE and cuBLAS graph (gemv)"},
        {"cuSPARSE and cuBLAS graph (4 gemv)", "cuSPARSE and cuBLAS graph (3 gemv)"}};
    peer *p = bench_allocate(1, sizeof *p);
    *p = (peer){system, method == TV_METHOD_GMRES, form == 1, (int)tv_multivec_rows(system->x)};
    p->stream = tv_queue_stream(tv_context_queue(system->b->context));
    p->vectors = bench_random(system->b, TV_DOUBLE, p->n, BASIS + (p->gmres ? LD : 0));
    p->pitch = (int)tv_multivec_pitch(p->vectors);
    create_scalars(p);
    BENCH_CALL(cudaMalloc(&p->workspace, CUBLAS_WORKSPACE_BYTES));
    BENCH_CALL(cublasCreate(&p->cublas));
    BENCH_CALL(cublasSetStream(p->cublas, p->stream));
    BENCH_CALL(cublasSetWorkspace(p->cublas, p->workspace, CUBLAS_WORKSPACE_BYTES));
    BENCH_CALL(cublasSetPointerMode(p->cublas, CUBLAS_POINTER_MODE_DEVICE));

    cudaGraph_t graph = NULL;
    queue_iterations(p); /* the libraries' first use is not for a recording */
    BENCH_CALL(cudaStreamBeginCapture(p->stream, cudaStreamCaptureModeThreadLocal));
    queue_iterations(p);
    BENCH_CALL(cudaStreamEndCapture(p->stream, &graph));
    BENCH_CALL(cudaGraphInstantiate(&p->graph, graph, 0));
    BENCH_CALL(cudaGraphDestroy(graph));
    return (contender){names[p->gmres][form], p->gmres ? solve_by_gmres : solve_by_bicgstab, p};
}

void peer_method_free(const contender *c)
{
    peer *p = c->state;
    BENCH_CALL(cudaGraphExecDestroy(p->graph));
    BENCH_CALL(cublasDestroy(p->cublas));
    BENCH_CALL(cudaFree(p->workspace));
    for (int k = 0; k < SCALARS; ++k)
        tv_multivec_free(p->views[k]);
    tv_multivec_free(p->signs);
    tv_multivec_free(p->alphas);
    tv_multivec_free(p->omegas);
    tv_multivec_free(p->scalars);
    tv_multivec_free(p->vectors);
    free(p);
}
#endif
