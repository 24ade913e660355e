#include "test/cuda/sparse/csr.h"

#include <math.h>
#include <stdlib.h>

csr csr_create(int64_t most_rows, int64_t columns)
{
    return (csr){.columns = columns, .row_starts = calloc(most_rows + 1, sizeof(int64_t))};
}

void csr_add_row(csr *m)
{
    m->row_starts[m->rows + 1] = m->row_starts[m->rows];
    ++m->rows;
}

void csr_add(csr *m, int64_t column, value v)
{
    const int64_t k = m->row_starts[m->rows]++;
    if (k >= m->capacity) {
        m->capacity = 2 * k + 64;
        int64_t *indices = realloc(m->indices, m->capacity * sizeof *indices);
        value *values = realloc(m->values, m->capacity * sizeof *values);
        if (!indices || !values)
            abort();
        m->indices = indices;
        m->values = values;
    }
    m->indices[k] = column;
    m->values[k] = v;
}

void csr_free(csr *m)
{
    free(m->row_starts);
    free(m->indices);
    free(m->values);
}

static void add_if_inside(csr *m, tv_type type, int64_t column)
{
    if (column >= 0 && column < m->columns)
        csr_add(m, column, random_value(type));
}

static void add_stencil_row(csr *m, tv_type type, int64_t row)
{
    const int64_t offsets[] = {-391, -40, -17, -2, -1, 0, 1, 2, 17, 40, 391};
    for (size_t k = 0; k < COUNT_OF(offsets); ++k)
        if (random_below(20) > 0)
            add_if_inside(m, type, row + offsets[k]);
}

static void add_arrow_row(csr *m, tv_type type, int64_t row, int64_t rows)
{
    if (row != 0 && row != rows / 2 && row != rows - 1) {
        add_if_inside(m, type, row);
        return;
    }
    for (int64_t column = 0; column < m->columns; ++column)
        if (row == 0 || random_below(4) > 0)
            add_if_inside(m, type, column);
}

csr csr_random(tv_type type, pattern kind, int64_t rows, int64_t columns)
{
    csr m = csr_create(rows, columns);
    for (int64_t row = 0; row < rows; ++row) {
        csr_add_row(&m);
        if (kind == STENCIL)
            add_stencil_row(&m, type, row);
        else if (kind == ARROW)
            add_arrow_row(&m, type, row, rows);
        for (int64_t k = 0; kind == BANDED && k < 9; ++k)
            add_if_inside(&m, type, row + 20 * (k - 4) + random_below(20));
        if (kind == SCATTERED && columns > 0)
            for (int64_t k = random_below(random_below(30) ? 8 : 200); k > 0; --k)
                add_if_inside(&m, type, random_below(columns));
    }
    return m;
}

csr csr_for_panels(const fixture *f, int64_t columns)
{
    const int64_t rows = f->backend == TV_BACKEND_HOST ? 50000 : 600000;
    csr m = csr_create(rows, columns);
    for (int64_t row = 0; row < rows; ++row) {
        csr_add_row(&m);
        int64_t length = random_below(25);
        if (row % 20011 == 7)
            length = row % 2 ? 2500 : 200;
        for (int64_t k = 0; k < length; ++k)
            csr_add(&m, random_below(columns), random_value(f->type));
    }
    return m;
}

csr_arrays csr_export(const csr *m, tv_type type, int64_t first_row, int64_t rows, int base)
{
    const int64_t first = m->row_starts[first_row], count = m->row_starts[first_row + rows] - first;
    const csr_arrays arrays = {calloc(rows + 1, sizeof(int64_t)),
                               calloc(count + 1, sizeof(int64_t)),
                               calloc(count + 1, tv_type_size(type))};
    for (int64_t i = 0; i <= rows; ++i)
        arrays.row_starts[i] = m->row_starts[first_row + i] - first + base;
    for (int64_t k = 0; k < count; ++k) {
        arrays.indices[k] = m->indices[first + k] + base;
        store_value(type, arrays.values, k, m->values[first + k]);
    }
    return arrays;
}

void csr_arrays_free(csr_arrays *arrays)
{
    free(arrays->row_starts);
    free(arrays->indices);
    free(arrays->values);
}

tv_sparse *sparse_of(tv_context *context, tv_type type, const csr *m, int base)
{
    csr_arrays arrays = csr_export(m, type, 0, m->rows, base);
    tv_sparse *a = NULL;
    assert_ok(tv_sparse_create_as(&a, context, m->rows, m->columns, arrays.row_starts,
                                  arrays.indices, type, arrays.values, base));
    csr_arrays_free(&arrays);
    return a;
}

static long double size_of(value v)
{
    return fabsl(creall(v)) + fabsl(cimagl(v));
}

value csr_row_times(const csr *m, int64_t row, const value *x, long double *magnitude)
{
    value sum = 0;
    long double sizes = 0;
    for (int64_t k = m->row_starts[row]; k < m->row_starts[row + 1]; ++k) {
        const value term = m->values[k] * x[m->indices[k]];
        sum += term;
        sizes += size_of(term);
    }
    if (magnitude)
        *magnitude = sizes;
    return sum;
}
