/* The group `columns`: one operation on one pair of multivectors, and the peers that do it too. */
#ifndef TOOLS_BENCH_GROUPS_COLUMNS_H
#define TOOLS_BENCH_GROUPS_COLUMNS_H

#include "tools/bench/forms.h"

typedef enum column_operation { DOT, NRM2, ASUM, AMAX, AXPBY, COLUMN_OPERATIONS } column_operation;

enum { MAX_COLUMNS = 32 };

/* Keeps y bounded however often it is updated. */
#define AXPBY_ALPHA 0.75
#define AXPBY_BETA 0.5

typedef struct column_job {
    column_operation operation;
    tv_multivec *x, *y;
    double results[2 * MAX_COLUMNS];

    /* For the peers: MAX_COLUMNS doubles, and on the device a square of that side after them. */
    void *pinned_results;
    tv_multivec *scratch;
} column_job;

/* With what the peers need, but no operands yet. */
column_job column_job_create(const bench *b);
void column_job_free(const bench *b, const column_job *job);

/* Does a job through the tv_ interface. */
void column_call(void *state);

/* Requires that `call` gets every operation right on the job's operands. */
void column_check(column_job job, void (*call)(void *state));

/* All but the times. */
measurement column_measurement(const column_job *job);

typedef struct column_shape {
    int rows, columns;
} column_shape;

enum { COLUMN_SHAPES = 7 };
extern const column_shape column_shapes[COLUMN_SHAPES];

/* The host leaves out the largest. */
bool column_shape_suits(const bench *b, column_shape shape);

/* Adds the peer's forms of a job in double to `forms`, which it first sets up. A form may do less
 * than we do: iamax, which gives an index, stands for amax; axpy for axpby; and the root of a dot,
 * which can overflow, for nrm2. */
void start_column_forms(peer_forms *forms, const bench *b, column_job *job);
void add_openblas_column_forms(peer_forms *forms, column_job *job);
void add_cublas_column_forms(peer_forms *forms, column_job *job);

/* The BLAS's name for it. */
const char *column_routine_name(column_operation operation);

typedef struct column_operands {
    int rows, columns, pitch;
    double *x, *y;
} column_operands;

column_operands column_operands_of(const column_job *job);

void report_footprint(const bench *b);

#endif
