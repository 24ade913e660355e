#include "solver/krylov/row_weights.h"

#include "cuda/vector/arithmetic.h"

/* The units may be mixed if a row's norm is more than so many times its diagonal entry. */
enum { MIXED_UNITS = 1000 };

static const tvi_precond_ops weights_ops = {
    .name = "row weights", .apply = tvi_apply_scaling, .is_scaling = true};

void tvi_multiply_moduli(const tvi_linop *a, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    a->ops->multiply_moduli(a, run, x, y);
}

static tv_status set_to_inverse(const char *call, tv_precond **scaling, tv_matrix *a, tvi_run *run,
                                const tv_multivec *sizes)
{
    if (!*scaling)
        TVI_THEN(run->status, tvi_precond_allocate(call, scaling, a, &weights_ops));
    tv_status status = tvi_agree(run->comm, run->status);
    double range[2];
    TVI_THEN(status, tvi_invert_scaling(*scaling, sizes, range));
    return status;
}

/* The largest row norm of V A V, for the scaling V. */
static tv_status largest_scaled_norm(const tv_precond *v, tvi_run *run, tv_multivec *scratch,
                                     double *largest)
{
    tvi_multiply_moduli(&v->a, run, v->scaling, scratch);
    tvi_add_scaled(v, run, 1, scratch, 0, scratch);
    return tvi_global_amax(run, scratch, largest);
}

/* The units are mixed if some row far outweighs its diagonal entry, and none does once both sides
 * are divided by the diagonal's roots. */
static tv_status weigh_by_units(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                                const tv_multivec *norms, tv_multivec *scratch)
{
    const tvi_linop op = tvi_matrix_operator(a);
    double largest = 0;
    TVI_THEN(run->status, op.ops->diagonal(&op, scratch));
    TVI_THEN(run->status, tv_divide(tv_real(1), norms, scratch, scratch));
    TVI_TRY(tvi_global_amax(run, scratch, &largest));
    if (largest <= MIXED_UNITS || !isfinite(largest))
        return TV_OK;

    tv_precond *by_roots = NULL;
    TVI_THEN(run->status, op.ops->diagonal(&op, scratch));
    TVI_THEN(run->status, tvi_root_of_abs(scratch));
    tv_status status = set_to_inverse(call, &by_roots, a, run, scratch);
    TVI_THEN(status, largest_scaled_norm(by_roots, run, scratch, &largest));
    if (status == TV_OK && largest <= TVI_WEIGHTED_ALLOWANCE) {
        rows->inverse_norms = rows->weights;
        rows->weights = by_roots;
    } else {
        tv_precond_free(by_roots);
    }
    return status;
}

static tv_status choose_weights(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                                const tv_multivec *norms, tv_multivec *scratch)
{
    tv_precond_free(rows->inverse_norms);
    rows->inverse_norms = NULL;
    TVI_TRY(set_to_inverse(call, &rows->weights, a, run, norms));
    return weigh_by_units(call, rows, a, run, norms, scratch);
}

void tvi_free_row_weights(tvi_row_weights *rows)
{
    tv_precond_free(rows->weights);
    tv_precond_free(rows->inverse_norms);
    rows->weights = rows->inverse_norms = NULL;
}

void tvi_take_row_norms(const tvi_linop *a, tvi_run *run, tv_multivec *ones, tv_multivec *norms)
{
    const double least_normal = tvk_is_single(a->type) ? FLT_MIN : DBL_MIN;
    TVI_THEN(run->status, tv_fill(tv_real(1), ones));
    tvi_multiply_moduli(a, run, ones, norms);
    TVI_THEN(run->status, tvi_replace_small(tv_real(least_normal), ones, tv_real(1), norms));
}

bool tvi_needs_row_weights(const tvi_row_weights *rows, tv_matrix *a)
{
    const tvi_linop op = tvi_matrix_operator(a);
    return op.ops->multiply &&
           (rows->version != op.version || rows->reproducible != op.context->reproducible);
}

tv_status tvi_weigh_rows(const char *call, tvi_row_weights *rows, tv_matrix *a, tvi_run *run,
                         const tv_multivec *norms, tv_multivec *scratch)
{
    const tvi_linop op = tvi_matrix_operator(a);
    TVI_THEN(run->status, tv_reciprocal(norms, scratch));
    double largest = 0, largest_inverse = 0;
    TVI_TRY(tvi_global_amax(run, norms, &largest));
    TVI_TRY(tvi_global_amax(run, scratch, &largest_inverse));
    TVI_TRY(tvi_global_norms(run, 0, norms));
    rows->norm = tvi_norm_at(run, 0);
    rows->spread = largest * largest_inverse;

    const bool uneven = rows->spread > TVI_WEIGHTED_ALLOWANCE;
    const tv_status status = uneven ? choose_weights(call, rows, a, run, norms, scratch) : TV_OK;
    if (!uneven || status != TV_OK)
        tvi_free_row_weights(rows);
    rows->version = status == TV_OK ? op.version : TVI_UNVERSIONED;
    rows->reproducible = op.context->reproducible;
    return status;
}
