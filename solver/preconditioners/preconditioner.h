/* A preconditioner: a linear operator M that follows a matrix A, and what each kind supplies. */
#ifndef SOLVER_PRECONDITIONERS_PRECONDITIONER_H
#define SOLVER_PRECONDITIONERS_PRECONDITIONER_H

#include <tallvec/precond.h>

#include "base/holds.h"
#include "solver/operator/linop.h"

/* All but `apply` may be NULL. Those with a status are collective, and have m->a up to date. */
typedef struct tvi_precond_ops {
    const char *name;
    size_t state_bytes; /* of m->state, which starts as zeros */

    /* Once: refuses a matrix that does not suit, and does what depends on the pattern alone. */
    tv_status (*analyse)(const char *call, tv_precond *m);
    /* For new values, or another mode. m->run has room for the scalars of one column. */
    tv_status (*update)(const char *call, tv_precond *m);
    /* Before each use: makes room for that many columns, unless it has. A has room already. */
    tv_status (*reserve)(const char *call, tv_precond *m, int64_t columns);
    /* z = M r, as a step of run.h. */
    void (*apply)(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z);
    /* Frees what m->state holds, also if it is half made. */
    void (*free)(tv_precond *m);

    /* By default M is recordable and reproducible. */
    int (*traits)(const tv_precond *m);
    /* M is the diagonal matrix m->scaling, so a kernel can apply it on its way. */
    bool is_scaling;
} tvi_precond_ops;

struct tv_precond {
    tvi_holds holds;
    const tvi_precond_ops *ops;
    void *state;
    tv_matrix *matrix;
    tvi_linop a;
    tvi_run run;

    tv_multivec *scaling; /* NULL for the identity */
    int exponent;         /* a binary exponent in the middle of M's eigenvalues', if it is known */
    int64_t updates;

    /* What the latest update was for, if it succeeded. */
    bool is_updated, reproducible;
    int64_t matrix_version;

    /* An update may keep choices that were made for older values, and says whether it has. */
    bool may_reuse, has_reused;

    tv_multivec *residual, *correction; /* for tv_precond_smooth */
};

/* Each built-in preconditioner's public constant, and its tvi_precond_ops. */
#define TVI_PRECONDITIONER_LIST(X)                                                                 \
    X(TV_PRECONDITIONER_NONE, tvi_identity_ops)                                                    \
    X(TV_PRECONDITIONER_JACOBI, tvi_jacobi_ops)                                                    \
    X(TV_PRECONDITIONER_CHEBYSHEV, tvi_chebyshev_ops)                                              \
    X(TV_PRECONDITIONER_AMG, tvi_amg_ops)                                                          \
    X(TV_PRECONDITIONER_ILU, tvi_ilu_ops)                                                          \
    X(TV_PRECONDITIONER_LU, tvi_lu_ops)                                                            \
    X(TV_PRECONDITIONER_AUTO, tvi_auto_ops)

#define TVI_DECLARE_PRECONDITIONER(constant, ops) extern const tvi_precond_ops ops;
TVI_PRECONDITIONER_LIST(TVI_DECLARE_PRECONDITIONER)

/* A preconditioner of that kind, which has not been analysed. Not collective. */
tv_status tvi_precond_allocate(const char *call, tv_precond **m, tv_matrix *a,
                               const tvi_precond_ops *ops);

/* The same for a function of the caller's. */
tv_status tvi_precond_for_function(const char *call, tv_precond **m, tv_matrix *a,
                                   tvi_callback callback);

/* Ends the making of *m, after local work that gave `status`: the ranks compare `choice`, and it is
 * analysed. On failure it is freed. Collective. */
tv_status tvi_precond_finish(const char *call, tv_precond **m, tv_comm *comm, tv_status status,
                             tvi_named_value choice);

/* tv_precond_create, after local work that gave `status`. */
tv_status tvi_precond_create(const char *call, tv_precond **m, tv_matrix *a, tv_status status,
                             tv_preconditioner preconditioner);

/* Another hold, to be given up with tv_precond_free. */
tv_precond *tvi_precond_hold(tv_precond *m);

/* Its tv_preconditioner, or -1 if it is not built in. */
int tvi_precond_number(const tv_precond *m);

int tvi_precond_traits(const tv_precond *m);

/* M as an operator, whose `reserve` also brings it up to date. */
tvi_linop tvi_precond_operator(tv_precond *m);

/* Makes the next use update M, and keep none of its choices. */
static inline void tvi_precond_start_anew(tv_precond *m)
{
    m->is_updated = m->may_reuse = false;
}

static inline bool tvi_is_identity(const tv_precond *m)
{
    return m->ops->is_scaling && !m->scaling;
}

/* y = alpha M x + beta y, for a scaling. */
void tvi_add_scaled(const tv_precond *m, tvi_run *run, double alpha, const tv_multivec *x,
                    double beta, tv_multivec *y);

/* The `apply` of any scaling. */
void tvi_apply_scaling(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z);

/* Sets m->scaling to the inverse of d, m->exponent to match, and `range` to the least and the
 * largest modulus in d over all ranks: not finite, or the least 0, if there is no finite inverse.
 */
tv_status tvi_invert_scaling(tv_precond *m, const tv_multivec *d, double range[2]);

#endif
