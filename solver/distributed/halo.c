/* A halo exchange. On the GPU, the copies and the messages run beside the caller's work:
 *
 *   current queue   pack | the caller's work ...................... | unpack
 *   side queue           | copy down |            | copy up |
 *   host                             |    MPI     |
 */
#include "solver/distributed/halo.h"

#include <stdio.h>

#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"

static const char begin_call[] = "tv_halo_begin", end_call[] = "tv_halo_end";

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
    return halo->outgoing.x->rows > 0 || halo->incoming.x->rows > 0;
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
        tvi_bytes_transfer(direction, bytes, buffer->pinned, buffer->device);
    return tvi_transfer_start(halo->side_queue, &task);
}

static tv_status check_operand(const char *call, const tv_halo *halo, const char *name,
                               const tv_multivec *x, int64_t rows)
{
    TVI_TRY(tvi_check_compatible(call, name, x, "the halo", halo->incoming.x));
    if (x->rows != rows)
        return TVI_REFUSE(
            "%s: %s is " TVI_SHAPE " on rank %d, where the halo needs %" PRId64 " rows", call, name,
            TVI_SHAPE_OF(x), tv_comm_rank(tv_layout_comm(halo->layout)), rows);
    return moves_rows(halo) ? tvi_check_not_recording(call, halo->context) : TV_OK;
}

static tv_status pack(tv_halo *halo, const tv_multivec *x)
{
    TVI_TRY(check_operand(begin_call, halo, "x", x, tv_layout_local_rows(halo->layout)));
    if (x->columns > halo->capacity)
        return TVI_REFUSE("%s: x is " TVI_SHAPE ", but the halo was made for %" PRId64 " columns",
                          begin_call, TVI_SHAPE_OF(x), halo->capacity);
    halo->columns = x->columns;
    if (!moves_rows(halo))
        return TV_OK;
    tv_multivec packed = columns_in_use(halo, &halo->outgoing);
    TVI_TRY(tv_gather(halo->pack, x, &packed));
    if (is_on_host(halo))
        return TV_OK;
    /* This also keeps the next copy up behind the last exchange's unpacking. */
    TVI_TRY(tv_queue_wait_for(halo->side_queue, tv_context_queue(halo->context)));
    return copy_aside(halo, &halo->outgoing, TVK_TO_HOST);
}

/* A rank that has failed sends empty messages, so that its neighbours do not wait. */
static tv_status send(tv_halo *halo)
{
    if (moves_rows(halo))
        note(halo, tv_queue_wait(halo->side_queue));
    halo->stage = TVI_HALO_SENT;
    return tvi_route_start(&halo->route, halo->status == TV_OK ? (int)halo->columns : 0,
                           halo->outgoing.pinned, (int)halo->capacity, halo->incoming.pinned);
}

void tvi_halo_begin(tv_halo *halo, tv_status status, const tv_multivec *x)
{
    TVI_TRACE("halo begin");
    halo->stage = TVI_HALO_PACKING;
    halo->status = TV_OK;
    halo->columns = 0;
    note(halo, status == TV_OK ? pack(halo, x) : status);
    /* The host has packed by now, and will be busy with the caller's work. */
    if (is_on_host(halo))
        note(halo, send(halo));
}

tv_status tvi_halo_finish_messages(tv_halo *halo)
{
    if (halo->stage == TVI_HALO_PACKING)
        note(halo, send(halo));
    note(halo, tvi_route_wait(&halo->route));
    halo->stage = TVI_HALO_IDLE;
    return halo->status == TV_OK ? TV_OK : TVI_FAIL(halo->status, "%s", halo->message);
}

/* All of an exchange's end but the change to `ghosts`. */
static tv_status receive(tv_halo *halo, tv_status status, const tv_multivec *ghosts)
{
    TVI_TRACE("halo end");
    note(halo, status);
    TVI_TRY(tvi_halo_finish_messages(halo));
    TVI_TRY(check_operand(end_call, halo, "ghosts", ghosts, tv_halo_count(halo)));
    if (ghosts->columns != halo->columns)
        return TVI_REFUSE("%s: ghosts is " TVI_SHAPE ", but x had %" PRId64 " columns", end_call,
                          TVI_SHAPE_OF(ghosts), halo->columns);
    if (is_on_host(halo) || ghosts->rows == 0)
        return TV_OK;
    TVI_TRY(copy_aside(halo, &halo->incoming, TVK_TO_DEVICE));
    return tv_queue_wait_for(tv_context_queue(halo->context), halo->side_queue);
}

static tv_status unpack(const tv_halo *halo, tv_multivec *ghosts)
{
    const tv_multivec arrived = columns_in_use(halo, &halo->incoming);
    return tv_gather(halo->unpack, &arrived, ghosts);
}

tv_status tvi_halo_end(tv_halo *halo, tv_status status, tv_multivec *ghosts)
{
    TVI_TRY(receive(halo, status, ghosts));
    return unpack(halo, ghosts);
}

tv_status tv_halo_begin(tv_halo *halo, const tv_multivec *x)
{
    TVI_REQUIRE(halo);
    if (halo->stage != TVI_HALO_IDLE)
        return TVI_REFUSE("%s: the last exchange has not ended", __func__);
    tvi_halo_begin(halo, TV_OK, x);
    return TV_OK;
}

tv_status tv_halo_end(tv_halo *halo, tv_multivec *ghosts)
{
    TVI_REQUIRE(halo);
    if (halo->stage == TVI_HALO_IDLE)
        return TVI_REFUSE("%s: no exchange has begun", __func__);
    const tv_status status = receive(halo, TV_OK, ghosts);
    TVI_TRY(tvi_comm_check_same(tv_layout_comm(halo->layout), status, __func__,
                                "the number of columns", halo->columns));
    return unpack(halo, ghosts);
}

tv_status tv_halo_exchange(tv_halo *halo, const tv_multivec *x, tv_multivec *ghosts)
{
    TVI_TRACE(__func__);
    TVI_TRY(tv_halo_begin(halo, x));
    return tv_halo_end(halo, ghosts);
}
