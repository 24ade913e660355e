/* A first program on the tv_ interface: two columns at once, on a GPU if there is one. */
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    const double columns[] = {3, 4, 5, 12};
    double norms[2];
    tv_context *context;
    tv_multivec *x, *y;

    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_multivec_create(&x, context, TV_DOUBLE, 2, 2));
    check(tv_multivec_create(&y, context, TV_DOUBLE, 2, 2));

    check(tv_write(x, columns, 2));
    check(tv_axpby(tv_real(2), x, tv_real(0), y)); /* y = 2 x */
    check(tv_nrm2(y, norms));                      /* one value per column */
    printf("norms: %.1f %.1f\n", norms[0], norms[1]);

    tv_multivec_free(x);
    tv_multivec_free(y);
    tv_context_free(context);
    return norms[0] == 10 && norms[1] == 26 ? EXIT_SUCCESS : EXIT_FAILURE;
}
