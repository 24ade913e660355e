#include "test/support/gpu.h"

#include <stdio.h>
#include <stdlib.h>

static void require(cudaError_t error)
{
    if (error != cudaSuccess) {
        printf("Bail out! %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

void *foreign_stream_create(int non_blocking)
{
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, non_blocking ? cudaStreamNonBlocking : 0));
    return stream;
}

void foreign_stream_free(void *stream)
{
    require(cudaStreamDestroy((cudaStream_t)stream));
}

static __device__ void idle()
{
    const long long idle_cycles = 20000000;
    for (const long long start = clock64(); clock64() - start < idle_cycles;)
        __nanosleep(1000);
}

static __global__ void idle_then_fill(double *device, int64_t count, double value)
{
    idle();
    for (int64_t k = threadIdx.x; k < count; k += blockDim.x)
        device[k] = value;
}

void slow_fill(void *stream, double *device, int64_t count, double value)
{
    idle_then_fill<<<1, 256, 0, (cudaStream_t)stream>>>(device, count, value);
    require(cudaGetLastError());
}

static __global__ void idle_then_trap()
{
    idle();
    __trap();
}

void slow_fault(void)
{
    idle_then_trap<<<1, 1>>>();
    require(cudaGetLastError());
}

void provoke_cuda_error(void)
{
    (void)cudaSetDevice(-1);
}

int take_cuda_error(void)
{
    return cudaGetLastError();
}

void reset_device(void)
{
    require(cudaDeviceReset());
}
