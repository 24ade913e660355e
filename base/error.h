/* How every layer reports a failure. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

enum { TVI_MESSAGE_BYTES = 1024 };

/* Sets this thread's message. The old message may be among the arguments. */
void tvi_set_error(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* `return TVI_FAIL(status, format, ...)`. A macro, so that analysers see which status it gives. */
#define TVI_FAIL(status, ...) (tvi_set_error(__VA_ARGS__), (status))
#define TVI_REFUSE(...) TVI_FAIL(TV_ERROR_ARGUMENT, __VA_ARGS__)

/* Returns from the calling function if `call` fails. */
#define TVI_TRY(call)                                                                              \
    do {                                                                                           \
        const tv_status tried_ = (call);                                                           \
        if (tried_ != TV_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* A step of work that goes on after a failure, to clean up or to tell the other ranks: `call` is
 * made only while `status` is TV_OK, and then sets it. */
#define TVI_THEN(status, call) ((void)((status) = (status) == TV_OK ? (call) : (status)))

/* Zeroed host memory for `count` items, to be given to free(); NULL, with the message set for
 * TV_ERROR_MEMORY, if there is none. All of the libraries' small allocations come through here. */
void *tvi_allocate(int64_t count, size_t item_bytes) __attribute__((malloc));

TV_END_DECLARATIONS

#endif
