/* What `ulimit -v` and `ulimit -d` leave to this process. */
#ifndef BASE_MEMORY_CAP_H
#define BASE_MEMORY_CAP_H

#include <stdbool.h>
#include <stddef.h>

bool tvb_memory_is_capped(void);

/* Whether that many more bytes could be had now. No page is touched. */
bool tvi_memory_fits(size_t bytes);

#endif
