/* The sweeps and small matrices of a cycle of GMRES, after its product w = B v.
 *
 *   PROJECT   V^H w, and the 1-norm of w
 *   EXTEND    v = scale w - V c, which joins V;   V^H v and (v, v);   input = M v
 *   COMBINE   w = V y, at the end of the cycle
 *
 * Here M is the sweep's scaling, or else the identity. The power of two `scale` brings w near 1.
 *
 * V is the basis as it is stored, and Q = V S the orthonormal one, with S upper triangular. The
 * Hessenberg matrix H has B V diag(scales) = Q H. Givens rotations make it triangular, but only at
 * the end of the cycle: until then, the last row of their product gives all that is needed. So the
 * steps are products of matrices and vectors, whose rows a GPU takes side by side. */
#ifndef SPGPU_FORMULAS_KRYLOV_GMRES_H
#define SPGPU_FORMULAS_KRYLOV_GMRES_H

#include "spgpu/formulas/krylov/column.h"

/* Vector i of column j's basis is column i * columns + j of TVK_GM_BASIS. If M varies, PROJECT
 * copies z = M v to the same place in TVK_GM_KEPT, which is otherwise NULL. */
enum { TVK_GM_BASIS = TVK_OWN_OPERANDS, TVK_GM_W, TVK_GM_INPUT, TVK_GM_Z, TVK_GM_KEPT };

/* V c is rounded as the sum, in order, of a sum for each group of vectors. Of n groups, each has
 * every nth vector. A GPU gives a group to a warp, which has room for fewer if its dots are binned.
 */
enum { TVK_GROUP_VECTORS = 8, TVK_MOST_GROUPS = 8 };

TVK_FORMULA int tvk_sweep_groups(int64_t width, bool binned)
{
    int groups = binned ? TVK_MOST_GROUPS : 1;
    while (groups < TVK_MOST_GROUPS && (int64_t)groups * TVK_GROUP_VECTORS < width)
        groups *= 2;
    return groups;
}

/* The small matrices have `ld` rows and columns. TVK_GM_VECTORS columns of that length follow. */
enum {
    TVK_GM_G,
    TVK_GM_COSINES,
    TVK_GM_SINES,
    TVK_GM_SCALES,
    TVK_GM_LAST_ROW,
    TVK_GM_DOTS,
    TVK_GM_REMAINS,
    TVK_GM_VECTORS
};

/* It is followed by `ld` complex numbers: c, or -y. */
typedef struct tvk_gmres_column {
    tvk_column_head head;
    int64_t count; /* of vectors in V */
    int64_t ld;    /* the most that it can have */
    double scale, root_of_rows;
    double residual; /* the last element of the rotated right-hand side g, which is real */
    tvk_cdouble *small;
} tvk_gmres_column;

TVK_FORMULA tvk_gmres_column *tvk_gmres_column_of(const tvk_pass_task *task, int64_t column)
{
    return (tvk_gmres_column *)tvk_head_of(task, column);
}

TVK_FORMULA tvk_cdouble *tvk_gmres_coefficients(tvk_gmres_column *c)
{
    return (tvk_cdouble *)(c + 1);
}

/* Whether a sweep works on the column, and on how many vectors of its basis. */
TVK_FORMULA bool tvk_takes_sweep(tvk_pass pass, const tvk_gmres_column *c)
{
    return pass == TVK_GMRES_COMBINE || tvk_is_active(&c->head);
}

TVK_FORMULA int64_t tvk_sweep_width(tvk_pass pass, const tvk_gmres_column *c)
{
    return pass == TVK_GMRES_COMBINE ? tvk_max(c->count - 1, 0) : c->count;
}

/* A sweep's first sum is its norm. The parts of its dots follow, and then zeros. */
TVK_CONSTEXPR int64_t tvk_sweep_sums(tv_type type, int64_t width)
{
    return 1 + width * (tvk_has_two_parts(type) ? 2 : 1);
}

/* The steps below are run by all threads of a block, as in cooperation.h. */

/* What all threads have read of a column before any changes it. */
typedef struct tvk_gmres_view {
    int64_t count, ld;
    tvk_cdouble *s, *h, *vectors;
} tvk_gmres_view;

TVK_FORMULA tvk_gmres_view tvk_gmres_view_of(const tvk_gmres_column *c)
{
    const int64_t square = c->ld * c->ld;
    const tvk_gmres_view view = {c->count, c->ld, c->small, c->small + square,
                                 c->small + 2 * square};
    return view;
}

TVK_FORMULA tvk_cdouble *tvk_gmres_vector(tvk_gmres_view m, int which)
{
    return m.vectors + which * m.ld;
}

/* Element i of S^H x, and of S x. */
TVK_FORMULA tvk_cdouble tvk_gmres_adjoint_times(tvk_gmres_view m, int64_t i, const tvk_cdouble *x)
{
    tvk_cdouble sum = {0, 0};
    TVK_LOAD_AHEAD
    for (int64_t k = 0; k <= i; ++k)
        sum = COMPLEX(tvk_mul_add)(COMPLEX(tvk_conj)(m.s[k + i * m.ld]), x[k], sum);
    return sum;
}

TVK_FORMULA tvk_cdouble tvk_gmres_times(tvk_gmres_view m, int64_t i, const tvk_cdouble *x)
{
    tvk_cdouble sum = {0, 0};
    TVK_LOAD_AHEAD
    for (int64_t k = i; k < m.count; ++k)
        sum = COMPLEX(tvk_mul_add)(m.s[i + k * m.ld], x[k], sum);
    return sum;
}

/* Gives the dots that a sweep has stored, times `scale`. */
TVK_FORMULA const tvk_cdouble *tvk_gmres_dots(const tvk_pass_task *task, int64_t column,
                                              tvk_gmres_view m, double scale)
{
    tvk_cdouble *dots = tvk_gmres_vector(m, TVK_GM_DOTS);
    TVK_EACH_IN_BLOCK(i, m.count) {
        const int64_t first = tvk_sweep_sums(task->type, i);
        const double re = tvk_stored_sum(task, column, first);
        const double im =
            tvk_has_two_parts(task->type) ? tvk_stored_sum(task, column, first + 1) : 0;
        dots[i] = tvk_number(scale * re, scale * im);
    }
    tvk_step_barrier();
    return dots;
}

/* The first Gram-Schmidt step: h = Q^H scale w, and the c with V c = Q h. */
TVK_FORMULA void tvk_gmres_project(const tvk_pass_task *task, int64_t column)
{
    tvk_gmres_column *c = tvk_gmres_column_of(task, column);
    if (c->head.state != TVK_RUNNING)
        return;
    const tvk_gmres_view m = tvk_gmres_view_of(c);
    const double size = tvk_stored_sum(task, column, 0);
    const double scale = size > 0 ? tvk_power_near(&c->head, c->root_of_rows / size) : 1;
    const tvk_cdouble *dots = tvk_gmres_dots(task, column, m, scale);
    tvk_cdouble *h = m.h + (m.count - 1) * m.ld;
    TVK_EACH_IN_BLOCK(i, m.count)
        h[i] = tvk_gmres_adjoint_times(m, i, dots);
    tvk_step_barrier();
    TVK_EACH_IN_BLOCK(i, m.count)
        tvk_gmres_coefficients(c)[i] = tvk_gmres_times(m, i, h);
    TVK_EACH_IN_BLOCK(once, 1)
        c->scale = scale;
}

/* The first vector of V is the residual, of this norm. */
TVK_FORMULA void tvk_gmres_begin(tvk_gmres_column *c, tvk_gmres_view m, double norm)
{
    m.s[0] = tvk_number(1 / norm, 0);
    tvk_gmres_vector(m, TVK_GM_LAST_ROW)[0] = tvk_number(1, 0);
    c->residual = norm;
    c->count = 1;
    c->head.state = TVK_RUNNING;
}

/* What the second Gram-Schmidt step finds of a new column of H. */
typedef struct tvk_gmres_measures {
    double in_span;    /* the share of v that is still in the span of the basis */
    double rest, size; /* the length of the remainder of v, and that of the column */
    tvk_cdouble last;  /* the element above `rest`, after the earlier rotations */
    double diagonal;   /* the length of those two */
} tvk_gmres_measures;

TVK_FORMULA tvk_gmres_measures tvk_gmres_measure(tvk_gmres_view m, double v_square)
{
    const tvk_cdouble *h = m.h + (m.count - 1) * m.ld;
    const tvk_cdouble *remains = tvk_gmres_vector(m, TVK_GM_REMAINS);
    const tvk_cdouble *last_row = tvk_gmres_vector(m, TVK_GM_LAST_ROW);
    double remains_square = 0, h_square = 0;
    tvk_cdouble last = {0, 0};
    TVK_LOAD_AHEAD
    for (int64_t i = 0; i < m.count; ++i) {
        remains_square += COMPLEX(tvk_unscaled_square)(remains[i]);
        h_square += COMPLEX(tvk_unscaled_square)(h[i]);
        last = COMPLEX(tvk_mul_add)(last_row[i], h[i], last);
    }
    const double rest_square = fmax(v_square - remains_square, 0.0);
    const tvk_gmres_measures measures = {v_square > 0 ? sqrt(remains_square / v_square) : 1,
                                         sqrt(rest_square), sqrt(h_square + v_square), last,
                                         sqrt(COMPLEX(tvk_unscaled_square)(last) + rest_square)};
    return measures;
}

/* Adds the rotation of a column of H, and counts its iteration. If more than a tenth of v is still
 * in the span after one subtraction, v is rounding; S would be ill-conditioned with it. */
TVK_FORMULA void tvk_gmres_add_rotation(tvk_gmres_column *c, tvk_gmres_view m,
                                        tvk_gmres_measures found)
{
    const int64_t j = m.count - 1;
    const double sine = found.rest / found.diagonal;
    const tvk_cdouble cosine = {found.last.re / found.diagonal, found.last.im / found.diagonal};
    tvk_gmres_vector(m, TVK_GM_G)[j] = COMPLEX(tvk_scale)(c->residual, COMPLEX(tvk_conj)(cosine));
    tvk_gmres_vector(m, TVK_GM_COSINES)[j] = cosine;
    tvk_gmres_vector(m, TVK_GM_SINES)[j].re = sine;
    tvk_gmres_vector(m, TVK_GM_SCALES)[j].re = c->scale;
    tvk_gmres_vector(m, TVK_GM_LAST_ROW)[j + 1] = cosine;
    m.h[j + 1 + j * m.ld].re = found.diagonal;
    m.s[m.count + m.count * m.ld] = tvk_number(1 / found.rest, 0);
    c->residual *= -sine;
    c->count = m.count + 1;
    tvk_end_iteration(&c->head, fabs(c->residual));
    if (found.in_span > 0.1 || found.rest <= c->head.epsilon * found.size)
        c->head.state = TVK_STOPPED;
}

/* The second Gram-Schmidt step is never made on the long vectors: S takes it in. A product that
 * adds nothing to those before it, or is not finite, is dropped. */
TVK_FORMULA void tvk_gmres_extend(const tvk_pass_task *task, int64_t column)
{
    tvk_gmres_column *c = tvk_gmres_column_of(task, column);
    if (!tvk_is_active(&c->head))
        return;
    const tvk_gmres_view m = tvk_gmres_view_of(c);
    const double v_square = tvk_stored_sum(task, column, 0);
    const tvk_cdouble *dots = tvk_gmres_dots(task, column, m, 1);
    if (m.count == 0) {
        TVK_EACH_IN_BLOCK(once, 1)
            tvk_gmres_begin(c, m, sqrt(v_square));
        return;
    }
    tvk_cdouble *h = m.h + (m.count - 1) * m.ld, *remains = tvk_gmres_vector(m, TVK_GM_REMAINS);
    TVK_EACH_IN_BLOCK(i, m.count) {
        remains[i] = tvk_gmres_adjoint_times(m, i, dots);
        h[i] = COMPLEX(tvk_add)(h[i], remains[i]);
    }
    tvk_step_barrier();
    const tvk_gmres_measures found = tvk_gmres_measure(m, v_square);
    tvk_step_barrier();
    if (!(found.diagonal > 4 * c->head.epsilon * found.size)) {
        const tvk_column_state if_finite = m.count == 1 ? TVK_BROKEN_DOWN : TVK_STOPPED;
        TVK_EACH_IN_BLOCK(once, 1)
            c->head.state = isfinite(found.size) ? if_finite : TVK_NOT_FINITE;
        return;
    }
    tvk_cdouble *last_row = tvk_gmres_vector(m, TVK_GM_LAST_ROW);
    TVK_EACH_IN_BLOCK(i, m.count) {
        m.s[i + m.count * m.ld] =
            COMPLEX(tvk_scale)(-1 / found.rest, tvk_gmres_times(m, i, remains));
        last_row[i] = COMPLEX(tvk_scale)(-found.rest / found.diagonal, last_row[i]);
    }
    TVK_EACH_IN_BLOCK(once, 1)
        tvk_gmres_add_rotation(c, m, found);
}

/* Applies the rotations to column j of H. Its diagonal element lies just below its place. */
TVK_FORMULA void tvk_gmres_rotate(tvk_gmres_view m, int64_t j)
{
    const tvk_cdouble *cosines = tvk_gmres_vector(m, TVK_GM_COSINES);
    const tvk_cdouble *sines = tvk_gmres_vector(m, TVK_GM_SINES);
    tvk_cdouble *h = m.h + j * m.ld, upper = h[0];
    for (int64_t i = 0; i < j; ++i) {
        const tvk_cdouble cosine = cosines[i], lower = h[i + 1];
        const double sine = sines[i].re;
        h[i] =
            COMPLEX(tvk_mul_add)(COMPLEX(tvk_conj)(cosine), upper, COMPLEX(tvk_scale)(sine, lower));
        upper = COMPLEX(tvk_mul_add)(cosine, lower, COMPLEX(tvk_scale)(-sine, upper));
    }
}

/* The y of least residual, by back substitution. This step comes before its sweep. */
TVK_FORMULA void tvk_gmres_minimise(const tvk_pass_task *task, int64_t column)
{
    tvk_gmres_column *c = tvk_gmres_column_of(task, column);
    const tvk_gmres_view m = tvk_gmres_view_of(c);
    tvk_cdouble *g = tvk_gmres_vector(m, TVK_GM_G);
    TVK_EACH_IN_BLOCK(j, m.count - 1)
        tvk_gmres_rotate(m, j);
    for (int64_t j = m.count - 2; j >= 0; --j) {
        tvk_step_barrier();
        const tvk_cdouble *h = m.h + j * m.ld;
        const tvk_cdouble minus_y = {-g[j].re / h[j + 1].re, -g[j].im / h[j + 1].re};
        TVK_EACH_IN_BLOCK(i, j)
            g[i] = COMPLEX(tvk_mul_add)(h[i], minus_y, g[i]);
        TVK_EACH_IN_BLOCK(once, 1)
            tvk_gmres_coefficients(c)[j] =
                COMPLEX(tvk_scale)(tvk_gmres_vector(m, TVK_GM_SCALES)[j].re, minus_y);
    }
}

TVK_FORMULA void tvk_gmres_step(const tvk_pass_task *task, int64_t column)
{
    if (task->pass == TVK_GMRES_PROJECT)
        tvk_gmres_project(task, column);
    else if (task->pass == TVK_GMRES_EXTEND)
        tvk_gmres_extend(task, column);
    else
        tvk_gmres_minimise(task, column);
}

#define TVK_TEMPLATE "spgpu/formulas/krylov/gmres_template.h"
#include "spgpu/formulas/each_type.h"

#endif
