/* A rank finds its own rows in its table, on the device. Only the distinct rows of other ranks
 * come to the host, where the ranks ask each other about them. */
#include "solver/distributed/renumber.h"

#include <stdlib.h>

static void *host_array_on_device(tvi_setup *setup, const void *data, int64_t count,
                                  size_t item_bytes)
{
    const tvi_user_array array = {.name = "the layout",
                                  .where = TV_ON_HOST,
                                  .data = data,
                                  .count = count,
                                  .item_bytes = item_bytes,
                                  .alignment = item_bytes};
    return (void *)tvi_array_on_device(setup, array);
}

static tvk_row_table table_on_device(tvi_setup *setup, const tv_layout *layout, bool with_buckets)
{
    tvk_row_table table = {.bits = layout->own.bits};
    table.rows = host_array_on_device(setup, layout->own.rows, tv_layout_local_rows(layout),
                                      sizeof *table.rows);
    if (with_buckets)
        table.buckets = host_array_on_device(setup, layout->own.buckets, INT64_C(1) << table.bits,
                                             sizeof *table.buckets);
    return table;
}

/* Collective. */
static const int64_t *ask_other_ranks(tvi_setup *setup, const tv_layout *layout,
                                      tvi_numbering wanted, int64_t count, const int64_t *foreign)
{
    int64_t *numbers = tvi_copy_to_host(setup, foreign, count, sizeof *numbers);
    setup->status = tvi_layout_look_up(setup->call, layout, setup->status, wanted, count, numbers);
    const int64_t *answers = tvi_upload(setup, numbers, count, sizeof *numbers);
    free(numbers);
    return answers;
}

tvk_integers tvi_renumber(tvi_setup *setup, const tv_layout *layout, tvi_numbering wanted,
                          int64_t count, tvk_integers numbers, int base)
{
    if (!tvi_layout_is_listed(layout))
        return numbers;
    tvk_renumber_args args = {.to_positions = wanted == TVI_POSITIONS,
                              .first = tv_layout_first_row(layout),
                              .own_rows = tv_layout_local_rows(layout),
                              .all_rows = tv_layout_global_rows(layout),
                              .given = numbers,
                              .base = base};
    args.own = table_on_device(setup, layout, args.to_positions);
    args.local_rows = tvi_temporary(setup, count, sizeof *args.local_rows);
    tvi_run_body(setup, &(tvk_body_task){.body = TVK_BODY_find_local_rows, .end = count}, &args,
                 sizeof args);

    const tvi_csr_input range = {.columns = args.all_rows, .base = base};
    const tvk_csr marked = {.entries = count, .columns = args.local_rows};
    args.foreign = tvi_find_ghosts(setup, &range, &marked, numbers, &args.foreign_count);
    args.answers = ask_other_ranks(setup, layout, wanted, args.foreign_count, args.foreign);

    const bool is_wide = numbers.bytes == sizeof(int64_t);
    args.renumbered = tvi_temporary_integers(setup, count, is_wide ? INT64_MAX : args.all_rows);
    tvi_run_body(setup, &(tvk_body_task){.body = TVK_BODY_renumber, .end = count}, &args,
                 sizeof args);
    tvi_release(setup, args.local_rows);
    tvi_release(setup, args.own.buckets);
    tvi_release(setup, args.own.rows);
    return args.renumbered;
}
