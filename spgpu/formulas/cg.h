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

/* The state in which the curvature (p, q) leaves a running column. */
TVK_FORMULA tvk_cg_state tvk_cg_state_after_product(const tvk_cg_column *c)
{
    if (c->dot == 0)
        return TVK_CG_BROKEN_DOWN;
    if (fabs(c->dot) < c->resolution * c->largest_quotient * c->p_square)
        return TVK_CG_SINGULAR;
    return isfinite(c->dot) && isfinite(c->rho / c->dot) ? TVK_CG_RUNNING : TVK_CG_NOT_FINITE;
}

/* alpha = rho / (p, q), or 0 if the column takes no step. */
TVK_FORMULA double tvk_cg_alpha(const tvk_cg_column *c)
{
    const bool steps =
        c->state == TVK_CG_RUNNING && tvk_cg_state_after_product(c) == TVK_CG_RUNNING;
    return steps ? c->rho / c->dot : 0;
}

/* A matrix that is negative definite does as well as a positive one, and even an indefinite one
 * often converges, so a change of sign is only noted. */
TVK_FORMULA void tvk_cg_step_length(tvk_cg_column *c)
{
    c->alpha = tvk_cg_alpha(c);
    if (c->state != TVK_CG_RUNNING)
        return;
    c->state = tvk_cg_state_after_product(c);
    c->indefinite = c->indefinite || tvk_signs_differ(c->dot, c->curvature);
    c->curvature = c->dot;
    c->largest_quotient = fmax(c->largest_quotient, fabs(c->dot) / c->p_square);
}

/* beta = rho / the rho before, and whether to go on. Where M varies, beta makes the next direction
 * conjugate to this one (Notay's flexible CG). */
TVK_FORMULA void tvk_cg_step_direction(tvk_cg_column *c, double rho, double square)
{
    if (!tvk_cg_is_active(c))
        return;
    if (!isfinite(rho) || !isfinite(square)) {
        c->state = TVK_CG_NOT_FINITE;
        c->alpha = 0;
        return;
    }
    const double residual = sqrt(square) * c->unit, old_rho = c->rho;
    const bool starting = c->state == TVK_CG_STARTING;
    c->indefinite = c->indefinite || tvk_signs_differ(rho, old_rho);
    c->beta = starting ? 0 : c->flexible ? -c->dot / c->curvature : rho / old_rho;
    c->p_square = fabs(rho) + c->beta * c->beta * c->p_square;
    c->rho = rho;
    if (!starting)
        c->history[++c->iterations % TVK_CG_HISTORY] = residual;
    if (!starting && (residual <= c->goal || c->iterations >= c->max_iterations))
        c->state = TVK_CG_STOPPED;
    else
        c->state = rho == 0 ? TVK_CG_BROKEN_DOWN : TVK_CG_RUNNING;
}

/* Takes the sums of the residual's pass. If they are `complete`, they end the iteration. */
TVK_FORMULA void tvk_cg_deliver_residual(tvk_cg_column *c, bool complete, double rho, double square)
{
    tvk_cg_step_length(c);
    c->sums.word[0] = rho;
    c->sums.word[1] = square;
    if (complete)
        tvk_cg_step_direction(c, rho, square);
}

TVK_FORMULA void tvk_cg_deliver_binned_residual(tvk_cg_column *c, bool complete,
                                                const tvk_binned *sums)
{
    tvk_cg_step_length(c);
    if (complete) {
        tvk_cg_step_direction(c, tvk_binned_value(sums[0], false),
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
        tvk_cg_step_direction(c, dot, c->sums.word[1]);
    else
        c->sums.word[0] = dot;
}

TVK_FORMULA void tvk_cg_deliver_binned_dot(tvk_cg_column *c, tvk_cg_dot purpose, bool complete,
                                           const tvk_binned *dot)
{
    if (!complete)
        c->binned[0] = *dot;
    else if (purpose == TVK_CG_KEPT)
        c->dot = tvk_binned_value(*dot, false);
    else
        tvk_cg_step_direction(c, tvk_binned_value(*dot, false),
                              tvk_binned_value(c->binned[1], false));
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
