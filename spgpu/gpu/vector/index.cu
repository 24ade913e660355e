/* Gather and scatter: a thread per entry and column. */
#include "spgpu/formulas/index.h"

#include "spgpu/gpu/runtime/gpu.cuh"

namespace
{

constexpr int THREADS = 256;

template <class T> __device__ void add_atomically(T *sum, T value)
{
    if constexpr (tvk_type_code<T> == TV_CFLOAT || tvk_type_code<T> == TV_CDOUBLE) {
        atomicAdd(&sum->re, value.re);
        atomicAdd(&sum->im, value.im);
    } else {
        atomicAdd(sum, value);
    }
}

/* One store where the address allows it, so that of racing complex values one wins whole. */
template <class T> __device__ void store_whole(T *place, T value)
{
    if ((uintptr_t)place % sizeof(T) != 0)
        *place = value;
    else if constexpr (sizeof(T) == 16)
        __stcg((double2 *)place, make_double2(value.re, value.im));
    else if constexpr (tvk_type_code<T> == TV_CFLOAT)
        __stcg((float2 *)place, make_float2(value.re, value.im));
    else
        *place = value;
}

template <class T, bool SCATTER>
__global__ void __launch_bounds__(THREADS) index_kernel(const __grid_constant__ tvk_index_task task)
{
    tvk_await_previous();
    const int64_t entry = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    const int64_t row = entry < task.count ? tvk_listed_row(&task, entry) : -1;
    if (row < 0)
        return;
    for (int64_t column = blockIdx.y; column < task.columns; column += gridDim.y) {
        T *element = tvk_column<T>(task.x, column) + row;
        T *values = tvk_column<T>(task.values, column);
        if constexpr (SCATTER) {
            const T beta = tvk_coef_at(&task.beta, column, values);
            if (!task.rows && tvk_equals(beta, 1))
                add_atomically(element, values[entry]);
            else
                store_whole(element, tvk_scattered(&task, entry, values, beta, element));
        } else {
            values[entry] = *element;
        }
    }
}

template <bool SCATTER> tv_status launch(tvk_queue *queue, const tvk_index_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid(tvk_divide_up(task->count, THREADS), tvk_min(task->columns, TVK_MAX_GRID_Y));
    return tvk_for_type(task->type, [&](auto zero) {
        return tvk_launch_early(queue, index_kernel<decltype(zero), SCATTER>, grid, THREADS, *task);
    });
}

} // namespace

const tvk_index_ops tvk_gpu_index_ops = {launch<false>, launch<true>};
