/* What every distributed matrix has, and the product. */
#include "solver/distributed/matrix.h"

#include <stdlib.h>

#include "solver/distributed/halo.h"

tv_status tvi_matrix_begin(const char *call, tv_matrix **made, tv_status status,
                           tv_context *context, tv_layout *layout, tv_type type)
{
    TVI_TRY(tvi_check_pointer(call, "layout", layout));
    TVI_THEN(status, tvi_check_pointer(call, "context", context));
    TVI_THEN(status, tvi_check_not_recording(call, context));
    TVI_THEN(status, tvi_check_floating(call, "the matrix", type));
    tv_matrix *a = status == TV_OK ? tvi_allocate(1, sizeof *a) : NULL;
    if (!a)
        TVI_THEN(status, TV_ERROR_MEMORY);
    const tv_status agreed =
        tvi_comm_check_same(tv_layout_comm(layout), status, call, "the type of the values", type);
    if (agreed != TV_OK || status != TV_OK) {
        free(a);
        return agreed != TV_OK ? agreed : status;
    }
    a->layout = tvi_layout_hold(layout);
    a->column_layout = tvi_layout_hold(layout);
    a->context = tvi_context_hold(context);
    a->type = type;
    *made = a;
    return TV_OK;
}

tv_matrix *tvi_matrix_hold(tv_matrix *a)
{
    tvi_hold(&a->holds);
    return a;
}

void tv_matrix_free(tv_matrix *a)
{
    if (!a || !tvi_release_last(&a->holds))
        return;
    tvi_callback_free(a->callback);
    tv_halo_free(a->halo);
    tv_multivec_free(a->ghosts);
    tv_sparse_free(a->local);
    tvi_storage_free(a->changes);
    tv_assembly_free(a->assembly);
    tv_layout_free(a->layout);
    tv_layout_free(a->column_layout);
    tv_context_free(a->context);
    free(a->ghost_positions);
    free(a);
}

int64_t tv_matrix_nonzeros(const tv_matrix *a)
{
    return a ? a->nonzeros : 0;
}

int64_t tv_matrix_local_nonzeros(const tv_matrix *a)
{
    return a ? tv_sparse_nonzeros(a->local) : 0;
}

tv_type tv_matrix_type(const tv_matrix *a)
{
    return a ? a->type : TV_INT32;
}

tv_context *tv_matrix_context(const tv_matrix *a)
{
    return a ? a->context : NULL;
}

tv_layout *tv_matrix_layout(const tv_matrix *a)
{
    return a ? a->layout : NULL;
}

tv_layout *tv_matrix_column_layout(const tv_matrix *a)
{
    return a ? a->column_layout : NULL;
}

static tv_status reserve_local(const char *call, tv_matrix *a, int64_t columns)
{
    TVI_TRY(tvi_sparse_reserve(call, a->local, columns));
    if (!a->ghosts || columns <= a->ghosts->columns)
        return TV_OK;
    tv_multivec *wider = NULL;
    TVI_TRY(
        tv_multivec_create(&wider, a->ghosts->context, a->ghosts->type, a->ghosts->rows, columns));
    tv_multivec_free(a->ghosts);
    a->ghosts = wider;
    return TV_OK;
}

static tv_status reserve(const char *call, tv_matrix *a, tv_status status, int64_t columns)
{
    if (a->local)
        TVI_THEN(status, reserve_local(call, a, columns));
    /* Ranks that had replayed a change unequally often would not renew their preconditioners alike.
     */
    const tvi_named_value shared[] = {
        {"the number of columns", columns},
        {"the number of changes to the matrix", a->changes ? a->changes->changes : 0},
        {"whether a graph is being recorded", a->halo && a->context->recording}};
    TVI_TRY(tvi_comm_check_all_same(a->layout->comm, status, call, TVI_COUNT_OF(shared), shared));
    return a->halo ? tvi_halo_reserve(a->halo, status, columns) : status;
}

tv_status tvi_matrix_reserve(const char *call, tv_matrix *a, tv_status status, int64_t columns)
{
    if (a->halo)
        TVI_THEN(status, tvi_check_not_recording(call, a->context));
    return reserve(call, a, status, columns);
}

/* All ranks have the same `width`, and those that have not failed no more columns. */
static tv_status multiply(tv_matrix *a, tv_status status, const tv_multivec *x,
                          tvk_sparse_task task, int64_t width)
{
    TVI_TRACE("sparse product");
    if (!a->halo)
        return status == TV_OK ? tvi_sparse_multiply(a->local, TVI_ALL_ROWS, task) : status;
    tv_multivec ghosts = tvi_column_range(a->ghosts, 0, status == TV_OK ? x->columns : 0);
    task.ghosts = tvi_columns(&ghosts);

    tvi_halo_begin(a->halo, status, x, width);
    TVI_THEN(status, tvi_sparse_multiply(a->local, TVI_INTERIOR_ROWS, task));
    TVI_TRY(tvi_halo_end(a->halo, status, &ghosts));
    return tvi_sparse_multiply(a->local, TVI_BOUNDARY_ROWS, task);
}

tv_status tvi_matrix_multiply(tv_matrix *a, tv_status status, const tv_multivec *x,
                              tvk_sparse_task task)
{
    return multiply(a, status, x, task, x->columns);
}

/* A rank that has failed may not know the columns, so the ranks cannot make room for more. */
static void apply_deferring(const char *call, tv_matrix *a, tv_status status, const tv_multivec *x,
                            tvk_sparse_task task)
{
    if (task.columns > a->agreed_columns)
        TVI_THEN(status, TVI_REFUSE("%s: x has %" PRId64 " columns, but failures are deferred, and "
                                    "the last product on which the ranks agreed had %" PRId64,
                                    call, task.columns, a->agreed_columns));
    status = multiply(a, status, x, task, a->agreed_columns);
    tvi_comm_defer(a->layout->comm, status, task.columns);
}

tv_status tvi_matrix_apply(const char *call, tv_matrix *a, tv_status status, const tv_multivec *x,
                           tvk_sparse_task task)
{
    tv_comm *comm = a->layout->comm;
    if (a->halo && !a->halo->transport->is_queued)
        TVI_THEN(status, tvi_check_not_recording(call, a->context));
    if (tvi_comm_defers(comm) && a->agreed_columns > 0) {
        apply_deferring(call, a, status, x, task);
        return TV_OK;
    }
    TVI_TRY(reserve(call, a, status, task.columns));
    a->agreed_columns = task.columns;
    return tvi_agree(comm, tvi_matrix_multiply(a, TV_OK, x, task));
}
