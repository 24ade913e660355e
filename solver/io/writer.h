/* The parts of a tv_output: finding what its path leads to, and putting a draft in its place. Each
 * function that returns an int gives 0 or an errno value. */
#ifndef SOLVER_IO_WRITER_H
#define SOLVER_IO_WRITER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* target.c */

typedef enum tvo_kind {
    TVO_NEW_FILE,
    TVO_OLD_FILE,
    TVO_OWN_STREAM, /* one of this process's descriptors */
    TVO_DIRECT      /* a device, a named pipe, or another process's stream */
} tvo_kind;

typedef struct tvo_target {
    tvo_kind kind;
    struct stat identity; /* for a new file, that of its folder */
    int folder;           /* where the last link leads; the target owns this descriptor */
    char name[NAME_MAX + 1];
    int stream; /* for TVO_OWN_STREAM; the program owns this one */
} tvo_target;

/* Close the target whatever the outcome. */
int tvo_find_target(tvo_target *target, const char *path);
void tvo_close_target(tvo_target *target);

static inline bool tvo_is_file(const tvo_target *target)
{
    return target->kind == TVO_NEW_FILE || target->kind == TVO_OLD_FILE;
}

/* draft.c */

/* Opens an empty file with no name, which vanishes however the process ends. */
int tvo_create_draft(const tvo_target *target, int *draft);

/* Gives the target the contents of the draft. */
int tvo_commit_draft(const tvo_target *target, int draft);

#endif
