/* The peer's CG. The host reads (r, z) once a graph, as it would to test for convergence. */
#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/krylov.h"

enum { GRAPH_ITERATIONS = 10 };

/* When x is updated: in its turn, on a branch of the graph, or by one gemv for the whole graph. */
enum { X_IN_TURN, X_ON_A_BRANCH, X_BY_GEMV };

/* The directions are a ring that starts at P. */
enum { R, Q, P };

/* Successive iterations swap the two rhos. Each has its own alpha and minus alpha. */
enum {
    RHO = FIRST_SCALAR,
    OTHER_RHO,
    CURVATURE,
    BETA,
    ALPHAS,
    SCALARS = ALPHAS + 2 * GRAPH_ITERATIONS
};

static bool updates_in_place(const krylov *k)
{
    return k->scaled && k->variant != X_BY_GEMV;
}

/* With Jacobi as a step, z is written where the next direction will be, and one axpy makes that. */
static void iterate(const krylov *k, int i)
{
    const int ring = k->variant == X_BY_GEMV ? GRAPH_ITERATIONS : 2;
    const int rho = RHO + i % 2, next_rho = RHO + (i + 1) % 2, alpha = ALPHAS + 2 * i;
    double *r = krylov_vector(k, R), *q = krylov_vector(k, Q);
    double *p = krylov_vector(k, P + i % ring), *next = krylov_vector(k, P + (i + 1) % ring);
    krylov_multiply(k, p, q);
    krylov_dot(k, p, q, CURVATURE);
    krylov_divide_with_both_signs(k, rho, CURVATURE, alpha);
    if (k->variant != X_BY_GEMV)
        krylov_axpy(k, alpha, p, k->x);
    else if (i == ring - 1)
        krylov_combine(k, ONE, krylov_vector(k, P), ring, ALPHAS, 2, ONE, k->x);
    krylov_axpy(k, alpha + 1, q, r);
    krylov_dot(k, r, krylov_precondition(k, r, next), next_rho);
    krylov_divide(k, 1, next_rho, rho, 1, BETA);
    if (k->scaled)
        krylov_xpby(k, r, BETA, p, next);
    else
        krylov_axpy(k, BETA, p, next);
}

/* The direction is kept divided by rho. Then p = r + beta p becomes the axpy p += r / rho, and the
 * length of the step is 1 / (p, A p). */
static void iterate_in_place(const krylov *k)
{
    const bool branches = k->variant == X_ON_A_BRANCH;
    double *r = krylov_vector(k, R), *q = krylov_vector(k, Q), *p = krylov_vector(k, P);
    krylov_multiply(k, p, q);
    krylov_dot(k, p, q, CURVATURE);
    krylov_divide_with_both_signs(k, ONE, CURVATURE, ALPHAS);
    if (branches)
        peer_begin_branch(k->gpu, 0);
    krylov_axpy(k, ALPHAS, p, k->x);
    if (branches)
        peer_end_branch(k->gpu);
    krylov_axpy(k, ALPHAS + 1, q, r);
    krylov_dot(k, r, r, RHO);
    krylov_divide(k, 1, ONE, RHO, 1, BETA);
    if (branches)
        peer_join_branch(k->gpu, 0);
    krylov_axpy(k, BETA, r, p);
}

static void queue_graph(const krylov *k)
{
    for (int i = 0; i < GRAPH_ITERATIONS; ++i) {
        if (updates_in_place(k))
            iterate_in_place(k);
        else
            iterate(k, i);
    }
}

static void start(const krylov *k)
{
    const double *b = tv_multivec_data(k->job->rhs);
    double *r = krylov_vector(k, R), *p = krylov_vector(k, P);
    krylov_scale_by_diagonal(k, b, p);
    krylov_copy(k, k->scaled ? p : b, r);
    krylov_dot(k, r, p, RHO);
    if (updates_in_place(k)) {
        krylov_divide(k, 1, ONE, RHO, 1, BETA);
        krylov_scal(k, BETA, p);
    }
}

static void solve(const krylov *k)
{
    start(k);
    for (int done = 0; done < k->job->iterations; done += GRAPH_ITERATIONS)
        if (*krylov_run_graph(k) == 0)
            return;
}

static const krylov_form forms[] = {
    {"axpy", X_IN_TURN, .vectors = P + 2},
    {"x by gemv", X_BY_GEMV, .vectors = P + GRAPH_ITERATIONS},
    {"axpy", X_IN_TURN, .scaled = true, .vectors = P + 1},
    {"x on a branch", X_ON_A_BRANCH, .scaled = true, .vectors = P + 1},
    {"x by gemv", X_BY_GEMV, .scaled = true, .vectors = P + GRAPH_ITERATIONS},
    {NULL},
};

const krylov_method peer_cg = {.symmetric = true,
                               .scalars = SCALARS,
                               .first_result = RHO,
                               .results = 1,
                               .start = start,
                               .queue_graph = queue_graph,
                               .solve = solve,
                               .forms = forms};
#endif
