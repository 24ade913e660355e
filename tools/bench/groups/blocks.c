/* The group `blocks`: tall and skinny products, fused forms and orthonormalisation. Small matrices
 * stay on the device, for us and for the peers. */
#include "config.h"

#include "tools/bench/groups/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "tools/bench/host_copy.h"

enum { GPU_ROWS = 1 << 22, HOST_ROWS = 1 << 19, SMALL_ROWS = 1 << 13, ORTHONORMAL_COLUMNS = 16 };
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

static double tolerance_for(const tv_multivec *x)
{
    return tv_type_real(tv_multivec_type(x)) == TV_FLOAT ? 2e-3 : 1e-10;
}

/* Frees the reference. */
static void require_close(const tv_multivec *got, tv_multivec *reference, const char *what)
{
    bench_require(bench_agrees(got, reference, tolerance_for(got)), what);
}

/* An update of y, a Gram matrix against y, or the one and then the other. */
typedef struct block_product {
    const char *name;
    void (*call)(void *state);
    block_job *job;
    bool updates;
    const tv_multivec *left; /* of the Gram matrix, or NULL */
    int passes;              /* over a block's bytes */
} block_product;

/* Frees the reference. */
static bool grams_agree(const tv_multivec *got, tv_multivec *reference, bool upper_only)
{
    const tv_type type = tv_multivec_type(got);
    const int64_t side = tv_multivec_rows(got);
    void *ours = bench_download(got), *theirs = bench_download(reference);
    double largest = 0;
    for (int64_t k = 0; k < side * side; ++k)
        largest = fmax(largest, cabs(bench_element(type, theirs, k)));
    bool agree = true;
    for (int64_t k = 0; k < side * side; ++k)
        if (!upper_only || k % side <= k / side)
            agree &= cabs(bench_element(type, ours, k) - bench_element(type, theirs, k)) <=
                     tolerance_for(got) * largest;
    free(ours);
    free(theirs);
    tv_multivec_free(reference);
    return agree;
}

/* The peer's plain gemm is the reference, for us and for its other forms. */
static bool product_is_right(const contender *c, void *state)
{
    const block_product *p = state;
    const block_job *job = p->job;
    block_job reference = *job;
    if (p->updates) {
        reference.y = bench_clone(job->y);
        reference_update(&reference);
    }
    if (p->left) {
        reference.g = bench_clone(job->g);
        reference_gram(&reference, p->left == job->y ? reference.y : p->left);
    }
    BENCH_TV(tv_fill(tv_real(0), job->g));
    c->call(c->state);
    const bool upper_only = p->left == job->y && c->call != p->call;
    const bool y_right = !p->updates || bench_agrees(job->y, reference.y, tolerance_for(job->y));
    const bool g_right = !p->left || grams_agree(job->g, reference.g, upper_only);
    return y_right && g_right;
}

static void check_fused_reductions(block_job *job)
{
    tv_multivec *y = bench_clone(job->y), *dots = bench_clone(job->first_dots),
                *norms = bench_clone(dots);
    BENCH_TV(tv_axpby(tv_real(1), job->x, tv_real(0.5), y));
    BENCH_TV(tv_dot_into(job->x, y, dots));
    axpby_dot(job);
    require_close(job->first_dots, bench_clone(dots), "axpby_dot");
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

/* Checks ours, races it against the forms, and reports it. */
static measurement race_product(peer_forms *forms)
{
    block_product *p = forms->job;
    contender ours = {p->name, p->call, p->job};
    bench_require(product_is_right(&ours, p), p->name);
    forms_race(forms, &ours, 1);
    const measurement m =
        measurement_of(p->job, p->name, p->passes, ours.microseconds, forms->fastest);
    forms_report(forms, m);
    return m;
}

static void note_plain(const bench *b, measurement m, worst *so_far)
{
    so_far->speed_up = fmin(so_far->speed_up, bench_speed_up(m));
    double *share = m.columns == 2 ? &so_far->share_at_two : &so_far->share;
    if (m.type == TV_DOUBLE && m.columns <= 32)
        *share = fmin(*share, bench_bandwidth_share(b, m.bytes, m.microseconds));
}

static void note_fused(const bench *b, measurement m, worst *so_far)
{
    so_far->fused_share =
        fmin(so_far->fused_share, bench_bandwidth_share(b, m.bytes, m.microseconds));
}

static void call_both(void *state)
{
    const contender *const *steps = state;
    steps[0]->call(steps[0]->state);
    steps[1]->call(steps[1]->state);
}

/* The peer has no fused form, so it takes its fastest update and then its fastest Gram matrix. */
static void time_update_gram(block_product p, const peer_forms *updates, const peer_forms *grams,
                             worst *so_far)
{
    const contender *steps[] = {updates->fastest, grams->fastest};
    peer_forms forms = {p.job->b, product_is_right, &p};
    if (steps[0] && steps[1])
        forms_add(&forms, (peer_form){call_both, steps}, "%s then %s", steps[0]->name,
                  steps[1]->name);
    note_fused(p.job->b, race_product(&forms), so_far);
    forms_clear(&forms);
}

static void time_fused_products(block_job *job, const peer_forms *updates, const peer_forms *grams,
                                worst *so_far)
{
    block_product own = {"gram_of_one", gram_of_one, job, .left = job->y, .passes = 1};
    peer_forms own_grams = {job->b, product_is_right, &own};
    add_gram_forms(&own_grams, job, job->y);
    race_product(&own_grams);

    block_product fused = {"update_gram",   update_and_own_gram, job,
                           .updates = true, .left = job->y,      .passes = 3};
    time_update_gram(fused, updates, &own_grams, so_far);
    fused.name = "update_cross_gram";
    fused.call = update_and_cross_gram;
    fused.left = job->x;
    time_update_gram(fused, updates, grams, so_far);
    forms_clear(&own_grams);
}

static void time_fused_reductions(block_job *job, worst *so_far)
{
    const struct {
        const char *name;
        void (*call)(void *);
        int passes;
    } fused[] = {
        {"axpby_dot", axpby_dot, 3}, {"axpby_nrm2", axpby_nrm2, 3}, {"three_dots", three_dots, 2}};
    check_fused_reductions(job);
    for (size_t k = 0; k < sizeof fused / sizeof *fused; ++k) {
        const measurement m = measurement_of(job, fused[k].name, fused[k].passes,
                                             bench_time(job->b, fused[k].call, job), NULL);
        bench_report(job->b, m);
        note_fused(job->b, m, so_far);
    }
}

static void time_products(block_job *job, worst *so_far)
{
    const bench *b = job->b;
    block_product cross = {"gram", gram, job, .left = job->x, .passes = 2};
    peer_forms grams = {b, product_is_right, &cross};
    add_gram_forms(&grams, job, job->x);
    note_plain(b, race_product(&grams), so_far);

    block_product plain = {"update", update, job, .updates = true, .passes = 3};
    peer_forms updates = {b, product_is_right, &plain};
    add_update_forms(&updates, job);
    note_plain(b, race_product(&updates), so_far);

    if (b->on_gpu && tv_multivec_type(job->x) == TV_DOUBLE && tv_multivec_columns(job->x) <= 32) {
        time_fused_products(job, &updates, &grams, so_far);
        time_fused_reductions(job, so_far);
    }
    forms_clear(&grams);
    forms_clear(&updates);
}

static void orthonormalize_copy(void *state)
{
    const block_job *job = state;
    BENCH_TV(tv_copy(job->x, job->y));
    BENCH_TV(tv_orthonormalize_as(job->y, TV_DOUBLE, NULL, 0, NULL));
}

/* y must be orthonormal, and leave next to nothing of x outside its span. */
static bool basis_is_right(const contender *c, void *state)
{
    enum { K = ORTHONORMAL_COLUMNS };
    const block_job *job = state;
    double g[K * K], norms[K], rests[K];
    BENCH_TV(tv_fill(tv_real(0), job->y));
    c->call(c->state);
    BENCH_TV(tv_gram(job->y, job->y, g, K));
    for (int k = 0; k < K * K; ++k)
        if (!(fabs(g[k] - (k % K == k / K)) < 1e-13))
            return false;
    tv_multivec *rest = bench_clone(job->x);
    BENCH_TV(tv_project_as(job->y, rest, TV_DOUBLE, NULL, 0));
    BENCH_TV(tv_nrm2(job->x, norms));
    BENCH_TV(tv_nrm2(rest, rests));
    tv_multivec_free(rest);
    bool spans = true;
    for (int j = 0; j < K; ++j)
        spans &= rests[j] <= 1e-12 * norms[j];
    return spans;
}

/* Both sides' times include a copy of the input, which favours the slower. */
static void time_orthonormalisation(block_job *job, const char *name)
{
    contender ours = {name, orthonormalize_copy, job};
    bench_require(basis_is_right(&ours, job), name);
    peer_forms forms = {job->b, basis_is_right, job};
#ifdef HAVE_CUDA
    add_qr_forms(&forms, job);
#endif
    forms_race(&forms, &ours, 1);
    const measurement m = measurement_of(job, name, 0, ours.microseconds, NULL);
    forms_report(&forms, m);
    bench_target(forms_speed_ups(&forms, m.microseconds).over_plain, 4, "%s, against cuSOLVER",
                 name);
    forms_clear(&forms);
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
    const int64_t rows = b->small ? SMALL_ROWS : b->on_gpu ? GPU_ROWS : HOST_ROWS;
    block_job job = {b,
                     bench_random(b, type, rows, columns),
                     bench_random(b, type, rows, columns),
                     bench_random(b, type, columns, columns),
                     bench_random(b, type, columns, columns),
                     bench_random(b, type, 3, columns)};
    BENCH_TV(tv_multivec_view_rows(&job.first_dots, job.dots, 0, 1));
    time_products(&job, so_far);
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
    bench_target(so_far.speed_up, 0.95, "gram and update against the peer, worst type and width");
    if (b->on_gpu) {
        bench_target(so_far.share_at_two, 0.75, "their share of the copy bandwidth, 2 columns");
        bench_target(so_far.share, 0.85, "their share of the copy bandwidth, 4 to 32 columns");
        bench_target(so_far.fused_share, 1 / 1.15, "the fused forms' share of the copy bandwidth");
    }
}
