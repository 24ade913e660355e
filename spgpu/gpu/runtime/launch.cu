#include <cuda.h>

#include "spgpu/gpu/runtime/gpu.cuh"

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

tv_status tvk_launch_stub(tvk_queue *queue, const void *stub, dim3 grid, dim3 block, bool early,
                          void **arguments)
{
    tvk_kernel_entry &entry = queue->device->kernels[(uintptr_t)stub % TVK_KERNEL_ENTRIES];
    if (entry.stub != stub)
        TVI_TRY(look_up(entry, stub));

    CUlaunchAttribute overlap = {};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config = {
        grid.x,  grid.y, grid.z,        block.x,  block.y,
        block.z, 0,      queue->stream, &overlap, early && entry.can_await};
    const auto launch = (decltype(cuLaunchKernelEx) *)queue->device->launch_kernel;
    const CUresult error = launch(&config, entry.function, arguments, nullptr);
    /* The driver numbers its errors as the runtime does. */
    return error == CUDA_SUCCESS ? TV_OK
                                 : tvk_cuda_failure((cudaError_t)error, "launching a kernel");
}
