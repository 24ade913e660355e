/* The group `blocks`: tall and skinny products, fused forms and orthonormalisation. Small matrices
 * stay on the device, for us and for the peers. */
#include "tools/bench/groups/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "tools/bench/host_copy.h"

enum { GPU_ROWS = 1 << 22, HOST_ROWS = 1 << 19, ORTHONORMAL_COLUMNS = 16 };
static const int widths[] = {2, 4, 8, 12, 16, 24, 32, 64};

static void gram(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_gram_into(job->x, job->y, job->g));
}

static void gram_of_one(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_gram_into(job->y, job->y, job->g));
}

static void update(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_update_from(tv_real(1), job->x, job->c, tv_real(1), job->y));
}

static void update_and_own_gram(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_update_gram_into(tv_real(1), job->x, job->c, tv_real(1), job->y, job->y, job->g));
}

static void update_and_cross_gram(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_update_gram_into(tv_real(1), job->x, job->c, tv_real(1), job->y, job->x, job->g));
}

static void axpby_dot(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_axpby_dot_into(tv_real(1), job->x, tv_real(0.5), job->y, job->x, job->first_dots));
}

static void axpby_nrm2(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_axpby_nrm2_into(tv_real(1), job->x, tv_real(0.5), job->y, job->first_dots));
}

static void three_dots(void *state)
{
    const block_job *job = state;
    tv_multivec *const left[] = {job->x, job->x, job->y}, *const right[] = {job->y, job->x, job->y};
    BENCH_TV(tv_dots_into(3, left, right, job->dots));
}

static void orthonormalize_copy(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_copy(job->x, job->y));
    BENCH_TV(tv_orthonormalize_as(job->y, TV_DOUBLE, NULL, 0, NULL));
}

/* Compares with a reference, which it overwrites and frees. */
static void require_close(const tv_multivec *got, tv_multivec *reference, const char *what)
{
    const tv_type real = tv_type_real(tv_multivec_type(got));
    double sizes[64], errors[64];
    BENCH_TV(tv_amax_as(reference, real, sizes));
    BENCH_TV(tv_axpby(tv_real(-1), got, tv_real(1), reference));
    BENCH_TV(tv_amax_as(reference, real, errors));
    for (int64_t j = 0; j < tv_multivec_columns(got); ++j)
        bench_require(creal(bench_element(real, errors, j)) <=
                          (real == TV_FLOAT ? 2e-3 : 1e-10) * creal(bench_element(real, sizes, j)),
                      what);
    tv_multivec_free(reference);
}

static tv_multivec *clone_of(const tv_multivec *x)
{
    tv_multivec *clone = NULL;
    BENCH_TV(tv_multivec_clone(&clone, x));
    return clone;
}

/* The peers' results are the reference. `left` is the Gram matrix's left side, or NULL. */
static void check_product(block_job *job, void (*call)(void *), bool updates, tv_multivec *left)
{
    block_job reference = *job;
    reference.y = clone_of(job->y);
    reference.g = clone_of(job->g);
    if (updates)
        update_peer(&reference).call(&reference);
    reference.x = left == job->y ? reference.y : job->x;
    gram_peer(&reference).call(&reference);
    call(job);
    require_close(job->y, reference.y, "update");
    if (left)
        require_close(job->g, reference.g, "gram");
    else
        tv_multivec_free(reference.g);
}

static void check_fused_reductions(block_job *job)
{
    tv_multivec *y = clone_of(job->y), *dots = clone_of(job->first_dots), *norms = clone_of(dots);
    BENCH_TV(tv_axpby(tv_real(1), job->x, tv_real(0.5), y));
    BENCH_TV(tv_dot_into(job->x, y, dots));
    axpby_dot(job);
    require_close(job->first_dots, clone_of(dots), "axpby_dot");
    three_dots(job);
    require_close(job->first_dots, dots, "dots");
    BENCH_TV(tv_axpby(tv_real(1), job->x, tv_real(0.5), y));
    BENCH_TV(tv_nrm2_into(y, norms));
    axpby_nrm2(job);
    require_close(job->first_dots, norms, "axpby_nrm2");
    require_close(job->y, y, "fused axpby");
}

static measurement measurement_of(const block_job *job, const char *name, int passes,
                                  double microseconds, const contender *peer)
{
    const tv_type type = tv_multivec_type(job->x);
    const int64_t rows = tv_multivec_rows(job->x), columns = tv_multivec_columns(job->x);
    return (measurement){name,
                         type,
                         rows,
                         columns,
                         microseconds,
                         peer,
                         (double)(passes * rows * columns) * (double)tv_type_size(type)};
}

typedef struct worst {
    double speed_up, share_at_two, share, fused_share;
} worst;

static void time_product(block_job *job, const char *name, void (*call)(void *), contender peer,
                         int passes, worst *so_far)
{
    contender field[] = {{name, call, job}, peer};
    bench_race(job->b, field, 2);
    const measurement m = measurement_of(job, name, passes, field[0].microseconds, &field[1]);
    bench_report(job->b, m);
    so_far->speed_up = fmin(so_far->speed_up, field[1].microseconds / m.microseconds);
    double *share = m.columns == 2 ? &so_far->share_at_two : &so_far->share;
    if (m.type == TV_DOUBLE && m.columns <= 32)
        *share = fmin(*share, bench_bandwidth_share(job->b, m.bytes, m.microseconds));
}

static void time_fused_forms(block_job *job, worst *so_far)
{
    const struct {
        const char *name;
        void (*call)(void *);
        int passes;
    } forms[] = {{"gram_of_one", gram_of_one, 1},
                 {"update_gram", update_and_own_gram, 3},
                 {"update_cross_gram", update_and_cross_gram, 3},
                 {"axpby_dot", axpby_dot, 3},
                 {"axpby_nrm2", axpby_nrm2, 3},
                 {"three_dots", three_dots, 2}};
    check_product(job, gram_of_one, false, job->y);
    check_product(job, update_and_own_gram, true, job->y);
    check_product(job, update_and_cross_gram, true, job->x);
    check_fused_reductions(job);
    for (size_t k = 0; k < sizeof forms / sizeof *forms; ++k) {
        const measurement m = measurement_of(job, forms[k].name, forms[k].passes,
                                             bench_time(job->b, forms[k].call, job), NULL);
        bench_report(job->b, m);
        if (forms[k].call != gram_of_one)
            so_far->fused_share =
                fmin(so_far->fused_share, bench_bandwidth_share(job->b, m.bytes, m.microseconds));
    }
}

/* Both sides' times include a copy of the input, which favours the slower. */
static void time_orthonormalisation(block_job *job, const char *name)
{
    enum { K = ORTHONORMAL_COLUMNS };
    double g[K * K];
    orthonormalize_copy(job);
    BENCH_TV(tv_gram(job->y, job->y, g, K));
    for (int k = 0; k < K * K; ++k)
        bench_require(fabs(g[k] - (k % K == k / K)) < 1e-13, name);
    const double microseconds = bench_time(job->b, orthonormalize_copy, job);
    const contender peer = time_householder(job);
    bench_report(job->b, measurement_of(job, name, 0, microseconds, &peer));
    bench_target(peer.microseconds / microseconds, 4, "%s", name);
}

/* Mixes columns of scales from 1 to 1e-12, which leaves a condition of at least that. */
static void spoil_condition(const block_job *job)
{
    enum { K = ORTHONORMAL_COLUMNS };
    double c[K * K];
    BENCH_TV(tv_read(job->c, c, K));
    for (int k = 0; k < K * K; ++k)
        c[k] *= pow(1e-12, k % K / (K - 1.0));
    BENCH_TV(tv_update(tv_real(1), job->x, c, K, tv_real(0), job->x));
}

static void time_width(const bench *b, tv_type type, int columns, worst *so_far)
{
    const int64_t rows = b->on_gpu ? GPU_ROWS : HOST_ROWS;
    block_job job = {b,
                     bench_random(b, type, rows, columns),
                     bench_random(b, type, rows, columns),
                     bench_random(b, type, columns, columns),
                     bench_random(b, type, columns, columns),
                     bench_random(b, type, 3, columns)};
    BENCH_TV(tv_multivec_view_rows(&job.first_dots, job.dots, 0, 1));
    check_product(&job, gram, false, job.x);
    check_product(&job, update, true, NULL);
    time_product(&job, "gram", gram, gram_peer(&job), 2, so_far);
    time_product(&job, "update", update, update_peer(&job), 3, so_far);
    if (b->on_gpu && type == TV_DOUBLE && columns <= 32)
        time_fused_forms(&job, so_far);
    if (b->on_gpu && type == TV_DOUBLE && columns == ORTHONORMAL_COLUMNS) {
        time_orthonormalisation(&job, "orthonormalize");
        spoil_condition(&job);
        time_orthonormalisation(&job, "orthonormalize_1e12");
    }
    tv_multivec *const all[] = {job.x, job.y, job.c, job.g, job.dots, job.first_dots, NULL};
    for (int k = 0; all[k]; ++k)
        tv_multivec_free(all[k]);
}

void bench_blocks(const bench *b)
{
    worst so_far = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (tv_type type = TV_FLOAT; type <= TV_CDOUBLE; ++type)
        for (size_t w = 0; w < sizeof widths / sizeof *widths; ++w)
            time_width(b, type, widths[w], &so_far);
    bench_target(so_far.speed_up, 0.95, "gram and update against gemm, worst type and width");
    if (b->on_gpu) {
        bench_target(so_far.share_at_two, 0.75, "their share of the copy bandwidth, 2 columns");
        bench_target(so_far.share, 0.85, "their share of the copy bandwidth, 4 to 32 columns");
        bench_target(so_far.fused_share, 1 / 1.15, "the fused forms' share of the copy bandwidth");
    }
}
