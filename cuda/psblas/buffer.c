/* Raw and pinned memory. */
#include "cuda/psblas/buffer.h"

#include "cuda/psblas/ledger.h"
#include "cuda/psblas/runtime.h"
#include "cuda/transfer/transfer.h"

static tv_status bytes_of(size_t element_bytes, int m, int n, int64_t *bytes)
{
    TVI_TRY(tvp_require_count("m", m));
    TVI_TRY(tvp_require_count("n", n));
    if (__builtin_mul_overflow((int64_t)m * n, element_bytes, bytes))
        return TVI_REFUSE("%d x %d elements are too many", m, n);
    return TV_OK;
}

static tv_status allocate_memory(void **memory, tv_memory_kind kind, int64_t bytes)
{
    TVI_TRY(tvp_require("the place for the new pointer", memory));
    *memory = NULL;
    TVI_TRY(tvp_require_count("bytes", bytes));
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    return tv_memory_allocate(memory, context, kind, bytes);
}

static tv_status allocate_bytes(void **dev, int64_t bytes)
{
    TVI_TRY(allocate_memory(dev, TV_MEMORY_DEVICE, bytes));
    const tv_status status = *dev ? tvp_ledger_enter(TVP_BUFFER, *dev) : TV_OK;
    if (status != TV_OK) {
        (void)tv_memory_free(tvp_process.handle.context, TV_MEMORY_DEVICE, *dev);
        *dev = NULL;
    }
    return status;
}

int allocRemoteBuffer(void **dev, tv_psblas_bytes bytes)
{
    return TVP_CALL(allocate_bytes(dev, (int64_t)bytes));
}

tv_status tvp_allocate_buffer(void **dev, size_t element_bytes, int m, int n)
{
    if (dev)
        *dev = NULL;
    int64_t bytes = 0;
    TVI_TRY(bytes_of(element_bytes, m, n, &bytes));
    return allocate_bytes(dev, bytes);
}

tv_status tvp_free_buffer(void *dev)
{
    if (!dev || tvp_ledger_remove(TVP_BUFFER, dev) == TVP_DESTROYED)
        return TV_OK;
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    return tv_memory_free(context, TV_MEMORY_DEVICE, dev);
}

int freeRemoteBuffer(void *dev)
{
    return TVP_CALL(tvp_free_buffer(dev));
}

tv_status tvp_copy_runs(tvk_direction direction, void *dev, int64_t dev_pitch, void *host,
                        int64_t host_pitch, int64_t width, int64_t count)
{
    TVI_TRY(tvp_require_count("bytes", width));
    if (width == 0 || count == 0)
        return TV_OK;
    TVI_TRY(tvp_require("dev", dev));
    TVI_TRY(tvp_require("host", host));
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    TVI_TRY(tvi_check_not_recording("a copy", context));
    const tvk_transfer_task task =
        tvi_host_transfer(direction, width, count, host, host_pitch, dev, dev_pitch);
    return tvp_waited(tvi_transfer(context->queue, &task));
}

static tv_status copy_bytes(tvk_direction direction, void *dev, void *host, int64_t bytes)
{
    return tvp_copy_runs(direction, dev, bytes, host, bytes, bytes, 1);
}

int writeRemoteBuffer(void *host, void *dev, tv_psblas_bytes bytes)
{
    return TVP_CALL(copy_bytes(TVK_TO_DEVICE, dev, host, (int64_t)bytes));
}

int readRemoteBuffer(void *host, void *dev, tv_psblas_bytes bytes)
{
    return TVP_CALL(copy_bytes(TVK_TO_HOST, dev, host, (int64_t)bytes));
}

tv_status tvp_copy_buffer(tvk_direction direction, void *dev, void *host, size_t element_bytes,
                          int m, int n, int first, int base)
{
    int64_t bytes = 0, offset = 0;
    TVI_TRY(bytes_of(element_bytes, m, n, &bytes));
    if (bytes == 0)
        return TV_OK;
    TVI_TRY(tvp_offset("first", first, base, &offset));
    TVI_TRY(tvp_require("dev", dev));
    return copy_bytes(direction, (char *)dev + offset * (int64_t)element_bytes, host, bytes);
}

static tv_status register_bytes(void *host, void **dev, int64_t bytes)
{
    TVI_TRY(tvp_require("dev", dev));
    TVI_TRY(tvp_require_count("bytes", bytes));
    if (bytes == 0) {
        *dev = NULL;
        return TV_OK;
    }
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    TVI_TRY(tv_memory_register(context, host, bytes, dev));
    const tv_status status = tvp_ledger_enter(TVP_PINNED_ARRAY, host);
    if (status != TV_OK) {
        (void)tv_memory_unregister(context, host);
        *dev = NULL;
    }
    return status;
}

int registerMappedMemory(void *host, void **dev, tv_psblas_bytes bytes)
{
    return TVP_CALL(register_bytes(host, dev, (int64_t)bytes));
}

int hostRegisterMapped(void *host, tv_psblas_long_bytes bytes)
{
    void *alias = NULL;
    return TVP_CALL(register_bytes(host, &alias, (int64_t)bytes));
}

tv_status tvp_register_array(void *host, void **dev, size_t element_bytes, int n)
{
    int64_t bytes = 0;
    TVI_TRY(bytes_of(element_bytes, 1, n, &bytes));
    return register_bytes(host, dev, bytes);
}

static tv_status unregister_array(void *host)
{
    if (tvp_ledger_remove(TVP_PINNED_ARRAY, host) != TVP_ALIVE)
        return TV_OK;
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    return tvp_waited(tv_memory_unregister(context, host));
}

int unregisterMapped(void *host)
{
    return TVP_CALL(unregister_array(host));
}

int unregisterMappedMemory(void *host)
{
    return TVP_CALL(unregister_array(host));
}

static tv_status find_alias(void **dev, void *host)
{
    TVI_TRY(tvp_require("dev", dev));
    TVI_TRY(tvp_require("host", host));
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    return tvp_device_alias(dev, context, host);
}

int getDevicePointer(void **dev, void *host)
{
    return TVP_CALL(find_alias(dev, host));
}

static tv_status allocate_mapped(void **host, void **dev, int64_t bytes)
{
    TVI_TRY(tvp_require("dev", dev));
    *dev = NULL;
    TVI_TRY(allocate_memory(host, TV_MEMORY_PINNED, bytes));
    const tv_status status = *host ? find_alias(dev, *host) : TV_OK;
    if (status != TV_OK) {
        (void)tv_memory_free(tvp_process.handle.context, TV_MEMORY_PINNED, *host);
        *host = NULL;
    }
    return status;
}

int allocMappedMemory(void **host, void **dev, tv_psblas_bytes bytes)
{
    return TVP_CALL(allocate_mapped(host, dev, (int64_t)bytes));
}
