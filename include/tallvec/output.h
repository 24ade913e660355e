/* Text files that are never half written. tv_market_write uses one, and a program can use them for
 * its own results. No call here is collective.
 *
 * What happens depends on what the path leads to, through any links, and not on its name.
 *
 *   A file, or nothing yet. The text goes into a draft, and only tv_output_commit touches the file.
 *     Links stay links. An old file keeps its owner, group, permissions, extended attributes and
 *     hard links, and must be writable. The draft takes its place in one step. Where that would
 *     lose any of these, or the folder forbids it, space is reserved and the draft is copied into
 *     the old file; only a crash or a kill during that copy can leave a mixture.
 *   An open stream: /dev/stderr, /dev/fd/N, /proc/PID/fd/N, or a file that the process has open as
 *     standard output, as standard error or for appending. The text is added at its end.
 *   A device or a named pipe. It is opened and written.
 *
 * The text is gzipped if the path ends in ".gz". A failure is TV_ERROR_FILE or TV_ERROR_MEMORY,
 * also for a broken pipe and for `ulimit -f`, which raise no signal here. */
#ifndef TALLVEC_OUTPUT_H
#define TALLVEC_OUTPUT_H

#include <stdbool.h>
#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_output tv_output;

/* For a named pipe, this waits for a reader. */
tv_status tv_output_open(tv_output **output, const char *path);

/* Adds text. After a failure, every later call on the output fails alike, so it is enough to check
 * tv_output_commit. */
tv_status tv_output_write(tv_output *output, const char *text);

/* The same with printf's formats, always in the C locale. */
tv_status tv_output_print(tv_output *output, const char *format, ...) TV_PRINTF_FORMAT(2, 3);

/* Completes the output, which takes no more text. A file and its folder are synced to the disk, and
 * on failure an old file stays as it was. The calling thread's signals wait while the file is put
 * in place. */
tv_status tv_output_commit(tv_output *output);

/* Discards a draft that has not been committed. So does the end of the process. */
void tv_output_free(tv_output *output);

/* Fails if tv_output_open would, but leaves no trace and does not wait. Call it before long work.
 */
tv_status tv_output_check(const char *path);

/* Whether one output would be lost if both paths were written in turn: they lead to one file,
 * which need not exist yet, or to one named pipe. Outputs can share an open stream or a device.
 * False for NULL. */
bool tv_outputs_collide(const char *path, const char *other_path);

TV_END_DECLARATIONS

#endif
