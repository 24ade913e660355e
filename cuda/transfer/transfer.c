/* Transfers. The three directions share their checks, so each public function only names its own.
 */
#include "cuda/transfer/transfer.h"

#include "cuda/transfer/array.h"

tv_status tvi_transfer_start(tv_queue *queue, const tvk_transfer_task *task)
{
    const tvk_backend *backend = queue->context->backend;
    if (task->width == 0 || task->count == 0)
        return task->wait ? backend->queue->wait(queue->handle) : TV_OK;
    const tvk_transfer_task joined = tvk_joined_runs(*task);
    return backend->transfer->start(queue->handle, &joined);
}

tv_status tvi_transfer(tv_queue *queue, const tvk_transfer_task *task)
{
    tvk_transfer_task waiting = *task;
    waiting.wait = true;
    return tvi_transfer_start(queue, &waiting);
}

/* What every transfer is given, whatever its shape. */
typedef struct request {
    const char *call;
    tvk_direction direction;
    tv_context *context;
    tv_queue *queue;
    tv_completion completion;
} request;

#define REQUEST(call, direction) (&(request){call, direction, context, queue, completion})

/* Also settles r->queue. */
static tv_status check_request(request *r)
{
    TVI_TRY(tvi_check_pointer(r->call, "context", r->context));
    if (r->completion != TV_WAIT && r->completion != TV_ASYNC)
        return TVI_REFUSE("%s: completion is %d, not TV_WAIT or TV_ASYNC", r->call,
                          (int)r->completion);
    if (r->completion == TV_WAIT)
        TVI_TRY(tvi_check_not_recording(r->call, r->context));
    return tvi_choose_queue(r->call, r->context, &r->queue);
}

static tv_status check_ends(const char *call, const raw_array *source, const raw_array *target,
                            int64_t element_bytes)
{
    if (element_bytes <= 0)
        return TVI_REFUSE("%s: element_bytes is %" PRId64 ", not positive", call, element_bytes);
    TVI_TRY(tvg_check_layout(call, source, element_bytes));
    TVI_TRY(tvg_check_layout(call, target, element_bytes));
    TVI_TRY(tvg_check_advances(call, target));
    if (raw_is_empty(target))
        return TV_OK;
    TVI_TRY(tvi_check_pointer(call, source->name, source->data));
    TVI_TRY(tvi_check_pointer(call, target->name, target->data));
    return tvg_check_apart(call, source, target, element_bytes);
}

static tv_status complete(const request *r)
{
    return r->completion == TV_WAIT ? r->context->backend->queue->wait(r->queue->handle) : TV_OK;
}

static tv_status move_array(request *r, int64_t element_bytes, const raw_array *source,
                            const raw_array *target)
{
    TVI_TRACE(r->call);
    TVI_TRY(check_request(r));
    TVI_TRY(check_ends(r->call, source, target, element_bytes));
    if (raw_is_empty(target))
        return complete(r);

    /* A back end's target ascends. Walking both vectors backwards pairs the same elements. */
    const int64_t count = target->columns;
    const int64_t sense = count == 1 ? 0 : target->ld < 0 ? -1 : 1;
    const int64_t source_pitch = sense * source->ld * element_bytes;
    const tvk_transfer_task task = {
        .direction = r->direction,
        .width = target->rows * element_bytes,
        .count = count,
        .source = (const char *)source->data + tvk_vector_origin(count, source_pitch),
        .source_pitch = source_pitch,
        .target = (void *)target->data,
        .target_pitch = sense * target->ld * element_bytes,
        .wait = r->completion == TV_WAIT,
    };
    return raw_name_call(r->call, tvi_transfer_start(r->queue, &task));
}

static tv_status move_bytes(request *r, int64_t bytes, const void *source, void *target)
{
    TVI_TRY(tvi_check_count(r->call, "bytes", bytes));
    return move_array(r, 1, &RAW_MATRIX(source, bytes, 1, bytes),
                      &RAW_MATRIX(target, bytes, 1, bytes));
}

static tv_status move_vector(request *r, int64_t element_bytes, int64_t count, const void *source,
                             int64_t source_inc, void *target, int64_t target_inc)
{
    TVI_TRY(tvi_check_count(r->call, "count", count));
    return move_array(r, element_bytes, &RAW_VECTOR(source, count, source_inc),
                      &RAW_VECTOR(target, count, target_inc));
}

static tv_status move_matrix(request *r, int64_t element_bytes, int64_t rows, int64_t columns,
                             const void *source, int64_t source_ld, void *target, int64_t target_ld)
{
    TVI_TRY(tvi_check_count(r->call, "rows", rows));
    TVI_TRY(tvi_check_count(r->call, "columns", columns));
    return move_array(r, element_bytes, &RAW_MATRIX(source, rows, columns, source_ld),
                      &RAW_MATRIX(target, rows, columns, target_ld));
}

static tv_status transpose_array(request *r, tv_type type, char flag, const raw_array *source,
                                 const raw_array *target, int64_t panel_columns)
{
    TVI_TRACE(r->call);
    tvk_op op = TVK_OP_N;
    TVI_TRY(check_request(r));
    TVI_TRY(tvi_check_type(r->call, type));
    TVI_TRY(tvg_read_op(r->call, "op", flag, type, &op));
    if (op == TVK_OP_N)
        return TVI_REFUSE("%s: op is '%c', but a transpose takes 'T' or 'C'", r->call, flag);
    TVI_TRY(tvi_check_count(r->call, "rows", source->rows));
    TVI_TRY(tvi_check_count(r->call, "columns", source->columns));
    TVI_TRY(tvi_check_count(r->call, "panel_columns", panel_columns));
    TVI_TRY(check_ends(r->call, source, target, (int64_t)tv_type_size(type)));
    TVI_TRY(tvg_check_data(r->call, source, type));
    TVI_TRY(tvg_check_data(r->call, target, type));
    if (raw_is_empty(target))
        return complete(r);

    const tvk_transpose_task task = {
        .direction = r->direction,
        .type = type,
        .conjugate = op == TVK_OP_C,
        .rows = source->rows,
        .columns = source->columns,
        .source = raw_columns(source),
        .target = raw_columns(target),
        .panel_columns = panel_columns,
    };
    const tvk_transfer_ops *ops = r->context->backend->transfer;
    TVI_TRY(raw_name_call(r->call, ops->transpose(r->queue->handle, &task)));
    return complete(r);
}

tv_status tv_transpose(char op, const tv_multivec *x, tv_multivec *y)
{
    TVI_REQUIRE(y);
    TVI_TRY(tvi_check_compatible(__func__, "x", x, "y", y));
    if (y->rows != x->columns || y->columns != x->rows)
        return TVI_REFUSE("%s: x is " TVI_SHAPE ", so y cannot be " TVI_SHAPE, __func__,
                          TVI_SHAPE_OF(x), TVI_SHAPE_OF(y));
    request r = {__func__, TVK_ON_DEVICE, y->context, NULL, TV_ASYNC};
    return transpose_array(&r, y->type, op, &RAW_MULTIVEC(x), &RAW_MULTIVEC(y), 0);
}

tv_status tv_set_bytes(tv_context *context, tv_queue *queue, tv_completion completion,
                       int64_t bytes, const void *source, void *target)
{
    return move_bytes(REQUEST("tv_set_bytes", TVK_TO_DEVICE), bytes, source, target);
}

tv_status tv_get_bytes(tv_context *context, tv_queue *queue, tv_completion completion,
                       int64_t bytes, const void *source, void *target)
{
    return move_bytes(REQUEST("tv_get_bytes", TVK_TO_HOST), bytes, source, target);
}

tv_status tv_copy_bytes(tv_context *context, tv_queue *queue, tv_completion completion,
                        int64_t bytes, const void *source, void *target)
{
    return move_bytes(REQUEST("tv_copy_bytes", TVK_ON_DEVICE), bytes, source, target);
}

tv_status tv_set_vector_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                              int64_t element_bytes, int64_t count, const void *source,
                              int64_t source_inc, void *target, int64_t target_inc)
{
    return move_vector(REQUEST("tv_set_vector", TVK_TO_DEVICE), element_bytes, count, source,
                       source_inc, target, target_inc);
}

tv_status tv_get_vector_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                              int64_t element_bytes, int64_t count, const void *source,
                              int64_t source_inc, void *target, int64_t target_inc)
{
    return move_vector(REQUEST("tv_get_vector", TVK_TO_HOST), element_bytes, count, source,
                       source_inc, target, target_inc);
}

tv_status tv_copy_vector_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                               int64_t element_bytes, int64_t count, const void *source,
                               int64_t source_inc, void *target, int64_t target_inc)
{
    return move_vector(REQUEST("tv_copy_vector", TVK_ON_DEVICE), element_bytes, count, source,
                       source_inc, target, target_inc);
}

tv_status tv_set_matrix_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                              int64_t element_bytes, int64_t rows, int64_t columns,
                              const void *source, int64_t source_ld, void *target,
                              int64_t target_ld)
{
    return move_matrix(REQUEST("tv_set_matrix", TVK_TO_DEVICE), element_bytes, rows, columns,
                       source, source_ld, target, target_ld);
}

tv_status tv_get_matrix_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                              int64_t element_bytes, int64_t rows, int64_t columns,
                              const void *source, int64_t source_ld, void *target,
                              int64_t target_ld)
{
    return move_matrix(REQUEST("tv_get_matrix", TVK_TO_HOST), element_bytes, rows, columns, source,
                       source_ld, target, target_ld);
}

tv_status tv_copy_matrix_sized(tv_context *context, tv_queue *queue, tv_completion completion,
                               int64_t element_bytes, int64_t rows, int64_t columns,
                               const void *source, int64_t source_ld, void *target,
                               int64_t target_ld)
{
    return move_matrix(REQUEST("tv_copy_matrix", TVK_ON_DEVICE), element_bytes, rows, columns,
                       source, source_ld, target, target_ld);
}

tv_status tv_set_transposed_as(tv_context *context, tv_queue *queue, tv_completion completion,
                               tv_type type, char op, int64_t rows, int64_t columns,
                               const void *source, int64_t source_ld, void *target,
                               int64_t target_ld, int64_t panel_columns)
{
    return transpose_array(REQUEST("tv_set_transposed", TVK_TO_DEVICE), type, op,
                           &RAW_MATRIX(source, rows, columns, source_ld),
                           &RAW_MATRIX(target, columns, rows, target_ld), panel_columns);
}

tv_status tv_get_transposed_as(tv_context *context, tv_queue *queue, tv_completion completion,
                               tv_type type, char op, int64_t rows, int64_t columns,
                               const void *source, int64_t source_ld, void *target,
                               int64_t target_ld, int64_t panel_columns)
{
    return transpose_array(REQUEST("tv_get_transposed", TVK_TO_HOST), type, op,
                           &RAW_MATRIX(source, rows, columns, source_ld),
                           &RAW_MATRIX(target, columns, rows, target_ld), panel_columns);
}

tv_status tv_copy_transposed_as(tv_context *context, tv_queue *queue, tv_completion completion,
                                tv_type type, char op, int64_t rows, int64_t columns,
                                const void *source, int64_t source_ld, void *target,
                                int64_t target_ld)
{
    return transpose_array(REQUEST("tv_copy_transposed", TVK_ON_DEVICE), type, op,
                           &RAW_MATRIX(source, rows, columns, source_ld),
                           &RAW_MATRIX(target, columns, rows, target_ld), 0);
}
