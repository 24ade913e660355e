/* What the benchmark's groups share: timing, reporting and failing. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <stdbool.h>
#include <stdio.h>
#include <tallvec.h>

typedef struct bench {
    tv_context *context;
    bool on_gpu;
    double copy_bytes_per_microsecond; /* of a large copy on the device, read plus written */
    const char *group;
    FILE *csv;
} bench;

void bench_columns(const bench *b);
void bench_psblas(const bench *b);
void bench_transfers(const bench *b);
void bench_dense(const bench *b);
void bench_blocks(const bench *b);
void bench_solvers(const bench *b);
void bench_reproducible(const bench *b);
void bench_files(const bench *b);

/* One way of doing the thing that is measured. */
typedef struct contender {
    const char *name;
    void (*call)(void *state);
    void *state;
    double microseconds; /* per call; set by bench_race */
} contender;

/* Times each by the wall clock: the median of 7 batches, each ended by a device wait. The
 * contenders take turns, so that a drift of the machine hits all alike. */
void bench_race(const bench *b, contender *contenders, int count);

/* The same for one alone. Gives the microseconds per call. */
double bench_time(const bench *b, void (*call)(void *state), void *state);

/* NULL if count is 0. */
const contender *bench_fastest(const contender *contenders, int count);

typedef struct measurement {
    const char *operation;
    tv_type type;
    int64_t rows, columns;
    double microseconds;
    const contender *peer; /* or NULL */
    double bytes;          /* the fewest that the operation must move in device memory, or 0 */
} measurement;

/* The heading of the CSV file, and that of the group's table. */
void bench_begin_csv(const bench *b);
void bench_begin_table(const bench *b);

/* Prints a row of the table and of the CSV file. */
void bench_report(const bench *b, measurement m);

double bench_bandwidth_share(const bench *b, double bytes, double microseconds);

/* Prints a figure beside the least that we aim at, and whether it is met. */
void bench_target(double measured, double least, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for the most that we allow. */
void bench_limit(double measured, double most, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A new multivector with parts in (-1, 1); other values at each call. */
tv_multivec *bench_random(const bench *b, tv_type type, int64_t rows, int64_t columns);

/* Zeroed host memory, for free(). */
void *bench_allocate(int64_t count, size_t item_bytes);

enum { EXIT_WRONG_RESULT = 1, EXIT_USAGE, EXIT_SYSTEM_FAILURE };

/* These end the program with a message, for a wrong result and for a failed call. */
void bench_require(bool right, const char *what);
void bench_check_status(tv_status status);
void bench_check_code(int code, const char *call);

#define BENCH_TV(call) bench_check_status(call)

/* For any library whose success is 0. */
#define BENCH_CALL(call) bench_check_code((int)(call), #call)

#endif
