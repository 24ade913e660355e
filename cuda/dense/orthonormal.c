/* Orthonormalisation by Cholesky QR.
 *
 * It keeps x0 = x m D, where x0 is the caller's block and D has its column norms. A
 * pass factors x^H x = r^H r, and replaces x by x r^-1 and m by r m, while it takes the next Gram
 * matrix. Multiplying by an inverse is only as stable as the factor is graded: hence the pivoting,
 * and a shift that grows until the rounding errors cannot. m is made triangular at the end.
 *
 * In the inner product of a matrix B, each Gram matrix takes a new product B x. One that was only
 * updated along with x would gather errors in proportion to the condition of x. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/dense/block.h"
#include "cuda/dense/small.h"
#include "cuda/runtime/checks.h"
#include "cuda/vector/reduction.h"
#include "spgpu/formulas/reduce.h"

/* A pass gains at least a factor of ten, and most gain millions. */
enum { MAX_PASSES = 40 };

/* In units of the type's epsilon: rounding leaves a few of a dependent column, and 45 is what is
 * independent in a block of condition 1e14. */
enum { NEGLIGIBLE = 16 };

#define AT(matrix, i, j) (matrix)[(i) + (j)*w->k]

typedef struct work {
    tvi_call call;
    tv_multivec *x;
    int64_t k;
    const tvi_inner_product *inner; /* NULL for the Euclidean one */
    double epsilon;
    tvi_partials sums;                        /* of the latest Gram matrix */
    double complex *gram, *r, *c, *m, *spare; /* k x k */
    double *norms, *lengths;                  /* of x0's columns, and of x's */
    double *prescales;                        /* powers of two that x0 has been multiplied by */
    bool *eliminated;                         /* k flags, for the Cholesky factorisation */
} work;

static double complex sum_at(const work *w, int64_t i, int64_t j)
{
    const tvk_cdouble sum = tvi_partial_value(w->sums, i + j * w->k);
    return sum.re + sum.im * I;
}

static double square_of_column(const work *w, int64_t j)
{
    return tvi_partial_value(w->sums, j + j * w->k).re;
}

static void store(tvi_host_matrix matrix, int64_t i, int64_t j, double complex value)
{
    tvk_store_result(creal(value), cimag(value), matrix.type, matrix.data, i + j * matrix.ld);
}

static tv_status take_gram(const work *w)
{
    if (w->inner)
        TVI_TRY(w->inner->apply(w->inner->b, w->x, w->inner->bx));
    const tv_multivec *right = w->inner ? w->inner->bx : w->x;
    const tv_status status = tvi_block_step(NULL, (tvi_host_matrix){0}, w->x, right, w->sums);
    return tvi_call_merge(w->call, status, w->sums);
}

/* x = x c, with the next Gram matrix if there is more to come. */
static tv_status apply(const work *w, bool more)
{
    const tvi_host_matrix c = {w->x->type, w->spare, w->k};
    for (int64_t j = 0; j < w->k; ++j)
        for (int64_t i = 0; i < w->k; ++i)
            store(c, i, j, AT(w->c, i, j));
    const tvi_update update = {tv_real(1), w->x, tv_real(0), w->x};
    const bool fuses = more && !w->inner;
    const tv_status status = tvi_block_step(&update, c, fuses ? w->x : NULL, w->x, w->sums);
    TVI_TRY(
        tvi_call_merge(w->call, status, tvi_partials_range(w->sums, 0, fuses ? w->k * w->k : 0)));
    if (!w->inner)
        return TV_OK;
    return more ? take_gram(w) : w->inner->apply(w->inner->b, w->x, w->inner->bx);
}

/* The first Gram matrix. Columns whose squares come near the ends of the range are scaled first. */
static tv_status start(const work *w)
{
    const bool single = tvk_is_single(w->x->type);
    const double safe = single ? 0x1p50 : 0x1p800;
    const int reach = single ? FLT_MAX_EXP - 2 : DBL_MAX_EXP - 2;
    TVI_TRY(take_gram(w));
    bool in_range = true;
    for (int64_t j = 0; j < w->k; ++j) {
        in_range &= square_of_column(w, j) > 1 / safe && square_of_column(w, j) < safe;
        w->prescales[j] = 1;
    }
    if (in_range)
        return TV_OK;

    tvi_partials norms = tvi_partials_for(TVK_NRM2, w->x->context, w->x->type, w->k);
    norms.data = w->sums.data;
    TVI_TRY(tvi_call_merge(w->call, tvi_reduce_partials(w->x, w->x, norms), norms));
    tvi_small_identity(w->k, w->c);
    for (int64_t j = 0; j < w->k; ++j) {
        const double norm = tvi_partial_value(norms, j).re;
        if (!(norm <= tvk_largest(w->x->type)))
            return TVI_REFUSE("%s: the column of x at offset %" PRId64 " has the norm %g",
                              w->call.name, j, norm);
        const int exponent = norm > 0 ? (int)fmax(fmin(-logb(norm), reach), -reach) : 0;
        AT(w->c, j, j) = w->prescales[j] = ldexp(1, exponent);
    }
    return apply(w, true);
}

/* Scales the Gram matrix to a unit diagonal, and m to match. A column that has come to carry no
 * more than rounding of x0 is dropped: its length becomes 0. Gives the distance from the identity.
 */
static double normalise(const work *w)
{
    for (int64_t i = 0; i < w->k; ++i) {
        const double length = sqrt(square_of_column(w, i));
        double weight = 0;
        for (int64_t j = 0; j < w->k; ++j)
            weight = fmax(weight, tvi_square(length * AT(w->m, i, j)));
        w->lengths[i] = weight > w->epsilon * w->epsilon ? length : 0;
        for (int64_t j = 0; j < w->k; ++j)
            AT(w->m, i, j) *= w->lengths[i];
    }
    double distance = 0;
    tvi_small_identity(w->k, w->gram);
    for (int64_t j = 0; j < w->k; ++j) {
        for (int64_t i = 0; i < j; ++i) {
            if (w->lengths[i] > 0 && w->lengths[j] > 0)
                AT(w->gram, i, j) = sum_at(w, i, j) / w->lengths[i] / w->lengths[j];
            AT(w->gram, j, i) = conj(AT(w->gram, i, j));
            distance += 2 * tvi_square(AT(w->gram, i, j));
        }
    }
    return sqrt(distance);
}

/* Whether the rounding errors of x c, carried back by r, stay of the order of x's own. */
static bool is_stable(const work *w)
{
    double growth = 0;
    for (int64_t k = 0; k < w->k; ++k) {
        double column = 0, row = 0;
        for (int64_t i = 0; i < w->k; ++i) {
            column += tvi_square(AT(w->c, i, k));
            row = fmax(row, tvi_square(AT(w->r, k, i)));
        }
        growth += column * row;
    }
    return growth <= 16.0 * (double)w->k;
}

/* Finds the c of this pass, and moves m on. */
static void factor(const work *w)
{
    const size_t bytes = (size_t)(w->k * w->k) * sizeof *w->gram;
    const double noise = 4 * (double)w->k * w->epsilon;
    double shift = 0;
    for (;;) {
        memcpy(w->spare, w->gram, bytes);
        const bool is_definite =
            tvi_small_cholesky(w->k, w->spare, shift, noise, w->r, w->c, w->eliminated);
        if (is_definite && is_stable(w))
            break;
        shift = shift > 0 ? 10 * shift : 4 * noise;
    }
    for (int64_t j = 0; j < w->k; ++j)
        for (int64_t i = 0; i < w->k; ++i)
            AT(w->c, i, j) = w->lengths[i] > 0 ? AT(w->c, i, j) / w->lengths[i] : 0;
    tvi_small_multiply(w->k, w->r, w->m, w->spare);
    memcpy(w->m, w->spare, bytes);
}

static tv_status check_definite(const work *w)
{
    for (int64_t j = 0; w->inner && j < w->k; ++j) {
        const double square = square_of_column(w, j);
        if (square < 0 || !isfinite(square))
            return TVI_FAIL(TV_ERROR_MATRIX,
                            "%s: b must be positive definite, but a vector v in the span of x has "
                            "v^H B v = %g",
                            w->call.name, square);
    }
    return TV_OK;
}

static tv_status iterate(const work *w, int64_t *rank)
{
    TVI_TRY(start(w));
    tvi_small_identity(w->k, w->m);
    for (int64_t j = 0; j < w->k; ++j) {
        w->norms[j] = sqrt(square_of_column(w, j));
        AT(w->m, j, j) = w->norms[j] > 0 ? 1 / w->norms[j] : 0;
    }
    for (int pass = 0; pass < MAX_PASSES; ++pass) {
        TVI_TRY(check_definite(w));
        /* This near the identity the condition is under 2, and one pass is as good as any. */
        const double distance = normalise(w);
        if (!isfinite(distance))
            break;
        factor(w);
        if (distance <= 0.5) {
            *rank = tvi_small_reveal_rank(w->k, w->c, w->m, NEGLIGIBLE * w->epsilon);
            return apply(w, false);
        }
        TVI_TRY(apply(w, true));
    }
    return TVI_FAIL(TV_ERROR_CONVERGENCE, "%s: the columns did not become orthonormal",
                    w->call.name);
}

static tv_status prepare(work *w, tvi_host_matrix r)
{
    const char *call = w->call.name;
    const int64_t k = w->k;
    TVI_TRY(tvi_check_tall(call, "x", w->x, "x", w->x));
    TVI_TRY(tvi_check_in_place(call, w->x));
    TVI_TRY(tvi_check_not_recording(call, w->x->context));
    if (r.data)
        TVI_TRY(tvi_check_host_matrix(call, "r", "r_ld", r, k, k, w->x));
    w->epsilon = tvk_epsilon(w->x->type);

    w->sums = tvi_partials_for(TVK_DOT, w->x->context, w->x->type, k * k);
    const size_t bytes = 5 * sizeof *w->gram + tvi_partial_bytes(w->sums) + 3 * sizeof *w->norms +
                         sizeof *w->eliminated;
    /* The caller's operator may make calls that take the context's scratch memory. */
    w->gram = w->inner ? tvi_allocate(k * k, bytes) : tvi_host_scratch(w->x->context, k * k, bytes);
    if (!w->gram)
        return TV_ERROR_MEMORY;
    w->r = w->gram + k * k;
    w->c = w->r + k * k;
    w->m = w->c + k * k;
    w->spare = w->m + k * k;
    w->sums.data = w->spare + k * k;
    w->norms = tvi_partials_range(w->sums, k * k, 0).data;
    w->lengths = w->norms + k;
    w->prescales = w->lengths + k;
    w->eliminated = (bool *)(w->prescales + k);
    return TV_OK;
}

static tv_status run(work *w, tvi_host_matrix r, int64_t *rank)
{
    TVI_TRY(tvi_call_agree(w->call, prepare(w, r), w->x, w->k));
    int64_t found = 0;
    TVI_TRY(iterate(w, &found));
    for (int64_t j = 0; r.data && j < w->k; ++j)
        for (int64_t i = 0; i < w->k; ++i)
            store(r, i, j, AT(w->m, i, j) * w->norms[j] / w->prescales[j]);
    if (rank)
        *rank = found;
    return TV_OK;
}

tv_status tvi_orthonormalize(tvi_call call, const tvi_inner_product *inner, tv_multivec *x,
                             tvi_host_matrix r, int64_t *rank)
{
    TVI_TRACE(call.name);
    work w = {.call = call, .x = x, .k = tv_multivec_columns(x), .inner = inner};
    const tv_status status = run(&w, r, rank);
    if (inner)
        free(w.gram);
    return status;
}

tv_status tv_orthonormalize_as(tv_multivec *x, tv_type r_type, void *r, int64_t r_ld, int64_t *rank)
{
    return tvi_orthonormalize((tvi_call){"tv_orthonormalize"}, NULL, x,
                              (tvi_host_matrix){r_type, r, r_ld}, rank);
}
