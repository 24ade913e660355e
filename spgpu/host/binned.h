/* Binned sums on the host. */
#ifndef SPGPU_HOST_BINNED_H
#define SPGPU_HOST_BINNED_H

#include "spgpu/formulas/binned.h"

/* Adds `rows` consecutive elements of x, and of y, to the sums of one result. */
void tvk_host_bin_rows(tvk_reduction reduction, tv_type type, int64_t rows, const void *x,
                       const void *y, tvk_binned *sums);

/* Runs a binned task now. `totals` and `pitch` are as in tvk_reduce_ops. */
void tvk_host_reduce_binned(const tvk_fused_task *fused, tvk_binned *totals, int64_t pitch);

#endif
