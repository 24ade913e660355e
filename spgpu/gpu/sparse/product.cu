#include "spgpu/gpu/sparse/panels.cuh"

namespace
{

using namespace tvk_sparse;

constexpr int THREADS = 256;
constexpr int BLOCK_WIDTH = 4;

template <int WIDTH, bool CG>
constexpr int resident_blocks = resident_threads<(CG || WIDTH > 1)> / THREADS;

/* More would take from the L1 cache the room that the loads in flight need. */
constexpr int MOST_SUM_BYTES = 128 << 10;

/* What a kernel has in shared memory beside a panel's sums is less than this. */
constexpr int OTHER_SHARED_BYTES = 1 << 10;

/* CG's stopped columns take their step at once, and are left out. */
template <int WIDTH, bool CG> __device__ column_group choose_columns(const tvk_sparse_task &task)
{
    column_group group = {tvk_grid_row() * WIDTH, 0};
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        const int64_t column = group.first + j;
        if (column >= task.columns)
            break;
        if (!CG || tvk_cg_is_active(&task.cg.columns[column]))
            group.active |= 1U << j;
        else if (task.cg.takes_step && blockIdx.x == 0 && threadIdx.x == 0)
            tvk_cg_step_length(&task.cg.columns[column], 0);
    }
    return group;
}

/* Calls multiply(group, add_to_dot) for the block's columns. CG's dots are then merged together. */
template <class T, int WIDTH, bool CG, class Multiply>
__device__ __forceinline__ void multiply_columns(const tvk_sparse_task &task, double *scratch,
                                                 unsigned *counters, Multiply multiply)
{
    const column_group group = choose_columns<WIDTH, CG>(task);
    if (!group.active)
        return;
    tvk_cg_sums<false, T, WIDTH> dots = {};
    multiply(group, [&](int j, T x, T y) { tvk_add_real_dot(dots, j, x, y); });
    const bool has_total = CG && tvk_merge_grid(dots, tvk_grid_row(), scratch, counters);
#pragma unroll
    for (int j = 0; j < WIDTH; ++j)
        if (has_total && group.has(j))
            tvk_cg_deliver(&task.cg.columns[group.first + j], TVK_CG_STEP_LENGTH,
                           task.cg.takes_step, dots.partial(j));
}

template <class T, int WIDTH, bool CG>
__global__ void __launch_bounds__(THREADS, (resident_blocks<WIDTH, CG>))
    slices_kernel(const __grid_constant__ tvk_sparse_task task, double *scratch, unsigned *counters)
{
    tvk_await_previous();
    const slice_walk walk(task, task.cg.backward);
    multiply_columns<T, WIDTH, CG>(task, scratch, counters, [&](column_group group, auto add) {
        multiply_slices<T, WIDTH, CG>(task, walk, group, add);
    });
}

template <class T, bool CG>
__global__ void __launch_bounds__(TVK_WAVE_LANES, 1)
    panels_kernel(const __grid_constant__ tvk_sparse_task task, double *scratch, unsigned *counters)
{
    multiply_columns<T, 1, CG>(task, scratch, counters, [&](column_group group, auto add) {
        multiply_panels<T, CG>(task, group, add);
    });
}

template <class T, int WIDTH, bool CG>
tv_status launch_slices(tvk_queue *queue, const tvk_sparse_task &task)
{
    const dim3 grid = tvk_pass_grid(queue, resident_blocks<WIDTH, CG>,
                                    tvk_divide_up(task.slices, THREADS / TVK_WARP),
                                    tvk_divide_up(task.columns, WIDTH), task.a.scattered);
    return tvk_launch_early(queue, slices_kernel<T, WIDTH, CG>, grid, THREADS, task,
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
template <class T, bool CG> tv_status launch_panels(tvk_queue *queue, const tvk_sparse_task &task)
{
    tvk_panel_limits limits;
    TVI_TRY(panel_limits(queue->device, &limits));
    const auto kernel = panels_kernel<T, CG>;
    TVK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  limits.sum_bytes));
    const dim3 grid = tvk_pass_grid(queue, 1, task.panels, task.columns, true);
    const unsigned sum_bytes = task.a.most_panel_slices * TVK_WARP * sizeof(T);
    return tvk_launch_shaped(queue, kernel, {grid, TVK_WAVE_LANES, sum_bytes, false}, task,
                             (double *)queue->scratch, queue->counters);
}

template <class T, bool CG> tv_status launch(tvk_queue *queue, const tvk_sparse_task &task)
{
    if (task.panels)
        return launch_panels<T, CG>(queue, task);
    return task.columns == 1 || task.a.scattered ? launch_slices<T, 1, CG>(queue, task)
                                                 : launch_slices<T, BLOCK_WIDTH, CG>(queue, task);
}

tv_status multiply(tvk_queue *queue, const tvk_sparse_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        using T = decltype(zero);
        return task->cg.columns ? launch<T, true>(queue, *task) : launch<T, false>(queue, *task);
    });
}

} // namespace

const tvk_sparse_ops tvk_gpu_sparse_ops = {multiply, panel_limits};
