/* What SUNDIALS's own tests of a vector leave out: uneven ranks, refusals and failures. */
#include <math.h>
#include <string.h>

#include "test/sundials/topics.h"

static void a_rank_may_have_no_rows(const fixture *f)
{
    tv_layout *layout = uneven_layout(100);
    N_Vector x = new_vector(f, tv_layout_local_rows(layout)), weights = N_VClone(x);
    N_VConst(3, x);
    N_VConst(2, weights);
    assert_int_equal(N_VGetLength(x), 100);
    assert_exactly(N_VMin(x), 3);
    assert_exactly(N_VMinLocal(x), tv_layout_local_rows(layout) > 0 ? 3 : SUN_BIG_REAL);
    assert_exactly(N_VWrmsNorm(x, weights), 6);
    assert_true(N_VInvTest(x, weights));
    assert_ok(N_VGetStatus_Tallvec(x));
    N_VDestroy(x);
    N_VDestroy(weights);
    tv_layout_free(layout);
}

static void a_vector_names_its_ranks(const fixture *f)
{
#if TV_HAVE_MPI && SUNDIALS_VERSION_MAJOR < 7
    N_Vector spread = new_vector(f, 1);
    N_Vector own = N_VMake_Tallvec(N_VGetMultivec_Tallvec(spread), NULL, test_suncontext);
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(*(MPI_Comm *)N_VGetCommunicator(spread), MPI_COMM_WORLD, &likeness);
    assert_int_equal(likeness, MPI_CONGRUENT);
    assert_null(N_VGetCommunicator(own));
    assert_int_equal(N_VGetLength(own), 1);
    N_VDestroy(spread);
    N_VDestroy(own);
#else
    (void)f;
    skip();
#endif
}

static void a_failure_on_one_rank_stops_all(const fixture *f)
{
    N_Vector x = new_vector(f, 3), clone = N_VClone(x), longer = new_vector(f, 4);
    N_VConst(1, x);
    N_VScale(2, is_last_rank() ? longer : x, clone);
    sunrealtype dot = 0;
    assert_true(isnan(N_VWrmsNorm(x, x)));
    assert_false(N_VInvTest(x, clone));
    assert_int_not_equal(N_VDotProdMulti(1, x, &x, &dot), 0);
    assert_true(isnan(dot));
    assert_refused(N_VGetStatus_Tallvec(x), "x is 4 x 1, but y is 3 x 1");
    assert_ok(N_VGetStatus_Tallvec(longer));
    N_VDestroy(x);
    N_VDestroy(clone);
    N_VDestroy(longer);
}

static void only_one_real_column_makes_a_vector(const fixture *f)
{
    tv_multivec *x = NULL;
    assert_ok(tv_multivec_create(&x, f->context, f->type, 3, is_last_rank() ? 2 : 1));
    assert_null(N_VMake_Tallvec(x, test_comm(), test_suncontext));
    assert_non_null(strstr(tv_last_error(), "x has 2 columns"));
    assert_null(N_VMake_Tallvec(NULL, test_comm(), test_suncontext));
    assert_non_null(strstr(tv_last_error(), "x is NULL"));
    tv_multivec_free(x);

    N_Vector foreign = N_VNewEmpty(test_suncontext);
    assert_null(N_VGetMultivec_Tallvec(foreign));
    assert_refused(N_VGetStatus_Tallvec(foreign), "not from N_VMake_Tallvec");
    N_VFreeEmpty(foreign);
}

const test_case vector_cases[] = {
    CASE(a_rank_may_have_no_rows, ON_BOTH, SUNDIALS_TYPE),
    CASE(a_vector_names_its_ranks, ON_HOST, SUNDIALS_TYPE),
    CASE(a_failure_on_one_rank_stops_all, ON_BOTH, SUNDIALS_TYPE),
    CASE(only_one_real_column_makes_a_vector, ON_BOTH, SUNDIALS_TYPE),
    {0},
};
