/* Sorting and searching indices on the host. Shared with the sibling libraries. */
#ifndef BASE_SORTED_H
#define BASE_SORTED_H

#include <stdint.h>
#include <stdlib.h>

/* An index, and where it stood in the caller's array. */
typedef struct tvi_entry {
    int64_t index, position;
} tvi_entry;

static inline int tvi_compare_entries(const void *left, const void *right)
{
    const tvi_entry *a = left, *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* By index. Repeats keep the caller's order. */
static inline void tvi_sort_entries(int64_t count, tvi_entry *entries)
{
    qsort(entries, (size_t)count, sizeof *entries, tvi_compare_entries);
}

/* How many of `count` ascending numbers are below `number`. */
static inline int64_t tvi_count_below(const int64_t *numbers, int64_t count, int64_t number)
{
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (numbers[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
