/* The fused reductions of reduction.h and the operations of block.h, over the rows of all ranks.
 *
 * Each rank passes its own rows, which may be none; the other arguments are the same on every rank.
 * All ranks get the same bits. These calls are collective, and wait. tv_update needs no such form.
 *
 * A call that writes to a multivector first agrees on its arguments, in a short message, so that a
 * refusal on one rank changes nothing on any. While tv_comm_defer_failures is on, the three fused
 * updates save that message: they still fail on all ranks, but may have changed y on some. */
#ifndef TALLVEC_GLOBAL_BLOCK_H
#define TALLVEC_GLOBAL_BLOCK_H

#include <tallvec/comm.h>

TV_BEGIN_DECLARATIONS

#define tv_global_axpby_dot(comm, alpha, x, beta, y, z, results)                                   \
    tv_global_axpby_dot_as(comm, alpha, x, beta, y, z, TV_TYPE_OF(results), results)
tv_status tv_global_axpby_dot_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x, tv_coef beta,
                                 tv_multivec *y, const tv_multivec *z, tv_type host_type,
                                 void *results);

#define tv_global_axpby_nrm2(comm, alpha, x, beta, y, results)                                     \
    tv_global_axpby_nrm2_as(comm, alpha, x, beta, y, TV_TYPE_OF(results), results)
tv_status tv_global_axpby_nrm2_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x, tv_coef beta,
                                  tv_multivec *y, tv_type host_type, void *results);

#define tv_global_dots(comm, count, x, y, results)                                                 \
    tv_global_dots_as(comm, count, x, y, TV_TYPE_OF(results), results)
tv_status tv_global_dots_as(tv_comm *comm, int64_t count, tv_multivec *const *x,
                            tv_multivec *const *y, tv_type host_type, void *results);
/* As the `_into` forms of global.h, this need not wait. */
tv_status tv_global_dots_into(tv_comm *comm, int64_t count, tv_multivec *const *x,
                              tv_multivec *const *y, tv_multivec *results);

#define tv_global_gram(comm, x, y, g, g_ld) tv_global_gram_as(comm, x, y, TV_TYPE_OF(g), g, g_ld)
tv_status tv_global_gram_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                            tv_type g_type, void *g, int64_t g_ld);

#define tv_global_update_gram(comm, alpha, x, c, c_ld, beta, y, z, g, g_ld)                        \
    tv_global_update_gram_as(comm, alpha, x, TV_TYPE_OF(c), c, c_ld, beta, y, z, TV_TYPE_OF(g), g, \
                             g_ld)
tv_status tv_global_update_gram_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x,
                                   tv_type c_type, const void *c, int64_t c_ld, tv_coef beta,
                                   tv_multivec *y, const tv_multivec *z, tv_type g_type, void *g,
                                   int64_t g_ld);

#define tv_global_orthonormalize(comm, x, r, r_ld, rank)                                           \
    tv_global_orthonormalize_as(comm, x, TV_TYPE_OF(r), r, r_ld, rank)
tv_status tv_global_orthonormalize_as(tv_comm *comm, tv_multivec *x, tv_type r_type, void *r,
                                      int64_t r_ld, int64_t *rank);

#define tv_global_project(comm, q, x, h, h_ld)                                                     \
    tv_global_project_as(comm, q, x, TV_TYPE_OF(h), h, h_ld)
tv_status tv_global_project_as(tv_comm *comm, const tv_multivec *q, tv_multivec *x, tv_type h_type,
                               void *h, int64_t h_ld);

#define tv_global_project_oblique(comm, q, w, x, h, h_ld)                                          \
    tv_global_project_oblique_as(comm, q, w, x, TV_TYPE_OF(h), h, h_ld)
tv_status tv_global_project_oblique_as(tv_comm *comm, const tv_multivec *q, const tv_multivec *w,
                                       tv_multivec *x, tv_type h_type, void *h, int64_t h_ld);

TV_END_DECLARATIONS

#endif
