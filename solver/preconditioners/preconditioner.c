#include "solver/preconditioners/preconditioner.h"

#include "solver/krylov/steps.h"

bool tvi_is_preconditioned(const tv_solver *solver)
{
    return solver->callback.apply || solver->preconditioner != TV_PRECONDITIONER_NONE;
}

bool tvi_is_preconditioned_by_scaling(const tv_solver *solver)
{
    return !solver->callback.apply && solver->preconditioner != TV_PRECONDITIONER_CHEBYSHEV;
}

void tvi_precondition(tv_solver *solver, const tv_multivec *r, tv_multivec *z)
{
    TVI_TRACE("preconditioner");
    if (solver->callback.apply)
        solver->status = tvi_call_back("preconditioner", solver->callback, solver->status, r, z);
    else if (solver->preconditioner == TV_PRECONDITIONER_CHEBYSHEV)
        tvi_chebyshev_apply(solver, r, z);
    else if (solver->preconditioner == TV_PRECONDITIONER_JACOBI)
        TVI_STEP(solver, tv_multiply(tv_real(1), solver->scaling.diagonal, r, z));
    else
        TVI_STEP(solver, tv_copy(r, z));
}
