/* The *MultiVecDevice routines, for elements of `type`. tallvec_psblas.h has their contracts. */
#ifndef CUDA_PSBLAS_VECTOR_H
#define CUDA_PSBLAS_VECTOR_H

#include "cuda/psblas/state.h"

/* x is a multivector of this type that PSBLAS's fields describe. Also readies the context. */
tv_status tvp_check_vector(const char *name, const tv_multivec *x, tv_type type);

/* 0 <= n <= x's size. */
static inline tv_status tvp_check_length(int n, const char *name, const tv_multivec *x)
{
    TVI_TRY(tvp_require_count("n", n));
    if (n > x->size_)
        return TVI_REFUSE("n (%d) exceeds the size of %s (%d)", n, name, x->size_);
    return TV_OK;
}

/* x has a column for each of the output's. */
static inline tv_status tvp_check_columns(const char *name, const tv_multivec *x,
                                          const char *output_name, const tv_multivec *output)
{
    if (x->count_ < output->count_)
        return TVI_REFUSE("%s has fewer columns (%d) than %s (%d)", name, x->count_, output_name,
                          output->count_);
    return TV_OK;
}

tv_status tvp_print_vector(tv_type type, const tv_multivec *x);
tv_status tvp_copy_whole(tvk_direction direction, tv_type type, const tv_multivec *x, void *host);
tv_status tvp_copy_columns(tvk_direction direction, tv_type type, const tv_multivec *x, void *host,
                           int ld);

tv_status tvp_setscal(tv_type type, tv_coef value, int first, int last, int base, tv_multivec *x);

/* y is x unless the reduction is TVK_DOT. */
tv_status tvp_reduce(tvk_reduction reduction, tv_type type, void *results, int n, void *x, void *y);

/* The same on checked operands. */
tv_status tvp_reduce_windows(tvk_reduction reduction, const tv_multivec *x, const tv_multivec *y,
                             void *results);

tv_status tvp_scal(tv_type type, tv_coef alpha, tv_multivec *x);
tv_status tvp_abs(tv_type type, int n, tv_coef alpha, void *x, void *y);
tv_status tvp_axpby(tv_type type, int n, tv_coef alpha, void *x, tv_coef beta, void *y);
tv_status tvp_axy(tv_type type, int n, tv_coef alpha, void *x, void *y);
tv_status tvp_axybz(tv_type type, int n, tv_coef alpha, void *x, void *y, tv_coef beta, void *z);
tv_status tvp_upd_xyz(tv_type type, int n, const tv_coef c[4], void *x, void *y, void *z);
tv_status tvp_xyzw(tv_type type, int n, const tv_coef c[6], void *x, void *y, void *z, void *w);

#endif
