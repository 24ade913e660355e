/* The SUNLinearSolver.
 *
 * SUNDIALS asks for |W (b - A x)| <= tolerance, with weights W that may differ by many orders of
 * magnitude. Scaling the system by them would spoil its symmetry and its preconditioner. So the
 * solver works on A itself, towards the reduction that the weighted norm needs. If that norm then
 * has not fallen far enough, it goes on towards a tighter goal. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "sundials/adapters.h"

#define OF N_VGetMultivec_Tallvec

enum { MOST_ROUNDS = 6 };

/* Every solve gains at least a digit. IDA takes the residual of one without iterations for its
 * answer, which is right only for a residual that has been preconditioned. */
#define LOOSEST_GOAL 0.1
#define TIGHTEST_GOAL (4 * SUN_UNIT_ROUNDOFF)

/* A later round aims this far below what the weighted norm still needs. */
#define MARGIN 0.3

typedef struct content {
    tv_solver *solver;
    tv_matrix *a;
    N_Vector residual;
    N_Vector weights; /* SUNDIALS's, or NULL */
    sunrealtype residual_norm;
    int iterations, flag;
    bool starts_from_zero; /* the next solve does */
} content;

static content *content_of(SUNLinearSolver s)
{
    return s->content;
}

static SUNLinearSolver_Type type_of(SUNLinearSolver s)
{
    (void)s;
    return SUNLINEARSOLVER_MATRIX_ITERATIVE;
}

static SUNLinearSolver_ID identify(SUNLinearSolver s)
{
    (void)s;
    return SUNLINEARSOLVER_CUSTOM;
}

/* The weights of the unknowns have no part in the test. */
static int set_weights(SUNLinearSolver s, N_Vector of_equations, N_Vector of_unknowns)
{
    (void)of_unknowns;
    content_of(s)->weights = of_equations;
    return 0;
}

static int set_zero_guess(SUNLinearSolver s, int is_zero)
{
    content_of(s)->starts_from_zero = is_zero;
    return 0;
}

static tv_status measure(const content *own, N_Vector v, sunrealtype *norm)
{
    tv_comm *comm = tvs_comm_of(own->residual);
    if (!own->weights)
        return tv_global_nrm2(comm, OF(v), norm);
    return tv_global_weighted_nrm2(comm, OF(v), OF(own->weights), NULL, norm);
}

/* Solves towards a relative goal, and measures the residual even if the goal was missed. */
static tv_status run_round(content *own, double goal, N_Vector x, N_Vector b, tv_result *result)
{
    tv_status status = tv_solver_set_tolerance(own->solver, fmax(goal, TIGHTEST_GOAL));
    const tv_status solved = status == TV_OK ? tv_solve(own->solver, OF(b), OF(x)) : status;
    if (solved != TV_OK && solved != TV_ERROR_CONVERGENCE)
        return solved;
    status = tv_solver_result(own->solver, 0, result);
    if (status == TV_OK)
        status = tv_copy(OF(b), OF(own->residual));
    status = tv_comm_agree(tvs_comm_of(own->residual), status);
    if (status == TV_OK)
        status = tv_matrix_apply(tv_real(-1), own->a, OF(x), tv_real(1), OF(own->residual));
    if (status == TV_OK)
        status = measure(own, own->residual, &own->residual_norm);
    return status == TV_OK ? solved : status;
}

static tv_status reach_tolerance(content *own, N_Vector x, N_Vector b, double b_norm,
                                 double tolerance)
{
    double goal = fmin(tolerance / b_norm, LOOSEST_GOAL);
    for (int round = 0; round < MOST_ROUNDS; ++round) {
        tv_result result = {0};
        const tv_status status = run_round(own, goal, x, b, &result);
        own->iterations += (int)result.iterations;
        if (status != TV_OK || own->residual_norm <= tolerance)
            return status;
        goal = MARGIN * result.residual * tolerance / own->residual_norm;
    }
    return tv_fail(TV_ERROR_CONVERGENCE,
                   "SUNLinSolSolve: the weighted residual stays at %g, above the tolerance %g",
                   (double)own->residual_norm, tolerance);
}

/* A positive flag lets the integrator try again, with a new Jacobian or a shorter step. */
static int flag_for(tv_status status, bool has_gained)
{
    switch (status) {
    case TV_OK:
        return 0;
    case TV_ERROR_CONVERGENCE:
        return has_gained ? SUNLS_RES_REDUCED : SUNLS_CONV_FAIL;
    case TV_ERROR_MATRIX:
        return SUNLS_PACKAGE_FAIL_REC;
    default:
        return TVS_SOLVE_FAILED;
    }
}

static int solve(SUNLinearSolver s, SUNMatrix a, N_Vector x, N_Vector b, sunrealtype tolerance)
{
    content *own = content_of(s);
    own->iterations = 0;
    own->residual_norm = NAN;
    sunrealtype b_norm = 0;
    tv_status status =
        SUNMatGetMatrix_Tallvec(a) == own->a
            ? measure(own, b, &b_norm)
            : tv_fail(TV_ERROR_ARGUMENT, "SUNLinSolSolve: this solver was made for another matrix");
    if (status == TV_OK && own->starts_from_zero && OF(x) != OF(b))
        (void)tv_fill(tv_real(0), OF(x)); /* if this fails, so does the solve, on all ranks */
    own->starts_from_zero = false;
    if (status == TV_OK)
        status = reach_tolerance(own, x, b, b_norm, tolerance);
    own->flag = flag_for(status, own->residual_norm < b_norm);
    return own->flag;
}

static int iterations_of(SUNLinearSolver s)
{
    return content_of(s)->iterations;
}

static sunrealtype residual_norm_of(SUNLinearSolver s)
{
    return content_of(s)->residual_norm;
}

static N_Vector residual_of(SUNLinearSolver s)
{
    return content_of(s)->residual;
}

static sunindextype flag_of(SUNLinearSolver s)
{
    return content_of(s)->flag;
}

static int destroy(SUNLinearSolver s)
{
    if (!s)
        return 0;
    content *own = content_of(s);
    tv_solver_free(own->solver);
    N_VDestroy(own->residual);
    free(own);
    SUNLinSolFreeEmpty(s);
    return 0;
}

/* This rank's part of SUNLinSol_Tallvec, which leaves it without its solver. */
static tv_status make_locally(SUNLinearSolver *made, N_Vector y, tv_matrix *a,
                              SUNContext suncontext)
{
    if (!OF(y) || !a || !suncontext)
        return tv_fail(TV_ERROR_ARGUMENT, "SUNLinSol_Tallvec: %s",
                       !OF(y) ? "y is not from N_VMake_Tallvec"
                       : !a   ? "a is not from SUNMatrix_Tallvec"
                              : "suncontext is NULL");
    const int64_t rows = tv_layout_local_rows(tv_matrix_layout(a));
    if (tv_multivec_rows(OF(y)) != rows)
        return tv_fail(TV_ERROR_ARGUMENT,
                       "SUNLinSol_Tallvec: y has %" PRId64 " rows on this rank, but a has %" PRId64,
                       tv_multivec_rows(OF(y)), rows);
    SUNLinearSolver s = SUNLinSolNewEmpty(suncontext);
    content *own = calloc(1, sizeof *own);
    if (!s || !own) {
        SUNLinSolFreeEmpty(s);
        free(own);
        return tv_fail(TV_ERROR_MEMORY, "SUNLinSol_Tallvec: no memory for a SUNLinearSolver");
    }
    *own = (content){.a = a, .residual = N_VClone(y)};
    s->content = own;
    s->ops->gettype = type_of;
    s->ops->getid = identify;
    s->ops->setscalingvectors = set_weights;
    s->ops->setzeroguess = set_zero_guess;
    s->ops->solve = solve;
    s->ops->numiters = iterations_of;
    s->ops->resnorm = residual_norm_of;
    s->ops->resid = residual_of;
    s->ops->lastflag = flag_of;
    s->ops->free = destroy;
    *made = s;
    return own->residual ? TV_OK : TV_ERROR_MEMORY;
}

SUNLinearSolver SUNLinSol_Tallvec(N_Vector y, SUNMatrix a, tv_method method,
                                  tv_preconditioner preconditioner, SUNContext suncontext)
{
    SUNLinearSolver s = NULL;
    tv_matrix *matrix = SUNMatGetMatrix_Tallvec(a);
    tv_status status = tv_comm_agree(tv_layout_comm(tv_matrix_layout(matrix)),
                                     make_locally(&s, y, matrix, suncontext));
    if (status == TV_OK && s)
        status = tv_solver_create(&content_of(s)->solver, matrix, method, preconditioner);
    if (status == TV_OK)
        return s;
    (void)destroy(s);
    return NULL;
}

tv_solver *SUNLinSolGetSolver_Tallvec(SUNLinearSolver linear_solver)
{
    const bool is_ours = linear_solver && linear_solver->ops->getid == identify;
    return is_ours ? content_of(linear_solver)->solver : NULL;
}
