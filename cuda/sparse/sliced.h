/* What the files of the sliced format share. */
#ifndef CUDA_SPARSE_SLICED_H
#define CUDA_SPARSE_SLICED_H

#include "cuda/sparse/format.h"

/* Of rows whose lengths are uneven. Sorting saves padding, except in a panel. */
typedef enum row_order { ROWS_BY_LENGTH, ROWS_IN_ORDER } row_order;

/* Of each tvk_slice, only the kind and the row are set. The CSR has rows. Waits. */
tvk_plan tvg_plan_slices(tvi_setup *setup, const tvk_csr *csr, row_order order);
void tvg_release_plan(tvi_setup *setup, const tvk_plan *plan);

/* All slices but the joined rows, dealt out to waves. */
typedef struct dealt_panels {
    tvk_pooling pooling; /* with no panels if they would take too much padding */
    int64_t slots;
    int32_t most_slices;
} dealt_panels;

/* Whether the matrix has enough entries for panels. */
bool tvg_may_have_panels(const tvk_csr *csr, tvk_panel_limits limits);

/* Makes a plan of its own. */
dealt_panels tvg_deal_panels(tvi_setup *setup, const tvk_csr *csr, tvk_panel_limits limits);

/* The two steps that store them. The first needs only the offsets, and releases the lists, so that
 * the values can have their memory. */
void tvg_place_in_panels(tvi_setup *setup, const dealt_panels *dealt, void *offsets);
void tvg_fill_panels(tvi_setup *setup, const dealt_panels *dealt, tvk_sliced_arrays out);

/* Sets the format's part of a matrix, but for PIECE_ORIGINS. */
void tvg_build_slices(tvi_setup *setup, const tvk_csr *csr, tv_sparse *a);

/* The matrix as a task's operand, and its product. */
tvk_sparse_matrix tvg_sliced_matrix(const tv_sparse *a);
tv_status tvg_multiply_slices(const tv_sparse *a, tvi_sparse_part part, tvk_sparse_task task);

#endif
