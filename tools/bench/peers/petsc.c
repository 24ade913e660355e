/* tallvec-bench-petsc: Jacobi CG on the host beside PETSc's, on the 7-point Laplacian. PETSc has
 * the ranks; tallvec has first those, and then as many threads on rank 0 while the others sleep.
 *
 *   mpirun -n 2 --bind-to none tools/tallvec-bench-petsc */
#include "config.h"

#ifdef HAVE_PETSC
#include <math.h>
#include <omp.h>
#include <petscksp.h>
#include <stdlib.h>
#include <tallvec_solver.h>
#include <unistd.h>

#include "tools/bench/groups/solvers.h"

enum { SIDE = 100, NAP_MICROSECONDS = 500 };

typedef struct ours {
    tv_solver *solver; /* NULL on a rank that sits out */
    tv_multivec *b, *x;
    int threads;
} ours;

typedef struct theirs {
    Mat a;
    KSP solver;
    Vec b, x;
} theirs;

/* MPI_Barrier would spin, and take a core from the threads. */
static void sleep_until_all_arrive(void)
{
    MPI_Request request;
    BENCH_CALL(MPI_Ibarrier(MPI_COMM_WORLD, &request));
    for (int arrived = 0;; usleep(NAP_MICROSECONDS)) {
        BENCH_CALL(MPI_Test(&request, &arrived, MPI_STATUS_IGNORE));
        if (arrived)
            return;
    }
}

static ours ours_create(const bench *b, const host_matrix *m, tv_layout *layout, int threads)
{
    const int64_t first = tv_layout_first_row(layout), rows = tv_layout_local_rows(layout);
    const int64_t skipped = m->row_starts[first];
    int64_t *row_starts = bench_allocate(rows + 1, sizeof *row_starts);
    for (int64_t i = 0; i <= rows; ++i)
        row_starts[i] = m->row_starts[first + i] - skipped;
    tv_matrix *a = NULL;
    BENCH_TV(tv_matrix_create(&a, b->context, layout, row_starts, m->indices + skipped,
                              m->values + skipped, 0));
    free(row_starts);

    ours o = {NULL, bench_random(b, TV_DOUBLE, rows, 1), bench_random(b, TV_DOUBLE, rows, 1),
              threads};
    BENCH_TV(tv_fill(tv_real(1), o.b));
    BENCH_TV(tv_solver_create(&o.solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_solver_set_tolerance(o.solver, 0));
    BENCH_TV(tv_solver_set_max_iterations(o.solver, CG_ITERATIONS));
    tv_matrix_free(a);
    return o;
}

static void ours_solve(void *state)
{
    const ours *o = state;
    if (o->solver) {
        omp_set_num_threads(o->threads);
        solve_from_zero(o->solver, o->b, o->x);
    }
    sleep_until_all_arrive();
}

static void ours_check(ours *o, double their_residual)
{
    ours_solve(o);
    if (!o->solver)
        return;
    tv_result result;
    BENCH_TV(tv_solver_result(o->solver, 0, &result));
    bench_require(fabs(result.residual - their_residual) <= 1e-6 * their_residual,
                  "CG's residual beside PETSc's");
}

static void ours_free(ours *o)
{
    tv_solver_free(o->solver);
    tv_multivec_free(o->b);
    tv_multivec_free(o->x);
}

static Mat their_matrix(const host_matrix *m, const tv_layout *layout)
{
    const int64_t first = tv_layout_first_row(layout), rows = tv_layout_local_rows(layout);
    const int64_t skipped = m->row_starts[first], entries = m->row_starts[first + rows] - skipped;
    PetscInt *row_starts = bench_allocate(rows + 1, sizeof *row_starts);
    PetscInt *indices = bench_allocate(entries, sizeof *indices);
    for (int64_t i = 0; i <= rows; ++i)
        row_starts[i] = (PetscInt)(m->row_starts[first + i] - skipped);
    for (int64_t k = 0; k < entries; ++k)
        indices[k] = (PetscInt)m->indices[skipped + k];
    Mat a = NULL;
    BENCH_CALL(MatCreateMPIAIJWithArrays(MPI_COMM_WORLD, (PetscInt)rows, (PetscInt)rows,
                                         PETSC_DETERMINE, PETSC_DETERMINE, row_starts, indices,
                                         m->values + skipped, &a));
    free(row_starts);
    free(indices);
    return a;
}

/* The natural norm is PETSc's cheapest: it comes from a dot that CG needs anyway. */
static theirs theirs_create(const host_matrix *m, const tv_layout *layout)
{
    theirs t = {their_matrix(m, layout)};
    PC preconditioner = NULL;
    BENCH_CALL(MatCreateVecs(t.a, &t.x, &t.b));
    BENCH_CALL(VecSet(t.b, 1));
    BENCH_CALL(KSPCreate(MPI_COMM_WORLD, &t.solver));
    BENCH_CALL(KSPSetOperators(t.solver, t.a, t.a));
    BENCH_CALL(KSPSetType(t.solver, KSPCG));
    BENCH_CALL(KSPGetPC(t.solver, &preconditioner));
    BENCH_CALL(PCSetType(preconditioner, PCJACOBI));
    BENCH_CALL(KSPSetNormType(t.solver, KSP_NORM_NATURAL));
    BENCH_CALL(KSPSetTolerances(t.solver, 0, 0, PETSC_DEFAULT, CG_ITERATIONS));
    return t;
}

static void theirs_solve(void *state)
{
    const theirs *t = state;
    BENCH_CALL(KSPSolve(t->solver, t->b, t->x));
    sleep_until_all_arrive();
}

static double their_residual(theirs *t)
{
    Vec r = NULL;
    PetscReal r_norm = 0, b_norm = 0;
    theirs_solve(t);
    BENCH_CALL(VecDuplicate(t->b, &r));
    BENCH_CALL(MatResidual(t->a, t->b, t->x, r));
    BENCH_CALL(VecNorm(r, NORM_2, &r_norm));
    BENCH_CALL(VecNorm(t->b, NORM_2, &b_norm));
    BENCH_CALL(VecDestroy(&r));
    return r_norm / b_norm;
}

static void theirs_free(theirs *t)
{
    BENCH_CALL(KSPDestroy(&t->solver));
    BENCH_CALL(VecDestroy(&t->b));
    BENCH_CALL(VecDestroy(&t->x));
    BENCH_CALL(MatDestroy(&t->a));
}

/* A solve outlasts a batch of bench_race, so all ranks make the same calls. */
static void race(const bench *b, const host_matrix *m, tv_comm *comm)
{
    const int ranks = tv_comm_size(comm);
    tv_layout *spread = NULL, *whole = NULL;
    BENCH_TV(tv_layout_create_even(&spread, comm, m->rows));
    BENCH_TV(tv_layout_create(&whole, NULL, m->rows));
    theirs petsc = theirs_create(m, spread);
    ours as_ranks = ours_create(b, m, spread, 1);
    ours as_threads = tv_comm_rank(comm) == 0 ? ours_create(b, m, whole, ranks) : (ours){NULL};
    const double residual = their_residual(&petsc);
    ours_check(&as_ranks, residual);
    ours_check(&as_threads, residual);

    contender all[] = {{"PETSc", theirs_solve, &petsc},
                       {"cg-poisson-ranks", ours_solve, &as_ranks},
                       {"cg-poisson-threads", ours_solve, &as_threads}};
    bench_race(b, all, 3);
    all[0].microseconds /= CG_ITERATIONS;
    for (int k = 1; k < 3 && tv_comm_rank(comm) == 0; ++k) {
        const double microseconds = all[k].microseconds / CG_ITERATIONS;
        bench_report(b, (measurement){all[k].name, TV_DOUBLE, m->rows, 1, microseconds, all, 0});
        bench_target(all[0].microseconds / microseconds, 1.25, "that CG against PETSc on %d ranks",
                     ranks);
    }
    theirs_free(&petsc);
    ours_free(&as_ranks);
    ours_free(&as_threads);
    tv_layout_free(spread);
    tv_layout_free(whole);
}

int main(int argc, char **argv)
{
    bench b = {.group = "solvers"};
    tv_comm *comm = NULL;
    omp_set_num_threads(1);
    BENCH_CALL(PetscInitialize(&argc, &argv, NULL, NULL));
    BENCH_TV(tv_comm_create(&comm, MPI_COMM_WORLD));
    BENCH_TV(tv_context_create(&b.context, TV_BACKEND_HOST, 0));
    if (tv_comm_rank(comm) == 0)
        bench_begin_table(&b);
    host_matrix m = poisson_matrix(SIDE);
    race(&b, &m, comm);
    host_matrix_free(&m);
    tv_context_free(b.context);
    tv_comm_free(comm);
    return PetscFinalize() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
#endif
