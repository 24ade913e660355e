/* The N_Vector's elementwise operations. SUNDIALS builds those on arrays of vectors from these,
 * with one call for each vector of the result. */
#include <stdlib.h>

#include "sundials/adapters.h"

#define OF N_VGetMultivec_Tallvec

static void linear_sum(sunrealtype a, N_Vector x, sunrealtype b, N_Vector y, N_Vector z)
{
    (void)tvs_note(z, tv_waxpby(tv_real(a), OF(x), tv_real(b), OF(y), OF(z)));
}

static void fill(sunrealtype c, N_Vector z)
{
    (void)tvs_note(z, tv_fill(tv_real(c), OF(z)));
}

static void multiply(N_Vector x, N_Vector y, N_Vector z)
{
    (void)tvs_note(z, tv_multiply(tv_real(1), OF(x), OF(y), OF(z)));
}

static void divide(N_Vector x, N_Vector y, N_Vector z)
{
    (void)tvs_note(z, tv_divide(tv_real(1), OF(x), OF(y), OF(z)));
}

static void scale(sunrealtype c, N_Vector x, N_Vector z)
{
    (void)tvs_note(z, tv_axpby(tv_real(c), OF(x), tv_real(0), OF(z)));
}

static void absolute(N_Vector x, N_Vector z)
{
    (void)tvs_note(z, tv_abs(tv_real(1), OF(x), OF(z)));
}

static void invert(N_Vector x, N_Vector z)
{
    (void)tvs_note(z, tv_reciprocal(OF(x), OF(z)));
}

static void add_constant(N_Vector x, sunrealtype b, N_Vector z)
{
    (void)tvs_note(z, tv_add_constant(tv_real(b), OF(x), OF(z)));
}

static void compare(sunrealtype c, N_Vector x, N_Vector z)
{
    (void)tvs_note(z, tv_compare(tv_real(c), OF(x), OF(z)));
}

static int linear_combination(int count, sunrealtype *c, N_Vector *x, N_Vector z)
{
    tv_multivec **terms = tvs_multivecs_of(count, x);
    tv_coef *coefs = calloc(count > 0 ? (size_t)count : 1, sizeof *coefs);
    for (int k = 0; coefs && k < count; ++k)
        coefs[k] = tv_real(c[k]);
    const tv_status status =
        terms && coefs
            ? tv_linear_combination(count, coefs, terms, OF(z))
            : tv_fail(TV_ERROR_MEMORY, "no memory for a combination of %d vectors", count);
    free(terms);
    free(coefs);
    return tvs_note(z, status);
}

void tvs_set_arithmetic(N_Vector_Ops ops)
{
    ops->nvlinearsum = linear_sum;
    ops->nvconst = fill;
    ops->nvprod = multiply;
    ops->nvdiv = divide;
    ops->nvscale = scale;
    ops->nvabs = absolute;
    ops->nvinv = invert;
    ops->nvaddconst = add_constant;
    ops->nvcompare = compare;
    ops->nvlinearcombination = linear_combination;
}
