/* One kernel for all maps. A block takes a tile of rows; where columns are short, of several. */
#include "spgpu/formulas/map.h"

#include "spgpu/gpu/vector/map.cuh"

namespace
{

/* Packs per thread and operand: all are loaded before the first is used. */
template <bool WIDE> constexpr int DEPTH = WIDE ? 2 : 4;

/* Takes packs first, first + step, ... of a column, as far as they are below `end`. */
template <tvk_map MAP, class Pack, int COUNT, class T>
__device__ void map_packs(tvk_place place, T *const *operands, const T *c, int64_t first, int step,
                          int64_t end)
{
    constexpr tvk_map_form form = tvk_form_of(MAP);
    Pack packs[COUNT][form.operands] = {};
#pragma unroll
    for (int k = 0; k < form.operands; ++k)
        if (tvk_map_reads(form.gates[k], c))
#pragma unroll
            for (int d = 0; d < COUNT; ++d)
                if (first + d * step < end)
                    packs[d][k] = reinterpret_cast<const Pack *>(operands[k])[first + d * step];

#pragma unroll
    for (int d = 0; d < COUNT; ++d) {
#pragma unroll
        for (int e = 0; e < Pack::size; ++e) {
            T v[TVK_MAX_OPERANDS] = {};
#pragma unroll
            for (int k = 0; k < form.operands; ++k)
                v[k] = packs[d][k].element[e];
            place.row = (first + d * step) * Pack::size + e;
            tvk_map_element(MAP, place, c, v);
#pragma unroll
            for (int k = form.inputs; k < form.operands; ++k)
                packs[d][k].element[e] = v[k];
        }
        if (first + d * step < end)
#pragma unroll
            for (int k = form.inputs; k < form.operands; ++k)
                reinterpret_cast<Pack *>(operands[k])[first + d * step] = packs[d][k];
    }
}

template <tvk_map MAP, class T, bool WIDE>
__global__ void __launch_bounds__(TVK_MAP_THREADS)
    map_kernel(const __grid_constant__ tvk_map_task task)
{
    using Pack = tvk_pack<T, WIDE>;
    constexpr tvk_map_form form = tvk_form_of(MAP);
    tvk_await_previous();
    const int64_t column = tvk_grid_row() * blockDim.y + threadIdx.y;
    if (column >= task.columns)
        return;

    T c[TVK_MAX_COEFS] = {};
    T *operands[form.operands];
#pragma unroll
    for (int k = 0; k != form.coefs; ++k)
        c[k] = tvk_coef_at(&task.coefs[k], column, c);
#pragma unroll
    for (int k = 0; k < form.operands; ++k)
        operands[k] = tvk_column<T>(task.operands[k], tvk_operand_column(MAP, &task, k, column));

    const tvk_place place = {&task, 0, column};
    const int64_t packs = (uint64_t)task.rows / Pack::size;
    const int64_t first = (int64_t)blockIdx.x * blockDim.x * DEPTH<WIDE> + threadIdx.x;
    map_packs<MAP, Pack, DEPTH<WIDE>>(place, operands, c, first, blockDim.x, packs);
    if (Pack::size > 1 && packs * Pack::size + first < task.rows)
        map_packs<MAP, tvk_pack<T, false>, 1>(place, operands, c, packs * Pack::size + first, 0,
                                              task.rows);
}

template <tvk_map MAP, class T, bool WIDE>
tv_status launch_tiles(tvk_queue *queue, const tvk_map_task &task)
{
    const tvk_tiles tiles =
        tvk_tiles_for(task.rows, task.columns, tvk_pack<T, WIDE>::size, DEPTH<WIDE>);
    return tvk_launch_early(queue, map_kernel<MAP, T, WIDE>, tiles.grid, tiles.block, task);
}

template <tvk_map MAP> tv_status launch(tvk_queue *queue, const tvk_map_task &task)
{
    const auto for_type = [&](auto zero) {
        using T = decltype(zero);
        bool wide = true;
        const int64_t columns = task.picks[0] || task.picks[1] ? INT64_MAX : task.columns;
        for (int k = 0; k < tvk_form_of(MAP).operands; ++k)
            wide &= tvk_allows_wide<T>(task.operands[k], columns);
        return wide ? launch_tiles<MAP, T, true>(queue, task)
                    : launch_tiles<MAP, T, false>(queue, task);
    };
    if constexpr (tvk_map_takes_int32(MAP))
        return tvk_for_type(task.type, for_type);
    else
        return tvk_for_floating_type(task.type, for_type);
}

tv_status run(tvk_queue *queue, const tvk_map_task *task)
{
#define LAUNCHER(map, ...) launch<map>,
    static constexpr tv_status (*launchers[])(tvk_queue *,
                                              const tvk_map_task &) = {TVK_MAP_LIST(LAUNCHER)};
    TVK_ENTER(queue->device);
    return launchers[task->map](queue, *task);
}

} // namespace

const tvk_map_ops tvk_gpu_map_ops = {run, tvk_gpu_combine};
