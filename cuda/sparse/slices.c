/* Builds the sliced format from a CSR on the device: it plans the slices, measures them, gives them
 * their places and fills them. The bodies are in spgpu/formulas/setup/slices.h. */
#include "cuda/sparse/sliced.h"

/* A plan whose slices have been measured. */
typedef struct measured_plan {
    tvk_plan plan;
    tvk_placement placement;
    tvk_slice_findings found;
    int64_t slots, offset_units; /* without those of panels */
    int64_t joined_slots;
} measured_plan;

static void add_up_sizes(tvi_setup *setup, const measured_plan *measured)
{
    const int64_t count = measured->plan.slice_count;
    TVI_FOR_EACH(setup, size_slice, count, .plan = measured->plan,
                 .placement = measured->placement);
    tvi_scan(setup, measured->placement.sizes, 2 * count);
}

/* Measures the slices from `first` on, and places all in the order of the plan. Waits. */
static measured_plan measure(tvi_setup *setup, const tvk_csr *csr, tvk_plan plan, int64_t first,
                             bool counts_lone_entries)
{
    const int64_t count = plan.slice_count;
    measured_plan measured = {.plan = plan};
    tvk_slice_findings *findings = tvi_counters(setup, sizeof *findings);
    TVI_RUN_BODY(setup, measure_slice, (.first = first, .end = count), .csr = *csr, .plan = plan,
                 .value_bytes = (int)tv_type_size(csr->type),
                 .counts_lone_entries = counts_lone_entries, .findings = findings);
    int64_t *sizes = tvi_temporary(setup, 2 * count + 1, sizeof *sizes);
    measured.placement.sizes = sizes;
    add_up_sizes(setup, &measured);
    if (tvi_setup_failed(setup))
        return measured;

    enum { BOUNDARY, SCATTERED, LONE, BEFORE_JOINS, ALL_SLOTS, ALL_SIZES, FETCHED };
    const int64_t *const places[FETCHED] = {[BOUNDARY] = &findings->boundary_slices,
                                            [SCATTERED] = &findings->scattered_slots,
                                            [LONE] = &findings->lone_entries,
                                            [BEFORE_JOINS] = &sizes[count - plan.joins],
                                            [ALL_SLOTS] = &sizes[count],
                                            [ALL_SIZES] = &sizes[2 * count]};
    int64_t found[FETCHED];
    tvi_fetch(setup, FETCHED, places, found);
    tvi_release(setup, findings);
    measured.found = (tvk_slice_findings){.boundary_slices = found[BOUNDARY],
                                          .scattered_slots = found[SCATTERED],
                                          .lone_entries = found[LONE]};
    measured.slots = found[ALL_SLOTS];
    measured.offset_units = found[ALL_SIZES] - found[ALL_SLOTS];
    measured.joined_slots = found[ALL_SLOTS] - found[BEFORE_JOINS];
    return measured;
}

static void release_measured(tvi_setup *setup, const measured_plan *measured)
{
    tvg_release_plan(setup, &measured->plan);
    tvi_release(setup, measured->placement.order);
    tvi_release(setup, measured->placement.sizes);
}

/* Places the slices again, stage by stage. */
static void reorder(tvi_setup *setup, measured_plan *measured, bool widest_first)
{
    const int64_t count = measured->plan.slice_count;
    uint32_t *keys = tvi_temporary(setup, count, sizeof *keys);
    uint32_t *order = tvi_temporary(setup, count, sizeof *order);
    TVI_FOR_EACH(setup, key_slice, count, .plan = measured->plan, .widest_first = widest_first,
                 .keys = keys, .order = order);
    const int bits = TVK_STAGE_BITS + (widest_first ? TVK_WIDTH_BITS + TVK_KIND_BITS : 0);
    tvi_sort(setup, count, tvi_int32s(keys), bits, order);
    tvi_release(setup, keys);
    measured->placement.order = order;
    add_up_sizes(setup, measured);
}

/* Replaces the plan by that of the panels. They all wait for the ghosts, if there are any. */
static void adopt_panels(tvi_setup *setup, const tvk_csr *csr, const dealt_panels *dealt,
                         measured_plan *measured)
{
    const tvk_plan plan = dealt->pooling.plan;
    const int64_t pooled_slices = plan.slice_count - plan.joins;
    release_measured(setup, measured);
    *measured = measure(setup, csr, plan, pooled_slices, false);
    measured->placement.panel_slots = dealt->slots;
    measured->found.boundary_slices = csr->ghosts > 0 ? pooled_slices : 0;
}

static tv_status describe(const char *call, const measured_plan *measured,
                          const dealt_panels *dealt, tv_sparse *a)
{
    const tvk_plan *plan = &measured->plan;
    const int64_t panel_slots = measured->placement.panel_slots;
    const int64_t slots = panel_slots + measured->slots;
    if (slots > INT32_MAX)
        return TVI_REFUSE("%s: %" PRId64 " entries with padding are more than one device can take, "
                          "2^36",
                          call, slots * TVK_SLICE_LANES);
    a->places = (slots - measured->joined_slots) * TVK_SLICE_LANES;
    a->pieces = plan->pieces;
    a->most_panel_slices = dealt->most_slices;
    a->stage_starts[STAGES] = plan->slice_count;
    a->stage_starts[STAGE_JOINS] = plan->slice_count - plan->joins;
    a->stage_starts[STAGE_BOUNDARY] =
        a->stage_starts[STAGE_JOINS] - measured->found.boundary_slices;
    a->bytes[SLICES] = plan->slice_count * (int64_t)sizeof(tvk_slice);
    a->bytes[SLOTS] = slots * (int64_t)sizeof(tvk_slot);
    a->bytes[OFFSETS] = (2 * panel_slots + measured->offset_units) * TVK_OFFSET_UNIT;
    a->bytes[VALUES] = slots * TVK_SLICE_LANES * (int64_t)tv_type_size(a->type);
    a->bytes[ROW_LIST] = plan->listed_rows * (int64_t)sizeof *plan->row_list;
    a->bytes[PANELS] = dealt->pooling.panel_count * (int64_t)sizeof(tvk_panel);
    return TV_OK;
}

static void *allocate_array(tvi_setup *setup, const tv_sparse *a, sparse_array array)
{
    return a->bytes[array] > 0 ? tvi_temporary(setup, a->bytes[array], 1) : NULL;
}

static void fill(tvi_setup *setup, const tvk_csr *csr, const measured_plan *measured,
                 const dealt_panels *dealt, tv_sparse *a)
{
    tvk_sliced_arrays out = {.offsets = allocate_array(setup, a, OFFSETS)};
    if (dealt->pooling.panel_count > 0)
        tvg_place_in_panels(setup, dealt, out.offsets);
    out.slices = allocate_array(setup, a, SLICES);
    out.slots = allocate_array(setup, a, SLOTS);
    out.values = allocate_array(setup, a, VALUES);
    TVI_FOR_EACH_TYPED(setup, fill_slice, csr->type, measured->plan.slice_count, .csr = *csr,
                       .plan = measured->plan, .placement = measured->placement, .out = out);
    tvg_fill_panels(setup, dealt, out);

    a->arrays[SLICES] = tvi_keep(setup, out.slices);
    a->arrays[SLOTS] = tvi_keep(setup, out.slots);
    a->arrays[OFFSETS] = tvi_keep(setup, out.offsets);
    a->arrays[VALUES] = tvi_keep(setup, out.values);
    a->arrays[ROW_LIST] = tvi_keep(setup, measured->plan.row_list);
    a->arrays[PANELS] = tvi_keep(setup, dealt->pooling.panels);
}

void tvg_build_slices(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a)
{
    tvk_panel_limits limits = {0};
    TVI_THEN(setup->status, a->context->backend->sparse->panel_limits(a->context->device, &limits));
    measured_plan measured = {0};
    if (csr->rows > 0)
        measured = measure(setup, csr, tvg_plan_slices(setup, csr, ROWS_BY_LENGTH), 0,
                           tvg_may_have_panels(csr, limits));

    /* Panels pay if most entries would otherwise fetch a cache line of x each. */
    dealt_panels dealt = {0};
    if (3 * measured.found.lone_entries > 2 * csr->entries)
        dealt = tvg_deal_panels(setup, csr, limits);
    const bool has_panels = dealt.pooling.panel_count > 0;
    a->scattered = has_panels || 2 * measured.found.scattered_slots > measured.slots;

    /* With no locality to keep, the order may as well leave the lightest work for the end. */
    if (has_panels)
        adopt_panels(setup, csr, &dealt, &measured);
    else if (a->scattered || measured.found.boundary_slices > 0)
        reorder(setup, &measured, a->scattered);
    TVI_THEN(setup->status, describe(setup->call, &measured, &dealt, a));
    fill(setup, csr, &measured, &dealt, a);
    release_measured(setup, &measured);
}
