/* SuperLU's factors of the diagonal block of some rows. Nothing here is collective. */
#ifndef SOLVER_PRECONDITIONERS_LU_FACTORS_H
#define SOLVER_PRECONDITIONERS_LU_FACTORS_H

#include "solver/preconditioners/lu/lu.h"
#include "solver/preconditioners/lu/matrix.h"

typedef struct tvi_lu_factors tvi_lu_factors;

typedef struct tvi_lu_findings {
    bool is_complete, is_singular;
    int exponent; /* as in tv_precond */
} tvi_lu_findings;

/* Factors at least one row. Unless they are the whole matrix, the factors are incomplete, and a
 * zero pivot says nothing. Free the factors even if this fails. */
tv_status tvi_lu_factor(const char *call, tvi_lu_factors **factors, const tvi_host_rows *rows,
                        bool is_whole, tvi_lu_options options, tvi_lu_findings *findings);

/* Replaces each column of a packed host array of that type by its product with the inverse. */
tv_status tvi_lu_solve(tvi_lu_factors *f, tv_type type, int64_t columns, void *x);

void tvi_lu_factors_free(tvi_lu_factors *f);

#endif
