#include "spgpu/ops/convert.h"

#include "spgpu/gpu/runtime/gpu.cuh"

namespace
{

constexpr int THREADS = 256, DEPTH = 4;

template <class From, class To> __global__ void convert_kernel(const tvk_convert_task task)
{
    const int64_t first = blockIdx.x * (int64_t)(THREADS * DEPTH) + threadIdx.x;
    for (int64_t column = blockIdx.y; column < task.columns; column += gridDim.y) {
        From values[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            if (first + d * THREADS < task.rows)
                values[d] = tvk_column<From>(task.x, column)[first + d * THREADS];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            if (first + d * THREADS < task.rows)
                tvk_column<To>(task.y, column)[first + d * THREADS] = (To)values[d];
    }
}

tv_status run(tvk_queue *queue, const tvk_convert_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_divide_up(task->rows, THREADS * DEPTH),
                    tvk_min(task->columns, TVK_MAX_GRID_Y));
    return tvk_launch(
        queue, task->to_double ? convert_kernel<float, double> : convert_kernel<double, float>,
        grid, THREADS, *task);
}

} // namespace

const tvk_convert_ops tvk_gpu_convert_ops = {run};
