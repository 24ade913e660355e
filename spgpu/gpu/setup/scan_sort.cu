/* The scan and the sort, by CUB. Each of its instances takes seconds to compile, so there are
 * three.
 */
#include <cuda_runtime.h>

/* CUB includes <iostream>, whose initialiser would make the library need libstdc++. Nothing here
 * prints, so declarations take its place. */
#include <istream>
#include <ostream>
#define _GLIBCXX_IOSTREAM 1
namespace std
{
extern ostream cout, cerr;
}

/* CUB would take a caller's pending error for its own, and clear it. So it is shown none, and
 * run_cub looks for those of its launches. The namespace keeps this CUB apart from a caller's. */
__host__ __device__ inline cudaError_t tvk_no_pending_error()
{
    return cudaSuccess;
}
#define cudaGetLastError tvk_no_pending_error
#define cudaPeekAtLastError tvk_no_pending_error
#define THRUST_CUB_WRAPPED_NAMESPACE tvk_private
#define CCCL_DISABLE_NVTX
#ifndef NDEBUG
#define NDEBUG
#endif

/* The CUB of CUDA 12 brings in two headers of Thrust that use exceptions, which we compile without.
 * Nothing in them is called. */
#if CUDART_VERSION < 13000
#include <thrust/system/error_code.h>
#define try if (true)
// clang-format off
#define catch(...) else
// clang-format on
#include <thrust/system_error.h>
#undef try
#undef catch
#include <cub/util_device.cuh>
#include <thrust/iterator/iterator_traits.h>
#define throw (void)
#include <thrust/system/cuda/detail/util.h>
#undef throw
#endif

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#undef cudaGetLastError
#undef cudaPeekAtLastError

/* After CUB, which has names that the formulas use for macros. */
#include "spgpu/gpu/setup/setup.cuh"

namespace
{

using tvk_private::cub::DeviceRadixSort;
using tvk_private::cub::DeviceScan;
using tvk_private::cub::DoubleBuffer;

/* The oldest CUB that we support counts items in an int. */
constexpr int64_t MOST_SCANNED = 1 << 30;

/* Calls algorithm(work, bytes) as CUB wants it: first to ask for the bytes of its work space. */
template <class Algorithm>
tv_status run_cub(tvk_queue *queue, const char *name, Algorithm algorithm)
{
    const cudaError_t pending = cudaPeekAtLastError();
    size_t bytes = 0;
    cudaError_t error = algorithm(nullptr, bytes);
    if (error != cudaSuccess)
        return tvk_cuda_failure(error, name);
    void *work = queue->scratch;
    if (bytes > TVK_SCRATCH_BYTES)
        TVI_TRY(tvk_gpu_setup_allocate(&work, queue, bytes));
    error = algorithm(work, bytes);
    if (error == cudaSuccess && cudaPeekAtLastError() != pending)
        error = cudaPeekAtLastError();
    if (work != queue->scratch)
        tvk_gpu_setup_free(queue, work);
    return error == cudaSuccess ? TV_OK : tvk_cuda_failure(error, name);
}

template <class Item>
tv_status move_back(tvk_queue *queue, DoubleBuffer<Item> sorted, Item *wanted, int32_t count)
{
    if (sorted.Current() != wanted)
        TVK_CUDA(cudaMemcpyAsync(wanted, sorted.Current(), count * sizeof(Item),
                                 cudaMemcpyDeviceToDevice, queue->stream));
    return TV_OK;
}

template <class Key> tv_status sort(tvk_queue *queue, const tvk_sort_task &task)
{
    DoubleBuffer<Key> keys((Key *)task.keys, (Key *)task.spare_keys);
    DoubleBuffer<uint32_t> payloads(task.payloads, task.spare_payloads);
    TVI_TRY(run_cub(queue, "sorting", [&](void *work, size_t &bytes) {
        return DeviceRadixSort::SortPairs(work, bytes, keys, payloads, task.count, 0, task.bits,
                                          queue->stream);
    }));
    TVI_TRY(move_back(queue, keys, (Key *)task.keys, task.count));
    return move_back(queue, payloads, task.payloads, task.count);
}

} // namespace

/* Each part begins with the last number of the part before, which is the sum so far. */
tv_status tvk_gpu_scan(tvk_queue *queue, int64_t *starts, int64_t count)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "a scan"));
    TVK_CUDA(cudaMemsetAsync(starts, 0, sizeof *starts, queue->stream));
    for (int64_t first = 0; first < count; first += MOST_SCANNED) {
        int64_t *part = starts + first;
        const int items = (int)tvk_min(count - first, MOST_SCANNED) + 1;
        TVI_TRY(run_cub(queue, "a scan", [&](void *work, size_t &bytes) {
            return DeviceScan::InclusiveSum(work, bytes, part, part, items, queue->stream);
        }));
    }
    return TV_OK;
}

tv_status tvk_gpu_sort(tvk_queue *queue, const tvk_sort_task *task)
{
    TVK_ENTER(queue->device);
    TVI_TRY(tvk_need_stream(queue, "sorting"));
    return task->key_bytes == 4 ? sort<uint32_t>(queue, *task) : sort<uint64_t>(queue, *task);
}
