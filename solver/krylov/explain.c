/* The message of a solve that has failed. */
#include <math.h>
#include <stdio.h>

#include "solver/krylov/steps.h"

/* (u, A v), and the bound |u| |A v| on it. */
typedef struct form {
    double complex value;
    double bound;
} form;

static tv_status evaluate_form(tv_solver *solver, const tv_multivec *u, const tv_multivec *v,
                               form *result)
{
    tv_multivec product = tvi_column_range(solver->r, 0, 1);
    tvi_multiply(solver, v, &product);
    TVI_TRY(tvi_global_dots(solver, 1, &(tvi_pair){u, &product}));
    result->value = tvi_dot_at(solver, 0);
    TVI_TRY(tvi_global_norms(solver, 0, u));
    result->bound = tvi_norm_at(solver, 0);
    TVI_TRY(tvi_global_norms(solver, 0, &product));
    result->bound *= tvi_norm_at(solver, 0);
    return TV_OK;
}

/* For a Hermitian matrix, (b, A x) is the conjugate of (x, A b). If they differ by far more than
 * rounding, it is not; the test needs no transpose, and no vectors but those at hand. */
static tv_status find_asymmetry(tv_solver *solver, const tv_multivec *b, const tv_multivec *x,
                                int64_t column, bool *found)
{
    const tv_multivec u = tvi_column_range(b, column, 1);
    const tv_multivec v = tvi_column_range(x, column, 1);
    form forth, back;
    TVI_TRY(evaluate_form(solver, &u, &v, &forth));
    TVI_TRY(evaluate_form(solver, &v, &u, &back));
    const double gap = tvi_modulus(forth.value - conj(back.value));
    *found = gap > sqrt(tvk_epsilon(b->type)) * (forth.bound + back.bound);
    return TV_OK;
}

static const char *what_happened(tv_outcome outcome)
{
    switch (outcome) {
    case TV_OUTCOME_STAGNATED:
        return "stagnated";
    case TV_OUTCOME_BREAKDOWN:
        return "broke down";
    case TV_OUTCOME_NOT_FINITE:
        return "met NaN or Inf";
    default:
        return "reached the maximum of iterations";
    }
}

static const char *likely_cause(const tv_solver *solver, const tvi_progress *column,
                                bool asymmetric)
{
    if (!isfinite(column->b_norm))
        return "the right-hand side is not finite";
    if (!isfinite(column->r_norm) && column->result.iterations == 0)
        return "the matrix or the first guess is not finite, or their product overflows";
    if (asymmetric)
        return tvk_is_complex(solver->r->type)
                   ? "the matrix is not Hermitian, as this method needs"
                   : "the matrix is not symmetric, as this method needs";
    if (column->indefinite && solver->callback.apply)
        return "the matrix or the preconditioner is indefinite or singular, and this method needs "
               "definite ones";
    if (column->indefinite)
        return "the matrix is indefinite or singular, and this method needs a definite one";
    switch (column->result.outcome) {
    case TV_OUTCOME_STAGNATED:
        if (tvi_has_drifted(column))
            return "the tolerance is beyond what this precision can reach for this matrix";
        return solver->method == &tvi_gmres_method
                   ? "its cycles gain nothing, so the matrix is singular or needs a longer restart "
                     "or a better preconditioner"
                   : "its restarts gain nothing, so the matrix is singular or needs GMRES";
    case TV_OUTCOME_BREAKDOWN:
        if (solver->method == &tvi_bicgstab_method)
            return "the residual is orthogonal to its product with the matrix, which GMRES can "
                   "get past unless the matrix is singular";
        return solver->method->needs_hermitian ? "the matrix is probably singular or indefinite"
                                               : "the matrix or the preconditioner is singular";
    case TV_OUTCOME_NOT_FINITE:
        return solver->callback.apply || solver->a->callback.apply
                   ? "the caller's function gives them, or the iterates overflow"
                   : "the iterates overflow, so the matrix may be singular";
    default:
        return solver->tolerance == 0 ? "the tolerance is 0"
                                      : "more iterations or a better preconditioner may help";
    }
}

tv_status tvi_solver_explain(tv_solver *solver, const tv_multivec *b, const tv_multivec *x,
                             int64_t column)
{
    const tvi_progress *failed = &solver->progress[column];
    const tv_result result = failed->result;
    const bool as_asked = solver->tolerance == 0 && result.outcome == TV_OUTCOME_MAX_ITERATIONS;
    bool asymmetric = false;
    if (solver->method->needs_hermitian && !as_asked)
        TVI_TRY(find_asymmetry(solver, b, x, column, &asymmetric));

    char which[80] = "the solve";
    if (b->columns > 1)
        (void)snprintf(which, sizeof which, "right-hand side %" PRId64 " of %" PRId64, column + 1,
                       b->columns);
    return TVI_FAIL(TV_ERROR_CONVERGENCE,
                    "tv_solve: %s %s, at iteration %" PRId64 " with a relative residual of %.3g "
                    "(tolerance %.3g): %s",
                    which, what_happened(result.outcome), result.iterations, result.residual,
                    solver->tolerance, likely_cause(solver, failed, asymmetric));
}
