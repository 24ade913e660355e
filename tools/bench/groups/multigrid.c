/* The group `multigrid`: the time to solution on seven systems, beside that with Jacobi and with
 * the automatic choice. Each system has a new context, so that its first set-up finds no memory
 * kept from another's. */
#include "config.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/bench/groups/peak_memory.h"
#include "tools/bench/groups/solution_time.h"
#include "tools/bench/host_copy.h"

enum { RUNS = 5, HOST_DIVISOR = 8, SMALL_DIVISOR = 512, BANDWIDTH_SIDE = 200 };
static const int64_t pool_bytes = INT64_C(8) << 30;

/* After this many microseconds of runs, a solve is not repeated again. */
static const double patience = 1e6;

typedef struct job {
    bench b; /* with the system's own context */
    linear_system system;
    posed_system posed;
    double scale; /* of the device's matrix, over the host's */
} job;

static void job_start(job *j, const bench *b, system_shape shape)
{
    const int divisor = b->small ? SMALL_DIVISOR : b->on_gpu ? 1 : HOST_DIVISOR;
    *j = (job){.b = *b, .system = linear_system_create(divided_shape(shape, divisor)), .scale = 1};
    BENCH_TV(tv_context_create(&j->b.context, tv_context_backend(b->context), 0));
    BENCH_TV(tv_context_set_pool(j->b.context, pool_bytes));
    BENCH_TV(tv_context_set_reproducible(j->b.context, false));
    tv_layout *layout = NULL;
    BENCH_TV(tv_layout_create(&layout, NULL, j->system.m.rows));
    j->posed = posed_system_create(&j->b, &j->system, layout);
    tv_layout_free(layout);
}

static void job_free(job *j)
{
    posed_system_free(&j->posed);
    tv_context_free(j->b.context);
    linear_system_free(&j->system);
}

static solution_time by_multigrid(job *j)
{
    return time_solve(&j->posed, time_setup(&j->posed, TV_PRECONDITIONER_AMG));
}

static solution_time by_jacobi(job *j)
{
    return time_solve(&j->posed, time_setup(&j->posed, TV_PRECONDITIONER_JACOBI));
}

static solution_time by_choice(job *j)
{
    return time_solve(&j->posed, time_setup(&j->posed, TV_PRECONDITIONER_AUTO));
}

/* Changes all values, and times what the multigrid that there is does about it. */
static solution_time with_new_values(job *j)
{
    const posed_system *p = &j->posed;
    const double factor = j->scale == 1 ? 2 : 0.5;
    BENCH_TV(tv_fill(tv_real(factor), p->x));
    BENCH_TV(tv_matrix_scale(p->a, p->x, NULL));
    j->scale *= factor;
    const double start = start_clock(&j->b);
    BENCH_TV(tv_precond_update(tv_solver_precond(p->solver), 1));
    return time_solve(p, microseconds_since(&j->b, start));
}

static void check_solution(const job *j, solution_time t)
{
    BENCH_TV(tv_scal(tv_real(j->scale), j->posed.x));
    double *x = bench_download(j->posed.x);
    bench_require(t.converged && is_solution(&j->system, x), j->system.name);
    free(x);
}

/* Checks one run, and gives the median of those that follow; or the first, if it is Jacobi's and
 * has not converged. */
static solution_time time_warm(job *j, solution_time (*run)(job *j))
{
    const solution_time first = run(j);
    if (!first.converged && run == by_jacobi)
        return first;
    check_solution(j, first);
    solution_time runs[RUNS];
    int count = 0;
    for (double spent = 0; count < (j->b.small ? 1 : RUNS) && spent < patience; ++count) {
        runs[count] = run(j);
        bench_require(runs[count].converged, j->system.name);
        spent += total_time(runs[count]);
    }
    return median_time(runs, count);
}

static void report_beside(const job *j, const char *what, double microseconds, double bytes,
                          const contender *peer)
{
    char operation[64];
    (void)snprintf(operation, sizeof operation, "%s-%s", what, j->system.name);
    bench_report(&j->b, (measurement){.operation = operation,
                                      .type = TV_DOUBLE,
                                      .rows = j->system.m.rows,
                                      .columns = 1,
                                      .microseconds = microseconds,
                                      .bytes = bytes,
                                      .peer = peer});
}

static void report(const job *j, const char *what, double microseconds, double bytes)
{
    report_beside(j, what, microseconds, bytes, NULL);
}

static tv_amg_info describe(const job *j)
{
    tv_amg_info info;
    BENCH_TV(tv_amg_describe(tv_solver_precond(j->posed.solver), &info));
    return info;
}

/* What one cycle reads and writes, if each pass moves its matrix and its vectors once. */
static double cycle_bytes(const job *j)
{
    const tv_amg_info info = describe(j);
    const int64_t element = (int64_t)tv_type_size(info.cycle_type), real = sizeof(double);

    /* Entering reads r and the rows' weights, and writes b. In single precision r is read once
     * more, for its scale, and z is wider than the cycle's own vectors. */
    int64_t bytes = j->system.m.rows * (2 * real + element);
    if (element < real)
        bytes += j->system.m.rows * (2 * real - element);

    for (int l = 0; l < info.levels; ++l) {
        tv_amg_level level;
        BENCH_TV(tv_amg_describe_level(tv_solver_precond(j->posed.solver), l, &level));
        /* A product reads x and b and writes a third vector, but the first has b for its x. */
        int64_t vectors = 3 * level.products - 1;
        if (l + 1 < info.levels)
            vectors += 3; /* the restriction reads one, and the prolongation updates one */
        if (l > 0)
            vectors += 2; /* those of the level above write this b, and read this x */
        bytes += level.products * level.matrix_bytes + level.transfer_bytes +
                 vectors * level.rows * element;
    }
    return (double)bytes;
}

/* The same for the rest of an iteration of CG. Its product moves 2 vectors, the update of the
 * residual 3, the dot 2, and the update of x and the direction 5. */
static double cg_bytes(const job *j)
{
    const host_matrix *m = &j->system.m;
    tv_sparse *a = NULL;
    BENCH_TV(tv_sparse_create(&a, j->b.context, m->rows, m->rows, m->row_starts, m->indices,
                              m->values, 0));
    const int64_t matrix_bytes = tv_sparse_bytes(a);
    tv_sparse_free(a);
    return (double)matrix_bytes + 12.0 * sizeof(double) * (double)m->rows;
}

static void solve(void *state)
{
    const posed_system *p = state;
    solve_from_zero(p->solver, p->rhs, p->x);
}

/* The difference between two solves leaves out what they do before and after their iterations. */
static void measure_iteration(job *j)
{
    const int64_t iterations[] = {2, 12};
    double microseconds[2];
    BENCH_TV(tv_solver_set_tolerance(j->posed.solver, 0));
    for (int k = 0; k < 2; ++k) {
        BENCH_TV(tv_solver_set_max_iterations(j->posed.solver, iterations[k]));
        microseconds[k] = bench_time(&j->b, solve, &j->posed);
        bench_require(time_solve(&j->posed, 0).iterations == iterations[k],
                      "the number of CG's iterations");
    }
    const double each =
        (microseconds[1] - microseconds[0]) / (double)(iterations[1] - iterations[0]);
    const double bytes = cycle_bytes(j) + cg_bytes(j);
    report(j, "iteration", each, bytes);
    if (j->b.on_gpu)
        bench_target(bench_bandwidth_share(&j->b, bytes, each), 0.75,
                     "of the copy bandwidth, for %.0f bytes a row",
                     bytes / (double)j->system.m.rows);
}

/* Needs a solver with multigrid, and leaves the matrix as it was. */
static void measure_new_values(job *j, solution_time from_nothing)
{
    const solution_time update = time_warm(j, with_new_values);
    if (j->scale != 1)
        check_solution(j, with_new_values(j));
    const tv_amg_info info = describe(j);
    bench_require(info.builds == 1 && info.updates > 0, "the reuse of a hierarchy");
    report(j, "update", update.setup, 0);
    bench_limit(update.setup / from_nothing.setup, 0.4, "new values, over a set-up");
}

static void measure_reproducible(job *j, solution_time by_default)
{
    BENCH_TV(tv_context_set_reproducible(j->b.context, true));
    const double total = total_time(time_warm(j, by_multigrid));
    report(j, "reproducible", total, 0);
    bench_limit(total / total_time(by_default), 1.15, "that total, over the default mode's");
    BENCH_TV(tv_context_set_reproducible(j->b.context, false));
}

static void measure_choice(job *j, contender best, double limit)
{
    const double total = total_time(time_warm(j, by_choice));
    const int attempts = tv_solver_attempts(j->posed.solver);
    tv_attempt last;
    BENCH_TV(tv_solver_attempt(j->posed.solver, attempts - 1, &last));
    report_beside(j, "auto", total, 0, &best);
    bench_summary("the automatic choice solves %s by %s with %s, in attempt %d", j->system.name,
                  tv_method_name(last.method), tv_preconditioner_name(last.preconditioner),
                  attempts);
    bench_limit(total / best.microseconds, limit, "that total, over the time of %s", best.name);
}

static void report_hierarchy(const job *j, double peak_bytes)
{
    const tv_amg_info info = describe(j);
    const double csr_bytes = 12.0 * (double)tv_matrix_nonzeros(j->posed.a);
    const double kept = (double)info.bytes / csr_bytes, peak = peak_bytes / csr_bytes;
    bench_summary(
        "the hierarchy has %d levels in %s, an operator complexity of %.2f, and %.2f times "
        "the CSR's bytes",
        info.levels, tv_type_name(info.cycle_type), info.operator_complexity, kept);
    bench_limit(info.operator_complexity, 1.7, "that operator complexity");
    bench_limit(kept, 1.5, "the hierarchy's bytes, over the CSR's");
    if (isnan(peak)) {
        printf("note: the set-up's peak of memory cannot be measured here\n");
        return;
    }
    bench_summary("the set-up's memory peaks at %.2f times the CSR's bytes", peak);
    bench_limit(peak, 6, "that peak");
}

/* Gives the speed-up, or NaN if Jacobi does not converge. */
static double bench_system(const bench *b, system_shape shape)
{
    job j;
    job_start(&j, b, shape);
    const double in_use = peak_memory_start(&j.b);
    const double first_setup = time_setup(&j.posed, TV_PRECONDITIONER_AMG);
    const double peak_bytes = peak_memory_since(&j.b, in_use);

    const solution_time jacobi = time_warm(&j, by_jacobi), ours = time_warm(&j, by_multigrid);
    if (!jacobi.converged)
        printf("note: Jacobi does not converge on %s\n", j.system.name);
    const double speed_up =
        report_solution_time(&j.posed, ours, jacobi.converged ? "tallvec Jacobi" : NULL, jacobi);
    const int most_iterations = shape.family == CONVDIFF ? 40 : shape.family == ELAST ? 30 : 25;
    bench_limit((double)ours.iterations, most_iterations, "iterations");
    report_hierarchy(&j, peak_bytes);

    report(&j, "first-setup", first_setup, 0);
    bench_limit(first_setup / 1e3, 2 * ours.setup / 1e3 + 30, "ms for the context's first set-up");
    measure_new_values(&j, ours);
    if (shape.family == POISSON && shape.side == BANDWIDTH_SIDE)
        measure_iteration(&j);
    measure_reproducible(&j, ours);
    contender best = {"tallvec multigrid", .microseconds = total_time(ours)};
    if (jacobi.converged && total_time(jacobi) < best.microseconds)
        best = (contender){"tallvec Jacobi", .microseconds = total_time(jacobi)};
    measure_choice(&j, best, 1.25);
    job_free(&j);
    return speed_up;
}

/* The automatic choice must not pay for a hierarchy that it does not need. */
static void bench_easy_system(const bench *b)
{
    job j;
    job_start(&j, b, (system_shape){STEP, 120});
    const solution_time jacobi = time_warm(&j, by_jacobi);
    measure_choice(&j, (contender){"tallvec Jacobi", .microseconds = total_time(jacobi)}, 1.5);
    job_free(&j);
}

static int64_t count_poisson_iterations(const bench *b, int64_t side, int64_t *rows)
{
    job j;
    job_start(&j, b, (system_shape){POISSON, side});
    const solution_time t = by_multigrid(&j);
    check_solution(&j, t);
    *rows = j.system.m.rows;
    job_free(&j);
    return t.iterations;
}

void bench_multigrid(const bench *b)
{
    bench_easy_system(b);
    double mean = 1;
    for (int k = 0; k < SYSTEMS; ++k)
        mean *= pow(bench_system(b, system_shapes[k]), 1.0 / SYSTEMS);
    if (!isnan(mean))
        bench_summary(
            "set-up plus solve is %.2f times as fast as with Jacobi, in the geometric mean", mean);
    if (b->on_gpu)
        bench_target(mean, 6, "that mean");

    int64_t few_rows = 0, many_rows = 0;
    const int64_t few = count_poisson_iterations(b, 50, &few_rows);
    const int64_t many = count_poisson_iterations(b, 256, &many_rows);
    bench_summary("Poisson takes %" PRId64 " iterations with %" PRId64 " rows, and %" PRId64
                  " with %" PRId64 " rows",
                  few, few_rows, many, many_rows);
    bench_limit((double)(many - few), 4, "more iterations on the larger");
}
