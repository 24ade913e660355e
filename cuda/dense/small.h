/* The algebra of small n x n matrices on the host, in double complex and column order. Real input
 * gives real results. What the GPU needs too is written in spgpu/formulas/small.h.
 *
 * These are plain loops and not LAPACK, whose rounding depends on the processor: every rank must
 * come to the same bits, or their decisions could differ. */
#ifndef CUDA_DENSE_SMALL_H
#define CUDA_DENSE_SMALL_H

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

/* |z|^2 */
static inline double tvi_square(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

void tvi_small_identity(int64_t n, double complex *a);

/* product = a b. It lies apart from both. */
void tvi_small_multiply(int64_t n, const double complex *a, const double complex *b,
                        double complex *product);

/* Gauss-Jordan elimination with complete pivoting, which prefers the diagonal. It ends where no
 * pivot is above `least`: the result is then the inverse of the rows and columns so far, and zero
 * elsewhere, which solves a singular system that has a solution. For n up to 64; overwrites a. */
void tvi_small_invert(int64_t n, double complex *a, double least, double complex *inverse);

/* Cholesky with diagonal pivoting: g + shift I = r^H r, where r is triangular but for the order of
 * its rows and columns, and `inverse` is r's inverse. False if a pivot is not above `least`.
 * Overwrites g, and the n flags of `eliminated`. */
bool tvi_small_cholesky(int64_t n, double complex *g, double shift, double least, double complex *r,
                        double complex *inverse, bool *eliminated);

/* Turns the product u a into one that is equal within `negligible` per column, by a unitary change
 * between the two, so that a is upper triangular with a real diagonal that is not negative and has
 * the fewest rows that are not zero. Gives their number; u's later columns become zero. */
int64_t tvi_small_reveal_rank(int64_t n, double complex *u, double complex *a, double negligible);

#endif
