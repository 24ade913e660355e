/* The product of two sparse matrices. A group of lanes has a row, and a hash table in shared
 * memory. It takes the left row's entries in turn, and spreads its lanes over the right row, whose
 * columns are distinct. So only the keys need atomic operations, and every sum has the host's
 * order. */
#include "spgpu/formulas/multigrid/rows.h"
#include "spgpu/gpu/multigrid/ops.cuh"

namespace
{

/* The right rows whose loads are all in flight before the first is added. */
constexpr int BATCH = 4;

constexpr int32_t EMPTY = -1;

/* The tables of a block have this many places in all. */
constexpr int BLOCK_PLACES = 2048;

template <class T, int LANES, int PLACES> struct row_table {
    static constexpr int MOST = PLACES / 4 * 3;

    T sums[PLACES];
    int32_t keys[PLACES];
    int32_t padding[LANES]; /* puts the tables of a warp in different banks */

    __device__ __forceinline__ void clear(int lane)
    {
#pragma unroll 8
        for (int place = lane; place < PLACES; place += LANES) {
            keys[place] = EMPTY;
            sums[place] = T();
        }
    }

    /* A lane that has found the table full adds no more. */
    __device__ void add(int32_t column, T factor, T value, bool *has_room)
    {
        if (column < 0 || !*has_room)
            return;
        unsigned place = __umulhi((unsigned)column * 0x9e3779b1U, PLACES);
        int32_t key = *(volatile int32_t *)&keys[place];
#pragma unroll 1
        for (int tries = 0; key != column; ++tries) {
            key = atomicCAS(&keys[place], EMPTY, column);
            if (key == EMPTY)
                break;
            *has_room = tries < PLACES;
            if (!*has_room)
                return;
            place = (place + (key != column)) % PLACES;
        }
        sums[place] = tvk_mul_add(factor, value, sums[place]);
    }

    /* Moves the entries to the front, and gives their number. */
    __device__ __forceinline__ int compact(int lane)
    {
        const unsigned first_lane = threadIdx.x % TVK_WARP - lane;
        int count = 0;
#pragma unroll 4
        for (int place = lane; place < PLACES; place += LANES) {
            const int32_t key = keys[place];
            const T sum = sums[place];
            const unsigned taken =
                __ballot_sync(~0U, key != EMPTY) >> first_lane & ~0U >> (TVK_WARP - LANES);
            const int rank = count + __popc(taken & ((1U << lane) - 1));
            __syncwarp();
            if (key != EMPTY) {
                keys[rank] = key;
                sums[rank] = sum;
            }
            count += __popc(taken);
        }
        return count;
    }

    __device__ int rank_of(int32_t column, int count) const
    {
        int rank = 0;
#pragma unroll 8
        for (int k = 0; k < count; ++k)
            rank += keys[k] < column;
        return rank;
    }
};

template <int LANES> __device__ double from_lane(double value, int lane)
{
    return __shfl_sync(~0U, value, lane, LANES);
}

template <int LANES> __device__ tvk_cdouble from_lane(tvk_cdouble value, int lane)
{
    return {from_lane<LANES>(value.re, lane), from_lane<LANES>(value.im, lane)};
}

/* An entry of the left row, and the right row that it multiplies. */
template <class T> struct term {
    T factor;
    int64_t start;
    int length;
};

/* Adds what a right row has beyond one entry for each lane. Only the largest tables expect much. */
template <class T, int LANES, int PLACES>
__device__ inline void add_rest(const int32_t *columns, const T *values, int length, T factor,
                                row_table<T, LANES, PLACES> &table, bool *has_room)
{
    constexpr int DEPTH = PLACES > 256 ? BATCH : 1;
#pragma unroll 1
    for (int m = threadIdx.x % LANES + LANES; m < length; m += DEPTH * LANES) {
        int32_t own_columns[DEPTH];
        T own_values[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            own_columns[d] = m + d * LANES < length ? columns[m + d * LANES] : EMPTY;
            own_values[d] = m + d * LANES < length ? values[m + d * LANES] : T();
        }
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
            table.add(own_columns[d], factor, own_values[d], has_room);
    }
}

/* The groups of a warp keep in step, since they would otherwise take turns. */
template <class T, int LANES, int PLACES>
__device__ __forceinline__ void sum_row(const tvk_matrix_product_task &task, int64_t start,
                                        int length, row_table<T, LANES, PLACES> &table)
{
    bool has_room = true;
    const int lane = threadIdx.x % LANES;
    const int32_t *columns = task.right.columns;
    const T *values = static_cast<const T *>(task.right.values);
    for (int first = 0; __any_sync(~0U, first < length); first += LANES) {
        term<T> own = {};
        if (first + lane < length) {
            const int64_t right_row = task.left.columns[start + first + lane] + task.right_shift;
            own.factor = static_cast<const T *>(task.left.values)[start + first + lane];
            own.start = tvk_row_start(&task.right, right_row);
            own.length = (int)(tvk_row_end(&task.right, right_row) - own.start);
        }
        for (int next = 0; next < LANES && __any_sync(~0U, first + next < length); next += BATCH) {
            term<T> terms[BATCH];
            int32_t first_columns[BATCH];
            T first_values[BATCH];
#pragma unroll
            for (int d = 0; d < BATCH; ++d) {
                terms[d].start = __shfl_sync(~0U, own.start, next + d, LANES);
                terms[d].length = __shfl_sync(~0U, own.length, next + d, LANES);
                first_columns[d] = lane < terms[d].length ? columns[terms[d].start + lane] : EMPTY;
                first_values[d] = lane < terms[d].length ? values[terms[d].start + lane] : T();
            }
#pragma unroll
            for (int d = 0; d < BATCH; ++d) {
                const T factor = from_lane<LANES>(own.factor, next + d);
                table.add(first_columns[d], factor, first_values[d], &has_room);
                if (terms[d].length > LANES)
                    add_rest(columns + terms[d].start, values + terms[d].start, terms[d].length,
                             factor, table, &has_room);
                __syncwarp();
            }
        }
    }
}

/* The first warp takes places for all the block's rows, with one atomic addition. lengths[g] is -1
 * for a row that is too long, and 0 for one that the block does not do. */
template <int ROWS>
__device__ void take_places(const tvk_matrix_product_task &task, const int *lengths,
                            int64_t *starts)
{
    constexpr int EACH = (ROWS + TVK_WARP - 1) / TVK_WARP;
    int own = 0, longest = 0, too_long = 0;
    for (int g = threadIdx.x * EACH; g < min(ROWS, (int)(threadIdx.x + 1) * EACH); ++g) {
        own += max(lengths[g], 0);
        longest = max(longest, lengths[g]);
        too_long += lengths[g] < 0;
    }
    int through = own;
    for (int distance = 1; distance < TVK_WARP; distance *= 2) {
        const int before = __shfl_up_sync(~0U, through, distance);
        through += (int)threadIdx.x >= distance ? before : 0;
        longest = max(longest, __shfl_xor_sync(~0U, longest, distance));
        too_long += __shfl_xor_sync(~0U, too_long, distance);
    }
    int64_t base = 0;
    if (threadIdx.x == TVK_WARP - 1) {
        base = (int64_t)atomicAdd((unsigned long long *)&task.counters->entries,
                                  (unsigned long long)through);
        if (too_long > 0)
            tvk_count(&task.counters->too_long, too_long);
        atomicMax((long long *)&task.counters->longest, (long long)longest);
    }
    base = __shfl_sync(~0U, base, TVK_WARP - 1) + through - own;
    for (int g = threadIdx.x * EACH; g < min(ROWS, (int)(threadIdx.x + 1) * EACH); ++g) {
        starts[g] = base;
        base += max(lengths[g], 0);
    }
}

template <class T, int LANES, int PLACES>
__global__ void __launch_bounds__(BLOCK_PLACES / PLACES * LANES)
    product_kernel(const __grid_constant__ tvk_matrix_product_task task)
{
    constexpr int ROWS = BLOCK_PLACES / PLACES;
    static_assert(LANES % BATCH == 0, "a batch is among one group's terms");
    __shared__ row_table<T, LANES, PLACES> tables[ROWS];
    __shared__ int lengths[ROWS];
    __shared__ int64_t starts[ROWS];
    const int group = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    const int64_t row = (int64_t)blockIdx.x * ROWS + group;
    const bool has_row =
        row < task.left.count && (!task.only_too_long || task.product.ends[row] < 0);
    if (task.only_too_long && !__syncthreads_or(has_row))
        return;

    row_table<T, LANES, PLACES> &table = tables[group];
    const int64_t left_start = has_row ? tvk_row_start(&task.left, row) : 0;
    const int left_length = has_row ? (int)(tvk_row_end(&task.left, row) - left_start) : 0;
    table.clear(lane);
    __syncwarp();
    sum_row<T, LANES, PLACES>(task, left_start, left_length, table);
    const int count = table.compact(lane), length = count > table.MOST ? -1 : count;
    if (lane == 0)
        lengths[group] = length;
    __syncthreads();
    if (threadIdx.x < TVK_WARP)
        take_places<ROWS>(task, lengths, starts);
    __syncthreads();

    const int64_t start = starts[group];
    if (has_row && lane == 0) {
        task.product.starts[row] = start;
        task.product.ends[row] = length < 0 ? -1 : start + length;
    }
    for (int k = lane; k < length && start + length <= task.capacity; k += LANES) {
        const int32_t column = table.keys[k];
        const int64_t place = start + (task.sorted ? table.rank_of(column, length) : k);
        task.product.columns[place] = column;
        static_cast<T *>(task.product.values)[place] = table.sums[k];
    }
}

template <class T, int LANES, int PLACES>
tv_status launch(tvk_queue *queue, const tvk_matrix_product_task &task)
{
    constexpr int ROWS = BLOCK_PLACES / PLACES;
    return tvk_launch(queue, product_kernel<T, LANES, PLACES>,
                      dim3(tvk_divide_up(task.left.count, ROWS)), ROWS * LANES, task);
}

template <class T> tv_status launch_table(tvk_queue *queue, const tvk_matrix_product_task &task)
{
    static_assert(row_table<T, 32, BLOCK_PLACES>::MOST == TVK_MOST_PRODUCT_ENTRIES,
                  "as on the host");
    tv_status (*const by_table[TVK_PRODUCT_TABLES])(tvk_queue *,
                                                    const tvk_matrix_product_task &) = {
        launch<T, 4, 32>,   launch<T, 8, 64>,   launch<T, 16, 128>,
        launch<T, 32, 256>, launch<T, 32, 512>, launch<T, 32, BLOCK_PLACES>};
    return by_table[task.table](queue, task);
}

} // namespace

tv_status tvk_gpu_multiply_matrices(tvk_queue *queue, const tvk_matrix_product_task *task)
{
    TVK_ENTER(queue->device);
    return task->type == TV_CDOUBLE ? launch_table<tvk_cdouble>(queue, *task)
                                    : launch_table<double>(queue, *task);
}
