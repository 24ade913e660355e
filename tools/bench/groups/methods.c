/* BiCGStab and GMRES with Jacobi. A time is that of a whole solve, divided by its iterations. */
#include "config.h"

#include <math.h>

#include "tools/bench/groups/methods.h"

enum { SIDE = 100 };

typedef struct job {
    peer_system system;
    tv_matrix *a;
    tv_solver *solver;
    tv_multivec *scratch;
} job;

static void solve(void *state)
{
    const job *j = state;
    BENCH_TV(tv_solver_set_max_iterations(j->solver, j->system.iterations));
    solve_from_zero(j->solver, j->system.rhs, j->system.x);
}

static double residual_after(const job *j, const contender *c)
{
    double r_norm = 0, b_norm = 0;
    c->call(c->state);
    BENCH_TV(tv_copy(j->system.rhs, j->scratch));
    BENCH_TV(tv_matrix_apply(tv_real(-1), j->a, j->system.x, tv_real(1), j->scratch));
    BENCH_TV(tv_nrm2(j->scratch, &r_norm));
    BENCH_TV(tv_nrm2(j->system.rhs, &b_norm));
    return r_norm / b_norm;
}

/* The contenders are compared after `checked` iterations, before rounding has parted them. */
static void race(job *j, tv_method method, int checked, int timed)
{
    const bench *b = j->system.b;
    BENCH_TV(tv_solver_create(&j->solver, j->a, method, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_solver_set_tolerance(j->solver, 0));
    BENCH_TV(tv_solver_set_restart(j->solver, GMRES_RESTART));
    contender all[1 + PEER_FORMS] = {{"tallvec", solve, j}};
    int peers = 0;
#ifdef HAVE_CUDA
    for (; b->on_gpu && peers < PEER_FORMS; ++peers)
        all[1 + peers] = peer_method_create(&j->system, method, peers);
#endif
    j->system.iterations = checked;
    const double residual = residual_after(j, all);
    bench_require(residual < 0.5, tv_method_name(method));
    for (int k = 1; k <= peers; ++k)
        bench_require(fabs(residual_after(j, all + k) - residual) <= 1e-6 * residual, all[k].name);

    j->system.iterations = b->on_gpu ? timed : checked;
    bench_race(b, all, 1 + peers);
    tv_result result;
    BENCH_TV(tv_solver_result(j->solver, 0, &result));
    bench_require(result.iterations == j->system.iterations, "the number of iterations");
    for (int k = 0; k <= peers; ++k)
        all[k].microseconds /= j->system.iterations;

    const contender *peer = bench_fastest(all + 1, peers);
    const char *name = method == TV_METHOD_GMRES ? "gmres-poisson" : "bicgstab-poisson";
    bench_report(b, (measurement){name, TV_DOUBLE, tv_multivec_rows(j->scratch), 1,
                                  all[0].microseconds, peer, 0});
    if (peer)
        bench_target(peer->microseconds / all[0].microseconds, 1.3,
                     "%s against the faster of two forms (%.1f and %.1f us)",
                     tv_method_name(method), all[1].microseconds, all[2].microseconds);
#ifdef HAVE_CUDA
    for (int k = 1; k <= peers; ++k)
        peer_method_free(all + k);
#endif
    tv_solver_free(j->solver);
}

void bench_methods(const bench *b)
{
    host_matrix m = poisson_matrix(SIDE);
    tv_multivec *inverse = inverse_diagonal_of(b, &m), *rhs = bench_random(b, TV_DOUBLE, m.rows, 1);
    job j = {{.b = b, .inverse_diagonal = inverse, .rhs = rhs}};
    j.system.x = bench_random(b, TV_DOUBLE, m.rows, 1);
    j.scratch = bench_random(b, TV_DOUBLE, m.rows, 1);
    tv_layout *layout = NULL;
    BENCH_TV(tv_layout_create(&layout, NULL, m.rows));
    BENCH_TV(tv_matrix_create(&j.a, b->context, layout, m.row_starts, m.indices, m.values, 0));
#ifdef HAVE_CUDA
    peer_matrix *peer = b->on_gpu ? peer_matrix_create(b, &m) : NULL;
    if (peer) {
        contender products[MAX_PRODUCT_PEERS];
        const int count = peer_products(peer, rhs, j.scratch, products);
        bench_race(b, products, count);
        j.system.product = *bench_fastest(products, count);
    }
#endif
    race(&j, TV_METHOD_BICGSTAB, BICGSTAB_GRAPH_ITERATIONS, 100);
    race(&j, TV_METHOD_GMRES, GMRES_RESTART, 3 * GMRES_RESTART);
#ifdef HAVE_CUDA
    if (peer)
        peer_matrix_free(peer);
#endif
    tv_matrix_free(j.a);
    tv_layout_free(layout);
    tv_multivec_free(j.scratch);
    tv_multivec_free(j.system.x);
    tv_multivec_free(rhs);
    tv_multivec_free(inverse);
    host_matrix_free(&m);
}
