/* Multigrid for elasticity: a plane truss hangs from a wall, and its bars grow stiffer.
 *
 *   cc 14_multigrid.c $(pkg-config --cflags --libs tallvec-solver) && ./a.out */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { SIDE = 60, ROWS = 2 * SIDE * SIDE, MOST_ENTRIES = 36 * ROWS };

static void check(tv_status status)
{
    if (status != TV_OK) {
        (void)fprintf(stderr, "%s\n", tv_last_error());
        exit(EXIT_FAILURE);
    }
}

/* A node has two rows, for its displacements along x and y. Entries in one place add up. */
static int64_t row_starts[ROWS + 1], indices[MOST_ENTRIES], entries;
static double values[MOST_ENTRIES], coordinates[ROWS], load[ROWS];

/* A row's entries for the bar to the node that lies `step` away. Left of x = 0 is the wall. */
static void add_bar(int row, const int step[2], double stiffness)
{
    const int node = row / 2, x = node % SIDE + step[0], y = node / SIDE + step[1];
    if (x >= SIDE || y < 0 || y >= SIDE)
        return;
    for (int axis = 0; axis < 2; ++axis) {
        const double entry = stiffness * step[row % 2] * step[axis];
        indices[entries] = 2 * node + axis;
        values[entries++] = entry;
        if (x >= 0) {
            indices[entries] = 2 * (x + SIDE * y) + axis;
            values[entries++] = -entry;
        }
    }
}

static void make_truss(double stiffness)
{
    entries = 0;
    for (int row = 0; row < ROWS; ++row) {
        for (int k = 0; k < 9; ++k)
            add_bar(row, (int[]){k % 3 - 1, k / 3 - 1}, k % 2 ? stiffness : 1);
        row_starts[row + 1] = entries;
        const int position[] = {row / 2 % SIDE, row / 2 / SIDE};
        coordinates[row] = position[row % 2];
        load[row] = -(row % 2);
    }
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    tv_matrix *a;
    tv_multivec *b, *x;
    make_truss(1);
    check(tv_context_create(&context, TV_BACKEND_AUTO, 0));
    check(tv_layout_create(&layout, NULL, ROWS));
    check(tv_matrix_create(&a, context, layout, row_starts, indices, values, 0));
    check(tv_multivec_create(&b, context, TV_DOUBLE, ROWS, 1));
    check(tv_multivec_create(&x, context, TV_DOUBLE, ROWS, 1));
    check(tv_write(b, load, ROWS));

    tv_solver *solver;
    check(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_AMG));
    check(tv_amg_set_coordinates(tv_solver_precond(solver), 2, coordinates));
    check(tv_solve(solver, b, x));

    make_truss(1.5);
    check(tv_matrix_update(a, TV_ON_HOST, entries, values));
    check(tv_solve(solver, b, x)); /* with the same aggregates */

    tv_result result;
    tv_amg_info info;
    check(tv_solver_result(solver, 0, &result));
    check(tv_amg_describe(tv_solver_precond(solver), &info));
    printf("%" PRId64 " iterations on %d levels, with an operator complexity of %.2f\n",
           result.iterations, info.levels, info.operator_complexity);

    tv_solver_free(solver);
    tv_matrix_free(a);
    tv_multivec_free(b);
    tv_multivec_free(x);
    tv_layout_free(layout);
    tv_context_free(context);
    return result.iterations <= 30 && info.builds == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
