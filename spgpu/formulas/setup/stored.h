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

/* The entries that a lane of a slice sums: of its row, every `stride`th from number `first` on. */
typedef struct tvk_row_share {
    int32_t row, first, stride;
} tvk_row_share;

TVK_FORMULA tvk_row_share tvk_share_of_lane(const tvk_stored *stored, tvk_slice slice, int lane)
{
    tvk_row_share share = {(int32_t)slice.row, lane, TVK_SLICE_LANES};
    if (slice.kind == TVK_PIECE) {
        share.row = stored->piece_origins[slice.row].row;
        share.first += stored->piece_origins[slice.row].skipped;
    } else if (!tvk_lanes_share_row(slice)) {
        share.row = tvk_row_of_lane(&stored->a, slice, lane);
        share.first = 0;
        share.stride = 1;
    }
    return share;
}

/* The slots of an item. */
typedef struct tvk_walk {
    int64_t first_slot, end_slot;
    int64_t first_slice;
    tvk_slice slice; /* this and the shares are those of the first slice */
    tvk_row_share share[TVK_HELD_LANES];
} tvk_walk;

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
        walk->share[k] = tvk_share_of_lane(stored, walk->slice, tvk_lane(k));
}

typedef struct tvk_stored_entry {
    tvk_row_share share;
    int32_t column;
    int64_t place; /* of its value */
    int64_t sum;   /* 32 times its slice plus its lane there */
} tvk_stored_entry;

/* The entry that held lane k has in slot number `index`, which is `slot`. */
TVK_FORMULA tvk_stored_entry tvk_entry_at(const tvk_stored *stored, const tvk_walk *walk,
                                          int64_t index, tvk_slot slot, int k)
{
    tvk_stored_entry entry;
    entry.place = index * TVK_SLICE_LANES + tvk_lane(k);
    if (stored->panel_parts) {
        const uint32_t offset = ((const uint32_t *)stored->a.offsets)[entry.place];
        entry.sum = walk->first_slice * TVK_SLICE_LANES + tvk_sum_in_panel(offset);
        entry.share = tvk_share_of_lane(stored, stored->a.slices[entry.sum / TVK_SLICE_LANES],
                                        (int)(entry.sum % TVK_SLICE_LANES));
        entry.column = tvk_column_in_panel(slot, offset);
        return entry;
    }
    const int64_t in_slice = entry.place - walk->first_slot * TVK_SLICE_LANES;
    uint32_t offset = (uint32_t)tvk_lane(k);
    if (walk->slice.offset_bytes == 2)
        offset = ((const uint16_t *)tvk_offsets_of(&stored->a, walk->slice))[in_slice];
    else if (walk->slice.offset_bytes == 4)
        offset = ((const uint32_t *)tvk_offsets_of(&stored->a, walk->slice))[in_slice];
    entry.sum = walk->first_slice * TVK_SLICE_LANES + tvk_lane(k);
    entry.share = walk->share[k];
    entry.column = tvk_column_at(slot, offset);
    return entry;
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
    int32_t counts[TVK_HELD_LANES] = {0};
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        const tvk_slot slot = stored->a.slots[index];
        TVK_EACH_LANE(k) {
            if (!stored->panel_parts)
                counts[k] += tvk_has_entry(slot, tvk_lane(k));
            else if (tvk_has_entry(slot, tvk_lane(k)))
                tvk_count(&args->starts[tvk_entry_at(stored, &walk, index, slot, k).share.row + 1],
                          1);
        }
    }
    TVK_EACH_LANE(k)
        if (counts[k] > 0)
            tvk_count(&args->starts[walk.share[k].row + 1], counts[k]);
}

/* Each of the three outputs may be NULL. A panel has one part, so its slots are taken in order. */
typedef struct tvk_unpack_stored_args {
    tvk_stored stored;
    tvk_csr csr;                 /* it has its starts, and gets its columns and values */
    tvk_integers entry_of_place; /* -1 for padding */
    int32_t *sum_counts;         /* zeros, if the matrix has panels */
} tvk_unpack_stored_args;

typedef struct tvk_match_given_args {
    tvk_stored stored;
    tvk_global_columns global;
    tvk_gather map;
    const int64_t *starts;
    tvk_integers indices;
    int base;
    int64_t *differs;
} tvk_match_given_args;

/* Checks that the caller's entries which the map names for a place are in that place's row and
 * column. The map names each entry once, so then the map suits the caller's arrays. */
TVK_FORMULA void tvk_match_given(const tvk_match_given_args *args, int64_t item)
{
    const tvk_stored *stored = &args->stored;
    tvk_walk walk;
    tvk_start_walk(&walk, stored, item);
    bool differs = false;
    for (int64_t index = walk.first_slot; index < walk.end_slot; ++index) {
        const tvk_slot slot = stored->a.slots[index];
        TVK_EACH_LANE(k) {
            if (!tvk_has_entry(slot, tvk_lane(k)))
                continue;
            const tvk_stored_entry entry = tvk_entry_at(stored, &walk, index, slot, k);
            const int64_t *row = &args->starts[entry.share.row];
            const int64_t wanted = tvk_global_column(&args->global, entry.column) + args->base;
            const int64_t end = tvk_first_source(&args->map, entry.place + 1);
            for (int64_t s = tvk_first_source(&args->map, entry.place); s < end; ++s) {
                const int64_t given = tvk_integer_at(args->map.sources, s);
                differs |= given < row[0] || given >= row[1] ||
                           tvk_integer_at(args->indices, given) != wanted;
            }
        }
    }
    if (differs)
        tvk_raise(args->differs, 1);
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
