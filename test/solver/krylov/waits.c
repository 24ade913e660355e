/* No method waits for the host in an iteration. The waits are
 * counted by standing in for the back end's entries that can wait. */
#include "cuda/runtime/objects.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 30, FEWER = 10, MORE = 30 };

static const tvk_backend *real;
static int64_t waits;

static tv_status wait_for_queue(tvk_queue *queue)
{
    ++waits;
    return real->queue->wait(queue);
}

static tv_status start_transfer(tvk_queue *queue, const tvk_transfer_task *task)
{
    waits += task->wait;
    return real->transfer->start(queue, task);
}

static tv_status reduce(tvk_queue *queue, const tvk_reduce_task *task, void *partials)
{
    waits += partials != NULL;
    return real->reduce->run(queue, task, partials);
}

static tv_status reduce_fused(tvk_queue *queue, const tvk_fused_task *task, void *partials,
                              int64_t pitch)
{
    waits += partials != NULL;
    return real->reduce->fused(queue, task, partials, pitch);
}

static tv_status run_block(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials)
{
    waits += partials != NULL;
    return real->block->run(queue, task, partials);
}

static int64_t waits_of_solve(const fixture *f, const problem *p, tv_status *status)
{
    real = f->context->backend;
    tvk_queue_ops queue = *real->queue;
    tvk_transfer_ops transfer = *real->transfer;
    tvk_reduce_ops reductions = *real->reduce;
    tvk_block_ops block = *real->block;
    queue.wait = wait_for_queue;
    transfer.start = start_transfer;
    reductions.run = reduce;
    reductions.fused = reduce_fused;
    block.run = run_block;
    tvk_backend counting = *real;
    counting.queue = &queue;
    counting.transfer = &transfer;
    counting.reduce = &reductions;
    counting.block = &block;

    assert_ok(tv_fill(tv_real(0), p->x));
    waits = 0;
    f->context->backend = &counting;
    *status = tv_solve(p->solver, p->b, p->x);
    f->context->backend = real;
    return waits;
}

static int64_t waits_of_steps(const fixture *f, const problem *p, int64_t iterations)
{
    tv_status status = TV_OK;
    assert_ok(tv_solver_set_max_iterations(p->solver, iterations));
    const int64_t count = waits_of_solve(f, p, &status);
    assert_int_equal(status, TV_ERROR_CONVERGENCE);
    assert_int_equal(result_of(p, 0).iterations, iterations);
    return count;
}

static bool may_wait_in_messages(const fixture *f)
{
    return test_ranks() > 1 && !is_in_queue_order(f);
}

/* Multigrid would come to the end of the precision in the longer solve, and restart. */
static void more_iterations_take_no_more_waits(const fixture *f)
{
    if (may_wait_in_messages(f))
        skip();
    int combination = 0;
    for (int64_t columns = 1; columns <= 2; ++columns) {
        problem p = problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   columns, NULL);
        for (tv_method method = 0; method < METHODS; ++method)
            for (tv_preconditioner m = 0; m <= TV_PRECONDITIONER_ILU; ++m) {
                if (!is_sampled(f, ++combination))
                    continue;
                const int64_t shrink = m == TV_PRECONDITIONER_AMG ? 5 : 1;
                problem_use(&p, method, m);
                assert_ok(tv_solver_set_tolerance(p.solver, 0));
                assert_ok(tv_solver_prepare(p.solver, columns));
                const int64_t fewer = waits_of_steps(f, &p, FEWER / shrink);
                assert_in_range(fewer, 1, FEWER);
                assert_int_equal(waits_of_steps(f, &p, MORE / shrink), fewer);
            }
        problem_free(&p);
    }
}

/* With a tolerance, the host looks more often where an iteration past the last would cost. */
static void a_solve_looks_seldom_and_counts_exactly(const fixture *f)
{
    if (test_ranks() > 1)
        skip();
    problem p =
        problem_create(f, penalty_matrix(f->type, SIDE, 1), TV_PRECONDITIONER_NONE, 1, NULL);
    for (tv_method method = 0; method < METHODS; ++method)
        for (tv_preconditioner m = TV_PRECONDITIONER_JACOBI; m < PRECONDITIONERS; ++m) {
            problem_use(&p, method, m);
            history h = {0};
            tv_status status = TV_OK;
            assert_ok(tv_solver_set_restart(p.solver, MAX_HISTORY));
            assert_ok(tv_solver_prepare(p.solver, 1));
            assert_ok(tv_solver_set_monitor(p.solver, record_history, &h));
            const int64_t count = waits_of_solve(f, &p, &status);
            assert_ok(status);
            const int64_t iterations = iterations_to_converge(&p, 0);
            assert_int_equal(h.count, iterations + 1);
            assert_true(h.residuals[iterations] <= default_tolerance(f->type));
            assert_true(h.residuals[iterations - 1] > default_tolerance(f->type));
            const bool idles_for_free =
                m == TV_PRECONDITIONER_JACOBI && method != TV_METHOD_BLOCK_CG;
            assert_in_range(count, 1, idles_for_free ? 10 : 18);
        }
    problem_free(&p);
}

const test_case wait_cases[] = {
    CASE(more_iterations_take_no_more_waits, ON_BOTH, DOUBLE_ONLY),
    CASE(a_solve_looks_seldom_and_counts_exactly, ON_BOTH, DOUBLE_ONLY),
    {NULL},
};
