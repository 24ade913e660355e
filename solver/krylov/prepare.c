/* What comes before a solve: the ranks compare their settings, and the work space and the
 * preconditioner are brought up to date. */
#include <stdlib.h>
#include <string.h>

#include "solver/krylov/steps.h"
#include "solver/preconditioners/preconditioner.h"

void tvi_solver_free_work_space(tv_solver *solver)
{
    if (solver->work)
        solver->method->free_work(solver->work);
    tvi_steps_free(solver);
    tvi_chebyshev_free(solver);
    tv_multivec_free(solver->r);
    tv_multivec_free(solver->old_x);
    free(solver->progress);
    free(solver->dots.data);
    free(solver->norms.data);
    solver->work = NULL;
    solver->r = solver->old_x = NULL;
    solver->progress = NULL;
    solver->dots.data = solver->norms.data = NULL;
    solver->has_results = false;
}

static bool uses_chebyshev(const tv_solver *solver)
{
    return solver->preconditioner == TV_PRECONDITIONER_CHEBYSHEV && !solver->callback.apply;
}

static tvi_partials allocate_partials(const tv_solver *solver, tvk_reduction reduction,
                                      int64_t count)
{
    tvi_partials partials = tvi_partials_for(reduction, solver->context, solver->r->type, count);
    partials.data = tvi_allocate(count, tvi_partial_bytes(partials));
    return partials;
}

static tv_status allocate_work_space(tv_solver *solver, int64_t columns)
{
    TVI_TRY(tv_multivec_create(&solver->r, solver->context, tv_matrix_type(solver->a),
                               tv_layout_local_rows(solver->a->layout), columns));
    solver->progress = tvi_allocate(columns, sizeof *solver->progress);
    solver->dots =
        allocate_partials(solver, TVK_DOT, columns * solver->method->dots_per_column(solver));
    solver->norms = allocate_partials(solver, TVK_NRM2, columns);
    if (!solver->progress || !solver->dots.data || !solver->norms.data)
        return TV_ERROR_MEMORY;
    if (solver->method->moves_x)
        TVI_TRY(tvi_work_vector(solver, &solver->old_x));
    if (uses_chebyshev(solver))
        TVI_TRY(tvi_chebyshev_create(solver));
    return solver->method->prepare(solver);
}

static tv_status renew_work_space(tv_solver *solver, int64_t columns)
{
    const bool same_mode = solver->work_for.reproducible == solver->context->reproducible;
    const bool calls_back = solver->callback.apply != NULL;
    if (solver->r && solver->r->columns == columns && same_mode &&
        solver->work_for.restart == solver->restart && solver->work_for.calls_back == calls_back)
        return TV_OK;
    tvi_solver_free_work_space(solver);
    if (!same_mode)
        solver->chebyshev.version = 0; /* its estimate has the other mode's bits */
    solver->work_for =
        (tvi_work_settings){solver->restart, solver->context->reproducible, calls_back};
    tv_status status = tvi_agree(solver->comm, allocate_work_space(solver, columns));
    if (status == TV_OK) /* so that the communicator has room, too */
        status =
            tvi_comm_merge(solver->comm, TV_OK, 2, (tvi_partials[]){solver->dots, solver->norms});
    if (status != TV_OK)
        tvi_solver_free_work_space(solver);
    return status;
}

/* Ranks that took different courses would wait for each other for ever. */
static tv_status check_settings(const char *call, const tv_solver *solver, tv_status status)
{
    int64_t bits = 0;
    memcpy(&bits, &solver->tolerance, sizeof bits);
    const tvi_named_value settings[] = {
        {"the bit pattern of the tolerance", bits},
        {"the maximum of iterations", solver->max_iterations},
        {"the restart", solver->restart},
        {"the number of preconditioner functions", solver->callback.apply != NULL},
        {"the reproducible mode", solver->context->reproducible}};
    return tvi_comm_check_all_same(solver->comm, status, call, TVI_COUNT_OF(settings), settings);
}

static tv_status check_possible(const char *call, const tv_solver *solver, int64_t columns)
{
    if (solver->method == &tvi_block_cg_method && columns > TV_MAX_BLOCK_CG_COLUMNS)
        return TVI_REFUSE("%s: block CG takes up to %d right-hand sides at once, not %" PRId64,
                          call, TV_MAX_BLOCK_CG_COLUMNS, columns);
    if (solver->context->reproducible && (solver->a->callback.apply || solver->callback.apply))
        return TVI_REFUSE(
            "%s: the reproducible mode cannot answer for the caller's own %s; turn it "
            "off for this solve",
            call, solver->callback.apply ? "preconditioner" : "operator");
    return tvi_check_not_recording(call, solver->context);
}

tv_status tvi_solver_prepare(const char *call, tv_solver *solver, tv_status status, int64_t columns)
{
    TVI_TRACE("set-up");
    if (status == TV_OK)
        status = check_possible(call, solver, columns);
    TVI_TRY(check_settings(call, solver, status));
    TVI_TRY(tvi_matrix_reserve(call, solver->a, status, columns));
    solver->status = TV_OK;
    if (!solver->callback.apply)
        TVI_TRY(tvi_scaling_refresh(call, solver));
    TVI_TRY(renew_work_space(solver, columns));
    return uses_chebyshev(solver) ? tvi_chebyshev_refresh(call, solver) : TV_OK;
}
