/* Putting a complete draft in a file's place. The draft has no name while it is written. It has one
 * only for a moment before the rename, and signals wait during that moment. */
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "solver/io/writer.h"

typedef struct draft_name {
    char text[64];
} draft_name;

/* From the result of a system call. */
static int failure_of(long result)
{
    return result < 0 ? errno : 0;
}

/* Some file systems cannot sync, or cannot sync folders. */
static int sync_to_disk(int descriptor)
{
    const int failure = failure_of(fsync(descriptor));
    return failure == EINVAL ? 0 : failure;
}

/* Whether a step failed because it is not allowed here, rather than for lack of space or a fault.
 */
static bool is_forbidden(int failure)
{
    return failure == EACCES || failure == EPERM || failure == EROFS || failure == EBUSY ||
           failure == EINVAL || failure == ENOTSUP;
}

static sigset_t block_signals(void)
{
    sigset_t all, before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static draft_name name_for(int attempt)
{
    draft_name name;
    (void)snprintf(name.text, sizeof name.text, "tallvec-%ld-%d.part", (long)getpid(), attempt);
    return name;
}

/* The successor of an old file is private until it gets that file's permissions. */
static mode_t first_mode(const tvo_target *target)
{
    return target->kind == TVO_OLD_FILE ? 0600 : 0666;
}

/* mkstemp would not do, because its files ignore the umask. */
static int create_named(const tvo_target *target, draft_name *name, int *file)
{
    int failure = EEXIST;
    for (int attempt = 0; failure == EEXIST; ++attempt) {
        *name = name_for(attempt);
        *file = openat(target->folder, name->text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                       first_mode(target));
        failure = failure_of(*file);
    }
    return failure;
}

/* For file systems without O_TMPFILE, such as NFS. */
static int create_unlinked(const tvo_target *target, int *draft)
{
    const sigset_t usual = block_signals();
    draft_name name;
    const int failure = create_named(target, &name, draft);
    if (!failure)
        (void)unlinkat(target->folder, name.text, 0);
    (void)pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return failure;
}

static int create_in_temporary_folder(int *draft)
{
    FILE *temporary = tmpfile();
    if (!temporary)
        return errno;
    *draft = fcntl(fileno(temporary), F_DUPFD_CLOEXEC, 0);
    const int failure = failure_of(*draft);
    (void)fclose(temporary);
    return failure;
}

int tvo_create_draft(const tvo_target *target, int *draft)
{
    *draft = openat(target->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, first_mode(target));
    if (*draft >= 0)
        return 0;
    const int failure = create_unlinked(target, draft);
    if (target->kind == TVO_OLD_FILE && is_forbidden(failure))
        return create_in_temporary_folder(draft);
    return failure;
}

static int link_draft(const tvo_target *target, int draft, draft_name *name)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", draft);
    int failure = EEXIST;
    for (int attempt = 0; failure == EEXIST; ++attempt) {
        *name = name_for(attempt);
        failure = failure_of(linkat(AT_FDCWD, path, target->folder, name->text, AT_SYMLINK_FOLLOW));
    }
    return failure;
}

/* Makes a file that has just been opened equal to the draft. */
static int copy_draft(int draft, int file)
{
    off_t copied = 0;
    ssize_t step = 1;
    while (step > 0)
        step = sendfile(file, draft, &copied, 1 << 30);
    if (step < 0 || ftruncate(file, copied) != 0)
        return errno;
    return sync_to_disk(file);
}

typedef struct attributes {
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
} attributes;

static int copy_listed_attributes(int old, int file, attributes *buffers)
{
    const ssize_t listed = flistxattr(old, buffers->names, sizeof buffers->names);
    if (listed < 0)
        return errno == ENOTSUP ? 0 : errno;
    for (const char *name = buffers->names; name < buffers->names + listed;
         name += strlen(name) + 1) {
        const ssize_t bytes = fgetxattr(old, name, buffers->value, sizeof buffers->value);
        if (bytes < 0 || fsetxattr(file, name, buffers->value, (size_t)bytes, 0) != 0)
            return errno;
    }
    return 0;
}

/* Access control lists are among these. A new file may have inherited one that the old file lacks.
 */
static int copy_extended_attributes(int old, int file)
{
    (void)fremovexattr(file, "system.posix_acl_access");
    attributes *buffers = malloc(sizeof *buffers);
    const int failure = buffers ? copy_listed_attributes(old, file, buffers) : ENOMEM;
    free(buffers);
    return failure;
}

static int copy_owner_and_permissions(int old, int file)
{
    struct stat wanted, present;
    if (fstat(old, &wanted) != 0 || fstat(file, &present) != 0)
        return errno;
    const bool same_owner = present.st_uid == wanted.st_uid && present.st_gid == wanted.st_gid;
    if (!same_owner && fchown(file, wanted.st_uid, wanted.st_gid) != 0)
        return errno;
    const int failure = copy_extended_attributes(old, file);
    if (failure || present.st_mode == wanted.st_mode)
        return failure;
    return failure_of(fchmod(file, wanted.st_mode & ALLPERMS));
}

/* `old` is -1 if there is no old file. A draft that cannot be given a name is copied to a file that
 * has one. */
static int replace_by_renaming(const tvo_target *target, int draft, int old)
{
    draft_name name;
    int copy = -1;
    int failure = 0;
    if (link_draft(target, draft, &name) != 0) {
        failure = create_named(target, &name, &copy);
        if (failure)
            return failure;
        failure = copy_draft(draft, copy);
    }
    if (!failure && old >= 0)
        failure = copy_owner_and_permissions(old, copy >= 0 ? copy : draft);
    if (copy >= 0)
        (void)close(copy);
    if (!failure)
        failure = failure_of(renameat(target->folder, name.text, target->folder, target->name));
    if (failure)
        (void)unlinkat(target->folder, name.text, 0);
    return failure;
}

/* The space is taken first, so that a full disk is met while the old contents are still whole. */
static int overwrite(int draft, int old)
{
    struct stat before, after;
    if (fstat(old, &before) != 0 || fstat(draft, &after) != 0)
        return errno;
    const off_t growth = after.st_size - before.st_size;
    const int failure = growth > 0 ? posix_fallocate(old, before.st_size, growth) : 0;
    if (!failure)
        return copy_draft(draft, old);
    return ftruncate(old, before.st_size) == 0 ? failure : errno;
}

static int replace_old_file(const tvo_target *target, int draft, int old)
{
    struct stat about;
    if (fstat(old, &about) != 0)
        return errno;
    if (about.st_nlink > 1)
        return overwrite(draft, old);
    const int failure = replace_by_renaming(target, draft, old);
    return is_forbidden(failure) ? overwrite(draft, old) : failure;
}

static int put_in_place(const tvo_target *target, int draft)
{
    const int old = openat(target->folder, target->name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (old < 0)
        return errno == ENOENT ? replace_by_renaming(target, draft, -1) : errno;
    const int failure = replace_old_file(target, draft, old);
    (void)close(old);
    return failure;
}

/* A folder that may not be read cannot be opened for this. */
static int sync_folder(const tvo_target *target)
{
    const int folder = openat(target->folder, ".", O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return 0;
    const int failure = sync_to_disk(folder);
    (void)close(folder);
    return failure;
}

int tvo_commit_draft(const tvo_target *target, int draft)
{
    int failure = sync_to_disk(draft);
    if (failure)
        return failure;
    const sigset_t usual = block_signals();
    failure = put_in_place(target, draft);
    (void)pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return failure ? failure : sync_folder(target);
}
