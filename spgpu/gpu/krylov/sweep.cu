/* The sweeps of GMRES. A block takes a tile of rows at a time, and each of its warps every eighth
 * vector of the basis. A warp holds its part of the tile in registers from the update to the dots,
 * so a sweep reads a panel of vectors once. A wider basis is read again for its later panels. */
#include "spgpu/gpu/krylov/passes.cuh"

namespace
{

constexpr int WARPS = TVK_SWEEP_GROUPS, THREADS = WARPS * TVK_WARP;

template <bool BINNED, class T> struct sweep {
    using Real = decltype(tvk_re(T()));
    using Sum = tvk_real_dots<BINNED, T, 1>;
    static constexpr int PARTS = sizeof(T) / sizeof(Real);
    static constexpr int ROWS = sizeof(T) > 8 ? 2 : 4, TILE = ROWS * TVK_WARP; /* of a lane */
    static constexpr int HELD = BINNED ? 2 / PARTS : 4, PANEL = HELD * WARPS;  /* by a warp */
    static constexpr int RESIDENT_BLOCKS = BINNED || PARTS == 2 ? 2 : 3;
    static constexpr const T *LIKE = nullptr;

    const tvk_pass_task &task;
    const int64_t column;
    tvk_gmres_column *const c;
    const int width;
    T *const target;
    const int warp = threadIdx.x / TVK_WARP, lane = threadIdx.x % TVK_WARP;

    __device__ T *operand(int which) const
    {
        return tvk_pass_operand(&task, which, column, LIKE);
    }

    __device__ const T *basis(int k) const
    {
        return tvk_column<T>(task.operands[TVK_GM_BASIS], k * task.columns + column);
    }

    /* This lane's rows of a tile; or zeros, past the end or if the vector is not `present`. */
    __device__ void load(const T *x, bool present, uint32_t first, T (&values)[ROWS]) const
    {
#pragma unroll
        for (int d = 0; d < ROWS; ++d) {
            const uint32_t row = first + d * TVK_WARP + lane;
            values[d] = present && row < (uint32_t)task.rows ? x[row] : T();
        }
    }

    __device__ void add_multiple(int k, const T (&values)[ROWS], T (&sums)[ROWS]) const
    {
        const T factor = tvk_narrowed(tvk_gmres_coefficients(c)[k], LIKE);
#pragma unroll
        for (int d = 0; d < ROWS; ++d)
            sums[d] = tvk_mul_add(values[d], factor, sums[d]);
    }

    /* Writes a tile of the sweep's vector, and gives every warp its values. Each row's thread adds
     * up the warps' parts of V c. */
    __device__ void make_vector(uint32_t first, const T (&held)[HELD][ROWS], T (&v)[ROWS]) const
    {
        __shared__ T parts[WARPS][TILE], made[TILE];
        const bool extends = task.pass == TVK_GMRES_EXTEND;
        const uint32_t row = first + threadIdx.x;
        const bool has_row = threadIdx.x < TILE && row < (uint32_t)task.rows;
        const T *scaling = operand(TVK_SCALING);
        const T w = has_row && extends ? operand(TVK_GM_W)[row] : T();
        const T diagonal = has_row && extends && scaling ? scaling[row] : T();
        const Real scale = extends ? (Real)c->scale : 0;

        T sums[ROWS] = {};
#pragma unroll
        for (int h = 0; h < HELD; ++h)
            if (warp + h * WARPS < width)
                add_multiple(warp + h * WARPS, held[h], sums);
#pragma unroll 1
        for (int k = warp + PANEL; k < width; k += WARPS) {
            load(basis(k), true, first, v);
            add_multiple(k, v, sums);
        }
#pragma unroll
        for (int d = 0; d < ROWS; ++d)
            parts[warp][d * TVK_WARP + lane] = sums[d];
        __syncthreads();
        if (threadIdx.x < TILE) {
            T total = T();
#pragma unroll
            for (int group = 0; group < WARPS; ++group)
                total = tvk_add(total, parts[group][threadIdx.x]);
            const T value = tvk_sweep_remainder(scale, w, total);
            made[threadIdx.x] = has_row ? value : T();
            if (has_row)
                target[row] = value;
            if (has_row && extends)
                operand(TVK_GM_INPUT)[row] = scaling ? tvk_mul(diagonal, value) : value;
        }
        __syncthreads();
#pragma unroll
        for (int d = 0; d < ROWS; ++d)
            v[d] = made[d * TVK_WARP + lane];
    }

    __device__ void keep_z(uint32_t first) const
    {
        const uint32_t row = first + threadIdx.x;
        if (task.operands[TVK_GM_KEPT].data && threadIdx.x < TILE && row < (uint32_t)task.rows)
            tvk_basis_vector(&task, TVK_GM_KEPT, column, width - 1, LIKE)[row] =
                operand(TVK_GM_Z)[row];
    }

    /* Stores the warp's sum k among those of all blocks in `room`. */
    __device__ void store(Sum sum, int k, double *room) const
    {
        sum.merge_warp();
        if (lane == 0)
            tvk_store_sums(room + k * gridDim.x * tvk_words<Sum>::COUNT, gridDim.x, blockIdx.x,
                           sum);
    }

    /* The first panel also makes the vector, and its last warp takes the norm. */
    __device__ void take_panel(int panel, double *room) const
    {
        Sum dots[HELD][PARTS] = {}, norm = {};
        const bool takes_norm = panel == 0 && warp == WARPS - 1;
        const uint32_t tile_count = ((uint32_t)task.rows + TILE - 1) / TILE;
        tvk_strides tiles(tile_count, blockIdx.x, gridDim.x, task.backward);
        for (; tiles.left > 0; tiles.advance(1)) {
            const uint32_t first = (uint32_t)tiles.item * TILE;
            T held[HELD][ROWS], v[ROWS];
#pragma unroll
            for (int h = 0; h < HELD; ++h) {
                const int k = panel + warp + h * WARPS;
                load(basis(k), k < width, first, held[h]);
            }
            if (panel == 0 && task.pass != TVK_GMRES_PROJECT)
                make_vector(first, held, v);
            else
                load(target, true, first, v);
            if (panel == 0 && task.pass == TVK_GMRES_PROJECT)
                keep_z(first);
#pragma unroll
            for (int d = 0; d < ROWS; ++d) {
                if (takes_norm)
                    tvk_add_real_dot(norm, 0, tvk_sweep_norm_factor(task.pass, v[d]), v[d]);
#pragma unroll
                for (int h = 0; h < HELD; ++h) {
                    if (panel + warp + h * WARPS >= width)
                        continue;
                    tvk_add_real_dot(dots[h][0], 0, held[h][d], v[d]);
                    if constexpr (PARTS == 2)
                        tvk_add_real_dot(dots[h][1], 0, tvk_times_i(held[h][d]), v[d]);
                }
            }
        }
        if (task.sum_count == 0)
            return;
        if (takes_norm)
            store(norm, 0, room);
#pragma unroll
        for (int h = 0; h < HELD; ++h)
#pragma unroll
            for (int part = 0; part < PARTS; ++part)
                if (panel + warp + h * WARPS < width)
                    store(dots[h][part], 1 + (panel + warp + h * WARPS) * PARTS + part, room);
    }

    /* In the last block, each warp merges some of the `count` sums of all blocks. */
    __device__ void merge_blocks(int count, const double *room, double *totals) const
    {
        constexpr int WORDS = tvk_words<Sum>::COUNT, AHEAD = BINNED ? 1 : 16;
        for (int k = warp; k < count; k += WARPS) {
            Sum sum = {};
            for (unsigned first = 0; first < gridDim.x; first += AHEAD * TVK_WARP) {
                Sum loaded[AHEAD];
#pragma unroll
                for (int a = 0; a < AHEAD; ++a)
                    loaded[a] = tvk_load_sums<Sum>(room + k * gridDim.x * WORDS, gridDim.x,
                                                   first + a * TVK_WARP + lane);
#pragma unroll
                for (int a = 0; a < AHEAD; ++a)
                    sum.merge(loaded[a]);
            }
            sum.merge_warp();
            if (lane == 0)
                tvk_store_sums(totals + k * WORDS, 1, 0, sum);
        }
    }
};

/* A single block needs no scratch memory, since its sums are the totals. */
template <bool BINNED, class T>
__global__ void __launch_bounds__(THREADS, (sweep<BINNED, T>::RESIDENT_BLOCKS))
    sweep_kernel(const __grid_constant__ tvk_pass_task task, double *scratch, unsigned *counters)
{
    using Sweep = sweep<BINNED, T>;
    constexpr int WORDS = tvk_words<typename Sweep::Sum>::COUNT;
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    if (column >= task.columns)
        return;
    tvk_gmres_column *c = tvk_gmres_column_of(&task, column);
    const bool takes_part = tvk_takes_sweep(task.pass, c);
    const int width = (int)tvk_sweep_width(task.pass, c);
    const int sum_count = takes_part ? (int)tvk_sweep_sums(task.type, width) : 0;
    double *totals = static_cast<double *>(tvk_stored_sums(&task, column));
    if (blockIdx.x == 0)
        for (int k = sum_count * WORDS + threadIdx.x; k < task.sum_count * WORDS; k += THREADS)
            totals[k] = 0;
    if (!takes_part)
        return;

    const Sweep s = {task, column, c, width, tvk_sweep_target(&task, column, Sweep::LIKE)};
    double *room = gridDim.x == 1 ? totals : scratch + column * task.sum_count * gridDim.x * WORDS;
    const int panels_end = task.sum_count > 0 && width > 0 ? width : 1;
#pragma unroll 1
    for (int panel = 0; panel < panels_end; panel += Sweep::PANEL)
        s.take_panel(panel, room);
    if (task.sum_count == 0 || gridDim.x == 1)
        return;
    __threadfence();
    __syncthreads();
    if (tvk_is_last_block(counters + column, gridDim.x))
        s.merge_blocks(sum_count, room, totals);
}

} // namespace

tv_status tvk_gpu_sweep(tvk_queue *queue, const tvk_pass_task *task)
{
    return tvk_for_sums(task->type, task->binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        using Sweep = sweep<decltype(binned)::value, T>;
        const int64_t block_bytes = tvk_max(task->sum_count, 1) * sizeof(typename Sweep::Sum);
        const int64_t blocks = tvk_min(tvk_divide_up(task->rows, Sweep::TILE),
                                       TVK_SCRATCH_BYTES / (block_bytes * task->columns));
        const dim3 grid =
            tvk_pass_grid(queue, Sweep::RESIDENT_BLOCKS, tvk_max(blocks, 1), task->columns);
        return tvk_launch_early(queue, sweep_kernel<decltype(binned)::value, T>, grid, THREADS,
                                *task, (double *)queue->scratch, queue->counters);
    });
}
