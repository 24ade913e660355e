/* From CSR to the sliced format of spgpu/ops/sparse.h, on the host. All but the values depends on
 * the pattern and the device alone. */
#ifndef CUDA_SPARSE_FORMAT_H
#define CUDA_SPARSE_FORMAT_H

#include "cuda/sparse/sparse.h"

/* Slices are stored in this order, so that each launch takes one range. */
typedef enum sparse_stage { STAGE_INTERIOR, STAGE_BOUNDARY, STAGE_JOINS, STAGES } sparse_stage;

typedef struct planned_slice {
    tvk_slice slice;
    sparse_stage stage;
    bool scattered;
    int64_t first, end; /* of a shared row: its entries in the CSR or, if joined, its pieces */
} planned_slice;

/* Which rows share a slice. Of each tvk_slice, only the kind and the row are set. */
typedef struct sparse_plan {
    planned_slice *slices; /* the `joins` joined rows come last */
    int32_t *row_list;
    int64_t slice_count, listed_rows, pieces, joins;
    tvk_panel *panels; /* if there are any, they hold all slices but the joined rows */
    int64_t panel_count, panel_slots;
} sparse_plan;

/* Of rows whose lengths are uneven. Sorting saves padding, except in a panel. */
typedef enum row_order { ROWS_BY_LENGTH, ROWS_IN_ORDER } row_order;

/* The caller frees the plan's arrays, also on failure. */
tv_status tvg_plan_slices(const tvi_csr *csr, row_order order, sparse_plan *plan);

typedef enum sparse_array {
    SLICES,
    SLOTS,
    OFFSETS,
    VALUES,
    ROW_LIST,
    PANELS,
    SPARSE_ARRAYS
} sparse_array;

typedef struct sparse_format {
    void *arrays[SPARSE_ARRAYS];
    int64_t bytes[SPARSE_ARRAYS];
    int64_t stage_starts[STAGES + 1];
    int64_t lower_ghosts, pieces;
    bool scattered; /* it has panels, or most of its slots are scattered */
} sparse_format;

struct tv_sparse {
    tv_context *context;
    tv_type type;
    int64_t rows, columns, nonzeros, lower_ghosts, pieces;
    int32_t most_panel_slices;
    int64_t stage_starts[STAGES + 1];
    bool scattered;
    tvi_storage *arrays[SPARSE_ARRAYS];
    int64_t bytes[SPARSE_ARRAYS];
    tv_multivec *piece_sums;                    /* NULL if no row is cut into pieces */
    int64_t first_column, ghost_count, *ghosts; /* its column map, on the host */
};

/* The caller frees the format's arrays, also on failure. */
tv_status tvg_format_slices(const char *call, const tv_context *context, const tvi_csr *csr,
                            const tvi_column_map *map, sparse_format *format);

#endif
