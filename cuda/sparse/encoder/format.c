/* Deals each planned slice's entries out to slots, in the way that takes the fewest bytes. That
 * never changes a lane's entries or their order, and so not the bits of a product either. */
#include "cuda/sparse/encoder/format.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/sparse/encoder/panels.h"

/* Several columns of a stretch of x longer than this would not stay in the cache. */
enum { SCATTERED_SPAN = 1 << 18 };

/* The next entries of those lanes that are on the lowest diagonal. */
static tvk_slot next_diagonal(const cursor *c)
{
    int64_t lowest = INT64_MAX;
    uint32_t lanes = 0;
    for (uint32_t rest = c->lanes; rest; rest &= rest - 1) {
        const int lane = first_lane(rest);
        const int64_t diagonal = c->column[lane] - lane;
        if (diagonal <= lowest) {
            lanes = (diagonal == lowest ? lanes : 0) | UINT32_C(1) << lane;
            lowest = diagonal;
        }
    }
    return (tvk_slot){(int32_t)lowest, lanes};
}

/* The next entries of all lanes. *span grows to their largest offset. */
static tvk_slot next_of_all(const cursor *c, int64_t *span)
{
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (uint32_t rest = c->lanes; rest; rest &= rest - 1) {
        const int64_t column = c->column[first_lane(rest)];
        lowest = column < lowest ? column : lowest;
        highest = column > highest ? column : highest;
    }
    *span = highest - lowest > *span ? highest - lowest : *span;
    return (tvk_slot){(int32_t)lowest, c->lanes};
}

/* Sets all that the plan has left open, but the slice's place. */
static void measure_slice(const source *from, planned_slice *planned)
{
    const cursor start = cursor_at_start(from, planned);
    cursor c = start;
    int64_t slots = 0, span = 0, diagonals = 0;
    for (; c.lanes; ++slots)
        advance(&c, next_of_all(&c, &span).lanes);
    planned->slice.has_ghosts = c.met_ghost;
    if (c.met_ghost && planned->stage == STAGE_INTERIOR)
        planned->stage = STAGE_BOUNDARY;

    const int64_t offset_bytes = span <= UINT16_MAX ? 2 : 4, size = (int64_t)from->value_bytes;
    const int64_t most_diagonals = slots * (size + offset_bytes) / size;
    for (c = start; c.lanes && diagonals < most_diagonals; ++diagonals)
        advance(&c, next_diagonal(&c).lanes);
    planned->slice.slots = (uint16_t)(c.lanes ? slots : diagonals);
    planned->slice.offset_bytes = (uint8_t)(c.lanes ? offset_bytes : 0);
    planned->scattered = c.lanes && span > SCATTERED_SPAN;
}

static void fill_slice(const source *from, const planned_slice *planned, sparse_format *format)
{
    const tvk_slice slice = planned->slice;
    const size_t size = from->value_bytes;
    tvk_slot *slots = (tvk_slot *)format->arrays[SLOTS] + slice.first_slot;
    char *values = (char *)format->arrays[VALUES] + (size_t)slice.first_slot * LANES * size;
    void *offsets = (char *)format->arrays[OFFSETS] + (size_t)slice.first_offset * TVK_OFFSET_UNIT;

    cursor c = cursor_at_start(from, planned);
    int64_t span = 0;
    for (size_t k = 0; k < slice.slots; ++k) {
        slots[k] = slice.offset_bytes ? next_of_all(&c, &span) : next_diagonal(&c);
        for (uint32_t rest = slots[k].lanes; rest; rest &= rest - 1) {
            const int lane = first_lane(rest);
            const size_t place = k * LANES + (size_t)lane;
            const void *value = &from->one;
            if (!c.joined)
                value = (const char *)from->csr->values + (size_t)c.entry[lane] * size;
            memcpy(values + place * size, value, size);
            if (slice.offset_bytes == 2)
                ((uint16_t *)offsets)[place] = (uint16_t)(c.column[lane] - slots[k].base);
            else if (slice.offset_bytes == 4)
                ((uint32_t *)offsets)[place] = (uint32_t)(c.column[lane] - slots[k].base);
        }
        advance(&c, slots[k].lanes);
    }
}

static bool is_mostly_scattered(const sparse_plan *plan)
{
    int64_t balance = 0;
    for (int64_t k = 0; k < plan->slice_count; ++k)
        balance += (plan->slices[k].scattered ? 1 : -1) * (int64_t)plan->slices[k].slice.slots;
    return balance > 0;
}

static int widest_first(const void *left, const void *right)
{
    const tvk_slice *a = &((const planned_slice *)left)->slice;
    const tvk_slice *b = &((const planned_slice *)right)->slice;
    if (a->slots != b->slots)
        return a->slots > b->slots ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* Gives each measured slice its place, stage by stage behind the panels, and allocates the arrays.
 */
static tv_status place_slices(const char *call, sparse_plan *plan, size_t value_bytes,
                              sparse_format *format)
{
    tvk_slice *slices = format->arrays[SLICES] = tvi_allocate(plan->slice_count, sizeof *slices);
    if (!slices)
        return TV_ERROR_MEMORY;
    int64_t placed = 0, slots = plan->panel_slots, offset_units = 2 * slots;
    for (sparse_stage stage = STAGE_INTERIOR; stage < STAGES; ++stage) {
        for (int64_t k = 0; k < plan->slice_count; ++k) {
            tvk_slice *slice = &plan->slices[k].slice;
            if (plan->slices[k].stage != stage)
                continue;
            slice->first_slot = (uint32_t)slots;
            slice->first_offset = (uint32_t)offset_units;
            slots += slice->slots;
            offset_units += slice->slots * slice->offset_bytes / 2;
            slices[placed++] = *slice;
        }
        format->stage_starts[stage + 1] = placed;
    }
    if (slots > INT32_MAX)
        return TVI_REFUSE("%s: %" PRId64 " entries with padding are more than one device can take, "
                          "2^36",
                          call, slots * LANES);

    format->bytes[SLICES] = placed * (int64_t)sizeof *slices;
    format->bytes[SLOTS] = slots * (int64_t)sizeof(tvk_slot);
    format->bytes[OFFSETS] = offset_units * TVK_OFFSET_UNIT;
    format->bytes[VALUES] = slots * LANES * (int64_t)value_bytes;
    for (sparse_array array = SLOTS; array <= VALUES; ++array) {
        format->arrays[array] = tvi_allocate(format->bytes[array], 1);
        if (!format->arrays[array])
            return TV_ERROR_MEMORY;
    }
    return TV_OK;
}

static void measure_slices(const source *from, sparse_plan *plan, int64_t first)
{
#pragma omp parallel for schedule(guided) if (from->in_parallel)
    for (int64_t k = first; k < plan->slice_count; ++k)
        measure_slice(from, &plan->slices[k]);
}

static void free_plan(sparse_plan *plan)
{
    free(plan->slices);
    free(plan->row_list);
    free(plan->panels);
}

/* Replaces the plan by one with panels, if they suit the matrix. */
static tv_status try_panels(source *from, tvk_panel_limits limits, sparse_plan *plan)
{
    sparse_plan pooled;
    tv_status status = tvg_plan_slices_on_host(from->csr, ROWS_IN_ORDER, &pooled);
    from->rows.row_list = pooled.row_list;
    if (status == TV_OK)
        status = tvg_plan_panels(from, limits, &pooled);
    if (status == TV_OK && pooled.panel_count > 0) {
        measure_slices(from, &pooled, pooled.slice_count - pooled.joins);
        free_plan(plan);
        *plan = pooled;
    } else {
        free_plan(&pooled);
    }
    from->rows.row_list = plan->row_list;
    return status;
}

static tv_status encode(const char *call, source *from, tvk_panel_limits limits, sparse_plan *plan,
                        sparse_format *format)
{
    measure_slices(from, plan, 0);
    if (tvg_needs_panels(from, limits, plan))
        TVI_TRY(try_panels(from, limits, plan));
    format->scattered = plan->panel_count > 0 || is_mostly_scattered(plan);
    /* With no locality to keep, the order may as well leave the lightest work for the end. */
    if (format->scattered && plan->panel_count == 0)
        qsort(plan->slices, (size_t)plan->slice_count, sizeof *plan->slices, widest_first);
    TVI_TRY(place_slices(call, plan, from->value_bytes, format));
#pragma omp parallel for schedule(guided) if (from->in_parallel)
    for (int64_t k = 0; k < plan->slice_count; ++k)
        fill_slice(from, &plan->slices[k], format);
    return tvg_fill_panels_on_host(from, plan, format);
}

tv_status tvg_format_slices(const char *call, const tv_context *context, const tvk_csr *csr,
                            sparse_format *format)
{
    *format = (sparse_format){.lower_ghosts = csr->lower_ghosts};
    tvk_panel_limits limits;
    TVI_TRY(context->backend->sparse->panel_limits(context->device, &limits));
    sparse_plan plan;
    tv_status status = tvg_plan_slices_on_host(csr, ROWS_BY_LENGTH, &plan);
    source from = {
        .csr = csr,
        .lower_ghosts = format->lower_ghosts,
        .rows = {.row_list = plan.row_list, .rows = (int32_t)csr->rows},
        .value_bytes = tv_type_size(csr->type),
        .one = tvk_scalar_one(csr->type),
        .in_parallel = csr->starts[csr->rows] >= ENCODER_PARALLEL_ENTRIES,
    };
    if (status == TV_OK)
        status = encode(call, &from, limits, &plan, format);
    format->pieces = plan.pieces;
    format->arrays[ROW_LIST] = plan.row_list;
    format->bytes[ROW_LIST] = plan.listed_rows * (int64_t)sizeof *plan.row_list;
    format->arrays[PANELS] = plan.panels;
    format->bytes[PANELS] = plan.panel_count * (int64_t)sizeof *plan.panels;
    free(plan.slices);
    return status;
}
