/* The reductions that have a transform, and sum, max and min. */
#include "spgpu/formulas/transform.h"
#include "spgpu/gpu/vector/any_alignment.cuh"
#include "spgpu/gpu/vector/reduce.cuh"

namespace
{

struct alignment {
    bool wide;
};

const void *tvk_written_by(const tvk_reduce_task &task, const alignment &)
{
    return tvk_transform_writes_z(task.transform) ? task.z.data : nullptr;
}

template <bool BINNED, tvk_reduction REDUCTION, tvk_transform TRANSFORM, class T>
struct transform_pass {
    static constexpr bool CROWDED = BINNED && tvk_binned_parts(REDUCTION, tvk_type_code<T>) == 2;
    static constexpr int RESULTS = 1, DEPTH = TRANSFORM != TVK_TRANSFORM_NONE || CROWDED ? 2 : 4;
    static constexpr int WAVES = BINNED ? 1 : 2;
    using element = T;
    using Sums = std::conditional_t<tvk_transform_writes_z(TRANSFORM), tvk_flags,
                                    tvk_sums<BINNED, REDUCTION, T>>;
    const T *x, *y;
    T *z;
    bool wide, masked;

    __device__ transform_pass(const tvk_reduce_task &task, alignment operands,
                              tvk_result_place place)
        : x(tvk_column<T>(task.x, place.column)), y(tvk_column<T>(task.y, place.column)),
          z(tvk_column<T>(task.z, place.column)), wide(operands.wide),
          masked(TRANSFORM == TVK_TRANSFORM_WEIGHTED && task.z.data)
    {
    }

    template <class Pack, int COUNT>
    __device__ void take(Sums &sums, int64_t first, int64_t end) const
    {
        const T one = tvk_from_parts(1, 0, z);
        const T neutral = tvk_from_parts(tvk_neutral_term(REDUCTION), 0, z);
        Pack x_packs[COUNT], y_packs[COUNT] = {}, z_packs[COUNT] = {}, terms[COUNT];
        tvk_with_alignment(wide, [&](auto is_wide) {
            tvk_load_any(x_packs, x, first, end, is_wide);
            if (tvk_transform_reads_y(TRANSFORM))
                tvk_load_any(y_packs, y, first, end, is_wide);
            if (TRANSFORM == TVK_TRANSFORM_WEIGHTED)
                tvk_load_any(z_packs, z, first, masked ? end : 0, is_wide);
        });
#pragma unroll
        for (int d = 0; d < COUNT; ++d) {
            const bool is_inside = first + d * (int)blockDim.x < end;
#pragma unroll
            for (int e = 0; e < Pack::size; ++e) {
                T &third = z_packs[d].element[e];
                if (!masked)
                    third = one;
                const T term = tvk_transform_element(TRANSFORM, x_packs[d].element[e],
                                                     y_packs[d].element[e], &third);
                terms[d].element[e] = is_inside ? term : neutral;
            }
        }
        if (tvk_transform_writes_z(TRANSFORM))
            tvk_store_any(z_packs, z, first, end, wide);
        tvk_add_packs(sums, 0, terms, terms);
    }
};

template <tvk_reduction REDUCTION, tvk_transform TRANSFORM>
tv_status reduce(tvk_queue *queue, const tvk_reduce_task &task, void *partials)
{
    return tvk_for_sums(task.type, task.binned, [&](auto zero, auto binned) {
        using T = decltype(zero);
        /* The glue refuses a complex type where an order is needed. */
        using Element =
            std::conditional_t<tvk_needs_order(REDUCTION, TRANSFORM), decltype(tvk_re(zero)), T>;
        using Pass = transform_pass<binned.value && !tvk_is_extreme(REDUCTION), REDUCTION,
                                    TRANSFORM, Element>;
        const alignment operands = {tvk_allows_wide<T>(task.x, task.columns) &&
                                    tvk_allows_wide<T>(task.y, task.columns) &&
                                    tvk_allows_wide<T>(task.z, task.columns)};
        return tvk_reduce<Pass>(queue, task, operands, std::true_type(), 1, partials, 1);
    });
}

} // namespace

tv_status tvk_gpu_reduce_transformed(tvk_queue *queue, const tvk_reduce_task &task, void *partials)
{
    if (task.transform == TVK_TRANSFORM_WEIGHTED)
        return reduce<TVK_NRM2, TVK_TRANSFORM_WEIGHTED>(queue, task, partials);
    if (task.transform == TVK_TRANSFORM_QUOTIENT)
        return reduce<TVK_MIN, TVK_TRANSFORM_QUOTIENT>(queue, task, partials);
    if (task.transform == TVK_TRANSFORM_ZERO)
        return reduce<TVK_AMAX, TVK_TRANSFORM_ZERO>(queue, task, partials);
    if (task.transform == TVK_TRANSFORM_VIOLATION)
        return reduce<TVK_AMAX, TVK_TRANSFORM_VIOLATION>(queue, task, partials);
    if (task.reduction == TVK_MAX)
        return reduce<TVK_MAX, TVK_TRANSFORM_NONE>(queue, task, partials);
    if (task.reduction == TVK_MIN)
        return reduce<TVK_MIN, TVK_TRANSFORM_NONE>(queue, task, partials);
    return reduce<TVK_SUM, TVK_TRANSFORM_NONE>(queue, task, partials);
}
