/* A tv_matrix as a linear operator, and its public product. */
#include "solver/operator/linop.h"

static const char apply_call[] = "tv_matrix_apply";

static tv_status reserve(const char *call, const tvi_linop *op, tv_status status, int64_t columns)
{
    return tvi_matrix_reserve(call, op->self, status, columns);
}

static void multiply(const tvi_linop *op, tvi_run *run, tvk_sparse_task task, const tv_multivec *x,
                     tv_multivec *y)
{
    if (task.kind != TVK_PRODUCT)
        task.alpha.constant = tvk_scalar_one(op->type);
    task.columns = x->columns;
    task.x = tvi_columns(x);
    task.y = tvi_columns(y);
    run->status = tvi_matrix_multiply(op->self, run->status, x, task);
}

static void apply(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    multiply(op, run, (tvk_sparse_task){.alpha.constant = tvk_scalar_one(op->type)}, x, y);
}

static void multiply_moduli(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    multiply(op, run, (tvk_sparse_task){.kind = TVK_PRODUCT_OF_MODULI}, x, y);
}

static bool as_one_launch(const tvi_linop *op, tvk_sparse_task *task)
{
    const tv_matrix *a = op->self;
    return tvi_sparse_in_one_launch(a->local, task);
}

static tv_status diagonal(const tvi_linop *op, tv_multivec *d)
{
    return tvi_matrix_diagonal(op->self, d);
}

static const tvi_linop_ops stored_ops = {.reserve = reserve,
                                         .apply = apply,
                                         .multiply = multiply,
                                         .as_one_launch = as_one_launch,
                                         .multiply_moduli = multiply_moduli,
                                         .diagonal = diagonal};

tvi_linop tvi_matrix_operator(tv_matrix *a)
{
    tvi_linop op = {.ops = &tvi_callback_ops,
                    .self = &a->callback,
                    .context = a->context,
                    .row_layout = a->layout,
                    .column_layout = a->column_layout,
                    .type = a->type,
                    .traits = a->callback.traits,
                    .version = TVI_UNVERSIONED};
    if (a->local) {
        op.ops = &stored_ops;
        op.self = a;
        op.traits = TV_TRAIT_RECORDABLE | TV_TRAIT_REPRODUCIBLE;
        op.version = tvi_matrix_version(a);
    }
    return op;
}

static tv_status apply_stored(tv_coef alpha, tv_matrix *a, const tv_multivec *x, tv_coef beta,
                              tv_multivec *y)
{
    tvk_sparse_task task = {0};
    const tv_status status = tvi_sparse_check_apply(apply_call, alpha, a->local, x, beta, y, &task);
    return tvi_matrix_apply(apply_call, a, status, x, task);
}

static bool is_constant(tv_coef coef, double value)
{
    return !coef.per_column && coef.re == value && coef.im == 0;
}

/* An operator that gives only L x needs a vector for it, unless that is all that is asked. */
static tv_status apply_and_combine(tv_coef alpha, const tvi_linop *op, const tv_multivec *x,
                                   tv_coef beta, tv_multivec *y)
{
    tv_multivec *product = NULL;
    tvk_coef unused;
    tvi_run run = tvi_run_for(op);
    run.status = tvi_check_operands(apply_call, op, "x", x, "y", y);
    TVI_THEN(run.status, tvi_convert_coef(apply_call, "alpha", alpha, "y", y, &unused));
    TVI_THEN(run.status, tvi_convert_coef(apply_call, "beta", beta, "y", y, &unused));
    if (!is_constant(alpha, 1) || !is_constant(beta, 0))
        TVI_THEN(run.status, tvi_vector_for(op, y->columns, &product));
    run.status = op->ops->reserve(apply_call, op, run.status, tv_multivec_columns(x));
    if (run.status == TV_OK) {
        tvi_apply(op, &run, x, product ? product : y);
        if (product)
            TVI_THEN(run.status, tv_axpby(alpha, product, beta, y));
        run.status = tvi_agree(run.comm, run.status);
    }
    tv_multivec_free(product);
    return run.status;
}

tv_status tv_matrix_apply(tv_coef alpha, tv_matrix *a, const tv_multivec *x, tv_coef beta,
                          tv_multivec *y)
{
    TVI_TRACE(apply_call);
    TVI_REQUIRE(a);
    if (a->local)
        return apply_stored(alpha, a, x, beta, y);
    const tvi_linop op = tvi_matrix_operator(a);
    return apply_and_combine(alpha, &op, x, beta, y);
}
