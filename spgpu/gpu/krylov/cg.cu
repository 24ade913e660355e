/* CG's passes as a kernel each, and whole iterations as one. */
#include <cooperative_groups.h>

#include "spgpu/formulas/cg.h"
#include "spgpu/gpu/sparse/product.cuh"

namespace
{

constexpr int THREADS = 512;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;

/* Of the one block that each multiprocessor runs. */
constexpr int ITERATION_THREADS = tvk_sparse::resident_threads<true>;

/* Rows per thread that are loaded before the first is used. */
template <class T> constexpr int depth = sizeof(T) > 8 ? 2 : 4;

/* This block's tiles, each a row for every thread, if one wave of blocks strides over the rows. */
__device__ tvk_strides strided_tiles(uint32_t end, bool backward)
{
    return tvk_strides((end + blockDim.x - 1) / blockDim.x, blockIdx.x, gridDim.x, backward);
}

/* Calls visit(rows) for each batch of this thread's rows; places past the end are -1. */
template <int DEPTH, class Visit>
__device__ __forceinline__ void for_rows(uint32_t end, tvk_strides tiles, Visit visit)
{
    for (; tiles.left > 0; tiles.advance(DEPTH)) {
        int32_t rows[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            const uint32_t row = (tiles.item + d * tiles.step) * blockDim.x + threadIdx.x;
            rows[d] = d < tiles.left && row < end ? (int32_t)row : -1;
        }
        visit(rows);
    }
}

template <class T, int DEPTH>
__device__ void load_rows(const T *column, const int32_t (&rows)[DEPTH], T (&values)[DEPTH])
{
#pragma unroll
    for (int d = 0; d < DEPTH; ++d)
        values[d] = column && rows[d] >= 0 ? column[rows[d]] : T();
}

/* For values that should leave the cache first: x, which only one pass in three touches, and q at
 * its last use. By parts, since the caller's complex numbers may have no more than their alignment.
 */
template <class T, int DEPTH>
__device__ void load_rows_once(const T *column, const int32_t (&rows)[DEPTH], T (&values)[DEPTH])
{
#pragma unroll
    for (int d = 0; d < DEPTH; ++d) {
        const auto *parts = reinterpret_cast<const decltype(tvk_re(T())) *>(column + rows[d]);
        constexpr bool complex = sizeof(T) > sizeof *parts;
        values[d] = rows[d] < 0
                        ? T()
                        : tvk_from_parts(__ldcs(parts), complex ? __ldcs(parts + 1) : 0, column);
    }
}

template <class T> __device__ void store_once(T *place, T value)
{
    auto *parts = reinterpret_cast<decltype(tvk_re(value)) *>(place);
    __stcs(parts, tvk_re(value));
    if (sizeof(T) > sizeof *parts)
        __stcs(parts + 1, tvk_im(value));
}

template <class Real>
__device__ void deliver_residual(tvk_cg_column *c, const tvk_cg_pass &pass,
                                 const tvk_plain_sums<TVK_DOT, Real, 2> &sums)
{
    tvk_cg_deliver_residual(c, &pass, sums.word[0], sums.word[1]);
}

template <class Real>
__device__ void deliver_residual(tvk_cg_column *c, const tvk_cg_pass &pass,
                                 const tvk_binned_sums<TVK_DOT, Real, 2> &sums)
{
    tvk_cg_deliver_binned_residual(c, &pass, sums.part);
}

template <class Real>
__device__ void deliver_dot(tvk_cg_column *c, tvk_cg_dot purpose, bool complete,
                            const tvk_plain_sums<TVK_DOT, Real, 1> &sum)
{
    tvk_cg_deliver_dot(c, purpose, complete, sum.word[0]);
}

template <class Real>
__device__ void deliver_dot(tvk_cg_column *c, tvk_cg_dot purpose, bool complete,
                            const tvk_binned_sums<TVK_DOT, Real, 1> &sum)
{
    tvk_cg_deliver_binned_dot(c, purpose, complete, sum.part);
}

/* Gives this thread's part of the sums. */
template <bool BINNED, class T>
__device__ __forceinline__ tvk_real_dots<BINNED, T, 2>
update_residual_rows(const tvk_cg_task &task, int64_t column, tvk_cg_factors f, bool backward)
{
    constexpr int DEPTH = depth<T>;
    T *r = tvk_column<T>(task.r, column);
    tvk_real_dots<BINNED, T, 2> sums = {};
    const tvk_strides tiles = strided_tiles(task.rows, backward);
    for_rows<DEPTH>(task.rows, tiles, [&](const int32_t(&rows)[DEPTH]) {
        T rs[DEPTH], qs[DEPTH], scalings[DEPTH];
        load_rows(r, rows, rs);
        load_rows_once(tvk_column<T>(task.q, column), rows, qs);
        load_rows(static_cast<const T *>(task.scaling), rows, scalings);
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            if (rows[d] < 0)
                continue;
            const T residual = r[rows[d]] = tvk_cg_residual(f, rs[d], qs[d]);
            const T z = task.scaling ? tvk_mul(scalings[d], residual) : residual;
            tvk_add_real_dot(sums, 0, residual, z);
            tvk_add_real_dot(sums, 1, residual, residual);
        }
    });
    return sums;
}

template <class T>
__device__ __forceinline__ void update_direction_rows(const tvk_cg_task &task, int64_t column,
                                                      tvk_cg_factors f, T *x, tvk_strides tiles)
{
    constexpr int DEPTH = depth<T>;
    T *p = tvk_column<T>(task.p, column);
    for_rows<DEPTH>(task.rows, tiles, [&](const int32_t(&rows)[DEPTH]) {
        T xs[DEPTH], ps[DEPTH], rs[DEPTH], scalings[DEPTH];
        load_rows_once(x, rows, xs);
        load_rows(p, rows, ps);
        load_rows(tvk_column<T>(task.r, column), rows, rs);
        load_rows(static_cast<const T *>(task.scaling), rows, scalings);
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            if (rows[d] < 0)
                continue;
            const T z = task.scaling ? tvk_mul(scalings[d], rs[d]) : rs[d];
            store_once(x + rows[d], tvk_cg_solution(f, xs[d], ps[d]));
            p[rows[d]] = tvk_cg_direction(f, z, ps[d]);
        }
    });
}

template <bool BINNED, class T>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    residual_kernel(const __grid_constant__ tvk_cg_task task, double *scratch, unsigned *counters)
{
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    if (column >= task.columns)
        return;
    tvk_cg_column *c = &task.pass.columns[column];
    if (!tvk_cg_is_active(c)) {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            tvk_cg_step_length(c);
        return;
    }
    auto sums = update_residual_rows<BINNED, T>(task, column, tvk_cg_residual_factors(c),
                                                task.pass.backward);
    if (!tvk_merge_grid(sums, column, scratch, counters))
        return;
    tvk_cg_step_length(c);
    deliver_residual(c, task.pass, sums);
}

/* With no sums to merge, each block takes just one batch, and the columns take turns. Blocks start
 * in order as others end, which keeps the memory busier than one wave does. */
template <class T>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    direction_kernel(const __grid_constant__ tvk_cg_task task)
{
    tvk_await_previous();
    const uint32_t block = task.pass.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const uint32_t column = block % (uint32_t)task.columns;
    tvk_strides tiles(depth<T>, 0, 1, false);
    tiles.item = block / (uint32_t)task.columns * depth<T>;
    const tvk_cg_column *c = &task.pass.columns[column];
    const tvk_cg_factors f = tvk_cg_direction_factors(c);
    T *x = static_cast<T *>(c->x);
    if (tvk_cg_moves(c))
        update_direction_rows(task, column, f, x, tiles);
}

/* A stopped column sums no rows. */
template <bool BINNED, class T>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    dot_kernel(const __grid_constant__ tvk_cg_task task, tvk_cg_dot purpose, double *scratch,
               unsigned *counters)
{
    constexpr int DEPTH = depth<T>;
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    if (column >= task.columns)
        return;
    tvk_cg_column *c = &task.pass.columns[column];
    tvk_real_dots<BINNED, T, 1> sum = {};
    const uint32_t end = tvk_cg_is_active(c) ? task.rows : 0;
    for_rows<DEPTH>(end, strided_tiles(end, task.pass.backward), [&](const int32_t(&rows)[DEPTH]) {
        T ps[DEPTH], qs[DEPTH];
        load_rows(tvk_column<T>(task.p, column), rows, ps);
        load_rows(tvk_column<T>(task.q, column), rows, qs);
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            tvk_add_real_dot(sum, 0, ps[d], qs[d]);
    });
    if (tvk_merge_grid(sum, column, scratch, counters))
        deliver_dot(c, purpose, task.pass.complete, sum);
}

/* Every block merges all blocks' sums, in the same order, and delivers them to its own copy of the
 * column: one barrier of the grid, where passing on one block's result would need two. The two
 * merges of an iteration each have a `half` of the scratch memory. */
template <class Sums, class Deliver>
__device__ __forceinline__ void deliver_in_each_block(Sums sums, double *scratch, int half,
                                                      Deliver deliver)
{
    double *room = scratch + half * (TVK_SCRATCH_BYTES / sizeof(double) / 2);
    sums = tvk_merge_block(sums);
    if (threadIdx.x == 0)
        tvk_store_sums(room, gridDim.x, blockIdx.x, sums);
    cooperative_groups::this_grid().sync();
    sums = tvk_merge_block(tvk_load_sums<Sums>(room, gridDim.x, threadIdx.x), gridDim.x);
    if (threadIdx.x == 0)
        deliver(sums);
    __syncthreads();
}

template <bool BINNED, class T>
__global__ void __launch_bounds__(ITERATION_THREADS, 1)
    iterations_kernel(const __grid_constant__ tvk_sparse_task product,
                      const __grid_constant__ tvk_cg_task task, int count, double *scratch)
{
    __shared__ tvk_cg_column c;
    if (threadIdx.x == 0)
        c = *task.pass.columns;
    __syncthreads();
    if (c.state != TVK_CG_RUNNING)
        return;
    tvk_sparse::slice_walk walk(product, true);
    for (int k = 0; k < count && c.state == TVK_CG_RUNNING; ++k) {
        const bool backward = k % 2 == 0;
        tvk_real_dots<BINNED, T, 1> dot = {};
        tvk_sparse::multiply_slices<T, 1, TVK_PRODUCT_WITH_DOT>(
            product, walk, {0, 1}, [&](int, T p, T q) { tvk_add_real_dot(dot, 0, p, q); });
        deliver_in_each_block(dot, scratch, 0, [&](const auto &total) {
            deliver_dot(&c, TVK_CG_KEPT, true, total);
            tvk_cg_step_length(&c);
        });
        if (c.state != TVK_CG_RUNNING)
            break;
        const tvk_cg_factors factors = {c.alpha, 0, 1, 0};
        const auto sums = update_residual_rows<BINNED, T>(task, 0, factors, !backward);
        deliver_in_each_block(sums, scratch, 1,
                              [&](const auto &totals) { deliver_residual(&c, task.pass, totals); });
        if (tvk_cg_moves(&c))
            update_direction_rows(task, 0, tvk_cg_direction_factors(&c), static_cast<T *>(c.x),
                                  strided_tiles(task.rows, backward));
        walk = tvk_sparse::slice_walk(product, !backward);
        cooperative_groups::this_grid().sync();
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *task.pass.columns = c;
}

dim3 grid_for(const tvk_queue *queue, const tvk_cg_task &task)
{
    return tvk_pass_grid(queue, BLOCKS_PER_MULTIPROCESSOR, tvk_divide_up(task.rows, THREADS),
                         task.columns);
}

tv_status update_residual(tvk_queue *queue, const tvk_cg_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_sums(task->type, task->pass.binned, [&](auto zero, auto binned) {
        return tvk_launch_early(queue, residual_kernel<binned.value, decltype(zero)>,
                                grid_for(queue, *task), THREADS, *task, (double *)queue->scratch,
                                queue->counters);
    });
}

tv_status update_direction(tvk_queue *queue, const tvk_cg_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        using T = decltype(zero);
        const int64_t blocks = tvk_divide_up(task->rows, THREADS * depth<T>) * task->columns;
        return tvk_launch_early(queue, direction_kernel<T>, blocks, THREADS, *task);
    });
}

tv_status dot(tvk_queue *queue, const tvk_cg_task *task, tvk_cg_dot purpose)
{
    TVK_ENTER(queue->device);
    return tvk_for_sums(task->type, task->pass.binned, [&](auto zero, auto binned) {
        return tvk_launch_early(queue, dot_kernel<binned.value, decltype(zero)>,
                                grid_for(queue, *task), THREADS, *task, purpose,
                                (double *)queue->scratch, queue->counters);
    });
}

/* At most one block per multiprocessor, which keeps the barriers cheap; and in each a thread for
 * every block's sums, since a loop over them would cost registers. */
tv_status iterate(tvk_queue *queue, const tvk_sparse_task *product, const tvk_cg_task *task,
                  int count, bool *queued)
{
    TVK_ENTER(queue->device);
    const int multiprocessors = queue->device->multiprocessors;
    const int64_t warps =
        tvk_min(tvk_divide_up(product->slices, multiprocessors), ITERATION_THREADS / TVK_WARP);
    const dim3 grid(tvk_min(tvk_divide_up(product->slices, warps), multiprocessors));
    const dim3 block(tvk_max(warps, tvk_divide_up(grid.x, TVK_WARP)) * TVK_WARP);
    const void *arguments[] = {product, task, &count, &queue->scratch};
    return tvk_for_sums(task->type, task->pass.binned, [&](auto zero, auto binned) {
        const auto kernel = iterations_kernel<binned.value, decltype(zero)>;
        return tvk_launch_cooperative(queue, (const void *)kernel, grid, block,
                                      const_cast<void **>(arguments), queued);
    });
}

} // namespace

const tvk_cg_ops tvk_gpu_cg_ops = {update_residual, update_direction, dot, iterate};
