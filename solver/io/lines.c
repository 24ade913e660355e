/* Cutting the stream into lines, in a buffer of fixed size. */
#include <errno.h>
#include <string.h>

#include "solver/io/reader.h"

void tvm_locate(const tv_market *file)
{
    tvi_set_error("%s:%" PRId64 ": %s", file->path, file->line_number, tv_last_error());
}

static tv_status stream_failure(const tv_market *file, int code)
{
    if (code == Z_ERRNO)
        return TVI_FAIL(TV_ERROR_FILE, "cannot read %s: %s", file->path, strerror(errno));
    if (code == Z_MEM_ERROR)
        return TVI_FAIL(TV_ERROR_MEMORY, "no host memory to read %s", file->path);
    return TVI_FAIL(TV_ERROR_FORMAT, "%s: the gzip data is %s; copy the file again", file->path,
                    code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static tv_status refill(tv_market *file)
{
    if (file->bytes_read > TVM_SPARE_BYTES + TVM_BYTES_PER_ENTRY * file->entries_read)
        return TVM_FAIL(file,
                        "comments and blanks take the text past the limit of %d MiB, plus %d "
                        "bytes for each entry",
                        TVM_SPARE_BYTES >> 20, TVM_BYTES_PER_ENTRY);
    const size_t kept = (size_t)(file->end - file->unread), wanted = TVM_BUFFER_BYTES - kept;
    file->unread = memmove(file->buffer, file->unread, kept);
    const size_t got = gzfread(file->buffer + kept, 1, wanted, file->stream);
    file->bytes_read += (int64_t)got;
    file->end = file->buffer + kept + got;
    *file->end = '\0';
    file->stream_ended = got < wanted;
    int code = Z_OK;
    (void)gzerror(file->stream, &code);
    return code == Z_OK ? TV_OK : stream_failure(file, code);
}

tv_status tvm_start_stream(tv_market *file)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    errno = ENOMEM; /* zlib leaves it alone if it is the one that fails */
    file->stream = gzopen(file->path, "rbe");
    if (!file->stream)
        return TVI_FAIL(errno == ENOMEM ? TV_ERROR_MEMORY : TV_ERROR_FILE, "cannot open %s: %s",
                        file->path, strerror(errno));
    file->unread = file->end = file->buffer;
    TVI_TRY(refill(file));
    if (strncmp(file->unread, byte_order_mark, strlen(byte_order_mark)) == 0)
        file->unread += strlen(byte_order_mark);
    return TV_OK;
}

/* Brings a whole line into the buffer, or as much as fits, and finds where it stops. */
static tv_status find_line_end(tv_market *file, char **stop)
{
    file->line_goes_on = false;
    for (;;) {
        *stop = file->unread + strcspn(file->unread, "\r\n");
        const bool overlong = *stop - file->unread > TVM_LINE_LIMIT;
        const bool is_long_comment = overlong && *tvm_skip_blanks(file->unread) == '%';
        if (overlong && !is_long_comment && !file->takes_long_lines)
            return TVM_FAIL(file, "the line is longer than the limit of %d characters",
                            TVM_LINE_LIMIT);
        /* A carriage return at the buffer's end may be half of a line's end. */
        if (*stop + (**stop == '\r') < file->end || file->stream_ended)
            break;
        if (is_long_comment) {
            file->unread = *stop - 1;
            *file->unread = '%';
        } else if (file->end - file->unread == TVM_BUFFER_BYTES) {
            file->line_goes_on = true;
            *stop = file->end;
            break;
        }
        TVI_TRY(refill(file));
    }
    if (**stop == '\0' && *stop < file->end)
        return TVM_FAIL(file, "a zero byte: the file is damaged, is not text, or was saved as "
                              "UTF-16 instead of UTF-8");
    return TV_OK;
}

static tv_status take_line(tv_market *file, const char **line)
{
    char *stop = NULL;
    TVI_TRY(find_line_end(file, &stop));
    *line = tvm_skip_blanks(file->unread);
    file->unread = stop + (stop < file->end) + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    return TV_OK;
}

tv_status tvm_extend_line(tv_market *file, const char **text)
{
    if (!file->line_goes_on || (**text != '%' && file->end - *text > TVM_BUFFER_BYTES / 2))
        return TV_OK;
    if (*text == file->end)
        return TVM_FAIL(file, "a value and its blanks are longer than the limit of %d characters",
                        TVM_LINE_LIMIT);
    file->unread = file->buffer + (*text - file->buffer);
    return take_line(file, text);
}

tv_status tvm_next_line(tv_market *file, const char **line)
{
    *line = file->held_line;
    file->held_line = NULL;
    if (*line)
        return TV_OK;
    for (;;) {
        for (; *file->unread == '\n'; ++file->unread)
            ++file->line_number;
        if (file->unread == file->end && !file->stream_ended)
            TVI_TRY(refill(file));
        if (file->unread == file->end) {
            *line = NULL;
            return TV_OK;
        }
        ++file->line_number;
        TVI_TRY(take_line(file, line));
        if (**line != '\0')
            return TV_OK;
    }
}

tv_status tvm_next_data(tv_market *file, const char **line)
{
    do
        TVI_TRY(tvm_next_line(file, line));
    while (*line && (**line == '%' || (file->is_bare && **line == '#')));
    return TV_OK;
}
