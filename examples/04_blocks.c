/* Extending an orthonormal basis by a block of columns, as a block Krylov method does. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

enum { ROWS = 10000, WIDTH = 4, TOTAL = 2 * WIDTH };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    tv_context *context;
    tv_multivec *basis, *q, *x;
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_multivec_create(&basis, context, TV_DOUBLE, ROWS, TOTAL));
    check(tv_fill_random(1, 0, basis));

    double r[WIDTH * WIDTH], h[WIDTH * WIDTH], g[TOTAL * TOTAL];
    int64_t rank;
    check(tv_multivec_view_columns(&q, basis, 0, WIDTH));
    check(tv_multivec_view_columns(&x, basis, WIDTH, WIDTH));
    check(tv_orthonormalize(q, r, WIDTH, &rank));
    check(tv_project(q, x, h, WIDTH)); /* x loses its part along q */
    check(tv_orthonormalize(x, r, WIDTH, &rank));
    check(tv_gram(basis, basis, g, TOTAL)); /* the identity */

    double error = 0;
    for (int k = 0; k < TOTAL * TOTAL; ++k)
        error += fabs(g[k] - (k % TOTAL == k / TOTAL));
    printf("%d new directions, orthonormal to %.0e\n", (int)rank, error);

    tv_multivec_free(q);
    tv_multivec_free(x);
    tv_multivec_free(basis);
    tv_context_free(context);
    return rank == WIDTH && error < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
