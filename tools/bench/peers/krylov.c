#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/krylov.h"

#include <stdlib.h>

/* geam is slow on one long column, so the vectors are padded and shown to it as matrices. */
enum { GEAM_ROWS = 1024 };

typedef struct form {
    krylov k;
    const krylov_method *method;
} form;

static int rows_of(const krylov *k)
{
    return (int)k->job->m->rows;
}

static int pitch_of(const krylov *k)
{
    return (int)tv_multivec_pitch(k->vectors);
}

static cublasHandle_t cublas_of(const krylov *k)
{
    return cublas_with_device_scalars(k->gpu);
}

double *krylov_vector(const krylov *k, int number)
{
    return (double *)tv_multivec_data(k->vectors) + (int64_t)number * pitch_of(k);
}

double *krylov_scalar(const krylov *k, int number)
{
    return (double *)tv_multivec_data(k->scalars) + number;
}

double *krylov_run_graph(const krylov *k)
{
    PEER_CALL(cudaGraphLaunch(k->graph, k->gpu->stream));
    PEER_CALL(cudaStreamSynchronize(k->gpu->stream));
    return k->results;
}

void krylov_multiply(const krylov *k, double *x, double *y)
{
    peer_spmv_apply(k->product, x, y);
}

void krylov_scale_by_diagonal(const krylov *k, const double *x, double *z)
{
    const int n = rows_of(k);
    PEER_CALL(cublasDdgmm(cublas_of(k), CUBLAS_SIDE_LEFT, n, 1, x, n, tv_multivec_data(k->diagonal),
                          1, z, n));
}

double *krylov_precondition(const krylov *k, double *x, double *room)
{
    if (k->scaled)
        return x;
    krylov_scale_by_diagonal(k, x, room);
    return room;
}

void krylov_copy(const krylov *k, const double *x, double *y)
{
    PEER_CALL(
        cudaMemcpyAsync(y, x, rows_of(k) * sizeof *x, cudaMemcpyDeviceToDevice, k->gpu->stream));
}

void krylov_dot(const krylov *k, const double *x, const double *y, int result)
{
    PEER_CALL(cublasDdot(cublas_of(k), rows_of(k), x, 1, y, 1, krylov_scalar(k, result)));
}

void krylov_nrm2(const krylov *k, const double *x, int result)
{
    PEER_CALL(cublasDnrm2(cublas_of(k), rows_of(k), x, 1, krylov_scalar(k, result)));
}

void krylov_scal(const krylov *k, int alpha, double *x)
{
    PEER_CALL(cublasDscal(cublas_of(k), rows_of(k), krylov_scalar(k, alpha), x, 1));
}

void krylov_axpy(const krylov *k, int alpha, const double *x, double *y)
{
    PEER_CALL(cublasDaxpy(cublas_of(k), rows_of(k), krylov_scalar(k, alpha), x, 1, y, 1));
}

void krylov_xpby(const krylov *k, const double *x, int beta, const double *y, double *z)
{
    PEER_CALL(cublasDgeam(cublas_of(k), CUBLAS_OP_N, CUBLAS_OP_N, GEAM_ROWS,
                          pitch_of(k) / GEAM_ROWS, krylov_scalar(k, ONE), x, GEAM_ROWS,
                          krylov_scalar(k, beta), y, GEAM_ROWS, z, GEAM_ROWS));
}

void krylov_dots(const krylov *k, const double *x, int count, const double *y, int results)
{
    PEER_CALL(cublasDgemv(cublas_of(k), CUBLAS_OP_T, rows_of(k), count, krylov_scalar(k, ONE), x,
                          pitch_of(k), y, 1, krylov_scalar(k, ZERO), krylov_scalar(k, results), 1));
}

void krylov_combine(const krylov *k, int alpha, const double *x, int count, int c, int step,
                    int beta, double *y)
{
    PEER_CALL(cublasDgemv(cublas_of(k), CUBLAS_OP_N, rows_of(k), count, krylov_scalar(k, alpha), x,
                          pitch_of(k), krylov_scalar(k, c), step, krylov_scalar(k, beta), y, 1));
}

static tv_multivec *view_of(const krylov *k, int first, int count)
{
    tv_multivec *view = NULL;
    BENCH_TV(tv_multivec_view_columns(&view, k->scalars, first, count));
    return view;
}

/* Frees the views. */
static void divide_views(tv_coef sign, tv_multivec *x, tv_multivec *y, tv_multivec *z)
{
    PEER_CALL(tv_divide(sign, x, y, z));
    tv_multivec_free(x);
    tv_multivec_free(y);
    tv_multivec_free(z);
}

void krylov_divide(const krylov *k, double sign, int numerator, int denominator, int count,
                   int result)
{
    divide_views(tv_real(sign), view_of(k, numerator, count), view_of(k, denominator, count),
                 view_of(k, result, count));
}

void krylov_divide_with_both_signs(const krylov *k, int numerator, int denominator, int result)
{
    tv_multivec *signs = view_of(k, ONE, 2);
    divide_views(tv_per_column(signs), view_of(k, numerator, 1), view_of(k, denominator, 1),
                 view_of(k, result, 2));
    tv_multivec_free(signs);
}

static void clear_iterate(const krylov *k)
{
    PEER_CALL(cudaMemsetAsync(k->x, 0, rows_of(k) * sizeof *k->x, k->gpu->stream));
}

static void solve(void *state)
{
    const form *f = state;
    clear_iterate(&f->k);
    f->method->solve(&f->k);
    if (f->k.scaled)
        krylov_scale_by_diagonal(&f->k, f->k.x, tv_multivec_data(f->k.job->x));
}

static void queue_graph(void *state)
{
    const form *f = state;
    f->method->queue_graph(&f->k);
    PEER_CALL(cudaMemcpyAsync(f->k.results, krylov_scalar(&f->k, f->method->first_result),
                              f->method->results * sizeof(double), cudaMemcpyDeviceToHost,
                              f->k.gpu->stream));
}

static void form_free(void *state)
{
    form *f = state;
    peer_graph_free(f->k.graph);
    peer_product_free(f->k.product);
    BENCH_TV(tv_memory_free(f->k.job->b->context, TV_MEMORY_PINNED, f->k.results));
    tv_multivec_free(f->k.diagonal);
    tv_multivec_free(f->k.vectors);
    tv_multivec_free(f->k.scalars);
    tv_multivec_free(f->k.scalar_storage);
    free(f);
}

/* The scalars are one row without padding, as both tv_divide and gemv want them. */
static void create_scalars(krylov *k, const krylov_method *method)
{
    tv_context *context = k->job->b->context;
    BENCH_TV(tv_multivec_create(&k->scalar_storage, context, TV_DOUBLE, method->scalars, 1));
    void *data = tv_multivec_data(k->scalar_storage), *results = NULL;
    BENCH_TV(tv_multivec_wrap(&k->scalars, context, TV_DOUBLE, 1, method->scalars, data, 1));
    const double constants[FIRST_SCALAR] = {[ONE] = 1, [MINUS_ONE] = -1, [ZERO] = 0};
    BENCH_TV(tv_set_bytes(context, NULL, TV_WAIT, sizeof constants, constants, data));
    BENCH_TV(tv_memory_allocate(&results, context, TV_MEMORY_PINNED,
                                method->results * (int64_t)sizeof(double)));
    k->results = results;
}

static void add_form(peer_forms *forms, const krylov_job *job, const krylov_method *method,
                     const krylov_form *described, const double *diagonal)
{
    form *f = bench_allocate(1, sizeof *f);
    *f = (form){{job, job->b->gpu, described->variant, described->scaled}, method};
    krylov *k = &f->k;
    const int64_t rows = job->m->rows, padded = (rows + GEAM_ROWS - 1) / GEAM_ROWS * GEAM_ROWS;
    k->vectors = bench_random(job->b, TV_DOUBLE, padded, described->vectors + k->scaled);
    k->x = k->scaled ? krylov_vector(k, described->vectors) : tv_multivec_data(job->x);
    k->diagonal = bench_random(job->b, TV_DOUBLE, rows, 1);
    BENCH_TV(tv_write(k->diagonal, diagonal, rows));
    create_scalars(k, method);
    k->product = peer_spmv_create(k->scaled ? job->scaled_peer : job->peer, job->product,
                                  krylov_vector(k, 0), krylov_vector(k, 1));
    method->start(k);
    k->graph = peer_record(k->gpu, queue_graph, f);
    forms_add(forms, (peer_form){solve, f, form_free}, "cuSPARSE and cuBLAS graph (%s; %s)",
              k->scaled ? "scaled matrix" : "dgmm", described->name);
}

void add_krylov_forms(peer_forms *forms, krylov_job *job, tv_method which)
{
    const krylov_method *method = which == TV_METHOD_CG         ? &peer_cg
                                  : which == TV_METHOD_BICGSTAB ? &peer_bicgstab
                                                                : &peer_gmres;
    double *inverses = inverse_diagonal(job->m, false);
    double *scales = inverse_diagonal(job->m, method->symmetric);
    job->scaled = *job->m;
    job->scaled.values = scaled_values(job->m, method->symmetric ? scales : NULL, scales);
    job->scaled_peer = peer_matrix_create(job->b, &job->scaled);
    for (const krylov_form *described = method->forms; described->name; ++described)
        add_form(forms, job, method, described, described->scaled ? scales : inverses);
    free(inverses);
    free(scales);
}

void clear_krylov_forms(peer_forms *forms, krylov_job *job)
{
    forms_clear(forms);
    if (!job->scaled_peer)
        return;
    peer_matrix_free(job->scaled_peer);
    free(job->scaled.values);
    job->scaled_peer = NULL;
}
#endif
