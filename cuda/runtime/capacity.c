/* Refusing what cannot fit before it is begun. */
#include <math.h>

#include "base/memory_cap.h"
#include "cuda/runtime/checks.h"

tv_status tv_device_check_memory(tv_backend backend, int device, int sharers, double bytes,
                                 const char *purpose)
{
    TVI_REQUIRE(purpose);
    if (sharers < 1 || !(bytes >= 0))
        return TVI_REFUSE("%s: sharers is %d and bytes is %g, but they must be at least 1 and 0",
                          __func__, sharers, bytes);
    tv_device_info info;
    TVI_TRY(tv_device_describe(backend, device, &info));
    const double share = (double)info.memory_bytes / sharers;
    if (bytes > share)
        return TVI_FAIL(
            TV_ERROR_MEMORY, "%s would need %.0f MB of %s memory on a rank that can have %.0f MB",
            purpose, ceil(bytes / 1e6), tv_backend_name(info.backend), floor(share / 1e6));
    if (info.backend == TV_BACKEND_HOST && !tvi_memory_fits((size_t)bytes))
        return TVI_FAIL(TV_ERROR_MEMORY,
                        "%s would need %.0f MB of host memory, more than this process's limits "
                        "leave; see ulimit -v and -d",
                        purpose, ceil(bytes / 1e6));
    return TV_OK;
}
