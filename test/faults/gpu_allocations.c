/* The allocations that the libraries ask of CUDA and cuBLAS. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "test/faults/fault.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
WRAPPED(cudaMalloc);
WRAPPED(cudaHostAlloc);
WRAPPED(cudaMallocManaged);
WRAPPED(cudaMallocAsync);
WRAPPED(cudaMallocFromPoolAsync);
WRAPPED(cudaMemPoolCreate);
WRAPPED(cudaStreamCreate);
WRAPPED(cudaStreamCreateWithFlags);
WRAPPED(cudaEventCreateWithFlags);
WRAPPED(cudaGraphInstantiate);
WRAPPED(cudaFree);
WRAPPED(cudaFreeHost);
WRAPPED(cudaFreeAsync);
WRAPPED(cudaMemPoolDestroy);
WRAPPED(cudaStreamDestroy);
WRAPPED(cudaEventDestroy);
WRAPPED(cudaGraphExecDestroy);
WRAPPED(cublasCreate_v2);
WRAPPED(cublasDestroy_v2);

static cudaError_t counted(cudaError_t error, int change)
{
    count_resources(error == cudaSuccess ? change : 0);
    return error;
}

#define ALLOCATE(call) (allocation_fails() ? cudaErrorMemoryAllocation : counted(call, 1))
#define FREE(call, handle) counted(call, (handle) ? -1 : 0)

cudaError_t __wrap_cudaMalloc(void **memory, size_t bytes)
{
    return ALLOCATE(__real_cudaMalloc(memory, bytes));
}

cudaError_t __wrap_cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    return ALLOCATE(__real_cudaHostAlloc(memory, bytes, flags));
}

cudaError_t __wrap_cudaMallocManaged(void **memory, size_t bytes, unsigned flags)
{
    return ALLOCATE(__real_cudaMallocManaged(memory, bytes, flags));
}

cudaError_t __wrap_cudaMallocAsync(void **memory, size_t bytes, cudaStream_t stream)
{
    return ALLOCATE(__real_cudaMallocAsync(memory, bytes, stream));
}

cudaError_t __wrap_cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream)
{
    return ALLOCATE(__real_cudaMallocFromPoolAsync(memory, bytes, pool, stream));
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    return ALLOCATE(__real_cudaMemPoolCreate(pool, properties));
}

cudaError_t __wrap_cudaStreamCreate(cudaStream_t *stream)
{
    return ALLOCATE(__real_cudaStreamCreate(stream));
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return ALLOCATE(__real_cudaStreamCreateWithFlags(stream, flags));
}

cudaError_t __wrap_cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return ALLOCATE(__real_cudaEventCreateWithFlags(event, flags));
}

cudaError_t __wrap_cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                        unsigned long long flags)
{
    return ALLOCATE(__real_cudaGraphInstantiate(executable, graph, flags));
}

cudaError_t __wrap_cudaFree(void *memory)
{
    return FREE(__real_cudaFree(memory), memory);
}

cudaError_t __wrap_cudaFreeHost(void *memory)
{
    return FREE(__real_cudaFreeHost(memory), memory);
}

cudaError_t __wrap_cudaFreeAsync(void *memory, cudaStream_t stream)
{
    return FREE(__real_cudaFreeAsync(memory, stream), memory);
}

cudaError_t __wrap_cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return FREE(__real_cudaMemPoolDestroy(pool), pool);
}

cudaError_t __wrap_cudaStreamDestroy(cudaStream_t stream)
{
    return FREE(__real_cudaStreamDestroy(stream), stream);
}

cudaError_t __wrap_cudaEventDestroy(cudaEvent_t event)
{
    return FREE(__real_cudaEventDestroy(event), event);
}

cudaError_t __wrap_cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return FREE(__real_cudaGraphExecDestroy(executable), executable);
}

cublasStatus_t __wrap_cublasCreate_v2(cublasHandle_t *handle)
{
    const cublasStatus_t status =
        allocation_fails() ? CUBLAS_STATUS_ALLOC_FAILED : __real_cublasCreate_v2(handle);
    count_resources(status == CUBLAS_STATUS_SUCCESS);
    return status;
}

cublasStatus_t __wrap_cublasDestroy_v2(cublasHandle_t handle)
{
    count_resources(-1);
    return __real_cublasDestroy_v2(handle);
}
// NOLINTEND(bugprone-reserved-identifier)
