/* Counts the Fortran variables that hold each object.
 *
 * Fortran copies variables bit by bit without telling their type, so a variable cannot be trusted
 * with a pointer. It gets a ticket instead: a slot and the generation of the slot's use. Slots are
 * reused but never freed, so any ticket, however old, can be checked. That is why they are the
 * process's and not a context's. tallvec_handles.fypp declares these functions for Fortran. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct slot {
    _Atomic int64_t generation;
    void *address;              /* of an object; in a seat, of the hold that took it */
    void (*free)(void *object); /* of an object */
    int64_t seats;              /* of an object */
    struct slot *link;          /* a seat's object, or the next spare slot */
} slot;

typedef struct ticket {
    slot *slot;
    int64_t generation;
} ticket;

/* A seat keeps an object alive. It counts only at the address where it was taken, so a copy of a
 * hold holds nothing. */
typedef struct hold {
    ticket seat, last_seat;
} hold;

#pragma GCC visibility push(hidden)
void tvf_find(ticket object, void **address, bool *found);
tv_status tvf_hold(hold *holder, ticket object, bool keep_last);
tv_status tvf_adopt(hold *holder, void *address, void (*free_object)(void *), ticket *object);
#pragma GCC visibility pop

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static slot *spares;

static bool is_current(ticket t)
{
    return t.slot && t.slot->generation == t.generation;
}

/* The next three need the lock. */
static ticket issue(void *address)
{
    slot *s = spares ? spares : tvi_allocate(1, sizeof *s);
    if (!s)
        return (ticket){0};
    spares = s->link;
    s->address = address;
    return (ticket){s, s->generation};
}

static void retire(slot *s)
{
    s->generation++;
    s->link = spares;
    spares = s;
}

static ticket take_seat(hold *holder, slot *object)
{
    const ticket seat = issue(holder);
    if (seat.slot) {
        seat.slot->link = object;
        object->seats++;
    }
    return seat;
}

static void leave_seat(const hold *holder, ticket seat)
{
    void (*free_object)(void *) = NULL;
    void *address = NULL;

    if (!is_current(seat))
        return;
    pthread_mutex_lock(&lock);
    if (is_current(seat) && seat.slot->address == holder) {
        slot *object = seat.slot->link;
        retire(seat.slot);
        if (--object->seats == 0) {
            free_object = object->free;
            address = object->address;
            retire(object);
        }
    }
    pthread_mutex_unlock(&lock);
    if (free_object)
        free_object(address); /* may wait for a device, so not under the lock */
}

static void change_seat(hold *holder, ticket seat, bool keep_last)
{
    leave_seat(holder, holder->last_seat);
    if (!keep_last)
        leave_seat(holder, holder->seat);
    *holder = (hold){seat, holder->seat};
}

/* Whether the object is still there, and if so its address. */
void tvf_find(ticket object, void **address, bool *found)
{
    *found = is_current(object);
    *address = *found ? object.slot->address : NULL;
}

/* Holds `object` if it is still there, and lets go of the earlier one: now, or with `keep_last` at
 * the next call. */
tv_status tvf_hold(hold *holder, ticket object, bool keep_last)
{
    ticket seat = {0};

    pthread_mutex_lock(&lock);
    const bool found = is_current(object);
    if (found)
        seat = take_seat(holder, object.slot);
    pthread_mutex_unlock(&lock);
    if (found && !seat.slot)
        return TV_ERROR_MEMORY;
    change_seat(holder, seat, keep_last);
    return TV_OK;
}

/* Gives a new object its ticket and its first holder. On failure, frees it. */
tv_status tvf_adopt(hold *holder, void *address, void (*free_object)(void *), ticket *object)
{
    ticket seat = {0};

    pthread_mutex_lock(&lock);
    const ticket issued = issue(address);
    if (issued.slot) {
        issued.slot->free = free_object;
        seat = take_seat(holder, issued.slot);
        if (!seat.slot)
            retire(issued.slot);
    }
    pthread_mutex_unlock(&lock);
    if (!seat.slot) {
        free_object(address);
        return TV_ERROR_MEMORY;
    }
    change_seat(holder, seat, false);
    *object = issued;
    return TV_OK;
}
