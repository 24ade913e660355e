/* Calls that promise to wait do so, and no wait gets in the way of another context's work. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/platforms/support.h"

static struct {
    atomic_bool ends;
    atomic_int waits, failures;
} waiter;

static void *wait_again_and_again(void *unused)
{
    while (!waiter.ends) {
        waiter.failures += cudaDeviceSynchronize() != cudaSuccess;
        ++waiter.waits;
        usleep(50);
    }
    return unused;
}

static void a_solve_and_another_thread_s_waits_both_succeed(const fixture *f)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, wait_again_and_again, NULL), 0);
    while (waiter.waits == 0)
        usleep(50);
    for (int round = 0; round < (small_sizes_only() ? 2 : 100); ++round)
        check_solve(f, 8);
    waiter.ends = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(waiter.failures, 0);
}

/* A flag in pinned memory that a slow kernel sets, on a stream that no other is ordered with. */
typedef struct slow_work {
    void *stream;
    double *done;
} slow_work;

static void start_slow_work(const slow_work *work)
{
    *work->done = 0;
    slow_fill(work->stream, work->done, 1, 1);
}

#define assert_waits_for(work, call)                                                               \
    do {                                                                                           \
        start_slow_work(work);                                                                     \
        call;                                                                                      \
        assert_exactly(*(volatile double *)(work)->done, 1);                                       \
    } while (0)

/* Makes a context, uses all that it can hold, and lets go of everything. */
static void calls_wait_as_promised(const fixture *f)
{
    const fixture own = with_new_context(f);
    slow_work work = {.stream = foreign_stream_create(1)};
    assert_cuda(cudaHostAlloc((void **)&work.done, sizeof *work.done, cudaHostAllocMapped));
    assert_ok(tv_context_set_pool(own.context, 1 << 20));
    check_block_products(&own, 128);

    assert_waits_for(&work, assert_ok(tv_device_wait(own.context)));
    for (tv_memory_kind kind = TV_MEMORY_DEVICE; kind <= TV_MEMORY_MANAGED; ++kind) {
        void *memory = NULL;
        assert_ok(tv_memory_allocate(&memory, own.context, kind, 8));
        assert_waits_for(&work, assert_ok(tv_memory_free(own.context, kind, memory)));
    }
    void *array = malloc(4096);
    assert_ok(tv_memory_register(own.context, array, 4096, NULL));
    assert_waits_for(&work, assert_ok(tv_memory_unregister(own.context, array)));
    free(array);

    tv_queue *queue = NULL;
    assert_ok(tv_queue_wrap(&queue, own.context, work.stream));
    assert_waits_for(&work, tv_queue_free(queue));
    foreign_stream_free(work.stream);
    assert_ok(tv_queue_create(&queue, own.context));
    work.stream = tv_queue_stream(queue);
    assert_waits_for(&work, tv_queue_free(queue));

    tv_context_free(own.context);
    assert_cuda(cudaFreeHost(work.done));
}

static void another_context_s_waits_spare_a_recording(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){1});
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_scal(tv_real(2), x));
    calls_wait_as_promised(f);
    assert_ok(tv_scal(tv_real(3), x));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_graph_replay(graph));
    assert_holds(x, 6);
    tv_graph_free(graph);
    tv_multivec_free(x);
}

static void a_wait_that_a_capture_refuses_is_no_dead_device(const fixture *f)
{
    void *x = start_psblas();
    cudaStream_t stream = foreign_stream_create(1);
    cudaGraph_t broken = NULL;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    assert_fails(tv_device_wait(f->context), TV_ERROR_RECORDING, "captur");
    assert_done(gpuInit(0));
    (void)cudaStreamEndCapture(stream, &broken);
    (void)take_cuda_error();
    foreign_stream_free(stream);
    check_psblas_vector(x);
}

/* An idle stream is what makes a kernel's writes certain to be visible to the host. */
static void what_a_reduction_wrote_is_visible_to_the_host(const fixture *f)
{
    enum { ROWS = 1 << 16, ROUNDS = 20 };
    cudaStream_t stream = tv_queue_stream(tv_context_queue(f->context));
    for (tv_memory_kind kind = TV_MEMORY_PINNED; kind <= TV_MEMORY_MANAGED; ++kind) {
        double *host = NULL, result = 0;
        tv_multivec *ones = NULL, *y = NULL;
        assert_ok(tv_memory_allocate((void **)&host, f->context, kind, ROWS * sizeof *host));
        assert_ok(tv_multivec_wrap(&y, f->context, TV_DOUBLE, ROWS, 1, host, ROWS));
        assert_ok(tv_multivec_create(&ones, f->context, TV_DOUBLE, ROWS, 1));
        assert_ok(tv_fill(tv_real(1), ones));
        for (int round = 1; round <= ROUNDS; ++round) {
            if (round % 2)
                assert_ok(tv_axpby_dot(tv_real(round), ones, tv_real(0), y, ones, &result));
            else
                assert_ok(tv_axpby_nrm2(tv_real(round), ones, tv_real(0), y, &result));
            assert_cuda(cudaStreamQuery(stream));
            assert_true(host[0] == round && host[ROWS - 1] == round);
        }
        FREE_ALL(ones, y);
        assert_ok(tv_memory_free(f->context, kind, host));
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(calls_wait_as_promised, ON_GPU, DOUBLE_ONLY),
        CASE(what_a_reduction_wrote_is_visible_to_the_host, ON_GPU, DOUBLE_ONLY),
        CASE(another_context_s_waits_spare_a_recording, ON_GPU, DOUBLE_ONLY),
        CASE(a_wait_that_a_capture_refuses_is_no_dead_device, ON_GPU, DOUBLE_ONLY),
        CASE(a_solve_and_another_thread_s_waits_both_succeed, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
