/* The solver object: its names, settings and work space. */
#include "solver/krylov.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "solver/preconditioner.h"
#include "solver/steps.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static const tvi_method *const methods[] = {[TV_METHOD_CG] = &tvi_cg_method,
                                            [TV_METHOD_BICGSTAB] = &tvi_bicgstab_method,
                                            [TV_METHOD_GMRES] = &tvi_gmres_method,
                                            [TV_METHOD_BLOCK_CG] = &tvi_block_cg_method};
static const char *const method_names[] = {[TV_METHOD_CG] = "cg",
                                           [TV_METHOD_BICGSTAB] = "bicgstab",
                                           [TV_METHOD_GMRES] = "gmres",
                                           [TV_METHOD_BLOCK_CG] = "block-cg"};
static const char *const preconditioner_names[] = {[TV_PRECONDITIONER_NONE] = "none",
                                                   [TV_PRECONDITIONER_JACOBI] = "jacobi",
                                                   [TV_PRECONDITIONER_CHEBYSHEV] = "chebyshev"};
static const char *const outcome_names[] = {[TV_OUTCOME_CONVERGED] = "converged",
                                            [TV_OUTCOME_MAX_ITERATIONS] = "max-iterations",
                                            [TV_OUTCOME_STAGNATED] = "stagnated",
                                            [TV_OUTCOME_BREAKDOWN] = "breakdown",
                                            [TV_OUTCOME_NOT_FINITE] = "not-finite"};

static const char *name_of(int number, const char *const *names, int count)
{
    return number >= 0 && number < count ? names[number] : "unknown";
}

const char *tv_method_name(tv_method method)
{
    return name_of((int)method, method_names, COUNT_OF(method_names));
}

const char *tv_preconditioner_name(tv_preconditioner preconditioner)
{
    return name_of((int)preconditioner, preconditioner_names, COUNT_OF(preconditioner_names));
}

const char *tv_outcome_name(tv_outcome outcome)
{
    return name_of((int)outcome, outcome_names, COUNT_OF(outcome_names));
}

static tv_status find_name(const char *what, const char *name, const char *const *names, int count,
                           int *number)
{
    char choices[128] = "";
    for (int k = 0; k < count; ++k) {
        if (strcasecmp(name, names[k]) == 0) {
            *number = k;
            return TV_OK;
        }
        const size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", k ? ", " : "", names[k]);
    }
    return TVI_REFUSE("there is no %s \"%s\"; the choices are: %s", what, name, choices);
}

tv_status tv_method_from_name(const char *name, tv_method *method)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(method);
    int number = 0;
    TVI_TRY(find_name("method", name, method_names, COUNT_OF(method_names), &number));
    *method = (tv_method)number;
    return TV_OK;
}

tv_status tv_preconditioner_from_name(const char *name, tv_preconditioner *preconditioner)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(preconditioner);
    int number = 0;
    TVI_TRY(find_name("preconditioner", name, preconditioner_names, COUNT_OF(preconditioner_names),
                      &number));
    *preconditioner = (tv_preconditioner)number;
    return TV_OK;
}

static tv_status allocate_solver(const char *call, tv_solver **solver, tv_matrix *a,
                                 tv_method method, tv_preconditioner preconditioner)
{
    TVI_TRY(tvi_check_pointer(call, "solver", solver));
    TVI_TRY(tvi_check_not_recording(call, tv_matrix_context(a)));
    if ((unsigned)method >= COUNT_OF(method_names))
        return TVI_REFUSE("%s: %d is no method", call, (int)method);
    if ((unsigned)preconditioner >= COUNT_OF(preconditioner_names))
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
        .tolerance = tv_type_real(tv_matrix_type(a)) == TV_FLOAT ? 1e-5 : 1e-8,
        .max_iterations = 10000,
    };
    return TV_OK;
}

tv_status tv_solver_create(tv_solver **solver, tv_matrix *a, tv_method method,
                           tv_preconditioner preconditioner)
{
    if (solver)
        *solver = NULL;
    TVI_REQUIRE(a);
    tv_comm *comm = tv_layout_comm(a->layout);
    tv_status status = allocate_solver(__func__, solver, a, method, preconditioner);
    status = tvi_comm_check_same(comm, status, __func__, "the method", method);
    status = tvi_comm_check_same(comm, status, __func__, "the preconditioner", preconditioner);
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

static void free_work_space(tv_solver *solver)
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

void tv_solver_free(tv_solver *solver)
{
    if (!solver)
        return;
    free_work_space(solver);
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
    const int64_t settings =
        4 * solver->restart + 2 * solver->context->reproducible + (solver->callback.apply != NULL);
    if (solver->r && solver->r->columns == columns && solver->work_settings == settings)
        return TV_OK;
    free_work_space(solver);
    if (solver->work_settings != settings)
        solver->chebyshev.version = 0; /* its estimate may be of the other mode */
    solver->work_settings = settings;
    tv_status status = tvi_agree(solver->comm, allocate_work_space(solver, columns));
    if (status == TV_OK) /* so that the communicator has room, too */
        status =
            tvi_comm_merge(solver->comm, TV_OK, 2, (tvi_partials[]){solver->dots, solver->norms});
    if (status != TV_OK)
        free_work_space(solver);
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
    return tvi_comm_check_all_same(solver->comm, status, call, COUNT_OF(settings), settings);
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
