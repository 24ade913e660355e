/* The bodies that turn a tvk_rows into a tvk_level_matrix. An item is a slice. */
#ifndef SPGPU_FORMULAS_MULTIGRID_FORMAT_H
#define SPGPU_FORMULAS_MULTIGRID_FORMAT_H

#include "spgpu/formulas/multigrid/cycle.h"
#include "spgpu/formulas/multigrid/strength.h"

typedef struct tvk_level_source {
    tvk_rows a;
    int32_t owned, lower; /* of its columns. In the cycle, all ghosts come after the owned ones. */
    int32_t lane_bits;
} tvk_level_source;

/* Where each lane of a slice is in its row. */
typedef struct tvk_lane_walk {
    int64_t next[TVK_HELD_LANES], end[TVK_HELD_LANES];
    uint32_t columns[TVK_HELD_LANES]; /* of the slot, or UINT32_MAX */
} tvk_lane_walk;

TVK_FORMULA int64_t tvk_row_in_slice(int32_t lane_bits, int64_t slice, int lane)
{
    return (slice * TVK_TEAM_LANES + lane) >> lane_bits;
}

TVK_FORMULA void tvk_start_lanes(const tvk_level_source *source, int64_t slice, tvk_lane_walk *walk)
{
    TVK_EACH_LANE(k) {
        const int64_t row = tvk_row_in_slice(source->lane_bits, slice, tvk_lane(k));
        const bool has_row = row < source->a.count;
        walk->next[k] =
            has_row ? tvk_row_start(&source->a, row) + tvk_lane(k) % (1 << source->lane_bits) : 0;
        walk->end[k] = has_row ? tvk_row_end(&source->a, row) : 0;
    }
}

/* Reads the columns of the lanes' next entries, and gives the least, or UINT32_MAX if there is
 * none. */
TVK_FORMULA uint32_t tvk_read_level_slot(const tvk_level_source *source, tvk_lane_walk *walk)
{
    TVK_EACH_LANE(k) {
        const int32_t column =
            walk->next[k] < walk->end[k] ? source->a.columns[walk->next[k]] : TVK_NO_COLUMN;
        const int32_t ghost_shift = column < 0               ? source->owned + source->lower
                                    : column < source->owned ? 0
                                                             : source->lower;
        walk->columns[k] = column == TVK_NO_COLUMN ? UINT32_MAX : (uint32_t)(column + ghost_shift);
    }
    return tvk_team_min(walk->columns);
}

typedef struct tvk_size_level_slice_args {
    tvk_level_source source;
    int64_t *sizes; /* which a scan makes the matrix's starts */
} tvk_size_level_slice_args;

TVK_FORMULA void tvk_size_level_slice(const tvk_size_level_slice_args *args, int64_t slice)
{
    tvk_lane_walk walk;
    tvk_start_lanes(&args->source, slice, &walk);
    uint32_t is_narrow[TVK_HELD_LANES];
    TVK_EACH_LANE(k)
        is_narrow[k] = true;
    int64_t slots = 0;
    for (uint32_t base; (base = tvk_read_level_slot(&args->source, &walk)) != UINT32_MAX; ++slots) {
        TVK_EACH_LANE(k) {
            is_narrow[k] &= walk.columns[k] == UINT32_MAX || walk.columns[k] - base <= UINT16_MAX;
            walk.next[k] += 1 << args->source.lane_bits;
        }
    }
    const int64_t offset_units = tvk_team_min(is_narrow) ? slots : 2 * slots;
    if (tvk_team_leads())
        args->sizes[slice] = offset_units << 32 | slots;
}

/* Stores a(i, j) column_norms(j) / row_norms(i). Either array may be NULL, for ones. */
typedef struct tvk_fill_level_slice_args {
    tvk_level_source source;
    const void *row_norms, *column_norms;
    bool single;
    const int64_t *starts;
    int32_t *bases;
    void *offsets, *values;
} tvk_fill_level_slice_args;

#define TVK_TEMPLATE "spgpu/formulas/multigrid/format_template.h"
#include "spgpu/formulas/each_type.h"

#endif
