/* tallvec-bench-petsc: Jacobi CG on the host beside PETSc's, on the 7-point Laplacian. PETSc has
 * the ranks; tallvec has first those, and then as many threads on rank 0 while the others sleep.
 * The threads are left out if rank 0 is bound to fewer cores than that. Then both assemble matrices
 * from element triplets, on the ranks.
 *
 *   mpirun -n 2 --bind-to none tools/tallvec-bench-petsc [-repeat 5] [-side 100] [--targets] */
#include "config.h"

#ifdef HAVE_PETSC
#include <limits.h>
#include <omp.h>
#include <petscksp.h>
#include <stdlib.h>
#include <string.h>
#include <tallvec_solver.h>
#include <unistd.h>

#include "tools/bench/forms.h"
#include "tools/bench/groups/solvers.h"
#include "tools/bench/peers/petsc_assembly.h"
#include "tools/bench/ranges.h"

enum { DEFAULT_SIDE = 100, LARGEST_SIDE = 600, DEFAULT_RUNS = 5, NAP_MICROSECONDS = 500 };

/* A scaled form has the diagonal folded into the matrix, and no preconditioner. */
typedef struct petsc_form {
    const char *name;
    MatType format;
    bool scaled, single_reduction;
} petsc_form;

static const petsc_form petsc_forms[] = {
    {"AIJ", MATAIJ},
    {"AIJ; single reduction", MATAIJ, .single_reduction = true},
    {"AIJ; scaled matrix", MATAIJ, .scaled = true},
    {"SELL", MATSELL},
    {"SELL; scaled matrix", MATSELL, .scaled = true},
    {"SBAIJ", MATSBAIJ},
    {"SBAIJ; scaled matrix", MATSBAIJ, .scaled = true},
};

typedef struct ours {
    tv_solver *solver; /* NULL on a rank that sits out */
    tv_multivec *b, *x;
    int threads;
} ours;

typedef struct petsc_system {
    Mat a;
    Vec b, x;
    double our_residual;
} petsc_system;

typedef struct theirs {
    const petsc_system *system;
    Mat a;
    KSP solver;
    Vec scales, scaled_b; /* NULL unless the form is scaled */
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
    const int64_t rows = tv_layout_local_rows(layout);
    tv_matrix *a = distributed_matrix(b, m, layout);
    ours o = {NULL, bench_random(b, TV_DOUBLE, rows, 1), bench_random(b, TV_DOUBLE, rows, 1),
              threads};
    BENCH_TV(tv_fill(tv_real(1), o.b));
    BENCH_TV(tv_solver_create(&o.solver, a, TV_METHOD_CG, TV_PRECONDITIONER_JACOBI));
    BENCH_TV(tv_solver_set_tolerance(o.solver, 0));
    BENCH_TV(tv_solver_set_max_iterations(o.solver, CG_ITERATIONS));
    tv_matrix_free(a);
    return o;
}

/* PETSc's BLAS takes its threads from OpenMP too, and with more than one it would crowd the ranks.
 */
static void ours_solve(void *state)
{
    const ours *o = state;
    if (o->solver) {
        omp_set_num_threads(o->threads);
        solve_from_zero(o->solver, o->b, o->x);
        omp_set_num_threads(1);
    }
    sleep_until_all_arrive();
}

/* 0 on a rank that sits out. */
static double our_residual(ours *o)
{
    tv_result result = {0};
    ours_solve(o);
    if (o->solver)
        BENCH_TV(tv_solver_result(o->solver, 0, &result));
    return result.residual;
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

static petsc_system system_create(const host_matrix *m, const tv_layout *layout)
{
    petsc_system system = {their_matrix(m, layout)};
    BENCH_CALL(MatCreateVecs(system.a, &system.x, &system.b));
    BENCH_CALL(VecSet(system.b, 1));
    return system;
}

static void system_free(petsc_system *system)
{
    BENCH_CALL(VecDestroy(&system->b));
    BENCH_CALL(VecDestroy(&system->x));
    BENCH_CALL(MatDestroy(&system->a));
}

static void scale_by_diagonal(theirs *t)
{
    BENCH_CALL(MatCreateVecs(t->a, &t->scales, &t->scaled_b));
    BENCH_CALL(MatGetDiagonal(t->a, t->scales));
    BENCH_CALL(VecSqrtAbs(t->scales));
    BENCH_CALL(VecReciprocal(t->scales));
    BENCH_CALL(MatDiagonalScale(t->a, t->scales, t->scales));
}

/* MatConvert preallocates too little for some formats, and then takes many minutes. A call that
 * preallocates for another format does nothing. */
static Mat in_format(Mat a, MatType format)
{
    enum { LONGEST_ROW = 7 };
    PetscInt first = 0, end = 0;
    Mat copy = NULL;
    BENCH_CALL(MatGetOwnershipRange(a, &first, &end));
    BENCH_CALL(MatCreate(MPI_COMM_WORLD, &copy));
    BENCH_CALL(MatSetSizes(copy, end - first, end - first, PETSC_DETERMINE, PETSC_DETERMINE));
    BENCH_CALL(MatSetType(copy, format));
    BENCH_CALL(MatSeqAIJSetPreallocation(copy, LONGEST_ROW, NULL));
    BENCH_CALL(MatSeqSELLSetPreallocation(copy, LONGEST_ROW, NULL));
    BENCH_CALL(MatSeqSBAIJSetPreallocation(copy, 1, LONGEST_ROW, NULL));
    BENCH_CALL(MatMPIAIJSetPreallocation(copy, LONGEST_ROW, NULL, LONGEST_ROW, NULL));
    BENCH_CALL(MatMPISELLSetPreallocation(copy, LONGEST_ROW, NULL, LONGEST_ROW / 2, NULL));
    BENCH_CALL(MatMPISBAIJSetPreallocation(copy, 1, LONGEST_ROW, NULL, LONGEST_ROW, NULL));
    const bool is_upper = strcmp(format, MATSBAIJ) == 0;
    for (PetscInt row = first; row < end; ++row) {
        PetscInt count = 0;
        const PetscInt *columns = NULL;
        const PetscScalar *values = NULL;
        BENCH_CALL(MatGetRow(a, row, &count, &columns, &values));
        for (PetscInt k = 0; k < count; ++k)
            if (!is_upper || columns[k] >= row)
                BENCH_CALL(MatSetValues(copy, 1, &row, 1, &columns[k], &values[k], INSERT_VALUES));
        BENCH_CALL(MatRestoreRow(a, row, &count, &columns, &values));
    }
    BENCH_CALL(MatAssemblyBegin(copy, MAT_FINAL_ASSEMBLY));
    BENCH_CALL(MatAssemblyEnd(copy, MAT_FINAL_ASSEMBLY));
    BENCH_CALL(MatDestroy(&a));
    return copy;
}

/* The natural norm is PETSc's cheapest: it comes from a dot that CG needs anyway. */
static theirs *theirs_create(const petsc_system *system, const petsc_form *form)
{
    theirs *t = bench_allocate(1, sizeof *t);
    t->system = system;
    BENCH_CALL(MatDuplicate(system->a, MAT_COPY_VALUES, &t->a));
    if (form->scaled)
        scale_by_diagonal(t);
    t->a = in_format(t->a, form->format);
    BENCH_CALL(MatSetOption(t->a, MAT_SYMMETRIC, PETSC_TRUE));

    PC preconditioner = NULL;
    BENCH_CALL(KSPCreate(MPI_COMM_WORLD, &t->solver));
    BENCH_CALL(KSPSetOperators(t->solver, t->a, t->a));
    BENCH_CALL(KSPSetType(t->solver, KSPCG));
    BENCH_CALL(KSPCGUseSingleReduction(t->solver, form->single_reduction));
    BENCH_CALL(KSPGetPC(t->solver, &preconditioner));
    BENCH_CALL(PCSetType(preconditioner, form->scaled ? PCNONE : PCJACOBI));
    BENCH_CALL(KSPSetNormType(t->solver, KSP_NORM_NATURAL));
    BENCH_CALL(KSPSetTolerances(t->solver, 0, 0, PETSC_DEFAULT, CG_ITERATIONS));
    return t;
}

static void theirs_solve(void *state)
{
    const theirs *t = state;
    const petsc_system *system = t->system;
    if (t->scales)
        PEER_CALL(VecPointwiseMult(t->scaled_b, t->scales, system->b));
    PEER_CALL(KSPSolve(t->solver, t->scales ? t->scaled_b : system->b, system->x));
    if (t->scales)
        PEER_CALL(VecPointwiseMult(system->x, t->scales, system->x));
    sleep_until_all_arrive();
}

static void theirs_free(void *state)
{
    theirs *t = state;
    BENCH_CALL(KSPDestroy(&t->solver));
    BENCH_CALL(VecDestroy(&t->scales));
    BENCH_CALL(VecDestroy(&t->scaled_b));
    BENCH_CALL(MatDestroy(&t->a));
    free(t);
}

static bool theirs_is_right(const contender *form, void *state)
{
    const petsc_system *system = state;
    Vec r = NULL;
    PetscReal r_norm = 0, b_norm = 0;
    BENCH_CALL(VecSet(system->x, 0));
    form->call(form->state);
    BENCH_CALL(VecDuplicate(system->b, &r));
    BENCH_CALL(MatResidual(system->a, system->b, system->x, r));
    BENCH_CALL(VecNorm(r, NORM_2, &r_norm));
    BENCH_CALL(VecNorm(system->b, NORM_2, &b_norm));
    BENCH_CALL(VecDestroy(&r));
    return residuals_agree(r_norm / b_norm, system->our_residual, 1e-6);
}

static double of_rank_0(double value)
{
    BENCH_CALL(MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD));
    return value;
}

typedef struct problem {
    host_matrix m;
    host_triplets edges, hexahedra;
    tv_comm *comm;
} problem;

static void report(const peer_forms *forms, const problem *p, const contender *field, int count)
{
    for (int k = 0; k < count; ++k) {
        const measurement m = {field[k].name,         TV_DOUBLE,     p->m.rows, 1,
                               field[k].microseconds, forms->fastest};
        if (k == 0)
            forms_report(forms, m);
        else
            bench_report(forms->b, m);
        bench_target(bench_speed_up(m), 1.25, "that CG against PETSc on %d ranks",
                     tv_comm_size(p->comm));
    }
}

static void race_cg(const bench *b, const problem *p)
{
    const int ranks = tv_comm_size(p->comm);
    const bool threads_fit = of_rank_0(omp_get_num_procs()) >= ranks;
    tv_layout *spread = NULL, *whole = NULL;
    BENCH_TV(tv_layout_create_even(&spread, p->comm, p->m.rows));
    BENCH_TV(tv_layout_create(&whole, NULL, p->m.rows));
    ours as_ranks = ours_create(b, &p->m, spread, 1), as_threads = {NULL};
    if (threads_fit && tv_comm_rank(p->comm) == 0)
        as_threads = ours_create(b, &p->m, whole, ranks);
    petsc_system system = system_create(&p->m, spread);
    system.our_residual = our_residual(&as_ranks);
    const double on_threads = our_residual(&as_threads);
    bench_require(!as_threads.solver || residuals_agree(on_threads, system.our_residual, 1e-6),
                  "CG's residual on threads");

    bench_begin_table(b);
    peer_forms forms = {b, theirs_is_right, &system, .steps = CG_ITERATIONS};
    for (size_t k = 0; k < sizeof petsc_forms / sizeof *petsc_forms; ++k)
        forms_add(&forms,
                  (peer_form){theirs_solve, theirs_create(&system, &petsc_forms[k]), theirs_free},
                  "PETSc (%s)", petsc_forms[k].name);
    bench_require(forms.count > 0, "CG's residual beside PETSc's");
    contender field[] = {{"cg-poisson-ranks", ours_solve, &as_ranks},
                         {"cg-poisson-threads", ours_solve, &as_threads}};
    const int count = threads_fit ? 2 : 1;
    forms_race(&forms, field, count);
    report(&forms, p, field, count);

    forms_clear(&forms);
    system_free(&system);
    ours_free(&as_ranks);
    ours_free(&as_threads);
    tv_layout_free(spread);
    tv_layout_free(whole);
}

static void race(bench *b, const void *argument)
{
    const problem *p = argument;
    b->group = "solvers";
    race_cg(b, p);
    b->group = "assembly";
    bench_begin_table(b);
    race_assembly(b, p->comm, &p->edges);
    race_assembly(b, p->comm, &p->hexahedra);
}

static int option(const char *name, PetscInt value, int least, int most)
{
    BENCH_CALL(PetscOptionsGetInt(NULL, NULL, name, &value, NULL));
    if (value < least || value > most) {
        (void)PetscFPrintf(MPI_COMM_WORLD, stderr, "tallvec-bench-petsc: %s: give %d to %d\n", name,
                           least, most);
        (void)PetscFinalize();
        exit(EXIT_USAGE);
    }
    return (int)value;
}

int main(int argc, char **argv)
{
    bench b = {.lists_forms = true, .agree_on_time = of_rank_0};
    problem p = {0};
    omp_set_num_threads(1);
    BENCH_CALL(PetscInitialize(&argc, &argv, NULL, NULL));
    const int runs = option("-repeat", DEFAULT_RUNS, 1, INT_MAX);
    const int side = option("-side", DEFAULT_SIDE, SMALL_SIDE, LARGEST_SIDE);
    PetscBool wants_targets = PETSC_FALSE;
    BENCH_CALL(PetscOptionsHasName(NULL, NULL, "--targets", &wants_targets));
    if (wants_targets)
        bench_show_targets();
    BENCH_CALL(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    BENCH_TV(tv_comm_create(&p.comm, MPI_COMM_WORLD));
    BENCH_TV(tv_context_create(&b.context, TV_BACKEND_HOST, 0));
    if (tv_comm_rank(p.comm) > 0)
        bench_check_code(!freopen("/dev/null", "w", stdout), "freopen");
    p.m = poisson_matrix(side);
    p.edges = edge_triplets(&p.m);
    p.hexahedra = hexahedron_triplets(side / 2);
    ranges_repeat(&b, runs, race, &p);
    host_matrix_free(&p.m);
    host_triplets_free(&p.edges);
    host_triplets_free(&p.hexahedra);
    tv_context_free(b.context);
    tv_comm_free(p.comm);
    return PetscFinalize() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
#endif
