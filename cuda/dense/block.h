/* The steps of the block products, for the algorithms that are built from them. */
#ifndef CUDA_DENSE_BLOCK_H
#define CUDA_DENSE_BLOCK_H

#include "cuda/vector/ranks.h"

/* x and y are floating, and share their context, type and rows. */
tv_status tvi_check_tall(const char *call, const char *x_name, const tv_multivec *x,
                         const char *y_name, const tv_multivec *y);

/* A host array of rows x columns elements of x's type, for a call that waits. */
tv_status tvi_check_host_matrix(const char *call, const char *name, const char *ld_name,
                                tvi_host_matrix matrix, int64_t rows, int64_t columns,
                                const tv_multivec *x);

tv_status tvi_check_in_place(const char *call, const tv_multivec *x);

/* On checked operands, this rank's part: the update with the host matrix c unless `update` is NULL,
 * then the partials of z^H y unless z is. */
tv_status tvi_block_step(const tvi_update *update, tvi_host_matrix c, const tv_multivec *z,
                         const tv_multivec *y, tvi_partials partials);

/* The same without a wait: c is on the device, and z^H y stays there as sums that can be merged
 * over ranks. Each part of an entry is a double, or a tvk_binned in the reproducible mode, and the
 * pitch counts entries. If there are no rows, the sums are left as they are. */
tv_status tvi_block_step_into(const tvi_update *update, const tv_multivec *c, const tv_multivec *z,
                              const tv_multivec *y, tvk_columns sums);

void tvi_store_sums(tvi_partials sums, int64_t rows, int64_t columns, tvi_host_matrix matrix);

#endif
