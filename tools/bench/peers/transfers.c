/* The forms of a transfer: the plain calls, and what a program can build from them with as many
 * threads as tallvec has. */
#include "config.h"

#include "tools/bench/groups/transfers.h"

#include <cblas.h>
#include <omp.h>
#include <string.h>

static size_t bytes_of(const transfer_job *job)
{
    return (size_t)job->count * sizeof(double);
}

static transfer_job part_of(const transfer_job *job, int64_t part, int64_t parts)
{
    const int64_t first = job->count * part / parts;
    transfer_job own = *job;
    own.count = job->count * (part + 1) / parts - first;
    own.source += first * job->stride;
    own.target += first * job->stride;
    return own;
}

static transfer_job threads_share(const transfer_job *job)
{
    return part_of(job, omp_get_thread_num(), omp_get_num_threads());
}

static void host_copy(void *state)
{
    const transfer_job *job = state;
    if (job->stride == 1)
        memcpy(job->target, job->source, bytes_of(job));
    else
        cblas_dcopy((int)job->count, job->source, (int)job->stride, job->target, (int)job->stride);
}

static void host_copy_on_threads(void *state)
{
#pragma omp parallel
    {
        transfer_job share = threads_share(state);
        host_copy(&share);
    }
}

#ifdef HAVE_CUDA
#include "tools/bench/peers/gpu.h"

/* Each thread alternates between two buffers, and each buffer has a stream. */
enum { BUFFER_BYTES = STAGING_BYTES / SIDE_STREAMS, FEWEST_PIECES = 4 };
_Static_assert(2 * MAX_TRANSFER_THREADS <= SIDE_STREAMS, "two streams for each thread");

static enum cudaMemcpyKind kind_of(const transfer_job *job)
{
    return job->way == SET ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
}

static cudaError_t copy_and_wait(const transfer_job *job, cudaStream_t stream)
{
    const cudaError_t error =
        cudaMemcpyAsync(job->target, job->source, bytes_of(job), kind_of(job), stream);
    return error != cudaSuccess ? error : cudaStreamSynchronize(stream);
}

static void on_the_stream(void *state)
{
    const transfer_job *job = state;
    PEER_CALL(copy_and_wait(job, job->b->gpu->stream));
}

static void registered(void *state)
{
    const transfer_job *job = state;
    if (!PEER_CALL(cudaHostRegister(job->host, bytes_of(job), cudaHostRegisterDefault)))
        return;
    on_the_stream(state);
    BENCH_CALL(cudaHostUnregister(job->host));
}

static bool copy_share(const transfer_job *share, int thread)
{
    return copy_and_wait(share, share->b->gpu->side_streams[thread]) == cudaSuccess;
}

/* While the GPU moves one piece, the thread copies the next into a buffer, or the last out of one.
 */
static bool stage_share(const transfer_job *share, int thread)
{
    const int64_t needed = (int64_t)(bytes_of(share) / BUFFER_BYTES) + 1;
    const int64_t pieces = needed > FEWEST_PIECES ? needed : FEWEST_PIECES;
    bool fine = true;
    for (int64_t k = 0; k < pieces + 2; ++k) {
        const int64_t slot = 2 * (int64_t)thread + k % 2;
        cudaStream_t stream = share->b->gpu->side_streams[slot];
        char *buffer = (char *)share->staging + slot * BUFFER_BYTES;
        fine &= cudaStreamSynchronize(stream) == cudaSuccess;
        if (share->way == GET && k >= 2) {
            const transfer_job arrived = part_of(share, k - 2, pieces);
            memcpy(arrived.target, buffer, bytes_of(&arrived));
        }
        if (k >= pieces)
            continue;
        const transfer_job piece = part_of(share, k, pieces);
        if (share->way == SET)
            memcpy(buffer, piece.source, bytes_of(&piece));
        const void *from = share->way == SET ? (void *)buffer : piece.source;
        void *to = share->way == SET ? (void *)piece.target : buffer;
        fine &= cudaMemcpyAsync(to, from, bytes_of(&piece), kind_of(share), stream) == cudaSuccess;
    }
    return fine;
}

static void on_threads(const transfer_job *job, bool (*move)(const transfer_job *share, int thread))
{
    int failures = 0;
#pragma omp parallel reduction(+ : failures)
    {
        const transfer_job share = threads_share(job);
        failures += !move(&share, omp_get_thread_num());
    }
    forms_note_code(failures, "cudaMemcpyAsync");
}

static void copied_by_threads(void *state)
{
    on_threads(state, copy_share);
}

static void staged_by_threads(void *state)
{
    on_threads(state, stage_share);
}

static void device_copy(const transfer_job *job, const double *from, int64_t from_stride,
                        double *to, int64_t to_stride)
{
    PEER_CALL(cublasDcopy(job->b->gpu->cublas, (int)job->count, from, (int)from_stride, to,
                          (int)to_stride));
}

static void strided_by_cublas(void *state)
{
    const transfer_job *job = state;
    const int n = (int)job->count, stride = (int)job->stride;
    if (job->way == SET)
        PEER_CALL(cublasSetVector(n, sizeof(double), job->source, stride, job->target, stride));
    else if (job->way == GET)
        PEER_CALL(cublasGetVector(n, sizeof(double), job->source, stride, job->target, stride));
    else
        device_copy(job, job->source, job->stride, job->target, job->stride);
}

/* The threads close the gaps on the host and cuBLAS those on the device, so the bus has none. */
static void strided_and_packed(void *state)
{
    const transfer_job *job = state;
    cudaStream_t stream = job->b->gpu->stream;
    if (job->way == SET) {
#pragma omp parallel for
        for (int64_t i = 0; i < job->count; ++i)
            job->staging[i] = job->source[i * job->stride];
        PEER_CALL(cudaMemcpyAsync(job->packed, job->staging, bytes_of(job), kind_of(job), stream));
        device_copy(job, job->packed, 1, job->target, job->stride);
        PEER_CALL(cudaStreamSynchronize(stream));
        return;
    }
    device_copy(job, job->source, job->stride, job->packed, 1);
    PEER_CALL(cudaMemcpyAsync(job->staging, job->packed, bytes_of(job), kind_of(job), stream));
    PEER_CALL(cudaStreamSynchronize(stream));
#pragma omp parallel for
    for (int64_t i = 0; i < job->count; ++i)
        job->target[i * job->stride] = job->staging[i];
}
#endif

void plain_transfer(void *state)
{
#ifdef HAVE_CUDA
    const transfer_job *job = state;
    if (job->b->on_gpu) {
        PEER_CALL(cudaMemcpy(job->target, job->source, bytes_of(job), kind_of(job)));
        return;
    }
#endif
    host_copy(state);
}

void add_plain_transfer_forms(peer_forms *forms, transfer_job *job)
{
    forms_add(forms, (peer_form){plain_transfer, job}, job->b->on_gpu ? "cudaMemcpy" : "memcpy");
#ifdef HAVE_CUDA
    /* The two differ only in the cost of a call. */
    if (job->b->on_gpu && bytes_of(job) <= BUFFER_BYTES)
        forms_add(forms, (peer_form){on_the_stream, job}, "cudaMemcpyAsync and a wait");
#endif
}

void add_tuned_transfer_forms(peer_forms *forms, transfer_job *job)
{
#ifdef HAVE_CUDA
    if (job->b->on_gpu) {
        forms_add(forms, (peer_form){staged_by_threads, job}, "pinned buffers filled by threads");
        forms_add(forms, (peer_form){copied_by_threads, job}, "cudaMemcpyAsync on each thread");
        forms_add(forms, (peer_form){registered, job}, "cudaHostRegister and a copy");
        return;
    }
#endif
    forms_add(forms, (peer_form){host_copy_on_threads, job}, "memcpy on each thread");
}

void add_strided_transfer_forms(peer_forms *forms, transfer_job *job)
{
#ifdef HAVE_CUDA
    static const char *const routines[] = {
        [SET] = "SetVector", [GET] = "GetVector", [COPY] = "Dcopy"};
    if (job->b->on_gpu) {
        forms_add(forms, (peer_form){strided_by_cublas, job, .is_plain = true}, "cublas%s",
                  routines[job->way]);
        if (job->way != COPY)
            forms_add(forms, (peer_form){strided_and_packed, job},
                      "packed by threads and cublasDcopy");
        return;
    }
#endif
    forms_add(forms, (peer_form){host_copy, job}, "OpenBLAS copy");
    forms_add(forms, (peer_form){host_copy_on_threads, job}, "OpenBLAS copy on each thread");
}
