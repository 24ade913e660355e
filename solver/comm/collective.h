/* What the files of solver/ do together across ranks, without an MPI call of their own.
 *
 * A rank that fails must not leave alone, or the others would wait for it. So each call here takes
 * the `status` of the caller's local work since the last one. A rank that has failed still makes
 * the call; if any has, all get what tv_comm_agree would give, and the outputs mean nothing. The
 * result is the same on all ranks, so TVI_TRY on it is safe. A NULL communicator is one process.
 *
 *     tv_status status = local_work();
 *     TVI_THEN(status, more_local_work());
 *     TVI_TRY(tvi_comm_merge(comm, status, 2, groups));
 */
#ifndef SOLVER_COMM_COLLECTIVE_H
#define SOLVER_COMM_COLLECTIVE_H

#include <tallvec/global.h>
#include <tallvec/halo.h>

#include "cuda/vector/ranks.h"
#include "cuda/vector/reduction.h"

#define TVI_COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A tvi_window on whole columns. */
static inline tv_multivec tvi_column_range(const tv_multivec *x, int64_t first, int64_t count)
{
    return tvi_window(x, 0, x->rows, first, count);
}

/* Another hold, to be given up with tv_comm_free or tv_layout_free. */
tv_comm *tvi_comm_hold(tv_comm *comm);
tv_layout *tvi_layout_hold(tv_layout *layout);

/* tv_comm_agree, written so that analysers see that a local failure stays one. */
static inline tv_status tvi_agree(tv_comm *comm, tv_status status)
{
    const tv_status agreed = tv_comm_agree(comm, status);
    return agreed != TV_OK ? agreed : status;
}

/* Whether products and exchanges leave their agreement to the next call that makes one. They then
 * hand their status and their number of columns to tvi_comm_defer. */
bool tvi_comm_defers(const tv_comm *comm);
void tvi_comm_defer(tv_comm *comm, tv_status status, int64_t columns);

/* Refuses an argument that is not the same on all ranks. */
tv_status tvi_comm_check_same(tv_comm *comm, tv_status status, const char *call, const char *name,
                              int64_t value);

/* The same for up to TVI_MAX_COMPARED values, in one message. */
enum { TVI_MAX_COMPARED = 9 };
tv_status tvi_comm_check_all_same(tv_comm *comm, tv_status status, const char *call, int count,
                                  const tvi_named_value *values);

/* Replaces each of `count` values by its sum (modulo 2^64), or maximum, over the ranks. For set-up:
 * these take two MPI reductions. */
tv_status tvi_comm_sum(tv_comm *comm, tv_status status, int count, int64_t *values);
tv_status tvi_comm_max(tv_comm *comm, tv_status status, int count, int64_t *values);

/* Replaces each partial by its merge over the ranks, the same bits on all, in one reduction that
 * carries the status too. Ranks that differ in the counts or kinds are refused; a failed rank's
 * groups are not read. It allocates only for a longer message than any before. */
tv_status tvi_comm_merge(tv_comm *comm, tv_status status, int group_count,
                         const tvi_partials *groups);

/* The summands that make up an array of partials. */
tvk_summands tvi_summands_of(tvi_partials partials);

/* Makes room for exchanges of up to `columns` columns, the same on all ranks. Not collective, and
 * free, if there is room already: it then returns `status` as it is. */
tv_status tvi_halo_reserve(tv_halo *halo, tv_status status, int64_t columns);

/* tv_halo_begin and tv_halo_end for an iteration, without the latter's global reduction. A rank
 * that has failed still makes both calls, so that its neighbours do not wait; they get stale
 * ghosts. The result is this rank's alone, the first failure from `status` on: carry it to the next
 * call above. x has at most `width` columns, a number that all ranks share, failed ones too. */
void tvi_halo_begin(tv_halo *halo, tv_status status, const tv_multivec *x, int64_t width);
tv_status tvi_halo_end(tv_halo *halo, tv_status status, tv_multivec *ghosts);

#endif
