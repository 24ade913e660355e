/* When transfers happen: behind slow kernels, on several queues, and in graphs. */
#include <string.h>

#include "test/cuda/transfer/buffer.h"
#include "test/support/gpu.h"

enum { SIDE = 96, COUNT = SIDE * SIDE, BYTES = COUNT * sizeof(double) };

/* Each takes another path on the GPU, and each done twice gives back what it started with. */
typedef enum form { CONTIGUOUS, REVERSED, TRANSPOSED, FORMS } form;

static tv_status move(tv_queue *queue, tv_completion completion, direction way, form how,
                      const buffer *source, const buffer *target)
{
    tv_context *c = source->context;
    const double *from = (const double *)source->data;
    double *to = (double *)target->data;
    const int64_t inc = how == REVERSED ? -1 : 1;
    if (how != TRANSPOSED)
        return way == SET   ? tv_set_vector(c, queue, completion, COUNT, from, inc, to, 1)
               : way == GET ? tv_get_vector(c, queue, completion, COUNT, from, inc, to, 1)
                            : tv_copy_vector(c, queue, completion, COUNT, from, inc, to, 1);
    return way == SET
               ? tv_set_transposed(c, queue, completion, 'T', SIDE, SIDE, from, SIDE, to, SIDE, 20)
           : way == GET
               ? tv_get_transposed(c, queue, completion, 'T', SIDE, SIDE, from, SIDE, to, SIDE, 20)
               : tv_copy_transposed(c, queue, completion, 'T', SIDE, SIDE, from, SIDE, to, SIDE);
}

/* host -> device -> device -> device -> host */
typedef struct round_trip {
    buffer start, first, second, end;
} round_trip;

static round_trip trip_create(const fixture *f, residence host)
{
    return (round_trip){
        buffer_create(f->context, host, BYTES, 0), buffer_create(f->context, DEVICE, BYTES, 0),
        buffer_create(f->context, DEVICE, BYTES, 0), buffer_create(f->context, host, BYTES, 0)};
}

static void trip_start(round_trip *t, tv_queue *queue, form how)
{
    assert_ok(move(queue, TV_ASYNC, SET, how, &t->start, &t->first));
    assert_ok(move(queue, TV_ASYNC, COPY, how, &t->first, &t->second));
    assert_ok(move(queue, TV_ASYNC, COPY, how, &t->second, &t->first));
    assert_ok(move(queue, TV_ASYNC, GET, how, &t->first, &t->end));
}

static void trip_finish(round_trip *t)
{
    memcpy(t->end.twin, t->start.data, BYTES);
    assert_buffer(&t->end);
    buffer_free(&t->start);
    buffer_free(&t->first);
    buffer_free(&t->second);
    buffer_free(&t->end);
}

/* The two queues share the context's staging memory, and the first is held up while it has it. */
static void complete_after_the_queue_wait(const fixture *f)
{
    tv_queue *slow = NULL, *fast = NULL;
    assert_ok(tv_queue_create(&slow, f->context));
    assert_ok(tv_queue_create(&fast, f->context));
    for (int k = 0; k < 2 * FORMS; ++k) {
        const residence host = k < FORMS ? PINNED : PAGEABLE;
        round_trip a = trip_create(f, host), b = trip_create(f, host);
        hold_up(f, slow);
        assert_ok(move(slow, TV_ASYNC, SET, (form)(k % FORMS), &a.start, &a.first));
        trip_start(&b, fast, (form)(k % FORMS));
        hold_up(f, slow);
        assert_ok(move(slow, TV_ASYNC, GET, (form)(k % FORMS), &a.first, &a.end));
        assert_ok(tv_queue_wait(fast));
        assert_memory_equal(b.end.data, b.start.data, BYTES);
        assert_ok(tv_queue_wait(slow));
        trip_finish(&a);
        trip_finish(&b);
    }
    tv_queue_free(slow);
    tv_queue_free(fast);
}

static void fresh_values_behind_a_slow_kernel(const fixture *f)
{
    void *stream = foreign_stream_create(1);
    tv_queue *queue = NULL;
    assert_ok(tv_queue_wrap(&queue, f->context, stream));
    for (int k = 0; k < 2 * FORMS; ++k) {
        buffer device = buffer_create(f->context, DEVICE, BYTES, 0);
        buffer host = buffer_create(f->context, k < FORMS ? PINNED : PAGEABLE, BYTES, 0);
        slow_fill(stream, (double *)device.data, COUNT, k + 1);
        assert_ok(move(queue, TV_WAIT, GET, (form)(k % FORMS), &device, &host));
        for (int i = 0; i < COUNT; ++i)
            ((double *)host.twin)[i] = k + 1;
        assert_buffer(&host);

        /* The set lands after the kernel, and is done with its source when it returns. */
        slow_fill(stream, (double *)device.data, COUNT, -1);
        assert_ok(move(queue, TV_WAIT, SET, (form)(k % FORMS), &host, &device));
        memset(host.data, 0, BYTES);
        memcpy(device.twin, host.twin, BYTES);
        assert_buffer(&device);
        buffer_free(&device);
        buffer_free(&host);
    }
    tv_queue_free(queue);
    foreign_stream_free(stream);
}

static void graphs_read_their_sources_at_each_replay(const fixture *f)
{
    for (int how = 0; how < FORMS; ++how) {
        round_trip t = trip_create(f, PINNED);
        tv_graph *graph = NULL;
        assert_ok(tv_graph_begin(f->context));
        trip_start(&t, NULL, (form)how);
        assert_fails(move(NULL, TV_WAIT, COPY, (form)how, &t.first, &t.second), TV_ERROR_RECORDING,
                     "graph");
        assert_ok(tv_graph_end(&graph, f->context));
        assert_buffer(&t.first);
        for (int replay = 0; replay < 2; ++replay) {
            ((double *)t.start.data)[5] = replay;
            assert_ok(tv_graph_replay(graph));
            assert_ok(tv_context_wait(f->context));
            assert_memory_equal(t.end.data, t.start.data, BYTES);
        }
        tv_graph_free(graph);
        trip_finish(&t);
    }
}

static void pageable_memory_cannot_be_recorded(const fixture *f)
{
    buffer host = buffer_create(f->context, PAGEABLE, BYTES, 0);
    buffer device = buffer_create(f->context, DEVICE, BYTES, 0);
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    for (int how = 0; how < FORMS; ++how) {
        assert_fails(move(NULL, TV_ASYNC, SET, (form)how, &host, &device), TV_ERROR_RECORDING,
                     "pinned");
        assert_fails(move(NULL, TV_ASYNC, GET, (form)how, &device, &host), TV_ERROR_RECORDING,
                     "pinned");
    }
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_graph_replay(graph));
    assert_buffer(&device);
    assert_buffer(&host);
    tv_graph_free(graph);
    buffer_free(&host);
    buffer_free(&device);
}

int main(void)
{
    const test_case cases[] = {
        CASE(complete_after_the_queue_wait, ON_BOTH, DOUBLE_ONLY),
        CASE(fresh_values_behind_a_slow_kernel, ON_GPU, DOUBLE_ONLY),
        CASE(graphs_read_their_sources_at_each_replay, ON_BOTH, DOUBLE_ONLY),
        CASE(pageable_memory_cannot_be_recorded, ON_GPU, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
