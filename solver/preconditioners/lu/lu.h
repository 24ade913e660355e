/* The state of TV_PRECONDITIONER_LU, in which the automatic choice takes part. */
#ifndef SOLVER_PRECONDITIONERS_LU_LU_H
#define SOLVER_PRECONDITIONERS_LU_LU_H

#include "solver/preconditioners/preconditioner.h"

/* All zeros are the default. */
typedef struct tvi_lu_options {
    /* Unless this is 0, only complete factors will do that take at most so many operations. */
    double quick_flops;
    /* A zero pivot is replaced, and not refused. The factors then still solve a system whose b is
     * in the range. */
    bool allows_singular;
} tvi_lu_options;

typedef struct tvi_lu {
    tvi_lu_options options;
    bool is_complete, is_singular; /* as of the latest update; the same on all ranks */

    struct tvi_lu_factors *factors; /* NULL on a rank that has nothing to factor */
    struct tvi_gather *gather;      /* NULL unless rank 0 factors for the others too */
    int64_t columns;                /* that the two host arrays have room for */
    void *own_rows, *all_rows;      /* the latter is for gathering */
} tvi_lu;

static inline tvi_lu *tvi_lu_of(const tv_precond *m)
{
    return m->state;
}

/* More entries than this are not gathered from several ranks. */
enum { TVI_LU_GATHERED_ENTRIES = 1 << 22 };

#endif
