/* Heat along a rod, for two sources at once: a sparse system, spread over the ranks and solved by
 * CG.
 *
 *   mpicc 07_mpi_solve.c $(pkg-config --cflags --libs tallvec-solver) && mpirun -n 3 ./a.out */
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { POINTS = 1000, SOURCES = 2 };

static tv_comm *comm;

/* Local calls can fail on one rank alone, so all ranks agree before any leaves. */
static void check(tv_status status)
{
    if (tv_comm_agree(comm, status) != TV_OK) {
        if (tv_comm_rank(comm) == 0)
            (void)fprintf(stderr, "%s\n", tv_last_error());
        MPI_Finalize();
        exit(EXIT_FAILURE);
    }
}

/* Each rank lists its own rows, with global column numbers. */
static tv_matrix *rod_matrix(tv_context *context, tv_layout *layout)
{
    static int64_t row_starts[POINTS + 1], indices[3 * POINTS];
    static double values[3 * POINTS];
    int64_t count = 0;
    for (int64_t i = 0; i < tv_layout_local_rows(layout); ++i) {
        const int64_t row = tv_layout_first_row(layout) + i;
        for (int64_t column = row - 1; column <= row + 1; ++column) {
            if (column >= 0 && column < POINTS) {
                indices[count] = column;
                values[count++] = column == row ? 2.01 : -1;
            }
        }
        row_starts[i + 1] = count;
    }
    tv_matrix *a;
    check(tv_matrix_create(&a, context, layout, row_starts, indices, values, 0));
    return a;
}

static void show_progress(void *data, int64_t column, int64_t iteration, double residual)
{
    if (column == 0 && iteration % 50 == 0)
        (void)fprintf(data, "iteration %3d: %.1e\n", (int)iteration, residual);
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    check(tv_comm_create(&comm, MPI_COMM_WORLD));
    check(tv_context_create(&context, TV_BACKEND_AUTO, tv_comm_device(comm, TV_BACKEND_AUTO)));
    check(tv_layout_create_even(&layout, comm, POINTS));
    tv_matrix *a = rod_matrix(context, layout);

    tv_multivec *b, *x;
    check(tv_multivec_create(&b, context, TV_DOUBLE, tv_layout_local_rows(layout), SOURCES));
    check(tv_multivec_create(&x, context, TV_DOUBLE, tv_layout_local_rows(layout), SOURCES));
    check(tv_fill_random(1, tv_layout_first_row(layout), b));

    tv_solver *solver;
    check(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    check(tv_solver_set_tolerance(solver, 1e-10));
    check(tv_solver_set_monitor(solver, tv_comm_rank(comm) == 0 ? show_progress : NULL, stdout));
    check(tv_solve(solver, b, x)); /* from the first guess in x, here zero */

    for (int j = 0; j < SOURCES; ++j) {
        tv_result result;
        check(tv_solver_result(solver, j, &result));
        if (tv_comm_rank(comm) == 0)
            printf("source %d: %s after %d iterations, residual %.1e\n", j + 1,
                   tv_outcome_name(result.outcome), (int)result.iterations, result.residual);
    }

    tv_solver_free(solver);
    tv_multivec_free(b);
    tv_multivec_free(x);
    tv_matrix_free(a);
    tv_layout_free(layout);
    tv_context_free(context);
    tv_comm_free(comm);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
