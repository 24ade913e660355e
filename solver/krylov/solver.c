/* The solver object: its life, settings and results. */
#include "solver/krylov/solver.h"

#include <math.h>
#include <stdlib.h>

#include "solver/preconditioners/preconditioner.h"

static const tvi_method *const methods[] = {[TV_METHOD_CG] = &tvi_cg_method,
                                            [TV_METHOD_BICGSTAB] = &tvi_bicgstab_method,
                                            [TV_METHOD_GMRES] = &tvi_gmres_method,
                                            [TV_METHOD_BLOCK_CG] = &tvi_block_cg_method};

static tv_status allocate_solver(const char *call, tv_solver **solver, tv_matrix *a,
                                 tv_method method, tv_preconditioner preconditioner)
{
    TVI_TRY(tvi_check_pointer(call, "solver", solver));
    TVI_TRY(tvi_check_not_recording(call, tv_matrix_context(a)));
    if ((unsigned)method > TV_METHOD_BLOCK_CG)
        return TVI_REFUSE("%s: %d is no method", call, (int)method);
    if ((unsigned)preconditioner > TV_PRECONDITIONER_CHEBYSHEV)
        return TVI_REFUSE("%s: %d is no preconditioner", call, (int)preconditioner);
    if (a->callback.apply && preconditioner == TV_PRECONDITIONER_JACOBI)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: the Jacobi preconditioner needs a diagonal, which an operator does "
                        "not have; give a function to tv_solver_set_preconditioner instead",
                        call);
    *solver = tvi_allocate(1, sizeof **solver);
    if (!*solver)
        return TV_ERROR_MEMORY;
    **solver = (tv_solver){
        .a = tvi_matrix_hold(a),
        .context = tv_matrix_context(a),
        .comm = tv_layout_comm(a->layout),
        .method = methods[method],
        .preconditioner = preconditioner,
        .restart = 30,
        .tolerance = tvk_is_single(a->type) ? 1e-5 : 1e-8,
        .max_iterations = 10000,
    };
    return TV_OK;
}

tv_status tv_solver_create(tv_solver **solver, tv_matrix *a, tv_method method,
                           tv_preconditioner preconditioner)
{
    TVI_TRACE(__func__);
    if (solver)
        *solver = NULL;
    TVI_REQUIRE(a);
    const tvi_named_value choices[] = {{"the method", method},
                                       {"the preconditioner", preconditioner}};
    tv_status status = allocate_solver(__func__, solver, a, method, preconditioner);
    status = tvi_comm_check_all_same(tv_layout_comm(a->layout), status, __func__,
                                     TVI_COUNT_OF(choices), choices);
    if (!solver || !*solver)
        return status;
    if (status == TV_OK)
        status = tvi_scaling_refresh(__func__, *solver);
    if (status != TV_OK) {
        tv_solver_free(*solver);
        *solver = NULL;
    }
    return status;
}

void tv_solver_free(tv_solver *solver)
{
    if (!solver)
        return;
    tvi_solver_free_work_space(solver);
    tv_multivec_free(solver->scaling.diagonal);
    tv_matrix_free(solver->a);
    free(solver);
}

tv_status tv_solver_set_tolerance(tv_solver *solver, double tolerance)
{
    TVI_REQUIRE(solver);
    if (!isfinite(tolerance) || tolerance < 0)
        return TVI_REFUSE("%s: the tolerance is %g, but must be finite and not negative", __func__,
                          tolerance);
    solver->tolerance = fabs(tolerance); /* ranks compare its bits, and -0 has others */
    return TV_OK;
}

tv_status tv_solver_set_max_iterations(tv_solver *solver, int64_t iterations)
{
    TVI_REQUIRE(solver);
    TVI_REQUIRE_COUNT(iterations);
    solver->max_iterations = iterations;
    return TV_OK;
}

tv_status tv_solver_set_restart(tv_solver *solver, int64_t iterations)
{
    TVI_REQUIRE(solver);
    if (iterations < 1 || iterations > TV_MAX_RESTART)
        return TVI_REFUSE("%s: a cycle must have 1 to %d iterations, not %" PRId64, __func__,
                          TV_MAX_RESTART, iterations);
    solver->restart = iterations;
    return TV_OK;
}

tv_status tv_solver_set_preconditioner(tv_solver *solver, tv_operator *apply, void *data)
{
    TVI_REQUIRE(solver);
    solver->callback = (tvi_callback){apply, data};
    return TV_OK;
}

tv_status tv_solver_set_monitor(tv_solver *solver, tv_monitor *monitor, void *data)
{
    TVI_REQUIRE(solver);
    solver->monitor = monitor;
    solver->monitor_data = data;
    return TV_OK;
}

void tvi_solver_report(const tv_solver *solver, int64_t column, int64_t iteration, double r_norm)
{
    solver->progress[column].estimate = r_norm;
    if (solver->monitor)
        solver->monitor(solver->monitor_data, column, iteration,
                        r_norm == 0 ? 0 : r_norm / solver->progress[column].b_norm);
}

tv_status tv_solver_result(const tv_solver *solver, int64_t column, tv_result *result)
{
    TVI_REQUIRE(solver);
    TVI_REQUIRE(result);
    if (!solver->has_results)
        return TVI_REFUSE("%s: there is no finished solve to tell of", __func__);
    TVI_TRY(tvi_check_range(__func__, "columns", column, 1, solver->r->columns));
    *result = solver->progress[column].result;
    return TV_OK;
}
