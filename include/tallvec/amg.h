/* The options of algebraic multigrid, TV_PRECONDITIONER_AMG, and what it has built. None of these
 * calls is needed for a scalar problem. `m` comes from tv_precond_create or tv_solver_precond.
 *
 * Each setter is collective, takes the same on all ranks, and makes the next use build anew. New
 * values of the matrix keep the aggregates, until a tv_solve finds that it takes many more
 * iterations with them; that builds anew, and goes on. */
#ifndef TALLVEC_AMG_H
#define TALLVEC_AMG_H

#include <tallvec/precond.h>

TV_BEGIN_DECLARATIONS

enum { TV_AMG_MAX_VECTORS = 8, TV_AMG_MAX_DEGREE = 4 };

/* Each node has `size` unknowns in consecutive rows, up to TV_AMG_MAX_VECTORS, and each rank has
 * whole nodes. The default is 1. */
tv_status tv_amg_set_block_size(tv_precond *m, int size);

/* Copies up to TV_AMG_MAX_VECTORS columns that the matrix takes nearly to zero, away from its
 * boundary conditions; NULL brings back the default, a constant for each unknown of a node. */
tv_status tv_amg_set_near_null_vectors(tv_precond *m, const tv_multivec *vectors);

/* For elasticity in 2 or 3 dimensions: sets that block size, and the rigid motions as near-null
 * vectors. The host array has the coordinate that belongs to each of this rank's rows: x, y and z
 * of each node. */
tv_status tv_amg_set_coordinates(tv_precond *m, int dimensions, const double coordinates[]);

/* A coupling counts as strong from this share, 0 to 1, of the strongest of its two rows. The
 * default is 0.25. */
tv_status tv_amg_set_threshold(tv_precond *m, double threshold);

/* The smoother's products before and after each correction, up to TV_AMG_MAX_DEGREE. The default
 * is 1. The coarse levels take at least 2. */
tv_status tv_amg_set_degree(tv_precond *m, int degree);

/* The default is single precision, unless the rows' sizes differ too much for it. The set-up is
 * always in double, and the solve in the matrix's type, so this does not limit its accuracy. */
typedef enum tv_amg_precision { TV_AMG_AUTOMATIC, TV_AMG_SINGLE, TV_AMG_DOUBLE } tv_amg_precision;
tv_status tv_amg_set_precision(tv_precond *m, tv_amg_precision precision);

typedef struct tv_amg_info {
    int levels;
    tv_type cycle_type;
    double grid_complexity;     /* the rows of all levels over those of the finest */
    double operator_complexity; /* likewise, the nonzeros */
    int64_t bytes, work_bytes;  /* of this rank's hierarchy, and of its vectors */
    int64_t builds, updates;    /* set-ups so far: from nothing, and from the old aggregates */
    double seconds;             /* that the latest took on this rank */
} tv_amg_info;

typedef struct tv_amg_level {
    int64_t rows, nonzeros; /* of all ranks */
    int64_t bytes;          /* of this rank */

    /* The parts of those that a cycle reads: the level's matrix, which it multiplies `products`
     * times, and the prolongator and the restriction together. */
    int64_t matrix_bytes, transfer_bytes, products;
} tv_amg_level;

/* These refuse a preconditioner that has not been used or updated yet. The finest level has the
 * number 0. */
tv_status tv_amg_describe(const tv_precond *m, tv_amg_info *info);
tv_status tv_amg_describe_level(const tv_precond *m, int number, tv_amg_level *level);

TV_END_DECLARATIONS

#endif
