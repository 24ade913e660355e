/* A column for each row, such that the product of the chosen entries' moduli is largest. */
#ifndef SOLVER_PRECONDITIONERS_LU_MATCHING_H
#define SOLVER_PRECONDITIONERS_LU_MATCHING_H

#include "solver/preconditioners/lu/matrix.h"

/* Writes the row of each column of a->by_rows, whose entries are not zero. Rows that find no entry
 * get the columns that are left. *is_singular tells whether the pattern is to blame for that; the
 * search also gives up if it takes far longer than is usual. */
tv_status tvi_lu_match(const tvi_lu_matrix *a, int *row_of_column, bool *is_singular);

#endif
