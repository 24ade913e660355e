/* The host's scan and sort. Each cuts its array into a share for every thread, counts within the
 * shares, and then tells each share where it starts. */
#include "spgpu/host/setup.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "spgpu/ops/device.h"

enum { MOST_SHARES = 256, MOST_DIGIT_BITS = 11 };

static int share_count(int64_t items)
{
    return items < TVK_PARALLEL_ELEMENTS ? 1 : (int)tvk_min(omp_get_max_threads(), MOST_SHARES);
}

static int64_t share_start(int64_t items, int shares, int share)
{
    return items * share / shares;
}

static tv_status scan(tvk_queue *queue, int64_t *starts, int64_t count)
{
    (void)queue;
    const int shares = share_count(count);
    int64_t before[MOST_SHARES] = {0};
#pragma omp parallel for if (shares > 1)
    for (int share = 1; share < shares; ++share) {
        const int64_t end = share_start(count, shares, share);
        int64_t sum = 0;
        for (int64_t k = share_start(count, shares, share - 1); k < end; ++k)
            sum += starts[k + 1];
        before[share] = sum;
    }
    for (int share = 1; share < shares; ++share)
        before[share] += before[share - 1];

    starts[0] = 0;
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; ++share) {
        const int64_t end = share_start(count, shares, share + 1);
        int64_t sum = before[share];
        for (int64_t k = share_start(count, shares, share); k < end; ++k) {
            sum += starts[k + 1];
            starts[k + 1] = sum;
        }
    }
    return TV_OK;
}

/* One pass of a radix sort, from the task's arrays to its spare ones. */
typedef struct sort_pass {
    tvk_sort_task task;
    int shift, digits, shares;
    int32_t *places; /* for each share and digit: a count, and then where its next key goes */
} sort_pass;

TVK_FORMULA uint64_t key_at(const tvk_sort_task *task, int64_t k)
{
    return task->key_bytes == 4 ? ((const uint32_t *)task->keys)[k]
                                : ((const uint64_t *)task->keys)[k];
}

static void count_digits(sort_pass pass, int share)
{
    int32_t *counts = pass.places + (ptrdiff_t)share * pass.digits;
    memset(counts, 0, (size_t)pass.digits * sizeof *counts);
    const int64_t end = share_start(pass.task.count, pass.shares, share + 1);
    for (int64_t k = share_start(pass.task.count, pass.shares, share); k < end; ++k)
        ++counts[key_at(&pass.task, k) >> pass.shift & (uint64_t)(pass.digits - 1)];
}

static void place_digits(sort_pass pass)
{
    int32_t next = 0;
    for (int digit = 0; digit < pass.digits; ++digit) {
        for (int share = 0; share < pass.shares; ++share) {
            int32_t *place = &pass.places[share * pass.digits + digit];
            const int32_t count = *place;
            *place = next;
            next += count;
        }
    }
}

static void move_keys(sort_pass pass, int share)
{
    const tvk_sort_task task = pass.task;
    int32_t *places = pass.places + (ptrdiff_t)share * pass.digits;
    const int64_t end = share_start(task.count, pass.shares, share + 1);
    for (int64_t k = share_start(task.count, pass.shares, share); k < end; ++k) {
        const uint64_t key = key_at(&task, k);
        const int32_t place = places[key >> pass.shift & (uint64_t)(pass.digits - 1)]++;
        if (task.key_bytes == 4)
            ((uint32_t *)task.spare_keys)[place] = (uint32_t)key;
        else
            ((uint64_t *)task.spare_keys)[place] = key;
        task.spare_payloads[place] = task.payloads[k];
    }
}

static tvk_sort_task with_arrays_swapped(tvk_sort_task task)
{
    tvk_sort_task swapped = task;
    swapped.keys = task.spare_keys;
    swapped.spare_keys = task.keys;
    swapped.payloads = task.spare_payloads;
    swapped.spare_payloads = task.payloads;
    return swapped;
}

static tv_status sort(tvk_queue *queue, const tvk_sort_task *task)
{
    (void)queue;
    const int passes = (int)tvk_divide_up(task->bits, MOST_DIGIT_BITS);
    const int digit_bits = (int)tvk_divide_up(task->bits, passes);
    sort_pass pass = {.task = *task, .digits = 1 << digit_bits, .shares = share_count(task->count)};
    pass.places = tvi_allocate((int64_t)pass.shares * pass.digits, sizeof *pass.places);
    if (!pass.places)
        return TV_ERROR_MEMORY;
    for (; pass.shift < task->bits; pass.shift += digit_bits) {
#pragma omp parallel for if (pass.shares > 1)
        for (int share = 0; share < pass.shares; ++share)
            count_digits(pass, share);
        place_digits(pass);
#pragma omp parallel for if (pass.shares > 1)
        for (int share = 0; share < pass.shares; ++share)
            move_keys(pass, share);
        pass.task = with_arrays_swapped(pass.task);
    }
    free(pass.places);
    if (pass.task.keys != task->keys) {
        memcpy(task->keys, pass.task.keys, (size_t)task->count * (size_t)task->key_bytes);
        memcpy(task->payloads, pass.task.payloads, (size_t)task->count * sizeof *task->payloads);
    }
    return TV_OK;
}

static tv_status fetch(tvk_queue *queue, int count, const int64_t *const *places, int64_t *numbers)
{
    (void)queue;
    for (int k = 0; k < count; ++k)
        numbers[k] = *places[k];
    return TV_OK;
}

static tv_status allocate(void **memory, tvk_queue *queue, size_t bytes)
{
    return tvk_host_memory_ops.pool_allocate(memory, queue, bytes);
}

static void free_memory(tvk_queue *queue, void *memory)
{
    tvk_host_memory_ops.pool_free(queue, memory);
}

static tv_status locate(tvk_device *device, const void *address, bool *on_host, bool *on_device)
{
    (void)device, (void)address;
    *on_host = true;
    *on_device = true;
    return TV_OK;
}

const tvk_setup_ops tvk_host_setup_ops = {.for_each = tvk_host_for_each,
                                          .scan = scan,
                                          .sort = sort,
                                          .fetch = fetch,
                                          .allocate = allocate,
                                          .free = free_memory,
                                          .locate = locate};
