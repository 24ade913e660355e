/* The forms of orthonormalisation, in double: Householder's, and Cholesky QR from cuBLAS's products
 * and cuSOLVER's factor. Each starts by copying x, and leaves its result in y. */
#include "config.h"

#ifdef HAVE_CUDA
#include <cusolverDn.h>
#include <stdlib.h>

#include "tools/bench/groups/blocks.h"
#include "tools/bench/peers/blas.h"
#include "tools/bench/peers/gpu.h"

/* All passes of Cholesky QR but the last two add this share of the trace to the diagonal. */
static const double shift = 1e-14;
enum { UNSHIFTED_PASSES = 2, MAX_PASSES = 6 };

static const double one = 1;

typedef struct form {
    const block_job *job;
    cusolverDnHandle_t cusolver;
    int passes;
    bool
        inverts; /* multiplies by the inverse factor, from y to `other` or back, in place of trsm */
    tv_multivec *other, *inverse, *identity, *shifts, *work;
} form;

/* The job's small matrices serve as scratch. */
static double *scalar_of(const form *f)
{
    return tv_multivec_data(f->job->dots);
}

static int *info_of(const form *f)
{
    return (int *)(scalar_of(f) + 1);
}

static void householder(void *state)
{
    const form *f = state;
    const panel y = panel_of(f->job->y), work = panel_of(f->work);
    double *tau = tv_multivec_data(f->job->g);
    BENCH_TV(tv_copy(f->job->x, f->job->y));
    PEER_CALL(cusolverDnDgeqrf(f->cusolver, y.rows, y.columns, y.data, y.pitch, tau, work.data,
                               work.rows, info_of(f)));
    PEER_CALL(cusolverDnDorgqr(f->cusolver, y.rows, y.columns, y.columns, y.data, y.pitch, tau,
                               work.data, work.rows, info_of(f)));
}

/* Leaves in g the lower Cholesky factor of q's Gram matrix. */
static void factor_gram(const form *f, panel q, bool shifted)
{
    const bench *b = f->job->b;
    const panel g = panel_of(f->job->g), work = panel_of(f->work);
    blas_by_gemm(
        &(blas_product){b, TV_DOUBLE, .adjoint = true, .left = q, .right = q, .result = g});
    if (shifted) {
        cublasHandle_t cublas = cublas_with_device_scalars(b->gpu);
        PEER_CALL(cublasDasum(cublas, g.rows, g.data, g.pitch + 1, scalar_of(f)));
        PEER_CALL(cublasDaxpy(cublas, g.rows, scalar_of(f), tv_multivec_data(f->shifts), 1, g.data,
                              g.pitch + 1));
    }
    PEER_CALL(cusolverDnDpotrf(f->cusolver, CUBLAS_FILL_MODE_LOWER, g.rows, g.data, g.pitch,
                               work.data, work.rows, info_of(f)));
}

/* a = a L^-T, for that factor L. */
static void divide_by_factor(const form *f, panel a)
{
    const panel g = panel_of(f->job->g);
    PEER_CALL(cublasDtrsm(cublas_with_host_scalars(f->job->b->gpu), CUBLAS_SIDE_RIGHT,
                          CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, a.rows,
                          a.columns, &one, g.data, g.pitch, a.data, a.pitch));
}

/* Where the block is while that many passes remain. */
static tv_multivec *block_before(const form *f, int passes)
{
    return f->inverts && passes % 2 == 1 ? f->other : f->job->y;
}

static void cholesky_qr(void *state)
{
    const form *f = state;
    BENCH_TV(tv_copy(f->job->x, block_before(f, f->passes)));
    for (int remaining = f->passes; remaining > 0; --remaining) {
        const panel q = panel_of(block_before(f, remaining));
        factor_gram(f, q, remaining > UNSHIFTED_PASSES);
        if (!f->inverts) {
            divide_by_factor(f, q);
            continue;
        }
        BENCH_TV(tv_copy(f->identity, f->inverse));
        divide_by_factor(f, panel_of(f->inverse));
        blas_by_gemm(&(blas_product){f->job->b, TV_DOUBLE, .left = q, .right = panel_of(f->inverse),
                                     .result = panel_of(block_before(f, remaining - 1))});
    }
}

static void form_free(void *state)
{
    form *f = state;
    BENCH_CALL(cusolverDnDestroy(f->cusolver));
    tv_multivec *const all[] = {f->other, f->inverse, f->identity, f->shifts, f->work};
    for (size_t k = 0; k < sizeof all / sizeof(tv_multivec *); ++k)
        tv_multivec_free(all[k]);
    free(f);
}

static form *form_create(const block_job *job)
{
    form *f = bench_allocate(1, sizeof *f);
    f->job = job;
    BENCH_CALL(cusolverDnCreate(&f->cusolver));
    BENCH_CALL(cusolverDnSetStream(f->cusolver, job->b->gpu->stream));
    return f;
}

static void add_householder(peer_forms *forms, const block_job *job)
{
    form *f = form_create(job);
    const panel y = panel_of(job->y);
    int to_factor = 0, to_expand = 0;
    PEER_CALL(
        cusolverDnDgeqrf_bufferSize(f->cusolver, y.rows, y.columns, y.data, y.pitch, &to_factor));
    PEER_CALL(cusolverDnDorgqr_bufferSize(f->cusolver, y.rows, y.columns, y.columns, y.data,
                                          y.pitch, tv_multivec_data(job->g), &to_expand));
    f->work = bench_random(job->b, TV_DOUBLE, to_factor > to_expand ? to_factor : to_expand, 1);
    forms_add(forms, (peer_form){householder, f, form_free, .is_plain = true},
              "cuSOLVER geqrf and orgqr");
}

static tv_multivec *identity_like(const tv_multivec *g)
{
    const int64_t side = tv_multivec_rows(g);
    double *host = bench_allocate(side * side, sizeof *host);
    for (int64_t j = 0; j < side; ++j)
        host[j * (side + 1)] = 1;
    tv_multivec *identity = bench_clone(g);
    BENCH_TV(tv_write(identity, host, side));
    free(host);
    return identity;
}

/* The peer is told how many passes this block needs, and so makes no test of its own. */
static void add_cholesky_qr(peer_forms *forms, const block_job *job, bool inverts)
{
    form *f = form_create(job);
    const panel g = panel_of(job->g);
    int work_size = 0;
    PEER_CALL(cusolverDnDpotrf_bufferSize(f->cusolver, CUBLAS_FILL_MODE_LOWER, g.rows, g.data,
                                          g.pitch, &work_size));
    f->work = bench_random(job->b, TV_DOUBLE, work_size + 1, 1);
    f->shifts = bench_random(job->b, TV_DOUBLE, g.rows, 1);
    BENCH_TV(tv_fill(tv_real(shift), f->shifts));
    f->inverts = inverts;
    if (inverts) {
        f->other = bench_clone(job->y);
        f->inverse = bench_clone(job->g);
        f->identity = identity_like(job->g);
    }
    const contender trial = {.call = cholesky_qr, .state = f};
    f->passes = 1;
    while (f->passes < MAX_PASSES && !forms->is_right(&trial, forms->job))
        ++f->passes;
    forms_add(forms, (peer_form){cholesky_qr, f, form_free}, "Cholesky QR by %s in %d %s",
              inverts ? "gemm" : "trsm", f->passes, f->passes == 1 ? "pass" : "passes");
}

void add_qr_forms(peer_forms *forms, const block_job *job)
{
    add_cholesky_qr(forms, job, true);
    add_cholesky_qr(forms, job, false);
    add_householder(forms, job);
}
#endif
