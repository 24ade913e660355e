/* The mailbox: mapped host memory into which a kernel posts its results. The host marks each word
 * as empty and watches it change, which is quicker than a copy and a stream wait. A word arrives
 * whole, so neither side needs a fence. */
#ifndef SPGPU_GPU_RUNTIME_MAILBOX_CUH
#define SPGPU_GPU_RUNTIME_MAILBOX_CUH

#include "spgpu/gpu/runtime/gpu.cuh"

/* A NaN that no arithmetic makes. Should the data hold it, it is posted with another payload. As an
 * integer it is beyond any word of a binned sum. */
constexpr unsigned long long TVK_EMPTY_WORD = 0x7ff8'7a11'0e00'0002;

/* Empties the first `words` words of queue->mailbox, making it larger if need be. */
tv_status tvk_mailbox_open(tvk_queue *queue, int64_t words);

/* Waits until those words have been posted. Fails if the stream does, or ends without them.
 * `written` is an operand that the queued kernels write, or NULL: the words may overtake it, so if
 * the host can read it, this waits for the stream too. */
tv_status tvk_mailbox_wait(tvk_queue *queue, int64_t words, const void *written);

/* Fills a partial of `bytes`, whose leading `words` words were posted from `first` on. */
inline void tvk_mailbox_take(const tvk_queue *queue, int64_t first, int words, void *partial,
                             size_t bytes)
{
    memset(partial, 0, bytes);
    memcpy(partial, queue->mailbox + first, words * sizeof(double));
}

__device__ inline void tvk_mailbox_post(double *word, double value)
{
    const unsigned long long bits = __double_as_longlong(value);
    *(volatile unsigned long long *)word = bits + (bits == TVK_EMPTY_WORD);
}

/* Posts the words that thread 0 holds, if it `has_words`; the whole block calls. They go in one
 * store, because each trip to the host takes about a microsecond. */
template <int WORDS>
__device__ void tvk_mailbox_post_all(double *place, const double (&words)[WORDS], bool has_words)
{
    static_assert(WORDS <= TVK_WARP, "a lane for each word");
    if (threadIdx.x >= TVK_WARP || !__shfl_sync(~0U, has_words, 0))
        return;
    double own = 0;
#pragma unroll
    for (int w = 0; w < WORDS; ++w) {
        const double word = __shfl_sync(~0U, words[w], 0);
        own = threadIdx.x == w ? word : own;
    }
    if (threadIdx.x < WORDS)
        tvk_mailbox_post(&place[threadIdx.x], own);
}

#endif
