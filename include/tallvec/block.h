/* Products of tall blocks of columns with each other and with small matrices, for the four floating
 * types. The operands of a call share one context and type, and the tall ones their rows.
 *
 * Small matrices are column-major host arrays with a leading dimension, or multivectors. A call
 * with a host array waits; the others do not, and can be recorded in a graph. Results repeat bit
 * for bit from run to run, and scratch memory does not grow with the rows. */
#ifndef TALLVEC_BLOCK_H
#define TALLVEC_BLOCK_H

#include <tallvec/status.h>

TV_BEGIN_DECLARATIONS

/* The Gram matrix g = x^H y, with a row for each column of x and a column for each of y. If x is y,
 * it is read once. */
#define tv_gram(x, y, g, g_ld) tv_gram_as(x, y, TV_TYPE_OF(g), g, g_ld)
tv_status tv_gram_as(const tv_multivec *x, const tv_multivec *y, tv_type g_type, void *g,
                     int64_t g_ld);
tv_status tv_gram_into(const tv_multivec *x, const tv_multivec *y, tv_multivec *g);

enum { TV_MAX_IN_PLACE_COLUMNS = 8192 };

/* y = alpha x c + beta y, where c has a row for each column of x and a column for each of y. alpha
 * and beta are constants; a zero alpha ignores what x and c hold, and a zero beta does not read y.
 * y may be x itself, or a view of its first columns, if x has at most TV_MAX_IN_PLACE_COLUMNS. Any
 * other overlap of x with y is refused. */
#define tv_update(alpha, x, c, c_ld, beta, y)                                                      \
    tv_update_as(alpha, x, TV_TYPE_OF(c), c, c_ld, beta, y)
tv_status tv_update_as(tv_coef alpha, const tv_multivec *x, tv_type c_type, const void *c,
                       int64_t c_ld, tv_coef beta, tv_multivec *y);
tv_status tv_update_from(tv_coef alpha, const tv_multivec *x, const tv_multivec *c, tv_coef beta,
                         tv_multivec *y);

/* tv_update, then g = z^H y with the new y. It takes one pass over memory if z is y, or is an x
 * that lies apart from y. */
#define tv_update_gram(alpha, x, c, c_ld, beta, y, z, g, g_ld)                                     \
    tv_update_gram_as(alpha, x, TV_TYPE_OF(c), c, c_ld, beta, y, z, TV_TYPE_OF(g), g, g_ld)
tv_status tv_update_gram_as(tv_coef alpha, const tv_multivec *x, tv_type c_type, const void *c,
                            int64_t c_ld, tv_coef beta, tv_multivec *y, const tv_multivec *z,
                            tv_type g_type, void *g, int64_t g_ld);
tv_status tv_update_gram_into(tv_coef alpha, const tv_multivec *x, const tv_multivec *c,
                              tv_coef beta, tv_multivec *y, const tv_multivec *z, tv_multivec *g);

/* Replaces the k columns of x by q, with x = q r, by Cholesky QR: shifted where x is
 * ill-conditioned, and repeated until q is orthonormal. r is k x k and upper triangular, with a
 * real diagonal that is not negative. In double, |q^H q - I| and |x - q r| / |x| stay under 1e-13
 * up to condition 1e14.
 *
 * *rank is the number of columns that are independent beyond rounding, whatever their scales. The
 * columns of q and the rows of r from there on are zero. `rank` may be NULL, and so may r in the
 * `_as` form. An x that holds NaN or Inf is refused. Waits. */
#define tv_orthonormalize(x, r, r_ld, rank) tv_orthonormalize_as(x, TV_TYPE_OF(r), r, r_ld, rank)
tv_status tv_orthonormalize_as(tv_multivec *x, tv_type r_type, void *r, int64_t r_ld,
                               int64_t *rank);

/* Takes from x its part in the span of the orthonormal columns of q, by classical Gram-Schmidt done
 * twice: the old x is q h plus the new x. h may be NULL in the `_as` form. Waits. */
#define tv_project(q, x, h, h_ld) tv_project_as(q, x, TV_TYPE_OF(h), h, h_ld)
tv_status tv_project_as(const tv_multivec *q, tv_multivec *x, tv_type h_type, void *h,
                        int64_t h_ld);

/* The same for a basis q with w^H q = I: x loses q w^H x, and is left orthogonal to w. With w = B
 * q, for a q from tv_matrix_orthonormalize, that is the projection in B's inner product. */
#define tv_project_oblique(q, w, x, h, h_ld) tv_project_oblique_as(q, w, x, TV_TYPE_OF(h), h, h_ld)
tv_status tv_project_oblique_as(const tv_multivec *q, const tv_multivec *w, tv_multivec *x,
                                tv_type h_type, void *h, int64_t h_ld);

TV_END_DECLARATIONS

#endif
