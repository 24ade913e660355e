/* Second differences of two sine waves around a ring of points that is spread over the ranks.
 *
 *   mpicc 06_mpi_halo.c $(pkg-config --cflags --libs tallvec-solver) -lm && mpirun -n 3 ./a.out */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { POINTS = 1000, COLUMNS = 2 };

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

static double wave_number(int column)
{
    return 2 * acos(-1.0) * (column + 1) / POINTS;
}

static void write_waves(tv_multivec *x, int64_t first)
{
    static double host[COLUMNS][POINTS];
    for (int j = 0; j < COLUMNS; ++j)
        for (int64_t i = 0; i < tv_multivec_rows(x); ++i)
            host[j][i] = sin(wave_number(j) * (double)(first + i));
    check(tv_write(x, host[0], POINTS));
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    tv_halo *halo;
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    check(tv_comm_create(&comm, MPI_COMM_WORLD));
    check(tv_context_create(&context, TV_BACKEND_AUTO, tv_comm_device(comm, TV_BACKEND_AUTO)));

    check(tv_layout_create_even(&layout, comm, POINTS));
    const int64_t first = tv_layout_first_row(layout), rows = tv_layout_local_rows(layout);
    const int64_t next_two[] = {(first + rows) % POINTS, (first + rows + 1) % POINTS};
    check(tv_halo_create(&halo, context, layout, TV_DOUBLE, COLUMNS, 2, next_two, 0));

    /* The ghosts lie below this rank's rows, so that x shifted by one or two rows is a view. */
    tv_multivec *all, *x, *x1, *x2, *ghosts, *y;
    check(tv_multivec_create(&all, context, TV_DOUBLE, rows + 2, COLUMNS));
    check(tv_multivec_view_rows(&x, all, 0, rows));
    check(tv_multivec_view_rows(&x1, all, 1, rows));
    check(tv_multivec_view_rows(&x2, all, 2, rows));
    check(tv_multivec_view_rows(&ghosts, all, rows, 2));
    check(tv_multivec_create(&y, context, TV_DOUBLE, rows, COLUMNS));
    write_waves(x, first);

    check(tv_halo_begin(halo, x));
    check(tv_axpby(tv_real(-1), x, tv_real(0), y)); /* needs no ghosts */
    check(tv_halo_end(halo, ghosts));
    check(tv_axpby(tv_real(2), x1, tv_real(1), y));
    check(tv_axpby(tv_real(-1), x2, tv_real(1), y));

    double dots[COLUMNS], norms[COLUMNS];
    const tv_reduction both[] = {TV_DOT_OF(x1, y, dots), TV_NRM2_OF(x1, norms)};
    check(tv_global_reduce(comm, 2, both));

    int right = 0;
    for (int j = 0; j < COLUMNS; ++j) {
        const double eigenvalue = dots[j] / (norms[j] * norms[j]);
        right += fabs(eigenvalue - (2 - 2 * cos(wave_number(j)))) < 1e-12;
        if (tv_comm_rank(comm) == 0)
            printf("eigenvalue %d: %g\n", j + 1, eigenvalue);
    }

    tv_multivec *made[] = {all, x, x1, x2, ghosts, y, NULL};
    for (int k = 0; made[k]; ++k)
        tv_multivec_free(made[k]);
    tv_halo_free(halo);
    tv_layout_free(layout);
    tv_context_free(context);
    tv_comm_free(comm);
    MPI_Finalize();
    return right == COLUMNS ? EXIT_SUCCESS : EXIT_FAILURE;
}
