/* The power method on two diagonal matrices at once. Its scalars stay on the device, so an
 * iteration never waits, and can be recorded as a graph. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

enum { ROWS = 3, COLUMNS = 2, ITERATIONS = 50 };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    const double diagonals[] = {1, 4, 2, 9, 3, 5};
    tv_context *context;
    tv_multivec *d, *x, *y, *ones, *norms, *scales;
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_multivec_create(&d, context, TV_DOUBLE, ROWS, COLUMNS));
    check(tv_multivec_clone(&x, d));
    check(tv_multivec_clone(&y, d));
    check(tv_multivec_create(&ones, context, TV_DOUBLE, 1, COLUMNS));
    check(tv_multivec_clone(&norms, ones));
    check(tv_multivec_clone(&scales, ones));
    check(tv_write(d, diagonals, ROWS));
    check(tv_fill(tv_real(1), x));
    check(tv_fill(tv_real(1), ones));

    tv_graph *iteration;
    check(tv_graph_begin(context));
    check(tv_multiply(tv_real(1), d, x, y));
    check(tv_nrm2_into(y, norms));
    check(tv_divide(tv_real(1), ones, norms, scales));
    check(tv_axpby(tv_per_column(scales), y, tv_real(0), x)); /* x = y / |y| */
    check(tv_graph_end(&iteration, context));
    for (int k = 0; k < ITERATIONS; ++k)
        check(tv_graph_replay(iteration));

    double largest[COLUMNS];
    check(tv_read(norms, largest, 1));
    printf("largest eigenvalues: %g %g\n", largest[0], largest[1]);

    tv_multivec *made[] = {d, x, y, ones, norms, scales, NULL};
    for (int k = 0; made[k]; ++k)
        tv_multivec_free(made[k]);
    tv_graph_free(iteration);
    tv_context_free(context);
    return fabs(largest[0] - 4) + fabs(largest[1] - 9) < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
