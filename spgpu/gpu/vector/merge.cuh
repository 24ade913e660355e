/* Merging sums (sums.cuh) across a block and across the blocks of a launch, always in the same
 * order. The whole block calls each of these. */
#ifndef SPGPU_GPU_VECTOR_MERGE_CUH
#define SPGPU_GPU_VECTOR_MERGE_CUH

#include "spgpu/gpu/vector/sums.cuh"

/* Room for `count` sums holds the first word of each, then the second of each, and so on. */
template <class Sums>
__device__ void tvk_store_sums(double *room, unsigned count, unsigned place, const Sums &sums)
{
    const auto words = tvk_words<Sums>::of(sums);
#pragma unroll
    for (int w = 0; w < words.COUNT; ++w)
        room[w * count + place] = words.word[w];
}

/* Thread 0 gets the total of the first `threads`. A barrier must come between two calls. */
template <class Sums> __device__ Sums tvk_merge_block(Sums sums, unsigned threads = blockDim.x)
{
    const unsigned warps = (threads + TVK_WARP - 1) / TVK_WARP;
    tvk_words<Sums> words = {};
    __shared__ double warp_totals[words.COUNT * TVK_WARP];
    if (threadIdx.x / TVK_WARP < warps) {
        sums.merge_warp();
        if (threadIdx.x % TVK_WARP == 0)
            tvk_store_sums(warp_totals, TVK_WARP, threadIdx.x / TVK_WARP, sums);
    }
    __syncthreads();
    if (threadIdx.x >= TVK_WARP)
        return sums;
    if (threadIdx.x < warps)
#pragma unroll
        for (int w = 0; w < words.COUNT; ++w)
            words.word[w] = warp_totals[w * TVK_WARP + threadIdx.x];
    sums = words.sums();
    sums.merge_warp();
    return sums;
}

/* What another block has stored, read past this one's cache; past the last, the sum of nothing. */
template <class Sums>
__device__ Sums tvk_load_sums(const double *room, unsigned count, unsigned place)
{
    tvk_words<Sums> words = {};
    if (place < count)
#pragma unroll
        for (int w = 0; w < words.COUNT; ++w)
            words.word[w] = __ldcg(&room[w * count + place]);
    return words.sums();
}

/* True in the last of `blocks` blocks to get here, which can then read what thread 0 of the others
 * stored before. The counter wraps to zero for the next launch. */
__device__ inline bool tvk_is_last_block(unsigned *counter, unsigned blocks)
{
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(counter, blocks - 1) == blocks - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

/* Merges every thread's sums over a row of the grid, which has the number `row` and its own part of
 * the queue's scratch memory and counters. True in the one thread that then has the total. */
template <class Sums>
__device__ bool tvk_merge_grid(Sums &sums, int64_t row, double *scratch, unsigned *counters)
{
    double *room = scratch + row * gridDim.x * tvk_words<Sums>::COUNT;
    sums = tvk_merge_block(sums);
    if (gridDim.x > 1) {
        if (threadIdx.x == 0)
            tvk_store_sums(room, gridDim.x, blockIdx.x, sums);
        if (!tvk_is_last_block(counters + row, gridDim.x))
            return false;
        sums = tvk_load_sums<Sums>(room, gridDim.x, threadIdx.x);
#pragma unroll 1
        for (unsigned block = threadIdx.x + blockDim.x; block < gridDim.x; block += blockDim.x)
            sums.merge(tvk_load_sums<Sums>(room, gridDim.x, block));
        sums = tvk_merge_block(sums, min(gridDim.x, blockDim.x));
    }
    return threadIdx.x == 0;
}

#endif
