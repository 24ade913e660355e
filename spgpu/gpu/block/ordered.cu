/* The update of the reproducible mode, for any number of columns: a thread takes whole rows, and
 * sums each in the order that formulas/block.h lays down. */
#include "spgpu/gpu/block/block.cuh"

namespace
{

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 4, WIDEST_GROUP = 8;

/* Columns `first` and on, up to GROUP of them, in one row of y. Element i of x's row is
 * x_row[i * x_pitch]. */
template <class T, int GROUP>
__device__ void update_group(const tvk_block_task &task, const T *x_row, int64_t x_pitch,
                             int64_t row, int64_t first)
{
    const int64_t count = tvk_min(task.y_columns - first, GROUP);
    tvk_sum<T> sums[GROUP] = {};
#pragma unroll(GROUP == 1 ? 8 : 2)
    for (int64_t i = 0; i < task.x_columns; ++i) {
        const T x = x_row[i * x_pitch];
#pragma unroll
        for (int j = 0; j < GROUP; ++j)
            if (j < count)
                sums[j] = tvk_block_mul_add(x, tvk_column<T>(task.c, first + j)[i], sums[j]);
    }
#pragma unroll
    for (int j = 0; j < GROUP; ++j)
        if (j < count)
            tvk_block_store(tvk_scalar_as<T>(task.alpha), sums[j], tvk_scalar_as<T>(task.beta),
                            tvk_column<T>(task.y, first + j) + row);
}

/* With `copies`, each thread first sets its row of x aside there. */
template <class T, int GROUP>
__global__ void __launch_bounds__(THREADS)
    ordered_kernel(const __grid_constant__ tvk_block_task task, T *copies)
{
    const int64_t thread = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    const int64_t threads = gridDim.x * (int64_t)blockDim.x;
    for (int64_t row = thread; row < task.rows; row += threads) {
        for (int64_t i = 0; copies && i < task.x_columns; ++i)
            copies[thread + i * threads] = tvk_column<T>(task.x, i)[row];
        for (int64_t first = 0; first < task.y_columns; first += GROUP)
            update_group<T, GROUP>(task, copies ? copies + thread : tvk_column<T>(task.x, 0) + row,
                                   copies ? threads : task.x.pitch, row, first);
    }
}

} // namespace

tv_status tvk_launch_ordered(tvk_queue *queue, const tvk_block_task &task)
{
    return tvk_for_floating_type(task.type, [&](auto zero) {
        using T = decltype(zero);
        const bool sets_aside = task.x.data == task.y.data && task.y_columns > WIDEST_GROUP;
        int64_t threads = queue->device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR * THREADS;
        if (sets_aside)
            threads = tvk_min(threads, TVK_SCRATCH_BYTES / sizeof(T) / task.x_columns);
        const int64_t block = tvk_min(threads, THREADS);
        return tvk_launch(
            queue, task.y_columns == 1 ? ordered_kernel<T, 1> : ordered_kernel<T, WIDEST_GROUP>,
            tvk_min(threads / block, tvk_divide_up(task.rows, block)), block, task,
            sets_aside ? (T *)queue->scratch : nullptr);
    });
}
