/* SUNDIALS's own tests of a vector, compiled from where they are installed. */
#include "test/sundials/topics.h"

#ifdef HAVE_SUNDIALS_TESTS
#include <test_nvector.c> // NOLINT(bugprone-suspicious-include)

enum { ROWS = 14 };

/* What those tests ask of each kind of vector. */

int check_ans(sunrealtype expected, N_Vector v, sunindextype rows)
{
    sunrealtype values[ROWS];
    assert_ok(tv_read(N_VGetMultivec_Tallvec(v), values, ROWS));
    int wrong = 0;
    for (sunindextype i = 0; i < rows; ++i)
        wrong |= SUNRCompare(values[i], expected);
    return wrong;
}

int has_data(N_Vector v)
{
    return N_VGetDeviceArrayPointer(v) != NULL;
}

void set_element_range(N_Vector v, sunindextype first, sunindextype last, sunrealtype element)
{
    assert_ok(tv_fill_rows(tv_real(element), first, last - first + 1, N_VGetMultivec_Tallvec(v)));
}

void set_element(N_Vector v, sunindextype i, sunrealtype element)
{
    set_element_range(v, i, i, element);
}

sunrealtype get_element(N_Vector v, sunindextype i)
{
    sunrealtype values[ROWS];
    assert_ok(tv_read(N_VGetMultivec_Tallvec(v), values, ROWS));
    return values[i];
}

double max_time(N_Vector v, double seconds)
{
    (void)v;
    return seconds;
}

void sync_device(N_Vector v)
{
    assert_ok(tv_context_wait(tv_multivec_context(N_VGetMultivec_Tallvec(v))));
}

#define PASSES(test, ...) assert_int_equal(Test_N_V##test(__VA_ARGS__, test_rank()), 0)

static void check_memory(const fixture *f, N_Vector x)
{
    PASSES(Make, x, ROWS);
    PASSES(GetVectorID, x, SUNDIALS_NVEC_CUSTOM);
    PASSES(GetLength, x);
    PASSES(CloneEmpty, x);
    PASSES(Clone, x, ROWS);
    PASSES(CloneEmptyVectorArray, 5, x);
    PASSES(CloneVectorArray, 5, x, ROWS);
    PASSES(BufSize, x, ROWS);
    PASSES(BufPack, x, ROWS);
    PASSES(BufUnpack, x, ROWS);
    if (f->backend != TV_BACKEND_HOST) /* the others take the elements for host memory */
        return;
    N_Vector empty = N_VCloneEmpty(x);
    PASSES(GetArrayPointer, x, ROWS);
    PASSES(SetArrayPointer, empty, ROWS);
    N_VDestroy(empty);
}

static void check_standard_operations(N_Vector x, N_Vector y, N_Vector z)
{
    PASSES(Const, x, ROWS);
    PASSES(LinearSum, x, y, z, ROWS);
    PASSES(Prod, x, y, z, ROWS);
    PASSES(Div, x, y, z, ROWS);
    PASSES(Scale, x, z, ROWS);
    PASSES(Abs, x, z, ROWS);
    PASSES(Inv, x, z, ROWS);
    PASSES(AddConst, x, z, ROWS);
    PASSES(DotProd, x, y, ROWS);
    PASSES(MaxNorm, x, ROWS);
    PASSES(WrmsNorm, x, y, ROWS);
    PASSES(WrmsNormMask, x, y, z, ROWS);
    PASSES(Min, x, ROWS);
    PASSES(WL2Norm, x, y, ROWS);
    PASSES(L1Norm, x, ROWS);
    PASSES(Compare, x, z, ROWS);
    PASSES(InvTest, x, z, ROWS);
    PASSES(ConstrMask, x, y, z, ROWS);
    PASSES(MinQuotient, x, y, ROWS);
}

static void check_fused_operations(N_Vector x)
{
    PASSES(LinearCombination, x, ROWS);
    PASSES(ScaleAddMulti, x, ROWS);
    PASSES(DotProdMulti, x, ROWS);
    PASSES(LinearSumVectorArray, x, ROWS);
    PASSES(ScaleVectorArray, x, ROWS);
    PASSES(ConstVectorArray, x, ROWS);
    PASSES(WrmsNormVectorArray, x, ROWS);
    PASSES(WrmsNormMaskVectorArray, x, ROWS);
    PASSES(ScaleAddMultiVectorArray, x, ROWS);
    PASSES(LinearCombinationVectorArray, x, ROWS);
}

static void check_local_reductions(N_Vector x, N_Vector y, N_Vector z)
{
    PASSES(DotProdLocal, x, y, ROWS);
    PASSES(MaxNormLocal, x, ROWS);
    PASSES(MinLocal, x, ROWS);
    PASSES(L1NormLocal, x, ROWS);
    PASSES(WSqrSumLocal, x, y, ROWS);
    PASSES(WSqrSumMaskLocal, x, y, z, ROWS);
    PASSES(InvTestLocal, x, z, ROWS);
    PASSES(ConstrMaskLocal, x, y, z, ROWS);
    PASSES(MinQuotientLocal, x, y, ROWS);
    PASSES(DotProdMultiLocal, x, ROWS);
    PASSES(DotProdMultiAllReduce, x, ROWS);
}

static void sundials_s_own_tests_pass(const fixture *f)
{
    sunctx = test_suncontext;
    N_Vector x = new_vector(f, ROWS), y = N_VClone(x), z = N_VClone(x);
    check_memory(f, x);
    check_standard_operations(x, y, z);
    check_fused_operations(x);
    check_local_reductions(x, y, z);
    assert_ok(N_VGetStatus_Tallvec(x));
    N_VDestroy(x);
    N_VDestroy(y);
    N_VDestroy(z);
}
#else
static void sundials_s_own_tests_pass(const fixture *f)
{
    (void)f;
    skip();
}
#endif

const test_case conformance_cases[] = {
    CASE(sundials_s_own_tests_pass, ON_BOTH, SUNDIALS_TYPE),
    {0},
};
