/* The formulas of ops/cg.h. For a Hermitian matrix all of CG's scalars are real. */
#ifndef SPGPU_FORMULAS_CG_H
#define SPGPU_FORMULAS_CG_H

#include "spgpu/formulas/binned.h"
#include "spgpu/ops/cg.h"

TVK_FORMULA bool tvk_cg_is_active(const tvk_cg_column *c)
{
    return c->state == TVK_CG_STARTING || c->state == TVK_CG_RUNNING;
}

/* A column that has just stopped still owes x its last step. */
TVK_FORMULA bool tvk_cg_moves(const tvk_cg_column *c)
{
    return c->state == TVK_CG_RUNNING || c->alpha != 0;
}

TVK_FORMULA bool tvk_signs_differ(double a, double b)
{
    return (a < 0 && b > 0) || (a > 0 && b < 0);
}

/* The state in which the curvature (p, q) leaves a running column, for alpha = rho / (p, q). */
TVK_FORMULA tvk_cg_state tvk_cg_state_after_product(const tvk_cg_column *c, double alpha)
{
    if (c->dot == 0)
        return TVK_CG_BROKEN_DOWN;
    if (fabs(c->dot) < c->resolution * c->largest_quotient * c->p_square)
        return TVK_CG_SINGULAR;
    return isfinite(c->dot) && isfinite(alpha) ? TVK_CG_RUNNING : TVK_CG_NOT_FINITE;
}

/* It is 0 if the column takes no step. */
TVK_FORMULA double tvk_cg_alpha(const tvk_cg_column *c)
{
    if (c->state != TVK_CG_RUNNING)
        return 0;
    const double alpha = c->rho / c->dot;
    return tvk_cg_state_after_product(c, alpha) == TVK_CG_RUNNING ? alpha : 0;
}

/* A matrix that is negative definite does as well as a positive one, and even an indefinite one
 * often converges, so a change of sign is only noted. The whole GPU waits for this step, so it
 * divides as seldom as it can. */
TVK_FORMULA void tvk_cg_step_length(tvk_cg_column *c)
{
    c->alpha = 0;
    if (c->state != TVK_CG_RUNNING)
        return;
    const double dot = c->dot, alpha = c->rho / dot;
    const tvk_cg_state state = tvk_cg_state_after_product(c, alpha);
    if (fabs(dot) > c->largest_quotient * c->p_square)
        c->largest_quotient = fabs(dot) / c->p_square;
    c->indefinite = c->indefinite || tvk_signs_differ(dot, c->curvature);
    c->curvature = dot;
    c->state = state;
    c->alpha = state == TVK_CG_RUNNING ? alpha : 0;
}

TVK_FORMULA void tvk_cg_overflow(tvk_cg_column *c)
{
    c->state = TVK_CG_NOT_FINITE;
    c->alpha = 0;
}

/* Counts an iteration that has left |r|^2, and decides whether to go on. */
TVK_FORMULA void tvk_cg_end_iteration(tvk_cg_column *c, double square)
{
    if (tvk_cg_is_active(c) && !isfinite(square))
        tvk_cg_overflow(c);
    if (c->state != TVK_CG_RUNNING)
        return;
    const double residual = sqrt(square) * c->unit;
    c->history[++c->iterations % TVK_CG_HISTORY] = residual;
    if (residual <= c->goal || c->iterations >= c->max_iterations)
        c->state = TVK_CG_STOPPED;
}

/* beta = rho / the rho before. Where M varies, beta makes the next direction conjugate to this one
 * instead (Notay's flexible CG). */
TVK_FORMULA void tvk_cg_step_direction(tvk_cg_column *c, double rho)
{
    if (tvk_cg_is_active(c) && !isfinite(rho))
        tvk_cg_overflow(c);
    if (!tvk_cg_is_active(c))
        return;
    c->indefinite = c->indefinite || tvk_signs_differ(rho, c->rho);
    if (c->state == TVK_CG_RUNNING)
        c->beta = c->flexible ? -c->dot / c->curvature : rho / c->rho;
    c->p_square = fabs(rho) + c->beta * c->beta * c->p_square;
    c->rho = rho;
    c->state = rho == 0 ? TVK_CG_BROKEN_DOWN : TVK_CG_RUNNING;
}

/* Takes the sums of the residual's pass, after tvk_cg_step_length. */
TVK_FORMULA void tvk_cg_deliver_residual(tvk_cg_column *c, const tvk_cg_pass *pass, double rho,
                                         double square)
{
    c->sums.word[0] = rho;
    c->sums.word[1] = square;
    if (pass->complete)
        tvk_cg_end_iteration(c, square);
    if (pass->complete && !pass->lacks_rho)
        tvk_cg_step_direction(c, rho);
}

TVK_FORMULA void tvk_cg_deliver_binned_residual(tvk_cg_column *c, const tvk_cg_pass *pass,
                                                const tvk_binned *sums)
{
    if (pass->complete) {
        tvk_cg_deliver_residual(c, pass, tvk_binned_value(sums[0], false),
                                tvk_binned_value(sums[1], false));
        return;
    }
    c->binned[0] = sums[0];
    c->binned[1] = sums[1];
}

/* Takes a dot that was a pass of its own. */
TVK_FORMULA void tvk_cg_deliver_dot(tvk_cg_column *c, tvk_cg_dot purpose, bool complete, double dot)
{
    if (purpose == TVK_CG_KEPT)
        c->dot = dot;
    else if (complete)
        tvk_cg_step_direction(c, dot);
    else
        c->sums.word[0] = dot;
}

TVK_FORMULA void tvk_cg_deliver_binned_dot(tvk_cg_column *c, tvk_cg_dot purpose, bool complete,
                                           const tvk_binned *dot)
{
    if (complete)
        tvk_cg_deliver_dot(c, purpose, true, tvk_binned_value(*dot, false));
    else
        c->binned[0] = *dot;
}

/* What the passes need of a column, read once. */
typedef struct tvk_cg_factors {
    double alpha, beta, r_scale, x_step;
} tvk_cg_factors;

/* Each thread of the residual's pass works alpha out, and the one that has the sums stores it. */
TVK_FORMULA tvk_cg_factors tvk_cg_residual_factors(const tvk_cg_column *c)
{
    const tvk_cg_factors factors = {tvk_cg_alpha(c), 0,
                                    c->state == TVK_CG_STARTING ? 1 / c->unit : 1, 0};
    return factors;
}

TVK_FORMULA tvk_cg_factors tvk_cg_direction_factors(const tvk_cg_column *c)
{
    const tvk_cg_factors factors = {0, c->beta, 1, c->alpha * c->unit};
    return factors;
}

#define TVK_TEMPLATE "spgpu/formulas/cg_template.h"
#include "spgpu/formulas/each_type.h"

#endif
