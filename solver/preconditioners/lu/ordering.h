/* The order in which the columns are eliminated, and what complete factors cost in that order. */
#ifndef SOLVER_PRECONDITIONERS_LU_ORDERING_H
#define SOLVER_PRECONDITIONERS_LU_ORDERING_H

#include <slu_ddefs.h>

#include "solver/preconditioners/lu/matrix.h"

/* Of each of the two factors, and of making both. Infinite, if counting was given up. */
typedef struct tvi_lu_cost {
    double entries, flops;
} tvi_lu_cost;

typedef struct tvi_lu_ordering {
    bool pivots_on_diagonal; /* unless that is tiny */
    tvi_lu_cost bound;
} tvi_lu_ordering;

/* Writes the place of each column, and counts the fill as far as `limit`. It may scale rows of a,
 * and past the limit it may drop entries. `view` is SuperLU's view of a->by_columns. */
tv_status tvi_lu_order(tvi_lu_matrix *a, SuperMatrix *view, tvi_lu_cost limit, int *places,
                       tvi_lu_ordering *ordering);

#endif
