/* What the automatic choice knows of a matrix, from a few products and passes over vectors. */
#ifndef SOLVER_KRYLOV_AUTO_SURVEY_H
#define SOLVER_KRYLOV_AUTO_SURVEY_H

#include "solver/krylov/solver.h"

typedef struct tvi_survey {
    bool is_stored;
    int64_t entries;   /* for an operator, a guess */
    bool is_hermitian; /* up to rounding */

    /* The rest is false for an operator. */
    bool has_full_diagonal; /* no entry there is zero */
    bool has_one_sign;      /* on the diagonal */
    bool has_strong_diagonal;
    bool has_mixed_units; /* as in row_weights.h */
    /* Many rows sum to almost nothing, as those of diffusion or elasticity do. Smooth errors then
     * have small residuals, which Jacobi is slow to remove. */
    bool is_elliptic;
    bool has_zero_row_sums; /* all of them, up to rounding */
    /* 2 or 3 if the same rows also sum to almost nothing over each unknown of such a node alone, as
     * those of elasticity do, and each rank has whole nodes. Otherwise it is 1. */
    int block_size;
} tvi_survey;

/* Also measures solver->rows and solver->asymmetry. Collective; allocates. */
tv_status tvi_survey_matrix(const char *call, tv_solver *solver, bool wants_block_size,
                            tvi_survey *survey);

#endif
