/* All bodies of set-up code. Both back ends compile each, so a new one is a function in this folder
 * and a line here. X(name, items, types) stands for a struct tvk_name_args, and a function that is
 * called for all items, in any order and at the same time:
 *
 *   ITEM    tvk_name(const tvk_name_args *args, int64_t item)
 *   ENTRY   tvk_name(args, int64_t row, int64_t entry), evenly spread however long the rows are
 *   TEAM    tvk_name(args, int64_t item), by all the lanes of a team (team.h)
 *
 * With EACH_TYPE in place of ANY_TYPE, it is TYPED_BODY(tvk_name) in a template (each_type.h).
 * DOUBLE_TYPES is the same for double and double complex alone. */
#ifndef SPGPU_FORMULAS_SETUP_BODIES_H
#define SPGPU_FORMULAS_SETUP_BODIES_H

#include "spgpu/formulas/ilu/colours.h"
#include "spgpu/formulas/ilu/factors.h"
#include "spgpu/formulas/multigrid/aggregates.h"
#include "spgpu/formulas/multigrid/format.h"
#include "spgpu/formulas/multigrid/modes.h"
#include "spgpu/formulas/setup/gather.h"
#include "spgpu/formulas/setup/import.h"
#include "spgpu/formulas/setup/renumber.h"
#include "spgpu/formulas/setup/stored.h"
#include "spgpu/formulas/setup/triplets.h"

// clang-format off
#define TVK_BODIES(X) \
    /* gather.h */ \
    X(set_integers, ITEM, ANY_TYPE) \
    X(copy_integers, ITEM, ANY_TYPE) \
    X(mark_new_keys, ITEM, ANY_TYPE) \
    X(list_groups, ITEM, ANY_TYPE) \
    X(count_composed, ITEM, ANY_TYPE) \
    X(compose, ITEM, ANY_TYPE) \
    X(find_long_sum, ITEM, ANY_TYPE) \
    X(pick_terms, TEAM, EACH_TYPE) \
    X(sum_short_terms, TEAM, EACH_TYPE) \
    X(sum_terms, TEAM, EACH_TYPE) \
    /* import.h */ \
    X(read_row_starts, ITEM, ANY_TYPE) \
    X(read_columns, ENTRY, ANY_TYPE) \
    X(find_row, ITEM, ANY_TYPE) \
    X(list_ghosts, ITEM, ANY_TYPE) \
    X(count_lower_ghosts, ITEM, ANY_TYPE) \
    X(number_ghosts, ITEM, ANY_TYPE) \
    X(key_entries, ENTRY, ANY_TYPE) \
    X(take_sorted_entries, ITEM, ANY_TYPE) \
    X(mark_new_columns, ENTRY, ANY_TYPE) \
    X(merge_repeats, ITEM, ANY_TYPE) \
    /* plan.h */ \
    X(tally_group, ITEM, ANY_TYPE) \
    X(tally_window, ITEM, ANY_TYPE) \
    X(plan_group, ITEM, ANY_TYPE) \
    X(key_row, ITEM, ANY_TYPE) \
    X(list_row, ITEM, ANY_TYPE) \
    /* slices.h */ \
    X(measure_slice, TEAM, ANY_TYPE) \
    X(key_slice, ITEM, ANY_TYPE) \
    X(size_slice, ITEM, ANY_TYPE) \
    X(fill_slice, TEAM, EACH_TYPE) \
    /* panels.h */ \
    X(count_slice_entries, ITEM, ANY_TYPE) \
    X(list_slice, TEAM, ANY_TYPE) \
    X(deal_panel, TEAM, ANY_TYPE) \
    X(place_label, ENTRY, ANY_TYPE) \
    X(fill_panel, TEAM, EACH_TYPE) \
    /* stored.h */ \
    X(trace_pieces, TEAM, ANY_TYPE) \
    X(count_stored, TEAM, ANY_TYPE) \
    X(unpack_stored, TEAM, EACH_TYPE) \
    X(match_given, TEAM, ANY_TYPE) \
    X(edit_stored, TEAM, EACH_TYPE) \
    X(combine_values, ITEM, EACH_TYPE) \
    /* edit.h */ \
    X(report_unflagged, ITEM, EACH_TYPE) \
    /* pattern.h */ \
    X(compare_lengths, ITEM, ANY_TYPE) \
    X(compare_columns, ENTRY, ANY_TYPE) \
    X(write_indices, ITEM, ANY_TYPE) \
    /* renumber.h */ \
    X(find_local_rows, ITEM, ANY_TYPE) \
    X(renumber, ITEM, ANY_TYPE) \
    /* triplets.h */ \
    X(check_triplets, ITEM, ANY_TYPE) \
    X(list_foreign, ITEM, ANY_TYPE) \
    X(key_terms, ITEM, ANY_TYPE) \
    X(start_rows, ITEM, ANY_TYPE) \
    X(pick_columns, ITEM, ANY_TYPE) \
    /* ilu/colours.h */ \
    X(list_neighbours, ITEM, ANY_TYPE) \
    X(find_parent, ITEM, ANY_TYPE) \
    X(jump_to_ancestor, ITEM, ANY_TYPE) \
    X(measure_depth_gap, ITEM, ANY_TYPE) \
    X(colour_by_depth, ITEM, ANY_TYPE) \
    X(colour_greedily, ITEM, ANY_TYPE) \
    X(postpone_zero_diagonal, ITEM, ANY_TYPE) \
    X(start_colour, ITEM, ANY_TYPE) \
    X(position_row, ITEM, ANY_TYPE) \
    /* ilu/factors.h */ \
    X(size_ordered_row, ITEM, DOUBLE_TYPES) \
    X(order_entry, ENTRY, DOUBLE_TYPES) \
    X(measure_pivot, ITEM, DOUBLE_TYPES) \
    X(factor_row, TEAM, DOUBLE_TYPES) \
    X(enter_sweeps, ITEM, EACH_TYPE) \
    /* multigrid/rows.h */ \
    X(widen_parts, ITEM, ANY_TYPE) \
    X(pick_items, ITEM, ANY_TYPE) \
    X(copy_rows, ITEM, ANY_TYPE) \
    X(count_outside, ITEM, ANY_TYPE) \
    X(list_outside, ITEM, ANY_TYPE) \
    X(number_columns, ITEM, ANY_TYPE) \
    X(key_by_column, ITEM, ANY_TYPE) \
    X(take_adjoint, ITEM, ANY_TYPE) \
    X(spread_row, ITEM, ANY_TYPE) \
    /* multigrid/strength.h */ \
    X(measure_rows, TEAM, DOUBLE_TYPES) \
    X(flag_long_row, ITEM, ANY_TYPE) \
    X(cut_long_row, ITEM, ANY_TYPE) \
    X(link_row, ITEM, DOUBLE_TYPES) \
    X(restrict_sizes, ITEM, DOUBLE_TYPES) \
    X(invert_norm, ITEM, DOUBLE_TYPES) \
    /* multigrid/aggregates.h */ \
    X(draw_key, ITEM, ANY_TYPE) \
    X(spread_key, ITEM, ANY_TYPE) \
    X(decide_root, ITEM, ANY_TYPE) \
    X(count_root, ITEM, ANY_TYPE) \
    X(number_root, ITEM, ANY_TYPE) \
    X(join_root, ITEM, ANY_TYPE) \
    X(join_neighbour, ITEM, DOUBLE_TYPES) \
    X(interpolate_row, ITEM, DOUBLE_TYPES) \
    /* multigrid/modes.h */ \
    X(write_modes, ITEM, DOUBLE_TYPES) \
    X(trace_row, TEAM, DOUBLE_TYPES) \
    X(sum_gram, ITEM, DOUBLE_TYPES) \
    X(factor_modes, ITEM, DOUBLE_TYPES) \
    X(weigh_modes, ITEM, DOUBLE_TYPES) \
    /* multigrid/format.h */ \
    X(size_level_slice, TEAM, ANY_TYPE) \
    X(fill_level_slice, TEAM, DOUBLE_TYPES) \
    /* the end of the list */
// clang-format on

#define TVK_BODY_NUMBER(name, items, types) TVK_BODY_##name,
typedef enum tvk_body { TVK_BODIES(TVK_BODY_NUMBER) TVK_BODY_COUNT } tvk_body;

/* For the back ends: Y(name, function, items) for each function that a line stands for; and its
 * functions, with a suffix, for the floating types in the order of tv_type. */
#define TVK_FUNCTIONS_ANY_TYPE(Y, name, items) Y(name, tvk_##name, items)
#define TVK_FUNCTIONS_EACH_TYPE(Y, name, items)                                                    \
    Y(name, tvk_##name##_float, items)                                                             \
    Y(name, tvk_##name##_double, items)                                                            \
    Y(name, tvk_##name##_cfloat, items)                                                            \
    Y(name, tvk_##name##_cdouble, items)
#define TVK_FUNCTIONS_DOUBLE_TYPES(Y, name, items)                                                 \
    Y(name, tvk_##name##_double, items) Y(name, tvk_##name##_cdouble, items)
#define TVK_BY_TYPE_DOUBLE_TYPES(name, suffix)                                                     \
    tvk_##name##_double##suffix, tvk_##name##_double##suffix, tvk_##name##_cdouble##suffix,        \
        tvk_##name##_cdouble##suffix
#define TVK_BY_TYPE_ANY_TYPE(name, suffix)                                                         \
    tvk_##name##suffix, tvk_##name##suffix, tvk_##name##suffix, tvk_##name##suffix
#define TVK_BY_TYPE_EACH_TYPE(name, suffix)                                                        \
    tvk_##name##_float##suffix, tvk_##name##_double##suffix, tvk_##name##_cfloat##suffix,          \
        tvk_##name##_cdouble##suffix

#endif
