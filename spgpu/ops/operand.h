/* What the tasks of all operations are made of. */
#ifndef SPGPU_OPS_OPERAND_H
#define SPGPU_OPS_OPERAND_H

#include <stdbool.h>
#include <tallvec/context.h>

#include "base/error.h"

/* Each back end has its own definition of these, which the glue never sees. */
typedef struct tvk_device tvk_device;
typedef struct tvk_queue tvk_queue;
typedef struct tvk_graph tvk_graph;

/* Unlike CUDA's complex types, these need only the alignment of their parts, as in C and Fortran.
 */
typedef struct tvk_cfloat {
    float re, im;
} tvk_cfloat;

typedef struct tvk_cdouble {
    double re, im;
} tvk_cdouble;

typedef union tvk_scalar {
    tvk_cdouble as_cdouble;
    tvk_cfloat as_cfloat;
    double as_double;
    float as_float;
    int32_t as_int32;
} tvk_scalar;

/* Columns in device memory, `pitch` elements apart. With pitch 0, one column serves for all. */
typedef struct tvk_columns {
    void *data;
    int64_t pitch;
} tvk_columns;

/* `constant`; or, if per_column.data is set, its real part times the column's own value. */
typedef struct tvk_coef {
    tvk_scalar constant;
    tvk_columns per_column;
} tvk_coef;

#endif
