#include "test/faults/fault.h"

#include <stdatomic.h>

static _Atomic fault armed;
static _Atomic int64_t successes_left, resources, bytes, most_bytes;

void arm_fault(fault kind, int64_t successes)
{
    successes_left = successes;
    armed = kind;
}

bool fault_has_struck(void)
{
    return successes_left < 0;
}

bool allocation_fails(void)
{
    if (armed == ONE_ALLOCATION)
        return successes_left-- == 0;
    return armed == ALL_ALLOCATIONS && successes_left-- <= 0;
}

bool device_fails(void)
{
    return armed == DEAD_DEVICE && successes_left-- <= 0;
}

int64_t resources_held(void)
{
    return resources;
}

void count_resources(int change)
{
    resources += change;
}

int64_t peak_bytes(void)
{
    return most_bytes;
}

int64_t restart_peak(void)
{
    most_bytes = bytes;
    return most_bytes;
}

void count_bytes(int64_t change)
{
    const int64_t held = atomic_fetch_add(&bytes, change) + change;
    if (held > most_bytes)
        most_bytes = held;
}
