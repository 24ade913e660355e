/* What a thread holds of RESULTS reductions: plain partials, or binned ones in the reproducible
 * mode. Kernels are written once, over these members:
 *
 *   add(r, x, y)     takes an element into result r
 *   merge(more)      takes in another thread's sums
 *   merge_warp()     gives lane 0 the warp's; the whole warp calls
 *   finish(r, ...)   the final step of result r
 *   keep(r, ...)     stores its partial instead
 *
 * All zeros is the sum of nothing. A result is RESULT_WORDS consecutive words of 8 bytes, which on
 * the host are the first of PARTIAL_BYTES. */
#ifndef SPGPU_GPU_VECTOR_SUMS_CUH
#define SPGPU_GPU_VECTOR_SUMS_CUH

#include <type_traits>

#include "spgpu/formulas/binned.h"
#include "spgpu/gpu/runtime/gpu.cuh"

template <tvk_reduction REDUCTION, class T, int RESULTS> struct tvk_plain_sums {
    static constexpr int RESULT_WORDS = tvk_partial_words(REDUCTION, tvk_type_code<T>);
    static constexpr int PARTIAL_BYTES = sizeof(tvk_partial);
    double word[RESULTS * RESULT_WORDS];

    __device__ tvk_partial partial(int r) const
    {
        tvk_partial p = {};
#pragma unroll
        for (int w = 0; w < RESULT_WORDS; ++w)
            p.word[w] = word[r * RESULT_WORDS + w];
        return p;
    }

    __device__ void add(int r, T x, T y)
    {
        const tvk_partial p = tvk_accumulate(REDUCTION, partial(r), x, y);
#pragma unroll
        for (int w = 0; w < RESULT_WORDS; ++w)
            word[r * RESULT_WORDS + w] = p.word[w];
    }

    __device__ void merge(const tvk_plain_sums &more)
    {
#pragma unroll
        for (int w = 0; w < RESULTS * RESULT_WORDS; ++w)
            word[w] = tvk_merge_word(REDUCTION, word[w], more.word[w]);
    }

    __device__ void merge_warp()
    {
#pragma unroll
        for (int distance = TVK_WARP / 2; distance > 0; distance /= 2)
#pragma unroll
            for (double &own : word)
                own = tvk_merge_word(REDUCTION, own, __shfl_down_sync(~0U, own, distance));
    }

    __device__ void finish(int r, tv_type type, void *results, int64_t index) const
    {
        tvk_finish(REDUCTION, partial(r), type, results, index);
    }

    __device__ void keep(int r, void *partials, int64_t index) const
    {
        static_cast<tvk_partial *>(partials)[index] = partial(r);
    }
};

/* Integers over a warp: one instruction each from compute capability 8.0 on. Before that they are
 * functions, since so many inlined shuffles would take minutes to compile. */
#if __CUDA_ARCH__ >= 800
#define TVK_OVER_WARP(operation, value) __reduce_##operation##_sync(~0U, value)
#else
#define TVK_OVER_WARP(operation, value) tvk_over_warp<tvk_warp_##operation>(value)
enum tvk_warp_operation { tvk_warp_add, tvk_warp_max, tvk_warp_or };

template <tvk_warp_operation OPERATION> __device__ __noinline__ int tvk_over_warp(int value)
{
    for (int distance = TVK_WARP / 2; distance > 0; distance /= 2) {
        const int other = __shfl_xor_sync(~0U, value, distance);
        value = OPERATION == tvk_warp_add   ? value + other
                : OPERATION == tvk_warp_max ? max(value, other)
                                            : value | other;
    }
    return value;
}
#endif

/* In two halves that cannot overflow, if the total is under 2^51. */
__device__ inline int64_t tvk_warp_total(int64_t value)
{
    constexpr int64_t half = 1 << 20;
    return TVK_OVER_WARP(add, (int)(value >> 20)) * half +
           TVK_OVER_WARP(add, (int)(value & (half - 1)));
}

template <tvk_reduction REDUCTION, class T, int RESULTS> struct tvk_binned_sums {
    static constexpr int PARTS = tvk_binned_parts(REDUCTION, tvk_type_code<T>);
    static constexpr int PARTIAL_BYTES = PARTS * sizeof(tvk_binned);
    static constexpr int RESULT_WORDS = PARTIAL_BYTES / sizeof(double);
    tvk_binned part[RESULTS * PARTS];

    __device__ void add(int r, T x, T y)
    {
        tvk_binned_accumulate(TVK_ADD, REDUCTION, &part[r * PARTS], x, y);
    }

    __device__ void merge(const tvk_binned_sums &more)
    {
#pragma unroll
        for (int p = 0; p < RESULTS * PARTS; ++p)
            tvk_binned_merge(&part[p], more.part[p]);
    }

    __device__ void merge_warp()
    {
#pragma unroll
        for (tvk_binned &sum : part) {
            tvk_binned_raise(&sum, TVK_OVER_WARP(max, sum.top));
            sum.not_finite = TVK_OVER_WARP(or, sum.not_finite);
            tvk_binned_carry(&sum);
#pragma unroll
            for (int k = 0; k < TVK_BINS; ++k) {
                sum.low[k] = tvk_warp_total((int64_t)sum.low[k]);
                sum.high[k] = tvk_warp_total(sum.high[k]);
            }
        }
    }

    __device__ void finish(int r, tv_type type, void *results, int64_t index) const
    {
        tvk_binned_finish(REDUCTION, PARTS, &part[r * PARTS], type, results, index);
    }

    __device__ void keep(int r, void *partials, int64_t index) const
    {
#pragma unroll
        for (int p = 0; p < PARTS; ++p)
            static_cast<tvk_binned *>(partials)[index * PARTS + p] = part[r * PARTS + p];
    }
};

template <bool BINNED, tvk_reduction REDUCTION, class T, int RESULTS = 1>
using tvk_sums = std::conditional_t<BINNED, tvk_binned_sums<REDUCTION, T, RESULTS>,
                                    tvk_plain_sums<REDUCTION, T, RESULTS>>;

/* Sums as plain words, for their way through memory. */
template <class Sums> struct tvk_words {
    static constexpr int COUNT = sizeof(Sums) / sizeof(double);
    double word[COUNT];

    static __device__ tvk_words of(const Sums &sums)
    {
        tvk_words words;
        memcpy(&words, &sums, sizeof words);
        return words;
    }

    __device__ Sums sums() const
    {
        Sums result;
        memcpy(&result, word, sizeof result);
        return result;
    }
};

/* Calls action(T(), binned), with `binned` as a compile-time constant. */
template <class Action> tv_status tvk_for_sums(tv_type type, bool binned, Action action)
{
    return tvk_for_floating_type(type, [&](auto zero) {
        return binned ? action(zero, std::true_type()) : action(zero, std::false_type());
    });
}

#endif
