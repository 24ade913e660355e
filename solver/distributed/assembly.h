/* The inside of an assembly: assembly_plan.c builds it, and assembly.c sums by it. */
#ifndef SOLVER_DISTRIBUTED_ASSEMBLY_H
#define SOLVER_DISTRIBUTED_ASSEMBLY_H

#include <tallvec/assembly.h>

#include "solver/distributed/matrix.h"

struct tv_assembly {
    tvi_holds holds;
    tv_context *context;
    tv_layout *layout;
    tv_layout *column_layout; /* NULL if it is for vectors */
    tv_type type;
    int64_t count;

    /* The terms that sum to each row of a vector, or to each entry of `pattern`. The first matrix
     * turns the entries into the places of its format, which later matrices share. */
    tvi_kept_gather map;
    bool maps_places;

    /* A CSR without values, its two arrays, and the positions of its ghosts on the host. */
    tvk_csr pattern;
    tvi_storage *pattern_starts, *pattern_columns;
    int64_t *ghosts;

    /* The values of all ranks form one distributed vector, and the terms that a rank receives are
     * ghosts of that. Both are NULL if every rank names only its own rows. */
    tv_halo *halo;
    tv_multivec *received;
};

/* Checks the values of one step, and brings in the other ranks' terms. Changes no matrix. All ranks
 * call it, also those that have failed, but the status that it leaves is this rank's alone. */
tvi_new_values tvi_assembly_stage(tvi_setup *setup, tv_assembly *assembly, tv_location where,
                                  int64_t count, tv_type type, const void *values);

#endif
