/* The bodies that turn the global rows of a layout from lists into positions, and back.
 * solver/distributed/layout.h explains both numbers. */
#ifndef SPGPU_FORMULAS_SETUP_RENUMBER_H
#define SPGPU_FORMULAS_SETUP_RENUMBER_H

#include "spgpu/formulas/row_table.h"
#include "spgpu/formulas/setup/import.h"

/* In place of a local row, as TVK_SOME_GHOST is for the rows of other ranks. */
enum { TVK_NO_SUCH_ROW = -2 };

typedef struct tvk_find_local_rows_args {
    bool to_positions;
    tvk_row_table own;
    int64_t first, own_rows, all_rows;
    tvk_integers given, renumbered;
    int base;
    int32_t *local_rows;
    /* The distinct numbers of other ranks' rows, ascending from 0, and what each becomes. */
    int64_t foreign_count;
    const int64_t *foreign, *answers;
} tvk_find_local_rows_args, tvk_renumber_args;

TVK_FORMULA void tvk_find_local_rows(const tvk_find_local_rows_args *args, int64_t k)
{
    const int64_t number = tvk_from_base(tvk_integer_at(args->given, k), args->base);
    if (number < 0 || number >= args->all_rows) {
        args->local_rows[k] = TVK_NO_SUCH_ROW;
        return;
    }
    const int64_t local =
        args->to_positions ? tvk_local_row(&args->own, number) : number - args->first;
    args->local_rows[k] =
        local >= 0 && local < args->own_rows ? (int32_t)local : (int32_t)TVK_SOME_GHOST;
}

/* A number that is out of range stays as it is, for the caller to skip or to refuse. */
TVK_FORMULA void tvk_renumber(const tvk_renumber_args *args, int64_t k)
{
    const int32_t local = args->local_rows[k];
    int64_t number = tvk_integer_at(args->given, k);
    if (local >= 0) {
        number = (args->to_positions ? args->first + local : args->own.rows[local]) + args->base;
    } else if (local == TVK_SOME_GHOST) {
        const int64_t last = args->foreign_count - 1;
        number = args->answers[tvk_last_at_most(args->foreign, 0, last, number - args->base)] +
                 args->base;
    }
    tvk_set_integer(args->renumbered, k, number);
}

#endif
