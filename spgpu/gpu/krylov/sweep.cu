/* The sweeps of GMRES, with one block on each multiprocessor.
 *
 * The warps work in teams, with a warp for each of the basis's groups. A team takes a tile of rows
 * at a time. Each warp holds its vectors' part of the tile in registers from the update to the
 * dots, so a sweep reads a panel of vectors once. A wider basis is read again for its later panels.
 * A narrow basis has small teams, and so keeps as many loads in flight as a wide one. */
#include "spgpu/gpu/krylov/passes.cuh"

namespace
{

template <bool BINNED, class T> struct sweep {
    using Real = decltype(tvk_re(T()));
    using Sum = tvk_real_dots<BINNED, T, 1>;
    static constexpr int PARTS = sizeof(T) / sizeof(Real), WORDS = tvk_words<Sum>::COUNT;

    /* What the registers allow: a lane holds ROWS rows of HELD vectors, and their dots. */
    static constexpr int WARPS = !BINNED && std::is_same_v<T, double> ? 24 : 16;
    static constexpr int THREADS = WARPS * TVK_WARP;
    static constexpr int HELD = BINNED ? 2 / PARTS : TVK_GROUP_VECTORS;
    static constexpr int ROWS = (BINNED && sizeof(T) > 4 ? 32 : 16) / sizeof(T);
    static constexpr int TILE = ROWS * TVK_WARP;
    static constexpr const T *LIKE = nullptr;

    const tvk_pass_task &task;
    const int64_t column;
    tvk_gmres_column *const c;
    const tvk_pass pass = task.pass;
    const int width = (int)tvk_sweep_width(pass, c);
    const int groups = tvk_sweep_groups(width, BINNED), teams = WARPS / groups;
    const int warp = threadIdx.x / TVK_WARP, lane = threadIdx.x % TVK_WARP;
    const int group = warp % groups, team = warp / groups;

    __device__ T *operand(int which) const
    {
        return tvk_column<T>(task.operands[which], which == TVK_SCALING ? 0 : column);
    }

    __device__ T *basis(int k) const
    {
        return tvk_column<T>(task.operands[TVK_GM_BASIS], k * task.columns + column);
    }

    /* Where the sweep writes its vector, if it makes one; and else where w is. */
    __device__ T *target() const
    {
        return pass == TVK_GMRES_EXTEND ? basis(width) : operand(TVK_GM_W);
    }

    /* This lane's rows of a tile; or zeros, past the end or if the vector is not `present`. */
    template <bool LAST = false>
    __device__ void load(const T *x, bool present, uint32_t row, T (&values)[ROWS]) const
    {
#pragma unroll
        for (int d = 0; d < ROWS; ++d) {
            const T *place = x + row + d * TVK_WARP;
            const bool has_row = present && row + d * TVK_WARP < (uint32_t)task.rows;
            values[d] = !has_row ? T() : LAST ? tvk_krylov::load_last(place) : *place;
        }
    }

    template <bool LAST> __device__ void hold(int panel, uint32_t row, T (&held)[HELD][ROWS]) const
    {
#pragma unroll
        for (int h = 0; h < HELD; ++h) {
            const int k = panel + group + h * groups;
            load<LAST>(basis(k), k < width, row, held[h]);
        }
    }

    __device__ void store(T *x, uint32_t row, const T (&values)[ROWS]) const
    {
#pragma unroll
        for (int d = 0; d < ROWS; ++d)
            if (row + d * TVK_WARP < (uint32_t)task.rows)
                (x + row)[d * TVK_WARP] = values[d];
    }

    __device__ void add_multiple(int k, const T (&values)[ROWS], T (&sums)[ROWS]) const
    {
        const T factor = tvk_narrowed(tvk_gmres_coefficients(c)[k], LIKE);
#pragma unroll
        for (int d = 0; d < ROWS; ++d)
            sums[d] = tvk_mul_add(values[d], factor, sums[d]);
    }

    /* Barrier 0 is the block's, and there are too few others for teams of one. */
    __device__ void team_barrier() const
    {
        if (groups == 1)
            __syncwarp();
        else
            asm volatile("bar.sync %0, %1;" ::"r"(1 + team), "r"(groups * TVK_WARP) : "memory");
    }

    /* Gives every warp of the team the total of their sums. */
    __device__ void add_over_team(T (&sums)[ROWS]) const
    {
        __shared__ T parts[WARPS][ROWS][TVK_WARP];
        team_barrier();
#pragma unroll
        for (int d = 0; d < ROWS; ++d) {
            parts[warp][d][lane] = sums[d];
            sums[d] = T();
        }
        team_barrier();
#pragma unroll 1
        for (int other = warp - group; other < warp - group + groups; ++other)
#pragma unroll
            for (int d = 0; d < ROWS; ++d)
                sums[d] = tvk_add(sums[d], parts[other][d][lane]);
    }

    /* Makes a tile of the sweep's vector in every warp. The first stores it, and the last M v. */
    __device__ void make_vector(uint32_t row, const T (&held)[HELD][ROWS], T (&v)[ROWS]) const
    {
        const bool extends = pass == TVK_GMRES_EXTEND;
        const bool stores_input = extends && group == groups - 1;
        const bool scaled = task.operands[TVK_SCALING].data != nullptr;
        T diagonal[ROWS], sums[ROWS] = {};
        load(operand(TVK_GM_W), extends, row, v);
        load(operand(TVK_SCALING), stores_input && scaled, row, diagonal);
#pragma unroll
        for (int h = 0; h < HELD; ++h)
            if (group + h * groups < width)
                add_multiple(group + h * groups, held[h], sums);
#pragma unroll 1
        for (int k = group + HELD * groups; k < width; k += groups) {
            T more[ROWS];
            load(basis(k), true, row, more);
            add_multiple(k, more, sums);
        }
        add_over_team(sums);
        const Real scale = extends ? (Real)c->scale : 0;
#pragma unroll
        for (int d = 0; d < ROWS; ++d) {
            const bool has_row = row + d * TVK_WARP < (uint32_t)task.rows;
            v[d] = has_row ? tvk_sweep_remainder(scale, v[d], sums[d]) : T();
            diagonal[d] = scaled ? tvk_mul(diagonal[d], v[d]) : v[d];
        }
        if (group == 0)
            store(target(), row, v);
        if (stores_input)
            store(operand(TVK_GM_INPUT), row, diagonal);
    }

    __device__ void keep_z(uint32_t row) const
    {
        if (!task.operands[TVK_GM_KEPT].data || group != groups - 1)
            return;
        T z[ROWS];
        load(operand(TVK_GM_Z), true, row, z);
        store(tvk_basis_vector(&task, TVK_GM_KEPT, column, width - 1, LIKE), row, z);
    }

    /* The last of a warp's sums is its norm. */
    static constexpr int WARP_SUMS = HELD * PARTS + 1;

    /* Merges the teams' sums of a panel, and stores them among those of all blocks in `room`. */
    __device__ void store_sums(int panel, Sum (&sums)[WARP_SUMS], double *room) const
    {
        __shared__ Sum of_warp[WARPS][WARP_SUMS];
#pragma unroll
        for (int s = 0; s < WARP_SUMS; ++s) {
            if (s == WARP_SUMS - 1 ? group == 0 : panel + group + s / PARTS * groups < width)
                sums[s].merge_warp();
            if (lane == 0)
                of_warp[warp][s] = sums[s];
        }
        __syncthreads();
        const int own_group = threadIdx.x / WARP_SUMS, s = threadIdx.x % WARP_SUMS;
        const int vector = panel + own_group + s / PARTS * groups;
        const bool is_norm = s == WARP_SUMS - 1;
        if (is_norm ? panel == 0 && own_group == 0 : own_group < groups && vector < width) {
            Sum total = {};
            for (int other = own_group; other < WARPS; other += groups)
                total.merge(of_warp[other][s]);
            const int k = is_norm ? 0 : 1 + vector * PARTS + s % PARTS;
            tvk_store_sums(room + k * gridDim.x * WORDS, gridDim.x, blockIdx.x, total);
        }
        __syncthreads();
    }

    /* The first panel also makes the vector, and takes its norm. */
    __device__ void take_panel(int panel, double *room) const
    {
        Sum sums[WARP_SUMS] = {};
        const uint32_t block_rows = teams * TILE;
        tvk_strides tiles(((uint32_t)task.rows + block_rows - 1) / block_rows, blockIdx.x,
                          gridDim.x, task.backward);
        for (; tiles.left > 0; tiles.advance(1)) {
            const uint32_t row = (uint32_t)tiles.item * block_rows + team * TILE + lane;
            T held[HELD][ROWS], v[ROWS];
            /* After the other sweeps comes a product, whose vectors should keep the cache. */
            if (pass == TVK_GMRES_PROJECT)
                hold<false>(panel, row, held);
            else
                hold<true>(panel, row, held);
            if (panel == 0 && pass != TVK_GMRES_PROJECT)
                make_vector(row, held, v);
            else
                load(target(), true, row, v);
#pragma unroll
            for (int d = 0; d < ROWS; ++d) {
                if (panel == 0 && group == 0)
                    tvk_add_real_dot(sums[WARP_SUMS - 1], 0, tvk_sweep_norm_factor(pass, v[d]),
                                     v[d]);
#pragma unroll
                for (int h = 0; h < HELD; ++h) {
                    if (BINNED && panel + group + h * groups >= width)
                        continue;
                    tvk_add_real_dot(sums[h * PARTS], 0, held[h][d], v[d]);
                    if constexpr (PARTS == 2)
                        tvk_add_real_dot(sums[h * PARTS + 1], 0, tvk_times_i(held[h][d]), v[d]);
                }
            }
            if (panel == 0 && pass == TVK_GMRES_PROJECT)
                keep_z(row);
        }
        if (pass != TVK_GMRES_COMBINE)
            store_sums(panel, sums, room);
    }

    /* This block's part of the sweep. `room` gets its sums, each beside those of the other blocks.
     */
    __device__ void take_rows(double *room) const
    {
        const int panels_end = pass != TVK_GMRES_COMBINE && width > 0 ? width : 1;
#pragma unroll 1
        for (int panel = 0; panel < panels_end; panel += HELD * groups)
            take_panel(panel, room);
    }

    __device__ int sum_count() const
    {
        return 1 + width * PARTS;
    }

    /* Once all blocks have stored their sums, each warp merges some of them. */
    __device__ void merge_blocks(const double *room, double *totals) const
    {
        constexpr int AHEAD = BINNED ? 1 : 5;
        for (int k = warp; k < sum_count(); k += WARPS) {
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
__global__ void __launch_bounds__((sweep<BINNED, T>::THREADS), 1)
    sweep_kernel(const __grid_constant__ tvk_pass_task task, double *scratch, unsigned *counters)
{
    constexpr int WORDS = sweep<BINNED, T>::WORDS;
    tvk_await_previous();
    const int64_t column = tvk_grid_row();
    if (column >= task.columns)
        return;
    const sweep<BINNED, T> s = {task, column, tvk_gmres_column_of(&task, column)};
    const bool takes_part = tvk_takes_sweep(task.pass, s.c);
    const int sum_count = takes_part ? s.sum_count() : 0;
    double *totals = static_cast<double *>(tvk_stored_sums(&task, column));
    if (blockIdx.x == 0)
        for (int k = sum_count * WORDS + threadIdx.x; k < task.sum_count * WORDS; k += blockDim.x)
            totals[k] = 0;
    if (!takes_part)
        return;

    double *room = gridDim.x == 1 ? totals : scratch + column * task.sum_count * gridDim.x * WORDS;
    s.take_rows(room);
    if (task.pass == TVK_GMRES_COMBINE || gridDim.x == 1)
        return;
    if (tvk_is_last_block(counters + column, gridDim.x))
        s.merge_blocks(room, totals);
}

} // namespace

tv_status tvk_gpu_sweep(tvk_queue *queue, const tvk_pass_task *task)
{
    return tvk_for_sums(task->type, task->binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        using Sweep = sweep<decltype(binned)::value, T>;
        const int64_t block_bytes = tvk_max(task->sum_count, 1) * sizeof(typename Sweep::Sum);
        constexpr int64_t least_block_rows = Sweep::WARPS / TVK_MOST_GROUPS * Sweep::TILE;
        const int64_t blocks = tvk_min(tvk_divide_up(task->rows, least_block_rows),
                                       TVK_SCRATCH_BYTES / (block_bytes * task->columns));
        const dim3 grid = tvk_pass_grid(queue, 1, tvk_max(blocks, 1), task->columns);
        return tvk_launch_early(queue, sweep_kernel<decltype(binned)::value, T>, grid,
                                Sweep::THREADS, *task, (double *)queue->scratch, queue->counters);
    });
}
