/* The bodies that copy a block into the order of its colours and factor it there, in double or
 * double complex. solver/preconditioners/ilu/factor.c has the method. */
#ifndef SPGPU_FORMULAS_ILU_FACTORS_H
#define SPGPU_FORMULAS_ILU_FACTORS_H

#include "spgpu/formulas/ilu/block.h"
#include "spgpu/formulas/multigrid/cycle.h"
#include "spgpu/formulas/setup/team.h"

/* How far a block may be from Hermitian, and still be one that CG is used on. */
#define TVK_HERMITIAN_SLACK 1e-3

typedef struct tvk_ilu_row {
    tvk_cdouble diagonal;
    double scale; /* the size that its pivot should have */
    int64_t row;  /* its number in the block */
} tvk_ilu_row;

/* The block with its rows and columns at their positions. Row p has its entries of L from starts[p]
 * up to middles[p], and those of U from there up to starts[p + 1]. The columns ascend. */
typedef struct tvk_ordered_block {
    int64_t *starts, *middles;
    int32_t *columns;
    void *values;
    tvk_ilu_row *rows;
} tvk_ordered_block;

typedef struct tvk_ilu_counters {
    int64_t not_finite, not_definite, broken; /* Each reports rows. */
} tvk_ilu_counters;

/* These three make an ordered block, in this order, with a scan of its starts after the first. */
typedef struct tvk_size_ordered_row_args {
    tvk_ilu_block block;
    const int32_t *positions;
    int32_t *targets; /* each entry's new column; or INT32_MAX, as they all are at first */
    tvk_ordered_block ordered;
    double largest; /* number of the matrix's own type */
    tvk_ilu_counters *counters;
} tvk_size_ordered_row_args, tvk_order_entry_args, tvk_measure_pivot_args;

/* The items are the positions of one colour. The colours before it have been factored. */
typedef struct tvk_factor_row_args {
    tvk_ordered_block ordered;
    double shift, least_pivot; /* as shares of a row's scale */
    double largest;
    bool is_definite, single;
    void *factors;        /* in the places of ordered.values, each divided by its row's pivot */
    void *partial_pivots; /* work space, by position */
    void *pivots;         /* by row, in the matrix's own type */
    tvk_ilu_counters *counters;
} tvk_factor_row_args;

/* The start of an application: each row of r, over its pivot, goes to its position in y. */
typedef struct tvk_enter_sweeps_args {
    int64_t columns;
    const int32_t *positions;
    const void *inverse_pivots;
    tvk_columns r, y;
} tvk_enter_sweeps_args;

#define TVK_TEMPLATE "spgpu/formulas/ilu/factors_template.h"
#include "spgpu/formulas/each_type.h"

#endif
