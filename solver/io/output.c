#include "solver/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"

struct tvi_output {
    const char *path;
    int descriptor;
    gzFile stream; /* on a duplicate, so that the descriptor can be synced after it closes */
    locale_t locale;
    int failure;           /* the first errno */
    char target[PATH_MAX]; /* empty if written directly */
    char draft[PATH_MAX];  /* empty while the file has no name */
    char unnamed[32];      /* the way to it until then */
};

static void note_failure(tvi_output *output)
{
    if (output->failure == 0)
        output->failure = errno ? errno : EIO;
}

static tv_status report(const char *path, int failure)
{
    return TVI_FAIL(failure == ENOMEM ? TV_ERROR_MEMORY : TV_ERROR_FILE, "cannot write %s: %s",
                    path, strerror(failure));
}

static bool is_standard_output(const struct stat *file)
{
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
           out.st_ino == file->st_ino;
}

/* `name` in the folder of `target`. */
static bool name_beside(const char *target, const char *name, char beside[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    const int folder_length = slash ? (int)(slash + 1 - target) : 0;
    errno = ENAMETOOLONG;
    return snprintf(beside, PATH_MAX, "%.*s%s", folder_length, target, name) < PATH_MAX;
}

/* A name beside the target that is free now. */
static bool find_draft_name(const char *target, char draft[PATH_MAX])
{
    struct stat other;
    for (int attempt = 0;; ++attempt) {
        char name[64];
        (void)snprintf(name, sizeof name, "tallvec-%ld-%d.part", (long)getpid(), attempt);
        if (!name_beside(target, name, draft))
            return false;
        if (lstat(draft, &other) != 0)
            return errno == ENOENT;
    }
}

/* Gives the unnamed file a name, or creates a file if there is none; not by mkstemp, whose files
 * ignore the umask. The descriptor, or -1. */
static int name_draft(tvi_output *output)
{
    char draft[PATH_MAX];
    while (find_draft_name(output->target, draft)) {
        int descriptor = output->descriptor;
        if (descriptor < 0)
            descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, output->unnamed, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
            descriptor = -1;
        if (descriptor >= 0)
            memcpy(output->draft, draft, strlen(draft) + 1);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

/* A file with no name vanishes however the process ends. NFS, for one, has no such files. */
static int create_draft(tvi_output *output)
{
    char folder[PATH_MAX];
    if (!name_beside(output->target, ".", folder))
        return -1;
    const int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
        (void)snprintf(output->unnamed, sizeof output->unnamed, "/proc/self/fd/%d", descriptor);
        if (access(output->unnamed, F_OK) == 0)
            return descriptor;
        (void)close(descriptor);
    }
    return name_draft(output);
}

/* An old file keeps its permissions, and a link to it stays a link. */
static int open_descriptor(tvi_output *output)
{
    struct stat old;
    if (stat(output->path, &old) != 0) {
        if (errno != ENOENT || *output->path == '\0')
            return -1;
        (void)snprintf(output->target, sizeof output->target, "%s", output->path);
        return create_draft(output);
    }
    if (is_standard_output(&old))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old.st_mode))
        return open(output->path, O_WRONLY | O_CLOEXEC);
    if (access(output->path, W_OK) != 0 || !realpath(output->path, output->target))
        return -1;
    const int descriptor = create_draft(output);
    if (descriptor >= 0)
        (void)fchmod(descriptor, old.st_mode & 0777); /* some file systems have no modes */
    return descriptor;
}

static bool open_stream(tvi_output *output)
{
    output->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!output->locale)
        return false;
    output->descriptor = open_descriptor(output);
    const int duplicate =
        output->descriptor < 0 ? -1 : fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0)
        return false;
    const char *suffix = strrchr(output->path, '.');
    output->stream = gzdopen(duplicate, suffix && strcmp(suffix, ".gz") == 0 ? "w" : "wT");
    if (!output->stream)
        (void)close(duplicate);
    return output->stream != NULL;
}

tv_status tvi_output_open(tvi_output **output, const char *path)
{
    *output = NULL;
    tvi_output *made = tvi_allocate(1, sizeof *made);
    if (!made)
        return TV_ERROR_MEMORY;
    made->path = path;
    made->descriptor = -1;
    if (!open_stream(made))
        return tvi_output_close(made, report(path, errno));
    *output = made;
    return TV_OK;
}

void tvi_output_print(tvi_output *output, const char *format, ...)
{
    if (output->failure != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    const locale_t callers = uselocale(output->locale);
    if (gzvprintf(output->stream, format, arguments) <= 0)
        note_failure(output);
    uselocale(callers);
    va_end(arguments);
}

tv_status tvi_output_close(tvi_output *output, tv_status status)
{
    if (!output)
        return status;
    const bool replaces = status == TV_OK && *output->target;
    if (output->stream && gzclose(output->stream) != Z_OK)
        note_failure(output);
    if (replaces && output->failure == 0 && fsync(output->descriptor) != 0)
        note_failure(output);
    if (replaces && output->failure == 0 && !*output->draft && name_draft(output) < 0)
        note_failure(output);
    if (output->descriptor >= 0 && close(output->descriptor) != 0)
        note_failure(output);
    if (replaces && output->failure == 0 && rename(output->draft, output->target) != 0)
        note_failure(output);
    if (status == TV_OK && output->failure != 0)
        status = report(output->path, output->failure);
    if (*output->draft && status != TV_OK)
        (void)unlink(output->draft);
    if (output->locale)
        freelocale(output->locale);
    free(output);
    return status;
}

tv_status tvi_output_check(const char *path)
{
    /* Opening and closing a pipe would end its reader. */
    struct stat old;
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return TV_OK;
    tvi_output *output = NULL;
    TVI_TRY(tvi_output_open(&output, path));
    (void)tvi_output_close(output, TV_ERROR_FILE);
    return TV_OK;
}

void tvi_output_draft_name(const char *path, char draft[PATH_MAX])
{
    char target[PATH_MAX];
    if (!find_draft_name(realpath(path, target) ? target : path, draft))
        *draft = '\0';
}
