/* The N_Vector's reductions. A local one is the global one without a communicator. */
#include <math.h>
#include <stdlib.h>

#include "sundials/adapters.h"

#define OF N_VGetMultivec_Tallvec

typedef enum reduction {
    DOT,
    MAX_NORM,
    L1_NORM,
    MIN,
    WEIGHTED_NORM,
    MASKED_NORM,
    MIN_QUOTIENT,
    ZERO_TEST,
    CONSTRAINT_TEST
} reduction;

typedef enum scope { LOCAL, GLOBAL } scope;

static tv_comm *comm_for(scope over, N_Vector v)
{
    return over == GLOBAL ? tvs_comm_of(v) : NULL;
}

/* After a failure this is NULL, which makes a reduction fail on all of its ranks. */
static tv_multivec *unless_failed(N_Vector v)
{
    return tvs_family_of(v)->status == TV_OK ? OF(v) : NULL;
}

/* As tvs_note. The failure of a global reduction is known to all ranks. */
static int note(scope over, N_Vector v, tv_status status)
{
    tvs_family *family = tvs_family_of(v);
    const bool is_first = family->status == TV_OK;
    const int code = tvs_note(v, status);
    if (is_first && over == GLOBAL)
        family->failed_alone = false;
    return code;
}

static tv_status run(reduction kind, tv_comm *comm, const tv_multivec *x, N_Vector y, N_Vector z,
                     sunrealtype *result)
{
    switch (kind) {
    case DOT:
        return tv_global_dot(comm, x, OF(y), result);
    case MAX_NORM:
        return tv_global_amax(comm, x, result);
    case L1_NORM:
        return tv_global_asum(comm, x, result);
    case MIN:
        return tv_global_min(comm, x, result);
    case WEIGHTED_NORM:
        return tv_global_weighted_nrm2(comm, x, OF(y), NULL, result);
    case MASKED_NORM: /* a mask without elements must not pass for none */
        return tv_global_weighted_nrm2(comm, OF(z) ? x : NULL, OF(y), OF(z), result);
    case MIN_QUOTIENT:
        return tv_global_min_quotient(comm, x, OF(y), result);
    case ZERO_TEST:
        return tv_global_reciprocal_test(comm, x, OF(z), result);
    default:
        return tv_global_constraint_mask(comm, x, OF(y), OF(z), result);
    }
}

/* NaN after a failure. Where a minimum has no elements, SUNDIALS expects its largest number. */
static sunrealtype reduce(reduction kind, scope over, N_Vector x, N_Vector y, N_Vector z)
{
    sunrealtype result = 0;
    if (note(over, x, run(kind, comm_for(over, x), unless_failed(x), y, z, &result)) != 0)
        return NAN;
    return (kind == MIN || kind == MIN_QUOTIENT) && result > SUN_BIG_REAL ? SUN_BIG_REAL : result;
}

static sunrealtype root_mean(sunrealtype norm, N_Vector x)
{
    return norm / (sunrealtype)sqrt((double)N_VGetLength(x));
}

static sunrealtype squared(sunrealtype norm)
{
    return norm * norm;
}

// clang-format off
static sunrealtype dot(N_Vector x, N_Vector y) { return reduce(DOT, GLOBAL, x, y, NULL); }
static sunrealtype local_dot(N_Vector x, N_Vector y) { return reduce(DOT, LOCAL, x, y, NULL); }
static sunrealtype max_norm(N_Vector x) { return reduce(MAX_NORM, GLOBAL, x, NULL, NULL); }
static sunrealtype local_max_norm(N_Vector x) { return reduce(MAX_NORM, LOCAL, x, NULL, NULL); }
static sunrealtype l1_norm(N_Vector x) { return reduce(L1_NORM, GLOBAL, x, NULL, NULL); }
static sunrealtype local_l1_norm(N_Vector x) { return reduce(L1_NORM, LOCAL, x, NULL, NULL); }
static sunrealtype least(N_Vector x) { return reduce(MIN, GLOBAL, x, NULL, NULL); }
static sunrealtype local_least(N_Vector x) { return reduce(MIN, LOCAL, x, NULL, NULL); }
// clang-format on

static sunrealtype weighted_norm(N_Vector x, N_Vector w)
{
    return reduce(WEIGHTED_NORM, GLOBAL, x, w, NULL);
}

static sunrealtype rms_norm(N_Vector x, N_Vector w)
{
    return root_mean(weighted_norm(x, w), x);
}

static sunrealtype masked_rms_norm(N_Vector x, N_Vector w, N_Vector mask)
{
    return root_mean(reduce(MASKED_NORM, GLOBAL, x, w, mask), x);
}

/* Gives a view of the first `count` of the family's norms, for tv_multivec_free. */
static tv_status reserve_norms(tvs_family *family, int count, tv_multivec **norms)
{
    tv_status status = TV_OK;
    if (tv_multivec_columns(family->norms) < count) {
        tv_multivec_free(family->norms);
        status = tv_multivec_create(&family->norms, tv_multivec_context(family->anchor), TVS_REAL,
                                    1, count);
    }
    return status == TV_OK ? tv_multivec_view_columns(norms, family->norms, 0, count) : status;
}

static tv_status queue_local_norm(N_Vector x, N_Vector w, N_Vector mask, tv_multivec *norms, int k)
{
    if (mask && !OF(mask))
        return tv_fail(TV_ERROR_ARGUMENT, "N_VWrmsNormMaskVectorArray: the mask has no elements");
    tv_multivec *norm = NULL;
    tv_status status = tv_multivec_view_columns(&norm, norms, k, 1);
    if (status == TV_OK)
        status = tv_weighted_nrm2_into(unless_failed(x), OF(w), OF(mask), norm);
    tv_multivec_free(norm);
    return status;
}

/* Each rank's norms make its one row of a multivector, whose global norms are those of the whole
 * vectors. So all of them take one wait and one reduction over the ranks. */
static int norms_together(int count, N_Vector *x, N_Vector *w, N_Vector mask, sunrealtype *results)
{
    tv_multivec *norms = NULL;
    (void)tvs_note(x[0], reserve_norms(tvs_family_of(x[0]), count, &norms));
    for (int k = 0; k < count; ++k)
        (void)tvs_note(x[0], queue_local_norm(x[k], w[k], mask, norms, k));
    const tv_status status =
        tv_global_nrm2(tvs_comm_of(x[0]), unless_failed(x[0]) ? norms : NULL, results);
    tv_multivec_free(norms);
    for (int k = 0; k < count; ++k)
        results[k] = status == TV_OK ? root_mean(results[k], x[k]) : NAN;
    return note(GLOBAL, x[0], status);
}

/* `mask` may be NULL. The reproducible mode cannot round each rank's norm on the way. */
static int masked_rms_norms(int count, N_Vector *x, N_Vector *w, N_Vector mask,
                            sunrealtype *results)
{
    if (count < 1)
        return TVS_OPERATION_FAILED;
    const tvs_family *family = tvs_family_of(x[0]);
    if (!tv_context_is_reproducible(tv_multivec_context(family->anchor)))
        return norms_together(count, x, w, mask, results);
    for (int k = 0; k < count; ++k)
        results[k] = mask ? masked_rms_norm(x[k], w[k], mask) : rms_norm(x[k], w[k]);
    return tvs_code(family->status);
}

static int rms_norms(int count, N_Vector *x, N_Vector *w, sunrealtype *results)
{
    return masked_rms_norms(count, x, w, NULL, results);
}

static sunrealtype local_squares(N_Vector x, N_Vector w)
{
    return squared(reduce(WEIGHTED_NORM, LOCAL, x, w, NULL));
}

static sunrealtype local_masked_squares(N_Vector x, N_Vector w, N_Vector mask)
{
    return squared(reduce(MASKED_NORM, LOCAL, x, w, mask));
}

static sunrealtype least_quotient(N_Vector x, N_Vector y)
{
    return reduce(MIN_QUOTIENT, GLOBAL, x, y, NULL);
}

static sunrealtype local_least_quotient(N_Vector x, N_Vector y)
{
    return reduce(MIN_QUOTIENT, LOCAL, x, y, NULL);
}

static int inverts(N_Vector x, N_Vector z)
{
    return reduce(ZERO_TEST, GLOBAL, x, NULL, z) == 0;
}

static int inverts_locally(N_Vector x, N_Vector z)
{
    return reduce(ZERO_TEST, LOCAL, x, NULL, z) == 0;
}

static int meets_constraints(N_Vector constraints, N_Vector x, N_Vector mask)
{
    return reduce(CONSTRAINT_TEST, GLOBAL, x, constraints, mask) == 0;
}

static int meets_constraints_locally(N_Vector constraints, N_Vector x, N_Vector mask)
{
    return reduce(CONSTRAINT_TEST, LOCAL, x, constraints, mask) == 0;
}

static int dots_over(scope over, int count, N_Vector x, N_Vector *y, sunrealtype *results)
{
    tv_multivec **left = tvs_multivecs_of(count, y), **right = tvs_multivecs_of(count, y);
    if (!left || !right)
        (void)tvs_note(x, TV_ERROR_MEMORY);
    for (int k = 0; left && k < count; ++k)
        left[k] = unless_failed(x);
    const tv_status status = tv_global_dots(comm_for(over, x), count, left, right, results);
    for (int k = 0; status != TV_OK && k < count; ++k)
        results[k] = NAN;
    free(left);
    free(right);
    return note(over, x, status);
}

static int dots(int count, N_Vector x, N_Vector *y, sunrealtype *results)
{
    return dots_over(GLOBAL, count, x, y, results);
}

static int local_dots(int count, N_Vector x, N_Vector *y, sunrealtype *results)
{
    return dots_over(LOCAL, count, x, y, results);
}

/* The sums lie on the host, where they make this rank's one row of a multivector. */
static int add_over_ranks(int count, N_Vector x, sunrealtype *sums)
{
    tv_context *host = NULL;
    tv_multivec *row = NULL;
    if (tvs_note(x, tv_context_create(&host, TV_BACKEND_HOST, 0)) == 0)
        (void)tvs_note(x, tv_multivec_wrap(&row, host, TVS_REAL, 1, count, sums, 1));
    const tv_status status = tv_global_sum(tvs_comm_of(x), unless_failed(x) ? row : NULL, sums);
    tv_multivec_free(row);
    tv_context_free(host);
    return note(GLOBAL, x, status);
}

void tvs_set_reductions(N_Vector_Ops ops)
{
    ops->nvdotprod = dot;
    ops->nvmaxnorm = max_norm;
    ops->nvl1norm = l1_norm;
    ops->nvmin = least;
    ops->nvwl2norm = weighted_norm;
    ops->nvwrmsnorm = rms_norm;
    ops->nvwrmsnormmask = masked_rms_norm;
    ops->nvminquotient = least_quotient;
    ops->nvinvtest = inverts;
    ops->nvconstrmask = meets_constraints;
    ops->nvdotprodmulti = dots;
    ops->nvwrmsnormvectorarray = rms_norms;
    ops->nvwrmsnormmaskvectorarray = masked_rms_norms;

    ops->nvdotprodlocal = local_dot;
    ops->nvmaxnormlocal = local_max_norm;
    ops->nvl1normlocal = local_l1_norm;
    ops->nvminlocal = local_least;
    ops->nvwsqrsumlocal = local_squares;
    ops->nvwsqrsummasklocal = local_masked_squares;
    ops->nvminquotientlocal = local_least_quotient;
    ops->nvinvtestlocal = inverts_locally;
    ops->nvconstrmasklocal = meets_constraints_locally;
    ops->nvdotprodmultilocal = local_dots;
    ops->nvdotprodmultiallreduce = add_over_ranks;
}
