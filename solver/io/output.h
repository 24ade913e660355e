/* A text file that takes the place of an old one only when it is complete. It is written as a
 * draft beside its target, with no name where the file system allows that, and gzipped if the
 * target's name ends in ".gz". A device, a pipe and standard output are written directly. Shared
 * with tallvec-solve; not installed. */
#ifndef SOLVER_IO_OUTPUT_H
#define SOLVER_IO_OUTPUT_H

#include <limits.h>
#include <tallvec/status.h>

typedef struct tvi_output tvi_output;

/* `path` must outlive the output. */
tv_status tvi_output_open(tvi_output **output, const char *path);

/* Formats in the C locale. A failure is kept for tvi_output_close. */
void tvi_output_print(tvi_output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts the file in place if `status` is TV_OK and every write succeeded, and otherwise discards it.
 * Returns the first failure. Takes NULL. */
tv_status tvi_output_close(tvi_output *output, tv_status status);

/* Whether tvi_output_open would succeed, without touching the target. */
tv_status tvi_output_check(const char *path);

/* The name that this process's next draft for `path` will take, or "". A program that catches
 * signals can remove it. */
void tvi_output_draft_name(const char *path, char draft[PATH_MAX]);

#endif
