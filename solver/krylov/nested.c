/* A solver as the preconditioner of another. */
#include "solver/krylov/solver.h"

static tv_solver *solver_of(const tv_precond *m)
{
    return *(tv_solver *const *)m->state;
}

static tv_status reserve(const char *call, tv_precond *m, int64_t columns)
{
    TVI_TRY(tvi_solver_prepare(call, solver_of(m), TV_OK, columns));
    m->exponent = solver_of(m)->precond->exponent;
    return TV_OK;
}

/* A failure of the outer run goes into the inner one, whose first reduction tells all ranks. A
 * function of the caller's may have used the inner solver for another number of columns. */
static void apply(tv_precond *m, tvi_run *run, const tv_multivec *r, tv_multivec *z)
{
    tv_solver *solver = solver_of(m);
    if (!solver->r || solver->r->columns != r->columns) {
        run->status = tvi_solver_prepare("the inner solve", solver, run->status, r->columns);
        if (run->status != TV_OK)
            return;
    }
    solver->run.status = run->status;
    run->status = tvi_solve_inner(solver, r, z);
}

static void free_state(tv_precond *m)
{
    tv_solver_free(solver_of(m));
}

static int traits(const tv_precond *m)
{
    const tv_solver *solver = solver_of(m);
    const int shared =
        tvi_matrix_operator(solver->matrix).traits & tvi_precond_traits(solver->precond);
    return TV_TRAIT_VARIABLE | (shared & TV_TRAIT_REPRODUCIBLE);
}

static const tvi_precond_ops nested_ops = {.name = "solver",
                                           .state_bytes = sizeof(tv_solver *),
                                           .reserve = reserve,
                                           .apply = apply,
                                           .free = free_state,
                                           .traits = traits};

bool tvi_precond_runs_solver(const tv_precond *m, const tv_solver *solver)
{
    for (; m->ops == &nested_ops; m = solver_of(m)->precond)
        if (solver_of(m) == solver)
            return true;
    return false;
}

static tv_status allocate(const char *call, tv_precond **m, tv_solver *solver)
{
    TVI_TRY(tvi_check_pointer(call, "m", m));
    TVI_TRY(tvi_precond_allocate(call, m, solver->matrix, &nested_ops));
    tvi_hold(&solver->holds);
    *(tv_solver **)(*m)->state = solver;
    return TV_OK;
}

tv_status tv_precond_create_solver(tv_precond **m, tv_solver *solver)
{
    if (m)
        *m = NULL;
    TVI_REQUIRE(solver);
    return tvi_precond_finish(__func__, m, solver->run.comm, allocate(__func__, m, solver),
                              (tvi_named_value){"the kind of preconditioner", -1});
}
