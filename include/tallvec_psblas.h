/* PSBLAS's device vector interface, served by tallvec's kernels. Link with tallvec-psblas.
 *
 * What holds for every routine, unless its own comment says otherwise:
 * - An `int` result is a spgpuStatus_t. A failure prints one line on standard error, and a refused
 *   call (SPGPU_UNSUPPORTED) changes nothing.
 * - Any routine may be the first call, and any thread may make it: calls take turns.
 * - Work goes on the handle's currentStream, and may run after the call has returned. Reductions,
 *   reads and writes wait for it.
 * - Without a GPU the host serves as the one device, and "device" pointers are host pointers.
 *
 * The routines that exist once per element type are in the two headers named at the end. */
#ifndef TALLVEC_PSBLAS_H
#define TALLVEC_PSBLAS_H

#include <tallvec.h>
#include <tallvec/features.h>

/* CUDA's types, which its own headers may declare before or after these. */
#if __has_include(<cuComplex.h>)
#include <cuComplex.h>
#elif !defined(CU_COMPLEX_H_)
typedef struct cuFloatComplex {
    float x, y;
} cuFloatComplex;
typedef struct cuDoubleComplex {
    double x, y;
} cuDoubleComplex;
#endif
typedef struct CUstream_st *cudaStream_t;
typedef struct cublasContext *cublasHandle_t;

TV_BEGIN_DECLARATIONS

/* The names and values of these two lists are PSBLAS's. */
typedef int spgpuStatus_t;
enum { SPGPU_SUCCESS, SPGPU_UNSUPPORTED, SPGPU_UNSPECIFIED, SPGPU_OUTOFMEMORY };

/* The same numbers as tv_type. */
enum {
    SPGPU_TYPE_INT,
    SPGPU_TYPE_FLOAT,
    SPGPU_TYPE_DOUBLE,
    SPGPU_TYPE_COMPLEX_FLOAT,
    SPGPU_TYPE_COMPLEX_DOUBLE
};

/* Byte counts. PSBLAS's generation A passes an int and a long, which arrive as the same numbers. */
typedef size_t tv_psblas_bytes;
typedef size_t tv_psblas_long_bytes;

/* The modes of geins. PSBLAS's generations disagree on their numbers, so these are numbers that
 * none of them uses, and mean the same whichever is linked. */
enum { INS_ADD = 100, INS_OVERWRITE = 101 };

/* ---- The bridge ---- */

/* The context that these routines work in; give it up with tv_context_free. A handle from
 * FallocMultiVecDevice is a tv_multivec of that context, and its multivectors are handles here,
 * except row views and those with an extent or pitch past INT_MAX. Either free takes either.
 *
 * Leave the context's queue as it is: it follows currentStream. The tv_ calls do not take turns
 * with other threads. After cudaReset, ask again. */
tv_status tv_psblas_context(tv_context **context);

/* ---- Devices ---- */

/* The number of GPUs, or 1 for the host. 0, with a line, if TALLVEC_BACKEND cannot be served. */
int getDeviceCount(void);

/* Selects a device for the process, and as this thread's CUDA device. A number out of range selects
 * 0, with a warning. While a handle exists, it and the vectors stay on the handle's device. */
int setDevice(int dev);

/* setDevice, with a line if the host must stand in for a GPU. */
int gpuInit(int dev);

/* The selected device's number. */
int getDevice(void);

/* Destroys both handles and forgets the device's properties. Vectors stay valid. */
void gpuClose(void);

/* Waits for all work on the device, whoever queued it. */
void cudaSync(void);

/* gpuClose, then cudaDeviceReset. Older vectors and buffers can still be freed, but not used. */
void cudaReset(void);

/* Properties of the selected device: 0 or "" before gpuInit or setDevice, and after gpuClose. */
int DeviceHasUVA(void); /* 1 if kernels can reach registered host memory */
int getDeviceHasUVA(void);
int getGPUMultiProcessors(void);
int getGPUMaxThreadsPerMP(void);
int getGPUMaxThreadsPerBlock(void);
int getGPUMaxRegistersPerBlock(void);
int getGPUWarpSize(void);
int getGPUMemoryBusWidth(void);   /* bits */
int getGPUMemoryClockRate(void);  /* kHz */
void cpyGPUNameString(char *out); /* at most 256 bytes, with the NUL */

/* Wall-clock seconds. */
double etime(void);

/* ---- Handles and streams ---- */

/* Only the library makes these: private fields follow. On the host the streams are NULL. */
typedef struct spgpuHandleStruct {
    cudaStream_t currentStream, defaultStream;
    int device, warpSize, maxThreadsPerBlock;
    int maxGridSizeX, maxGridSizeY, maxGridSizeZ;
    int multiProcessorCount, capabilityMajor, capabilityMinor;
} SpgpuHandleStruct;
typedef const SpgpuHandleStruct *spgpuHandle_t;

/* The process's handle: NULL until it is created. Creating or destroying it twice is harmless. */
void psb_cudaCreateHandle(void);
void psb_cudaDestroyHandle(void);
spgpuHandle_t psb_cudaGetHandle(void);

/* spgpuGetStream and spgpuSetStream on the process's handle, which they create if need be.
 * PSBLAS's Fortran passes (handle, stream) to the second; that is understood too. */
cudaStream_t psb_cudaGetStream(void);
void psb_cudaSetStream(cudaStream_t s);

/* A cuBLAS handle on the legacy default stream, in host pointer mode, made on first use. NULL on
 * the host. */
cublasHandle_t psb_cudaGetCublasHandle(void);
void psb_cudaCreateCublasHandle(void);
void psb_cudaDestroyCublasHandle(void);

/* The same eight, as psblas3-ext spells them. */
void psb_gpuCreateHandle(void);
void psb_gpuDestroyHandle(void);
spgpuHandle_t psb_gpuGetHandle(void);
cudaStream_t psb_gpuGetStream(void);
void psb_gpuSetStream(cudaStream_t s);
cublasHandle_t psb_gpuGetCublasHandle(void);
void psb_gpuCreateCublasHandle(void);
void psb_gpuDestroyCublasHandle(void);

/* A further handle, with a stream of its own, for the spgpu kernels. */
int spgpuCreate(spgpuHandle_t *h, int device);
void spgpuDestroy(spgpuHandle_t h);

/* A blocking stream on the handle's device. */
void spgpuStreamCreate(spgpuHandle_t h, cudaStream_t *s);
void spgpuStreamDestroy(cudaStream_t s);

/* Sets currentStream; NULL restores defaultStream. A change waits for the device. Only a blocking
 * stream is ordered with PSBLAS's cuSPARSE and cuBLAS calls. */
void spgpuSetStream(spgpuHandle_t h, cudaStream_t s);
cudaStream_t spgpuGetStream(spgpuHandle_t h);

/* Bytes per element; 0 for an unknown code. */
size_t spgpuSizeOf(int typeCode);

/* ---- Raw memory ---- */

/* Straight from cudaMalloc, so cudaFree may free it too. 0 bytes and failure give NULL. */
int allocRemoteBuffer(void **dev, tv_psblas_bytes bytes);
int freeRemoteBuffer(void *dev);
int writeRemoteBuffer(void *host, void *dev, tv_psblas_bytes bytes);
int readRemoteBuffer(void *host, void *dev, tv_psblas_bytes bytes);

/* Pins the caller's memory. *dev is the address by which kernels reach it. */
int registerMappedMemory(void *host, void **dev, tv_psblas_bytes bytes);
int hostRegisterMapped(void *host, tv_psblas_long_bytes bytes);
int getDevicePointer(void **dev, void *host);

/* Waits, and unpins. Memory that these routines have not pinned is left alone. */
int unregisterMapped(void *host);
int unregisterMappedMemory(void *host);

/* Pinned memory. Free it with cudaFreeHost, or with tv_memory_free as TV_MEMORY_PINNED. */
int allocMappedMemory(void **host, void **dev, tv_psblas_bytes bytes);

/* ---- Multivectors ---- */

/* count_ columns of size_ elements; column j starts at element j * pitch_ of the device array v_.
 * With one column, pitch_ is size_. Only the library makes these: private fields follow. */
#ifndef TVI_DEFINES_MULTIVEC
struct MultiVectDevice {
    int count_, size_, pitch_;
    void *v_;
};
#endif

typedef struct MultiVectorDeviceParams {
    unsigned count, elementType, pitch, size;
} MultiVectorDeviceParams;

/* `count` columns of `size` uninitialised elements; either may be 0. Failure gives NULL. Allocating
 * and freeing are ordered on currentStream, and do not wait. */
int FallocMultiVecDevice(void **vec, unsigned count, unsigned size, unsigned typeCode);
void freeMultiVecDevice(void *vec);

/* The same through a struct, whose pitch is not read. */
MultiVectorDeviceParams getMultiVectorDeviceParams(unsigned count, unsigned size,
                                                   unsigned typeCode);
int allocMultiVecDevice(void **vec, MultiVectorDeviceParams *p);

/* -1 for a value past INT_MAX; 0, with a line, for NULL. */
int getMultiVecDeviceSize(void *vec);
int getMultiVecDeviceCount(void *vec);
int getMultiVecDevicePitch(void *vec);

#define TV_TEMPLATE <tallvec/psblas_storage.h>
#define TV_WITH_INT
#include <tallvec/psblas_each_type.h>

#define TV_TEMPLATE <tallvec/psblas_arithmetic.h>
#include <tallvec/psblas_each_type.h>

TV_END_DECLARATIONS

#endif
