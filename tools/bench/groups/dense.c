/* The group `dense`: gemv, gemm and geam on square matrices, beside the library beneath them. The
 * raw forms are timed, because they check more than those on multivectors. */
#include "config.h"

#include <cblas.h>
#include <math.h>

#include "tools/bench/bench.h"

#ifdef HAVE_CUDA
#include <cublas_v2.h>
#endif

typedef enum routine { GEMV, GEMM, GEAM, ROUTINES } routine;

/* c = a b, with b a matrix or a vector, or c = a' + b. */
typedef struct job {
    const bench *bench;
    routine which;
    tv_type type;
    int n;
    const void *a, *b;
    void *c, *cublas;
} job;

static void ours(void *state)
{
    const job *j = state;
    tv_context *context = j->bench->context;
    const tv_coef one = tv_real(1), zero = tv_real(0);
    const int n = j->n;
    if (j->which == GEMV)
        BENCH_TV(
            tv_blas_gemv_as(context, j->type, 'N', n, n, one, j->a, n, j->b, 1, zero, j->c, 1));
    else if (j->which == GEMM)
        BENCH_TV(tv_blas_gemm_as(context, j->type, 'N', 'N', n, n, n, one, j->a, n, j->b, n, zero,
                                 j->c, n));
    else
        BENCH_TV(
            tv_blas_geam_as(context, j->type, 'T', 'N', n, n, one, j->a, n, one, j->b, n, j->c, n));
}

/* A real coefficient is the first half of a complex one. */
static _Alignas(16) const float one_float[2] = {1, 0};
static _Alignas(16) const double one_double[2] = {1, 0}, zeros[2] = {0, 0};

#define BY_CBLAS(letter, one, zero)                                                                \
    (j->which == GEMV ? cblas_##letter##gemv(CblasColMajor, CblasNoTrans, n, n, one, j->a, n,      \
                                             j->b, 1, zero, j->c, 1)                               \
                      : cblas_##letter##gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n,   \
                                             one, j->a, n, j->b, n, zero, j->c, n))

static void by_cblas(void *state)
{
    const job *j = state;
    const int n = j->n;
    if (j->type == TV_FLOAT)
        BY_CBLAS(s, 1, 0);
    else if (j->type == TV_DOUBLE)
        BY_CBLAS(d, 1, 0);
    else if (j->type == TV_CFLOAT)
        BY_CBLAS(c, one_float, zeros);
    else
        BY_CBLAS(z, one_double, zeros);
}

#ifdef HAVE_CUDA
#define BY_CUBLAS(letter)                                                                           \
    (j->which == GEMV   ? cublas##letter##gemv(j->cublas, CUBLAS_OP_N, n, n, one, j->a, n, j->b, 1, \
                                               zero, j->c, 1)                                       \
     : j->which == GEMM ? cublas##letter##gemm(j->cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, one,   \
                                               j->a, n, j->b, n, zero, j->c, n)                     \
                        : cublas##letter##geam(j->cublas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, one,      \
                                               j->a, n, one, j->b, n, j->c, n))

static void by_cublas(void *state)
{
    const job *j = state;
    const int n = j->n;
    const void *one = j->type == TV_FLOAT || j->type == TV_CFLOAT ? (const void *)one_float
                                                                  : one_double,
               *zero = zeros;
    if (j->type == TV_FLOAT)
        BENCH_CALL(BY_CUBLAS(S));
    else if (j->type == TV_DOUBLE)
        BENCH_CALL(BY_CUBLAS(D));
    else if (j->type == TV_CFLOAT)
        BENCH_CALL(BY_CUBLAS(C));
    else
        BENCH_CALL(BY_CUBLAS(Z));
}
#endif

static contender peer_of(job *j)
{
#ifdef HAVE_CUDA
    if (j->bench->on_gpu)
        return (contender){"cuBLAS", by_cublas, j};
#endif
    return (contender){"CBLAS", by_cblas, j};
}

/* Both write over random values, so one that does nothing is caught too. */
static void check_against_peer(job j, tv_multivec *c)
{
    tv_multivec *expected = bench_random(j.bench, j.type, tv_multivec_rows(c), 1);
    ours(&j);
    j.c = tv_multivec_data(expected);
    peer_of(&j).call(&j);
    BENCH_TV(tv_axpby(tv_real(-1), c, tv_real(1), expected));
    union {
        float as_float;
        double as_double;
    } error;
    const tv_type real = tv_type_real(j.type);
    BENCH_TV(tv_amax_as(expected, real, &error));
    bench_require(real == TV_FLOAT ? error.as_float < 1e-2F : error.as_double < 1e-10,
                  "the dense BLAS");
    tv_multivec_free(expected);
}

/* Gives the speed-up. */
static double race(const bench *b, routine which, tv_type type, int n)
{
    static const char *const names[] = {"gemv", "gemm", "geam"};
    const int64_t square = (int64_t)n * n, others = which == GEMV ? n : square;
    tv_multivec *left = bench_random(b, type, square, 1), *right = bench_random(b, type, others, 1);
    tv_multivec *result = bench_random(b, type, others, 1);
    job j = {b,
             which,
             type,
             n,
             tv_multivec_data(left),
             tv_multivec_data(right),
             tv_multivec_data(result)};
    BENCH_TV(tv_queue_cublas(tv_context_queue(b->context), &j.cublas));
    check_against_peer(j, result);

    contender both[] = {{"tallvec", ours, &j}, peer_of(&j)};
    bench_race(b, both, 2);
    const double bytes = (double)(square + 2 * others) * (double)tv_type_size(type);
    bench_report(b, (measurement){names[which], type, n, n, both[0].microseconds, &both[1],
                                  which == GEMM ? 0 : bytes});
    tv_multivec_free(left);
    tv_multivec_free(right);
    tv_multivec_free(result);
    return both[1].microseconds / both[0].microseconds;
}

void bench_dense(const bench *b)
{
    /* CBLAS has no geam to compare with. */
    const int routines = b->on_gpu ? ROUTINES : GEAM, largest = b->on_gpu ? 4096 : 1024;
    double worst = INFINITY;
    for (int which = 0; which < routines; ++which)
        for (int type = TV_FLOAT; type <= TV_CDOUBLE; ++type)
            for (int n = 1024; n <= largest; n *= 2)
                worst = fmin(worst, race(b, (routine)which, (tv_type)type, (int)bench_size(b, n)));
    if (b->on_gpu)
        bench_target(worst, 0.97, "the worst of gemv, gemm and geam against cuBLAS");
}
