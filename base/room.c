#include "base/room.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/error.h"

/* The kernel knows the process's limits, and how much of them is used. No page is touched. */
static bool process_may_map(size_t bytes)
{
    void *trial = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes + 1) == 0;
}

tv_status tvi_check_room(tv_backend backend, int device, int sharers, double bytes,
                         const char *format, ...)
{
    tv_device_info info;
    TVI_TRY(tv_device_describe(backend, device, &info));
    const double share = (double)info.memory_bytes / sharers;
    if (bytes <= share && (info.backend != TV_BACKEND_HOST || process_may_map((size_t)bytes)))
        return TV_OK;

    char subject[TVI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    if (bytes <= share)
        return TVI_FAIL(TV_ERROR_MEMORY,
                        "%s would need %.0f MB of host memory, more than this process's limits "
                        "leave; see ulimit -v and -d",
                        subject, ceil(bytes / 1e6));
    return TVI_FAIL(TV_ERROR_MEMORY,
                    "%s would need %.0f MB of %s memory on a rank that can have %.0f MB", subject,
                    ceil(bytes / 1e6), tv_backend_name(info.backend), floor(share / 1e6));
}
