/* Making, viewing and freeing multivectors. */
#include <limits.h>
#include <stdlib.h>

#include "cuda/runtime/checks.h"

enum { COLUMN_ALIGNMENT = 256 };

static int narrowed(int64_t extent)
{
    return extent <= INT_MAX ? (int)extent : -1;
}

static tv_multivec with_psblas_fields(tv_multivec x)
{
    x.count_ = narrowed(x.columns);
    x.size_ = narrowed(x.rows);
    x.pitch_ = narrowed(x.columns == 1 ? x.rows : x.pitch); /* PSBLAS's rule, for views too */
    return x;
}

/* Gives `value` a handle, which takes over one hold on its storage. */
static tv_status make_handle(tv_multivec **x, tv_multivec value)
{
    *x = tvi_allocate(1, sizeof **x);
    if (!*x) {
        tvi_storage_free(value.storage);
        return TV_ERROR_MEMORY;
    }
    **x = with_psblas_fields(value);
    return TV_OK;
}

int64_t tvi_pitch(tv_type type, int64_t rows, int64_t columns)
{
    const int64_t unit = columns == 1 ? 1 : COLUMN_ALIGNMENT / (int64_t)tv_type_size(type);
    return (rows + unit - 1) / unit * unit;
}

static tv_status check_new(const char *call, tv_multivec **x, const tv_context *context,
                           tv_type type)
{
    TVI_TRY(tvi_check_pointer(call, "x", x));
    *x = NULL;
    TVI_TRY(tvi_check_pointer(call, "context", context));
    return tvi_check_type(call, type);
}

static tv_status allocate(const char *call, tv_multivec **x, tv_context *context, tv_type type,
                          int64_t rows, int64_t columns)
{
    TVI_TRY(check_new(call, x, context, type));
    TVI_TRY(tvi_check_not_recording(call, context));
    const size_t size = tv_type_size(type);
    TVI_TRY(tvi_check_layout(call, "pitch", rows, columns, rows, size));
    const int64_t pitch = tvi_pitch(type, rows, columns);
    TVI_TRY(tvi_check_layout(call, "pitch", rows, columns, pitch, size));

    tv_multivec made = {
        .rows = rows, .columns = columns, .pitch = pitch, .type = type, .context = context};
    const tv_status status =
        tvi_storage_create(&made.storage, context, pitch * columns * (int64_t)size, NULL);
    if (status != TV_OK)
        return TVI_FAIL(status, "%s: " TVI_SHAPE " %s: %s", call, rows, columns, tv_type_name(type),
                        tv_last_error());
    made.v_ = made.storage->data;
    return make_handle(x, made);
}

tv_status tvi_multivec_allocate(tv_multivec **x, tv_context *context, tv_type type, int64_t rows,
                                int64_t columns)
{
    return allocate("allocating a multivector", x, context, type, rows, columns);
}

static tv_status free_on_failure(tv_multivec **x, tv_status status)
{
    if (status != TV_OK) {
        tv_multivec_free(*x);
        *x = NULL;
    }
    return status;
}

tv_status tv_multivec_create(tv_multivec **x, tv_context *context, tv_type type, int64_t rows,
                             int64_t columns)
{
    TVI_TRACE(__func__);
    TVI_TRY(allocate(__func__, x, context, type, rows, columns));
    TVI_TRY(free_on_failure(x, tv_fill(tv_real(0), *x)));
    /* Zeros that came late would overwrite what another queue has written since. */
    return context->pooled ? TV_OK : free_on_failure(x, tv_context_wait(context));
}

tv_status tv_multivec_clone(tv_multivec **clone, const tv_multivec *x)
{
    TVI_TRACE(__func__);
    TVI_REQUIRE(clone);
    *clone = NULL;
    TVI_REQUIRE(x);
    TVI_TRY(allocate(__func__, clone, x->context, x->type, x->rows, x->columns));
    return free_on_failure(clone, tv_copy(x, *clone));
}

tv_status tv_multivec_wrap(tv_multivec **x, tv_context *context, tv_type type, int64_t rows,
                           int64_t columns, void *data, int64_t pitch)
{
    TVI_TRY(check_new(__func__, x, context, type));
    TVI_TRY(tvi_check_layout(__func__, "pitch", rows, columns, pitch, tv_type_size(type)));
    if (rows > 0 && columns > 0) {
        TVI_REQUIRE(data);
        TVI_TRY(tvi_check_aligned(__func__, "data", data, type));
        bool reached = false;
        TVI_TRY(context->backend->memory->reaches(context->device, data, &reached));
        if (!reached)
            return TVI_REFUSE("%s: data (%p) is not memory that GPU %d can reach; tv_write copies "
                              "from ordinary host memory",
                              __func__, data, context->device_number);
    }
    tv_multivec made = {
        .v_ = data,
        .rows = rows,
        .columns = columns,
        .pitch = pitch,
        .type = type,
        .context = context,
        .is_row_view = pitch > rows && columns > 1,
    };
    TVI_TRY(tvi_storage_create(&made.storage, context, 0, NULL));
    return make_handle(x, made);
}

tv_multivec tvi_window(const tv_multivec *x, int64_t first_row, int64_t rows, int64_t first_column,
                       int64_t columns)
{
    tv_multivec window = *x;
    window.rows = rows;
    window.columns = columns;
    window.is_row_view |= rows != x->rows;
    if (rows > 0 && columns > 0)
        window.v_ =
            (char *)x->v_ + (first_row + first_column * x->pitch) * (int64_t)tv_type_size(x->type);
    return with_psblas_fields(window);
}

static tv_status make_view(const char *call, tv_multivec **view, const tv_multivec *x,
                           int64_t first_row, int64_t rows, int64_t first_column, int64_t columns)
{
    TVI_TRY(tvi_check_pointer(call, "view", view));
    *view = NULL;
    TVI_TRY(tvi_check_pointer(call, "x", x));
    TVI_TRY(tvi_check_range(call, "rows", first_row, rows, x->rows));
    TVI_TRY(tvi_check_range(call, "columns", first_column, columns, x->columns));
    tvi_hold(&x->storage->holds);
    return make_handle(view, tvi_window(x, first_row, rows, first_column, columns));
}

tv_status tv_multivec_view(tv_multivec **view, const tv_multivec *x, int64_t first_row,
                           int64_t rows, int64_t first_column, int64_t columns)
{
    return make_view(__func__, view, x, first_row, rows, first_column, columns);
}

tv_status tv_multivec_view_rows(tv_multivec **view, const tv_multivec *x, int64_t first,
                                int64_t count)
{
    return make_view(__func__, view, x, first, count, 0, tv_multivec_columns(x));
}

tv_status tv_multivec_view_columns(tv_multivec **view, const tv_multivec *x, int64_t first,
                                   int64_t count)
{
    return make_view(__func__, view, x, 0, tv_multivec_rows(x), first, count);
}

void tv_multivec_free(tv_multivec *x)
{
    if (x)
        tvi_storage_free(x->storage);
    free(x);
}

int64_t tv_multivec_rows(const tv_multivec *x)
{
    return x ? x->rows : 0;
}

int64_t tv_multivec_columns(const tv_multivec *x)
{
    return x ? x->columns : 0;
}

int64_t tv_multivec_pitch(const tv_multivec *x)
{
    return x ? x->pitch : 0;
}

tv_type tv_multivec_type(const tv_multivec *x)
{
    return x ? x->type : TV_INT32;
}

tv_context *tv_multivec_context(const tv_multivec *x)
{
    return x ? x->context : NULL;
}

void *tv_multivec_data(const tv_multivec *x)
{
    return x ? x->v_ : NULL;
}
