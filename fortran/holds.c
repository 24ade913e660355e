/* Gives Fortran variables a copy constructor, so that every copy holds its object.
 *
 * Fortran tells a type nothing when it is copied as part of a record, by `source=` or in a
 * constructor. But gfortran copies and finalizes a polymorphic component through the virtual table
 * of its dynamic type. Each variable has such a component, its hold, and that table is the one
 * below. tallvec_handles.fypp declares these functions for Fortran. */
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "fortran/registry.h"

/* The next two have gfortran's layout, which is part of its ABI since version 8. */
typedef struct virtual_table {
    int hash;
    size_t size;
    const void *parent, *initializer;
    void (*copy)(const void *from, void *to, const void *from_length, const void *to_length);
    int (*finalize)(void *const *descriptor, intptr_t stride, bool coarrays);
    const void *deallocate;
} virtual_table;

/* A `class(*), allocatable` array of one element. gfortran sometimes copies from a hold that it has
 * just freed, so only the address of its block counts, and nothing is stored there. The object's
 * entry travels as the length that a string would have, which `copy` gets from the variable itself.
 */
typedef struct hold {
    void *block;
    size_t offset, element_bytes;
    int32_t rank_and_type[2];
    intptr_t span, stride, lower_bound, upper_bound;
    const virtual_table *table;
    const void *length;
} hold;

typedef struct __attribute__((may_alias)) variable {
    tvf_weak_ref object;
    hold hold;
} variable;

#pragma GCC visibility push(hidden)
tv_status tvf_adopt(variable *self, void *address, void (*free_object)(void *), bool is_urgent);
void tvf_share(variable *self, tvf_weak_ref object);
void tvf_collect(void);
#pragma GCC visibility pop

/* One counted reference, which lasts at most as long as a hold's block. */
typedef struct reference {
    const void *block;
    const variable *taker; /* NULL if gfortran made the copy */
    tvf_entry *entry;
    struct reference *next;
} reference;

enum { BUCKETS = 1 << 16, BLOCK_ALIGNMENT = 16, MIN_SEARCH = 10, MAX_SEARCH = 500 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static reference *buckets[BUCKETS];

/* The length of a hold without an object. With 0, gfortran would pass no length at all. */
static const char no_object;

/* These tell what has happened in this thread since its last tvf_collect. */
static _Thread_local bool is_copying;
static _Thread_local int64_t changes; /* holds that were copied, replaced or finalized */

static reference **bucket_of(const void *block)
{
    return &buckets[(uintptr_t)block / BLOCK_ALIGNMENT % BUCKETS];
}

/* Without memory for the record, the reference is never given up, which is the safe side. */
static void record(const void *block, const variable *taker, tvf_entry *entry)
{
    reference *added = malloc(sizeof *added);
    if (!added)
        return;
    pthread_mutex_lock(&lock);
    *added = (reference){.block = block, .taker = taker, .entry = entry, .next = *bucket_of(block)};
    *bucket_of(block) = added;
    pthread_mutex_unlock(&lock);
}

static reference *take_out(const void *block, const variable *taker)
{
    pthread_mutex_lock(&lock);
    reference **link = bucket_of(block);
    while (*link && ((*link)->block != block || (taker && (*link)->taker != taker)))
        link = &(*link)->next;
    reference *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

/* Gives up a block's references, or only those of a `taker`, and says whether there were any. */
static bool release(const void *block, const variable *taker)
{
    for (bool any = false;; any = true) {
        reference *found = take_out(block, taker);
        if (!found)
            return any;
        tvf_release(found->entry, is_copying);
        free(found);
    }
}

static void copy_hold(const void *from, void *to, const void *from_length, const void *to_length)
{
    tvf_entry *entry = (tvf_entry *)from_length;

    (void)from;
    (void)to_length;
    is_copying = true;
    changes++;
    release(to, NULL);
    if (from_length != &no_object && tvf_retain(entry))
        record(to, NULL, entry);
}

/* The descriptor starts with the block's address. */
static int finalize_hold(void *const *descriptor, intptr_t stride, bool coarrays)
{
    (void)stride;
    (void)coarrays;
    changes++;
    release(*descriptor, NULL);
    return 0;
}

static const virtual_table hold_table = {.size = 0, .copy = copy_hold, .finalize = finalize_hold};

/* gfortran 13 and later free some holds without finalizing them, as in `call f([a, b])`. A block
 * that malloc hands out again is certainly no hold any more, and malloc hands out the latest first.
 */
static void release_freed_blocks(int64_t depth)
{
    void **taken = NULL;

    for (int64_t misses = 0; misses < depth;) {
        void **block = (void **)malloc(sizeof *block);
        if (!block)
            break;
        *block = (void *)taken;
        taken = block;
        misses = release((void *)block, NULL) ? 0 : misses + 1;
    }
    while (taken) {
        void **next = (void **)*taken;
        free((void *)taken);
        taken = next;
    }
}

/* Frees what no variable holds any more. No assignment may be under way in this thread. */
void tvf_collect(void)
{
    /* A temporary that was a method's argument last time has only been freed since. */
    static _Thread_local int64_t earlier_changes;

    /* Each change may have put another free block in front of the ones that are sought. */
    const int64_t depth = MIN_SEARCH + changes + earlier_changes;
    if (depth > MIN_SEARCH)
        release_freed_blocks(depth < MAX_SEARCH ? depth : MAX_SEARCH);
    earlier_changes = changes;
    changes = 0;
    is_copying = false;
    tvf_free_released();
}

/* A `value` argument shares its block with the caller's variable, which must keep its object. Any
 * variable on the stack may be one, so it gives up only the reference that it took itself. */
static bool may_share_block(const variable *self)
{
    return (uintptr_t)self > (uintptr_t)__builtin_frame_address(0);
}

/* Gives the variable a reference that the caller has taken, or none, in place of its own. Its
 * hold must be allocated. */
static void replace(variable *self, tvf_entry *entry)
{
    hold *own = &self->hold;

    changes++;
    const bool is_new_block = own->table != &hold_table;
    release(own->block, !is_new_block && may_share_block(self) ? self : NULL);
    own->table = &hold_table;
    own->length = entry ? (const void *)entry : &no_object;
    if (entry)
        record(own->block, self, entry);
}

/* Makes the variable stand for `object`, and hold it if it is still there. */
void tvf_share(variable *self, tvf_weak_ref object)
{
    is_copying = true;
    replace(self, tvf_retain_weak(object) ? object.entry : NULL);
    self->object = object;
}

/* Makes the variable the first holder of a new object. On failure, frees the object. */
tv_status tvf_adopt(variable *self, void *address, void (*free_object)(void *), bool is_urgent)
{
    const tvf_weak_ref object = tvf_register(address, free_object, is_urgent);

    if (!object.entry) {
        free_object(address);
        return TV_ERROR_MEMORY;
    }
    replace(self, object.entry);
    self->object = object;
    tvf_collect();
    return TV_OK;
}
