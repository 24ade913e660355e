#include "cuda/runtime/checks.h"

tv_status tvi_choose_queue(const char *call, tv_context *context, tv_queue **queue)
{
    if (!*queue)
        *queue = context->queue;
    if ((*queue)->context != context)
        return TVI_REFUSE("%s: the queue belongs to another context", call);
    if (context->recording && *queue != context->queue)
        return TVI_FAIL(TV_ERROR_RECORDING,
                        "%s: only the current queue can be used while a graph is being recorded",
                        call);
    return TV_OK;
}

tv_status tvi_check_type(const char *call, tv_type type)
{
    if (tv_type_size(type) == 0)
        return TVI_REFUSE("%s: %d is no element type", call, (int)type);
    return TV_OK;
}

tv_status tvi_check_floating(const char *call, const char *name, tv_type type)
{
    if (type == TV_INT32)
        return TVI_REFUSE("%s: %s is int32, but this needs a floating type", call, name);
    return tvi_check_type(call, type);
}

tv_status tvi_check_base(const char *call, int base)
{
    if (base != 0 && base != 1)
        return TVI_REFUSE("%s: base is %d, but must be 0 or 1", call, base);
    return TV_OK;
}

tv_status tvi_check_aligned(const char *call, const char *name, const void *data, tv_type type)
{
    const size_t alignment = tv_type_size(tv_type_real(type));
    if ((uintptr_t)data & (alignment - 1))
        return TVI_REFUSE("%s: %s (%p) is not aligned to the %zu bytes that %s needs", call, name,
                          data, alignment, tv_type_name(type));
    return TV_OK;
}

tv_status tvi_check_host_type(const char *call, const char *name, tv_type given, tv_type needed)
{
    if (given != needed)
        return TVI_REFUSE("%s: %s is an array of %s, but must be of %s", call, name,
                          tv_type_name(given), tv_type_name(needed));
    return TV_OK;
}

tv_status tvi_check_range(const char *call, const char *what, int64_t first, int64_t count,
                          int64_t extent)
{
    if (first < 0 || count < 0 || count > extent - first)
        return TVI_REFUSE("%s: %" PRId64 " %s from offset %" PRId64 " do not lie within %" PRId64
                          " %s",
                          call, count, what, first, extent, what);
    return TV_OK;
}

tv_status tvi_check_layout(const char *call, const char *ld_name, int64_t rows, int64_t columns,
                           int64_t ld, size_t element_bytes)
{
    TVI_TRY(tvi_check_count(call, "rows", rows));
    TVI_TRY(tvi_check_count(call, "columns", columns));
    if (ld < rows)
        return TVI_REFUSE("%s: %s is %" PRId64 ", less than the %" PRId64 " rows", call, ld_name,
                          ld, rows);
    int64_t bytes = 0;
    if (__builtin_mul_overflow(ld, element_bytes, &bytes) ||
        __builtin_mul_overflow(bytes, columns, &bytes))
        return TVI_REFUSE("%s: %" PRId64 " columns with %s %" PRId64 " span 2^63 bytes or more",
                          call, columns, ld_name, ld);
    return TV_OK;
}

tv_status tvi_check_compatible(const char *call, const char *name, const tv_multivec *x,
                               const char *model_name, const tv_multivec *model)
{
    TVI_TRY(tvi_check_pointer(call, name, x));
    if (x->context != model->context)
        return TVI_REFUSE("%s: %s and %s belong to different contexts", call, name, model_name);
    if (x->type != model->type)
        return TVI_REFUSE("%s: %s is %s, but %s is %s", call, name, tv_type_name(x->type),
                          model_name, tv_type_name(model->type));
    return TV_OK;
}

tv_status tvi_check_alike(const char *call, const char *name, const tv_multivec *x,
                          const char *model_name, const tv_multivec *model)
{
    TVI_TRY(tvi_check_compatible(call, name, x, model_name, model));
    if (x->rows != model->rows || x->columns != model->columns)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but %s is " TVI_SHAPE, call, name,
                          TVI_SHAPE_OF(x), model_name, TVI_SHAPE_OF(model));
    return TV_OK;
}
