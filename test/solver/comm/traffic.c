/* What calls and iterations send, counted by standing in for MPI's functions; and how often they
 * wait, counted by standing in for the back end's. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/runtime/objects.h"
#include "test/solver/comm/topics.h"

#if TV_HAVE_MPI
enum { ROWS = 64 };

/* Of this rank. On two ranks, a reduction is one message. */
typedef struct traffic {
    int64_t reductions, reduction_bytes, messages, message_bytes, waits;
} traffic;

static traffic so_far;

static int64_t bytes_of(int count, MPI_Datatype datatype)
{
    int size = 0;
    assert_int_equal(MPI_Type_size(datatype, &size), MPI_SUCCESS);
    return (int64_t)count * size;
}

static void count_reduction(int count, MPI_Datatype datatype)
{
    ++so_far.reductions;
    so_far.reduction_bytes += bytes_of(count, datatype);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    count_reduction(count, datatype);
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    count_reduction(count, datatype);
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    count_reduction(recvcount, recvtype);
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

/* A halo's messages have datatypes of their own. */
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (datatype == MPI_BYTE) {
        count_reduction(count, datatype);
    } else {
        ++so_far.messages;
        so_far.message_bytes += bytes_of(count, datatype);
    }
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

#define assert_reductions(call, count)                                                             \
    do {                                                                                           \
        so_far = (traffic){0};                                                                     \
        assert_ok(call);                                                                           \
        assert_int_equal(so_far.reductions, count);                                                \
    } while (0)

static void collectives_are_lean(const fixture *f)
{
    if (test_ranks() != 2)
        skip();
    tv_comm *comm = channels_for(f)->comm;
    const tv_coef one = tv_real(1);
    tv_matrix *a = ring_matrix(f, comm, ROWS);
    tv_multivec *x = random_rows(f, ROWS, 1, 1), *y = random_rows(f, ROWS, 1, 2);
    tv_multivec *wide = random_rows(f, ROWS, 10, 3), *result = random_rows(f, 1, 1, 4);
    double out[100];
    assert_reductions(tv_global_dot(comm, x, y, out), 1);
    assert_int_equal(so_far.reduction_bytes, 32 + 16);
    assert_reductions(tv_global_gram(comm, wide, wide, out, 10), 1);
    assert_int_equal(so_far.reduction_bytes, 32 + 100 * 16);
    assert_reductions(tv_global_dots(comm, 1, &x, &y, out), 1);
    assert_reductions(tv_global_sum(comm, x, out), 1);
    assert_reductions(tv_global_dot_into(comm, x, y, result), 1);
    assert_reductions(tv_global_axpby_dot(comm, one, x, one, y, x, out), 2);
    assert_reductions(tv_matrix_apply(one, a, x, one, y), 2);

    assert_ok(tv_comm_defer_failures(comm, true));
    assert_reductions(tv_global_axpby_dot(comm, one, x, one, y, x, out), 1);
    assert_reductions(tv_matrix_apply(one, a, x, one, y), 0);
    assert_int_equal(so_far.messages, 1);
    assert_int_equal(so_far.message_bytes, 2 * sizeof(double));
    assert_ok(tv_comm_defer_failures(comm, false));
    tv_matrix_free(a);
    FREE_ALL(x, y, wide, result);
}

static const tvk_backend *real;

static tv_status wait_for_queue(tvk_queue *queue)
{
    ++so_far.waits;
    return real->queue->wait(queue);
}

static tv_status start_transfer(tvk_queue *queue, const tvk_transfer_task *task)
{
    so_far.waits += task->wait;
    return real->transfer->start(queue, task);
}

static tv_status reduce(tvk_queue *queue, const tvk_reduce_task *task, void *partials)
{
    so_far.waits += partials != NULL;
    return real->reduce->run(queue, task, partials);
}

static tv_status reduce_fused(tvk_queue *queue, const tvk_fused_task *task, void *partials,
                              int64_t pitch)
{
    so_far.waits += partials != NULL;
    return real->reduce->fused(queue, task, partials, pitch);
}

static tv_status run_block(tvk_queue *queue, const tvk_block_task *task, tvk_partial *partials)
{
    so_far.waits += partials != NULL;
    return real->block->run(queue, task, partials);
}

static void count_waits(tv_context *context)
{
    static tvk_backend counting;
    static tvk_queue_ops queue;
    static tvk_transfer_ops transfer;
    static tvk_reduce_ops reductions;
    static tvk_block_ops block;
    real = context->backend;
    queue = *real->queue;
    queue.wait = wait_for_queue;
    transfer = *real->transfer;
    transfer.start = start_transfer;
    reductions = *real->reduce;
    reductions.run = reduce;
    reductions.fused = reduce_fused;
    block = *real->block;
    block.run = run_block;
    counting = *real;
    counting.queue = &queue;
    counting.transfer = &transfer;
    counting.reduce = &reductions;
    counting.block = &block;
    context->backend = &counting;
}

enum { SIDE = 8, FACE = SIDE * SIDE, LAYERS = 128, BAR_ROWS = FACE * LAYERS };

/* The 7-point Laplacian on a bar, of which each rank has LAYERS layers. At most its first layer is
 * held, so that no method converges while it is counted. */
static tv_matrix *bar_matrix(const fixture *f, tv_comm *comm, bool is_held)
{
    static int64_t starts[BAR_ROWS + 1], indices[7 * BAR_ROWS];
    static double values[7 * BAR_ROWS];
    const int64_t strides[] = {1, SIDE, FACE},
                  extents[] = {SIDE, SIDE, (int64_t)LAYERS * test_ranks()};
    int64_t count = 0;
    for (int64_t i = 0; i < BAR_ROWS; ++i) {
        const int64_t row = (int64_t)test_rank() * BAR_ROWS + i, diagonal = count++;
        indices[diagonal] = row;
        values[diagonal] = is_held && row < FACE;
        for (int k = 0; k < 6; ++k) {
            const int64_t step = k % 2 ? 1 : -1, at = row / strides[k / 2] % extents[k / 2] + step;
            if (at < 0 || at == extents[k / 2])
                continue;
            indices[count] = row + step * strides[k / 2];
            values[count++] = -1;
            ++values[diagonal];
        }
        starts[i + 1] = count;
    }
    tv_layout *layout = NULL;
    tv_matrix *a = NULL;
    assert_ok(tv_layout_create(&layout, comm, BAR_ROWS));
    assert_ok(tv_matrix_create(&a, f->context, layout, starts, indices, values, 0));
    tv_layout_free(layout);
    return a;
}

static traffic traffic_of(tv_solver *solver, const tv_multivec *b, tv_multivec *x, int iterations)
{
    tv_result result;
    assert_ok(tv_solver_set_max_iterations(solver, iterations));
    assert_ok(tv_fill(tv_real(0), x));
    so_far = (traffic){0};
    assert_fails(tv_solve(solver, b, x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
    assert_ok(tv_solver_result(solver, 0, &result));
    assert_int_equal(result.iterations, iterations);
    return so_far;
}

/* An iteration's share of the difference between a solve of `first` iterations and a longer one. */
typedef struct counted_solver {
    tv_method method;
    tv_preconditioner preconditioner;
    int first, more;
    int exchanges, reductions; /* as the manual gives them */
    bool has_null_space;
} counted_solver;

static void count_iterations(const fixture *f, const channel *c, counted_solver s)
{
    tv_matrix *a = bar_matrix(f, c->comm, !s.has_null_space);
    tv_multivec *b = random_rows(f, BAR_ROWS, 1, 1), *x = random_rows(f, BAR_ROWS, 1, 2);
    tv_solver *solver = NULL;
    assert_ok(tv_solver_create(&solver, a, s.method, s.preconditioner));
    assert_ok(tv_solver_set_tolerance(solver, 0));
    if (s.has_null_space)
        assert_ok(tv_solver_set_constant_null_space(solver));
    (void)traffic_of(solver, b, x, 1);
    const traffic shorter = traffic_of(solver, b, x, s.first);
    const traffic longer = traffic_of(solver, b, x, s.first + s.more);
#define EACH(field) ((double)(longer.field - shorter.field) / s.more)
    printf("# %s with %s%s, %s: %.2f halo messages of %.0f bytes, %.2f reductions of %.0f bytes, "
           "%.2f waits\n",
           tv_method_name(s.method), tv_preconditioner_name(s.preconditioner),
           s.has_null_space ? " and a null space" : "", tv_transport_name(c->transport),
           EACH(messages), EACH(message_bytes), EACH(reductions), EACH(reduction_bytes),
           EACH(waits));
    assert_near(EACH(messages), s.exchanges, 0.05);
    assert_near(EACH(reductions), s.reductions, 0.25);
    assert_near(EACH(waits), c->is_queued ? 0 : s.exchanges + s.reductions, 0.2);
    tv_solver_free(solver);
    tv_matrix_free(a);
    FREE_ALL(b, x);
}

/* docs/transports.md has the table that this prints. */
static void iterations_send_and_wait_as_documented(const fixture *f)
{
    if (test_ranks() != 2 || small_sizes_only())
        skip();
    const counted_solver solvers[] = {
        {TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, 10, 120, 1, 2},
        {TV_METHOD_BICGSTAB, TV_PRECONDITIONER_JACOBI, 10, 120, 2, 3},
        {TV_METHOD_GMRES, TV_PRECONDITIONER_JACOBI, 10, 120, 1, 2},
        {TV_METHOD_MINRES, TV_PRECONDITIONER_JACOBI, 10, 120, 1, 3},
        {TV_METHOD_BLOCK_CG, TV_PRECONDITIONER_JACOBI, 10, 120, 1, 3},
        {TV_METHOD_CG, TV_PRECONDITIONER_AMG, 2, 5, 5, 3},
        {TV_METHOD_CG, TV_PRECONDITIONER_JACOBI, 10, 120, 1, 5, .has_null_space = true},
    };
    count_waits(f->context);
    for (const channel *c = channels_for(f); c->transport; ++c)
        for (size_t k = 0; k < COUNT_OF(solvers); ++k)
            count_iterations(f, c, solvers[k]);
    f->context->backend = real;
}
#endif

const test_case traffic_cases[] = {
#if TV_HAVE_MPI
    CASE(collectives_are_lean, ON_HOST, DOUBLE_ONLY),
    CASE(iterations_send_and_wait_as_documented, ON_HOST, DOUBLE_ONLY),
#endif
    {0},
};
