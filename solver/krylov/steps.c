#include "solver/krylov/steps.h"

#include "cuda/transfer/transfer.h"
#include "solver/preconditioners/preconditioner.h"

tv_status tvi_work_vector(const tv_solver *solver, tv_multivec **x)
{
    const tv_multivec *r = solver->r;
    return tv_multivec_create(x, r->context, r->type, r->rows, r->columns);
}

tv_status tvi_coefs_create(tv_solver *solver)
{
    const tv_multivec *r = solver->r;
    const int64_t count = TVI_COEF_SLOTS * r->columns;
    if (r->columns == 1)
        return TV_OK;
    TVI_TRY(tv_multivec_create(&solver->coefs.device, r->context, r->type, count, 1));
    return tv_memory_allocate(&solver->coefs.pinned, r->context, TV_MEMORY_PINNED,
                              count * (int64_t)tv_type_size(r->type));
}

tv_status tvi_steps_create(tv_solver *solver)
{
    if (tvi_is_preconditioned(solver))
        TVI_TRY(tvi_work_vector(solver, &solver->z));
    return tvi_coefs_create(solver);
}

void tvi_steps_free(tv_solver *solver)
{
    tv_multivec_free(solver->z);
    tv_multivec_free(solver->coefs.device);
    if (solver->coefs.pinned)
        (void)tv_memory_free(solver->context, TV_MEMORY_PINNED, solver->coefs.pinned);
    solver->z = solver->coefs.device = NULL;
    solver->coefs.pinned = NULL;
}

tv_coef tvi_coef(tv_solver *solver, const double complex *first, size_t stride_bytes)
{
    const tv_type type = solver->r->type;
    const int64_t columns = solver->r->columns, bytes = columns * (int64_t)tv_type_size(type);
    if (columns == 1)
        return tv_complex(creal(*first), tvk_is_complex(type) ? cimag(*first) : 0);

    const int slot = solver->coefs.latest = (solver->coefs.latest + 1) % TVI_COEF_SLOTS;
    char *staged = (char *)solver->coefs.pinned + slot * bytes;
    for (int64_t j = 0; j < columns; ++j)
        tvi_store_scalar(type, staged, j,
                         *(const double complex *)((const char *)first + j * stride_bytes));
    tv_multivec *row = &solver->coefs.rows[slot];
    *row = tvi_window(solver->coefs.device, slot * columns, 1, 0, 1);
    row->columns = columns;
    row->pitch = 1;
    const tvk_transfer_task upload = tvi_bytes_transfer(TVK_TO_DEVICE, bytes, staged, row->v_);
    TVI_STEP(solver, tvi_transfer_start(solver->context->queue, &upload));
    return tv_per_column(row);
}

void tvi_multiply(tv_solver *solver, const tv_multivec *x, tv_multivec *y)
{
    solver->status = tvi_matrix_apply(solver->a, solver->status, x, y);
}

void tvi_multiply_preconditioned(tv_solver *solver, const tv_multivec *x, tv_multivec *y)
{
    if (solver->z)
        tvi_precondition(solver, x, solver->z);
    tvi_multiply(solver, solver->z ? solver->z : x, y);
}

static tv_coef factors(tv_solver *solver)
{
    return TVI_COEF(solver, solver->progress, factor);
}

void tvi_residual_in_units(tv_solver *solver, tv_multivec *y)
{
    for (int64_t j = 0; j < y->columns; ++j) {
        tvi_progress *column = &solver->progress[j];
        column->unit = column->active ? tvi_unit_near(y->type, column->r_norm, 0) : 0;
        column->factor = column->active ? 1 / column->unit : 0;
    }
    TVI_STEP(solver, tv_axpby(factors(solver), solver->r, tv_real(0), y));
}

tv_status tvi_correct_solution(tv_solver *solver, tv_multivec *y, tv_multivec *x)
{
    tvi_progress *progress = solver->progress;
    tv_multivec *next = solver->z ? solver->z : y;
    if (solver->z)
        tvi_precondition(solver, y, next);
    for (int64_t j = 0; j < x->columns; ++j)
        progress[j].factor = progress[j].unit;
    TVI_STEP(solver, tv_axpby(tv_real(1), x, factors(solver), next));
    TVI_TRY(tvi_global_norms(solver, 0, next));

    for (int64_t j = 0; j < x->columns; ++j) {
        const bool finite = isfinite(tvi_norm_at(solver, j));
        if (progress[j].active && !finite)
            progress[j].result.outcome = TV_OUTCOME_NOT_FINITE;
        progress[j].factor = progress[j].active && finite;
    }
    const tv_coef taken = factors(solver);
    for (int64_t j = 0; j < x->columns; ++j)
        progress[j].factor = 1 - progress[j].factor;
    TVI_STEP(solver, tv_axpby(taken, next, factors(solver), x));
    return TV_OK;
}

tv_status tvi_merge_dots(tv_solver *solver, int64_t count)
{
    const tvi_partials dots = tvi_partials_range(solver->dots, 0, count);
    return tvi_comm_merge(solver->comm, solver->status, 1, &dots);
}

static tv_status local_dots(const tv_solver *solver, int count, const tvi_pair *pairs)
{
    if (count == 1)
        return tvi_reduce_partials(pairs->x, pairs->y, solver->dots);
    tvk_fused_task task = {tvi_reduce_task(TVK_DOT, pairs->x, pairs->y), .pairs = count};
    for (int i = 0; i < count; ++i) {
        task.x[i] = tvi_columns(pairs[i].x);
        task.y[i] = tvi_columns(pairs[i].y);
    }
    const tv_context *context = solver->context;
    return context->backend->reduce->fused(context->queue->handle, &task, solver->dots.data, count);
}

tv_status tvi_global_dots(tv_solver *solver, int count, const tvi_pair *pairs)
{
    TVI_STEP(solver, local_dots(solver, count, pairs));
    return tvi_merge_dots(solver, count * pairs->x->columns);
}

tv_status tvi_global_norms(tv_solver *solver, int64_t dots, const tv_multivec *x)
{
    const tvi_partials groups[] = {tvi_partials_range(solver->dots, 0, dots),
                                   tvi_partials_range(solver->norms, 0, x->columns)};
    TVI_STEP(solver, tvi_reduce_partials(x, x, groups[1]));
    return tvi_comm_merge(solver->comm, solver->status, 2, groups);
}

double complex tvi_dot_at(const tv_solver *solver, int64_t index)
{
    double complex dot = 0;
    tvi_finish_partials(tvi_partials_range(solver->dots, index, 1), TV_CDOUBLE, &dot);
    return dot;
}

double tvi_norm_at(const tv_solver *solver, int64_t index)
{
    return tvi_partial_value(solver->norms, index).re;
}

bool tvi_count_iteration(tv_solver *solver, int64_t column, double residual)
{
    tvi_progress *progress = &solver->progress[column];
    tvi_solver_report(solver, column, ++progress->result.iterations, residual * progress->unit);
    return progress->estimate > progress->goal &&
           progress->result.iterations < solver->max_iterations;
}
