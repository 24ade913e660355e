#include "tools/bench/groups/solution_time.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* Where coefficients jump, the rounding of the residual itself is a good part of the tolerance. */
static const double rounding_allowance = 1.25;

static int by_total(const void *left, const void *right)
{
    const double a = total_time(*(const solution_time *)left);
    const double b = total_time(*(const solution_time *)right);
    return (a > b) - (a < b);
}

solution_time median_time(solution_time *runs, int count)
{
    qsort(runs, (size_t)count, sizeof *runs, by_total);
    return runs[count / 2];
}

double microseconds_since(const bench *b, double start)
{
    BENCH_TV(tv_device_wait(b->context));
    const double microseconds = 1e6 * (omp_get_wtime() - start);
    return b->agree_on_time ? b->agree_on_time(microseconds) : microseconds;
}

double start_clock(const bench *b)
{
    (void)microseconds_since(b, 0);
    return omp_get_wtime();
}

posed_system posed_system_create(const bench *b, const linear_system *system, tv_layout *layout)
{
    const int64_t rows = tv_layout_local_rows(layout);
    posed_system p = {.b = b, .system = system, .first_row = tv_layout_first_row(layout)};
    p.a = distributed_matrix(b, &system->m, layout);
    BENCH_TV(tv_multivec_create(&p.rhs, b->context, TV_DOUBLE, rows, 1));
    BENCH_TV(tv_multivec_create(&p.x, b->context, TV_DOUBLE, rows, 1));
    BENCH_TV(tv_write(p.rhs, system->rhs + p.first_row, rows));
    return p;
}

void posed_system_free(posed_system *p)
{
    tv_solver_free(p->solver);
    tv_matrix_free(p->a);
    tv_multivec_free(p->rhs);
    tv_multivec_free(p->x);
}

double time_setup(posed_system *p, tv_preconditioner preconditioner)
{
    const double *coordinates = p->system->coordinates;
    const bool is_automatic = preconditioner == TV_PRECONDITIONER_AUTO;
    const tv_method method = is_automatic ? TV_METHOD_AUTO : p->system->method;
    tv_solver_free(p->solver);
    const double start = start_clock(p->b);
    BENCH_TV(tv_solver_create(&p->solver, p->a, method, preconditioner));
    BENCH_TV(tv_solver_set_tolerance(p->solver, SOLUTION_TOLERANCE));
    tv_precond *m = tv_solver_precond(p->solver);
    if (coordinates && (is_automatic || preconditioner == TV_PRECONDITIONER_AMG))
        BENCH_TV(tv_amg_set_coordinates(m, ELASTIC_DIMENSIONS, coordinates + p->first_row));
    if (!is_automatic)
        BENCH_TV(tv_precond_update(m, 1));
    return microseconds_since(p->b, start);
}

solution_time time_solve(const posed_system *p, double setup)
{
    const double start = start_clock(p->b);
    solve_from_zero(p->solver, p->rhs, p->x);
    const double solve = microseconds_since(p->b, start);
    tv_result result;
    BENCH_TV(tv_solver_result(p->solver, 0, &result));
    return (solution_time){.setup = setup,
                           .solve = solve,
                           .iterations = result.iterations,
                           .converged = result.outcome == TV_OUTCOME_CONVERGED};
}

bool is_solution(const linear_system *system, const double *x)
{
    return relative_residual(&system->m, x, system->rhs) <= rounding_allowance * SOLUTION_TOLERANCE;
}

static double report_part(const posed_system *p, const char *part, double ours, contender peer)
{
    char operation[64];
    (void)snprintf(operation, sizeof operation, "%s-%s", part, p->system->name);
    const measurement m = {.operation = operation,
                           .type = TV_DOUBLE,
                           .rows = p->system->m.rows,
                           .columns = 1,
                           .microseconds = ours,
                           .peer = peer.name ? &peer : NULL};
    bench_report(p->b, m);
    return bench_speed_up(m);
}

double report_solution_time(const posed_system *p, solution_time ours, const char *peer_name,
                            solution_time peers)
{
    report_part(p, "setup", ours.setup, (contender){peer_name, .microseconds = peers.setup});
    report_part(p, "solve", ours.solve, (contender){peer_name, .microseconds = peers.solve});
    const double speed_up = report_part(p, "total", total_time(ours),
                                        (contender){peer_name, .microseconds = total_time(peers)});
    if (peer_name)
        bench_summary("%s takes %" PRId64 " iterations, and %" PRId64 " with %s", p->system->name,
                      ours.iterations, peers.iterations, peer_name);
    return speed_up;
}
