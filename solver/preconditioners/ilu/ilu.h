/* Incomplete LU factorisation without fill, of each rank's diagonal block in a multicolour order:
 *
 *     A = D (I + L) (I + U), wherever A has an entry, and on the diagonal
 *
 * D holds the pivots. L and U are strictly triangular, and each of their rows has been divided by
 * its pivot. The rows of one colour are not coupled, so they are factored, and solved for, at once.
 * For a Hermitian matrix this is the incomplete Cholesky factorisation. */
#ifndef SOLVER_PRECONDITIONERS_ILU_ILU_H
#define SOLVER_PRECONDITIONERS_ILU_ILU_H

#include "solver/preconditioners/level_matrix.h"
#include "solver/preconditioners/preconditioner.h"

/* The positions of a colour's rows. `first` is a multiple of TVK_LEVEL_LANES, so that each colour
 * has slices of its own. */
typedef struct tvi_colour {
    int64_t first, rows;
} tvi_colour;

typedef struct tvi_ilu_order {
    tvi_storage *positions; /* an int32_t for each row; NULL until the order is found */
    int64_t length;         /* of all positions, with the unused ones between the colours */
    tvi_colour *colours;    /* none is empty */
    int64_t colour_count;
} tvi_ilu_order;

/* The state of the preconditioner. D^-1 is its `scaling`. */
typedef struct tvi_ilu {
    tvi_ilu_order order;
    tvi_level_matrix lower, upper;
    double shift;      /* what the diagonal needed, as a share of the rows' scales */
    tv_multivec *work; /* has a row for each position */
} tvi_ilu;

/* Fills in an empty order, or leaves it empty if the set-up fails. */
void tvi_ilu_find_order(tvi_setup *setup, const tvk_ilu_block *block, tvi_ilu_order *order);

/* Makes ilu->lower and ilu->upper, which must be empty, and writes D into `pivots`. It releases the
 * block. The layout is for messages. */
void tvi_ilu_factor(tvi_setup *setup, tvk_ilu_block block, const tv_layout *layout, tvi_ilu *ilu,
                    tv_multivec *pivots);

#endif
