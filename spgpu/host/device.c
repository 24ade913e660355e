/* The host as a device, and its memory. It has no state, so its tvk_device is NULL. */
#include "spgpu/ops/device.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, HUGE_PAGE_BYTES = 2 << 20 };

static int count(const char **why_none)
{
    (void)why_none;
    return 1;
}

static int64_t physical_bytes(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static tv_status describe(int number, tv_device_info *info)
{
    (void)number;
    *info = (tv_device_info){
        .name = "host",
        .memory_bytes = physical_bytes(),
        .backend = TV_BACKEND_HOST,
        .multiprocessors = omp_get_max_threads(),
        .unified_addressing = 1,
    };
    return TV_OK;
}

static tv_status open_device(tvk_device **device, int number)
{
    (void)number;
    *device = NULL;
    return TV_OK;
}

static void close_device(tvk_device *device)
{
    (void)device;
}

static tv_status wait_for_device(tvk_device *device)
{
    (void)device;
    return TV_OK;
}

static tv_status call_within(tvk_device *device, tv_status (*work)(void *), void *argument)
{
    (void)device;
    return work(argument);
}

const tvk_device_ops tvk_host_device_ops = {
    .count = count,
    .describe = describe,
    .open = open_device,
    .close = close_device,
    .wait = wait_for_device,
    .call_within = call_within,
};

static tv_status allocate(void **memory, tvk_device *device, tv_memory_kind kind, size_t bytes)
{
    (void)device, (void)kind;
    const bool large = bytes >= (size_t)4 * HUGE_PAGE_BYTES;
    /* The kernel may grant more than the machine has, and kill the process when it is touched. */
    if ((large && bytes > (size_t)physical_bytes()) ||
        posix_memalign(memory, large ? HUGE_PAGE_BYTES : ALIGNMENT, bytes) != 0)
        return TVI_FAIL(TV_ERROR_MEMORY, "no host memory for %zu bytes", bytes);
    if (large)
        (void)madvise(*memory, bytes, MADV_HUGEPAGE); /* only a hint */
    return TV_OK;
}

static tv_status free_memory(tvk_device *device, tv_memory_kind kind, void *memory)
{
    (void)device, (void)kind;
    free(memory);
    return TV_OK;
}

/* Unlike sysconf's free pages, this counts the page cache, which gives way to a program. */
static tv_status available(tvk_device *device, int64_t *bytes)
{
    (void)device;
    static const char label[] = "MemAvailable:";
    char line[128];
    bool found = false;
    FILE *file = fopen("/proc/meminfo", "re");
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    if (file)
        (void)fclose(file);
    if (!found)
        return TVI_FAIL(TV_ERROR_DEVICE, "/proc/meminfo does not tell the available memory");
    *bytes = 1024 * (int64_t)strtoll(line + strlen(label), NULL, 10);
    return TV_OK;
}

static tv_status pin(tvk_device *device, void *host, size_t bytes, void **device_alias)
{
    (void)device, (void)bytes;
    *device_alias = host;
    return TV_OK;
}

static tv_status unpin(tvk_device *device, void *host)
{
    (void)device, (void)host;
    return TV_OK;
}

static tv_status reaches(tvk_device *device, const void *address, bool *reached)
{
    (void)device, (void)address;
    *reached = true;
    return TV_OK;
}

/* The C library's allocator is the pool. */
static tv_status set_pool(tvk_device *device, int64_t bytes)
{
    (void)device, (void)bytes;
    return TV_OK;
}

static tv_status pool_allocate(void **memory, tvk_queue *queue, size_t bytes)
{
    (void)queue;
    return allocate(memory, NULL, TV_MEMORY_DEVICE, bytes);
}

static void pool_free(tvk_queue *queue, void *memory)
{
    (void)queue;
    free(memory);
}

const tvk_memory_ops tvk_host_memory_ops = {
    .allocate = allocate,
    .free = free_memory,
    .available = available,
    .pin = pin,
    .unpin = unpin,
    .reaches = reaches,
    .set_pool = set_pool,
    .pool_allocate = pool_allocate,
    .pool_free = pool_free,
};
