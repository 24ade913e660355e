/* The solver object, and what a Krylov method supplies. Statuses are carried as in collective.h.
 *
 * tv_solve alone judges a column, by its recomputed residual. A method only runs from there to a
 * goal by its own estimate, or to where it must restart, and is then run again if need be. */
#ifndef SOLVER_KRYLOV_SOLVER_H
#define SOLVER_KRYLOV_SOLVER_H

#include <complex.h>
#include <tallvec/krylov.h>

#include "solver/distributed/matrix.h"

/* The state of one right-hand side, the same on all ranks. */
typedef struct tvi_progress {
    tv_result result; /* while it is active, the outcome is what to say if it may not go on */
    bool active;
    bool indefinite; /* the method has seen that the matrix is */
    bool flattered;  /* an estimate has reached the goal when the residual had not */
    double b_norm, r_norm, goal;
    double estimate; /* the method's latest, of r_norm */
    double best_r_norm;
    int vain_runs; /* in a row, that did not improve on it */

    /* For steps.h. */
    double unit;
    double complex factor;
} tvi_progress;

typedef struct tvi_method {
    /* Makes solver->work for the columns of solver->r. Not collective. */
    tv_status (*prepare)(tv_solver *solver);
    void (*free_work)(void *work); /* also work that is half made, but never NULL */
    /* Given r = b - A x, iterates on each active column until its residual is at its goal, its
     * iterations are used up or it must restart; or sets its outcome, if it fails. All ranks call
     * it. A failure that is one rank's alone is in its result, or in solver->status. */
    tv_status (*run)(tv_solver *solver, tv_multivec *x);
    /* The most dots that one of its global reductions has for a column. */
    int64_t (*dots_per_column)(const tv_solver *solver);
    bool needs_hermitian;
    bool moves_x; /* in each iteration, and so without seeing whether it stays finite */
} tvi_method;

extern const tvi_method tvi_cg_method, tvi_bicgstab_method, tvi_gmres_method, tvi_block_cg_method;

/* The inverse of the matrix's diagonal, and a binary exponent in the middle of its entries'. */
typedef struct tvi_scaling {
    tv_multivec *diagonal; /* NULL for the identity */
    int exponent;
    int64_t version; /* of the matrix */
} tvi_scaling;

typedef struct tvi_chebyshev {
    tv_multivec *d, *w;
    double largest; /* eigenvalue */
    int64_t version;
} tvi_chebyshev;

/* Coefficients per column, on their way to the device. */
enum { TVI_COEF_SLOTS = 8 };
typedef struct tvi_coefs {
    void *pinned;
    tv_multivec *device, rows[TVI_COEF_SLOTS];
    int latest;
} tvi_coefs;

/* The settings that shape the work space. */
typedef struct tvi_work_settings {
    int64_t restart;
    bool reproducible, calls_back;
} tvi_work_settings;

struct tv_solver {
    tv_matrix *a;
    tv_context *context;
    tv_comm *comm;
    const tvi_method *method;

    tv_preconditioner preconditioner;
    tvi_callback callback; /* takes its place, if set */
    tvi_scaling scaling;
    tvi_chebyshev chebyshev;

    double tolerance;
    int64_t max_iterations, restart;
    tv_monitor *monitor;
    void *monitor_data;

    /* All NULL until prepared. */
    tv_multivec *r;
    tv_multivec *z; /* for M r, where that is a step of its own */
    tvi_progress *progress;
    tvi_partials dots, norms; /* for any global reduction */
    tv_multivec *old_x;       /* for a method that moves x itself: where its latest run began */
    tvi_coefs coefs;
    void *work;
    tvi_work_settings work_for;
    bool has_results;
    tv_status status; /* see steps.h */
};

/* tv_solver_prepare, after local work that gave `status`. */
tv_status tvi_solver_prepare(const char *call, tv_solver *solver, tv_status status,
                             int64_t columns);
void tvi_solver_free_work_space(tv_solver *solver);

/* Notes an estimate of the absolute residual, and tells the monitor. */
void tvi_solver_report(const tv_solver *solver, int64_t column, int64_t iteration, double r_norm);

/* TV_ERROR_CONVERGENCE with the message for a column that has failed. Collective. */
tv_status tvi_solver_explain(tv_solver *solver, const tv_multivec *b, const tv_multivec *x,
                             int64_t column);

/* Whether the latest run thought more of a column than its residual bears out. Otherwise the run
 * was cut short, by a restart. */
bool tvi_has_drifted(const tvi_progress *column);

#endif
