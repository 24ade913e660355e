/* Blocks of up to 32 columns, on the double-precision matrix units, fed straight from global
 * memory.
 *
 * The instruction is D(8 x 8) += A(8 x 4) B(4 x 8). Lane 4 g + t of a warp holds A(g, t), B(t, g),
 * D(g, 2t) and D(g, 2t + 1). In one step a warp takes 8 packs of each column, in two arrangements:
 *
 *   by column   lane (g, t) holds packs t and t + 4 of column g. As both A and B, with the rows as
 *               the summed index, that gives a tile of a Gram matrix.
 *   by row      lane (g, t) holds pack g / 2 + 4 (g % 2) of column t. As B, with the transpose of c
 *               as A, that gives a D which is the update, by column.
 *
 * So an update's result goes to memory and into the Gram matrix without changing lanes. */
#include "spgpu/gpu/block/block.cuh"

namespace
{

constexpr int WARPS = 4, THREADS = WARPS * TVK_WARP;
constexpr int TILE = 8, INNER = 4, STEP_PACKS = 8;

#if __CUDA_ARCH__ >= 800
__device__ void mma(double &d0, double &d1, double a, double b)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(d0), "+d"(d1)
        : "d"(a), "d"(b));
}
#else
/* Never reached: has_fast_double_mma also asks what the code was compiled for. */
__device__ void mma(double &, double &, double, double)
{
    __trap();
}
#endif

__device__ void mma(double (&d)[2], double a, double b)
{
    mma(d[0], d[1], a, b);
}

__device__ void mma(tvk_cdouble (&d)[2], tvk_cdouble a, tvk_cdouble b)
{
    mma(d[0].re, d[1].re, -a.im, b.im);
    mma(d[0].im, d[1].im, a.im, b.re);
    mma(d[0].re, d[1].re, a.re, b.re);
    mma(d[0].im, d[1].im, a.re, b.im);
}

/* x has up to XT tiles of 8 columns, and y up to YT. */
template <class T, int XT, int YT, bool UPDATES, tvk_gram GRAM> struct tiled {
    using element = T;
    using Pack = tvk_pack<T, true>;
    using Sum = tvk_sum<T>;
    static constexpr bool SUMS = GRAM != TVK_NO_GRAM, READS_X = UPDATES || GRAM == TVK_GRAM_XY;
    static constexpr int X_COLUMNS = XT * TILE, Y_COLUMNS = YT * TILE;
    static constexpr int LOADED_TILES = READS_X * XT + YT;
    static constexpr int DEPTH = LOADED_TILES > 4 ? 1 : (UPDATES &&SUMS ? 4 : 8) / LOADED_TILES;
    /* As many to a multiprocessor as leave each thread its registers. */
    static constexpr int BLOCKS = !SUMS || XT * YT <= 4                             ? 4
                                  : XT * YT == 16 && UPDATES && GRAM == TVK_GRAM_XY ? 2
                                                                                    : 3;

    tvk_tall<T> x, old_y, y;
    Sum alpha, beta;
    const Sum *c; /* in the order of its use: [y tile][x column / 4][lane] */
    int g, t;
    Sum gram[YT][XT][2];

    template <bool WHOLE, int TILES>
    __device__ void load_by_column(Pack (&packs)[TILES][2], const tvk_tall<T> &from,
                                   int64_t first) const
    {
#pragma unroll
        for (int k = 0; k < 2 * TILES; ++k)
            packs[k / 2][k % 2] =
                from.template load<WHOLE>(k / 2 * TILE + g, first + t + k % 2 * INNER);
    }

    template <bool WHOLE> __device__ void load_by_row(Pack (&packs)[XT][2], int64_t first) const
    {
#pragma unroll
        for (int k = 0; k < 2 * XT; ++k)
            packs[k / 2][k % 2] =
                x.template load<WHOLE>(k * INNER + t, first + g / 2 + g % 2 * INNER);
    }

    template <bool WHOLE>
    __device__ void update(const Pack (&x_packs)[XT][2], Pack (&y_packs)[YT][2],
                           int64_t first) const
    {
#pragma unroll
        for (int j = 0; j < YT; ++j) {
            Sum sums[Pack::size][2] = {};
#pragma unroll
            for (int k = 0; k < 2 * XT; ++k) {
                const Sum c_element = c[(j * 2 * XT + k) * TVK_WARP + g * INNER + t];
#pragma unroll
                for (int e = 0; e < Pack::size; ++e)
                    mma(sums[e], c_element, tvk_widened(x_packs[k / 2][k % 2].element[e]));
            }
#pragma unroll
            for (int half = 0; half < 2; ++half) {
#pragma unroll
                for (int e = 0; e < Pack::size; ++e) {
                    T &value = y_packs[j][half].element[e];
                    value =
                        tvk_rounded<T>(tvk_combine(alpha, sums[e][half], beta, tvk_widened(value)));
                }
                y.template store<WHOLE>(j * TILE + g, first + t + half * INNER, y_packs[j][half]);
            }
        }
    }

    __device__ void sum(const Pack (&left)[XT][2], const Pack (&right)[YT][2])
    {
#pragma unroll
        for (int k = 0; k < 2 * Pack::size; ++k)
#pragma unroll
            for (int j = 0; j < YT; ++j)
#pragma unroll
                for (int i = 0; i < (GRAM == TVK_GRAM_YY ? j + 1 : XT); ++i)
                    mma(gram[j][i], tvk_conj(tvk_widened(left[i][k % 2].element[k / 2])),
                        tvk_widened(right[j][k % 2].element[k / 2]));
    }

    template <bool WHOLE, int STEPS> __device__ void take(int64_t first)
    {
        Pack x_packs[STEPS][XT][2], y_packs[STEPS][YT][2];
#pragma unroll
        for (int s = 0; s < STEPS; ++s) {
            if (UPDATES)
                load_by_row<WHOLE>(x_packs[s], first + s * STEP_PACKS);
            else if (READS_X)
                load_by_column<WHOLE>(x_packs[s], x, first + s * STEP_PACKS);
            load_by_column<WHOLE>(y_packs[s], old_y, first + s * STEP_PACKS);
        }
        __syncwarp(); /* keeps the compiler from putting off some loads until others have arrived */
#pragma unroll
        for (int s = 0; s < STEPS; ++s) {
            if (UPDATES)
                update<WHOLE>(x_packs[s], y_packs[s], first + s * STEP_PACKS);
            if (UPDATES && GRAM == TVK_GRAM_XY) /* from the cache */
                load_by_column<WHOLE>(x_packs[s], x, first + s * STEP_PACKS);
            if constexpr (GRAM == TVK_GRAM_XY)
                sum(x_packs[s], y_packs[s]);
            if constexpr (GRAM == TVK_GRAM_YY)
                sum(y_packs[s], y_packs[s]);
        }
    }

    /* The warps add theirs in turn, so that the order is fixed. */
    __device__ void merge_warps(Sum (*total)[X_COLUMNS]) const
    {
        for (int warp = 0; warp < WARPS; ++warp) {
            __syncthreads();
            if (threadIdx.x / TVK_WARP != warp)
                continue;
#pragma unroll
            for (int k = 0; k < 2 * YT; ++k)
#pragma unroll
                for (int i = 0; i < XT; ++i) {
                    Sum &place = total[k / 2 * TILE + 2 * t + k % 2][i * TILE + g];
                    place = tvk_add(warp ? place : Sum(), gram[k / 2][i][k % 2]);
                }
        }
        __syncthreads();
    }
};

template <class Work>
__global__ void __launch_bounds__(THREADS, Work::BLOCKS)
    tiled_kernel(const __grid_constant__ tvk_block_task task, bool wide,
                 typename Work::Sum *scratch)
{
    using T = typename Work::element;
    __shared__ typename Work::Sum shared[Work::Y_COLUMNS][Work::X_COLUMNS]; /* c, then the sums */
    typename Work::Sum *c = shared[0];
    constexpr int inner_steps = Work::X_COLUMNS / INNER;
    const int g = threadIdx.x % TVK_WARP / INNER, t = threadIdx.x % INNER;
    tvk_await_previous();
    if (task.updates)
        for (int k = threadIdx.x / TVK_WARP; k < inner_steps * Work::Y_COLUMNS / TILE; k += WARPS)
            c[k * TVK_WARP + g * INNER + t] =
                tvk_c_element<T>(task, k % inner_steps * INNER + t, k / inner_steps * TILE + g);
    __syncthreads();

    Work work = {{task.x, (int)task.x_columns, task.rows},
                 {task.y, tvk_columns_read<T>(task), task.rows},
                 {task.y, (int)task.y_columns, task.rows},
                 tvk_widened_scalar<T>(task.alpha),
                 tvk_widened_scalar<T>(task.beta),
                 c,
                 g,
                 t,
                 {}};
    constexpr int64_t packs = STEP_PACKS * Work::DEPTH, rows = packs * Work::Pack::size;
    for (int64_t first = blockIdx.x * (int64_t)WARPS; first * rows < task.rows;
         first += gridDim.x * (int64_t)WARPS) {
        const int64_t k = first + threadIdx.x / TVK_WARP;
        /* Memory serves a mix of reads and writes better if the warps stay on neighbouring rows. */
        if (task.updates && Work::SUMS)
            __syncthreads();
        if (wide && (k + 1) * rows <= task.rows)
            work.template take<true, Work::DEPTH>(k * packs);
        else
#pragma unroll 1
            for (int s = 0; s < Work::DEPTH; ++s)
                work.template take<false, 1>(k * packs + s * STEP_PACKS);
    }
    if constexpr (Work::SUMS) {
        work.merge_warps(shared);
        tvk_store_gram(task, shared, scratch);
    }
}

template <class Work>
tv_status launch(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks)
{
    const int64_t block_rows = WARPS * STEP_PACKS * Work::DEPTH * Work::Pack::size;
    *blocks = tvk_min(*blocks, tvk_divide_up(task.rows, block_rows));
    if (Work::SUMS)
        *blocks = tvk_min(*blocks, queue->device->multiprocessors * Work::BLOCKS);
    const tvk_launch_shape shape = {dim3(*blocks), THREADS, 0, !Work::SUMS};
    return tvk_launch_shaped(queue, tiled_kernel<Work>, shape, task,
                             tvk_block_allows_wide<typename Work::element>(task),
                             (typename Work::Sum *)queue->scratch);
}

int64_t widest(const tvk_block_task &task)
{
    return tvk_max(task.x_columns, task.y_columns);
}

/* Many columns against few, as when vectors are orthogonalised against a basis. */
bool is_lopsided(const tvk_block_task &task)
{
    return task.y_columns <= TILE && task.gram != TVK_GRAM_YY;
}

} // namespace

/* Complex sums of 32 x 32 do not fit in the registers. */
bool tvk_fits_tiles(const tvk_block_task &task)
{
    const bool real = task.type == TV_FLOAT || task.type == TV_DOUBLE;
    return widest(task) <= (real || is_lopsided(task) ? 4 : 2) * TILE;
}

tv_status tvk_launch_tiled(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks)
{
    return tvk_for_floating_type(task.type, [&](auto zero) {
        return tvk_for_block_work(task, [&](auto updates, auto gram) {
            using T = decltype(zero);
            if (widest(task) <= TILE)
                return launch<tiled<T, 1, 1, updates.value, gram.value>>(queue, task, blocks);
            if constexpr (gram.value != TVK_GRAM_YY)
                if (widest(task) > 2 * TILE && is_lopsided(task))
                    return launch<tiled<T, 4, 1, updates.value, gram.value>>(queue, task, blocks);
            if constexpr (tvk_parts<T> == 1) {
                if (widest(task) > 3 * TILE)
                    return launch<tiled<T, 4, 4, updates.value, gram.value>>(queue, task, blocks);
                if (widest(task) > 2 * TILE)
                    return launch<tiled<T, 3, 3, updates.value, gram.value>>(queue, task, blocks);
            }
            return launch<tiled<T, 2, 2, updates.value, gram.value>>(queue, task, blocks);
        });
    });
}
