/* Cuts the slices into panels of equal work, and deals each panel's entries out to waves. */
#include "cuda/sparse/encoder/panels.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 128 };

/* With fewer waves for each worker, starting and ending the panels costs more than they save. */
enum { LEAST_WAVES = 32 };

typedef struct pooled_entry {
    int64_t entry; /* in the CSR */
    int32_t column;
    uint16_t sum;
} pooled_entry;

typedef struct wave {
    int filled;   /* places that are taken or passed over */
    int32_t base; /* of the slot that is being filled */
} wave;

/* A panel's entries, and what it takes to deal them. */
typedef struct dealer {
    pooled_entry *entries, *spare;
    wave *waves;
    int32_t *next_waves; /* for each sum, the first that it may appear in */
    int64_t entry_count, wave_room;
} dealer;

static bool are_near(const source *from, int64_t a, int64_t b)
{
    return llabs(a - b) * (int64_t)from->value_bytes < CACHE_LINE_BYTES;
}

/* The entries that are near neither the one before in their lane, nor the one before in their slot.
 */
static int64_t count_lone_entries(const source *from, const planned_slice *planned)
{
    int64_t count = 0, before[LANES] = {0};
    for (cursor c = cursor_at_start(from, planned); c.lanes; advance(&c, c.lanes)) {
        int64_t beside = 0;
        for (uint32_t rest = c.lanes; rest; rest &= rest - 1) {
            const int lane = first_lane(rest);
            const int64_t column = c.column[lane];
            count += !are_near(from, column, before[lane]) && !are_near(from, column, beside);
            beside = before[lane] = column;
        }
    }
    return count;
}

/* Slices with narrow offsets are not counted, since the nearest cache may serve them. */
bool tvg_needs_panels(const source *from, tvk_panel_limits limits, const sparse_plan *plan)
{
    const int64_t entries = from->csr->starts[from->csr->rows];
    if (entries < (int64_t)limits.workers * LEAST_WAVES * TVK_WAVE_LANES)
        return false;
    int64_t lone = 0;
#pragma omp parallel for schedule(guided) reduction(+ : lone) if (from->in_parallel)
    for (int64_t k = 0; k < plan->slice_count; ++k)
        if (plan->slices[k].slice.offset_bytes == 4)
            lone += count_lone_entries(from, &plan->slices[k]);
    return 3 * lone > 2 * entries;
}

static int64_t count_entries(const source *from, const planned_slice *planned)
{
    if (tvk_lanes_share_row(planned->slice))
        return planned->end - planned->first;
    int64_t count = 0;
    for (int lane = 0; lane < LANES; ++lane) {
        const int32_t row = tvk_row_of_lane(&from->rows, planned->slice, lane);
        count += row < 0 ? 0 : tvk_row_length(from->csr, row);
    }
    return count;
}

/* Gives each worker the same number of shares of the entries: as few as leave a sixteenth of the
 * room for sums spare. A share whose rows are short may still take more than one panel. */
static tv_status cut_into_panels(const source *from, tvk_panel_limits limits, sparse_plan *plan)
{
    const int64_t slices = plan->slice_count - plan->joins;
    const int64_t most_slices = limits.sum_bytes / (LANES * (int64_t)from->value_bytes);
    const int64_t shares =
        limits.workers * tvk_divide_up(slices + slices / 16, limits.workers * most_slices);
    const int64_t share_entries = tvk_divide_up(from->csr->starts[from->csr->rows], shares);
    plan->panels = tvi_allocate(shares + 1 + slices / most_slices, sizeof *plan->panels);
    if (!plan->panels)
        return TV_ERROR_MEMORY;

    for (int64_t k = 0, entries = 0; k < slices;) {
        tvk_panel *panel = &plan->panels[plan->panel_count++];
        const int64_t share = entries / share_entries;
        panel->first_slice = (int32_t)k;
        for (; k < slices && entries / share_entries == share && panel->slices < most_slices; ++k) {
            entries += count_entries(from, &plan->slices[k]);
            ++panel->slices;
        }
    }
    return TV_OK;
}

static void list_entries(const source *from, const planned_slice *slices, int count,
                         pooled_entry *entries)
{
    for (int k = 0; k < count; ++k) {
        cursor c = cursor_at_start(from, &slices[k]);
        for (; c.lanes; advance(&c, c.lanes)) {
            for (uint32_t rest = c.lanes; rest; rest &= rest - 1) {
                const int lane = first_lane(rest);
                *entries++ = (pooled_entry){c.entry[lane], (int32_t)c.column[lane],
                                            (uint16_t)(k * LANES + lane)};
            }
        }
    }
}

static unsigned digit_of(const source *from, pooled_entry entry, int shift)
{
    return (uint32_t)(entry.column + from->lower_ghosts) >> shift & UINT8_MAX;
}

/* A radix sort, since qsort would take most of the set-up's time. */
static void sort_by_column(const source *from, dealer *d)
{
    const int64_t last_column = (int64_t)from->csr->owned_columns + from->csr->ghosts - 1;
    for (int shift = 0; last_column >> shift > 0; shift += 8) {
        int64_t places[UINT8_MAX + 2] = {0};
        for (int64_t k = 0; k < d->entry_count; ++k)
            ++places[digit_of(from, d->entries[k], shift) + 1];
        for (int digit = 0; digit < UINT8_MAX; ++digit)
            places[digit + 1] += places[digit];
        pooled_entry *sorted = d->spare;
        for (int64_t k = 0; k < d->entry_count; ++k)
            sorted[places[digit_of(from, d->entries[k], shift)]++] = d->entries[k];
        d->spare = d->entries;
        d->entries = sorted;
    }
}

/* Gives the wave's next place to an entry, or -1. A column beyond its slot's reach starts another.
 */
static int take_place(wave *w, int32_t column)
{
    if ((int64_t)column - w->base > UINT16_MAX)
        w->filled = (int)tvk_divide_up(w->filled, LANES) * LANES;
    if (w->filled == TVK_WAVE_LANES)
        return -1;
    if (w->filled % LANES == 0)
        w->base = column;
    return w->filled++;
}

static void store_entry(const source *from, pooled_entry entry, int32_t base, size_t place,
                        sparse_format *format)
{
    const size_t size = from->value_bytes;
    tvk_slot *slot = (tvk_slot *)format->arrays[SLOTS] + place / LANES;
    *slot = (tvk_slot){base, slot->lanes | UINT32_C(1) << place % LANES};
    ((uint32_t *)format->arrays[OFFSETS])[place] =
        (uint32_t)entry.sum << 16 | (uint32_t)(entry.column - base);
    memcpy((char *)format->arrays[VALUES] + place * size,
           (const char *)from->csr->values + (size_t)entry.entry * size, size);
}

/* Each entry goes to the first wave that has room and comes after its sum's last. Gives the number
 * of waves, or -1 if they run out. With no format it only counts. */
static int32_t deal_entries(const source *from, const dealer *d, int64_t first_slot,
                            sparse_format *format)
{
    int32_t first_open = 0, count = 0;
    for (int64_t k = 0; k < d->entry_count; ++k) {
        const pooled_entry entry = d->entries[k];
        int32_t w = d->next_waves[entry.sum] > first_open ? d->next_waves[entry.sum] : first_open;
        int place = -1;
        for (; w < d->wave_room && (place = take_place(&d->waves[w], entry.column)) < 0; ++w)
            first_open += w == first_open;
        if (place < 0)
            return -1;
        d->next_waves[entry.sum] = w + 1;
        count = w < count ? count : w + 1;
        if (format)
            store_entry(from, entry, d->waves[w].base,
                        (size_t)(first_slot * LANES + (int64_t)w * TVK_WAVE_LANES + place), format);
    }
    return count;
}

/* Sets the panel's waves. False if there is no memory. */
static bool deal_panel(const source *from, const sparse_plan *plan, tvk_panel *panel,
                       sparse_format *format)
{
    const planned_slice *slices = plan->slices + panel->first_slice;
    dealer d = {0};
    for (int k = 0; k < panel->slices; ++k)
        d.entry_count += count_entries(from, &slices[k]);
    d.wave_room = 2 * (d.entry_count / TVK_WAVE_LANES + TVK_SHORT_ROW);
    d.entries = tvi_allocate(d.entry_count, sizeof *d.entries);
    d.spare = tvi_allocate(d.entry_count, sizeof *d.spare);
    d.waves = tvi_allocate(d.wave_room, sizeof *d.waves);
    d.next_waves = tvi_allocate((int64_t)panel->slices * LANES, sizeof *d.next_waves);
    const bool has_memory = d.entries && d.spare && d.waves && d.next_waves;
    if (has_memory) {
        list_entries(from, slices, panel->slices, d.entries);
        sort_by_column(from, &d);
        panel->waves = deal_entries(from, &d, panel->first_slot, format);
    }
    free(d.entries);
    free(d.spare);
    free(d.waves);
    free(d.next_waves);
    return has_memory;
}

static tv_status deal_panels(const source *from, const sparse_plan *plan, sparse_format *format)
{
    bool has_memory = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : has_memory) if (from->in_parallel)
    for (int64_t k = 0; k < plan->panel_count; ++k)
        has_memory = has_memory && deal_panel(from, plan, &plan->panels[k], format);
    if (has_memory)
        return TV_OK;
    tvi_set_error("no host memory for sorting the entries of a sparse matrix");
    return TV_ERROR_MEMORY;
}

tv_status tvg_plan_panels(const source *from, tvk_panel_limits limits, sparse_plan *plan)
{
    TVI_TRY(cut_into_panels(from, limits, plan));
    TVI_TRY(deal_panels(from, plan, NULL));

    /* A panel has at least as many waves as a lane has entries, so small ones may pad much. */
    const int64_t entries = from->csr->starts[from->csr->rows];
    for (int64_t k = 0; k < plan->panel_count; ++k) {
        tvk_panel *panel = &plan->panels[k];
        panel->first_slot = (int32_t)plan->panel_slots;
        plan->panel_slots += (int64_t)panel->waves * TVK_WAVE_SLOTS;
        if (panel->waves < 0 || plan->panel_slots * LANES > entries + entries / 8)
            plan->panel_count = 0;
    }
    for (int64_t k = 0; from->csr->ghosts > 0 && k < plan->slice_count - plan->joins; ++k)
        plan->slices[k].stage = STAGE_BOUNDARY;
    return TV_OK;
}

tv_status tvg_fill_panels_on_host(const source *from, const sparse_plan *plan,
                                  sparse_format *format)
{
    return deal_panels(from, plan, format);
}
