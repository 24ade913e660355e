/* The distributed matrix, as the Krylov methods need it. Statuses are carried as in collective.h.
 */
#ifndef SOLVER_DISTRIBUTED_MATRIX_H
#define SOLVER_DISTRIBUTED_MATRIX_H

#include <tallvec/matrix.h>

#include "cuda/sparse/sparse.h"
#include "solver/distributed/layout.h"

/* A linear map of the caller's. solver/operator/ calls it. */
typedef struct tvi_callback {
    tv_operator *apply;
    void *data;
    int traits;
} tvi_callback;

struct tv_matrix {
    atomic_long holders;
    tv_layout *layout;        /* of the rows */
    tv_layout *column_layout; /* the same object, if the matrix is square */
    tv_context *context;
    tv_type type;
    int64_t version;       /* of the values, from 1 */
    tvi_callback callback; /* an operator has this, and nothing of what follows */

    tv_sparse *local; /* this rank's rows */
    int64_t nonzeros;
    void *diagonal; /* on the host; zero where there is no entry */

    /* NULL on one rank. */
    tv_halo *halo;
    tv_multivec *ghosts;
};

/* Whether the rows and the columns are laid out alike, so that y = A x can be fed back as x. */
static inline bool tvi_matrix_is_square(const tv_matrix *a)
{
    return a->column_layout == a->layout;
}

/* A square matrix with the fields that both kinds have, after local work that gave `status`.
 * Collective.
 */
tv_status tvi_matrix_begin(const char *call, tv_matrix **made, tv_status status,
                           tv_context *context, tv_layout *layout, tv_type type);

/* Another hold, to be given up with tv_matrix_free. */
tv_matrix *tvi_matrix_hold(tv_matrix *a);

/* Makes room for products of that many columns, and refuses ranks that differ in it. Collective. */
tv_status tvi_matrix_reserve(const char *call, tv_matrix *a, tv_status status, int64_t columns);

/* The product of tvi_sparse_multiply over all ranks, where task.x stands for x. Like the halo
 * exchange in it, all ranks call it and the result is this rank's alone. */
tv_status tvi_matrix_multiply(tv_matrix *a, tv_status status, const tv_multivec *x,
                              tvk_sparse_task task);

#endif
