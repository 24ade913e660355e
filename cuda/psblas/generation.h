/* Which PSBLAS the program is linked with. docs/psblas.md describes the generations. */
#ifndef CUDA_PSBLAS_GENERATION_H
#define CUDA_PSBLAS_GENERATION_H

#include <stdbool.h>
#include <tallvec.h>

/* What the routines must know about their caller. */
typedef struct tvp_generation {
    const char *description; /* for the verbose line */
    bool is_psblas;          /* whether `ld` may be a column count */
    bool is_unknown;         /* whether the next field cannot be told */
    int dupl_add;            /* the `dupl` with which the caller asks geins to add */
} tvp_generation;

/* The generation that TALLVEC_PSBLAS_GENERATION names, or else the one whose symbols are linked. */
tv_status tvp_find_generation(tvp_generation *generation);

/* Whether a caller of that generation means `dupl` to add. Every other value overwrites. */
tv_status tvp_dupl_adds(const tvp_generation *generation, int dupl, bool *adds);

#endif
