/* What the benchmark's groups share: timing, reporting and failing. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <stdbool.h>
#include <stdio.h>
#include <tallvec.h>

typedef struct peer_gpu peer_gpu;
typedef struct ranges ranges;

typedef struct bench {
    tv_context *context;
    bool on_gpu;
    bool small;                        /* small shapes and short batches, for the checks alone */
    bool lists_forms;                  /* prints every form of each peer */
    double copy_bytes_per_microsecond; /* of a large copy on the device, read plus written */
    const char *group;
    FILE *csv;
    peer_gpu *gpu;  /* NULL on the host */
    ranges *ranges; /* NULL unless the run is repeated */

    /* Under MPI, gives all ranks one time, so that they make the same calls. Otherwise NULL. */
    double (*agree_on_time)(double microseconds);
} bench;

void bench_columns(const bench *b);
void bench_integrators(const bench *b);
void bench_psblas(const bench *b);
void bench_transfers(const bench *b);
void bench_dense(const bench *b);
void bench_blocks(const bench *b);
void bench_solvers(const bench *b);
void bench_methods(const bench *b);
void bench_multigrid(const bench *b);
void bench_ilu(const bench *b);
void bench_assembly(const bench *b);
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

/* A brief timing, for choosing which to race. It stops early for one that is far behind `best`. */
double bench_estimate(const bench *b, const contender *c, double best);

/* `size`, or in a small run 1/128 of it. */
int64_t bench_size(const bench *b, int64_t size);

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

/* Prints, under that row, one of the forms in which its peer was tried. */
void bench_report_form(const contender *form, bool is_plain, double our_microseconds);

/* NaN without a peer. */
double bench_speed_up(measurement m);

double bench_bandwidth_share(const bench *b, double bytes, double microseconds);

/* Prints a sentence with a figure that the table's rows do not show, such as their mean. */
void bench_summary(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The targets are for maintainers, and are printed only after this has been called. */
void bench_show_targets(void);

/* Prints a figure beside the least that we aim at, and whether it is met. */
void bench_target(double measured, double least, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same for the most that we allow. */
void bench_limit(double measured, double most, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A new multivector with parts in (-1, 1); other values at each call. */
tv_multivec *bench_random(const bench *b, tv_type type, int64_t rows, int64_t columns);

tv_multivec *bench_clone(const tv_multivec *x);

/* Whether each column of `got` is within `tolerance` of the reference's, relative to that column's
 * largest element. Frees the reference. */
bool bench_agrees(const tv_multivec *got, tv_multivec *reference, double tolerance);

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
