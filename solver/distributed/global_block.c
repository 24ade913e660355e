/* The block operations and fused reductions across ranks: libtallvec's own, with MPI in the hooks.
 */
#include <tallvec/global_block.h>

#include "solver/distributed/across.h"

tv_status tv_global_axpby_dot_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x, tv_coef beta,
                                 tv_multivec *y, const tv_multivec *z, tv_type host_type,
                                 void *results)
{
    return tvi_axpby_reduce(ACROSS(comm, "tv_global_axpby_dot"), TVK_DOT,
                            (tvi_update){alpha, x, beta, y}, z, host_type, results);
}

tv_status tv_global_axpby_nrm2_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x, tv_coef beta,
                                  tv_multivec *y, tv_type host_type, void *results)
{
    return tvi_axpby_reduce(ACROSS(comm, "tv_global_axpby_nrm2"), TVK_NRM2,
                            (tvi_update){alpha, x, beta, y}, y, host_type, results);
}

tv_status tv_global_dots_as(tv_comm *comm, int64_t count, tv_multivec *const *x,
                            tv_multivec *const *y, tv_type host_type, void *results)
{
    return tvi_dots(ACROSS(comm, "tv_global_dots"), count, x, y, host_type, results);
}

tv_status tv_global_gram_as(tv_comm *comm, const tv_multivec *x, const tv_multivec *y,
                            tv_type g_type, void *g, int64_t g_ld)
{
    return tvi_gram(ACROSS(comm, "tv_global_gram"), x, y, (tvi_host_matrix){g_type, g, g_ld});
}

tv_status tv_global_update_gram_as(tv_comm *comm, tv_coef alpha, const tv_multivec *x,
                                   tv_type c_type, const void *c, int64_t c_ld, tv_coef beta,
                                   tv_multivec *y, const tv_multivec *z, tv_type g_type, void *g,
                                   int64_t g_ld)
{
    return tvi_update_gram(ACROSS(comm, "tv_global_update_gram"), (tvi_update){alpha, x, beta, y},
                           (tvi_host_matrix){c_type, (void *)c, c_ld}, z,
                           (tvi_host_matrix){g_type, g, g_ld});
}

tv_status tv_global_orthonormalize_as(tv_comm *comm, tv_multivec *x, tv_type r_type, void *r,
                                      int64_t r_ld, int64_t *rank)
{
    return tvi_orthonormalize(ACROSS(comm, "tv_global_orthonormalize"), NULL, x,
                              (tvi_host_matrix){r_type, r, r_ld}, rank);
}

tv_status tv_global_project_as(tv_comm *comm, const tv_multivec *q, tv_multivec *x, tv_type h_type,
                               void *h, int64_t h_ld)
{
    return tvi_project(ACROSS(comm, "tv_global_project"), q, q, x,
                       (tvi_host_matrix){h_type, h, h_ld});
}

tv_status tv_global_project_oblique_as(tv_comm *comm, const tv_multivec *q, const tv_multivec *w,
                                       tv_multivec *x, tv_type h_type, void *h, int64_t h_ld)
{
    return tvi_project(ACROSS(comm, "tv_global_project_oblique"), q, w, x,
                       (tvi_host_matrix){h_type, h, h_ld});
}
