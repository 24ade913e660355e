/* Linked with tallvec-solve's own objects, this gives it the faults that the environment names:
 *
 *   FAULT_ALLOCATIONS=N   only the first N allocations succeed
 *   FAULT_DISK_BYTES=N    once it writes results, no file grows past N bytes
 *   FAULT_STALL=1         it stalls for good before a file of results is complete, and makes a link
 *                         `stalled` that says whether this folder takes files with no name
 *   FAULT_NO_TMPFILE=1    no folder takes such files
 *   FAULT_SIGNAL=N        it gets that signal part of the way through copying a draft
 *   FAULT_TERMINAL=1      it shows progress, as on a terminal
 *   FAULT_SHOW_PEAK=1     at its end, it prints the most memory that it had allocated */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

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
WRAPPED(write);
WRAPPED(fsync);
WRAPPED(openat);
WRAPPED(sendfile);
WRAPPED(isatty);

/* MPI could not start under such a limit. */
ssize_t __wrap_write(int descriptor, const void *text, size_t count)
{
    const char *setting = getenv("FAULT_DISK_BYTES");
    const rlim_t bytes = setting ? strtoul(setting, NULL, 10) : 0;
    if (setting && setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) != 0)
        abort();
    return __real_write(descriptor, text, count);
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

int __wrap_openat(int folder, const char *path, int flags, ...)
{
    const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_unnamed && getenv("FAULT_NO_TMPFILE")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = is_unnamed || (flags & O_CREAT) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return __real_openat(folder, path, flags, mode);
}

/* The pause gives another thread the time to take the signal. */
ssize_t __wrap_sendfile(int file, int draft, off_t *offset, size_t count)
{
    const char *number = getenv("FAULT_SIGNAL");
    if (!number || *offset > 0)
        return __real_sendfile(file, draft, offset, count);
    const ssize_t copied = __real_sendfile(file, draft, offset, 10);
    if (kill(getpid(), (int)strtol(number, NULL, 10)) != 0 || usleep(100000) != 0)
        abort();
    return copied;
}

int __wrap_isatty(int descriptor)
{
    return getenv("FAULT_TERMINAL") || __real_isatty(descriptor);
}
// NOLINTEND(bugprone-reserved-identifier)
