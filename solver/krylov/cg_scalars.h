/* CG's scalars, on the device and in a copy on the host. On one rank the kernels compute them, and
 * the copy is fetched now and then. Across ranks, or with a function of the caller's, the host
 * does, from each global sum. */
#ifndef SOLVER_KRYLOV_CG_SCALARS_H
#define SOLVER_KRYLOV_CG_SCALARS_H

#include "solver/krylov/steps.h"
#include "spgpu/formulas/cg.h"

typedef struct tvi_cg_scalars {
    tv_solver *solver;
    bool alone; /* the device needs no help from the host */
    tvi_storage *device;
    tvk_cg_column *host; /* pinned */
} tvi_cg_scalars;

/* All columns are stopped. The caller frees the scalars, also on failure. */
tv_status tvi_cg_scalars_create(tvi_cg_scalars *scalars, tv_solver *solver);
void tvi_cg_scalars_free(tvi_cg_scalars *scalars);

/* Starts the solver's active columns. */
tv_status tvi_cg_start(tvi_cg_scalars *scalars, const tv_multivec *x);

/* Follows a pass: completes its sums and takes the step, as in steps.h, unless the pass has. That
 * is one global reduction. */
tv_status tvi_cg_complete_step(tvi_cg_scalars *scalars, tvk_cg_step step);

/* Brings the copy up to date. Waits. */
tv_status tvi_cg_download(tvi_cg_scalars *scalars);

/* Passes what is new in the copy on to the solver's progress and monitor. */
void tvi_cg_report(const tvi_cg_scalars *scalars);

/* The most that any column may still need, by the copy. */
int64_t tvi_cg_iterations_left(const tvi_cg_scalars *scalars);

/* How many to queue before the next look, if those past a column's last are not free. `done` are
 * those of this run so far. */
int64_t tvi_cg_iterations_to_risk(const tvi_cg_scalars *scalars, int64_t done);

#endif
