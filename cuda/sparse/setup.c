#include "cuda/sparse/setup.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/transfer/transfer.h"

typedef struct tvi_held_array {
    struct tvi_held_array *next;
    void *data;
} held_array;

static const tvk_setup_ops *ops_of(const tvi_setup *setup)
{
    return setup->context->backend->setup;
}

static tvk_queue *queue_of(const tvi_setup *setup)
{
    return setup->context->queue->handle;
}

/* Whether a step that waits or allocates can go ahead. */
static bool may_run_now(tvi_setup *setup)
{
    TVI_THEN(setup->status, tvi_check_not_recording(setup->call, setup->context));
    return !tvi_setup_failed(setup);
}

tv_status tvi_setup_end(tvi_setup *setup)
{
    while (setup->temporaries)
        tvi_release(setup, setup->temporaries->data);
    return setup->status;
}

void *tvi_temporary(tvi_setup *setup, int64_t count, size_t item_bytes)
{
    if (!may_run_now(setup))
        return NULL;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(tvk_max(count, 1), item_bytes, &bytes)) {
        setup->status =
            TVI_FAIL(TV_ERROR_MEMORY, "%s: no memory for %" PRId64 " items", setup->call, count);
        return NULL;
    }
    held_array *held = tvi_allocate(1, sizeof *held);
    setup->status = held ? ops_of(setup)->allocate(&held->data, queue_of(setup), (size_t)bytes)
                         : TV_ERROR_MEMORY;
    if (tvi_setup_failed(setup)) {
        free(held);
        return NULL;
    }
    held->next = setup->temporaries;
    setup->temporaries = held;
    return held->data;
}

tvk_integers tvi_temporary_integers(tvi_setup *setup, int64_t count, int64_t largest)
{
    const size_t bytes = largest <= INT32_MAX ? sizeof(int32_t) : sizeof(int64_t);
    return (tvk_integers){.data = tvi_temporary(setup, count, bytes), .bytes = (int)bytes};
}

void *tvi_counters(tvi_setup *setup, size_t bytes)
{
    const int64_t count = (int64_t)(bytes / sizeof(int64_t));
    int64_t *counters = tvi_temporary(setup, count, sizeof *counters);
    TVI_FOR_EACH(setup, set_integers, count, .list = tvi_int64s(counters));
    return counters;
}

/* Takes an array off the list of temporaries, and tells whether it was on it. */
static bool forget(tvi_setup *setup, const void *data)
{
    held_array **link = &setup->temporaries;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    held_array *held = *link;
    if (!held)
        return false;
    *link = held->next;
    free(held);
    return true;
}

void tvi_release(tvi_setup *setup, const void *temporary)
{
    if (forget(setup, temporary))
        ops_of(setup)->free(queue_of(setup), (void *)temporary);
}

tvi_storage *tvi_keep(tvi_setup *setup, void *temporary)
{
    tvi_storage *storage = NULL;
    TVI_THEN(setup->status, tvi_storage_create(&storage, setup->context, 0, NULL));
    if (storage && forget(setup, temporary)) {
        storage->data = temporary;
        storage->from_setup = true;
    }
    return storage;
}

void tvi_run_body(tvi_setup *setup, tvk_body_task *task, const void *arguments, size_t bytes)
{
    if (task->end <= task->first)
        return;
    if (task->type == TV_INT32) /* none was given, so any will do */
        task->type = TV_FLOAT;
    memcpy(task->arguments, arguments, bytes);
    TVI_THEN(setup->status, ops_of(setup)->for_each(queue_of(setup), task));
}

void tvi_scan(tvi_setup *setup, int64_t *starts, int64_t count)
{
    if (may_run_now(setup))
        setup->status = ops_of(setup)->scan(queue_of(setup), starts, count);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the task writes the payloads
void tvi_sort(tvi_setup *setup, int64_t count, tvk_integers keys, int bits, uint32_t *payloads)
{
    if (count > INT32_MAX)
        TVI_THEN(setup->status,
                 TVI_REFUSE("%s: %" PRId64 " entries are more than one device can sort at "
                            "once, 2^31 - 1",
                            setup->call, count));
    if (count < 2 || bits == 0)
        return;
    tvk_sort_task task = {.count = (int32_t)count,
                          .key_bytes = keys.bytes,
                          .bits = bits,
                          .keys = keys.data,
                          .payloads = payloads};
    task.spare_keys = tvi_temporary(setup, count, (size_t)keys.bytes);
    task.spare_payloads = tvi_temporary(setup, count, sizeof *payloads);
    TVI_THEN(setup->status, ops_of(setup)->sort(queue_of(setup), &task));
    tvi_release(setup, task.spare_payloads);
    tvi_release(setup, task.spare_keys);
}

void tvi_fetch(tvi_setup *setup, int count, const int64_t *const *places, int64_t *numbers)
{
    memset(numbers, 0, (size_t)count * sizeof *numbers);
    if (may_run_now(setup))
        setup->status = ops_of(setup)->fetch(queue_of(setup), count, places, numbers);
}

int64_t tvi_fetch_one(tvi_setup *setup, const int64_t *array, int64_t index)
{
    const int64_t *place = array ? array + index : NULL;
    int64_t number;
    tvi_fetch(setup, 1, &place, &number);
    return number;
}

int64_t tvi_fetch_integer(tvi_setup *setup, tvk_integers list, int64_t index)
{
    int64_t *copy = tvi_temporary(setup, 1, sizeof *copy);
    if (!copy)
        return 0;
    list.data = (char *)list.data + index * list.bytes;
    TVI_FOR_EACH(setup, copy_integers, 1, .from = list, .to = tvi_int64s(copy));
    return tvi_fetch_one(setup, copy, 0);
}

void tvi_fetch_counters(tvi_setup *setup, const void *counters, size_t bytes, void *host)
{
    const int count = (int)(bytes / sizeof(int64_t));
    const int64_t *places[TVK_MOST_FETCHED] = {NULL};
    for (int k = 0; counters && k < count; ++k)
        places[k] = (const int64_t *)counters + k;
    tvi_fetch(setup, count, places, host);
}

void *tvi_upload(tvi_setup *setup, const void *host, int64_t count, size_t item_bytes)
{
    void *copy = tvi_temporary(setup, count, item_bytes);
    if (!copy)
        return NULL;
    const tvk_transfer_task upload =
        tvi_bytes_transfer(TVK_TO_DEVICE, count * (int64_t)item_bytes, (void *)host, copy);
    setup->status = tvi_transfer(setup->context->queue, &upload);
    return copy;
}

void tvi_download(tvi_setup *setup, const void *device, int64_t bytes, void *host)
{
    const tvk_transfer_task download = tvi_bytes_transfer(TVK_TO_HOST, bytes, host, (void *)device);
    if (may_run_now(setup))
        setup->status = tvi_transfer(setup->context->queue, &download);
}

void *tvi_copy_to_host(tvi_setup *setup, const void *device, int64_t count, size_t item_bytes)
{
    void *host = tvi_setup_failed(setup) ? NULL : tvi_allocate(count, item_bytes);
    TVI_THEN(setup->status, host ? TV_OK : TV_ERROR_MEMORY);
    tvi_download(setup, device, count * (int64_t)item_bytes, host);
    if (!tvi_setup_failed(setup))
        return host;
    free(host);
    return NULL;
}

void tvi_setup_wait(tvi_setup *setup)
{
    if (may_run_now(setup))
        setup->status = setup->context->backend->queue->wait(queue_of(setup));
}

static tv_status check_array(const tvi_setup *setup, tvi_user_array array)
{
    const char *call = setup->call;
    if (array.where != TV_ON_HOST && array.where != TV_ON_DEVICE)
        return TVI_REFUSE("%s: %d is neither TV_ON_HOST nor TV_ON_DEVICE", call, (int)array.where);
    if (array.count == 0)
        return TV_OK;
    TVI_TRY(tvi_check_pointer(call, array.name, array.data));
    if ((uintptr_t)array.data % array.alignment != 0)
        return TVI_REFUSE("%s: %s (%p) is not aligned to %zu bytes", call, array.name, array.data,
                          array.alignment);
    bool on_host = false, on_device = false;
    TVI_TRY(ops_of(setup)->locate(setup->context->device, array.data, &on_host, &on_device));
    if (array.where == TV_ON_HOST && !on_host)
        return TVI_REFUSE("%s: %s (%p) is device memory, but must be host memory", call, array.name,
                          array.data);
    if (array.where == TV_ON_DEVICE && !on_device)
        return TVI_REFUSE("%s: %s (%p) is %s memory, but must be this device's memory", call,
                          array.name, array.data, on_host ? "host" : "another device's");
    return TV_OK;
}

void tvi_check_array(tvi_setup *setup, tvi_user_array array)
{
    TVI_THEN(setup->status, check_array(setup, array));
}

const void *tvi_array_on_device(tvi_setup *setup, tvi_user_array array)
{
    tvi_check_array(setup, array);
    if (tvi_needs_transfer(setup, array))
        return tvi_upload(setup, array.data, array.count, array.item_bytes);
    return array.data;
}

tvi_user_array tvi_index_array(tvi_setup *setup, const char *name, tv_location where,
                               tvk_integers indices, int64_t count)
{
    if (indices.bytes != sizeof(int32_t) && indices.bytes != sizeof(int64_t))
        TVI_THEN(setup->status, TVI_REFUSE("%s: %s has integers of %d bytes, but needs 4 or 8",
                                           setup->call, name, indices.bytes));
    return (tvi_user_array){.name = name,
                            .where = where,
                            .data = indices.data,
                            .count = count,
                            .item_bytes = (size_t)indices.bytes,
                            .alignment = (size_t)indices.bytes};
}

tvi_user_array tvi_value_array(tv_location where, tv_type type, const void *values, int64_t count)
{
    return (tvi_user_array){.name = "values",
                            .where = where,
                            .data = values,
                            .count = count,
                            .item_bytes = tv_type_size(type),
                            .alignment = tv_type_size(tv_type_real(type))};
}

tvk_integers tvi_indices_on_device(tvi_setup *setup, const char *name, tv_location where,
                                   tvk_integers indices, int64_t count)
{
    const tvi_user_array array = tvi_index_array(setup, name, where, indices, count);
    indices.data = (void *)tvi_array_on_device(setup, array);
    return indices;
}

const void *tvi_values_on_device(tvi_setup *setup, tv_location where, tv_type type,
                                 const void *values, int64_t count)
{
    return tvi_array_on_device(setup, tvi_value_array(where, type, values, count));
}
