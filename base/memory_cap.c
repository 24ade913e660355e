#include "base/memory_cap.h"

#include <sys/mman.h>
#include <sys/resource.h>

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool tvb_memory_is_capped(void)
{
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

/* The kernel knows the limits, and how much of them is used. */
bool tvi_memory_fits(size_t bytes)
{
    void *trial = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes + 1) == 0;
}
