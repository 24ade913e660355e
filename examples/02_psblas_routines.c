/* A first program on PSBLAS's routines: y = 2 x - y on two columns, then each column's norm.
 *
 *   cc 02_psblas_routines.c $(pkg-config --cflags --libs tallvec-psblas) */
#include <stdio.h>
#include <tallvec_psblas.h>

enum { ROWS = 3, COLUMNS = 2 };

int main(void)
{
    double host_x[COLUMNS][ROWS] = {{1, 1.5, 1.5}, {1.5, 2, 3.5}};
    double norms[COLUMNS] = {0};
    void *x = NULL, *y = NULL;

    /* Each routine returns 0, or prints why it cannot. */
    const int failed = gpuInit(0) || FallocMultiVecDevice(&x, COLUMNS, ROWS, SPGPU_TYPE_DOUBLE) ||
                       FallocMultiVecDevice(&y, COLUMNS, ROWS, SPGPU_TYPE_DOUBLE) ||
                       writeMultiVecDeviceDoubleR2(x, host_x[0], ROWS) ||
                       setscalMultiVecDeviceDouble(1.0, 1, ROWS, 1, y) ||
                       axpbyMultiVecDeviceDouble(ROWS, 2.0, x, -1.0, y) ||
                       nrm2MultiVecDeviceDouble(norms, ROWS, y);
    freeMultiVecDevice(x);
    freeMultiVecDevice(y);
    gpuClose();

    printf("norms: %g and %g\n", norms[0], norms[1]);
    return failed || norms[0] != 3 || norms[1] != 7;
}
