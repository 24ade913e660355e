#include "spgpu/ops/backend.h"

const tvk_backend tvk_host_backend = {
    .id = TV_BACKEND_HOST,
    .device = &tvk_host_device_ops,
    .memory = &tvk_host_memory_ops,
    .queue = &tvk_host_queue_ops,
    .transfer = &tvk_host_transfer_ops,
    .map = &tvk_host_map_ops,
    .convert = &tvk_host_convert_ops,
    .reduce = &tvk_host_reduce_ops,
    .index = &tvk_host_index_ops,
    .exchange = &tvk_host_exchange_ops,
    .block = &tvk_host_block_ops,
    .dense = &tvk_host_dense_ops,
    .setup = &tvk_host_setup_ops,
    .sparse = &tvk_host_sparse_ops,
    .krylov = &tvk_host_krylov_ops,
    .multigrid = &tvk_host_multigrid_ops,
};
