/* The public calls that read the diagonal and modify a matrix: their checks, and the right-hand
 * side of an elimination. entries.c does the rest. */
#include "cuda/sparse/format.h"
#include "cuda/transfer/array.h"

tv_status tvi_sparse_check_vector(const char *call, const tv_sparse *a, const char *name,
                                  const tv_multivec *x, int64_t rows)
{
    TVI_TRY(tvi_sparse_check_operand(call, a, name, x, rows));
    if (x->columns != 1)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but must have one column", call, name,
                          TVI_SHAPE_OF(x));
    return TV_OK;
}

tv_status tvi_sparse_convert_constant(const char *call, const tv_sparse *a, const char *name,
                                      tv_coef coef, tvk_scalar *constant)
{
    if (coef.per_column)
        return TVI_REFUSE("%s: %s has a value per column, but must be a constant", call, name);
    const tv_multivec model = {.type = a->type};
    tvk_coef converted;
    TVI_TRY(tvi_convert_coef(call, name, coef, "the matrix", &model, &converted));
    *constant = converted.constant;
    return TV_OK;
}

/* Gives the elements of a vector that may be NULL. */
static tv_status optional_vector(const char *call, const tv_sparse *a, const char *name,
                                 const tv_multivec *x, int64_t rows, const void **elements)
{
    *elements = NULL;
    if (!x)
        return TV_OK;
    TVI_TRY(tvi_sparse_check_vector(call, a, name, x, rows));
    *elements = tvi_columns(x).data;
    return TV_OK;
}

tv_status tv_sparse_get_diagonal(const tv_sparse *a, tv_multivec *diagonal)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    TVI_TRY(tvi_sparse_check_vector(__func__, a, "diagonal", diagonal, a->rows));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_sparse_get_diagonal(&setup, a, tvi_columns(diagonal).data);
    return tvi_setup_end(&setup);
}

tv_status tv_sparse_scale(tv_sparse *a, const tv_multivec *left, const tv_multivec *right)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    const void *by_row, *by_column;
    TVI_TRY(optional_vector(__func__, a, "left", left, a->rows, &by_row));
    TVI_TRY(optional_vector(__func__, a, "right", right, a->columns, &by_column));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_sparse_scale(&setup, a, by_row, (tvi_column_values){.owned = by_column});
    return tvi_setup_end(&setup);
}

void tvi_sparse_check_diagonal(tvi_setup *setup, tv_sparse *a, const void *marks,
                               tvi_row_names names)
{
    const int64_t row = tvi_sparse_row_without_diagonal(setup, a, marks);
    if (row >= 0)
        TVI_THEN(setup->status,
                 TVI_REFUSE("%s: row %" PRId64 " (counting from 1) has no entry on the "
                            "diagonal; store a zero there when you make the matrix",
                            setup->call, tvi_row_name(names, row) + 1));
}

tv_status tv_sparse_add_to_diagonal(tv_sparse *a, tv_coef alpha, const tv_multivec *d)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    tvk_scalar factor;
    const void *elements;
    TVI_TRY(tvi_sparse_convert_constant(__func__, a, "alpha", alpha, &factor));
    TVI_TRY(optional_vector(__func__, a, "d", d, a->rows, &elements));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_sparse_check_diagonal(&setup, a, NULL, (tvi_row_names){0});
    tvi_sparse_add_to_diagonal(&setup, a, factor, elements);
    return tvi_setup_end(&setup);
}

static tv_status check_alike(const char *call, const char *name, const tv_sparse *other,
                             const tv_sparse *a)
{
    TVI_TRY(tvi_check_pointer(call, name, other));
    if (other->context != a->context)
        return TVI_REFUSE("%s: %s and a belong to different contexts", call, name);
    if (other->type != a->type)
        return TVI_REFUSE("%s: %s is %s, but a is %s", call, name, tv_type_name(other->type),
                          tv_type_name(a->type));
    if (other->rows != a->rows || other->columns != a->columns)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but a is " TVI_SHAPE, call, name,
                          TVI_SHAPE_OF(other), TVI_SHAPE_OF(a));
    return TV_OK;
}

static void check_same_pattern(tvi_setup *setup, const char *pair, tv_sparse *one, tv_sparse *other,
                               tvi_row_names names)
{
    const int64_t row = tvi_sparse_row_that_differs(setup, one, other);
    if (row >= 0)
        TVI_THEN(setup->status,
                 TVI_REFUSE("%s: %s have different patterns; the first row that differs is "
                            "%" PRId64 " (counting from 1)",
                            setup->call, pair, tvi_row_name(names, row) + 1));
}

void tvi_sparse_check_patterns(tvi_setup *setup, tv_sparse *m, tv_sparse *k, tv_sparse *a,
                               tvi_row_names names)
{
    TVI_THEN(setup->status, check_alike(setup->call, "m", m, a));
    TVI_THEN(setup->status, check_alike(setup->call, "k", k, a));
    if (tvi_setup_failed(setup))
        return;
    check_same_pattern(setup, "m and a", m, a, names);
    check_same_pattern(setup, "k and a", k, a, names);
    if (!tvi_setup_failed(setup))
        m->pattern = a->pattern; /* k may have lowered it */
}

tv_status tv_sparse_combine(tv_coef alpha, tv_sparse *m, tv_coef beta, tv_sparse *k, tv_sparse *a)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    tvk_scalar of_m, of_k;
    TVI_TRY(tvi_sparse_convert_constant(__func__, a, "alpha", alpha, &of_m));
    TVI_TRY(tvi_sparse_convert_constant(__func__, a, "beta", beta, &of_k));
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_sparse_check_patterns(&setup, m, k, a, (tvi_row_names){0});
    if (!tvi_setup_failed(&setup))
        tvi_sparse_combine(&setup, of_m, m, of_k, k, a);
    return tvi_setup_end(&setup);
}

static tv_multivec *filled_temporary(tvi_setup *setup, tv_type type, int64_t rows, int64_t columns,
                                     double value)
{
    void *elements = tvi_temporary(setup, rows * columns, tv_type_size(type));
    tv_multivec *x = NULL;
    TVI_THEN(setup->status,
             tv_multivec_wrap(&x, setup->context, type, rows, columns, elements, rows));
    TVI_THEN(setup->status, tv_fill(tv_real(value), x));
    return x;
}

static tv_status check_elimination(const char *call, tv_sparse *a, const tv_index_list *rows,
                                   const tv_multivec *values, const tv_multivec *b)
{
    if (a->rows != a->columns)
        return TVI_REFUSE("%s: the matrix is " TVI_SHAPE ", but must be square", call,
                          TVI_SHAPE_OF(a));
    TVI_TRY(tvi_check_pointer(call, "rows", rows));
    if (!values && !b)
        return TV_OK;
    TVI_TRY(tvi_sparse_check_operand(call, a, "b", b, a->rows));
    TVI_TRY(tvi_check_pointer(call, "values", values));
    TVI_TRY(tvi_check_compatible(call, "values", values, "b", b));
    if (values->rows != tv_index_list_count(rows) || values->columns != b->columns)
        return TVI_REFUSE("%s: values is " TVI_SHAPE ", but must have a row for each of the "
                          "%" PRId64 " indices, and the %" PRId64 " columns of b",
                          call, TVI_SHAPE_OF(values), tv_index_list_count(rows), b->columns);
    return tvi_sparse_reserve(call, a, b->columns);
}

tvi_elimination tvi_elimination_begin(tvi_setup *setup, tv_sparse *a, const tv_index_list *rows,
                                      tv_coef diagonal, const tv_multivec *values, tv_multivec *b,
                                      tvi_row_names names)
{
    tvi_elimination work = {.rows = rows, .b = b};
    TVI_THEN(setup->status, tvi_check_not_recording(setup->call, a->context));
    TVI_THEN(setup->status,
             tvi_sparse_convert_constant(setup->call, a, "diagonal", diagonal, &work.diagonal));
    TVI_THEN(setup->status, check_elimination(setup->call, a, rows, values, b));
    if (tvi_setup_failed(setup))
        return work;
    tv_multivec *ones = filled_temporary(setup, a->type, tv_index_list_count(rows), 1, 1);
    work.marks = filled_temporary(setup, a->type, a->rows, 1, 0);
    TVI_THEN(setup->status,
             raw_name_call(setup->call, tv_insert(rows, ones, TV_INSERT_OVERWRITE, work.marks)));
    tv_multivec_free(ones);
    tvi_sparse_check_diagonal(setup, a, tv_multivec_data(work.marks), names);
    if (!b || !values)
        return work;
    work.lifted = filled_temporary(setup, a->type, a->rows, b->columns, 0);
    work.scaled = filled_temporary(setup, a->type, values->rows, b->columns, 0);
    TVI_THEN(setup->status, tv_insert(rows, values, TV_INSERT_OVERWRITE, work.lifted));
    TVI_THEN(setup->status, tv_axpby(diagonal, values, tv_real(0), work.scaled));
    return work;
}

void tvi_elimination_end(tvi_setup *setup, tv_sparse *a, tvi_elimination *work,
                         const void *ghost_marks)
{
    if (work->b)
        TVI_THEN(setup->status, tv_insert(work->rows, work->scaled, TV_INSERT_OVERWRITE, work->b));
    const tvi_column_values marks = {.owned = tv_multivec_data(work->marks), .ghosts = ghost_marks};
    tvi_sparse_eliminate(setup, a, marks, work->diagonal);
    tv_multivec_free(work->marks);
    tv_multivec_free(work->lifted);
    tv_multivec_free(work->scaled);
}

tv_status tv_sparse_eliminate(tv_sparse *a, const tv_index_list *rows, tv_coef diagonal,
                              const tv_multivec *values, tv_multivec *b)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    tvi_setup setup = tvi_setup_begin(__func__, a->context);
    tvi_elimination work =
        tvi_elimination_begin(&setup, a, rows, diagonal, values, b, (tvi_row_names){0});
    if (b)
        TVI_THEN(setup.status, tv_sparse_apply(tv_real(-1), a, work.lifted, tv_real(1), b));
    tvi_elimination_end(&setup, a, &work, NULL);
    return tvi_setup_end(&setup);
}
