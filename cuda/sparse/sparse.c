#include "cuda/sparse/sparse.h"

#include <stdlib.h>

#include "cuda/sparse/format.h"

/* The sums of pieces have room for this many columns from the start. */
enum { USUAL_COLUMNS = 8 };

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

static tv_status upload(tv_sparse *a, const sparse_format *format)
{
    a->lower_ghosts = format->lower_ghosts;
    a->pieces = format->pieces;
    a->scattered = format->scattered;
    for (int stage = 0; stage <= STAGES; ++stage)
        a->stage_starts[stage] = format->stage_starts[stage];
    for (int k = 0; k < SPARSE_ARRAYS; ++k) {
        TVI_TRY(tvi_storage_create(&a->arrays[k], a->context, format->bytes[k], format->arrays[k]));
        a->bytes[k] = format->bytes[k];
    }
    const tvk_panel *panels = format->arrays[PANELS];
    for (int64_t k = 0; k < panel_count(a); ++k)
        if (panels[k].slices > a->most_panel_slices)
            a->most_panel_slices = panels[k].slices;
    return TV_OK;
}

static tv_status keep_map(tv_sparse *a, const tvi_column_map *map)
{
    a->first_column = map->first;
    a->ghost_count = map->ghost_count;
    a->ghosts = tvi_allocate(map->ghost_count, sizeof *a->ghosts);
    for (int64_t k = 0; a->ghosts && k < map->ghost_count; ++k)
        a->ghosts[k] = map->ghosts[k];
    return a->ghosts ? TV_OK : TV_ERROR_MEMORY;
}

tv_status tvi_sparse_create(const char *call, tv_sparse **a, tv_context *context,
                            const tvi_csr *csr, const tvi_column_map *map)
{
    if (map->owned + map->ghost_count > INT32_MAX)
        return TVI_REFUSE("%s: %" PRId64 " columns are more than one device can take, 2^31 - 1",
                          call, map->owned + map->ghost_count);
    tv_sparse *made = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    *made = (tv_sparse){.context = tvi_context_hold(context),
                        .type = csr->type,
                        .rows = csr->rows,
                        .columns = map->owned,
                        .nonzeros = tvi_csr_start(csr, csr->rows)};

    sparse_format format;
    tv_status status = tvg_format_slices(call, context, csr, map, &format);
    if (status == TV_OK)
        status = upload(made, &format);
    if (status == TV_OK)
        status = keep_map(made, map);
    if (status == TV_OK)
        status = tvi_sparse_reserve(call, made, USUAL_COLUMNS);
    for (int k = 0; k < SPARSE_ARRAYS; ++k)
        free(format.arrays[k]);
    if (status == TV_OK)
        *a = made;
    else
        tv_sparse_free(made);
    return status;
}

tv_status tv_sparse_create_as(tv_sparse **a, tv_context *context, int64_t rows, int64_t columns,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base)
{
    const char *const call = "tv_sparse_create";
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "a", a));
    *a = NULL;
    TVI_TRY(tvi_check_pointer(call, "context", context));
    TVI_TRY(tvi_check_not_recording(call, context));
    tvi_csr csr = {0, rows, columns, row_starts, indices, type, values, base, NULL};
    TVI_TRY(tvi_csr_tidy(call, &csr));
    const tvi_column_map all_owned = {.owned = columns};
    const tv_status status = tvi_sparse_create(call, a, context, &csr, &all_owned);
    free(csr.copy);
    return status;
}

void tv_sparse_free(tv_sparse *a)
{
    if (!a)
        return;
    for (int k = 0; k < SPARSE_ARRAYS; ++k)
        tvi_storage_free(a->arrays[k]);
    tv_multivec_free(a->piece_sums);
    tv_context_free(a->context);
    free(a->ghosts);
    free(a);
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
    int64_t bytes = 0;
    for (int k = 0; a && k < SPARSE_ARRAYS; ++k)
        bytes += a->bytes[k];
    return bytes;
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

static tvk_sparse_task with_matrix(const tv_sparse *a, tvk_sparse_task task)
{
    task.type = a->type;
    task.a = (tvk_sparse_matrix){.slices = tvi_storage_data(a->arrays[SLICES]),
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

tv_status tvi_sparse_multiply(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task)
{
    task = with_matrix(a, task);
    if (part != TVI_BOUNDARY_ROWS)
        TVI_TRY(multiply_stage(a, STAGE_INTERIOR, task));
    if (part == TVI_INTERIOR_ROWS)
        return TV_OK;
    TVI_TRY(multiply_stage(a, STAGE_BOUNDARY, task));
    return multiply_stage(a, STAGE_JOINS, task);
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
