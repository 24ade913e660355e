/* The tests of the preconditioner lu and of the automatic choice. */
#ifndef TEST_SOLVER_AUTO_TOPICS_H
#define TEST_SOLVER_AUTO_TOPICS_H

#include "test/solver/amg/problem.h"

extern const test_case lu_cases[], choice_cases[];

/* A problem whose b has a solution, with a solver of that pair. */
problem posed(const fixture *f, const csr *m, recipe r, tv_preconditioner preconditioner);

/* Convection on a grid, with the rows in no order, so that the diagonal is almost empty. */
csr shuffled_matrix(tv_type type, int64_t side);

/* Diffusion on a grid, of which the second row is a copy of the first. */
csr singular_matrix(tv_type type, int64_t side);

static inline void need_superlu(void)
{
    if (!TV_HAVE_SUPERLU)
        skip();
}

#endif
