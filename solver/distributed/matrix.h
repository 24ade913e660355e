/* The distributed matrix, as the Krylov methods need it. Statuses are carried as in collective.h.
 */
#ifndef SOLVER_DISTRIBUTED_MATRIX_H
#define SOLVER_DISTRIBUTED_MATRIX_H

#include <tallvec/assembly.h>

#include "cuda/sparse/entries.h"
#include "cuda/sparse/sparse.h"
#include "solver/distributed/renumber.h"

/* A linear map of the caller's. solver/operator/ calls it. */
typedef struct tvi_callback {
    tv_operator *apply;
    void *data;
    int traits;
    void (*release)(void *data); /* NULL unless the data is a copy that Fortran has made */
} tvi_callback;

static inline void tvi_callback_free(tvi_callback callback)
{
    if (callback.release)
        callback.release(callback.data);
}

struct tv_matrix {
    tvi_holds holds;
    tv_layout *layout;        /* of the rows */
    tv_layout *column_layout; /* the same object, if the matrix is square */
    tv_context *context;
    tv_type type;
    tvi_callback callback; /* an operator has this, and nothing of what follows */

    tv_sparse *local; /* this rank's rows */
    int64_t nonzeros;
    int64_t *
        ghost_positions; /* of the columns of other ranks that those name, ascending; on the host */
    tv_assembly *assembly; /* NULL unless it was made from one */
    tvi_storage *changes;  /* empty, but counts the changes of the values, also those by graphs */

    /* NULL on one rank. */
    tv_halo *halo;
    tv_multivec *ghosts;
    int64_t agreed_columns; /* of the latest tv_matrix_apply that has not deferred its agreement */
};

/* Whether the rows and the columns are laid out alike, so that y = A x can be fed back as x. */
static inline bool tvi_matrix_is_square(const tv_matrix *a)
{
    return a->column_layout == a->layout;
}

/* Of a stored matrix's values. It counts from 1, and is the same on all ranks. */
static inline int64_t tvi_matrix_version(const tv_matrix *a)
{
    return 1 + a->changes->changes;
}

/* `a` is not NULL, and no operator. */
static inline tv_status tvi_check_stored(const char *call, const char *name, const tv_matrix *a)
{
    TVI_TRY(tvi_check_pointer(call, name, a));
    return a->local ? TV_OK : TVI_REFUSE("%s: %s is an operator, which has no values", call, name);
}

/* It is not NULL, and has the communicator of `layout`. */
tv_status tvi_check_column_layout(const char *call, const tv_layout *layout,
                                  const tv_layout *column_layout);

/* An input for tvi_csr_import with this rank's sizes and no arrays yet. Its columns are positions.
 */
tvi_csr_input tvi_own_rows(const tv_layout *layout, const tv_layout *column_layout);

/* A matrix from such an import, which it uses up. It gives NULL, and the same status, on all ranks
 * if the set-up has failed on any. Collective; waits. */
tv_matrix *tvi_matrix_from_import(tvi_setup *setup, tv_layout *layout, tv_layout *column_layout,
                                  tvi_imported *imported);

/* Agrees on the status of the checks before a change of the values. If all ranks have passed them,
 * it counts the change, and gives true. Collective. */
bool tvi_matrix_may_change(tvi_setup *setup, tv_matrix *a);

/* This rank's part of a stored square matrix's diagonal. Does not wait. */
tv_status tvi_matrix_diagonal(const tv_matrix *a, tv_multivec *diagonal);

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

/* The same for a public call, after its checks: the ranks agree, unless they defer that. */
tv_status tvi_matrix_apply(const char *call, tv_matrix *a, tv_status status, const tv_multivec *x,
                           tvk_sparse_task task);

#endif
