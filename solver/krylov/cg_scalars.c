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
    return tvi_transfer_start(scalars->solver->run.context->queue, &task);
}

tv_status tvi_cg_download(tvi_cg_scalars *scalars)
{
    const tvk_transfer_task task =
        tvi_bytes_transfer(TVK_TO_HOST, byte_count(scalars), scalars->host, scalars->device->data);
    return tvi_transfer(scalars->solver->run.context->queue, &task);
}

tv_status tvi_cg_scalars_create(tvi_cg_scalars *scalars, tv_solver *solver)
{
    *scalars = (tvi_cg_scalars){solver};
    const int64_t bytes = byte_count(scalars);
    TVI_TRY(tvi_storage_create_pinned(&scalars->pinned, solver->run.context, bytes));
    scalars->host = scalars->pinned->data;
    for (int64_t j = 0; j < column_count(scalars); ++j)
        scalars->host[j] = (tvk_cg_column){.state = TVK_CG_STOPPED};
    return tvi_storage_create(&scalars->device, solver->run.context, bytes, scalars->host);
}

void tvi_cg_scalars_free(tvi_cg_scalars *scalars)
{
    tvi_storage_free(scalars->device);
    tvi_storage_free(scalars->pinned);
}

/* Puts r as far above 1 as M r is below it, so that their product is near 1; but not so far that
 * the square of r leaves the range. */
static double unit_for(const tv_solver *solver, double r_norm)
{
    const int balance = tvi_run_precond(solver)->exponent / 2;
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
            .flexible = solver->shape.flexible,
            .resolution = tvi_cg_resolution(solver),
            .goal = progress->goal,
            .iterations = progress->result.iterations,
            .max_iterations = progress->last_iteration,
        };
    }
    return upload(scalars);
}

/* Merges `count` sums of each column over the ranks: its dot, or the two that end an iteration,
 * which travel as one complex dot. A rank without rows has run no pass, and so brings zeros. */
static tv_status merge_sums(tvi_cg_scalars *scalars, int count, tvi_partials *sums)
{
    tvi_run *run = &scalars->solver->run;
    *sums = tvi_partials_for(TVK_DOT, run->context, count == 1 ? TV_DOUBLE : TV_CDOUBLE,
                             column_count(scalars));
    sums->data = run->dots.data;
    memset(sums->data, 0, tvi_partials_bytes(*sums));
    TVI_THEN(run->status, tvi_cg_download(scalars));
    for (int64_t j = 0; j < sums->count && scalars->solver->r->rows > 0; ++j) {
        const tvk_cg_column *column = &scalars->host[j];
        const tvk_partial plain = count == 1 ? (tvk_partial){{column->dot}} : column->sums;
        if (tvk_cg_is_active(column))
            memcpy(tvi_partials_range(*sums, j, 1).data,
                   sums->binned ? (const void *)column->binned : &plain, tvi_partial_bytes(*sums));
    }
    return tvi_merge(run, *sums);
}

tv_status tvi_cg_merge_dot(tvi_cg_scalars *scalars)
{
    tvi_run *run = &scalars->solver->run;
    if (scalars->solver->shape.queues_ahead)
        return run->status;
    tvi_partials sums;
    TVI_TRY(merge_sums(scalars, 1, &sums));
    for (int64_t j = 0; j < sums.count; ++j)
        scalars->host[j].dot = tvi_partial_value(sums, j).re;
    TVI_THEN(run->status, upload(scalars));
    return TV_OK;
}

void tvi_cg_step_without_rows(tvi_cg_scalars *scalars)
{
    tvi_run *run = &scalars->solver->run;
    TVI_THEN(run->status, tvi_cg_download(scalars));
    for (int64_t j = 0; j < column_count(scalars); ++j)
        tvk_cg_step_length(&scalars->host[j]);
    TVI_THEN(run->status, upload(scalars));
}

tv_status tvi_cg_merge_direction(tvi_cg_scalars *scalars)
{
    tvi_run *run = &scalars->solver->run;
    if (scalars->solver->shape.queues_ahead)
        return run->status;
    tvi_partials sums;
    TVI_TRY(merge_sums(scalars, 2, &sums));
    for (int64_t j = 0; j < sums.count; ++j) {
        const tvk_cdouble total = tvi_partial_value(sums, j);
        tvk_cg_end_iteration(&scalars->host[j], total.im);
        tvk_cg_step_direction(&scalars->host[j], total.re);
    }
    TVI_THEN(run->status, upload(scalars));
    return TV_OK;
}

/* Whether the solver wants the column to go on. */
static bool report_column(tv_solver *solver, int64_t j, const tvk_cg_column *column)
{
    tvi_progress *progress = &solver->progress[j];
    while (progress->result.iterations < column->iterations &&
           progress->result.outcome != TV_OUTCOME_DIVERGED)
        (void)tvi_count_iteration(
            solver, j, column->history[(progress->result.iterations + 1) % TVK_CG_HISTORY]);
    if (progress->result.outcome == TV_OUTCOME_DIVERGED)
        return false;
    progress->indefinite = progress->indefinite || column->indefinite;
    progress->singular = progress->singular || column->state == TVK_CG_SINGULAR;
    if (column->state == TVK_CG_BROKEN_DOWN || column->state == TVK_CG_SINGULAR)
        progress->result.outcome = TV_OUTCOME_BREAKDOWN;
    else if (column->state == TVK_CG_NOT_FINITE)
        progress->result.outcome = TV_OUTCOME_NOT_FINITE;
    return true;
}

void tvi_cg_report(tvi_cg_scalars *scalars)
{
    tv_solver *solver = scalars->solver;
    bool changed = false;
    for (int64_t j = 0; j < column_count(scalars); ++j) {
        tvk_cg_column *column = &scalars->host[j];
        if (!solver->progress[j].active)
            continue;
        const bool wanted = report_column(solver, j, column);
        /* On one rank, no reduction is coming that would pass a request on. */
        const bool stopped =
            solver->shape.queues_ahead ? solver->run.asks_to_stop : solver->run.stopped;
        const int64_t last = solver->progress[j].last_iteration;
        if (tvk_cg_is_active(column) && (!wanted || stopped || last < column->max_iterations)) {
            /* The latest upload may still be reading the copy. */
            TVI_THEN(solver->run.status, tv_context_wait(solver->run.context));
            column->max_iterations = last;
            if (!wanted || stopped || column->iterations >= last)
                column->state = TVK_CG_STOPPED;
            changed = true;
        }
    }
    if (changed)
        TVI_THEN(solver->run.status, upload(scalars));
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
