#include "solver/operator/run.h"

#include <stdlib.h>

#include "cuda/transfer/transfer.h"

/* Every reduction also carries whether a rank asks to stop. */
static tv_status merge_both(tvi_run *run, tvi_partials first, tvi_partials second)
{
    tvk_partial stop = {{run->asks_to_stop}};
    const tvi_partials groups[] = {first, second, {TVK_AMAX, .count = 1, .data = &stop}};
    TVI_TRY(tvi_comm_merge(run->comm, run->status, TVI_COUNT_OF(groups), groups));
    run->stopped = stop.word[0] > 0;
    return TV_OK;
}

static tv_status allocate_partials(const tvi_run *run, tvk_reduction reduction, int64_t count,
                                   tvi_partials *partials)
{
    *partials = tvi_partials_for(reduction, run->context, run->type, count);
    partials->data = tvi_allocate(count, tvi_partial_bytes(*partials));
    return partials->data ? TV_OK : TV_ERROR_MEMORY;
}

static tv_status allocate_scalars(tvi_run *run, int64_t dots_per_column)
{
    const int64_t coefs = TVI_COEF_SLOTS * run->columns;
    TVI_TRY(allocate_partials(run, TVK_DOT, run->columns * dots_per_column, &run->dots));
    TVI_TRY(allocate_partials(run, TVK_NRM2, run->columns, &run->norms));
    if (run->columns == 1)
        return TV_OK;
    TVI_TRY(tv_multivec_create(&run->coefs.device, run->context, run->type, coefs, 1));
    return tvi_storage_create_pinned(&run->coefs.pinned, run->context,
                                     coefs * (int64_t)tv_type_size(run->type));
}

tv_status tvi_run_reserve(tvi_run *run, tv_type type, int64_t columns, int64_t dots_per_column)
{
    const bool same_mode = (run->dots.binned > 0) == run->context->reproducible;
    const bool same_size = run->columns == columns && run->dots.count == columns * dots_per_column;
    if (run->norms.data && same_mode && same_size)
        return tvi_agree(run->comm, run->status);
    tvi_run_free(run);
    run->type = type;
    run->columns = columns;
    TVI_THEN(run->status, allocate_scalars(run, dots_per_column));
    tv_status status = tvi_agree(run->comm, run->status);
    /* A first message of full length gives the communicator room, too. */
    TVI_THEN(status, merge_both(run, run->dots, run->norms));
    if (status != TV_OK)
        tvi_run_free(run);
    return status;
}

void tvi_run_free(tvi_run *run)
{
    free(run->dots.data);
    free(run->norms.data);
    tv_multivec_free(run->coefs.device);
    tvi_storage_free(run->coefs.pinned);
    run->dots = run->norms = (tvi_partials){0};
    run->coefs = (tvi_coefs){0};
    run->columns = 0;
}

tv_coef tvi_coef(tvi_run *run, const double complex *first, size_t stride_bytes)
{
    const int64_t columns = run->columns, bytes = columns * (int64_t)tv_type_size(run->type);
    if (columns == 1)
        return tv_complex(creal(*first), tvk_is_complex(run->type) ? cimag(*first) : 0);

    const int slot = (run->coefs.latest + 1) % TVI_COEF_SLOTS;
    run->coefs.latest = slot;
    char *staged = (char *)run->coefs.pinned->data + slot * bytes;
    for (int64_t j = 0; j < columns; ++j)
        tvi_store_scalar(run->type, staged, j,
                         *(const double complex *)((const char *)first + j * stride_bytes));
    tv_multivec *row = &run->coefs.rows[slot];
    *row = tvi_window(run->coefs.device, slot * columns, 1, 0, 1);
    row->columns = columns;
    row->pitch = 1;
    const tvk_transfer_task upload = tvi_bytes_transfer(TVK_TO_DEVICE, bytes, staged, row->v_);
    TVI_THEN(run->status, tvi_transfer_start(run->context->queue, &upload));
    return tv_per_column(row);
}

tv_status tvi_merge(tvi_run *run, tvi_partials partials)
{
    return merge_both(run, partials, (tvi_partials){0});
}

static tv_status local_dots(const tvi_run *run, int count, const tvi_pair *pairs)
{
    if (count == 1)
        return tvi_reduce_partials(pairs->x, pairs->y, run->dots);
    tvk_fused_task task = {tvi_reduce_task(TVK_DOT, pairs->x, pairs->y), .pairs = count};
    for (int i = 0; i < count; ++i) {
        task.x[i] = tvi_columns(pairs[i].x);
        task.y[i] = tvi_columns(pairs[i].y);
    }
    const tv_context *context = run->context;
    return context->backend->reduce->fused(context->queue->handle, &task, run->dots.data, count);
}

tv_status tvi_global_dots(tvi_run *run, int count, const tvi_pair *pairs)
{
    TVI_THEN(run->status, local_dots(run, count, pairs));
    return tvi_merge(run, tvi_partials_range(run->dots, 0, count * pairs->x->columns));
}

tv_status tvi_global_norms(tvi_run *run, int64_t dots, const tv_multivec *x)
{
    const tvi_partials norms = tvi_partials_range(run->norms, 0, x->columns);
    TVI_THEN(run->status, tvi_reduce_partials(x, x, norms));
    return merge_both(run, tvi_partials_range(run->dots, 0, dots), norms);
}

double complex tvi_dot_at(const tvi_run *run, int64_t index)
{
    double complex dot = 0;
    tvi_finish_partials(tvi_partials_range(run->dots, index, 1), TV_CDOUBLE, &dot);
    return dot;
}

double tvi_norm_at(const tvi_run *run, int64_t index)
{
    return tvi_partial_value(run->norms, index).re;
}

tv_status tvi_global_amax(tvi_run *run, const tv_multivec *x, double *largest)
{
    tvk_partial partial = {{0}};
    const tvi_partials partials = {TVK_AMAX, .count = 1, .data = &partial};
    TVI_THEN(run->status, tvi_reduce_partials(x, x, partials));
    TVI_TRY(tvi_merge(run, partials));
    *largest = tvi_partial_value(partials, 0).re;
    return TV_OK;
}
