/* The bodies that sort the triplets of an assembly into rows. */
#ifndef SPGPU_FORMULAS_SETUP_TRIPLETS_H
#define SPGPU_FORMULAS_SETUP_TRIPLETS_H

#include "spgpu/formulas/setup/body.h"

/* One rank's list. It owns the `own_rows` from `first_row` on, which counts from 0. */
typedef struct tvk_triplets {
    int64_t count;
    tvk_integers rows, columns; /* a vector's have no columns */
    int base;
    int64_t first_row, own_rows, all_rows, all_columns;
} tvk_triplets;

/* A triplet's row, counting from 0; -1 if the triplet is skipped. */
TVK_FORMULA int64_t tvk_triplet_row(const tvk_triplets *list, int64_t k)
{
    const int64_t row = tvk_integer_at(list->rows, k);
    if (row < list->base || (list->columns.data && tvk_integer_at(list->columns, k) < list->base))
        return -1;
    return row - list->base;
}

TVK_FORMULA bool tvk_is_own_row(const tvk_triplets *list, int64_t row)
{
    return row >= list->first_row && row < list->first_row + list->own_rows;
}

TVK_FORMULA bool tvk_is_past(tvk_integers indices, int64_t k, int base, int64_t extent)
{
    const int64_t index = tvk_integer_at(indices, k);
    return index >= base && index - base >= extent;
}

typedef struct tvk_check_triplets_args {
    tvk_triplets list;
    int64_t *out_of_range; /* a report */
} tvk_check_triplets_args;

TVK_FORMULA void tvk_check_triplets(const tvk_check_triplets_args *args, int64_t k)
{
    const tvk_triplets *list = &args->list;
    if (tvk_is_past(list->rows, k, list->base, list->all_rows) ||
        (list->columns.data && tvk_is_past(list->columns, k, list->base, list->all_columns)))
        tvk_report(args->out_of_range, k);
}

/* Triplets that travel between ranks. All three numbers count from 0. */
typedef struct tvk_foreign_triplets {
    int64_t count;
    int64_t *rows, *columns;
    int64_t *terms; /* each one's place when the lists of all ranks are joined */
} tvk_foreign_triplets;

enum { TVK_TRIPLET_CHUNK = 32 };

typedef struct tvk_list_foreign_args {
    tvk_triplets list;
    int64_t first_term;
    int64_t *chunk_starts;
    tvk_foreign_triplets listed; /* without arrays, each chunk's are counted for a scan instead */
} tvk_list_foreign_args;

/* Lists the triplets of a chunk that lie in other ranks' rows. */
TVK_FORMULA void tvk_list_foreign(const tvk_list_foreign_args *args, int64_t chunk)
{
    const tvk_triplets *list = &args->list;
    const tvk_foreign_triplets *listed = &args->listed;
    const int64_t end = tvk_min((chunk + 1) * TVK_TRIPLET_CHUNK, list->count);
    int64_t next = listed->rows ? args->chunk_starts[chunk] : 0;
    for (int64_t k = chunk * TVK_TRIPLET_CHUNK; k < end; ++k) {
        const int64_t row = tvk_triplet_row(list, k);
        if (row < 0 || tvk_is_own_row(list, row))
            continue;
        if (listed->rows) {
            listed->rows[next] = row;
            listed->columns[next] =
                list->columns.data ? tvk_integer_at(list->columns, k) - list->base : 0;
            listed->terms[next] = args->first_term + k;
        }
        ++next;
    }
    if (!listed->rows)
        args->chunk_starts[chunk + 1] = next;
}

/* A rank's terms are numbered as in tvk_terms: its own list, and then what it has received. */
typedef struct tvk_key_terms_args {
    tvk_triplets list;
    tvk_foreign_triplets received;
    int64_t from_lower_ranks;
    int32_t *keys;
    uint32_t *terms;
    tvk_integers out;
} tvk_key_terms_args, tvk_start_rows_args, tvk_pick_columns_args;

/* Lays the terms out in the order of their ranks. The key is the local row, or one past the last
 * for a term that goes to no row here. */
TVK_FORMULA void tvk_key_terms(const tvk_key_terms_args *args, int64_t place)
{
    const tvk_triplets *list = &args->list;
    int64_t term = place - args->from_lower_ranks;
    if (term < 0)
        term = list->count + place;
    else if (term >= list->count)
        term = place;
    const int64_t row =
        term < list->count ? tvk_triplet_row(list, term) : args->received.rows[term - list->count];
    args->keys[place] =
        (int32_t)(tvk_is_own_row(list, row) ? row - list->first_row : list->own_rows);
    args->terms[place] = (uint32_t)term;
}

/* Once the keys are sorted: out[row] is how many lie below that row. */
TVK_FORMULA void tvk_start_rows(const tvk_start_rows_args *args, int64_t row)
{
    int64_t low = 0, high = args->list.count + args->received.count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (args->keys[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    tvk_set_integer(args->out, row, low);
}

/* out[place] is the column, counting from 0, of the term that was sorted to that place. */
TVK_FORMULA void tvk_pick_columns(const tvk_pick_columns_args *args, int64_t place)
{
    const tvk_triplets *list = &args->list;
    const int64_t term = args->terms[place];
    if (args->keys[place] == list->own_rows)
        return;
    tvk_set_integer(args->out, place,
                    term < list->count ? tvk_integer_at(list->columns, term) - list->base
                                       : args->received.columns[term - list->count]);
}

#endif
