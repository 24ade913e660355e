/* The bodies that colour a block's rows so that no two of a colour are coupled, and order the rows
 * by colour. solver/preconditioners/ilu/order.c has the method. An item is a row, unless a body
 * says otherwise. */
#ifndef SPGPU_FORMULAS_ILU_COLOURS_H
#define SPGPU_FORMULAS_ILU_COLOURS_H

#include "spgpu/formulas/ilu/block.h"
#include "spgpu/formulas/multigrid/aggregates.h"
#include "spgpu/formulas/multigrid/cycle.h"

enum { TVK_NO_COLOUR = -1 };

/* Two rows are neighbours if either has an entry for the other. They are listed in any order. */
typedef struct tvk_neighbours {
    int64_t *starts;
    int32_t *rows;
} tvk_neighbours;

/* Advances each row's cursor past its neighbours, and writes them there unless `rows` is NULL. */
typedef struct tvk_list_neighbours_args {
    tvk_ilu_block block;
    int64_t *cursors;
    int32_t *rows;
} tvk_list_neighbours_args;

TVK_FORMULA void tvk_list_neighbours(const tvk_list_neighbours_args *args, int64_t row)
{
    const tvk_csr *a = &args->block.a;
    const int64_t first = a->starts[row], end = tvk_coupled_end(&args->block, row);
    int64_t count = 0;
    for (int64_t entry = first; entry < end; ++entry)
        count += tvk_couples(&args->block, row, a->columns[entry]);
    int64_t place = tvk_count(&args->cursors[row], count);
    for (int64_t entry = first; entry < end; ++entry) {
        const int32_t other = a->columns[entry];
        if (!tvk_couples(&args->block, row, other))
            continue;
        if (args->rows)
            args->rows[place++] = other;
        if (tvk_find_entry(a, other, row) >= 0)
            continue;
        const int64_t others_place = tvk_count(&args->cursors[other], 1);
        if (args->rows)
            args->rows[others_place] = (int32_t)row;
    }
}

/* A row's parent is the last neighbour before it. A root has none, and is its own ancestor. */
typedef struct tvk_ancestor {
    int32_t row, distance;
} tvk_ancestor;

typedef struct tvk_find_parent_args {
    tvk_neighbours neighbours;
    tvk_ancestor *ancestors;
} tvk_find_parent_args;

TVK_FORMULA void tvk_find_parent(const tvk_find_parent_args *args, int64_t row)
{
    int64_t parent = -1;
    for (int64_t k = args->neighbours.starts[row]; k < args->neighbours.starts[row + 1]; ++k)
        if (args->neighbours.rows[k] < row)
            parent = tvk_max(parent, args->neighbours.rows[k]);
    const tvk_ancestor ancestor = {(int32_t)(parent < 0 ? row : parent), parent >= 0};
    args->ancestors[row] = ancestor;
}

/* One round of pointer jumping, which doubles the distances until they reach the roots. */
typedef struct tvk_jump_to_ancestor_args {
    const tvk_ancestor *ancestors;
    tvk_ancestor *next;
    int64_t round, *latest_busy_round;
} tvk_jump_to_ancestor_args;

TVK_FORMULA void tvk_jump_to_ancestor(const tvk_jump_to_ancestor_args *args, int64_t row)
{
    const tvk_ancestor own = args->ancestors[row], further = args->ancestors[own.row];
    const tvk_ancestor joined = {further.row, own.distance + further.distance};
    args->next[row] = joined;
    if (further.distance > 0)
        tvk_raise(args->latest_busy_round, args->round);
}

/* Finds the most that the depths of two neighbours in one tree differ. */
typedef struct tvk_measure_depth_gap_args {
    tvk_neighbours neighbours;
    const tvk_ancestor *roots;
    int64_t *widest;
} tvk_measure_depth_gap_args;

TVK_FORMULA void tvk_measure_depth_gap(const tvk_measure_depth_gap_args *args, int64_t row)
{
    const tvk_ancestor own = args->roots[row];
    int64_t widest = 0;
    for (int64_t k = args->neighbours.starts[row]; k < args->neighbours.starts[row + 1]; ++k) {
        const tvk_ancestor other = args->roots[args->neighbours.rows[k]];
        if (other.row == own.row)
            widest = tvk_max(widest, own.distance - other.distance);
    }
    tvk_raise(args->widest, widest);
}

/* A row's colour is its depth modulo `period`, unless a neighbour before it would have the same. */
typedef struct tvk_colour_by_depth_args {
    tvk_neighbours neighbours;
    const tvk_ancestor *roots;
    int32_t period;
    int32_t *colours;
} tvk_colour_by_depth_args;

TVK_FORMULA void tvk_colour_by_depth(const tvk_colour_by_depth_args *args, int64_t row)
{
    const int32_t colour = args->roots[row].distance % args->period;
    bool clashes = false;
    for (int64_t k = args->neighbours.starts[row]; k < args->neighbours.starts[row + 1]; ++k) {
        const int32_t other = args->neighbours.rows[k];
        clashes = clashes || (other < row && args->roots[other].distance % args->period == colour);
    }
    args->colours[row] = clashes ? (int32_t)TVK_NO_COLOUR : colour;
}

typedef struct tvk_colour_counters {
    int64_t latest_busy_round, colours;
} tvk_colour_counters;

/* One round of Jones and Plassmann's method. A row without a colour takes the lowest that no
 * neighbour has, unless one with a higher precedence has none yet either. */
typedef struct tvk_colour_greedily_args {
    tvk_neighbours neighbours;
    const int32_t *colours;
    int32_t *next;
    int64_t round;
    tvk_colour_counters *counters;
} tvk_colour_greedily_args;

/* No two rows have the same. */
TVK_FORMULA int64_t tvk_precedence(int64_t row)
{
    return (int64_t)tvk_priority(row) << 32 | row;
}

TVK_FORMULA int32_t tvk_lowest_free_colour(const tvk_colour_greedily_args *args, int64_t row)
{
    const int64_t first = args->neighbours.starts[row], end = args->neighbours.starts[row + 1];
    for (int32_t lowest = 0;; lowest += TVK_TEAM_LANES) {
        uint32_t taken = 0;
        for (int64_t k = first; k < end; ++k) {
            const int32_t other = args->neighbours.rows[k], colour = args->colours[other];
            if (colour == TVK_NO_COLOUR && tvk_precedence(other) > tvk_precedence(row))
                return TVK_NO_COLOUR;
            if (colour >= lowest && colour < lowest + TVK_TEAM_LANES)
                taken |= UINT32_C(1) << (colour - lowest);
        }
        if (taken != UINT32_MAX)
            return lowest + tvk_first_lane(~taken);
    }
}

TVK_FORMULA void tvk_colour_greedily(const tvk_colour_greedily_args *args, int64_t row)
{
    int32_t colour = args->colours[row];
    if (colour == TVK_NO_COLOUR)
        colour = tvk_lowest_free_colour(args, row);
    args->next[row] = colour;
    if (colour == TVK_NO_COLOUR)
        tvk_raise(&args->counters->latest_busy_round, args->round);
    else
        tvk_raise(&args->counters->colours, colour + 1);
}

/* Moves the rows whose diagonal is zero to a second set of `count` colours. */
typedef struct tvk_postpone_zero_diagonal_args {
    tvk_csr a;
    int parts;
    int32_t count;
    int32_t *colours;
} tvk_postpone_zero_diagonal_args;

TVK_FORMULA void tvk_postpone_zero_diagonal(const tvk_postpone_zero_diagonal_args *args,
                                            int64_t row)
{
    const int64_t entry = tvk_find_entry(&args->a, row, row);
    tvk_cdouble diagonal = {0, 0};
    if (entry >= 0)
        diagonal =
            tvk_load_parts(tvk_has_single_parts(args->a.type), args->parts, args->a.values, entry);
    if (diagonal.re == 0 && diagonal.im == 0)
        args->colours[row] += args->count;
}

/* The items are the colours, and one more for the end. */
typedef struct tvk_start_colour_args {
    int64_t rows;
    const int32_t *sorted_colours;
    int64_t *starts;
} tvk_start_colour_args;

TVK_FORMULA void tvk_start_colour(const tvk_start_colour_args *args, int64_t colour)
{
    args->starts[colour] = tvk_first_at_least(args->sorted_colours, 0, args->rows, colour);
}

/* The items are the places of the rows, which have been sorted by colour. */
typedef struct tvk_position_row_args {
    const uint32_t *sorted_rows;
    const int32_t *sorted_colours;
    const int64_t *gaps; /* the unused positions before each colour */
    int32_t *positions;
} tvk_position_row_args;

TVK_FORMULA void tvk_position_row(const tvk_position_row_args *args, int64_t k)
{
    args->positions[args->sorted_rows[k]] = (int32_t)(k + args->gaps[args->sorted_colours[k]]);
}

#endif
