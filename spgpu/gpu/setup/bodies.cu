/* A kernel for each body of set-up code. Neighbouring threads, or warps, take neighbouring items.
 */
#include "spgpu/formulas/setup/bodies.h"

#include <string.h>

#include "spgpu/gpu/setup/setup.cuh"

namespace
{

static_assert(TVK_TEAM_LANES == (int)TVK_WARP, "a team is a warp");

constexpr int THREADS = 256;

/* How many items a block takes. */
constexpr int ITEM_SHARE = THREADS, ENTRY_SHARE = 8 * THREADS, TEAM_SHARE = THREADS / TVK_WARP;

struct item_range {
    int64_t first, end;
    const int64_t *starts;
    int64_t rows;
};

template <class Body> __device__ __forceinline__ void run_ITEM(item_range range, Body body)
{
    const int64_t item = range.first + (int64_t)blockIdx.x * ITEM_SHARE + threadIdx.x;
    if (item < range.end)
        body(item);
}

template <class Body> __device__ __forceinline__ void run_TEAM(item_range range, Body body)
{
    const int64_t item = range.first + (int64_t)blockIdx.x * TEAM_SHARE + threadIdx.x / TVK_WARP;
    if (item < range.end)
        body(item);
}

/* Two threads find the block's first and last row, so that the others have few to search. */
template <class Body> __device__ __forceinline__ void run_ENTRY(item_range range, Body body)
{
    __shared__ int64_t outer_rows[2];
    const int64_t first = range.first + (int64_t)blockIdx.x * ENTRY_SHARE;
    const int64_t end = tvk_min(first + ENTRY_SHARE, range.end);
    if (threadIdx.x < 2)
        outer_rows[threadIdx.x] =
            tvk_last_at_most(range.starts, 0, range.rows - 1, threadIdx.x == 0 ? first : end - 1);
    __syncthreads();
    int64_t row = outer_rows[0];
    for (int64_t entry = first + threadIdx.x; entry < end; entry += THREADS) {
        row = tvk_last_at_most(range.starts, row, outer_rows[1], entry);
        body(row, entry);
    }
}

/* The arguments are no __grid_constant__: CUDA 12.0 may never finish compiling a loop that reads
 * one between atomic operations. */
#define DEFINE_KERNEL(name, function, items)                                                       \
    __global__ void __launch_bounds__(THREADS)                                                     \
        function##_kernel(const tvk_##name##_args args, item_range range)                          \
    {                                                                                              \
        run_##items(range, [&](auto... where) { function(&args, where...); });                     \
    }
#define DEFINE_KERNELS(name, items, types) TVK_FUNCTIONS_##types(DEFINE_KERNEL, name, items)
TVK_BODIES(DEFINE_KERNELS)

template <class Args, class... Kernels>
tv_status launch(tvk_queue *queue, const tvk_body_task &task, int share, Kernels... kernels)
{
    void (*const by_type[])(Args, item_range) = {kernels...};
    Args args;
    memcpy(&args, task.arguments, sizeof args);
    const item_range range = {task.first, task.end, task.starts, task.rows};
    const dim3 grid(tvk_divide_up(task.end - task.first, share));
    return tvk_launch(queue, by_type[task.type - TV_FLOAT], grid, THREADS, args, range);
}

} // namespace

#define LAUNCH(name, items, types)                                                                 \
    case TVK_BODY_##name:                                                                          \
        return launch<tvk_##name##_args>(queue, *task, items##_SHARE,                              \
                                         TVK_BY_TYPE_##types(name, _kernel));

tv_status tvk_gpu_for_each(tvk_queue *queue, const tvk_body_task *task)
{
    TVK_ENTER(queue->device);
    switch (task->body) {
        TVK_BODIES(LAUNCH)
    }
    return TVI_REFUSE("%d is no body", task->body);
}
