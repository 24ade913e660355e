/* gemm, gemv and geam by cuBLAS. */
#include "spgpu/ops/dense.h"

#include <cublas_v2.h>

#include "spgpu/gpu/runtime/transfer.cuh"

static const cublasOperation_t cublas_op[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};

/* cuBLAS's element type and routines for each of our types. */
template <class T> struct cublas;

template <> struct cublas<float> {
    using element = float;
    static constexpr auto gemm = cublasSgemm_64;
    static constexpr auto gemv = cublasSgemv_64;
    static constexpr auto geam = cublasSgeam_64;
};

template <> struct cublas<double> {
    using element = double;
    static constexpr auto gemm = cublasDgemm_64;
    static constexpr auto gemv = cublasDgemv_64;
    static constexpr auto geam = cublasDgeam_64;
};

template <> struct cublas<tvk_cfloat> {
    using element = cuComplex;
    static constexpr auto gemm = cublasCgemm_64;
    static constexpr auto gemv = cublasCgemv_64;
    static constexpr auto geam = cublasCgeam_64;
};

template <> struct cublas<tvk_cdouble> {
    using element = cuDoubleComplex;
    static constexpr auto gemm = cublasZgemm_64;
    static constexpr auto gemv = cublasZgemv_64;
    static constexpr auto geam = cublasZgeam_64;
};

template <class E> static E constant(const tvk_scalar &scalar)
{
    E value;
    memcpy(&value, &scalar, sizeof value);
    return value;
}

/* An operand as cuBLAS needs it. C and Fortran may put a complex array at half the alignment of
 * CUDA's complex types; such an array is copied to temporary memory for the call. */
template <class E> class operand
{
  public:
    E *data;
    int64_t pitch;

    /* op(matrix) is rows x columns. A vector is a row, whose pitch may be negative. */
    operand(tvk_queue *on, tvk_columns matrix, tvk_op op, int64_t op_rows, int64_t op_columns)
        : data((E *)matrix.data), pitch(matrix.pitch), queue(on), original(matrix),
          rows(op == TVK_OP_N ? op_rows : op_columns),
          columns(op == TVK_OP_N ? op_columns : op_rows)
    {
        if (!data)
            pitch = rows;
    }
    operand(const operand &) = delete;

    ~operand()
    {
        if (is_copy())
            tvk_free_temporary(queue, data);
    }

    tv_status align()
    {
        if ((uintptr_t)data % alignof(E) == 0)
            return TV_OK;
        void *copy = nullptr;
        TVI_TRY(tvk_allocate_temporary(&copy, queue, rows * columns * sizeof(E)));
        data = (E *)copy;
        pitch = pitch < 0 ? -rows : rows;
        return move(original, {data, pitch});
    }

    tv_status write_back()
    {
        return is_copy() ? move({data, pitch}, original) : TV_OK;
    }

  private:
    bool is_copy() const
    {
        return data != original.data;
    }

    tv_status move(tvk_columns from, tvk_columns to)
    {
        const int64_t size = sizeof(E);
        const tvk_transfer_task task = {TVK_ON_DEVICE,
                                        rows * size,
                                        columns,
                                        from.data,
                                        llabs(from.pitch) * size,
                                        to.data,
                                        llabs(to.pitch) * size,
                                        false};
        return tvk_move(queue, tvk_joined_runs(task), tvk_memory::this_gpu, tvk_memory::this_gpu);
    }

    tvk_queue *const queue;
    const tvk_columns original;
    const int64_t rows, columns;
};

/* Calls routine(handle, &alpha, &beta) once the two inputs and the output are aligned. */
template <class E, class Task, class Routine>
static tv_status call_cublas(tvk_queue *queue, const Task *task, operand<E> &first,
                             operand<E> &second, operand<E> &output, Routine routine)
{
    cublasHandle_t handle = nullptr;
    TVI_TRY(tvk_gpu_cublas(queue, &handle));
    TVI_TRY(first.align());
    TVI_TRY(second.align());
    TVI_TRY(output.align());
    const E alpha = constant<E>(task->alpha), beta = constant<E>(task->beta);
    if (const cublasStatus_t status = routine(handle, &alpha, &beta))
        return tvk_cublas_failure(status, "cuBLAS");
    return output.write_back();
}

static tv_status gemm(tvk_queue *queue, const tvk_gemm_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [=](auto like) {
        using library = cublas<decltype(like)>;
        using E = typename library::element;
        operand<E> a(queue, task->a, task->op_a, task->rows, task->inner);
        operand<E> b(queue, task->b, task->op_b, task->inner, task->columns);
        operand<E> c(queue, task->c, TVK_OP_N, task->rows, task->columns);
        return call_cublas(
            queue, task, a, b, c, [&](cublasHandle_t handle, const E *alpha, const E *beta) {
                return library::gemm(handle, cublas_op[task->op_a], cublas_op[task->op_b],
                                     task->rows, task->columns, task->inner, alpha, a.data, a.pitch,
                                     b.data, b.pitch, beta, c.data, c.pitch);
            });
    });
}

static tv_status gemv(tvk_queue *queue, const tvk_gemv_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [=](auto like) {
        using library = cublas<decltype(like)>;
        using E = typename library::element;
        const bool plain = task->op == TVK_OP_N;
        operand<E> a(queue, task->a, TVK_OP_N, task->rows, task->columns);
        operand<E> x(queue, task->x, TVK_OP_N, 1, plain ? task->columns : task->rows);
        operand<E> y(queue, task->y, TVK_OP_N, 1, plain ? task->rows : task->columns);
        return call_cublas(
            queue, task, a, x, y, [&](cublasHandle_t handle, const E *alpha, const E *beta) {
                return library::gemv(handle, cublas_op[task->op], task->rows, task->columns, alpha,
                                     a.data, a.pitch, x.data, x.pitch, beta, y.data, y.pitch);
            });
    });
}

static tv_status geam(tvk_queue *queue, const tvk_geam_task *task)
{
    TVK_ENTER(queue->device);
    return tvk_for_floating_type(task->type, [=](auto like) {
        using library = cublas<decltype(like)>;
        using E = typename library::element;
        operand<E> a(queue, task->a, task->op_a, task->rows, task->columns);
        operand<E> b(queue, task->b, task->op_b, task->rows, task->columns);
        operand<E> c(queue, task->c, TVK_OP_N, task->rows, task->columns);
        return call_cublas(
            queue, task, a, b, c, [&](cublasHandle_t handle, const E *alpha, const E *beta) {
                return library::geam(handle, cublas_op[task->op_a], cublas_op[task->op_b],
                                     task->rows, task->columns, alpha, a.data, a.pitch, beta,
                                     b.data, b.pitch, c.data, c.pitch);
            });
    });
}

const tvk_dense_ops tvk_gpu_dense_ops = {gemm, gemv, geam, tvk_gpu_check_reach};
