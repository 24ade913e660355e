/* The bodies that group rows into slices by their lengths. A group of 32 neighbours stays together
 * where that pads little, which keeps diagonals whole and accesses coalesced. The other short rows
 * of a window are listed, longest first, and their slices follow those of the window's groups. */
#ifndef SPGPU_FORMULAS_SETUP_PLAN_H
#define SPGPU_FORMULAS_SETUP_PLAN_H

#include "spgpu/formulas/setup/team.h"
#include "spgpu/formulas/sparse.h"

/* A larger window pads less, but scatters a slice's rows further. */
enum { TVK_WINDOW_ROWS = 4096, TVK_WINDOW_GROUPS = TVK_WINDOW_ROWS / TVK_SLICE_LANES };

typedef struct tvk_planned_slice {
    tvk_slice slice;
    int64_t first, end; /* of a shared row: its entries in the CSR or, if joined, its pieces */
} tvk_planned_slice;

/* Which rows share a slice. */
typedef struct tvk_plan {
    tvk_planned_slice *slices; /* the `joins` joined rows come last */
    int32_t *row_list;
    int64_t slice_count, listed_rows, pieces, joins;
} tvk_plan;

/* What is counted for each group. A window's slices of listed rows count for its last group. */
typedef enum tvk_tally {
    TVK_TALLY_SLICES,
    TVK_TALLY_LISTED,
    TVK_TALLY_PIECES,
    TVK_TALLY_JOINS,
    TVK_TALLIES
} tvk_tally;

/* A sort key holds a row's window above these bits, which put unlisted rows last. */
enum { TVK_LENGTH_BITS = 8, TVK_UNLISTED = (1 << TVK_LENGTH_BITS) - 1 };

typedef struct tvk_planning {
    tvk_csr csr;
    int64_t groups;
    int64_t *tallies;       /* one after the other, so that a single scan serves them all */
    uint32_t *listed_lanes; /* of each group */
    bool by_length;         /* or else the listed rows keep their order */
    uint32_t *keys, *sorted_rows;
    tvk_plan plan;
} tvk_planning;

typedef struct tvk_planning_args {
    tvk_planning planning;
} tvk_tally_group_args, tvk_tally_window_args, tvk_plan_group_args, tvk_key_row_args,
    tvk_list_row_args;

TVK_FORMULA int64_t tvk_row_length(const tvk_csr *csr, int64_t row)
{
    return csr->starts[row + 1] - csr->starts[row];
}

TVK_FORMULA int64_t tvk_pieces_of_row(int64_t length)
{
    return length <= TVK_PIECE_ENTRIES ? 0 : tvk_divide_up(length, TVK_PIECE_ENTRIES);
}

TVK_FORMULA void tvk_set_tally(const tvk_planning *p, tvk_tally tally, int64_t group, int64_t count)
{
    p->tallies[tally * p->groups + group + 1] = count;
}

/* After the scan: what the groups before this one have. */
TVK_FORMULA int64_t tvk_tally_before(const tvk_planning *p, tvk_tally tally, int64_t group)
{
    return p->tallies[tally * p->groups + group] - p->tallies[tally * p->groups];
}

TVK_FORMULA void tvk_tally_group(const tvk_tally_group_args *args, int64_t group)
{
    const tvk_planning *p = &args->planning;
    const int64_t first = group * TVK_SLICE_LANES;
    const int64_t rows = tvk_min(TVK_SLICE_LANES, p->csr.rows - first);
    int64_t longest = 0, entries = 0, shared_slices = 0, pieces = 0, joins = 0;
    uint32_t short_lanes = 0;
    for (int lane = 0; lane < rows; ++lane) {
        const int64_t length = tvk_row_length(&p->csr, first + lane);
        longest = tvk_max(longest, length);
        entries += length;
        if (length <= TVK_SHORT_ROW) {
            short_lanes |= UINT32_C(1) << lane;
            continue;
        }
        shared_slices += tvk_max(tvk_pieces_of_row(length), 1);
        pieces += tvk_pieces_of_row(length);
        joins += length > TVK_PIECE_ENTRIES;
    }
    /* The rows stay together if padding them to the longest adds at most a quarter. */
    const bool alike = longest <= TVK_SHORT_ROW && 4 * longest * rows <= 5 * entries;
    p->listed_lanes[group] = alike ? 0 : short_lanes;
    tvk_set_tally(p, TVK_TALLY_SLICES, group, alike ? 1 : shared_slices);
    tvk_set_tally(p, TVK_TALLY_LISTED, group, 0);
    tvk_set_tally(p, TVK_TALLY_PIECES, group, pieces);
    tvk_set_tally(p, TVK_TALLY_JOINS, group, joins);
}

TVK_FORMULA int64_t tvk_last_group_of(const tvk_planning *p, int64_t window)
{
    return tvk_min((window + 1) * TVK_WINDOW_GROUPS, p->groups) - 1;
}

TVK_FORMULA void tvk_tally_window(const tvk_tally_window_args *args, int64_t window)
{
    const tvk_planning *p = &args->planning;
    const int64_t last = tvk_last_group_of(p, window);
    int64_t listed = 0;
    for (int64_t group = window * TVK_WINDOW_GROUPS; group <= last; ++group)
        listed += tvk_lane_count(p->listed_lanes[group]);
    tvk_set_tally(p, TVK_TALLY_LISTED, last, tvk_divide_up(listed, TVK_SLICE_LANES));
}

/* A slice that has no slots yet. */
TVK_FORMULA tvk_planned_slice tvk_new_slice(tvk_slice_kind kind, int64_t row, int64_t first,
                                            int64_t end)
{
    const tvk_planned_slice planned = {{0, 0, (uint32_t)row, 0, (uint32_t)kind, 0, 0}, first, end};
    return planned;
}

/* Plans all of a group's slices but those of listed rows. */
TVK_FORMULA void tvk_plan_group(const tvk_plan_group_args *args, int64_t group)
{
    const tvk_planning *p = &args->planning;
    const int64_t first_row = group * TVK_SLICE_LANES;
    tvk_planned_slice *slices = p->plan.slices;
    int64_t next =
        tvk_tally_before(p, TVK_TALLY_SLICES, group) + tvk_tally_before(p, TVK_TALLY_LISTED, group);
    if (p->listed_lanes[group] == 0 && tvk_row_length(&p->csr, first_row) <= TVK_SHORT_ROW) {
        slices[next] = tvk_new_slice(TVK_CONSECUTIVE_ROWS, first_row, 0, 0);
        return;
    }
    int64_t piece = tvk_tally_before(p, TVK_TALLY_PIECES, group);
    int64_t join =
        p->plan.slice_count - p->plan.joins + tvk_tally_before(p, TVK_TALLY_JOINS, group);
    for (int64_t row = first_row; row < tvk_min(first_row + TVK_SLICE_LANES, p->csr.rows); ++row) {
        const int64_t start = p->csr.starts[row], end = p->csr.starts[row + 1];
        if (end - start > TVK_PIECE_ENTRIES) {
            slices[join++] =
                tvk_new_slice(TVK_JOINED_ROW, row, piece, piece + tvk_pieces_of_row(end - start));
            for (int64_t first = start; first < end; first += TVK_PIECE_ENTRIES)
                slices[next++] = tvk_new_slice(TVK_PIECE, piece++, first,
                                               tvk_min(first + TVK_PIECE_ENTRIES, end));
        } else if (end - start > TVK_SHORT_ROW) {
            slices[next++] = tvk_new_slice(TVK_LONG_ROW, row, start, end);
        }
    }
}

TVK_FORMULA void tvk_key_row(const tvk_key_row_args *args, int64_t row)
{
    const tvk_planning *p = &args->planning;
    int64_t rank = TVK_UNLISTED;
    if (tvk_has_lane(p->listed_lanes[row / TVK_SLICE_LANES], (int)(row % TVK_SLICE_LANES)))
        rank = p->by_length ? TVK_SHORT_ROW - tvk_row_length(&p->csr, row) : 0;
    p->keys[row] = (uint32_t)(row / TVK_WINDOW_ROWS << TVK_LENGTH_BITS | rank);
    p->sorted_rows[row] = (uint32_t)row;
}

/* The items are the lanes of all groups. The sort has left each window's listed rows at its start.
 */
TVK_FORMULA void tvk_list_row(const tvk_list_row_args *args, int64_t item)
{
    const tvk_planning *p = &args->planning;
    const int64_t last_group = tvk_last_group_of(p, item / TVK_WINDOW_ROWS);
    const int64_t listed_slice = tvk_tally_before(p, TVK_TALLY_LISTED, last_group) +
                                 item % TVK_WINDOW_ROWS / TVK_SLICE_LANES;
    if (listed_slice >= tvk_tally_before(p, TVK_TALLY_LISTED, last_group + 1))
        return;
    const int64_t lane = item % TVK_SLICE_LANES, place = listed_slice * TVK_SLICE_LANES + lane;
    const bool listed = item < p->csr.rows && (p->keys[item] & TVK_UNLISTED) != TVK_UNLISTED;
    p->plan.row_list[place] = listed ? (int32_t)p->sorted_rows[item] : -1;
    if (lane == 0)
        p->plan.slices[tvk_tally_before(p, TVK_TALLY_SLICES, last_group + 1) + listed_slice] =
            tvk_new_slice(TVK_LISTED_ROWS, place, 0, 0);
}

#endif
