/* Multivector storage: allocation, checks and copies. */
#include "cuda/psblas/vector.h"

#include <assert.h>
#include <limits.h>

#include "cuda/psblas/buffer.h"

#define FIELD_AT(field, offset)                                                                    \
    static_assert(offsetof(struct MultiVectDevice, field) == (offset), "PSBLAS reads it there")
FIELD_AT(count_, 0);
FIELD_AT(size_, 4);
FIELD_AT(pitch_, 8);
FIELD_AT(v_, 16);
static_assert(offsetof(struct MultiVectDevice, rows) >= 24, "private fields follow PSBLAS's");
static_assert(sizeof(MultiVectorDeviceParams) == 16, "as in PSBLAS");

tv_status tvp_check_vector(const char *name, const tv_multivec *x, tv_type type)
{
    TVI_TRY(tvp_require(name, x));
    if (x->type != type)
        return TVI_REFUSE("%s holds %s, not %s", name, tv_type_name(x->type), tv_type_name(type));
    if (x->context != tvp_process.handle.context)
        return TVI_REFUSE("%s belongs to another context than tv_psblas_context's, or was made "
                          "before a reset or a fatal error of the GPU",
                          name);
    if (x->count_ < 0 || x->size_ < 0 || x->pitch_ < 0)
        return TVI_REFUSE("%s is " TVI_SHAPE " with pitch %" PRId64 ", past INT_MAX", name,
                          TVI_SHAPE_OF(x), x->pitch);
    if (x->is_row_view)
        return TVI_REFUSE("%s is a row view (%d rows, pitch %d): the rows between its columns are "
                          "not its own",
                          name, x->size_, x->pitch_);
    return tvp_follow_stream(&tvp_process.handle);
}

static tv_status describe(MultiVectorDeviceParams *p)
{
    if (p->elementType > SPGPU_TYPE_COMPLEX_DOUBLE)
        return TVI_REFUSE("%u is no type code", p->elementType);
    const int64_t pitch = tvi_pitch((tv_type)p->elementType, p->size, p->count);
    if (p->count > INT_MAX || pitch > INT_MAX)
        return TVI_REFUSE("%u x %u with pitch %" PRId64 " is past INT_MAX", p->size, p->count,
                          pitch);
    p->pitch = (unsigned)pitch;
    return TV_OK;
}

MultiVectorDeviceParams getMultiVectorDeviceParams(unsigned count, unsigned size, unsigned typeCode)
{
    MultiVectorDeviceParams p = {count, typeCode, 0, size};
    (void)describe(&p); /* allocMultiVecDevice refuses what this does */
    return p;
}

static tv_status allocate(void **vec, const MultiVectorDeviceParams *wanted)
{
    TVI_TRY(tvp_require("vec", vec));
    *vec = NULL;
    TVI_TRY(tvp_require("p", wanted));
    MultiVectorDeviceParams p = *wanted;
    TVI_TRY(describe(&p));
    tv_context *context = NULL;
    TVI_TRY(tvp_context(&context));
    tv_multivec *x = NULL;
    TVI_TRY(tvi_multivec_allocate(&x, context, (tv_type)p.elementType, p.size, p.count));
    *vec = x;
    return TV_OK;
}

int allocMultiVecDevice(void **vec, MultiVectorDeviceParams *p)
{
    return TVP_CALL(allocate(vec, p));
}

int FallocMultiVecDevice(void **vec, unsigned count, unsigned size, unsigned typeCode)
{
    const MultiVectorDeviceParams p = {count, typeCode, 0, size};
    return TVP_CALL(allocate(vec, &p));
}

static tv_status free_vector(tv_multivec *x)
{
    const bool ours = x && x->context == tvp_process.handle.context;
    const tv_status status = ours ? tvp_follow_stream(&tvp_process.handle) : TV_OK;
    tv_multivec_free(x);
    return status;
}

void freeMultiVecDevice(void *vec)
{
    (void)TVP_CALL(free_vector(vec));
}

static const tv_multivec *or_empty(const char *call, const tv_multivec *x)
{
    static const tv_multivec empty;
    if (!x)
        tvp_print("%s: vec is NULL", call);
    return x ? x : &empty;
}

int getMultiVecDeviceSize(void *vec)
{
    return or_empty(__func__, vec)->size_;
}

int getMultiVecDeviceCount(void *vec)
{
    return or_empty(__func__, vec)->count_;
}

int getMultiVecDevicePitch(void *vec)
{
    return or_empty(__func__, vec)->pitch_;
}

tv_status tvp_print_vector(tv_type type, const tv_multivec *x)
{
    TVI_TRY(tvp_check_vector("vec", x, type));
    tvp_print("vec has size_ %d and v_ %p", x->size_, x->v_);
    return TV_OK;
}

tv_status tvp_copy_whole(tvk_direction direction, tv_type type, const tv_multivec *x, void *host)
{
    TVI_TRY(tvp_check_vector("vec", x, type));
    const int64_t bytes = x->pitch_ * x->columns * (int64_t)tv_type_size(type);
    return tvp_copy_runs(direction, x->v_, bytes, host, bytes, bytes, 1);
}

tv_status tvp_copy_columns(tvk_direction direction, tv_type type, const tv_multivec *x, void *host,
                           int ld)
{
    TVI_TRY(tvp_check_vector("vec", x, type));
    /* PSBLAS's matrix-times-block routines pass the column count, with a packed host array. */
    const bool is_packed = tvp_process.generation.is_psblas && ld == x->count_ && ld != x->pitch_;
    const int stride = is_packed ? x->size_ : ld;
    if (stride < x->size_)
        return TVI_REFUSE("ld (%d) is below the size of vec (%d)", ld, x->size_);
    const int64_t bytes = (int64_t)tv_type_size(type);
    return tvp_copy_runs(direction, x->v_, x->pitch * bytes, host, stride * bytes, x->rows * bytes,
                         x->columns);
}
