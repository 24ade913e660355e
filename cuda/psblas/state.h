/* The process's one context, and the lock that guards it. Every `tvp_` function, here and in the
 * other headers of this folder, is called with the lock held, and none is exported. */
#ifndef CUDA_PSBLAS_STATE_H
#define CUDA_PSBLAS_STATE_H

#include "cuda/psblas/generation.h"
#include "cuda/runtime/checks.h"

#define TVI_DEFINES_MULTIVEC
#include <tallvec_psblas.h>

/* The body of an exported routine: does `work`, which gives a tv_status, under the lock; prints
 * the line if it fails; and gives PSBLAS's status. */
#define TVP_CALL(work) (tvp_begin(__func__), tvp_finish(__func__, work))
void tvp_begin(const char *call);
int tvp_finish(const char *call, tv_status status);

void tvp_lock(void);
void tvp_unlock(void);

/* One line on standard error. Needs no lock. */
void tvp_print(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* Messages leave out the routine's name, which tvp_finish puts before them. */
static inline tv_status tvp_require(const char *name, const void *pointer)
{
    return pointer ? TV_OK : TVI_REFUSE("%s is NULL", name);
}

static inline tv_status tvp_require_count(const char *name, int64_t count)
{
    return count >= 0 ? TV_OK : TVI_REFUSE("%s is negative (%" PRId64 ")", name, count);
}

/* `first`, counted from `base`, as an offset from 0. */
static inline tv_status tvp_offset(const char *name, int first, int base, int64_t *offset)
{
    *offset = (int64_t)first - base;
    return first >= base ? TV_OK : TVI_REFUSE("%s (%d) is below base (%d)", name, first, base);
}

/* Another exported name for a routine of the same file. */
#define TVP_ALIAS_OF(name) __attribute__((alias(TVP_QUOTED(name))))
#define TVP_QUOTED(name) #name

/* What a spgpuHandle_t points to. */
typedef struct tvp_handle {
    SpgpuHandleStruct visible;
    tv_context *context;     /* NULL while closed */
    tvi_storage *no_storage; /* stands for the caller's memory in windows over bare arrays */
    tv_queue *own_queue;     /* on defaultStream */
    tv_queue *queue;         /* on `stream`: own_queue, or one that wraps it */
    cudaStream_t stream;
} tvp_handle;

tv_status tvp_handle_open(tvp_handle *handle, int device);
void tvp_handle_close(tvp_handle *handle);

/* Sends the context's work to currentStream. */
tv_status tvp_follow_stream(tvp_handle *handle);

/* The caller's handle, checked, and following its stream. */
tv_status tvp_use_handle(spgpuHandle_t h, tvp_handle **handle);

/* A window, as from tvi_window, over a bare device array. */
static inline tv_multivec tvp_window_over(const tvp_handle *handle, tv_type type, void *data,
                                          int64_t rows, int64_t columns, int64_t pitch)
{
    return (tv_multivec){.v_ = data,
                         .rows = rows,
                         .columns = columns,
                         .pitch = pitch,
                         .type = type,
                         .context = handle->context,
                         .storage = handle->no_storage};
}

typedef struct tvp_state {
    tvp_handle handle;         /* open from the first call that needs a device to cudaReset */
    bool handle_created;       /* whether PSBLAS has asked for it */
    tv_device_info properties; /* of the selected device; zeros if there is none */
    int selected_device;
    tv_queue *legacy_queue;    /* owns the cuBLAS handle */
    int32_t *overrun;          /* pinned; kernels set it when they skip an index past the end */
    tvp_generation generation; /* of the linked PSBLAS; found when the handle opens */
} tvp_state;

extern tvp_state tvp_process;

/* Opens the process's context if need be, and gives it, following currentStream. */
tv_status tvp_context(tv_context **context);

/* Makes the context one on the selected device, unless PSBLAS holds the handle. */
tv_status tvp_move_to_selected_device(void);

void tvp_close_context(void);

/* Passes on the status of a call that has waited, after reporting any skipped index. */
tv_status tvp_waited(tv_status status);

void tvp_destroy_handle(void);
void tvp_destroy_cublas(void);

#endif
