/* The group `psblas`: what the adapter adds to a call, and what the pool saves on a work vector. */
#include "config.h"

#include <stdlib.h>
#include <tallvec_psblas.h>

#include "tools/bench/peers/allocation.h"

enum { RACES = 15, WORK_VECTOR_ROWS = (128 << 20) / sizeof(double) };
static const double most_added_microseconds = 0.3;

typedef struct call_job {
    void *x, *y;
    int n;
    double dot;
} call_job;

static void psblas_axpby(void *state)
{
    call_job *job = state;
    BENCH_CALL(axpbyMultiVecDeviceDouble(job->n, 1.5, job->x, -0.5, job->y));
}

static void plain_axpby(void *state)
{
    call_job *job = state;
    BENCH_TV(tv_axpby(tv_real(1.5), job->x, tv_real(-0.5), job->y));
}

static void psblas_dot(void *state)
{
    call_job *job = state;
    BENCH_CALL(dotMultiVecDeviceDouble(&job->dot, job->n, job->x, job->y));
}

static void plain_dot(void *state)
{
    call_job *job = state;
    BENCH_TV(tv_dot(job->x, job->y, &job->dot));
}

typedef struct lap {
    double adapter, plain;
} lap;

static int by_difference(const void *left, const void *right)
{
    const lap *a = left, *b = right;
    const double gap = (a->adapter - a->plain) - (b->adapter - b->plain);
    return (gap > 0) - (gap < 0);
}

/* The difference is as small as the jitter of one race, so this takes the median of several, with
 * each side starting in turn. */
static void race_calls(const bench *b, contender adapter, contender plain, int n)
{
    lap laps[RACES];
    for (int k = 0; k < RACES; ++k) {
        contender field[2];
        field[k % 2] = adapter;
        field[1 - k % 2] = plain;
        bench_race(b, field, 2);
        laps[k] = (lap){field[k % 2].microseconds, field[1 - k % 2].microseconds};
    }
    qsort(laps, RACES, sizeof *laps, by_difference);
    const lap median = laps[RACES / 2];
    plain.microseconds = median.plain;
    bench_report(b, (measurement){adapter.name, TV_DOUBLE, n, 1, median.adapter, &plain});
    const double added = median.adapter - median.plain;
    bench_limit(added, most_added_microseconds, "us that %s adds", adapter.name);
}

static void time_calls(const bench *b, int n)
{
    call_job job = {.n = n};
    BENCH_CALL(FallocMultiVecDevice(&job.x, 1, (unsigned)n, SPGPU_TYPE_DOUBLE));
    BENCH_CALL(FallocMultiVecDevice(&job.y, 1, (unsigned)n, SPGPU_TYPE_DOUBLE));
    BENCH_CALL(setscalMultiVecDeviceDouble(4, 1, n, 1, job.x));
    BENCH_CALL(setscalMultiVecDeviceDouble(2, 1, n, 1, job.y));
    psblas_axpby(&job);
    psblas_dot(&job);
    bench_require(job.dot == 20.0 * n, "axpby and dot through the PSBLAS routines");
    plain_axpby(&job);
    plain_dot(&job);
    bench_require(job.dot == 14.0 * n, "axpby and dot on PSBLAS's handles");

    race_calls(b, (contender){"axpbyMultiVecDevice", psblas_axpby, &job},
               (contender){"tv_axpby", plain_axpby, &job}, n);
    race_calls(b, (contender){"dotMultiVecDevice", psblas_dot, &job},
               (contender){"tv_dot", plain_dot, &job}, n);
    freeMultiVecDevice(job.x);
    freeMultiVecDevice(job.y);
}

static void check_work_vector(void)
{
    void *x = NULL;
    double sum = 0;
    BENCH_CALL(FallocMultiVecDevice(&x, 1, WORK_VECTOR_ROWS, SPGPU_TYPE_DOUBLE));
    BENCH_CALL(setscalMultiVecDeviceDouble(1, 1, WORK_VECTOR_ROWS, 1, x));
    BENCH_CALL(asumMultiVecDeviceDouble(&sum, WORK_VECTOR_ROWS, x));
    bench_require(sum == WORK_VECTOR_ROWS, "a work vector");
    freeMultiVecDevice(x);
}

static void from_the_pool(void *state)
{
    (void)state;
    void *x = NULL;
    BENCH_CALL(FallocMultiVecDevice(&x, 1, WORK_VECTOR_ROWS, SPGPU_TYPE_DOUBLE));
    freeMultiVecDevice(x);
}

static void time_work_vectors(const bench *b)
{
    check_work_vector();
    contender ours = {"allocate and free", from_the_pool};
    peer_forms forms = {b};
#ifdef HAVE_CUDA
    if (b->on_gpu)
        start_allocation_forms(&forms, WORK_VECTOR_ROWS * sizeof(double));
#endif
    forms_race(&forms, &ours, 1);
    forms_report(&forms,
                 (measurement){ours.name, TV_DOUBLE, WORK_VECTOR_ROWS, 1, ours.microseconds});
    if (b->on_gpu)
        bench_target(forms_speed_ups(&forms, ours.microseconds).over_plain, 10,
                     "a 128 MiB work vector, against cudaMalloc and cudaFree");
    forms_clear(&forms);
}

void bench_psblas(const bench *b)
{
    /* Without rows, axpby launches nothing, and a launch's jitter cannot hide the adapter. */
    time_calls(b, 0);
    time_calls(b, 1000);
    time_work_vectors(b);
}
