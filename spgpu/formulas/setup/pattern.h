/* The bodies that see a CSR's columns by their global numbers. */
#ifndef SPGPU_FORMULAS_SETUP_PATTERN_H
#define SPGPU_FORMULAS_SETUP_PATTERN_H

#include "spgpu/formulas/setup/plan.h"

/* The global numbers of the owned columns begin at `first`. If the ghosts have none, theirs run on
 * from those. */
typedef struct tvk_global_columns {
    int64_t first;
    int32_t owned, lower_ghosts;
    const int64_t *ghosts;
} tvk_global_columns;

TVK_FORMULA int64_t tvk_global_column(const tvk_global_columns *global, int32_t column)
{
    if (!tvk_is_ghost(global->owned, column) || !global->ghosts)
        return global->first + column;
    return global->ghosts[(column < 0 ? column : column - global->owned) + global->lower_ghosts];
}

/* Two CSRs with as many rows. Both bodies report the rows that differ. */
typedef struct tvk_compare_lengths_args {
    tvk_csr a, b;
    tvk_global_columns of_a, of_b;
    int64_t *row;
} tvk_compare_lengths_args, tvk_compare_columns_args;

TVK_FORMULA void tvk_compare_lengths(const tvk_compare_lengths_args *args, int64_t row)
{
    if (tvk_row_length(&args->a, row) != tvk_row_length(&args->b, row))
        tvk_report(args->row, row);
}

/* The entries are those of `a`. */
TVK_FORMULA void tvk_compare_columns(const tvk_compare_columns_args *args, int64_t row,
                                     int64_t entry)
{
    const int64_t twin = args->b.starts[row] + entry - args->a.starts[row];
    if (twin < args->b.starts[row + 1] && tvk_global_column(&args->of_a, args->a.columns[entry]) !=
                                              tvk_global_column(&args->of_b, args->b.columns[twin]))
        tvk_report(args->row, row);
}

typedef struct tvk_write_indices_args {
    const int32_t *columns;
    tvk_global_columns global;
    int base;
    tvk_integers indices;
} tvk_write_indices_args;

TVK_FORMULA void tvk_write_indices(const tvk_write_indices_args *args, int64_t entry)
{
    const int64_t column = tvk_global_column(&args->global, args->columns[entry]);
    tvk_set_integer(args->indices, entry, column + args->base);
}

#endif
