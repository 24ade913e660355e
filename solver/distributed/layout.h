/* The inside of a layout.
 *
 * A row has two numbers, both counted from 0. Its global number is the caller's. Its position is
 * its place when the ranks' rows are put one after the other, so that each rank has one range of
 * positions. The library works with positions. They equal the global numbers unless the layout was
 * made from lists. Statuses are carried as in collective.h. */
#ifndef SOLVER_DISTRIBUTED_LAYOUT_H
#define SOLVER_DISTRIBUTED_LAYOUT_H

#include "solver/comm/delivery.h"
#include "spgpu/formulas/row_table.h"

struct tv_layout {
    tvi_holds holds;
    tv_comm *comm;

    /* These two are empty unless the layout was made from lists. */
    tvk_row_table own;
    int64_t *directory; /* the positions of the global rows in this rank's range of `starts` */

    int64_t starts[]; /* each rank's first position, and after them the number of all rows */
};

/* The same on all ranks. */
static inline bool tvi_layout_is_listed(const tv_layout *layout)
{
    return layout->directory != NULL;
}

/* tv_layout_local_row for a row that exists, as loops over entries need it. */
static inline int64_t tvi_layout_local_row(const tv_layout *layout, int64_t row)
{
    if (tvi_layout_is_listed(layout))
        return tvk_local_row(&layout->own, row);
    const int64_t *range = layout->starts + (layout->comm ? layout->comm->rank : 0);
    return row >= range[0] && row < range[1] ? row - range[0] : -1;
}

/* tv_layout_create, after local work that gave `status`. Collective. */
tv_status tvi_layout_create(const char *call, tv_layout **layout, tv_comm *comm, tv_status status,
                            int64_t local_rows);

/* The rank whose range holds a position. */
int tvi_layout_rank_at(const tv_layout *layout, int64_t position);

/* Plans a delivery in which item k goes to the rank whose range holds positions[k]. Collective. */
tv_status tvi_layout_plan_delivery(const char *call, tvi_delivery *delivery,
                                   const tv_layout *layout, tv_status status, int64_t count,
                                   const int64_t *positions);

/* Checks a caller's global rows, and gives their positions. The caller frees those, also on
 * failure. Collective. */
tv_status tvi_layout_find(const char *call, const tv_layout *layout, tv_status status,
                          int64_t count, const int64_t *rows, int base, int64_t **positions);

typedef enum tvi_numbering { TVI_POSITIONS, TVI_GLOBAL_ROWS } tvi_numbering;

/* Replaces the global rows of a layout from lists by their positions, or the reverse. The numbers
 * count from 0, and are not checked. Collective. */
tv_status tvi_layout_look_up(const char *call, const tv_layout *layout, tv_status status,
                             tvi_numbering wanted, int64_t count, int64_t *numbers);

/* Whether two layouts give this rank the same rows in the same order. */
bool tvi_have_same_own_rows(const tv_layout *a, const tv_layout *b);

/* Whether two layouts of one communicator give each rank the same rows in the same order.
 * Collective. */
tv_status tvi_layouts_match(const tv_layout *a, const tv_layout *b, bool *match);

#endif
