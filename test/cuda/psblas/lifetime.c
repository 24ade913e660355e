/* Start-up, shutdown, failure, threads, the bridge, and sizes past 4 GiB. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "test/cuda/psblas/support.h"
#include "test/support/gpu.h"

static void assert_working(void)
{
    void *x = NULL;
    double norm = 0;
    assert_done(FallocMultiVecDevice(&x, 1, 2, SPGPU_TYPE_DOUBLE));
    assert_done(writeMultiVecDeviceDouble(x, (double[]){3, 4}));
    assert_done(nrm2MultiVecDeviceDouble(&norm, 2, x));
    assert_exactly(norm, 5);
    assert_silent(freeMultiVecDevice(x));
}

static void properties_are_the_device_s(const fixture *f)
{
    spgpuHandle_t h = start(f);
    tv_device_info info;
    int count = 0;
    char name[256];
    assert_ok(tv_device_describe(f->backend, 0, &info));
    assert_ok(tv_device_count(f->backend, &count));
    assert_int_equal(getDeviceCount(), count);
    assert_int_equal(getDevice(), 0);
    cpyGPUNameString(name);
    assert_string_equal(name, info.name);
    const int pairs[][2] = {
        {getDeviceHasUVA(), 1},
        {getGPUMultiProcessors(), info.multiprocessors},
        {getGPUMaxThreadsPerMP(), info.max_threads_per_multiprocessor},
        {getGPUMaxThreadsPerBlock(), info.max_threads_per_block},
        {getGPUMaxRegistersPerBlock(), info.max_registers_per_block},
        {getGPUWarpSize(), info.warp_size},
        {getGPUMemoryBusWidth(), info.memory_bus_bits},
        {getGPUMemoryClockRate(), info.memory_clock_khz},
        {h->warpSize, info.warp_size},
        {h->maxThreadsPerBlock, info.max_threads_per_block},
        {h->maxGridSizeX, info.max_grid[0]},
        {h->maxGridSizeY, info.max_grid[1]},
        {h->maxGridSizeZ, info.max_grid[2]},
        {h->multiProcessorCount, info.multiprocessors},
        {h->capabilityMajor, info.capability_major},
        {h->capabilityMinor, info.capability_minor},
    };
    for (size_t k = 0; k < COUNT_OF(pairs); ++k)
        assert_int_equal(pairs[k][0], pairs[k][1]);
    assert_int_equal(spgpuSizeOf(5), 0);
    assert_near(etime(), time(NULL), 5);

    assert_silent(gpuClose());
    assert_int_equal(getGPUMultiProcessors() | getGPUWarpSize() | DeviceHasUVA(), 0);
}

static void a_device_out_of_range_selects_device_0(const fixture *f)
{
    start(f);
    assert_prints(gpuInit(99), SPGPU_SUCCESS, "device 99");
    assert_prints(setDevice(-1), SPGPU_SUCCESS, "device -1");
    assert_int_equal(getDevice(), 0);
    assert_working();
}

static void handles_come_and_go_and_vectors_stay(const fixture *f)
{
    spgpuHandle_t h = start(f);
    vector x = vector_create(TV_DOUBLE, 3, 1);
    assert_silent(psb_gpuCreateHandle());
    assert_ptr_equal(psb_gpuGetHandle(), h);
    assert_silent(psb_cudaCreateCublasHandle());
    assert_int_equal(psb_cudaGetCublasHandle() != NULL, f->backend == TV_BACKEND_CUDA);
    assert_ptr_equal(psb_gpuGetCublasHandle(), psb_cudaGetCublasHandle());
    for (int twice = 0; twice < 2; ++twice) {
        assert_silent(psb_cudaDestroyCublasHandle());
        assert_silent(psb_cudaDestroyHandle());
        assert_null(psb_cudaGetHandle());
        assert_silent(gpuClose());
    }
    assert_silent(spgpuDestroy(NULL));
    assert_done(axpbyMultiVecDeviceDouble(3, 0, x.x, 1, x.x));
    assert_null(psb_cudaGetHandle());
    assert_vector(&x);
    vector_free(&x);
}

typedef struct belongings {
    void *vector, *buffer, *alias;
    cudaStream_t stream;
    double *host;
} belongings;

static belongings acquire(double *host)
{
    belongings b = {.host = host};
    assert_done(FallocMultiVecDevice(&b.vector, 1, 2, SPGPU_TYPE_DOUBLE));
    assert_done(allocateDouble(&b.buffer, 2));
    assert_done(registerMappedDouble(host, &b.alias, 2, 0));
    assert_silent(psb_cudaCreateHandle());
    assert_silent(spgpuStreamCreate(psb_cudaGetHandle(), &b.stream));
    return b;
}

static void release(const belongings *b)
{
    assert_silent(freeMultiVecDevice(b->vector));
    assert_silent(freeDouble(b->buffer));
    assert_done(unregisterMapped(b->host));
    assert_silent(spgpuStreamDestroy(b->stream));
}

static void frees_after_a_reset_are_harmless(const fixture *f)
{
    start(f);
    static double hosts[3][2];
    const belongings early = acquire(hosts[0]), late = acquire(hosts[1]);
    assert_silent(cudaReset());
    assert_null(psb_cudaGetHandle());
    assert_unsupported(scalMultiVecDeviceDouble(2, late.vector), "before a reset");
    release(&late);

    /* No gpuInit: any routine may be the first. CUDA hands out the old addresses again. */
    const belongings fresh = acquire(hosts[2]);
    release(&early);
    assert_silent(psb_cudaSetStream(fresh.stream));
    assert_done(writeDouble(fresh.buffer, (double[]){3, 4}, 2));
    assert_exactly(spgpuDnrm2(psb_cudaGetHandle(), 2, fresh.buffer), 5);
    release(&fresh);
    assert_working();
}

static void gpu_init_recovers_from_the_program_s_own_reset(const fixture *f)
{
    start(f);
    static double host[2];
    const belongings old = acquire(host);
    reset_device();
    assert_done(gpuInit(0));
    release(&old);
    assert_working();
}

static void a_failed_allocation_leaves_a_null_handle(const fixture *f)
{
    start(f);
    const struct {
        unsigned count, size, type;
        int status;
        const char *words;
    } calls[] = {
        {1, 5, 5, SPGPU_UNSUPPORTED, "5 is no type code"},
        {1, 1U << 31, SPGPU_TYPE_FLOAT, SPGPU_UNSUPPORTED, "past INT_MAX"},
        {UINT_MAX, 1, SPGPU_TYPE_FLOAT, SPGPU_UNSUPPORTED, "past INT_MAX"},
        {2, INT_MAX, SPGPU_TYPE_FLOAT, SPGPU_UNSUPPORTED, "pitch 2147483648"},
        {1 << 16, 1 << 30, SPGPU_TYPE_DOUBLE, SPGPU_OUTOFMEMORY, "memory"},
    };
    void *x = NULL;
    for (size_t k = 0; k < COUNT_OF(calls); ++k) {
        x = &x;
        assert_prints(FallocMultiVecDevice(&x, calls[k].count, calls[k].size, calls[k].type),
                      calls[k].status, calls[k].words);
        assert_null(x);
    }
    x = &x;
    assert_prints(allocateMultiDouble(&x, 1 << 16, 1 << 30), SPGPU_OUTOFMEMORY, "memory");
    assert_null(x);
    assert_unsupported(allocateMultiDoubleComplex(&x, INT_MAX, INT_MAX), "too many");
    assert_unsupported(FallocMultiVecDevice(NULL, 1, 1, SPGPU_TYPE_INT), "vec is NULL");
    assert_unsupported(allocMultiVecDevice(&x, NULL), "p is NULL");
    assert_prints(getMultiVecDeviceSize(NULL), 0, "vec is NULL");
    assert_silent(freeMultiVecDevice(NULL));
    assert_working();
}

static void byte_counts_have_64_bits(const fixture *f)
{
    start(f);
    void *buffer = NULL;
    assert_prints(allocRemoteBuffer(&buffer, ((size_t)1 << 50) + 8), SPGPU_OUTOFMEMORY, "memory");
    assert_unsupported(allocRemoteBuffer(&buffer, (size_t)-1), "bytes is negative");
    assert_null(buffer);
    assert_done(allocRemoteBuffer(&buffer, 0));
}

static void mapped_memory_is_reached_by_kernels(const fixture *f)
{
    spgpuHandle_t h = start(f);
    static double registered[2] = {3, 4}, by_halves[2] = {5, 12};
    void *allocated = NULL, *aliases[3] = {NULL};
    assert_done(registerMappedMemory(registered, &aliases[0], sizeof registered));
    assert_done(hostRegisterMapped(by_halves, sizeof by_halves));
    assert_done(getDevicePointer(&aliases[1], by_halves));
    assert_done(allocMappedMemory(&allocated, &aliases[2], sizeof registered));
    assert_silent(spgpuDaxpby(h, aliases[2], 2, 1, aliases[0], 1, aliases[1]));
    assert_done(unregisterMappedMemory(registered));
    assert_done(unregisterMapped(by_halves));
    assert_memory_equal(allocated, ((double[]){8, 16}), sizeof registered);

    assert_done(registerMappedDouble(registered, &aliases[0], 0, 0));
    assert_done(unregisterMapped(registered));
    assert_ok(tv_memory_free(f->context, TV_MEMORY_PINNED, allocated));
}

static void a_handle_from_either_interface_works_in_the_other(const fixture *f)
{
    start(f);
    tv_context *context = NULL;
    tv_multivec *ours = NULL, *column = NULL;
    void *theirs = NULL;
    double results[2];
    assert_ok(tv_psblas_context(&context));
    assert_int_equal(tv_context_backend(context), f->backend);
    assert_ptr_equal(tv_queue_stream(tv_context_queue(context)), psb_cudaGetStream());
    assert_ok(tv_multivec_create(&ours, context, TV_DOUBLE, 2, 2));
    assert_done(FallocMultiVecDevice(&theirs, 2, 2, SPGPU_TYPE_DOUBLE));
    tv_context_free(context);

    assert_ok(tv_write(theirs, ((double[]){3, 4, 5, 12}), 2));
    assert_done(axpbyMultiVecDeviceDouble(2, 2, theirs, 1, ours));
    assert_ok(tv_dot(ours, theirs, results));
    assert_true(results[0] == 50 && results[1] == 338);
    assert_ok(tv_multivec_view_columns(&column, theirs, 1, 1));
    tv_multivec_free(theirs);
    assert_done(nrm2MultiVecDeviceDouble(results, 2, column));
    assert_exactly(results[0], 13);
    assert_silent(freeMultiVecDevice(column));
    assert_silent(freeMultiVecDevice(ours));
    assert_refused(tv_psblas_context(NULL), "context is NULL");
}

/* Callers size their host arrays by that rule. */
static void a_single_column_has_its_size_for_a_pitch(const fixture *f)
{
    start(f);
    void *block = NULL;
    tv_multivec *columns[2] = {NULL};
    assert_done(FallocMultiVecDevice(&block, 2, 2, SPGPU_TYPE_DOUBLE));
    assert_ok(tv_write(block, ((double[]){3, 4, 5, 12}), 2));
    assert_ok(tv_multivec_view_columns(&columns[0], block, 0, 1));
    assert_ok(tv_multivec_wrap(&columns[1], tv_multivec_context(block), TV_DOUBLE, 2, 1,
                               tv_multivec_data(block), 7));
    for (int k = 0; k < 2; ++k) {
        double host[32] = {0, 0, -1};
        assert_int_equal(getMultiVecDevicePitch(columns[k]), 2);
        assert_done(readMultiVecDeviceDouble(columns[k], host));
        assert_memory_equal(host, ((double[32]){3, 4, -1}), sizeof host);
    }
    FREE_ALL(block, columns[0], columns[1]);
}

typedef struct triangle {
    double sides[2], hypotenuse;
    int wrong;
} triangle;

static void *measure_again_and_again(void *argument)
{
    triangle *t = argument;
    for (int round = 0; round < (small_sizes_only() ? 20 : 500); ++round) {
        void *x = NULL;
        double norm = 0;
        t->wrong += FallocMultiVecDevice(&x, 1, 2, SPGPU_TYPE_DOUBLE) ||
                    writeMultiVecDeviceDouble(x, t->sides) ||
                    nrm2MultiVecDeviceDouble(&norm, 2, x) || norm != t->hypotenuse;
        freeMultiVecDevice(x);
    }
    return NULL;
}

static void two_threads_get_their_own_results(const fixture *f)
{
    start(f);
    triangle triangles[] = {{{3, 4}, 5, 0}, {{5, 12}, 13, 0}};
    pthread_t threads[2];
    for (int k = 0; k < 2; ++k)
        assert_int_equal(pthread_create(&threads[k], NULL, measure_again_and_again, &triangles[k]),
                         0);
    for (int k = 0; k < 2; ++k)
        assert_int_equal(pthread_join(threads[k], NULL), 0);
    assert_int_equal(triangles[0].wrong + triangles[1].wrong, 0);
}

/* On the host, only the pages that are touched cost anything. */
static void offsets_past_4_gib_are_reached(const fixture *f)
{
    enum { N = (1 << 29) + 3 };
    need_memory(f, 8LL * N);
    start(f);
    void *x = NULL;
    vector idx = vector_of_indices(2, (const int[]){N, N - 2}),
           buf = vector_create(TV_DOUBLE, 2, 1);
    assert_done(FallocMultiVecDevice(&x, 1, N, SPGPU_TYPE_DOUBLE));
    assert_done(setscalMultiVecDeviceDouble(7, N - 2, N, 1, x));
    assert_done(writeDoubleFirst(N, tv_multivec_data(x), (double[]){9}, 1, 1));
    assert_done(igathMultiVecDeviceDoubleVecIdx(x, 0, 2, 1, idx.x, 1, buf.x->v_, 1));
    buf.twin[0] = 9, buf.twin[1] = 7;
    assert_vector(&buf);
    assert_silent(freeMultiVecDevice(x));
    vector_free(&idx), vector_free(&buf);
}

static void vectors_past_4_gib_move_and_reduce(const fixture *f)
{
    enum { ROWS = (1 << 28) + 1 };
    need_memory(f, 16LL * ROWS);
    start(f);
    void *x = NULL;
    double sums[2];
    assert_done(FallocMultiVecDevice(&x, 2, ROWS, SPGPU_TYPE_DOUBLE));
    const size_t pitch = getMultiVecDevicePitch(x), last = pitch + ROWS - 1;
    double *host = calloc(2 * pitch, sizeof *host);
    assert_non_null(host);
    host[last] = 5;
    assert_done(writeMultiVecDeviceDouble(x, host));
    assert_done(setscalMultiVecDeviceDouble(1, 1, ROWS - 1, 1, x));
    assert_done(axpbyMultiVecDeviceDouble(ROWS, 1, x, 1, x));
    assert_done(asumMultiVecDeviceDouble(sums, ROWS, x));
    assert_true(sums[0] == 2.0 * (ROWS - 1) && sums[1] == sums[0] + 10);
    assert_done(readMultiVecDeviceDoubleR2(x, host, (int)pitch));
    assert_true(host[last - 1] == 2 && host[last] == 10);
    assert_silent(freeMultiVecDevice(x));
    free(host);
}

int main(void)
{
    static const test_case cases[] = {
        CASE(properties_are_the_device_s, ON_BOTH, DOUBLE_ONLY),
        CASE(a_device_out_of_range_selects_device_0, ON_BOTH, DOUBLE_ONLY),
        CASE(handles_come_and_go_and_vectors_stay, ON_BOTH, DOUBLE_ONLY),
        CASE(frees_after_a_reset_are_harmless, ON_BOTH, DOUBLE_ONLY),
        CASE(gpu_init_recovers_from_the_program_s_own_reset, ON_GPU, DOUBLE_ONLY),
        CASE(a_failed_allocation_leaves_a_null_handle, ON_BOTH, DOUBLE_ONLY),
        CASE(byte_counts_have_64_bits, ON_BOTH, DOUBLE_ONLY),
        CASE(mapped_memory_is_reached_by_kernels, ON_BOTH, DOUBLE_ONLY),
        CASE(a_handle_from_either_interface_works_in_the_other, ON_BOTH, DOUBLE_ONLY),
        CASE(a_single_column_has_its_size_for_a_pitch, ON_BOTH, DOUBLE_ONLY),
        CASE(two_threads_get_their_own_results, ON_BOTH, DOUBLE_ONLY),
        CASE(offsets_past_4_gib_are_reached, ON_BOTH, DOUBLE_ONLY),
        CASE(vectors_past_4_gib_move_and_reduce, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
