/* The group `transfers`: doubles to, from and on the device, and transposes. */
#include "tools/bench/groups/transfers.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 8192, HOST_SIDE = 4096, SMALL_SIDE = 2048, STRIDED_COUNT = 1 << 20 };

/* The peer's tuned forms are timed at this count, and at the largest. */
enum { TUNED_COUNT = 1 << 20 };

static void write_or_read(void *state)
{
    const transfer_job *j = state;
    BENCH_TV(j->way == SET ? tv_write(j->x, j->source, j->count)
                           : tv_read(j->x, j->target, j->count));
}

static void strided(void *state)
{
    const transfer_job *j = state;
    tv_context *c = j->b->context;
    BENCH_TV(j->way == SET   ? tv_set_vector(c, NULL, TV_WAIT, j->count, j->source, j->stride,
                                             j->target, j->stride)
             : j->way == GET ? tv_get_vector(c, NULL, TV_WAIT, j->count, j->source, j->stride,
                                             j->target, j->stride)
                             : tv_copy_vector(c, NULL, TV_ASYNC, j->count, j->source, j->stride,
                                              j->target, j->stride));
}

/* Two arrays on the device and two on the host, of `count` doubles each. */
typedef struct arrays {
    int64_t count;
    tv_multivec *x, *y;
    double *pageable, *pinned;
} arrays;

static transfer_job job_on(const bench *b, direction way, double *host, const arrays *a,
                           int64_t count, int64_t stride)
{
    double *x = tv_multivec_data(a->x);
    double *y = tv_multivec_data(a->y);
    return (transfer_job){.b = b,
                          .way = way,
                          .count = count,
                          .stride = stride,
                          .source = way == SET ? host : x,
                          .target = way == SET   ? x
                                    : way == GET ? host
                                                 : y,
                          .host = host,
                          .staging = a->pinned,
                          .packed = y};
}

/* Runs the transfer once on new values, and looks at what arrives. */
static bool arrives(const contender *transfer, void *state)
{
    static double offset;
    const transfer_job *j = state;
    double *host = j->host;
    tv_context *c = j->b->context;
    const int64_t span = j->count * j->stride, bytes = span * (int64_t)sizeof(double);
    offset += 0.25;
    for (int64_t i = 0; i < span; ++i)
        host[i] = (double)i + offset;
    if (j->way != SET) {
        BENCH_TV(tv_set_bytes(c, NULL, TV_WAIT, bytes, host, j->source));
        memset(host, 0, (size_t)bytes);
    }
    transfer->call(transfer->state);
    if (j->way != GET) {
        memset(host, 0, (size_t)bytes);
        BENCH_TV(tv_get_bytes(c, NULL, TV_WAIT, bytes, j->target, host));
    }
    bool right = true;
    for (int64_t i = 0; i < span; i += j->stride)
        right &= host[i] == (double)i + offset;
    return right;
}

static speed_ups race(transfer_job *j, const char *operation, void (*call)(void *),
                      void (*add_forms)(peer_forms *forms, transfer_job *job))
{
    contender ours = {"tallvec", call, j};
    bench_require(arrives(&ours, j), operation);
    peer_forms forms = {j->b, arrives, j};
    add_forms(&forms, j);
    forms_race(&forms, &ours, 1);
    forms_report(&forms, (measurement){operation, TV_DOUBLE, j->count, 1, ours.microseconds});
    const speed_ups gains = forms_speed_ups(&forms, ours.microseconds);
    forms_clear(&forms);
    return gains;
}

static double race_contiguous(const bench *b, const arrays *a, direction way, double *host,
                              int64_t count, const char *variant,
                              void (*add_forms)(peer_forms *forms, transfer_job *job))
{
    char operation[32];
    (void)snprintf(operation, sizeof operation, "%s_%s", way == SET ? "write" : "read", variant);
    transfer_job j = job_on(b, way, host, a, count, 1);
    BENCH_TV(tv_multivec_view_rows(&j.x, a->x, 0, count));
    const double speed_up = race(&j, operation, write_or_read, add_forms).over_best;
    tv_multivec_free(j.x);
    return speed_up;
}

static double race_plain(const bench *b, const arrays *a, direction way, double *host,
                         int64_t count, const char *variant)
{
    return race_contiguous(b, a, way, host, count, variant, add_plain_transfer_forms);
}

static void race_tuned(const bench *b, const arrays *a, direction way, int64_t count)
{
    race_contiguous(b, a, way, a->pageable, count, "against_tuned", add_tuned_transfer_forms);
}

static void time_plain(const bench *b, const arrays *a, direction way)
{
    const int64_t counts[] = {1 << 7,  1 << 13, 1 << 15, 1 << 17,
                              1 << 18, 1 << 20, 1 << 23, a->count};
    const char *verb = way == SET ? "write" : "read";
    const int all = omp_get_max_threads();
    const int threads = all < MAX_TRANSFER_THREADS ? all : MAX_TRANSFER_THREADS;
    double largest = 0, worst = INFINITY, pinned = INFINITY;

    omp_set_num_threads(threads);
    for (size_t k = 0; k < sizeof counts / sizeof *counts && counts[k] <= a->count; ++k) {
        largest = race_plain(b, a, way, a->pageable, counts[k], "pageable");
        worst = fmin(worst, largest);
    }
    race_tuned(b, a, way, TUNED_COUNT);
    race_tuned(b, a, way, a->count);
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
    transfer_job j = job_on(b, way, a->pageable, a, STRIDED_COUNT, 2);
    const double speed_up =
        race(&j, operations[way], strided, add_strided_transfer_forms).over_plain;
    if (b->on_gpu)
        bench_target(speed_up, way == COPY ? 0.95 : 4, "%s, against cuBLAS", operations[way]);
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

static void time_transposed_transfer(const bench *b, const arrays *a, direction way, int64_t side)
{
    transfer_job plain = job_on(b, way, a->pinned, a, a->count, 1);
    transposition t = {b->context,          way, TV_DOUBLE, side, (char *)plain.source,
                       (char *)plain.target};
    for (int64_t i = 0; i < a->count; ++i)
        a->pinned[i] = -(double)i - way;
    check_transposition(&t);
    contender both[] = {{"tallvec", transpose, &t}, {"cudaMemcpy", plain_transfer, &plain}};
    bench_race(b, both, 2);
    bench_report(b, (measurement){way == SET ? "set_transposed" : "get_transposed", TV_DOUBLE, side,
                                  side, both[0].microseconds, &both[1]});
    if (way == GET)
        bench_target(both[1].microseconds / both[0].microseconds, 0.85,
                     "transposed get into pinned memory against a plain one");
}

void bench_transfers(const bench *b)
{
    const int64_t side = b->small ? SMALL_SIDE : b->on_gpu ? SIDE : HOST_SIDE;
    const int64_t count = side * side;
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
        time_transposed_transfer(b, &a, SET, side);
        time_transposed_transfer(b, &a, GET, side);
    }

    tv_multivec_free(a.x);
    tv_multivec_free(a.y);
    free(a.pageable);
    BENCH_TV(tv_memory_free(b->context, TV_MEMORY_PINNED, pinned));
}
