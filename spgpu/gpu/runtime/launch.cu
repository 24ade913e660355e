#include "spgpu/gpu/runtime/queue.cuh"

/* A kernel that was compiled for an older GPU has no wait in it, whichever GPU runs it. */
static tv_status look_up(tvk_kernel_entry &entry, const void *stub)
{
    cudaFuncAttributes attributes;
    entry.stub = nullptr;
    TVK_CUDA(cudaGetFuncBySymbol(&entry.function, stub));
    TVK_CUDA(cudaFuncGetAttributes(&attributes, stub));
    entry.can_await = attributes.ptxVersion >= 90;
    entry.stub = stub;
    return TV_OK;
}

tv_status tvk_launch_stub(tvk_queue *queue, const void *stub, tvk_launch_shape shape,
                          void **arguments)
{
    tvk_kernel_entry &entry = queue->device->kernels[(uintptr_t)stub % TVK_KERNEL_ENTRIES];
    if (entry.stub != stub)
        TVI_TRY(look_up(entry, stub));
    shape.early &= entry.can_await && queue->device->has_early_launch;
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
    const CUresult error =
        queue->device->driver.launch_kernel(&config, entry.function, arguments, nullptr);
    return error == CUDA_SUCCESS ? TV_OK : tvk_driver_failure(error, "launching a kernel");
}

tv_status tvk_launch_cooperative(tvk_queue *queue, const void *stub, dim3 grid, dim3 block,
                                 void **arguments, bool *launched)
{
    *launched = false;
    TVI_TRY(tvk_need_stream(queue, "a cooperative kernel"));
    if (!queue->device->has_cooperative_launch)
        return TV_OK;
    const cudaError_t error =
        cudaLaunchCooperativeKernel(stub, grid, block, arguments, 0, queue->stream);
    *launched = error == cudaSuccess;
    if (error == cudaSuccess || error == cudaErrorCooperativeLaunchTooLarge)
        return TV_OK;
    return tvk_cuda_failure(error, "launching a cooperative kernel");
}
