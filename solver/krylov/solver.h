/* The solver object, and what a Krylov method supplies.
 *
 * A solve is a sequence of runs. A method only runs from a recomputed residual to a goal by its own
 * estimate, or to where it must restart. judge.h alone decides whether a column has converged. */
#ifndef SOLVER_KRYLOV_SOLVER_H
#define SOLVER_KRYLOV_SOLVER_H

#include <tallvec/krylov.h>

#include "solver/krylov/progress.h"
#include "solver/krylov/row_weights.h"

typedef struct tvi_method {
    const char *name;
    /* Makes solver->work for the columns of solver->r, and sets solver->spare. Not collective. */
    tv_status (*prepare)(tv_solver *solver);
    void (*free_work)(void *work); /* also work that is half made, but never NULL */
    /* Given r = b - A x, iterates on each active column to its goal or its last iteration, or until
     * it must restart; or sets its outcome, if it fails. All ranks call it. A failure that is one
     * rank's alone is in its result, or in solver->run.status. */
    tv_status (*run)(tv_solver *solver, tv_multivec *x);
    /* Refuses what this method alone cannot do. May be NULL. Not collective. */
    tv_status (*check)(const char *call, const tv_solver *solver, int64_t columns);

    /* A method that needs a Hermitian matrix minimises the error's energy, and not the residual. */
    bool needs_hermitian;
    bool minimises_residual;
    bool is_flexible;     /* it treats every preconditioner as one that varies */
    bool couples_columns; /* they share their directions */
    /* What to say if it breaks down, or if its restarts gain nothing: a cause and a remedy. */
    const char *on_breakdown, *on_stagnation;
} tvi_method;

/* Each method's public constant, and its tvi_method. */
#define TVI_METHOD_LIST(X)                                                                         \
    X(TV_METHOD_CG, tvi_cg_method)                                                                 \
    X(TV_METHOD_BICGSTAB, tvi_bicgstab_method)                                                     \
    X(TV_METHOD_GMRES, tvi_gmres_method)                                                           \
    X(TV_METHOD_BLOCK_CG, tvi_block_cg_method)                                                     \
    X(TV_METHOD_MINRES, tvi_minres_method)                                                         \
    X(TV_METHOD_FGMRES, tvi_fgmres_method)                                                         \
    X(TV_METHOD_AUTO, tvi_auto_method)

#define TVI_DECLARE_METHOD(constant, method) extern const tvi_method method;
TVI_METHOD_LIST(TVI_DECLARE_METHOD)

const tvi_method *tvi_method_of(tv_method method);

/* When an attempt is too slow: once a column has taken `grace` iterations, and `pace` more for each
 * halving of its residual; or `most` in all. With zeros it never is. */
typedef struct tvi_patience {
    int64_t grace, pace, most;
} tvi_patience;

typedef struct tvi_choice tvi_choice;

/* What the work space depends on. */
typedef struct tvi_work_shape {
    int64_t columns, restart;
    bool reproducible;
    bool preconditioned; /* in any run */
    bool by_scaling;
    bool flexible;
    bool recordable; /* A and M never need the host */
} tvi_work_shape;

typedef struct tvi_null_space tvi_null_space;

struct tv_solver {
    tvi_holds holds;
    const tvi_method *method;
    tv_matrix *matrix;
    tv_precond *own_precond, *precond;
    tvi_null_space *null_space; /* NULL if there is none */
    bool null_space_is_lent;    /* by the automatic choice, and not the caller's */
    tvi_choice *choice;         /* NULL unless the method or the own preconditioner is automatic */

    double tolerance, absolute_tolerance;
    int64_t max_iterations, restart;
    tv_monitor *monitor;
    void *monitor_data;

    /* Of the latest solve that had any. */
    tv_result *results;
    int64_t result_count, result_capacity;
    bool has_results;

    double pace; /* iterations to halve a residual, with the preconditioner new; 0 if unknown */

    /* The rest is set by tvi_solver_prepare. */
    tvi_run run;
    tvi_linop a, m;
    tvi_row_weights rows;
    double asymmetry; /* of A; negative until it is measured */
    int64_t epoch;    /* changes whenever recorded products with A or M become stale */

    tvi_work_shape shape;
    tv_multivec *r, *first_guess;
    tv_multivec *z;    /* for M r, if the method has made it */
    tv_multivec spare; /* a work vector of the method's, which is free between its runs */
    tvi_progress *progress;
    void *work;

    /* Of the solve in progress. */
    const tv_multivec *b;
    tvi_run_kind run_kind;
    bool is_inner; /* it is another solver's preconditioner */
    bool is_silent;
    bool is_trial, has_resumed; /* see reuse.h */
    tvi_patience patience;
};

/* Makes the work space, and brings it up to date, after local work that gave `status`. Collective.
 */
tv_status tvi_solver_prepare(const char *call, tv_solver *solver, tv_status status,
                             int64_t columns);
void tvi_solver_free_work_space(tv_solver *solver);

/* The part of tvi_solver_prepare that is for one method and preconditioner. */
tv_status tvi_set_up(const char *call, tv_solver *solver, int64_t columns);

/* The part of that which brings A and M up to date. */
tv_status tvi_refresh_operators(const char *call, tv_solver *solver, int64_t columns);

/* Makes room for the results of that many columns, and keeps those that there are. */
tv_status tvi_solver_reserve_results(tv_solver *solver, int64_t columns);

/* Whether A or M may be another map in each solve, as a function of the caller's may. */
static inline bool tvi_has_unversioned_operator(const tv_solver *solver)
{
    return solver->a.version == TVI_UNVERSIONED || solver->m.version == TVI_UNVERSIONED;
}

/* Whether the solver is to take a fixed number of steps. */
static inline bool tvi_has_no_tolerance(const tv_solver *solver)
{
    return solver->tolerance == 0 && solver->absolute_tolerance == 0;
}

/* Runs the method from x until each column has its outcome, or is at its last_iteration. */
tv_status tvi_iterate_columns(tv_solver *solver, const tv_multivec *b, tv_multivec *x);

/* The rest of tv_solve with the method and the preconditioner that are set up. If it `resumes`, the
 * counts run on from the solver's results. */
tv_status tvi_attempt_solve(const char *call, tv_solver *solver, const tv_multivec *b,
                            tv_multivec *x, bool resumes);

/* A solve as a preconditioner, from zero, on a solver that is prepared. */
tv_status tvi_solve_inner(tv_solver *solver, const tv_multivec *b, tv_multivec *x);

/* Takes each column that has failed back to the best x that it has passed, if that is much better.
 * Without `may_iterate`, only the first guess is within reach. */
tv_status tvi_recover(tv_solver *solver, const tv_multivec *b, tv_multivec *x, bool may_iterate);

/* Whether m is this solver as a preconditioner, or a solver whose preconditioner is. */
bool tvi_precond_runs_solver(const tv_precond *m, const tv_solver *solver);

/* TV_ERROR_CONVERGENCE with the message for a column that has failed. Collective. */
tv_status tvi_solver_explain(tv_solver *solver, int64_t column);

/* Sets the error to the opening of such a message, from the column's result, and then `cause`. */
void tvi_state_failure(const tv_solver *solver, int64_t column, double tolerance, const char *verb,
                       const char *cause);

/* Parts of such messages: a verb for an outcome, and the cause of a residual at the rounding. */
const char *tvi_what_happened(tv_outcome outcome);
const char *tvi_precision_cause(const tv_solver *solver);

/* Whether A is far from Hermitian. The first call for its values is collective, as a step. */
bool tvi_is_asymmetric(tv_solver *solver, double threshold);

#endif
