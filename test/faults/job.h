/* A whole solve, cut into steps that may fail. Each is collective, and can be taken again. */
#ifndef TEST_FAULTS_JOB_H
#define TEST_FAULTS_JOB_H

#include <limits.h>

#include "test/support/ranks.h"

/* The order of a job. TRY_THE_REST takes the allocations that no solve makes. */
typedef enum step {
    CONNECT,
    OPEN_DEVICE,
    LOAD_MATRIX,
    LOAD_VECTORS,
    TRY_THE_REST,
    CREATE_SOLVER,
    SOLVE,
    WRITE_SOLUTION,
    STEPS
} step;

/* Each but the first takes allocations of its own. */
typedef enum twist { NO_TWIST, HEAVY_ROW, NO_SOLUTION, INNER_SOLVER, SMOOTHING, TWISTS } twist;

typedef struct plan {
    tv_backend backend;
    tv_method method;
    tv_preconditioner preconditioner;
    int64_t rows, columns;
    bool from_files, tries_the_rest, prepares;
    twist twist;
} plan;

/* The system in host arrays and in files. Its solution is j + 1 in column j, if it has one. */
typedef struct inputs {
    plan plan;
    int64_t *row_starts, *indices;
    double *values, *b;
    char matrix_path[PATH_MAX], b_path[PATH_MAX], x_path[PATH_MAX];
} inputs;

inputs inputs_create(plan p);
void inputs_free(inputs *in);

typedef struct job {
    const inputs *in;
    tv_comm *comm;
    tv_context *context;
    tv_layout *layout;
    tv_matrix *a;
    tv_multivec *b, *x;
    tv_solver *solver;
} job;

tv_status take_step(job *j, step which);
void assert_solved(const job *j);
void job_free(job *j);

#endif
