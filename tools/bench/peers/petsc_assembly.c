#include "config.h"

#ifdef HAVE_PETSC
#include "tools/bench/peers/petsc_assembly.h"

#include <petscmat.h>
#include <stdlib.h>

#include "tools/bench/host_copy.h"

typedef struct job {
    const host_triplets *t;
    tv_layout *layout;
    int64_t first, count; /* this rank's triplets */
    tv_matrix *ours;
    Mat theirs;
} job;

static void assemble_ours(void *state)
{
    const job *j = state;
    BENCH_TV(tv_matrix_update(j->ours, TV_ON_HOST, j->count, j->t->values + j->first));
}

static void assemble_theirs(void *state)
{
    const job *j = state;
    BENCH_CALL(MatSetValuesCOO(j->theirs, j->t->values + j->first, INSERT_VALUES));
}

static void create_ours(const bench *b, job *j)
{
    tv_assembly *assembly = NULL;
    BENCH_TV(tv_assembly_create(&assembly, b->context, j->layout, j->layout, TV_DOUBLE, TV_ON_HOST,
                                j->count, j->t->rows + j->first, j->t->columns + j->first, 0));
    BENCH_TV(tv_matrix_create_assembled(&j->ours, assembly));
    tv_assembly_free(assembly);
}

/* PETSc may reorder the indices that it is given. */
static void create_theirs(job *j)
{
    const PetscInt own = (PetscInt)tv_layout_local_rows(j->layout);
    PetscInt *rows = bench_allocate(j->count, sizeof *rows),
             *columns = bench_allocate(j->count, sizeof *columns);
    for (int64_t k = 0; k < j->count; ++k) {
        rows[k] = j->t->rows[j->first + k];
        columns[k] = j->t->columns[j->first + k];
    }
    BENCH_CALL(MatCreate(MPI_COMM_WORLD, &j->theirs));
    BENCH_CALL(MatSetSizes(j->theirs, own, own, PETSC_DETERMINE, PETSC_DETERMINE));
    BENCH_CALL(MatSetType(j->theirs, MATAIJ));
    BENCH_CALL(MatSetPreallocationCOO(j->theirs, j->count, rows, columns));
    free(rows);
    free(columns);
}

static tv_multivec *own_part(const bench *b, const job *j, const double *whole)
{
    const int64_t rows = tv_layout_local_rows(j->layout);
    tv_multivec *x = bench_random(b, TV_DOUBLE, rows, 1);
    BENCH_TV(tv_write(x, whole + tv_layout_first_row(j->layout), rows));
    return x;
}

/* Both matrices multiply as a plain loop over all the triplets does. */
static void check_products(const bench *b, job *j)
{
    double *whole_x = bench_allocate(j->t->size, sizeof *whole_x);
    for (int64_t row = 0; row < j->t->size; ++row)
        whole_x[row] = sin((double)row);
    double *whole_y = triplets_times(j->t, whole_x);
    tv_multivec *x = own_part(b, j, whole_x), *y = own_part(b, j, whole_x);
    assemble_ours(j);
    BENCH_TV(tv_matrix_apply(tv_real(1), j->ours, x, tv_real(0), y));
    bench_require(bench_agrees(y, own_part(b, j, whole_y), 1e-12), "our assembly");

    Vec their_x = NULL, their_y = NULL;
    const PetscInt own = (PetscInt)tv_multivec_rows(x);
    BENCH_TV(tv_fill(tv_real(0), y));
    BENCH_CALL(
        VecCreateMPIWithArray(MPI_COMM_WORLD, 1, own, PETSC_DECIDE, tv_multivec_data(x), &their_x));
    BENCH_CALL(
        VecCreateMPIWithArray(MPI_COMM_WORLD, 1, own, PETSC_DECIDE, tv_multivec_data(y), &their_y));
    assemble_theirs(j);
    BENCH_CALL(MatMult(j->theirs, their_x, their_y));
    bench_require(bench_agrees(y, own_part(b, j, whole_y), 1e-12), "PETSc's assembly");
    BENCH_CALL(VecDestroy(&their_x));
    BENCH_CALL(VecDestroy(&their_y));
    tv_multivec_free(x);
    tv_multivec_free(y);
    free(whole_x);
    free(whole_y);
}

void race_assembly(const bench *b, tv_comm *comm, const host_triplets *t)
{
    const int rank = tv_comm_rank(comm), ranks = tv_comm_size(comm);
    job j = {.t = t, .first = t->count * rank / ranks};
    j.count = t->count * (rank + 1) / ranks - j.first;
    BENCH_TV(tv_layout_create_even(&j.layout, comm, t->size));
    create_ours(b, &j);
    create_theirs(&j);
    check_products(b, &j);

    contender both[] = {{.name = "tallvec", .call = assemble_ours, .state = &j},
                        {.name = "PETSc (MatSetValuesCOO)", .call = assemble_theirs, .state = &j}};
    bench_race(b, both, 2);
    char operation[64];
    (void)snprintf(operation, sizeof operation, "update-coo-%s", t->name);
    const measurement m = {.operation = operation,
                           .type = TV_DOUBLE,
                           .rows = t->size,
                           .columns = 1,
                           .microseconds = both[0].microseconds,
                           .peer = &both[1]};
    bench_report(b, m);
    bench_target(bench_speed_up(m), 1, "that assembly against PETSc on %d ranks", ranks);
    BENCH_CALL(MatDestroy(&j.theirs));
    tv_matrix_free(j.ours);
    tv_layout_free(j.layout);
}
#endif
