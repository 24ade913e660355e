/* The solver object: its life, settings and results. */
#include "solver/krylov/solver.h"

#include <stdlib.h>

#include "base/names.h"
#include "solver/krylov/auto/choice.h"
#include "solver/krylov/null_space.h"

#define TABLE_ENTRY(constant, method) [constant] = &(method),
static const tvi_method *const methods[] = {TVI_METHOD_LIST(TABLE_ENTRY)};

static bool is_method(int number)
{
    return number >= 0 && number < TVI_COUNT_OF(methods); // NOLINT(bugprone-sizeof-expression)
}

const tvi_method *tvi_method_of(tv_method method)
{
    return methods[method];
}

static const char *name_of(int number)
{
    return is_method(number) ? methods[number]->name : "unknown";
}

const char *tv_method_name(tv_method method)
{
    return name_of((int)method);
}

tv_status tv_method_from_name(const char *name, tv_method *method)
{
    TVI_REQUIRE(name);
    TVI_REQUIRE(method);
    int number = 0;
    TVI_TRY(tvi_find_name("method", name, name_of, &number));
    *method = (tv_method)number;
    return TV_OK;
}

const char *tv_outcome_name(tv_outcome outcome)
{
    static const char *const names[] = {
        [TV_OUTCOME_CONVERGED] = "converged",   [TV_OUTCOME_MAX_ITERATIONS] = "max-iterations",
        [TV_OUTCOME_STAGNATED] = "stagnated",   [TV_OUTCOME_BREAKDOWN] = "breakdown",
        [TV_OUTCOME_NOT_FINITE] = "not-finite", [TV_OUTCOME_DIVERGED] = "diverged",
        [TV_OUTCOME_STOPPED] = "stopped"};
    return (unsigned)outcome < (unsigned)TVI_COUNT_OF(names) ? names[outcome] : "unknown";
}

static tv_status allocate_solver(const char *call, tv_solver **solver, tv_matrix *a,
                                 tv_method method)
{
    TVI_TRY(tvi_check_pointer(call, "solver", solver));
    if (!is_method((int)method))
        return TVI_REFUSE("%s: %d is no method", call, (int)method);
    *solver = tvi_allocate(1, sizeof **solver);
    if (!*solver)
        return TV_ERROR_MEMORY;
    const tvi_linop op = tvi_matrix_operator(a);
    **solver = (tv_solver){
        .method = methods[method],
        .matrix = tvi_matrix_hold(a),
        .a = op,
        .run = tvi_run_for(&op),
        .asymmetry = -1,
        .restart = 30,
        .tolerance = tvk_is_single(op.type) ? 1e-5 : 1e-8,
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
    tv_status status = allocate_solver(__func__, solver, a, method);
    const tvi_named_value choices[] = {{"the method", method},
                                       {"the preconditioner", preconditioner}};
    status = tvi_comm_check_all_same(tv_layout_comm(tv_matrix_layout(a)), status, __func__,
                                     TVI_COUNT_OF(choices), choices);
    if (!solver || !*solver)
        return status;
    TVI_THEN(status, tvi_choice_create(__func__, *solver, method, preconditioner));
    TVI_THEN(status, tv_solver_use_precond(*solver, NULL));
    if (status != TV_OK) {
        tv_solver_free(*solver);
        *solver = NULL;
    }
    return status;
}

void tv_solver_free(tv_solver *solver)
{
    if (!solver || !tvi_release_last(&solver->holds))
        return;
    tvi_solver_free_work_space(solver);
    tvi_free_row_weights(&solver->rows);
    tvi_choice_free(solver->choice);
    tv_precond_free(solver->precond);
    tv_precond_free(solver->own_precond);
    tvi_null_space_free(solver->null_space);
    tv_matrix_free(solver->matrix);
    free(solver->results);
    free(solver);
}

static tv_status set_tolerance(const char *call, double tolerance, double *setting)
{
    if (!isfinite(tolerance) || tolerance < 0)
        return TVI_REFUSE("%s: the tolerance is %g, but must be finite and not negative", call,
                          tolerance);
    *setting = fabs(tolerance); /* ranks compare its bits, and -0 has others */
    return TV_OK;
}

tv_status tv_solver_set_tolerance(tv_solver *solver, double tolerance)
{
    TVI_REQUIRE(solver);
    return set_tolerance(__func__, tolerance, &solver->tolerance);
}

tv_status tv_solver_set_absolute_tolerance(tv_solver *solver, double tolerance)
{
    TVI_REQUIRE(solver);
    return set_tolerance(__func__, tolerance, &solver->absolute_tolerance);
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

static tv_status check_fit(const char *call, const tv_solver *solver, const tv_precond *m)
{
    const tvi_linop *a = &solver->a;
    if (m->a.context != a->context || m->run.comm != solver->run.comm)
        return TVI_REFUSE(
            "%s: the preconditioner has another context or communicator than the matrix", call);
    if (m->a.type != a->type)
        return TVI_REFUSE("%s: the preconditioner is for %s, but the matrix holds %s", call,
                          tv_type_name(m->a.type), tv_type_name(a->type));
    if (tv_layout_local_rows(m->a.row_layout) != tv_layout_local_rows(a->row_layout))
        return TVI_REFUSE(
            "%s: the preconditioner has %" PRId64 " rows on this rank, but the matrix %" PRId64,
            call, tv_layout_local_rows(m->a.row_layout), tv_layout_local_rows(a->row_layout));
    if (tvi_precond_runs_solver(m, solver))
        return TVI_REFUSE("%s: a solver cannot be its own preconditioner, also not through another",
                          call);
    return TV_OK;
}

tv_status tv_solver_use_precond(tv_solver *solver, tv_precond *m)
{
    TVI_REQUIRE(solver);
    if (!m)
        m = solver->own_precond;
    TVI_TRY(check_fit(__func__, solver, m));
    tv_precond *old = solver->precond;
    if (m != old)
        solver->pace = 0;
    solver->precond = tvi_precond_hold(m);
    tv_precond_free(old);
    ++solver->epoch;
    return TV_OK;
}

tv_status tv_solver_set_preconditioner(tv_solver *solver, tv_operator *apply, void *data)
{
    TVI_REQUIRE(solver);
    tv_precond *m = NULL;
    if (apply)
        TVI_TRY(
            tvi_precond_for_function(__func__, &m, solver->matrix, (tvi_callback){apply, data}));
    const tv_status status = tv_solver_use_precond(solver, m);
    tv_precond_free(m);
    return status;
}

tv_precond *tv_solver_precond(const tv_solver *solver)
{
    return solver ? solver->precond : NULL;
}

tv_status tv_solver_set_monitor(tv_solver *solver, tv_monitor *monitor, void *data)
{
    TVI_REQUIRE(solver);
    solver->monitor = monitor;
    solver->monitor_data = data;
    return TV_OK;
}

tv_status tv_solver_stop(tv_solver *solver)
{
    TVI_REQUIRE(solver);
    solver->run.asks_to_stop = true;
    return TV_OK;
}

tv_status tv_solver_result(const tv_solver *solver, int64_t column, tv_result *result)
{
    TVI_REQUIRE(solver);
    TVI_REQUIRE(result);
    if (!solver->has_results)
        return TVI_REFUSE("%s: there is no finished solve to tell of", __func__);
    TVI_TRY(tvi_check_range(__func__, "columns", column, 1, solver->result_count));
    *result = solver->results[column];
    return TV_OK;
}
