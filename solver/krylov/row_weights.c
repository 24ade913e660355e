#include "solver/krylov/row_weights.h"

#include "cuda/vector/arithmetic.h"

static const tvi_precond_ops weights_ops = {
    .name = "row weights", .apply = tvi_apply_scaling, .is_scaling = true};

void tvi_multiply_moduli(const tvi_linop *a, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    a->ops->multiply(a, run, (tvk_sparse_task){.kind = TVK_PRODUCT_OF_MODULI}, x, y);
}

static tv_status invert_sums(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                             const tv_multivec *sums)
{
    if (!rows->weights)
        TVI_THEN(run->status, tvi_precond_allocate(call, &rows->weights, a, &weights_ops));
    tv_status status = tvi_agree(run->comm, run->status);
    double range[2];
    TVI_THEN(status, tvi_invert_scaling(rows->weights, sums, range));
    return status;
}

tv_status tvi_measure_rows(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                           tv_multivec *ones, tv_multivec *sums)
{
    const tvi_linop op = tvi_matrix_operator(a);
    if (!op.ops->multiply ||
        (rows->version == op.version && rows->reproducible == op.context->reproducible))
        return TV_OK;
    const double least_normal = tvk_is_single(op.type) ? FLT_MIN : DBL_MIN;
    TVI_THEN(run->status, tv_fill(tv_real(1), ones));
    tvi_multiply_moduli(&op, run, ones, sums);
    TVI_THEN(run->status, tvi_replace_small(tv_real(least_normal), ones, tv_real(1), sums));
    TVI_THEN(run->status, tv_divide(tv_real(1), ones, sums, ones));
    double largest = 0, largest_inverse = 0;
    TVI_TRY(tvi_global_amax(run, sums, &largest));
    TVI_TRY(tvi_global_amax(run, ones, &largest_inverse));
    TVI_TRY(tvi_global_norms(run, 0, sums));
    rows->norm = tvi_norm_at(run, 0);
    rows->spread = largest * largest_inverse;

    const bool uneven = rows->spread > TVI_WEIGHTED_ALLOWANCE;
    const tv_status status = uneven ? invert_sums(call, rows, a, run, sums) : TV_OK;
    if (!uneven || status != TV_OK) {
        tv_precond_free(rows->weights);
        rows->weights = NULL;
    }
    rows->version = status == TV_OK ? op.version : TVI_UNVERSIONED;
    rows->reproducible = op.context->reproducible;
    return status;
}
