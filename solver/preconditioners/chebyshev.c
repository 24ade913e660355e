/* The Chebyshev preconditioner: M r is what a few steps of Chebyshev's iteration (Saad, Iterative
 * Methods for Sparse Linear Systems) make of A z = r from z = 0, themselves preconditioned by the
 * scaling D. They damp the eigenvalues of D A between theta - delta and theta + delta.
 *
 *     z = d = D r / theta,  rho = delta / theta
 *     repeat
 *         next = 1 / (2 theta / delta - rho)
 *         d = next rho d + 2 next / delta D (r - A z),   z = z + d,   rho = next */
#include "solver/preconditioners/preconditioner.h"

/* With an even number of products, M is definite wherever A is, even if the estimate of the
 * spectrum falls short. */
enum { PRODUCTS = 4, POWER_STEPS = 20, SEED = 1 };

/* The interval, in multiples of that estimate. The method sees to the eigenvalues below it. */
static const double UPPER = 1.1, LOWER = 1.1 / 30;

typedef struct chebyshev {
    tv_precond *scaling; /* D */
    double largest;      /* eigenvalue of D A */
    tv_multivec *d, *w;
} chebyshev;

static tv_status analyse(const char *call, tv_precond *m)
{
    chebyshev *c = m->state;
    return tvi_precond_create(call, &c->scaling, m->matrix, TV_OK,
                              m->a.ops->diagonal ? TV_PRECONDITIONER_JACOBI
                                                 : TV_PRECONDITIONER_NONE);
}

static tv_status reserve(const char *call, tv_precond *m, int64_t columns)
{
    (void)call;
    chebyshev *c = m->state;
    tv_status status = tvi_grow_vector(&m->a, columns, &c->d);
    TVI_THEN(status, tvi_grow_vector(&m->a, columns, &c->w));
    return tvi_agree(m->run.comm, status);
}

/* The eigenvalue of D A that is farthest from zero, by the power method. It starts from the same
 * vector on any number of ranks. */
static tv_status estimate_spectrum(tv_precond *m, chebyshev *c)
{
    tvi_run *run = &m->run;
    tv_multivec v = tvi_column_range(c->d, 0, 1), w = tvi_column_range(c->w, 0, 1);
    TVI_THEN(run->status, tv_fill_random(SEED, tv_layout_first_row(m->a.row_layout), &w));
    TVI_TRY(tvi_global_norms(run, 0, &w));
    double norm = tvi_norm_at(run, 0);
    for (int k = 0; k < POWER_STEPS && isnormal(norm); ++k) {
        TVI_THEN(run->status, tv_axpby(tv_real(1 / norm), &w, tv_real(0), &v));
        tvi_apply(&m->a, run, &v, &w);
        tvi_add_scaled(c->scaling, run, 1, &w, 0, &w);
        TVI_TRY(tvi_global_norms(run, 0, &w));
        norm = tvi_norm_at(run, 0);
    }
    TVI_TRY(tvi_global_dots(run, 1, &(tvi_pair){&v, &w}));
    c->largest = copysign(norm, creal(tvi_dot_at(run, 0)));
    return TV_OK;
}

static tv_status update(const char *call, tv_precond *m)
{
    chebyshev *c = m->state;
    const tvi_linop scaling = tvi_precond_operator(c->scaling);
    TVI_TRY(scaling.ops->reserve(call, &scaling, TV_OK, 1));
    m->exponent = c->scaling->exponent;
    if (tv_layout_global_rows(m->a.row_layout) == 0)
        return TV_OK;
    TVI_TRY(reserve(call, m, 1));
    TVI_TRY(estimate_spectrum(m, c));
    if (isnormal(c->largest))
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MATRIX,
                    "%s: the Chebyshev preconditioner divides by the largest eigenvalue, but "
                    "its estimate is %g: the matrix is singular or not finite",
                    call, fabs(c->largest));
}

static void apply(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    const chebyshev *c = m->state;
    tv_multivec d = tvi_column_range(c->d, 0, r->columns),
                w = tvi_column_range(c->w, 0, r->columns);
    const double theta = c->largest * (UPPER + LOWER) / 2;
    const double delta = c->largest * (UPPER - LOWER) / 2;
    double rho = delta / theta;
    tvi_add_scaled(c->scaling, run, 1 / theta, r, 0, &d);
    TVI_THEN(run->status, tv_copy(&d, z));
    for (int k = 0; k < PRODUCTS; ++k) {
        const double next = 1 / (2 * theta / delta - rho);
        tvi_residual(&m->a, run, r, z, &w);
        tvi_add_scaled(c->scaling, run, 2 * next / delta, &w, next * rho, &d);
        TVI_THEN(run->status, tv_axpby(tv_real(1), &d, tv_real(1), z));
        rho = next;
    }
}

static void free_state(tv_precond *m)
{
    const chebyshev *c = m->state;
    tv_precond_free(c->scaling);
    tv_multivec_free(c->d);
    tv_multivec_free(c->w);
}

static int traits(const tv_precond *m)
{
    return tvi_matrix_operator(m->matrix).traits;
}

const tvi_precond_ops tvi_chebyshev_ops = {.name = "chebyshev",
                                           .state_bytes = sizeof(chebyshev),
                                           .analyse = analyse,
                                           .update = update,
                                           .reserve = reserve,
                                           .apply = apply,
                                           .free = free_state,
                                           .traits = traits};
