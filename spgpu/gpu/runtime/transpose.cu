/* Transposes on the device, and in panels on the way to and from it. */
#include "spgpu/gpu/runtime/transfer.cuh"

enum { THREADS = 256, MAX_BLOCKS = 1 << 30 };

/* The default panel: short enough that the one transpose which nothing hides takes little time, and
 * wide enough that it writes whole cache lines. */
enum { DEFAULT_PANEL_BYTES = 8 << 20, MIN_DEFAULT_COLUMNS = 32 };

template <class T> constexpr int TILE = sizeof(T) <= 8 ? 64 : 32;

/* An element that moves with one access. */
template <class T> struct alignas(sizeof(T)) aligned_element {
    T value;
};

template <class T> struct plain_element {
    T value;
};

/* A block reads a tile by columns, and writes it by rows. The extra element in shared memory puts
 * those of a row into different banks. */
template <class Element>
static __global__ void __launch_bounds__(THREADS)
    transpose_tiles(tvk_transpose_task task, int64_t tile_rows, int64_t tiles)
{
    constexpr int SIDE = TILE<Element>, STEP = THREADS / SIDE;
    __shared__ Element tile[SIDE][SIDE + 1];
    const int lane = threadIdx.x % SIDE, line = threadIdx.x / SIDE;
    for (int64_t t = blockIdx.x; t < tiles; t += gridDim.x) {
        const int64_t row = t % tile_rows * SIDE, column = t / tile_rows * SIDE;
        const int rows = min(task.rows - row, (int64_t)SIDE),
                  columns = min(task.columns - column, (int64_t)SIDE);
        const Element *source = tvk_column<Element>(task.source, column + line) + row + lane;
        Element *target = tvk_column<Element>(task.target, row + line) + column + lane;

        Element loaded[SIDE / STEP] = {};
#pragma unroll
        for (int k = 0; k < SIDE / STEP; ++k)
            if (lane < rows && line + k * STEP < columns)
                loaded[k] = source[k * STEP * task.source.pitch];
#pragma unroll
        for (int k = 0; k < SIDE / STEP; ++k)
            tile[line + k * STEP][lane] =
                task.conjugate ? Element{tvk_conj(loaded[k].value)} : loaded[k];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < SIDE / STEP; ++k)
            if (lane < columns && line + k * STEP < rows)
                target[k * STEP * task.target.pitch] = tile[lane][line + k * STEP];
        __syncthreads();
    }
}

template <class Element>
static tv_status launch_tiles(tvk_queue *queue, const tvk_transpose_task &task)
{
    const int64_t tile_rows = tvk_divide_up(task.rows, TILE<Element>);
    const int64_t tiles = tile_rows * tvk_divide_up(task.columns, TILE<Element>);
    return tvk_launch(queue, transpose_tiles<Element>, std::min<int64_t>(tiles, MAX_BLOCKS),
                      THREADS, task, tile_rows, tiles);
}

/* Without conjugation only the size of an element matters, so doubles move as float complex. */
static tv_status transpose_by_kernel(tvk_queue *queue, const tvk_transpose_task &task)
{
    const size_t size = tv_type_size(task.type);
    const bool aligned = ((uintptr_t)task.source.data | (uintptr_t)task.target.data) % size == 0;
    if (size == 4)
        return launch_tiles<plain_element<int32_t>>(queue, task);
    if (size == 8)
        return aligned ? launch_tiles<aligned_element<tvk_cfloat>>(queue, task)
                       : launch_tiles<plain_element<tvk_cfloat>>(queue, task);
    return aligned ? launch_tiles<aligned_element<tvk_cdouble>>(queue, task)
                   : launch_tiles<plain_element<tvk_cdouble>>(queue, task);
}

/* A set or get, cut into panels of the host's matrix. Panels travel on the caller's queue, and are
 * transposed on the helper stream; two buffers on the device take turns between them. */
class panel_pipeline
{
  public:
    panel_pipeline(tvk_queue *on, const tvk_transpose_task &whole, tvk_memory host_kind)
        : queue(on), helper(*on), staging(on->device->staging), task(whole), host_memory(host_kind),
          to_device(whole.direction == TVK_TO_DEVICE), size(tv_type_size(whole.type)),
          host_rows(to_device ? whole.rows : whole.columns),
          host_columns(to_device ? whole.columns : whole.rows)
    {
        helper.stream = staging->helper;
        const int64_t room =
            (task.panel_columns > 0 ? (int)TVK_PANEL_BYTES : (int)DEFAULT_PANEL_BYTES) / size;
        const int64_t fitting = std::max<int64_t>(room / host_rows, MIN_DEFAULT_COLUMNS);
        columns = std::min(
            {task.panel_columns > 0 ? task.panel_columns : fitting, fitting, host_columns});
        rows = std::min(room / columns, host_rows);
        per_column = tvk_divide_up(host_rows, rows);
        count = per_column * tvk_divide_up(host_columns, columns);
    }

    /* Each panel is filled before the one ahead of it is emptied, because a transfer of pageable
     * memory holds the host up, and the other stream must have its work by then. */
    tv_status run()
    {
        tvk_queue *filler = to_device ? queue : &helper, *emptier = to_device ? &helper : queue;
        TVI_TRY(follow(&helper, queue));
        for (int64_t k = 0; k <= count; ++k) {
            if (k < count)
                TVI_TRY(stage(filler, k, staging->panel_done, staging->panel_full));
            if (k > 0)
                TVI_TRY(stage(emptier, k - 1, staging->panel_full, staging->panel_done));
        }
        return TV_OK;
    }

    /* Also after a failure, nothing may stay on the helper that the caller's queue does not await.
     */
    tv_status join()
    {
        return follow(queue, &helper);
    }

  private:
    tv_status follow(tvk_queue *follower, tvk_queue *leader)
    {
        TVK_CUDA(cudaEventRecord(queue->marker, leader->stream));
        TVK_CUDA(cudaStreamWaitEvent(follower->stream, queue->marker));
        return TV_OK;
    }

    tv_status stage(tvk_queue *on, int64_t k, const cudaEvent_t *after, const cudaEvent_t *then)
    {
        const int64_t row = k % per_column * rows, column = k / per_column * columns;
        const int64_t m = std::min(rows, host_rows - row),
                      n = std::min(columns, host_columns - column);
        const tvk_columns panel = {staging->panels + k % TVK_PANELS * TVK_PANEL_BYTES, m};
        TVK_CUDA(cudaStreamWaitEvent(on->stream, after[k % TVK_PANELS]));
        if (on == queue)
            TVI_TRY(
                transfer(block(to_device ? task.source : task.target, row, column), panel, m, n));
        else
            TVI_TRY(
                transpose(block(to_device ? task.target : task.source, column, row), panel, m, n));
        TVK_CUDA(cudaEventRecord(then[k % TVK_PANELS], on->stream));
        return TV_OK;
    }

    tvk_columns block(tvk_columns matrix, int64_t row, int64_t column) const
    {
        return {(char *)matrix.data + (row + column * matrix.pitch) * size, matrix.pitch};
    }

    tv_status transfer(tvk_columns host, tvk_columns panel, int64_t m, int64_t n)
    {
        const tvk_columns from = to_device ? host : panel, to = to_device ? panel : host;
        const tvk_transfer_task part = {
            task.direction, m * size,        n,    from.data, from.pitch * size,
            to.data,        to.pitch * size, false};
        return tvk_move(queue, tvk_joined_runs(part),
                        to_device ? host_memory : tvk_memory::this_gpu,
                        to_device ? tvk_memory::this_gpu : host_memory);
    }

    tv_status transpose(tvk_columns device, tvk_columns panel, int64_t m, int64_t n)
    {
        tvk_transpose_task part = task;
        part.rows = to_device ? m : n;
        part.columns = to_device ? n : m;
        part.source = to_device ? panel : device;
        part.target = to_device ? device : panel;
        return transpose_by_kernel(&helper, part);
    }

    tvk_queue *const queue;
    tvk_queue helper;
    const tvk_staging *const staging;
    const tvk_transpose_task task;
    const tvk_memory host_memory;
    const bool to_device;
    const int64_t size, host_rows, host_columns;
    int64_t rows, columns, per_column, count;
};

tv_status tvk_gpu_transpose(tvk_queue *queue, const tvk_transpose_task *task)
{
    TVK_ENTER(queue->device);
    const int64_t size = tv_type_size(task->type);
    tvk_end source, target;
    TVI_TRY(tvk_locate_ends(
        queue, task->direction,
        {task->source.data, task->rows * size, task->columns, task->source.pitch * size},
        {task->target.data, task->columns * size, task->rows, task->target.pitch * size}, &source,
        &target));
    if (source.memory == tvk_memory::other_gpu || target.memory == tvk_memory::other_gpu)
        return TVI_REFUSE("%s is on another GPU, from which it must first be copied",
                          source.memory == tvk_memory::other_gpu ? "source" : "target");
    tvk_transpose_task located = *task;
    located.source.data = source.address;
    located.target.data = target.address;

    /* A graph may be replayed while another queue has the panels, so its kernel goes straight to
     * the pinned memory. */
    if (task->direction == TVK_ON_DEVICE || tvk_is_recording(queue))
        return transpose_by_kernel(queue, located);
    TVI_TRY(tvk_need_panels(queue->device));
    panel_pipeline pipeline(queue, located,
                            task->direction == TVK_TO_DEVICE ? source.memory : target.memory);
    const tv_status status = pipeline.run(), joined = pipeline.join();
    return status != TV_OK ? status : joined;
}
