/* The bodies that copy, renumber and transpose a tvk_rows. Most do not look at a value, and move it
 * as its `parts` doubles. */
#ifndef SPGPU_FORMULAS_MULTIGRID_ROWS_H
#define SPGPU_FORMULAS_MULTIGRID_ROWS_H

#include "spgpu/formulas/setup/body.h"
#include "spgpu/ops/multigrid.h"

TVK_FORMULA int64_t tvk_row_start(const tvk_rows *a, int64_t row)
{
    return a->starts ? a->starts[row] : row * a->width;
}

TVK_FORMULA int64_t tvk_row_end(const tvk_rows *a, int64_t row)
{
    return a->starts ? a->ends[row] : (row + 1) * a->width;
}

TVK_FORMULA void tvk_copy_entry(int parts, const tvk_rows *from, int64_t k, const tvk_rows *to,
                                int64_t place)
{
    to->columns[place] = from->columns[k];
    for (int part = 0; part < parts; ++part)
        ((double *)to->values)[place * parts + part] =
            ((const double *)from->values)[k * parts + part];
}

typedef struct tvk_widen_parts_args {
    const float *from;
    double *to;
} tvk_widen_parts_args;

TVK_FORMULA void tvk_widen_parts(const tvk_widen_parts_args *args, int64_t k)
{
    args->to[k] = args->from[k];
}

/* Item k of `to` is item picks[k] of `from`, or item k. Each has so many 4-byte words. */
typedef struct tvk_pick_items_args {
    int64_t words;
    const int64_t *picks;
    const uint32_t *from;
    uint32_t *to;
} tvk_pick_items_args;

TVK_FORMULA void tvk_pick_items(const tvk_pick_items_args *args, int64_t k)
{
    const uint32_t *item = args->from + (args->picks ? args->picks[k] : k) * args->words;
    for (int64_t word = 0; word < args->words; ++word)
        args->to[k * args->words + word] = item[word];
}

/* Copies rows of `from` to those of `to` from `first` on, whose places are set. What is left of a
 * row of `to` holds no entry. */
typedef struct tvk_copy_rows_args {
    int parts;
    tvk_rows from, to;
    const int64_t *picks; /* the rows of `from`, or NULL for all in turn */
    int64_t first;
} tvk_copy_rows_args;

TVK_FORMULA void tvk_copy_rows(const tvk_copy_rows_args *args, int64_t item)
{
    const int64_t row = args->picks ? args->picks[item] : item;
    const int64_t end = tvk_row_end(&args->to, args->first + item);
    int64_t place = tvk_row_start(&args->to, args->first + item);
    for (int64_t k = tvk_row_start(&args->from, row); k < tvk_row_end(&args->from, row); ++k)
        if (args->from.columns[k] != TVK_NO_COLUMN)
            tvk_copy_entry(args->parts, &args->from, k, &args->to, place++);
    for (; place < end; ++place) {
        args->to.columns[place] = TVK_NO_COLUMN;
        for (int part = 0; part < args->parts; ++part)
            ((double *)args->to.values)[place * args->parts + part] = 0;
    }
}

/* The entries of each row whose columns are not from `first` up to `end`. */
typedef struct tvk_count_outside_args {
    tvk_rows a;
    int64_t first, end;
    int64_t *counts;
} tvk_count_outside_args;

TVK_FORMULA bool tvk_is_outside(int32_t column, int64_t first, int64_t end)
{
    return column != TVK_NO_COLUMN && (column < first || column >= end);
}

TVK_FORMULA void tvk_count_outside(const tvk_count_outside_args *args, int64_t row)
{
    int64_t count = 0;
    for (int64_t k = tvk_row_start(&args->a, row); k < tvk_row_end(&args->a, row); ++k)
        count += tvk_is_outside(args->a.columns[k], args->first, args->end);
    args->counts[row] = count;
}

typedef struct tvk_list_outside_args {
    tvk_rows a;
    int64_t first, end;
    const int64_t *starts;
    int64_t *rows, *columns;
} tvk_list_outside_args;

TVK_FORMULA void tvk_list_outside(const tvk_list_outside_args *args, int64_t row)
{
    int64_t place = args->starts[row];
    for (int64_t k = tvk_row_start(&args->a, row); place < args->starts[row + 1]; ++k) {
        if (!tvk_is_outside(args->a.columns[k], args->first, args->end))
            continue;
        args->rows[place] = row;
        args->columns[place++] = args->a.columns[k];
    }
}

/* How a rank numbers the columns of a matrix, as in tvk_csr: its own from 0, `lower` ghosts below
 * 0, and the other ghosts after its own. */
typedef struct tvk_numbering {
    int64_t first; /* the position of column 0 */
    int32_t owned, ghosts, lower;
    const int64_t *ghost_positions;
} tvk_numbering;

TVK_FORMULA int64_t tvk_position_of(const tvk_numbering *numbering, int32_t column)
{
    if ((uint32_t)column < (uint32_t)numbering->owned)
        return numbering->first + column;
    return numbering
        ->ghost_positions[(column < 0 ? column : column - numbering->owned) + numbering->lower];
}

/* Turns positions into such numbers, for ghosts that ascend. */
typedef struct tvk_number_columns_args {
    tvk_rows a;
    tvk_numbering numbering;
} tvk_number_columns_args;

TVK_FORMULA void tvk_number_columns(const tvk_number_columns_args *args, int64_t row)
{
    const tvk_numbering *n = &args->numbering;
    for (int64_t k = tvk_row_start(&args->a, row); k < tvk_row_end(&args->a, row); ++k) {
        const int32_t position = args->a.columns[k];
        if (tvk_is_outside(position, n->first, n->first + n->owned)) {
            const int64_t ghost = tvk_last_at_most(n->ghost_positions, 0, n->ghosts - 1, position);
            args->a.columns[k] = (int32_t)(ghost - n->lower + (ghost < n->lower ? 0 : n->owned));
        } else if (position != TVK_NO_COLUMN) {
            args->a.columns[k] = (int32_t)(position - n->first);
        }
    }
}

/* A transpose is a stable sort by column. Of rows of one width it takes every `step`th place, if
 * its column is one of the `count` from `first` on; the others get the key `count`. */
typedef struct tvk_key_by_column_args {
    const int32_t *columns;
    int32_t step;
    int64_t first, count;
    uint32_t *keys, *places;
} tvk_key_by_column_args;

TVK_FORMULA void tvk_key_by_column(const tvk_key_by_column_args *args, int64_t item)
{
    const int64_t column = args->columns[item * args->step] - args->first;
    args->keys[item] = (uint32_t)(column >= 0 && column < args->count ? column : args->count);
    args->places[item] = (uint32_t)(item * args->step);
}

/* Has an item for each sorted key, and one more. Without `values`, the entries become ones. */
typedef struct tvk_take_adjoint_args {
    int parts;
    int64_t keyed;
    const uint32_t *keys, *places;
    uint32_t width;
    int32_t shift; /* from a row's number to its column in the adjoint */
    const double *values;
    tvk_rows adjoint;
} tvk_take_adjoint_args;

TVK_FORMULA void tvk_take_adjoint(const tvk_take_adjoint_args *args, int64_t k)
{
    const int64_t key = k < args->keyed ? args->keys[k] : (uint32_t)args->adjoint.count;
    for (int64_t row = k > 0 ? args->keys[k - 1] + (int64_t)1 : 0; row <= key; ++row)
        args->adjoint.starts[row] = k;
    if (key == args->adjoint.count)
        return;
    const uint32_t place = args->places[k];
    double *value = (double *)args->adjoint.values + k * args->parts;
    args->adjoint.columns[k] = (int32_t)(place / args->width) + args->shift;
    value[0] = args->values ? args->values[(int64_t)place * args->parts] : 1;
    if (args->parts > 1)
        value[1] = args->values ? -args->values[(int64_t)place * 2 + 1] : 0;
}

/* Writes the rows of a square matrix into `dense`, whose rows have a place for every column. */
typedef struct tvk_spread_row_args {
    int parts;
    tvk_rows a, dense;
} tvk_spread_row_args;

TVK_FORMULA void tvk_spread_row(const tvk_spread_row_args *args, int64_t row)
{
    const int64_t first = row * args->dense.width;
    for (int32_t column = 0; column < args->dense.width; ++column) {
        args->dense.columns[first + column] = column;
        for (int part = 0; part < args->parts; ++part)
            ((double *)args->dense.values)[(first + column) * args->parts + part] = 0;
    }
    for (int64_t k = tvk_row_start(&args->a, row); k < tvk_row_end(&args->a, row); ++k)
        tvk_copy_entry(args->parts, &args->a, k, &args->dense, first + args->a.columns[k]);
}

#endif
