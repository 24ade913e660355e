/* The passes and scalar steps of MINRES, around its product q = A z. All scalars are real.
 *
 *   DOT       (z, q), and the 1-norm of q. For an M that is a pass of its own also (z, u).
 *   LANCZOS   u = g (q - a u - b u_old),   d = z - e d - f d_old,   z = |M| u,   (z, u)
 *   UPDATE    x = x + step d,   r = sine^2 r + h u,   (r, r)
 *
 * LANCZOS keeps the u and d that it replaces as the old ones. u and z = M u are not normalised: the
 * Lanczos vector is u / length, with length^2 = |(z, u)|. The power of two g holds u near one size.
 * Likewise d is the textbook's direction times gamma and that length. */
#ifndef SPGPU_FORMULAS_KRYLOV_MINRES_H
#define SPGPU_FORMULAS_KRYLOV_MINRES_H

#include "spgpu/formulas/krylov/column.h"

enum {
    TVK_MR_R = TVK_OWN_OPERANDS,
    TVK_MR_Q,
    TVK_MR_Z,
    TVK_MR_U,
    TVK_MR_OLD_U,
    TVK_MR_D,
    TVK_MR_OLD_D
};

/* The factors of LANCZOS, and those of UPDATE. */
enum { TVK_MR_OF_Q, TVK_MR_OF_U, TVK_MR_OF_OLD_U, TVK_MR_OF_D, TVK_MR_OF_OLD_D };
enum { TVK_MR_X_STEP, TVK_MR_R_SHRINK, TVK_MR_R_STEP };

enum { TVK_MR_ZQ, TVK_MR_Q_SIZE };

/* The variants of DOT's step. In the second, u has taken the place of q. */
enum { TVK_MR_AFTER_A, TVK_MR_AFTER_M };

typedef struct tvk_minres_column {
    tvk_column_head head;
    double factors[TVK_MAX_FACTORS]; /* of the next pass */
    double u_size;                   /* the 1-norm that g q should have */

    /* Of the Lanczos process: (z, u), its root, and the entries of the tridiagonal matrix T. */
    double rho, length, alpha, beta;
    double growth[2]; /* the length over the one before, now and a step ago */

    /* Of T's QR factorisation, in Paige and Saunders's names. gamma[1] is that of a step ago. */
    double cosine, sine, delta, delta_bar, epsilon, gamma_bar, gamma[2], phi_bar;

    /* The latest two columns of R^-1, times |T|: their squares, and their dot. One that is longer
     * than 1 / resolution shows that A is singular in this precision. */
    double t_norm, w_square[2], w_dot, resolution;
} tvk_minres_column;

TVK_FORMULA tvk_factors tvk_minres_factors(const tvk_minres_column *c, bool takes_part)
{
    tvk_factors f = {takes_part};
    TVK_UNROLL
    for (int k = 0; k < TVK_MAX_FACTORS; ++k)
        f.of[k].re = c->factors[k];
    return f;
}

TVK_FORMULA void tvk_minres_find_alpha(tvk_minres_column *c, const double *sums)
{
    if (c->head.state != TVK_RUNNING)
        return;
    const double alpha = sums[TVK_MR_ZQ] / c->rho;
    if (!isfinite(alpha)) {
        c->head.state = TVK_NOT_FINITE;
        return;
    }
    const double size = sums[TVK_MR_Q_SIZE];
    const double g = size > 0 ? tvk_power_near(&c->head, c->u_size / size) : 1;
    c->alpha = alpha;
    c->delta = c->cosine * c->delta_bar + c->sine * alpha;
    c->gamma_bar = c->sine * c->delta_bar - c->cosine * alpha;
    c->factors[TVK_MR_OF_Q] = g;
    c->factors[TVK_MR_OF_U] = -g * alpha;
    c->factors[TVK_MR_OF_OLD_U] = -g * c->beta * c->growth[0];
    c->factors[TVK_MR_OF_D] = -c->delta / c->gamma[0] * c->growth[0];
    c->factors[TVK_MR_OF_OLD_D] = -c->epsilon / c->gamma[1] * c->growth[0] * c->growth[1];
}

/* Takes in the next column of R, which ends in gamma. */
TVK_FORMULA bool tvk_minres_is_singular(tvk_minres_column *c, double beta, double gamma)
{
    const double t_norm = fmax(c->t_norm, tvk_hypotenuse(tvk_hypotenuse(c->beta, c->alpha), beta));
    const double rise = c->t_norm > 0 ? t_norm / c->t_norm : 0, rescale = rise * rise;
    const double a = c->delta / gamma, b = c->epsilon / gamma, own = t_norm / gamma;
    const double inherited = a * a * c->w_square[0] + 2 * a * b * c->w_dot + b * b * c->w_square[1];
    c->w_dot = -rescale * (a * c->w_square[0] + b * c->w_dot);
    c->w_square[1] = rescale * c->w_square[0];
    c->w_square[0] = own * own + rescale * fmax(inherited, 0.0);
    c->t_norm = t_norm;
    return c->w_square[0] * c->resolution * c->resolution > 1;
}

/* Ends the column of T with the length of the new u, and rotates it. */
TVK_FORMULA void tvk_minres_rotate(tvk_minres_column *c, double length)
{
    const double g = c->factors[TVK_MR_OF_Q], growth = length / c->length, beta = growth / g;
    const double gamma = tvk_hypotenuse(c->gamma_bar, beta);
    if (gamma == 0 || tvk_minres_is_singular(c, beta, gamma)) {
        c->head.singular = true;
        c->head.state = TVK_BROKEN_DOWN;
        return;
    }
    c->epsilon = c->sine * beta;
    c->delta_bar = -c->cosine * beta;
    c->cosine = c->gamma_bar / gamma;
    c->sine = beta / gamma;
    const double step = c->cosine * (c->phi_bar / c->length) / gamma;
    c->phi_bar *= c->sine;
    c->beta = beta;
    c->gamma[1] = c->gamma[0];
    c->gamma[0] = gamma;
    c->growth[1] = c->growth[0];
    c->growth[0] = growth;
    c->factors[TVK_MR_X_STEP] = step * c->head.unit;
    c->factors[TVK_MR_R_SHRINK] = c->sine * c->sine;
    c->factors[TVK_MR_R_STEP] = -step / g;
    if (!(fabs(c->factors[TVK_MR_X_STEP]) <= c->head.largest))
        c->head.state = TVK_NOT_FINITE;
}

/* rho = (M u, u) may have either sign, but must keep it. */
TVK_FORMULA void tvk_minres_find_beta(tvk_minres_column *c, double rho)
{
    if (!tvk_is_active(&c->head))
        return;
    const double length = sqrt(fabs(rho));
    const bool is_starting = c->head.state == TVK_STARTING;
    if (!isfinite(rho)) {
        c->head.state = TVK_NOT_FINITE;
    } else if (is_starting ? rho == 0 : tvk_signs_differ(rho, c->rho)) {
        c->head.state = TVK_BROKEN_DOWN;
    } else if (is_starting) {
        c->phi_bar = length;
        c->head.state = TVK_RUNNING;
    } else {
        tvk_minres_rotate(c, length);
    }
    c->rho = rho;
    c->length = length;
}

/* Where u has vanished, there is no next direction. */
TVK_FORMULA void tvk_minres_end_iteration(tvk_minres_column *c, double r_square)
{
    if (c->head.state != TVK_RUNNING)
        return;
    if (!isfinite(r_square)) {
        c->head.state = TVK_NOT_FINITE;
        return;
    }
    tvk_end_iteration(&c->head, sqrt(r_square));
    if (c->rho == 0)
        c->head.state = TVK_STOPPED;
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/minres_template.h"
#include "spgpu/formulas/each_type.h"

#endif
