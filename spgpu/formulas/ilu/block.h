/* The part of a rank's rows that ILU works on: the entries in its own columns, except those that
 * couple a very long row to another. */
#ifndef SPGPU_FORMULAS_ILU_BLOCK_H
#define SPGPU_FORMULAS_ILU_BLOCK_H

#include "spgpu/formulas/setup/plan.h"

typedef struct tvk_ilu_block {
    tvk_csr a;
    int64_t longest_coupled; /* A row with more entries keeps only its diagonal. */
} tvk_ilu_block;

/* Where a row's entries end. A very long row seems to have none. */
TVK_FORMULA int64_t tvk_coupled_end(const tvk_ilu_block *block, int64_t row)
{
    return block->a.starts[row + (tvk_row_length(&block->a, row) <= block->longest_coupled)];
}

/* Whether such an entry is off the diagonal, and in the block. */
TVK_FORMULA bool tvk_couples(const tvk_ilu_block *block, int64_t row, int32_t column)
{
    return column != row && !tvk_is_ghost(block->a.owned_columns, column) &&
           tvk_row_length(&block->a, column) <= block->longest_coupled;
}

/* The first k from `low` up to `end` with ascending[k] >= number, or else `end`. */
TVK_FORMULA int64_t tvk_first_at_least(const int32_t *ascending, int64_t low, int64_t end,
                                       int64_t number)
{
    while (low < end) {
        const int64_t middle = low + (end - low) / 2;
        if (ascending[middle] < number)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

/* The number of the entry a(row, column), or -1 if there is none. */
TVK_FORMULA int64_t tvk_find_entry(const tvk_csr *a, int64_t row, int64_t column)
{
    const int64_t end = a->starts[row + 1];
    const int64_t entry = tvk_first_at_least(a->columns, a->starts[row], end, column);
    return entry < end && a->columns[entry] == column ? entry : -1;
}

#endif
