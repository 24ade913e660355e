/* The sparse product within a kernel. A warp takes a slice at a time, and applies it to WIDTH
 * columns from registers. */
#ifndef SPGPU_GPU_SPARSE_PRODUCT_CUH
#define SPGPU_GPU_SPARSE_PRODUCT_CUH

#include "spgpu/formulas/sparse.h"
#include "spgpu/gpu/sparse/passes.cuh"

namespace tvk_sparse
{

static_assert(TVK_SLICE_LANES == (int)TVK_WARP, "a slice has a lane for each thread of a warp");

/* What the registers allow: the threads of a multiprocessor, which are fewer with a dot's sums or
 * several columns, and the slots whose loads are all in flight before the first is used. */
template <bool MORE_SUMS> constexpr int resident_threads = MORE_SUMS ? 768 : 1024;
template <tvk_product KIND> constexpr bool with_dot = KIND == TVK_PRODUCT_WITH_DOT;
template <tvk_product KIND> constexpr bool of_moduli = KIND == TVK_PRODUCT_OF_MODULI;
template <class T, int WIDTH, tvk_product KIND>
constexpr int depth = (WIDTH == 1 && !of_moduli<KIND> ? 7 + with_dot<KIND> : 4) /
                      (sizeof(T) > 8 ? 2 : 1);

/* The matrix is read once, so it should not push the vectors out of the cache. */
template <class T> __device__ T load_once(const T *value)
{
    return __ldcs(value);
}

__device__ inline tvk_cfloat load_once(const tvk_cfloat *value)
{
    const float2 parts = load_once(reinterpret_cast<const float2 *>(value));
    return {parts.x, parts.y};
}

__device__ inline tvk_cdouble load_once(const tvk_cdouble *value)
{
    const double2 parts = load_once(reinterpret_cast<const double2 *>(value));
    return {parts.x, parts.y};
}

/* The columns that a block works on: those from `first` on that have their bit in `active`. */
struct column_group {
    int64_t first;
    unsigned active;

    __device__ bool has(int j) const
    {
        return (active >> j & 1) != 0;
    }

    /* Which of them is read for number j. To repeat one costs less than to skip its loads. */
    __device__ int read_for(int j) const
    {
        return has(j) ? j : __ffs(active) - 1;
    }
};

__device__ __forceinline__ uint32_t load_offset(const void *offsets, int bytes, int place)
{
    if (bytes == 0)
        return threadIdx.x % TVK_WARP;
    return bytes == 2 ? load_once(static_cast<const uint16_t *>(offsets) + place)
                      : load_once(static_cast<const uint32_t *>(offsets) + place);
}

/* The slot that `holder`, a lane, has fetched for all; that spares registers. */
__device__ inline tvk_slot slot_from(tvk_slot fetched, int holder)
{
    return {__shfl_sync(~0U, fetched.base, holder), __shfl_sync(~0U, fetched.lanes, holder)};
}

/* Adds a slice's slots to this lane's sums, DEPTH at a time. */
template <class T, int WIDTH, int DEPTH, bool GHOSTS, bool MODULI = false>
__device__ __forceinline__ void add_slots(const tvk_sparse_task &task, tvk_slice slice,
                                          int offset_bytes, column_group group, T (&sums)[WIDTH])
{
    /* With several columns, loads that have no condition are faster: an idle lane reads row 0. */
    constexpr bool LOADS_ALL = WIDTH > 1 && !GHOSTS;
    const int lane = threadIdx.x % TVK_WARP;
    const tvk_columns source = slice.kind == TVK_JOINED_ROW ? task.piece_sums : task.x;
    const T *x = tvk_column<T>(source, group.first);
    const T *values = static_cast<const T *>(task.a.values) + slice.first_slot * (int64_t)TVK_WARP;
    const void *offsets = tvk_offsets_of(&task.a, slice);

#pragma unroll 1
    for (int first = 0; first < (int)slice.slots; first += DEPTH) {
        const int count = min((int)slice.slots - first, DEPTH), place = first * TVK_WARP + lane;
        const tvk_slot fetched =
            lane < count ? task.a.slots[slice.first_slot + first + lane] : tvk_slot{};
        uint32_t lane_offsets[DEPTH] = {};
        T entries[DEPTH] = {};
        int32_t columns[DEPTH];
        bool present[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            if (d < count || offset_bytes == 0)
                lane_offsets[d] = load_offset(offsets, offset_bytes, place + d * TVK_WARP);
            if (d < count)
                entries[d] = load_once(values + place + d * TVK_WARP);
        }
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            const tvk_slot slot = slot_from(fetched, d);
            present[d] = tvk_has_entry(slot, lane);
            columns[d] = present[d] || !LOADS_ALL ? tvk_column_at(slot, lane_offsets[d]) : 0;
        }
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) {
            const int read = WIDTH == 1 ? 0 : group.read_for(j);
            T factors[DEPTH] = {};
#pragma unroll
            for (int d = 0; d < DEPTH; ++d) {
                const T *factor = x + read * source.pitch + columns[d];
                if (GHOSTS && (!MODULI || slice.has_ghosts) &&
                    tvk_is_ghost(task.a.owned_columns, columns[d]))
                    factor = tvk_column<T>(task.ghosts, group.first + read) +
                             tvk_ghost_row(&task.a, columns[d]);
                if (present[d] || LOADS_ALL)
                    factors[d] = *factor;
            }
            /* Or the compiler would put some loads behind the first use, to wait a second time. */
            if (WIDTH == 1)
                __syncwarp();
#pragma unroll
            for (int d = 0; d < DEPTH; ++d)
                if (present[d])
                    sums[j] = tvk_add_term(MODULI, entries[d], factors[d], sums[j]);
        }
    }
}

template <class T> __device__ T sum_over_lanes(T sum)
{
#pragma unroll
    for (int half = TVK_WARP / 2; half > 0; half /= 2)
        sum = tvk_add(sum, tvk_from_parts(__shfl_down_sync(~0U, tvk_re(sum), half),
                                          __shfl_down_sync(~0U, tvk_im(sum), half), &sum));
    return sum;
}

template <class T, int WIDTH, tvk_product KIND>
__device__ __forceinline__ void sum_rows(const tvk_sparse_task &task, tvk_slice slice,
                                         column_group group, T (&sums)[WIDTH])
{
    constexpr int DEPTH = depth<T, WIDTH, KIND>;
    if constexpr (of_moduli<KIND>) /* It runs once or twice in a solve, so one form serves. */
        add_slots<T, WIDTH, DEPTH, true, true>(task, slice, slice.offset_bytes, group, sums);
    else if (slice.has_ghosts)
        add_slots<T, WIDTH, (DEPTH + 1) / 2, true>(task, slice, slice.offset_bytes, group, sums);
    else if (slice.offset_bytes == 0)
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 0, group, sums);
    else if (slice.offset_bytes == 2)
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 2, group, sums);
    else
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 4, group, sums);
}

/* Ends a slice whose lanes have their sums. With a dot, add_to_dot(j, x_value, y_value) is called
 * with this lane's row in column j of the group, whose x_value is own_x(j). */
template <class T, int WIDTH, tvk_product KIND, class OwnX, class AddToDot>
__device__ __forceinline__ void store_slice(const tvk_sparse_task &task, tvk_slice slice,
                                            int32_t row, column_group group, T (&sums)[WIDTH],
                                            OwnX own_x, AddToDot add_to_dot)
{
    if (tvk_lanes_share_row(slice)) {
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) {
            sums[j] = sum_over_lanes(sums[j]);
            if (slice.kind == TVK_PIECE && row >= 0 && group.has(j))
                tvk_column<T>(task.piece_sums, group.first + j)[row] = sums[j];
        }
        row = slice.kind == TVK_PIECE ? -1 : row;
    }
    /* All of x's loads go before y's stores, which they could not overtake. */
#pragma unroll
    for (int j = 0; j < WIDTH; ++j)
        if (with_dot<KIND> && row >= 0)
            add_to_dot(j, own_x(j), sums[j]);
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) {
        if (row < 0 || !group.has(j))
            continue;
        const int64_t column = group.first + j;
        T *y = tvk_column<T>(task.y, column) + row;
        if (with_dot<KIND>)
            *y = tvk_add(sums[j], T()); /* -0 becomes 0, as in tvk_store_row */
        else
            tvk_store_row(tvk_coef_at(&task.alpha, column, y), sums[j],
                          tvk_coef_at(&task.beta, column, y), y);
    }
}

/* Walks this warp's slices. Each is fetched a turn ahead, so that its entries need not wait for it.
 */
class slice_walk
{
  public:
    __device__ slice_walk(const tvk_sparse_task &task, bool backward)
        : slices(task.a.slices + task.first_slice),
          mine(task.slices, blockIdx.x * (blockDim.x / TVK_WARP) + threadIdx.x / TVK_WARP,
               gridDim.x * (blockDim.x / TVK_WARP), backward)
    {
        fetch();
    }

    __device__ bool done() const
    {
        return mine.left <= 0;
    }

    __device__ tvk_slice take()
    {
        const tvk_slice slice = next;
        mine.advance(1);
        fetch();
        return slice;
    }

  private:
    __device__ void fetch()
    {
        if (!done())
            next = slices[mine.item];
    }

    const tvk_slice *slices;
    tvk_strides mine;
    tvk_slice next = {};
};

/* This thread's part of the product. The dots of columns that the group lacks are to be ignored. */
template <class T, int WIDTH, tvk_product KIND, class AddToDot>
__device__ __forceinline__ void multiply_slices(const tvk_sparse_task &task, slice_walk walk,
                                                column_group group, AddToDot add_to_dot)
{
    while (!walk.done()) {
        const tvk_slice slice = walk.take();
        const int32_t row = tvk_row_of_lane(&task.a, slice, threadIdx.x % TVK_WARP);
        T sums[WIDTH] = {};
        sum_rows<T, WIDTH, KIND>(task, slice, group, sums);
        const auto own_x = [&](int j) {
            return tvk_column<T>(task.x, group.first + (WIDTH == 1 ? 0 : group.read_for(j)))[row];
        };
        store_slice<T, WIDTH, KIND>(task, slice, row, group, sums, own_x, add_to_dot);
    }
}

} // namespace tvk_sparse

#endif
