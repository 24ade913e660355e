/* What calls send, counted by standing in for MPI's functions. */
#include "test/solver/comm/topics.h"

#if TV_HAVE_MPI
enum { ROWS = 64 };

/* Of this rank. On two ranks, a reduction is one message. */
typedef struct traffic {
    int64_t reductions, reduction_bytes, messages, message_bytes;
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

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    count_reduction(recvcount, recvtype);
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    count_reduction(sendcount, sendtype);
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    ++so_far.messages;
    so_far.message_bytes += bytes_of(count, datatype);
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
#endif

const test_case traffic_cases[] = {
#if TV_HAVE_MPI
    CASE(collectives_are_lean, ON_HOST, DOUBLE_ONLY),
#endif
    {0},
};
