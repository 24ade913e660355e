/* A hash table that finds a global row among those that a rank owns, with linear probing. */
#ifndef SPGPU_FORMULAS_ROW_TABLE_H
#define SPGPU_FORMULAS_ROW_TABLE_H

#include "spgpu/formulas/element.h"

typedef struct tvk_row_table {
    int64_t *rows;     /* the global number of each local row */
    uint32_t *buckets; /* a local row plus 1, or 0; at least half of them are 0 */
    int bits;          /* there are 2^bits buckets */
} tvk_row_table;

/* The bucket that holds a global row, or the empty one where it would go. */
TVK_FORMULA uint32_t *tvk_bucket_of(const tvk_row_table *table, int64_t row)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U, last = ((uint64_t)1 << table->bits) - 1;
    uint64_t at = (uint64_t)row * golden_ratio >> (64 - table->bits);
    while (table->buckets[at] != 0 && table->rows[table->buckets[at] - 1] != row)
        at = (at + 1) & last;
    return &table->buckets[at];
}

/* The local number of a global row; -1 if the table does not have it. */
TVK_FORMULA int64_t tvk_local_row(const tvk_row_table *table, int64_t row)
{
    return (int64_t)*tvk_bucket_of(table, row) - 1;
}

#endif
