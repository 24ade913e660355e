/* The text of a tv_output, on its way through a buffer and perhaps gzip to a descriptor. zlib's own
 * files would give up on a stream that is interrupted or does not block. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tallvec/output.h>
#include <unistd.h>
#include <zlib.h>

#include "cuda/runtime/checks.h"
#include "solver/io/writer.h"

enum { BUFFER_BYTES = 1 << 16 };

struct tv_output {
    tvo_target target;
    int descriptor; /* the draft or the stream; -1 once committed */
    int failure;    /* the first errno value */
    locale_t locale;
    bool gzipped;
    z_stream zipper;
    size_t buffered;
    char buffer[BUFFER_BYTES];
    unsigned char zipped[BUFFER_BYTES];
    char path[];
};

static tv_status status_of(const char *path, int failure)
{
    if (!failure)
        return TV_OK;
    const char *cause =
        failure == EBADF ? "that stream is not open for writing" : strerror(failure);
    return TVI_FAIL(failure == ENOMEM ? TV_ERROR_MEMORY : TV_ERROR_FILE, "cannot write %s: %s",
                    path, cause);
}

static int write_all(int descriptor, const char *bytes, size_t count)
{
    while (count > 0) {
        const ssize_t written = write(descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* The signal that comes with a broken pipe, or with the limit on a file's size, would end the
 * program. It is held back and then taken away. */
static int write_without_signals(int descriptor, const void *bytes, size_t count)
{
    sigset_t held, usual;
    (void)sigemptyset(&held);
    (void)sigaddset(&held, SIGPIPE);
    (void)sigaddset(&held, SIGXFSZ);
    (void)pthread_sigmask(SIG_BLOCK, &held, &usual);
    const int failure = write_all(descriptor, bytes, count);
    if (failure == EPIPE || failure == EFBIG)
        (void)sigtimedwait(&held, NULL, &(struct timespec){0});
    (void)pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return failure;
}

static int write_zipped(tv_output *output, bool is_last)
{
    z_stream *zipper = &output->zipper;
    zipper->next_in = (unsigned char *)output->buffer;
    zipper->avail_in = (unsigned)output->buffered;
    int failure = 0;
    do {
        zipper->next_out = output->zipped;
        zipper->avail_out = BUFFER_BYTES;
        (void)deflate(zipper, is_last ? Z_FINISH : Z_NO_FLUSH); /* it fails only if misused */
        failure = write_without_signals(output->descriptor, output->zipped,
                                        BUFFER_BYTES - zipper->avail_out);
    } while (!failure && zipper->avail_out == 0);
    return failure;
}

static void empty_buffer(tv_output *output, bool is_last)
{
    if (output->gzipped)
        output->failure = write_zipped(output, is_last);
    else
        output->failure =
            write_without_signals(output->descriptor, output->buffer, output->buffered);
    output->buffered = 0;
}

static void append(tv_output *output, const char *text, size_t length)
{
    while (length > 0 && !output->failure) {
        const size_t space = BUFFER_BYTES - output->buffered;
        const size_t count = length < space ? length : space;
        memcpy(output->buffer + output->buffered, text, count);
        output->buffered += count;
        text += count;
        length -= count;
        if (output->buffered == BUFFER_BYTES)
            empty_buffer(output, false);
    }
}

/* The text comes after what the program has printed, and after what the stream's file holds. */
static int join_stream(const tvo_target *target)
{
    if (target->stream == STDOUT_FILENO)
        (void)fflush(stdout);
    if (S_ISREG(target->identity.st_mode))
        (void)lseek(target->stream, 0, SEEK_END);
    return fcntl(target->stream, F_DUPFD_CLOEXEC, 0);
}

static int open_descriptor(const tvo_target *target, int *descriptor)
{
    if (tvo_is_file(target))
        return tvo_create_draft(target, descriptor);
    if (target->kind == TVO_OWN_STREAM)
        *descriptor = join_stream(target);
    else
        *descriptor =
            openat(target->folder, target->name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return *descriptor < 0 ? errno : 0;
}

static int start(tv_output *output)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 }; /* zlib's defaults for gzip */
    const int failure = tvo_find_target(&output->target, output->path);
    if (failure)
        return failure;
    output->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!output->locale)
        return ENOMEM;
    const char *suffix = strrchr(output->path, '.');
    output->gzipped = suffix && strcmp(suffix, ".gz") == 0;
    if (output->gzipped && deflateInit2(&output->zipper, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                        GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return ENOMEM;
    return open_descriptor(&output->target, &output->descriptor);
}

tv_status tv_output_open(tv_output **output, const char *path)
{
    TVI_REQUIRE(output);
    *output = NULL;
    TVI_REQUIRE(path);
    tv_output *made = tvi_allocate(1, sizeof *made + strlen(path) + 1);
    if (!made)
        return TV_ERROR_MEMORY;
    memcpy(made->path, path, strlen(path) + 1);
    made->descriptor = -1;
    const tv_status status = status_of(path, start(made));
    if (status == TV_OK)
        *output = made;
    else
        tv_output_free(made);
    return status;
}

static tv_status check_usable(const char *call, const tv_output *output)
{
    TVI_TRY(tvi_check_pointer(call, "output", output));
    TVI_TRY(status_of(output->path, output->failure));
    if (output->descriptor < 0)
        return TVI_REFUSE("%s: %s has been committed already", call, output->path);
    return TV_OK;
}

/* A piece that is refused must not go missing from a file that is then committed. */
static tv_status check_piece(const char *call, tv_output *output, const char *name,
                             const char *text)
{
    TVI_TRY(check_usable(call, output));
    if (!text)
        output->failure = EINVAL;
    return tvi_check_pointer(call, name, text);
}

tv_status tv_output_write(tv_output *output, const char *text)
{
    TVI_TRY(check_piece(__func__, output, "text", text));
    append(output, text, strlen(text));
    return status_of(output->path, output->failure);
}

/* Formats straight into the buffer, unless the text runs past its end. */
__attribute__((format(printf, 2, 0))) static void
append_formatted(tv_output *output, const char *format, va_list arguments, va_list again)
{
    const size_t space = BUFFER_BYTES - output->buffered;
    const int length = vsnprintf(output->buffer + output->buffered, space, format, arguments);
    if (length >= 0 && (size_t)length < space) {
        output->buffered += (size_t)length;
        return;
    }
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!text) {
        output->failure = errno;
        return;
    }
    (void)vsnprintf(text, (size_t)length + 1, format, again);
    append(output, text, (size_t)length);
    free(text);
}

tv_status tv_output_print(tv_output *output, const char *format, ...)
{
    TVI_TRY(check_piece(__func__, output, "format", format));
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const locale_t callers = uselocale(output->locale);
    append_formatted(output, format, arguments, again);
    uselocale(callers);
    va_end(again);
    va_end(arguments);
    return status_of(output->path, output->failure);
}

tv_status tv_output_commit(tv_output *output)
{
    TVI_TRY(check_usable(__func__, output));
    empty_buffer(output, true);
    if (!output->failure && tvo_is_file(&output->target))
        output->failure = tvo_commit_draft(&output->target, output->descriptor);
    if (close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    output->descriptor = -1;
    return status_of(output->path, output->failure);
}

void tv_output_free(tv_output *output)
{
    if (!output)
        return;
    if (output->descriptor >= 0)
        (void)close(output->descriptor);
    if (output->gzipped)
        (void)deflateEnd(&output->zipper);
    if (output->locale)
        freelocale(output->locale);
    tvo_close_target(&output->target);
    free(output);
}

tv_status tv_output_check(const char *path)
{
    TVI_REQUIRE(path);
    tvo_target target;
    int descriptor = -1;
    int failure = tvo_find_target(&target, path);
    /* Opening a pipe would wait for its reader, and closing it would send that reader away. */
    if (!failure && target.kind != TVO_OWN_STREAM && !S_ISFIFO(target.identity.st_mode))
        failure = open_descriptor(&target, &descriptor);
    if (descriptor >= 0)
        (void)close(descriptor);
    tvo_close_target(&target);
    return status_of(path, failure);
}
