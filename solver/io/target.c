/* What the path of an output leads to. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <tallvec/output.h>
#include <unistd.h>

#include "solver/io/writer.h"

enum { MOST_LINKS = 40 }; /* as in the kernel */

static bool same_identity(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Moves the target to the folder and the last name of `path`, and overwrites `path`. A relative
 * path starts in the folder where the target was. */
static int move_to(tvo_target *target, char *path)
{
    char *slash = strrchr(path, '/');
    char *name = slash ? slash + 1 : path;
    if (*name == '\0')
        return slash ? EISDIR : ENOENT;
    if (strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    memcpy(target->name, name, strlen(name) + 1);
    *name = '\0';
    const int folder = openat(target->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    tvo_close_target(target);
    target->folder = folder;
    return 0;
}

static bool is_in_proc(const tvo_target *target)
{
    struct statfs system;
    return fstatfs(target->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* realpath would not do. The last link may name a file that does not exist yet, and a link in /proc
 * stands for an open stream, whatever name it shows. */
static int follow_links(tvo_target *target, const char *path)
{
    char next[PATH_MAX];
    if (snprintf(next, sizeof next, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links <= MOST_LINKS; ++links) {
        const int failure = move_to(target, next);
        if (failure || is_in_proc(target))
            return failure;
        const ssize_t length = readlinkat(target->folder, target->name, next, sizeof next - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        next[length] = '\0';
    }
    return ELOOP;
}

/* The descriptor that a name in /proc/PID/fd stands for, or -1. */
static int descriptor_named(const char *name)
{
    char *end = NULL;
    const long number = strtol(name, &end, 10);
    return *end == '\0' ? (int)number : -1;
}

static bool is_open_on(int descriptor, const struct stat *file)
{
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && same_identity(&opened, file);
}

static bool writes_to(int descriptor, const struct stat *file)
{
    return is_open_on(descriptor, file) && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* A descriptor through which this process appends to the file, as to a log; or -1. */
static int find_appender(const struct stat *file)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return -1;
    int found = -1;
    for (const struct dirent *entry = readdir(descriptors); entry; entry = readdir(descriptors)) {
        const int descriptor = descriptor_named(entry->d_name);
        if (writes_to(descriptor, file) && (fcntl(descriptor, F_GETFL) & O_APPEND))
            found = descriptor;
    }
    (void)closedir(descriptors);
    return found;
}

/* This process's descriptor for the target, or -1. Standard output and error come first, so that
 * what the program prints later follows the text instead of overwriting it. */
static int find_stream(const tvo_target *target)
{
    const struct stat *file = &target->identity;
    if (writes_to(STDOUT_FILENO, file))
        return STDOUT_FILENO;
    if (writes_to(STDERR_FILENO, file))
        return STDERR_FILENO;
    if (!is_in_proc(target))
        return find_appender(file);
    const int named = descriptor_named(target->name);
    return is_open_on(named, file) ? named : -1;
}

int tvo_find_target(tvo_target *target, const char *path)
{
    *target = (tvo_target){.kind = TVO_NEW_FILE, .folder = AT_FDCWD, .stream = -1};
    /* The kernel goes first, so that its rules on whose links may be followed hold. */
    const bool exists = stat(path, &target->identity) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    const int failure = follow_links(target, path);
    if (failure)
        return failure;
    if (!exists && is_in_proc(target))
        return EBADF;
    if (!exists)
        return fstat(target->folder, &target->identity) == 0 ? 0 : errno;

    target->stream = find_stream(target);
    if (target->stream >= 0) {
        target->kind = TVO_OWN_STREAM;
        return writes_to(target->stream, &target->identity) ? 0 : EBADF;
    }
    const bool is_file = S_ISREG(target->identity.st_mode) && !is_in_proc(target);
    target->kind = is_file ? TVO_OLD_FILE : TVO_DIRECT;
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? 0 : errno;
}

void tvo_close_target(tvo_target *target)
{
    if (target->folder >= 0)
        (void)close(target->folder);
    target->folder = AT_FDCWD;
}

static bool targets_collide(const tvo_target *a, const tvo_target *b)
{
    if (!same_identity(&a->identity, &b->identity))
        return false;
    if (a->kind == TVO_NEW_FILE || b->kind == TVO_NEW_FILE)
        return a->kind == b->kind && strcmp(a->name, b->name) == 0;
    /* A pipe's reader leaves when the first output is closed. */
    if (S_ISFIFO(a->identity.st_mode))
        return a->kind == TVO_DIRECT && b->kind == TVO_DIRECT;
    return tvo_is_file(a) || tvo_is_file(b);
}

static bool identify(tvo_target *target, const char *path)
{
    const int failure = tvo_find_target(target, path);
    tvo_close_target(target);
    return failure == 0;
}

bool tv_outputs_collide(const char *path, const char *other_path)
{
    tvo_target a, b;
    return path && other_path && identify(&a, path) && identify(&b, other_path) &&
           targets_collide(&a, &b);
}
