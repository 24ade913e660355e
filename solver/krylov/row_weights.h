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

/* Measures the rows, unless that has been done for these values. `ones` and `sums` are one column
 * each, and are overwritten. Collective. */
tv_status tvi_measure_rows(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                           tv_multivec *ones, tv_multivec *sums);

void tvi_free_row_weights(tvi_row_weights *rows);

/* The step y = |A| |x|. */
void tvi_multiply_moduli(const tvi_linop *a, tvi_run *run, const tv_multivec *x, tv_multivec *y);

#endif
