/* A halo exchange, in either direction. On the GPU, the copies and the messages run beside the
 * caller's work:
 *
 *   current queue   pack | the caller's work ...................... | unpack
 *   side queue           | copy down |            | copy up |
 *   host                             |    MPI     |
 */
#include "solver/distributed/halo.h"

#include <stdio.h>

#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"

/* One end of an exchange, as its messages name it. */
typedef struct operand {
    const char *call, *name;
} operand;

static const operand sources[] = {[TVI_HALO_FORWARD] = {"tv_halo_begin", "x"},
                                  [TVI_HALO_REVERSE] = {"tv_halo_add_begin", "ghosts"}};
static const operand targets[] = {
    [TVI_HALO_FORWARD] = {"tv_halo_end", "ghosts"}, [TVI_HALO_REVERSE] = {"tv_halo_add_end", "x"}};

/* Keeps the exchange's first failure, whose message other calls may overwrite before it ends. */
static void note(tv_halo *halo, tv_status status)
{
    if (halo->status != TV_OK || status == TV_OK)
        return;
    halo->status = status;
    (void)snprintf(halo->message, sizeof halo->message, "%s", tv_last_error());
}

static bool is_on_host(const tv_halo *halo)
{
    return tv_context_backend(halo->context) == TV_BACKEND_HOST;
}

static bool moves_rows(const tv_halo *halo)
{
    return halo->shared.x->rows > 0 || halo->ghosts.x->rows > 0;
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

static tv_multivec columns_in_use(const tv_halo *halo, const tvi_halo_buffer *buffer)
{
    return tvi_column_range(buffer->x, 0, halo->columns);
}

static tv_status copy_aside(const tv_halo *halo, const tvi_halo_buffer *buffer,
                            tvk_direction direction)
{
    const int64_t bytes = buffer->x->rows * halo->columns * (int64_t)tv_type_size(halo->type);
    const tvk_transfer_task task =
        tvi_bytes_transfer(direction, bytes, buffer->host, buffer->device);
    return tvi_transfer_start(halo->side_queue, &task);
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
    return moves_rows(halo) ? tvi_check_not_recording(role.call, halo->context) : TV_OK;
}

static tv_status pack(tv_halo *halo, const tv_multivec *source)
{
    const operand role = sources[halo->direction];
    TVI_TRY(check_operand(halo, role, source, !is_forward(halo)));
    if (source->columns > halo->capacity)
        return TVI_REFUSE("%s: %s is " TVI_SHAPE ", but the halo was made for %" PRId64 " columns",
                          role.call, role.name, TVI_SHAPE_OF(source), halo->capacity);
    halo->columns = source->columns;
    if (!moves_rows(halo))
        return TV_OK;
    tv_multivec packed = columns_in_use(halo, outgoing(halo));
    TVI_TRY(is_forward(halo) ? tv_gather(halo->shared_rows, source, &packed)
                             : tv_insert(halo->ghost_rows, source, TV_INSERT_OVERWRITE, &packed));
    if (is_on_host(halo))
        return TV_OK;
    /* This also keeps the next copy up behind the last exchange's unpacking. */
    TVI_TRY(tv_queue_wait_for(halo->side_queue, tv_context_queue(halo->context)));
    return copy_aside(halo, outgoing(halo), TVK_TO_HOST);
}

/* A rank that has failed sends empty messages, so that its neighbours do not wait. */
static tv_status send(tv_halo *halo)
{
    if (moves_rows(halo))
        note(halo, tv_queue_wait(halo->side_queue));
    halo->stage = TVI_HALO_SENT;
    return tvi_route_start(&halo->routes[halo->direction],
                           halo->status == TV_OK ? (int)halo->columns : 0, outgoing(halo)->host,
                           (int)halo->capacity, incoming(halo)->host);
}

static void begin(tv_halo *halo, tvi_halo_direction direction, tv_status status,
                  const tv_multivec *source)
{
    TVI_TRACE("halo begin");
    halo->stage = TVI_HALO_PACKING;
    halo->direction = direction;
    halo->status = TV_OK;
    halo->columns = 0;
    note(halo, status == TV_OK ? pack(halo, source) : status);
    /* The host has packed by now, and will be busy with the caller's work. */
    if (is_on_host(halo))
        note(halo, send(halo));
}

void tvi_halo_begin(tv_halo *halo, tv_status status, const tv_multivec *x)
{
    begin(halo, TVI_HALO_FORWARD, status, x);
}

tv_status tvi_halo_finish_messages(tv_halo *halo)
{
    if (halo->stage == TVI_HALO_PACKING)
        note(halo, send(halo));
    note(halo, tvi_route_wait(&halo->routes[halo->direction]));
    halo->stage = TVI_HALO_IDLE;
    return halo->status == TV_OK ? TV_OK : TVI_FAIL(halo->status, "%s", halo->message);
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
    if (is_on_host(halo) || incoming(halo)->x->rows == 0)
        return TV_OK;
    TVI_TRY(copy_aside(halo, incoming(halo), TVK_TO_DEVICE));
    return tv_queue_wait_for(tv_context_queue(halo->context), halo->side_queue);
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
    if (halo->stage != TVI_HALO_IDLE)
        return TVI_REFUSE("%s: the last exchange has not ended", call);
    begin(halo, direction, TV_OK, source);
    return TV_OK;
}

static tv_status checked_end(tv_halo *halo, tvi_halo_direction direction, tv_multivec *target)
{
    const char *call = targets[direction].call;
    TVI_TRY(tvi_check_pointer(call, "halo", halo));
    if (halo->stage == TVI_HALO_IDLE)
        return TVI_REFUSE("%s: no exchange has begun", call);
    if (halo->direction != direction)
        return TVI_REFUSE("%s: the exchange began with %s, so %s must end it", call,
                          sources[halo->direction].call, targets[halo->direction].call);
    const tv_status status = receive(halo, TV_OK, target);
    TVI_TRY(tvi_comm_check_same(tv_layout_comm(halo->layout), status, call, "the number of columns",
                                halo->columns));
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
