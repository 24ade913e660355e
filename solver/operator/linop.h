/* The linear operator: what matrices, the caller's functions, preconditioners and nested solvers
 * all are to a method. A method asks for an operator's traits and optional entries, never for its
 * kind. */
#ifndef SOLVER_OPERATOR_LINOP_H
#define SOLVER_OPERATOR_LINOP_H

#include "solver/distributed/matrix.h"
#include "solver/operator/run.h"

typedef struct tvi_linop tvi_linop;
typedef struct tvi_complement tvi_complement;

/* The entries that take a run are steps as in run.h. All ranks call them, also after a failure. */
typedef struct tvi_linop_ops {
    /* Gets ready for products of that many columns, and refuses ranks that differ in it, after
     * local work that gave `status`. Collective. */
    tv_status (*reserve)(const char *call, const tvi_linop *op, tv_status status, int64_t columns);
    /* y = L x */
    void (*apply)(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y);

    /* The rest may be NULL. */

    /* Any product that a sparse matrix has, such as one that ends in a dot. The caller sets the
     * task's kind and what that needs; alpha is 1 and beta 0 unless it is TVK_PRODUCT. */
    void (*multiply)(const tvi_linop *op, tvi_run *run, tvk_sparse_task task, const tv_multivec *x,
                     tv_multivec *y);
    /* Whether one wave of one kernel can do the product. If so, fills in the task's matrix. */
    bool (*as_one_launch)(const tvi_linop *op, tvk_sparse_task *task);
    /* y = |L| |x|, with the moduli of the entries and the elements. */
    void (*multiply_moduli)(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                            tv_multivec *y);
    /* Writes this rank's part of the diagonal. Not collective. */
    tv_status (*diagonal)(const tvi_linop *op, tv_multivec *d);
} tvi_linop_ops;

/* The version of an operator that may be another map in each solve. Others count from 1. */
enum { TVI_UNVERSIONED = 0 };

/* A description that holds nothing, and is made anew for each call of the library. */
struct tvi_linop {
    const tvi_linop_ops *ops;
    void *self;
    tv_context *context;
    tv_layout *row_layout, *column_layout;
    tv_type type;
    int traits;      /* of tv_trait */
    int64_t version; /* changes with the map */

    /* Only for the operators of complement.h. */
    const tvi_complement *complement;
    const tvi_linop_ops *unprojected_ops;
};

tvi_linop tvi_matrix_operator(tv_matrix *a);

static inline void tvi_apply(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                             tv_multivec *y)
{
    op->ops->apply(op, run, x, y);
}

/* r = b - L x */
void tvi_residual(const tvi_linop *op, tvi_run *run, const tv_multivec *b, const tv_multivec *x,
                  tv_multivec *r);

/* A run on the operator's device and ranks, which has no room for scalars yet. */
static inline tvi_run tvi_run_for(const tvi_linop *op)
{
    return (tvi_run){op->context, tv_layout_comm(op->row_layout)};
}

/* A multivector of zeros with the operator's rows. Not collective. */
tv_status tvi_vector_for(const tvi_linop *op, int64_t columns, tv_multivec **x);

/* Gives *x, which may be NULL, at least that many columns; what it held may be lost. */
tv_status tvi_grow_vector(const tvi_linop *op, int64_t columns, tv_multivec **x);

tv_status tvi_check_square(const char *call, const tvi_linop *op);

/* `input` and `output` fit a square operator, have as many columns, and lie apart. */
tv_status tvi_check_operands(const char *call, const tvi_linop *op, const char *input_name,
                             const tv_multivec *input, const char *output_name,
                             const tv_multivec *output);

/* How far a square operator is from Hermitian: about |L - L^H| / |L| in the Frobenius norm, from
 * two products with random vectors. Unless `weights` is NULL, the rows and columns are scaled by
 * them first. Collective; allocates. */
tv_status tvi_measure_asymmetry(const tvi_linop *op, tvi_run *run, const tv_multivec *weights,
                                double *asymmetry);

/* The step y = f(x) with a function of the caller's, which `role` names in messages. */
void tvi_call_back(const char *role, tvi_callback callback, tvi_run *run, const tv_multivec *x,
                   tv_multivec *y);

extern const tvi_linop_ops tvi_callback_ops;

#endif
