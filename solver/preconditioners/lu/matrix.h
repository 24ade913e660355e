/* The square matrix on the host that SuperLU is given. It is in double precision for every type. */
#ifndef SOLVER_PRECONDITIONERS_LU_MATRIX_H
#define SOLVER_PRECONDITIONERS_LU_MATRIX_H

#include "cuda/dense/scalars.h"

/* Consecutive rows of a tv_matrix on the host, whose columns are positions. */
typedef struct tvi_host_rows {
    int64_t first, count;
    int64_t *starts, *columns;
    tv_type type;
    void *values;
} tvi_host_rows;

/* Compressed rows, or columns. */
typedef struct tvi_lu_lines {
    int *starts, *indices;
    void *values;
} tvi_lu_lines;

/* R A C Q, where A is the diagonal block of some rows. The diagonal matrices R and C hold powers of
 * two that even out its rows and columns, and the permutation Q brings large entries to a diagonal
 * that is weak. */
typedef struct tvi_lu_matrix {
    int order;
    tv_type type; /* TV_DOUBLE or TV_CDOUBLE */
    /* The columns have a diagonal entry even where A has none, because SuperLU reads past its
     * arrays if a column has no candidate for a pivot. */
    tvi_lu_lines by_rows, by_columns;
    double *row_scales, *column_scales;
    int *new_columns; /* where Q takes each */
    bool had_strong_diagonal;
    bool is_singular; /* by its pattern alone; ones on the diagonal then make up for its rank */
} tvi_lu_matrix;

/* The rows' values must be finite. Free the matrix even if this fails. */
tv_status tvi_lu_matrix_create(const char *call, tvi_lu_matrix *a, const tvi_host_rows *rows);
void tvi_lu_matrix_free(tvi_lu_matrix *a);

static inline int tvi_lu_length(const tvi_lu_lines *lines, int line)
{
    return lines->starts[line + 1] - lines->starts[line];
}

static inline int tvi_lu_entries(const tvi_lu_matrix *a)
{
    return a->by_columns.starts[a->order];
}

static inline double tvi_lu_modulus(const tvi_lu_matrix *a, const tvi_lu_lines *lines, int entry)
{
    if (a->type == TV_DOUBLE)
        return fabs(((const double *)lines->values)[entry]);
    return tvi_modulus(tvi_load_scalar(a->type, lines->values, entry));
}

#endif
