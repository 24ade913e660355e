/* What multigrid needs beyond the bodies of set-up code: the product of two sparse matrices, and
 * the passes of its cycle. Every sum here has an order that depends on neither the back end nor the
 * ranks. */
#ifndef SPGPU_OPS_MULTIGRID_H
#define SPGPU_OPS_MULTIGRID_H

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

/* The column of a place that holds no entry. */
#define TVK_NO_COLUMN INT32_MIN

/* A sparse matrix during the set-up, in double or double complex. Row i has the places from
 * starts[i] up to ends[i]; or, without those two arrays, the `width` from i * width on, of which
 * some may hold no entry. No row has a column twice. */
typedef struct tvk_rows {
    int32_t count, width;
    int64_t *starts, *ends;
    int32_t *columns;
    void *values;
} tvk_rows;

/* A row of a product may have this many entries. The GPU has tables of several sizes for them. */
enum { TVK_MOST_PRODUCT_ENTRIES = 1536, TVK_PRODUCT_TABLES = 6 };

typedef struct tvk_product_counters {
    int64_t entries;  /* of all rows, also those for which there was no room */
    int64_t too_long; /* rows that did not fit the table, whose end is then negative */
    int64_t longest;
} tvk_product_counters;

/* product = left right. Column j of `left` stands for row j + right_shift of `right`, whose columns
 * are not negative. Each sum takes its terms in the order of the left row.
 *
 * The rows take their places as they are finished, so those differ from run to run; and so does the
 * order within a row, unless it is `sorted`. */
typedef struct tvk_matrix_product_task {
    tv_type type;
    tvk_rows left, right, product;
    int32_t right_shift;
    bool sorted;
    int table;          /* from 0, the smallest, to TVK_PRODUCT_TABLES - 1 */
    bool only_too_long; /* it takes just the rows that a smaller table has left */
    int64_t capacity;
    tvk_product_counters *counters;
} tvk_matrix_product_task;

/* A matrix of the cycle, in the sliced ELLPACK form. A slice has 32 lanes, of which 2^lane_bits
 * share a row: they take its entries in turn, and a fixed tree adds their sums. Slot k of a slice
 * has
 *
 *     values[32 k + lane]   in column   bases[k] + offsets[32 k + lane]
 *
 * The offsets have 2 bytes if that is enough for the slice, else 4. starts[s] has the slots before
 * slice s in its lower half, and in its upper half their offsets' bytes over 64. */
typedef struct tvk_level_matrix {
    int32_t rows, lane_bits;
    const int64_t *starts;
    const int32_t *bases;
    const void *offsets, *values;
} tvk_level_matrix;

/* A cycle in single precision works on each column times a power of two that brings its largest
 * element to about 2^TVK_CYCLE_EXPONENT. That leaves room for x to be far larger than b. */
enum { TVK_CYCLE_EXPONENT = 40 };

/* y = alpha x + beta b + gamma M x, where a term with a zero coefficient is not read. b may be y.
 *
 * The pass that ends a cycle writes y in the caller's type, and undoes the power of two. */
typedef struct tvk_level_task {
    tv_type type, y_type;
    int64_t columns;
    tvk_level_matrix m;
    double alpha, beta, gamma;
    tvk_columns x, b, y;
    const int32_t *exponents; /* NULL if there is none to undo */
} tvk_level_task;

/* The start of a cycle: b = weights r, times each column's power of two. */
typedef struct tvk_cycle_entry_task {
    tv_type type, r_type;
    int64_t rows, columns;
    const void *weights; /* in double or double complex */
    tvk_columns r, b;
    int32_t *exponents; /* for each column, the biased one of its largest part; or NULL */
} tvk_cycle_entry_task;

typedef struct tvk_multigrid_ops {
    tv_status (*multiply_matrices)(tvk_queue *queue, const tvk_matrix_product_task *task);
    /* Raises the task's exponents to those of weights r. */
    tv_status (*find_exponents)(tvk_queue *queue, const tvk_cycle_entry_task *task);
    tv_status (*enter_cycle)(tvk_queue *queue, const tvk_cycle_entry_task *task);
    tv_status (*level_pass)(tvk_queue *queue, const tvk_level_task *task);
} tvk_multigrid_ops;

extern const tvk_multigrid_ops tvk_host_multigrid_ops, tvk_gpu_multigrid_ops;

TV_END_DECLARATIONS

#endif
