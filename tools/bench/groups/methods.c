/* BiCGStab and GMRES with Jacobi. A time is that of a whole solve, divided by its iterations. */
#include "config.h"

#include "tools/bench/groups/methods.h"

enum { SIDE = 100 };

typedef struct job {
    krylov_job system;
    tv_solver *solver;
} job;

static void solve(void *state)
{
    const job *j = state;
    BENCH_TV(tv_solver_set_max_iterations(j->solver, j->system.iterations));
    solve_from_zero(j->solver, j->system.rhs, j->system.x);
}

static double residual_after(const contender *c, const krylov_job *system)
{
    double r_norm = 0, b_norm = 0;
    BENCH_TV(tv_fill(tv_real(1), system->x));
    c->call(c->state);
    tv_multivec *r = bench_clone(system->rhs);
    BENCH_TV(tv_matrix_apply(tv_real(-1), system->a, system->x, tv_real(1), r));
    BENCH_TV(tv_nrm2(r, &r_norm));
    BENCH_TV(tv_nrm2(system->rhs, &b_norm));
    tv_multivec_free(r);
    return r_norm / b_norm;
}

bool solve_is_right(const contender *form, void *state)
{
    const krylov_job *system = state;
    return residuals_agree(residual_after(form, system), system->residual, system->tolerance);
}

bool product_agrees(const contender *form, void *state)
{
    const product_job *product = state;
    BENCH_TV(tv_fill(tv_real(1), product->y));
    tv_multivec *reference = bench_clone(product->y);
    BENCH_TV(tv_matrix_apply(tv_real(1), product->a, product->x, tv_real(0), reference));
    form->call(form->state);
    return bench_agrees(product->y, reference, 1e-11);
}

/* The contenders are compared after `checked` iterations, before rounding has parted them. */
static void race(job *j, tv_method method, const char *name, int checked, int timed)
{
    krylov_job *system = &j->system;
    const bench *b = system->b;
    BENCH_TV(tv_solver_create(&j->solver, system->a, method, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_solver_set_tolerance(j->solver, 0));
    BENCH_TV(tv_solver_set_restart(j->solver, GMRES_RESTART));
    contender ours = {"tallvec", solve, j};
    system->iterations = checked;
    system->residual = residual_after(&ours, system);
    bench_require(system->residual < 0.5, tv_method_name(method));
    peer_forms forms = {b, solve_is_right, system};
#ifdef HAVE_CUDA
    if (system->product)
        add_krylov_forms(&forms, system, method);
#endif

    system->iterations = b->on_gpu && !b->small ? timed : checked;
    forms.steps = system->iterations;
    forms_race(&forms, &ours, 1);
    tv_result result;
    BENCH_TV(tv_solver_result(j->solver, 0, &result));
    bench_require(result.iterations == system->iterations, "the number of iterations");

    const double speed_up =
        forms_report(&forms, (measurement){name, TV_DOUBLE, system->m->rows, 1, ours.microseconds});
    if (b->on_gpu)
        bench_target(speed_up, method == TV_METHOD_GMRES ? 1.6 : 1.8, "%s against the graph", name);
#ifdef HAVE_CUDA
    clear_krylov_forms(&forms, system);
#endif
    tv_solver_free(j->solver);
}

#ifdef HAVE_CUDA
static const product_kind *fastest_product(const krylov_job *system)
{
    product_job product = {system->a, system->rhs, system->x};
    peer_forms forms = {system->b, product_agrees, &product};
    add_product_forms(&forms, system->peer, product.x, product.y);
    forms_race(&forms, NULL, 0);
    const product_kind *kind = forms.fastest ? product_kind_of(forms.fastest) : NULL;
    forms_clear(&forms);
    return kind;
}
#endif

static void race_on_grid(const bench *b, int64_t side, const char *bicgstab_name, bool with_gmres)
{
    host_matrix m = poisson_matrix(side);
    tv_multivec *rhs = bench_random(b, TV_DOUBLE, m.rows, 1);
    job j = {{.b = b, .m = &m, .rhs = rhs, .tolerance = 1e-6}};
    j.system.x = bench_random(b, TV_DOUBLE, m.rows, 1);
    tv_layout *layout = NULL;
    BENCH_TV(tv_layout_create(&layout, NULL, m.rows));
    BENCH_TV(
        tv_matrix_create(&j.system.a, b->context, layout, m.row_starts, m.indices, m.values, 0));
#ifdef HAVE_CUDA
    if (b->on_gpu) {
        j.system.peer = peer_matrix_create(b, &m);
        j.system.product = fastest_product(&j.system);
    }
#endif
    race(&j, TV_METHOD_BICGSTAB, bicgstab_name, BICGSTAB_GRAPH_ITERATIONS, 100);
    if (with_gmres)
        race(&j, TV_METHOD_GMRES, "gmres-poisson", b->on_gpu ? 2 * GMRES_RESTART : GMRES_RESTART,
             3 * GMRES_RESTART);
#ifdef HAVE_CUDA
    if (j.system.peer)
        peer_matrix_free(j.system.peer);
#endif
    tv_matrix_free(j.system.a);
    tv_layout_free(layout);
    tv_multivec_free(j.system.x);
    tv_multivec_free(rhs);
    host_matrix_free(&m);
}

void bench_methods(const bench *b)
{
    if (!b->small)
        race_on_grid(b, SMALL_SIDE, "bicgstab-poisson-32", false);
    race_on_grid(b, b->small ? SMALL_SIDE : SIDE, "bicgstab-poisson", true);
}
