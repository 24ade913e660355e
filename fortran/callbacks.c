/* What module tallvec_callbacks needs of the inside of matrices, preconditioners and solvers. */
#include "solver/krylov/solver.h"

typedef void release_function(void *data);

#pragma GCC visibility push(hidden)
void tvf_matrix_owns_data(tv_matrix *a, release_function *release);
void tvf_precond_owns_data(tv_precond *m, release_function *release);
tv_status tvf_replace_data(tv_matrix *a, void *data);
tv_status tvf_hold_precond(tv_precond **m, const tv_solver *solver);
tv_layout *tvf_precond_layout(const tv_precond *m);
void tvf_exchange_monitor(tv_solver *solver, tv_monitor **monitor, void **data);
#pragma GCC visibility pop

/* Each makes an object that calls a function release that function's data when it is freed, which
 * may be long after Fortran's last variable for it has gone. */
void tvf_matrix_owns_data(tv_matrix *a, release_function *release)
{
    a->callback.release = release;
}

void tvf_precond_owns_data(tv_precond *m, release_function *release)
{
    tvi_callback *callback = m->state;
    callback->release = release;
}

tv_status tvf_replace_data(tv_matrix *a, void *data)
{
    if (!a->callback.release)
        return TVI_REFUSE("the matrix was not made from a tv_linear_map");
    const tvi_callback old = a->callback;
    a->callback.data = data;
    tvi_callback_free(old);
    return TV_OK;
}

tv_status tvf_hold_precond(tv_precond **m, const tv_solver *solver)
{
    *m = tv_solver_precond(solver);
    tvi_hold(&(*m)->holds);
    return TV_OK;
}

tv_layout *tvf_precond_layout(const tv_precond *m)
{
    return m ? tv_matrix_layout(m->matrix) : NULL;
}

void tvf_exchange_monitor(tv_solver *solver, tv_monitor **monitor, void **data)
{
    tv_monitor *const old_monitor = solver->monitor;
    void *const old_data = solver->monitor_data;
    solver->monitor = *monitor;
    solver->monitor_data = *data;
    *monitor = old_monitor;
    *data = old_data;
}
