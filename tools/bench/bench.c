#include "tools/bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bench/host_copy.h"
#include "tools/bench/ranges.h"

enum { BATCHES = 7, BRIEF_BATCHES = 2, MAX_BATCH_CALLS = 500, SMALL_DIVISOR = 128 };
static const double batch_microseconds = 3000, brief_batch_microseconds = 1000;

static double time_batch(const bench *b, const contender *c, int calls)
{
    const double start = omp_get_wtime();
    for (int k = 0; k < calls; ++k)
        c->call(c->state);
    BENCH_TV(tv_device_wait(b->context));
    const double microseconds = 1e6 * (omp_get_wtime() - start) / calls;
    return b->agree_on_time ? b->agree_on_time(microseconds) : microseconds;
}

static int calls_to_fill(const bench *b, double batch, double once)
{
    return b->small ? 1 : (int)fmin(ceil(batch / once), MAX_BATCH_CALLS);
}

/* One call tells enough if it is very long, or if it is long and several times the best. */
double bench_estimate(const bench *b, const contender *c, double best)
{
    double least = time_batch(b, c, 1);
    if (b->small || least > 50e3 || least > fmax(10e3, 4 * best))
        return least;
    const int calls = calls_to_fill(b, brief_batch_microseconds, least);
    for (int batch = 0; batch < BRIEF_BATCHES; ++batch)
        least = fmin(least, time_batch(b, c, calls));
    return least;
}

int64_t bench_size(const bench *b, int64_t size)
{
    return b->small ? size / SMALL_DIVISOR : size;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void bench_race(const bench *b, contender *contenders, int count)
{
    struct {
        int calls;
        double microseconds[BATCHES];
    } *laps = bench_allocate(count, sizeof *laps);

    for (int k = 0; k < count; ++k) {
        time_batch(b, &contenders[k], 1); /* pays for loading and first use */
        const double once = time_batch(b, &contenders[k], 1);
        laps[k].calls = calls_to_fill(b, batch_microseconds, once);
    }
    for (int batch = 0; batch < BATCHES; ++batch)
        for (int k = 0; k < count; ++k)
            laps[k].microseconds[batch] = time_batch(b, &contenders[k], laps[k].calls);
    for (int k = 0; k < count; ++k) {
        qsort(laps[k].microseconds, BATCHES, sizeof(double), ascending);
        contenders[k].microseconds = laps[k].microseconds[BATCHES / 2];
    }
    free(laps);
}

double bench_time(const bench *b, void (*call)(void *state), void *state)
{
    contender alone = {"", call, state, 0};
    bench_race(b, &alone, 1);
    return alone.microseconds;
}

double bench_speed_up(measurement m)
{
    return m.peer ? m.peer->microseconds / m.microseconds : NAN;
}

double bench_bandwidth_share(const bench *b, double bytes, double microseconds)
{
    return bytes / microseconds / b->copy_bytes_per_microsecond;
}

void bench_begin_csv(const bench *b)
{
    (void)fputs("group,operation,type,rows,columns,microseconds,peer,peer_microseconds,"
                "bandwidth_share\n",
                b->csv);
}

static void write_csv_name(const bench *b, const char *name)
{
    (void)fprintf(b->csv, strchr(name, ',') ? "\"%s\"," : "%s,", name);
}

static void write_csv_row(const bench *b, measurement m)
{
    write_csv_name(b, b->group);
    write_csv_name(b, m.operation);
    (void)fprintf(b->csv, "%s,%" PRId64 ",%" PRId64 ",%.3f,", tv_type_name(m.type), m.rows,
                  m.columns, m.microseconds);
    write_csv_name(b, m.peer ? m.peer->name : "");
    if (m.peer)
        (void)fprintf(b->csv, "%.3f", m.peer->microseconds);
    (void)fputc(',', b->csv);
    if (m.bytes > 0)
        (void)fprintf(b->csv, "%.3f", bench_bandwidth_share(b, m.bytes, m.microseconds));
    (void)fputc('\n', b->csv);
}

void bench_begin_table(const bench *b)
{
    printf("\n%-24s %-7s %9s x %-7s %11s %6s %9s %11s  %s\n", b->group, "type", "rows", "columns",
           "us", "copy", "speed-up", "peer us", "peer");
}

static void print_peer(const contender *peer, double our_microseconds)
{
    printf(" %8.2fx %11.1f  %s", peer->microseconds / our_microseconds, peer->microseconds,
           peer->name);
}

void bench_report(const bench *b, measurement m)
{
    printf("%-24s %-7s %9" PRId64 " x %-7" PRId64 " %11.1f", m.operation, tv_type_name(m.type),
           m.rows, m.columns, m.microseconds);
    if (m.bytes > 0)
        printf(" %5.0f%%", 100 * bench_bandwidth_share(b, m.bytes, m.microseconds));
    else if (m.peer)
        printf(" %6s", "");
    if (m.peer)
        print_peer(m.peer, m.microseconds);
    printf("\n");
    if (b->csv)
        write_csv_row(b, m);
    if (b->ranges)
        ranges_record(b->ranges, b->group, m);
}

void bench_report_form(const contender *form, bool is_plain, double our_microseconds)
{
    printf("%71s", "");
    print_peer(form, our_microseconds);
    puts(is_plain ? " [plain]" : "");
}

void bench_summary(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("summary: ");
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
}

static bool shows_targets;

void bench_show_targets(void)
{
    shows_targets = true;
}

static void print_verdict(bool met, double measured, const char *relation, double bound,
                          const char *format, va_list arguments)
{
    if (!shows_targets)
        return;
    printf("target %-6s %8.3f %-12s %7.3f: ", met ? "met" : "MISSED", measured, relation, bound);
    vprintf(format, arguments);
    printf("\n");
}

void bench_target(double measured, double least, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_verdict(measured >= least, measured, "for at least", least, format, arguments);
    va_end(arguments);
}

void bench_limit(double measured, double most, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_verdict(measured <= most, measured, "for at most", most, format, arguments);
    va_end(arguments);
}

tv_multivec *bench_random(const bench *b, tv_type type, int64_t rows, int64_t columns)
{
    static uint64_t seed;
    tv_multivec *x = NULL;
    BENCH_TV(tv_multivec_create(&x, b->context, type, rows, columns));
    BENCH_TV(tv_fill_random(++seed, 0, x));
    return x;
}

tv_multivec *bench_clone(const tv_multivec *x)
{
    tv_multivec *clone = NULL;
    BENCH_TV(tv_multivec_clone(&clone, x));
    return clone;
}

bool bench_agrees(const tv_multivec *got, tv_multivec *reference, double tolerance)
{
    const tv_type real = tv_type_real(tv_multivec_type(got));
    const int64_t columns = tv_multivec_columns(got);
    void *sizes = bench_allocate(columns, tv_type_size(real));
    void *errors = bench_allocate(columns, tv_type_size(real));
    BENCH_TV(tv_amax_as(reference, real, sizes));
    BENCH_TV(tv_axpby(tv_real(-1), got, tv_real(1), reference));
    BENCH_TV(tv_amax_as(reference, real, errors));
    bool agrees = true;
    for (int64_t j = 0; j < columns; ++j)
        agrees &= creal(bench_element(real, errors, j)) <=
                  tolerance * creal(bench_element(real, sizes, j));
    free(sizes);
    free(errors);
    tv_multivec_free(reference);
    return agrees;
}

void *bench_allocate(int64_t count, size_t item_bytes)
{
    void *memory = calloc((size_t)count + 1, item_bytes);
    bench_check_code(!memory, "calloc");
    return memory;
}

void bench_require(bool right, const char *what)
{
    if (!right) {
        (void)fprintf(stderr, "tallvec-bench: wrong result: %s\n", what);
        exit(EXIT_WRONG_RESULT);
    }
}

void bench_check_status(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "tallvec-bench: %s\n", tv_last_error());
        exit(EXIT_SYSTEM_FAILURE);
    }
}

void bench_check_code(int code, const char *call)
{
    if (code != 0) {
        (void)fprintf(stderr, "tallvec-bench: %s failed with code %d\n", call, code);
        exit(EXIT_SYSTEM_FAILURE);
    }
}
