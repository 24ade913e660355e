/* The small matrices of one column's cycle of GMRES, on the host.
 *
 * V is the basis as it is stored, and Q = V R^-1 the orthonormal one, with R upper triangular. The
 * Hessenberg matrix H, with B V = Q H, is kept triangular by Givens rotations. */
#ifndef SOLVER_KRYLOV_GMRES_SMALL_H
#define SOLVER_KRYLOV_GMRES_SMALL_H

#include <tallvec/status.h>

#include "cuda/dense/small.h"

typedef struct tvi_gmres_small {
    int64_t steps; /* V has steps + 1 columns */
    tvi_small r, h;
    double complex *g; /* Q^H times the first residual, rotated as H is */
    double complex *cosines, *sines;
} tvi_gmres_small;

tv_status tvi_gmres_small_create(tvi_gmres_small *m, int64_t restart);
void tvi_gmres_small_free(tvi_gmres_small *m);

/* The first column of V is the residual, of this norm. */
void tvi_gmres_begin(tvi_gmres_small *m, double norm);

/* The first Gram-Schmidt step on w = B v. Turns c = V^H w into the c for w = w - V c. */
void tvi_gmres_project(tvi_gmres_small *m, double complex *c);

/* The second, from V^H w, which is overwritten, and |w|. V's next column is then w / unit. */
typedef enum tvi_gmres_step {
    TVI_GMRES_EXTENDED,
    TVI_GMRES_EXHAUSTED, /* the step counts, but what is left of w is rounding, so no other can */
    TVI_GMRES_SINGULAR,  /* B v adds nothing to the products before it; the step is dropped */
    TVI_GMRES_NOT_FINITE /* likewise dropped */
} tvi_gmres_step;
tvi_gmres_step tvi_gmres_extend(tvi_gmres_small *m, double complex *dots, double norm, double unit,
                                double epsilon);

/* The least residual over the steps so far, and the y that gives it, for V y. */
double tvi_gmres_residual(const tvi_gmres_small *m);
void tvi_gmres_minimise(const tvi_gmres_small *m, double complex *y);

#endif
