#include "cuda/dense/small.h"

#include <math.h>
#include <string.h>

#include "base/unfused.h"

#define AT(matrix, i, j) (matrix)[(i) + (j)*n]

static void clear(int64_t n, double complex *a)
{
    memset(a, 0, (size_t)(n * n) * sizeof *a);
}

void tvi_small_identity(int64_t n, double complex *a)
{
    clear(n, a);
    for (int64_t j = 0; j < n; ++j)
        AT(a, j, j) = 1;
}

void tvi_small_multiply(const tvi_small *a, bool adjoint, const tvi_small *b, tvi_small *product)
{
    product->rows = adjoint ? a->columns : a->rows;
    product->columns = b->columns;
    memset(product->values, 0,
           (size_t)(product->rows * product->columns) * sizeof *product->values);
    for (int64_t j = 0; j < b->columns; ++j)
        for (int64_t k = 0; k < b->rows; ++k)
            for (int64_t i = 0; i < product->rows; ++i)
                TVI_AT(product, i, j) +=
                    (adjoint ? conj(TVI_AT(a, k, i)) : TVI_AT(a, i, k)) * TVI_AT(b, k, j);
}

void tvi_small_solve_hermitian(tvi_small *g, tvi_small *x)
{
    for (int64_t k = 0; k < g->rows; ++k) {
        for (int64_t i = k + 1; i < g->rows; ++i) {
            const double complex factor = TVI_AT(g, i, k) / creal(TVI_AT(g, k, k));
            for (int64_t j = k + 1; j < g->columns; ++j)
                TVI_AT(g, i, j) -= factor * TVI_AT(g, k, j);
            for (int64_t j = 0; j < x->columns; ++j)
                TVI_AT(x, i, j) -= factor * TVI_AT(x, k, j);
        }
    }
    for (int64_t j = 0; j < x->columns; ++j) {
        for (int64_t i = x->rows - 1; i >= 0; --i) {
            for (int64_t k = i + 1; k < x->rows; ++k)
                TVI_AT(x, i, j) -= TVI_AT(g, i, k) * TVI_AT(x, k, j);
            TVI_AT(x, i, j) /= creal(TVI_AT(g, i, i));
        }
    }
}

typedef struct place {
    int64_t row, column;
} place;

/* Among the rows and columns that have their bit. Its row is -1 if there is none. */
static place find_pivot(int64_t n, const double complex *a, uint64_t rows, uint64_t columns,
                        double least)
{
    place best = {-1, -1};
    double best_merit = 0;
    for (int64_t j = 0; j < n; ++j) {
        for (int64_t i = 0; (columns >> j & 1) && i < n; ++i) {
            const double square = tvi_square(AT(a, i, j)), merit = i == j ? 4 * square : square;
            if ((rows >> i & 1) && square > least * least && merit > best_merit) {
                best = (place){i, j};
                best_merit = merit;
            }
        }
    }
    return best;
}

/* In y = a x, exchanges the pivot's y for its x. */
static void exchange_unknowns(int64_t n, double complex *a, place pivot)
{
    double complex *column = &AT(a, 0, pivot.column);
    const double complex reciprocal = conj(column[pivot.row]) / tvi_square(column[pivot.row]);
    for (int64_t j = 0; j < n; ++j) {
        if (j == pivot.column)
            continue;
        const double complex factor = -AT(a, pivot.row, j) * reciprocal;
        for (int64_t i = 0; i < n; ++i)
            AT(a, i, j) += column[i] * factor;
        AT(a, pivot.row, j) = factor;
    }
    for (int64_t i = 0; i < n; ++i)
        column[i] = i == pivot.row ? reciprocal : column[i] * reciprocal;
}

void tvi_small_invert(int64_t n, double complex *a, double least, double complex *inverse)
{
    place pivots[64];
    uint64_t rows = UINT64_MAX, columns = UINT64_MAX;
    int64_t rank = 0;
    for (; rank < n; ++rank) {
        pivots[rank] = find_pivot(n, a, rows, columns, least);
        if (pivots[rank].row < 0)
            break;
        exchange_unknowns(n, a, pivots[rank]);
        rows &= ~(UINT64_C(1) << pivots[rank].row);
        columns &= ~(UINT64_C(1) << pivots[rank].column);
    }
    clear(n, inverse);
    for (int64_t j = 0; j < rank; ++j)
        for (int64_t i = 0; i < rank; ++i)
            AT(inverse, pivots[i].column, pivots[j].row) = AT(a, pivots[i].row, pivots[j].column);
}

bool tvi_small_cholesky(int64_t n, double complex *g, double shift, double least, double complex *r,
                        double complex *inverse, bool *eliminated)
{
    clear(n, r);
    clear(n, inverse);
    memset(eliminated, 0, (size_t)n * sizeof *eliminated);
    for (int64_t step = 0; step < n; ++step) {
        int64_t p = -1;
        double pivot = least;
        for (int64_t j = 0; j < n; ++j) {
            if (!eliminated[j] && creal(AT(g, j, j)) + shift > pivot) {
                pivot = creal(AT(g, j, j)) + shift;
                p = j;
            }
        }
        if (p < 0)
            return false;
        const double root = sqrt(pivot);
        eliminated[p] = true;
        for (int64_t j = 0; j < n; ++j)
            if (!eliminated[j])
                AT(r, step, j) = AT(g, p, j) / root;
        for (int64_t j = 0; j < n; ++j)
            for (int64_t i = 0; i < n; ++i)
                AT(g, i, j) -= conj(AT(r, step, i)) * AT(r, step, j);
        AT(r, step, p) = root;

        /* From inverse r = I, in column p. */
        AT(inverse, p, step) = 1;
        for (int64_t k = 0; k < step; ++k)
            for (int64_t i = 0; i < n; ++i)
                AT(inverse, i, step) -= AT(inverse, i, k) * AT(r, k, p);
        for (int64_t i = 0; i < n; ++i)
            AT(inverse, i, step) /= root;
    }
    return true;
}

static double norm_below(int64_t n, const double complex *a, int64_t row, int64_t column)
{
    double sum = 0;
    for (int64_t i = row; i < n; ++i)
        sum += tvi_square(AT(a, i, column));
    return sqrt(sum);
}

/* A Householder reflection of a's rows from `row` on, after which `column` ends in that row with a
 * positive number. u takes the same from the right, so u a stays. */
static void reflect(int64_t n, double complex *u, double complex *a, int64_t row, int64_t column)
{
    double complex *v = &AT(a, 0, column);
    const double norm = norm_below(n, a, row, column), head = sqrt(tvi_square(v[row]));
    if (norm == 0)
        return;
    const double complex phase = head > 0 ? v[row] / head : 1;
    v[row] += phase * norm;
    const double scale = 1 / (norm * (norm + head));
    for (int64_t k = 0; k < n; ++k) {
        double complex a_part = 0, u_part = 0;
        for (int64_t i = row; i < n; ++i) {
            a_part += conj(v[i]) * AT(a, i, k);
            u_part += AT(u, k, i) * v[i];
        }
        for (int64_t i = row; i < n; ++i) {
            if (k != column)
                AT(a, i, k) -= scale * a_part * v[i];
            AT(u, k, i) -= scale * u_part * conj(v[i]);
        }
        if (k != column)
            AT(a, row, k) *= -conj(phase);
        AT(u, k, row) *= -phase;
    }
    for (int64_t i = row; i < n; ++i)
        v[i] = i == row ? norm : 0;
}

/* QR with column pivoting finds the rank. Plain QR then puts the rows that remain in order. */
int64_t tvi_small_reveal_rank(int64_t n, double complex *u, double complex *a, double negligible)
{
    int64_t rank = 0;
    for (; rank < n; ++rank) {
        int64_t longest = -1;
        double length = negligible;
        for (int64_t j = 0; j < n; ++j) {
            const double norm = norm_below(n, a, rank, j);
            if (norm > length) {
                length = norm;
                longest = j;
            }
        }
        if (longest < 0)
            break;
        reflect(n, u, a, rank, longest);
    }
    for (int64_t j = 0; j < n; ++j)
        for (int64_t i = rank; i < n; ++i)
            AT(a, i, j) = AT(u, j, i) = 0;
    for (int64_t j = 0; j < rank; ++j)
        reflect(n, u, a, j, j);
    return rank;
}
