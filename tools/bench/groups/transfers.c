/* The group `transfers`: doubles to, from and on the device, and transposes. */
#include "config.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bench/bench.h"

#ifdef HAVE_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#endif

enum { SIDE = 8192, HOST_SIDE = 4096, STRIDED_COUNT = 1 << 20, THREADS = 8 };

typedef enum direction { SET, GET, COPY } direction;

/* `count` doubles, `stride` apart at both ends. x is the multivector that holds them. */
typedef struct job {
    const bench *b;
    direction way;
    int64_t count, stride;
    double *source, *target;
    tv_multivec *x;
    void *cublas;
} job;

static void write_or_read(void *state)
{
    const job *j = state;
    BENCH_TV(j->way == SET ? tv_write(j->x, j->source, j->count)
                           : tv_read(j->x, j->target, j->count));
}

static void plain_peer(void *state)
{
    const job *j = state;
    const size_t bytes = (size_t)j->count * sizeof(double);
    if (!j->b->on_gpu)
        memcpy(j->target, j->source, bytes);
#ifdef HAVE_CUDA
    else
        BENCH_CALL(cudaMemcpy(j->target, j->source, bytes,
                              j->way == SET ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost));
#endif
}

static void strided(void *state)
{
    const job *j = state;
    tv_context *c = j->b->context;
    BENCH_TV(j->way == SET   ? tv_set_vector(c, NULL, TV_WAIT, j->count, j->source, j->stride,
                                             j->target, j->stride)
             : j->way == GET ? tv_get_vector(c, NULL, TV_WAIT, j->count, j->source, j->stride,
                                             j->target, j->stride)
                             : tv_copy_vector(c, NULL, TV_ASYNC, j->count, j->source, j->stride,
                                              j->target, j->stride));
}

static void strided_peer(void *state)
{
    const job *j = state;
    const int n = (int)j->count, inc = (int)j->stride;
    if (!j->b->on_gpu)
        cblas_dcopy(n, j->source, inc, j->target, inc);
#ifdef HAVE_CUDA
    else if (j->way == SET)
        BENCH_CALL(cublasSetVector(n, sizeof(double), j->source, inc, j->target, inc));
    else if (j->way == GET)
        BENCH_CALL(cublasGetVector(n, sizeof(double), j->source, inc, j->target, inc));
    else
        BENCH_CALL(cublasDcopy(j->cublas, n, j->source, inc, j->target, inc));
#endif
}

/* Two arrays on the device and two on the host, of `count` doubles each. */
typedef struct arrays {
    int64_t count;
    tv_multivec *x, *y;
    double *pageable, *pinned;
} arrays;

static job job_on(const bench *b, direction way, double *host, const arrays *a, int64_t count,
                  int64_t stride)
{
    double *x = tv_multivec_data(a->x);
    return (job){b,
                 way,
                 count,
                 stride,
                 way == SET ? host : x,
                 way == SET   ? x
                 : way == GET ? host
                              : tv_multivec_data(a->y)};
}

/* Runs `call` once on new values, and looks at what arrives. */
static void check_job(job *j, void (*call)(void *), double *host)
{
    static double offset;
    tv_context *c = j->b->context;
    const int64_t span = j->count * j->stride, bytes = span * (int64_t)sizeof(double);
    offset += 0.25;
    for (int64_t i = 0; i < span; ++i)
        host[i] = (double)i + offset;
    if (j->way != SET) {
        BENCH_TV(tv_set_bytes(c, NULL, TV_WAIT, bytes, host, j->source));
        memset(host, 0, (size_t)bytes);
    }
    call(j);
    if (j->way != GET) {
        memset(host, 0, (size_t)bytes);
        BENCH_TV(tv_get_bytes(c, NULL, TV_WAIT, bytes, j->target, host));
    }
    bool right = true;
    for (int64_t i = 0; i < span; i += j->stride)
        right &= host[i] == (double)i + offset;
    bench_require(right, "a transfer");
}

/* Gives the speed-up. */
static double race(job *j, const char *operation, void (*ours)(void *), const char *peer_name,
                   void (*peer)(void *))
{
    contender both[] = {{"tallvec", ours, j}, {peer_name, peer, j}};
    bench_race(j->b, both, 2);
    bench_report(j->b,
                 (measurement){operation, TV_DOUBLE, j->count, 1, both[0].microseconds, &both[1]});
    return both[1].microseconds / both[0].microseconds;
}

static double race_plain(const bench *b, const arrays *a, direction way, double *host,
                         int64_t count, const char *variant)
{
    char operation[32];
    (void)snprintf(operation, sizeof operation, "%s_%s", way == SET ? "write" : "read", variant);
    job j = job_on(b, way, host, a, count, 1);
    BENCH_TV(tv_multivec_view_rows(&j.x, a->x, 0, count));
    check_job(&j, write_or_read, host);
    const double speed_up =
        race(&j, operation, write_or_read, b->on_gpu ? "cudaMemcpy" : "memcpy", plain_peer);
    tv_multivec_free(j.x);
    return speed_up;
}

static void time_plain(const bench *b, const arrays *a, direction way)
{
    const int64_t counts[] = {1 << 7,  1 << 13, 1 << 15, 1 << 17,
                              1 << 18, 1 << 20, 1 << 23, a->count};
    const char *verb = way == SET ? "write" : "read";
    const int all = omp_get_max_threads(), threads = all < THREADS ? all : THREADS;
    double largest = 0, worst = INFINITY, pinned = INFINITY;

    omp_set_num_threads(threads);
    for (size_t k = 0; k < sizeof counts / sizeof *counts; ++k) {
        largest = race_plain(b, a, way, a->pageable, counts[k], "pageable");
        worst = fmin(worst, largest);
    }
    omp_set_num_threads(1);
    worst = fmin(worst, race_plain(b, a, way, a->pageable, 1 << 20, "one_thread"));
    worst = fmin(worst, race_plain(b, a, way, a->pageable, a->count, "one_thread"));
    omp_set_num_threads(all);
    if (!b->on_gpu)
        return;

    const int64_t pinned_counts[] = {1 << 7, 1 << 17, a->count};
    for (size_t k = 0; k < sizeof pinned_counts / sizeof *pinned_counts; ++k)
        pinned = fmin(pinned, race_plain(b, a, way, a->pinned, pinned_counts[k], "pinned"));
    bench_target(largest, way == SET ? 2.5 : 2,
                 "%s of 512 MiB, pageable, on %d threads, against cudaMemcpy", verb, threads);
    bench_target(worst, 0.95, "%s, pageable, at its worst size or on one thread", verb);
    bench_target(pinned, 0.95, "%s, pinned, at its worst size", verb);
}

static void time_strided(const bench *b, const arrays *a, direction way)
{
    static const char *const operations[] = {"set_stride_2", "get_stride_2", "copy_stride_2"};
    static const char *const peers[] = {"cublasSetVector", "cublasGetVector", "cublasDcopy"};
    job j = job_on(b, way, a->pageable, a, STRIDED_COUNT, 2);
    BENCH_TV(tv_queue_cublas(tv_context_queue(b->context), &j.cublas));
    check_job(&j, strided, a->pageable);
    const double speed_up =
        race(&j, operations[way], strided, b->on_gpu ? peers[way] : "cblas_dcopy", strided_peer);
    if (b->on_gpu)
        bench_target(speed_up, way == COPY ? 0.95 : 4, "stride 2 against %s", peers[way]);
}

/* A square matrix, transposed between any two memories. */
typedef struct transposition {
    tv_context *context;
    direction way;
    tv_type type;
    int64_t side;
    char *source, *target;
} transposition;

static void transpose(void *state)
{
    const transposition *t = state;
    const int64_t n = t->side;
    BENCH_TV(t->way == COPY ? tv_copy_transposed_as(t->context, NULL, TV_ASYNC, t->type, 'T', n, n,
                                                    t->source, n, t->target, n)
                            : (t->way == SET ? tv_set_transposed_as : tv_get_transposed_as)(
                                  t->context, NULL, TV_WAIT, t->type, 'T', n, n, t->source, n,
                                  t->target, n, 0));
}

/* Some rows of the source, spread over all of it, are columns of the target. */
static void check_transposition(transposition *t)
{
    const int64_t n = t->side, size = (int64_t)tv_type_size(t->type);
    char *row = bench_allocate(2 * n, (size_t)size), *column = row + n * size;
    transpose(t);
    for (int64_t i = n - 1; i >= 0; i -= 127) {
        BENCH_TV(tv_get_vector_sized(t->context, NULL, TV_WAIT, size, n, t->source + i * size, n,
                                     row, 1));
        BENCH_TV(
            tv_get_bytes(t->context, NULL, TV_WAIT, n * size, t->target + i * n * size, column));
        bench_require(memcmp(row, column, (size_t)(n * size)) == 0, "a transpose");
    }
    free(row);
}

static void time_transpose(const bench *b, tv_type type, int64_t side)
{
    tv_multivec *x = bench_random(b, type, side * side, 1),
                *y = bench_random(b, type, side * side, 1);
    transposition t = {b->context, COPY, type, side, tv_multivec_data(x), tv_multivec_data(y)};
    check_transposition(&t);
    const double microseconds = bench_time(b, transpose, &t);
    const double bytes = 2.0 * (double)(side * side) * (double)tv_type_size(type);
    bench_report(b, (measurement){"transpose", type, side, side, microseconds, NULL, bytes});
    if (b->on_gpu)
        bench_target(bench_bandwidth_share(b, bytes, microseconds), 0.85,
                     "%s transpose, share of the copy bandwidth", tv_type_name(type));
    tv_multivec_free(x);
    tv_multivec_free(y);
}

static void time_transposed_transfer(const bench *b, const arrays *a, direction way)
{
    job plain = job_on(b, way, a->pinned, a, a->count, 1);
    transposition t = {b->context,          way, TV_DOUBLE, SIDE, (char *)plain.source,
                       (char *)plain.target};
    for (int64_t i = 0; i < a->count; ++i)
        a->pinned[i] = -(double)i - way;
    check_transposition(&t);
    contender both[] = {{"tallvec", transpose, &t}, {"cudaMemcpy", plain_peer, &plain}};
    bench_race(b, both, 2);
    bench_report(b, (measurement){way == SET ? "set_transposed" : "get_transposed", TV_DOUBLE, SIDE,
                                  SIDE, both[0].microseconds, &both[1]});
    if (way == GET)
        bench_target(both[1].microseconds / both[0].microseconds, 0.85,
                     "transposed get into pinned memory against a plain one");
}

void bench_transfers(const bench *b)
{
    const int64_t side = b->on_gpu ? SIDE : HOST_SIDE, count = side * side;
    void *pinned = NULL;
    BENCH_TV(
        tv_memory_allocate(&pinned, b->context, TV_MEMORY_PINNED, count * (int64_t)sizeof(double)));
    const arrays a = {count, bench_random(b, TV_DOUBLE, count, 1),
                      bench_random(b, TV_DOUBLE, count, 1), bench_allocate(count, sizeof(double)),
                      pinned};

    time_plain(b, &a, SET);
    time_plain(b, &a, GET);
    for (int way = SET; way <= COPY; ++way)
        time_strided(b, &a, (direction)way);
    for (int type = TV_FLOAT; type <= TV_CDOUBLE; ++type)
        time_transpose(b, (tv_type)type, side);
    if (b->on_gpu) {
        time_transposed_transfer(b, &a, SET);
        time_transposed_transfer(b, &a, GET);
    }

    tv_multivec_free(a.x);
    tv_multivec_free(a.y);
    free(a.pageable);
    BENCH_TV(tv_memory_free(b->context, TV_MEMORY_PINNED, pinned));
}
