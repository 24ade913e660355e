/* The product of a matrix in panels, for one column. A block takes a panel at a time with its sums
 * in shared memory, and has a thread for each lane of a wave. */
#ifndef SPGPU_GPU_SPARSE_PANELS_CUH
#define SPGPU_GPU_SPARSE_PANELS_CUH

#include "spgpu/gpu/sparse/product.cuh"

namespace tvk_sparse
{

/* The barriers keep all warps in step, so none hides another's wait for memory. Instead, each batch
 * of waves takes three steps, a turn apart: its places are fetched, its terms gathered and added.
 */
template <class T, bool MODULI> class wave_pipeline
{
  public:
    __device__ wave_pipeline(const tvk_sparse_task &task, tvk_panel panel, int64_t column)
        : task(task), waves(panel.waves), x(tvk_column<T>(task.x, column)),
          ghosts(tvk_column<T>(task.ghosts, column)),
          first_slot(panel.first_slot + threadIdx.x / TVK_WARP),
          first_place(panel.first_slot * (int64_t)TVK_WARP + threadIdx.x)
    {
    }

    __device__ __forceinline__ void add_to(T *sums) const
    {
        places even_places = fetch(0), odd_places = fetch(BATCH);
        terms even = gather(0, even_places);
        for (int wave = 0; wave < waves; wave += 2 * BATCH) {
            even_places = fetch(wave + 2 * BATCH);
            const terms odd = gather(wave + BATCH, odd_places);
            add(even, sums);
            odd_places = fetch(wave + 3 * BATCH);
            even = gather(wave + 2 * BATCH, even_places);
            add(odd, sums);
        }
    }

  private:
    static constexpr int BATCH = sizeof(T) > 8 ? 3 : 6;

    struct places {
        tvk_slot slots; /* lane d has that of wave d */
        uint32_t offsets[BATCH];
    };

    struct terms {
        T entries[BATCH], factors[BATCH];
        int sum[BATCH]; /* -1 for none */
    };

    __device__ __forceinline__ places fetch(int wave) const
    {
        const int lane = threadIdx.x % TVK_WARP, count = min(waves - wave, BATCH);
        const uint32_t *offsets =
            static_cast<const uint32_t *>(task.a.offsets) + first_place + wave * TVK_WAVE_LANES;
        places p = {};
        if (lane < count)
            p.slots = task.a.slots[first_slot + (wave + lane) * TVK_WAVE_SLOTS];
#pragma unroll
        for (int d = 0; d < BATCH; ++d)
            if (d < count)
                p.offsets[d] = load_once(offsets + d * TVK_WAVE_LANES);
        return p;
    }

    __device__ __forceinline__ terms gather(int wave, const places &p) const
    {
        const T *values =
            static_cast<const T *>(task.a.values) + first_place + wave * TVK_WAVE_LANES;
        terms t = {};
#pragma unroll
        for (int d = 0; d < BATCH; ++d) {
            const tvk_slot slot = slot_from(p.slots, d);
            const bool present = tvk_has_entry(slot, threadIdx.x % TVK_WARP);
            const int32_t column = tvk_column_in_panel(slot, p.offsets[d]);
            const int32_t ghost_row = tvk_ghost_row(&task.a, column);
            const bool ghost = tvk_is_ghost(task.a.owned_columns, column);
            const T *factor = (ghost ? ghosts : x) + (ghost ? ghost_row : column);
            t.sum[d] = present ? tvk_sum_in_panel(p.offsets[d]) : -1;
            if (present) {
                t.entries[d] = load_once(values + d * TVK_WAVE_LANES);
                t.factors[d] = *factor;
            }
        }
        return t;
    }

    static __device__ __forceinline__ void add(const terms &t, T *sums)
    {
#pragma unroll
        for (int d = 0; d < BATCH; ++d) {
            if (t.sum[d] >= 0)
                sums[t.sum[d]] = tvk_add_term(MODULI, t.entries[d], t.factors[d], sums[t.sum[d]]);
            __syncthreads();
        }
    }

    const tvk_sparse_task &task;
    const int waves;
    const T *const x, *const ghosts;
    const int32_t first_slot;
    const int64_t first_place;
};

/* Each warp ends several slices at a time, since their rows lie behind a chain of loads. */
template <class T, tvk_product KIND, class AddToDot>
__device__ __forceinline__ void store_panel(const tvk_sparse_task &task, tvk_panel panel,
                                            column_group group, const T *sums, AddToDot add_to_dot)
{
    constexpr int BATCH = sizeof(T) > 8 ? 4 : 8;
    const int lane = threadIdx.x % TVK_WARP;
    for (int first = threadIdx.x / TVK_WARP * BATCH; first < panel.slices;
         first += TVK_WAVE_SLOTS * BATCH) {
        tvk_slice slices[BATCH];
        int32_t rows[BATCH];
        T xs[BATCH] = {};
#pragma unroll
        for (int d = 0; d < BATCH; ++d)
            slices[d] = task.a.slices[panel.first_slice + min(first + d, panel.slices - 1)];
#pragma unroll
        for (int d = 0; d < BATCH; ++d)
            rows[d] = tvk_row_of_lane(&task.a, slices[d], lane);
#pragma unroll
        for (int d = 0; d < BATCH; ++d)
            if (with_dot<KIND> && rows[d] >= 0 && slices[d].kind != TVK_PIECE)
                xs[d] = tvk_column<T>(task.x, group.first)[rows[d]];
#pragma unroll
        for (int d = 0; d < BATCH; ++d) {
            if (first + d >= panel.slices)
                break;
            T sum[1] = {sums[(first + d) * TVK_WARP + lane]};
            const auto own_x = [&](int) { return xs[d]; };
            store_slice<T, 1, KIND>(task, slices[d], rows[d], group, sum, own_x, add_to_dot);
        }
    }
}

/* This thread's part of the product, as in multiply_slices. The whole block calls. */
template <class T, tvk_product KIND, class AddToDot>
__device__ __forceinline__ void multiply_panels(const tvk_sparse_task &task, column_group group,
                                                AddToDot add_to_dot)
{
    extern __shared__ double2 room_for_sums[];
    T *sums = reinterpret_cast<T *>(room_for_sums);
    for (int64_t k = blockIdx.x; k < task.panels; k += gridDim.x) {
        const tvk_panel panel = task.a.panels[k];
        for (int sum = threadIdx.x; sum < panel.slices * TVK_WARP; sum += TVK_WAVE_LANES)
            sums[sum] = T();
        __syncthreads();
        wave_pipeline<T, of_moduli<KIND>>(task, panel, group.first).add_to(sums);
        store_panel<T, KIND>(task, panel, group, sums, add_to_dot);
        __syncthreads();
    }
}

} // namespace tvk_sparse

#endif
