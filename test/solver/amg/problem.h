/* A system with a solver that multigrid preconditions. Every rank has the whole matrix, from the
 * same seed, and hands its own rows to the library. */
#ifndef TEST_SOLVER_AMG_PROBLEM_H
#define TEST_SOLVER_AMG_PROBLEM_H

#include "test/solver/amg/systems.h"
#include "test/support/ranks.h"

/* Zeros give CG for one right-hand side, with single rows as in uneven_layout. */
typedef struct recipe {
    tv_method method;
    int64_t columns;
    int node_rows;  /* which a rank gets together */
    bool is_listed; /* the nodes are as in shuffled_layout */
    bool is_alone;  /* each rank solves all of it */
    /* b is A times a random x, as it always is in single precision. Otherwise it is random. */
    bool from_solution;
} recipe;

typedef struct problem {
    fixture f;
    const csr *m;
    int64_t columns;
    value *whole_b;
    tv_matrix *a;
    tv_solver *solver;
    tv_precond *amg; /* the solver's */
    tv_multivec *b, *x;
} problem;

/* m must outlive it. The right-hand sides depend on the matrix and the recipe alone. */
problem problem_create(const fixture *f, const csr *m, recipe r);
void problem_free(problem *p);

/* Gives the matrix the values of m, which has its pattern and must outlive it. */
void problem_set_values(problem *p, const csr *m);

/* This rank's rows of whole columns, and the way back: all ranks get all rows. The caller frees. */
tv_multivec *own_rows(const problem *p, int64_t columns, const value *whole);
value *all_rows(const problem *p, const tv_multivec *x);

/* These take the whole array. */
void give_coordinates(const problem *p, int dimensions, const double *coordinates);
void give_vectors(const problem *p, int64_t count, const value *vectors);

/* M times whole columns. The caller frees it. */
value *apply_to(const problem *p, int64_t columns, const value *r);

/* Takes all of M, as its action on the identity, which has the precision `epsilon`. */
void check_hermitian_and_definite(const problem *p, int sign, long double epsilon);

/* Solves from zero, checks each residual in long double, and gives the most iterations. */
int64_t iterations_from_zero(const problem *p);

tv_amg_info info_of(const problem *p);
tv_amg_level level_of(const problem *p, int number);

#endif
