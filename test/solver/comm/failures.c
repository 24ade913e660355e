/* What fails on one rank reaches all, on every transport. */
#include <math.h>
#include <stdlib.h>

#include "solver/comm/control.h"
#include "solver/comm/merger.h"
#include "test/solver/comm/topics.h"

enum { ROWS = 6 };

static void the_choice_is_checked(const fixture *f)
{
    tv_comm *comm = new_comm();
    tv_transport transport = TV_TRANSPORT_AUTO;
    const bool bad = is_last_rank();
    assert_refused(tv_comm_set_transport(comm, bad ? TV_TRANSPORT_NONE : TV_TRANSPORT_AUTO),
                   "5 is no transport");
    assert_refused(tv_comm_transport(comm, bad ? NULL : f->context, &transport), "context is NULL");
    assert_string_equal(tv_transport_name(TV_TRANSPORT_NONE + 1), "unknown");
    if (test_ranks() > 1) {
        assert_refused(tv_comm_set_transport(comm, bad), "the same on all ranks");
        assert_ok(tv_comm_transport(comm, f->context, &transport));
        assert_int_equal(transport, TV_TRANSPORT_DIRECT);
        assert_refused(tv_comm_set_transport(comm, TV_TRANSPORT_STAGED), "has started already");
    }
    tv_comm_free(comm);
}

/* All ranks of a test are on one node. */
static void ranks_take_the_devices_in_turn(const fixture *f)
{
    int devices = 0;
    assert_ok(tv_device_count(f->backend, &devices));
    assert_int_equal(tv_comm_device(test_comm(), f->backend), test_rank() % devices);
    assert_int_equal(test_comm() ? test_comm()->rank_on_node : 0, test_rank());
    assert_int_equal(tv_comm_device(NULL, f->backend), 0);
    assert_int_equal(tv_comm_device(test_comm(), TV_BACKEND_HOST + 1), 0);
}

#if TV_HAVE_MPI
static tv_status create_with(const char *name, tv_comm **comm)
{
    assert_int_equal(setenv("TALLVEC_TRANSPORT", name, 1), 0);
    const tv_status status = tv_comm_create(comm, MPI_COMM_WORLD);
    assert_int_equal(unsetenv("TALLVEC_TRANSPORT"), 0);
    return status;
}

static void the_environment_overrides_the_choice(const fixture *f)
{
    tv_comm *comm = NULL;
    assert_refused(create_with(is_last_rank() ? "pigeon" : "", &comm),
                   "auto, staged, direct, nccl");
    if (test_ranks() == 1)
        return;
    assert_refused(create_with(is_last_rank() ? "staged" : "direct", &comm), "TALLVEC_TRANSPORT");
    assert_ok(create_with("NCCL", &comm));
    assert_ok(tv_comm_set_transport(comm, TV_TRANSPORT_STAGED));
    tv_layout *layout = NULL;
    tv_halo *halo = NULL;
    assert_ok(tv_layout_create(&layout, comm, 1));
    assert_fails(tv_halo_create(&halo, f->context, layout, f->type, 1, 0, NULL, 0), TV_ERROR_MPI,
                 "\"nccl\" needs a GPU");
    tv_layout_free(layout);
    tv_comm_free(comm);
}
#endif

static void reductions_fail_on_all_ranks(const fixture *f)
{
    const bool bad = is_last_rank();
    tv_multivec *x = random_rows(f, ROWS, 1, 1), *wide = random_rows(f, ROWS, 2, 2);
    tv_multivec *one = multivec_of(f, 1, 1, (value[]){7}), *two = random_rows(f, 1, 2, 3);
    for (const channel *c = channels_for(f); c->transport; ++c) {
        assert_refused(tv_global_nrm2_into(c->comm, bad ? NULL : x, one), "x is NULL");
        assert_refused(tv_global_dot_into(c->comm, x, x, bad ? two : one), "results is 1 x 2");
        if (test_ranks() > 1)
            assert_refused(tv_global_asum_into(c->comm, bad ? wide : x, bad ? two : one),
                           "of 1 and of 2 values");
        tv_partials *list = NULL;
        assert_refused(tv_partials_create(&list, bad ? NULL : f->context, c->comm), "context");
        assert_ok(tv_partials_create(&list, f->context, c->comm));
        assert_ok(tv_partials_nrm2(list, x, one));
        assert_int_equal(tv_partials_dot(list, x, bad ? wide : x, one) != TV_OK, bad);
        assert_refused(tv_partials_merge(list), "tv_partials_dot: y is 6 x 2");
        assert_ok(tv_partials_merge(list));
        assert_holds(one, 7);
        tv_partials_free(list);
    }
    FREE_ALL(x, wide, one, two);
}

static void check_deferring(const fixture *f, tv_comm *comm)
{
    const bool bad = is_last_rank();
    const tv_coef one = tv_real(1), zero = tv_real(0);
    tv_matrix *a = ring_matrix(f, comm, ROWS);
    tv_multivec *x[4] = {0}, *y[4] = {0}, *ghosts = random_rows(f, 1, 2, 1);
    for (int k = 1; k < 4; ++k) {
        x[k] = random_rows(f, ROWS, k, 1);
        y[k] = random_rows(f, ROWS, k, 2);
    }
    tv_halo *halo = NULL;
    assert_ok(
        tv_halo_create(&halo, f->context, tv_matrix_layout(a), f->type, 2, 1, (int64_t[]){0}, 0));
    double norms[2];
    assert_ok(tv_comm_defer_failures(comm, true));
    assert_ok(tv_matrix_apply(one, a, x[2], zero, y[2]));

    assert_ok(tv_matrix_apply(one, a, bad ? NULL : x[2], zero, y[2]));
    assert_ok(tv_halo_exchange(halo, x[2], bad ? NULL : ghosts));
    assert_refused(tv_global_nrm2(comm, y[2], norms), "tv_matrix_apply: x is NULL");
    assert_ok(tv_halo_exchange(halo, bad ? x[3] : x[2], ghosts));
    assert_refused(tv_comm_agree(comm, TV_OK), "made for 2");
    assert_ok(tv_matrix_apply(one, a, x[1 + bad], zero, y[1 + bad]));
    assert_refused(tv_global_nrm2(comm, y[2], norms), "different numbers of columns");
    assert_ok(tv_matrix_apply(one, a, x[3], zero, y[3]));
    assert_refused(tv_comm_defer_failures(comm, false), "x has 3 columns");
    assert_refused(tv_global_axpby_nrm2(comm, one, bad ? NULL : x[2], one, y[2], norms),
                   "x is NULL");

    assert_ok(tv_matrix_orthonormalize_as(a, x[3], y[3], f->type, NULL, 0, NULL));

    /* A narrower product than the agreed one is right too. */
    tv_multivec *deferred = random_rows(f, ROWS, 1, 3);
    assert_ok(tv_matrix_apply(one, a, x[1], zero, deferred));
    assert_ok(tv_comm_defer_failures(comm, false));
    assert_ok(tv_matrix_apply(one, a, x[1], zero, y[1]));
    assert_same_bits(deferred, y[1]);
    tv_halo_free(halo);
    tv_matrix_free(a);
    free_all(x, 4);
    free_all(y, 4);
    FREE_ALL(ghosts, deferred);
}

static void deferred_failures_come_with_the_next_reduction(const fixture *f)
{
    if (test_ranks() == 1)
        skip();
    for (const channel *c = channels_for(f); c->transport; ++c) {
        check_deferring(f, c->comm);
    }
}

/* The summands are rows 0 and 1 of each column, and row 2 lies between them. */
static void a_failed_rank_spoils_the_sums_on_the_device(const fixture *f)
{
    if (test_ranks() == 1)
        skip();
    for (const channel *c = channels_for(f); c->transport; ++c) {
        tv_multivec *x = multivec_of(f, 3, 2, (value[]){1, 2, 3, 4, 5, 6});
        const int64_t stride = tv_multivec_pitch(x) * (int64_t)sizeof(double);
        const tvk_summands sums = {TVK_DOT, false, tv_multivec_data(x), 2, 2, stride};
        const value n = test_ranks();
        tvi_merger merger = {0};
        assert_ok(
            tvi_merger_reserve(&merger, c->comm, f->context, TV_OK, tvk_summands_bytes(sums)));
        assert_ok(tvi_merger_wait(&merger, tvi_merge_on_device(&merger, TV_OK, 1, &sums)));
        assert_holds(x, n, 2 * n, 3, 4 * n, 5 * n, 6);
        tv_status status = is_last_rank() ? tv_fail(TV_ERROR_MATRIX, "the last one") : TV_OK;
        status = tvi_merge_on_device(&merger, status, 1, &sums);
        assert_fails(tvi_merger_wait(&merger, status), TV_ERROR_MATRIX, "the last one");
        assert_holds(x, NAN, NAN, 3, NAN, NAN, 6);
        tvi_merger_free(&merger);
        tv_multivec_free(x);
    }
}

const test_case failure_cases[] = {
    CASE(the_choice_is_checked, ON_HOST, DOUBLE_ONLY),
    CASE(ranks_take_the_devices_in_turn, ON_BOTH, DOUBLE_ONLY),
#if TV_HAVE_MPI
    CASE(the_environment_overrides_the_choice, ON_HOST, DOUBLE_ONLY),
#endif
    CASE(reductions_fail_on_all_ranks, ON_BOTH, DOUBLE_ONLY),
    CASE(deferred_failures_come_with_the_next_reduction, ON_BOTH, DOUBLE_ONLY),
    CASE(a_failed_rank_spoils_the_sums_on_the_device, ON_BOTH, DOUBLE_ONLY),
    {0},
};
