/* What the peers on the GPU share: a cuBLAS handle, side streams, and the recording of graphs. */
#ifndef TOOLS_BENCH_PEERS_GPU_H
#define TOOLS_BENCH_PEERS_GPU_H

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "tools/bench/forms.h"

enum { SIDE_STREAMS = 16 };

struct peer_gpu {
    cudaStream_t stream; /* the context's */
    cublasHandle_t cublas;
    cudaStream_t side_streams[SIDE_STREAMS];
    cudaEvent_t marker;
    char *workspaces; /* cuBLAS's, one for each stream */
};

peer_gpu *peer_gpu_create(tv_context *context);
void peer_gpu_free(peer_gpu *gpu);

/* The handle, set to take coefficients and give results on the host, or on the device. */
cublasHandle_t cublas_with_host_scalars(const peer_gpu *gpu);
cublasHandle_t cublas_with_device_scalars(const peer_gpu *gpu);

/* Between the first two, cuBLAS works on that side stream, after what the main stream holds so far.
 * The third makes the main stream wait for the side stream. */
void peer_begin_branch(const peer_gpu *gpu, int side_stream);
void peer_end_branch(const peer_gpu *gpu);
void peer_join_branch(const peer_gpu *gpu, int side_stream);

/* Runs `queue` once, and then records it. Gives NULL if a failed PEER_CALL leaves no graph. */
cudaGraphExec_t peer_record(const peer_gpu *gpu, void (*queue)(void *state), void *state);

/* Takes NULL too. */
void peer_graph_free(cudaGraphExec_t graph);

#endif
