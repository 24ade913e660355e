/* Sums of repeats in a fixed order: making a tvk_gather, keeping it, and summing by it. Shared with
 * the sibling libraries. The arrays that these functions give are temporaries of the set-up. */
#ifndef CUDA_SPARSE_GATHER_H
#define CUDA_SPARSE_GATHER_H

#include "cuda/sparse/setup.h"

/* Groups up to 2^31 - 1 keys from 0 to 2^bits - 1, which it sorts in place. Sum k of the gather
 * takes the positions at which the k-th lowest key stood, in their order, and (*distinct)[k] is
 * that key. Waits. */
tvk_gather tvi_group_by_key(tvi_setup *setup, int64_t count, int64_t *keys, int bits,
                            int64_t **distinct);

/* The gather whose sum k is sum picks[k] of `inner`, or zero if that is negative. It uses up
 * `picks`, a temporary. */
tvk_gather tvi_compose_gather(tvi_setup *setup, int64_t count, tvk_integers picks,
                              const tvk_gather *inner);

/* The segmented sum: writes the gather's sums. Can be recorded. */
void tvi_sum_terms(tvi_setup *setup, tv_type type, const tvk_gather *gather, tvk_terms terms,
                   void *sums);

static inline tvk_terms tvi_own_terms(const void *values)
{
    return (tvk_terms){.own = values, .own_count = INT64_MAX};
}

void tvi_release_gather(tvi_setup *setup, const tvk_gather *gather);

/* A gather that outlives its set-up. All zeros is none. */
typedef struct tvi_kept_gather {
    tvk_gather gather;
    tvi_storage *starts, *sources;
} tvi_kept_gather;

/* Also finds out whether its sums are all short, for which it waits. Gives none if the set-up
 * fails.
 */
tvi_kept_gather tvi_keep_gather(tvi_setup *setup, const tvk_gather *gather);
void tvi_kept_gather_free(tvi_kept_gather *kept);

/* For a task. Going through here is what lets graphs keep its arrays alive. */
tvk_gather tvi_use_gather(const tvi_kept_gather *kept);

/* The bytes of each of a gather's two arrays. */
static inline int64_t tvi_starts_bytes(const tvk_gather *gather)
{
    return (gather->count + 1) * gather->starts.bytes;
}

static inline int64_t tvi_sources_bytes(const tvk_gather *gather)
{
    return gather->source_count * gather->sources.bytes;
}

#endif
