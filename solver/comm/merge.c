/* Merging sums across ranks on the host, by recursive doubling.
 *
 * MPI_Allreduce would choose its own order, and needs the same length on all ranks. These messages
 * follow the tree of formulas/exchange.h, which gives the bits of a merge on the device. And each
 * is only as long as its sender's sums, because its header says what they are: a rank that has
 * failed, or has met one that disagrees, sends the header alone. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/runtime/checks.h"
#include "solver/comm/control.h"

/* A value of each rank, as the range that it has over the ranks so far. */
typedef struct range {
    int64_t smallest, largest;
} range;

typedef struct header {
    int32_t failure_word;
    int32_t flag; /* set if any rank has set it */
    range signature;
    uint32_t fewest_deferred, most_deferred;
} header;

/* The groups of a merge: either partials, or summands that lie packed. */
typedef struct sums {
    int count;
    const tvi_partials *partials;
    const tvk_summands *summands;
    void *packed;
} sums;

tvk_summands tvi_summands_of(tvi_partials partials)
{
    const int words = tvk_partial_words(partials.reduction, TV_CDOUBLE);
    return (tvk_summands){.reduction = partials.reduction,
                          .binned = partials.binned > 0,
                          .data = partials.data,
                          .count = partials.binned ? partials.binned : words,
                          .runs = partials.count,
                          .stride_bytes = (int64_t)tvi_partial_bytes(partials)};
}

static uint32_t hash_with(uint32_t hash, int64_t number)
{
    return hash * 1000003U + (uint32_t)number;
}

/* The number of values is in the upper half. */
int64_t tvi_signature_with(int64_t signature, tvk_summands group)
{
    const uint64_t values = ((uint64_t)signature >> 32) + (uint64_t)group.runs;
    uint32_t hash = hash_with((uint32_t)signature, group.runs);
    hash = hash_with(hash, group.count);
    hash = hash_with(hash, group.reduction);
    hash = hash_with(hash, group.binned);
    return (int64_t)(values << 32 | hash);
}

static tvk_summands group_at(sums all, int g)
{
    return all.partials ? tvi_summands_of(all.partials[g]) : all.summands[g];
}

static int64_t packed_bytes(sums all)
{
    int64_t bytes = 0;
    for (int g = 0; g < all.count; ++g)
        bytes += tvk_summands_bytes(group_at(all, g));
    return bytes;
}

typedef enum step { PACK, MERGE, UNPACK } step;

/* Takes a step for each summand of the first message in the communicator's room. It merges with the
 * second message. */
static void for_each_summand(const tv_comm *comm, sums all, step what)
{
    char *message = comm->merge_room + sizeof(header);
    if (all.packed && what != MERGE) {
        memcpy(what == PACK ? message : all.packed, what == PACK ? all.packed : message,
               (size_t)packed_bytes(all));
        return;
    }
    for (int g = 0; g < all.count; ++g) {
        const tvk_merge_task task = {group_at(all, g), message, comm->merge_bytes, .ranks = 2};
        for (int64_t k = 0; k < tvk_summand_count(task.summands); ++k) {
            if (what == PACK)
                tvk_pack_summand(&task, k);
            else if (what == MERGE)
                tvk_merge_summand(&task, k, 0, 1);
            else
                tvk_unpack_summand(&task, k);
        }
        message += tvk_summands_bytes(task.summands);
    }
}

static header *header_of(const tv_comm *comm, int message)
{
    return (header *)(comm->merge_room + message * comm->merge_bytes);
}

static bool has_sums(const header *h)
{
    return h->failure_word == 0 && h->signature.smallest == h->signature.largest;
}

static int message_bytes(const header *h, sums all)
{
    return (int)((int64_t)sizeof *h + (has_sums(h) ? packed_bytes(all) : 0));
}

static void merge_messages(const tv_comm *comm, sums all)
{
    header *total = header_of(comm, 0);
    const header *more = header_of(comm, 1);
    total->failure_word = (int32_t)tvk_max(total->failure_word, more->failure_word);
    total->flag |= more->flag;
    total->signature.smallest = tvk_min(total->signature.smallest, more->signature.smallest);
    total->signature.largest = tvk_max(total->signature.largest, more->signature.largest);
    total->fewest_deferred = (uint32_t)tvk_min(total->fewest_deferred, more->fewest_deferred);
    total->most_deferred = (uint32_t)tvk_max(total->most_deferred, more->most_deferred);
    if (has_sums(total))
        for_each_summand(comm, all, MERGE);
}

/* Sends the first message, or NULL, and receives one into `incoming`, or none. */
static tv_status swap(tv_comm *comm, sums all, int rank, const header *outgoing, header *incoming)
{
    const int bytes = outgoing ? message_bytes(outgoing, all) : 0;
    return comm->control->swap(comm,
                               (tvi_swap){rank, outgoing, bytes, incoming, (int)comm->merge_bytes});
}

/* The ranks past the largest power of two hand their sums to a partner, and get the total back. The
 * others all work out the total, with the lower rank's sum on the left of each merge. */
static tv_status merge_over_ranks(tv_comm *comm, sums all)
{
    header *first = header_of(comm, 0), *second = header_of(comm, 1);
    const int widest = tvk_widest_distance(comm->size), rank = comm->rank;
    const int doubling = comm->size - widest == widest ? comm->size : widest;
    if (rank >= doubling) {
        TVI_TRY(swap(comm, all, rank - doubling, first, NULL));
        return swap(comm, all, rank - doubling, NULL, first);
    }
    const bool has_partner = rank < comm->size - doubling;
    if (has_partner) {
        TVI_TRY(swap(comm, all, rank + doubling, NULL, second));
        merge_messages(comm, all);
    }
    for (int distance = doubling / 2; distance > 0; distance /= 2) {
        const bool is_lower = (rank & distance) == 0;
        if (!is_lower)
            memcpy(second, first, (size_t)message_bytes(first, all));
        TVI_TRY(
            swap(comm, all, rank ^ distance, is_lower ? first : second, is_lower ? second : first));
        merge_messages(comm, all);
    }
    return has_partner ? swap(comm, all, rank + doubling, first, NULL) : TV_OK;
}

/* For sums that fit the room. */
static tv_status merge_once(tv_comm *comm, tv_status status, const char *call, int64_t signature,
                            sums all, bool *flag)
{
    TVI_TRACE("global reduction");
    const int64_t failure_word = tvi_failure_word(comm, &status);
    const uint32_t deferred = tvi_take_deferred_columns(comm);
    header *total = header_of(comm, 0);
    *total =
        (header){(int32_t)failure_word, flag && *flag, {signature, signature}, deferred, deferred};
    if (status == TV_OK)
        for_each_summand(comm, all, PACK);
    TVI_TRY(merge_over_ranks(comm, all));
    TVI_TRY(tvi_share_failure(comm, status, total->failure_word));
    if (total->fewest_deferred != total->most_deferred)
        return tvi_refuse_deferred_columns();
    if (!has_sums(total))
        return TVI_REFUSE("%s: the ranks ask for different reductions, of %" PRId64
                          " and of %" PRId64 " values; kinds, types, columns and the reproducible "
                          "mode must be the same on all",
                          call, total->signature.smallest >> 32, total->signature.largest >> 32);
    if (flag)
        *flag = total->flag;
    for_each_summand(comm, all, UNPACK);
    return TV_OK;
}

tv_status tvi_comm_check_signature(tv_comm *comm, tv_status status, const char *call,
                                   int64_t signature, bool *flag)
{
    return merge_once(comm, status, call, signature, (sums){0}, flag);
}

/* All ranks need as many bytes. */
static tv_status grow(tv_comm *comm, const char *call, int64_t bytes)
{
    if (bytes > INT_MAX)
        return TVI_REFUSE("%s: %" PRId64 " bytes are too many for one global reduction", call,
                          bytes);
    char *room = tvi_allocate(2, (size_t)bytes);
    const tv_status status = tvi_agree(comm, room ? TV_OK : TV_ERROR_MEMORY);
    if (status != TV_OK) {
        free(room);
        return status;
    }
    free(comm->merge_room);
    comm->merge_room = room;
    comm->merge_bytes = bytes;
    return TV_OK;
}

static tv_status merge(tv_comm *comm, tv_status status, const char *call, int64_t shape, sums all)
{
    if (tvi_is_single_rank(comm))
        return status;
    if (status != TV_OK)
        all = (sums){0};
    int64_t signature = (uint32_t)shape;
    for (int g = 0; g < all.count; ++g)
        signature = tvi_signature_with(signature, group_at(all, g));
    const int64_t bytes = (int64_t)sizeof(header) + packed_bytes(all);
    if (bytes > comm->merge_bytes) {
        TVI_TRY(tvi_comm_check_signature(comm, status, call, signature, NULL));
        TVI_TRY(grow(comm, call, bytes));
    }
    return merge_once(comm, status, call, signature, all, NULL);
}

tv_status tvi_comm_merge_checked(tv_comm *comm, tv_status status, const char *call, int64_t shape,
                                 int group_count, const tvi_partials *groups)
{
    return merge(comm, status, call, shape, (sums){group_count, .partials = groups});
}

tv_status tvi_comm_merge(tv_comm *comm, tv_status status, int group_count,
                         const tvi_partials *groups)
{
    return tvi_comm_merge_checked(comm, status, "a global reduction", 0, group_count, groups);
}

tv_status tvi_comm_merge_packed(tv_comm *comm, tv_status status, int group_count,
                                const tvk_summands *groups, void *packed)
{
    return merge(comm, status, "a global reduction", 0,
                 (sums){group_count, .summands = groups, .packed = packed});
}
