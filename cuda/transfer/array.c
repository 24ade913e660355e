#include "cuda/transfer/array.h"

#include <stdlib.h>

tv_status tvg_check_layout(const char *call, const raw_array *a, int64_t element_bytes)
{
    if (!a->is_vector)
        return tvi_check_layout(call, a->ld_name, a->rows, a->columns, a->ld,
                                (size_t)element_bytes);
    int64_t bytes = 0;
    if (__builtin_mul_overflow(a->columns, element_bytes, &bytes) ||
        __builtin_mul_overflow(bytes, a->ld, &bytes) || bytes == INT64_MIN)
        return TVI_REFUSE("%s: %" PRId64 " elements of %" PRId64 " bytes with %s = %" PRId64
                          " span 2^63 bytes or more",
                          call, a->columns, element_bytes, a->ld_name, a->ld);
    return TV_OK;
}

tv_status tvg_check_advances(const char *call, const raw_array *a)
{
    if (a->is_vector && a->ld == 0)
        return TVI_REFUSE("%s: %s is 0", call, a->ld_name);
    return TV_OK;
}

tv_status tvg_check_data(const char *call, const raw_array *a, tv_type type)
{
    if (raw_is_empty(a))
        return TV_OK;
    TVI_TRY(tvi_check_pointer(call, a->name, a->data));
    return tvi_check_aligned(call, a->name, a->data, type);
}

static tvi_region region_of(const raw_array *a, int64_t element_bytes)
{
    const int64_t width = a->rows * element_bytes;
    if (a->columns == 1 || a->ld == 0)
        return (tvi_region){a->data, width, 1, width};
    return (tvi_region){a->data, width, a->columns, llabs(a->ld) * element_bytes};
}

/* The usual case, and much quicker to see than an exact overlap. */
static bool lies_before(const raw_array *a, const raw_array *b, int64_t element_bytes)
{
    const int64_t span = ((a->columns - 1) * llabs(a->ld) + a->rows) * element_bytes;
    return (uintptr_t)a->data + (uintptr_t)span <= (uintptr_t)b->data;
}

tv_status tvg_check_apart(const char *call, const raw_array *a, const raw_array *output,
                          int64_t element_bytes)
{
    if (raw_is_empty(a) || raw_is_empty(output) || lies_before(a, output, element_bytes) ||
        lies_before(output, a, element_bytes) ||
        !tvi_regions_overlap(region_of(a, element_bytes), region_of(output, element_bytes)))
        return TV_OK;
    return TVI_REFUSE("%s: %s (" TVI_SHAPE " at %p) overlaps %s (" TVI_SHAPE " at %p)", call,
                      a->name, TVI_SHAPE_OF(a), a->data, output->name, TVI_SHAPE_OF(output),
                      output->data);
}

tv_status tvg_read_op(const char *call, const char *name, char flag, tv_type type, tvk_op *op)
{
    if (flag == 'N' || flag == 'n')
        *op = TVK_OP_N;
    else if (flag == 'T' || flag == 't')
        *op = TVK_OP_T;
    else if (flag == 'C' || flag == 'c')
        *op = tvk_is_complex(type) ? TVK_OP_C : TVK_OP_T;
    else if (flag >= ' ' && flag <= '~')
        return TVI_REFUSE("%s: %s is '%c', not 'N', 'T' or 'C'", call, name, flag);
    else
        return TVI_REFUSE("%s: %s is character %d, not 'N', 'T' or 'C'", call, name,
                          (unsigned char)flag);
    return TV_OK;
}
