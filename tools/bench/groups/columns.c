/* The group `columns`: dot, nrm2, asum, amax and axpby through both C interfaces. */
#include "config.h"

#include "tools/bench/groups/columns.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tallvec_psblas.h>

#include "tools/bench/host_copy.h"

static const struct {
    const char *name, *psblas_name;
    int passes; /* over a multivector's bytes */
    double least_mean_speed_up;
} operations[COLUMN_OPERATIONS] = {
    [DOT] = {"dot", "dotMultiVecDevice", 2, 1.6},
    [NRM2] = {"nrm2", "nrm2MultiVecDevice", 1, 3.3},
    [ASUM] = {"asum", "asumMultiVecDevice", 1, 2.3},
    [AMAX] = {"amax", "amaxMultiVecDevice", 1, 2.3},
    [AXPBY] = {"axpby", "axpbyMultiVecDevice", 3, 0.95},
};

const column_shape column_shapes[COLUMN_SHAPES] = {{10000, 1},   {1000000, 1}, {10000000, 1},
                                                   {1 << 27, 1}, {10000, 16},  {1000000, 16},
                                                   {4000000, 32}};
enum { HOST_TARGET_ROWS = 10000000, HOST_CACHED_ROWS = 10000 };

enum { GIBIBYTE = 1 << 30 };
enum { TV_CALLS, PSBLAS_CALLS, INTERFACES };

void column_call(void *state)
{
    column_job *job = state;
    const tv_type type = tv_multivec_type(job->x), real = tv_type_real(type);
    if (job->operation == DOT)
        BENCH_TV(tv_dot_as(job->x, job->y, type, job->results));
    else if (job->operation == NRM2)
        BENCH_TV(tv_nrm2_as(job->x, real, job->results));
    else if (job->operation == ASUM)
        BENCH_TV(tv_asum_as(job->x, real, job->results));
    else if (job->operation == AMAX)
        BENCH_TV(tv_amax_as(job->x, real, job->results));
    else
        BENCH_TV(tv_axpby(tv_real(AXPBY_ALPHA), job->x, tv_real(AXPBY_BETA), job->y));
}

static void call_psblas(void *state)
{
    column_job *job = state;
    const int n = (int)tv_multivec_rows(job->x);
    if (job->operation == DOT)
        BENCH_CALL(dotMultiVecDeviceDouble(job->results, n, job->x, job->y));
    else if (job->operation == NRM2)
        BENCH_CALL(nrm2MultiVecDeviceDouble(job->results, n, job->x));
    else if (job->operation == ASUM)
        BENCH_CALL(asumMultiVecDeviceDouble(job->results, n, job->x));
    else if (job->operation == AMAX)
        BENCH_CALL(amaxMultiVecDeviceDouble(job->results, n, job->x));
    else
        BENCH_CALL(axpbyMultiVecDeviceDouble(n, AXPBY_ALPHA, job->x, AXPBY_BETA, job->y));
}

/* What each operation should give for one column, by plain loops over copies on the host. */
static void expect(tv_type type, int64_t rows, const void *x, const void *y, int64_t first,
                   double complex expected[COLUMN_OPERATIONS])
{
    /* By parts: for a complex reduction, clang would need libatomic. */
    double dot_real = 0, dot_imag = 0, squares = 0, sum = 0, largest = 0;
#pragma omp parallel for reduction(+ : dot_real, dot_imag, squares, sum) reduction(max : largest)
    for (int64_t i = first; i < first + rows; ++i) {
        const double complex x_i = bench_element(type, x, i);
        const double square = creal(x_i) * creal(x_i) + cimag(x_i) * cimag(x_i);
        const double complex product = conj(x_i) * bench_element(type, y, i);
        dot_real += creal(product);
        dot_imag += cimag(product);
        squares += square;
        sum += sqrt(square);
        largest = fmax(largest, sqrt(square));
    }
    expected[DOT] = dot_real + dot_imag * I;
    expected[NRM2] = sqrt(squares);
    expected[ASUM] = sum;
    expected[AMAX] = largest;
}

void column_check(column_job job, void (*call)(void *state))
{
    const tv_type type = tv_multivec_type(job.x);
    const int64_t rows = tv_multivec_rows(job.x), columns = tv_multivec_columns(job.x);
    const double tolerance = tv_type_real(type) == TV_FLOAT ? 4 * FLT_EPSILON : 1e-10;
    void *x = bench_download(job.x), *y = bench_download(job.y);

    double complex expected[MAX_COLUMNS][COLUMN_OPERATIONS];
    for (int64_t j = 0; j < columns; ++j)
        expect(type, rows, x, y, j * rows, expected[j]);
    for (job.operation = DOT; job.operation < AXPBY; ++job.operation) {
        call(&job);
        const tv_type result_type = job.operation == DOT ? type : tv_type_real(type);
        for (int64_t j = 0; j < columns; ++j) {
            const double complex right = expected[j][job.operation];
            const double scale = cabs(right) + cabs(expected[j][NRM2]) * (job.operation == DOT);
            bench_require(cabs(bench_element(result_type, job.results, j) - right) <=
                              tolerance * scale,
                          operations[job.operation].name);
        }
    }

    call(&job);
    BENCH_TV(tv_device_wait(tv_multivec_context(job.y)));
    void *updated = bench_download(job.y);
    bool right = true;
#pragma omp parallel for reduction(&& : right)
    for (int64_t k = 0; k < rows * columns; ++k) {
        const double complex error = AXPBY_ALPHA * bench_element(type, x, k) +
                                     AXPBY_BETA * bench_element(type, y, k) -
                                     bench_element(type, updated, k);
        right = right && fabs(creal(error)) + fabs(cimag(error)) <= 2 * tolerance;
    }
    bench_require(right, "axpby");
    free(x);
    free(y);
    free(updated);
}

measurement column_measurement(const column_job *job)
{
    const tv_type type = tv_multivec_type(job->x);
    const int64_t rows = tv_multivec_rows(job->x), columns = tv_multivec_columns(job->x);
    const double bytes = (double)(rows * columns) * (double)tv_type_size(type);
    return (measurement){operations[job->operation].name, type, rows, columns,
                         .bytes = operations[job->operation].passes * bytes};
}

const char *column_routine_name(column_operation operation)
{
    return operation == AMAX ? "iamax" : operations[operation].name;
}

column_operands column_operands_of(const column_job *job)
{
    return (column_operands){(int)tv_multivec_rows(job->x), (int)tv_multivec_columns(job->x),
                             (int)tv_multivec_pitch(job->x), tv_multivec_data(job->x),
                             tv_multivec_data(job->y)};
}

/* The operands may have another queue than the peer, so the whole device is waited for. */
static void run_alone(const contender *form, const column_job *job)
{
    BENCH_TV(tv_device_wait(tv_multivec_context(job->x)));
    form->call(form->state);
    BENCH_TV(tv_device_wait(tv_multivec_context(job->x)));
}

static bool axpby_is_right(const contender *form, void *state)
{
    const column_job *job = state;
    tv_multivec *by_axpby = bench_clone(job->y), *by_axpy = bench_clone(job->y);
    BENCH_TV(tv_axpby(tv_real(AXPBY_ALPHA), job->x, tv_real(AXPBY_BETA), by_axpby));
    BENCH_TV(tv_axpby(tv_real(AXPBY_ALPHA), job->x, tv_real(1), by_axpy));
    run_alone(form, job);
    const bool did_axpby = bench_agrees(job->y, by_axpby, 1e-14);
    const bool did_axpy = bench_agrees(job->y, by_axpy, 1e-14);
    return did_axpby || did_axpy;
}

/* |x(index, j)|, or NaN if there is no such row. */
static double magnitude_at(const column_job *job, double index, int64_t j)
{
    const column_operands o = column_operands_of(job);
    double element = NAN;
    if (index >= 0 && index < o.rows)
        BENCH_TV(tv_get_bytes(tv_multivec_context(job->x), NULL, TV_WAIT, sizeof element,
                              o.x + j * o.pitch + (int64_t)index, &element));
    return fabs(element);
}

/* Our own results, which column_check has vouched for, are the reference. */
static bool reduction_is_right(const contender *form, void *state)
{
    column_job *job = state, ours = *job;
    column_call(&ours);
    memset(job->results, 0, sizeof job->results);
    BENCH_TV(tv_fill(tv_real(0), job->scratch));
    run_alone(form, job);

    const column_operands o = column_operands_of(job);
    const bool gives_index = job->operation == AMAX &&
                             tv_context_backend(tv_multivec_context(job->x)) == TV_BACKEND_CUDA;
    const double typical_dot = job->operation == DOT ? sqrt(o.rows) : 0;
    bool right = true;
    for (int j = 0; j < o.columns; ++j) {
        const double got = gives_index ? magnitude_at(job, job->results[j], j) : job->results[j];
        right &= fabs(got - ours.results[j]) <= 1e-10 * (fabs(ours.results[j]) + typical_dot);
    }
    return right;
}

void start_column_forms(peer_forms *forms, const bench *b, column_job *job)
{
    *forms = (peer_forms){b, job->operation == AXPBY ? axpby_is_right : reduction_is_right, job};
#ifdef HAVE_CUDA
    if (b->on_gpu) {
        add_cublas_column_forms(forms, job);
        return;
    }
#endif
    add_openblas_column_forms(forms, job);
}

/* The multivectors are the PSBLAS layer's, so that both interfaces and the peers use the same
 * memory. Their context's queue is ordered with the peers' by the wait that ends each batch. */
static void time_shape(const bench *b, column_job job, int rows, int columns,
                       speed_ups gains[COLUMN_OPERATIONS][INTERFACES])
{
    void *x = NULL, *y = NULL;
    BENCH_CALL(FallocMultiVecDevice(&x, (unsigned)columns, (unsigned)rows, TV_DOUBLE));
    BENCH_CALL(FallocMultiVecDevice(&y, (unsigned)columns, (unsigned)rows, TV_DOUBLE));
    job.x = x;
    job.y = y;
    BENCH_TV(tv_fill_random(1, 0, job.x));
    BENCH_TV(tv_fill_random(2, 0, job.y));
    column_check(job, column_call);
    column_check(job, call_psblas);

    for (job.operation = DOT; job.operation < COLUMN_OPERATIONS; ++job.operation) {
        contender field[INTERFACES] = {
            [TV_CALLS] = {operations[job.operation].name, column_call, &job},
            [PSBLAS_CALLS] = {operations[job.operation].psblas_name, call_psblas, &job},
        };
        peer_forms forms;
        start_column_forms(&forms, b, &job);
        forms_race(&forms, field, INTERFACES);
        measurement m = column_measurement(&job);
        m.microseconds = field[TV_CALLS].microseconds;
        forms_report(&forms, m);
        m.operation = field[PSBLAS_CALLS].name;
        m.microseconds = field[PSBLAS_CALLS].microseconds;
        m.peer = forms.fastest;
        bench_report(b, m);
        for (int k = 0; k < INTERFACES; ++k)
            gains[job.operation][k] = forms_speed_ups(&forms, field[k].microseconds);
        forms_clear(&forms);
    }
    freeMultiVecDevice(x);
    freeMultiVecDevice(y);
}

static void report_means(speed_ups gains[COLUMN_SHAPES][COLUMN_OPERATIONS][INTERFACES])
{
    for (int k = 0; k < INTERFACES; ++k) {
        for (column_operation op = DOT; op < COLUMN_OPERATIONS; ++op) {
            double mean = 1, mean_over_best = 1, worst = INFINITY;
            for (int s = 0; s < COLUMN_SHAPES; ++s) {
                mean *= pow(gains[s][op][k].over_plain, 1.0 / COLUMN_SHAPES);
                mean_over_best *= pow(gains[s][op][k].over_best, 1.0 / COLUMN_SHAPES);
                worst = fmin(worst, gains[s][op][k].over_best);
            }
            const char *name = k == TV_CALLS ? operations[op].name : operations[op].psblas_name;
            bench_summary("%s is %.2f times as fast as plain calls and %.2f times as fast as the "
                          "best form, in the geometric mean",
                          name, mean, mean_over_best);
            bench_target(mean, operations[op].least_mean_speed_up,
                         "%s against plain calls, geometric mean", name);
            bench_target(worst, 0.95, "%s against the best form, worst shape", name);
        }
    }
}

static void report_host_targets(column_shape shape, speed_ups gains[COLUMN_OPERATIONS][INTERFACES])
{
    if (shape.columns != 1 || (shape.rows != HOST_TARGET_ROWS && shape.rows != HOST_CACHED_ROWS))
        return;
    for (column_operation op = DOT; op < COLUMN_OPERATIONS; ++op)
        bench_target(gains[op][TV_CALLS].over_best, shape.rows == HOST_TARGET_ROWS ? 0.95 : 0.9,
                     "%s of %d rows", operations[op].name, shape.rows);
}

static void time_bandwidth(const bench *b, tv_type type)
{
    const int64_t rows = bench_size(b, GIBIBYTE) / (int64_t)tv_type_size(type);
    column_job job = {.x = bench_random(b, type, rows, 1), .y = bench_random(b, type, rows, 1)};
    column_check(job, column_call);
    double worst = INFINITY;
    const column_operation measured[] = {DOT, NRM2, AXPBY};
    for (size_t k = 0; k < sizeof measured / sizeof *measured; ++k) {
        job.operation = measured[k];
        measurement m = column_measurement(&job);
        m.microseconds = bench_time(b, column_call, &job);
        bench_report(b, m);
        worst = fmin(worst, bench_bandwidth_share(b, m.bytes, m.microseconds));
    }
    bench_target(worst, 0.93, "share of the copy bandwidth at 1 GiB of %s", tv_type_name(type));
    tv_multivec_free(job.x);
    tv_multivec_free(job.y);
}

column_job column_job_create(const bench *b)
{
    column_job job = {.scratch = bench_random(b, TV_DOUBLE, MAX_COLUMNS * (MAX_COLUMNS + 1L), 1)};
    BENCH_TV(tv_memory_allocate(&job.pinned_results, b->context, TV_MEMORY_PINNED,
                                MAX_COLUMNS * sizeof(double)));
    return job;
}

void column_job_free(const bench *b, const column_job *job)
{
    tv_multivec_free(job->scratch);
    BENCH_TV(tv_memory_free(b->context, TV_MEMORY_PINNED, job->pinned_results));
}

bool column_shape_suits(const bench *b, column_shape shape)
{
    return b->on_gpu || shape.rows * shape.columns <= 2 * HOST_TARGET_ROWS;
}

void bench_columns(const bench *b)
{
    const column_job job = column_job_create(b);
    speed_ups gains[COLUMN_SHAPES][COLUMN_OPERATIONS][INTERFACES] = {0};
    for (int s = 0; s < COLUMN_SHAPES; ++s) {
        if (!column_shape_suits(b, column_shapes[s]))
            continue;
        const int rows = (int)bench_size(b, column_shapes[s].rows);
        time_shape(b, job, rows, column_shapes[s].columns, gains[s]);
        if (!b->on_gpu)
            report_host_targets(column_shapes[s], gains[s]);
    }
    if (b->on_gpu) {
        report_means(gains);
        for (tv_type type = TV_FLOAT; type <= TV_CDOUBLE; ++type)
            time_bandwidth(b, type);
    }
    report_footprint(b);
    column_job_free(b, &job);
}
