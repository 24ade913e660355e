/* TV_PRECONDITIONER_LU in a build without SuperLU. */
#include "solver/preconditioners/lu/lu.h"

static tv_status refuse(const char *call, tv_precond *m)
{
    return TVI_REFUSE("%s: the preconditioner \"%s\" needs SuperLU, which this tallvec was built "
                      "without",
                      call, m->ops->name);
}

const tvi_precond_ops tvi_lu_ops = {.name = "lu", .analyse = refuse};
