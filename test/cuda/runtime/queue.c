/* Queues and graphs. */
#include "cuda/runtime/objects.h"
#include "test/support/gpu.h"
#include "test/support/values.h"

static void the_current_queue_takes_the_work(const fixture *f)
{
    tv_queue *own = tv_context_queue(f->context), *queue = NULL;
    tv_multivec *x = multivec_of(f, 2, 1, (value[]){3, 4});
    assert_ok(tv_queue_create(&queue, f->context));
    assert_ok(tv_context_set_queue(f->context, queue));
    assert_ptr_equal(tv_context_queue(f->context), queue);
    assert_ok(tv_scal(tv_real(2), x));
    assert_ok(tv_queue_wait(queue));
    assert_ok(tv_device_wait(f->context));

    void *cublas = &cublas;
    assert_ok(tv_queue_cublas(queue, &cublas));
    assert_true((cublas != NULL) == (f->backend == TV_BACKEND_CUDA));
    assert_true((tv_queue_stream(queue) != NULL) == (f->backend == TV_BACKEND_CUDA));

    tv_queue_free(queue);
    tv_queue_free(own);
    tv_queue_free(NULL);
    assert_ptr_equal(tv_context_queue(f->context), own);
    assert_holds(x, 6, 8);
    tv_multivec_free(x);
}

static void a_queue_serves_only_its_context(const fixture *f)
{
    tv_context *host = NULL;
    assert_ok(tv_context_create(&host, TV_BACKEND_HOST, 0));
    assert_refused(tv_context_set_queue(f->context, tv_context_queue(host)), "another context");
    assert_ok(tv_queue_wait_for(tv_context_queue(host), tv_context_queue(f->context)));
    tv_context_free(host);
}

static void results_are_fresh_behind_a_slow_kernel(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 4, 1, (value[]){0, 0, 0, 0});
    void *streams[] = {foreign_stream_create(1), foreign_stream_create(0), NULL};
    for (int k = 0; k < 3; ++k) {
        tv_queue *queue = NULL;
        double norm = 0;
        assert_ok(tv_queue_wrap(&queue, f->context, streams[k]));
        assert_ptr_equal(tv_queue_stream(queue), streams[k]);
        assert_ok(tv_context_set_queue(f->context, queue));
        slow_fill(streams[k], tv_multivec_data(x), 4, k + 1);
        assert_ok(tv_nrm2(x, &norm));
        assert_exactly(norm, 2 * (k + 1));
        slow_fill(streams[k], tv_multivec_data(x), 4, -k);
        assert_holds(x, -k, -k, -k, -k);
        tv_queue_free(queue);
    }
    foreign_stream_free(streams[0]);
    foreign_stream_free(streams[1]);
    tv_multivec_free(x);
}

static const tvk_backend *real_backend;
static int waits;

static tv_status count_wait(tvk_queue *queue)
{
    ++waits;
    return real_backend->queue->wait(queue);
}

#define assert_waits(call)                                                                         \
    do {                                                                                           \
        waits = 0;                                                                                 \
        assert_ok(call);                                                                           \
        assert_true(waits > 0);                                                                    \
    } while (0)

/* A rank without rows relies on a call's wait, for its earlier transfers, as the others do. */
static void empty_calls_wait_too(const fixture *f)
{
    static tvk_backend counting;
    static tvk_queue_ops counting_queue;
    tv_context *context = NULL;
    assert_ok(tv_context_create(&context, f->backend, 0));
    real_backend = context->backend;
    counting = *real_backend;
    counting_queue = *real_backend->queue;
    counting_queue.wait = count_wait;
    counting.queue = &counting_queue;
    context->backend = &counting;

    tv_multivec *no_rows = NULL, *no_columns = NULL;
    tv_index_list *list = NULL;
    double host[1];
    assert_waits(tv_multivec_create(&no_rows, context, TV_DOUBLE, 0, 1));
    assert_waits(tv_multivec_create(&no_columns, context, TV_DOUBLE, 1, 0));
    assert_waits(tv_read(no_rows, host, 1));
    assert_waits(tv_nrm2(no_columns, host));
    assert_waits(tv_axpby_nrm2(tv_real(1), no_columns, tv_real(1), no_columns, host));
    assert_waits(tv_dots(1, &no_columns, &no_columns, host));
    assert_waits(tv_gram(no_rows, no_rows, host, 1));
    assert_waits(tv_index_list_create(&list, context, 0, 0, NULL, 0));
    tv_index_list_free(list);
    tv_multivec_free(no_rows);
    tv_multivec_free(no_columns);
    tv_context_free(context);
}

static void one_queue_waits_for_another(const fixture *f)
{
    tv_queue *slow = NULL;
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){0});
    assert_ok(tv_queue_create(&slow, f->context));
    assert_ok(tv_scal(tv_real(1), x)); /* loading a kernel waits for the device */
    slow_fill(tv_queue_stream(slow), tv_multivec_data(x), 1, 3);
    assert_ok(tv_queue_wait_for(tv_context_queue(f->context), slow));
    assert_ok(tv_scal(tv_real(2), x));
    assert_holds(x, 6);
    tv_queue_free(slow);
    tv_multivec_free(x);
}

static void a_new_multivector_is_ready_for_any_queue(const fixture *f)
{
    tv_queue *other = NULL;
    tv_multivec *first = multivec_of(f, 2, 1, (value[]){0, 0}), *x = NULL; /* loads the kernel */
    assert_ok(tv_queue_create(&other, f->context));
    slow_fill(tv_queue_stream(tv_context_queue(f->context)), NULL, 0, 0);
    assert_ok(tv_multivec_create(&x, f->context, TV_DOUBLE, 2, 1));
    assert_ok(tv_context_set_queue(f->context, other));
    assert_ok(tv_write(x, ((double[]){3, 4}), 2));
    assert_ok(tv_device_wait(f->context));
    assert_holds(x, 3, 4);
    tv_queue_free(other);
    FREE_ALL(first, x);
}

static void a_graph_replays_with_fresh_coefficients(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 2, 1, (value[]){1, -1}),
                *sum = multivec_of(f, 1, 1, (value[]){0});
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_asum_into(x, sum));
    assert_ok(tv_scal(tv_per_column(sum), x));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_holds(x, 1, -1);
    assert_ok(tv_graph_replay(graph));
    assert_ok(tv_graph_replay(graph));
    assert_holds(x, 8, -8);
    tv_graph_free(graph);
    FREE_ALL(x, sum);
}

static void a_graph_keeps_its_operands(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 2, 1, (value[]){1, 2}), *y = multivec_of(f, 1, 1, (value[]){0});
    tv_multivec *unused = multivec_of(f, 1, 1, (value[]){0});
    tv_index_list *list = NULL;
    tv_graph *graph = NULL;
    assert_ok(tv_index_list_create(&list, f->context, 2, 1, (int64_t[]){1}, 0));
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_gather(list, x, y));
    FREE_ALL(x, unused);
    assert_ok(tv_graph_end(&graph, f->context));
    tv_index_list_free(list);

    x = multivec_of(f, 2, 1, (value[]){7, 7}); /* would take the freed memory */
    assert_ok(tv_graph_replay(graph));
    assert_holds(y, 2);
    tv_graph_free(graph);
    FREE_ALL(x, y);
}

static void recording_refuses_what_would_wait(const fixture *f)
{
    tv_multivec *x = multivec_of(f, 1, 1, (value[]){2}), *y = NULL;
    tv_queue *other = NULL;
    tv_graph *graph = NULL;
    double number = 0;
    assert_ok(tv_queue_create(&other, f->context));
    assert_refused(tv_graph_end(&graph, f->context), "no graph is being recorded");
    assert_ok(tv_graph_begin(f->context));
    assert_fails(tv_graph_begin(f->context), TV_ERROR_RECORDING, "already");
    assert_fails(tv_nrm2(x, &number), TV_ERROR_RECORDING, "tv_nrm2: this call waits");
    assert_fails(tv_read(x, &number, 1), TV_ERROR_RECORDING, "tv_read");
    assert_fails(tv_context_wait(f->context), TV_ERROR_RECORDING, "tv_context_wait");
    assert_fails(tv_multivec_clone(&y, x), TV_ERROR_RECORDING, "tv_multivec_clone");
    assert_fails(tv_context_set_queue(f->context, other), TV_ERROR_RECORDING, "current queue");
    assert_ok(tv_scal(tv_real(3), x));
    assert_ok(tv_graph_end(&graph, f->context));

    assert_ok(tv_context_set_queue(f->context, other));
    assert_refused(tv_graph_replay(graph), "not the one that recorded");
    assert_ok(tv_graph_begin(f->context));
    tv_queue_free(other); /* abandons that recording */
    assert_ok(tv_graph_replay(graph));
    assert_holds(x, 6);
    tv_graph_free(graph);
    tv_multivec_free(x);
}

static void an_empty_graph_does_nothing(const fixture *f)
{
    tv_graph *graph = NULL;
    assert_ok(tv_graph_begin(f->context));
    assert_ok(tv_graph_end(&graph, f->context));
    assert_ok(tv_graph_replay(graph));
    tv_graph_free(graph);
}

int main(void)
{
    const test_case cases[] = {
        CASE(the_current_queue_takes_the_work, ON_BOTH, DOUBLE_ONLY),
        CASE(a_queue_serves_only_its_context, ON_BOTH, DOUBLE_ONLY),
        CASE(results_are_fresh_behind_a_slow_kernel, ON_GPU, DOUBLE_ONLY),
        CASE(empty_calls_wait_too, ON_BOTH, DOUBLE_ONLY),
        CASE(one_queue_waits_for_another, ON_GPU, DOUBLE_ONLY),
        CASE(a_new_multivector_is_ready_for_any_queue, ON_GPU, DOUBLE_ONLY),
        CASE(a_graph_replays_with_fresh_coefficients, ON_BOTH, FLOATING_TYPES),
        CASE(a_graph_keeps_its_operands, ON_BOTH, ALL_TYPES),
        CASE(recording_refuses_what_would_wait, ON_BOTH, DOUBLE_ONLY),
        CASE(an_empty_graph_does_nothing, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
