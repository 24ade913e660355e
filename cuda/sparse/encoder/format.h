/* From CSR to the sliced format of spgpu/ops/sparse.h, on the host. All but the values depends on
 * the pattern and the device alone. */
#ifndef CUDA_SPARSE_ENCODER_FORMAT_H
#define CUDA_SPARSE_ENCODER_FORMAT_H

#include "cuda/sparse/sliced.h"

/* With fewer entries than this, the encoder takes no threads. */
enum { ENCODER_PARALLEL_ENTRIES = 1 << 17 };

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

/* The caller frees the plan's arrays, also on failure. */
tv_status tvg_plan_slices_on_host(const tvk_csr *csr, row_order order, sparse_plan *plan);

typedef struct sparse_format {
    void *arrays[SPARSE_ARRAYS];
    int64_t bytes[SPARSE_ARRAYS];
    int64_t stage_starts[STAGES + 1];
    int64_t lower_ghosts, pieces;
    bool scattered; /* it has panels, or most of its slots are scattered */
} sparse_format;

/* The caller frees the format's arrays, also on failure. */
tv_status tvg_format_slices(const char *call, const tv_context *context, const tvk_csr *csr,
                            sparse_format *format);

#endif
