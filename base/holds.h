/* The reference count of an object that others may keep alive. */
#ifndef BASE_HOLDS_H
#define BASE_HOLDS_H

#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is the one hold of whoever made the object. */
typedef struct tvi_holds {
    atomic_long others;
} tvi_holds;

static inline void tvi_hold(tvi_holds *holds)
{
    atomic_fetch_add(&holds->others, 1);
}

static inline bool tvi_is_only_hold(tvi_holds *holds)
{
    return atomic_load(&holds->others) == 0;
}

/* Gives up a hold. If that was the last, the caller frees the object. */
static inline bool tvi_release_last(tvi_holds *holds)
{
    return atomic_fetch_sub(&holds->others, 1) == 0;
}

#endif
