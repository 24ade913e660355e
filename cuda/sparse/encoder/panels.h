/* The panels of spgpu/ops/sparse.h, for a matrix whose columns are scattered. */
#ifndef CUDA_SPARSE_ENCODER_PANELS_H
#define CUDA_SPARSE_ENCODER_PANELS_H

#include "cuda/sparse/encoder/cursor.h"

/* Whether a measured plan has many entries, most of which would fetch a cache line of x each. */
bool tvg_needs_panels(const source *from, tvk_panel_limits limits, const sparse_plan *plan);

/* Pools all of an unmeasured plan's slices but the joined rows, in one stage. If that would take
 * too much padding, panel_count stays 0. */
tv_status tvg_plan_panels(const source *from, tvk_panel_limits limits, sparse_plan *plan);

/* Puts the panels' entries into the format's arrays, which are zero there. */
tv_status tvg_fill_panels_on_host(const source *from, const sparse_plan *plan,
                                  sparse_format *format);

#endif
