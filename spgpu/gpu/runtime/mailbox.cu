#include "spgpu/gpu/runtime/mailbox.cuh"

#include <sched.h>

constexpr int64_t MIN_WORDS = 1024;

/* Some tens of microseconds: a short reduction is over before the stream is ever asked. */
constexpr int LOOKS_PER_QUERY = 1 << 16;

tv_status tvk_mailbox_open(tvk_queue *queue, int64_t words)
{
    if (words > queue->mailbox_words) {
        TVI_TRY(tvk_await_messages(queue->device));
        const int64_t capacity = tvk_max(words, MIN_WORDS);
        double *larger = nullptr;
        TVK_CUDA(cudaHostAlloc(&larger, capacity * sizeof *larger, cudaHostAllocMapped));
        double *smaller = queue->mailbox;
        queue->mailbox = larger;
        queue->mailbox_words = capacity;
        TVK_CUDA(cudaFreeHost(smaller));
    }
    volatile unsigned long long *mailbox = (unsigned long long *)queue->mailbox;
    for (int64_t word = 0; word < words; ++word)
        mailbox[word] = TVK_EMPTY_WORD;
    return TV_OK;
}

static tv_status wait_for_words(tvk_queue *queue, int64_t words)
{
    const unsigned long long *mailbox = (unsigned long long *)queue->mailbox;
    int64_t arrived = 0;
    for (bool stream_idle = false;;) {
        for (int look = 0; look < LOOKS_PER_QUERY; ++look) {
            while (__atomic_load_n(&mailbox[arrived], __ATOMIC_ACQUIRE) != TVK_EMPTY_WORD)
                if (++arrived == words)
                    return TV_OK;
        }
        if (stream_idle)
            return TVI_FAIL(TV_ERROR_DEVICE, "a kernel ended without delivering its results");
        const cudaError_t state = cudaStreamQuery(queue->stream);
        if (state != cudaSuccess && state != cudaErrorNotReady)
            return tvk_cuda_failure(state, "waiting for the GPU");
        stream_idle = state == cudaSuccess;
        sched_yield();
    }
}

/* The driver is asked while the kernel runs, so that costs no time. Where the host may touch
 * managed memory only while no kernel runs, as under WSL, the words are never enough. */
tv_status tvk_mailbox_wait(tvk_queue *queue, int64_t words, const void *written)
{
    tvk_device *device = queue->device;
    const tv_status messages = tvk_await_messages(device);
    if (!device->has_concurrent_managed || (written && !tvk_is_device_only(device, written)))
        TVK_CUDA(cudaStreamSynchronize(queue->stream));
    TVI_TRY(wait_for_words(queue, words)); /* also after an abort, lest they come later */
    return messages;
}
