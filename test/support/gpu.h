/* CUDA work that is not tallvec's. In a build without CUDA these fail the test, so call them only
 * from ON_GPU cases. Streams are cudaStream_t. */
#ifndef TEST_SUPPORT_GPU_H
#define TEST_SUPPORT_GPU_H

#include <tallvec.h>

TV_BEGIN_DECLARATIONS

void *foreign_stream_create(int non_blocking);
void foreign_stream_free(void *stream);

/* Queues a kernel that idles for some milliseconds, and only then sets `count` doubles to `value`.
 * With count 0 it just holds the stream up. */
void slow_fill(void *stream, double *device, int64_t count, double value);

/* Queues a kernel on the legacy stream that idles likewise, and then faults. CUDA refuses all
 * further work of this process. */
void slow_fault(void);

/* Leaves a CUDA error pending on this thread; returns and clears the pending one (0 if none). */
void provoke_cuda_error(void);
int take_cuda_error(void);

void reset_device(void);

TV_END_DECLARATIONS

#endif
