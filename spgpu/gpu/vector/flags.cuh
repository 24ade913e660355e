/* The sums (sums.cuh) of a test, whose terms are flags: 1 or 0. Blocks merge them in one counter
 * instead of scratch memory, so a column can have any number of blocks. */
#ifndef SPGPU_GPU_VECTOR_FLAGS_CUH
#define SPGPU_GPU_VECTOR_FLAGS_CUH

#include "spgpu/gpu/vector/sums.cuh"

struct tvk_flags : tvk_plain_sums<TVK_AMAX, double, 1> {
    template <class T> __device__ void add(int, T flag, T)
    {
        word[0] = tvk_re(flag) != 0 ? 1.0 : word[0];
    }
};

/* As in merge.cuh. The counter's top bit is the flag, and the rest counts the blocks that are done.
 * Operations on one word keep their order, so the last block sees every flag without a fence. */
__device__ inline bool tvk_merge_grid(tvk_flags &flags, int64_t row, double *, unsigned *counters)
{
    constexpr unsigned RAISED = 1U << 31;
    const bool is_raised = __syncthreads_or(flags.word[0] != 0);
    flags.word[0] = is_raised;
    if (threadIdx.x != 0 || gridDim.x == 1)
        return threadIdx.x == 0;
    if (is_raised)
        atomicOr(&counters[row], RAISED);
    const unsigned before = atomicAdd(&counters[row], 1);
    if ((before & ~RAISED) != gridDim.x - 1)
        return false;
    counters[row] = 0;
    flags.word[0] = (before & RAISED) != 0;
    return true;
}

#endif
