/* A rank whose device dies, with a transport in queue order, leaves no other waiting. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/runtime/objects.h"
#include "test/solver/comm/topics.h"
#include "test/support/gpu.h"

enum { ROWS = 40, SLOW_MICROSECONDS = 100000 };

static tv_comm *comm_in_queue_order(const fixture *f, tv_context *context)
{
    tv_comm *comm = new_comm();
    tv_transport transport =
        f->backend == TV_BACKEND_HOST ? TV_TRANSPORT_QUEUED : TV_TRANSPORT_NCCL;
    assert_ok(tv_comm_set_transport(comm, transport));
    if (tv_comm_transport(comm, context, &transport) != TV_OK) {
        assert_non_null(strstr(tv_last_error(), "cannot load NCCL"));
        tv_comm_free(comm);
        skip();
    }
    return comm;
}

/* All ranks have the last one's status and message. */
static void assert_broken(tv_status status, const char *cause)
{
    char words[64];
    (void)snprintf(words, sizeof words, "rank %d can send no more", test_ranks() - 1);
    assert_fails(status, TV_ERROR_DEVICE, words);
    assert_non_null(strstr(tv_last_error(), cause));
}

/* A host back end that acts as the GPU's does. Its device can die, and the messages that are posted
 * while it `stalls` end only when they are aborted. */
static struct {
    const tvk_backend *real;
    tvk_watch *watch;
    bool is_dead, stalls;
} device;

static tv_status device_status(void)
{
    return device.is_dead ? tv_fail(TV_ERROR_DEVICE, "the device has died") : TV_OK;
}

static tv_status add_watch(tvk_device *handle, tvk_watch *watch)
{
    (void)handle;
    device.watch = watch;
    return TV_OK;
}

static void look(tvk_device *handle)
{
    (void)handle;
    device.watch->look(device.watch->owner, device_status());
}

static tv_status post(tvk_queue *queue, tvk_queue *side, const tvk_message_task *task)
{
    TVI_TRY(device_status());
    return device.stalls ? TV_OK : device.real->exchange->post(queue, side, task);
}

static tv_status wait_for_queue(tvk_queue *queue)
{
    TVI_TRY(device_status());
    while (device.stalls) {
        look(NULL);
        TVI_TRY(device.watch->status(device.watch->owner));
        sched_yield();
    }
    return device.real->queue->wait(queue);
}

static void act_as_gpu(tv_context *context)
{
    static tvk_backend backend;
    static tvk_queue_ops queue;
    static tvk_exchange_ops exchange;
    device = (__typeof__(device)){.real = context->backend};
    backend = *device.real;
    queue = *backend.queue;
    queue.wait = wait_for_queue;
    exchange = *backend.exchange;
    exchange.post = post;
    exchange.watch = add_watch;
    exchange.look = look;
    backend.queue = &queue;
    backend.exchange = &exchange;
    context->backend = &backend;
}

/* The last rank learns of its device's death from a post, or else only while it waits for the
 * others in an agreement. Until then it is merely slow. */
static void check_death(const fixture *f, bool before_its_post)
{
    act_as_gpu(f->context);
    tv_comm *comm = comm_in_queue_order(f, f->context);
    tv_multivec *x = random_rows(f, ROWS, 1, 1), *norm = random_rows(f, 1, 1, 2);
    if (is_last_rank())
        usleep(SLOW_MICROSECONDS);
    assert_ok(tv_global_nrm2_into(comm, x, norm));
    assert_ok(tv_comm_agree(comm, tv_context_wait(f->context)));

    device.stalls = true;
    device.is_dead = is_last_rank() && before_its_post;
    const tv_status queued = tv_global_nrm2_into(comm, x, norm);
    device.is_dead = is_last_rank();
    const tv_status waited = is_last_rank() ? queued : tv_queue_wait(f->context->queue);
    assert_int_equal(waited, is_last_rank() ? TV_OK : TV_ERROR_DEVICE);
    assert_broken(tv_comm_agree(comm, waited), "the device has died");
    double value_on_host = 0;
    assert_broken(tv_global_nrm2(comm, x, &value_on_host), "the device has died");

    f->context->backend = device.real;
    tv_comm_free(comm);
    assert_ok(tv_global_nrm2(test_comm(), x, &value_on_host));
    FREE_ALL(x, norm);
}

static void a_death_ends_the_waits_of_all_ranks(const fixture *f)
{
    if (test_ranks() == 1)
        skip();
    check_death(f, true);
    check_death(f, false);
}

/* The last rank is slow after one of its looks at the residuals, and its GPU traps after a later
 * one. The others have by then queued many replays. */
static void be_slow_and_then_trap(void *data, int64_t column, int64_t iteration, double residual)
{
    (void)data, (void)column, (void)residual;
    if (iteration == 1 && is_last_rank())
        usleep(5 * SLOW_MICROSECONDS);
    if (iteration == 45 && is_last_rank())
        slow_fault();
}

/* The trap ends only that process's use of the GPU, so this is the last case of all. */
static void a_gpu_that_traps_fails_the_solve_on_all_ranks(const fixture *f)
{
    if (test_ranks() == 1 || sanitizes_gpu())
        skip();
    fixture own = *f;
    assert_ok(tv_context_create(&own.context, f->backend, 0));
    tv_comm *comm = comm_in_queue_order(f, own.context);
    tv_matrix *a = periodic_matrix(&own, comm, 100 * ROWS, 2.000001, 1);
    tv_multivec *b = random_rows(&own, 100 * ROWS, 1, 1), *x = random_rows(&own, 100 * ROWS, 1, 2);
    tv_solver *solver = NULL;
    assert_ok(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    assert_ok(tv_solver_set_tolerance(solver, 0));
    assert_ok(tv_solver_set_monitor(solver, be_slow_and_then_trap, NULL));
    assert_ok(tv_solver_set_max_iterations(solver, 42));
    assert_fails(tv_solve(solver, b, x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
    assert_ok(tv_solver_set_max_iterations(solver, 1000));
    assert_broken(tv_solve(solver, b, x), " failed: ");
    printf("# %s\n", tv_last_error());
    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_comm_free(comm);

    double norm = 0;
    assert_int_equal(tv_nrm2(b, &norm), is_last_rank() ? TV_ERROR_DEVICE : TV_OK);
    FREE_ALL(b, x);
    tv_context_free(own.context);
}

const test_case alarm_cases[] = {
    CASE(a_death_ends_the_waits_of_all_ranks, ON_HOST, DOUBLE_ONLY),
    CASE(a_gpu_that_traps_fails_the_solve_on_all_ranks, ON_GPU, DOUBLE_ONLY),
    {0},
};
