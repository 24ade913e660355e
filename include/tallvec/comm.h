/* Communicators. Wherever one is taken, NULL means this process alone; that needs no MPI_Init, and
 * works in a build without MPI. */
#ifndef TALLVEC_COMM_H
#define TALLVEC_COMM_H

#include <tallvec/context.h>
#include <tallvec/features.h>
#include <tallvec/status.h>

#if TV_HAVE_MPI
#include <mpi.h>
#endif

TV_BEGIN_DECLARATIONS

typedef struct tv_comm tv_comm;

#if TV_HAVE_MPI
/* Duplicates an intracommunicator, so that tallvec's messages never meet the caller's. The caller
 * starts and ends MPI. Collective. */
tv_status tv_comm_create(tv_comm **comm, MPI_Comm ranks);
#endif

/* The same from a Fortran handle: the integer of `use mpi`, or the MPI_VAL of `use mpi_f08`. Fails
 * with TV_ERROR_MPI in a build without MPI. */
tv_status tv_comm_create_fortran(tv_comm **comm, int handle);

/* Gives up the caller's hold; objects made from the communicator keep it alive. All ranks free
 * theirs. Harmless after MPI_Finalize. */
void tv_comm_free(tv_comm *comm);

int tv_comm_rank(const tv_comm *comm);
int tv_comm_size(const tv_comm *comm);

/* This rank's device for tv_context_create: its number among the communicator's ranks on its node,
 * modulo tv_device_count. It is 0 if there is no device, which tv_context_create then reports. */
int tv_comm_device(const tv_comm *comm, tv_backend backend);

/* The Fortran handle of tallvec's duplicate, which MPI_Comm_f2c turns into C's; -1 for NULL.
 * Compare it or duplicate it, but send nothing on it. */
int tv_comm_fortran_handle(const tv_comm *comm);

/* Makes the outcome of local calls common. If `status` is TV_OK on all ranks, so is the result;
 * otherwise all get the status and tv_last_error() of the lowest rank that failed. Collective. */
tv_status tv_comm_agree(tv_comm *comm, tv_status status);

/* With `defer`, halo exchanges and the products of stored matrices make no global
 * reduction of their own, and give TV_OK on all ranks whatever is wrong with their operands or
 * devices. The next collective call of another kind, such as a global reduction or tv_comm_agree,
 * then fails on all ranks with the first such failure, and what was computed in between means
 * nothing. One rank never defers. Collective; it reports a deferred failure too, and then changes
 * nothing. */
tv_status tv_comm_defer_failures(tv_comm *comm, bool defer);

/* How data gets from one rank's device to another's. All give the same bits. */
typedef enum tv_transport {
    TV_TRANSPORT_AUTO,   /* direct where that is possible, else staged */
    TV_TRANSPORT_STAGED, /* through pinned host memory, with any MPI */
    TV_TRANSPORT_DIRECT, /* MPI gets the device's pointers; on a GPU it must be CUDA-aware */
    TV_TRANSPORT_NCCL,   /* NCCL, in queue order, so the host does not wait; GPUs only */
    TV_TRANSPORT_QUEUED, /* MPI in queue order, to try NCCL's path on the host back end */
    TV_TRANSPORT_NONE    /* what one rank alone has */
} tv_transport;

/* "auto", "staged", "direct", "nccl", "queued", "none"; or "unknown". */
const char *tv_transport_name(tv_transport transport);

/* Asks for a transport, before the first halo, matrix or solver of the communicator starts one. If
 * the environment variable TALLVEC_TRANSPORT held a name when the communicator was made, that wins.
 * Collective. */
tv_status tv_comm_set_transport(tv_comm *comm, tv_transport transport);

/* Gives the transport that serves this rank's context, and starts it if need be. A start checks it
 * with one small exchange; it fails with TV_ERROR_MPI, on all ranks, if the transport that was
 * asked for is not there or does not work. Collective; waits. */
tv_status tv_comm_transport(tv_comm *comm, tv_context *context, tv_transport *transport);

TV_END_DECLARATIONS

#endif
