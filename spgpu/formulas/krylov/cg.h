/* The passes and scalar steps of conjugate gradients. For a Hermitian matrix all are real.
 *
 *   CURVATURE   (p, q), unless the product q = A p takes it
 *   RESIDUAL    r = r - alpha q,   (r, M r) and (r, r)
 *   RHO         for an M that is a pass of its own: (r, z), (r, r) and (z, q)
 *   DIRECTION   x = x + alpha p,   p = M z + beta p,   where z may be r */
#ifndef SPGPU_FORMULAS_KRYLOV_CG_H
#define SPGPU_FORMULAS_KRYLOV_CG_H

#include "spgpu/formulas/krylov/column.h"

enum { TVK_CG_R = TVK_OWN_OPERANDS, TVK_CG_Z, TVK_CG_P, TVK_CG_Q };
enum { TVK_CG_ALPHA, TVK_CG_BETA, TVK_CG_R_SCALE };
enum { TVK_CG_RZ, TVK_CG_RR, TVK_CG_ZQ };

/* The variant of a step after RESIDUAL or RHO is a set of these. */
enum { TVK_CG_ENDS_ITERATION = 1, TVK_CG_FINDS_BETA = 2 };

/* A column that starts is given the plain residual, and divides it by its unit. */
typedef struct tvk_cg_column {
    tvk_column_head head;
    bool flexible; /* M varies */
    double rho, alpha, beta;
    double dot; /* (p, q), until the iteration's end takes it as the curvature */
    double curvature;

    /* The curvature over p_square, which is (p, M^-1 p), is a Rayleigh quotient of M A. One that is
     * under `resolution` times the largest so far shows that A is singular in this precision. */
    double p_square, largest_quotient, resolution;
} tvk_cg_column;

TVK_FORMULA bool tvk_cg_is_singular(const tvk_cg_column *c)
{
    return c->dot != 0 && fabs(c->dot) < c->resolution * c->largest_quotient * c->p_square;
}

/* The state in which the curvature (p, q) leaves a running column, for alpha = rho / (p, q). */
TVK_FORMULA tvk_column_state tvk_cg_state_after_product(const tvk_cg_column *c, double alpha)
{
    if (c->dot == 0 || tvk_cg_is_singular(c))
        return TVK_BROKEN_DOWN;
    return isfinite(c->dot) && isfinite(alpha) ? TVK_RUNNING : TVK_NOT_FINITE;
}

/* No step comes between the product and the residual's pass, so each thread of that works alpha
 * out. It is 0 if the column takes no step. */
TVK_FORMULA tvk_factors tvk_cg_residual_factors(const tvk_cg_column *c)
{
    const double alpha = c->rho / c->dot;
    const bool moves =
        c->head.state == TVK_RUNNING && tvk_cg_state_after_product(c, alpha) == TVK_RUNNING;
    tvk_factors f = {tvk_is_active(&c->head)};
    f.of[TVK_CG_ALPHA].re = moves ? alpha : 0;
    f.of[TVK_CG_R_SCALE].re = c->head.state == TVK_STARTING ? 1 / c->head.unit : 1;
    return f;
}

/* A column that has just stopped still owes x its last step. */
TVK_FORMULA tvk_factors tvk_cg_direction_factors(const tvk_cg_column *c)
{
    tvk_factors f = {c->head.state == TVK_RUNNING || c->alpha != 0};
    f.of[TVK_CG_ALPHA].re = c->alpha * c->head.unit;
    f.of[TVK_CG_BETA].re = c->beta;
    return f;
}

/* A matrix that is negative definite does as well as a positive one, and even an indefinite one
 * often converges, so a change of sign is only noted. The whole GPU waits for this step, so it
 * divides as seldom as it can. */
TVK_FORMULA void tvk_cg_step_length(tvk_cg_column *c)
{
    c->alpha = 0;
    if (c->head.state != TVK_RUNNING)
        return;
    const double dot = c->dot, alpha = c->rho / dot;
    const tvk_column_state state = tvk_cg_state_after_product(c, alpha);
    c->head.singular = tvk_cg_is_singular(c);
    if (fabs(dot) > c->largest_quotient * c->p_square)
        c->largest_quotient = fabs(dot) / c->p_square;
    if (tvk_signs_differ(dot, c->curvature))
        c->head.indefinite = true;
    c->curvature = dot;
    c->head.state = state;
    c->alpha = state == TVK_RUNNING ? alpha : 0;
}

TVK_FORMULA void tvk_cg_check_sum(tvk_cg_column *c, double sum)
{
    if (isfinite(sum) || !tvk_is_active(&c->head))
        return;
    c->head.state = TVK_NOT_FINITE;
    c->alpha = 0;
}

TVK_FORMULA void tvk_cg_end_iteration(tvk_cg_column *c, double r_square)
{
    tvk_cg_check_sum(c, r_square);
    if (c->head.state == TVK_RUNNING)
        tvk_end_iteration(&c->head, sqrt(r_square));
}

TVK_FORMULA void tvk_cg_step_direction(tvk_cg_column *c, double rho, double beta)
{
    tvk_cg_check_sum(c, rho);
    if (!tvk_is_active(&c->head))
        return;
    if (tvk_signs_differ(rho, c->rho))
        c->head.indefinite = true;
    c->beta = c->head.state == TVK_RUNNING ? beta : 0;
    c->p_square = fabs(rho) + c->beta * c->beta * c->p_square;
    c->rho = rho;
    c->head.state = rho == 0 ? TVK_BROKEN_DOWN : TVK_RUNNING;
}

/* beta = rho / the rho before. Where M varies, beta makes the next direction conjugate to this one
 * instead (Notay's flexible CG). */
TVK_FORMULA void tvk_cg_step(tvk_cg_column *c, int variant, const double *sums)
{
    if (variant & TVK_CG_ENDS_ITERATION) {
        tvk_cg_step_length(c);
        tvk_cg_end_iteration(c, sums[TVK_CG_RR]);
    }
    if (variant & TVK_CG_FINDS_BETA) {
        const double beta =
            c->flexible ? -sums[TVK_CG_ZQ] / c->curvature : sums[TVK_CG_RZ] / c->rho;
        tvk_cg_step_direction(c, sums[TVK_CG_RZ], beta);
    }
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/cg_template.h"
#include "spgpu/formulas/each_type.h"

#endif
