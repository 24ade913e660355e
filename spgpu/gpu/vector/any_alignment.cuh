/* Loads and stores of packs for kernels that learn their operands' alignment as they run. Such a
 * kernel has one instance in place of two, and the same bits at any alignment.
 *
 * Loads and stores take COUNT packs, blockDim.x apart, as far as they are below `end`. They use
 * 16-byte accesses if `wide`, and otherwise move the elements one by one. */
#ifndef SPGPU_GPU_VECTOR_ANY_ALIGNMENT_CUH
#define SPGPU_GPU_VECTOR_ANY_ALIGNMENT_CUH

#include <type_traits>

#include "spgpu/gpu/runtime/gpu.cuh"

/* Calls loads(wide) with a constant. All of a thread's loads belong in one such call: were the two
 * kinds to alternate, each would wait for the other kind's registers. */
template <class Loads> __device__ void tvk_with_alignment(bool wide, Loads loads)
{
    if (wide)
        loads(std::true_type());
    else
        loads(std::false_type());
}

/* Packs beyond `end` are zeros. */
template <class Pack, int COUNT, class T, class Wide>
__device__ void tvk_load_any(Pack (&packs)[COUNT], const T *column, int64_t first, int64_t end,
                             Wide wide)
{
#pragma unroll
    for (int d = 0; d < COUNT; ++d) {
        const int64_t pack = first + d * (int)blockDim.x;
        packs[d] = {};
        if (pack < end && wide.value)
            packs[d] = reinterpret_cast<const Pack *>(column)[pack];
        if (pack < end && !wide.value)
#pragma unroll
            for (int e = 0; e < Pack::size; ++e)
                packs[d].element[e] = column[pack * Pack::size + e];
    }
}

template <class Pack, int COUNT, class T>
__device__ void tvk_store_any(const Pack (&packs)[COUNT], T *column, int64_t first, int64_t end,
                              bool wide)
{
#pragma unroll
    for (int d = 0; d < COUNT; ++d) {
        const int64_t pack = first + d * (int)blockDim.x;
        if (pack < end && wide)
            reinterpret_cast<Pack *>(column)[pack] = packs[d];
        if (pack < end && !wide)
#pragma unroll
            for (int e = 0; e < Pack::size; ++e)
                column[pack * Pack::size + e] = packs[d].element[e];
    }
}

#endif
