/* What the block kernels share. All compute in double, whatever the element type.
 * Each block leaves its part of a Gram matrix in the queue's scratch memory, as doubles in column
 * order, one block after the other; block.cu sums them. */
#ifndef SPGPU_GPU_BLOCK_BLOCK_CUH
#define SPGPU_GPU_BLOCK_BLOCK_CUH

#include <type_traits>

#include "spgpu/formulas/block.h"
#include "spgpu/gpu/runtime/gpu.cuh"

constexpr int TVK_NARROW_COLUMNS = 4;

/* Both launch at most *blocks blocks, and say how many. */
tv_status tvk_launch_narrow(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks);
tv_status tvk_launch_tiled(tvk_queue *queue, const tvk_block_task &task, int64_t *blocks);

tv_status tvk_launch_ordered(tvk_queue *queue, const tvk_block_task &task);

bool tvk_fits_tiles(const tvk_block_task &task);

template <class T> constexpr int tvk_parts = std::is_class_v<T> ? 2 : 1;
template <class T> using tvk_sum = std::conditional_t<tvk_parts<T> == 2, tvk_cdouble, double>;

template <class To, class From> __device__ To tvk_rounded(From value)
{
    return tvk_from_parts(tvk_re(value), tvk_im(value), (const To *)nullptr);
}

template <class T> __device__ T tvk_scalar_as(const tvk_scalar &scalar)
{
    const tvk_coef constant = {scalar, {}};
    return tvk_coef_at(&constant, 0, (const T *)nullptr);
}

template <class T> __device__ tvk_sum<T> tvk_widened_scalar(const tvk_scalar &scalar)
{
    return tvk_widened(tvk_scalar_as<T>(scalar));
}

template <class T> bool tvk_block_allows_wide(const tvk_block_task &task)
{
    return tvk_allows_wide<T>(task.x, task.x_columns) && tvk_allows_wide<T>(task.y, task.y_columns);
}

/* Sixteen bytes of a column. If WHOLE, they are aligned and all there; else rows past the end read
 * as zeros and are not written. So do columns past the last. */
template <class T> struct tvk_tall {
    using Pack = tvk_pack<T, true>;
    tvk_columns operand;
    int columns;
    int64_t rows;

    template <bool WHOLE> __device__ Pack load(int column, int64_t pack) const
    {
        Pack packed = {};
        const T *place = tvk_column<T>(operand, column) + pack * Pack::size;
        if (WHOLE && column < columns)
            packed = *reinterpret_cast<const Pack *>(place);
#pragma unroll
        for (int e = 0; e < Pack::size; ++e)
            if (!WHOLE && column < columns && pack * Pack::size + e < rows)
                packed.element[e] = place[e];
        return packed;
    }

    template <bool WHOLE> __device__ void store(int column, int64_t pack, const Pack &packed) const
    {
        T *place = tvk_column<T>(operand, column) + pack * Pack::size;
        int4 bits; /* left to itself, the compiler splits some of these stores into four */
        memcpy(&bits, &packed, sizeof bits);
        if (WHOLE && column < columns)
            __stwb(reinterpret_cast<int4 *>(place), bits);
#pragma unroll
        for (int e = 0; e < Pack::size; ++e)
            if (!WHOLE && column < columns && pack * Pack::size + e < rows)
                place[e] = packed.element[e];
    }
};

/* How many columns of the old y are read. */
template <class T> __device__ int tvk_columns_read(const tvk_block_task &task)
{
    return task.updates && tvk_equals(tvk_widened_scalar<T>(task.beta), 0) ? 0 : task.y_columns;
}

/* Element (i, j) of c, or zero outside it. */
template <class T> __device__ tvk_sum<T> tvk_c_element(const tvk_block_task &task, int i, int j)
{
    return i < task.x_columns && j < task.y_columns ? tvk_widened(tvk_column<T>(task.c, j)[i])
                                                    : tvk_sum<T>();
}

/* Stores the block's part of the Gram matrix, from sums[j][i]. Of y^H y only the upper triangle is
 * read, which makes the result exactly Hermitian. */
template <class Sum, int ROWS>
__device__ void tvk_store_gram(const tvk_block_task &task, const Sum (*sums)[ROWS], Sum *scratch)
{
    const bool hermitian = task.gram == TVK_GRAM_YY;
    const int rows = hermitian ? task.y_columns : task.x_columns, count = rows * task.y_columns;
    for (int entry = threadIdx.x; entry < count; entry += blockDim.x) {
        const int i = entry % rows, j = entry / rows;
        Sum sum = hermitian && i > j ? tvk_conj(sums[i][j]) : sums[j][i];
        if (hermitian && i == j)
            sum = tvk_rounded<Sum>(tvk_re(sum));
        scratch[blockIdx.x * count + entry] = sum;
    }
}

/* Calls action(updates, gram) with the task's two settings as compile-time constants. */
template <class Action> tv_status tvk_for_block_work(const tvk_block_task &task, Action action)
{
    using xy = std::integral_constant<tvk_gram, TVK_GRAM_XY>;
    using yy = std::integral_constant<tvk_gram, TVK_GRAM_YY>;
    if (task.gram == TVK_NO_GRAM)
        return action(std::true_type(), std::integral_constant<tvk_gram, TVK_NO_GRAM>());
    if (task.gram == TVK_GRAM_XY)
        return task.updates ? action(std::true_type(), xy()) : action(std::false_type(), xy());
    return task.updates ? action(std::true_type(), yy()) : action(std::false_type(), yy());
}

#endif
