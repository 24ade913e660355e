#include "solver/krylov/cg_scalars.h"

#include <float.h>
#include <string.h>

#include "cuda/transfer/transfer.h"

static int64_t column_count(const tvi_cg_scalars *scalars)
{
    return scalars->solver->r->columns;
}

static int64_t byte_count(const tvi_cg_scalars *scalars)
{
    return column_count(scalars) * (int64_t)sizeof *scalars->host;
}

static tv_status upload(const tvi_cg_scalars *scalars)
{
    const tvk_transfer_task task = tvi_bytes_transfer(TVK_TO_DEVICE, byte_count(scalars),
                                                      scalars->host, scalars->device->data);
    return tvi_transfer_start(scalars->solver->context->queue, &task);
}

tv_status tvi_cg_download(tvi_cg_scalars *scalars)
{
    const tvk_transfer_task task =
        tvi_bytes_transfer(TVK_TO_HOST, byte_count(scalars), scalars->host, scalars->device->data);
    return tvi_transfer(scalars->solver->context->queue, &task);
}

tv_status tvi_cg_scalars_create(tvi_cg_scalars *scalars, tv_solver *solver)
{
    const bool calls_back = solver->a->callback.apply || solver->callback.apply;
    *scalars = (tvi_cg_scalars){solver, .alone = tv_comm_size(solver->comm) == 1 && !calls_back};
    const int64_t bytes = byte_count(scalars);
    void *pinned = NULL;
    TVI_TRY(tv_memory_allocate(&pinned, solver->context, TV_MEMORY_PINNED, bytes));
    scalars->host = pinned;
    if (pinned)
        memset(pinned, 0, (size_t)bytes);
    return tvi_storage_create(&scalars->device, solver->context, bytes, pinned);
}

void tvi_cg_scalars_free(tvi_cg_scalars *scalars)
{
    tvi_storage_free(scalars->device);
    if (scalars->host)
        (void)tv_memory_free(scalars->solver->context, TV_MEMORY_PINNED, scalars->host);
}

/* Puts r as far above 1 as M r is below it, so that their product is near 1; but not so far that
 * the square of r leaves the range. */
static double unit_for(const tv_solver *solver, double r_norm)
{
    const int balance = solver->callback.apply ? 0 : solver->scaling.exponent / 2;
    const int most = DBL_MAX_EXP / 4;
    return tvi_unit_near(solver->r->type, r_norm, (int)tvk_max(tvk_min(balance, most), -most));
}

tv_status tvi_cg_start(tvi_cg_scalars *scalars, const tv_multivec *x)
{
    const tv_solver *solver = scalars->solver;
    for (int64_t j = 0; j < x->columns; ++j) {
        const tvi_progress *progress = &solver->progress[j];
        scalars->host[j] = (tvk_cg_column){
            .state = progress->active ? TVK_CG_STARTING : TVK_CG_STOPPED,
            .unit = progress->active ? unit_for(solver, progress->r_norm) : 1,
            .x = tvi_column_range(x, j, 1).v_,
            .goal = progress->goal,
            .iterations = progress->result.iterations,
            .max_iterations = solver->max_iterations,
        };
    }
    return upload(scalars);
}

/* A column's two sums travel as one complex dot. */
static void *sums_of(tvk_cg_column *column, bool binned)
{
    return binned ? (void *)column->binned : &column->sums;
}

tv_status tvi_cg_complete_step(tvi_cg_scalars *scalars, tvk_cg_step step)
{
    tv_solver *solver = scalars->solver;
    if (scalars->alone)
        return solver->status;
    tvi_partials sums =
        tvi_partials_for(TVK_DOT, solver->context, TV_CDOUBLE, column_count(scalars));
    sums.data = solver->dots.data;
    TVI_STEP(solver, tvi_cg_download(scalars));
    for (int64_t j = 0; j < sums.count; ++j) {
        void *own = sums_of(&scalars->host[j], sums.binned);
        memcpy(tvi_partials_range(sums, j, 1).data, own, tvi_partial_bytes(sums));
        memset(own, 0, tvi_partial_bytes(sums));
    }
    TVI_TRY(tvi_comm_merge(solver->comm, solver->status, 1, &sums));
    for (int64_t j = 0; j < sums.count; ++j) {
        const tvk_cdouble total = tvi_partial_value(sums, j);
        tvk_cg_take_step(&scalars->host[j], step, total.re, total.im);
    }
    TVI_STEP(solver, upload(scalars));
    return TV_OK;
}

void tvi_cg_report(const tvi_cg_scalars *scalars)
{
    for (int64_t j = 0; j < column_count(scalars); ++j) {
        const tvk_cg_column *column = &scalars->host[j];
        tvi_progress *progress = &scalars->solver->progress[j];
        while (progress->result.iterations < column->iterations) {
            const int64_t i = ++progress->result.iterations;
            tvi_solver_report(scalars->solver, j, i, column->history[i % TVK_CG_HISTORY]);
        }
        progress->indefinite = progress->indefinite || column->indefinite;
        if (column->state == TVK_CG_BROKEN_DOWN)
            progress->result.outcome = TV_OUTCOME_BREAKDOWN;
        else if (column->state == TVK_CG_NOT_FINITE)
            progress->result.outcome = TV_OUTCOME_NOT_FINITE;
    }
}

int64_t tvi_cg_iterations_left(const tvi_cg_scalars *scalars)
{
    int64_t most = 0;
    for (int64_t j = 0; j < column_count(scalars); ++j) {
        const tvk_cg_column *column = &scalars->host[j];
        if (tvk_cg_is_active(column) && column->max_iterations - column->iterations > most)
            most = column->max_iterations - column->iterations;
    }
    return most;
}

/* Half of what the slowest column needs at its rate so far, but no more than double the run. */
int64_t tvi_cg_iterations_to_risk(const tvi_cg_scalars *scalars, int64_t done)
{
    double needed = 0;
    for (int64_t j = 0; j < column_count(scalars) && done > 0; ++j) {
        const tvi_progress *column = &scalars->solver->progress[j];
        if (!tvk_cg_is_active(&scalars->host[j]))
            continue;
        const double rate = fmax(log(column->r_norm / column->estimate), 0) / (double)done;
        needed = fmax(needed, log(column->estimate / column->goal) / rate);
    }
    return (int64_t)fmax(1, fmin(needed / 2, (double)tvk_min(done, TVK_CG_HISTORY)));
}
