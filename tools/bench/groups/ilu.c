/* The group `ilu`: the time to solution of the convection system by BiCGStab with ILU, beside that
 * with Jacobi and, on the GPU, with cuSPARSE's ILU(0). */
#include "config.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/bench/groups/solution_time.h"
#include "tools/bench/host_copy.h"
#include "tools/bench/peers/cusparse_ilu.h"

enum { SIDE = 120, RUNS = 3, HOST_DIVISOR = 8, SMALL_DIVISOR = 512 };
static const int64_t pool_bytes = INT64_C(8) << 30;

/* After this many microseconds of runs, a solve is not repeated again. */
static const double patience = 3e5;

static posed_system pose(const bench *b, const linear_system *system)
{
    tv_layout *layout = NULL;
    BENCH_TV(tv_layout_create(&layout, NULL, system->m.rows));
    const posed_system p = posed_system_create(b, system, layout);
    tv_layout_free(layout);
    return p;
}

/* Checks one run, and gives the median of those that follow. `form` tells the contenders of one
 * kind apart. */
static solution_time time_warm(posed_system *p, solution_time (*run)(posed_system *p, int form),
                               int form)
{
    const solution_time first = run(p, form);
    double *x = bench_download(p->x);
    bench_require(first.converged && is_solution(p->system, x), p->system->name);
    free(x);
    solution_time runs[RUNS];
    int count = 0;
    for (double spent = 0; count < (p->b->small ? 1 : RUNS) && spent < patience; ++count) {
        runs[count] = run(p, form);
        bench_require(runs[count].converged, p->system->name);
        spent += total_time(runs[count]);
    }
    return median_time(runs, count);
}

static solution_time by_built_in(posed_system *p, int preconditioner)
{
    return time_solve(p, time_setup(p, (tv_preconditioner)preconditioner));
}

#ifdef HAVE_CUDA
/* The clock starts once cuSPARSE has its matrix and its buffers. */
static solution_time by_cusparse(posed_system *p, int by_levels)
{
    peer_ilu *peer = peer_ilu_create(p->b, &p->system->m);
    tv_precond *m = NULL;
    (void)time_setup(p, TV_PRECONDITIONER_NONE);
    BENCH_TV(tv_precond_create_function(&m, p->a, peer_ilu_apply, peer, TV_TRAIT_RECORDABLE));
    BENCH_TV(tv_solver_use_precond(p->solver, m));
    tv_precond_free(m);
    const double start = start_clock(p->b);
    peer_ilu_factor(peer, by_levels);
    const solution_time t = time_solve(p, microseconds_since(p->b, start));
    BENCH_TV(tv_solver_use_precond(p->solver, NULL));
    peer_ilu_free(peer);
    return t;
}

typedef struct reordering {
    const host_matrix *m;
    int64_t *old_rows, *new_rows;
} reordering;

static int reordered_row(const void *data, int64_t row, int64_t *indices, double *values)
{
    const reordering *r = data;
    const int64_t *start = &r->m->row_starts[r->old_rows[row]];
    for (int64_t k = start[0]; k < start[1]; ++k) {
        const int64_t column = r->new_rows[r->m->indices[k]];
        int place = 0;
        for (int64_t other = start[0]; other < start[1]; ++other)
            place += r->new_rows[r->m->indices[other]] < column;
        indices[place] = column;
        values[place] = r->m->values[k];
    }
    return (int)(start[1] - start[0]);
}

/* The system on a cube, with its unknowns in the order of (x + y + z) modulo `colours`. */
static linear_system in_colours(const linear_system *system, int64_t side, int colours)
{
    const int64_t rows = system->m.rows;
    const reordering r = {&system->m, bench_allocate(rows, sizeof(int64_t)),
                          bench_allocate(rows, sizeof(int64_t))};
    linear_system coloured = *system;
    coloured.rhs = bench_allocate(rows, sizeof *coloured.rhs);
    int64_t next = 0;
    for (int colour = 0; colour < colours; ++colour)
        for (int64_t row = 0; row < rows; ++row) {
            if ((row % side + row / side % side + row / side / side) % colours != colour)
                continue;
            coloured.rhs[next] = system->rhs[row];
            r.old_rows[next] = row;
            r.new_rows[row] = next++;
        }
    coloured.m = matrix_by_rows(system->m.name, rows, reordered_row, &r);
    free(r.old_rows);
    free(r.new_rows);
    return coloured;
}

static solution_time time_cusparse(const bench *b, const linear_system *system, const char *order)
{
    posed_system p = pose(b, system);
    solution_time times[2];
    for (int by_levels = 0; by_levels < 2; ++by_levels) {
        const solution_time t = times[by_levels] = time_warm(&p, by_cusparse, by_levels);
        printf("note: cuSPARSE in %s, %s levels: %.1f + %.1f ms, %" PRId64 " iterations\n", order,
               by_levels ? "with" : "without", t.setup / 1e3, t.solve / 1e3, t.iterations);
    }
    posed_system_free(&p);
    return times[total_time(times[1]) < total_time(times[0])];
}

/* cuSPARSE takes the matrix in the order that it is given. A caller who knows the grid can do
 * better, so it is also given multicolour orders, whose making is not timed. */
static void race_cusparse(const posed_system *p, int64_t side, solution_time ours)
{
    const solution_time as_given = time_cusparse(p->b, p->system, "the given order");
    bench_target(report_solution_time(p, ours, "cuSPARSE csrilu02 and SpSV", as_given), 3,
                 "set-up plus solve against cuSPARSE");
    double best = INFINITY;
    for (int colours = 2; colours <= 32; colours *= 4) {
        char order[32];
        (void)snprintf(order, sizeof order, "%d colours", colours);
        linear_system coloured = in_colours(p->system, side, colours);
        best = fmin(best, total_time(time_cusparse(p->b, &coloured, order)));
        linear_system_free(&coloured);
    }
    bench_summary("set-up plus solve is %.2f times as fast as with cuSPARSE in the best colouring",
                  best / total_time(ours));
    bench_target(best / total_time(ours), 3, "that speed-up");
}
#endif

static void race(const bench *b)
{
    const int divisor = b->small ? SMALL_DIVISOR : b->on_gpu ? 1 : HOST_DIVISOR;
    const system_shape shape = divided_shape((system_shape){CONVDIFF, SIDE}, divisor);
    linear_system system = linear_system_create(shape);
    posed_system p = pose(b, &system);
    const solution_time ours = time_warm(&p, by_built_in, TV_PRECONDITIONER_ILU);
    const solution_time jacobi = time_warm(&p, by_built_in, TV_PRECONDITIONER_JACOBI);
    bench_target(report_solution_time(&p, ours, "tallvec Jacobi", jacobi), 1,
                 "set-up plus solve against Jacobi");
#ifdef HAVE_CUDA
    if (b->on_gpu)
        race_cusparse(&p, shape.side, ours);
#endif
    posed_system_free(&p);
    linear_system_free(&system);
}

/* The context has a memory pool, as in the group `multigrid`. */
void bench_ilu(const bench *b)
{
    bench pooled = *b;
    BENCH_TV(tv_context_create(&pooled.context, tv_context_backend(b->context), 0));
    BENCH_TV(tv_context_set_pool(pooled.context, pool_bytes));
    BENCH_TV(tv_context_set_reproducible(pooled.context, false));
    race(&pooled);
    tv_context_free(pooled.context);
}
