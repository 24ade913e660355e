#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/solver/comm/topics.h"

static channel channels[TV_BACKEND_HOST + 1][TV_TRANSPORT_NONE];

tv_comm *new_comm(void)
{
    tv_comm *comm = NULL;
#if TV_HAVE_MPI
    assert_ok(tv_comm_create(&comm, MPI_COMM_WORLD));
#endif
    return comm;
}

/* NCCL refuses ranks that share a GPU, unless they seem to be on different machines. */
static void let_nccl_share_a_gpu(void)
{
    char host[32];
    (void)snprintf(host, sizeof host, "rank%d", test_rank());
    assert_int_equal(setenv("NCCL_HOSTID", host, 1), 0);
    assert_int_equal(setenv("NCCL_SOCKET_IFNAME", "lo", 1), 0);
}

/* Only a transport that is absent may fail to start. */
static bool try_channel(const fixture *f, tv_transport wanted, channel *c)
{
    c->comm = new_comm();
    assert_ok(tv_comm_set_transport(c->comm, wanted));
    const tv_status status = tv_comm_transport(c->comm, f->context, &c->transport);
    c->is_queued = c->transport != TV_TRANSPORT_STAGED && c->transport != TV_TRANSPORT_DIRECT;
    if (status == TV_OK) {
        assert_int_equal(c->transport, test_ranks() > 1 ? wanted : TV_TRANSPORT_NONE);
        printf("# %s has the transport %s\n", tv_backend_name(f->backend),
               tv_transport_name(c->transport));
        return true;
    }
    const bool on_host = f->backend == TV_BACKEND_HOST;
    const char *absences[] = {[TV_TRANSPORT_STAGED] = "it is never absent",
                              [TV_TRANSPORT_DIRECT] = "needs a CUDA-aware MPI",
                              [TV_TRANSPORT_NCCL] = on_host ? "needs a GPU" : "cannot load NCCL",
                              [TV_TRANSPORT_QUEUED] = "is for the host back end"};
    assert_fails(status, TV_ERROR_MPI, absences[wanted]);
    tv_comm_free(c->comm);
    *c = (channel){0};
    return false;
}

const channel *channels_for(const fixture *f)
{
    channel *first = channels[f->backend], *next = first;
    if (first->transport)
        return first;
    let_nccl_share_a_gpu();
    const int last = test_ranks() > 1 ? TV_TRANSPORT_QUEUED : TV_TRANSPORT_STAGED;
    for (int wanted = TV_TRANSPORT_STAGED; wanted <= last; ++wanted)
        if (wanted != TV_TRANSPORT_NCCL || !sanitizes_gpu())
            next += try_channel(f, wanted, next);
    if (f->backend == TV_BACKEND_HOST && test_ranks() > 1)
        assert_int_equal(next - first, 3);
    return first;
}

static void channels_close(const fixture *f)
{
    for (channel *c = channels[f->backend]; c->transport; ++c)
        tv_comm_free(c->comm);
}

tv_matrix *periodic_matrix(const fixture *f, tv_comm *comm, int64_t rows, double diagonal,
                           int distance)
{
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, comm, rows));
    const int64_t first = tv_layout_first_row(layout), all = tv_layout_global_rows(layout);
    int64_t *starts = calloc(rows + 1, sizeof *starts),
            *indices = calloc(3 * rows, sizeof *indices);
    void *values = calloc(3 * rows, tv_type_size(f->type));
    for (int64_t k = 0; k < 3 * rows; ++k) {
        starts[k / 3 + 1] = k + 1;
        indices[k] = (first + k / 3 + (k % 3 - 1) * distance + all) % all;
        store_value(f->type, values, k, k % 3 == 1 ? diagonal : -1);
    }
    tv_matrix *a = NULL;
    assert_ok(tv_matrix_create_as(&a, f->context, layout, starts, indices, f->type, values, 0));
    free(starts);
    free(indices);
    free(values);
    tv_layout_free(layout);
    return a;
}

tv_matrix *ring_matrix(const fixture *f, tv_comm *comm, int64_t rows)
{
    return periodic_matrix(f, comm, rows, 4, 1);
}

tv_multivec *random_rows(const fixture *f, int64_t rows, int64_t columns, int seed)
{
    seed_random(100 * seed + test_rank());
    value *values = random_values(f->type, rows * columns);
    for (int64_t k = 0; k < rows * columns; ++k)
        values[k] *= ldexpl(1, (int)random_below(12));
    tv_multivec *x = multivec_of(f, rows, columns, values);
    free(values);
    return x;
}

void assert_same_bits(const tv_multivec *x, const tv_multivec *y)
{
    value *expected = values_of(y);
    check_holds(x, expected, tv_multivec_rows(y) * tv_multivec_columns(y), __FILE__, __LINE__);
    free(expected);
}

static const char *wanted_words = "";

static bool is_wanted(const char *name)
{
    return strstr(name, wanted_words) != NULL;
}

/* With an argument, it runs only the cases whose names hold that. */
int main(int argc, char **argv)
{
    if (argc > 1)
        wanted_words = argv[1];
    choose_cases(is_wanted);
    const test_case last[] = {CASE(channels_close, ON_BOTH, DOUBLE_ONLY), {0}};
    const test_case *topics[] = {
        same_bits_cases, partials_cases, failure_cases, traffic_cases, last, alarm_cases, NULL};
    return unsetenv("TALLVEC_TRANSPORT") || run_topics(topics);
}
