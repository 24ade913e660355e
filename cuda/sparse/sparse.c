/* What a local sparse matrix tells of itself, and its product. */
#include "cuda/sparse/sparse.h"

#include "cuda/sparse/sliced.h"

tv_status tvi_sparse_reserve(const char *call, tv_sparse *a, int64_t columns)
{
    if (a->pieces == 0 || columns <= tv_multivec_columns(a->piece_sums))
        return TV_OK;
    TVI_TRY(tvi_check_not_recording(call, a->context));
    tv_multivec *wider = NULL;
    TVI_TRY(tvi_multivec_allocate(&wider, a->context, a->type, a->pieces, columns));
    tv_multivec_free(a->piece_sums);
    a->piece_sums = wider;
    return TV_OK;
}

static int64_t panel_count(const tv_sparse *a)
{
    return a->bytes[PANELS] / (int64_t)sizeof(tvk_panel);
}

int64_t tv_sparse_rows(const tv_sparse *a)
{
    return a ? a->rows : 0;
}

int64_t tv_sparse_columns(const tv_sparse *a)
{
    return a ? a->columns : 0;
}

int64_t tv_sparse_nonzeros(const tv_sparse *a)
{
    return a ? a->nonzeros : 0;
}

int64_t tv_sparse_bytes(const tv_sparse *a)
{
    if (!a)
        return 0;
    int64_t bytes = tvi_starts_bytes(&a->map.gather) + tvi_sources_bytes(&a->map.gather);
    for (int k = 0; k < SPARSE_ARRAYS; ++k)
        bytes += a->bytes[k];
    return bytes;
}

int64_t tv_sparse_given_entries(const tv_sparse *a)
{
    return a ? a->given_order.terms : 0;
}

tv_type tv_sparse_type(const tv_sparse *a)
{
    return a ? a->type : TV_INT32;
}

tv_context *tv_sparse_context(const tv_sparse *a)
{
    return a ? a->context : NULL;
}

tv_status tvi_sparse_check_operand(const char *call, const tv_sparse *a, const char *name,
                                   const tv_multivec *x, int64_t rows)
{
    TVI_TRY(tvi_check_pointer(call, name, x));
    if (x->context != a->context)
        return TVI_REFUSE("%s: %s and the matrix belong to different contexts", call, name);
    if (x->type != a->type)
        return TVI_REFUSE("%s: %s holds %s, but the matrix %s", call, name, tv_type_name(x->type),
                          tv_type_name(a->type));
    if (x->rows != rows)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but needs %" PRId64 " rows to fit the matrix",
                          call, name, TVI_SHAPE_OF(x), rows);
    return TV_OK;
}

tv_status tvi_sparse_check_apply(const char *call, tv_coef alpha, const tv_sparse *a,
                                 const tv_multivec *x, tv_coef beta, const tv_multivec *y,
                                 tvk_sparse_task *task)
{
    TVI_TRY(tvi_sparse_check_operand(call, a, "x", x, a->columns));
    TVI_TRY(tvi_sparse_check_operand(call, a, "y", y, a->rows));
    if (x->columns != y->columns)
        return TVI_REFUSE("%s: x is " TVI_SHAPE " and y is " TVI_SHAPE ", so their columns differ",
                          call, TVI_SHAPE_OF(x), TVI_SHAPE_OF(y));
    TVI_TRY(tvi_check_apart(call, "x", x, "y", y));
    TVI_TRY(tvi_convert_coef(call, "alpha", alpha, "y", y, &task->alpha));
    TVI_TRY(tvi_convert_coef(call, "beta", beta, "y", y, &task->beta));
    task->columns = y->columns;
    task->x = tvi_columns(x);
    task->y = tvi_columns(y);
    return TV_OK;
}

static tv_status multiply_stage(const tv_sparse *a, sparse_stage stage, tvk_sparse_task task)
{
    task.first_slice = a->stage_starts[stage];
    task.slices = a->stage_starts[stage + 1] - task.first_slice;
    task.panels = stage == STAGE_JOINS ? 0 : panel_count(a);
    task.dot.adds = task.first_slice > 0;
    if (task.slices == 0 || task.columns == 0)
        return TV_OK;
    return a->context->backend->sparse->multiply(a->context->queue->handle, &task);
}

tvk_sparse_matrix tvg_sliced_matrix(const tv_sparse *a)
{
    return (tvk_sparse_matrix){.slices = tvi_storage_data(a->arrays[SLICES]),
                               .panels = tvi_storage_data(a->arrays[PANELS]),
                               .slots = tvi_storage_data(a->arrays[SLOTS]),
                               .offsets = tvi_storage_data(a->arrays[OFFSETS]),
                               .values = tvi_storage_data(a->arrays[VALUES]),
                               .row_list = tvi_storage_data(a->arrays[ROW_LIST]),
                               .rows = (int32_t)a->rows,
                               .owned_columns = (int32_t)a->columns,
                               .lower_ghosts = (int32_t)a->lower_ghosts,
                               .most_panel_slices = a->most_panel_slices,
                               .scattered = a->scattered};
}

static tvk_sparse_task with_matrix(const tv_sparse *a, tvk_sparse_task task)
{
    task.type = a->type;
    task.a = tvg_sliced_matrix(a);
    if (a->piece_sums)
        task.piece_sums = tvi_columns(a->piece_sums);
    return task;
}

bool tvi_sparse_in_one_launch(const tv_sparse *a, tvk_sparse_task *task)
{
    *task = with_matrix(a, *task);
    task->slices = a->stage_starts[STAGES];
    return task->slices > 0 && task->slices == a->stage_starts[STAGE_INTERIOR + 1] && !a->scattered;
}

tv_status tvg_multiply_slices(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task)
{
    task = with_matrix(a, task);
    if (part != TVI_BOUNDARY_ROWS)
        TVI_TRY(multiply_stage(a, STAGE_INTERIOR, task));
    if (part == TVI_INTERIOR_ROWS)
        return TV_OK;
    TVI_TRY(multiply_stage(a, STAGE_BOUNDARY, task));
    return multiply_stage(a, STAGE_JOINS, task);
}

tv_status tvi_sparse_multiply(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task)
{
    return a->format->multiply(a, part, task);
}

tv_status tv_sparse_apply(tv_coef alpha, tv_sparse *a, const tv_multivec *x, tv_coef beta,
                          tv_multivec *y)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(a);
    tvk_sparse_task task = {0};
    TVI_TRY(tvi_sparse_check_apply(__func__, alpha, a, x, beta, y, &task));
    TVI_TRY(tvi_sparse_reserve(__func__, a, task.columns));
    return tvi_sparse_multiply(a, TVI_ALL_ROWS, task);
}
