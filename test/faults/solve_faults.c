/* Linked with tallvec-solve's own objects, this gives it the faults that the environment names:
 *
 *   FAULT_ALLOCATIONS=N   only the first N allocations succeed
 *   FAULT_DISK_BYTES=N    once it writes results, no file grows past N bytes
 *   FAULT_STALL=1         it stalls for good before a file of results is complete, and makes a link
 *                         `stalled` that says whether this folder takes files with no name
 *   FAULT_NO_PROC=1       it has no /proc, through which such a file would get its name
 *   FAULT_TERMINAL=1      it shows progress, as on a terminal
 *   FAULT_SHOW_PEAK=1     at its end, it prints the most memory that it had allocated */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "test/faults/fault.h"

__attribute__((constructor)) static void limit_allocations(void)
{
    const char *count = getenv("FAULT_ALLOCATIONS");
    if (count)
        arm_fault(ALL_ALLOCATIONS, strtol(count, NULL, 10));
}

__attribute__((destructor)) static void show_peak(void)
{
    if (getenv("FAULT_SHOW_PEAK"))
        (void)fprintf(stderr, "peak bytes: %lld\n", (long long)peak_bytes());
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
WRAPPED(gzvprintf);
WRAPPED(fsync);
WRAPPED(access);
WRAPPED(isatty);

/* MPI could not start under such a limit. */
int __wrap_gzvprintf(gzFile stream, const char *format, va_list arguments)
{
    const char *setting = getenv("FAULT_DISK_BYTES");
    const rlim_t bytes = setting ? strtoul(setting, NULL, 10) : 0;
    if (setting && setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) != 0)
        abort();
    return __real_gzvprintf(stream, format, arguments);
}

int __wrap_fsync(int descriptor)
{
    if (!getenv("FAULT_STALL"))
        return __real_fsync(descriptor);
    if (symlink(open(".", O_TMPFILE | O_WRONLY, 0600) >= 0 ? "unnamed" : "named", "stalled") != 0)
        abort();
    for (;;)
        pause();
}

int __wrap_access(const char *path, int mode)
{
    if (!getenv("FAULT_NO_PROC") || strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return __real_access(path, mode);
    errno = ENOENT;
    return -1;
}

int __wrap_isatty(int descriptor)
{
    return getenv("FAULT_TERMINAL") || __real_isatty(descriptor);
}
// NOLINTEND(bugprone-reserved-identifier)
