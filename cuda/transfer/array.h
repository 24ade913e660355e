/* The raw matrices and vectors that transfers and the dense BLAS take, and their checks. */
#ifndef CUDA_TRANSFER_ARRAY_H
#define CUDA_TRANSFER_ARRAY_H

#include "cuda/runtime/checks.h"

/* A column-major array, with the names of its two arguments for messages. A vector is one row, and
 * its `ld` is its increment. */
typedef struct raw_array {
    const char *name, *ld_name;
    const void *data;
    int64_t rows, columns, ld;
    bool is_vector;
} raw_array;

/* From arguments that go by their own names. */
#define RAW_MATRIX(data, rows, columns, ld)                                                        \
    ((raw_array){#data, #ld, data, rows, columns, ld, false})
#define RAW_VECTOR(data, count, increment)                                                         \
    ((raw_array){#data, #increment, data, 1, count, increment, true})
#define RAW_MULTIVEC(x)                                                                            \
    ((raw_array){#x, "the pitch of " #x, tvi_columns(x).data, (x)->rows, (x)->columns, (x)->pitch, \
                 false})

static inline bool raw_is_empty(const raw_array *a)
{
    return a->rows == 0 || a->columns == 0;
}

static inline tvk_columns raw_columns(const raw_array *a)
{
    return (tvk_columns){(void *)a->data, a->ld};
}

/* Passes on a back end's answer, with the call's name before its message. */
static inline tv_status raw_name_call(const char *call, tv_status status)
{
    return status == TV_OK ? TV_OK : TVI_FAIL(status, "%s: %s", call, tv_last_error());
}

/* The shape, already known not to be negative, fits the leading dimension and the address space. */
tv_status tvg_check_layout(const char *call, const raw_array *a, int64_t element_bytes);

/* A vector's increment is not 0. */
tv_status tvg_check_advances(const char *call, const raw_array *a);

/* Unless the array is empty, its data is not NULL and is aligned for `type`. */
tv_status tvg_check_data(const char *call, const raw_array *a, tv_type type);

/* Two arrays with checked layouts share no byte. */
tv_status tvg_check_apart(const char *call, const raw_array *a, const raw_array *output,
                          int64_t element_bytes);

/* Reads 'N', 'T' or 'C' in either letter case. For a real type 'C' gives TVK_OP_T. */
tv_status tvg_read_op(const char *call, const char *name, char flag, tv_type type, tvk_op *op);

#endif
