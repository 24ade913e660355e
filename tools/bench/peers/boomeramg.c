#include "config.h"

#ifdef HAVE_HYPRE
#include "tools/bench/peers/boomeramg.h"

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 200 };

/* hypre's numbers for its algorithms. */
enum { PMIS = 8, EXTENDED_PLUS_I = 6, TWO_STAGE_EXTENDED = 5, JACOBI = 7, L1_JACOBI = 18 };

struct boomer_system {
    const posed_system *posed;
    HYPRE_Int rows;
    HYPRE_BigInt *row_numbers;
    HYPRE_IJMatrix matrix;
    HYPRE_IJVector rhs, solution;

    /* The solvers' view of those three. */
    HYPRE_ParCSRMatrix a;
    HYPRE_ParVector b, x;
};

static void create_matrix(boomer_system *s, HYPRE_BigInt first, HYPRE_BigInt last)
{
    const host_matrix *m = &s->posed->system->m;
    const int64_t *starts = m->row_starts + first, entries = starts[s->rows] - starts[0];
    HYPRE_Int *lengths = bench_allocate(s->rows, sizeof *lengths);
    HYPRE_BigInt *indices = bench_allocate(entries, sizeof *indices);
    for (HYPRE_Int i = 0; i < s->rows; ++i)
        lengths[i] = (HYPRE_Int)(starts[i + 1] - starts[i]);
    for (int64_t k = 0; k < entries; ++k)
        indices[k] = (HYPRE_BigInt)m->indices[starts[0] + k];
    BENCH_CALL(HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &s->matrix));
    BENCH_CALL(HYPRE_IJMatrixSetObjectType(s->matrix, HYPRE_PARCSR));
    BENCH_CALL(HYPRE_IJMatrixSetRowSizes(s->matrix, lengths));
    BENCH_CALL(HYPRE_IJMatrixInitialize(s->matrix));
    BENCH_CALL(HYPRE_IJMatrixSetValues(s->matrix, s->rows, lengths, s->row_numbers, indices,
                                       m->values + starts[0]));
    BENCH_CALL(HYPRE_IJMatrixAssemble(s->matrix));
    BENCH_CALL(HYPRE_IJMatrixGetObject(s->matrix, (void **)&s->a));
    free(lengths);
    free(indices);
}

/* It starts as the right-hand side. */
static HYPRE_IJVector create_vector(const boomer_system *s, HYPRE_BigInt first, HYPRE_BigInt last,
                                    HYPRE_ParVector *view)
{
    HYPRE_IJVector vector = NULL;
    BENCH_CALL(HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vector));
    BENCH_CALL(HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR));
    BENCH_CALL(HYPRE_IJVectorInitialize(vector));
    BENCH_CALL(
        HYPRE_IJVectorSetValues(vector, s->rows, s->row_numbers, s->posed->system->rhs + first));
    BENCH_CALL(HYPRE_IJVectorAssemble(vector));
    BENCH_CALL(HYPRE_IJVectorGetObject(vector, (void **)view));
    return vector;
}

boomer_system *boomer_system_create(const posed_system *posed)
{
    boomer_system *s = bench_allocate(1, sizeof *s);
    s->posed = posed;
    s->rows = (HYPRE_Int)tv_multivec_rows(posed->x);
    const HYPRE_BigInt first = (HYPRE_BigInt)posed->first_row, last = first + s->rows - 1;
    s->row_numbers = bench_allocate(s->rows, sizeof *s->row_numbers);
    for (HYPRE_Int i = 0; i < s->rows; ++i)
        s->row_numbers[i] = first + i;
    create_matrix(s, first, last);
    s->rhs = create_vector(s, first, last, &s->b);
    s->solution = create_vector(s, first, last, &s->x);
    return s;
}

void boomer_system_free(boomer_system *s)
{
    BENCH_CALL(HYPRE_IJMatrixDestroy(s->matrix));
    BENCH_CALL(HYPRE_IJVectorDestroy(s->rhs));
    BENCH_CALL(HYPRE_IJVectorDestroy(s->solution));
    free(s->row_numbers);
    free(s);
}

/* What hypre's makers advise for GPUs, which is often the faster on a host too, with the changes
 * that the mesh and elasticity need. */
static void tune(HYPRE_Solver amg, system_family family)
{
    const bool has_positive_couplings = family == MESH || family == ELAST;
    BENCH_CALL(HYPRE_BoomerAMGSetCoarsenType(amg, PMIS));
    BENCH_CALL(HYPRE_BoomerAMGSetInterpType(amg, EXTENDED_PLUS_I));
    BENCH_CALL(HYPRE_BoomerAMGSetPMaxElmts(amg, 4));
    BENCH_CALL(HYPRE_BoomerAMGSetAggNumLevels(amg, family == MESH ? 0 : 1));
    BENCH_CALL(HYPRE_BoomerAMGSetAggInterpType(amg, TWO_STAGE_EXTENDED));
    BENCH_CALL(HYPRE_BoomerAMGSetAggPMaxElmts(amg, 4));
    BENCH_CALL(HYPRE_BoomerAMGSetAggP12MaxElmts(amg, 4));
    BENCH_CALL(HYPRE_BoomerAMGSetKeepTranspose(amg, 1));
    BENCH_CALL(HYPRE_BoomerAMGSetRelaxType(amg, has_positive_couplings ? L1_JACOBI : JACOBI));
    BENCH_CALL(HYPRE_BoomerAMGSetRelaxWt(amg, has_positive_couplings ? 1.5 : 0.85));
    if (family == ELAST)
        BENCH_CALL(HYPRE_BoomerAMGSetStrongThreshold(amg, 0.5));
}

static HYPRE_Solver create_preconditioner(system_family family, boomer_settings settings)
{
    HYPRE_Solver amg = NULL;
    BENCH_CALL(HYPRE_BoomerAMGCreate(&amg));
    BENCH_CALL(HYPRE_BoomerAMGSetMaxIter(amg, 1));
    BENCH_CALL(HYPRE_BoomerAMGSetTol(amg, 0));
    if (family == ELAST)
        BENCH_CALL(HYPRE_BoomerAMGSetNumFunctions(amg, ELASTIC_DIMENSIONS));
    if (settings == BOOMER_TUNED)
        tune(amg, family);
    return amg;
}

typedef struct krylov_calls {
    HYPRE_Int (*create)(MPI_Comm, HYPRE_Solver *);
    HYPRE_Int (*set_tolerance)(HYPRE_Solver, HYPRE_Real);
    HYPRE_Int (*set_max_iterations)(HYPRE_Solver, HYPRE_Int);
    HYPRE_Int (*set_preconditioner)(HYPRE_Solver, HYPRE_PtrToParSolverFcn, HYPRE_PtrToParSolverFcn,
                                    HYPRE_Solver);
    HYPRE_PtrToParSolverFcn set_up, solve;
    HYPRE_Int (*get_iterations)(HYPRE_Solver, HYPRE_Int *);
    HYPRE_Int (*destroy)(HYPRE_Solver);
} krylov_calls;

static const krylov_calls methods[] = {
    [TV_METHOD_CG] = {.create = HYPRE_ParCSRPCGCreate,
                      .set_tolerance = HYPRE_ParCSRPCGSetTol,
                      .set_max_iterations = HYPRE_ParCSRPCGSetMaxIter,
                      .set_preconditioner = HYPRE_ParCSRPCGSetPrecond,
                      .set_up = HYPRE_ParCSRPCGSetup,
                      .solve = HYPRE_ParCSRPCGSolve,
                      .get_iterations = HYPRE_ParCSRPCGGetNumIterations,
                      .destroy = HYPRE_ParCSRPCGDestroy},
    [TV_METHOD_BICGSTAB] = {.create = HYPRE_ParCSRBiCGSTABCreate,
                            .set_tolerance = HYPRE_ParCSRBiCGSTABSetTol,
                            .set_max_iterations = HYPRE_ParCSRBiCGSTABSetMaxIter,
                            .set_preconditioner = HYPRE_ParCSRBiCGSTABSetPrecond,
                            .set_up = HYPRE_ParCSRBiCGSTABSetup,
                            .solve = HYPRE_ParCSRBiCGSTABSolve,
                            .get_iterations = HYPRE_ParCSRBiCGSTABGetNumIterations,
                            .destroy = HYPRE_ParCSRBiCGSTABDestroy}};

solution_time boomer_solve(const boomer_system *s, boomer_settings settings)
{
    const bench *b = s->posed->b;
    const linear_system *system = s->posed->system;
    const krylov_calls *calls = &methods[system->method];
    solution_time t = {0};

    double start = start_clock(b);
    HYPRE_Solver solver = NULL, amg = create_preconditioner(system->family, settings);
    BENCH_CALL(calls->create(MPI_COMM_WORLD, &solver));
    BENCH_CALL(calls->set_tolerance(solver, SOLUTION_TOLERANCE));
    BENCH_CALL(calls->set_max_iterations(solver, MOST_ITERATIONS));
    if (system->method == TV_METHOD_CG)
        BENCH_CALL(HYPRE_ParCSRPCGSetTwoNorm(solver, 1));
    BENCH_CALL(calls->set_preconditioner(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg));
    BENCH_CALL(calls->set_up(solver, s->a, s->b, s->x));
    t.setup = microseconds_since(b, start);

    start = start_clock(b);
    BENCH_CALL(HYPRE_ParVectorSetConstantValues(s->x, 0));
    t.converged = calls->solve(solver, s->a, s->b, s->x) == 0;
    t.solve = microseconds_since(b, start);

    (void)HYPRE_ClearAllErrors(); /* or every later call would give this solve's */
    HYPRE_Int iterations = 0;
    BENCH_CALL(calls->get_iterations(solver, &iterations));
    t.iterations = iterations;
    BENCH_CALL(calls->destroy(solver));
    BENCH_CALL(HYPRE_BoomerAMGDestroy(amg));
    return t;
}

double *boomer_solution(const boomer_system *s)
{
    double *x = bench_allocate(s->rows, sizeof *x);
    BENCH_CALL(HYPRE_IJVectorGetValues(s->solution, s->rows, s->row_numbers, x));
    return x;
}
#endif
