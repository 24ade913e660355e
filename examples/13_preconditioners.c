/* A preconditioner as an object: first a smoother, then part of an inner solver that preconditions
 * another.
 *
 *   cc 13_preconditioners.c $(pkg-config --cflags --libs tallvec-solver) && ./a.out */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { POINTS = 500 };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

static tv_matrix *make_matrix(tv_context *context, tv_layout *layout)
{
    static int64_t row_starts[POINTS + 1], indices[3 * POINTS];
    static double values[3 * POINTS];
    int64_t count = 0;
    for (int64_t row = 0; row < POINTS; ++row) {
        for (int64_t column = row - 1; column <= row + 1; ++column) {
            if (column >= 0 && column < POINTS) {
                indices[count] = column;
                values[count++] = column == row ? 2.01 : -1;
            }
        }
        row_starts[row + 1] = count;
    }
    tv_matrix *a;
    check(tv_matrix_create(&a, context, layout, row_starts, indices, values, 0));
    return a;
}

/* Shows the progress, and gives up if there is too little. */
static void watch(void *solver, int64_t column, int64_t iteration, double residual)
{
    printf("column %" PRId64 ", iteration %" PRId64 ": %.1e\n", column, iteration, residual);
    if (iteration >= 10 && residual > 1e-3)
        check(tv_solver_stop(solver));
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    tv_multivec *b, *x;
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_layout_create(&layout, NULL, POINTS));
    check(tv_multivec_create(&b, context, TV_DOUBLE, POINTS, 1));
    check(tv_multivec_create(&x, context, TV_DOUBLE, POINTS, 1));
    check(tv_fill(tv_real(1), b));
    tv_matrix *a = make_matrix(context, layout);

    tv_precond *chebyshev;
    check(tv_precond_create(&chebyshev, a, TV_PRECONDITIONER_CHEBYSHEV));
    check(tv_precond_smooth(chebyshev, b, x, 1, 3)); /* three sweeps make a first guess */

    tv_solver *inner, *outer;
    tv_precond *eight_steps;
    check(tv_solver_create(&inner, a, TV_METHOD_CG, TV_PRECONDITIONER_NONE));
    check(tv_solver_use_precond(inner, chebyshev));
    check(tv_solver_set_tolerance(inner, 0));
    check(tv_solver_set_max_iterations(inner, 8));
    check(tv_precond_create_solver(&eight_steps, inner));
    check(tv_solver_create(&outer, a, TV_METHOD_GMRES, TV_PRECONDITIONER_NONE));
    check(tv_solver_use_precond(outer, eight_steps));

    check(tv_solver_set_monitor(outer, watch, outer));
    check(tv_solve(outer, b, x));

    /* Far from the ends, x is 1 / (2.01 - 2). */
    double values[POINTS];
    check(tv_read(x, values, POINTS));
    const double error = values[POINTS / 2] - 100;
    printf("in the middle, x = %.4f\n", values[POINTS / 2]);

    tv_precond_free(chebyshev);
    tv_precond_free(eight_steps);
    tv_solver_free(inner);
    tv_solver_free(outer);
    tv_matrix_free(a);
    tv_multivec_free(b);
    tv_multivec_free(x);
    tv_layout_free(layout);
    tv_context_free(context);
    return error > -1e-4 && error < 1e-4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
