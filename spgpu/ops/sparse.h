/* The sparse product. Both back ends use one sliced format.
 *
 * A slice is 32 lanes, each of which sums one row, or every 32nd entry of one long row. It consists
 * of slots, and a slot has at most one entry per lane, so a warp or a vector unit takes it at once:
 *
 *     slot k of a slice:  values[32 k + lane],  in column  slots[k].base + offset(k, lane)
 *
 * Where a slot's entries lie on one diagonal, as on any structured grid, the offset is the lane
 * itself and takes no memory. Elsewhere it takes 2 bytes if that is enough for the slice, or 4.
 *
 * The order of a row's sum depends on its length alone. Up to TVK_SHORT_ROW entries it is that of
 * their columns. Up to TVK_PIECE_ENTRIES, 32 lanes share the row and a fixed tree adds them. A yet
 * longer row is cut into pieces that are summed so, and then joined likewise by a last launch.
 *
 * Where the columns are scattered, each lane's read of x is a request of its own to the cache,
 * which then sets the pace. So some hundred slices pool their entries in a panel, in the order of
 * the columns, and neighbouring lanes share cache lines. One worker takes a panel, with the sums of
 * all its slices in fast memory. The upper half of an entry's 4-byte offset says which sum it goes
 * to. The slots come in waves that hold no sum twice, and each sum still gets its entries in order.
 */
#ifndef SPGPU_OPS_SPARSE_H
#define SPGPU_OPS_SPARSE_H

#include <stdalign.h>

#include "spgpu/ops/operand.h"

TV_BEGIN_DECLARATIONS

enum { TVK_SLICE_LANES = 32, TVK_SHORT_ROW = 128, TVK_PIECE_ENTRIES = 2048 };

/* The bytes of one slot's offsets, if they are narrow. */
enum { TVK_OFFSET_UNIT = TVK_SLICE_LANES * sizeof(uint16_t) };

enum { TVK_WAVE_SLOTS = 16, TVK_WAVE_LANES = TVK_WAVE_SLOTS * TVK_SLICE_LANES };

typedef enum tvk_slice_kind {
    TVK_CONSECUTIVE_ROWS, /* a lane has row `row + lane`, if the matrix has */
    TVK_LISTED_ROWS,      /* a lane has row `row_list[row + lane]`, unless that is negative */
    TVK_LONG_ROW,         /* all lanes share row `row` */
    TVK_PIECE,            /* the same, but `row` is one of piece_sums instead of y */
    TVK_JOINED_ROW        /* a long row that multiplies piece_sums instead of x */
} tvk_slice_kind;

typedef struct tvk_slice {
    alignas(16) uint32_t first_slot;
    uint32_t first_offset; /* in TVK_OFFSET_UNITs */
    uint32_t row;
  uint32_t slots : 16, kind : 4, offset_bytes : 4, has_ghosts : 8; /* no bit is padding */
} tvk_slice;

typedef struct tvk_slot {
    alignas(8) int32_t base;
    uint32_t lanes; /* a bit for each that has an entry; the others' values and offsets are 0 */
} tvk_slot;

/* Its slices have no slots of their own. Panels' slots come first in a matrix's arrays. */
typedef struct tvk_panel {
    alignas(16) int32_t first_slice;
    int32_t slices, first_slot, waves;
} tvk_panel;

/* How many panels a device takes at once, and the most bytes that the sums of one may have. */
typedef struct tvk_panel_limits {
    int workers, sum_bytes;
} tvk_panel_limits;

/* Columns 0 to owned_columns - 1 are rows of x. Those below 0, and from owned_columns on, are
 * ghosts: numbered so, a distributed row keeps the order of its global columns. */
typedef struct tvk_sparse_matrix {
    const tvk_slice *slices;
    const tvk_panel *panels;
    const tvk_slot *slots;
    const void *offsets, *values;
    const int32_t *row_list;
    int32_t rows, owned_columns, lower_ghosts, most_panel_slices;
    /* Its reads of x jump so far that the cache has room for just one column. It has panels then,
     * or its widest slices come first; either are best handed out as workers fall idle. */
    bool scattered;
} tvk_sparse_matrix;

typedef enum tvk_product {
    TVK_PRODUCT,          /* y = alpha A x + beta y */
    TVK_PRODUCT_WITH_DOT, /* y = A x, and the real part of (x, y) as tvk_sparse_dot says */
    TVK_PRODUCT_OF_MODULI /* y = alpha |A| |x| + beta y, with the modulus of each element */
} tvk_product;

/* Where each column's dot goes, in device memory. Both arrays have `stride_bytes` from one column
 * to the next, so they can be fields of a caller's structures. */
typedef struct tvk_sparse_dot {
    double *sums;
    const int32_t *idle; /* if not NULL, any product may skip a column where this is not 0 */
    int64_t stride_bytes;
    bool adds; /* to the sum of other rows, which is there already */
} tvk_sparse_dot;

/* A product in the rows of `slices` slices from `first_slice` on. Unless `panels`
 * is 0, they are the slices of the matrix's panels, of which it has so many. */
typedef struct tvk_sparse_task {
    tvk_product kind;
    tv_type type;
    int64_t columns, first_slice, slices, panels;
    tvk_sparse_matrix a;
    tvk_coef alpha, beta;
    tvk_columns x, ghosts, piece_sums, y;
    tvk_sparse_dot dot;
    bool backward; /* a hint: the last rows are the likeliest to be in the cache */
} tvk_sparse_task;

typedef struct tvk_sparse_ops {
    tv_status (*multiply)(tvk_queue *queue, const tvk_sparse_task *task);
    tv_status (*panel_limits)(const tvk_device *device, tvk_panel_limits *limits);
} tvk_sparse_ops;

extern const tvk_sparse_ops tvk_host_sparse_ops, tvk_gpu_sparse_ops;

TV_END_DECLARATIONS

#endif
