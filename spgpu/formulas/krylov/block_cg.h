/* The steps of block CG, which serve all k columns together. Each takes a Gram matrix, whose column
 * j is in the sums of column j, and gives the coefficients of the updates that follow.
 *
 *   DIRECTION   from W^H Z:   beta, and the share of Z in P
 *   LENGTH      from P^H Q:   alpha, and alpha sigma
 *   BASIS       from W^H W:   the c that makes W c orthonormal, and the norms of the residuals
 *   START       the same, for the residuals that a run begins with
 *
 * BASIS is one pass of Cholesky QR. That suffices unless some columns of W nearly depend on the
 * others. Those are then only rid of their parts along the others, and the next iteration is spent
 * on a further pass: it leaves P and X as they are, and does not count. A column of which only
 * rounding remains becomes zero, and stays so in W and P for the rest of the run. */
#ifndef SPGPU_FORMULAS_KRYLOV_BLOCK_CG_H
#define SPGPU_FORMULAS_KRYLOV_BLOCK_CG_H

#include "spgpu/formulas/krylov/column.h"

/* The task's variant. */
enum { TVK_BCG_DIRECTION, TVK_BCG_LENGTH, TVK_BCG_BASIS, TVK_BCG_START };

/* SMALL is one column of tvk_cdouble, with the matrices that are kept and then the scratch memory.
 * The others have the element type. FACTOR takes beta, alpha or c, X_FACTOR takes alpha sigma, and
 * Z_SHARE is a row of ones or of zeros. */
enum { TVK_BCG_SMALL = TVK_OWN_OPERANDS, TVK_BCG_FACTOR, TVK_BCG_X_FACTOR, TVK_BCG_Z_SHARE };

TVK_CONSTEXPR int64_t tvk_bcg_kept_entries(int64_t k)
{
    return 4 * k * k;
}

TVK_CONSTEXPR int64_t tvk_bcg_scratch_entries(int64_t k)
{
    return 3 * k * k + 2 * k;
}

/* A remainder of so many epsilons is mere rounding. Each further pass gains at least a factor of
 * fifty, so the last is never needed for finite numbers. */
enum { TVK_BCG_NEGLIGIBLE = 16, TVK_BCG_MOST_PASSES = 40 };

/* The pivots keep their order where they can. If the rows differ much in scale, an order that
 * changes with the rounding mixes directions of different scales, and costs iterations. */
enum { TVK_BCG_HANDICAP = 4 };

/* What belongs to no one column. */
typedef struct tvk_bcg_common {
    int passes; /* that have left W short of orthonormal, in this iteration */
    bool has_moved;
    double first_curvature, first_rho; /* the run's first pivots of P^H Q and of rho, or 0 */
    double largest_quotient, resolution;
} tvk_bcg_common;

typedef struct tvk_bcg_column {
    tvk_column_head head;
    double estimate, lowest; /* of the residual's norm, in units */

    /* Of the columns of W and P that have this number. */
    bool is_in_w, is_in_p;
    double share; /* what a length of 1 in W is of the column before the first pass */

    tvk_bcg_common common; /* in the first column only */
} tvk_bcg_column;

typedef struct tvk_bcg {
    const tvk_pass_task *task;
    int k;
    tvk_bcg_common *common;
    tvk_cdouble *sigma, *zeta, *rho, *p_square;

    /* In the scratch memory. */
    tvk_cdouble *g, *a, *b;
    double *lengths, *weights;
    bool *eliminated;
} tvk_bcg;

TVK_FORMULA tvk_bcg_column *tvk_bcg_column_of(const tvk_bcg *s, int64_t j)
{
    return (tvk_bcg_column *)tvk_head_of(s->task, j);
}

TVK_FORMULA tvk_bcg tvk_bcg_of(const tvk_pass_task *task, tvk_cdouble *scratch)
{
    const int64_t k = task->columns;
    tvk_bcg s = {task, (int)k};
    s.common = &tvk_bcg_column_of(&s, 0)->common;
    s.sigma = (tvk_cdouble *)task->operands[TVK_BCG_SMALL].data;
    s.zeta = s.sigma + k * k;
    s.rho = s.zeta + k * k;
    s.p_square = s.rho + k * k;
    s.g = scratch ? scratch : s.sigma + tvk_bcg_kept_entries(k);
    s.a = s.g + k * k;
    s.b = s.a + k * k;
    s.lengths = (double *)(s.b + k * k);
    s.weights = s.lengths + k;
    s.eliminated = (bool *)(s.weights + k);
    return s;
}

TVK_FORMULA bool tvk_bcg_any_runs(const tvk_bcg *s)
{
    bool runs = false;
    TVK_EACH_IN_BLOCK(j, s->k)
        runs |= tvk_is_active(tvk_head_of(s->task, j));
    return tvk_any_in_block(runs);
}

TVK_FORMULA void tvk_bcg_end_all(const tvk_bcg *s, tvk_column_state state)
{
    TVK_EACH_IN_BLOCK(j, s->k) {
        if (tvk_is_active(tvk_head_of(s->task, j)))
            tvk_head_of(s->task, j)->state = state;
    }
    tvk_step_barrier();
}

/* Puts the Gram matrix in g, and tells whether it is finite. A rank without rows takes no sums, so
 * it leaves zeros for the next merge. */
TVK_FORMULA bool tvk_bcg_take_gram(const tvk_bcg *s)
{
    const tvk_pass_task *task = s->task;
    const int64_t parts = tvk_has_two_parts(task->type) ? 2 : 1;
    const size_t bytes = (size_t)parts * (task->binned ? sizeof(tvk_binned) : sizeof(double));
    bool has_misfit = false;
    TVK_EACH_ENTRY(i, j, s->k) {
        const double re = tvk_stored_sum(task, j, i * parts);
        const double im = parts == 2 ? tvk_stored_sum(task, j, i * parts + 1) : 0;
        s->g[i + j * s->k] = tvk_number(re, im);
        has_misfit |= !isfinite(re) || !isfinite(im);
        if (task->rows == 0)
            memset((char *)tvk_stored_sums(task, j) + (size_t)i * bytes, 0, bytes);
    }
    return !tvk_any_in_block(has_misfit);
}

TVK_FORMULA void tvk_bcg_store(const tvk_bcg *s, int operand, int64_t i, int64_t j, tvk_cdouble z)
{
    const tvk_columns to = s->task->operands[operand];
    tvk_store_result(z.re, z.im, s->task->type, to.data, i + j * to.pitch);
}

TVK_FORMULA bool tvk_bcg_fits(tvk_cdouble z, double largest)
{
    return fabs(z.re) <= largest && fabs(z.im) <= largest;
}

/* a = g^-1 a within the columns that P has, and g is left with its pivots; or all columns fail. As
 * in CG, a pivot without the sign of the run's first is only noted. */
TVK_FORMULA bool tvk_bcg_divide(const tvk_bcg *s, double *first_pivot)
{
    const int k = s->k;
    double model = *first_pivot;
    TVK_EACH_ENTRY(i, j, k) {
        if (!tvk_bcg_column_of(s, i)->is_in_p) {
            s->g[i + j * k] = tvk_number(i == j ? 1 : 0, 0);
            s->a[i + j * k] = tvk_number(0, 0);
        }
    }
    tvk_step_barrier();
    tvk_small_solve_hermitian(k, s->g, s->a);

    tvk_column_state state = TVK_RUNNING;
    bool is_indefinite = false, has_misfit = false;
    for (int i = 0; i < k && state == TVK_RUNNING; ++i) {
        const double pivot = s->g[i + i * k].re;
        if (pivot == 0 || !isfinite(pivot)) {
            state = pivot == 0 ? TVK_BROKEN_DOWN : TVK_NOT_FINITE;
        } else if (tvk_bcg_column_of(s, i)->is_in_p) {
            model = model == 0 ? pivot : model;
            is_indefinite |= tvk_signs_differ(pivot, model);
        }
    }
    TVK_EACH_IN_BLOCK(once, 1)
        *first_pivot = model;
    TVK_EACH_IN_BLOCK(j, is_indefinite ? k : 0)
        tvk_head_of(s->task, j)->indefinite = true;
    TVK_EACH_ENTRY(i, j, k)
        has_misfit |= !tvk_bcg_fits(s->a[i + j * k], tvk_head_of(s->task, 0)->largest);
    if (tvk_any_in_block(has_misfit) && state == TVK_RUNNING)
        state = TVK_NOT_FINITE;
    if (state != TVK_RUNNING)
        tvk_bcg_end_all(s, state);
    return state == TVK_RUNNING;
}

/* Leaves beta in a, if the columns go on. P^H M^-1 P is rho + beta^H (that of the P before) beta.
 */
TVK_FORMULA bool tvk_bcg_find_beta(const tvk_bcg *s)
{
    const int k = s->k;
    tvk_small_multiply(k, s->zeta, true, s->g, s->a);
    TVK_EACH_ENTRY(i, j, k) {
        const tvk_cdouble old_rho = s->rho[i + j * k];
        s->rho[i + j * k] = s->g[i + j * k];
        s->g[i + j * k] = old_rho;
    }
    if (!tvk_bcg_divide(s, &s->common->first_rho))
        return false;
    tvk_small_multiply(k, s->p_square, false, s->a, s->b);
    tvk_small_multiply(k, s->a, true, s->b, s->g);
    TVK_EACH_ENTRY(i, j, k)
        s->p_square[i + j * k] = COMPLEX(tvk_add)(s->rho[i + j * k], s->g[i + j * k]);
    TVK_EACH_IN_BLOCK(j, k)
        tvk_bcg_column_of(s, j)->is_in_p = tvk_bcg_column_of(s, j)->is_in_w;
    return true;
}

TVK_FORMULA void tvk_bcg_direction(const tvk_bcg *s, bool moves)
{
    const bool turns = moves && tvk_bcg_find_beta(s);
    TVK_EACH_ENTRY(i, j, s->k) {
        const tvk_cdouble identity = tvk_number(i == j ? 1 : 0, 0);
        tvk_bcg_store(s, TVK_BCG_FACTOR, i, j, turns ? s->a[i + j * s->k] : identity);
    }
    TVK_EACH_IN_BLOCK(j, s->k)
        tvk_bcg_store(s, TVK_BCG_Z_SHARE, 0, j, tvk_number(turns ? 1 : 0, 0));
}

/* As in CG, each pivot of P^H Q over that of P^H M^-1 P is a Rayleigh quotient of M A, and one that
 * is lost in rounding shows A to be singular. */
TVK_FORMULA bool tvk_bcg_is_singular(const tvk_bcg *s)
{
    double *quotients = s->lengths;
    TVK_EACH_IN_BLOCK(i, s->k) {
        const int64_t diagonal = i + i * s->k;
        quotients[i] = tvk_bcg_column_of(s, i)->is_in_p
                           ? fabs(s->g[diagonal].re / s->p_square[diagonal].re)
                           : -1;
    }
    tvk_step_barrier();
    bool is_singular = false;
    TVK_EACH_IN_BLOCK(once, 1) {
        double largest = s->common->largest_quotient;
        for (int i = 0; i < s->k; ++i) {
            is_singular |= quotients[i] >= 0 && quotients[i] < s->common->resolution * largest;
            largest = fmax(largest, quotients[i]);
        }
        s->common->largest_quotient = largest;
    }
    return tvk_any_in_block(is_singular);
}

TVK_FORMULA bool tvk_bcg_has_risen(const tvk_bcg_column *c)
{
    return tvk_is_active(&c->head) && c->estimate > 10 * c->lowest;
}

/* The columns to blame for a singular A are those whose residuals have risen. The others start
 * again. */
TVK_FORMULA void tvk_bcg_blame(const tvk_bcg *s)
{
    bool has_risen = false;
    TVK_EACH_IN_BLOCK(j, s->k)
        has_risen |= tvk_bcg_has_risen(tvk_bcg_column_of(s, j));
    const bool any_has_risen = tvk_any_in_block(has_risen);
    TVK_EACH_IN_BLOCK(j, s->k) {
        tvk_bcg_column *c = tvk_bcg_column_of(s, j);
        if (!tvk_is_active(&c->head))
            continue;
        c->head.singular = tvk_bcg_has_risen(c) || !any_has_risen;
        c->head.state = c->head.singular ? TVK_BROKEN_DOWN : TVK_STOPPED;
    }
}

/* Leaves alpha in a and alpha sigma in b, if the columns go on. */
TVK_FORMULA bool tvk_bcg_find_alpha(const tvk_bcg *s)
{
    const int k = s->k;
    tvk_small_copy(k, s->rho, s->a);
    if (!tvk_bcg_divide(s, &s->common->first_curvature))
        return false;
    if (tvk_bcg_is_singular(s)) {
        tvk_bcg_blame(s);
        return false;
    }
    tvk_small_multiply(k, s->a, false, s->sigma, s->b);
    TVK_EACH_IN_BLOCK(j, k) {
        tvk_column_head *head = tvk_head_of(s->task, j);
        const double largest = head->largest / fmax(head->unit, 1.0);
        bool fits = true;
        for (int i = 0; i < k; ++i)
            fits &= tvk_bcg_fits(s->b[i + j * k], largest);
        if (!fits && tvk_is_active(head))
            head->state = TVK_NOT_FINITE;
    }
    TVK_EACH_IN_BLOCK(once, 1)
        s->common->has_moved = true;
    tvk_step_barrier();
    return true;
}

/* A column that has ended keeps its x, while its directions go on serving the others. */
TVK_FORMULA void tvk_bcg_length(const tvk_bcg *s, bool moves)
{
    const bool steps = moves && tvk_bcg_find_alpha(s);
    const tvk_cdouble zero = {0, 0};
    TVK_EACH_ENTRY(i, j, s->k) {
        const bool runs = steps && tvk_is_active(tvk_head_of(s->task, j));
        tvk_bcg_store(s, TVK_BCG_FACTOR, i, j, steps ? s->a[i + j * s->k] : zero);
        tvk_bcg_store(s, TVK_BCG_X_FACTOR, i, j, runs ? s->b[i + j * s->k] : zero);
    }
}

/* Scales g to a unit diagonal. A column so short that its square may underflow counts as zero. */
TVK_FORMULA void tvk_bcg_scale_gram(const tvk_bcg *s, bool is_first_pass)
{
    const int k = s->k;
    TVK_EACH_IN_BLOCK(j, k) {
        tvk_bcg_column *c = tvk_bcg_column_of(s, j);
        const double length = sqrt(s->g[j + j * k].re);
        s->lengths[j] = length > c->head.epsilon * c->head.epsilon ? length : 0;
        c->share = s->lengths[j] == 0 ? 0 : is_first_pass ? 1 : c->share * length;
        s->weights[j] = c->share * c->share;
    }
    tvk_step_barrier();
    TVK_EACH_ENTRY(i, j, k) {
        const double both = s->lengths[i] * s->lengths[j];
        s->g[i + j * k] = COMPLEX(tvk_scale)(both > 0 ? 1 / both : 0, s->g[i + j * k]);
    }
    tvk_step_barrier();
}

/* A pass of Cholesky QR. It stores c, and leaves in a the factor with W = (W c) a. It tells whether
 * W c is orthonormal, which it then is to about half the digits or better. */
TVK_FORMULA bool tvk_bcg_orthonormalize(const tvk_bcg *s, bool is_first_pass)
{
    const int k = s->k;
    const double epsilon = tvk_head_of(s->task, 0)->epsilon;
    const double negligible = TVK_BCG_NEGLIGIBLE * epsilon;
    const tvk_pivoting pivoting = {s->weights, sqrt(epsilon), negligible * negligible,
                                   TVK_BCG_HANDICAP, s->eliminated};
    tvk_bcg_scale_gram(s, is_first_pass);
    (void)tvk_small_cholesky(k, s->g, pivoting, s->a, s->b);
    bool needs_more = false;
    TVK_EACH_IN_BLOCK(j, k) {
        tvk_bcg_column *c = tvk_bcg_column_of(s, j);
        const double most_merit = fmax(s->g[j + j * k].re, pivoting.least) * s->weights[j];
        c->is_in_w = s->eliminated[j] || most_merit > pivoting.least_merit;
        c->share *= s->a[j + j * k].re;
        needs_more |= c->is_in_w && !s->eliminated[j];
    }
    needs_more = tvk_any_in_block(needs_more);
    TVK_EACH_ENTRY(i, j, k) {
        const bool is_used = s->lengths[i] > 0 && tvk_bcg_column_of(s, j)->is_in_w;
        const double of_c = is_used ? 1 / s->lengths[i] : 0;
        const double of_a = tvk_bcg_column_of(s, i)->is_in_w ? s->lengths[j] : 0;
        tvk_bcg_store(s, TVK_BCG_FACTOR, i, j, COMPLEX(tvk_scale)(of_c, s->b[i + j * k]));
        s->a[i + j * k] = COMPLEX(tvk_scale)(of_a, s->a[i + j * k]);
    }
    tvk_step_barrier();
    return !needs_more;
}

/* The columns of sigma are as long as the residuals. */
TVK_FORMULA void tvk_bcg_end_iteration(const tvk_bcg *s, int64_t j)
{
    tvk_bcg_column *c = tvk_bcg_column_of(s, j);
    double square = 0;
    for (int i = 0; i < s->k; ++i)
        square += COMPLEX(tvk_unscaled_square)(s->sigma[i + j * s->k]);
    c->estimate = sqrt(square);
    c->lowest = s->common->has_moved ? fmin(c->lowest, c->estimate) : c->estimate;
    if (!s->common->has_moved || !tvk_is_active(&c->head))
        return;
    if (isfinite(square))
        tvk_end_iteration(&c->head, c->estimate);
    else
        c->head.state = TVK_NOT_FINITE;
}

TVK_FORMULA void tvk_bcg_basis(const tvk_bcg *s, int passes)
{
    const int k = s->k;
    const bool is_orthonormal = tvk_bcg_orthonormalize(s, passes == 0);
    if (passes > 0)
        tvk_small_multiply(k, s->a, false, s->zeta, s->b);
    const tvk_cdouble *zeta = passes > 0 ? s->b : s->a;
    tvk_small_copy(k, zeta, s->zeta);
    TVK_EACH_IN_BLOCK(once, 1)
        s->common->passes = is_orthonormal ? 0 : passes + 1;
    if (is_orthonormal) {
        tvk_small_multiply(k, zeta, false, s->sigma, s->g);
        tvk_small_copy(k, s->g, s->sigma);
        TVK_EACH_IN_BLOCK(j, k)
            tvk_bcg_end_iteration(s, j);
    } else if (passes == TVK_BCG_MOST_PASSES) {
        tvk_bcg_end_all(s, TVK_BROKEN_DOWN);
    }
}

/* `scratch` is faster memory in place of that in the task, or NULL. Once all columns have ended,
 * the steps leave X and P as they are. */
TVK_FORMULA void tvk_bcg_step(const tvk_pass_task *task, tvk_cdouble *scratch)
{
    const tvk_bcg s = tvk_bcg_of(task, scratch);
    const int passes = s.common->passes;
    if (task->variant == TVK_BCG_START) {
        tvk_small_diagonal(s.k, 1, s.sigma);
        tvk_small_diagonal(s.k, 0, s.rho);
        tvk_small_diagonal(s.k, 0, s.p_square);
    }
    if (!tvk_bcg_take_gram(&s))
        tvk_bcg_end_all(&s, TVK_NOT_FINITE);
    const bool runs = tvk_bcg_any_runs(&s);
    if (task->variant == TVK_BCG_DIRECTION)
        tvk_bcg_direction(&s, runs && passes == 0);
    else if (task->variant == TVK_BCG_LENGTH)
        tvk_bcg_length(&s, runs && passes == 0);
    else if (runs)
        tvk_bcg_basis(&s, passes);
}

#endif
