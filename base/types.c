#include "config.h"

#include <stdbool.h>
#include <tallvec/status.h>
#include <tallvec/types.h>

static const struct {
    const char *name;
    size_t size;
    tv_type real;
} types[] = {
    [TV_INT32] = {"int32", sizeof(int32_t), TV_INT32},
    [TV_FLOAT] = {"float", sizeof(float), TV_FLOAT},
    [TV_DOUBLE] = {"double", sizeof(double), TV_DOUBLE},
    [TV_CFLOAT] = {"cfloat", 2 * sizeof(float), TV_FLOAT},
    [TV_CDOUBLE] = {"cdouble", 2 * sizeof(double), TV_DOUBLE},
};

static bool is_known(tv_type type)
{
    return (size_t)type < sizeof types / sizeof *types;
}

size_t tv_type_size(tv_type type)
{
    return is_known(type) ? types[type].size : 0;
}

const char *tv_type_name(tv_type type)
{
    return is_known(type) ? types[type].name : "unknown";
}

tv_type tv_type_real(tv_type type)
{
    return is_known(type) ? types[type].real : type;
}

const char *tv_version(void)
{
    return PACKAGE_VERSION;
}
