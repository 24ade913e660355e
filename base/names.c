#include "base/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

tv_status tvi_find_name(const char *what, const char *name, tvi_namer *name_of, int *number)
{
    char choices[128] = "";
    for (int k = 0; strcmp(name_of(k), "unknown") != 0; ++k) {
        if (strcasecmp(name, name_of(k)) == 0) {
            *number = k;
            return TV_OK;
        }
        const size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", k ? ", " : "", name_of(k));
    }
    return TVI_REFUSE("there is no %s \"%s\"; the choices are: %s", what, name, choices);
}
