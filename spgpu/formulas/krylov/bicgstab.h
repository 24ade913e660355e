/* The passes and scalar steps of BiCGStab, between its products v = B p and t = B s.
 *
 *   ALPHA       (shadow, v)
 *   HALF_STEP   s = r - alpha v, in r's place,   z = M s
 *   OMEGA       (t, t), (t, s), (shadow, t) and (shadow, s); the last two give the next rho
 *   UPDATE      y = y + alpha p' + omega s',   r = s - omega t,   p = r + beta (p - omega v),
 *               z = M p,   (r, r) and (y, y)
 *
 * z is written only if M is a scaling. p' and s' are p and s, or M times those if M varies. */
#ifndef SPGPU_FORMULAS_KRYLOV_BICGSTAB_H
#define SPGPU_FORMULAS_KRYLOV_BICGSTAB_H

#include "spgpu/formulas/krylov/column.h"

enum {
    TVK_BI_SHADOW = TVK_OWN_OPERANDS,
    TVK_BI_R,
    TVK_BI_P,
    TVK_BI_V,
    TVK_BI_T,
    TVK_BI_Y,
    TVK_BI_Z,
    TVK_BI_P_FOR_Y,
    TVK_BI_S_FOR_Y
};
enum { TVK_BI_ALPHA, TVK_BI_OMEGA, TVK_BI_BETA, TVK_BI_T_SCALE, TVK_BI_Y_SCALE };

/* The sums of OMEGA, where h is the shadow; and those of UPDATE. */
enum { TVK_BI_TT, TVK_BI_TS, TVK_BI_HT, TVK_BI_HS, TVK_BI_TS_IM, TVK_BI_HT_IM, TVK_BI_HS_IM };
enum { TVK_BI_RR, TVK_BI_YY };

/* The size of y is checked at this interval, and may grow in vain for so many iterations. */
enum { TVK_BI_FIRST_CHECK = 8, TVK_BI_CHECK_INTERVAL = 32, TVK_BI_PATIENCE = 128 };
enum { TVK_BI_LONGEST_STILL = 64 };

typedef struct tvk_bicgstab_column {
    tvk_column_head head;
    int64_t first_iteration; /* of this run */
    tvk_cdouble rho, alpha, omega, beta;
    bool has_beta;

    /* t has the scale of B, and y its inverse. Their sums are taken of t_scale t and y / t_scale,
     * whose squares are in range. So the norms below are in those terms. */
    double t_scale, t_norm, scaled_omega;

    /* Of the watch for a singular matrix. */
    int64_t most_wait;    /* iterations without a gain; 0 if there is no watch */
    double operator_norm; /* the largest |t| / |s| so far, which estimates |B| */
    double lowest;        /* |r| */
    double r_at_gain;     /* `lowest` at the latest check at which it had halved */
    int64_t gain_iteration;
    double y_at_gain; /* |y| at the latest such check at which its rounding was small */
    double level;     /* |r| where it last moved by more than a thousandth */
    int64_t level_iteration;
} tvk_bicgstab_column;

TVK_FORMULA tvk_factors tvk_bicgstab_factors(const tvk_bicgstab_column *c)
{
    tvk_factors f = {c->head.state == TVK_RUNNING};
    f.of[TVK_BI_ALPHA] = c->alpha;
    f.of[TVK_BI_OMEGA] = c->omega;
    f.of[TVK_BI_BETA] = c->beta;
    f.of[TVK_BI_T_SCALE].re = c->t_scale;
    f.of[TVK_BI_Y_SCALE].re = tvk_power_of_two(-tvk_exponent_of(c->t_scale));
    return f;
}

TVK_FORMULA bool tvk_is_usable(const tvk_column_head *c, tvk_cdouble factor)
{
    return fabs(factor.re) <= c->largest && fabs(factor.im) <= c->largest;
}

/* A column that would divide by zero ends its run, and so starts again with another shadow. Only if
 * that happens at once has it broken down. Squares of single precision need no scale. */
TVK_FORMULA void tvk_bicgstab_find_alpha(tvk_bicgstab_column *c, const double *sums)
{
    if (c->head.state != TVK_RUNNING)
        return;
    const bool is_first = c->head.iterations == c->first_iteration;
    c->alpha = tvk_quotient(c->rho, tvk_number(sums[0], sums[1]));
    if (!isfinite(sums[0]) || !isfinite(sums[1]))
        c->head.state = TVK_NOT_FINITE;
    else if (!tvk_is_usable(&c->head, c->alpha))
        c->head.state = is_first ? TVK_BROKEN_DOWN : TVK_STOPPED;
    else if (is_first && c->head.largest > TVK_HUGE)
        c->t_scale = tvk_power_near(&c->head, fmax(fabs(c->alpha.re), fabs(c->alpha.im)));
}

/* If t is zero, so is omega, and the iteration is half a step. */
TVK_FORMULA void tvk_bicgstab_find_omega(tvk_bicgstab_column *c, const double *sums)
{
    if (c->head.state != TVK_RUNNING)
        return;
    const tvk_cdouble zero = {0, 0};
    const double t_square = sums[TVK_BI_TT];
    const tvk_cdouble scaled = {sums[TVK_BI_TS] / t_square, sums[TVK_BI_TS_IM] / t_square};
    const tvk_cdouble omega = COMPLEX(tvk_scale)(c->t_scale, scaled);
    const tvk_cdouble rho = COMPLEX(tvk_mul_add)(COMPLEX(tvk_negative)(scaled),
                                                 tvk_number(sums[TVK_BI_HT], sums[TVK_BI_HT_IM]),
                                                 tvk_number(sums[TVK_BI_HS], sums[TVK_BI_HS_IM]));
    const tvk_cdouble beta =
        COMPLEX(tvk_mul)(tvk_quotient(rho, c->rho), tvk_quotient(c->alpha, omega));
    const bool has_omega = tvk_is_usable(&c->head, omega);
    c->has_beta = has_omega && tvk_is_usable(&c->head, beta);
    c->omega = has_omega ? omega : zero;
    c->beta = c->has_beta ? beta : zero;
    c->rho = rho;
    c->t_norm = sqrt(t_square);
    c->scaled_omega = has_omega ? tvk_magnitude(scaled) : 0;
}

/* On a singular matrix the residual may wander for ever while y grows along a null vector. That is
 * given up once y's rounding nears the residual, with nothing gained for it. */
TVK_FORMULA void tvk_bicgstab_watch(tvk_bicgstab_column *c, double r_norm, double y_norm)
{
    const double null_growth = 100, most_rounding = 1e-2;
    const bool is_sound = c->head.epsilon * c->operator_norm * y_norm <= most_rounding * r_norm;
    const bool has_grown = c->y_at_gain > 0 && y_norm > null_growth * c->y_at_gain;
    const bool has_halved = c->lowest < c->r_at_gain / 2;
    if (has_halved) {
        c->r_at_gain = c->lowest;
        c->gain_iteration = c->head.iterations;
    }
    if (c->y_at_gain == 0 || (has_halved && is_sound))
        c->y_at_gain = y_norm;
    const int64_t waited = c->head.iterations - c->gain_iteration;
    c->head.singular = !is_sound && has_grown && waited >= TVK_BI_PATIENCE;
    if (c->head.singular || waited >= c->most_wait)
        c->head.state = TVK_STAGNATED;
}

/* In complex arithmetic, a residual that is all but a null vector may stand still for thousands of
 * iterations while y hardly grows. A restart from it soon shows whether the matrix is singular. */
TVK_FORMULA bool tvk_bicgstab_stands_still(tvk_bicgstab_column *c, double r_norm)
{
    if (fabs(r_norm - c->level) > 1e-3 * c->level) {
        c->level = r_norm;
        c->level_iteration = c->head.iterations;
    }
    return c->head.iterations - c->level_iteration >= TVK_BI_LONGEST_STILL;
}

TVK_FORMULA void tvk_bicgstab_end_iteration(tvk_bicgstab_column *c, const double *sums)
{
    if (c->head.state != TVK_RUNNING)
        return;
    const double r_norm = sqrt(sums[TVK_BI_RR]), epsilon = c->head.epsilon;
    if (!isfinite(r_norm)) {
        c->head.state = TVK_NOT_FINITE;
        return;
    }
    tvk_end_iteration(&c->head, r_norm);
    if (!c->has_beta || tvk_magnitude(c->rho) <= epsilon * epsilon * r_norm)
        c->head.state = TVK_STOPPED;
    if (c->head.state != TVK_RUNNING || c->most_wait == 0)
        return;
    const double s_norm = tvk_hypotenuse(r_norm, c->scaled_omega * c->t_norm);
    if (c->t_norm > c->operator_norm * s_norm)
        c->operator_norm = c->t_norm / s_norm;
    c->lowest = fmin(c->lowest, r_norm);
    if (tvk_bicgstab_stands_still(c, r_norm))
        c->head.state = TVK_STOPPED;
    else if ((c->head.iterations - c->first_iteration) % TVK_BI_CHECK_INTERVAL ==
             TVK_BI_FIRST_CHECK)
        tvk_bicgstab_watch(c, r_norm, sqrt(sums[TVK_BI_YY]));
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/bicgstab_template.h"
#include "spgpu/formulas/each_type.h"

#endif
