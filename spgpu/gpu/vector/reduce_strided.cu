/* The dot of two vectors with any increments. */
#include "spgpu/gpu/vector/reduce.cuh"

namespace
{

template <bool BINNED, class T> struct strided_pass {
    static constexpr int RESULTS = 1, DEPTH = sizeof(T) > 8 ? 2 : 4, WAVES = 2;
    using element = T;
    using Sums = tvk_sums<BINNED, TVK_DOT, T>;
    const tvk_reduce_task &task;
    bool conjugate;

    __device__ strided_pass(const tvk_reduce_task &own_task, bool conjugates, tvk_result_place)
        : task(own_task), conjugate(conjugates)
    {
    }

    /* TVK_DOT conjugates x, so the plain product conjugates it beforehand. */
    template <class Pack, int COUNT>
    __device__ void take(Sums &sums, int64_t first, int64_t end) const
    {
        Pack x[COUNT] = {}, y[COUNT] = {};
#pragma unroll
        for (int d = 0; d < COUNT; ++d) {
            const int64_t i = first + d * (int)blockDim.x;
            if (i >= end)
                continue;
            const T left = *tvk_column<T>(task.x, i);
            x[d] = {conjugate ? left : tvk_conj(left)};
            y[d] = {*tvk_column<T>(task.y, i)};
        }
        tvk_add_packs(sums, 0, x, y);
    }
};

} // namespace

tv_status tvk_gpu_reduce_strided(tvk_queue *queue, const tvk_strided_task *task, void *partial)
{
    TVK_ENTER(queue->device);
    return tvk_for_sums(task->dot.type, task->dot.binned, [&](auto zero, auto binned) {
        return tvk_reduce<strided_pass<binned.value, decltype(zero)>>(
            queue, task->dot, task->conjugate, std::false_type(), 1, partial, 1);
    });
}
