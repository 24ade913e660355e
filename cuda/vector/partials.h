/* Partials on the host: what a back end gives for a reduction that waits, and what ranks merge. */
#ifndef CUDA_VECTOR_PARTIALS_H
#define CUDA_VECTOR_PARTIALS_H

#include "cuda/runtime/objects.h"

/* An array of `count` partials of one kind. All zeros is the partial of no rows. */
typedef struct tvi_partials {
    tvk_reduction reduction;
    int binned; /* how many tvk_binned make one, or 0 if it is a tvk_partial */
    int64_t count;
    void *data;
} tvi_partials;

/* The kind that a reduction of such elements has in this context, still without memory. */
tvi_partials tvi_partials_for(tvk_reduction reduction, const tv_context *context, tv_type type,
                              int64_t count);

/* Those for a reduction of x, in its context's host scratch memory. */
tv_status tvi_scratch_partials(tvk_reduction reduction, const tv_multivec *x, int64_t count,
                               tvi_partials *partials);

/* The size of one. */
static inline size_t tvi_partial_bytes(tvi_partials partials)
{
    return partials.binned ? (size_t)partials.binned * sizeof(tvk_binned) : sizeof(tvk_partial);
}

static inline size_t tvi_partials_bytes(tvi_partials partials)
{
    return (size_t)partials.count * tvi_partial_bytes(partials);
}

static inline tvi_partials tvi_partials_range(tvi_partials partials, int64_t first, int64_t count)
{
    if (first > 0)
        partials.data = (char *)partials.data + (size_t)first * tvi_partial_bytes(partials);
    partials.count = count;
    return partials;
}

/* Merges each of `more`, an array like theirs, into the same one of `totals`. */
void tvi_merge_partials(const void *more, tvi_partials totals);

/* The final step, into a host array of `type`. */
void tvi_finish_partials(tvi_partials partials, tv_type type, void *results);

/* The final step of one, in double precision. */
tvk_cdouble tvi_partial_value(tvi_partials partials, int64_t index);

#endif
