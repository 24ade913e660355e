/* The entries of the GPU's tvk_multigrid_ops that are in other files than the table. */
#ifndef SPGPU_GPU_MULTIGRID_OPS_CUH
#define SPGPU_GPU_MULTIGRID_OPS_CUH

#include "spgpu/gpu/runtime/gpu.cuh"
#include "spgpu/ops/multigrid.h"

tv_status tvk_gpu_multiply_matrices(tvk_queue *queue, const tvk_matrix_product_task *task);

#endif
