/* Blocks of up to four columns: a thread takes whole rows, and keeps a Gram matrix in registers. */
#include "spgpu/gpu/block/block.cuh"
#include "spgpu/gpu/vector/merge.cuh"

namespace
{

constexpr int THREADS = 256;

template <class T, int COLUMNS, bool UPDATES, tvk_gram GRAM> struct narrow {
    static constexpr int WIDTH = COLUMNS;
    using element = T;
    using Pack = tvk_pack<T, true>;
    using Sum = tvk_sum<T>;
    static constexpr bool SUMS = GRAM != TVK_NO_GRAM, READS_X = UPDATES || GRAM == TVK_GRAM_XY;
    static constexpr int DEPTH = (READS_X ? 4 : 8) / WIDTH; /* eight packs in flight */
    static constexpr int BLOCKS = WIDTH * tvk_parts<T> == 8 && SUMS ? 1 : 2;

    tvk_tall<T> x, old_y, y;
    Sum alpha, beta;
    const Sum (*c)[WIDTH];
    Sum gram[WIDTH][WIDTH];

    __device__ void update_row(const Sum *x_row, Pack *y_packs, int e) const
    {
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) {
            Sum sum = {};
#pragma unroll
            for (int i = 0; i < WIDTH; ++i)
                sum = tvk_mul_add(x_row[i], c[j][i], sum);
            T &value = y_packs[j].element[e];
            value = tvk_rounded<T>(tvk_combine(alpha, sum, beta, tvk_widened(value)));
        }
    }

    __device__ void sum_row(const Sum *x_row, const Pack *y_packs, int e)
    {
#pragma unroll
        for (int j = 0; j < WIDTH; ++j)
#pragma unroll
            for (int i = 0; i < (GRAM == TVK_GRAM_YY ? j + 1 : WIDTH); ++i) {
                const Sum left =
                    GRAM == TVK_GRAM_YY ? tvk_widened(y_packs[i].element[e]) : x_row[i];
                gram[j][i] =
                    tvk_mul_add(tvk_conj(left), tvk_widened(y_packs[j].element[e]), gram[j][i]);
            }
    }

    template <bool WHOLE, int COUNT> __device__ void take(int64_t first)
    {
        Pack x_packs[COUNT][WIDTH] = {}, y_packs[COUNT][WIDTH];
#pragma unroll
        for (int d = 0; d < COUNT; ++d)
#pragma unroll
            for (int j = 0; j < WIDTH; ++j) {
                if (READS_X)
                    x_packs[d][j] = x.template load<WHOLE>(j, first + d * THREADS);
                y_packs[d][j] = old_y.template load<WHOLE>(j, first + d * THREADS);
            }
#pragma unroll
        for (int d = 0; d < COUNT; ++d) {
#pragma unroll
            for (int e = 0; e < Pack::size; ++e) {
                Sum x_row[WIDTH];
#pragma unroll
                for (int i = 0; i < WIDTH; ++i)
                    x_row[i] = tvk_widened(x_packs[d][i].element[e]);
                if (UPDATES)
                    update_row(x_row, y_packs[d], e);
                if (SUMS)
                    sum_row(x_row, y_packs[d], e);
            }
#pragma unroll
            for (int j = 0; j < WIDTH; ++j)
                if (UPDATES)
                    y.template store<WHOLE>(j, first + d * THREADS, y_packs[d][j]);
        }
    }
};

template <class Work>
__global__ void __launch_bounds__(THREADS, Work::BLOCKS)
    narrow_kernel(const __grid_constant__ tvk_block_task task, bool wide,
                  typename Work::Sum *scratch)
{
    using Sum = typename Work::Sum;
    using T = typename Work::element;
    constexpr int width = Work::WIDTH;
    __shared__ Sum c[width][width], gram[width][width];
    tvk_await_previous();
    if (task.updates && threadIdx.x < width * width)
        c[threadIdx.x / width][threadIdx.x % width] =
            tvk_c_element<T>(task, threadIdx.x % width, threadIdx.x / width);
    __syncthreads();

    Work work = {{task.x, (int)task.x_columns, task.rows},
                 {task.y, tvk_columns_read<T>(task), task.rows},
                 {task.y, (int)task.y_columns, task.rows},
                 tvk_widened_scalar<T>(task.alpha),
                 tvk_widened_scalar<T>(task.beta),
                 c,
                 {}};
    constexpr int64_t tile = THREADS * Work::DEPTH, tile_rows = tile * Work::Pack::size;
    for (int64_t k = blockIdx.x; k * tile_rows < task.rows; k += gridDim.x) {
        if (wide && (k + 1) * tile_rows <= task.rows)
            work.template take<true, Work::DEPTH>(k * tile + threadIdx.x);
        else
#pragma unroll 1
            for (int d = 0; d < Work::DEPTH; ++d)
                work.template take<false, 1>(k * tile + d * THREADS + threadIdx.x);
    }
    if constexpr (Work::SUMS) {
        tvk_plain_sums<TVK_DOT, Sum, width * width> all;
        memcpy(&all, work.gram, sizeof all);
        all = tvk_merge_block(all);
        if (threadIdx.x == 0)
            memcpy(gram, &all, sizeof all);
        __syncthreads();
        tvk_store_gram(task, gram, scratch);
    }
}

template <class Work>
tv_status launch(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks)
{
    *blocks = tvk_min(*blocks, tvk_divide_up(task.rows, THREADS * Work::DEPTH * Work::Pack::size));
    if (Work::SUMS)
        *blocks = tvk_min(*blocks, queue->device->multiprocessors * Work::BLOCKS);
    const tvk_launch_shape shape = {dim3(*blocks), THREADS, 0, !Work::SUMS};
    return tvk_launch_shaped(queue, narrow_kernel<Work>, shape, task,
                             tvk_block_allows_wide<typename Work::element>(task),
                             (typename Work::Sum *)queue->scratch);
}

} // namespace

tv_status tvk_launch_narrow(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks)
{
    return tvk_for_floating_type(task.type, [&](auto zero) {
        return tvk_for_block_work(task, [&](auto updates, auto gram) {
            using T = decltype(zero);
            if (task.x_columns <= 2 && task.y_columns <= 2)
                return launch<narrow<T, 2, updates.value, gram.value>>(queue, task, blocks);
            return launch<narrow<T, TVK_NARROW_COLUMNS, updates.value, gram.value>>(queue, task,
                                                                                    blocks);
        });
    });
}
