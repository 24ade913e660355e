/* The matrix and the linear solver, on a chain of springs. */
#include <math.h>
#include <string.h>

#include "test/sundials/topics.h"

enum { ROWS = 200 };

typedef struct chain {
    tv_layout *layout;
    tv_matrix *a;
    SUNMatrix matrix;
    N_Vector x, b, work;
} chain;

/* The rows are (-1, 2.5, -1), and b is random. */
static chain make_chain(const fixture *f)
{
    chain c = {.layout = uneven_layout(ROWS)};
    const int64_t rows = tv_layout_local_rows(c.layout), first = tv_layout_first_row(c.layout);
    int64_t row_starts[ROWS + 1] = {0}, indices[3 * ROWS], entries = 0;
    sunrealtype values[3 * ROWS];
    for (int64_t row = first; row < first + rows; ++row) {
        for (int64_t column = row - (row > 0); column <= row + (row < ROWS - 1); ++column) {
            indices[entries] = column;
            values[entries++] = column == row ? 2.5F : -1;
        }
        row_starts[row - first + 1] = entries;
    }
    assert_ok(tv_matrix_create(&c.a, f->context, c.layout, row_starts, indices, values, 0));
    c.matrix = SUNMatrix_Tallvec(c.a, test_suncontext);
    c.x = new_vector(f, rows);
    c.b = N_VClone(c.x);
    c.work = N_VClone(c.x);
    assert_ok(tv_fill_random(1, first, N_VGetMultivec_Tallvec(c.b)));
    return c;
}

static void free_chain(const chain *c)
{
    assert_ok(N_VGetStatus_Tallvec(c->x));
    N_VDestroy(c->x);
    N_VDestroy(c->b);
    N_VDestroy(c->work);
    SUNMatDestroy(c->matrix);
    tv_matrix_free(c->a);
    tv_layout_free(c->layout);
}

/* The least row sum, which is that of a row with both of its neighbours, or of an end. */
static sunrealtype least_row_sum(const chain *c, SUNMatrix matrix)
{
    N_VConst(1, c->x);
    assert_int_equal(SUNMatMatvec(matrix, c->x, c->work), 0);
    return N_VMin(c->work);
}

static void matrices_are_cloned_and_combined(const fixture *f)
{
    const chain c = make_chain(f);
    SUNMatrix clone = SUNMatClone(c.matrix);
    assert_non_null(clone);
    assert_int_equal(SUNMatZero(clone), 0);
    assert_exactly(least_row_sum(&c, clone), 0);
    assert_int_equal(SUNMatCopy(c.matrix, clone), 0);
    assert_int_equal(SUNMatScaleAddI(4, clone), 0);
    assert_exactly(least_row_sum(&c, clone), 3);
    assert_int_equal(SUNMatScaleAdd(2, c.matrix, clone), 0);
    assert_exactly(least_row_sum(&c, c.matrix), 4);
    SUNMatDestroy(clone);
    free_chain(&c);
}

/* The weights lie where b is zero, so the first round's plain reduction is far from enough. */
static void success_is_by_the_weighted_norm(const fixture *f)
{
    const chain c = make_chain(f);
    N_Vector weights = N_VClone(c.x);
    N_VConst(1, weights);
    if (is_last_rank()) {
        assert_ok(tv_fill_rows(tv_real(1e3), 0, 3, N_VGetMultivec_Tallvec(weights)));
        assert_ok(tv_fill_rows(tv_real(0), 0, 3, N_VGetMultivec_Tallvec(c.b)));
    }
    const sunrealtype tolerance = 0.01F;
    for (tv_method method = TV_METHOD_CG; method <= TV_METHOD_GMRES; ++method) {
        SUNLinearSolver s =
            SUNLinSol_Tallvec(c.x, c.matrix, method, TV_PRECONDITIONER_JACOBI, test_suncontext);
        assert_int_equal(SUNLinSolSetScalingVectors(s, weights, weights), 0);
        N_VConst(NAN, c.x);
        assert_int_equal(SUNLinSolSetZeroGuess(s, SUNTRUE), 0);
        assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.b, tolerance), 0);
        assert_int_equal(SUNMatMatvec(c.matrix, c.x, c.work), 0);
        N_VLinearSum(1, c.b, -1, c.work, c.work);
        assert_true(N_VWL2Norm(c.work, weights) <= tolerance);
        assert_near(SUNLinSolResNorm(s), N_VWL2Norm(c.work, weights), tolerance / 10);
        tv_result last;
        assert_ok(tv_solver_result(SUNLinSolGetSolver_Tallvec(s), 0, &last));
        assert_true(SUNLinSolNumIters(s) > last.iterations);
        assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.b, 2 * tolerance), 0);
        assert_int_equal(SUNLinSolNumIters(s), 0); /* x is the first guess again */
        SUNLinSolFree(s);
    }
    N_VDestroy(weights);
    free_chain(&c);
}

static void failures_get_sundials_s_flags(const fixture *f)
{
    const chain c = make_chain(f);
    assert_null(
        SUNLinSol_Tallvec(c.x, NULL, TV_METHOD_CG, TV_PRECONDITIONER_NONE, test_suncontext));
    assert_non_null(strstr(tv_last_error(), "a is not from SUNMatrix_Tallvec"));
    N_Vector longer = new_vector(f, tv_layout_local_rows(c.layout) + is_last_rank());
    assert_null(
        SUNLinSol_Tallvec(longer, c.matrix, TV_METHOD_CG, TV_PRECONDITIONER_NONE, test_suncontext));
    assert_non_null(strstr(tv_last_error(), "rows on this rank, but a has"));
    N_VDestroy(longer);
    SUNLinearSolver s = SUNLinSol_Tallvec(c.x, c.matrix, TV_METHOD_GMRES, TV_PRECONDITIONER_JACOBI,
                                          test_suncontext);
    assert_true(SUNLinSolSolve(s, NULL, c.x, c.b, 1) < 0);
    assert_non_null(strstr(tv_last_error(), "another matrix"));

    assert_ok(tv_solver_set_max_iterations(SUNLinSolGetSolver_Tallvec(s), 2));
    assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.b, 1e-4F), SUNLS_RES_REDUCED);
    assert_int_equal(SUNLinSolLastFlag(s), SUNLS_RES_REDUCED);
    N_VConst(0, c.work);
    assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.work, 0), 0);
    assert_exactly(N_VMaxNorm(c.x), 0);
    N_VConst(NAN, c.work);
    assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.work, 1), SUNLS_CONV_FAIL);
    assert_int_equal(SUNMatZero(c.matrix), 0);
    assert_int_equal(SUNLinSolSolve(s, c.matrix, c.x, c.b, 1), SUNLS_PACKAGE_FAIL_REC);
    SUNLinSolFree(s);
    free_chain(&c);
}

const test_case solver_cases[] = {
    CASE(matrices_are_cloned_and_combined, ON_BOTH, SUNDIALS_TYPE),
    CASE(success_is_by_the_weighted_norm, ON_BOTH, SUNDIALS_TYPE),
    CASE(failures_get_sundials_s_flags, ON_BOTH, SUNDIALS_TYPE),
    {0},
};
