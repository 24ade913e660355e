/* The names of an enumeration's values. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include <tallvec/status.h>

/* Gives "unknown" for all numbers past the last. */
typedef const char *tvi_namer(int number);

/* Finds the number that has `name`, in any letter case; `what` it is goes into a refusal, which
 * lists the names. */
tv_status tvi_find_name(const char *what, const char *name, tvi_namer *name_of, int *number);

#endif
