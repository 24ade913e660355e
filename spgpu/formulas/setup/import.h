/* The bodies that turn a caller's arrays into a tvk_csr: they check, number the ghosts, and sort.
 */
#ifndef SPGPU_FORMULAS_SETUP_IMPORT_H
#define SPGPU_FORMULAS_SETUP_IMPORT_H

#include "spgpu/formulas/setup/body.h"

/* number - base, which wraps around for a number that is far out of range. */
TVK_FORMULA int64_t tvk_from_base(int64_t number, int base)
{
    return (int64_t)((uint64_t)number - (uint64_t)base);
}

typedef struct tvk_read_row_starts_args {
    tvk_integers given;
    int base;
    int64_t *starts;
    int64_t *falling_row; /* a report */
} tvk_read_row_starts_args;

/* The items are the rows, and one more for the end. */
TVK_FORMULA void tvk_read_row_starts(const tvk_read_row_starts_args *args, int64_t row)
{
    const int64_t start = tvk_integer_at(args->given, row);
    args->starts[row] = tvk_from_base(start, args->base);
    if (row > 0 && start < tvk_integer_at(args->given, row - 1))
        tvk_report(args->falling_row, row - 1);
}

/* What tvk_read_columns finds. */
typedef struct tvk_column_findings {
    int64_t entry_out_of_range; /* a report */
    int64_t has_ghosts, is_unsorted;
} tvk_column_findings;

/* The column of an entry whose ghost has no number yet. */
enum { TVK_SOME_GHOST = -1 };

typedef struct tvk_read_columns_args {
    tvk_csr csr;
    tvk_integers given;
    int base;
    int64_t global_columns, first_column;
    tvk_column_findings *findings;
} tvk_read_columns_args;

TVK_FORMULA void tvk_read_columns(const tvk_read_columns_args *args, int64_t row, int64_t entry)
{
    const int64_t given = tvk_integer_at(args->given, entry);
    const uint64_t global = (uint64_t)tvk_from_base(given, args->base);
    const uint64_t local = global - (uint64_t)args->first_column;
    const bool owned = local < (uint64_t)args->csr.owned_columns;
    args->csr.columns[entry] = owned ? (int32_t)local : (int32_t)TVK_SOME_GHOST;
    if (!owned && global >= (uint64_t)args->global_columns)
        tvk_report(&args->findings->entry_out_of_range, entry);
    else if (!owned)
        tvk_raise(&args->findings->has_ghosts, 1);
    if (entry > args->csr.starts[row] && given <= tvk_integer_at(args->given, entry - 1))
        tvk_raise(&args->findings->is_unsorted, 1);
}

typedef struct tvk_row_span {
    int64_t row, end;
} tvk_row_span;

typedef struct tvk_find_row_args {
    tvk_csr csr;
    int64_t entry;
    tvk_row_span *found;
} tvk_find_row_args;

TVK_FORMULA void tvk_find_row(const tvk_find_row_args *args, int64_t item)
{
    const int64_t row = tvk_last_at_most(args->csr.starts, 0, args->csr.rows - 1, args->entry);
    args->found[item].row = row;
    args->found[item].end = args->csr.starts[row + 1];
}

enum { TVK_GHOST_CHUNK = 32 };

typedef struct tvk_list_ghosts_args {
    tvk_csr csr;
    tvk_integers given;
    int base;
    int64_t *chunk_starts;
    int64_t *listed; /* NULL to count each chunk's for a scan instead */
} tvk_list_ghosts_args;

/* Lists the global column of each entry in a chunk that names a ghost. */
TVK_FORMULA void tvk_list_ghosts(const tvk_list_ghosts_args *args, int64_t chunk)
{
    const int64_t end = tvk_min((chunk + 1) * TVK_GHOST_CHUNK, args->csr.entries);
    int64_t next = args->listed ? args->chunk_starts[chunk] : 0;
    for (int64_t entry = chunk * TVK_GHOST_CHUNK; entry < end; ++entry) {
        if (args->csr.columns[entry] != TVK_SOME_GHOST)
            continue;
        if (args->listed)
            args->listed[next] = tvk_integer_at(args->given, entry) - args->base;
        ++next;
    }
    if (!args->listed)
        args->chunk_starts[chunk + 1] = next;
}

typedef struct tvk_count_lower_ghosts_args {
    const int64_t *ghosts;
    int64_t count, first_column;
    int64_t *lower;
} tvk_count_lower_ghosts_args;

TVK_FORMULA void tvk_count_lower_ghosts(const tvk_count_lower_ghosts_args *args, int64_t item)
{
    const int64_t last = tvk_last_at_most(args->ghosts, 0, args->count - 1, args->first_column - 1);
    args->lower[item] = args->ghosts[last] < args->first_column ? last + 1 : 0;
}

typedef struct tvk_number_ghosts_args {
    tvk_csr csr;
    tvk_integers given;
    int base;
    const int64_t *ghosts;
} tvk_number_ghosts_args;

TVK_FORMULA void tvk_number_ghosts(const tvk_number_ghosts_args *args, int64_t entry)
{
    const tvk_csr *csr = &args->csr;
    if (csr->columns[entry] != TVK_SOME_GHOST)
        return;
    const int64_t global = tvk_integer_at(args->given, entry) - args->base;
    const int64_t column =
        tvk_last_at_most(args->ghosts, 0, csr->ghosts - 1, global) - csr->lower_ghosts;
    csr->columns[entry] = (int32_t)(column < 0 ? column : column + csr->owned_columns);
}

/* The rows are sorted in batches, by keys that hold the row above the column. */
typedef struct tvk_key_entries_args {
    tvk_csr csr;
    int64_t first_row, first_entry;
    int column_bits;
    int64_t *keys;
    uint32_t *payloads;
    tvk_integers sources; /* where each sorted entry stood */
} tvk_key_entries_args, tvk_take_sorted_entries_args;

TVK_FORMULA void tvk_key_entries(const tvk_key_entries_args *args, int64_t row, int64_t entry)
{
    const int64_t k = entry - args->first_entry;
    const int64_t column = args->csr.columns[entry] + args->csr.lower_ghosts;
    args->keys[k] = (row - args->first_row) << args->column_bits | column;
    args->payloads[k] = (uint32_t)k;
}

TVK_FORMULA void tvk_take_sorted_entries(const tvk_take_sorted_entries_args *args, int64_t k)
{
    const int64_t column = args->keys[k] & ((INT64_C(1) << args->column_bits) - 1);
    args->csr.columns[args->first_entry + k] = (int32_t)(column - args->csr.lower_ghosts);
    tvk_set_integer(args->sources, args->first_entry + k, args->first_entry + args->payloads[k]);
}

typedef struct tvk_mark_new_columns_args {
    tvk_csr csr;    /* sorted, but with repeats */
    int64_t *ranks; /* for a scan, after which it counts the nonzeros before each entry */
} tvk_mark_new_columns_args;

TVK_FORMULA void tvk_mark_new_columns(const tvk_mark_new_columns_args *args, int64_t row,
                                      int64_t entry)
{
    const int32_t *columns = args->csr.columns;
    args->ranks[entry + 1] = entry == args->csr.starts[row] || columns[entry] != columns[entry - 1];
}

typedef struct tvk_merge_repeats_args {
    tvk_csr csr;
    const int64_t *ranks;
    int32_t *merged_columns;
    tvk_integers starts; /* of each nonzero's entries */
} tvk_merge_repeats_args;

/* The items are the entries, and one more for the end. */
TVK_FORMULA void tvk_merge_repeats(const tvk_merge_repeats_args *args, int64_t entry)
{
    const int64_t nonzero = args->ranks[entry];
    if (entry < args->csr.entries && args->ranks[entry + 1] == nonzero)
        return;
    tvk_set_integer(args->starts, nonzero, entry);
    if (entry < args->csr.entries)
        args->merged_columns[nonzero] = args->csr.columns[entry];
}

#endif
