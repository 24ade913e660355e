#include "cuda/dense/small.h"

#include <math.h>
#include <string.h>

#include "base/unfused.h"
#include "spgpu/formulas/small.h"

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

void tvi_small_multiply(int64_t n, const double complex *a, const double complex *b,
                        double complex *product)
{
    tvk_small_multiply((int)n, (const tvk_cdouble *)a, false, (const tvk_cdouble *)b,
                       (tvk_cdouble *)product);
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
    tvk_cdouble *shifted = (tvk_cdouble *)g;
    for (int64_t j = 0; j < n; ++j)
        AT(shifted, j, j).re += shift;
    const tvk_pivoting pivoting = {.least = least, .handicap = 1, .eliminated = eliminated};
    return tvk_small_cholesky((int)n, shifted, pivoting, (tvk_cdouble *)r,
                              (tvk_cdouble *)inverse) == n;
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
