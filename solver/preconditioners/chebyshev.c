/* The Chebyshev preconditioner: M r is what a few steps of Chebyshev's iteration (Saad, Iterative
 * Methods for Sparse Linear Systems) make of A z = r from z = 0, themselves preconditioned by the
 * scaling D. They damp the eigenvalues of D A between theta - delta and theta + delta.
 *
 *     z = d = D r / theta,  rho = delta / theta
 *     repeat
 *         next = 1 / (2 theta / delta - rho)
 *         d = next rho d + 2 next / delta D (r - A z),   z = z + d,   rho = next */
#include "solver/krylov/steps.h"
#include "solver/preconditioners/preconditioner.h"

/* With an even number of products, M is definite wherever A is, even if the estimate of the
 * spectrum falls short. */
enum { PRODUCTS = 4, POWER_STEPS = 20, SEED = 1 };

/* The interval, in multiples of that estimate. The method sees to the eigenvalues below it. */
static const double UPPER = 1.1, LOWER = 1.1 / 30;

tv_status tvi_chebyshev_create(tv_solver *solver)
{
    TVI_TRY(tvi_work_vector(solver, &solver->chebyshev.d));
    return tvi_work_vector(solver, &solver->chebyshev.w);
}

void tvi_chebyshev_free(tv_solver *solver)
{
    tv_multivec_free(solver->chebyshev.d);
    tv_multivec_free(solver->chebyshev.w);
    solver->chebyshev.d = solver->chebyshev.w = NULL;
}

/* y = alpha D x + beta y */
static void add_scaled(tv_solver *solver, double alpha, const tv_multivec *x, double beta,
                       tv_multivec *y)
{
    const tv_multivec *diagonal = solver->scaling.diagonal;
    TVI_STEP(solver, diagonal ? tv_multiply_add(tv_real(alpha), diagonal, x, tv_real(beta), y)
                              : tv_axpby(tv_real(alpha), x, tv_real(beta), y));
}

void tvi_chebyshev_apply(tv_solver *solver, const tv_multivec *r, tv_multivec *z)
{
    tv_multivec d = tvi_column_range(solver->chebyshev.d, 0, r->columns);
    tv_multivec w = tvi_column_range(solver->chebyshev.w, 0, r->columns);
    const double theta = solver->chebyshev.largest * (UPPER + LOWER) / 2;
    const double delta = solver->chebyshev.largest * (UPPER - LOWER) / 2;
    double rho = delta / theta;
    add_scaled(solver, 1 / theta, r, 0, &d);
    TVI_STEP(solver, tv_copy(&d, z));
    for (int k = 0; k < PRODUCTS; ++k) {
        const double next = 1 / (2 * theta / delta - rho);
        tvi_multiply(solver, z, &w);
        TVI_STEP(solver, tv_axpby(tv_real(1), r, tv_real(-1), &w));
        add_scaled(solver, 2 * next / delta, &w, next * rho, &d);
        TVI_STEP(solver, tv_axpby(tv_real(1), &d, tv_real(1), z));
        rho = next;
    }
}

/* The eigenvalue of D A that is farthest from zero, by the power method. It starts from the same
 * vector on any number of ranks. */
static tv_status estimate_spectrum(tv_solver *solver, double *largest)
{
    tv_multivec v = tvi_column_range(solver->chebyshev.d, 0, 1);
    tv_multivec w = tvi_column_range(solver->chebyshev.w, 0, 1);
    TVI_STEP(solver, tv_fill_random(SEED, tv_layout_first_row(solver->a->layout), &w));
    TVI_TRY(tvi_global_norms(solver, 0, &w));
    double norm = tvi_norm_at(solver, 0);
    for (int k = 0; k < POWER_STEPS && isnormal(norm); ++k) {
        TVI_STEP(solver, tv_axpby(tv_real(1 / norm), &w, tv_real(0), &v));
        tvi_multiply(solver, &v, &w);
        add_scaled(solver, 1, &w, 0, &w);
        TVI_TRY(tvi_global_norms(solver, 0, &w));
        norm = tvi_norm_at(solver, 0);
    }
    TVI_TRY(tvi_global_dots(solver, 1, &(tvi_pair){&v, &w}));
    *largest = copysign(norm, creal(tvi_dot_at(solver, 0)));
    return TV_OK;
}

tv_status tvi_chebyshev_refresh(const char *call, tv_solver *solver)
{
    const tv_matrix *a = solver->a;
    const bool up_to_date = !a->callback.apply && solver->chebyshev.version == a->version;
    if (up_to_date || solver->r->columns == 0 || tv_layout_global_rows(a->layout) == 0)
        return TV_OK;
    TVI_TRY(estimate_spectrum(solver, &solver->chebyshev.largest));
    if (!isnormal(solver->chebyshev.largest))
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: the Chebyshev preconditioner divides by the largest eigenvalue, but "
                        "its estimate is %g: the matrix is singular or not finite",
                        call, fabs(solver->chebyshev.largest));
    solver->chebyshev.version = a->version;
    return TV_OK;
}
