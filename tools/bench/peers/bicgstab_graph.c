/* The peer's BiCGStab, preconditioned on the right. The host reads (r, r) once a graph. */
#include "config.h"

#ifdef HAVE_CUDA
#include "tools/bench/peers/krylov.h"

/* What makes the next direction. With gemv and Jacobi as a step, one more gemv updates x. */
enum { BY_AXPY, BY_GEAM, BY_GEMV };

/* Neighbours here are operands of one gemv, or results of one call. */
enum { T, R, V, P, SHADOW, Z, OTHER_Z, VECTORS };
enum {
    RHO = FIRST_SCALAR,
    SIGMA,
    T_DOT_T,
    S_DOT_T,
    ALPHA,
    MINUS_ALPHA,
    OMEGA,
    MINUS_OMEGA,
    BETA,
    MINUS_BETA_OMEGA,
    SQUARE,
    SCALARS
};

/* p = r + beta (p - omega v) */
static void turn(const krylov *k)
{
    double *r = krylov_vector(k, R), *v = krylov_vector(k, V), *p = krylov_vector(k, P);
    krylov_divide(k, -1, RHO, SIGMA, 1, MINUS_BETA_OMEGA);
    krylov_divide(k, 1, MINUS_BETA_OMEGA, MINUS_OMEGA, 1, BETA);
    if (k->variant == BY_GEMV) {
        krylov_combine(k, ONE, r, 2, ONE, MINUS_BETA_OMEGA - ONE, BETA, p);
    } else if (k->variant == BY_GEAM) {
        krylov_axpy(k, MINUS_OMEGA, v, p);
        krylov_xpby(k, r, BETA, p, p);
    } else {
        krylov_scal(k, BETA, p);
        krylov_axpy(k, ONE, r, p);
        krylov_axpy(k, MINUS_BETA_OMEGA, v, p);
    }
}

static void iterate(const krylov *k)
{
    const bool x_by_gemv = k->variant == BY_GEMV && !k->scaled;
    double *r = krylov_vector(k, R), *v = krylov_vector(k, V), *t = krylov_vector(k, T);
    const double *shadow = krylov_vector(k, SHADOW);

    double *z = krylov_precondition(k, krylov_vector(k, P), krylov_vector(k, Z));
    krylov_multiply(k, z, v);
    krylov_dot(k, shadow, v, SIGMA);
    krylov_divide_with_both_signs(k, RHO, SIGMA, ALPHA);
    if (!x_by_gemv)
        krylov_axpy(k, ALPHA, z, k->x);
    krylov_axpy(k, MINUS_ALPHA, v, r);

    z = krylov_precondition(k, r, krylov_vector(k, x_by_gemv ? OTHER_Z : Z));
    krylov_multiply(k, z, t);
    krylov_dots(k, t, 2, t, T_DOT_T);
    krylov_divide_with_both_signs(k, S_DOT_T, T_DOT_T, OMEGA);
    if (x_by_gemv)
        krylov_combine(k, ONE, krylov_vector(k, Z), 2, ALPHA, OMEGA - ALPHA, ONE, k->x);
    else
        krylov_axpy(k, OMEGA, z, k->x);
    krylov_axpy(k, MINUS_OMEGA, t, r);

    krylov_dot(k, shadow, r, RHO);
    turn(k);
}

static void queue_graph(const krylov *k)
{
    for (int i = 0; i < BICGSTAB_GRAPH_ITERATIONS; ++i)
        iterate(k);
    krylov_dot(k, krylov_vector(k, R), krylov_vector(k, R), SQUARE);
}

static void start(const krylov *k)
{
    const double *b = tv_multivec_data(k->job->rhs);
    krylov_copy(k, b, krylov_vector(k, R));
    krylov_copy(k, b, krylov_vector(k, P));
    krylov_copy(k, b, krylov_vector(k, SHADOW));
    krylov_dot(k, b, b, RHO);
}

static void solve(const krylov *k)
{
    start(k);
    for (int done = 0; done < k->job->iterations; done += BICGSTAB_GRAPH_ITERATIONS)
        if (*krylov_run_graph(k) == 0)
            return;
}

static const krylov_form forms[] = {
    {"axpy", BY_AXPY, .vectors = VECTORS},
    {"gemv", BY_GEMV, .vectors = VECTORS},
    {"axpy", BY_AXPY, .scaled = true, .vectors = VECTORS},
    {"geam", BY_GEAM, .scaled = true, .vectors = VECTORS},
    {"gemv", BY_GEMV, .scaled = true, .vectors = VECTORS},
    {NULL},
};

const krylov_method peer_bicgstab = {.scalars = SCALARS,
                                     .first_result = SQUARE,
                                     .results = 1,
                                     .start = start,
                                     .queue_graph = queue_graph,
                                     .solve = solve,
                                     .forms = forms};
#endif
