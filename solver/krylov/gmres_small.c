#include "solver/krylov/gmres_small.h"

#include <stdlib.h>

#include "cuda/dense/scalars.h"

/* If more than this share of w is still in the span after one subtraction, w was rounding. Storing
 * it would make R ill-conditioned. */
static const double MOST_LEFT_IN_SPAN = 0.1;

tv_status tvi_gmres_small_create(tvi_gmres_small *m, int64_t restart)
{
    const int64_t ld = restart + 1;
    double complex *all = tvi_allocate(ld * (2 * ld + 3), sizeof *all);
    if (!all)
        return TV_ERROR_MEMORY;
    double complex *g = all + 2 * ld * ld;
    *m = (tvi_gmres_small){.r = {ld, ld, all},
                           .h = {ld, ld, all + ld * ld},
                           .g = g,
                           .cosines = g + ld,
                           .sines = g + 2 * ld};
    return TV_OK;
}

void tvi_gmres_small_free(tvi_gmres_small *m)
{
    free(m->r.values);
}

/* Turns V^H w into Q^H w = R^-H V^H w. */
static void to_orthonormal_basis(const tvi_gmres_small *m, double complex *x)
{
    tvi_small_solve_upper(&m->r, true, m->steps + 1, x);
}

static void rotate(const tvi_gmres_small *m, int64_t i, double complex *x)
{
    const double complex upper = conj(m->cosines[i]) * x[i] + m->sines[i] * x[i + 1];
    x[i + 1] = m->cosines[i] * x[i + 1] - m->sines[i] * x[i];
    x[i] = upper;
}

void tvi_gmres_begin(tvi_gmres_small *m, double norm)
{
    m->steps = 0;
    m->g[0] = TVI_AT(&m->r, 0, 0) = norm;
}

void tvi_gmres_project(tvi_gmres_small *m, double complex *c)
{
    to_orthonormal_basis(m, c);
    for (int64_t i = 0; i <= m->steps; ++i)
        TVI_AT(&m->h, i, m->steps) = c[i];
    tvi_small_solve_upper(&m->r, false, m->steps + 1, c);
}

tvi_gmres_step tvi_gmres_extend(tvi_gmres_small *m, double complex *dots, double norm, double unit,
                                double epsilon)
{
    const int64_t j = m->steps;
    double complex *h = &TVI_AT(&m->h, 0, j);
    to_orthonormal_basis(m, dots);
    for (int64_t i = 0; i <= j; ++i) {
        h[i] += dots[i];
        TVI_AT(&m->r, i, j + 1) = dots[i] / unit;
    }
    const double in_span = norm > 0 ? fmin(tvi_length(j + 1, dots) / norm, 1) : 1;
    const double rest = norm * sqrt(1 - in_span * in_span);
    h[j + 1] = rest;
    TVI_AT(&m->r, j + 1, j + 1) = rest / unit;
    const double size = tvi_length(j + 2, h);
    if (!isfinite(size))
        return TVI_GMRES_NOT_FINITE;

    for (int64_t i = 0; i < j; ++i)
        rotate(m, i, h);
    const double diagonal = tvi_length(2, &h[j]);
    if (diagonal <= 4 * epsilon * size)
        return TVI_GMRES_SINGULAR;
    m->cosines[j] = h[j] / diagonal;
    m->sines[j] = rest / diagonal;
    h[j] = diagonal;
    m->g[j + 1] = 0;
    rotate(m, m->steps++, m->g);
    return in_span > MOST_LEFT_IN_SPAN || rest <= epsilon * size ? TVI_GMRES_EXHAUSTED
                                                                 : TVI_GMRES_EXTENDED;
}

double tvi_gmres_residual(const tvi_gmres_small *m)
{
    return tvi_modulus(m->g[m->steps]);
}

void tvi_gmres_minimise(const tvi_gmres_small *m, double complex *y)
{
    for (int64_t i = 0; i < m->steps; ++i)
        y[i] = m->g[i];
    tvi_small_solve_upper(&m->h, false, m->steps, y);
}
