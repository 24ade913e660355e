#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[TVI_MESSAGE_BYTES];

/* The old message may be among the arguments. */
__attribute__((format(printf, 1, 0))) static void set_message(const char *format, va_list arguments)
{
    char message[TVI_MESSAGE_BYTES];
    (void)vsnprintf(message, sizeof message, format, arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

void tvi_set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
}

tv_status tv_fail(tv_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(format ? format : tv_status_text(status), arguments);
    va_end(arguments);
    return status;
}

const char *tv_last_error(void)
{
    return last_error;
}

const char *tv_status_text(tv_status status)
{
#define TEXT_CASE(name, value, text)                                                               \
    case name:                                                                                     \
        return text;
    switch (status) {
        TV_STATUS_LIST(TEXT_CASE)
    }
    return "unknown status";
}

void *tvi_allocate(int64_t count, size_t item_bytes)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, item_bytes);
    if (!memory)
        tvi_set_error("no host memory for %" PRId64 " items of %zu bytes", count, item_bytes);
    return memory;
}
