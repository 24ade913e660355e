/* Whole iterations of CG, or of BiCGStab, as one kernel. */
#include <cooperative_groups.h>

#include "spgpu/gpu/krylov/passes.cuh"
#include "spgpu/gpu/sparse/product.cuh"

namespace
{

using namespace tvk_krylov;

/* Of the one block that each multiprocessor runs. */
constexpr int THREADS = tvk_sparse::resident_threads<true>;

/* Every block merges all blocks' sums, in the same order, and delivers them to its own copy of the
 * column: one barrier of the grid, where passing on one block's result would need two. Each
 * merge of an iteration has a `quarter` of the scratch memory. */
template <class Sums, class Deliver>
__device__ __forceinline__ void deliver_in_each_block(Sums sums, double *scratch, int quarter,
                                                      Deliver deliver)
{
    double *room = scratch + quarter * (TVK_SCRATCH_BYTES / sizeof(double) / 4);
    sums = tvk_merge_block(sums);
    if (threadIdx.x == 0)
        tvk_store_sums(room, gridDim.x, blockIdx.x, sums);
    cooperative_groups::this_grid().sync();
    sums = tvk_merge_block(tvk_load_sums<Sums>(room, gridDim.x, threadIdx.x), gridDim.x);
    if (threadIdx.x == 0) {
        /* Or the compiler lets all lanes read the column early, which racecheck reports. */
        asm volatile("" ::: "memory");
        deliver(sums);
    }
    __syncthreads();
}

/* The step that ends an iteration, without what a variable M needs. The quotient comes first, so
 * that it is worked out beside the root of (r, r). */
__device__ __forceinline__ void end_iteration(tvk_cg_column *c, double rho, double r_square)
{
    const double beta = rho / c->rho;
    tvk_cg_end_iteration(c, r_square);
    tvk_cg_step_direction(c, rho, beta);
}

template <bool BINNED, class T>
__global__ void __launch_bounds__(THREADS, 1)
    cg_kernel(const __grid_constant__ tvk_sparse_task product,
              const __grid_constant__ tvk_pass_task task, int count, double *scratch)
{
    __shared__ tvk_cg_column c;
    if (threadIdx.x == 0)
        c = *static_cast<const tvk_cg_column *>(task.scalars);
    __syncthreads();
    if (c.head.state != TVK_RUNNING)
        return;
    tvk_sparse::slice_walk walk(product, true);
    for (int k = 0; k < count && c.head.state == TVK_RUNNING; ++k) {
        const bool backward = k % 2 == 0;
        tvk_real_dots<BINNED, T, 1> dot = {};
        tvk_sparse::multiply_slices<T, 1, TVK_PRODUCT_WITH_DOT>(
            product, walk, {0, 1}, [&](int, T p, T q) { tvk_add_real_dot(dot, 0, p, q); });
        deliver_in_each_block(dot, scratch, 0, [&](const auto &total) {
            c.dot = value_of(total, 0);
            tvk_cg_step_length(&c);
        });
        if (c.head.state != TVK_RUNNING)
            break;
        tvk_factors factors = {};
        factors.of[TVK_CG_ALPHA].re = c.alpha;
        factors.of[TVK_CG_R_SCALE].re = 1;
        const auto sums = take_rows<TVK_CG_RESIDUAL, BINNED, T>(
            task, 0, factors, nullptr, strided_tiles(task.rows, !backward));
        deliver_in_each_block(sums, scratch, 1, [&](const auto &totals) {
            end_iteration(&c, value_of(totals, TVK_CG_RZ), value_of(totals, TVK_CG_RR));
        });
        factors = tvk_cg_direction_factors(&c);
        if (factors.takes_part)
            take_rows<TVK_CG_DIRECTION, false, T>(task, 0, factors, c.head.x,
                                                  strided_tiles(task.rows, backward));
        walk = tvk_sparse::slice_walk(product, !backward);
        cooperative_groups::this_grid().sync();
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *static_cast<tvk_cg_column *>(task.scalars) = c;
}

/* This thread's part of a product, and of a pass that only takes sums. The product is its operand
 * MADE, which so need not be read again. */
template <tvk_pass PASS, int MADE, class T>
__device__ __forceinline__ pass_sums<PASS, false, T>
multiply_and_sum(const tvk_sparse_task &product, const tvk_pass_task &task,
                 const tvk_factors &factors, tvk_sparse::slice_walk walk, unsigned streamed)
{
    constexpr tvk_pass_form FORM = tvk_form_of_pass(PASS);
    const narrowed_factors<T> f(factors);
    pass_sums<PASS, false, T> sums = {};
    while (!walk.done()) {
        const tvk_slice slice = walk.take();
        const int32_t place = tvk_row_of_lane(&product.a, slice, threadIdx.x % TVK_WARP);
        row_of<T> row = {};
#pragma unroll
        for (int k = 0; k < TVK_PASS_OPERANDS; ++k) {
            const T *operand = static_cast<const T *>(task.operands[k].data);
            if (k != MADE && tvk_is_in(FORM.reads, k) && place >= 0)
                row.v[k] = tvk_is_in(streamed, k) ? load_last(operand + place) : operand[place];
        }
        T made[1] = {};
        tvk_sparse::sum_rows<T, 1, TVK_PRODUCT>(product, slice, {0, 1}, made);
        const auto no_own_x = [](int) { return T(); };
        tvk_sparse::store_slice<T, 1, TVK_PRODUCT_WITH_DOT>(
            product, slice, place, {0, 1}, made, no_own_x, [&](int, T, T value) {
                row.v[MADE] = value;
                tvk_pass_row(PASS, f.of, false, &row);
                add_terms<PASS, T>(sums, row);
            });
    }
    return sums;
}

constexpr int BICGSTAB_VECTORS = 8;

/* If the cache is too `crowded` for all the vectors, those that are seldom used make way, so that
 * the others may stay in it. */
template <class T>
__global__ void __launch_bounds__(THREADS, 1)
    bicgstab_kernel(const __grid_constant__ tvk_sparse_task to_v,
                    const __grid_constant__ tvk_sparse_task to_t, bool crowded,
                    const __grid_constant__ tvk_pass_task task, int count, double *scratch)
{
    const unsigned streamed = crowded ? TVK_SET(TVK_SCALING, TVK_BI_SHADOW, TVK_BI_P) : 0;
    __shared__ tvk_bicgstab_column c;
    if (threadIdx.x == 0)
        c = *static_cast<const tvk_bicgstab_column *>(task.scalars);
    __syncthreads();
    if (c.head.state != TVK_RUNNING)
        return;
    for (int k = 0; k < count && c.head.state == TVK_RUNNING; ++k) {
        const auto sigma = multiply_and_sum<TVK_BICGSTAB_ALPHA, TVK_BI_V, T>(
            to_v, task, {}, tvk_sparse::slice_walk(to_v, true), streamed);
        deliver_in_each_block(sigma, scratch, 0, [&](const auto &totals) {
            take_step<TVK_BICGSTAB_ALPHA, T>(0, &c.head, totals);
        });
        if (c.head.state != TVK_RUNNING)
            break;
        take_rows<TVK_BICGSTAB_HALF_STEP, false, T>(task, 0, tvk_bicgstab_factors(&c), nullptr,
                                                    strided_tiles(task.rows, false), streamed);
        const tvk_sparse::slice_walk walk(to_t, true);
        cooperative_groups::this_grid().sync();
        const auto dots = multiply_and_sum<TVK_BICGSTAB_OMEGA, TVK_BI_T, T>(
            to_t, task, tvk_bicgstab_factors(&c), walk, streamed);
        deliver_in_each_block(dots, scratch, 1, [&](const auto &totals) {
            take_step<TVK_BICGSTAB_OMEGA, T>(0, &c.head, totals);
        });
        const auto squares = take_rows<TVK_BICGSTAB_UPDATE, false, T>(
            task, 0, tvk_bicgstab_factors(&c), nullptr, strided_tiles(task.rows, false), streamed);
        deliver_in_each_block(squares, scratch, 2, [&](const auto &totals) {
            take_step<TVK_BICGSTAB_UPDATE, T>(0, &c.head, totals);
        });
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *static_cast<tvk_bicgstab_column *>(task.scalars) = c;
}

} // namespace

/* At most one block per multiprocessor, which keeps the barriers cheap; and in each a thread for
 * every block's sums, since a loop over them would cost registers. The binned sums of BiCGStab
 * would not fit the registers at all. */
tv_status tvk_gpu_iterate(tvk_queue *queue, const tvk_sparse_task *products,
                          const tvk_pass_task *task, int count, bool *queued)
{
    TVK_ENTER(queue->device);
    const int multiprocessors = queue->device->multiprocessors;
    const int64_t warps =
        tvk_min(tvk_divide_up(products->slices, multiprocessors), THREADS / TVK_WARP);
    const dim3 grid(tvk_min(tvk_divide_up(products->slices, warps), multiprocessors));
    const dim3 block(tvk_max(warps, tvk_divide_up(grid.x, TVK_WARP)) * TVK_WARP);
    const auto launch = [&](auto kernel, auto... first_arguments) {
        const void *arguments[] = {first_arguments..., task, &count, &queue->scratch};
        return tvk_launch_cooperative(queue, (const void *)kernel, grid, block,
                                      const_cast<void **>(arguments), queued);
    };
    *queued = false;
    if (task->pass == TVK_CG_RESIDUAL)
        return tvk_for_sums(task->type, task->binned, [&](auto zero, auto binned) {
            return launch(cg_kernel<decltype(binned)::value, decltype(zero)>, products);
        });
    if (task->binned)
        return TV_OK;
    return tvk_for_floating_type(task->type, [&](auto zero) {
        const int64_t vector_bytes = task->rows * (int64_t)sizeof zero;
        const bool crowded = BICGSTAB_VECTORS * vector_bytes > queue->device->cache_bytes;
        return launch(bicgstab_kernel<decltype(zero)>, &products[0], &products[1], &crowded);
    });
}
