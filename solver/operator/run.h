/* What the steps of any iteration share: the device, the ranks, one status, and room for scalars.
 * Each step serves all columns at once, and its scalars have the same bits on all ranks.
 *
 * A step that is local is a TVI_THEN on run->status, and so is skipped after a failure. The next
 * step that returns a status is a global reduction, which tells all ranks. */
#ifndef SOLVER_OPERATOR_RUN_H
#define SOLVER_OPERATOR_RUN_H

#include "cuda/dense/scalars.h"
#include "cuda/runtime/checks.h"
#include "solver/comm/collective.h"

/* Coefficients per column, on their way to the device. */
enum { TVI_COEF_SLOTS = 8 };
typedef struct tvi_coefs {
    tvi_storage *pinned;
    tv_multivec *device, rows[TVI_COEF_SLOTS];
    int latest;
} tvi_coefs;

typedef struct tvi_run {
    tv_context *context;
    tv_comm *comm;
    tv_status status;
    bool asks_to_stop; /* this rank does */
    bool stopped;      /* any rank did, as of the latest reduction */

    /* Set by tvi_run_reserve. */
    tv_type type;
    int64_t columns;
    tvi_partials dots, norms;
    tvi_coefs coefs;
} tvi_run;

/* Makes room for the scalars of that many columns, in the context's present mode. Collective. */
tv_status tvi_run_reserve(tvi_run *run, tv_type type, int64_t columns, int64_t dots_per_column);
void tvi_run_free(tvi_run *run);

/* The coefficient that is `field` of each column's element in `array`. It stays valid for
 * TVI_COEF_SLOTS - 1 more of them, and no more may be made between two reductions. */
#define TVI_COEF(run, array, field) tvi_coef(run, &(array)->field, sizeof *(array))
tv_coef tvi_coef(tvi_run *run, const double complex *first, size_t stride_bytes);

/* Replaces partials by their merge over the ranks. */
tv_status tvi_merge(tvi_run *run, tvi_partials partials);

/* Up to TVK_MAX_PAIRS dots in one pass. That of pair i in column j is dot i + count j. */
typedef struct tvi_pair {
    const tv_multivec *x, *y;
} tvi_pair;
tv_status tvi_global_dots(tvi_run *run, int count, const tvi_pair *pairs);

/* Merges the first `dots` of run->dots, and takes the norms of x's columns, in one message. */
tv_status tvi_global_norms(tvi_run *run, int64_t dots, const tv_multivec *x);

/* The values of the latest reductions. */
double complex tvi_dot_at(const tvi_run *run, int64_t index);
double tvi_norm_at(const tvi_run *run, int64_t index);

/* The largest modulus in a column, or NaN. It needs no room. */
tv_status tvi_global_amax(tvi_run *run, const tv_multivec *x, double *largest);

#endif
