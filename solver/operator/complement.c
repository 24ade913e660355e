#include "solver/operator/complement.h"

#include "cuda/dense/block.h"

static void free_room(tvi_complement *complement)
{
    tv_multivec_free(complement->parts);
    tv_multivec_free(complement->scratch);
    tvi_storage_free(complement->partials);
    tvi_merger_free(&complement->merger);
    complement->parts = complement->scratch = NULL;
    complement->partials = NULL;
}

/* It serves both modes. Collective. */
static tv_status allocate_room(tvi_complement *complement, const tvi_linop *op, int64_t columns)
{
    tv_context *context = op->context;
    tv_comm *comm = complement->sums.comm;
    const int64_t count = complement->basis->columns;
    const int64_t bytes = count * columns * TVK_MAX_BINNED_PARTS * (int64_t)sizeof(tvk_binned);
    tv_status status = tv_multivec_create(&complement->parts, context, op->type, count, columns);
    TVI_THEN(status, tvi_vector_for(op, columns, &complement->scratch));
    if (tv_comm_size(comm) > 1)
        TVI_THEN(status, tvi_storage_create(&complement->partials, context, bytes, NULL));
    return tvi_merger_reserve(&complement->merger, comm, context, status, bytes);
}

tv_status tvi_complement_reserve(tvi_complement *complement, const tvi_linop *op, int64_t columns)
{
    tvi_run *sums = &complement->sums;
    sums->status = TV_OK;
    if (columns > tv_multivec_columns(complement->scratch)) {
        free_room(complement);
        sums->status = allocate_room(complement, op, columns);
    }
    const tv_status status = tvi_run_reserve(sums, op->type, columns, complement->basis->columns);
    if (status != TV_OK)
        free_room(complement);
    return status;
}

void tvi_complement_free(tvi_complement *complement)
{
    free_room(complement);
    tvi_run_free(&complement->sums);
    tv_multivec_free(complement->basis);
}

static tvi_partials partials_for(const tvi_complement *complement, const tv_multivec *y)
{
    return tvi_partials_range(complement->sums.dots, 0, complement->basis->columns * y->columns);
}

void tvi_take_null_parts(const tvi_complement *complement, tvi_run *run, const tv_multivec *y)
{
    const tvi_partials partials = partials_for(complement, y);
    TVI_THEN(run->status,
             tvi_block_step(NULL, (tvi_host_matrix){0}, complement->basis, y, partials));
    run->status = tvi_comm_merge(run->comm, run->status, 1, &partials);
}

/* This rank's partials of N^H y, on the device. A pass over y serves several null vectors. */
static tv_status take_partials(const tv_multivec *basis, const tv_multivec *y,
                               tvi_partials partials)
{
    const tv_context *context = y->context;
    for (int64_t first = 0; first < basis->columns; first += TVK_MAX_PAIRS) {
        tvk_fused_task task = {.reduce = tvi_reduce_task(TVK_DOT, y, y),
                               .pairs = tvk_min(basis->columns - first, TVK_MAX_PAIRS)};
        for (int p = 0; p < task.pairs; ++p) {
            const tv_multivec vector = tvi_column_range(basis, first + p, 1);
            task.x[p] = (tvk_columns){tvi_columns(&vector).data, .pitch = 0};
            task.y[p] = tvi_columns(y);
        }
        task.reduce.x = task.x[0];
        task.reduce.keeps_partials = true;
        task.reduce.results =
            (tvk_columns){tvi_partials_range(partials, first, 0).data, basis->columns};
        TVI_TRY(context->backend->reduce->fused(context->queue->handle, &task, NULL, 0));
    }
    return TV_OK;
}

/* The step parts = N^H y, over several ranks. */
static void merge_null_parts(const tvi_complement *complement, tvi_run *run, const tv_multivec *y,
                             tv_multivec *parts)
{
    tvi_partials partials =
        tvi_partials_for(TVK_DOT, y->context, y->type, parts->rows * parts->columns);
    partials.data = tvi_storage_data(complement->partials);
    TVI_THEN(run->status, take_partials(complement->basis, y, partials));
    const tvk_summands sums = tvi_summands_of(partials);
    run->status = tvi_merge_on_device(&complement->merger, run->status, 1, &sums);
    TVI_THEN(run->status, tvi_finish_on_device(partials, parts));
}

void tvi_project_out(const tvi_complement *complement, tvi_run *run, tv_multivec *y)
{
    const tv_multivec *basis = complement->basis;
    tv_multivec parts = tvi_column_range(complement->parts, 0, y->columns);
    if (tv_comm_size(run->comm) == 1)
        TVI_THEN(run->status, tv_gram_into(basis, y, &parts));
    else
        merge_null_parts(complement, run, y, &parts);
    TVI_THEN(run->status, tv_update_from(tv_real(-1), basis, &parts, tv_real(1), y));
}

static tvi_linop unprojected(const tvi_linop *op)
{
    tvi_linop inner = *op;
    inner.ops = op->unprojected_ops;
    return inner;
}

static tv_status reserve(const char *call, const tvi_linop *op, tv_status status, int64_t columns)
{
    const tvi_linop inner = unprojected(op);
    return inner.ops->reserve(call, &inner, status, columns);
}

static void apply_and_project(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                              tv_multivec *y)
{
    const tvi_linop inner = unprojected(op);
    tvi_apply(&inner, run, x, y);
    tvi_project_out(op->complement, run, y);
}

/* A residual is in the complement only up to rounding, and a good M makes much of the rest. */
static void apply_between_projections(const tvi_linop *op, tvi_run *run, const tv_multivec *x,
                                      tv_multivec *y)
{
    tv_multivec projected = tvi_column_range(op->complement->scratch, 0, x->columns);
    TVI_THEN(run->status, tv_copy(x, &projected));
    tvi_project_out(op->complement, run, &projected);
    apply_and_project(op, run, &projected, y);
}

/* A dot (x, L x) that the product ends in is (x, P L x) too, since P x = x. */
static void multiply_and_project(const tvi_linop *op, tvi_run *run, tvk_sparse_task task,
                                 const tv_multivec *x, tv_multivec *y)
{
    const tvi_linop inner = unprojected(op);
    inner.ops->multiply(&inner, run, task, x, y);
    tvi_project_out(op->complement, run, y);
}

static void multiply_moduli(const tvi_linop *op, tvi_run *run, const tv_multivec *x, tv_multivec *y)
{
    const tvi_linop inner = unprojected(op);
    inner.ops->multiply_moduli(&inner, run, x, y);
}

static tvi_linop wrap(const tvi_complement *complement, tvi_linop op, const tvi_linop_ops *ops)
{
    op.unprojected_ops = op.ops;
    op.ops = ops;
    op.complement = complement;
    return op;
}

tvi_linop tvi_projected_after(const tvi_complement *complement, tvi_linop op)
{
    static const tvi_linop_ops without_rows = {.reserve = reserve, .apply = apply_and_project};
    static const tvi_linop_ops with_rows = {.reserve = reserve,
                                            .apply = apply_and_project,
                                            .multiply = multiply_and_project,
                                            .multiply_moduli = multiply_moduli};
    return wrap(complement, op, op.ops->multiply ? &with_rows : &without_rows);
}

tvi_linop tvi_projected_around(const tvi_complement *complement, tvi_linop op)
{
    static const tvi_linop_ops ops = {.reserve = reserve, .apply = apply_between_projections};
    return wrap(complement, op, &ops);
}
