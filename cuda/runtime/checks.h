/* Argument checks. `call` is the public function's name, and `name` the argument's: both go into
 * the message. Shared with the sibling libraries; not installed. */
#ifndef CUDA_RUNTIME_CHECKS_H
#define CUDA_RUNTIME_CHECKS_H

#include <inttypes.h>

#include "base/trace.h"
#include "cuda/runtime/objects.h"

/* For messages: "x is " TVI_SHAPE, TVI_SHAPE_OF(x) */
#define TVI_SHAPE "%" PRId64 " x %" PRId64
#define TVI_SHAPE_OF(x) (x)->rows, (x)->columns

static inline tv_status tvi_check_pointer(const char *call, const char *name, const void *pointer)
{
    return pointer ? TV_OK : TVI_REFUSE("%s: %s is NULL", call, name);
}

static inline tv_status tvi_check_count(const char *call, const char *name, int64_t count)
{
    return count >= 0 ? TV_OK : TVI_REFUSE("%s: %s is negative (%" PRId64 ")", call, name, count);
}

/* The same, inside the public function itself, for an argument that goes by its own name. */
#define TVI_REQUIRE(pointer) TVI_TRY(tvi_check_pointer(__func__, #pointer, pointer))
#define TVI_REQUIRE_COUNT(count) TVI_TRY(tvi_check_count(__func__, #count, count))

/* For a call that waits or allocates. */
static inline tv_status tvi_check_not_recording(const char *call, const tv_context *context)
{
    if (!context->recording)
        return TV_OK;
    return TVI_FAIL(TV_ERROR_RECORDING,
                    "%s: this call waits or allocates, so it cannot be part of the graph that is "
                    "being recorded",
                    call);
}

/* Replaces a NULL *queue by the context's current one. Refuses a queue of another context and,
 * while recording, any but the current one. */
tv_status tvi_choose_queue(const char *call, tv_context *context, tv_queue **queue);

tv_status tvi_check_type(const char *call, tv_type type);
tv_status tvi_check_floating(const char *call, const char *name, tv_type type);

/* The number of the first row or column in an array of indices. */
tv_status tvi_check_base(const char *call, int base);

/* The pointer is aligned for the real part of `type`. */
tv_status tvi_check_aligned(const char *call, const char *name, const void *data, tv_type type);

/* The caller's host array has elements of type `given`, and the call needs `needed`. */
tv_status tvi_check_host_type(const char *call, const char *name, tv_type given, tv_type needed);

/* `first` and `count` name a range within 0 .. extent; `what` is "rows" or "columns". */
tv_status tvi_check_range(const char *call, const char *what, int64_t first, int64_t count,
                          int64_t extent);

/* A column-major array has ld >= rows, and spans fewer than 2^63 bytes. */
tv_status tvi_check_layout(const char *call, const char *ld_name, int64_t rows, int64_t columns,
                           int64_t ld, size_t element_bytes);

/* x is not NULL, and has the context and element type of `model`. */
tv_status tvi_check_compatible(const char *call, const char *name, const tv_multivec *x,
                               const char *model_name, const tv_multivec *model);

/* ...and its shape too. */
tv_status tvi_check_alike(const char *call, const char *name, const tv_multivec *x,
                          const char *model_name, const tv_multivec *model);

/* `count` runs of `width` bytes, `pitch` >= `width` bytes apart. */
typedef struct tvi_region {
    const void *start;
    int64_t width, count, pitch;
} tvi_region;

/* Whether they share a byte. Exact: runs may interleave, as those of two row views do. */
bool tvi_regions_overlap(tvi_region a, tvi_region b);

tvi_region tvi_region_of(const tv_multivec *x);

/* Whether they are the same elements in the same arrangement. */
bool tvi_same_elements(const tv_multivec *x, const tv_multivec *y);

/* They share no element. */
tv_status tvi_check_apart(const char *call, const char *name, const tv_multivec *x,
                          const char *output_name, const tv_multivec *output);

/* They are the same elements, or share none. */
tv_status tvi_check_same_or_apart(const char *call, const char *name, const tv_multivec *x,
                                  const char *output_name, const tv_multivec *output);

/* Checks a coefficient against the output of its operation, and converts it for a task. */
tv_status tvi_convert_coef(const char *call, const char *name, tv_coef coef,
                           const char *output_name, const tv_multivec *output, tvk_coef *converted);

#endif
