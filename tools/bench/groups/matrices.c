/* The matrices of the group `solvers`. */
#include <math.h>
#include <stdlib.h>

#include "tools/bench/groups/solvers.h"

/* By this much a diagonal entry exceeds the rest of its row, where the coefficients are random. */
static const double dominance = 0.01;

static uint64_t hash(uint64_t seed)
{
    return splitmix(0, seed);
}

/* In (0, 1]. */
static double uniform(uint64_t seed)
{
    return (double)((hash(seed) >> 11) + 1) * 0x1p-53;
}

static host_matrix with_rows(const char *name, int64_t rows)
{
    return (host_matrix){name, rows, bench_allocate(rows + 1, sizeof(int64_t))};
}

/* Turns row i's length, at row_starts[i + 1], into its end. */
static void allocate_entries(host_matrix *m)
{
    for (int64_t row = 0; row < m->rows; ++row)
        m->row_starts[row + 1] += m->row_starts[row];
    m->indices = bench_allocate(m->row_starts[m->rows], sizeof *m->indices);
    m->values = bench_allocate(m->row_starts[m->rows], sizeof *m->values);
}

host_matrix matrix_by_rows(const char *name, int64_t rows, row_function *fill, const void *data)
{
    host_matrix m = with_rows(name, rows);
#pragma omp parallel for
    for (int64_t row = 0; row < rows; ++row) {
        int64_t indices[MOST_ROW_ENTRIES];
        double values[MOST_ROW_ENTRIES];
        m.row_starts[row + 1] = fill(data, row, indices, values);
    }
    allocate_entries(&m);
#pragma omp parallel for
    for (int64_t row = 0; row < rows; ++row)
        fill(data, row, m.indices + m.row_starts[row], m.values + m.row_starts[row]);
    return m;
}

static void set_random_values(const host_matrix *m)
{
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row) {
        double sum = dominance;
        int64_t diagonal = 0;
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k) {
            const int64_t column = m->indices[k];
            const int64_t pair = row < column ? row * m->rows + column : column * m->rows + row;
            m->values[k] = column == row ? 0 : -uniform((uint64_t)pair);
            sum -= m->values[k];
            diagonal = column == row ? k : diagonal;
        }
        m->values[diagonal] = sum;
    }
}

/* Counts a point and its neighbours that are up to `steps` steps along the axes away, and lists
 * them unless `columns` is NULL. */
static int neighbours(int64_t side, int steps, int64_t row, int64_t *columns)
{
    const int64_t x = row % side, y = row / side % side, z = row / side / side;
    int count = 0;
    for (int k = z > 0 ? -1 : 0; k <= (z + 1 < side); ++k)
        for (int j = y > 0 ? -1 : 0; j <= (y + 1 < side); ++j)
            for (int i = x > 0 ? -1 : 0; i <= (x + 1 < side); ++i) {
                if (abs(i) + abs(j) + abs(k) > steps)
                    continue;
                if (columns)
                    columns[count] = row + i + side * (j + side * k);
                ++count;
            }
    return count;
}

static host_matrix cube_pattern(const char *name, int64_t side, int steps)
{
    host_matrix m = with_rows(name, side * side * side);
#pragma omp parallel for
    for (int64_t row = 0; row < m.rows; ++row)
        m.row_starts[row + 1] = neighbours(side, steps, row, NULL);
    allocate_entries(&m);
#pragma omp parallel for
    for (int64_t row = 0; row < m.rows; ++row)
        neighbours(side, steps, row, m.indices + m.row_starts[row]);
    return m;
}

host_matrix poisson_matrix(int64_t side)
{
    const host_matrix m = cube_pattern("poisson", side, 1);
#pragma omp parallel for
    for (int64_t row = 0; row < m.rows; ++row)
        for (int64_t k = m.row_starts[row]; k < m.row_starts[row + 1]; ++k)
            m.values[k] = m.indices[k] == row ? 6 : -1;
    return m;
}

host_matrix box_matrix(int64_t side)
{
    const host_matrix m = cube_pattern("27-point", side, 3);
    set_random_values(&m);
    return m;
}

static int64_t drawn_length(int64_t row)
{
    return (int64_t)fmin(5000, ceil(3 / pow(uniform(~(uint64_t)row), 0.7)));
}

static int64_t drawn_column(int64_t rows, int64_t row, int64_t k)
{
    return (int64_t)(hash(hash((uint64_t)row) + (uint64_t)k) % (uint64_t)rows);
}

static int ascending(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void sort_and_drop_repeats(const host_matrix *m)
{
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row)
        qsort(m->indices + m->row_starts[row],
              (size_t)(m->row_starts[row + 1] - m->row_starts[row]), sizeof *m->indices, ascending);
    for (int64_t row = 0, k = 0, kept = 0; row < m->rows; ++row) {
        for (; k < m->row_starts[row + 1]; ++k)
            if (kept == m->row_starts[row] || m->indices[k] != m->indices[kept - 1])
                m->indices[kept++] = m->indices[k];
        m->row_starts[row + 1] = kept;
    }
}

host_matrix irregular_matrix(int64_t rows)
{
    host_matrix m = with_rows("irregular", rows);
    for (int64_t row = 0; row < rows; ++row) {
        m.row_starts[row + 1] += 1 + drawn_length(row);
        for (int64_t k = drawn_length(row); k > 0; --k)
            ++m.row_starts[drawn_column(rows, row, k) + 1];
    }
    allocate_entries(&m);
    int64_t *filled = bench_allocate(rows, sizeof *filled);
    for (int64_t row = 0; row < rows; ++row) {
        m.indices[m.row_starts[row] + filled[row]++] = row;
        for (int64_t k = drawn_length(row); k > 0; --k) {
            const int64_t column = drawn_column(rows, row, k);
            m.indices[m.row_starts[row] + filled[row]++] = column;
            m.indices[m.row_starts[column] + filled[column]++] = row;
        }
    }
    free(filled);
    sort_and_drop_repeats(&m);
    set_random_values(&m);
    return m;
}

host_matrix arrow_matrix(int64_t rows)
{
    host_matrix m = with_rows("arrow", rows);
    for (int64_t row = 0; row < rows; ++row)
        m.row_starts[row + 1] = row == 0 ? rows : 2;
    allocate_entries(&m);
    for (int64_t row = 1; row < rows; ++row)
        m.indices[row] = m.indices[m.row_starts[row] + 1] = row;
    set_random_values(&m);
    return m;
}

double *inverse_diagonal(const host_matrix *m, bool roots)
{
    double *inverses = bench_allocate(m->rows, sizeof *inverses);
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row)
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            if (m->indices[k] == row)
                inverses[row] = 1 / (roots ? sqrt(m->values[k]) : m->values[k]);
    return inverses;
}

double *scaled_values(const host_matrix *m, const double *row_scales, const double *column_scales)
{
    double *values = bench_allocate(m->row_starts[m->rows], sizeof *values);
#pragma omp parallel for
    for (int64_t row = 0; row < m->rows; ++row) {
        const double row_scale = row_scales ? row_scales[row] : 1;
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            values[k] = m->values[k] * (row_scale * column_scales[m->indices[k]]);
    }
    return values;
}

double relative_residual(const host_matrix *m, const double *x, const double *y)
{
    double difference = 0, size = 0;
#pragma omp parallel for reduction(+ : difference, size)
    for (int64_t row = 0; row < m->rows; ++row) {
        double rest = y[row];
        for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k)
            rest -= m->values[k] * x[m->indices[k]];
        difference += rest * rest;
        size += y[row] * y[row];
    }
    return sqrt(difference / size);
}

tv_matrix *distributed_matrix(const bench *b, const host_matrix *m, tv_layout *layout)
{
    const int64_t first = tv_layout_first_row(layout), rows = tv_layout_local_rows(layout);
    const int64_t skipped = m->row_starts[first];
    int64_t *row_starts = bench_allocate(rows + 1, sizeof *row_starts);
    for (int64_t i = 0; i <= rows; ++i)
        row_starts[i] = m->row_starts[first + i] - skipped;
    tv_matrix *a = NULL;
    BENCH_TV(tv_matrix_create(&a, b->context, layout, row_starts, m->indices + skipped,
                              m->values + skipped, 0));
    free(row_starts);
    return a;
}

void host_matrix_free(host_matrix *m)
{
    free(m->row_starts);
    free(m->indices);
    free(m->values);
}
