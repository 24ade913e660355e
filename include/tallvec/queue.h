/* Queues. Work on one queue runs in order; work on different queues may overlap. On the GPU a queue
 * is a CUDA stream. On the host, work is complete when its call returns. */
#ifndef TALLVEC_QUEUE_H
#define TALLVEC_QUEUE_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

/* A queue on a new stream. Like a context's own queue, it is a blocking stream: ordered with CUDA's
 * legacy default stream. */
tv_status tv_queue_create(tv_queue **queue, tv_context *context);

/* A queue on the caller's cudaStream_t, of any kind; NULL is the legacy default stream. The stream
 * must outlive its use, and is not destroyed with the queue. The host back end ignores it. */
tv_status tv_queue_wrap(tv_queue **queue, tv_context *context, void *stream);

/* Waits for the queue and frees it. If it was current, the context goes back to its own queue,
 * and a graph that was being recorded is dropped. Does nothing to a context's own queue. */
void tv_queue_free(tv_queue *queue);

/* Waits for all that is on the queue. */
tv_status tv_queue_wait(tv_queue *queue);

/* Makes later work on `queue` start after all that is now on `other`; the host does not wait. The
 * two may belong to different contexts. */
tv_status tv_queue_wait_for(tv_queue *queue, tv_queue *other);

/* The cudaStream_t, for the caller's own kernels. NULL on the host. */
void *tv_queue_stream(const tv_queue *queue);

/* A cublasHandle_t for the caller's own calls, set to this queue's stream. The library's work does
 * not use it, so its settings are the caller's. It is made on first use and belongs to the queue.
 * NULL on the host. */
tv_status tv_queue_cublas(tv_queue *queue, void **handle);

/* The context's current queue. It still belongs to whoever made it. */
tv_queue *tv_context_queue(const tv_context *context);

/* Sends the context's later work to `queue`, or to its own queue if that is NULL. Work on the old
 * queue is not waited for: see tv_queue_wait_for. */
tv_status tv_context_set_queue(tv_context *context, tv_queue *queue);

TV_END_DECLARATIONS

#endif
