/* The elementwise operations that only the solvers use. */
#ifndef CUDA_VECTOR_ARITHMETIC_H
#define CUDA_VECTOR_ARITHMETIC_H

#include <tallvec.h>

/* Replaces each element by the square root of its modulus. */
tv_status tvi_root_of_abs(tv_multivec *x);

/* Sets to `value` each element of y whose modulus is at most share times that of `sizes`, which are
 * real and not negative. */
tv_status tvi_replace_small(tv_coef share, const tv_multivec *sizes, tv_coef value, tv_multivec *y);

#endif
