/* Making a halo: each rank tells the owners which rows it wants. */
#include <limits.h>
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/distributed/halo.h"

static const char create_call[] = "tv_halo_create";

/* Not by tv_memory_free, which is refused while a graph is being recorded. */
static void free_buffer(tv_context *context, tvi_halo_buffer *buffer)
{
    const tvk_memory_ops *memory = context->backend->memory;
    tv_multivec_free(buffer->x);
    if (buffer->pinned && buffer->pinned != buffer->device)
        (void)memory->free(context->device, TV_MEMORY_PINNED, buffer->pinned);
    if (buffer->device)
        (void)memory->free(context->device, TV_MEMORY_DEVICE, buffer->device);
}

static tv_status fill_buffer(tvi_halo_buffer *buffer, const tv_halo *halo, int64_t rows,
                             int64_t columns)
{
    const size_t element_bytes = tv_type_size(halo->type);
    TVI_TRY(tvi_check_layout(create_call, "rows", rows, columns, rows, element_bytes));
    const int64_t bytes = rows * columns * (int64_t)element_bytes;
    TVI_TRY(tv_memory_allocate(&buffer->device, halo->context, TV_MEMORY_DEVICE, bytes));
    buffer->pinned = buffer->device;
    if (tv_context_backend(halo->context) != TV_BACKEND_HOST)
        TVI_TRY(tv_memory_allocate(&buffer->pinned, halo->context, TV_MEMORY_PINNED, bytes));
    return tv_multivec_wrap(&buffer->x, halo->context, halo->type, rows, columns, buffer->device,
                            rows);
}

tv_status tvi_halo_reserve(tv_halo *halo, tv_status status, int64_t columns)
{
    if (columns <= halo->capacity)
        return status;
    tvi_halo_buffer outgoing = {0}, incoming = {0};
    if (status == TV_OK && columns > INT_MAX)
        status = TVI_REFUSE("a halo carries up to %d columns, not %" PRId64, INT_MAX, columns);
    if (status == TV_OK)
        status = fill_buffer(&outgoing, halo, tv_index_list_count(halo->pack), columns);
    if (status == TV_OK)
        status = fill_buffer(&incoming, halo, tv_index_list_count(halo->unpack), columns);
    status = tvi_agree(tv_layout_comm(halo->layout), status);
    free_buffer(halo->context, status == TV_OK ? &halo->outgoing : &outgoing);
    free_buffer(halo->context, status == TV_OK ? &halo->incoming : &incoming);
    if (status == TV_OK) {
        halo->outgoing = outgoing;
        halo->incoming = incoming;
        halo->capacity = columns;
    }
    return status;
}

/* The caller's list, and the arrays that are needed only while planning. */
typedef struct request {
    int64_t count;
    const int64_t *indices;
    int base;
    int64_t *per_owner; /* first a count, then the next free incoming row */
    int64_t *wanted;    /* for each incoming row, its local row at its owner */
    int64_t *places;    /* for each ghost, its incoming row */
    int64_t *asked;     /* what the other ranks want of this one */
} request;

static tv_status check_request(const tv_layout *layout, const request *r)
{
    TVI_TRY(tvi_check_count(create_call, "count", r->count));
    if (r->count > INT_MAX)
        return TVI_REFUSE("%s: count is %" PRId64 ", past the limit of %d", create_call, r->count,
                          INT_MAX);
    TVI_TRY(tvi_check_base(create_call, r->base));
    if (r->count > 0)
        TVI_TRY(tvi_check_pointer(create_call, "indices", r->indices));
    const int64_t rows = tv_layout_global_rows(layout);
    for (int64_t k = 0; k < r->count; ++k)
        if (r->indices[k] < r->base || r->indices[k] - r->base >= rows)
            return TVI_REFUSE("%s: rank %d wants row %" PRId64 ", but the rows are %d to %" PRId64,
                              create_call, tv_comm_rank(tv_layout_comm(layout)), r->indices[k],
                              r->base, rows - 1 + r->base);
    return TV_OK;
}

static tv_status count_by_owner(tv_halo *halo, request *r)
{
    const int size = tv_comm_size(tv_layout_comm(halo->layout));
    halo->outgoing_starts = tvi_allocate(size + 1, sizeof(int64_t));
    halo->incoming_starts = tvi_allocate(size + 1, sizeof(int64_t));
    r->per_owner = tvi_allocate(size, sizeof(int64_t));
    r->wanted = tvi_allocate(r->count, sizeof(int64_t));
    r->places = tvi_allocate(r->count, sizeof(int64_t));
    if (!halo->outgoing_starts || !halo->incoming_starts || !r->per_owner || !r->wanted ||
        !r->places)
        return TV_ERROR_MEMORY;
    for (int64_t k = 0; k < r->count; ++k)
        ++r->per_owner[tv_layout_owner(halo->layout, r->indices[k] - r->base)];
    return TV_OK;
}

static void sort_by_owner(const tv_halo *halo, request *r)
{
    for (int rank = 0; rank < tv_comm_size(tv_layout_comm(halo->layout)); ++rank)
        r->per_owner[rank] = halo->incoming_starts[rank];
    for (int64_t k = 0; k < r->count; ++k) {
        const int64_t row = r->indices[k] - r->base;
        const int owner = tv_layout_owner(halo->layout, row);
        r->places[k] = r->per_owner[owner]++;
        r->wanted[r->places[k]] = row - tvi_layout_starts(halo->layout)[owner];
    }
}

/* The row numbers travel the halo's route backwards. Collective. */
static tv_status tell_owners(const tv_halo *halo, request *r)
{
    tv_comm *comm = tv_layout_comm(halo->layout);
    const int64_t asked = halo->outgoing_starts[tv_comm_size(comm)];
    tvi_route backwards = {0};
    tv_status status = TV_ERROR_MEMORY;
    if (asked > INT_MAX)
        status = TVI_REFUSE("%s: rank %d would send %" PRId64 " rows, past the limit of %d",
                            create_call, tv_comm_rank(comm), asked, INT_MAX);
    else
        r->asked = tvi_allocate(asked, sizeof(int64_t));
    if (r->asked)
        status = tvi_route_open(&backwards, comm, sizeof(int64_t), halo->incoming_starts,
                                halo->outgoing_starts);
    status = tvi_agree(comm, status);
    if (status == TV_OK)
        status = tvi_route_start(&backwards, 1, r->wanted, 1, r->asked);
    if (status == TV_OK)
        status = tvi_route_wait(&backwards);
    tvi_route_close(&backwards);
    return status;
}

static tv_status equip(tv_halo *halo, const request *r)
{
    tv_comm *comm = tv_layout_comm(halo->layout);
    TVI_TRY(tv_index_list_create(&halo->pack, halo->context, tv_layout_local_rows(halo->layout),
                                 halo->outgoing_starts[tv_comm_size(comm)], r->asked, 0));
    TVI_TRY(tv_index_list_create(&halo->unpack, halo->context, r->count, r->count, r->places, 0));
    TVI_TRY(tv_queue_create(&halo->side_queue, halo->context));
    return tvi_route_open(&halo->route, comm, tv_type_size(halo->type), halo->outgoing_starts,
                          halo->incoming_starts);
}

/* Collective. */
static tv_status plan(tv_halo *halo, int64_t columns, request *r)
{
    tv_comm *comm = tv_layout_comm(halo->layout);
    TVI_TRY(tvi_comm_check_same(comm, TV_OK, create_call, "type", halo->type));
    TVI_TRY(tvi_comm_check_same(comm, TV_OK, create_call, "columns", columns));
    TVI_TRY(tvi_agree(comm, count_by_owner(halo, r)));
    TVI_TRY(tvi_route_match(comm, r->per_owner, halo->outgoing_starts, halo->incoming_starts));
    sort_by_owner(halo, r);
    TVI_TRY(tell_owners(halo, r));
    return tvi_halo_reserve(halo, equip(halo, r), columns > 0 ? columns : 1);
}

static tv_status allocate(tv_halo **halo, tv_context *context, tv_layout *layout, tv_type type,
                          int64_t columns, const request *r)
{
    TVI_TRY(tvi_check_pointer(create_call, "halo", halo));
    TVI_TRY(tvi_check_pointer(create_call, "context", context));
    TVI_TRY(tvi_check_not_recording(create_call, context));
    TVI_TRY(tvi_check_type(create_call, type));
    TVI_TRY(tvi_check_count(create_call, "columns", columns));
    TVI_TRY(check_request(layout, r));
    *halo = tvi_allocate(1, sizeof **halo);
    if (!*halo)
        return TV_ERROR_MEMORY;
    (*halo)->context = tvi_context_hold(context);
    (*halo)->layout = tvi_layout_hold(layout);
    (*halo)->type = type;
    return TV_OK;
}

tv_status tv_halo_create(tv_halo **halo, tv_context *context, tv_layout *layout, tv_type type,
                         int64_t columns, int64_t count, const int64_t *indices, int base)
{
    TVI_TRACE(__func__);
    if (halo)
        *halo = NULL;
    TVI_REQUIRE(layout);
    request r = {.count = count, .indices = indices, .base = base};
    tv_status status =
        tvi_agree(tv_layout_comm(layout), allocate(halo, context, layout, type, columns, &r));
    if (status == TV_OK)
        status = plan(*halo, columns, &r);
    free(r.per_owner);
    free(r.wanted);
    free(r.places);
    free(r.asked);
    if (status != TV_OK && halo) {
        tv_halo_free(*halo);
        *halo = NULL;
    }
    return status;
}

void tv_halo_free(tv_halo *halo)
{
    if (!halo)
        return;
    if (halo->stage != TVI_HALO_IDLE)
        (void)tvi_halo_finish_messages(halo);
    tv_queue_free(halo->side_queue);
    free_buffer(halo->context, &halo->outgoing);
    free_buffer(halo->context, &halo->incoming);
    tv_index_list_free(halo->pack);
    tv_index_list_free(halo->unpack);
    tvi_route_close(&halo->route);
    free(halo->outgoing_starts);
    free(halo->incoming_starts);
    tv_layout_free(halo->layout);
    tv_context_free(halo->context);
    free(halo);
}

int64_t tv_halo_count(const tv_halo *halo)
{
    return halo ? tv_index_list_count(halo->unpack) : 0;
}
