/* The sizes of a matrix's rows, by which a solve sees past a few heavy ones. S holds their 1-norms,
 * and 1 for a row that is empty.
 *
 * Where the unknowns have mixed units, as in D A D, a row's norm tells more of its neighbours than
 * of itself, and 1 / S hides some rows in its turn. The root of the diagonal undoes such a D. */
#ifndef SOLVER_KRYLOV_ROW_WEIGHTS_H
#define SOLVER_KRYLOV_ROW_WEIGHTS_H

#include "solver/preconditioners/preconditioner.h"

/* The second test of convergence allows this many times the tolerance. So where no row is more
 * times another, the rows are even: the first test implies the second. */
enum { TVI_WEIGHTED_ALLOWANCE = 100 };

/* All zeros for an operator, which has no rows to measure. */
typedef struct tvi_row_weights {
    int64_t version; /* of the matrix */
    bool reproducible;
    double norm;   /* |S| */
    double spread; /* the largest of S over the least */
    /* The scaling W: NULL if the rows are even, and else 1 / S. With mixed units it is
     * 1 / sqrt |diagonal|, and 1 / S is in `inverse_norms`. */
    tv_precond *weights, *inverse_norms;
} tvi_row_weights;

/* The step that sets one column to S, and another to ones. */
void tvi_take_row_norms(const tvi_linop *a, tvi_run *run, tv_multivec *ones, tv_multivec *norms);

/* Whether `a` has rows, and they have not been weighed with these values. */
bool tvi_needs_row_weights(const tvi_row_weights *rows, tv_matrix *a);

/* Fills in `rows`, given S in `norms`. Overwrites `scratch`, which is one column. Collective. */
tv_status tvi_weigh_rows(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                         const tv_multivec *norms, tv_multivec *scratch);

void tvi_free_row_weights(tvi_row_weights *rows);

/* The step y = |A| |x|. */
void tvi_multiply_moduli(const tvi_linop *a, tvi_run *run, const tv_multivec *x, tv_multivec *y);

#endif
