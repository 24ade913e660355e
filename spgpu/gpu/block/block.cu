/* Chooses between our block kernels and cuBLAS, and delivers Gram matrices. */
#include "spgpu/gpu/block/block.cuh"

#include "spgpu/gpu/runtime/mailbox.cuh"
#include "spgpu/ops/dense.h"
#include "spgpu/ops/map.h"

namespace
{

/* The scratch memory holds a square of this side, in any type. */
constexpr int64_t GRAM_PANEL = 256;

/* cuBLAS sums single precision in single precision, which counts exactly up to this. */
constexpr int64_t SINGLE_SUM_ROWS = 1 << 24;

/* From here on, cuBLAS streams a plain Gram matrix in double precision a little faster than we do.
 * A solver's sums stay with our kernels, since its graph cannot hold a call of cuBLAS. */
bool is_faster_in_cublas(const tvk_block_task &task)
{
    const int64_t columns = tvk_min(task.x_columns, task.y_columns);
    return !task.updates && !task.g_in_double && task.gram == TVK_GRAM_XY &&
           ((task.type == TV_DOUBLE && columns > 16) || (task.type == TV_CDOUBLE && columns > 8));
}

/* A panel of a Gram matrix, in words: a complex entry is two rows. */
struct panel {
    int rows, columns;
    tvk_columns target; /* in the mailbox, or in real numbers of g's precision */
};

/* Sums `copies` consecutive copies of a panel, each word by a column of threads in a fixed order.
 */
template <class Word, class Real>
__global__ void deliver_kernel(const Word *words, int copies, panel to, bool to_mailbox)
{
    __shared__ double sums[TVK_WARP][TVK_WARP];
    const int word = blockIdx.x * TVK_WARP + threadIdx.x, count = to.rows * to.columns;
    tvk_await_previous();
    double sum = 0;
    if (word < count)
#pragma unroll 8
        for (int copy = threadIdx.y; copy < copies; copy += TVK_WARP)
            sum += words[copy * count + word];
    sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y != 0 || word >= count)
        return;
    for (int k = 1; k < TVK_WARP; ++k)
        sum += sums[k][threadIdx.x];
    if (to_mailbox)
        tvk_mailbox_post(tvk_column<double>(to.target, word / to.rows) + word % to.rows, sum);
    else
        tvk_column<Real>(to.target, word / to.rows)[word % to.rows] = (Real)sum;
}

template <class T> struct block_run {
    using Real = decltype(tvk_re(T()));
    static constexpr int parts = tvk_parts<T>;
    tvk_queue *queue;
    bool to_mailbox;

    static tvk_scalar scalar(Real value)
    {
        tvk_scalar result = {};
        memcpy(&result, &value, sizeof value);
        return result;
    }

    static tvk_columns from(tvk_columns x, int64_t row, int64_t column)
    {
        return {tvk_column<T>(x, column) + row, x.pitch};
    }

    /* The scratch memory holds copies of rows x columns entries, whose first is (i, j). */
    template <class Word>
    tv_status deliver(const tvk_block_task &task, int64_t copies, int64_t i, int64_t j,
                      int64_t rows, int64_t columns) const
    {
        const int64_t pitch = parts * (to_mailbox ? tvk_gram_rows(&task) : task.g.pitch);
        const bool in_double = to_mailbox || task.g_in_double;
        double *doubles = to_mailbox ? queue->mailbox : static_cast<double *>(task.g.data);
        void *first = in_double ? doubles + parts * i + j * pitch : from(task.g, i, j).data;
        const panel to = {(int)(parts * rows), (int)columns, {first, pitch}};
        return tvk_launch_early(
            queue, in_double ? deliver_kernel<Word, double> : deliver_kernel<Word, Real>,
            tvk_divide_up(to.rows * to.columns, TVK_WARP), dim3(TVK_WARP, TVK_WARP),
            (const Word *)queue->scratch, (int)copies, to, to_mailbox);
    }

    tv_status by_own_kernel(const tvk_block_task &task, decltype(tvk_launch_narrow) *launch) const
    {
        const int64_t rows = tvk_gram_rows(&task);
        int64_t blocks = task.gram == TVK_NO_GRAM
                             ? INT32_MAX
                             : TVK_SCRATCH_BYTES / (rows * task.y_columns * sizeof(tvk_sum<T>));
        TVI_TRY(launch(queue, task, &blocks));
        return task.gram == TVK_NO_GRAM ? TV_OK
                                        : deliver<double>(task, blocks, 0, 0, rows, task.y_columns);
    }

    tv_status multiply_across(const tvk_block_task &task, int64_t i, int64_t j, int64_t rows,
                              int64_t columns, tvk_columns target) const
    {
        const tvk_columns left = task.gram == TVK_GRAM_XY ? task.x : task.y;
        const int64_t piece = sizeof(Real) == sizeof(float) ? SINGLE_SUM_ROWS : task.rows;
        for (int64_t first = 0; first < task.rows; first += piece) {
            const tvk_gemm_task product = {task.type,
                                           TVK_OP_C,
                                           TVK_OP_N,
                                           rows,
                                           columns,
                                           tvk_min(piece, task.rows - first),
                                           scalar(1),
                                           scalar(first > 0),
                                           from(left, first, i),
                                           from(task.y, first, j),
                                           target};
            TVI_TRY(tvk_gpu_dense_ops.gemm(queue, &product));
        }
        return TV_OK;
    }

    tv_status gram_by_cublas(const tvk_block_task &task) const
    {
        const int64_t all_rows = tvk_gram_rows(&task);
        const bool widens = task.g_in_double && sizeof(Real) < sizeof(double);
        if (!to_mailbox && !widens)
            return multiply_across(task, 0, 0, all_rows, task.y_columns, task.g);
        for (int64_t j = 0; j < task.y_columns; j += GRAM_PANEL) {
            for (int64_t i = 0; i < all_rows; i += GRAM_PANEL) {
                const int64_t rows = tvk_min(GRAM_PANEL, all_rows - i);
                const int64_t columns = tvk_min(GRAM_PANEL, task.y_columns - j);
                TVI_TRY(multiply_across(task, i, j, rows, columns, {queue->scratch, rows}));
                TVI_TRY(deliver<Real>(task, 1, i, j, rows, columns));
            }
        }
        return TV_OK;
    }

    /* In place, the product goes through the scratch memory, some rows at a time. */
    tv_status update_by_cublas(const tvk_block_task &task) const
    {
        tvk_gemm_task product = {task.type,      TVK_OP_N,       TVK_OP_N,   task.rows,
                                 task.y_columns, task.x_columns, task.alpha, task.beta,
                                 task.x,         task.c,         task.y};
        if (task.x.data != task.y.data)
            return tvk_gpu_dense_ops.gemm(queue, &product);

        const int64_t piece = TVK_SCRATCH_BYTES / sizeof(T) / task.y_columns / TVK_WARP * TVK_WARP;
        product.beta = scalar(0);
        product.c = {queue->scratch, piece};
        tvk_map_task add = {};
        add.map = TVK_MAP_AXPBY;
        add.type = task.type;
        add.columns = task.y_columns;
        add.coefs[0].constant = scalar(1);
        add.coefs[1].constant = task.beta;
        add.operands[0] = product.c;
        for (int64_t first = 0; first < task.rows; first += piece) {
            add.rows = product.rows = tvk_min(piece, task.rows - first);
            add.operands[1] = product.a = from(task.x, first, 0);
            TVI_TRY(tvk_gpu_dense_ops.gemm(queue, &product));
            TVI_TRY(tvk_gpu_map_ops.run(queue, &add));
        }
        return TV_OK;
    }

    tv_status run(const tvk_block_task &task) const
    {
        if (task.ordered)
            return tvk_launch_ordered(queue, task);
        if (task.x_columns <= TVK_NARROW_COLUMNS && task.y_columns <= TVK_NARROW_COLUMNS)
            return by_own_kernel(task, tvk_launch_narrow);
        if (queue->device->has_fast_double_mma && tvk_fits_tiles(task) &&
            !is_faster_in_cublas(task))
            return by_own_kernel(task, tvk_launch_tiled);
        if (!task.updates)
            return gram_by_cublas(task);
        TVI_TRY(update_by_cublas(task));
        if (task.gram == TVK_NO_GRAM)
            return TV_OK;
        tvk_block_task rest = task;
        rest.updates = false;
        if (task.gram == TVK_GRAM_YY) {
            rest.x = task.y;
            rest.x_columns = task.y_columns;
        }
        return run(rest);
    }
};

tv_status run(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [&](auto zero) {
        const block_run<decltype(zero)> block = {queue, partials != nullptr};
        if (!partials)
            return block.run(*task);
        const int64_t entries = tvk_gram_rows(task) * task->y_columns;
        TVI_TRY(tvk_mailbox_open(queue, entries * block.parts));
        TVI_TRY(block.run(*task));
        const void *written = task->updates ? task->y.data : nullptr;
        TVI_TRY(tvk_mailbox_wait(queue, entries * block.parts, written));
        for (int64_t k = 0; k < entries; ++k)
            tvk_mailbox_take(queue, k * block.parts, block.parts, &partials[k], sizeof *partials);
        return TV_OK;
    });
}

} // namespace

const tvk_block_ops tvk_gpu_block_ops = {run};
