/* tallvec: blocks of tall columns on a GPU or on the host. This header brings in all of libtallvec.
 *
 * What holds for every function, unless its own comment says otherwise:
 * - It returns a tv_status, and tv_last_error() then has a message with the offending values.
 *   A refused call changes nothing.
 * - Rows and columns count from 0. Pitches and leading dimensions count elements.
 * - A new object comes first in the argument list, as does one that a setter or tv_write changes;
 *   otherwise inputs come before outputs.
 * - Work goes on the context's current queue, and the call may return before it has run. A call
 *   that "waits" returns with that work, and all before it on the queue, complete.
 * - One thread at a time may use a context and the objects made from it. */
#ifndef TALLVEC_H
#define TALLVEC_H

#include <tallvec/arithmetic.h>
#include <tallvec/block.h>
#include <tallvec/context.h>
#include <tallvec/dense.h>
#include <tallvec/features.h>
#include <tallvec/graph.h>
#include <tallvec/index_list.h>
#include <tallvec/measure.h>
#include <tallvec/memory.h>
#include <tallvec/multivec.h>
#include <tallvec/queue.h>
#include <tallvec/reduction.h>
#include <tallvec/sparse.h>
#include <tallvec/status.h>
#include <tallvec/transfer.h>
#include <tallvec/types.h>

#endif
