/* What is done alike with any linear operator. */
#include "solver/operator/linop.h"

void tvi_residual(const tvi_linop *op, tvi_run *run, const tv_multivec *b, const tv_multivec *x,
                  tv_multivec *r)
{
    tvi_apply(op, run, x, r);
    TVI_THEN(run->status, tv_axpby(tv_real(1), b, tv_real(-1), r));
}

tv_status tvi_vector_for(const tvi_linop *op, int64_t columns, tv_multivec **x)
{
    return tv_multivec_create(x, op->context, op->type, tv_layout_local_rows(op->row_layout),
                              columns);
}

tv_status tvi_grow_vector(const tvi_linop *op, int64_t columns, tv_multivec **x)
{
    if (*x && (*x)->columns >= columns)
        return TV_OK;
    tv_multivec *wider = NULL;
    TVI_TRY(tvi_vector_for(op, columns, &wider));
    tv_multivec_free(*x);
    *x = wider;
    return TV_OK;
}

tv_status tvi_check_square(const char *call, const tvi_linop *op)
{
    if (op->row_layout == op->column_layout)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MATRIX,
                    "%s: the matrix is " TVI_SHAPE ", but must be square, with one layout for its "
                    "rows and columns",
                    call, tv_layout_global_rows(op->row_layout),
                    tv_layout_global_rows(op->column_layout));
}

tv_status tvi_check_operands(const char *call, const tvi_linop *op, const char *input_name,
                             const tv_multivec *input, const char *output_name,
                             const tv_multivec *output)
{
    const tv_multivec model = {.rows = tv_layout_local_rows(op->row_layout),
                               .columns = tv_multivec_columns(input),
                               .type = op->type,
                               .context = op->context};
    TVI_TRY(tvi_check_alike(call, input_name, input, "an operand of the matrix", &model));
    TVI_TRY(tvi_check_alike(call, output_name, output, input_name, input));
    return tvi_check_apart(call, input_name, input, output_name, output);
}

/* For a Hermitian L, (u, L v) is (L u, v). For another, with random u and v, they differ by about
 * |L - L^H|, while |L u| is about |L|. */
static tv_status compare_forms(const tvi_linop *op, tvi_run *run, const tv_multivec *weights,
                               const tv_multivec *vectors, double *asymmetry)
{
    tv_multivec randoms = tvi_column_range(vectors, 0, 2);
    tv_multivec u = tvi_column_range(vectors, 0, 1), v = tvi_column_range(vectors, 1, 1);
    tv_multivec lu = tvi_column_range(vectors, 2, 1), lv = tvi_column_range(vectors, 3, 1);
    TVI_THEN(run->status, tv_fill_random(0, tv_layout_first_row(op->row_layout), &randoms));
    if (weights)
        TVI_THEN(run->status, tv_multiply(tv_real(1), weights, &randoms, &randoms));
    tvi_apply(op, run, &u, &lu);
    tvi_apply(op, run, &v, &lv);
    TVI_TRY(tvi_global_dots(run, 2, (tvi_pair[]){{&u, &lv}, {&lu, &v}}));
    const double gap = tvi_modulus(tvi_dot_at(run, 0) - tvi_dot_at(run, 1));
    if (weights)
        TVI_THEN(run->status, tv_multiply(tv_real(1), weights, &lu, &lu));
    TVI_TRY(tvi_global_norms(run, 0, &lu));
    *asymmetry = gap / tvi_norm_at(run, 0);
    return TV_OK;
}

tv_status tvi_measure_asymmetry(const tvi_linop *op, tvi_run *run, const tv_multivec *weights,
                                double *asymmetry)
{
    tv_multivec *vectors = NULL;
    TVI_THEN(run->status, tvi_vector_for(op, 4, &vectors));
    tv_status status = tvi_agree(run->comm, run->status);
    TVI_THEN(status, compare_forms(op, run, weights, vectors, asymmetry));
    tv_multivec_free(vectors);
    return status;
}
