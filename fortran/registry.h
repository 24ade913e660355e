/* The C objects that Fortran variables stand for, and their reference counts. */
#ifndef FORTRAN_REGISTRY_H
#define FORTRAN_REGISTRY_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* An object's entry. Entries are reused but never freed, so a pointer to one is always safe. */
typedef struct tvf_entry tvf_entry;

/* Finds an object, or shows that it is gone. */
typedef struct tvf_weak_ref {
    tvf_entry *entry;
    int64_t generation;
} tvf_weak_ref;

/* Enters a new object with one reference, or gives a null entry if there is no memory.
 * `is_urgent` says that a program may count on the moment at which the object is freed. */
tvf_weak_ref tvf_register(void *address, void (*free_object)(void *), bool is_urgent);

/* Whether the object is still there, and if so its address. This takes no lock. */
void tvf_find(tvf_weak_ref object, void **address, bool *found);

/* Each takes another reference, unless the object is gone. */
bool tvf_retain(tvf_entry *entry);
bool tvf_retain_weak(tvf_weak_ref object);

/* Gives up a reference. The last one is put aside until this
 * thread calls tvf_free_released or ends: in `v = [v(2), v(1)]`, gfortran finalizes the old v(1)
 * before it makes the copy. Only an urgent object goes at once, and not while `is_copying`. */
void tvf_release(tvf_entry *entry, bool is_copying);

/* Gives up the references that this thread has put aside. */
void tvf_free_released(void);

#pragma GCC visibility pop

#endif
