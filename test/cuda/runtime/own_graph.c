/* The graphs that the library records for itself. */
#include "cuda/runtime/objects.h"
#include "test/support/values.h"

enum { STEPS = 100 };

typedef struct operands {
    tv_context *context;
    tv_multivec *x, *y, *ones;
    tv_status (*last_call)(struct operands *);
} operands;

static operands operands_of(const fixture *f)
{
    return (operands){.context = f->context,
                      .x = multivec_of(f, 2, 2, (value[]){1, 2, 3, 4}),
                      .y = multivec_of(f, 2, 2, (value[]){0, 0, 0, 0}),
                      .ones = multivec_of(f, 2, 2, (value[]){0, 0, 0, 0})};
}

/* Adds 1 to x STEPS times, by calls that each need the one before. */
static tv_status count_up(void *argument)
{
    operands *o = argument;
    const int64_t bytes = 2 * (int64_t)tv_type_size(tv_multivec_type(o->x));
    const int64_t pitch = tv_multivec_pitch(o->x) * bytes / 2;
    const char *x = tv_multivec_data(o->x);
    char *y = tv_multivec_data(o->y);
    for (int step = 0; step < STEPS; ++step) {
        TVI_TRY(tv_fill(tv_real(1), o->ones));
        TVI_TRY(tv_copy_bytes(o->context, NULL, TV_ASYNC, bytes, x, y));
        TVI_TRY(tv_copy_bytes(o->context, NULL, TV_ASYNC, bytes, x + pitch, y + pitch));
        TVI_TRY(tv_axpby(tv_real(1), o->y, tv_real(1), o->ones));
        TVI_TRY(tv_copy(o->ones, o->x));
    }
    return o->last_call ? o->last_call(o) : TV_OK;
}

static void kernels_copies_and_fills_replay_in_order(const fixture *f)
{
    operands o = operands_of(f);
    tv_graph *graph = NULL;
    assert_ok(tvi_graph_record(&graph, f->context, count_up, &o));
    assert_holds(o.x, 1, 2, 3, 4);
    assert_holds(o.y, 0, 0, 0, 0);
    assert_ok(tv_graph_replay(graph));
    assert_ok(tv_graph_replay(graph));
    assert_holds(o.x, 1 + 2 * STEPS, 2 + 2 * STEPS, 3 + 2 * STEPS, 4 + 2 * STEPS);
    tv_graph_free(graph);
    FREE_ALL(o.x, o.y, o.ones);
}

static tv_status wait_for_queue(operands *o)
{
    return tv_context_wait(o->context);
}

static tv_status ask_for_stream(operands *o)
{
    (void)tv_queue_stream(tv_context_queue(o->context));
    return TV_OK;
}

static tv_status call_cublas(operands *o)
{
    return tv_gemm('N', 'N', tv_real(1), o->ones, o->ones, tv_real(0), o->y);
}

static void other_work_fails_the_recording_and_runs_plainly(const fixture *f)
{
    tv_status (*const last_calls[])(operands *) = {wait_for_queue, ask_for_stream, call_cublas};
    const int count = f->backend == TV_BACKEND_CUDA ? 3 : 2;
    for (int k = 0; k < count; ++k) {
        operands o = operands_of(f);
        o.last_call = last_calls[k];
        tv_graph *graph = NULL;
        assert_fails(tvi_graph_record(&graph, f->context, count_up, &o), TV_ERROR_RECORDING, "");
        assert_null(graph);
        assert_holds(o.x, 1, 2, 3, 4);
        assert_holds(o.y, 0, 0, 0, 0);
        assert_ok(count_up(&o));
        assert_holds(o.x, 1 + STEPS, 2 + STEPS, 3 + STEPS, 4 + STEPS);
        FREE_ALL(o.x, o.y, o.ones);
    }
}

int main(void)
{
    const test_case cases[] = {
        CASE(kernels_copies_and_fills_replay_in_order, ON_BOTH, FLOATING_TYPES),
        CASE(other_work_fails_the_recording_and_runs_plainly, ON_BOTH, DOUBLE_ONLY),
    };
    return RUN_SUITE(cases);
}
