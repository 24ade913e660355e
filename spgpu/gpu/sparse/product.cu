#include "spgpu/gpu/sparse/panels.cuh"

namespace
{

using namespace tvk_sparse;

constexpr int THREADS = 256;
constexpr int BLOCK_WIDTH = 4;

template <int WIDTH, tvk_product KIND>
constexpr int resident_blocks = resident_threads<(KIND != TVK_PRODUCT || WIDTH > 1)> / THREADS;

/* More would take from the L1 cache the room that the loads in flight need. */
constexpr int MOST_SUM_BYTES = 128 << 10;

/* What a kernel has in shared memory beside a panel's sums is less than this. */
constexpr int OTHER_SHARED_BYTES = 1 << 10;

template <int WIDTH>
__device__ column_group choose_columns(const tvk_sparse_task &task, bool with_idle)
{
    column_group group = {tvk_grid_row() * WIDTH, 0};
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        const int64_t column = group.first + j;
        if (column >= task.columns)
            break;
        if (with_idle || !tvk_is_idle(&task.dot, column))
            group.active |= 1U << j;
    }
    return group;
}

/* Calls multiply(group, add_to_dot) for the block's columns. Their dots are then merged together.
 */
template <class T, int WIDTH, tvk_product KIND, class Multiply>
__device__ __forceinline__ void multiply_columns(const tvk_sparse_task &task, double *scratch,
                                                 unsigned *counters, Multiply multiply)
{
    const column_group busy = choose_columns<WIDTH>(task, false);
    if (!busy.active)
        return;
    /* Gaps in a group cost the plain product a register that it does not have. */
    const column_group group = with_dot<KIND> ? busy : choose_columns<WIDTH>(task, true);
    tvk_real_dots<false, T, WIDTH> dots = {};
    multiply(group, [&](int j, T x, T y) { tvk_add_real_dot(dots, j, x, y); });
    const bool has_total =
        with_dot<KIND> && tvk_merge_grid(dots, tvk_grid_row(), scratch, counters);
#pragma unroll
    for (int j = 0; j < WIDTH; ++j)
        if (has_total && group.has(j))
            tvk_deliver_dot(&task.dot, group.first + j, dots.word[j]);
}

template <class T, int WIDTH, tvk_product KIND>
__global__ void __launch_bounds__(THREADS, (resident_blocks<WIDTH, KIND>))
    slices_kernel(const __grid_constant__ tvk_sparse_task task, double *scratch, unsigned *counters)
{
    tvk_await_previous();
    const slice_walk walk(task, task.backward);
    multiply_columns<T, WIDTH, KIND>(task, scratch, counters, [&](column_group group, auto add) {
        multiply_slices<T, WIDTH, KIND>(task, walk, group, add);
    });
}

template <class T, tvk_product KIND>
__global__ void __launch_bounds__(TVK_WAVE_LANES, 1)
    panels_kernel(const __grid_constant__ tvk_sparse_task task, double *scratch, unsigned *counters)
{
    multiply_columns<T, 1, KIND>(task, scratch, counters, [&](column_group group, auto add) {
        multiply_panels<T, KIND>(task, group, add);
    });
}

template <class T, int WIDTH, tvk_product KIND>
tv_status launch_slices(tvk_queue *queue, const tvk_sparse_task &task)
{
    const dim3 grid = tvk_pass_grid(queue, resident_blocks<WIDTH, KIND>,
                                    tvk_divide_up(task.slices, THREADS / TVK_WARP),
                                    tvk_divide_up(task.columns, WIDTH), task.a.scattered);
    return tvk_launch_early(queue, slices_kernel<T, WIDTH, KIND>, grid, THREADS, task,
                            (double *)queue->scratch, queue->counters);
}

tv_status panel_limits(const tvk_device *device, tvk_panel_limits *limits)
{
    TVK_ENTER(device);
    int bytes = 0;
    TVK_CUDA(
        cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device->number));
    *limits = {device->multiprocessors, (int)tvk_min(bytes - OTHER_SHARED_BYTES, MOST_SUM_BYTES)};
    return TV_OK;
}

/* The kernel is allowed the most that any matrix takes, since other threads may launch it too. */
template <class T, tvk_product KIND>
tv_status launch_panels(tvk_queue *queue, const tvk_sparse_task &task)
{
    tvk_panel_limits limits;
    TVI_TRY(panel_limits(queue->device, &limits));
    const auto kernel = panels_kernel<T, KIND>;
    TVK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  limits.sum_bytes));
    const dim3 grid = tvk_pass_grid(queue, 1, task.panels, task.columns, true);
    const unsigned sum_bytes = task.a.most_panel_slices * TVK_WARP * sizeof(T);
    const tvk_launch_shape shape = {grid, TVK_WAVE_LANES, sum_bytes, false};
    return tvk_launch_shaped(queue, kernel, shape, task, (double *)queue->scratch, queue->counters);
}

template <class T, tvk_product KIND> tv_status launch(tvk_queue *queue, const tvk_sparse_task &task)
{
    if (task.panels)
        return launch_panels<T, KIND>(queue, task);
    constexpr int WIDTH = of_moduli<KIND> ? 1 : BLOCK_WIDTH;
    return task.columns == 1 || task.a.scattered ? launch_slices<T, 1, KIND>(queue, task)
                                                 : launch_slices<T, WIDTH, KIND>(queue, task);
}

tv_status multiply(tvk_queue *queue, const tvk_sparse_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        using T = decltype(zero);
        switch (task->kind) {
        case TVK_PRODUCT_WITH_DOT:
            return launch<T, TVK_PRODUCT_WITH_DOT>(queue, *task);
        case TVK_PRODUCT_OF_MODULI:
            return launch<T, TVK_PRODUCT_OF_MODULI>(queue, *task);
        default:
            return launch<T, TVK_PRODUCT>(queue, *task);
        }
    });
}

} // namespace

const tvk_sparse_ops tvk_gpu_sparse_ops = {multiply, panel_limits};
