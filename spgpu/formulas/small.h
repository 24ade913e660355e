/* The algebra of small n x n matrices that both back ends need, in double complex and column order.
 * Real input gives real results. The threads of a block share the work as in cooperation.h, and
 * each function on matrices ends with a barrier. */
#ifndef SPGPU_FORMULAS_SMALL_H
#define SPGPU_FORMULAS_SMALL_H

#include "spgpu/formulas/cooperation.h"

/* The formula of element_template.h for a complex scalar. */
#ifdef __CUDACC__
#define COMPLEX(name) name
#else
#define COMPLEX(name) name##_cdouble
#endif

TVK_FORMULA tvk_cdouble tvk_number(double re, double im)
{
    const tvk_cdouble z = {re, im};
    return z;
}

/* y = y + a b. It has no fma, which is a call of the C library in the host's plain code. So a C
 * file that uses it needs base/unfused.h. */
TVK_FORMULA void tvk_add_product(tvk_cdouble a, tvk_cdouble b, tvk_cdouble *y)
{
    y->re += a.re * b.re - a.im * b.im;
    y->im += a.re * b.im + a.im * b.re;
}

TVK_FORMULA void tvk_subtract_product(tvk_cdouble a, tvk_cdouble b, tvk_cdouble *y)
{
    tvk_add_product(tvk_number(-a.re, -a.im), b, y);
}

TVK_FORMULA void tvk_small_diagonal(int n, double value, tvk_cdouble *a)
{
    TVK_EACH_ENTRY(i, j, n)
        a[i + j * n] = tvk_number(i == j ? value : 0, 0);
    tvk_step_barrier();
}

TVK_FORMULA void tvk_small_copy(int n, const tvk_cdouble *from, tvk_cdouble *to)
{
    TVK_EACH_ENTRY(i, j, n)
        to[i + j * n] = from[i + j * n];
    tvk_step_barrier();
}

/* product = a b, or a^H b. It lies apart from both. */
TVK_FORMULA void tvk_small_multiply(int n, const tvk_cdouble *a, bool adjoint, const tvk_cdouble *b,
                                    tvk_cdouble *product)
{
    TVK_EACH_ENTRY(i, j, n) {
        tvk_cdouble sum = {0, 0};
        TVK_LOAD_AHEAD
        for (int k = 0; k < n; ++k) {
            const tvk_cdouble left = adjoint ? COMPLEX(tvk_conj)(a[k + i * n]) : a[i + k * n];
            tvk_add_product(left, b[k + j * n], &sum);
        }
        product[i + j * n] = sum;
    }
    tvk_step_barrier();
}

/* A quotient by a real number as two factors, since its reciprocal alone may be out of range. */
typedef struct tvk_divisor {
    double scale, reciprocal;
} tvk_divisor;

TVK_FORMULA tvk_divisor tvk_divisor_of(double value)
{
    const double scale = tvk_safe_scale(fabs(value));
    const tvk_divisor divisor = {scale, 1 / (scale * value)};
    return divisor;
}

TVK_FORMULA tvk_cdouble tvk_divided(tvk_cdouble a, tvk_divisor by)
{
    return COMPLEX(tvk_scale)(by.reciprocal, COMPLEX(tvk_scale)(by.scale, a));
}

/* x = g^-1 x for a Hermitian g, by elimination without pivoting, which suits a definite one. The
 * pivots are left on g's diagonal; if one is zero, x is not finite. */
TVK_FORMULA void tvk_small_solve_hermitian(int n, tvk_cdouble *g, tvk_cdouble *x)
{
    for (int k = 0; k < n - 1; ++k) {
        const tvk_divisor pivot = tvk_divisor_of(g[k + k * n].re);
        TVK_EACH_ENTRY(i, j, n) {
            if (i <= k)
                continue;
            const tvk_cdouble factor = tvk_divided(g[i + k * n], pivot);
            if (j > k)
                tvk_subtract_product(factor, g[k + j * n], &g[i + j * n]);
            tvk_subtract_product(factor, x[k + j * n], &x[i + j * n]);
        }
        tvk_step_barrier();
    }
    for (int k = n - 1; k > 0; --k) {
        const tvk_divisor pivot = tvk_divisor_of(g[k + k * n].re);
        TVK_EACH_ENTRY(i, j, n) {
            if (i < k)
                tvk_subtract_product(tvk_divided(g[i + k * n], pivot), x[k + j * n], &x[i + j * n]);
        }
        tvk_step_barrier();
    }
    TVK_EACH_ENTRY(i, j, n)
        x[i + j * n] = tvk_divided(x[i + j * n], tvk_divisor_of(g[i + i * n].re));
    tvk_step_barrier();
}

/* Cholesky takes as its next pivot the diagonal entry of most merit, which is the entry times its
 * weight. The entry must be above `least`, and its merit above `least_merit`. */
typedef struct tvk_pivoting {
    const double *weights; /* NULL for ones */
    double least, least_merit;
    double handicap;  /* an entry needs so many times the merit of an earlier one to displace it */
    bool *eliminated; /* n flags, which the factorisation sets */
} tvk_pivoting;

/* Gives -1 if there is none. */
TVK_FORMULA int tvk_next_pivot(int n, const tvk_cdouble *g, tvk_pivoting pivoting)
{
    int best = -1;
    double best_merit = pivoting.least_merit;
    TVK_LOAD_AHEAD
    for (int j = 0; j < n; ++j) {
        const double entry = g[j + j * n].re;
        const double merit = pivoting.weights ? entry * pivoting.weights[j] : entry;
        if (!pivoting.eliminated[j] && entry > pivoting.least && merit > best_merit) {
            best = j;
            best_merit = pivoting.handicap * merit;
        }
    }
    tvk_step_barrier();
    return best;
}

/* Cholesky with diagonal pivoting, for a g whose entries are at most near 1: g = r^H r, where r is
 * triangular but for the order of its rows and columns, and `inverse` is r's inverse. It gives the
 * number of pivots. If they run out, r has the identity in the other rows, and g is left with their
 * Schur complement. */
TVK_FORMULA int tvk_small_cholesky(int n, tvk_cdouble *g, tvk_pivoting pivoting, tvk_cdouble *r,
                                   tvk_cdouble *inverse)
{
    bool *eliminated = pivoting.eliminated;
    TVK_EACH_IN_BLOCK(j, n)
        eliminated[j] = false;
    tvk_small_diagonal(n, 1, r);
    tvk_small_diagonal(n, 1, inverse);
    int count = 0;
    for (; count < n; ++count) {
        const int p = tvk_next_pivot(n, g, pivoting);
        if (p < 0)
            break;
        const double root = sqrt(g[p + p * n].re), shrink = 1 / root;
        TVK_EACH_ENTRY(i, j, n) {
            if (j == p || eliminated[j])
                continue;
            const tvk_cdouble in_r = COMPLEX(tvk_scale)(shrink, g[p + j * n]);
            const tvk_cdouble factor = COMPLEX(tvk_scale)(shrink, in_r);
            tvk_subtract_product(inverse[i + p * n], factor, &inverse[i + j * n]);
            if (i == p)
                r[p + j * n] = in_r;
            else if (!eliminated[i])
                tvk_subtract_product(COMPLEX(tvk_conj)(g[p + i * n]), factor, &g[i + j * n]);
        }
        TVK_EACH_IN_BLOCK(once, 1) {
            r[p + p * n] = tvk_number(root, 0);
            eliminated[p] = true;
        }
        tvk_step_barrier();
    }
    TVK_EACH_ENTRY(i, j, n)
        inverse[i + j * n] = COMPLEX(tvk_scale)(1 / r[j + j * n].re, inverse[i + j * n]);
    tvk_step_barrier();
    return count;
}

#endif
