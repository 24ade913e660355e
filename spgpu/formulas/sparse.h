/* How the format of ops/sparse.h is read. */
#ifndef SPGPU_FORMULAS_SPARSE_H
#define SPGPU_FORMULAS_SPARSE_H

#include "spgpu/formulas/element.h"
#include "spgpu/ops/sparse.h"

TVK_FORMULA bool tvk_lanes_share_row(tvk_slice slice)
{
    return slice.kind >= TVK_LONG_ROW;
}

/* The row that a lane's sum belongs to, or -1. A shared row is lane 0's. */
TVK_FORMULA int32_t tvk_row_of_lane(const tvk_sparse_matrix *a, tvk_slice slice, int lane)
{
    const uint32_t place = slice.row + (uint32_t)lane;
    if (slice.kind == TVK_CONSECUTIVE_ROWS)
        return place < (uint32_t)a->rows ? (int32_t)place : -1;
    if (slice.kind == TVK_LISTED_ROWS)
        return a->row_list[place];
    return lane == 0 ? (int32_t)place : -1;
}

TVK_FORMULA const void *tvk_offsets_of(const tvk_sparse_matrix *a, tvk_slice slice)
{
    return (const char *)a->offsets + (int64_t)slice.first_offset * TVK_OFFSET_UNIT;
}

TVK_FORMULA bool tvk_has_entry(tvk_slot slot, int lane)
{
    return (slot.lanes >> lane & 1) != 0;
}

/* Unsigned, since a lane without an entry may wrap around. */
TVK_FORMULA int32_t tvk_column_at(tvk_slot slot, uint32_t offset)
{
    return (int32_t)((uint32_t)slot.base + offset);
}

/* The two halves of an offset in a panel. Lane l of its slice k has the sum 32 k + l. */
TVK_FORMULA int32_t tvk_column_in_panel(tvk_slot slot, uint32_t offset)
{
    return tvk_column_at(slot, offset & UINT16_MAX);
}

TVK_FORMULA int tvk_sum_in_panel(uint32_t offset)
{
    return (int)(offset >> 16);
}

TVK_FORMULA bool tvk_is_ghost(int32_t owned_columns, int32_t column)
{
    return (uint32_t)column >= (uint32_t)owned_columns;
}

TVK_FORMULA int32_t tvk_ghost_row(const tvk_sparse_matrix *a, int32_t column)
{
    return (column < 0 ? column : column - a->owned_columns) + a->lower_ghosts;
}

TVK_FORMULA bool tvk_is_idle(const tvk_sparse_dot *dot, int64_t column)
{
    return dot->idle &&
           *(const int32_t *)((const char *)dot->idle + column * dot->stride_bytes) != 0;
}

TVK_FORMULA void tvk_deliver_dot(const tvk_sparse_dot *dot, int64_t column, double value)
{
    double *sum = (double *)((char *)dot->sums + column * dot->stride_bytes);
    *sum = dot->adds ? *sum + value : value;
}

#define TVK_TEMPLATE "spgpu/formulas/sparse_template.h"
#include "spgpu/formulas/each_type.h"

#endif
