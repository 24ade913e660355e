/* What the product shares with other kernels that end in dots. Their blocks stride over the rows,
 * which fixes the order of the sums; the grid's other two dimensions number the columns. */
#ifndef SPGPU_GPU_SPARSE_PASSES_CUH
#define SPGPU_GPU_SPARSE_PASSES_CUH

#include "spgpu/gpu/vector/merge.cuh"

/* `columns` may stand for groups of them, each with work for `blocks` blocks. They share one wave
 * of blocks; or, `in_turn`, each gets all that the scratch memory has room for. */
inline dim3 tvk_pass_grid(const tvk_queue *queue, int blocks_per_multiprocessor, int64_t blocks,
                          int64_t columns, bool in_turn = false)
{
    const int64_t wave = queue->device->multiprocessors * blocks_per_multiprocessor;
    const int64_t room = columns <= TVK_COUNTERS ? TVK_SCRATCH_BYTES / sizeof(tvk_partial) : 0;
    const int64_t share = (in_turn ? room : wave) / columns;
    return tvk_grid_of_rows(tvk_min(blocks, tvk_max(share, 1)), columns);
}

/* A worker's items out of `count`: `worker`, and every `workers`th after it. Backward it has the
 * same ones, so it finds them in the part of the cache that is near it. */
struct tvk_strides {
    int32_t item, step, left;

    __device__ tvk_strides(uint32_t count, uint32_t worker, uint32_t workers, bool backward)
    {
        left = (count + workers - 1 - worker) / workers;
        item = backward ? worker + (left - 1) * workers : worker;
        step = backward ? -workers : workers;
    }

    __device__ void advance(int items)
    {
        item += items * step;
        left -= items;
    }
};

/* COUNT real dots of vectors of T. */
template <bool BINNED, class T, int COUNT>
using tvk_real_dots = tvk_sums<BINNED, TVK_DOT, decltype(tvk_re(T())), COUNT>;

template <class Sums, class T> __device__ void tvk_add_real_dot(Sums &sums, int result, T x, T y)
{
    sums.add(result, tvk_re(x), tvk_re(y));
    if (sizeof x > sizeof tvk_re(x))
        sums.add(result, tvk_im(x), tvk_im(y));
}

#endif
