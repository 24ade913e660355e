/* CG's scalars, on the device and in a copy on the host. Where the solver queues ahead, the kernels
 * compute them, and the copy is fetched now and then. Otherwise the host does, from each global
 * sum. */
#ifndef SOLVER_KRYLOV_CG_SCALARS_H
#define SOLVER_KRYLOV_CG_SCALARS_H

#include "solver/krylov/steps.h"
#include "spgpu/formulas/cg.h"

#define TVI_CG_FAILURE                                                                             \
    "the matrix is probably singular or indefinite; if it is not singular, use GMRES"

typedef struct tvi_cg_scalars {
    tv_solver *solver;
    tvi_storage *device, *pinned;
    tvk_cg_column *host; /* in `pinned` */
} tvi_cg_scalars;

/* That of tvk_cg_column. A fixed number of steps is taken whatever the matrix. */
static inline double tvi_cg_resolution(const tv_solver *solver)
{
    return tvi_has_no_tolerance(solver) ? 0 : 4 * tvk_epsilon(solver->a.type);
}

/* All columns are stopped. The caller frees the scalars, also on failure. */
tv_status tvi_cg_scalars_create(tvi_cg_scalars *scalars, tv_solver *solver);
void tvi_cg_scalars_free(tvi_cg_scalars *scalars);

/* Starts the solver's active columns. */
tv_status tvi_cg_start(tvi_cg_scalars *scalars, const tv_multivec *x);

/* Unless the solver queues ahead, these sum over the ranks: the columns' `dot`; and the sums that
 * end an iteration, which they then end. Each is one global reduction. */
tv_status tvi_cg_merge_dot(tvi_cg_scalars *scalars);
tv_status tvi_cg_merge_direction(tvi_cg_scalars *scalars);

/* On a rank without rows, takes the step that the residual's pass takes on the others. */
void tvi_cg_step_without_rows(tvi_cg_scalars *scalars);

/* Brings the copy up to date. Waits. */
tv_status tvi_cg_download(tvi_cg_scalars *scalars);

/* Counts the iterations that are new in the copy, and stops the columns that the solver gives up.
 */
void tvi_cg_report(tvi_cg_scalars *scalars);

/* The most that any column may still need, by the copy. */
int64_t tvi_cg_iterations_left(const tvi_cg_scalars *scalars);

/* How many to queue before the next look, if those past a column's last are not free. `done` are
 * those of this run so far. */
int64_t tvi_cg_iterations_to_risk(const tvi_cg_scalars *scalars, int64_t done);

#endif
