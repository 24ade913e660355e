/* The power method across ranks, with its scalars on the device. A step has one halo exchange and
 * one reduction. With a transport in queue order it is one graph, and the host never waits:
 *
 *   TALLVEC_TRANSPORT=nccl mpirun -x TALLVEC_TRANSPORT -n 2 ./a.out */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { OWN_ROWS = 100, STEPS = 20 };

static tv_comm *comm;

static void check(tv_status status)
{
    if (tv_comm_agree(comm, status) != TV_OK) {
        if (tv_comm_rank(comm) == 0)
            (void)fprintf(stderr, "%s\n", tv_last_error());
        MPI_Finalize();
        exit(EXIT_FAILURE);
    }
}

/* Each row has 1 on the diagonal and 2 in the first column, so the largest eigenvalue is 3. */
static tv_matrix *arrow_matrix(tv_context *context, tv_layout *layout)
{
    int64_t row_starts[OWN_ROWS + 1] = {0}, indices[OWN_ROWS][2];
    double values[OWN_ROWS][2];
    for (int i = 0; i < OWN_ROWS; ++i) {
        indices[i][0] = 0;
        values[i][0] = 2;
        indices[i][1] = tv_layout_first_row(layout) + i;
        values[i][1] = 1;
        row_starts[i + 1] = row_starts[i] + 2;
    }
    tv_matrix *made;
    check(tv_matrix_create(&made, context, layout, row_starts, indices[0], values[0], 0));
    return made;
}

static tv_matrix *a;
static tv_partials *partials;
static tv_multivec *x, *y, *one, *quotient, *norm, *scale;

/* A rank that has failed goes on, so that the others do not wait for it, and tells them later. */
static tv_status first_failure;

static void note(tv_status status)
{
    if (first_failure == TV_OK)
        first_failure = status;
}

static void step(void)
{
    note(tv_matrix_apply(tv_real(1), a, x, tv_real(0), y));
    note(tv_partials_dot(partials, x, y, quotient));
    note(tv_partials_nrm2(partials, y, norm));
    note(tv_partials_merge(partials));
    note(tv_divide(tv_real(1), one, norm, scale));
    note(tv_axpby(tv_per_column(scale), y, tv_real(0), x));
}

int main(void)
{
    tv_context *context;
    tv_layout *layout;
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    check(tv_comm_create(&comm, MPI_COMM_WORLD));
    check(tv_context_create(&context, TV_BACKEND_AUTO, tv_comm_device(comm, TV_BACKEND_AUTO)));
    check(tv_layout_create(&layout, comm, OWN_ROWS));
    a = arrow_matrix(context, layout);
    check(tv_multivec_create(&x, context, TV_DOUBLE, OWN_ROWS, 1));
    check(tv_multivec_clone(&y, x));
    check(tv_multivec_create(&one, context, TV_DOUBLE, 1, 1));
    check(tv_multivec_clone(&quotient, one));
    check(tv_multivec_clone(&norm, one));
    check(tv_multivec_clone(&scale, one));
    check(tv_fill(tv_real(1), one));
    check(tv_fill_random(1, tv_layout_first_row(layout), x));

    tv_transport transport;
    check(tv_comm_transport(comm, context, &transport));
    check(tv_comm_defer_failures(comm, true));
    check(tv_partials_create(&partials, context, comm));
    step();

    tv_graph *graph = NULL;
    if (transport != TV_TRANSPORT_STAGED && transport != TV_TRANSPORT_DIRECT) {
        check(tv_graph_begin(context));
        step();
        check(tv_graph_end(&graph, context));
    }
    for (int k = 1; k < STEPS; ++k) {
        if (graph)
            note(tv_graph_replay(graph));
        else
            step();
    }
    check(first_failure);

    double largest = 0;
    check(tv_read(quotient, &largest, 1));
    if (tv_comm_rank(comm) == 0)
        printf("largest eigenvalue: %g, by the transport %s\n", largest,
               tv_transport_name(transport));

    tv_multivec *made[] = {x, y, one, quotient, norm, scale, NULL};
    for (int k = 0; made[k]; ++k)
        tv_multivec_free(made[k]);
    tv_graph_free(graph);
    tv_partials_free(partials);
    tv_matrix_free(a);
    tv_layout_free(layout);
    tv_context_free(context);
    tv_comm_free(comm);
    MPI_Finalize();
    return fabs(largest - 3) < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
