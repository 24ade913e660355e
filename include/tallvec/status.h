/* Status codes and error messages. */
#ifndef TALLVEC_STATUS_H
#define TALLVEC_STATUS_H

#include <tallvec/types.h>

TV_BEGIN_DECLARATIONS

/* X(name, value, text). The values never change. */
#define TV_STATUS_LIST(X)                                                                          \
    X(TV_OK, 0, "success")                                                                         \
    X(TV_ERROR_ARGUMENT, 1, "invalid argument")                                                    \
    X(TV_ERROR_MEMORY, 2, "out of memory")                                                         \
    X(TV_ERROR_NO_DEVICE, 3, "no such device")                                                     \
    X(TV_ERROR_DEVICE, 4, "device failure")                                                        \
    X(TV_ERROR_RECORDING, 5, "not possible while recording a graph")                               \
    X(TV_ERROR_MPI, 6, "MPI failure")                                                              \
    X(TV_ERROR_FILE, 7, "a file cannot be opened, read or written")                                \
    X(TV_ERROR_FORMAT, 8, "malformed file")                                                        \
    X(TV_ERROR_MATRIX, 9, "the matrix does not suit the method")                                   \
    X(TV_ERROR_CONVERGENCE, 10, "the solve did not converge")

#define TV_STATUS_ENUMERATOR(name, value, text) name = (value),
typedef enum tv_status { TV_STATUS_LIST(TV_STATUS_ENUMERATOR) } tv_status;
#undef TV_STATUS_ENUMERATOR

/* A few words for a status, such as "out of memory". Never NULL. */
const char *tv_status_text(tv_status status);

/* The message of this thread's latest failed call, or "". Calls that succeed leave it alone. */
const char *tv_last_error(void);

/* Reports a failure of the caller's own as the library would, so that tv_comm_agree can take it to
 * the other ranks. Sets this thread's message as printf formats it, cut to 1023 bytes, and returns
 * `status`. tv_last_error() may be among the arguments. */
tv_status tv_fail(tv_status status, const char *format, ...) TV_PRINTF_FORMAT(2, 3);

/* The library's version, as "major.minor.patch". */
const char *tv_version(void);

TV_END_DECLARATIONS

#endif
