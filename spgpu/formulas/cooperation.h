/* For formulas that all threads of one block run together on the GPU, and one thread on the host.
 * The turns of a loop must not depend on each other, and so both back ends give the same bits. */
#ifndef SPGPU_FORMULAS_COOPERATION_H
#define SPGPU_FORMULAS_COOPERATION_H

#include "spgpu/formulas/element.h"

/* So many threads share a column in TVK_EACH_ENTRY. A block has a multiple of that. */
enum { TVK_COLUMN_THREADS = 16 };

/* Loops over some items, and over the entries of an n x n matrix. */
// NOLINTBEGIN(bugprone-macro-parentheses): they declare i and j
#ifdef __CUDA_ARCH__
#define TVK_EACH_IN_BLOCK(i, count) for (int64_t i = threadIdx.x; i < (count); i += blockDim.x)
#define TVK_EACH_ENTRY(i, j, n)                                                                    \
    for (int j = threadIdx.x / TVK_COLUMN_THREADS; j < (n); j += blockDim.x / TVK_COLUMN_THREADS)  \
        for (int i = threadIdx.x % TVK_COLUMN_THREADS; i < (n); i += TVK_COLUMN_THREADS)
#define TVK_LOAD_AHEAD _Pragma("unroll 8")
#else
#define TVK_EACH_IN_BLOCK(i, count) for (int64_t i = 0; i < (count); ++i)
#define TVK_EACH_ENTRY(i, j, n)                                                                    \
    for (int j = 0; j < (n); ++j)                                                                  \
        for (int i = 0; i < (n); ++i)
#define TVK_LOAD_AHEAD
#endif
// NOLINTEND(bugprone-macro-parentheses)

TVK_FORMULA void tvk_step_barrier(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* A barrier, which also tells whether something holds in any thread. */
TVK_FORMULA bool tvk_any_in_block(bool holds)
{
#ifdef __CUDA_ARCH__
    return __syncthreads_or(holds) != 0;
#else
    return holds;
#endif
}

#endif
