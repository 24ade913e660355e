/* Communicators and layouts. */
#include "test/solver/distributed/topics.h"

static void null_is_one_process(const fixture *f)
{
    (void)f;
    assert_int_equal(tv_comm_rank(NULL), 0);
    assert_int_equal(tv_comm_size(NULL), 1);
    assert_int_equal(tv_comm_agree(NULL, TV_ERROR_FILE), TV_ERROR_FILE);
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create_even(&layout, NULL, 7));
    assert_int_equal(tv_layout_local_rows(layout), 7);
    assert_int_equal(tv_layout_owner(layout, 6), 0);
    tv_layout_free(layout);
    tv_layout_free(NULL);
    tv_comm_free(NULL);
}

static void fortran_handles(const fixture *f)
{
    (void)f;
    tv_comm *comm = NULL;
#if TV_HAVE_MPI
    assert_refused(tv_comm_create(&comm, MPI_COMM_NULL), "MPI_COMM_NULL");
    assert_refused(tv_comm_create(is_last_rank() ? NULL : &comm, MPI_COMM_WORLD), "comm is NULL");
    assert_null(comm);

    MPI_Comm halves = MPI_COMM_NULL;
    assert_int_equal(MPI_Comm_split(MPI_COMM_WORLD, test_rank() / 2, 0, &halves), MPI_SUCCESS);
    assert_ok(tv_comm_create_fortran(&comm, MPI_Comm_c2f(halves)));
    assert_int_equal(MPI_Comm_free(&halves), MPI_SUCCESS);
    assert_int_equal(tv_comm_rank(comm), test_rank() % 2);

    tv_layout *layout = NULL, *second = NULL;
    const int size = tv_comm_size(comm);
    assert_ok(tv_layout_create(&layout, comm, 5));
    tv_comm_free(comm);
    assert_ok(tv_layout_create(&second, tv_layout_comm(layout), 3));
    assert_int_equal(tv_layout_global_rows(second), 3 * size);
    tv_layout_free(layout);
    tv_layout_free(second);
#else
    assert_fails(tv_comm_create_fortran(&comm, 0), TV_ERROR_MPI, "built without MPI");
#endif
}

#if TV_HAVE_MPI
// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static int refuse_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *copied)
{
    (void)comm, (void)key, (void)state, (void)in, (void)out, (void)copied;
    return MPI_ERR_OTHER;
}
#endif

/* It would by default, as it does when MPI has run out of communicators. */
static void a_failed_duplicate_does_not_end_the_program(const fixture *f)
{
    (void)f;
#if TV_HAVE_MPI
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    int key = 0;
    tv_comm *comm = NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(own, key, NULL);
    assert_fails(tv_comm_create(&comm, own), TV_ERROR_MPI, "MPI_Comm_dup failed");
    assert_null(comm);
    MPI_Comm_get_errhandler(own, &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&own);
    MPI_Comm_free_keyval(&key);
#else
    skip();
#endif
}

static void the_lowest_failed_rank_is_heard(const fixture *f)
{
    assert_ok(tv_comm_agree(test_comm(), TV_OK));
    const int culprit = test_ranks() / 2;
    tv_status status = TV_OK;
    tv_multivec *x = NULL;
    tv_context *context = NULL;
    if (test_rank() == culprit)
        status = tv_multivec_create(&x, f->context, TV_DOUBLE, -77, 1);
    if (test_rank() > culprit)
        status = tv_context_create(&context, TV_BACKEND_HOST, 99);
    assert_refused(tv_comm_agree(test_comm(), status), "-77");

    status = is_last_rank() ? tv_fail(TV_ERROR_FILE, "no mesh for part %d", 7) : TV_OK;
    assert_fails(tv_comm_agree(test_comm(), status), TV_ERROR_FILE, "no mesh for part 7");
    assert_fails(tv_fail(TV_ERROR_FORMAT, "step 2: %s", tv_last_error()), TV_ERROR_FORMAT,
                 "step 2: no mesh for part 7");
}

static void even_shares(const fixture *f)
{
    (void)f;
    const int64_t sizes[] = {0, 3, 10, (INT64_C(1) << 40) + 1};
    for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
        tv_layout *layout = NULL;
        assert_ok(tv_layout_create_even(&layout, test_comm(), sizes[k]));
        int64_t first = 0;
        for (int rank = 0; rank < test_ranks(); ++rank) {
            const int64_t share = (sizes[k] + test_ranks() - 1 - rank) / test_ranks();
            if (rank == test_rank()) {
                assert_int_equal(tv_layout_first_row(layout), first);
                assert_int_equal(tv_layout_local_rows(layout), share);
            }
            if (share > 0) {
                assert_int_equal(tv_layout_owner(layout, first), rank);
                assert_int_equal(tv_layout_owner(layout, first + share - 1), rank);
            }
            first += share;
        }
        assert_int_equal(tv_layout_global_rows(layout), sizes[k]);
        assert_int_equal(tv_layout_owner(layout, sizes[k]), -1);
        assert_int_equal(tv_layout_owner(layout, -1), -1);
        tv_layout_free(layout);
    }
}

static void empty_ranks_own_nothing(const fixture *f)
{
    (void)f;
    tv_layout *layout = NULL;
    assert_ok(tv_layout_create(&layout, test_comm(), test_rank() % 2 ? 4 : 0));
    assert_int_equal(tv_layout_global_rows(layout), test_ranks() / 2 * 4);
    for (int64_t row = 0; row < tv_layout_global_rows(layout); ++row)
        assert_int_equal(tv_layout_owner(layout, row), row / 4 * 2 + 1);
    tv_layout_free(layout);
}

static void bad_layouts_fail_everywhere(const fixture *f)
{
    (void)f;
    tv_layout *layout = NULL;
    assert_refused(tv_layout_create(&layout, test_comm(), is_last_rank() ? -5 : 5), "(-5)");
    assert_refused(tv_layout_create(is_last_rank() ? NULL : &layout, test_comm(), 5), "NULL");
    if (test_ranks() > 1) {
        assert_refused(tv_layout_create_even(&layout, test_comm(), is_last_rank() ? 9 : 8),
                       "from 8 to 9");
        assert_refused(tv_layout_create(&layout, test_comm(), INT64_MAX), "add up to more");
    }
    assert_null(layout);
}

const test_case layout_cases[] = {
    CASE(null_is_one_process, ON_HOST, DOUBLE_ONLY),
    CASE(fortran_handles, ON_HOST, DOUBLE_ONLY),
    CASE(a_failed_duplicate_does_not_end_the_program, ON_HOST, DOUBLE_ONLY),
    CASE(the_lowest_failed_rank_is_heard, ON_HOST, DOUBLE_ONLY),
    CASE(even_shares, ON_HOST, DOUBLE_ONLY),
    CASE(empty_ranks_own_nothing, ON_HOST, DOUBLE_ONLY),
    CASE(bad_layouts_fail_everywhere, ON_HOST, DOUBLE_ONLY),
    {0},
};
