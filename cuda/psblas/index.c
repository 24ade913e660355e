#include "cuda/psblas/index.h"

#include "cuda/psblas/vector.h"

tv_status tvp_move_rows(const tv_multivec *x, bool bounded, const int *indices, int base,
                        const tv_multivec *values, const tv_coef *beta)
{
    if (values->rows == 0 || values->columns == 0)
        return TV_OK;
    tvk_index_task task = {
        .type = x->type,
        .count = values->rows,
        .columns = values->columns,
        .raw = {indices, base, bounded ? x->rows : INT64_MAX, tvp_process.overrun},
        .x = tvi_columns(x),
        .values = tvi_columns(values),
    };
    const tvk_index_ops *ops = x->context->backend->index;
    tvk_queue *queue = x->context->queue->handle;
    if (!beta)
        return ops->gather(queue, &task);
    TVI_TRY(tvi_convert_coef("scatter", "beta", *beta, "x", x, &task.beta));
    return ops->scatter(queue, &task);
}

/* Plain host memory would fault the GPU, and take every later call down with it. */
static tv_status check_reachable(const char *name, const void *array, const tv_context *context)
{
    TVI_TRY(tvp_require(name, array));
    bool reached = false;
    TVI_TRY(context->backend->memory->reaches(context->device, array, &reached));
    if (!reached)
        return TVI_REFUSE("%s (%p) is neither device memory nor a mapped alias", name, array);
    return TV_OK;
}

static tv_status find_indices(tvp_index_kind kind, const tvp_exchange *e, const int **indices)
{
    int64_t offset = 0;
    TVI_TRY(tvp_offset("first", e->first, e->base, &offset));
    if (kind == TVP_INDEX_ARRAY) {
        TVI_TRY(check_reachable("idx", e->idx, e->x->context));
        *indices = (const int *)e->idx + offset;
        return TV_OK;
    }
    const tv_multivec *vector = e->idx;
    if (vector->count_ == 0)
        return TVI_REFUSE("idxVec has no columns");
    if (offset + e->n > vector->size_)
        return TVI_REFUSE("n (%d) indices from first (%d, with base %d) on exceed the size of "
                          "idxVec (%d)",
                          e->n, e->first, e->base, vector->size_);
    *indices = (const int *)tvi_columns(vector).data + offset;
    return TV_OK;
}

tv_status tvp_exchange_rows(tv_type type, tvp_index_kind kind, const tvp_exchange *e,
                            const tv_coef *beta)
{
    TVI_TRY(tvp_check_vector("x", e->x, type));
    if (kind == TVP_INDEX_VECTOR)
        TVI_TRY(tvp_check_vector("idxVec", e->idx, TV_INT32));
    if (e->n == 0)
        return TV_OK;
    TVI_TRY(tvp_require_count("n", e->n));
    if (e->col < 0 || e->col >= e->x->count_)
        return TVI_REFUSE("col (%d) is not among the %d columns of x, counted from 0", e->col,
                          e->x->count_);
    const int *indices = NULL;
    int64_t offset = 0;
    TVI_TRY(find_indices(kind, e, &indices));
    TVI_TRY(tvp_offset("hfirst", e->hfirst, e->base, &offset));
    TVI_TRY(check_reachable("buf", e->buf, e->x->context));

    const tv_multivec column = tvi_window(e->x, 0, e->x->rows, e->col, 1);
    void *start = (char *)e->buf + offset * (int64_t)tv_type_size(type);
    const tv_multivec values = tvp_window_over(&tvp_process.handle, type, start, e->n, 1, e->n);
    return tvp_move_rows(&column, true, indices, e->base, &values, beta);
}

tv_status tvp_insert(tv_type type, int n, const tv_multivec *indices, const tv_multivec *values,
                     int dupl, int base, const tv_multivec *x)
{
    TVI_TRY(tvp_check_vector("idxVec", indices, TV_INT32));
    TVI_TRY(tvp_check_vector("valVec", values, type));
    TVI_TRY(tvp_check_vector("x", x, type));
    if (n == 0)
        return TV_OK;
    TVI_TRY(tvp_check_length(n, "valVec", values));
    TVI_TRY(tvp_check_columns("valVec", values, "x", x));
    const int *list = NULL;
    const tvp_exchange from_start = {.x = x, .n = n, .first = base, .idx = indices, .base = base};
    TVI_TRY(find_indices(TVP_INDEX_VECTOR, &from_start, &list));
    const tv_multivec used = tvi_window(values, 0, n, 0, x->columns);
    TVI_TRY(tvi_check_apart("insertion", "valVec", &used, "x", x));
    bool adds = false;
    TVI_TRY(tvp_dupl_adds(&tvp_process.generation, dupl, &adds));
    const tv_coef beta = tv_real(adds);
    return tvp_move_rows(x, true, list, base, &used, &beta);
}
