/* Diffusion along a rod, u_t = (k u_x)_x + f, by linear finite elements and implicit Euler steps.
 * The conductivity k changes with time, so each step assembles a new matrix. The ranks take turns
 * at runs of nodes, as if a partitioner had cut the rod.
 *
 * With k = 1 + t x and f = x - t (1 + t), the solution is u = (1 + t) x, which the method gives
 * exactly. */
#include <stdio.h>
#include <stdlib.h>
#include <tallvec_solver.h>

enum { NODES = 201, RUN = 10, STEPS = 5 };
static const double h = 1.0 / (NODES - 1), dt = 0.1;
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

/* This rank's part of the mesh. Element e joins nodes[e] and the next node, which may be another
 * rank's. Each has a 2 x 2 matrix, so four triplets, and two terms of the right-hand side. */
static int64_t nodes[NODES], ends[2], own, elements, own_ends;
static int rows[4 * NODES], columns[4 * NODES], corners[2 * NODES];

static void make_mesh(void)
{
    for (int node = 0; node < NODES; ++node) {
        if (node / RUN % tv_comm_size(comm) != tv_comm_rank(comm))
            continue;
        if (node == 0 || node == NODES - 1)
            ends[own_ends++] = own;
        for (int k = 0; k < 4; ++k) {
            rows[4 * own + k] = node + k / 2;
            columns[4 * own + k] = corners[2 * own + k % 2] = node + k % 2;
        }
        nodes[own++] = node;
        elements += node < NODES - 1;
    }
}

static double mass[4 * NODES], stiffness[4 * NODES], load[2 * NODES], exact[NODES];

static void evaluate(double t)
{
    for (int64_t e = 0; e < own; ++e) {
        const double x = h * (double)nodes[e];
        for (int k = 0; k < 4; ++k) {
            const bool on_diagonal = k == 0 || k == 3;
            mass[4 * e + k] = (on_diagonal ? 2 : 1) * h / 6;
            stiffness[4 * e + k] = (on_diagonal ? 1 : -1) * (1 + t * (x + h / 2)) / h;
        }
        for (int k = 0; k < 2; ++k)
            load[2 * e + k] = (x + (k + 1) * h / 3 - t * (1 + t)) * h / 2;
        exact[e] = (1 + t) * x;
    }
}

int main(void)
{
    tv_context *context;
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    check(tv_comm_create(&comm, MPI_COMM_WORLD));
    check(tv_context_create(&context, TV_BACKEND_AUTO, tv_comm_device(comm, TV_BACKEND_AUTO)));
    make_mesh();
    evaluate(0);

    tv_layout *layout;
    tv_assembly *matrices, *vectors;
    tv_matrix *m, *a;
    check(tv_layout_create_listed(&layout, comm, own, nodes, 0));
    check(tv_assembly_create(&matrices, context, layout, layout, TV_DOUBLE, TV_ON_HOST,
                             4 * elements, rows, columns, 0));
    check(tv_assembly_create_vector(&vectors, context, layout, TV_DOUBLE, TV_ON_HOST, 2 * elements,
                                    corners, 0));
    check(tv_matrix_create_assembled(&m, matrices));
    check(tv_matrix_create_assembled(&a, matrices));
    check(tv_matrix_update(m, TV_ON_HOST, 4 * elements, mass));
    check(tv_matrix_update(a, TV_ON_HOST, 4 * elements, stiffness));

    tv_index_list *boundary;
    tv_multivec *u, *b, *prescribed;
    tv_solver *solver;
    check(tv_index_list_create(&boundary, context, own, own_ends, ends, 0));
    check(tv_multivec_create(&prescribed, context, TV_DOUBLE, own_ends, 1));
    check(tv_multivec_create(&b, context, TV_DOUBLE, own, 1));
    check(tv_multivec_create(&u, context, TV_DOUBLE, own, 1));
    check(tv_write(u, exact, own));
    check(tv_solver_create(&solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    check(tv_solver_set_tolerance(solver, 1e-11));

    /* Each step solves (M + dt K) u = M u + dt f. */
    for (int step = 1; step <= STEPS; ++step) {
        evaluate(step * dt);
        const double at_ends[] = {exact[ends[0]], exact[ends[1]]};
        check(tv_write(prescribed, at_ends, own_ends));
        check(tv_matrix_update(a, TV_ON_HOST, 4 * elements, stiffness));
        check(tv_matrix_combine(tv_real(1), m, tv_real(dt), a, a));
        check(tv_assemble(vectors, TV_ON_HOST, 2 * elements, load, b));
        check(tv_matrix_apply(tv_real(1), m, u, tv_real(dt), b));
        check(tv_matrix_eliminate(a, boundary, tv_real(1), prescribed, b));
        check(tv_solve(solver, b, u));
    }

    double error;
    check(tv_write(b, exact, own));
    check(tv_axpby(tv_real(1), u, tv_real(-1), b));
    check(tv_global_amax(comm, b, &error));
    if (tv_comm_rank(comm) == 0)
        printf("largest error: %.1e\n", error);

    tv_solver_free(solver);
    tv_multivec_free(u);
    tv_multivec_free(b);
    tv_multivec_free(prescribed);
    tv_index_list_free(boundary);
    tv_matrix_free(a);
    tv_matrix_free(m);
    tv_assembly_free(vectors);
    tv_assembly_free(matrices);
    tv_layout_free(layout);
    tv_context_free(context);
    tv_comm_free(comm);
    MPI_Finalize();
    return error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
