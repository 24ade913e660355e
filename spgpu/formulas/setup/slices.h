/* The bodies that deal each planned slice's entries out to slots, in the way that takes the fewest
 * bytes. That never changes a lane's entries or their order, and so not a product's bits either. */
#ifndef SPGPU_FORMULAS_SETUP_SLICES_H
#define SPGPU_FORMULAS_SETUP_SLICES_H

#include "spgpu/formulas/setup/cursor.h"

/* Several columns of a stretch of x longer than this would not stay in the cache. */
enum { TVK_SCATTERED_SPAN = 1 << 18 };

enum { TVK_CACHE_LINE_BYTES = 128 };

/* The lanes whose next entries are on the lowest diagonal, and that diagonal's position in lane 0.
 * Some lane has an entry left. */
TVK_FORMULA uint32_t tvk_next_diagonal(const tvk_cursor *cursor, uint32_t *position)
{
    const uint32_t last_lane = TVK_SLICE_LANES - 1;
    uint32_t in_last_lane[TVK_HELD_LANES];
    TVK_EACH_LANE(k) {
        const uint32_t own = cursor->position[k];
        in_last_lane[k] = own == TVK_NOWHERE ? own : own + last_lane - (uint32_t)tvk_lane(k);
    }
    const uint32_t lowest = tvk_team_min(in_last_lane);
    *position = lowest - last_lane;
    return tvk_team_find(in_last_lane, lowest);
}

TVK_FORMULA uint32_t tvk_highest_position(const tvk_cursor *cursor)
{
    uint32_t mirrored[TVK_HELD_LANES]; /* TVK_NOWHERE stays the highest number */
    TVK_EACH_LANE(k)
        mirrored[k] = TVK_NOWHERE - 1 - cursor->position[k];
    return TVK_NOWHERE - 1 - tvk_team_min(mirrored);
}

/* What a slice comes to if each slot takes the next entry of every lane. */
typedef struct tvk_slice_extent {
    int64_t slots;
    uint32_t span; /* the largest offset */
    bool has_ghosts;
} tvk_slice_extent;

TVK_FORMULA tvk_slice_extent tvk_extent_with_offsets(const tvk_csr *csr, tvk_cursor cursor)
{
    tvk_slice_extent extent = {0, 0, false};
    for (uint32_t lanes = tvk_busy_lanes(&cursor); lanes; lanes = tvk_busy_lanes(&cursor)) {
        const uint32_t lowest = tvk_team_min(cursor.position);
        const uint32_t highest = tvk_highest_position(&cursor);
        ++extent.slots;
        extent.span = (uint32_t)tvk_max(extent.span, highest - lowest);
        if (tvk_is_ghost(csr->owned_columns, tvk_column_of_position(csr, lowest)) ||
            tvk_is_ghost(csr->owned_columns, tvk_column_of_position(csr, highest)))
            extent.has_ghosts = !cursor.joined;
        tvk_advance(&cursor, lanes);
    }
    return extent;
}

/* On how many diagonals the entries lie, or -1 if on more than `most`. */
TVK_FORMULA int64_t tvk_count_diagonals(tvk_cursor cursor, int64_t most)
{
    int64_t diagonals = 0;
    for (uint32_t position; tvk_busy_lanes(&cursor); ++diagonals) {
        if (diagonals == most)
            return -1;
        tvk_advance(&cursor, tvk_next_diagonal(&cursor, &position));
    }
    return diagonals;
}

TVK_FORMULA bool tvk_are_near(uint32_t a, uint32_t b, int value_bytes)
{
    return (int64_t)(a > b ? a - b : b - a) * value_bytes < TVK_CACHE_LINE_BYTES;
}

/* The entries that are near neither the one before in their lane, nor the one before in their slot.
 */
TVK_FORMULA int64_t tvk_count_lone_entries(tvk_cursor cursor, int value_bytes)
{
    int64_t count = 0;
    uint32_t before[TVK_HELD_LANES], is_lone[TVK_HELD_LANES];
    TVK_EACH_LANE(k)
        before[k] = cursor.lower_ghosts;
    for (uint32_t lanes = tvk_busy_lanes(&cursor); lanes; lanes = tvk_busy_lanes(&cursor)) {
        TVK_EACH_LANE(k) {
            const uint32_t own = cursor.position[k], earlier = tvk_lanes_before(lanes, tvk_lane(k));
            const uint32_t beside = tvk_team_read(cursor.position, tvk_last_lane(earlier | 1));
            is_lone[k] = !tvk_are_near(own, before[k], value_bytes) &&
                         !tvk_are_near(own, earlier ? beside : cursor.lower_ghosts, value_bytes);
            before[k] = own;
        }
        count += tvk_lane_count(lanes & tvk_team_find(is_lone, true));
        tvk_advance(&cursor, lanes);
    }
    return count;
}

typedef struct tvk_slice_findings {
    int64_t boundary_slices, scattered_slots;
    int64_t lone_entries; /* where offsets are wide: the nearest cache may serve the others */
} tvk_slice_findings;

typedef struct tvk_measure_slice_args {
    tvk_csr csr;
    tvk_plan plan;
    int value_bytes;
    bool counts_lone_entries;
    tvk_slice_findings *findings;
} tvk_measure_slice_args;

/* Sets all that the plan has left open, but the slice's place. */
TVK_FORMULA void tvk_measure_slice(const tvk_measure_slice_args *args, int64_t item)
{
    tvk_planned_slice planned = args->plan.slices[item];
    tvk_cursor start;
    tvk_start_cursor(&start, &args->csr, &args->plan, &planned);
    const tvk_slice_extent extent = tvk_extent_with_offsets(&args->csr, start);
    const int offset_bytes = extent.span <= UINT16_MAX ? 2 : 4, size = args->value_bytes;
    const int64_t diagonals =
        tvk_count_diagonals(start, extent.slots * (size + offset_bytes) / size);
    planned.slice.slots = (uint16_t)(diagonals < 0 ? extent.slots : diagonals);
    planned.slice.offset_bytes = diagonals < 0 ? offset_bytes : 0;
    planned.slice.has_ghosts = extent.has_ghosts;
    int64_t lone_entries = 0;
    if (args->counts_lone_entries && planned.slice.offset_bytes == 4)
        lone_entries = tvk_count_lone_entries(start, size);

    tvk_team_barrier();
    if (!tvk_team_leads())
        return;
    args->plan.slices[item].slice = planned.slice;
    if (extent.has_ghosts)
        tvk_count(&args->findings->boundary_slices, 1);
    if (diagonals < 0 && extent.span > TVK_SCATTERED_SPAN)
        tvk_count(&args->findings->scattered_slots, extent.slots);
    if (lone_entries > 0)
        tvk_count(&args->findings->lone_entries, lone_entries);
}

/* A sort key holds a slice's stage, or else that above its width above its kind. */
enum { TVK_STAGE_BITS = 2, TVK_WIDTH_BITS = 16, TVK_KIND_BITS = 3 };

typedef struct tvk_key_slice_args {
    tvk_plan plan;
    bool widest_first;
    uint32_t *keys, *order;
} tvk_key_slice_args;

TVK_FORMULA void tvk_key_slice(const tvk_key_slice_args *args, int64_t item)
{
    const tvk_slice slice = args->plan.slices[item].slice;
    /* The stages are: slices without ghosts, those with, and the joined rows. */
    uint32_t key = slice.kind == TVK_JOINED_ROW ? 2 : slice.has_ghosts;
    if (args->widest_first)
        key = (key << TVK_WIDTH_BITS | (uint32_t)(UINT16_MAX - slice.slots)) << TVK_KIND_BITS |
              slice.kind;
    args->keys[item] = key;
    args->order[item] = (uint32_t)item;
}

/* Where the slices go. */
typedef struct tvk_placement {
    const uint32_t *order; /* which planned slice each stored one is; NULL if they are the same */
    int64_t *sizes;        /* for one scan: the slots of each, and then the units of its offsets */
    int64_t panel_slots;   /* these come first */
} tvk_placement;

typedef struct tvk_size_slice_args {
    tvk_plan plan;
    tvk_placement placement;
} tvk_size_slice_args;

TVK_FORMULA void tvk_size_slice(const tvk_size_slice_args *args, int64_t item)
{
    const uint32_t *order = args->placement.order;
    const tvk_slice slice = args->plan.slices[order ? order[item] : item].slice;
    args->placement.sizes[item + 1] = slice.slots;
    args->placement.sizes[args->plan.slice_count + item + 1] =
        (int64_t)slice.slots * slice.offset_bytes / 2;
}

/* The arrays of a tvk_sparse_matrix, while they are being filled. */
typedef struct tvk_sliced_arrays {
    tvk_slice *slices;
    tvk_slot *slots;
    void *offsets, *values;
} tvk_sliced_arrays;

typedef struct tvk_fill_slice_args {
    tvk_csr csr;
    tvk_plan plan;
    tvk_placement placement;
    tvk_sliced_arrays out;
} tvk_fill_slice_args;

/* Stores a slice with its place, and gives it. */
TVK_FORMULA tvk_planned_slice tvk_place_slice(const tvk_fill_slice_args *args, int64_t item)
{
    const tvk_placement *to = &args->placement;
    const int64_t *units = to->sizes + args->plan.slice_count;
    tvk_planned_slice planned = args->plan.slices[to->order ? to->order[item] : item];
    planned.slice.first_slot = (uint32_t)(to->panel_slots + to->sizes[item]);
    planned.slice.first_offset = (uint32_t)(2 * to->panel_slots + units[item] - units[0]);
    if (tvk_team_leads())
        args->out.slices[item] = planned.slice;
    return planned;
}

/* Stores slot number `index` of a slice with its offsets, and gives its lanes. */
TVK_FORMULA uint32_t tvk_fill_slot(const tvk_fill_slice_args *args, tvk_slice slice, int64_t index,
                                   const tvk_cursor *cursor)
{
    uint32_t base, lanes;
    if (slice.offset_bytes == 0) {
        lanes = tvk_next_diagonal(cursor, &base);
    } else {
        lanes = tvk_busy_lanes(cursor);
        base = tvk_team_min(cursor->position);
        void *offsets = (char *)args->out.offsets + (int64_t)slice.first_offset * TVK_OFFSET_UNIT;
        TVK_EACH_LANE(k) {
            const int64_t place = index * TVK_SLICE_LANES + tvk_lane(k);
            const uint32_t own = cursor->position[k], offset = own == TVK_NOWHERE ? 0 : own - base;
            if (slice.offset_bytes == 2)
                ((uint16_t *)offsets)[place] = (uint16_t)offset;
            else
                ((uint32_t *)offsets)[place] = offset;
        }
    }
    const tvk_slot slot = {tvk_column_of_position(&args->csr, base), lanes};
    if (tvk_team_leads())
        args->out.slots[slice.first_slot + index] = slot;
    return lanes;
}

#define TVK_TEMPLATE "spgpu/formulas/setup/slices_template.h"
#include "spgpu/formulas/each_type.h"

#endif
