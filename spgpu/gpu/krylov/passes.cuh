/* A pass over rows within a kernel. */
#ifndef SPGPU_GPU_KRYLOV_PASSES_CUH
#define SPGPU_GPU_KRYLOV_PASSES_CUH

#include "spgpu/formulas/krylov/passes.h"
#include "spgpu/gpu/sparse/passes.cuh"

tv_status tvk_gpu_block_step(tvk_queue *queue, const tvk_pass_task *task);
tv_status tvk_gpu_sweep(tvk_queue *queue, const tvk_pass_task *task);
tv_status tvk_gpu_iterate(tvk_queue *queue, const tvk_sparse_task *products,
                          const tvk_pass_task *task, int count, bool *queued);

namespace tvk_krylov
{

tvk_row_float row_for(float);
tvk_row_double row_for(double);
tvk_row_cfloat row_for(tvk_cfloat);
tvk_row_cdouble row_for(tvk_cdouble);
template <class T> using row_of = decltype(row_for(T()));

template <tvk_pass PASS, class T> constexpr int sum_count = tvk_pass_sums(PASS, tvk_type_code<T>);

/* A pass without sums has one that stays zero. */
template <tvk_pass PASS, bool BINNED, class T>
using pass_sums = tvk_real_dots<BINNED, T, (sum_count<PASS, T> > 0 ? sum_count<PASS, T> : 1)>;

TVK_CONSTEXPR int set_size(unsigned set)
{
    int size = 0;
    for (; set != 0; set >>= 1)
        size += set & 1;
    return size;
}

/* Rows per thread that are loaded before the first is used. */
template <tvk_pass PASS, class T>
constexpr int depth = (set_size(tvk_form_of_pass(PASS).reads) > 4 ? 2 : 4) /
                      (sizeof(T) > 8 ? 2 : 1);

/* This block's tiles, each a row for every thread, if one wave of blocks strides over the rows. */
__device__ inline tvk_strides strided_tiles(uint32_t rows, bool backward)
{
    return tvk_strides((rows + blockDim.x - 1) / blockDim.x, blockIdx.x, gridDim.x, backward);
}

/* For values that should leave the cache first. By parts, since the caller's complex numbers may
 * have no more than their alignment. */
template <class T> __device__ T load_last(const T *place)
{
    const auto *parts = reinterpret_cast<const decltype(tvk_re(T())) *>(place);
    constexpr bool complex = sizeof(T) > sizeof *parts;
    return tvk_from_parts(__ldcs(parts), complex ? __ldcs(parts + 1) : 0, place);
}

template <class T> __device__ void store_last(T *place, T value)
{
    auto *parts = reinterpret_cast<decltype(tvk_re(value)) *>(place);
    __stcs(parts, tvk_re(value));
    if (sizeof(T) > sizeof *parts)
        __stcs(parts + 1, tvk_im(value));
}

template <class T> struct narrowed_factors {
    T of[TVK_MAX_FACTORS];

    __device__ explicit narrowed_factors(const tvk_factors &factors)
    {
#pragma unroll
        for (int k = 0; k < TVK_MAX_FACTORS; ++k)
            of[k] = tvk_narrowed(factors.of[k], static_cast<const T *>(nullptr));
    }
};

template <tvk_pass PASS, class T, class Sums>
__device__ __forceinline__ void add_terms(Sums &sums, const row_of<T> &row)
{
#pragma unroll
    for (int k = 0; k < sum_count<PASS, T>; ++k)
        tvk_add_real_dot(sums, k, row.left[k], row.right[k]);
}

/* Takes this thread's rows of those tiles, and gives its part of the sums. The operands in
 * `streamed` leave the cache first, as those do that the pass uses last. */
template <tvk_pass PASS, bool BINNED, class T>
__device__ __forceinline__ pass_sums<PASS, BINNED, T>
take_rows(const tvk_pass_task &task, int64_t column, const tvk_factors &factors, void *x,
          tvk_strides tiles, unsigned streamed = 0)
{
    constexpr tvk_pass_form FORM = tvk_form_of_pass(PASS);
    const unsigned leaving = FORM.used_last | streamed;
    /* Many binned sums keep a thread busy enough, and each row's code is long. */
    constexpr int DEPTH = BINNED && sum_count < PASS, T >> 2 ? 1 : depth<PASS, T>;
    const bool scaled = task.operands[TVK_SCALING].data != nullptr;
    const auto operand = [&](int k) {
        return k == TVK_SOLUTION ? static_cast<T *>(x)
                                 : tvk_column<T>(task.operands[k], k == TVK_SCALING ? 0 : column);
    };
    const narrowed_factors<T> f(factors);
    pass_sums<PASS, BINNED, T> sums = {};
    for (; tiles.left > 0; tiles.advance(DEPTH)) {
        int32_t places[DEPTH];
        row_of<T> rows[DEPTH] = {};
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            const uint32_t place = (tiles.item + d * tiles.step) * blockDim.x + threadIdx.x;
            places[d] = d < tiles.left && place < (uint32_t)task.rows ? (int32_t)place : -1;
        }
#pragma unroll
        for (int k = 0; k < TVK_PASS_OPERANDS; ++k)
#pragma unroll
            for (int d = 0; d < DEPTH; ++d)
                if (tvk_is_in(FORM.reads, k) && (k != TVK_SCALING || scaled) && places[d] >= 0)
                    rows[d].v[k] = tvk_is_in(leaving, k) ? load_last(operand(k) + places[d])
                                                         : operand(k)[places[d]];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            if (places[d] < 0)
                continue;
            tvk_pass_row(PASS, f.of, scaled, &rows[d]);
#pragma unroll
            for (int k = 0; k < TVK_PASS_OPERANDS; ++k) {
                if (tvk_is_in(FORM.writes & leaving, k))
                    store_last(operand(k) + places[d], rows[d].v[k]);
                else if (tvk_is_in(FORM.writes, k) ||
                         (tvk_is_in(FORM.writes_if_scaled, k) && scaled))
                    operand(k)[places[d]] = rows[d].v[k];
            }
            add_terms<PASS, T>(sums, rows[d]);
        }
    }
    return sums;
}

template <class Real, int COUNT>
__device__ double value_of(const tvk_plain_sums<TVK_DOT, Real, COUNT> &sums, int k)
{
    return sums.word[k];
}

template <class Real, int COUNT>
__device__ double value_of(const tvk_binned_sums<TVK_DOT, Real, COUNT> &sums, int k)
{
    return tvk_binned_value(sums.part[k], false);
}

template <tvk_pass PASS, class T, class Sums>
__device__ __forceinline__ void take_step(int variant, tvk_column_head *head, const Sums &sums)
{
    double values[TVK_MAX_PASS_SUMS] = {};
#pragma unroll
    for (int k = 0; k < sum_count<PASS, T>; ++k)
        values[k] = value_of(sums, k);
    tvk_pass_step(PASS, variant, head, values);
}

} // namespace tvk_krylov

#endif
