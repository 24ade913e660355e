/* Taking a batch of packs into a thread's sums. Consumer GPUs can afford about one double-precision
 * instruction for three bytes of memory traffic, and that includes comparisons. So amax and nrm2
 * compare bits as integers where they can. The sums are those of the formulas, to the bit. */
#ifndef SPGPU_GPU_VECTOR_BATCHES_CUH
#define SPGPU_GPU_VECTOR_BATCHES_CUH

#include "spgpu/gpu/vector/sums.cuh"

/* The larger magnitude, or NaN if either is. As integers, NaN's bits are above those of Inf. */
__device__ inline float tvk_larger_magnitude(float a, float b)
{
    return __int_as_float(max(__float_as_int(a) & INT32_MAX, __float_as_int(b) & INT32_MAX));
}

__device__ inline double tvk_larger_magnitude(double a, double b)
{
    const long long magnitude = INT64_MAX;
    return __longlong_as_double(
        max(__double_as_longlong(a) & magnitude, __double_as_longlong(b) & magnitude));
}

/* Whether a number is zero, or from TVK_TINY up to TVK_HUGE, so that its square needs no scaling.
 */
__device__ inline bool tvk_is_ordinary(double x)
{
    const unsigned high = __double2hiint(x) & INT32_MAX, low = __double2loint(x);
    const unsigned tiny = __double2hiint(TVK_TINY), huge = __double2hiint(TVK_HUGE);
    return (high - tiny < huge - tiny) | ((high | low) == 0);
}

template <class Pack, int COUNT, class Visit>
__device__ void tvk_for_elements(const Pack (&x)[COUNT], Visit visit)
{
#pragma unroll
    for (int d = 0; d < COUNT; ++d)
#pragma unroll
        for (int e = 0; e < Pack::size; ++e)
            visit(x[d].element[e]);
}

template <class Pack, int COUNT> __device__ bool tvk_all_ordinary(const Pack (&x)[COUNT])
{
    bool ordinary = true;
    tvk_for_elements(x, [&](auto element) {
        if constexpr (std::is_same_v<decltype(tvk_re(element)), double>)
            ordinary &= tvk_is_ordinary(tvk_re(element)) & tvk_is_ordinary(tvk_im(element));
    });
    return ordinary;
}

/* Each of these takes the batch in by a short cut, or else gives false. */
template <class Sums, class Pack, int COUNT>
__device__ bool tvk_add_by_short_cut(Sums &, const Pack (&)[COUNT])
{
    return false;
}

template <class T, class Pack, int COUNT>
__device__ bool tvk_add_by_short_cut(tvk_plain_sums<TVK_NRM2, T, 1> &sums, const Pack (&x)[COUNT])
{
    if (std::is_same_v<decltype(tvk_re(T())), float> || !tvk_all_ordinary(x))
        return false;
    tvk_for_elements(x, [&](T element) {
        sums.word[0] += tvk_re(element) * tvk_re(element);
        if constexpr (std::is_class_v<T>)
            sums.word[0] += tvk_im(element) * tvk_im(element);
    });
    return true;
}

/* The root of the largest square is the largest root, since rounding keeps their order. */
template <class T, class Pack, int COUNT>
__device__ bool tvk_add_by_short_cut(tvk_plain_sums<TVK_AMAX, T, 1> &sums, const Pack (&x)[COUNT])
{
    if constexpr (std::is_class_v<T>) {
        if (!tvk_all_ordinary(x))
            return false;
        double square = 0;
        tvk_for_elements(x, [&](T element) {
            square = tvk_larger_magnitude(square, tvk_unscaled_square(element));
        });
        sums.word[0] = tvk_larger_magnitude(sums.word[0], sqrt(square));
    } else {
        T largest = 0;
        tvk_for_elements(x, [&](T element) { largest = tvk_larger_magnitude(largest, element); });
        sums.word[0] = tvk_larger_magnitude(sums.word[0], (double)largest);
    }
    return true;
}

/* Only a batch's extreme counts, and that is found without leaving single precision. */
template <tvk_reduction REDUCTION, class T, class Pack, int COUNT>
__device__ std::enable_if_t<REDUCTION == TVK_MAX || REDUCTION == TVK_MIN, bool>
tvk_add_by_short_cut(tvk_plain_sums<REDUCTION, T, 1> &sums, const Pack (&x)[COUNT])
{
    auto extreme = tvk_re(x[0].element[0]);
    tvk_for_elements(x, [&](T element) {
        const auto value = tvk_re(element);
        const bool is_beyond = REDUCTION == TVK_MAX ? value > extreme : value < extreme;
        extreme = is_beyond | (value != value) ? value : extreme;
    });
    const T term = tvk_from_parts(extreme, 0, x[0].element);
    sums.add(0, term, term);
    return true;
}

template <class Sums, class Pack, int COUNT>
__device__ void tvk_add_packs(Sums &sums, int result, const Pack (&x)[COUNT],
                              const Pack (&y)[COUNT])
{
    if (tvk_add_by_short_cut(sums, x))
        return;
#pragma unroll
    for (int d = 0; d < COUNT; ++d)
#pragma unroll
        for (int e = 0; e < Pack::size; ++e)
            sums.add(result, x[d].element[e], y[d].element[e]);
}

#endif
