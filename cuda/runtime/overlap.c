/* The part of checks.h that compares addresses. */
#include "cuda/runtime/checks.h"

static int64_t span_of(tvi_region region)
{
    return (region.count - 1) * region.pitch + region.width;
}

/* Whether the bytes from `offset` to offset + width, counted from the region's start, touch it. */
static bool run_touches(int64_t offset, int64_t width, tvi_region region)
{
    if (offset + width <= 0 || offset >= span_of(region))
        return false;
    if (offset < 0 || region.pitch <= region.width)
        return true;
    const int64_t phase = offset % region.pitch;
    return phase < region.width || phase + width > region.pitch;
}

bool tvi_regions_overlap(tvi_region a, tvi_region b)
{
    if (a.width == 0 || a.count == 0 || b.width == 0 || b.count == 0)
        return false;
    const int64_t offset = (int64_t)((uintptr_t)a.start - (uintptr_t)b.start);
    if (offset >= span_of(b) || -offset >= span_of(a))
        return false;
    /* With equal pitches, the first run of the later region shows what all the others do. */
    if (a.pitch == b.pitch)
        return offset >= 0 ? run_touches(offset, a.width, b) : run_touches(-offset, b.width, a);
    for (int64_t run = 0; run < a.count; ++run)
        if (run_touches(offset + run * a.pitch, a.width, b))
            return true;
    return false;
}

tvi_region tvi_region_of(const tv_multivec *x)
{
    const int64_t size = (int64_t)tv_type_size(x->type);
    return (tvi_region){x->v_, x->rows * size, x->columns, x->pitch * size};
}

bool tvi_same_elements(const tv_multivec *x, const tv_multivec *y)
{
    return x->v_ == y->v_ && x->type == y->type && x->rows == y->rows && x->columns == y->columns &&
           (x->pitch == y->pitch || x->columns == 1);
}

tv_status tvi_check_apart(const char *call, const char *name, const tv_multivec *x,
                          const char *output_name, const tv_multivec *output)
{
    if (tvi_regions_overlap(tvi_region_of(x), tvi_region_of(output)))
        return TVI_REFUSE("%s: %s (" TVI_SHAPE ") overlaps %s (" TVI_SHAPE ")", call, name,
                          TVI_SHAPE_OF(x), output_name, TVI_SHAPE_OF(output));
    return TV_OK;
}

tv_status tvi_check_same_or_apart(const char *call, const char *name, const tv_multivec *x,
                                  const char *output_name, const tv_multivec *output)
{
    return tvi_same_elements(x, output) ? TV_OK
                                        : tvi_check_apart(call, name, x, output_name, output);
}
