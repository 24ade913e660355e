#include "solver/preconditioners/lu/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "solver/preconditioners/lu/matching.h"

/* SuperLU counts in 32 bits, and its factors need room beside the entries. */
enum { MOST_ENTRIES = 1 << 27 };

enum { SCALING_SWEEPS = 12 };

/* A diagonal entry is strong from this share of the largest in its row. */
static const double STRONG_DIAGONAL = 0.02;

static bool allocate_lines(const tvi_lu_matrix *a, tvi_lu_lines *lines, int64_t entries)
{
    lines->starts = tvi_allocate(a->order + 1, sizeof *lines->starts);
    lines->indices = tvi_allocate(entries, sizeof *lines->indices);
    lines->values = tvi_allocate(entries, tv_type_size(a->type));
    return lines->starts && lines->indices && lines->values;
}

/* Stored zeros would only cause fill. */
static void copy_block(tvi_lu_matrix *a, const tvi_host_rows *rows)
{
    const tvi_lu_lines *block = &a->by_rows;
    int end = 0;
    for (int i = 0; i < a->order; ++i) {
        for (int64_t k = rows->starts[i]; k < rows->starts[i + 1]; ++k) {
            const int64_t j = rows->columns[k] - rows->first;
            const double complex value = tvi_load_scalar(rows->type, rows->values, k);
            if (j < 0 || j >= a->order || value == 0)
                continue;
            block->indices[end] = (int)j;
            tvi_store_scalar(a->type, block->values, end, value);
            ++end;
        }
        block->starts[i + 1] = end;
    }
}

/* The 1-norms of the scaled rows, followed by those of the columns. */
static void take_norms(const tvi_lu_matrix *a, double *norms)
{
    const tvi_lu_lines *rows = &a->by_rows;
    double *column_norms = norms + a->order;
    for (int line = 0; line < 2 * a->order; ++line)
        norms[line] = 0;
    for (int i = 0; i < a->order; ++i)
        for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k) {
            const int j = rows->indices[k];
            const double modulus =
                tvi_lu_modulus(a, rows, k) * a->row_scales[i] * a->column_scales[j];
            norms[i] += modulus;
            column_norms[j] += modulus;
        }
}

static double next_scale(double scale, double norm)
{
    return norm > 0 ? fmin(scale / sqrt(fmin(norm, DBL_MAX)), 0x1p1000) : scale;
}

/* Ruiz's iteration in the 1-norm, which keeps a symmetry, and makes the entries of a long row too
 * small to be taken as pivots. */
static void choose_scales(tvi_lu_matrix *a, double *norms)
{
    for (int i = 0; i < a->order; ++i)
        a->row_scales[i] = a->column_scales[i] = 1;
    for (int sweep = 0; sweep < SCALING_SWEEPS; ++sweep) {
        take_norms(a, norms);
        for (int i = 0; i < a->order; ++i) {
            a->row_scales[i] = next_scale(a->row_scales[i], norms[i]);
            a->column_scales[i] = next_scale(a->column_scales[i], norms[a->order + i]);
        }
    }
    for (int i = 0; i < a->order; ++i) {
        a->row_scales[i] = ldexp(1, ilogb(a->row_scales[i]));
        a->column_scales[i] = ldexp(1, ilogb(a->column_scales[i]));
    }
}

static void scale(tvi_lu_matrix *a)
{
    const tvi_lu_lines *rows = &a->by_rows;
    for (int i = 0; i < a->order; ++i)
        for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k) {
            const double complex value = tvi_load_scalar(a->type, rows->values, k);
            tvi_store_scalar(a->type, rows->values, k,
                             value * a->row_scales[i] * a->column_scales[rows->indices[k]]);
        }
}

/* No equation has a use for the unknown of an empty column, so solves are to leave it alone. */
static void drop_empty_columns(tvi_lu_matrix *a, const double *column_norms)
{
    for (int j = 0; j < a->order; ++j)
        if (column_norms[j] == 0)
            a->column_scales[j] = 0;
}

static bool has_strong_diagonal(const tvi_lu_matrix *a)
{
    const tvi_lu_lines *rows = &a->by_rows;
    for (int i = 0; i < a->order; ++i) {
        double diagonal = 0, largest = 0;
        for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k) {
            largest = fmax(largest, tvi_lu_modulus(a, rows, k));
            if (rows->indices[k] == i)
                diagonal = tvi_lu_modulus(a, rows, k);
        }
        if (diagonal <= STRONG_DIAGONAL * largest)
            return false;
    }
    return true;
}

static tv_status permute_columns(tvi_lu_matrix *a)
{
    for (int j = 0; j < a->order; ++j)
        a->new_columns[j] = j;
    a->had_strong_diagonal = has_strong_diagonal(a);
    if (a->had_strong_diagonal)
        return TV_OK;
    TVI_TRY(tvi_lu_match(a, a->new_columns, &a->is_singular));
    for (int k = 0; k < a->by_rows.starts[a->order]; ++k)
        a->by_rows.indices[k] = a->new_columns[a->by_rows.indices[k]];
    return TV_OK;
}

static bool has_diagonal_entry(const tvi_lu_lines *rows, int i)
{
    for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k)
        if (rows->indices[k] == i)
            return true;
    return false;
}

/* Each column is filled from its end, which leaves its start behind. */
static void prepend(const tvi_lu_matrix *a, int i, int j, double complex value)
{
    const int place = --a->by_columns.starts[j];
    a->by_columns.indices[place] = i;
    tvi_store_scalar(a->type, a->by_columns.values, place, value);
}

static void transpose(const tvi_lu_matrix *a)
{
    const tvi_lu_lines *rows = &a->by_rows;
    int *ends = a->by_columns.starts;
    for (int k = 0; k < rows->starts[a->order]; ++k)
        ++ends[rows->indices[k]];
    for (int j = 0; j < a->order; ++j) {
        ends[j] += !has_diagonal_entry(rows, j);
        ends[j + 1] += ends[j];
    }
    for (int i = a->order - 1; i >= 0; --i) {
        for (int k = rows->starts[i]; k < rows->starts[i + 1]; ++k)
            prepend(a, i, rows->indices[k], tvi_load_scalar(a->type, rows->values, k));
        if (!has_diagonal_entry(rows, i))
            prepend(a, i, i, a->is_singular ? 1 : DBL_EPSILON);
    }
}

tv_status tvi_lu_matrix_create(const char *call, tvi_lu_matrix *a, const tvi_host_rows *rows)
{
    const int64_t entries = rows->starts[rows->count] + rows->count;
    *a = (tvi_lu_matrix){.order = (int)rows->count,
                         .type = tvk_is_complex(rows->type) ? TV_CDOUBLE : TV_DOUBLE};
    if (entries > MOST_ENTRIES)
        return TVI_FAIL(TV_ERROR_MATRIX,
                        "%s: a rank has %" PRId64 " rows and entries, but lu takes up to %d; use "
                        "more ranks",
                        call, entries, MOST_ENTRIES);
    a->row_scales = tvi_allocate(a->order, sizeof *a->row_scales);
    a->column_scales = tvi_allocate(a->order, sizeof *a->column_scales);
    a->new_columns = tvi_allocate(a->order, sizeof *a->new_columns);
    if (!a->row_scales || !a->column_scales || !a->new_columns ||
        !allocate_lines(a, &a->by_rows, entries) || !allocate_lines(a, &a->by_columns, entries))
        return TV_ERROR_MEMORY;
    double *norms = tvi_allocate(2 * rows->count, sizeof *norms);
    if (!norms)
        return TV_ERROR_MEMORY;
    copy_block(a, rows);
    choose_scales(a, norms);
    scale(a);
    drop_empty_columns(a, norms + a->order);
    free(norms);
    TVI_TRY(permute_columns(a));
    transpose(a);
    return TV_OK;
}

static void free_lines(const tvi_lu_lines *lines)
{
    free(lines->starts);
    free(lines->indices);
    free(lines->values);
}

void tvi_lu_matrix_free(tvi_lu_matrix *a)
{
    free_lines(&a->by_rows);
    free_lines(&a->by_columns);
    free(a->row_scales);
    free(a->column_scales);
    free(a->new_columns);
}
