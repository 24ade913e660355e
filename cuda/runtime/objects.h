/* The objects behind the public handles. Shared with the sibling libraries; not installed. */
#ifndef CUDA_RUNTIME_OBJECTS_H
#define CUDA_RUNTIME_OBJECTS_H

#include <tallvec.h>

#include "base/holds.h"
#include "spgpu/formulas/element.h"
#include "spgpu/ops/backend.h"
#include "spgpu/ops/scalar.h"

struct tv_queue {
    tv_context *context;
    tvk_queue *handle;
    uint64_t serial; /* unlike its address, never that of an earlier queue of the context */
};

struct tv_context {
    tvi_holds holds;
    const tvk_backend *backend;
    tvk_device *device;
    int device_number;
    tv_queue own_queue;
    tv_queue *queue;     /* the current one */
    tv_graph *recording; /* NULL unless recording */
    bool lent_stream;    /* whether a caller has asked for the stream during that recording */
    uint64_t queues_made, patterns_made;
    bool pooled, reproducible;
    void *host_scratch;
    size_t host_scratch_bytes;
    void *device_scratch;
    int64_t device_scratch_bytes;
};

/* Device memory that several objects may share. It keeps its context alive. */
typedef struct tvi_storage {
    tvi_holds holds;
    tv_context *context;
    void *data; /* NULL if empty, or if the memory is the caller's */
    bool pooled;
    bool from_setup; /* it began as a temporary of a set-up */
    bool pinned;     /* host memory instead, which copies reach without waiting */
    int64_t changes; /* as tvi_storage_note_change counts them */
} tvi_storage;

struct MultiVectDevice {
    /* PSBLAS's matrix formats read these four. An extent past INT_MAX shows as -1. */
    int count_, size_, pitch_;
    void *v_;

    int64_t rows, columns, pitch;
    tv_type type;
    tv_context *context;
    tvi_storage *storage;
    bool is_row_view; /* rows that are not its own may lie between its columns */
};

/* Another hold, to be given up with tv_context_free. */
tv_context *tvi_context_hold(tv_context *context);

/* Host memory that is the caller's until its next call on this context. It only ever grows, so a
 * steady state allocates nothing. NULL, with the message set, if there is no memory. */
void *tvi_host_scratch(tv_context *context, int64_t count, size_t item_bytes);

/* The same on the device, for a call that waits before it returns. */
tv_status tvi_device_scratch(tv_context *context, int64_t bytes, void **memory);

/* Uninitialised. If `contents` is not NULL, they are uploaded from the host, and the call waits. */
tv_status tvi_storage_create(tvi_storage **storage, tv_context *context, int64_t bytes,
                             const void *contents);
tv_status tvi_storage_create_pinned(tvi_storage **storage, tv_context *context, int64_t bytes);

/* Never from the pool, for memory that several queues or another library use. */
tv_status tvi_storage_create_unpooled(tvi_storage **storage, tv_context *context, int64_t bytes);

/* Unlike tv_memory_free, this may be called while a graph is recorded. */
void tvi_storage_free(tvi_storage *storage);

/* Records the library's own calls that work(argument) makes. Unlike tv_graph_begin, this uses no
 * stream capture, so other threads may wait for the device meanwhile. It gives the status of `work`
 * if that fails, and no graph. TV_ERROR_RECORDING means that the work must be launched plainly, and
 * that none of our calls has run: one would wait or allocate, needs cuBLAS or another GPU, or asks
 * for the queue's stream. */
tv_status tvi_graph_record(tv_graph **graph, tv_context *context, tv_status (*work)(void *),
                           void *argument);

/* The same by stream capture, which also takes in what another library queues for `work`. */
tv_status tvi_graph_capture(tv_graph **graph, tv_context *context, tv_status (*work)(void *),
                            void *argument);

/* Ends the context's recording, if it has one, and drops the graph. */
void tvi_graph_abandon(tv_context *context);

/* Makes the graph that is being recorded hold the storage. */
void tvi_graph_keep(tv_graph *graph, tvi_storage *storage);

/* The same for any object. If this gives true, the caller adds a hold, which the graph gives up
 * with release(object). */
bool tvi_graph_adopt(tv_graph *graph, void *object, void (*release)(void *));

/* Counts a change that the caller is about to queue. While a graph is being recorded, each of its
 * replays counts instead. */
void tvi_storage_note_change(tvi_storage *storage);

/* A storage's memory, for a task. Going through here is what lets graphs keep it alive. */
static inline void *tvi_storage_data(tvi_storage *storage)
{
    if (storage->context->recording)
        tvi_graph_keep(storage->context->recording, storage);
    return storage->data;
}

/* A multivector as a task's operand. */
static inline tvk_columns tvi_columns(const tv_multivec *x)
{
    (void)tvi_storage_data(x->storage);
    return (tvk_columns){x->v_, x->pitch};
}

/* The pitch that a new multivector gets. */
int64_t tvi_pitch(tv_type type, int64_t rows, int64_t columns);

/* tv_multivec_create without the zeros. */
tv_status tvi_multivec_allocate(tv_multivec **x, tv_context *context, tv_type type, int64_t rows,
                                int64_t columns);

/* A view that costs no allocation and holds nothing: use it while x lives, and do not free it. The
 * range is not checked. */
tv_multivec tvi_window(const tv_multivec *x, int64_t first_row, int64_t rows, int64_t first_column,
                       int64_t columns);

#endif
