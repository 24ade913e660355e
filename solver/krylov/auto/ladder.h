/* The pairs of a method and a preconditioner that the automatic choice tries, and their order. It
 * depends only on what is given here, which all ranks share. */
#ifndef SOLVER_KRYLOV_AUTO_LADDER_H
#define SOLVER_KRYLOV_AUTO_LADDER_H

#include "solver/krylov/auto/survey.h"

/* How long a pair may take to show that it converges. */
typedef enum tvi_effort { TVI_BRIEF, TVI_FAIR, TVI_UNLIMITED } tvi_effort;

typedef struct tvi_rung {
    tv_method method;
    tv_preconditioner preconditioner; /* none, for one that is not built in */
    tvi_effort effort;                /* a brief lu is one that is quick to make */
    const char *reason;
    bool uses_constants; /* see constants.h */
} tvi_rung;

/* The solver's settings that bear on the choice. */
typedef struct tvi_terms {
    tv_method method;   /* TV_METHOD_AUTO, unless the caller has chosen */
    int preconditioner; /* likewise; negative for one that is not built in */
    bool is_reproducible, has_fixed_steps, has_null_space;
} tvi_terms;

typedef struct tvi_ladder {
    tvi_terms terms;
    tvi_survey survey;
    tvi_rung rungs[TV_MAX_ATTEMPTS - 2]; /* a solve also has its last resort, and a memory */
    int count;
} tvi_ladder;

/* It has at least one rung. */
tvi_ladder tvi_ladder_for(tvi_terms terms, tvi_survey survey);

static inline bool tvi_are_same_rung(tvi_rung a, tvi_rung b)
{
    return a.method == b.method && a.preconditioner == b.preconditioner && a.effort == b.effort &&
           a.uses_constants == b.uses_constants;
}

/* Whether the rung costs so little that it is worth trying against the odds. */
bool tvi_is_cheap_lu(const tvi_ladder *ladder, tvi_rung rung);

/* What the rung's effort comes to for this matrix: in iterations, and in the operations of lu. */
tvi_patience tvi_patience_for(const tvi_ladder *ladder, tvi_rung rung, int64_t iterations_left);
double tvi_quick_flops(const tvi_ladder *ladder, tvi_rung rung);

#endif
