/* What the bodies of set-up code are written with. bodies.h lists them, and says how they run. */
#ifndef SPGPU_FORMULAS_SETUP_BODY_H
#define SPGPU_FORMULAS_SETUP_BODY_H

#include "spgpu/formulas/element.h"
#include "spgpu/ops/setup.h"

/* In a template, the name of a body for the element type. It has that suffix in C++ too. */
#define TYPED_BODY(name) TVK_PASTE(name##_, TYPE_NAME)

TVK_FORMULA int64_t tvk_integer_at(tvk_integers list, int64_t k)
{
    return list.bytes == 4 ? ((const int32_t *)list.data)[k] : ((const int64_t *)list.data)[k];
}

TVK_FORMULA void tvk_set_integer(tvk_integers list, int64_t k, int64_t value)
{
    if (list.bytes == 4)
        ((int32_t *)list.data)[k] = (int32_t)value;
    else
        ((int64_t *)list.data)[k] = value;
}

/* The last k from `low` to `high` with ascending[k] <= number, or else `low`. Given the starts of
 * rows and an entry, that is the entry's row. */
TVK_FORMULA int64_t tvk_last_at_most(const int64_t *ascending, int64_t low, int64_t high,
                                     int64_t number)
{
    while (low < high) {
        const int64_t middle = high - (high - low) / 2;
        if (ascending[middle] <= number)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Counters are integers that many items may change at once, so their order does not show. */

/* Gives what the counter was before, which does depend on that order. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes it
TVK_FORMULA int64_t tvk_count(int64_t *counter, int64_t amount)
{
#ifdef __CUDA_ARCH__
    return (int64_t)atomicAdd((unsigned long long *)counter, (unsigned long long)amount);
#else
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

/* *counter = max(*counter, least). It looks first, so it is cheap even if every item calls it. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes it
TVK_FORMULA void tvk_raise(int64_t *counter, int64_t least)
{
#ifdef __CUDA_ARCH__
    if (*(volatile int64_t *)counter < least)
        atomicMax((long long *)counter, (long long)least);
#else
    int64_t seen = __atomic_load_n(counter, __ATOMIC_RELAXED);
    while (seen < least && !__atomic_compare_exchange_n(counter, &seen, least, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* Notes an offending item in a counter that began at 0. */
TVK_FORMULA void tvk_report(int64_t *counter, int64_t item)
{
    tvk_raise(counter, INT64_MAX - item);
}

/* The lowest item that such a counter has noted, or -1. */
TVK_FORMULA int64_t tvk_first_reported(int64_t counter)
{
    return counter == 0 ? -1 : INT64_MAX - counter;
}

#endif
