/* The bare addresses that callers hold. Fortran's finalizers give them back after cudaReset has
 * destroyed them, when CUDA may have handed out the same address again; only a record of our own
 * can tell. */
#ifndef CUDA_PSBLAS_LEDGER_H
#define CUDA_PSBLAS_LEDGER_H

#include "cuda/psblas/state.h"

typedef enum tvp_resource { TVP_BUFFER, TVP_STREAM, TVP_PINNED_ARRAY } tvp_resource;

typedef enum tvp_standing {
    TVP_UNKNOWN,  /* not one of ours */
    TVP_ALIVE,    /* to be released now */
    TVP_DESTROYED /* gone with a reset */
} tvp_standing;

tv_status tvp_ledger_enter(tvp_resource resource, const void *address);

/* Removes the address. If it is both alive and destroyed, the destroyed one goes first: that
 * may free late, but never early. */
tvp_standing tvp_ledger_remove(tvp_resource resource, const void *address);

/* All that is in the ledger has been destroyed. */
void tvp_ledger_reset(void);

#endif
