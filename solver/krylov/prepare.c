/* What comes before a solve: the ranks compare their settings, and the preconditioner and the work
 * space are brought up to date. */
#include <stdlib.h>
#include <string.h>

#include "solver/krylov/auto/choice.h"
#include "solver/krylov/null_space.h"
#include "solver/krylov/steps.h"
#include "solver/preconditioners/lu/lu.h"

void tvi_solver_free_work_space(tv_solver *solver)
{
    if (solver->work)
        solver->method->free_work(solver->work);
    tvi_run_free(&solver->run);
    tv_multivec_free(solver->r);
    tv_multivec_free(solver->z);
    tv_multivec_free(solver->first_guess);
    free(solver->progress);
    solver->work = NULL;
    solver->r = solver->z = solver->first_guess = NULL;
    solver->progress = NULL;
}

tv_status tvi_solver_reserve_results(tv_solver *solver, int64_t columns)
{
    if (columns <= solver->result_capacity)
        return TV_OK;
    tv_result *results = tvi_allocate(columns, sizeof *results);
    if (!results)
        return TV_ERROR_MEMORY;
    for (int64_t j = 0; j < solver->result_count; ++j)
        results[j] = solver->results[j];
    free(solver->results);
    solver->results = results;
    solver->result_capacity = columns;
    return TV_OK;
}

static tv_status allocate_work_space(tv_solver *solver)
{
    TVI_TRY(tvi_solver_reserve_results(solver, solver->shape.columns));
    TVI_TRY(tvi_work_vector(solver, &solver->r));
    TVI_TRY(tvi_work_vector(solver, &solver->first_guess));
    solver->progress = tvi_allocate(solver->shape.columns, sizeof *solver->progress);
    return solver->progress ? solver->method->prepare(solver) : TV_ERROR_MEMORY;
}

static tvi_work_shape shape_for(const tv_solver *solver, int64_t columns)
{
    const int shared_traits = solver->a.traits & solver->m.traits;
    return (tvi_work_shape){
        .columns = columns,
        .restart = solver->restart,
        .reproducible = solver->a.context->reproducible,
        .preconditioned = !tvi_is_identity(solver->precond) || solver->rows.weights,
        .by_scaling = solver->precond->ops->is_scaling && !solver->null_space,
        .flexible = solver->method->is_flexible || (solver->m.traits & TV_TRAIT_VARIABLE),
        .recordable = shared_traits & TV_TRAIT_RECORDABLE};
}

static bool are_same_shape(tvi_work_shape a, tvi_work_shape b)
{
    return a.columns == b.columns && a.restart == b.restart && a.reproducible == b.reproducible &&
           a.preconditioned == b.preconditioned && a.by_scaling == b.by_scaling &&
           a.flexible == b.flexible && a.recordable == b.recordable;
}

static tv_status renew_work_space(tv_solver *solver, int64_t columns)
{
    const tvi_work_shape shape = shape_for(solver, columns);
    if (solver->r && are_same_shape(solver->shape, shape))
        return TV_OK;
    tvi_solver_free_work_space(solver);
    solver->shape = shape;
    tv_status status = tvi_run_reserve(&solver->run, solver->a.type, columns, 2);
    TVI_THEN(status, tvi_agree(solver->run.comm, allocate_work_space(solver)));
    if (status != TV_OK)
        tvi_solver_free_work_space(solver);
    return status;
}

static int64_t bits_of(double number)
{
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Ranks that took different courses would wait for each other for ever. */
static tv_status check_settings(const char *call, const tv_solver *solver, tv_status status)
{
    const tvi_named_value settings[] = {
        {"the bit pattern of the tolerance", bits_of(solver->tolerance)},
        {"the bit pattern of the absolute tolerance", bits_of(solver->absolute_tolerance)},
        {"the maximum of iterations", solver->max_iterations},
        {"the restart", solver->restart},
        {"the number of preconditioner functions or objects",
         solver->precond != solver->own_precond},
        {"the kind of preconditioner", tvi_precond_number(solver->precond)},
        {"the traits of the operator", solver->a.traits},
        {"the traits of the preconditioner", tvi_precond_traits(solver->precond)},
        {"the reproducible mode", solver->a.context->reproducible}};
    return tvi_comm_check_all_same(solver->run.comm, status, call, TVI_COUNT_OF(settings),
                                   settings);
}

static tv_status check_possible(const char *call, const tv_solver *solver, int64_t columns)
{
    const bool a_reproduces = solver->a.traits & TV_TRAIT_REPRODUCIBLE;
    const bool m_reproduces = tvi_chooses_precond(solver) ||
                              (tvi_precond_traits(solver->precond) & TV_TRAIT_REPRODUCIBLE);
    if (solver->method->check)
        TVI_TRY(solver->method->check(call, solver, columns));
    if (solver->a.context->reproducible && !m_reproduces &&
        tvi_precond_number(solver->precond) >= 0)
        return TVI_REFUSE("%s: the bits of the preconditioner %s depend on the ranks or the "
                          "processor; choose another, or turn the reproducible mode off",
                          call, solver->precond->ops->name);
    if (solver->a.context->reproducible && !(a_reproduces && m_reproduces))
        return TVI_REFUSE(
            "%s: the reproducible mode cannot answer for the caller's own %s; declare "
            "it TV_TRAIT_REPRODUCIBLE if it is, or turn the mode off for this solve",
            call, a_reproduces ? "preconditioner" : "operator");
    return tvi_check_not_recording(call, solver->a.context);
}

/* Recorded work holds the scalars of M, and whatever a caller's function has queued. New values of
 * a stored matrix or a scaling are written in place. */
tv_status tvi_refresh_operators(const char *call, tv_solver *solver, int64_t columns)
{
    TVI_TRY(solver->a.ops->reserve(call, &solver->a, TV_OK, columns));
    const tvi_linop m = tvi_precond_operator(solver->precond);
    TVI_TRY(m.ops->reserve(call, &m, TV_OK, columns));
    const tvi_linop old_m = solver->m;
    solver->m = tvi_solver_m(solver, solver->precond);
    const bool is_another = solver->m.self != old_m.self;
    const bool has_new_scalars =
        solver->m.version != old_m.version && !solver->precond->ops->is_scaling;
    if (is_another || has_new_scalars || tvi_has_unversioned_operator(solver))
        ++solver->epoch;
    return TV_OK;
}

tv_status tvi_set_up(const char *call, tv_solver *solver, int64_t columns)
{
    solver->run.status = TV_OK;
    if (solver->null_space && solver->precond->ops == &tvi_lu_ops)
        tvi_lu_of(solver->precond)->options.allows_singular = true;
    TVI_TRY(tvi_refresh_operators(call, solver, columns));
    TVI_TRY(renew_work_space(solver, columns));
    if (columns == 0)
        return TV_OK;
    TVI_TRY(tvi_prepare_null_space(call, solver));

    /* The rows are measured in the work space, whose shape may then turn out to be another. */
    if (tvi_needs_row_weights(&solver->rows, solver->matrix)) {
        const tvi_linop a = tvi_matrix_operator(solver->matrix);
        tv_multivec scratch = tvi_column_range(solver->r, 0, 1);
        tv_multivec norms = tvi_column_range(solver->first_guess, 0, 1);
        tvi_take_row_norms(&a, &solver->run, &scratch, &norms);
        TVI_TRY(
            tvi_weigh_rows(call, &solver->rows, solver->matrix, &solver->run, &norms, &scratch));
    }
    return renew_work_space(solver, columns);
}

tv_status tvi_solver_prepare(const char *call, tv_solver *solver, tv_status status, int64_t columns)
{
    TVI_TRACE("set-up");
    const int64_t old_version = solver->a.version;
    solver->a = tvi_solver_a(solver);
    if (solver->a.version != old_version || old_version == TVI_UNVERSIONED)
        solver->asymmetry = -1;
    TVI_THEN(status, check_possible(call, solver, columns));
    TVI_TRY(check_settings(call, solver, status));
    return (solver->choice ? tvi_set_up_by_choice : tvi_set_up)(call, solver, columns);
}
