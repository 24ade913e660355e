/* The entries of the host's tvk_multigrid_ops that are in other files than the table. */
#ifndef SPGPU_HOST_MULTIGRID_OPS_H
#define SPGPU_HOST_MULTIGRID_OPS_H

#include "spgpu/host/host.h"
#include "spgpu/ops/multigrid.h"

tv_status tvk_host_multiply_matrices(tvk_queue *queue, const tvk_matrix_product_task *task);

#endif
