/* A sparse matrix on one device, for the four floating types. */
#ifndef TALLVEC_SPARSE_H
#define TALLVEC_SPARSE_H

#include <tallvec/index_list.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_sparse tv_sparse;

/* Copies a matrix in compressed sparse row form from the host. `base`, 0 or 1, is the number of the
 * first column and of the first entry: row i has the entries row_starts[i] - base up to, but not
 * including, row_starts[i + 1] - base of `indices` and `values`, and row_starts[0] is `base`.
 *
 * A row's entries may come in any order. Repeated ones are summed, in the order given; zeros are
 * kept. Each extent may be up to 2^31 - 1, and the entries up to about 2^36. Waits. */
#define tv_sparse_create(a, context, rows, columns, row_starts, indices, values, base)             \
    tv_sparse_create_as(a, context, rows, columns, row_starts, indices, TV_TYPE_OF(values),        \
                        values, base)
tv_status tv_sparse_create_as(tv_sparse **a, tv_context *context, int64_t rows, int64_t columns,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base);

/* The same from three arrays that all lie on the host or all on the device, as `where` says; memory
 * of the other kind is refused. `row_starts` and `indices` may each be of int32_t or of int64_t. */
#define tv_sparse_import(a, context, rows, columns, where, row_starts, indices, values, base)      \
    tv_sparse_import_as(a, context, rows, columns, where, TV_INDEX_BYTES(row_starts), row_starts,  \
                        TV_INDEX_BYTES(indices), indices, TV_TYPE_OF(values), values, base)
tv_status tv_sparse_import_as(tv_sparse **a, tv_context *context, int64_t rows, int64_t columns,
                              tv_location where, int start_bytes, const void *row_starts,
                              int index_bytes, const void *indices, tv_type type,
                              const void *values, int base);

/* Copies the matrix out to such arrays, with each row's columns ascending and no repeats. They have
 * room for the rows plus 1, and for the nonzeros. Waits. */
#define tv_sparse_export(a, where, row_starts, indices, values, base)                              \
    tv_sparse_export_as(a, where, TV_INDEX_BYTES(row_starts), row_starts, TV_INDEX_BYTES(indices), \
                        indices, TV_TYPE_OF(values), values, base)
tv_status tv_sparse_export_as(const tv_sparse *a, tv_location where, int start_bytes,
                              void *row_starts, int index_bytes, void *indices, tv_type type,
                              void *values, int base);

void tv_sparse_free(tv_sparse *a);

/* Replaces the values in place, so graphs that use the matrix see the new ones. There are as many
 * as in the arrays that made the matrix, and in the same order; repeats are summed as they were
 * then.
 *
 * A matrix's first update allocates a map of about 4 bytes an entry, and waits. After that, an
 * update from the device does not wait, and can be recorded. One from the host waits. */
#define tv_sparse_update(a, where, count, values)                                                  \
    tv_sparse_update_as(a, where, count, TV_TYPE_OF(values), values)
tv_status tv_sparse_update_as(tv_sparse *a, tv_location where, int64_t count, tv_type type,
                              const void *values);

/* The same from a multivector of one column. */
tv_status tv_sparse_update_from(tv_sparse *a, const tv_multivec *values);

/* An update that checks the pattern too. The arrays are as for tv_sparse_create, and must name the
 * same positions; another pattern is refused, by its first row that differs. They may come in any
 * order, but that which made the matrix is much the quickest. Waits. */
#define tv_sparse_set_values(a, row_starts, indices, values, base)                                 \
    tv_sparse_set_values_as(a, row_starts, indices, TV_TYPE_OF(values), values, base)
tv_status tv_sparse_set_values_as(tv_sparse *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base);

/* For NULL, these give 0 or NULL. Repeated entries count as one nonzero, but each as a given entry.
 * The bytes are those that the matrix takes on the device, with its map if it has one. */
int64_t tv_sparse_rows(const tv_sparse *a);
int64_t tv_sparse_columns(const tv_sparse *a);
int64_t tv_sparse_nonzeros(const tv_sparse *a);
int64_t tv_sparse_given_entries(const tv_sparse *a);
int64_t tv_sparse_bytes(const tv_sparse *a);
tv_type tv_sparse_type(const tv_sparse *a);
tv_context *tv_sparse_context(const tv_sparse *a);

/* y = alpha A x + beta y, for all columns of x, which must not overlap y. A zero beta does not read
 * y, and a zero alpha ignores A and x. NaN in x reaches only the rows with an entry in its column.
 * Both back ends give the same bits. Does not wait.
 *
 * A matrix with a row of over 2048 entries has scratch memory, so it serves one queue at a time,
 * and allocates when x has more than 8 columns and more than ever before. */
tv_status tv_sparse_apply(tv_coef alpha, tv_sparse *a, const tv_multivec *x, tv_coef beta,
                          tv_multivec *y);

/* The calls below work on the device, and keep the pattern. Their vectors have the matrix's type
 * and one column, and their coefficients are constants. Unless they say otherwise, they do not
 * wait, and can be recorded. */

/* diagonal(i) = a(i, i) for each row, or 0 where there is no such entry. */
tv_status tv_sparse_get_diagonal(const tv_sparse *a, tv_multivec *diagonal);

/* a(i, j) = left(i) a(i, j) right(j). NULL stands for ones. With the same vector on both sides, a
 * real symmetric matrix stays exactly symmetric. */
tv_status tv_sparse_scale(tv_sparse *a, const tv_multivec *left, const tv_multivec *right);

/* a(i, i) += alpha d(i) for each row. NULL stands for ones. Every row needs an entry on the
 * diagonal; a matrix's first call checks that, and waits. */
tv_status tv_sparse_add_to_diagonal(tv_sparse *a, tv_coef alpha, const tv_multivec *d);

/* A = alpha M + beta K, for matrices of one pattern, type and context. `a` may be `m` or `k`, and a
 * zero coefficient ignores its matrix. The first call with these matrices compares their patterns,
 * and waits. */
tv_status tv_sparse_combine(tv_coef alpha, tv_sparse *m, tv_coef beta, tv_sparse *k, tv_sparse *a);

/* Imposes the Dirichlet conditions x(rows[k], :) = values(k, :) on the square system A x = b, and
 * keeps A symmetric if it was. It subtracts the listed columns times their values from b. Then it
 * zeroes those rows and columns, puts `diagonal` on their diagonal, and sets those rows of b to
 * `diagonal` times their values. Of repeated indices the last counts.
 *
 * `values` and b have any number of columns, or are both NULL to change only the matrix. The listed
 * rows need an entry on the diagonal. It allocates and may wait, so it cannot be recorded. */
tv_status tv_sparse_eliminate(tv_sparse *a, const tv_index_list *rows, tv_coef diagonal,
                              const tv_multivec *values, tv_multivec *b);

TV_END_DECLARATIONS

#endif
