#include "solver/room.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>

#include "spgpu/error.h"

static double process_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

tv_status tvi_check_room(tv_backend backend, int device, int sharers, double bytes,
                         const char *format, ...)
{
    tv_device_info info;
    TVI_TRY(tv_device_describe(backend, device, &info));
    double room = (double)info.memory_bytes / sharers;
    if (info.backend == TV_BACKEND_HOST)
        room = fmin(room, fmin(process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)));
    if (bytes <= room)
        return TV_OK;

    char subject[TVI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    return TVI_FAIL(TV_ERROR_MEMORY,
                    "%s would need %.0f MB of %s memory on a rank that can have %.0f MB", subject,
                    ceil(bytes / 1e6), tv_backend_name(info.backend), floor(room / 1e6));
}
