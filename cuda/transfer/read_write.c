/* Moving a multivector's elements to and from a host array. */
#include "cuda/runtime/checks.h"
#include "cuda/transfer/transfer.h"

static tv_status move(const char *call, tvk_direction direction, const tv_multivec *x,
                      tv_type host_type, void *host, int64_t ld)
{
    TVI_TRACE(call);
    TVI_TRY(tvi_check_pointer(call, "x", x));
    const size_t size = tv_type_size(x->type);
    TVI_TRY(tvi_check_host_type(call, "host", host_type, x->type));
    TVI_TRY(tvi_check_layout(call, "ld", x->rows, x->columns, ld, size));
    if (x->rows > 0 && x->columns > 0)
        TVI_TRY(tvi_check_pointer(call, "host", host));
    TVI_TRY(tvi_check_not_recording(call, x->context));

    const tvi_region device = tvi_region_of(x);
    const tvk_transfer_task task = tvi_host_transfer(direction, device.width, device.count, host,
                                                     ld * (int64_t)size, x->v_, device.pitch);
    return tvi_transfer(x->context->queue, &task);
}

tv_status tv_write_as(tv_multivec *x, tv_type host_type, const void *host, int64_t ld)
{
    return move("tv_write", TVK_TO_DEVICE, x, host_type, (void *)host, ld);
}

tv_status tv_read_as(const tv_multivec *x, tv_type host_type, void *host, int64_t ld)
{
    return move("tv_read", TVK_TO_HOST, x, host_type, host, ld);
}
