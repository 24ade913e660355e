/* The hierarchy of algebraic multigrid, as its cycle uses it.
 *
 * Each level's equations are divided by their rows' 1-norms, W A x = W b. So all of its vectors
 * have the size of x and all entries are near 1, which single precision can hold whatever the
 * matrix's units; and the smoother, l1-Jacobi, needs no diagonal. The restriction from level l is
 * W(l + 1) P^H W(l)^-1. */
#ifndef SOLVER_PRECONDITIONERS_AMG_HIERARCHY_H
#define SOLVER_PRECONDITIONERS_AMG_HIERARCHY_H

#include <tallvec/amg.h>

#include "solver/comm/merger.h"
#include "solver/preconditioners/amg/matrices.h"
#include "solver/preconditioners/level_matrix.h"
#include "solver/preconditioners/preconditioner.h"

enum { TVI_AMG_MOST_LEVELS = 24 };

typedef struct tvi_amg_operator {
    tvi_level_matrix local;
    int64_t owned_columns;
    tv_halo *halo; /* NULL if there are no ghosts on any rank */
} tvi_amg_operator;

typedef struct tvi_amg_level {
    int64_t rows; /* of this rank */
    tv_amg_level about;

    /* Of the last level, `a` may be the inverse instead. */
    tvi_amg_operator a, prolongator, restriction;
    bool is_inverted;
    int degree;
    double steps[TV_AMG_MAX_DEGREE]; /* of the smoother */

    /* On the first level that each rank has whole: what gives it all of b, from its own part. */
    tv_halo *gather;

    /* Three vectors of the cycle's type. Each column has room for ghosts after its rows. */
    tv_multivec b, x, spare;
} tvi_amg_level;

typedef struct tvi_amg_hierarchy {
    tv_type type; /* of the cycle */
    int level_count;
    tvi_amg_level levels[TVI_AMG_MOST_LEVELS];
    tvi_storage *weights; /* W of the finest level */

    int64_t columns;
    tvi_storage *vectors, *exponents;
    tvi_merger merger; /* of the exponents */
    int64_t vector_bytes;
} tvi_amg_hierarchy;

typedef struct tvi_amg_options {
    int block_size, degree;
    double threshold;
    tv_amg_precision precision;
    tv_multivec *vectors;
    tvi_storage *coordinates;
    double origin[3];
    bool has_given_nodes; /* a block size, coordinates or vectors */
} tvi_amg_options;

/* Each level's aggregates, which outlive a hierarchy so that new values can use them again. */
typedef struct tvi_amg_aggregates {
    tvi_storage *of_rows; /* the position of each row's aggregate */
    int64_t rows, own_count;
    bool is_asymmetric;
} tvi_amg_aggregates;

/* The state of the preconditioner. */
typedef struct tvi_amg {
    tvi_amg_options options;
    tvi_amg_hierarchy hierarchy;
    int kept_levels;
    tvi_amg_aggregates aggregates[TVI_AMG_MOST_LEVELS];
    int64_t builds, updates;
    double seconds;
} tvi_amg;

/* Makes amg->hierarchy, which must be empty, for the matrix's values. It uses the kept aggregates
 * if there are any, and else keeps those that it forms. Collective. */
tv_status tvi_amg_build(const char *call, tvi_amg *amg, tv_matrix *a, int *exponent);

/* Whether m is a multigrid whose caller has given neither a block size nor near-null vectors. If
 * so, the second sets a block size that does not count as given. */
bool tvi_amg_knows_no_nodes(const tv_precond *m);
void tvi_amg_guess_block_size(tv_precond *m, int size);

/* Frees what a multigrid has built, and keeps its options. */
void tvi_amg_discard(tv_precond *m);

/* These leave them empty. */
void tvi_amg_free_hierarchy(tvi_amg_hierarchy *hierarchy);
void tvi_amg_free_aggregates(tvi_amg *amg);

/* Stores a(i, j) column_norms(j) / row_norms(i), for numbered columns. Either array may be NULL,
 * for ones. `rows` are those of all ranks. */
void tvi_amg_store(tvi_amg_builder *builder, tvi_amg_operator *stored, tv_type type,
                   const tvi_amg_matrix *a, int64_t rows, const void *row_norms,
                   const void *column_norms);

/* Makes the halo that brings a stored matrix its ghosts. Collective. */
void tvi_amg_connect(tvi_amg_builder *builder, tvi_amg_operator *stored, tv_type type,
                     const tvi_amg_space *columns);

/* Makes room for that many columns, unless there is. Collective. */
tv_status tvi_amg_reserve(const char *call, tvi_amg_hierarchy *hierarchy, const tvi_run *run,
                          int64_t columns);

/* z = M r, as a step of run.h: one V-cycle from zero. */
void tvi_amg_cycle(const tvi_amg_hierarchy *hierarchy, tvi_run *run, const tv_multivec *r,
                   tv_multivec *z);

#endif
