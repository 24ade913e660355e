/* Set-up code across ranks: agreeing on its status, and renumbering rows on the device. */
#ifndef SOLVER_DISTRIBUTED_RENUMBER_H
#define SOLVER_DISTRIBUTED_RENUMBER_H

#include "cuda/sparse/import.h"
#include "solver/distributed/layout.h"

/* Gives the set-up of each rank the same status, and tells whether it is TV_OK. Collective. */
static inline bool tvi_setup_agree(tvi_setup *setup, const tv_layout *layout)
{
    setup->status = tvi_agree(layout->comm, setup->status);
    return !tvi_setup_failed(setup);
}

static inline tvi_row_names tvi_names_of_rows(const tv_layout *layout)
{
    return (tvi_row_names){.first = tv_layout_first_row(layout), .list = layout->own.rows};
}

/* Renumbers a device array of rows, which count from `base` before and after. Numbers that are out
 * of range stay. It gives a temporary, or the array itself if the layout is not from lists. All
 * ranks call it, also those that have failed, but the status that it leaves is this rank's alone.
 */
tvk_integers tvi_renumber(tvi_setup *setup, const tv_layout *layout, tvi_numbering wanted,
                          int64_t count, tvk_integers numbers, int base);

#endif
