/* Refusing what cannot fit before it is begun. Allocations alone would not tell: the kernel grants
 * more than the machine has, and kills the process once that is touched. */
#ifndef BASE_ROOM_H
#define BASE_ROOM_H

#include <tallvec/context.h>

/* Fails with TV_ERROR_MEMORY if each of `sharers` ranks cannot have `bytes` of the device's memory.
 * On the host, `ulimit -v` and `ulimit -d` count too. The format names what needs them. Local. */
tv_status tvi_check_room(tv_backend backend, int device, int sharers, double bytes,
                         const char *format, ...) __attribute__((format(printf, 5, 6)));

#endif
