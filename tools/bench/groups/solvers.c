/* The sparse product and Jacobi CG. A CG time is that of a whole tv_solve, with its first and last
 * residual, divided by the iterations. */
#include "config.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "tools/bench/groups/methods.h"
#include "tools/bench/groups/solvers.h"
#include "tools/bench/host_copy.h"

enum { BLOCK_COLUMNS = 8, MILLION_SIDE = 101, MILLION_ROWS = 1050000, MAX_HOST_SIDE = 100 };

/* How near the residuals of two CGs must be. */
static const double cg_tolerance = 1e-4;

typedef struct job {
    const bench *b;
    host_matrix m;
    tv_matrix *a;
    tv_solver *solver;
    double setup_seconds;
    int64_t bytes_free_before;
    tv_multivec *in, *out;
    krylov_job system;   /* for the peer, which the host does not have */
    peer_forms cg_forms; /* made at the first race, and kept while the operands are */
} job;

/* Takes over m. */
static job job_create(const bench *b, host_matrix m)
{
    job j = {b, m};
    tv_layout *layout = NULL;
    BENCH_TV(tv_memory_available(b->context, &j.bytes_free_before));
    const double start = omp_get_wtime();
    BENCH_TV(tv_layout_create(&layout, NULL, m.rows));
    BENCH_TV(tv_matrix_create(&j.a, b->context, layout, m.row_starts, m.indices, m.values, 0));
    BENCH_TV(tv_solver_create(&j.solver, j.a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_solver_prepare(j.solver, 1));
    j.setup_seconds = omp_get_wtime() - start;
    tv_layout_free(layout);
    BENCH_TV(tv_solver_set_tolerance(j.solver, 0));
    BENCH_TV(tv_solver_set_max_iterations(j.solver, CG_ITERATIONS));
    return j;
}

static void free_operands(job *j)
{
#ifdef HAVE_CUDA
    clear_krylov_forms(&j->cg_forms, &j->system);
#endif
    tv_multivec_free(j->in);
    tv_multivec_free(j->out);
}

static void choose_operands(job *j, int64_t columns)
{
    free_operands(j);
    j->in = bench_random(j->b, TV_DOUBLE, j->m.rows, columns);
    j->out = bench_random(j->b, TV_DOUBLE, j->m.rows, columns);
}

/* What the GPU has lost to the matrix, the solver, b and x. Call it before there is a peer. */
static void report_memory(job *j)
{
    if (!j->b->on_gpu || j->m.rows < 1000000)
        return;
    choose_operands(j, 1);
    int64_t bytes_free = 0;
    BENCH_TV(tv_memory_available(j->b->context, &bytes_free));
    const double taken = (double)(j->bytes_free_before - bytes_free);
    const double plain = 12.0 * (double)tv_matrix_nonzeros(j->a) + 5 * 8.0 * (double)j->m.rows;
    bench_summary("CG on %s takes %.0f MB of the GPU, or %.2f times a CSR and five vectors",
                  j->m.name, taken / 1e6, taken / plain);
    bench_limit(taken / plain, 1.25, "that multiple");
}

static void job_free(job *j)
{
    free_operands(j);
#ifdef HAVE_CUDA
    if (j->system.peer)
        peer_matrix_free(j->system.peer);
#endif
    tv_solver_free(j->solver);
    tv_matrix_free(j->a);
    host_matrix_free(&j->m);
}

/* The relative residual of the last columns of multivectors. */
static double last_residual(const job *j, const tv_multivec *x, const tv_multivec *y)
{
    const int64_t start = (tv_multivec_columns(x) - 1) * j->m.rows;
    double *host_x = bench_download(x), *host_y = bench_download(y);
    const double residual = relative_residual(&j->m, host_x + start, host_y + start);
    free(host_x);
    free(host_y);
    return residual;
}

/* Races ours against the forms and reports it. Gives the speed-up, or NaN without a peer. */
static double race(const job *j, const char *what, contender *ours, peer_forms *forms)
{
    char operation[64];
    (void)snprintf(operation, sizeof operation, "%s-%s", what, j->m.name);
    forms_race(forms, ours, 1);
    return forms_report(forms, (measurement){operation, TV_DOUBLE, j->m.rows,
                                             tv_multivec_columns(j->in), ours->microseconds});
}

static void multiply(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_apply(tv_real(1), j->a, j->in, tv_real(0), j->out));
}

#ifdef HAVE_CUDA
/* The operands of the product, stored by rows, each in one column. */
typedef struct by_rows {
    job *j;
    tv_multivec *x, *y;
} by_rows;

static tv_multivec *store_by_rows(const bench *b, tv_multivec *block)
{
    const int64_t rows = tv_multivec_rows(block), columns = tv_multivec_columns(block);
    tv_multivec *stored = bench_random(b, TV_DOUBLE, rows * columns, 1);
    BENCH_TV(tv_copy_transposed_as(b->context, NULL, TV_WAIT, TV_DOUBLE, 'T', rows, columns,
                                   tv_multivec_data(block), tv_multivec_pitch(block),
                                   tv_multivec_data(stored), columns));
    return stored;
}

static bool agrees_by_rows(const contender *form, void *state)
{
    const by_rows *blocks = state;
    multiply(blocks->j);
    BENCH_TV(tv_fill(tv_real(1), blocks->y));
    form->call(form->state);
    return bench_agrees(blocks->y, store_by_rows(blocks->j->b, blocks->j->out), 1e-11);
}

/* A program on cuSPARSE may keep its blocks by rows, and never pay for a transpose. */
static void race_product_by_rows(job *j)
{
    by_rows blocks = {j, store_by_rows(j->b, j->in), store_by_rows(j->b, j->out)};
    peer_forms forms = {j->b, agrees_by_rows, &blocks};
    add_row_major_product_forms(&forms, j->system.peer, (int)tv_multivec_columns(j->in), blocks.x,
                                blocks.y);
    race(j, "product-by-rows", &(contender){"tallvec", multiply, j}, &forms);
    forms_clear(&forms);
    tv_multivec_free(blocks.x);
    tv_multivec_free(blocks.y);
}
#endif

static void race_products(job *j, int64_t columns, double least_speed_up)
{
    choose_operands(j, columns);
    multiply(j);
    bench_require(last_residual(j, j->in, j->out) <= 1e-12, "the product");
    product_job product = {j->a, j->in, j->out};
    peer_forms forms = {j->b, product_agrees, &product};
#ifdef HAVE_CUDA
    if (j->b->on_gpu && !j->system.peer)
        j->system.peer = peer_matrix_create(j->b, &j->m);
    if (j->b->on_gpu)
        add_product_forms(&forms, j->system.peer, j->in, j->out);
#endif
    const double speed_up = race(j, "product", &(contender){"tallvec", multiply, j}, &forms);
    if (j->b->on_gpu && least_speed_up > 0)
        bench_target(speed_up, least_speed_up, "that product against cuSPARSE");
#ifdef HAVE_CUDA
    if (forms.fastest && columns == 1)
        j->system.product = product_kind_of(forms.fastest);
    if (j->b->on_gpu && columns > 1)
        race_product_by_rows(j);
#endif
    forms_clear(&forms);
}

static void solve(void *state)
{
    const job *j = state;
    solve_from_zero(j->solver, j->in, j->out);
}

/* The peer solves for one column, with the product that was fastest. */
static void start_cg_forms(job *j, double residual)
{
    j->system = (krylov_job){.b = j->b,
                             .m = &j->m,
                             .a = j->a,
                             .rhs = j->in,
                             .x = j->out,
                             .iterations = CG_ITERATIONS,
                             .residual = residual,
                             .tolerance = cg_tolerance,
                             .peer = j->system.peer,
                             .product = j->system.product};
    j->cg_forms = (peer_forms){j->b, solve_is_right, &j->system, .steps = CG_ITERATIONS};
#ifdef HAVE_CUDA
    if (j->system.product && tv_multivec_columns(j->in) == 1)
        add_krylov_forms(&j->cg_forms, &j->system, TV_METHOD_CG);
#endif
}

/* Gives the microseconds per iteration, and the speed-up in *speed_up. */
static double race_cg(job *j, double *speed_up)
{
    const int64_t columns = tv_multivec_columns(j->in);
    tv_result result;
    solve(j);
    BENCH_TV(tv_solver_result(j->solver, columns - 1, &result));
    bench_require(result.iterations == CG_ITERATIONS, "the number of CG's iterations");
    bench_require(residuals_agree(last_residual(j, j->out, j->in), result.residual, cg_tolerance),
                  "CG's residual");
    if (!j->system.scaled_peer)
        start_cg_forms(j, result.residual);
    bench_require(residuals_agree(result.residual, j->system.residual, cg_tolerance),
                  "CG's residual beside the peer's");

    contender ours = {"tallvec", solve, j};
    *speed_up = race(j, tv_context_is_reproducible(j->b->context) ? "reproducible-cg" : "cg", &ours,
                     &j->cg_forms);
    return ours.microseconds;
}

static void race_many_columns(job *j, double one_column_microseconds)
{
    double no_peer = 0;
    race_products(j, BLOCK_COLUMNS, 1.3);
    if (j->b->on_gpu)
        bench_limit(race_cg(j, &no_peer) / (BLOCK_COLUMNS * one_column_microseconds), 0.65,
                    "CG on %d columns at once, over the time of one by one", BLOCK_COLUMNS);
}

static void bench_poisson(const bench *b)
{
    const int64_t sides[] = {SMALL_SIDE, 64, 100, 160, 256};
    const int count = b->small ? 1 : sizeof sides / sizeof *sides;
    double product = 1, least = INFINITY;
    for (int k = 0; k < count && (b->on_gpu || sides[k] <= MAX_HOST_SIDE); ++k) {
        job j = job_create(b, poisson_matrix(sides[k]));
        report_memory(&j);
        race_products(&j, 1, 1);
        BENCH_TV(tv_fill(tv_real(1), j.in));
        double speed_up = 0;
        const double microseconds = race_cg(&j, &speed_up);
        product *= speed_up;
        least = fmin(least, speed_up);
        if (sides[k] == 100 || b->small)
            race_many_columns(&j, microseconds);
        if (sides[k] == 160)
            bench_limit(j.setup_seconds, 1, "seconds to set up that matrix and its solver");
        job_free(&j);
    }
    if (b->on_gpu) {
        const double mean = pow(product, 1.0 / count);
        bench_summary("CG on Poisson is %.2f times as fast as the best form, in the geometric mean",
                      mean);
        bench_target(mean, 2, "that mean");
        bench_target(least, 1.45, "CG against the graph, worst size");
    }
}

static void bench_random_values(const bench *b, host_matrix m)
{
    job j = job_create(b, m);
    report_memory(&j);
    race_products(&j, 1, 1);
    if (b->on_gpu) {
        double speed_up = 0;
        race_cg(&j, &speed_up);
        bench_target(speed_up, 1.2, "that CG against the graph");
        race_products(&j, BLOCK_COLUMNS, 1.3);
    }
    job_free(&j);
}

void race_cg_modes(const bench *b, int64_t side)
{
    BENCH_TV(tv_context_set_reproducible(b->context, false));
    job j = job_create(b, poisson_matrix(side));
    race_products(&j, 1, 0);
    BENCH_TV(tv_fill(tv_real(1), j.in));
    double speed_up = 0;
    const double by_default = race_cg(&j, &speed_up);
    BENCH_TV(tv_context_set_reproducible(b->context, true));
    const double reproducible = race_cg(&j, &speed_up);
    if (b->on_gpu) {
        bench_limit(reproducible / by_default, 1.2, "that CG, over the default mode's time");
        bench_target(speed_up, 1, "that CG against the graph");
    }
    job_free(&j);
}

void bench_solvers(const bench *b)
{
    bench_poisson(b);
    bench_random_values(b, box_matrix(b->small ? SMALL_SIDE + 1 : MILLION_SIDE));
    bench_random_values(b, irregular_matrix(bench_size(b, MILLION_ROWS)));
    job arrow = job_create(b, arrow_matrix(bench_size(b, MILLION_ROWS)));
    race_products(&arrow, 1, 0);
    job_free(&arrow);
}
