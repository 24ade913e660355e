#include "fortran/registry.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct tvf_entry {
    _Atomic int64_t generation; /* counts the objects that this entry has outlived */
    void *address;
    void (*free_object)(void *address);
    int64_t references;
    bool is_urgent;
    tvf_entry *next; /* among the spare entries, or among a thread's released ones */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tvf_entry *spares;
static _Thread_local tvf_entry *released;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_end;

static bool is_current(tvf_weak_ref object)
{
    return object.entry && object.entry->generation == object.generation;
}

tvf_weak_ref tvf_register(void *address, void (*free_object)(void *), bool is_urgent)
{
    tvf_weak_ref object = {0};

    pthread_mutex_lock(&lock);
    tvf_entry *entry = spares ? spares : tvi_allocate(1, sizeof *entry);
    if (entry) {
        spares = entry->next;
        entry->address = address;
        entry->free_object = free_object;
        entry->references = 1;
        entry->is_urgent = is_urgent;
        object = (tvf_weak_ref){.entry = entry, .generation = entry->generation};
    }
    pthread_mutex_unlock(&lock);
    return object;
}

void tvf_find(tvf_weak_ref object, void **address, bool *found)
{
    *found = is_current(object);
    *address = *found ? object.entry->address : NULL;
}

bool tvf_retain_weak(tvf_weak_ref object)
{
    pthread_mutex_lock(&lock);
    const bool found = is_current(object) && object.entry->references > 0;
    if (found)
        object.entry->references++;
    pthread_mutex_unlock(&lock);
    return found;
}

bool tvf_retain(tvf_entry *entry)
{
    return tvf_retain_weak((tvf_weak_ref){.entry = entry, .generation = entry->generation});
}

static void release_now(tvf_entry *entry)
{
    void (*free_object)(void *) = entry->free_object;
    void *address = entry->address;

    pthread_mutex_lock(&lock);
    entry->references--;
    const bool is_last = entry->references == 0;
    if (is_last) {
        entry->generation++;
        entry->next = spares;
        spares = entry;
    }
    pthread_mutex_unlock(&lock);
    if (is_last)
        free_object(address); /* This may wait for a device, so it runs outside the lock. */
}

void tvf_free_released(void)
{
    while (released) {
        tvf_entry *entry = released;
        released = entry->next;
        release_now(entry);
    }
}

static void end_thread(void *unused)
{
    (void)unused;
    tvf_free_released();
}

static void create_key(void)
{
    pthread_key_create(&thread_end, end_thread);
}

static void release_later(tvf_entry *entry)
{
    entry->next = released;
    released = entry;
    pthread_once(&once, create_key);
    pthread_setspecific(thread_end, entry);
}

void tvf_release(tvf_entry *entry, bool is_copying)
{
    pthread_mutex_lock(&lock);
    const bool is_shared = entry->references > 1;
    if (is_shared)
        entry->references--;
    pthread_mutex_unlock(&lock);
    if (is_shared)
        return;
    if (entry->is_urgent && !is_copying)
        release_now(entry);
    else
        release_later(entry);
}
