#include <cuda.h>

#include "spgpu/gpu/runtime/queue.cuh"

/* A kernel that was compiled for an older GPU has no wait in it, whichever GPU runs it. Graphs have
 * kept such dependencies since CUDA 12.3. */
static tv_status look_up(tvk_kernel_entry &entry, const void *stub)
{
    cudaFuncAttributes attributes;
    entry.stub = nullptr;
    TVK_CUDA(cudaGetFuncBySymbol(&entry.function, stub));
    TVK_CUDA(cudaFuncGetAttributes(&attributes, stub));
    entry.can_await = attributes.ptxVersion >= 90 && CUDART_VERSION >= 12030;
    entry.stub = stub;
    return TV_OK;
}

tv_status tvk_launch_stub(tvk_queue *queue, const void *stub, tvk_launch_shape shape,
                          void **arguments)
{
    tvk_kernel_entry &entry = queue->device->kernels[(uintptr_t)stub % TVK_KERNEL_ENTRIES];
    if (entry.stub != stub)
        TVI_TRY(look_up(entry, stub));
    shape.early &= entry.can_await;
    if (queue->builder.graph)
        return tvk_add_kernel_node(&queue->builder, stub, shape, arguments);

    CUlaunchAttribute overlap = {};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config = {};
    config.gridDimX = shape.grid.x;
    config.gridDimY = shape.grid.y;
    config.gridDimZ = shape.grid.z;
    config.blockDimX = shape.block.x;
    config.blockDimY = shape.block.y;
    config.blockDimZ = shape.block.z;
    config.sharedMemBytes = shape.shared_bytes;
    config.hStream = queue->stream;
    config.attrs = &overlap;
    config.numAttrs = shape.early ? 1 : 0;
    const auto launch = (decltype(cuLaunchKernelEx) *)queue->device->launch_kernel;
    const CUresult error = launch(&config, entry.function, arguments, nullptr);
    /* The driver numbers its errors as the runtime does. */
    return error == CUDA_SUCCESS ? TV_OK
                                 : tvk_cuda_failure((cudaError_t)error, "launching a kernel");
}
