/* The bodies that walk a matrix in the sliced format, to read it back or to change its values. */
#ifndef SPGPU_FORMULAS_SETUP_STORED_H
#define SPGPU_FORMULAS_SETUP_STORED_H

#include "spgpu/formulas/setup/edit.h"
#include "spgpu/formulas/setup/gather.h"
#include "spgpu/formulas/setup/panels.h"
#include "spgpu/formulas/setup/pattern.h"

/* Which row a piece belongs to, and how many of that row's entries come before it. */
typedef struct tvk_piece_origin {
    int32_t row, skipped;
} tvk_piece_origin;

typedef struct tvk_trace_pieces_args {
    tvk_sparse_matrix a;
    tvk_piece_origin *origins;
} tvk_trace_pieces_args;

/* The items are the slices of joined rows, whose columns are their pieces in order. */
TVK_FORMULA void tvk_trace_pieces(const tvk_trace_pieces_args *args, int64_t item)
{
    const tvk_slice slice = args->a.slices[item];
    const tvk_slot *slots = args->a.slots + slice.first_slot;
    for (int32_t index = 0; index < (int32_t)slice.slots; ++index) {
        TVK_EACH_LANE(k) {
            if (!tvk_has_entry(slots[index], tvk_lane(k)))
                continue;
            const int32_t number = index * TVK_SLICE_LANES + tvk_lane(k);
            const tvk_piece_origin origin = {(int32_t)slice.row, number * TVK_PIECE_ENTRIES};
            args->origins[slots[0].base + number] = origin;
        }
    }
}

/* A matrix as the bodies below walk it. Their items are its slices but the joined rows or, if
 * `panel_parts` is not 0, that many parts of each of its panels. */
typedef struct tvk_stored {
    tvk_sparse_matrix a;
    const tvk_piece_origin *piece_origins;
    int64_t panel_parts;
} tvk_stored;

/* The slots of an item, and what each lane has in the one that was read last. */
typedef struct tvk_walk {
    int64_t first_slot, end_slot;
    int64_t first_slice;
    tvk_slice slice; /* the first */
    uint32_t lanes;
    int32_t row[TVK_HELD_LANES], column[TVK_HELD_LANES];
    /* The entry's sum, counted from lane 0 of the first slice. Of its row, that sum takes every
     * `stride`th entry from number `first` on. */
    int32_t sum[TVK_HELD_LANES], first[TVK_HELD_LANES], stride[TVK_HELD_LANES];
} tvk_walk;

TVK_FORMULA void tvk_follow_sum(tvk_walk *walk, const tvk_stored *stored, int k, tvk_slice slice,
                                int sum)
{
    const int lane = sum % TVK_SLICE_LANES;
    const bool shared = tvk_lanes_share_row(slice);
    walk->sum[k] = sum;
    walk->row[k] = shared ? (int32_t)slice.row : tvk_row_of_lane(&stored->a, slice, lane);
    walk->first[k] = shared ? lane : 0;
    walk->stride[k] = shared ? TVK_SLICE_LANES : 1;
    if (slice.kind == TVK_PIECE) {
        walk->row[k] = stored->piece_origins[slice.row].row;
        walk->first[k] += stored->piece_origins[slice.row].skipped;
    }
}

TVK_FORMULA void tvk_start_walk(tvk_walk *walk, const tvk_stored *stored, int64_t item)
{
    const int64_t parts = stored->panel_parts;
    walk->first_slice = parts ? stored->a.panels[item / parts].first_slice : item;
    walk->slice = stored->a.slices[walk->first_slice];
    walk->first_slot = walk->slice.first_slot;
    walk->end_slot = walk->first_slot + walk->slice.slots;
    if (parts) {
        const tvk_panel panel = stored->a.panels[item / parts];
        walk->first_slot = tvk_first_slot_of_part(panel, item % parts, parts);
        walk->end_slot = tvk_first_slot_of_part(panel, item % parts + 1, parts);
    }
    TVK_EACH_LANE(k)
        tvk_follow_sum(walk, stored, k, walk->slice, tvk_lane(k));
}

/* Where held lane k has its value in slot number `index`. */
TVK_FORMULA int64_t tvk_place_in(int64_t index, int k)
{
    return index * TVK_SLICE_LANES + tvk_lane(k);
}

/* A lane without an entry gets any column, and any row or -1. */
TVK_FORMULA void tvk_read_slot(tvk_walk *walk, const tvk_stored *stored, int64_t index)
{
    const tvk_slot slot = stored->a.slots[index];
    walk->lanes = slot.lanes;
    if (stored->panel_parts) {
        const tvk_slice *slices = stored->a.slices + walk->first_slice;
        TVK_EACH_LANE(k) {
            const uint32_t offset = ((const uint32_t *)stored->a.offsets)[tvk_place_in(index, k)];
            const int sum = tvk_sum_in_panel(offset);
            tvk_follow_sum(walk, stored, k, slices[sum / TVK_SLICE_LANES], sum);
            walk->column[k] = tvk_column_in_panel(slot, offset);
        }
    } else if (walk->slice.offset_bytes == 0) {
        TVK_EACH_LANE(k)
            walk->column[k] = tvk_column_at(slot, (uint32_t)tvk_lane(k));
    } else {
        const void *offsets = tvk_offsets_of(&stored->a, walk->slice);
        const bool narrow = walk->slice.offset_bytes == 2;
        TVK_EACH_LANE(k) {
            const int64_t place = tvk_place_in(index - walk->first_slot, k);
            walk->column[k] = tvk_column_at(slot, narrow ? ((const uint16_t *)offsets)[place]
                                                         : ((const uint32_t *)offsets)[place]);
        }
    }
}

typedef struct tvk_count_stored_args {
    tvk_stored stored;
    int64_t *starts; /* zeros, and then each row's length for a scan */
} tvk_count_stored_args;

TVK_FORMULA void tvk_count_stored(const tvk_count_stored_args *args, int64_t item)
{
    const tvk_stored *stored = &args->stored;
    tvk_walk walk;
    tvk_start_walk(&walk, stored, item);
    if (stored->panel_parts) {
        for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
            tvk_read_slot(&walk, stored, index);
            TVK_EACH_LANE(k)
                if (tvk_has_lane(walk.lanes, tvk_lane(k)))
                    tvk_count(&args->starts[walk.row[k] + 1], 1);
        }
        return;
    }
    int32_t counts[TVK_HELD_LANES] = {0};
    for (int index = 0; index < (int)walk.slice.slots; ++index)
        TVK_EACH_LANE(k)
            counts[k] += tvk_has_entry(stored->a.slots[walk.first_slot + index], tvk_lane(k));
    TVK_EACH_LANE(k)
        if (counts[k] > 0)
            tvk_count(&args->starts[walk.row[k] + 1], counts[k]);
}

/* Each of the three outputs may be NULL. A panel has one part, so its slots are taken in order. */
typedef struct tvk_unpack_stored_args {
    tvk_stored stored;
    tvk_csr csr;                 /* it has its starts, and gets its columns and values */
    tvk_integers entry_of_place; /* -1 for padding */
    int32_t *sum_counts;         /* zeros, if the matrix has panels */
} tvk_unpack_stored_args;

/* A lane writes so many entries together. Written one by one, the entries of long rows would leave
 * the GPU's cache before their sectors are full. */
enum { TVK_UNPACKED_SLOTS = 8 };

typedef struct tvk_unpacked_slot {
    int64_t entry[TVK_HELD_LANES]; /* of the CSR, or -1 */
    int32_t column[TVK_HELD_LANES];
} tvk_unpacked_slot;

/* Past the walk's last slot, no lane has an entry. */
TVK_FORMULA void tvk_unpack_slot(const tvk_unpack_stored_args *args, tvk_walk *walk, int64_t index,
                                 int32_t *lane_counts, tvk_unpacked_slot *slot)
{
    TVK_EACH_LANE(k)
        slot->entry[k] = -1;
    if (index >= walk->end_slot)
        return;
    tvk_read_slot(walk, &args->stored, index);
    const int64_t first_sum = walk->first_slice * TVK_SLICE_LANES;
    TVK_EACH_LANE(k) {
        if (tvk_has_lane(walk->lanes, tvk_lane(k))) {
            const int64_t ordinal = args->stored.panel_parts
                                        ? args->sum_counts[first_sum + walk->sum[k]]++
                                        : lane_counts[k]++;
            slot->entry[k] =
                args->csr.starts[walk->row[k]] + walk->first[k] + ordinal * walk->stride[k];
            slot->column[k] = walk->column[k];
        }
        if (args->entry_of_place.data)
            tvk_set_integer(args->entry_of_place, tvk_place_in(index, k), slot->entry[k]);
    }
    tvk_team_barrier(); /* another lane may have this one's sum next */
}

typedef struct tvk_match_given_args {
    tvk_stored stored;
    tvk_global_columns global;
    tvk_gather map;
    const int64_t *starts;
    tvk_integers indices;
    int base;
    int64_t *differs;
} tvk_match_given_args;

/* Whether an entry that the map names for a place of the slot lies in another row or column. */
TVK_FORMULA bool tvk_slot_differs(const tvk_match_given_args *args, const tvk_walk *walk,
                                  int64_t index)
{
    bool differs = false;
    TVK_EACH_LANE(k) {
        if (!tvk_has_lane(walk->lanes, tvk_lane(k)))
            continue;
        const int64_t *row = &args->starts[walk->row[k]], place = tvk_place_in(index, k);
        const int64_t wanted = tvk_global_column(&args->global, walk->column[k]) + args->base;
        const int64_t end = tvk_first_source(&args->map, place + 1);
        for (int64_t s = tvk_first_source(&args->map, place); s < end; ++s) {
            const int64_t given = tvk_integer_at(args->map.sources, s);
            differs |=
                given < row[0] || given >= row[1] || tvk_integer_at(args->indices, given) != wanted;
        }
    }
    return differs;
}

/* The same for all slots of the usual slice, in loops that have no branch: it has no ghosts, its
 * map has a 32-bit source for each place, and the indices have 64 bits. */
TVK_FORMULA bool tvk_usual_slice_differs(const tvk_match_given_args *args, tvk_walk *walk)
{
    const int32_t *sources = (const int32_t *)args->map.sources.data;
    const int64_t *indices = (const int64_t *)args->indices.data;
    const int64_t first_column = args->global.first + args->base;
    uint32_t starts[TVK_HELD_LANES], lengths[TVK_HELD_LANES];
    TVK_EACH_LANE(k) {
        const int64_t *row = &args->starts[tvk_max(walk->row[k], 0)];
        starts[k] = (uint32_t)row[0];
        lengths[k] = (uint32_t)(row[1] - row[0]);
    }
    uint32_t outside = 0;
    int64_t wrong_bits = 0;
    for (int64_t index = walk->first_slot; index < walk->end_slot; ++index) {
        tvk_read_slot(walk, &args->stored, index);
        TVK_EACH_LANE(k) {
            const int32_t given = sources[tvk_place_in(index, k)];
            outside |= (given >= 0) & ((uint32_t)given - starts[k] >= lengths[k]);
        }
        TVK_EACH_LANE(k) {
            const int64_t given = sources[tvk_place_in(index, k)], present = -(int64_t)(given >= 0);
            wrong_bits |= present & (indices[present & given] ^ (first_column + walk->column[k]));
        }
    }
    return outside || wrong_bits;
}

/* Checks that the caller's entries which the map names for a place are in that place's row and
 * column. The map names each entry once, so then the map suits the caller's arrays. */
TVK_FORMULA void tvk_match_given(const tvk_match_given_args *args, int64_t item)
{
    tvk_walk walk;
    tvk_start_walk(&walk, &args->stored, item);
    bool differs = false;
    if (!args->stored.panel_parts && !walk.slice.has_ghosts && !args->map.starts.data &&
        args->map.sources.bytes == 4 && args->indices.bytes == 8) {
        differs = tvk_usual_slice_differs(args, &walk);
    } else {
        for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
            tvk_read_slot(&walk, &args->stored, index);
            differs |= tvk_slot_differs(args, &walk, index);
        }
    }
    if (differs)
        tvk_raise(args->differs, 1);
}

/* The lanes of the slot that an edit may concern. */
TVK_FORMULA uint32_t tvk_edited_lanes(const tvk_edit *edit, const tvk_walk *walk)
{
    if (edit->kind == TVK_SCALE_ENTRIES || edit->kind == TVK_ELIMINATE)
        return walk->lanes;
    uint32_t off_diagonal[TVK_HELD_LANES];
    TVK_EACH_LANE(k)
        off_diagonal[k] = (uint32_t)(walk->row[k] ^ walk->column[k]);
    return walk->lanes & tvk_team_find(off_diagonal, 0);
}

typedef struct tvk_edit_stored_args {
    tvk_stored stored;
    tvk_edit edit;
} tvk_edit_stored_args;

/* out = alpha first + beta second, place by place. */
typedef struct tvk_combine_values_args {
    tvk_scalar alpha, beta;
    const void *first, *second;
    void *out;
} tvk_combine_values_args;

#define TVK_TEMPLATE "spgpu/formulas/setup/stored_template.h"
#include "spgpu/formulas/each_type.h"

#endif
