/* cuBLAS's forms of the column operations. A form of a reduction is a method, which says what
 * computes the results, and a delivery, which says how they reach the host. */
#include "config.h"

#ifdef HAVE_CUDA
#include <math.h>
#include <stdlib.h>

#include "tools/bench/groups/columns.h"
#include "tools/bench/peers/gpu.h"

typedef enum method { OWN_ROUTINE, DOT_FOR_NORM, BATCHED_GEMV, GEMM_DIAGONAL, METHODS } method;

/* From PINNED on, the kernels store into pinned memory, which the host watches as tallvec does. */
typedef enum delivery { RETURNED, COPIED, PINNED, GRAPH, BRANCHED_GRAPH, DELIVERIES } delivery;

/* A batched gemv gives a column to too few blocks to be worth timing on longer ones. */
enum { LONGEST_BATCHED_COLUMN = 1 << 22, SPINS_PER_QUERY = 1 << 16 };

static const uint64_t unwritten = UINT64_MAX;
static const double one = 1, zero = 0, alpha = AXPBY_ALPHA, beta = AXPBY_BETA;

typedef struct form {
    const peer_gpu *gpu;
    column_job *job;
    column_operands o;
    method method;
    delivery delivery;
    cudaGraphExec_t graph;
} form;

static void reduce_column(const form *f, cublasHandle_t cublas, int64_t j, double *result)
{
    const int n = f->o.rows;
    const double *x = f->o.x + j * f->o.pitch, *y = f->o.y + j * f->o.pitch;
    const column_operation operation = f->job->operation;
    if (operation == DOT || f->method == DOT_FOR_NORM)
        PEER_CALL(cublasDdot(cublas, n, x, 1, y, 1, result));
    else if (operation == NRM2)
        PEER_CALL(cublasDnrm2(cublas, n, x, 1, result));
    else if (operation == ASUM)
        PEER_CALL(cublasDasum(cublas, n, x, 1, result));
    else
        PEER_CALL(cublasIdamax(cublas, n, x, 1, (int *)result));
}

static void reduce_each_column(const form *f, double *results)
{
    cublasHandle_t cublas = f->delivery == RETURNED ? cublas_with_host_scalars(f->gpu)
                                                    : cublas_with_device_scalars(f->gpu);
    const bool branches = f->delivery == BRANCHED_GRAPH;
    for (int j = 0; j < f->o.columns; ++j) {
        if (branches)
            peer_begin_branch(f->gpu, j % SIDE_STREAMS);
        reduce_column(f, cublas, j, &results[j]);
        if (branches)
            peer_end_branch(f->gpu);
    }
    for (int j = 0; branches && j < f->o.columns && j < SIDE_STREAMS; ++j)
        peer_join_branch(f->gpu, j);
}

static void queue_reduction(void *state)
{
    const form *f = state;
    const column_operands o = f->o;
    double *scratch = tv_multivec_data(f->job->scratch), *gram = scratch + MAX_COLUMNS;
    double *results = f->delivery == COPIED ? scratch : f->job->pinned_results;
    if (f->method == BATCHED_GEMV) {
        PEER_CALL(cublasDgemvStridedBatched(cublas_with_host_scalars(f->gpu), CUBLAS_OP_T, o.rows,
                                            1, &one, o.x, o.pitch, o.pitch, o.y, 1, o.pitch, &zero,
                                            results, 1, 1, o.columns));
    } else if (f->method == GEMM_DIAGONAL) {
        cublasHandle_t cublas = cublas_with_host_scalars(f->gpu);
        PEER_CALL(cublasDgemm(cublas, CUBLAS_OP_T, CUBLAS_OP_N, o.columns, o.columns, o.rows, &one,
                              o.x, o.pitch, o.y, o.pitch, &zero, gram, o.columns));
        PEER_CALL(cublasDcopy(cublas, o.columns, gram, o.columns + 1, results, 1));
    } else {
        reduce_each_column(f, results);
    }
}

/* Returns when every result has arrived, or when the stream has ended without them. */
static void watch_results(const form *f, const volatile uint64_t *words)
{
    int arrived = 0;
    for (unsigned spins = 1; arrived < f->o.columns; ++spins) {
        if (words[arrived] != unwritten) {
            ++arrived;
        } else if (spins % SPINS_PER_QUERY == 0) {
            if (cudaStreamQuery(f->gpu->stream) != cudaErrorNotReady)
                return;
            (void)cudaGetLastError();
        }
    }
}

/* Makes a result of the word that cuBLAS wrote. For amax it is an index that counts from 0. */
static double result_of(const form *f, uint64_t word)
{
    const union {
        uint64_t word;
        double value;
        int index;
    } as = {word};
    if (f->job->operation == AMAX)
        return as.index - 1.0;
    return f->job->operation == NRM2 && f->method != OWN_ROUTINE ? sqrt(as.value) : as.value;
}

static void reduce(void *state)
{
    const form *f = state;
    volatile uint64_t *words = f->job->pinned_results;
    for (int j = 0; j < f->o.columns; ++j)
        words[j] = unwritten;
    if (f->graph)
        PEER_CALL(cudaGraphLaunch(f->graph, f->gpu->stream));
    else
        queue_reduction(state);
    if (f->delivery == COPIED) {
        PEER_CALL(cudaMemcpyAsync(f->job->pinned_results, tv_multivec_data(f->job->scratch),
                                  f->o.columns * sizeof(double), cudaMemcpyDeviceToHost,
                                  f->gpu->stream));
        PEER_CALL(cudaStreamSynchronize(f->gpu->stream));
    } else if (f->delivery != RETURNED) {
        watch_results(f, words);
    }
    for (int j = 0; j < f->o.columns; ++j)
        f->job->results[j] = result_of(f, words[j]);
}

static void geam(void *state)
{
    const form *f = state;
    const column_operands o = f->o;
    PEER_CALL(cublasDgeam(cublas_with_host_scalars(f->gpu), CUBLAS_OP_N, CUBLAS_OP_N, o.rows,
                          o.columns, &alpha, o.x, o.pitch, &beta, o.y, o.pitch, o.y, o.pitch));
}

static void axpy(void *state)
{
    const form *f = state;
    if (f->graph)
        PEER_CALL(cudaGraphLaunch(f->graph, f->gpu->stream));
    else
        PEER_CALL(cublasDaxpy(cublas_with_host_scalars(f->gpu), f->o.pitch * f->o.columns, &alpha,
                              f->o.x, 1, f->o.y, 1));
}

static void form_free(void *state)
{
    form *f = state;
    peer_graph_free(f->graph);
    free(f);
}

static form *form_create(const peer_forms *forms, column_job *job)
{
    form *f = bench_allocate(1, sizeof *f);
    *f = (form){forms->b->gpu, job, column_operands_of(job)};
    if (job->operation == NRM2)
        f->o.y = f->o.x;
    return f;
}

static bool applies(const column_job *job, method m, delivery d)
{
    const column_operands o = column_operands_of(job);
    if (m == OWN_ROUTINE || m == DOT_FOR_NORM)
        return (m == OWN_ROUTINE || job->operation == NRM2) &&
               (d != BRANCHED_GRAPH || o.columns > 1);
    if (job->operation == ASUM || job->operation == AMAX || d == RETURNED || d == BRANCHED_GRAPH)
        return false;
    return m == BATCHED_GEMV ? o.rows <= LONGEST_BATCHED_COLUMN : o.columns > 1;
}

static void add_reduction(peer_forms *forms, column_job *job, method m, delivery d)
{
    const char *const methods[METHODS] = {
        [OWN_ROUTINE] = column_routine_name(job->operation),
        [DOT_FOR_NORM] = "dot",
        [BATCHED_GEMV] = "batched gemv",
        [GEMM_DIAGONAL] = "gemm's diagonal",
    };
    static const char *const deliveries[DELIVERIES] = {
        [RETURNED] = "with host results",
        [COPIED] = "with device results",
        [PINNED] = "with pinned results",
        [GRAPH] = "in a graph",
        [BRANCHED_GRAPH] = "in a graph with branches",
    };
    form *f = form_create(forms, job);
    f->method = m;
    f->delivery = d;
    if (d == GRAPH || d == BRANCHED_GRAPH)
        f->graph = peer_record(f->gpu, queue_reduction, f);
    const bool is_usual_routine = m == OWN_ROUTINE || (m == BATCHED_GEMV && job->operation == DOT);
    const bool is_plain = is_usual_routine && (d == RETURNED || d == COPIED);
    forms_add(forms, (peer_form){reduce, f, form_free, is_plain}, "cuBLAS %s %s", methods[m],
              deliveries[d]);
}

void add_cublas_column_forms(peer_forms *forms, column_job *job)
{
    if (job->operation == AXPBY) {
        forms_add(forms, (peer_form){axpy, form_create(forms, job), form_free, .is_plain = true},
                  "cuBLAS axpy");
        forms_add(forms, (peer_form){geam, form_create(forms, job), form_free, .is_plain = true},
                  "cuBLAS geam");
        form *recorded = form_create(forms, job);
        recorded->graph = peer_record(recorded->gpu, axpy, recorded);
        forms_add(forms, (peer_form){axpy, recorded, form_free}, "cuBLAS axpy in a graph");
        return;
    }
    for (method m = OWN_ROUTINE; m < METHODS; ++m)
        for (delivery d = RETURNED; d < DELIVERIES; ++d)
            if (applies(job, m, d))
                add_reduction(forms, job, m, d);
}
#endif
