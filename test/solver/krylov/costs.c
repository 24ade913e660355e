/* What a solve may not spend: allocations, global reductions and messages. They are counted by
 * standing in for the functions that the libraries call. */
#include <stdlib.h>

#include "base/error.h"
#include "test/solver/krylov/topics.h"

enum { SIDE = 8, STEPS = 5 };

static _Atomic int64_t allocations;

/* Weak, since a static library brings its own. */
__attribute__((weak)) void *tvi_allocate(int64_t count, size_t item_bytes)
{
    ++allocations;
    return calloc(count > 0 ? count : 1, item_bytes);
}

static void a_prepared_solver_allocates_nothing(const fixture *f)
{
    for (tv_method method = 0; method < METHODS; ++method) {
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   3, NULL);
        problem_use(&p, method,
                    method % 2 ? TV_PRECONDITIONER_CHEBYSHEV : TV_PRECONDITIONER_JACOBI);
        allocations = 0;
        assert_ok(tv_solver_prepare(p.solver, 3));
        const bool is_counted = allocations > 0;
        allocations = 0;
        assert_ok(tv_solve(p.solver, p.b, p.x));
        assert_int_equal(allocations, 0);
        problem_free(&p);
        if (!is_counted)
            skip();
    }
}

#if TV_HAVE_MPI
typedef struct traffic {
    int64_t reductions, messages;
} traffic;

static traffic so_far;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    ++so_far.reductions;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    ++so_far.reductions;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

/* Only a merge sends plain bytes. On up to four ranks, each sends its last partner one message. */
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const int last_partner = test_rank() >= 2 && test_ranks() == 3 ? 0 : test_rank() ^ 1;
    if (datatype == MPI_BYTE)
        so_far.reductions += dest == last_partner;
    else
        ++so_far.messages;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static traffic traffic_of(const problem *p, int64_t iterations)
{
    assert_ok(tv_solver_set_max_iterations(p->solver, iterations));
    assert_ok(tv_fill(tv_real(0), p->x));
    so_far = (traffic){0};
    assert_fails(tv_solve(p->solver, p->b, p->x), TV_ERROR_CONVERGENCE, "the tolerance is 0");
    return so_far;
}

static void the_columns_share_reductions_and_messages(const fixture *f)
{
    const traffic most[] = {
        [TV_METHOD_CG] = {2, 1},       [TV_METHOD_BICGSTAB] = {3, 2}, [TV_METHOD_GMRES] = {2, 1},
        [TV_METHOD_BLOCK_CG] = {3, 1}, [TV_METHOD_MINRES] = {3, 1},   [TV_METHOD_FGMRES] = {2, 1}};
    if (test_ranks() > 1 && is_in_queue_order(f))
        skip();
    const int64_t several = test_ranks() > 1;
    for (tv_method method = 0; method < METHODS; ++method) {
        problem p = problem_create(f, matrix_for(method, f->type, SIDE, 1), TV_PRECONDITIONER_NONE,
                                   3, NULL);
        problem_use(&p, method, TV_PRECONDITIONER_JACOBI);
        assert_ok(tv_solver_set_tolerance(p.solver, 0));
        assert_ok(tv_solver_prepare(p.solver, 3));
        const traffic shorter = traffic_of(&p, 1), longer = traffic_of(&p, 1 + STEPS);
        const int64_t neighbours = several && tv_multivec_rows(p.x) > 0 ? 2 : 0;
        assert_int_equal(longer.reductions - shorter.reductions,
                         STEPS * most[method].reductions * several);
        assert_in_range(longer.messages - shorter.messages, neighbours > 0,
                        STEPS * most[method].messages * neighbours);
        problem_free(&p);
    }
}
#endif

const test_case cost_cases[] = {
    CASE(a_prepared_solver_allocates_nothing, ON_BOTH, DOUBLE_ONLY),
#if TV_HAVE_MPI
    CASE(the_columns_share_reductions_and_messages, ON_BOTH, DOUBLE_ONLY),
#endif
    {NULL},
};
