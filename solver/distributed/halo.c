/* A halo exchange, in either direction: pack the rows, hand them to the transport, and unpack what
 * has come. */
#include "solver/distributed/halo.h"

#include "cuda/runtime/checks.h"

/* One end of an exchange, as its messages name it. */
typedef struct operand {
    const char *call, *name;
} operand;

static const operand sources[] = {[TVI_HALO_FORWARD] = {"tv_halo_begin", "x"},
                                  [TVI_HALO_REVERSE] = {"tv_halo_add_begin", "ghosts"}};
static const operand targets[] = {
    [TVI_HALO_FORWARD] = {"tv_halo_end", "ghosts"}, [TVI_HALO_REVERSE] = {"tv_halo_add_end", "x"}};

static void note(tv_halo *halo, tv_status status)
{
    tvi_failure_note(&halo->failure, status);
}

static bool is_forward(const tv_halo *halo)
{
    return halo->direction == TVI_HALO_FORWARD;
}

static const tvi_halo_buffer *outgoing(const tv_halo *halo)
{
    return is_forward(halo) ? &halo->shared : &halo->ghosts;
}

static const tvi_halo_buffer *incoming(const tv_halo *halo)
{
    return is_forward(halo) ? &halo->ghosts : &halo->shared;
}

/* Asking for the storage's data lets a graph that is being recorded hold it. */
static tv_multivec columns_in_use(const tv_halo *halo, const tvi_halo_buffer *buffer)
{
    (void)tvi_storage_data(buffer->rows);
    return tvi_column_range(buffer->x, 0, halo->columns);
}

static bool regroups(const tv_halo *halo)
{
    return halo->exchange.width > 1 && tvi_halo_has_neighbours(halo);
}

static tvi_messages messages_of(const tv_halo *halo, const tvi_halo_buffer *buffer)
{
    return (tvi_messages){tvi_storage_data(regroups(halo) ? buffer->messages : buffer->rows),
                          buffer->pinned ? buffer->pinned->data : NULL};
}

static tv_status regroup(const tv_halo *halo, const tvi_halo_buffer *buffer)
{
    if (!regroups(halo) || buffer->x->rows == 0 || halo->columns == 0)
        return TV_OK;
    const tvk_regroup_task task = {.matrix = tvi_storage_data(buffer->rows),
                                   .messages = tvi_storage_data(buffer->messages),
                                   .starts = tvi_storage_data(buffer->starts),
                                   .ranks = tv_comm_size(halo->requests.comm),
                                   .element_bytes = (int)tv_type_size(halo->type),
                                   .rows = buffer->x->rows,
                                   .columns = halo->columns,
                                   .width = halo->exchange.width,
                                   .to_messages = buffer == outgoing(halo)};
    return halo->context->backend->exchange->regroup(halo->context->queue->handle, &task);
}

/* The rows that this rank wants of itself need no message. */
static tv_status copy_own_rows(const tv_halo *halo)
{
    const tvi_route *route = halo->exchange.route;
    const int rank = tv_comm_rank(route->comm);
    const int64_t first = route->outgoing_starts[rank];
    const int64_t rows = route->outgoing_starts[rank + 1] - first;
    if (rows == 0)
        return TV_OK;
    const tv_multivec from = tvi_window(outgoing(halo)->x, first, rows, 0, halo->columns);
    tv_multivec to =
        tvi_window(incoming(halo)->x, route->incoming_starts[rank], rows, 0, halo->columns);
    return tv_copy(&from, &to);
}

static tv_status check_operand(const tv_halo *halo, operand role, const tv_multivec *x,
                               bool is_ghosts)
{
    const int64_t rows = is_ghosts ? tv_halo_count(halo) : tv_layout_local_rows(halo->layout);
    TVI_TRY(tvi_check_compatible(role.call, role.name, x, "the halo", halo->ghosts.x));
    if (x->rows != rows)
        return TVI_REFUSE(
            "%s: %s is " TVI_SHAPE " on rank %d, where the halo needs %" PRId64 " rows", role.call,
            role.name, TVI_SHAPE_OF(x), tv_comm_rank(tv_layout_comm(halo->layout)), rows);
    const bool waits = tvi_halo_has_neighbours(halo) && !halo->transport->is_queued;
    return waits ? tvi_check_not_recording(role.call, halo->context) : TV_OK;
}

static tv_status pack(tv_halo *halo, const tv_multivec *source)
{
    const operand role = sources[halo->direction];
    TVI_TRY(check_operand(halo, role, source, !is_forward(halo)));
    if (source->columns > halo->exchange.width)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but the halo was made for %" PRId64 " columns",
                          role.call, role.name, TVI_SHAPE_OF(source),
                          (int64_t)halo->exchange.width);
    halo->columns = source->columns;
    tv_multivec packed = columns_in_use(halo, outgoing(halo));
    TVI_TRY(is_forward(halo) ? tv_gather(halo->shared_rows, source, &packed)
                             : tv_insert(halo->ghost_rows, source, TV_INSERT_OVERWRITE, &packed));
    return regroup(halo, outgoing(halo));
}

static bool sends_messages(const tv_halo *halo)
{
    return tvi_halo_has_neighbours(halo) && halo->exchange.width > 0;
}

static tv_status start_messages(tv_halo *halo)
{
    tv_graph *graph = halo->context->recording;
    if (graph && tvi_graph_adopt(graph, halo, tvi_halo_release))
        tvi_hold(&halo->holds);
    halo->exchange.outgoing = messages_of(halo, outgoing(halo));
    halo->exchange.incoming = messages_of(halo, incoming(halo));
    halo->exchange.columns = halo->failure.status == TV_OK ? (int)halo->columns : 0;
    return halo->transport->start(&halo->exchange);
}

static void begin(tv_halo *halo, tvi_halo_direction direction, tv_status status,
                  const tv_multivec *source, int64_t width)
{
    TVI_TRACE("halo begin");
    halo->has_begun = true;
    halo->direction = direction;
    halo->columns = 0;
    halo->exchange = (tvi_exchange){.route = &halo->routes[direction],
                                    .context = halo->context,
                                    .side_queue = halo->side_queue,
                                    .width = (int)tvk_min(width, halo->capacity)};
    note(halo, status == TV_OK ? pack(halo, source) : status);
    if (sends_messages(halo))
        note(halo, start_messages(halo));
}

void tvi_halo_begin(tv_halo *halo, tv_status status, const tv_multivec *x, int64_t width)
{
    begin(halo, TVI_HALO_FORWARD, status, x, width);
}

tv_status tvi_halo_finish_messages(tv_halo *halo)
{
    if (sends_messages(halo))
        note(halo, halo->transport->finish(&halo->exchange));
    halo->has_begun = false;
    return tvi_failure_take(&halo->failure);
}

/* All of an exchange's end but the change to `target`. */
static tv_status receive(tv_halo *halo, tv_status status, const tv_multivec *target)
{
    TVI_TRACE("halo end");
    const operand role = targets[halo->direction];
    note(halo, status);
    TVI_TRY(tvi_halo_finish_messages(halo));
    TVI_TRY(check_operand(halo, role, target, is_forward(halo)));
    if (target->columns != halo->columns)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but %s had %" PRId64 " columns", role.call,
                          role.name, TVI_SHAPE_OF(target), sources[halo->direction].name,
                          halo->columns);
    TVI_TRY(regroup(halo, incoming(halo)));
    return copy_own_rows(halo);
}

static tv_status unpack(const tv_halo *halo, tv_multivec *target)
{
    const tv_multivec arrived = columns_in_use(halo, incoming(halo));
    return is_forward(halo) ? tv_gather(halo->ghost_rows, &arrived, target)
                            : tv_insert(halo->shared_rows, &arrived, TV_INSERT_ADD, target);
}

tv_status tvi_halo_end(tv_halo *halo, tv_status status, tv_multivec *ghosts)
{
    TVI_TRY(receive(halo, status, ghosts));
    return unpack(halo, ghosts);
}

static tv_status checked_begin(tv_halo *halo, tvi_halo_direction direction,
                               const tv_multivec *source)
{
    const char *call = sources[direction].call;
    TVI_TRY(tvi_check_pointer(call, "halo", halo));
    if (halo->has_begun)
        return TVI_REFUSE("%s: the last exchange has not ended", call);
    begin(halo, direction, TV_OK, source, halo->capacity);
    return TV_OK;
}

static tv_status checked_end(tv_halo *halo, tvi_halo_direction direction, tv_multivec *target)
{
    const char *call = targets[direction].call;
    TVI_TRY(tvi_check_pointer(call, "halo", halo));
    if (!halo->has_begun)
        return TVI_REFUSE("%s: no exchange has begun", call);
    if (halo->direction != direction)
        return TVI_REFUSE("%s: the exchange began with %s, so %s must end it", call,
                          sources[halo->direction].call, targets[halo->direction].call);
    tv_comm *comm = tv_layout_comm(halo->layout);
    const tv_status status = receive(halo, TV_OK, target);
    if (tvi_comm_defers(comm)) {
        tvi_comm_defer(comm, status == TV_OK ? unpack(halo, target) : status, halo->columns);
        return TV_OK;
    }
    TVI_TRY(tvi_comm_check_same(comm, status, call, "the number of columns", halo->columns));
    return unpack(halo, target);
}

tv_status tv_halo_begin(tv_halo *halo, const tv_multivec *x)
{
    return checked_begin(halo, TVI_HALO_FORWARD, x);
}

tv_status tv_halo_end(tv_halo *halo, tv_multivec *ghosts)
{
    return checked_end(halo, TVI_HALO_FORWARD, ghosts);
}

tv_status tv_halo_exchange(tv_halo *halo, const tv_multivec *x, tv_multivec *ghosts)
{
    TVI_TRACE(__func__);
    TVI_TRY(tv_halo_begin(halo, x));
    return tv_halo_end(halo, ghosts);
}

tv_status tv_halo_add_begin(tv_halo *halo, const tv_multivec *ghosts)
{
    return checked_begin(halo, TVI_HALO_REVERSE, ghosts);
}

tv_status tv_halo_add_end(tv_halo *halo, tv_multivec *x)
{
    return checked_end(halo, TVI_HALO_REVERSE, x);
}

tv_status tv_halo_add(tv_halo *halo, const tv_multivec *ghosts, tv_multivec *x)
{
    TVI_TRACE(__func__);
    TVI_TRY(tv_halo_add_begin(halo, ghosts));
    return tv_halo_add_end(halo, x);
}
