/* The matrices and right-hand sides of these tests. */
#include <math.h>
#include <stdlib.h>

#include "test/solver/krylov/topics.h"

bool needs_hermitian(tv_method method)
{
    return method == TV_METHOD_CG || method == TV_METHOD_BLOCK_CG || method == TV_METHOD_MINRES;
}

bool takes_variable_preconditioner(tv_method method)
{
    return method != TV_METHOD_BLOCK_CG && method != TV_METHOD_MINRES;
}

csr grid_matrix(tv_type type, int64_t side, long double shift, long double scale)
{
    const int64_t rows = side * side;
    value *east = random_values(type, rows), *north = random_values(type, rows);
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        const int64_t columns[] = {i - side, i - 1, i + 1, i + side};
        const value couplings[] = {
            i >= side ? conjl(north[i - side]) : 0, i % side > 0 ? conjl(east[i - 1]) : 0,
            (i + 1) % side > 0 ? east[i] : 0, i + side < rows ? north[i] : 0};
        long double diagonal = shift;
        csr_add_row(&m);
        for (size_t k = 0; k < COUNT_OF(columns); ++k) {
            if (couplings[k] != 0)
                csr_add(&m, columns[k], rounded_to(type, scale * couplings[k]));
            diagonal += cabsl(couplings[k]);
        }
        csr_add(&m, i, rounded_to(type, scale * diagonal));
    }
    free(east);
    free(north);
    return m;
}

csr convection_matrix(tv_type type, int64_t side, long double shift, long double scale)
{
    const int64_t rows = side * side;
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        const int64_t across = i % side, up = i / side;
        const long double east = 2.0L * up / side, north = 1.0L * across / side;
        const int64_t columns[] = {i - side, i - 1, i + 1, i + side, i};
        const bool inside[] = {up > 0, across > 0, across + 1 < side, up + 1 < side, true};
        const value entries[] = {-1 - north, -1 - east, -1, -1,
                                 4 + east + north + shift + (is_complex(type) ? east * I : 0)};
        csr_add_row(&m);
        for (size_t k = 0; k < COUNT_OF(columns); ++k)
            if (inside[k])
                csr_add(&m, columns[k], rounded_to(type, scale * entries[k]));
    }
    return m;
}

csr matrix_for(tv_method method, tv_type type, int64_t side, long double scale)
{
    return needs_hermitian(method) ? grid_matrix(type, side, 2, scale)
                                   : convection_matrix(type, side, 4, scale);
}

csr dense_matrix(int64_t rows, const value *entries)
{
    csr m = csr_create(rows, rows);
    for (int64_t i = 0; i < rows; ++i) {
        csr_add_row(&m);
        for (int64_t j = 0; j < rows; ++j)
            if (entries[i * rows + j] != 0)
                csr_add(&m, j, entries[i * rows + j]);
    }
    return m;
}

value turn_of(tv_type type, int64_t row)
{
    const value turns[] = {1, is_complex(type) ? I : -1, -1};
    return turns[row * row / 3 % 3];
}

/* Each row ends with its diagonal entry. */
csr neumann_matrix(tv_type type, int64_t side, bool turned)
{
    csr m = csr_create(side * side, side * side);
    for (int64_t i = 0; i < side * side; ++i) {
        const int64_t columns[] = {i - side, i - 1, i + 1, i + side};
        const bool inside[] = {i >= side, i % side > 0, (i + 1) % side > 0, i / side + 1 < side};
        csr_add_row(&m);
        for (size_t k = 0; k < COUNT_OF(columns); ++k)
            if (inside[k])
                csr_add(&m, columns[k],
                        turned ? -turn_of(type, i) * conjl(turn_of(type, columns[k])) : -1);
        csr_add(&m, i, m.row_starts[i + 1] - m.row_starts[i]);
    }
    return m;
}

csr penalty_matrix(tv_type type, int64_t side, long double penalty)
{
    const csr m = neumann_matrix(type, side, true);
    for (int64_t i = 0; i < m.rows; ++i) {
        value *diagonal = &m.values[m.row_starts[i + 1] - 1];
        if (creall(*diagonal) < 4)
            *diagonal = rounded_to(type, *diagonal + penalty);
    }
    return m;
}

void fill_smooth(tv_type type, int64_t side, bool zero_on_boundary, value *x)
{
    for (int64_t i = 0; i < side * side; ++i) {
        const int64_t row = i / side;
        const long double s = (i % side) / (side - 1.0L), t = row / (side - 1.0L);
        const long double bump = 12 * s * (1 - s) * t * (1 - t) * (1 + s * t);
        x[i] = turn_of(type, i) * (zero_on_boundary ? bump : 1 + s * t + bump);
    }
}

void fill_with_mean(tv_type type, int64_t side, bool turned, long double mean, value *b)
{
    const int64_t rows = side * side;
    value sum = 0;
    for (int64_t i = 0; i < rows; ++i) {
        b[i] = random_value(type);
        sum += b[i];
    }
    for (int64_t i = 0; i < rows; ++i)
        b[i] = (b[i] - sum / rows + mean) * (turned ? turn_of(type, i) : 1);
}

value *product_of(const csr *m, int64_t columns, const value *x)
{
    value *b = calloc(m->rows * columns, sizeof *b);
    for (int64_t j = 0; j < columns; ++j)
        for (int64_t i = 0; i < m->rows; ++i)
            b[i + j * m->rows] = csr_row_times(m, i, x + j * m->columns, NULL);
    return b;
}
