/* libtallvec_solver: rows spread over MPI ranks, sparse systems and their files.
 *
 * The rules of tallvec.h hold here too. A call marked "collective" is made by all ranks of the
 * communicator, in the same order. If it fails on one, it returns the same status and message on
 * all, and none hangs. Two things are beyond that promise: a NULL in place of the object that names
 * the ranks, and a failure of MPI itself. One thread at a time may use a communicator and the
 * objects made from it. */
#ifndef TALLVEC_SOLVER_H
#define TALLVEC_SOLVER_H

#include <tallvec.h>
#include <tallvec/amg.h>
#include <tallvec/assembly.h>
#include <tallvec/comm.h>
#include <tallvec/global.h>
#include <tallvec/global_block.h>
#include <tallvec/global_measure.h>
#include <tallvec/halo.h>
#include <tallvec/krylov.h>
#include <tallvec/layout.h>
#include <tallvec/market.h>
#include <tallvec/matrix.h>
#include <tallvec/output.h>
#include <tallvec/partials.h>
#include <tallvec/precond.h>

#endif
