/* The reproducible mode: a dot product has the same bits for any order of its rows, on the GPU and
 * on the host. By default it does not. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec.h>

enum { ROWS = 100000 };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The terms come in the order 0, step, 2 step, ..., modulo their number. */
static double shuffled_dot(tv_backend backend, bool reproducible, int step)
{
    static double terms[ROWS];
    for (int i = 0; i < ROWS; ++i)
        terms[i] = sin(i * step % ROWS);

    tv_context *context;
    tv_multivec *x, *y;
    double dot;
    check(tv_context_create(&context, backend, 0));
    check(tv_context_set_reproducible(context, reproducible));
    check(tv_multivec_create(&x, context, TV_DOUBLE, ROWS, 1));
    check(tv_multivec_create(&y, context, TV_DOUBLE, ROWS, 1));
    check(tv_write(x, terms, ROWS));
    check(tv_fill(tv_real(0.1), y));
    check(tv_dot(x, y, &dot));

    printf("%-12s %-4s step %d: %.17g\n", reproducible ? "reproducible" : "default",
           tv_backend_name(tv_context_backend(context)), step, dot);
    tv_multivec_free(x);
    tv_multivec_free(y);
    tv_context_free(context);
    return dot;
}

int main(void)
{
    shuffled_dot(TV_BACKEND_HOST, false, 1);
    shuffled_dot(TV_BACKEND_AUTO, false, 7);
    const double in_order = shuffled_dot(TV_BACKEND_HOST, true, 1);
    const double shuffled = shuffled_dot(TV_BACKEND_AUTO, true, 7);
    return in_order == shuffled ? EXIT_SUCCESS : EXIT_FAILURE;
}
