/* What the kernels of maps and of linear combinations share. */
#ifndef SPGPU_GPU_VECTOR_MAP_CUH
#define SPGPU_GPU_VECTOR_MAP_CUH

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/map.h"

constexpr int TVK_MAP_THREADS = 256;

struct tvk_tiles {
    dim3 grid, block;
};

/* Each thread takes `depth` packs of one column. A row of the block takes a tile of one column, so
 * where columns are short, a block takes several. */
inline tvk_tiles tvk_tiles_for(int64_t rows, int64_t columns, int pack_size, int depth)
{
    const int64_t threads_per_column = tvk_divide_up(rows, pack_size * depth);
    int width = pack_size; /* enough threads for the rows after the last whole pack */
    while (width < TVK_MAP_THREADS && width < threads_per_column)
        width *= 2;
    const dim3 block(width, TVK_MAP_THREADS / width);
    return {
        tvk_grid_of_rows(tvk_divide_up(threads_per_column, width), tvk_divide_up(columns, block.y)),
        block};
}

tv_status tvk_gpu_combine(tvk_queue *queue, const tvk_combination_task *task);

#endif
