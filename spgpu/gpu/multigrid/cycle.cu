/* The passes of multigrid's cycle. A warp takes one slice, for WIDTH columns.
 *
 * On the small levels a pass is all latency. So each kernel starts while the one before it drains,
 * and loads the first of its matrix before it waits for that one's results. */
#include "spgpu/formulas/multigrid/cycle.h"
#include "spgpu/gpu/multigrid/ops.cuh"
#include "spgpu/gpu/sparse/product.cuh"

namespace
{

static_assert(TVK_LEVEL_LANES == (int)TVK_WARP, "a slice has a lane for each thread of a warp");

constexpr int THREADS = 256, BLOCK_WIDTH = 4;

/* The narrow offsets of one slot. */
constexpr int64_t UNIT_BYTES = TVK_WARP * sizeof(uint16_t);

/* The rows that a thread loads before it uses the first. */
constexpr int ENTRY_ROWS = 4;

/* Likewise, the slots. */
template <class T, int WIDTH> constexpr int depth = sizeof(T) == 4 && WIDTH == 1 ? 7 : 4;

/* A pass waits for memory three times in turn, so the usual one needs many threads to cover that.
 */
#if __CUDA_ARCH__ >= 800
constexpr int MOST_BLOCKS = 6;
#else
constexpr int MOST_BLOCKS = 4;
#endif
template <class T, int WIDTH>
constexpr int resident_blocks = WIDTH > 1 || sizeof(T) > 8 ? 2 : MOST_BLOCKS;

template <class T> constexpr int parts_of = sizeof(T) / sizeof(tvk_re(T()));

template <class T>
__global__ void __launch_bounds__(THREADS)
    exponents_kernel(const __grid_constant__ tvk_cycle_entry_task task)
{
    tvk_await_previous();
    const int64_t column = tvk_grid_row(), step = (int64_t)gridDim.x * THREADS;
    if (column >= task.columns)
        return;
    unsigned highest = 0;
#pragma unroll ENTRY_ROWS
    for (int64_t row = blockIdx.x * THREADS + threadIdx.x; row < task.rows; row += step)
        highest = max(
            highest, tvk_exponent_of_parts(tvk_weighted_residual(parts_of<T>, &task, row, column)));
    __shared__ unsigned of_warps[THREADS / TVK_WARP];
    for (int distance = TVK_WARP / 2; distance > 0; distance /= 2)
        highest = max(highest, __shfl_xor_sync(~0U, highest, distance));
    if (threadIdx.x % TVK_WARP == 0)
        of_warps[threadIdx.x / TVK_WARP] = highest;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (const unsigned of_warp : of_warps)
        highest = max(highest, of_warp);
    atomicMax(&task.exponents[column], (int)highest);
}

/* The blocks start at the end, where the exponents' pass has left its rows in the cache. */
template <class T>
__global__ void __launch_bounds__(THREADS)
    entry_kernel(const __grid_constant__ tvk_cycle_entry_task task)
{
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    const int64_t first =
        (int64_t)(gridDim.x - 1 - blockIdx.x) * THREADS * ENTRY_ROWS + threadIdx.x;
    if (column >= task.columns)
        return;
    tvk_cdouble weighted[ENTRY_ROWS] = {};
#pragma unroll
    for (int d = 0; d < ENTRY_ROWS; ++d)
        if (first + d * THREADS < task.rows)
            weighted[d] = tvk_weighted_residual(parts_of<T>, &task, first + d * THREADS, column);
    const tvk_power power = tvk_cycle_power(task.exponents, column, 1);
    T *b = tvk_column<T>(task.b, column);
#pragma unroll
    for (int d = 0; d < ENTRY_ROWS; ++d)
        if (first + d * THREADS < task.rows)
            b[first + d * THREADS] = tvk_entering(weighted[d], power, b);
}

/* The slots of a slice, as one lane sees them, DEPTH at a time. Loading uses nothing that it has
 * loaded, so all of its loads are in flight together. */
template <class T, int DEPTH> struct batch {
    uint32_t slot, offset_unit; /* where the batch starts, as in tvk_level_matrix::starts */
    int count;                  /* of the slots from there on */
    bool is_wide;
    T values[DEPTH];
    uint32_t offsets[DEPTH];
    int32_t base; /* lane d has that of slot d */

    __device__ __forceinline__ batch(tvk_level_slice slice)
        : slot((uint32_t)slice.first_slot), offset_unit((uint32_t)(slice.offsets_at / UNIT_BYTES)),
          count(slice.slots), is_wide(slice.is_wide)
    {
    }

    template <class Item, class Held>
    __device__ __forceinline__ void load_items(const void *first, Held *held) const
    {
        const Item *own = static_cast<const Item *>(first) + threadIdx.x % TVK_WARP;
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            held[d] = d < count ? tvk_sparse::load_once(own + d * TVK_WARP) : Item();
    }

    __device__ __forceinline__ void load(const tvk_level_matrix &m)
    {
        const int lane = threadIdx.x % TVK_WARP;
        const void *first = static_cast<const char *>(m.offsets) + offset_unit * UNIT_BYTES;
        base = lane < min(count, DEPTH) ? __ldg(m.bases + slot + lane) : 0;
        if (is_wide)
            load_items<uint32_t>(first, offsets);
        else
            load_items<uint16_t>(first, offsets);
        load_items<T>(static_cast<const T *>(m.values) + (int64_t)slot * TVK_WARP, values);
    }

    /* False after the last. */
    __device__ __forceinline__ bool advance()
    {
        slot += DEPTH;
        offset_unit += DEPTH << is_wide;
        count -= DEPTH;
        return count > 0;
    }

    /* A slot past the slice's last reads x[0], which is cheaper than to skip the load. */
    __device__ __forceinline__ T add_to(T sum, const T *x) const
    {
        T factors[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            factors[d] = x[__shfl_sync(~0U, base, d) + offsets[d]];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            sum = d < count ? tvk_mul_add(values[d], factors[d], sum) : sum;
        return sum;
    }
};

template <class T> __device__ T add_lanes(T sum, int lane_bits)
{
    for (int half = (1 << lane_bits) / 2; half > 0; half /= 2)
        sum = tvk_add(sum, tvk_from_parts(__shfl_down_sync(~0U, tvk_re(sum), half),
                                          __shfl_down_sync(~0U, tvk_im(sum), half), &sum));
    return sum;
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(THREADS, (resident_blocks<T, WIDTH>))
    level_kernel(const __grid_constant__ tvk_level_task task)
{
    const int lane_bits = task.m.lane_bits;
    const int64_t thread = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    const uint32_t row = (uint32_t)(thread >> lane_bits);
    const int64_t first_column = WIDTH == 1 ? 0 : tvk_grid_row() * WIDTH;
    const int width = WIDTH == 1 ? 1 : (int)tvk_min(WIDTH, task.columns - first_column);
    const bool has_slice =
        thread / TVK_WARP < tvk_level_slices(task.m.rows, lane_bits) && width > 0;
    const bool has_row = row < (uint32_t)task.m.rows && threadIdx.x % (1 << lane_bits) == 0;
    batch<T, depth<T, WIDTH>> slots(has_slice ? tvk_level_slice_at(task.m.starts, thread / TVK_WARP)
                                              : tvk_level_slice{});
    slots.load(task.m);
    tvk_await_previous();
    if (!has_slice)
        return;

    T own_x[WIDTH] = {}, own_b[WIDTH] = {}, sums[WIDTH] = {};
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        if (has_row && j < width && task.alpha != 0)
            own_x[j] = tvk_column<T>(task.x, first_column + j)[row];
        if (has_row && j < width && task.beta != 0)
            own_b[j] = tvk_column<T>(task.b, first_column + j)[row];
    }
#pragma unroll 1
    for (; slots.count > 0; slots.load(task.m)) {
#pragma unroll
        for (int j = 0; j < WIDTH; ++j)
            if (j < width)
                sums[j] = slots.add_to(sums[j], tvk_column<T>(task.x, first_column + j));
        if (!slots.advance())
            break;
    }
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        const T start = tvk_level_start(&task, &own_x[j], &own_b[j]);
        const T result = tvk_level_result(&task, start, add_lanes(sums[j], lane_bits));
        const int64_t index = (first_column + j) * task.y.pitch + row;
        if (!has_row || j >= width)
            continue;
        if (tvk_stores_plainly(&task, sums))
            static_cast<T *>(task.y.data)[index] = result;
        else
            tvk_store_leaving(&task, tvk_cycle_power(task.exponents, first_column + j, -1), index,
                              result);
    }
}

tv_status find_exponents(tvk_queue *queue, const tvk_cycle_entry_task *task)
{
    TVK_ENTER(queue->device);
    const int64_t wave = queue->device->multiprocessors * (2048 / THREADS);
    const dim3 grid = tvk_grid_of_rows(
        tvk_min(tvk_divide_up(task->rows, THREADS * ENTRY_ROWS), wave), task->columns);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        return tvk_launch_early(queue, exponents_kernel<decltype(zero)>, grid, THREADS, *task);
    });
}

tv_status enter_cycle(tvk_queue *queue, const tvk_cycle_entry_task *task)
{
    TVK_ENTER(queue->device);
    const dim3 grid =
        tvk_grid_of_rows(tvk_divide_up(task->rows, THREADS * ENTRY_ROWS), task->columns);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        return tvk_launch_early(queue, entry_kernel<decltype(zero)>, grid, THREADS, *task);
    });
}

tv_status level_pass(tvk_queue *queue, const tvk_level_task *task)
{
    TVK_ENTER(queue->device);
    const int64_t blocks =
        tvk_divide_up(tvk_level_slices(task->m.rows, task->m.lane_bits), THREADS / TVK_WARP);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        using T = decltype(zero);
        if (task->columns == 1)
            return tvk_launch_early(queue, level_kernel<T, 1>, dim3(blocks), THREADS, *task);
        const dim3 grid = tvk_grid_of_rows(blocks, tvk_divide_up(task->columns, BLOCK_WIDTH));
        return tvk_launch_early(queue, level_kernel<T, BLOCK_WIDTH>, grid, THREADS, *task);
    });
}

} // namespace

const tvk_multigrid_ops tvk_gpu_multigrid_ops = {tvk_gpu_multiply_matrices, find_exponents,
                                                 enter_cycle, level_pass};
