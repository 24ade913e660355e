/* The bodies that pool slices in panels: they list each panel's entries for a sort by column, deal
 * them out to waves, and fill the waves' slots. */
#ifndef SPGPU_FORMULAS_SETUP_PANELS_H
#define SPGPU_FORMULAS_SETUP_PANELS_H

#include "spgpu/formulas/setup/slices.h"

/* An entry's label holds its sum above its number among that sum's entries. */
enum { TVK_ORDINAL_BITS = 8 };

/* Where the order of its slots does not matter, this many teams share a panel. */
enum { TVK_PANEL_PARTS = 64 };

/* The first slot of one of a panel's parts, which may be the part after the last. */
TVK_FORMULA int64_t tvk_first_slot_of_part(tvk_panel panel, int64_t part, int64_t parts)
{
    return panel.first_slot + (int64_t)panel.waves * TVK_WAVE_SLOTS * part / parts;
}

typedef struct tvk_count_slice_entries_args {
    tvk_csr csr;
    tvk_plan plan;
    int64_t *slice_starts;
} tvk_count_slice_entries_args;

TVK_FORMULA void tvk_count_slice_entries(const tvk_count_slice_entries_args *args, int64_t item)
{
    const tvk_planned_slice planned = args->plan.slices[item];
    int64_t count = 0;
    for (int lane = 0; lane < TVK_SLICE_LANES; ++lane)
        count += tvk_entries_of_lane(&args->csr, &args->plan, &planned, lane).count;
    args->slice_starts[item + 1] = count;
}

/* How far a wave has been filled. */
typedef struct tvk_wave {
    int32_t filled; /* places that are taken or passed over */
    uint32_t base;  /* the position of the slot that is being filled */
} tvk_wave;

typedef struct tvk_pooling {
    tvk_csr csr;
    tvk_plan plan;
    tvk_panel *panels;
    int64_t panel_count;
    const int64_t *slice_starts, *panel_starts; /* where the entries of each start in the lists */
    /* A key holds the lowest bits of the panel's number above the position. Dealing replaces it by
     * the entry's place in its panel. */
    int position_bits, panel_bits;
    uint32_t *keys, *labels;
    tvk_wave *waves;
    uint32_t *next_waves; /* for each sum, the first that it may appear in */
    tvk_sliced_arrays out;
} tvk_pooling;

typedef struct tvk_pooling_args {
    tvk_pooling pooling;
} tvk_list_slice_args, tvk_deal_panel_args, tvk_place_label_args, tvk_fill_panel_args;

TVK_FORMULA void tvk_list_slice(const tvk_list_slice_args *args, int64_t item)
{
    const tvk_pooling *p = &args->pooling;
    int64_t next = p->slice_starts[item];
    /* Of panels that start at the same entry, only the last can have any. */
    const int64_t panel = tvk_last_at_most(p->panel_starts, 0, p->panel_count - 1, next);
    const uint32_t panel_key = (uint32_t)(panel % (1 << p->panel_bits)) << p->position_bits;
    const uint32_t first_sum = (uint32_t)(item - p->panels[panel].first_slice) * TVK_SLICE_LANES;
    tvk_cursor cursor;
    tvk_start_cursor(&cursor, &p->csr, &p->plan, &p->plan.slices[item]);
    uint32_t ordinal = 0;
    for (uint32_t lanes = tvk_busy_lanes(&cursor); lanes; lanes = tvk_busy_lanes(&cursor)) {
        TVK_EACH_LANE(k) {
            if (!tvk_has_lane(lanes, tvk_lane(k)))
                continue;
            const int64_t to = next + tvk_lane_count(tvk_lanes_before(lanes, tvk_lane(k)));
            p->keys[to] = panel_key | cursor.position[k];
            p->labels[to] = (first_sum + (uint32_t)tvk_lane(k)) << TVK_ORDINAL_BITS | ordinal;
        }
        next += tvk_lane_count(lanes);
        ++ordinal;
        tvk_advance(&cursor, lanes);
    }
}

/* Where a panel's waves start in `waves`. Each panel has room for twice what it should need. */
TVK_FORMULA int64_t tvk_wave_room_before(int64_t entries, int64_t panels)
{
    return 2 * (entries / TVK_WAVE_LANES + panels * TVK_SHORT_ROW);
}

/* The next entries of a panel's sorted list, one for each lane. */
typedef struct tvk_dealt_entries {
    uint32_t position[TVK_HELD_LANES], sum[TVK_HELD_LANES];
    uint32_t same_sum[TVK_HELD_LANES]; /* the earlier lanes that have it too */
    uint32_t wave[TVK_HELD_LANES];     /* the next to try, or TVK_NOWHERE once it has a place */
    uint32_t place[TVK_HELD_LANES];    /* in the wave that took it */
} tvk_dealt_entries;

/* Gives the wave's next places to as many of the lanes as fit, in order, and tells which did. A
 * column beyond its slot's reach starts another slot. */
TVK_FORMULA uint32_t tvk_take_places(tvk_wave *wave, tvk_dealt_entries *entries, uint32_t lanes)
{
    uint32_t waiting = lanes;
    while (waiting) {
        const uint32_t lowest = tvk_team_read(entries->position, tvk_first_lane(waiting));
        if (lowest - wave->base > UINT16_MAX)
            wave->filled = (int32_t)tvk_divide_up(wave->filled, TVK_SLICE_LANES) * TVK_SLICE_LANES;
        if (wave->filled == TVK_WAVE_LANES)
            break;
        if (wave->filled % TVK_SLICE_LANES == 0)
            wave->base = lowest;
        const int room = TVK_SLICE_LANES - wave->filled % TVK_SLICE_LANES;
        uint32_t fits[TVK_HELD_LANES];
        TVK_EACH_LANE(k) {
            fits[k] = false;
            if (!tvk_has_lane(waiting, tvk_lane(k)))
                continue;
            const int rank = tvk_lane_count(tvk_lanes_before(waiting, tvk_lane(k)));
            fits[k] = rank < room && entries->position[k] - wave->base <= UINT16_MAX;
            entries->place[k] = (uint32_t)(wave->filled + rank);
        }
        const uint32_t taken = tvk_team_find(fits, true);
        wave->filled += tvk_lane_count(taken);
        waiting &= ~taken;
    }
    return lanes & ~waiting;
}

/* A panel while its entries are being dealt. */
typedef struct tvk_dealing {
    tvk_wave *waves;
    uint32_t *next_waves;
    uint32_t room, first_open, used; /* these count waves */
} tvk_dealing;

/* Offers a wave to the lanes that try it next. Those that get no place move on to the one after. */
TVK_FORMULA void tvk_offer_wave(tvk_dealing *dealing, tvk_dealt_entries *entries, uint32_t number,
                                uint32_t *places)
{
    const uint32_t trying = tvk_team_find(entries->wave, number);
    uint32_t behind_own_sum[TVK_HELD_LANES];
    TVK_EACH_LANE(k)
        behind_own_sum[k] = entries->same_sum[k] & trying;
    tvk_wave wave = dealing->waves[number];
    const uint32_t taken =
        tvk_take_places(&wave, entries, trying & tvk_team_find(behind_own_sum, 0));

    tvk_team_barrier();
    if (tvk_team_leads())
        dealing->waves[number] = wave;
    TVK_EACH_LANE(k) {
        if (tvk_has_lane(taken, tvk_lane(k))) {
            places[tvk_lane(k)] = number * TVK_WAVE_LANES + entries->place[k];
            dealing->next_waves[entries->sum[k]] = number + 1;
            entries->wave[k] = TVK_NOWHERE;
        } else if (tvk_has_lane(trying, tvk_lane(k))) {
            entries->wave[k] = number + 1;
        }
    }
    tvk_team_barrier();
    if (taken && number >= dealing->used)
        dealing->used = number + 1;
    if (wave.filled == TVK_WAVE_LANES && number == dealing->first_open)
        ++dealing->first_open;
}

TVK_FORMULA void tvk_read_dealt_entries(const tvk_pooling *p, const tvk_dealing *dealing,
                                        int64_t first, int64_t end, tvk_dealt_entries *entries)
{
    TVK_EACH_LANE(k) {
        const int64_t listed = tvk_min(first + tvk_lane(k), end - 1);
        entries->position[k] = p->keys[listed] & ((UINT32_C(1) << p->position_bits) - 1);
        entries->sum[k] = p->labels[listed] >> TVK_ORDINAL_BITS;
        entries->place[k] = 0;
        entries->wave[k] =
            (uint32_t)tvk_max(dealing->next_waves[entries->sum[k]], dealing->first_open);
        if (first + tvk_lane(k) >= end)
            entries->wave[k] = TVK_NOWHERE;
    }
    tvk_team_match(entries->sum, entries->same_sum);
}

/* Each entry goes to the first wave that has room and comes after its sum's last. The lanes try the
 * waves in ascending order, so they get the places that one entry after the other would. The panel
 * gets the number of its waves, or -1 if they run out. */
TVK_FORMULA void tvk_deal_panel(const tvk_deal_panel_args *args, int64_t item)
{
    const tvk_pooling *p = &args->pooling;
    const int64_t start = p->panel_starts[item], end = p->panel_starts[item + 1];
    tvk_dealing dealing;
    dealing.waves = p->waves + tvk_wave_room_before(start, item);
    dealing.next_waves = p->next_waves + (int64_t)p->panels[item].first_slice * TVK_SLICE_LANES;
    dealing.room = (uint32_t)tvk_wave_room_before(end - start, 1);
    dealing.first_open = 0;
    dealing.used = 0;
    uint32_t wave = TVK_NOWHERE;
    for (int64_t first = start; first < end && wave == TVK_NOWHERE; first += TVK_TEAM_LANES) {
        tvk_dealt_entries entries;
        tvk_read_dealt_entries(p, &dealing, first, end, &entries);
        for (wave = tvk_team_min(entries.wave); wave < dealing.room;
             wave = tvk_team_min(entries.wave))
            tvk_offer_wave(&dealing, &entries, wave, p->keys + first);
    }
    if (tvk_team_leads())
        p->panels[item].waves = wave == TVK_NOWHERE ? (int32_t)dealing.used : -1;
}

/* Until the panel is filled, a place's offset holds its entry's label, or TVK_NOWHERE. */
TVK_FORMULA void tvk_place_label(const tvk_place_label_args *args, int64_t panel, int64_t listed)
{
    const tvk_pooling *p = &args->pooling;
    const int64_t place = (int64_t)p->panels[panel].first_slot * TVK_SLICE_LANES + p->keys[listed];
    ((uint32_t *)p->out.offsets)[place] = p->labels[listed];
}

/* Stores a slot of a panel with its offsets, and gives each lane's entry of the CSR, or -1. */
TVK_FORMULA void tvk_fill_pooled_slot(const tvk_pooling *p, tvk_panel panel, int64_t index,
                                      int64_t *entries)
{
    uint32_t *offsets = (uint32_t *)p->out.offsets + index * TVK_SLICE_LANES;
    uint32_t position[TVK_HELD_LANES], sum[TVK_HELD_LANES];
    TVK_EACH_LANE(k) {
        const uint32_t label = offsets[tvk_lane(k)];
        sum[k] = label >> TVK_ORDINAL_BITS;
        entries[k] = -1;
        position[k] = TVK_NOWHERE;
        if (label == TVK_NOWHERE)
            continue;
        const tvk_planned_slice *planned =
            &p->plan.slices[panel.first_slice + sum[k] / TVK_SLICE_LANES];
        const tvk_lane_entries of_sum =
            tvk_entries_of_lane(&p->csr, &p->plan, planned, (int)(sum[k] % TVK_SLICE_LANES));
        entries[k] = of_sum.first + (int64_t)(label % (1 << TVK_ORDINAL_BITS)) * of_sum.stride;
        position[k] = (uint32_t)(p->csr.columns[entries[k]] + p->csr.lower_ghosts);
    }
    const uint32_t lanes = ~tvk_team_find(position, TVK_NOWHERE), base = tvk_team_min(position);
    TVK_EACH_LANE(k)
        offsets[tvk_lane(k)] = entries[k] < 0 ? 0 : sum[k] << 16 | (position[k] - base);
    const tvk_slot slot = {lanes ? tvk_column_of_position(&p->csr, base) : 0, lanes};
    if (tvk_team_leads())
        p->out.slots[index] = slot;
}

#define TVK_TEMPLATE "spgpu/formulas/setup/panels_template.h"
#include "spgpu/formulas/each_type.h"

#endif
