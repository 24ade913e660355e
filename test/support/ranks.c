#include "test/support/ranks.h"

#include <stdio.h>
#include <stdlib.h>

static tv_comm *world;

tv_comm *test_comm(void)
{
    return world;
}

int test_rank(void)
{
    return tv_comm_rank(world);
}

int test_ranks(void)
{
    return tv_comm_size(world);
}

bool is_last_rank(void)
{
    return test_rank() == test_ranks() - 1;
}

bool is_in_queue_order(const fixture *f)
{
    tv_transport transport = TV_TRANSPORT_AUTO;
    assert_ok(tv_comm_transport(world, f->context, &transport));
    return transport != TV_TRANSPORT_STAGED && transport != TV_TRANSPORT_DIRECT;
}

static int64_t uneven_start(int64_t rows, int64_t rank)
{
    const int64_t ranks = test_ranks();
    if (ranks >= 3 && rank == 2)
        rank = 1;
    return rows * rank * (rank + 1) / (ranks * (ranks + 1));
}

tv_layout *uneven_layout(int64_t rows)
{
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(
        &layout, world, uneven_start(rows, test_rank() + 1) - uneven_start(rows, test_rank())));
    return layout;
}

int64_t shuffled_row(int64_t rows, int64_t place)
{
    return (place * 1000003 + 1) % rows;
}

tv_layout *shuffled_layout(int64_t rows)
{
    const int64_t first = uneven_start(rows, test_rank());
    const int64_t count = uneven_start(rows, test_rank() + 1) - first;
    int64_t *list = calloc(count + 1, sizeof *list);
    for (int64_t k = 0; k < count; ++k)
        list[k] = shuffled_row(rows, first + k) + 1;
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create_listed(&layout, world, count, list, 1));
    free(list);
    return layout;
}

int run_ranks_suite(const test_case *cases, size_t count)
{
#if TV_HAVE_MPI
    int threads = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads) != MPI_SUCCESS ||
        tv_comm_create(&world, MPI_COMM_WORLD) != TV_OK) {
        printf("Bail out! MPI did not start: %s\n", tv_last_error());
        return 1;
    }
#endif
    if (test_ranks() > 1 && setenv("CMOCKA_TEST_ABORT", "1", 1) != 0)
        return 1;
    if (test_rank() > 0 && !freopen("/dev/null", "w", stdout))
        return 1;
    int failed = run_suite(cases, count);
    tv_comm_free(world);
#if TV_HAVE_MPI
    failed |= MPI_Finalize() != MPI_SUCCESS;
#endif
    return failed;
}

int run_topics(const test_case *const *topics)
{
    test_case cases[128];
    size_t count = 0;
    for (; *topics; ++topics)
        for (const test_case *c = *topics; c->name; ++c) {
            if (count == COUNT_OF(cases))
                abort();
            cases[count++] = *c;
        }
    return run_ranks_suite(cases, count);
}
