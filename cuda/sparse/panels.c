/* Cuts the slices into panels of equal work, and deals each panel's entries out to waves. The
 * bodies are in spgpu/formulas/setup/panels.h. */
#include <stdlib.h>

#include "cuda/sparse/sliced.h"

/* With fewer waves for each worker, starting and ending the panels costs more than they save. */
enum { LEAST_WAVES = 32 };

/* Panels are sorted in batches. One has at most half of them, which keeps the peak of memory low,
 * and at most 2^8, which keeps their entries below the sort's limit. */
enum { KEY_BITS = 32, MOST_PANEL_BITS = 8 };

/* The host's copy of the panels, which are few. */
typedef struct panel_list {
    int64_t count;
    tvk_panel *panels;
    int64_t *starts; /* of their entries */
} panel_list;

bool tvg_may_have_panels(const tvk_csr *csr, tvk_panel_limits limits)
{
    return csr->entries >= (int64_t)limits.workers * LEAST_WAVES * TVK_WAVE_LANES;
}

/* Gives each worker the same number of shares of the entries: as few as leave a sixteenth of the
 * room for sums spare. A share whose rows are short may still take more than one panel. */
static tv_status cut_into_panels(tv_type type, tvk_panel_limits limits, int64_t slices,
                                 const int64_t *slice_starts, panel_list *list)
{
    const int64_t most_slices = limits.sum_bytes / (TVK_SLICE_LANES * (int64_t)tv_type_size(type));
    const int64_t shares =
        limits.workers * tvk_divide_up(slices + slices / 16, limits.workers * most_slices);
    const int64_t share_entries = tvk_divide_up(slice_starts[slices], shares);
    const int64_t most_panels = shares + 1 + slices / most_slices;
    list->panels = tvi_allocate(most_panels, sizeof *list->panels);
    list->starts = tvi_allocate(most_panels + 1, sizeof *list->starts);
    if (!list->panels || !list->starts)
        return TV_ERROR_MEMORY;

    for (int64_t first = 0, end = 0; first < slices; first = end) {
        const int64_t share = slice_starts[first] / share_entries;
        const int64_t limit = tvk_min(first + most_slices, slices);
        while (end < limit && slice_starts[end] / share_entries == share)
            ++end;
        list->panels[list->count] =
            (tvk_panel){.first_slice = (int32_t)first, .slices = (int32_t)(end - first)};
        list->starts[++list->count] = slice_starts[end];
    }
    return TV_OK;
}

static void cut(tvi_setup *setup, tvk_panel_limits limits, tvk_pooling *pooling, panel_list *list)
{
    const int64_t slices = pooling->plan.slice_count - pooling->plan.joins;
    int64_t *slice_starts = tvi_temporary(setup, slices + 1, sizeof *slice_starts);
    TVI_FOR_EACH(setup, count_slice_entries, slices, .csr = pooling->csr, .plan = pooling->plan,
                 .slice_starts = slice_starts);
    tvi_scan(setup, slice_starts, slices);
    pooling->slice_starts = slice_starts;

    int64_t *on_host = tvi_allocate(slices + 1, sizeof *on_host);
    TVI_THEN(setup->status, on_host ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, slice_starts, (slices + 1) * (int64_t)sizeof *on_host, on_host);
    if (on_host)
        TVI_THEN(setup->status, cut_into_panels(pooling->csr.type, limits, slices, on_host, list));
    free(on_host);
    pooling->panel_count = list->count;
    pooling->panels = tvi_upload(setup, list->panels, list->count, sizeof *list->panels);
    pooling->panel_starts = tvi_upload(setup, list->starts, list->count + 1, sizeof *list->starts);
}

static void sort_by_column(tvi_setup *setup, const panel_list *list, tvk_pooling *pooling)
{
    const tvk_csr *csr = &pooling->csr;
    pooling->position_bits = tvi_bits_below((int64_t)csr->owned_columns + csr->ghosts);
    const int64_t wanted_bits = tvk_min(tvi_bits_below(list->count / 4), MOST_PANEL_BITS);
    pooling->panel_bits = (int)tvk_min(KEY_BITS - pooling->position_bits, wanted_bits);
    pooling->keys = tvi_temporary(setup, csr->entries, sizeof *pooling->keys);
    pooling->labels = tvi_temporary(setup, csr->entries, sizeof *pooling->labels);
    TVI_FOR_EACH(setup, list_slice, pooling->plan.slice_count - pooling->plan.joins, *pooling);
    tvi_release(setup, pooling->slice_starts);

    const int64_t batch = INT64_C(1) << pooling->panel_bits;
    for (int64_t first = 0; first < list->count && !tvi_setup_failed(setup); first += batch) {
        const int64_t panels = tvk_min(batch, list->count - first), start = list->starts[first];
        tvi_sort(setup, list->starts[first + panels] - start, tvi_int32s(pooling->keys + start),
                 tvi_bits_below(panels) + pooling->position_bits, pooling->labels + start);
    }
}

static void deal(tvi_setup *setup, const panel_list *list, tvk_pooling *pooling)
{
    const int64_t waves = tvk_wave_room_before(pooling->csr.entries, list->count);
    const int64_t sums = pooling->plan.slice_count * TVK_SLICE_LANES;
    pooling->waves = tvi_counters(setup, (size_t)waves * sizeof *pooling->waves);
    pooling->next_waves = tvi_counters(setup, (size_t)sums * sizeof *pooling->next_waves);
    TVI_FOR_EACH(setup, deal_panel, list->count, *pooling);
    tvi_release(setup, pooling->next_waves);
    tvi_release(setup, pooling->waves);
    tvi_download(setup, pooling->panels, list->count * (int64_t)sizeof *list->panels, list->panels);
    tvi_release(setup, pooling->panels);
}

/* Tells whether they pad little enough. A panel has at least as many waves as a lane has entries,
 * so small ones may pad much. */
static bool place_panels(const panel_list *list, dealt_panels *dealt)
{
    const int64_t entries = dealt->pooling.csr.entries;
    for (tvk_panel *panel = list->panels; panel < list->panels + list->count; ++panel) {
        panel->first_slot = (int32_t)dealt->slots;
        dealt->slots += (int64_t)panel->waves * TVK_WAVE_SLOTS;
        dealt->most_slices = (int32_t)tvk_max(dealt->most_slices, panel->slices);
        if (panel->waves < 0 || dealt->slots * TVK_SLICE_LANES > entries + entries / 8)
            return false;
    }
    return true;
}

static void release_lists(tvi_setup *setup, const tvk_pooling *pooling)
{
    tvi_release(setup, pooling->keys);
    tvi_release(setup, pooling->labels);
    tvi_release(setup, pooling->panel_starts);
}

dealt_panels tvg_deal_panels(tvi_setup *setup, const tvk_csr *csr, tvk_panel_limits limits)
{
    dealt_panels dealt = {.pooling = {.csr = *csr}};
    tvk_pooling *pooling = &dealt.pooling;
    pooling->plan = tvg_plan_slices(setup, csr, ROWS_IN_ORDER);
    panel_list list = {0};
    cut(setup, limits, pooling, &list);
    sort_by_column(setup, &list, pooling);
    deal(setup, &list, pooling);
    if (!tvi_setup_failed(setup) && place_panels(&list, &dealt)) {
        pooling->panels = tvi_upload(setup, list.panels, list.count, sizeof *list.panels);
    } else {
        release_lists(setup, pooling);
        tvg_release_plan(setup, &pooling->plan);
        dealt = (dealt_panels){0};
    }
    free(list.panels);
    free(list.starts);
    return dealt;
}

void tvg_place_in_panels(tvi_setup *setup, const dealt_panels *dealt, void *offsets)
{
    tvk_pooling pooling = dealt->pooling;
    pooling.out.offsets = offsets;
    TVI_FOR_EACH(setup, set_integers, dealt->slots * TVK_SLICE_LANES, .list = tvi_int32s(offsets),
                 .first = (int32_t)TVK_NOWHERE);
    TVI_RUN_BODY(
        setup, place_label,
        (.end = pooling.csr.entries, .starts = pooling.panel_starts, .rows = pooling.panel_count),
        pooling);
    release_lists(setup, &pooling);
}

void tvg_fill_panels(tvi_setup *setup, const dealt_panels *dealt, tvk_sliced_arrays out)
{
    tvk_pooling pooling = dealt->pooling;
    pooling.out = out;
    TVI_FOR_EACH_TYPED(setup, fill_panel, pooling.csr.type, pooling.panel_count * TVK_PANEL_PARTS,
                       pooling);
}
