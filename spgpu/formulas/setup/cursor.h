/* Reads a planned slice's entries from the CSR, with a lane of a team for each of the slice's. */
#ifndef SPGPU_FORMULAS_SETUP_CURSOR_H
#define SPGPU_FORMULAS_SETUP_CURSOR_H

#include "spgpu/formulas/setup/plan.h"

/* A position is a column counted from the lowest ghost, so it is never negative. This is none. */
#define TVK_NOWHERE UINT32_MAX

/* A lane has `count` entries, from `first` on. Those of a joined row are its pieces. */
typedef struct tvk_lane_entries {
    int64_t first;
    int32_t count, stride;
} tvk_lane_entries;

TVK_FORMULA tvk_lane_entries tvk_entries_of_lane(const tvk_csr *csr, const tvk_plan *plan,
                                                 const tvk_planned_slice *planned, int lane)
{
    tvk_lane_entries entries = {0, 0, 1};
    if (tvk_lanes_share_row(planned->slice)) {
        entries.first = planned->first + lane;
        entries.count = (int32_t)tvk_divide_up(planned->end - entries.first, TVK_SLICE_LANES);
        entries.stride = TVK_SLICE_LANES;
        return entries;
    }
    int64_t row = (int64_t)planned->slice.row + lane;
    if (planned->slice.kind == TVK_LISTED_ROWS)
        row = plan->row_list[row];
    if (row >= 0 && row < csr->rows) {
        entries.first = csr->starts[row];
        entries.count = (int32_t)tvk_row_length(csr, row);
    }
    return entries;
}

TVK_FORMULA int32_t tvk_column_of_position(const tvk_csr *csr, uint32_t position)
{
    return (int32_t)(position - (uint32_t)csr->lower_ghosts);
}

/* Each lane's next entry. */
typedef struct tvk_cursor {
    const int32_t *columns;
    uint32_t lower_ghosts;
    bool joined;
    int stride;
    int64_t entry[TVK_HELD_LANES];
    int32_t left[TVK_HELD_LANES];
    uint32_t position[TVK_HELD_LANES];
} tvk_cursor;

TVK_FORMULA void tvk_read_position(tvk_cursor *cursor, int k)
{
    if (cursor->left[k] <= 0) {
        cursor->position[k] = TVK_NOWHERE;
        return;
    }
    const int64_t column = cursor->joined ? cursor->entry[k] : cursor->columns[cursor->entry[k]];
    cursor->position[k] = (uint32_t)column + cursor->lower_ghosts;
}

TVK_FORMULA void tvk_start_cursor(tvk_cursor *cursor, const tvk_csr *csr, const tvk_plan *plan,
                                  const tvk_planned_slice *planned)
{
    cursor->columns = csr->columns;
    cursor->lower_ghosts = (uint32_t)csr->lower_ghosts;
    cursor->joined = planned->slice.kind == TVK_JOINED_ROW;
    TVK_EACH_LANE(k) {
        const tvk_lane_entries entries = tvk_entries_of_lane(csr, plan, planned, tvk_lane(k));
        cursor->entry[k] = entries.first;
        cursor->left[k] = entries.count;
        cursor->stride = entries.stride;
        tvk_read_position(cursor, k);
    }
}

/* The lanes that have an entry left. */
TVK_FORMULA uint32_t tvk_busy_lanes(const tvk_cursor *cursor)
{
    return ~tvk_team_find(cursor->position, TVK_NOWHERE);
}

TVK_FORMULA void tvk_advance(tvk_cursor *cursor, uint32_t lanes)
{
    TVK_EACH_LANE(k) {
        if (!tvk_has_lane(lanes, tvk_lane(k)))
            continue;
        cursor->entry[k] += cursor->stride;
        --cursor->left[k];
        tvk_read_position(cursor, k);
    }
}

#endif
