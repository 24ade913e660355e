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

/* alpha = rho / (p, q). A matrix that is negative definite does as well as a positive one, and even
 * an indefinite one often converges, so a change of sign is only noted. */
TVK_FORMULA void tvk_cg_step_length(tvk_cg_column *c, double curvature)
{
    c->alpha = 0;
    if (c->state != TVK_CG_RUNNING)
        return;
    const double alpha = c->rho / curvature;
    c->indefinite = c->indefinite || tvk_signs_differ(curvature, c->curvature);
    c->curvature = curvature;
    if (curvature == 0)
        c->state = TVK_CG_BROKEN_DOWN;
    else if (!isfinite(curvature) || !isfinite(alpha))
        c->state = TVK_CG_NOT_FINITE;
    else
        c->alpha = alpha;
}

/* beta = rho / the rho before, and whether to go on. */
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
    c->beta = starting ? 0 : rho / old_rho;
    c->rho = rho;
    if (!starting)
        c->history[++c->iterations % TVK_CG_HISTORY] = residual;
    if (!starting && (residual <= c->goal || c->iterations >= c->max_iterations))
        c->state = TVK_CG_STOPPED;
    else
        c->state = rho == 0 ? TVK_CG_BROKEN_DOWN : TVK_CG_RUNNING;
}

TVK_FORMULA void tvk_cg_take_step(tvk_cg_column *c, tvk_cg_step step, double dot, double square)
{
    if (step == TVK_CG_STEP_LENGTH)
        tvk_cg_step_length(c, dot);
    else
        tvk_cg_step_direction(c, dot, square);
}

/* Adds a pass's sums to the column's. If they are `complete` then, takes the step. */
TVK_FORMULA void tvk_cg_deliver(tvk_cg_column *c, tvk_cg_step step, bool complete, tvk_partial sums)
{
    const tvk_partial nothing = {{0}};
    sums = tvk_merge(TVK_DOT, c->sums, sums);
    c->sums = complete ? nothing : sums;
    if (complete)
        tvk_cg_take_step(c, step, sums.word[0], sums.word[1]);
}

/* The same for the first `count` binned sums. One pass makes them whole, so they are not added. */
TVK_FORMULA void tvk_cg_deliver_binned(tvk_cg_column *c, tvk_cg_step step, bool complete, int count,
                                       const tvk_binned *sums)
{
    if (!complete)
        c->binned[0] = sums[0];
    if (!complete && count > 1)
        c->binned[1] = sums[1];
    if (complete)
        tvk_cg_take_step(c, step, tvk_binned_value(sums[0], false),
                         step == TVK_CG_STEP_LENGTH
                             ? 0
                             : tvk_binned_value(count > 1 ? sums[1] : c->binned[1], false));
}

/* What the passes need of a column, read once. */
typedef struct tvk_cg_factors {
    double alpha, beta, r_scale, x_step;
} tvk_cg_factors;

TVK_FORMULA tvk_cg_factors tvk_cg_factors_of(const tvk_cg_column *c)
{
    const tvk_cg_factors factors = {
        c->alpha, c->beta, c->state == TVK_CG_STARTING ? 1 / c->unit : 1, c->alpha * c->unit};
    return factors;
}

#define TVK_TEMPLATE "spgpu/formulas/cg_template.h"
#include "spgpu/formulas/each_type.h"

#endif
