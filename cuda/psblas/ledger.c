#include "cuda/psblas/ledger.h"

#include <search.h>
#include <stdlib.h>

typedef struct record {
    uintptr_t address;
    tvp_resource resource;
    long resets;         /* how many had happened when it was last entered */
    long earlier_owners; /* of destroyed things at this address, yet to give them back */
} record;

static void *records;
static long resets;

static int compare(const void *left, const void *right)
{
    const record *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (int)a->resource - (int)b->resource;
}

static record *find(tvp_resource resource, const void *address)
{
    const record key = {.address = (uintptr_t)address, .resource = resource};
    record *const *found = tfind(&key, &records, compare);
    return found ? *found : NULL;
}

tv_status tvp_ledger_enter(tvp_resource resource, const void *address)
{
    record *known = find(resource, address);
    if (known) {
        /* An array that is pinned again is the same array, with the same owner. */
        if (known->resets != resets && resource != TVP_PINNED_ARRAY)
            ++known->earlier_owners;
        known->resets = resets;
        return TV_OK;
    }
    record *fresh = tvi_allocate(1, sizeof *fresh);
    if (!fresh)
        return TV_ERROR_MEMORY;
    *fresh = (record){(uintptr_t)address, resource, resets, 0};
    if (tsearch(fresh, &records, compare))
        return TV_OK;
    free(fresh);
    return TVI_FAIL(TV_ERROR_MEMORY, "no host memory to record the address %p", address);
}

tvp_standing tvp_ledger_remove(tvp_resource resource, const void *address)
{
    record *known = find(resource, address);
    if (!known)
        return TVP_UNKNOWN;
    if (known->earlier_owners > 0) {
        --known->earlier_owners;
        return TVP_DESTROYED;
    }
    const tvp_standing standing = known->resets == resets ? TVP_ALIVE : TVP_DESTROYED;
    (void)tdelete(known, &records, compare);
    free(known);
    return standing;
}

void tvp_ledger_reset(void)
{
    ++resets;
}
