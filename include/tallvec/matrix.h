/* A matrix whose rows are spread over the ranks, for the four floating types: a sparse one,
 * or a function of the caller's. */
#ifndef TALLVEC_MATRIX_H
#define TALLVEC_MATRIX_H

#include <stdbool.h>
#include <tallvec/index_list.h>
#include <tallvec/layout.h>

TV_BEGIN_DECLARATIONS

typedef struct tv_matrix tv_matrix;

/* Each rank gives the rows that it owns in `layout`, as for tv_sparse_create, but with global
 * column numbers in `indices`. The matrix keeps the layout and the context alive. One rank's rows
 * and the other ranks' columns that they name may number up to 2^31 - 1. Collective; waits. */
#define tv_matrix_create(a, context, layout, row_starts, indices, values, base)                    \
    tv_matrix_create_as(a, context, layout, row_starts, indices, TV_TYPE_OF(values), values, base)
tv_status tv_matrix_create_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                              const int64_t *row_starts, const int64_t *indices, tv_type type,
                              const void *values, int base);

/* The same from arrays as for tv_sparse_import: on the host or on the device, and with indices of
 * either width. The matrix has as many columns as `column_layout` has rows. In a product, x follows
 * that layout and y follows `layout`; both have one communicator. The matrix is square, as solvers
 * need it, only if the two give each rank the same rows. */
#define tv_matrix_import(a, context, layout, column_layout, where, row_starts, indices, values,    \
                         base)                                                                     \
    tv_matrix_import_as(a, context, layout, column_layout, where, TV_INDEX_BYTES(row_starts),      \
                        row_starts, TV_INDEX_BYTES(indices), indices, TV_TYPE_OF(values), values,  \
                        base)
tv_status tv_matrix_import_as(tv_matrix **a, tv_context *context, tv_layout *layout,
                              tv_layout *column_layout, tv_location where, int start_bytes,
                              const void *row_starts, int index_bytes, const void *indices,
                              tv_type type, const void *values, int base);

/* Copies this rank's rows out to such arrays, which have room for its rows plus 1 and for
 * tv_matrix_local_nonzeros. A row has no repeats, and its columns come in the order of the column
 * layout: ascending, unless that is from lists. Collective; waits. */
#define tv_matrix_export(a, where, row_starts, indices, values, base)                              \
    tv_matrix_export_as(a, where, TV_INDEX_BYTES(row_starts), row_starts, TV_INDEX_BYTES(indices), \
                        indices, TV_TYPE_OF(values), values, base)
tv_status tv_matrix_export_as(const tv_matrix *a, tv_location where, int start_bytes,
                              void *row_starts, int index_bytes, void *indices, tv_type type,
                              void *values, int base);

/* Whether A equals its conjugate transpose exactly; for real types, whether it is symmetric. A
 * stored zero counts as no entry. The answer is the same on any ranks and back end. It compares
 * 64-bit hashes, so it is wrongly true by a chance of about 2^-64. An operator is refused. It
 * copies the rank's rows to the host. Collective; waits. */
tv_status tv_matrix_is_hermitian(const tv_matrix *a, bool *answer);

/* The calls from here to tv_matrix_eliminate change the values in place, and keep the pattern. They
 * are collective, and one that any rank refuses changes nothing on any. The built-in
 * preconditioners follow at their next solve, also after the replay of a graph, which all ranks
 * must make alike. */

/* New values, as many as in this rank's arrays that made the matrix and in their order. For a
 * matrix from an assembly, those are its triplets.
 *
 * From the host it waits. From the device it does not, and can be recorded, with two exceptions.
 * The first update of a matrix from a CSR makes its map, and an assembly whose ranks add to each
 * other's rows exchanges those values. */
#define tv_matrix_update(a, where, count, values)                                                  \
    tv_matrix_update_as(a, where, count, TV_TYPE_OF(values), values)
tv_status tv_matrix_update_as(tv_matrix *a, tv_location where, int64_t count, tv_type type,
                              const void *values);

/* The same from a multivector of one column. */
tv_status tv_matrix_update_from(tv_matrix *a, const tv_multivec *values);

/* An update that checks the pattern too. The arrays are as for tv_matrix_create, and must name the
 * same positions, in any order; another pattern is refused. Waits. */
#define tv_matrix_set_values(a, row_starts, indices, values, base)                                 \
    tv_matrix_set_values_as(a, row_starts, indices, TV_TYPE_OF(values), values, base)
tv_status tv_matrix_set_values_as(tv_matrix *a, const int64_t *row_starts, const int64_t *indices,
                                  tv_type type, const void *values, int base);

/* These three are as for a tv_sparse, with vectors of this rank's rows; `right` follows the column
 * layout. On several ranks, scaling from the right waits for a halo, and so cannot be recorded.
 * Adding to the diagonal needs a square matrix. */
tv_status tv_matrix_scale(tv_matrix *a, const tv_multivec *left, const tv_multivec *right);
tv_status tv_matrix_add_to_diagonal(tv_matrix *a, tv_coef alpha, const tv_multivec *d);
tv_status tv_matrix_combine(tv_coef alpha, tv_matrix *m, tv_coef beta, tv_matrix *k, tv_matrix *a);

/* Imposes Dirichlet conditions by symmetric elimination, and corrects b, as tv_sparse_eliminate.
 * Each rank lists the prescribed rows that it owns, by their local numbers; its list may be empty.
 * Their columns are eliminated on all ranks. */
tv_status tv_matrix_eliminate(tv_matrix *a, const tv_index_list *rows, tv_coef diagonal,
                              const tv_multivec *values, tv_multivec *b);

/* diagonal(i) = a(i, i) for this rank's rows of a square matrix, or 0 where there is no such entry.
 * Not collective; does not wait. */
tv_status tv_matrix_get_diagonal(const tv_matrix *a, tv_multivec *diagonal);

/* y = L x, for a linear map L of the caller's. x and y hold this rank's rows of any number of
 * columns, lie apart, and are lent for the call; what y held means nothing. The work may still be
 * on the context's current queue when the function returns.
 *
 * All ranks call it alike, so it may communicate; a rank that has failed goes on calling it until
 * the others have been told. Any status but TV_OK fails the library's call on all ranks. */
typedef tv_status tv_operator(void *data, const tv_multivec *x, tv_multivec *y);

/* A matrix that is known only by its product. It has no nonzeros and no diagonal, and may be
 * another map in each solve. `data` must outlive it and its solvers. Collective. */
tv_status tv_matrix_create_operator(tv_matrix **a, tv_context *context, tv_layout *layout,
                                    tv_type type, tv_operator *apply, void *data);

/* What a caller may promise, or must admit, of a tv_operator. Traits are combined with |. */
typedef enum tv_trait {
    /* It only queues work on the context's current queue, the same for the same operands throughout
     * a solve, as if tv_graph_begin had been called. A solver then runs it many iterations
     * ahead, or replays it without calling it. It must ask tv_queue_stream for the stream in each
     * call, since that differs while a graph is recorded. Work on a stream that it has kept would
     * be missing from the replays, and that is not detected. */
    TV_TRAIT_RECORDABLE = 1,
    /* Its bits do not depend on the ranks, threads or back end, so the reproducible mode takes it.
     */
    TV_TRAIT_REPRODUCIBLE = 2,
    /* It is a preconditioner that is not one linear map, such as an iteration of its own. */
    TV_TRAIT_VARIABLE = 4
} tv_trait;

/* Sets the traits of an operator, which has none at first; the same on all ranks. It cannot be
 * TV_TRAIT_VARIABLE. */
tv_status tv_matrix_set_traits(tv_matrix *a, int traits);

/* Solvers keep their matrix alive, so the order of frees does not matter. */
void tv_matrix_free(tv_matrix *a);

/* For NULL, these give 0 or NULL. The nonzeros are those of all ranks, or of this one, and repeated
 * entries count as one. */
int64_t tv_matrix_nonzeros(const tv_matrix *a);
int64_t tv_matrix_local_nonzeros(const tv_matrix *a);
tv_type tv_matrix_type(const tv_matrix *a);
tv_context *tv_matrix_context(const tv_matrix *a);
tv_layout *tv_matrix_layout(const tv_matrix *a);
tv_layout *tv_matrix_column_layout(const tv_matrix *a);

/* y = alpha A x + beta y, where x holds this rank's rows of the column layout, and y those of the
 * layout; otherwise as tv_sparse_apply, whose bits it gives on any number of ranks. Rows that need
 * nothing from other ranks are multiplied while the halo travels. Collective. On one rank, or with
 * a transport in queue order, a stored matrix does not wait for the device. While failures are
 * deferred, x may have no more columns than in the matrix's last product that has agreed, as its
 * first always does. With an operator it allocates, unless alpha is 1 and beta 0. */
tv_status tv_matrix_apply(tv_coef alpha, tv_matrix *a, const tv_multivec *x, tv_coef beta,
                          tv_multivec *y);

/* tv_orthonormalize in the inner product of a Hermitian positive definite matrix or operator B:
 * replaces x by q, with x = q r and q^H B q = I, and sets bx = B q. Both hold this rank's rows, and
 * lie apart. Each pass takes one product with B, and one more follows the last. If a column's
 * x^H B x is negative or not finite, the call fails with TV_ERROR_MATRIX; x has then kept its span
 * but not its values. Collective; waits. */
#define tv_matrix_orthonormalize(b, x, bx, r, r_ld, rank)                                          \
    tv_matrix_orthonormalize_as(b, x, bx, TV_TYPE_OF(r), r, r_ld, rank)
tv_status tv_matrix_orthonormalize_as(tv_matrix *b, tv_multivec *x, tv_multivec *bx, tv_type r_type,
                                      void *r, int64_t r_ld, int64_t *rank);

TV_END_DECLARATIONS

#endif
