#include "spgpu/ops/backend.h"

const tvk_backend tvk_gpu_backend = {
    .id = TV_BACKEND_CUDA,
    .device = &tvk_gpu_device_ops,
    .memory = &tvk_gpu_memory_ops,
    .queue = &tvk_gpu_queue_ops,
    .transfer = &tvk_gpu_transfer_ops,
    .map = &tvk_gpu_map_ops,
    .convert = &tvk_gpu_convert_ops,
    .reduce = &tvk_gpu_reduce_ops,
    .index = &tvk_gpu_index_ops,
    .exchange = &tvk_gpu_exchange_ops,
    .block = &tvk_gpu_block_ops,
    .dense = &tvk_gpu_dense_ops,
    .setup = &tvk_gpu_setup_ops,
    .sparse = &tvk_gpu_sparse_ops,
    .krylov = &tvk_gpu_krylov_ops,
    .multigrid = &tvk_gpu_multigrid_ops,
};
