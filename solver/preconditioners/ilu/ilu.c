/* ILU as a preconditioner: following the matrix, and z = (I + U)^-1 (I + L)^-1 D^-1 r. */
#include "solver/preconditioners/ilu/ilu.h"

#include <stdlib.h>

#include "cuda/sparse/entries.h"

/* A row is very long if it has more entries than this, and more than so many times the mean. One
 * such row would hold up its whole colour. */
enum { LONG_ROW = 256, LONG_ROW_MEANS = 8 };

static tv_status analyse(const char *call, tv_precond *m)
{
    if (m->matrix->local)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_MATRIX,
                    "%s: ILU needs the entries, which an operator does not have; make it for a "
                    "sparse matrix that is like the operator, and give it to tv_solver_use_precond",
                    call);
}

static void free_triangles(tvi_ilu *ilu)
{
    tvi_level_matrix_free(&ilu->lower);
    tvi_level_matrix_free(&ilu->upper);
    ilu->lower = ilu->upper = (tvi_level_matrix){0};
}

/* The order waits for the first values, since it looks for zeros on the diagonal. */
static tv_status factor_own_block(const char *call, tv_precond *m, tv_multivec *pivots)
{
    tvi_ilu *ilu = m->state;
    tvi_setup setup = tvi_setup_begin(call, m->a.context);
    const tvk_csr a = tvi_sparse_to_csr(&setup, m->matrix->local);
    const tvk_ilu_block block = {
        .a = a, .longest_coupled = tvk_max(LONG_ROW, LONG_ROW_MEANS * a.entries / a.rows)};
    if (!ilu->order.positions)
        tvi_ilu_find_order(&setup, &block, &ilu->order);
    if (!tvi_setup_failed(&setup))
        tvi_ilu_factor(&setup, block, m->a.row_layout, ilu, pivots);
    return tvi_setup_end(&setup);
}

static tv_status update(const char *call, tv_precond *m)
{
    TVI_TRACE("ILU set-up");
    if (m->a.context->reproducible)
        TVI_THEN(m->run.status,
                 TVI_REFUSE("%s: ILU works within each rank's rows, so its bits depend on the "
                            "ranks; in the reproducible mode, use another preconditioner",
                            call));
    free_triangles(m->state);
    tv_multivec *pivots = NULL;
    TVI_THEN(m->run.status, tvi_vector_for(&m->a, 1, &pivots));
    if (tv_multivec_rows(pivots) > 0)
        TVI_THEN(m->run.status, factor_own_block(call, m, pivots));
    double range[2];
    const tv_status status = tvi_invert_scaling(m, pivots, range);
    tv_multivec_free(pivots);
    return status;
}

/* A rank keeps its new vector only if all have theirs, so that they agree on what is missing. */
static tv_status reserve(const char *call, tv_precond *m, int64_t columns)
{
    tvi_ilu *ilu = m->state;
    if (columns <= tv_multivec_columns(ilu->work))
        return TV_OK;
    tv_multivec *wider = NULL;
    tv_status status = tvi_check_not_recording(call, m->a.context);
    TVI_THEN(status,
             tv_multivec_create(&wider, m->a.context, m->a.type, ilu->order.length, columns));
    status = tvi_agree(m->run.comm, status);
    tv_multivec_free(status == TV_OK ? ilu->work : wider);
    if (status == TV_OK)
        ilu->work = wider;
    return status;
}

/* y = y - T y in the rows of one colour, which T does not couple. */
static void sweep(tvi_run *run, const tvi_level_matrix *triangle, tvi_colour colour,
                  const tv_multivec *y)
{
    const tv_multivec own = tvi_window(y, colour.first, colour.rows, 0, y->columns);
    tvk_level_task task = {.type = y->type,
                           .y_type = y->type,
                           .columns = y->columns,
                           .m = tvi_level_operand(triangle),
                           .beta = 1,
                           .gamma = -1,
                           .x = tvi_columns(y),
                           .b = tvi_columns(&own),
                           .y = tvi_columns(&own)};
    task.m.rows = (int32_t)colour.rows;
    task.m.starts += tvk_level_slices(colour.first, task.m.lane_bits);
    const tv_context *context = run->context;
    TVI_THEN(run->status, context->backend->multigrid->level_pass(context->queue->handle, &task));
}

/* The sweeps work on a copy in the order of the colours, where their accesses are contiguous. The
 * first colour has no entries in L, and the last none in U. */
static void apply(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    if (r->rows == 0 || r->columns == 0 || run->status != TV_OK)
        return;
    const tvi_ilu *ilu = m->state;
    const tvi_ilu_order *order = &ilu->order;
    const int32_t *positions = tvi_storage_data(order->positions);
    const tv_multivec y = tvi_column_range(ilu->work, 0, r->columns);
    tvi_setup setup = tvi_setup_begin(__func__, run->context);
    TVI_FOR_EACH_TYPED(&setup, enter_sweeps, r->type, r->rows, .columns = r->columns,
                       .positions = positions, .inverse_pivots = tvi_columns(m->scaling).data,
                       .r = tvi_columns(r), .y = tvi_columns(&y));
    run->status = tvi_setup_end(&setup);

    for (int64_t c = 1; c < order->colour_count; ++c)
        sweep(run, &ilu->lower, order->colours[c], &y);
    for (int64_t c = order->colour_count - 2; c >= 0; --c)
        sweep(run, &ilu->upper, order->colours[c], &y);

    const tvk_index_task leave = {.type = r->type,
                                  .count = r->rows,
                                  .columns = r->columns,
                                  .raw = {.indices = positions, .rows = order->length},
                                  .x = tvi_columns(&y),
                                  .values = tvi_columns(z)};
    TVI_THEN(run->status,
             run->context->backend->index->gather(run->context->queue->handle, &leave));
}

static void free_state(tv_precond *m)
{
    tvi_ilu *ilu = m->state;
    free_triangles(ilu);
    tvi_storage_free(ilu->order.positions);
    free(ilu->order.colours);
    tv_multivec_free(ilu->work);
}

static int traits(const tv_precond *m)
{
    (void)m;
    return TV_TRAIT_RECORDABLE;
}

const tvi_precond_ops tvi_ilu_ops = {.name = "ilu",
                                     .state_bytes = sizeof(tvi_ilu),
                                     .analyse = analyse,
                                     .update = update,
                                     .reserve = reserve,
                                     .apply = apply,
                                     .free = free_state,
                                     .traits = traits};
