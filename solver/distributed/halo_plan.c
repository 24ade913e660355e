/* Making a halo: each rank tells the owners which rows it wants. */
#include <limits.h>
#include <stdlib.h>

#include "cuda/runtime/checks.h"
#include "solver/distributed/halo.h"

static const char create_call[] = "tv_halo_create";

static void free_buffer(tvi_halo_buffer *buffer)
{
    tv_multivec_free(buffer->x);
    tvi_storage_free(buffer->rows);
    tvi_storage_free(buffer->messages);
    tvi_storage_free(buffer->starts);
    tvi_storage_free(buffer->pinned);
}

/* An exchange of fewer columns than the halo has room for also sends the unused room. */
static tv_status clear_messages(const tvi_halo_buffer *buffer)
{
    tv_multivec messages = *buffer->x;
    messages.v_ = tvi_storage_data(buffer->messages);
    TVI_TRY(tv_fill(tv_real(0), &messages));
    return tv_queue_wait(messages.context->queue);
}

static tv_status fill_buffer(tvi_halo_buffer *buffer, const tv_halo *halo, const int64_t *starts,
                             int64_t columns)
{
    tv_context *context = halo->context;
    const int ranks = tv_comm_size(halo->requests.comm);
    const int64_t rows = starts[ranks];
    const size_t element_bytes = tv_type_size(halo->type);
    TVI_TRY(tvi_check_not_recording(create_call, context));
    TVI_TRY(tvi_check_layout(create_call, "rows", rows, columns, rows, element_bytes));
    const int64_t bytes = rows * columns * (int64_t)element_bytes;
    TVI_TRY(tvi_storage_create_unpooled(&buffer->rows, context, bytes));
    TVI_TRY(
        tv_multivec_wrap(&buffer->x, context, halo->type, rows, columns, buffer->rows->data, rows));
    if (!tvi_halo_has_neighbours(halo))
        return TV_OK;
    if (halo->transport->is_staged)
        TVI_TRY(tvi_storage_create_pinned(&buffer->pinned, context, bytes));
    if (columns == 1)
        return TV_OK;
    TVI_TRY(tvi_storage_create_unpooled(&buffer->messages, context, bytes));
    TVI_TRY(clear_messages(buffer));
    return tvi_storage_create(&buffer->starts, context, (ranks + 1) * (int64_t)sizeof *starts,
                              starts);
}

tv_status tvi_halo_reserve(tv_halo *halo, tv_status status, int64_t columns)
{
    if (columns <= halo->capacity)
        return status;
    tvi_halo_buffer shared = {0}, ghosts = {0};
    if (columns > INT_MAX)
        TVI_THEN(status,
                 TVI_REFUSE("a halo carries up to %d columns, not %" PRId64, INT_MAX, columns));
    TVI_THEN(status, fill_buffer(&shared, halo, halo->requests.received_starts, columns));
    TVI_THEN(status, fill_buffer(&ghosts, halo, halo->requests.sent_starts, columns));
    status = tvi_agree(tv_layout_comm(halo->layout), status);
    free_buffer(status == TV_OK ? &halo->shared : &shared);
    free_buffer(status == TV_OK ? &halo->ghosts : &ghosts);
    if (status == TV_OK) {
        halo->shared = shared;
        halo->ghosts = ghosts;
        halo->capacity = columns;
    }
    return status;
}

static tv_status equip(tv_halo *halo, const int64_t *asked)
{
    const tvi_delivery *requests = &halo->requests;
    const size_t element_bytes = tv_type_size(halo->type);
    TVI_TRY(tv_index_list_create(&halo->shared_rows, halo->context,
                                 tv_layout_local_rows(halo->layout), requests->received, asked, 0));
    TVI_TRY(tv_index_list_create(&halo->ghost_rows, halo->context, requests->sent, requests->sent,
                                 requests->places, 0));
    TVI_TRY(tv_queue_create(&halo->side_queue, halo->context));
    TVI_TRY(tvi_route_open(&halo->routes[TVI_HALO_FORWARD], requests->comm, element_bytes,
                           requests->received_starts, requests->sent_starts));
    return tvi_route_open(&halo->routes[TVI_HALO_REVERSE], requests->comm, element_bytes,
                          requests->sent_starts, requests->received_starts);
}

/* The arguments of a new halo, with its ghosts as positions. */
typedef struct request {
    tv_context *context;
    tv_layout *layout;
    tv_type type;
    int64_t columns, count;
    const int64_t *positions;
} request;

/* Collective. */
static tv_status plan(const char *call, tv_halo *halo, const request *r)
{
    TVI_TRY(tvi_transport_start(call, r->layout->comm, r->context, TV_OK, &halo->transport));
    TVI_TRY(
        tvi_layout_plan_delivery(call, &halo->requests, r->layout, TV_OK, r->count, r->positions));
    int64_t *asked = NULL;
    tv_status status = tvi_deliver(&halo->requests, r->positions, &asked);
    if (status == TV_OK) {
        for (int64_t k = 0; k < halo->requests.received; ++k)
            asked[k] -= tv_layout_first_row(r->layout);
        status = tvi_halo_reserve(halo, equip(halo, asked), r->columns > 0 ? r->columns : 1);
    }
    free(asked);
    return status;
}

static tv_status allocate(tv_halo **halo, const request *r)
{
    *halo = tvi_allocate(1, sizeof **halo);
    if (!*halo)
        return TV_ERROR_MEMORY;
    (*halo)->context = tvi_context_hold(r->context);
    (*halo)->layout = tvi_layout_hold(r->layout);
    (*halo)->type = r->type;
    return TV_OK;
}

static tv_status create(const char *call, tv_halo **halo, tv_status status, const request *r)
{
    tv_halo *made = NULL;
    TVI_THEN(status, allocate(&made, r));
    const tvi_named_value shared[] = {{"type", r->type}, {"columns", r->columns}};
    const tv_status agreed =
        tvi_comm_check_all_same(r->layout->comm, status, call, TVI_COUNT_OF(shared), shared);
    status = agreed != TV_OK ? agreed : status;
    TVI_THEN(status, plan(call, made, r));
    if (status == TV_OK)
        *halo = made;
    else
        tv_halo_free(made);
    return status;
}

tv_status tvi_halo_create(const char *call, tv_halo **halo, tv_context *context, tv_layout *layout,
                          tv_status status, tv_type type, int64_t count, const int64_t *positions)
{
    return create(call, halo, status, &(request){context, layout, type, 1, count, positions});
}

static tv_status check_request(tv_halo *const *halo, const request *r)
{
    TVI_TRY(tvi_check_pointer(create_call, "halo", halo));
    TVI_TRY(tvi_check_pointer(create_call, "context", r->context));
    TVI_TRY(tvi_check_not_recording(create_call, r->context));
    TVI_TRY(tvi_check_type(create_call, r->type));
    return tvi_check_count(create_call, "columns", r->columns);
}

tv_status tv_halo_create(tv_halo **halo, tv_context *context, tv_layout *layout, tv_type type,
                         int64_t columns, int64_t count, const int64_t *indices, int base)
{
    TVI_TRACE(__func__);
    if (halo)
        *halo = NULL;
    TVI_REQUIRE(layout);
    request r = {context, layout, type, columns, count};
    tv_status status = check_request(halo, &r);
    if (count > 0)
        TVI_THEN(status, tvi_check_pointer(create_call, "indices", indices));
    int64_t *positions = NULL;
    status = tvi_layout_find(create_call, layout, status, count, indices, base, &positions);
    r.positions = positions;
    if (halo)
        TVI_THEN(status, create(create_call, halo, TV_OK, &r));
    free(positions);
    return status;
}

void tv_halo_free(tv_halo *halo)
{
    if (!halo)
        return;
    if (halo->has_begun)
        (void)tvi_halo_finish_messages(halo);
    tvi_halo_release(halo);
}

void tvi_halo_release(void *untyped)
{
    tv_halo *halo = untyped;
    if (!tvi_release_last(&halo->holds))
        return;
    tv_queue_free(halo->side_queue);
    free_buffer(&halo->shared);
    free_buffer(&halo->ghosts);
    tv_index_list_free(halo->shared_rows);
    tv_index_list_free(halo->ghost_rows);
    tvi_route_close(&halo->routes[TVI_HALO_FORWARD]);
    tvi_route_close(&halo->routes[TVI_HALO_REVERSE]);
    tvi_delivery_free(&halo->requests);
    tv_layout_free(halo->layout);
    tv_context_free(halo->context);
    free(halo);
}

int64_t tv_halo_count(const tv_halo *halo)
{
    return halo ? halo->requests.sent : 0;
}

tv_status tvi_in_global_order(const char *call, tv_multivec **ordered, tv_layout *layout,
                              const tv_multivec *x)
{
    const request r = {x->context, layout, x->type, x->columns, x->rows, layout->directory};
    tv_halo *halo = NULL;
    tv_status status = tv_multivec_create(ordered, x->context, x->type, x->rows, x->columns);
    status = create(call, &halo, status, &r);
    TVI_THEN(status, tvi_agree(layout->comm, tv_halo_exchange(halo, x, *ordered)));
    tv_halo_free(halo);
    if (status != TV_OK) {
        tv_multivec_free(*ordered);
        *ordered = NULL;
    }
    return status;
}
