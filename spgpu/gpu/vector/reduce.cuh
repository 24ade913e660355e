/* The frame of every column reduction. One launch takes all columns; several blocks share a column,
 * and the last of them to finish merges their sums and delivers the results.
 *
 * What is summed comes from a Pass, a struct with:
 *   element, Sums, RESULTS       the element type, a thread's sums, and how many results they are
 *   DEPTH                        packs of an operand that a thread loads before it uses one
 *   WAVES                        how many times the blocks fill the device; a test may have more
 *   Pass(task, extra, place)     a constructor that finds the operands
 *   take<Pack, N>(sums, first, end)  takes in N packs, blockDim.x apart, if they are below `end` */
#ifndef SPGPU_GPU_VECTOR_REDUCE_CUH
#define SPGPU_GPU_VECTOR_REDUCE_CUH

#include "spgpu/gpu/runtime/mailbox.cuh"
#include "spgpu/gpu/vector/batches.cuh"
#include "spgpu/gpu/vector/flags.cuh"
#include "spgpu/gpu/vector/merge.cuh"

/* Little work is spread over many small blocks, where a warp has a scheduler to itself. */
constexpr int TVK_REDUCE_THREADS = 512, TVK_REDUCE_FEW_THREADS = 128;
constexpr int TVK_REDUCE_RESIDENT_BLOCKS = 2;

/* A test also writes, which is fastest from many small blocks that each take only so many tiles.
 * With fewer, the blocks queue up at their one counter. */
constexpr int TVK_TEST_TILES = 4;

/* Packs beyond `end` are zeros, which change no reduction. */
template <class Pack, int COUNT, class T>
__device__ void tvk_load_packs(Pack (&packs)[COUNT], const T *column, int64_t first, int64_t end)
{
#pragma unroll
    for (int d = 0; d < COUNT; ++d) {
        const int64_t pack = first + d * (int)blockDim.x;
        packs[d] = {};
        if (pack < end)
            packs[d] = reinterpret_cast<const Pack *>(column)[pack];
    }
}

/* A column, and the first of its results that a row of the grid sums. */
struct tvk_result_place {
    int64_t column, result;
};

struct tvk_nothing {
};

/* The reduction and no more. */
template <bool BINNED, tvk_reduction REDUCTION, class T> struct tvk_column_pass {
    static constexpr bool CROWDED = BINNED && tvk_binned_parts(REDUCTION, tvk_type_code<T>) == 2;
    static constexpr int RESULTS = 1, DEPTH = CROWDED ? 2 : 4, WAVES = BINNED ? 1 : 2;
    using element = T;
    using Sums = tvk_sums<BINNED, REDUCTION, T>;
    const T *x, *y;

    __device__ tvk_column_pass(const tvk_reduce_task &task, tvk_nothing, tvk_result_place place)
        : x(tvk_column<T>(task.x, place.column)), y(tvk_column<T>(task.y, place.column))
    {
    }

    __device__ tvk_column_pass(const tvk_reduce_task &, const tvk_fused_task &fused,
                               tvk_result_place place)
        : x(tvk_column<T>(tvk_pair_x(&fused, place.result, sizeof(T)), place.column)),
          y(tvk_column<T>(tvk_pair_y(&fused, place.result), place.column))
    {
    }

    template <class Pack, int COUNT>
    __device__ void take(Sums &sums, int64_t first, int64_t end) const
    {
        Pack x_packs[COUNT], y_packs[COUNT] = {};
        tvk_load_packs(x_packs, x, first, end);
        if (REDUCTION == TVK_DOT)
            tvk_load_packs(y_packs, y, first, end);
        tvk_add_packs(sums, 0, x_packs, y_packs);
    }
};

struct tvk_delivery {
    tvk_reduce_task task;
    int64_t results; /* per column */
    int64_t spread;  /* rows of the grid per column */
    double *scratch;
    unsigned *counters;
    double *mailbox; /* NULL: to task.results */
};

template <class Pass, bool WIDE, class Extra>
__global__ void __launch_bounds__(TVK_REDUCE_THREADS, TVK_REDUCE_RESIDENT_BLOCKS)
    tvk_reduce_kernel(const __grid_constant__ tvk_delivery to, const __grid_constant__ Extra extra)
{
    using T = typename Pass::element;
    using Pack = tvk_pack<T, WIDE>;
    using Words = tvk_words<typename Pass::Sums>;
    tvk_await_previous();
    const tvk_reduce_task &task = to.task;
    const int64_t row = tvk_grid_row(), column = to.spread == 1 ? row : row / to.spread;
    if (column >= task.columns)
        return;
    const tvk_result_place place = {column, (row - column * to.spread) * Pass::RESULTS};
    const Pass pass(task, extra, place);
    const int64_t packs = (uint64_t)task.rows / Pack::size;
    const int64_t tile = blockDim.x * Pass::DEPTH;
    const int64_t start = blockIdx.x * tile + threadIdx.x;

    typename Pass::Sums sums = {};
    for (int64_t first = start; first < packs; first += gridDim.x * tile)
        pass.template take<Pack, Pass::DEPTH>(sums, first, packs);
    if (Pack::size > 1 && packs * Pack::size + start < task.rows)
        pass.template take<tvk_pack<T, false>, 1>(sums, packs * Pack::size + start, task.rows);

    const bool is_total = tvk_merge_grid(sums, row, to.scratch, to.counters);
    if (to.mailbox) {
        tvk_mailbox_post_all(to.mailbox + row * Words::COUNT, Words::of(sums).word, is_total);
    } else if (is_total) {
#pragma unroll
        for (int r = 0; r < Pass::RESULTS; ++r) {
            const int64_t index = place.result + r + column * task.results.pitch;
            if (place.result + r >= to.results)
                break;
            if (task.keeps_partials)
                sums.keep(r, task.results.data, index);
            else
                sums.finish(r, task.result_type, task.results.data, index);
        }
    }
}

/* The operand that a reduction writes, if any. */
template <class Extra> const void *tvk_written_by(const tvk_reduce_task &, const Extra &)
{
    return nullptr;
}

inline const void *tvk_written_by(const tvk_reduce_task &task, const tvk_fused_task &fused)
{
    return fused.updates ? task.y.data : nullptr;
}

/* `wide`: all operands allow 16-byte accesses; it may be a compile-time constant. `partials` and
 * `pitch` are as in tvk_reduce_ops. */
template <class Pass, class Extra, class Wide>
tv_status tvk_reduce(tvk_queue *queue, const tvk_reduce_task &task, const Extra &extra, Wide wide,
                     int64_t results, void *partials, int64_t pitch)
{
    using Sums = typename Pass::Sums;
    constexpr bool may_be_wide = !std::is_same_v<Wide, std::false_type>;
    constexpr bool must_be_wide = std::is_same_v<Wide, std::true_type>;
    const int64_t spread = tvk_divide_up(results, Pass::RESULTS), grid_rows = task.columns * spread;
    const int pack_size = wide ? tvk_pack<typename Pass::element, true>::size : 1;
    const int64_t threads = (task.rows / pack_size / (TVK_WARP * Pass::DEPTH) + 1) * TVK_WARP;
    const int64_t blocks = tvk_min(
        queue->device->multiprocessors * TVK_REDUCE_RESIDENT_BLOCKS * Pass::WAVES, TVK_COUNTERS);
    const bool is_test = std::is_same_v<Sums, tvk_flags> && grid_rows <= TVK_COUNTERS;
    const bool is_little = threads * grid_rows < blocks * TVK_REDUCE_FEW_THREADS;
    const int block_size = is_little || is_test ? TVK_REDUCE_FEW_THREADS : TVK_REDUCE_THREADS;
    const int64_t tiles = tvk_divide_up(threads, block_size);
    const int64_t fewest = is_test       ? tvk_divide_up(tiles, TVK_TEST_TILES)
                           : task.binned ? task.rows / TVK_BINNED_ROWS / block_size + 1
                                         : 1;
    const int64_t share = tvk_max(tvk_min(tiles, blocks / grid_rows), fewest);
    if (!is_test && share > 1 && share * grid_rows > TVK_COUNTERS)
        return TVI_FAIL(TV_ERROR_ARGUMENT,
                        "%lld reproducible sums of %lld rows are too many for one call",
                        (long long)grid_rows, (long long)task.rows);

    const int64_t words = grid_rows * tvk_words<Sums>::COUNT;
    if (partials)
        TVI_TRY(tvk_mailbox_open(queue, words));
    const tvk_delivery to = {task,
                             results,
                             spread,
                             (double *)queue->scratch,
                             queue->counters,
                             partials ? queue->mailbox : nullptr};
    TVI_TRY(tvk_launch_early(queue,
                             wide ? tvk_reduce_kernel<Pass, may_be_wide, Extra>
                                  : tvk_reduce_kernel<Pass, must_be_wide, Extra>,
                             tvk_grid_of_rows(share, grid_rows), tvk_min(threads, block_size), to,
                             extra));
    if (!partials)
        return TV_OK;
    TVI_TRY(tvk_mailbox_wait(queue, words, tvk_written_by(task, extra)));
    for (int64_t column = 0; column < task.columns; ++column)
        for (int64_t r = 0; r < results; ++r)
            tvk_mailbox_take(queue, (column * spread * Pass::RESULTS + r) * Sums::RESULT_WORDS,
                             Sums::RESULT_WORDS,
                             (char *)partials + (r + column * pitch) * Sums::PARTIAL_BYTES,
                             Sums::PARTIAL_BYTES);
    return TV_OK;
}

/* Inside the device's scope. It takes the tasks with a transform, and sum, max and min. */
tv_status tvk_gpu_reduce_transformed(tvk_queue *queue, const tvk_reduce_task &task, void *partials);
tv_status tvk_gpu_reduce_fused(tvk_queue *queue, const tvk_fused_task *task, void *partials,
                               int64_t pitch);
tv_status tvk_gpu_reduce_strided(tvk_queue *queue, const tvk_strided_task *task, void *partial);

#endif
