/* The sparse product within a kernel. A warp takes a slice at a time, and applies it to WIDTH
 * columns from registers. */
#ifndef SPGPU_GPU_SPARSE_CUH
#define SPGPU_GPU_SPARSE_CUH

#include "spgpu/formulas/sparse.h"
#include "spgpu/gpu/passes.cuh"

namespace tvk_sparse
{

static_assert(TVK_SLICE_LANES == (int)TVK_WARP, "a slice has a lane for each thread of a warp");

/* What the registers allow, which are more with CG's sums: the threads of a multiprocessor, and the
 * slots whose loads are all in flight before the first is used. */
template <bool CG> constexpr int resident_threads = CG ? 768 : 1024;
template <class T, int WIDTH, bool CG>
constexpr int depth = ((WIDTH == 1 ? 7 : 2) + CG) / (sizeof(T) > 8 ? 2 : 1);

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
};

__device__ __forceinline__ uint32_t load_offset(const void *offsets, int bytes, int place)
{
    if (bytes == 0)
        return threadIdx.x % TVK_WARP;
    return bytes == 2 ? load_once(static_cast<const uint16_t *>(offsets) + place)
                      : load_once(static_cast<const uint32_t *>(offsets) + place);
}

/* Adds a slice's slots to this lane's sums, DEPTH at a time. */
template <class T, int WIDTH, int DEPTH, bool GHOSTS>
__device__ __forceinline__ void add_slots(const tvk_sparse_task &task, tvk_slice slice,
                                          int offset_bytes, column_group group, T (&sums)[WIDTH])
{
    const int lane = threadIdx.x % TVK_WARP;
    const tvk_columns source = slice.kind == TVK_JOINED_ROW ? task.piece_sums : task.x;
    const T *x = tvk_column<T>(source, group.first);
    const T *values = static_cast<const T *>(task.a.values) + slice.first_slot * (int64_t)TVK_WARP;
    const void *offsets = tvk_offsets_of(&task.a, slice);

#pragma unroll 1
    for (int first = 0; first < (int)slice.slots; first += DEPTH) {
        const int count = min((int)slice.slots - first, DEPTH), place = first * TVK_WARP + lane;
        /* Lane d fetches slot d for all, which spares registers. */
        const tvk_slot fetched =
            lane < count ? task.a.slots[slice.first_slot + first + lane] : tvk_slot{};
        uint32_t lane_offsets[DEPTH] = {};
        T entries[DEPTH] = {}, factors[DEPTH][WIDTH] = {};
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
            const tvk_slot slot = {__shfl_sync(~0U, fetched.base, d),
                                   __shfl_sync(~0U, fetched.lanes, d)};
            const int32_t column = tvk_column_at(slot, lane_offsets[d]);
            const bool ghost = GHOSTS && tvk_is_ghost(task.a.owned_columns, column);
            const T *factor =
                ghost ? tvk_column<T>(task.ghosts, group.first) + tvk_ghost_row(&task.a, column)
                      : x + column;
            present[d] = tvk_has_entry(slot, lane);
#pragma unroll
            for (int j = 0; j < WIDTH; ++j)
                if (present[d] && (WIDTH == 1 || group.has(j)))
                    factors[d][j] = factor[j * (ghost ? task.ghosts.pitch : source.pitch)];
        }
#pragma unroll
        for (int d = 0; d < DEPTH; ++d)
#pragma unroll
            for (int j = 0; j < WIDTH; ++j)
                if (present[d])
                    sums[j] = tvk_mul_add(entries[d], factors[d][j], sums[j]);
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

template <class T, int WIDTH, int DEPTH>
__device__ __forceinline__ void sum_rows(const tvk_sparse_task &task, tvk_slice slice,
                                         column_group group, T (&sums)[WIDTH])
{
    if (slice.has_ghosts)
        add_slots<T, WIDTH, (DEPTH + 1) / 2, true>(task, slice, slice.offset_bytes, group, sums);
    else if (slice.offset_bytes == 0)
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 0, group, sums);
    else if (slice.offset_bytes == 2)
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 2, group, sums);
    else
        add_slots<T, WIDTH, DEPTH, false>(task, slice, 4, group, sums);
    if (tvk_lanes_share_row(slice))
#pragma unroll
        for (int j = 0; j < WIDTH; ++j)
            sums[j] = sum_over_lanes(sums[j]);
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

/* This thread's part of the product. For CG, add_to_dot(j, x_value, y_value) is called for each of
 * its rows in column j of the group. */
template <class T, int WIDTH, bool CG, class AddToDot>
__device__ __forceinline__ void multiply_slices(const tvk_sparse_task &task, slice_walk walk,
                                                column_group group, AddToDot add_to_dot)
{
    while (!walk.done()) {
        const tvk_slice slice = walk.take();
        const int32_t row = tvk_row_of_lane(&task.a, slice, threadIdx.x % TVK_WARP);
        T sums[WIDTH] = {};
        sum_rows<T, WIDTH, depth<T, WIDTH, CG>>(task, slice, group, sums);
        /* All of x's loads go before y's stores, which they could not overtake. */
#pragma unroll
        for (int j = 0; j < WIDTH; ++j)
            if (CG && row >= 0 && group.has(j))
                add_to_dot(j, tvk_column<T>(task.x, group.first + j)[row], sums[j]);
#pragma unroll
        for (int j = 0; j < WIDTH; ++j) {
            if (row < 0 || !group.has(j))
                continue;
            const int64_t column = group.first + j;
            T *y = tvk_column<T>(task.y, column) + row;
            if (CG)
                *y = sums[j];
            else
                tvk_store_row(tvk_coef_at(&task.alpha, column, y), sums[j],
                              tvk_coef_at(&task.beta, column, y), y);
        }
    }
}

/* The same with plain sums, which are added to `dots`. */
template <class T, int WIDTH, bool CG>
__device__ __forceinline__ void multiply_slices(const tvk_sparse_task &task, slice_walk walk,
                                                column_group group, double (&dots)[WIDTH])
{
    multiply_slices<T, WIDTH, CG>(
        task, walk, group, [&](int j, T x, T y) { dots[j] = tvk_add_real_dot(dots[j], x, y); });
}

} // namespace tvk_sparse

#endif
