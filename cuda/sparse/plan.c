/* Decides which rows share a slice. The bodies are in spgpu/formulas/setup/plan.h. */
#include "cuda/sparse/sliced.h"

static void fetch_totals(tvi_setup *setup, tvk_planning *planning)
{
    if (tvi_setup_failed(setup))
        return;
    const int64_t *places[TVK_TALLIES];
    for (int tally = 0; tally < TVK_TALLIES; ++tally)
        places[tally] = planning->tallies + (tally + 1) * planning->groups;
    int64_t totals[TVK_TALLIES];
    tvi_fetch(setup, TVK_TALLIES, places, totals);
    for (int tally = TVK_TALLIES - 1; tally > 0; --tally)
        totals[tally] -= totals[tally - 1];
    planning->plan = (tvk_plan){.slice_count = totals[TVK_TALLY_SLICES] + totals[TVK_TALLY_LISTED] +
                                               totals[TVK_TALLY_JOINS],
                                .listed_rows = totals[TVK_TALLY_LISTED] * TVK_SLICE_LANES,
                                .pieces = totals[TVK_TALLY_PIECES],
                                .joins = totals[TVK_TALLY_JOINS]};
}

static void list_rows(tvi_setup *setup, tvk_planning *planning, int64_t windows)
{
    const int64_t rows = planning->csr.rows;
    planning->plan.row_list = tvi_temporary(setup, planning->plan.listed_rows, sizeof(int32_t));
    planning->keys = tvi_temporary(setup, rows, sizeof *planning->keys);
    planning->sorted_rows = tvi_temporary(setup, rows, sizeof *planning->sorted_rows);
    TVI_FOR_EACH(setup, key_row, rows, *planning);
    tvi_sort(setup, rows, tvi_int32s(planning->keys), tvi_bits_below(windows) + TVK_LENGTH_BITS,
             planning->sorted_rows);
    TVI_FOR_EACH(setup, list_row, planning->groups * TVK_SLICE_LANES, *planning);
    tvi_release(setup, planning->sorted_rows);
    tvi_release(setup, planning->keys);
}

tvk_plan tvg_plan_slices(tvi_setup *setup, const tvk_csr *csr, row_order order)
{
    const int64_t groups = tvk_divide_up(csr->rows, TVK_SLICE_LANES);
    const int64_t windows = tvk_divide_up(csr->rows, TVK_WINDOW_ROWS);
    tvk_planning planning = {.csr = *csr, .groups = groups, .by_length = order == ROWS_BY_LENGTH};
    planning.tallies = tvi_temporary(setup, TVK_TALLIES * groups + 1, sizeof *planning.tallies);
    planning.listed_lanes = tvi_temporary(setup, groups, sizeof *planning.listed_lanes);
    TVI_FOR_EACH(setup, tally_group, groups, planning);
    TVI_FOR_EACH(setup, tally_window, windows, planning);
    tvi_scan(setup, planning.tallies, TVK_TALLIES * groups);
    fetch_totals(setup, &planning);

    planning.plan.slices =
        tvi_temporary(setup, planning.plan.slice_count, sizeof(tvk_planned_slice));
    TVI_FOR_EACH(setup, plan_group, groups, planning);
    if (planning.plan.listed_rows > 0)
        list_rows(setup, &planning, windows);
    tvi_release(setup, planning.listed_lanes);
    tvi_release(setup, planning.tallies);
    return planning.plan;
}

void tvg_release_plan(tvi_setup *setup, const tvk_plan *plan)
{
    tvi_release(setup, plan->slices);
    tvi_release(setup, plan->row_list);
}
