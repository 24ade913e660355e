/* What the files of the GPU back end share: its objects, its error checks and its launches. */
#ifndef SPGPU_GPU_RUNTIME_GPU_CUH
#define SPGPU_GPU_RUNTIME_GPU_CUH

#include <cuda.h>
#include <cuda_runtime.h>

#include "spgpu/formulas/element.h"

/* Kernels by the address of their host stub, in a small cache. */
struct tvk_kernel_entry {
    const void *stub;
    cudaFunction_t function;
    bool can_await;
};
enum { TVK_KERNEL_ENTRIES = 251 };

/* The driver's functions are looked up, not linked, so that the library loads without a driver. */
struct tvk_driver {
    decltype(cuCtxGetCurrent) *get_context;
    decltype(cuCtxSetCurrent) *set_context;
    decltype(cuCtxGetId) *context_id;
    decltype(cuLaunchKernelEx) *launch_kernel;
    decltype(cuPointerGetAttributes) *pointer_attributes;
};

enum { TVK_MESSAGE_MARKS = 8 };

struct tvk_device {
    int number, multiprocessors, cache_bytes;
    bool has_fast_double_mma, has_pools, has_cooperative_launch, has_early_launch;
    bool has_concurrent_managed; /* whether the host may touch managed memory while kernels run */
    tvk_driver driver;
    CUcontext context;             /* the caller's own, or the device's primary one */
    unsigned long long context_id; /* a device reset changes it */
    tvk_kernel_entry kernels[TVK_KERNEL_ENTRIES];
    cudaMemPool_t pool;
    cudaMemPool_t setup_pool; /* NULL until a set-up needs it */
    struct tvk_staging *staging;
    struct tvk_watch *watches;
    cudaEvent_t message_marks[TVK_MESSAGE_MARKS]; /* a ring, behind the latest messages */
    int64_t pending_marks;                        /* how many were set since the last wait */
};

/* Scratch memory belongs to a queue, so that reductions on different queues can run at once. Its
 * size is fixed, because recorded graphs point into it. */
enum { TVK_SCRATCH_BYTES = 4 << 20, TVK_COUNTERS = 4096 };

/* A graph of our own kernels that is being built node by node, each after the one before. */
struct tvk_graph_builder {
    cudaGraph_t graph; /* NULL unless one is being built */
    cudaGraphNode_t last;
};

struct tvk_queue {
    tvk_device *device;
    /* Where work goes: `home`, or `recorder` during a capture. Work that is put on it other than by
     * tvk_launch, and that the glue lets a graph record, must first pass tvk_need_stream. */
    cudaStream_t stream;
    cudaStream_t home, recorder; /* the second also carries the messages of a side queue */
    bool owns_home;
    tvk_graph_builder builder;
    cudaEvent_t marker;
    /* The caller's handle is apart from ours, so that its settings cannot change our results. */
    struct cublasContext *own_cublas, *lent_cublas;
    void *scratch;
    unsigned *counters; /* all zero between kernels */
    double *mailbox;
    int64_t mailbox_words;
};

inline bool tvk_is_recording(const tvk_queue *queue)
{
    return queue->stream != queue->home || queue->builder.graph;
}

/* Fails while a graph is being built node by node, which would miss the `work`. */
inline tv_status tvk_need_stream(const tvk_queue *queue, const char *work)
{
    if (queue->builder.graph)
        return TVI_FAIL(TV_ERROR_RECORDING, "%s cannot be part of the library's own graphs", work);
    return TV_OK;
}

tv_status tvk_cuda_failure(cudaError_t error, const char *what);
tv_status tvk_driver_failure(CUresult error, const char *what);
tv_status tvk_cublas_failure(int status, const char *what);

/* Return from the calling function if a CUDA or a cuBLAS call fails. */
#define TVK_CUDA(call)                                                                             \
    do {                                                                                           \
        const cudaError_t error_ = (call);                                                         \
        if (error_ != cudaSuccess)                                                                 \
            return tvk_cuda_failure(error_, #call);                                                \
    } while (0)

#define TVK_CUBLAS(call)                                                                           \
    do {                                                                                           \
        const int status_ = (call);                                                                \
        if (status_ != 0)                                                                          \
            return tvk_cublas_failure(status_, #call);                                             \
    } while (0)

/* At the end of this scope, the thread has a pending CUDA error only if it had one before. */
class tvk_error_scope
{
  public:
    tvk_error_scope() : had_error(cudaPeekAtLastError() != cudaSuccess) {}
    tvk_error_scope(const tvk_error_scope &) = delete;
    ~tvk_error_scope()
    {
        if (!had_error)
            (void)cudaGetLastError();
    }

  private:
    const bool had_error;
};

/* Makes a device's CUDA context current for a scope, and then gives the thread its own back, if it
 * had one. Fails if that context has been reset or destroyed, when none of its streams and
 * addresses may be used or freed any more. */
class tvk_device_scope : tvk_error_scope
{
  public:
    explicit tvk_device_scope(const tvk_device *device);
    ~tvk_device_scope();
    bool entered() const
    {
        return error == CUDA_SUCCESS;
    }
    tv_status status() const;

  private:
    decltype(cuCtxSetCurrent) *const set_context;
    CUcontext previous = nullptr;
    bool restores = false;
    CUresult error = CUDA_SUCCESS;
};

/* Every entry of the back end begins with this, or with a scope of its own if it only frees. */
#define TVK_ENTER(device)                                                                          \
    const tvk_device_scope scope_(device);                                                         \
    if (!scope_.entered())                                                                         \
    return scope_.status()

/* Work that may hold messages between ranks is queued between the first two calls. The third comes
 * before any call of CUDA's that may wait, and fails if messages were aborted. Without a watch they
 * do nothing. */
tv_status tvk_admit_messages(tvk_device *device);
tv_status tvk_mark_messages(tvk_device *device, cudaStream_t stream);
tv_status tvk_await_messages(tvk_device *device);

/* Entries of the back end's table. */
tv_status tvk_gpu_watch(tvk_device *device, struct tvk_watch *watch);
void tvk_gpu_unwatch(tvk_device *device, struct tvk_watch *watch);
void tvk_gpu_look(tvk_device *device);

/* cudaDeviceSynchronize, in a way that spares the captures of the library's other contexts. */
tv_status tvk_wait_for_device(tvk_device *device);

/* Memory for the work that is queued between the two calls. It is stream-ordered if the device has
 * pools; otherwise freeing it waits, and it cannot be part of a graph. */
tv_status tvk_allocate_temporary(void **memory, tvk_queue *queue, size_t bytes);
void tvk_free_temporary(tvk_queue *queue, void *memory);

/* Whether the address is of plain device memory, which the host cannot read. */
bool tvk_is_device_only(const tvk_device *device, const void *address);

/* The queue's own cuBLAS handle, set to its stream. */
tv_status tvk_gpu_cublas(tvk_queue *queue, struct cublasContext **handle);

void tvk_gpu_staging_free(tvk_device *device);

struct tvk_launch_shape {
    dim3 grid, block;
    unsigned shared_bytes; /* of dynamic shared memory */
    bool early;            /* see tvk_launch_early */
};

tv_status tvk_launch_stub(tvk_queue *queue, const void *stub, tvk_launch_shape shape,
                          void **arguments);

/* Unlike <<<>>>, this gives the launch's own status, leaves a caller's pending error alone, and
 * adds the kernel to a graph that is being built. It goes straight to the driver, since a small
 * operation's time is all in the launch. */
template <class... Parameters, class... Arguments>
tv_status tvk_launch_shaped(tvk_queue *queue, void (*kernel)(Parameters...), tvk_launch_shape shape,
                            const Arguments &...arguments)
{
    return [&](const Parameters &...converted) {
        const void *addresses[] = {&converted...};
        return tvk_launch_stub(queue, (const void *)kernel, shape, (void **)addresses);
    }(arguments...);
}

template <class Kernel, class... Arguments>
tv_status tvk_launch(tvk_queue *queue, Kernel kernel, dim3 grid, dim3 block,
                     const Arguments &...arguments)
{
    return tvk_launch_shaped(queue, kernel, {grid, block, 0, false}, arguments...);
}

/* From compute capability 9.0 on, such a kernel's blocks may start while the one before it on the
 * stream drains, which saves a microsecond or two. It must begin with tvk_await_previous().
 * Not for a grid of a few blocks per multiprocessor: those that start early spread unevenly. */
template <class Kernel, class... Arguments>
tv_status tvk_launch_early(tvk_queue *queue, Kernel kernel, dim3 grid, dim3 block,
                           const Arguments &...arguments)
{
    return tvk_launch_shaped(queue, kernel, {grid, block, 0, true}, arguments...);
}

/* For a kernel whose blocks all run at once, and wait for each other. Where the device, or the part
 * of it that the caller's context has, cannot run them so, *launched is false and that is no error.
 */
tv_status tvk_launch_cooperative(tvk_queue *queue, const void *stub, dim3 grid, dim3 block,
                                 void **arguments, bool *launched);

__device__ inline void tvk_await_previous()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

enum { TVK_WARP = 32, TVK_MAX_GRID_Y = 65535 };

/* A grid with `rows` rows of `blocks` blocks, and a few rows more if they need several layers. */
inline dim3 tvk_grid_of_rows(int64_t blocks, int64_t rows)
{
    const int64_t layers = tvk_divide_up(rows, TVK_MAX_GRID_Y);
    return dim3(blocks, tvk_divide_up(rows, layers), layers);
}

__device__ inline int64_t tvk_grid_row()
{
    return blockIdx.z * (int64_t)gridDim.y + blockIdx.y;
}

template <class T> constexpr tv_type tvk_type_code = TV_INT32;
template <> inline constexpr tv_type tvk_type_code<float> = TV_FLOAT;
template <> inline constexpr tv_type tvk_type_code<double> = TV_DOUBLE;
template <> inline constexpr tv_type tvk_type_code<tvk_cfloat> = TV_CFLOAT;
template <> inline constexpr tv_type tvk_type_code<tvk_cdouble> = TV_CDOUBLE;

/* Calls action(T()) for the T of a floating type. */
template <class Action> tv_status tvk_for_floating_type(tv_type type, Action action)
{
    switch (type) {
    case TV_FLOAT:
        return action(float());
    case TV_DOUBLE:
        return action(double());
    case TV_CFLOAT:
        return action(tvk_cfloat());
    default:
        return action(tvk_cdouble());
    }
}

template <class Action> tv_status tvk_for_type(tv_type type, Action action)
{
    return type == TV_INT32 ? action(int32_t()) : tvk_for_floating_type(type, action);
}

/* What a thread moves with one access: 16 bytes if WIDE, else one element at any legal address. */
template <class T, bool WIDE> struct alignas(WIDE ? 16 : alignof(T)) tvk_pack {
    static constexpr int size = WIDE ? 16 / sizeof(T) : 1;
    T element[size];
};

/* Whether every column starts at a multiple of 16 bytes. */
template <class T> bool tvk_allows_wide(tvk_columns x, int64_t columns)
{
    return (uintptr_t)x.data % 16 == 0 && (columns == 1 || x.pitch * sizeof(T) % 16 == 0);
}

template <class T> __host__ __device__ T *tvk_column(tvk_columns x, int64_t column)
{
    return static_cast<T *>(x.data) + column * x.pitch;
}

#endif
