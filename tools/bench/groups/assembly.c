/* The group `assembly`: making a matrix, and giving it new values, from a CSR and from element
 * triplets. All is in double and warm. The time of making a matrix includes freeing the last one.
 */
#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bench/groups/triplets.h"
#include "tools/bench/host_copy.h"

typedef struct sizes {
    int64_t poisson_side, box_side, irregular_rows, jacobi_side;
} sizes;

static sizes sizes_for(const bench *b)
{
    if (b->small)
        return (sizes){
            .poisson_side = 22, .box_side = 12, .irregular_rows = 8000, .jacobi_side = 20};
    if (b->on_gpu)
        return (sizes){
            .poisson_side = 160, .box_side = 101, .irregular_rows = 1050000, .jacobi_side = 200};
    return (sizes){
        .poisson_side = 100, .box_side = 50, .irregular_rows = 200000, .jacobi_side = 100};
}

/* Either `m` or `t` is set. The device arrays are the CSR's, or the triplets' rows and columns. */
typedef struct job {
    const bench *b;
    const char *name;
    const host_matrix *m;
    const host_triplets *t;
    int64_t rows, count;
    double *host_values;
    tv_multivec *first_indices, *second_indices, *values, *x, *y;
    tv_layout *layout;
    tv_matrix *a;
} job;

static tv_multivec *on_device(const bench *b, tv_type type, int64_t count, const void *host)
{
    tv_multivec *x = NULL;
    BENCH_TV(tv_multivec_create(&x, b->context, type, count, 1));
    BENCH_TV(tv_write_as(x, type, host, count));
    return x;
}

static tv_multivec *narrowed_on_device(const bench *b, int64_t count, const int64_t *numbers)
{
    int32_t *narrow = bench_allocate(count, sizeof *narrow);
    for (int64_t k = 0; k < count; ++k)
        narrow[k] = (int32_t)numbers[k];
    tv_multivec *x = on_device(b, TV_INT32, count, narrow);
    free(narrow);
    return x;
}

static job job_create(const bench *b, int64_t rows, int64_t count, double *values)
{
    job j = {.b = b, .rows = rows, .count = count, .host_values = values};
    j.values = on_device(b, TV_DOUBLE, count, values);
    j.x = bench_random(b, TV_DOUBLE, rows, 1);
    j.y = bench_random(b, TV_DOUBLE, rows, 1);
    BENCH_TV(tv_layout_create(&j.layout, NULL, rows));
    return j;
}

static job csr_job(const bench *b, const host_matrix *m)
{
    job j = job_create(b, m->rows, m->row_starts[m->rows], m->values);
    j.name = m->name;
    j.m = m;
    j.first_indices = narrowed_on_device(b, m->rows + 1, m->row_starts);
    j.second_indices = narrowed_on_device(b, j.count, m->indices);
    return j;
}

static void job_free(job *j)
{
    tv_multivec *const vectors[] = {j->first_indices, j->second_indices, j->values, j->x, j->y};
    for (size_t k = 0; k < sizeof vectors / sizeof(void *); ++k)
        tv_multivec_free(vectors[k]);
    tv_matrix_free(j->a);
    tv_layout_free(j->layout);
}

static void create_from_host(void *state)
{
    job *j = state;
    tv_matrix_free(j->a);
    BENCH_TV(tv_matrix_create(&j->a, j->b->context, j->layout, j->m->row_starts, j->m->indices,
                              j->m->values, 0));
}

static void create_from_device(void *state)
{
    job *j = state;
    const int32_t *row_starts = tv_multivec_data(j->first_indices),
                  *indices = tv_multivec_data(j->second_indices);
    const double *values = tv_multivec_data(j->values);
    tv_matrix_free(j->a);
    BENCH_TV(tv_matrix_import(&j->a, j->b->context, j->layout, j->layout, TV_ON_DEVICE, row_starts,
                              indices, values, 0));
}

static void update_from_device(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_update_from(j->a, j->values));
}

static void create_from_triplets(void *state)
{
    job *j = state;
    const int32_t *rows = tv_multivec_data(j->first_indices),
                  *columns = tv_multivec_data(j->second_indices);
    tv_assembly *assembly = NULL;
    tv_matrix_free(j->a);
    BENCH_TV(tv_assembly_create(&assembly, j->b->context, j->layout, j->layout, TV_DOUBLE,
                                TV_ON_DEVICE, j->count, rows, columns, 0));
    BENCH_TV(tv_matrix_create_assembled(&j->a, assembly));
    tv_assembly_free(assembly);
    update_from_device(j);
}

static void update_from_host(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_update(j->a, TV_ON_HOST, j->count, j->host_values));
}

static void set_values(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_set_values(j->a, j->m->row_starts, j->m->indices, j->m->values, 0));
}

static void write_values(void *state)
{
    const job *j = state;
    BENCH_TV(tv_write(j->values, j->host_values, j->count));
}

static void multiply(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_apply(tv_real(1), j->a, j->x, tv_real(0), j->y));
}

static double *csr_times(const host_matrix *m, const double *x)
{
    double *y = bench_allocate(m->rows, sizeof *y);
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row)
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            y[row] += m->values[k] * x[m->indices[k]];
    return y;
}

/* Spoils the matrix that there is, and checks the product with the one that `call` leaves. */
static void check(job *j, const char *what, void (*call)(void *state))
{
    if (j->a)
        BENCH_TV(tv_matrix_scale(j->a, j->x, NULL));
    call(j);
    multiply(j);
    double *x = bench_download(j->x);
    double *y = j->t ? triplets_times(j->t, x) : csr_times(j->m, x);
    bench_require(bench_agrees(j->y, on_device(j->b, TV_DOUBLE, j->rows, y), 1e-12), what);
    free(x);
    free(y);
}

/* Checks, times and reports one operation. Gives its microseconds. */
static double measure(job *j, const char *what, void (*call)(void *state), double bytes)
{
    char operation[64];
    (void)snprintf(operation, sizeof operation, "%s-%s", what, j->name);
    check(j, operation, call);
    const double microseconds = bench_time(j->b, call, j);
    bench_report(j->b, (measurement){.operation = operation,
                                     .type = TV_DOUBLE,
                                     .rows = j->rows,
                                     .columns = 1,
                                     .microseconds = microseconds,
                                     .bytes = bytes});
    return microseconds;
}

/* An update reads each value and its 32-bit place in the map, and stores each nonzero. With
 * triplets, the map also tells where each nonzero's terms start. */
static void measure_updates(job *j, const char *on_device_name, const char *on_host_name)
{
    const double nonzeros = (double)tv_matrix_nonzeros(j->a);
    const double bytes = 12.0 * (double)j->count + (j->t ? 12 : 8) * nonzeros;
    const double update = measure(j, on_device_name, update_from_device, bytes);
    if (j->b->on_gpu) {
        bench_target(bench_bandwidth_share(j->b, bytes, update), 0.7, "of the copy bandwidth");
        const double from_host = measure(j, on_host_name, update_from_host, 0);
        bench_limit(from_host / (bench_time(j->b, write_values, j) + update), 1.2,
                    "that, over tv_write and the update from the device");
    } else if (!j->t) {
        bench_limit(update / bench_time(j->b, multiply, j), 6, "products' time for that update");
    }
}

/* A field of the process's status, such as "VmRSS:". */
static double status_bytes(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    double bytes = NAN;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            bytes = 1024 * strtod(line + strlen(field), NULL);
    if (status)
        (void)fclose(status);
    return bytes;
}

/* Starts the process's peak of resident memory anew, and gives it; NaN if Linux does not allow it.
 */
static double restart_host_peak(void)
{
    (void)malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control)
        return NAN;
    const bool written = fputs("5", control) >= 0;
    return fclose(control) == 0 && written ? status_bytes("VmHWM:") : NAN;
}

/* A new context's pool starts empty and keeps what it has taken, so the GPU's loss is the peak. */
static void report_memory(const job *j)
{
    const host_matrix *m = j->m;
    tv_context *context = NULL;
    tv_sparse *a = NULL;
    int64_t free_before = 0, free_after = 0;
    BENCH_TV(tv_context_create(&context, tv_context_backend(j->b->context), 0));
    const int32_t *row_starts = tv_multivec_data(j->first_indices),
                  *indices = tv_multivec_data(j->second_indices);
    const double *values = tv_multivec_data(j->values);
    BENCH_TV(tv_memory_available(context, &free_before));
    const double resident = restart_host_peak();
    BENCH_TV(tv_sparse_import(&a, context, m->rows, m->rows, TV_ON_DEVICE, row_starts, indices,
                              values, 0));
    BENCH_TV(tv_memory_available(context, &free_after));
    const double peak =
        j->b->on_gpu ? (double)(free_before - free_after) : status_bytes("VmHWM:") - resident;
    const double multiple = peak / (12.0 * (double)j->count + 4.0 * (double)m->rows);
    bench_summary("building %s peaks at %.2f times the CSR's bytes", j->name, multiple);
    bench_limit(multiple, 3, "that peak");

    const int64_t without_map = tv_sparse_bytes(a);
    BENCH_TV(tv_sparse_update(a, TV_ON_DEVICE, j->count, values));
    bench_target((double)(tv_sparse_bytes(a) - without_map) / (double)j->count, 4,
                 "bytes an entry that wait for the first update");
    tv_sparse_free(a);
    tv_context_free(context);
}

typedef struct creation_times {
    double from_host, from_device;
} creation_times;

static creation_times bench_csr(job *j)
{
    creation_times times;
    report_memory(j);
    times.from_host = measure(j, "create", create_from_host, 0);
    times.from_device = measure(j, "create-device", create_from_device, 0);
    measure_updates(j, "update", "update-host");
    bench_limit(measure(j, "set-values", set_values, 0) / times.from_host, 1.0 / 3,
                "that, over the time of making the matrix");
    return times;
}

/* Takes over t. */
static void bench_triplets(const bench *b, host_triplets t)
{
    job j = job_create(b, t.size, t.count, t.values);
    j.name = t.name;
    j.t = &t;
    j.first_indices = on_device(b, TV_INT32, t.count, t.rows);
    j.second_indices = on_device(b, TV_INT32, t.count, t.columns);
    measure(&j, "create-coo", create_from_triplets, 0);
    measure_updates(&j, "update-coo", "update-coo-host");
    job_free(&j);
    host_triplets_free(&t);
}

static void report_growth(const job *large, int64_t side, double microseconds)
{
    host_matrix m = poisson_matrix(lround((double)side / cbrt(10)));
    job j = csr_job(large->b, &m);
    const double growth = microseconds / measure(&j, "create-device", create_from_device, 0);
    bench_limit(10 * growth * (double)j.count / (double)large->count, 15,
                "times as long for ten times the entries");
    job_free(&j);
    host_matrix_free(&m);
}

static void bench_poisson(const bench *b, int64_t side)
{
    host_matrix m = poisson_matrix(side);
    job j = csr_job(b, &m);
    const creation_times times = bench_csr(&j);
    if (b->on_gpu) {
        bench_limit(times.from_device / 1e3, 8, "ms to make it from device arrays");
        bench_limit(times.from_host / 1e3, 30, "ms to make it from host arrays, with %d threads",
                    omp_get_max_threads());
    }
    report_growth(&j, side, times.from_device);
    job_free(&j);
    bench_triplets(b, edge_triplets(&m));
    host_matrix_free(&m);
}

static void bench_box(const bench *b, int64_t side)
{
    host_matrix m = box_matrix(side);
    job j = csr_job(b, &m);
    (void)bench_csr(&j);
    job_free(&j);
    host_matrix_free(&m);
    bench_triplets(b, hexahedron_triplets(side));
}

static void bench_irregular(const bench *b, int64_t rows)
{
    host_matrix m = irregular_matrix(rows);
    job j = csr_job(b, &m);
    (void)bench_csr(&j);
    job_free(&j);
    bench_triplets(b, edge_triplets(&m));
    host_matrix_free(&m);
}

static void set_up_jacobi(void *state)
{
    const job *j = state;
    tv_precond *m = NULL;
    BENCH_TV(tv_precond_create(&m, j->a, TV_PRECONDITIONER_JACOBI));
    tv_precond_free(m);
}

static void bench_jacobi(const bench *b, int64_t side)
{
    host_matrix m = poisson_matrix(side);
    job j = csr_job(b, &m);
    create_from_device(&j);
    tv_precond *jacobi = NULL;
    BENCH_TV(tv_precond_create(&jacobi, j.a, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_precond_apply(jacobi, j.x, j.y));
    tv_precond_free(jacobi);
    BENCH_TV(tv_scal(tv_real(6), j.y));
    bench_require(bench_agrees(j.y, bench_clone(j.x), 1e-15), "Jacobi's diagonal");

    const double microseconds = bench_time(b, set_up_jacobi, &j);
    bench_report(b, (measurement){.operation = "jacobi-poisson",
                                  .type = TV_DOUBLE,
                                  .rows = m.rows,
                                  .columns = 1,
                                  .microseconds = microseconds});
    if (b->on_gpu)
        bench_limit(microseconds / 1e3, 3, "ms for Jacobi's set-up");
    job_free(&j);
    host_matrix_free(&m);
}

void bench_assembly(const bench *b)
{
    const sizes size = sizes_for(b);
    bench_poisson(b, size.poisson_side);
    bench_box(b, size.box_side);
    bench_irregular(b, size.irregular_rows);
    bench_jacobi(b, size.jacobi_side);
}
