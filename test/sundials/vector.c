/* What SUNDIALS's own tests of a vector leave out: uneven ranks, refusals and failures. */
#include <math.h>
#include <stdio.h>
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

/* Their squares would overflow. The array grows, and then is shorter than the room for it. */
static void an_array_has_the_norms_of_its_vectors(const fixture *f)
{
    enum { COUNT = 3 };
    tv_layout *layout = uneven_layout(100);
    N_Vector mask = new_vector(f, tv_layout_local_rows(layout));
    N_Vector *x = N_VCloneVectorArray(COUNT, mask), *w = N_VCloneVectorArray(COUNT, mask);
    const int64_t first = tv_layout_first_row(layout);
    assert_ok(tv_fill_random(COUNT, first, N_VGetMultivec_Tallvec(mask)));
    for (int k = 0; k < COUNT; ++k) {
        assert_ok(tv_fill_random(k, first, N_VGetMultivec_Tallvec(x[k])));
        N_VConst((sunrealtype)sqrt(SUN_BIG_REAL) * (k + 1), w[k]);
    }
    for (int turn = 0; turn < 4; ++turn) {
        const int count = turn == 2 ? 1 : turn == 0 ? 2 : COUNT, reproducible = turn == 3;
        assert_ok(tv_context_set_reproducible(f->context, reproducible));
        sunrealtype norms[COUNT], masked[COUNT];
        assert_int_equal(N_VWrmsNormVectorArray(count, x, w, norms), 0);
        assert_int_equal(N_VWrmsNormMaskVectorArray(count, x, w, mask, masked), 0);
        for (int k = 0; k < count; ++k) {
            const long double error = reproducible ? 0 : 4 * epsilon_of(f->type) * norms[k];
            assert_true(masked[k] < norms[k]);
            assert_near(norms[k], N_VWrmsNorm(x[k], w[k]), error);
            assert_near(masked[k], N_VWrmsNormMask(x[k], w[k], mask), error);
        }
    }
    N_VDestroyVectorArray(x, COUNT);
    N_VDestroyVectorArray(w, COUNT);
    N_VDestroy(mask);
    tv_layout_free(layout);
}

static void a_vector_prints_its_own_rows(const fixture *f)
{
    N_Vector x = new_vector(f, 2);
    N_VConst(-0.375F, x);
    char text[40] = "";
    FILE *file = fmemopen(text, sizeof text, "w");
    N_VPrintFile(x, file);
    assert_int_equal(fclose(file), 0);
    assert_string_equal(text, "-0.375\n-0.375\n");
    sunindextype reals = 0, integers = 0;
    x->ops->nvspace(x, &reals, &integers); /* N_VSpace is deprecated in SUNDIALS 7 */
    assert_int_equal(reals, 2 * test_ranks());
    N_VDestroy(x);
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
    assert_int_not_equal(N_VWrmsNormVectorArray(1, &x, &x, &dot), 0);
    assert_true(isnan(dot));
    assert_true(isnan(N_VWrmsNorm(x, x)));
    assert_false(N_VInvTest(x, clone));
    dot = 0;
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
    CASE(an_array_has_the_norms_of_its_vectors, ON_BOTH, SUNDIALS_TYPE),
    CASE(a_vector_prints_its_own_rows, ON_BOTH, SUNDIALS_TYPE),
    CASE(a_vector_names_its_ranks, ON_HOST, SUNDIALS_TYPE),
    CASE(a_failure_on_one_rank_stops_all, ON_BOTH, SUNDIALS_TYPE),
    CASE(only_one_real_column_makes_a_vector, ON_BOTH, SUNDIALS_TYPE),
    {0},
};
