/* Merging the partials of reductions across ranks. A message is a header, which carries the status
 * and a signature of what the rank means to merge, and then the partials. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/transport.h"
#include "spgpu/formulas/element.h"

enum { FAILURE, SIGNATURE, INVERTED_SIGNATURE };

/* A group is cut into slots by its bytes, whatever its kind. */
enum { SLOT_BYTES = sizeof(tvk_binned) };
_Static_assert(SLOT_BYTES % sizeof(tvk_partial) == 0, "no partial is cut in two");

/* Slots of different kinds meet only in a message that the signature is about to refuse. */
void tvi_merge_slots(int count, const tvi_slot *more, tvi_slot *totals)
{
    for (int k = 0; k < count; ++k) {
        tvi_slot *total = &totals[k];
        const bool binned = total->kind == TVI_BINNED_SLOT;
        if (total->kind == TVI_HEADER_SLOT)
            for (int w = 0; w < TVI_HEADER_WORDS; ++w)
                total->content.header[w] =
                    tvk_max(total->content.header[w], more[k].content.header[w]);
        else if (total->kind == more[k].kind)
            tvi_merge_partials(&more[k].content,
                               (tvi_partials){total->reduction, binned,
                                              binned ? 1 : TVI_SLOT_PARTIALS, &total->content});
    }
}

static int64_t slot_count(int group_count, const tvi_partials *groups)
{
    int64_t total = 0;
    for (int g = 0; g < group_count; ++g)
        total += tvk_divide_up((int64_t)tvi_partials_bytes(groups[g]), SLOT_BYTES);
    return total;
}

/* The number of values in the upper half, and a hash of their kinds in the lower. */
static int64_t signature_of(int group_count, const tvi_partials *groups)
{
    uint64_t values = 0;
    uint32_t hash = 0;
    for (int g = 0; g < group_count; ++g) {
        values += (uint64_t)groups[g].count;
        hash = (hash * 1000003U + (uint32_t)groups[g].count) * 31U + groups[g].reduction;
        hash = hash * 31U + (uint32_t)groups[g].binned;
    }
    return (int64_t)(values << 32 | hash);
}

/* Copies a group into slots, or back out of them. Gives the slot after its last. */
static tvi_slot *copy_group(tvi_partials group, tvi_slot *slot, bool back)
{
    const int64_t bytes = (int64_t)tvi_partials_bytes(group);
    for (int64_t done = 0; done < bytes; done += SLOT_BYTES, ++slot) {
        const size_t length = (size_t)tvk_min(bytes - done, SLOT_BYTES);
        if (back) {
            memcpy((char *)group.data + done, &slot->content, length);
        } else {
            *slot = (tvi_slot){group.binned ? TVI_BINNED_SLOT : TVI_PLAIN_SLOT, group.reduction};
            memcpy(&slot->content, (const char *)group.data + done, length);
        }
    }
    return slot;
}

/* Since `count` is the same on all ranks, they all grow at once, and can agree on the outcome. */
static tv_status reserve(tv_comm *comm, tv_status status, int64_t count)
{
    if (count <= comm->capacity)
        return TV_OK;
    if (count >= INT_MAX)
        return TVI_REFUSE("%" PRId64 " bytes are too many for one global reduction",
                          count * SLOT_BYTES);
    tvi_slot *slots = status == TV_OK ? tvi_allocate(1 + count, sizeof *slots) : NULL;
    status = tvi_agree(comm, status == TV_OK && !slots ? TV_ERROR_MEMORY : status);
    if (status != TV_OK) {
        free(slots);
        return status;
    }
    free(comm->slots);
    comm->slots = slots;
    comm->capacity = count;
    return TV_OK;
}

/* Merges the groups in a message of `length` slots, padded with empty ones. */
static tv_status merge(tv_comm *comm, tv_status status, const char *call, int64_t signature,
                       int64_t length, int group_count, const tvi_partials *groups)
{
    TVI_TRACE("global reduction");
    tvi_slot *slot = comm->slots;
    *slot++ = (tvi_slot){TVI_HEADER_SLOT,
                         .content.header = {tvi_failure_word(comm, status), signature, ~signature}};
    for (int g = 0; g < group_count && status == TV_OK; ++g)
        slot = copy_group(groups[g], slot, false);
    while (slot <= comm->slots + length)
        *slot++ = (tvi_slot){TVI_PLAIN_SLOT};

    TVI_TRY(comm->transport->combine(comm, TVI_MERGE_SLOTS, (int)(1 + length), comm->slots));
    const int64_t *header = comm->slots->content.header;
    TVI_TRY(tvi_share_failure(comm, status, header[FAILURE]));
    if (header[SIGNATURE] != ~header[INVERTED_SIGNATURE])
        return TVI_REFUSE(
            "%s: the ranks ask for different reductions, of %" PRId64 " and of %" PRId64
            " values; kinds, columns and the reproducible mode must be the same on all",
            call, ~header[INVERTED_SIGNATURE] >> 32, header[SIGNATURE] >> 32);

    slot = comm->slots + 1;
    for (int g = 0; g < group_count; ++g)
        slot = copy_group(groups[g], slot, true);
    return TV_OK;
}

tv_status tvi_comm_merge(tv_comm *comm, tv_status status, int group_count,
                         const tvi_partials *groups)
{
    if (tvi_is_single_rank(comm))
        return status;
    const int64_t count = slot_count(group_count, groups);
    TVI_TRY(reserve(comm, status, count));
    return merge(comm, status, __func__, 0, count, group_count, groups);
}

tv_status tvi_comm_merge_checked(tv_comm *comm, tv_status status, const char *call, int group_count,
                                 const tvi_partials *groups)
{
    if (tvi_is_single_rank(comm))
        return status;
    if (status != TV_OK)
        group_count = 0;
    const bool fits = slot_count(group_count, groups) <= TVI_FIXED_SLOTS;
    TVI_TRY(merge(comm, status, call, signature_of(group_count, groups), TVI_FIXED_SLOTS,
                  fits ? group_count : 0, groups));
    return fits ? TV_OK : tvi_comm_merge(comm, TV_OK, group_count, groups);
}
